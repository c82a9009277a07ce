//! What goes into a function and what comes out, at one use of it.

use super::place::Checked;
use crate::assist::{Port, Shape};
use crate::futhark::hir::{Expr, ExprId, Root};
use crate::futhark::ty::Ty;
use crate::{Db, TextRange};

impl Checked<'_> {
    /// Empty unless the expression is a stage of a pipeline, or a function that takes or gives an array.
    pub fn flow(&self, expr: ExprId) -> Vec<Port> {
        if !matches!(self.inference.expr(expr), Ty::Function(_)) {
            return Vec::new();
        }
        let (mut call, mut args) = (expr, Vec::new());
        while matches!(self.inference.expr(call), Ty::Function(_))
            && let Some((outer, more)) = self.application_of(call)
        {
            if let Some(piped) = self.piped(outer) {
                return self.ports(vec![self.typed(piped)], self.typed(outer));
            }
            call = outer;
            args.extend(more);
        }
        let arrows = self.inference.expr(call).arrows();
        let inputs =
            args.into_iter().map(|arg| self.typed(arg)).chain(arrows.map(|it| (&it.param, None)));
        let inputs: Vec<_> = inputs.filter(|(ty, _)| holds_array(ty)).collect();
        let output = self
            .inference
            .expr(call)
            .arrows()
            .last()
            .map_or(self.typed(call), |it| (&it.result, None));
        if inputs.is_empty() && !holds_array(output.0) {
            Vec::new()
        } else {
            self.ports(inputs, output)
        }
    }

    /// The arrays among the definition's own parameters, and its result if that is one.
    pub fn own_arrays(&self) -> Vec<Port> {
        let Root::Value { function, .. } = &self.body.root else { return Vec::new() };
        let names = function.params.iter().flat_map(|&pat| self.body.bindings_of(pat));
        let params = names.map(|it| {
            self.port(
                &self.body[it].name,
                (self.inference.binding(it), Some(self.spans.binding(it).range)),
            )
        });
        let result = self.port("result", self.typed(function.body));
        params.chain([result]).filter(|port| port.shape.is_some()).collect()
    }

    /// The expression that calls this one, and the arguments that it gives.
    fn application_of(&self, callee: ExprId) -> Option<(ExprId, Vec<ExprId>)> {
        self.body.exprs.iter().find_map(|(id, expr)| match *expr {
            Expr::Apply { function, ref args } if function == callee => Some((id, args.clone())),
            Expr::Binary { operator, left, right } if operator == callee => {
                Some((id, vec![left, right]))
            }
            Expr::Section { operator, left: Some(given), .. } if operator == callee => {
                Some((id, vec![given]))
            }
            Expr::Binary { left, right, .. } if left == callee || right == callee => {
                self.piped(id).filter(|&it| it != callee).map(|it| (id, vec![it]))
            }
            _ => None,
        })
    }

    /// The `x` of `x |> f` or `f <| x`.
    fn piped(&self, expr: ExprId) -> Option<ExprId> {
        let Expr::Binary { operator, left, right } = self.body[expr] else { return None };
        match &self.text()[self.spans.expr(operator).range] {
            "|>" => Some(left),
            "<|" => Some(right),
            _ => None,
        }
    }

    fn typed(&self, expr: ExprId) -> (&Ty, Option<TextRange>) {
        (self.inference.expr(expr), Some(self.spans.expr(expr).range))
    }

    fn ports(
        &self,
        inputs: Vec<(&Ty, Option<TextRange>)>,
        output: (&Ty, Option<TextRange>),
    ) -> Vec<Port> {
        let all = inputs.into_iter().map(|it| ("in", it)).chain([("out", output)]);
        all.filter(|(_, (ty, _))| !ty.has_error()).map(|(role, it)| self.port(role, it)).collect()
    }

    fn port(&self, role: &str, (ty, at): (&Ty, Option<TextRange>)) -> Port {
        Port {
            role: role.into(),
            ty: self.names.display(ty),
            shape: shape(self.db, ty).map(|it| it.of(at)),
        }
    }
}

pub fn shape(db: &dyn Db, ty: &Ty) -> Option<Shape> {
    let extents: Vec<String> =
        ty.shape().0.into_iter().map(|size| size.simplified().display(db)).collect();
    (!extents.is_empty()).then(|| Shape { extents, ..Shape::default() })
}

fn holds_array(ty: &Ty) -> bool {
    match ty {
        Ty::Array(..) => true,
        Ty::Function(_) => false,
        _ => ty.any_child(holds_array),
    }
}
