//! `skald.inputs` and `skald.checkBinding`: what an editor's prompt needs, without running the selection.

use analysis::OpenNumbers;
use engine::{Request, Scale, Subject};

use super::reach_of;
use crate::protocol::{Answer, OnBehalf, Plain, Reply};
use crate::selection::Invocation;
use crate::selection::inputs::Found;

pub fn inputs(cx: &mut Invocation<'_>, request: &OnBehalf) -> Reply<Plain> {
    let mut found = cx.find_inputs(reach_of(request)?)?;
    // A binding that no longer fits must not keep the user from the prompt that mends it.
    let _ = cx.generate(&mut found, Scale::Small);
    let lowered = complete(&found).map(|it| engine::lower(cx.db, &it, OpenNumbers::Floats));
    if let (Some(Ok(lowered)), Some(listed)) = (lowered, &mut cx.about.inputs) {
        for (entry, input) in listed.iter_mut().zip(&lowered.inputs) {
            entry.floats = input.atoms.iter().any(|atom| atom.ty().prim().is_float());
        }
    }
    Ok(Answer::default().into())
}

pub fn check(cx: &mut Invocation<'_>, request: &OnBehalf) -> Reply<Plain> {
    let mut found = cx.find_inputs(reach_of(request)?)?;
    cx.generate(&mut found, Scale::Small)?;
    if let Some(request) = complete(&found) {
        engine::fingerprint(cx.db, &request)?;
    }
    Ok(Answer::default().into())
}

fn complete(found: &Found) -> Option<Request> {
    Some(Request {
        subject: Subject::Focus(found.focus),
        arguments: found.arguments().ok()?,
        seed: 0,
    })
}
