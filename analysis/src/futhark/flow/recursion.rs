//! The limits on recursion, which let every function value be resolved before the program runs.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Context;
use crate::Diagnostic;
use crate::futhark::hir::{Expr, ExprId, Function, Liftedness, Pat, PatId};

pub(super) fn check(cx: Context<'_>) -> Vec<Diagnostic> {
    let Some(function) = cx.root().filter(|_| cx.body.is_recursive) else { return Vec::new() };
    let is_self = |expr: &Expr| matches!(expr, Expr::Global(global) if global.def(cx.db) == cx.def);
    let mentions =
        cx.body.exprs.iter().filter(|(_, expr)| is_self(expr)).map(|(id, _)| id).collect_vec();
    let Some(&first) = mentions.first() else { return Vec::new() };
    match functional_result(cx, function, first) {
        Some(error) => vec![error],
        None => functional_arguments(cx, function, &mentions),
    }
}

fn functional_result(cx: Context<'_>, function: &Function, mention: ExprId) -> Option<Diagnostic> {
    let result = cx.types.expr(function.body);
    (result.liftedness() == Liftedness::Lifted).then(|| {
        let message =
            format!("`{}` calls itself, so its result can't hold a function", cx.def.name(cx.db));
        Diagnostic::error("recursive-function-value", cx.spans().name(), message)
            .with_label(format!("its result is `{}`", result.display(cx.db)))
            .with_related(cx.spans().expr(mention), "it calls itself here")
    })
}

/// Each parameter that holds a function must be passed on unchanged, in a complete call.
fn functional_arguments(
    cx: Context<'_>,
    function: &Function,
    mentions: &[ExprId],
) -> Vec<Diagnostic> {
    let params = function.params.iter().copied().enumerate();
    let functional = params
        .filter(|&(_, pat)| cx.types.pat(pat).liftedness() == Liftedness::Lifted)
        .collect_vec();
    let Some(&(_, example)) = functional.first() else { return Vec::new() };
    let calls = calls(cx);
    let name = cx.def.name(cx.db);
    let faults = mentions.iter().filter_map(|mention| {
        let (at, pat, message) = match calls
            .get(mention)
            .filter(|args| args.len() >= function.params.len())
        {
            None => (
                *mention,
                example,
                format!("`{name}` takes a function, so it must call itself with all its arguments"),
            ),
            Some(args) => {
                let &(index, pat) =
                    functional.iter().find(|&&(index, pat)| !passes_on(cx, pat, args[index]))?;
                (
                    args[index],
                    pat,
                    format!("`{name}` must pass itself the very function that it was given"),
                )
            }
        };
        let error = Diagnostic::error("recursive-function-value", cx.spans().expr(at), message);
        Some(error.with_related(cx.spans().pat(pat), "this parameter holds a function"))
    });
    faults.collect()
}

/// The arguments of each expression that is called.
fn calls(cx: Context<'_>) -> FxHashMap<ExprId, Vec<ExprId>> {
    let calls = cx.body.exprs.values().filter_map(|expr| match expr {
        Expr::Apply { function, args } => Some((*function, args.clone())),
        &Expr::Binary { operator, left, right } => Some((operator, vec![left, right])),
        _ => None,
    });
    calls.collect()
}

fn passes_on(cx: Context<'_>, param: PatId, argument: ExprId) -> bool {
    match (&cx.body[param], &cx.body[argument]) {
        (&Pat::Ascribe { pat, .. }, _) => passes_on(cx, pat, argument),
        (Pat::Bind(bound), Expr::Local(used)) => bound == used,
        (_, argument) => *argument == Expr::Missing,
    }
}
