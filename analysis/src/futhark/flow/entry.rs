//! An entry point is called from outside Futhark, so its arguments must say all that it needs.

use super::Context;
use crate::Diagnostic;
use crate::futhark::hir::{self, Liftedness, Parent, Root, Viewpoint};
use crate::futhark::ty::{Param, Ty};
use crate::project::FutharkVersion;

pub(super) fn check(cx: Context<'_>) -> Vec<Diagnostic> {
    if !is_entry_point(cx) || cx.types.has_errors() || cx.types.scheme.ty.has_error() {
        return Vec::new();
    }
    let name = cx.def.name(cx.db);
    let errors = fault(cx).into_iter().map(|(code, fault, hint)| {
        Diagnostic::error(code, cx.spans().name(), format!("the entry point `{name}` {fault}"))
            .with_label(format!("its type is `{}`", cx.types.scheme.ty.display(cx.db)))
            .with_hint(hint)
    });
    errors.collect()
}

fn is_entry_point(cx: Context<'_>) -> bool {
    let (Parent::File(file), &Root::Value { is_entry, .. }) = (cx.def.parent(cx.db), &cx.body.root)
    else {
        return false;
    };
    let is_public = || {
        hir::item_tree(cx.db, file).top_level.visible(Viewpoint::Outside).any(|def| def == cx.def)
    };
    is_entry || cx.def.name(cx.db) == "main" && is_public()
}

/// A code, what is wrong, and what to do.
fn fault(cx: Context<'_>) -> Option<(&'static str, String, &'static str)> {
    let scheme = &cx.types.scheme;
    let (mut params, mut result) = (Vec::new(), &scheme.ty);
    while let Ty::Function(arrow) = result {
        params.push(&arrow.param);
        result = &arrow.result;
    }
    if scheme.params.iter().any(|param| matches!(param, Param::Type(..))) {
        return Some((
            "polymorphic-entry",
            "can't be polymorphic".into(),
            "write a concrete type for each parameter",
        ));
    }
    let may_hold_function = |ty: &Ty| match cx.def.version(cx.db) {
        FutharkVersion::V0_25 => ty.any(&mut |part| matches!(part, Ty::Function(_))),
        FutharkVersion::V0_27 => ty.liftedness() == Liftedness::Lifted,
    };
    if params.iter().chain([&result]).any(|ty| may_hold_function(ty)) {
        let fault = "can't take or give anything that may hold a function".into();
        return Some((
            "higher-order-entry",
            fault,
            "make it a `def`, and call it from an entry point",
        ));
    }
    let mut sizes = scheme.params.iter().map(Param::var);
    let size = sizes.find(|size| !params.iter().any(|ty| ty.witnesses(size)))?;
    let fault = format!("can't read the size `{}` from its arguments", size.name);
    Some((
        "entry-size",
        fault,
        "use the size by itself as the length of a parameter, or take it as an `i64`",
    ))
}
