//! Warns of local names that nothing uses.

use crate::Edit;
use rustc_hash::FxHashSet;
use syntax::futhark::ast::{self, AstNode};
use syntax::futhark::{SyntaxKind, SyntaxNode};

use super::Context;
use crate::Diagnostic;
use crate::futhark::hir::{self, BindingId, Expr, Pat, Statement, TypeExpr};

pub(super) fn check(cx: Context<'_>) -> Vec<Diagnostic> {
    let body = cx.body;
    // What isn't written yet may well use them.
    if hir::damage(cx.db, cx.def).any()
        || body.exprs.values().any(|expr| matches!(expr, Expr::Missing | Expr::Hole))
        || body.types.values().any(|ty| matches!(ty, TypeExpr::Missing))
    {
        return Vec::new();
    }
    let used: FxHashSet<_> = body
        .exprs
        .values()
        .filter_map(|expr| match expr {
            Expr::Local(binding) => Some(*binding),
            _ => None,
        })
        .collect();
    let variables = body.pats.values().filter_map(|pat| match pat {
        Pat::Bind(binding) => Some(*binding),
        _ => None,
    });
    let functions = cx.body.statements().filter_map(|statement| match statement {
        Statement::Function { name, .. } => Some(*name),
        Statement::Value { .. } => None,
    });
    let is_unused =
        |binding: &BindingId| !used.contains(binding) && !body[*binding].name.starts_with('_');
    variables.chain(functions).filter(is_unused).map(|binding| warn(cx, binding)).collect()
}

fn warn(cx: Context<'_>, binding: BindingId) -> Diagnostic {
    let (span, name) = (cx.spans().binding(binding), &cx.body[binding].name);
    let warning = Diagnostic::warning("unused-name", span, format!("`{name}` is never used"));
    let root = SyntaxNode::new_root(span.file.parse(cx.db).green.clone());
    let mut around = root.covering_element(span.range).ancestors().map(|node| node.kind());
    // The pattern of `loop x for ...` is its initial value too.
    let owner = root.covering_element(span.range).ancestors().find_map(ast::Expr::cast);
    if let Some(ast::Expr::Loop(repetition)) = owner
        && !repetition.has_initial()
        && repetition.pat().is_some_and(|pat| pat.syntax().text_range().contains_range(span.range))
    {
        return warning;
    }
    let edit = match (around.next(), around.next()) {
        // In `{x}` and `let x[i] = v`, the name can't change alone.
        (Some(SyntaxKind::FieldName), _) => Edit::insertion(span.range.end(), " = _"),
        (_, Some(SyntaxKind::LetUpdate)) => return warning,
        _ if !name.starts_with(char::is_alphabetic) => return warning,
        _ => Edit::insertion(span.range.start(), "_"),
    };
    warning.with_fix(format!("Mark `{name}` as unused"), vec![edit])
}
