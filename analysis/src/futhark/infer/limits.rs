//! Bounds on how large a type may grow. Each `(x, x)` doubles one, so a few lines could otherwise
//! take any amount of time and memory.

use super::problem::{Place, Problem};
use crate::futhark::ty::Ty;

pub(super) const MAX_PARTS: usize = 20_000;
const MAX_DEPTH: usize = 500;

/// `head` sees through whatever is known of an open type.
pub(super) fn is_too_large(ty: &Ty, head: impl Fn(&Ty) -> Ty) -> bool {
    let (mut pending, mut parts) = (vec![(head(ty), 0)], 0);
    while let Some((ty, depth)) = pending.pop() {
        parts += 1;
        if parts > MAX_PARTS || depth > MAX_DEPTH {
            return true;
        }
        pending.extend(ty.children().into_iter().map(|child| (head(child), depth + 1)));
    }
    false
}

pub(super) fn too_large(place: Place) -> Problem {
    Problem::error("type-too-large", place, "this type is too large to check")
        .label(format!("a type may have {MAX_PARTS} parts, nested {MAX_DEPTH} deep"))
}
