//! Ties a place in the text to what is known of it. A half-typed line has tokens where it has no
//! expressions, so most questions start from the token before the cursor.

use itertools::Itertools;
use syntax::futhark::{SyntaxKind, SyntaxNode, SyntaxToken};
use syntax::{TextRange, TextSize};

use super::cursor::items_in;
use crate::futhark::hir::{self, BindingId, Body, DefId, DefKind, ExprId, PatId, Spans};
use crate::futhark::infer::{self, Inference};
use crate::futhark::ty::{Abbreviations, Scheme, Ty, Var, VarId};
use crate::{Db, File};

/// A definition that has a body, with its types.
pub struct Checked<'db> {
    pub db: &'db dyn Db,
    pub def: DefId,
    pub body: &'db Body,
    pub spans: Spans<'db>,
    pub inference: &'db Inference,
    pub names: Abbreviations<'db>,
}

impl<'db> Checked<'db> {
    pub fn new(db: &'db dyn Db, def: DefId) -> Option<Self> {
        def.has_body(db).then(|| Self {
            db,
            def,
            body: hir::body(db, def),
            spans: hir::spans(db, def),
            inference: infer::infer(db, def),
            names: Abbreviations::new(db, def),
        })
    }

    pub fn text(&self) -> &'db str {
        self.def.file(self.db).text(self.db)
    }

    pub fn syntax(&self) -> Option<SyntaxNode> {
        hir::syntax_node(self.db, self.def)
    }

    /// The expression that is written at exactly this range, with or without its parentheses.
    pub fn expr_at(&self, range: TextRange) -> Option<ExprId> {
        self.spans.exprs().filter(|(at, _)| *at == range).map(|(_, id)| id).last()
    }

    pub fn type_of(&self, expr: &SyntaxNode) -> Option<&'db Ty> {
        Some(self.inference.expr(self.expr_at(expr.text_range())?))
    }

    /// The largest pattern in a node, which leaves out any parentheses.
    pub fn pat_in(&self, node: &SyntaxNode) -> Option<PatId> {
        let ids = self.body.pats.iter().map(|(id, _)| id);
        ids.rev().find(|&id| node.text_range().contains_range(self.spans.pat(id).range))
    }

    pub fn binding_at(&self, name: TextRange) -> Option<BindingId> {
        self.body.bindings.iter().map(|(id, _)| id).find(|&id| self.spans.binding(id).range == name)
    }

    /// That of the definition itself, or of a local function.
    pub fn scheme_of(&self, function: &SyntaxNode) -> Option<&'db Scheme> {
        if function.kind() == SyntaxKind::ValueDecl {
            return Some(&self.inference.scheme);
        }
        let name = function.children().find(|child| child.kind() == SyntaxKind::Name)?;
        self.inference.local_function(self.binding_at(name.text_range())?)
    }

    /// Whether writing a variable's name at an offset would mean it.
    pub fn sees(&self, var: &Var, offset: TextSize) -> bool {
        let namesakes = self.spans.bindings_at(offset).filter(|&id| self.body[id].name == var.name);
        namesakes.max().map(VarId::Local) == Some(var.id)
    }
}

/// The values whose definitions touch a range, in source order.
pub fn values_in(db: &dyn Db, file: File, range: TextRange) -> impl Iterator<Item = Checked<'_>> {
    let values =
        items_in(db, file, range).into_iter().sorted_by_key(|def| def.span(db).range.start());
    values
        .filter(move |def| def.kind(db) == DefKind::Value)
        .filter_map(move |def| Checked::new(db, def))
}

/// The innermost item that holds a token.
pub fn item_of(db: &dyn Db, file: File, token: &SyntaxToken) -> Option<DefId> {
    let range = token.text_range();
    let around = items_in(db, file, range)
        .into_iter()
        .filter(|def| def.span(db).range.contains_range(range));
    around.min_by_key(|def| (def.span(db).range.len(), !def.has_body(db)))
}

/// The token that ends at an offset, or lies around it.
pub fn token_at(db: &dyn Db, file: File, offset: TextSize) -> Option<SyntaxToken> {
    let root = SyntaxNode::new_root(file.parse(db).green.clone());
    let last_byte = TextRange::new(offset.checked_sub(1.into())?, offset);
    root.covering_element(last_byte).into_token()
}

/// The last token of code that ends at an offset or before it.
pub fn code_before(db: &dyn Db, file: File, mut offset: TextSize) -> Option<SyntaxToken> {
    loop {
        let token = token_at(db, file, offset)?;
        if !token.kind().is_trivia() && token.text_range().end() == offset {
            return Some(token);
        }
        offset = token.text_range().start();
    }
}

pub fn child_token(node: &SyntaxNode, kind: SyntaxKind) -> Option<SyntaxToken> {
    rowan::ast::support::token(node, kind)
}

/// What is left of a function's type once it has this many arguments.
pub fn result_after(ty: &Ty, arguments: usize) -> Option<&Ty> {
    (0..arguments).try_fold(ty, |ty, _| match ty {
        Ty::Function(arrow) => Some(&arrow.result),
        _ => None,
    })
}
