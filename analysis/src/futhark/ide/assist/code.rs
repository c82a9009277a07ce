//! Futhark definitions as the refactorings see them.

use rustc_hash::FxHashMap;
use syntax::TextRange;
use syntax::futhark::SyntaxKind::*;
use syntax::futhark::ast::{self, AstNode};
use syntax::futhark::{SyntaxElement, SyntaxNode};

use super::place::Checked;
use crate::assist::layout::starts_line;
use crate::assist::{Code, Effect, Let, Region, Runs, Side, Spelling, Term, Verdict};
use crate::futhark::hir::{self, Expr, ExprId, Literal, Prim};
use crate::futhark::ty::{self, Fold, Ty, Var, VarId};
use crate::futhark::{definition_diagnostics, infer};

const SPELLING: Spelling = Spelling {
    statement: "let {name} = {value}\n",
    block: "let {name} = {value}\nin {body}",
    lead: "",
    parameter: None,
};

pub fn of<'db>(values: impl Iterator<Item = Checked<'db>>) -> Code {
    let mut code = Code { spelling: SPELLING, ..Code::default() };
    for checked in values {
        let Some(root) = checked.syntax() else { continue };
        code.verdicts.push(verdict(&checked));
        add_terms(&checked, &root, &mut code);
        let numbers = checked.body.bindings.iter().filter_map(|(id, _)| {
            match checked.inference.binding(id) {
                Ty::Prim(prim) => Some((checked.spans.binding(id).range, *prim)),
                _ => None,
            }
        });
        let numbers: FxHashMap<_, _> = numbers.collect();
        for node in root.descendants() {
            code.regions.extend(regions(checked.text(), &node));
            code.lets.extend(ast::LetValue::cast(node).and_then(|it| simple_let(&it, &numbers)));
        }
    }
    code
}

fn verdict(checked: &Checked<'_>) -> Verdict {
    let (db, def) = (checked.db, checked.def);
    let scheme = infer::signature(db, def);
    let ty = Anonymous::default().ty(&scheme.ty);
    Verdict {
        range: checked.spans.whole().range,
        signature: format!("{} {} {}", def.name(db), scheme.exists.len(), ty.display(db)),
        errors: definition_diagnostics(db, def).iter().filter(|it| it.is_error()).count(),
    }
}

/// Names variables by their first appearance, since users can't tell what they're called.
#[derive(Default)]
struct Anonymous(FxHashMap<VarId, usize>);

impl Fold for Anonymous {
    fn replace_size(&mut self, size: &ty::Size) -> Option<ty::Size> {
        Some(ty::Size::var(self.binder(size.as_var()?)))
    }

    fn replace_type(&mut self, ty: &Ty, _: &mut Vec<Var>) -> Option<Ty> {
        let Ty::Param(var, liftedness) = ty else { return None };
        Some(Ty::called(ty::Param::Type(self.binder(var), *liftedness).display()))
    }

    fn binder(&mut self, var: &Var) -> Var {
        let next = self.0.len();
        Var { id: var.id, name: format!("v{}", self.0.entry(var.id).or_insert(next)).into() }
    }
}

fn add_terms(checked: &Checked<'_>, root: &SyntaxNode, code: &mut Code) {
    let text = checked.text();
    let puns =
        root.descendants().filter_map(ast::FieldExpr::cast).filter(ast::FieldExpr::is_shorthand);
    let puns: rustc_hash::FxHashSet<_> = puns.map(|field| field.syntax().text_range()).collect();
    let mut outermost = FxHashMap::default();
    for (range, id) in checked.spans.exprs().filter(|(range, _)| !range.is_empty()) {
        let term = Term { range, outer: range, ..Term::default() };
        match outermost.get(&id).map(|&index: &usize| &mut code.terms[index]) {
            Some(inner) if text[range].starts_with('(') => {
                inner.outer = range;
                // An operator is an expression only in its parentheses.
                if matches!(checked.body[id], Expr::Builtin(_)) {
                    inner.range = range;
                }
                continue;
            }
            // A local open, whose names mean something only inside it.
            Some(inner) => {
                code.regions.push(Region { range: inner.outer, runs: Runs::Once, joins: None });
                code.terms.push(term);
            }
            None => code.terms.push(Term {
                effect: if may_fail(checked, id) { Effect::MayFail } else { Effect::None },
                overloaded: overloaded(checked, id),
                label: puns.contains(&range).then(|| format!("{} = ", &text[range])),
                ..term
            }),
        }
        outermost.insert(id, code.terms.len() - 1);
    }
}

fn overloaded(checked: &Checked<'_>, expr: ExprId) -> Option<String> {
    let is_number =
        matches!(checked.body[expr], Expr::Literal(Literal::Int { .. } | Literal::Float { .. }));
    is_number.then(|| checked.inference.expr(expr).display(checked.db))
}

fn may_fail(checked: &Checked<'_>, expr: ExprId) -> bool {
    match &checked.body[expr] {
        Expr::Apply { function, .. } | Expr::Binary { operator: function, .. } => {
            !is_total(checked, *function)
        }
        Expr::Index { .. } | Expr::Update { .. } | Expr::Range { .. } | Expr::Loop { .. } => true,
        Expr::Coerce { .. } | Expr::Assert { .. } | Expr::Hole => true,
        _ => false,
    }
}

