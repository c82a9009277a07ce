//! Lists the names of an Apple file: variables, builtins, and the lengths in annotations.

use rustc_hash::FxHashMap;
use syntax::apple::SyntaxKind::*;
use syntax::apple::{SyntaxNode, SyntaxToken, ast};

use crate::apple::hir::{BindingId, Expr};
use crate::apple::ty::Ty;
use crate::apple::{Checked, check};
use crate::navigate::{Occurrence, Role, Symbol, SymbolKind, text_of};
use crate::{Db, File, Span};

#[salsa::tracked(returns(deref))]
pub(super) fn of_file(db: &dyn Db, file: File) -> Vec<Occurrence> {
    let root = ast::root(file.parse(db));
    let mut all = variables(db, check(db, file), &root);
    for node in root.descendants() {
        match node.kind() {
            ANNOTATION => all.extend(lengths(file, &node)),
            BUILTIN => all.extend(node.first_token().and_then(|token| builtin(file, &token))),
            _ => {}
        }
    }
    all
}

fn variables(db: &dyn Db, checked: &Checked, root: &SyntaxNode) -> Vec<Occurrence> {
    let hir = &checked.hir;
    let kinds: FxHashMap<_, _> =
        hir.bindings.iter().map(|(id, _)| (id, checked.kind(id))).collect();
    let binders = hir.bindings.iter().map(|(id, binding)| (id, binding.span, Role::Definition));
    let uses = hir.nodes.values().filter_map(|node| match node.expr {
        Expr::Local(id) => Some((id, node.span, Role::Read)),
        _ => None,
    });
    // A dfn binds its parameters, and a section binds and uses its own, without writing them.
    let written =
        binders.chain(uses).filter(|&(id, span, _)| hir.bindings[id].name == text_of(db, span));
    let occurrence = |(id, span, role): (BindingId, _, _)| {
        let symbol = Symbol::Local { name: hir.bindings[id].span, scope: root.text_range() };
        Occurrence::new(span, symbol, kinds[&id], role)
    };
    written.map(occurrence).collect()
}

/// The variables of an annotation belong to it alone, and the first mention binds each.
fn lengths(file: File, annotation: &SyntaxNode) -> impl Iterator<Item = Occurrence> + use<> {
    let (scope, mut first) = (annotation.text_range(), FxHashMap::default());
    let tokens = annotation.descendants_with_tokens().filter_map(|it| it.into_token());
    let is_length =
        |it: &SyntaxToken| it.kind() == IDENT && it.parent().is_some_and(|it| it.kind() == SHAPE);
    tokens.filter(is_length).map(move |token| {
        let span = Span { file, range: token.text_range() };
        let name = *first.entry(token.text().to_owned()).or_insert(span);
        let role = if name == span { Role::Definition } else { Role::Read };
        Occurrence::new(span, Symbol::Local { name, scope }, SymbolKind::Size, role)
    })
}

fn builtin(file: File, token: &SyntaxToken) -> Option<Occurrence> {
    let kind = if token.kind() == PREFIX { SymbolKind::Function } else { SymbolKind::Operator };
    let span = Span { file, range: token.text_range() };
    // The brace of the rank operator may stand on a later line, and is no name.
    (!token.text().ends_with('{')).then(|| Occurrence::new(span, Symbol::Builtin, kind, Role::Read))
}

impl Checked {
    pub(super) fn kind(&self, binding: BindingId) -> SymbolKind {
        let Some((_, value)) = self.hir.bindings[binding].definition else {
            return SymbolKind::Parameter;
        };
        let is_function = matches!(self.hir.expr(value), Expr::Lambda { .. })
            || matches!(self.types.of_expr(value), Ty::Function(..));
        if is_function { SymbolKind::Function } else { SymbolKind::Variable }
    }
}
