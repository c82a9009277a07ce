//! `skald.curve`: the points of a scalar function and of its derivative.

use analysis::OpenNumbers;
use engine::NO_CURVE;
use itertools::Itertools;

use super::differentiate::Asked;
use crate::protocol::{Answer, Curve, CurveRequest, Float, InputSource, Reply};
use crate::selection::Invocation;

const MOST_POINTS: u32 = 4096;
/// How far the usual range goes on each side of zero.
const REACH: f64 = 5.0;

pub fn run(cx: &mut Invocation<'_>, request: &CurveRequest) -> Reply<Curve> {
    let CurveRequest { input, from, to, points, scaled } = request.clone();
    let mut asked = Asked::of_all(cx)?;
    cx.describe_floats(&engine::lower(cx.db, &asked.request, OpenNumbers::Floats)?);
    let input = input.or_else(|| first_float(cx)).ok_or(NO_CURVE)?;
    let position = asked.choose(std::slice::from_ref(&input))?[0];
    let argument = cx.about.inputs.iter().flatten().nth(asked.argument_of(position));
    let is_generated = argument.is_some_and(|it| it.source == InputSource::Generated);
    let is_scaled = scaled == Some(true) && from.and(to).is_none() && !is_generated;
    // A failure is reported with the samples.
    let own = is_scaled.then(|| cx.engine.own_value(cx.db, &asked.request, position).ok()?);
    let [low, high] = own.flatten().map_or([-REACH, REACH], range_around);
    let (from, to) = (from.unwrap_or(low), to.unwrap_or(high));
    let last = points.unwrap_or(200).clamp(2, MOST_POINTS) - 1;
    let shares = (0..=last).map(|point| f64::from(point) / f64::from(last));
    let x = shares.map(|share| from * (1.0 - share) + to * share).collect_vec();
    let curve = cx.engine.curve(cx.db, &asked.request, position, &x)?;

    let stretch = format!("for {input} from {from} to {to}");
    let values = || curve.samples.iter().map(|it| it.0);
    let answer = match curve.failure {
        _ if values().any(f64::is_finite) => Answer::saying(format!("plotted {stretch}")),
        Some(error) => {
            let failed = cx.failed(error);
            Answer { text: format!("there is no value {stretch}\n\n{}", failed.text), ..failed }
        }
        None => {
            let kinds = values().map(|value| if value.is_nan() { "NaN" } else { "infinite" });
            Answer::saying(format!("the result is {} {stretch}", kinds.unique().join(" or ")))
        }
    };
    let (y, derivative) =
        curve.samples.iter().map(|it| (Float::from(it.0), Float::from(it.1))).unzip();
    Ok(answer.with(Curve { input, x, y, derivative }))
}

/// The usual range, unless the value would be outside it or lost in its middle.
fn range_around(value: f64) -> [f64; 2] {
    let far = 2.0 * value;
    if far.is_normal() && !(REACH / 100.0..=REACH).contains(&value.abs()) {
        [far.min(0.0), far.max(0.0)]
    } else {
        [-REACH, REACH]
    }
}

/// An input that is a float or, failing that, the first float inside one.
fn first_float(cx: &Invocation<'_>) -> Option<String> {
    let inputs = cx.about.inputs.iter().flatten();
    let paths = inputs.flat_map(|input| input.paths.iter().map(|it| (*it != input.name, it)));
    let (_, path) = paths.min_by_key(|(is_inside, _)| *is_inside)?;
    Some(path.replace("[]", "[0]").replace("][", ", "))
}
