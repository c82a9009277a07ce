//! An Apple program as the refactorings see it.

use rustc_hash::FxHashMap;
use syntax::TextRange;
use syntax::apple::SyntaxKind::*;
use syntax::apple::{Builtin, SyntaxNode, ast};

use super::hints::written;
use crate::apple::hir::{Binding, Expr, ExprId, Mode};
use crate::apple::ty::{Printer, Ty};
use crate::apple::{Checked, check};
use crate::assist::layout::starts_line;
use crate::assist::{Code, Effect, Let, Region, Runs, Spelling, Term, Verdict};
use crate::{Db, File};

const TRAILING: Spelling = Spelling {
    statement: "{name} ← {value};\n",
    block: "{{name} ← {value}; {body}}",
    lead: "",
    parameter: Some("λ{name}."),
};

/// For files whose lines start with their `;`.
const LEADING: Spelling = Spelling { statement: "{name} ← {value}\n; ", lead: ";{", ..TRAILING };

type Element = rowan::SyntaxElement<syntax::apple::Apple>;

pub fn of(db: &dyn Db, file: File) -> Code {
    let checked @ Checked { hir, types, root: program, diagnostics } = check(db, file);
    let (root, text) = (ast::root(file.parse(db)), file.text(db));
    let errors = hir.diagnostics.iter().chain(diagnostics).filter(|it| it.is_error()).count();
    let signature = Printer::new(&types.table).qualified(&types.of_expr(*program));
    let mut semicolons = root.descendants_with_tokens().filter(|it| it.kind() == SEMICOLON);
    let is_leading = semicolons.any(|it| starts_line(text, it.text_range().start()));
    let defined = hir.bindings.iter().map(|(id, it)| (it.span.range, (it, types.of_binding(id))));
    let defined: FxHashMap<_, _> = defined.collect();
    let lets = root.descendants().filter(|node| node.kind() == BINDING).filter_map(|node| {
        let (binding, ty) = defined.get(&ast::children(&node, NAME).next()?.text_range())?;
        simple_let(checked, binding, ty, &node)
    });
    Code {
        verdicts: vec![Verdict { range: root.text_range(), signature, errors }],
        terms: hir.nodes.iter().filter_map(|(id, _)| term(checked, id)).collect(),
        regions: root.descendants().flat_map(|node| regions(&node)).collect(),
        lets: lets.collect(),
        spelling: if is_leading { LEADING } else { TRAILING },
    }
}

fn term(checked: &Checked, id: ExprId) -> Option<Term> {
    let Checked { hir, types, .. } = checked;
    let node = Some(&hir.nodes[id]).filter(|node| !node.span.range.is_empty())?;
    let effect = match &node.expr {
        Expr::Primitive(it) if it.builtin == Builtin::Random => Effect::Varies,
        Expr::Local(it) if hir.bindings[*it].draws => Effect::Varies,
        Expr::Apply { function, .. } if !is_total(checked, *function) => Effect::MayFail,
        _ => Effect::None,
    };
    let is_overloaded =
        matches!(node.expr, Expr::Integer(_)) || hir.builtin(id) == Some(Builtin::Identity);
    let overloaded = is_overloaded.then(|| match types.of_expr(id) {
        Ty::Count(_) => "int".to_owned(),
        ty => Printer::new(&types.table).ty(&ty),
    });
    // An operator is an expression only in its parentheses.
    let range = if matches!(node.expr, Expr::Primitive(_)) { node.outer } else { node.span.range };
    Some(Term { range, outer: node.outer, effect, overloaded, label: None })
}

/// Whether a function is known to give a result for any arguments.
fn is_total(checked: &Checked, function: ExprId) -> bool {
    let ty = checked.types.of_expr(function);
    let (params, result) = ty.uncurried();
    let is_scalar = |ty: &Ty| !matches!(ty, Ty::Array(..) | Ty::Function(..));
    let builtin = checked.hir.builtin(function);
    builtin.is_some_and(|it| !matches!(it, Builtin::Quotient | Builtin::Remainder))
        && params.into_iter().chain([result]).all(is_scalar)
}

/// Those directly inside a node.
fn regions(node: &SyntaxNode) -> Vec<Region> {
    let (skipped, runs) = match node.kind() {
        PROGRAM | BLOCK => (0, Runs::Once),
        BINDING if ast::tokens(node, STRICT_ARROW).next().is_some() => (0, Runs::Once),
        BINDING => (0, Runs::AtMostOnce),
        CONDITIONAL => (1, Runs::AtMostOnce),
        LAMBDA | DFN => (0, Runs::AnyNumber),
        // The operand of a section is evaluated inside its function, but no block can start there.
        RIGHT_SECTION => {
            let operand = node.first_child().and_then(|body| ast::exprs(&body).last());
            let region = |it: SyntaxNode| Region {
                range: it.text_range(),
                runs: Runs::AnyNumber,
                joins: None,
            };
            return operand.map(region).into_iter().collect();
        }
        _ => return Vec::new(),
    };
    let regions = ast::exprs(node).skip(skipped).map(|part| {
        let joins = match node.kind() {
            BINDING => Some(node.text_range().start()),
            BLOCK => Some(part.text_range().start()),
            _ => None,
        };
        Region { range: part.text_range(), runs, joins }
    });
    regions.collect()
}

fn simple_let(checked: &Checked, binding: &Binding, ty: &Ty, node: &SyntaxNode) -> Option<Let> {
    let (mode, value) = binding.definition?;
    let ty = written(&mut Printer::new(&checked.types.table), ty);
    Some(Let {
        name: binding.span.range,
        value: checked.hir.nodes[value].outer,
        ascription: ty.map(|ty| format!(" :: {ty}")),
        removal: removal(node)?,
        is_strict: mode == Mode::Strict,
        is_generic: mode == Mode::Polymorphic,
    })
}

/// The binding and its `;`. A block's brackets go with its last binding, if nothing is beside them.
fn removal(binding: &SyntaxNode) -> Option<Vec<TextRange>> {
    let with_space = |part: Element, step: fn(&Element) -> Option<Element>| {
        let space = step(&part).filter(|it| it.kind() == WHITESPACE);
        space.map_or(part.text_range(), |space| part.text_range().cover(space.text_range()))
    };
    let forward = |part| with_space(part, Element::next_sibling_or_token);
    let mut later = binding.siblings_with_tokens(rowan::Direction::Next);
    let mut ranges =
        vec![forward(binding.clone().into()), forward(later.find(|it| it.kind() == SEMICOLON)?)];
    let block = binding.parent()?;
    let is_only = binding.prev_sibling().is_none()
        && binding.next_sibling().is_some_and(|it| it.kind() != BINDING);
    if is_only
        && block
            .parent()
            .is_some_and(|it| matches!(it.kind(), PROGRAM | LAMBDA | DFN | BINDING | PARENS))
    {
        ranges.insert(0, forward(block.first_child_or_token()?));
        let closer = block.last_child_or_token().filter(|it| it.kind() == R_BRACE);
        ranges.extend(closer.map(|closer| with_space(closer, Element::prev_sibling_or_token)));
    }
    Some(ranges)
}
