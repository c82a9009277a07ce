//! `skald.curve`: the points of a scalar function and of its derivative.

use itertools::Itertools;
use serde::Deserialize;

use crate::printing::float_json;
use crate::selection::{Answer, Context, Refusal, Reply, Resolved};

const MOST_POINTS: u32 = 4096;

#[derive(Deserialize)]
struct Options {
    input: Option<String>,
    from: Option<f64>,
    to: Option<f64>,
    points: Option<u32>,
}

pub fn run(cx: &mut Context<'_>) -> Reply {
    let Options { input, from, to, points } = cx.options()?;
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
    let name = &inputs[curve.input].name;
    Ok(Answer::saying(format!("plotted for {name} from {from} to {to}"))
        .with("input", name)
        .with("x", x)
        .with("y", curve.samples.iter().map(|it| float_json(it.0)).collect_vec())
        .with("derivative", curve.samples.iter().map(|it| float_json(it.1)).collect_vec()))
}
