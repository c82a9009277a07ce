//! `skald.inputs` and `skald.checkBinding`: what an editor's prompt needs, without running the selection.

use analysis::OpenNumbers;
use engine::{Request, Scale, Subject};

use super::reach_asked_for;
use crate::selection::inputs::Found;
use crate::selection::{Answer, Context, Reply};

pub fn inputs(cx: &mut Context<'_>) -> Reply {
    let mut found = cx.find_inputs(reach_asked_for(cx)?)?;
    // A binding that no longer fits must not keep the user from the prompt that mends it.
    let _ = cx.generate(&mut found, Scale::Small);
    let lowered = request(&found).map(|it| engine::lower(cx.db, &it, OpenNumbers::Floats));
    if let (Some(Ok(lowered)), Some(listed)) = (lowered, cx.about["inputs"].as_array_mut()) {
        for (entry, input) in listed.iter_mut().zip(&lowered.inputs) {
            if input.atoms.iter().any(|atom| atom.ty().prim().is_float()) {
                entry["floats"] = true.into();
            }
        }
    }
    Ok(Answer::default())
}

pub fn check(cx: &mut Context<'_>) -> Reply {
    let mut found = cx.find_inputs(reach_asked_for(cx)?)?;
    cx.generate(&mut found, Scale::Small)?;
    if let Some(request) = request(&found) {
        engine::fingerprint(cx.db, &request)?;
    }
    Ok(Answer::default())
}

fn request(found: &Found) -> Option<Request> {
    Some(Request {
        subject: Subject::Focus(found.focus),
        arguments: found.arguments().ok()?,
        seed: 0,
    })
}
