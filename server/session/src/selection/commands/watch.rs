//! What the server asks before it runs a watch again: whether anything that it depends on has changed.

use super::reach_of;
use crate::protocol::{Answer, Fingerprint, OnBehalf, Reply};
use crate::selection::Invocation;

pub fn fingerprint(cx: &mut Invocation<'_>, watched: &OnBehalf) -> Reply<Fingerprint> {
    cx.reach = reach_of(watched)?;
    let request = match cx.during()? {
        Some(during) => during.request,
        None => cx.resolve()?.request,
    };
    let engine::Fingerprint { meaning, places } = engine::fingerprint(cx.db, &request)?;
    Ok(Answer::default().with(Fingerprint { meaning, places }))
}
