//! `skald.inputs` and `skald.checkBinding`: what an editor's prompt needs, without running the selection.

use analysis::OpenNumbers;
use engine::Scale;

use super::reach_of;
use crate::protocol::{Answer, OnBehalf, Plain, Reply};
use crate::selection::Invocation;

pub fn inputs(cx: &mut Invocation<'_>, request: &OnBehalf) -> Reply<Plain> {
    // A comment that calls nothing of this file has no inputs but those that it gives.
    if cx.in_comment.is_some() && cx.question.given.expression.is_some() {
        let request = cx.resolve()?.request;
        if let Ok(lowered) = engine::lower(cx.db, &request, OpenNumbers::Floats) {
            cx.describe_floats(&lowered);
        }
        return Ok(Answer::default().into());
    }
    let mut found = cx.find_inputs(reach_of(request)?)?;
    if cx.question.given.during.is_some()
        && let Some(during) = cx.during()?
    {
        cx.supply_from(&during, &mut found)?;
    }
    // A binding that no longer fits must not keep the user from the prompt that mends it.
    let _ = cx.generate(&mut found, Scale::Small);
    let lowered = found.request().ok().map(|it| engine::lower(cx.db, &it, OpenNumbers::Floats));
    if let Some(Ok(lowered)) = lowered {
        cx.describe_floats(&lowered);
    }
    Ok(Answer::default().into())
}

pub fn check(cx: &mut Invocation<'_>, request: &OnBehalf) -> Reply<Plain> {
    let mut found = cx.find_inputs(reach_of(request)?)?;
    cx.generate(&mut found, Scale::Small)?;
    if let Ok(request) = found.request() {
        engine::fingerprint(cx.db, &request)?;
    }
    Ok(Answer::default().into())
}
