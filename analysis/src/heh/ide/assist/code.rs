//! A Heh program as the refactorings see it.

use syntax::TextRange;
use syntax::heh::SyntaxKind::*;
use syntax::heh::{SyntaxNode, ast};

use crate::assist::{Code, Effect, Let, Region, Runs, Spelling, Term, Verdict};
use crate::heh::hir::{Binder, Binding, BindingId, Expr, Hir, Node};
use crate::heh::resolve;
use crate::{Db, File, TextSize};

pub(super) fn of(db: &dyn Db, file: File) -> Code {
    let (hir, root) = (&resolve(db, file).hir, ast::root(file.parse(db)));
    let spelling = Spelling {
        statement: "letrec {name} = {value} in\n",
        block: "letrec {name} = {value} in\n{body}",
        parameter: Some("λ{name}. "),
        ..Spelling::default()
    };
    Code {
        // Without types, nothing that an edit could change is promised to a definition's users.
        verdicts: vec![Verdict {
            range: root.text_range(),
            signature: String::new(),
            errors: hir.diagnostics.len(),
        }],
        terms: hir.nodes.values().filter(|node| !node.span.range.is_empty()).map(term).collect(),
        regions: root.descendants().flat_map(|node| regions(&node)).collect(),
        lets: hir.bindings.iter().filter_map(|it| simple_let(hir, file.text(db), it)).collect(),
        spelling,
    }
}

fn term(node: &Node) -> Term {
    let effect = match node.expr {
        Expr::Ordinal(_) | Expr::Boolean(_) | Expr::Name(_) | Expr::Lambda(_) => Effect::None,
        _ => Effect::MayFail,
    };
    Term { range: node.span.range, outer: node.outer, effect, ..Term::default() }
}

/// Those directly inside a node.
fn regions(node: &SyntaxNode) -> Vec<Region> {
    let region = |part: SyntaxNode, runs, joins| Region { range: part.text_range(), runs, joins };
    let parts = ast::exprs(node);
    match node.kind() {
        BINDING => {
            parts.map(|it| region(it, Runs::Once, Some(node.text_range().start()))).collect()
        }
        PROGRAM | BLOCK => {
            parts.map(|it| region(it.clone(), Runs::Once, Some(it.text_range().start()))).collect()
        }
        CONDITIONAL => parts.skip(1).map(|it| region(it, Runs::AtMostOnce, None)).collect(),
        LAMBDA | PART => {
            parts.last().map(|it| region(it, Runs::AnyNumber, None)).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

/// A definition that uses itself can't be inlined.
fn simple_let(hir: &Hir, text: &str, (id, binding): (BindingId, &Binding)) -> Option<Let> {
    let Binder::Letrec { value, range } = binding.binder else { return None };
    let after = &text[range.end().into()..];
    let space = TextSize::of(after) - TextSize::of(after.trim_start());
    (!hir.mentions(value, id)).then(|| Let {
        name: binding.span.range,
        value: hir.nodes[value].outer,
        ascription: None,
        removal: vec![TextRange::new(range.start(), range.end() + space)],
        is_strict: true,
        is_generic: false,
    })
}
