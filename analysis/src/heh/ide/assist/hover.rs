//! Hover: the kind, rank and shape of a name or an expression, and what a keyword means.

use itertools::Itertools;
use syntax::heh::SyntaxKind::*;
use syntax::heh::ast;
use syntax::{TextRange, TextSize};

use super::completion::keyword_documentation;
use crate::assist::{Description, Shape, inert_markdown};
use crate::heh::hir::{Binder, BindingId, Expr};
use crate::heh::infer::{Printer, Value};
use crate::heh::{Builtin, resolve, shapes};
use crate::{Db, File};

/// How many of a parameter's arguments are shown.
const MAX_ARGUMENTS: usize = 4;

pub(super) fn describe(db: &dyn Db, file: File, offset: TextSize) -> Option<Description> {
    let (resolved, shapes) = (resolve(db, file), shapes(db, file));
    let (hir, tokens) = (&resolved.hir, ast::root(file.parse(db)).token_at_offset(offset));
    let token = tokens.filter(|it| it.kind() != WHITESPACE).max_by_key(|it| it.kind() == IDENT)?;
    let (range, parent) = (token.text_range(), token.parent()?);
    let name_range = match parent.kind() {
        _ if token.kind() == COMMENT => return None,
        NAME => Some(range),
        BINDING => Some(ast::children(&parent, NAME).next()?.text_range()),
        _ => None,
    };
    if let Some(name) = name_range {
        let (binding, _) = hir.bindings.iter().find(|(_, it)| it.span.range == name)?;
        return Some(of_binding(db, file, binding, range));
    }
    let id = resolved.expr_around(range)?;
    let documentation = match hir[id] {
        Expr::Name(binding) => return Some(of_binding(db, file, binding, hir.span(id).range)),
        Expr::Broken(_) => return None,
        _ => Builtin::named(token.text())
            .map(Builtin::documentation)
            .or_else(|| keyword_documentation(token.kind())),
    };
    Some(Description { documentation, ..of_value(db, file, &shapes.exprs[id], hir.span(id).range) })
}

fn of_value(db: &dyn Db, file: File, value: &Value, range: TextRange) -> Description {
    let printer = || Printer::new(&resolve(db, file).hir, shapes(db, file));
    let shape = printer().extents(value).map(|extents| Shape { extents, ..Shape::default() });
    let signature = printer().signature(value) + if value.is_lazy { ", lazy" } else { "" };
    Description { range, signature, shape, ..Description::default() }
}

fn of_binding(db: &dyn Db, file: File, id: BindingId, range: TextRange) -> Description {
    let (hir, shapes) = (&resolve(db, file).hir, shapes(db, file));
    let (name, value, printer) =
        (&hir[id].name, &shapes.bindings[id], || Printer::new(hir, shapes));
    let plain = of_value(db, file, value, range);
    let (signature, documentation) = match hir[id].binder {
        Binder::Letrec { .. } => (plain.signature, documentation(db, file, id)),
        Binder::Index => {
            let ranges = printer().index_range(name, value).map(|it| format!(", {it}"));
            (printer().ty(value) + &ranges.unwrap_or_default(), None)
        }
        Binder::Parameter => {
            let given = shapes.arguments_of(id).iter().map(|it| format!("`{}`", printer().ty(it)));
            let given = given.unique().take(MAX_ARGUMENTS).join(", ");
            (plain.signature, (!given.is_empty()).then(|| format!("Called with {given}.")))
        }
    };
    Description { signature: format!("{name}: {signature}"), documentation, ..plain }
}

/// The comment lines directly above a `letrec` that starts its line, without examples and their results.
pub(super) fn documentation(db: &dyn Db, file: File, binding: BindingId) -> Option<String> {
    let Binder::Letrec { range, .. } = resolve(db, file).hir[binding].binder else { return None };
    let mut lines = file.text(db)[..range.start().into()].rsplit('\n').map(str::trim);
    lines.next().filter(|before| before.is_empty())?;
    let comments = lines.map_while(|line| line.strip_prefix(';')).collect_vec();
    let texts = comments.into_iter().rev().map(|line| line.trim_start_matches(';').trim_start());
    let text = texts.take_while(|line| !line.starts_with(">>>")).join("\n");
    (!text.trim().is_empty()).then(|| inert_markdown(&text))
}
