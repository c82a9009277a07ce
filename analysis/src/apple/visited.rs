//! What a run comes by when it evaluates a selection: the expression, or a selected function's body.

use std::mem::{Discriminant, discriminant};

use super::check;
use super::hir::{Binding, Expr, ExprId, Hir, Pattern};
use crate::focus::Focus;
use crate::{Db, Span};

pub struct Visited {
    span: Span,
    /// Sugar may make several expressions of one span.
    form: Discriminant<Expr>,
    /// For each input of the selection, the parameter that holds it, if one does.
    pub inputs: Vec<Option<Binding>>,
}

impl Visited {
    pub fn of(db: &dyn Db, focus: Focus) -> Visited {
        let checked = check(db, focus.span.file);
        let (hir, text) = (&checked.hir, focus.span.file.text(db));
        let mut expr = checked.focused(text, focus).selected;
        let mut inputs: Vec<_> = hir.needs(&[expr]).0.into_iter().map(Some).collect();
        loop {
            expr = match hir.expr(expr) {
                Expr::Lambda { param, body } => {
                    inputs.push(if let Pattern::Name(name) = param { Some(*name) } else { None });
                    *body
                }
                Expr::Block { body: inner, .. } | Expr::Annotated { expr: inner, .. } => *inner,
                _ => break,
            };
        }
        let inputs = inputs.into_iter().map(|it| Some(hir.bindings[it?].clone())).collect();
        Visited { span: hir.span(expr), form: discriminant(hir.expr(expr)), inputs }
    }

    /// An evaluation may hold its file twice.
    pub fn copies_in(&self, hir: &Hir) -> impl Iterator<Item = ExprId> {
        let is_like =
            |&id: &ExprId| hir.span(id) == self.span && discriminant(hir.expr(id)) == self.form;
        let like: Vec<ExprId> = hir.nodes.iter().map(|(id, _)| id).filter(is_like).collect();
        let inner: Vec<ExprId> = like.iter().flat_map(|&id| hir.children(id)).collect();
        like.into_iter().filter(move |id| !inner.contains(id))
    }
}