/// Whether a function is known to give a result for any arguments.
fn is_total(checked: &Checked<'_>, function: ExprId) -> bool {
    use hir::Operator::{Divide, Modulo, Power, Quotient, Remainder};
    let (db, ty) = (checked.db, checked.inference.expr(function));
    let is_float = |ty: &Ty| matches!(ty, Ty::Prim(Prim::F16 | Prim::F32 | Prim::F64));
    match checked.body[function] {
        Expr::Builtin(Divide | Modulo | Power | Quotient | Remainder) => {
            ty.arrows().all(|it| is_float(&it.param))
        }
        Expr::Builtin(_) => true,
        Expr::Global(global) if global.def(db).file(db).embedded(db) => {
            let is_numeric = global.def(db).file(db).path(db).ends_with("math.fut");
            is_numeric && global.name(db).starts_with(char::is_alphabetic)
                || global.name(db) == "length"
        }
        _ => false,
    }
}

/// Those directly inside a node.
fn regions(text: &str, node: &SyntaxNode) -> Vec<Region> {
    let exprs = || node.children().filter(|child| ast::Expr::can_cast(child.kind()));
    let after = |keyword| {
        move |expr: &SyntaxNode| {
            neighbours(expr.clone().into(), Side::Before).any(|it| it.kind() == keyword)
        }
    };
    let (parts, runs): (Vec<_>, _) = match node.kind() {
        ValueDecl => (exprs().collect(), Runs::Once),
        LetExpr => return statements(text, node),
        LambdaExpr | LetFunction | While => (exprs().collect(), Runs::AnyNumber),
        LoopExpr => (exprs().filter(after(DoKw)).collect(), Runs::AnyNumber),
        IfBranch if node.prev_sibling().is_none() => {
            (exprs().filter(after(ThenKw)).collect(), Runs::AtMostOnce)
        }
        // An attribute may drop the checks in it, and a size in a type may never be evaluated.
        IfBranch | IfExpr | Case | AttributeExpr | Size => (exprs().collect(), Runs::AtMostOnce),
        AssertExpr => (exprs().skip(1).collect(), Runs::AtMostOnce),
        BinaryExpr
            if node
                .children()
                .any(|it| it.kind() == Operator && (it.text() == "&&" || it.text() == "||")) =>
        {
            (exprs().skip(1).collect(), Runs::AtMostOnce)
        }
        _ => return Vec::new(),
    };
    parts.iter().map(|part| Region { range: part.text_range(), runs, joins: None }).collect()
}

/// A new `let` joins a chain before any of its `let`s, or before its `in`.
fn statements(text: &str, chain: &SyntaxNode) -> Vec<Region> {
    let regions = chain.children().filter_map(|part| {
        let (range, joins) = match part.kind() {
            LetValue => {
                let value = part.children().find(|it| ast::Expr::can_cast(it.kind()))?;
                (value.text_range(), Some(part.text_range().start()))
            }
            LetUpdate => (part.text_range(), Some(part.text_range().start())),
            kind if ast::Expr::can_cast(kind) => {
                let keyword = neighbours(part.clone().into(), Side::Before)
                    .next()
                    .filter(|it| it.kind() == InKw);
                let keyword = keyword.map(|it| it.text_range().start());
                let trails = |at: &_| {
                    !starts_line(text, *at) && starts_line(text, part.text_range().start())
                };
                (part.text_range(), keyword.filter(|at| !trails(at)))
            }
            _ => return None,
        };
        Some(Region { range, runs: Runs::Once, joins })
    });
    regions.collect()
}

/// `let name = value` or `let name: type = value`.
fn simple_let(statement: &ast::LetValue, numbers: &FxHashMap<TextRange, Prim>) -> Option<Let> {
    let (mut pat, mut written) =
        (statement.pat().filter(|_| statement.sizes().next().is_none())?, None);
    let name = loop {
        pat = match pat {
            ast::Pat::Paren(it) => it.inner()?,
            ast::Pat::Ascribe(it) => {
                written = Some(it.ty()?.syntax().to_string());
                it.pat()?
            }
            ast::Pat::Name(it) => break it.name()?.token().text_range(),
            _ => return None,
        };
    };
    let ty = written.or_else(|| numbers.get(&name).map(|prim| prim.name().to_owned()));
    Some(Let {
        name,
        value: statement.value()?.syntax().text_range(),
        ascription: ty.map(|ty| format!(" : {ty}")),
        removal: removal(statement.syntax()),
        is_strict: true,
        is_generic: false,
    })
}

/// The statement, and its `in` unless the `let` before needs that. Comments stay.
fn removal(statement: &SyntaxNode) -> Vec<TextRange> {
    let statement = SyntaxElement::from(statement.clone());
    let is_needed =
        neighbours(statement.clone(), Side::Before).next().is_some_and(|it| it.kind() != InKw);
    let keyword = neighbours(statement.clone(), Side::After)
        .next()
        .filter(|it| it.kind() == InKw && !is_needed);
    let with_space = |part: SyntaxElement| {
        let space = part.next_sibling_or_token().filter(|it| it.kind() == Whitespace);
        space.map_or(part.text_range(), |space| part.text_range().cover(space.text_range()))
    };
    std::iter::once(statement).chain(keyword).map(with_space).collect()
}

/// A node's siblings on one side, nearest first, without trivia.
fn neighbours(start: SyntaxElement, side: Side) -> impl Iterator<Item = SyntaxElement> {
    let step = match side {
        Side::Before => SyntaxElement::prev_sibling_or_token,
        Side::After => SyntaxElement::next_sibling_or_token,
    };
    std::iter::successors(step(&start), step).filter(|it| !it.kind().is_trivia())
}
