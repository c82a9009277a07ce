//! The types that a definition leaves to inference.

use rustc_hash::FxHashMap;
use syntax::futhark::SyntaxKind::*;
use syntax::futhark::SyntaxNode;
use syntax::futhark::ast::{self, AstNode};
use syntax::{TextRange, TextSize};

use super::annotate::{heading_end, result_type, untyped_names};
use super::place::Checked;
use crate::assist::{Hint, HintKind};
use crate::futhark::hir::{BindingId, Expr, ExprId};
use crate::futhark::ty::{self, Fold, Ty, Var};

pub fn of(checked: &Checked<'_>) -> Vec<Hint> {
    let Some(root) = checked.syntax() else { return Vec::new() };
    let bindings =
        checked.body.bindings.iter().map(|(id, _)| (checked.spans.binding(id).range.start(), id));
    let bindings: FxHashMap<_, _> = bindings.collect();
    let mut hints = stages(checked);
    for node in root.descendants() {
        let kind = match node.kind() {
            ValueDecl | LetFunction | LambdaExpr => HintKind::Parameter,
            LetValue if states_its_type(&node) => continue,
            LetValue | LoopExpr | ForIn | Case => HintKind::Binding,
            _ => continue,
        };
        for name in untyped_names(&node).iter().map(SyntaxNode::text_range) {
            let ty = bindings.get(&name.start()).map(|id| checked.inference.binding(*id));
            hints.extend(ty.and_then(|ty| {
                hint(checked, ty, |ty| Hint::after(kind, name.end(), format!(": {ty}")))
            }));
        }
        if matches!(node.kind(), ValueDecl | LetFunction) {
            hints.extend(result(checked, &node, &bindings));
        }
    }
    hints
}

fn result(
    checked: &Checked<'_>,
    function: &SyntaxNode,
    bindings: &FxHashMap<TextSize, BindingId>,
) -> Option<Hint> {
    let end = heading_end(function)
        .filter(|_| !function.children().any(|it| ast::Type::can_cast(it.kind())))?;
    let name = function.children().find(|child| child.kind() == Name)?.text_range().start();
    let scheme = match bindings.get(&name) {
        Some(local) => checked.inference.local_function(*local)?,
        None => &checked.inference.scheme,
    };
    let mut result = result_type(scheme, function).filter(|it| !it.result.has_error())?;
    let (plain, after) =
        (result.result.clone(), |ty: &str| Hint::after(HintKind::Binding, end, format!(" : {ty}")));
    result.result = checked.names.inferred(&plain.simplified());
    Some(Hint {
        label: after(&result.display_result(checked.db)).label,
        ..hint(checked, &plain, after)?
    })
}

fn states_its_type(statement: &SyntaxNode) -> bool {
    statement.children().any(|child| matches!(child.kind(), AscribeExpr | CoerceExpr))
}

/// Each step of `xs |> f |> g` and of `g <| f <| xs`, and a source that has a line to itself.
fn stages(checked: &Checked<'_>) -> Vec<Hint> {
    let outer: FxHashMap<ExprId, TextRange> =
        checked.spans.exprs().map(|(range, id)| (id, range)).collect();
    let pipe = |expr: ExprId| match checked.body[expr] {
        Expr::Binary { operator, left, right } => {
            Some((&checked.text()[checked.spans.expr(operator).range], operator, left, right))
        }
        _ => None,
    };
    let after = |expr, end| {
        hint(checked, checked.inference.expr(expr), |ty| {
            Hint::after(HintKind::Stage, end, format!(" : {ty}"))
        })
    };
    let mut hints = Vec::new();
    for (expr, _) in checked.body.exprs.iter() {
        match pipe(expr) {
            Some(("|>", operator, left, right)) => {
                let gap =
                    checked.text().get(outer[&left].end().into()..outer[&operator].start().into());
                let is_source = !matches!(pipe(left), Some(("|>", ..)));
                if is_source && gap.is_some_and(|gap| gap.contains('\n')) {
                    hints.extend(after(left, outer[&left].end()));
                }
                hints.extend(after(expr, outer[&right].end()));
            }
            Some(("<|", _, left, _)) => {
                let before = |ty: &str| Hint::leftward(outer[&left].start(), ty);
                hints.extend(hint(checked, checked.inference.expr(expr), before))
            }
            _ => {}
        }
    }
    hints
}

/// An unknown size is named after the code that makes it, which is too much to repeat beside it.
fn hint(checked: &Checked<'_>, ty: &Ty, place: impl Fn(&str) -> Hint) -> Option<Hint> {
    let mut shorten = |size: &ty::Size| {
        let var = size.as_var().filter(|var| var.name.starts_with('<'))?;
        Some(ty::Size::var(Var { id: var.id, name: "?".into() }))
    };
    let ty = Some(ty).filter(|ty| !ty.has_error()).map(|ty| shorten.ty(&ty.simplified()))?;
    let sizes =
        ty.shape().0.into_iter().map(|size| checked.names.of_size(size).display(checked.db));
    let brief: String = sizes.map(|size| format!("[{size}]")).collect();
    Some(place(&checked.names.display(&ty)).or_briefly(&brief))
}
