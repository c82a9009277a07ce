//! `skald.differentiate`: the gradient or Jacobian of a selection, by each input that holds floats.

use engine::evaluate::{Data, Outcome};
use itertools::Itertools;

use crate::printing::{Printed, value_summary};
use crate::selection::context::{LONGEST_TEXT, json_of};
use crate::selection::{Answer, Context, Reply, Resolved};

pub fn run(cx: &mut Context<'_>) -> Reply {
    let Resolved { request, inputs } = cx.resolve()?;
    let gradients = cx.engine.differentiate(cx.db, &request)?;
    let parts = inputs.into_iter().zip(gradients).filter(|(_, gradient)| gradient.has_floats);
    let parts = parts.map(|(input, gradient)| (input.name, gradient.data)).collect_vec();
    let language = cx.language();
    let printed = || parts.iter().map(|(name, data)| (name, Printed { language, data }));
    let lines = printed()
        .map(|(name, it)| format!("{name} = {}", it.start(LONGEST_TEXT / parts.len())))
        .collect_vec();
    let ty = printed().map(|(name, it)| format!("{name}: {}", it.ty())).join(", ");
    let record = Data::record(parts);
    Ok(Answer {
        summary: value_summary(&lines.join(", ")),
        text: lines.join("\n"),
        ty: Some(ty),
        value: json_of(&record, 1),
        handle: Some(cx.keep(Outcome::Data(record))),
        ..Answer::default()
    })
}
