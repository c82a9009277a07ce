//! `skald.curve`: the points of a scalar function and of its derivative.

use itertools::Itertools;

use crate::protocol::{Answer, Curve, CurveRequest, Float, Refusal, Reply};
use crate::selection::{Invocation, Resolved};

const MOST_POINTS: u32 = 4096;

pub fn run(cx: &mut Invocation<'_>, request: &CurveRequest) -> Reply<Curve> {
    let CurveRequest { input, from, to, points } = request.clone();
    let Resolved { request, inputs } = cx.resolve()?;
    let position = |name: String| {
        let found = inputs.iter().position(|input| input.name == name);
        found.ok_or_else(|| Refusal::from(format!("there is no input `{name}`")))
    };
    let (from, to) = (from.unwrap_or(-5.0), to.unwrap_or(5.0));
    let last = points.unwrap_or(200).clamp(2, MOST_POINTS) - 1;
    let shares = (0..=last).map(|point| f64::from(point) / f64::from(last));
    let x = shares.map(|share| from * (1.0 - share) + to * share).collect_vec();
    let curve = cx.engine.curve(cx.db, &request, input.map(position).transpose()?, &x)?;
    let input = inputs[curve.input].name.clone();
    let (y, derivative) =
        curve.samples.iter().map(|it| (Float::from(it.0), Float::from(it.1))).unzip();
    let answer = Answer::saying(format!("plotted for {input} from {from} to {to}"));
    Ok(answer.with(Curve { input, x, y, derivative }))
}
