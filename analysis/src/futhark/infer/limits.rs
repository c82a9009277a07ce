//! Bounds on how large a type may grow. Each `(x, x)` doubles one, so a few lines could otherwise
//! take any amount of time and memory.

use super::problem::{Place, Problem};
use crate::futhark::ty::Ty;

pub(super) const MAX_PARTS: usize = 20_000;
const MAX_DEPTH: usize = 500;
/// The reference compiles no more.
pub(super) const MAX_CONSTRUCTORS: usize = 255;

/// `head` sees through whatever is known of an open type.
pub(super) fn is_too_large(ty: &Ty, head: impl Fn(&Ty) -> Ty) -> bool {
    fn exceeds(ty: &Ty, head: &impl Fn(&Ty) -> Ty, depth: usize, parts: &mut usize) -> bool {
        let ty = head(ty);
        if let Ty::Record(_) = ty
            && let Some(bulk) = ty.bulk_of_scalars()
        {
            *parts = parts.saturating_add(bulk.parts);
            return *parts > MAX_PARTS || depth + bulk.depth > MAX_DEPTH;
        }
        *parts += 1;
        *parts > MAX_PARTS
            || depth > MAX_DEPTH
            || ty.any_child(|child| exceeds(child, head, depth + 1, parts))
    }
    exceeds(ty, &head, 0, &mut 0)
}

pub(super) fn too_large(place: Place) -> Problem {
    Problem::error("type-too-large", place, "this type is too large to check")
        .label(format!("a type may have {MAX_PARTS} parts, nested {MAX_DEPTH} deep"))
}

pub(super) fn too_many_constructors(place: Place, count: usize) -> Problem {
    Problem::error("type-too-large", place, format!("this sum type has {count} constructors"))
        .label(format!("it may have at most {MAX_CONSTRUCTORS}"))
}
