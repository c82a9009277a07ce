//! What hover says about a name, a glyph or an expression.

use itertools::Itertools;
use syntax::TextSize;
use syntax::apple::Builtin;

use super::super::Target;
use crate::apple::hir::{Expr, ExprId, Mode};
use crate::apple::ty::{Axes, Printer, Table, Ty};
use crate::apple::{Checked, check, infer};
use crate::assist::Port;
use crate::{Db, Description, File, Shape, Span};

pub fn describe(db: &dyn Db, file: File, offset: TextSize) -> Option<Description> {
    let checked @ Checked { hir, types, .. } = check(db, file);
    let (range, ty, expr) = match checked.target(db, file, offset)? {
        Target::Binding(id) => (hir.bindings[id].span.range, types.of_binding(id), None),
        Target::Expr(id) => (hir.span(id).range, types.of_expr(id), Some(id)),
    };
    if ty == Ty::Error {
        return None;
    }
    let (text, mut printer) = (&file.text(db)[range], checked.printer());
    let node = expr.map(|id| hir.expr(id));
    let named = |ty: String| match node {
        None | Some(Expr::Local(_)) => format!("{text}: {ty}"),
        Some(Expr::Primitive(_)) => format!("{text} : {ty}"),
        _ => ty,
    };
    // A run measures expressions, so a name where it's bound has the lengths of its first use.
    let named_here =
        |node: &Expr| matches!(*node, Expr::Local(id) if hir.bindings[id].span.range == range);
    let measured = expr.or_else(|| Some(hir.nodes.iter().find(|(_, it)| named_here(&it.expr))?.0));
    let mut description = Description {
        range,
        signature: named(printer.qualified(&ty)),
        shape: shape(&mut printer, &ty).map(|it| it.of(measured.map(|id| hir.span(id).range))),
        flow: expr.map(|id| flow(checked, &mut printer, id)).unwrap_or_default(),
        documentation: expr.and_then(|id| hir.builtin(id)).map(|it| documentation(it, text)),
        ..Description::default()
    };
    let mut own = Table::default();
    let (general, table) = match node {
        Some(Expr::Primitive(it)) => {
            (infer::signature::of(&mut own, it, Span { file, range }), &own)
        }
        Some(&Expr::Local(id))
            if matches!(hir.bindings[id].definition, Some((Mode::Polymorphic, _))) =>
        {
            (types.of_binding(id), &types.table)
        }
        _ => return Some(description),
    };
    let mut pairing =
        Pairing { general: Printer::new(table), specific: printer, pairs: Vec::new() };
    description.declared =
        Some(named(pairing.general.qualified(&general))).filter(|it| *it != description.signature);
    if description.declared.is_some() {
        pairing.types(&table.resolve(&general), &ty);
        description.arguments =
            pairing.pairs.into_iter().unique_by(|(name, _)| name.clone()).collect();
    }
    Some(description)
}

pub fn documentation(builtin: Builtin, written: &str) -> String {
    let others = builtin.spellings().iter().filter(|&&spelling| !written.starts_with(spelling));
    let also: String = others.map(|spelling| format!(", also written `` {spelling} ``")).collect();
    format!("**{}**{also}\n\n`` {} ``: {}", builtin.name(), builtin.usage(), builtin.description())
}

/// What goes into a function here and what comes out, if any of that is an array.
fn flow(
    Checked { hir, types, .. }: &Checked,
    printer: &mut Printer<'_>,
    function: ExprId,
) -> Vec<Port> {
    let application_of = |callee| {
        hir.nodes.iter().find_map(|(id, node)| match &node.expr {
            Expr::Apply { function, args } if *function == callee => Some((id, args)),
            _ => None,
        })
    };
    let typed = |id: ExprId| (types.of_expr(id), Some(hir.span(id).range));
    let (mut call, mut inputs) = (function, Vec::new());
    while let Some((outer, args)) = application_of(call) {
        call = outer;
        inputs.extend(args.iter().copied().map(typed));
    }
    let mut output = typed(call);
    while let Ty::Function(param, result) = output.0 {
        inputs.push((Ty::clone(&param), None));
        output = (Ty::clone(&result), None);
    }
    let is_array = |ty: &Ty| matches!(ty, Ty::Array(..));
    let is_function = !inputs.is_empty();
    inputs.retain(|(ty, _)| is_array(ty));
    if !is_function || inputs.is_empty() && !is_array(&output.0) {
        return Vec::new();
    }
    let port = |(role, (ty, at)): (&str, (Ty, _))| Port {
        role: role.into(),
        ty: printer.ty(&ty),
        shape: shape(printer, &ty).map(|it| it.of(at)),
    };
    inputs.into_iter().map(|it| ("in", it)).chain([("out", output)]).map(port).collect()
}

pub fn shape(printer: &mut Printer<'_>, ty: &Ty) -> Option<Shape> {
    let Ty::Array(axes, _) = ty else { return None };
    let extents: Vec<String> =
        axes.iter().map_while(|axes| Some(printer.length(axes.length()?))).collect();
    let rest = &axes[extents.len()..];
    Some(Shape {
        extents,
        rest: (!rest.is_empty()).then(|| printer.shape(rest)),
        ..Shape::default()
    })
}

/// Reads off what the variables of a declared type stand for in one instance of it.
struct Pairing<'t> {
    general: Printer<'t>,
    specific: Printer<'t>,
    pairs: Vec<(String, String)>,
}

impl Pairing<'_> {
    fn types(&mut self, general: &Ty, specific: &Ty) {
        match (general, specific) {
            (Ty::Var(var), _) => {
                self.pairs.push((self.general.name(*var), self.specific.ty(specific)))
            }
            (Ty::Array(axes, element), Ty::Array(found, inner)) => {
                let rest = self.shapes(axes, found);
                self.types(element, &Ty::array(rest.to_vec(), Ty::clone(inner)));
            }
            _ => general.parts().zip(specific.parts()).for_each(|(a, b)| self.types(a, b)),
        }
    }

    /// Gives the axes that are left over, which belong to the element.
    fn shapes<'s>(&mut self, general: &[Axes], specific: &'s [Axes]) -> &'s [Axes] {
        match (general, specific) {
            ([], rest) => rest,
            ([Axes::One(length), general @ ..], [Axes::One(found), specific @ ..]) => {
                if length.vars().next().is_some() {
                    self.pairs.push((self.general.length(length), self.specific.length(found)));
                }
                self.shapes(general, specific)
            }
            ([Axes::Var(var)], _) => {
                self.pairs.push((self.general.name(*var), self.specific.shape(specific)));
                &[]
            }
            _ => &[],
        }
    }
}
