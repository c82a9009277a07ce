//! The types that a program leaves to inference: shown beside it, or written into it.

use itertools::Itertools;
use syntax::{TextRange, TextSize};

use super::calls::is_infix;
use super::hover::shape;
use crate::apple::Checked;
use crate::apple::hir::{Expr, ExprId};
use crate::apple::ty::{Axes, Printer, Ty};
use crate::assist::{Hint, HintKind};
use crate::{Edit, Fix};

pub fn within(checked: &Checked, text: &str, range: TextRange) -> Vec<Hint> {
    let Checked { hir, types, .. } = checked;
    // One printer, so that a length has one name in every hint.
    let mut printer = checked.printer();
    let mut hint = |ty: Ty, place: &dyn Fn(&str) -> Hint| {
        let hint = (!ty.any(&|part| *part == Ty::Error)).then(|| place(&printer.ty(&ty)))?;
        let shape = shape(&mut printer, &ty).filter(|it| it.rest.is_none());
        Some(hint.or_briefly(&shape.map(|it| it.extents.join("×")).unwrap_or_default()))
    };
    let mut hints = Vec::new();
    for (id, binding) in hir.bindings.iter().filter(|(_, it)| text[it.span.range] == *it.name) {
        let kind = match binding.definition {
            Some((_, value)) if matches!(hir.expr(value), Expr::Annotated { .. }) => continue,
            Some(_) => HintKind::Binding,
            None => HintKind::Parameter,
        };
        let after = |ty: &str| Hint::after(kind, binding.span.range.end(), format!(": {ty}"));
        hints.extend(hint(types.of_binding(id), &after));
    }
    let stages = hir.nodes.iter().filter_map(|(id, _)| Some([id, earlier_stage(checked, id)?]));
    for stage in stages.flatten().unique() {
        let start = hir.span(stage).range.start();
        if range.contains_inclusive(start) {
            hints.extend(hint(types.of_expr(stage), &|ty| Hint::leftward(start, ty)));
        }
    }
    hints
}

/// A pipeline runs from right to left: each stage takes, as its last argument, the array that the
/// one after it gives.
fn earlier_stage(checked: &Checked, id: ExprId) -> Option<ExprId> {
    let Expr::Apply { args, .. } = checked.hir.expr(id) else { return None };
    let input = *args.last()?;
    let is_call = matches!(checked.hir.expr(input), Expr::Apply { .. });
    let is_last = checked.hir.nodes[input].outer.end() == checked.hir.span(id).range.end();
    (is_call && is_last && matches!(checked.types.of_expr(input), Ty::Array(..))).then_some(input)
}

/// An annotation for the value of the binding at an offset, or for the lambda of a parameter.
pub fn annotations(checked: &Checked, text: &str, offset: TextSize) -> Option<Vec<Fix>> {
    let hir = &checked.hir;
    let mut named = hir.bindings.iter().filter(|(_, it)| text[it.span.range] == *it.name);
    let (id, binding) = named.find(|(_, it)| it.span.range.contains_inclusive(offset))?;
    let lambda = || {
        hir.nodes.iter().find(|(_, it)| matches!(&it.expr, Expr::Lambda { param, .. } if param.bindings().contains(&id)))
    };
    let value = binding.definition.map(|(_, value)| value).or_else(|| Some(lambda()?.0))?;
    if hir.nodes.values().any(|it| matches!(it.expr, Expr::Annotated { expr, .. } if expr == value))
        || matches!(hir.expr(value), Expr::Annotated { .. })
    {
        return None;
    }
    let ty = written(&mut Printer::new(&checked.types.table), &checked.types.of_expr(value))?;
    let (range, is_bare) =
        (hir.nodes[value].outer, hir.nodes[value].outer == hir.span(value).range);
    let is_open = is_bare
        && (is_infix(checked, value) || text[range].starts_with(['λ', '\\', '?', '⸎', 'ℯ', '⅟']));
    let (open, close) = if is_open { ("(", ")") } else { ("", "") };
    let insertion = |at, text| Edit { range: TextRange::empty(at), text };
    let mut edits = vec![
        insertion(range.start(), open.to_owned()),
        insertion(range.end(), format!("{close} :: {ty}")),
    ];
    edits.retain(|edit| !edit.text.is_empty());
    Some(vec![Fix { title: format!("Insert the type of `{}`", binding.name), edits }])
}

/// A type as an annotation has it. That has variables for lengths and shapes, but none for types.
pub fn written(printer: &mut Printer<'_>, ty: &Ty) -> Option<String> {
    Some(match ty {
        Ty::Error | Ty::Var(_) => return None,
        Ty::Count(_) => "int".into(),
        Ty::Int | Ty::Float | Ty::Bool => printer.ty(ty),
        Ty::Tuple(fields) => {
            let fields =
                fields.iter().map(|field| written(printer, field)).collect::<Option<Vec<_>>>()?;
            format!("({})", fields.join(", "))
        }
        Ty::Function(param, result) => {
            let (open, close) =
                if matches!(**param, Ty::Function(..)) { ("(", ")") } else { ("", "") };
            format!("{open}{}{close} → {}", written(printer, param)?, written(printer, result)?)
        }
        Ty::Array(shape, element) => {
            let (keyword, shape) = match &shape[..] {
                [Axes::One(length)] => ("Vec", printer.length(length)),
                _ => ("Arr", printer.shape(shape)),
            };
            // A variable of the annotation can stand for a length that is known only at run time.
            let shape = shape.replace('#', "");
            let (open, close) = if shape.contains(' ') { ("(", ")") } else { ("", "") };
            format!("{keyword} {open}{shape}{close} {}", written(printer, element)?)
        }
    })
}
