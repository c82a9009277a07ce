//! What the server asks before it runs a watch again: whether anything that it depends on has changed.

use super::reach_asked_for;
use crate::selection::{Answer, Context, Reply};

pub fn fingerprint(cx: &mut Context<'_>) -> Reply {
    cx.reach = reach_asked_for(cx)?;
    let request = cx.resolve()?.request;
    let found = engine::fingerprint(cx.db, &request)?;
    Ok(Answer::default().with("meaning", found.meaning).with("places", found.places))
}
