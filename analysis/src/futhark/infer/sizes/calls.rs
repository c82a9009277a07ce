//! Uses of names, calls and sections. A call puts its arguments into the sizes that name the
//! function's parameters, and gives a name to each size that the function hides.

use super::Checker;
use super::terms::MAX_WEIGHT;
use crate::futhark::hir::{BindingId, Expr, ExprId, Liftedness};
use crate::futhark::infer::Trial;
use crate::futhark::infer::problem::Place;
use crate::futhark::infer::reason::Reason;
use crate::futhark::modules::{self, Global};
use crate::futhark::ty::{
    Arg, Arrow, Fold, Head, Origin, Param, Position, Scheme, Size, Substitution, Ty, Var,
};

impl Checker<'_> {
    pub(super) fn local(&mut self, expr: ExprId, binding: BindingId) -> Ty {
        match self.out.functions.get(&binding).cloned() {
            Some(scheme) => self.instantiate(expr, &scheme, None).1,
            None => self.out.binding(binding).clone(),
        }
    }

    pub(super) fn global(&mut self, expr: ExprId, global: Global) -> Ty {
        if self.at.is_itself(global) {
            let Some(assumed) = self.assumed else {
                return self.solver.open_type(&self.skeleton(expr), false);
            };
            return self.instantiate(expr, assumed, Some(self.own_type_params())).1;
        }
        let (exists, ty) = self.instantiate(expr, modules::value_scheme(self.at.db, global), None);
        if exists.is_empty() {
            return self.located(&ty, expr);
        }
        let constant = global.canonical(self.at.db);
        let sizes = (0..).map(|index| Size::new(Head::Existential(constant, index), Vec::new()));
        self.located(&Substitution::of_sizes(exists.iter().zip(sizes)).ty(&ty), expr)
    }

    pub(super) fn instantiate(
        &mut self,
        expr: ExprId,
        scheme: &Scheme,
        own: Option<Vec<Ty>>,
    ) -> (Vec<Var>, Ty) {
        let is_recursive = own.is_some();
        let is_local = matches!(self.at.body[expr], Expr::Local(_));
        let mut types = own
            .or_else(|| self.skeletons.type_args.get(&expr).cloned())
            .unwrap_or_default()
            .into_iter();
        let mut arg = |param: &Param| match param {
            Param::Size(param) => {
                let var = self.solver.open_var(&param.name);
                if is_local && self.solver.unexamined.contains(&param.id) {
                    self.solver.unexamined.insert(var.id);
                }
                Arg::Size(Size::var(var))
            }
            Param::Type(_, liftedness) => {
                let may_hide = *liftedness != Liftedness::Unlifted && !is_recursive;
                Arg::Type(self.solver.open_type(&types.next().unwrap_or(Ty::Error), may_hide))
            }
        };
        let args: Vec<Arg> = scheme.params.iter().map(&mut arg).collect();
        let instance = scheme.apply(&args, &mut |var| self.solver.rigid(&var.name));
        if !args.is_empty() {
            self.out.args.insert(expr, args);
        }
        instance
    }

    /// Makes `expr` the origin of each of its value's sizes that has none.
    fn located(&mut self, ty: &Ty, expr: ExprId) -> Ty {
        if matches!(ty, Ty::Function(_)) {
            return ty.clone();
        }
        let mut locate = |size: &Size| {
            Some(size.clone().with_origin(size.origin().or(Some(Origin::Made(expr)))))
        };
        locate.ty(ty)
    }

    /// Both operands have one type, sizes and all.
    pub(super) fn builtin(&mut self, expr: ExprId) -> Ty {
        let Ty::Function(first) = self.skeleton(expr) else { return Ty::Error };
        let Ty::Function(second) = &first.result else { return Ty::Error };
        let operand = self.solver.open_type(&first.param, false);
        Ty::function(operand.clone(), Ty::function(operand, second.result.clone()))
    }

    pub(super) fn call(&mut self, call: ExprId, function: ExprId, args: &[ExprId]) -> Ty {
        let mut ty = self.infer(function);
        let types: Vec<Ty> = args.iter().map(|arg| self.infer(*arg)).collect();
        if self.skeleton(call) == Ty::Error {
            return Ty::Error;
        }
        for (index, (&arg, found)) in args.iter().zip(&types).enumerate() {
            let Ty::Function(arrow) = self.solver.form(&ty) else { return Ty::Error };
            let mut arrow = Arrow::clone(&arrow);
            if self.trial == Some(&Trial::Map(call)) && index + 1 == args.len() {
                let rows = self.solver.open_size();
                (arrow.param, arrow.result) =
                    (Ty::array(rows.clone(), arrow.param), Ty::array(rows, arrow.result));
            }
            let Some(result) = self.apply(&arrow, arg, found, (call, function, index)) else {
                return Ty::Error;
            };
            ty = result;
        }
        self.located(&ty, call)
    }

    /// `(op y)` is `op` with its parameters swapped, applied to `y`.
    pub(super) fn right_section(&mut self, call: ExprId, operator: ExprId, right: ExprId) -> Ty {
        let ty = self.infer(operator);
        let found = self.infer(right);
        let Ty::Function(first) = self.solver.form(&ty) else { return Ty::Error };
        let Ty::Function(second) = self.solver.form(&first.result) else { return Ty::Error };
        let rest = Arrow {
            name: first.name.clone(),
            param: first.param.clone(),
            consumes: first.consumes,
            ..Arrow::clone(&second)
        };
        let swapped =
            Arrow { exists: first.exists.clone(), result: rest.into(), ..Arrow::clone(&second) };
        self.apply(&swapped, right, &found, (call, operator, 1)).unwrap_or(Ty::Error)
    }

    fn apply(
        &mut self,
        arrow: &Arrow,
        arg: ExprId,
        found: &Ty,
        site: (ExprId, ExprId, usize),
    ) -> Option<Ty> {
        let (call, function, index) = site;
        if !self.conform(arg, &arrow.param, found, Reason::Argument { call, function, index }) {
            return None;
        }
        let mut exists = arrow.exists.clone();
        let result = self.solver.ty_hiding(&arrow.result, &mut exists);
        if exists.is_empty() && arrow.name.is_none() {
            return Some(self.lightened(&result, call));
        }
        let in_params = result.free_sizes_at(|at| at == Position::Param);
        if exists.iter().any(|var| in_params.contains(var) && !result.witnesses(var)) {
            self.report(self.existential_parameter(Place::Expr(arg), function));
            return None;
        }
        let free = result.free_sizes();
        let mut substitution = Substitution::default();
        for var in exists.iter().filter(|var| free.contains(var)) {
            substitution.insert(var, Arg::Size(self.unknown_shape(call)));
        }
        if let Some(name) = arrow.name.as_ref().filter(|name| free.contains(name)) {
            substitution.insert(name, Arg::Size(self.size_given_by(arg)));
        }
        Some(self.lightened(&substitution.ty(&result), call))
    }

    /// Each `xs ++ xs` doubles a size, so one that has grown too large becomes unknown.
    fn lightened(&mut self, ty: &Ty, call: ExprId) -> Ty {
        let heavy: Vec<Size> = ty
            .witnessed_sizes()
            .into_iter()
            .filter(|size| size.weight() > MAX_WEIGHT)
            .cloned()
            .collect();
        if heavy.is_empty() {
            return ty.clone();
        }
        let unknowns: Vec<Size> = heavy.iter().map(|_| self.unknown_shape(call)).collect();
        (|size: &Size| {
            Some(
                heavy
                    .iter()
                    .position(|it| it == size)
                    .map_or(size, |index| &unknowns[index])
                    .clone(),
            )
        })
        .ty(ty)
    }
}
