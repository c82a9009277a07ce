//! Uses of names, calls and sections.

use super::Checker;
use super::exprs::array_of;
use super::solver::{Class, Prims};
use crate::futhark::hir::{BindingId, Expr, ExprId, Liftedness, Operator};
use crate::futhark::infer::Trial;
use crate::futhark::infer::problem::Place;
use crate::futhark::infer::reason::Reason;
use crate::futhark::modules::{self, Global};
use crate::futhark::ty::{Param, Ty};

impl Checker<'_> {
    pub(super) fn local(&mut self, expr: ExprId, binding: BindingId) -> Ty {
        let ty = self.bindings.get(binding).cloned().unwrap_or(Ty::Error);
        match self.functions.get(&binding).filter(|params| !params.is_empty()).cloned() {
            Some(params) => self.instantiate(expr, &params, &self.solver.resolve(&ty)),
            None => ty,
        }
    }

    pub(super) fn global(&mut self, expr: ExprId, global: Global) -> Ty {
        if self.at.is_itself(global) {
            return self.own_type.clone();
        }
        let scheme = modules::value_scheme(self.at.db, global);
        self.instantiate(expr, &scheme.params, &scheme.ty)
    }

    pub(super) fn instantiate(&mut self, expr: ExprId, params: &[Param], ty: &Ty) -> Ty {
        let (args, ty) = self.solver.instantiate(params, ty, Place::Expr(expr));
        if !args.is_empty() {
            self.out.type_args.insert(expr, args);
        }
        ty
    }

    pub(super) fn builtin(&mut self, operator: Operator, place: Place) -> Ty {
        use Operator::{
            Add, And, Divide, Equal, Greater, GreaterEqual, Less, LessEqual, Modulo, Multiply,
        };
        let mut among = |prims| self.solver.open(Class::Prims(prims), place);
        let (operand, is_test) = match operator {
            And | Operator::Or => (Ty::BOOL, true),
            Less | LessEqual | Greater | GreaterEqual => (among(Prims::ALL), true),
            Add | Operator::Subtract | Multiply | Divide | Modulo | Operator::Power => {
                (among(Prims::NUMBERS), false)
            }
            Equal | Operator::NotEqual => {
                (self.solver.constrained(Class::Any, Liftedness::Unlifted, true, place), true)
            }
            _ => (among(Prims::INTEGERS), false),
        };
        let result = if is_test { Ty::BOOL } else { operand.clone() };
        Ty::function(operand.clone(), Ty::function(operand, result))
    }

    /// Arguments that are functions written on the spot go last, once the others and the context
    /// have said what their parameters are.
    pub(super) fn call(
        &mut self,
        call: ExprId,
        function: ExprId,
        args: &[ExprId],
        hint: Option<&Ty>,
    ) -> Ty {
        let whole = self.infer(function);
        if let Some(problem) = self.wrong_map(call, function) {
            self.report(problem);
            args.iter().for_each(|&arg| _ = self.infer(arg));
            return Ty::Error;
        }
        let is_mapped = self.trial == Some(&Trial::Map(call));
        let (mut result, mut fits, mut waiting) = (whole.clone(), true, Vec::new());
        for (index, &arg) in args.iter().enumerate() {
            let (mut param, rest) = self.unfold(&result, function).unwrap_or_else(|| {
                if fits {
                    let problem = self.not_a_function(function, &whole, args, index);
                    self.report(problem);
                }
                (Ty::Error, Ty::Error)
            });
            result = rest;
            if is_mapped && index + 1 == args.len() {
                (param, result) = (array_of(param), array_of(result));
            }
            let reason = Reason::Argument { call, function, index };
            if matches!(
                self.at.body[arg],
                Expr::Lambda(_) | Expr::Section { .. } | Expr::PathSection(_)
            ) {
                waiting.push((arg, param, reason));
            } else {
                fits = self.argument(arg, &param, reason, fits);
            }
        }
        if let Some(hint) = hint.filter(|_| !waiting.is_empty()) {
            self.follow_parameters(hint, &result);
        }
        for (arg, param, reason) in waiting {
            fits = self.argument(arg, &param, reason, fits);
        }
        if fits { result } else { Ty::Error }
    }

    /// In `xs |> map (\x -> ...)`, it's the context that knows what `x` is.
    fn follow_parameters(&mut self, hint: &Ty, partial: &Ty) {
        if let Ty::Function(arrow) = self.solver.head(partial) {
            self.follow_hint(hint, &arrow.param);
        }
    }

    /// After one argument has failed, the others are checked only within themselves.
    fn argument(&mut self, arg: ExprId, param: &Ty, reason: Reason, others_fit: bool) -> bool {
        if others_fit {
            // What is made of an operation on arrays is an array too, whatever the function gives.
            return self.check(arg, param, reason) && !self.elementwise.contains_key(&arg);
        }
        self.hinted(arg, Some(param));
        false
    }

    /// The parameter and result of a type that is used as a function.
    fn unfold(&mut self, ty: &Ty, function: ExprId) -> Option<(Ty, Ty)> {
        match self.solver.head(ty) {
            Ty::Function(arrow) => Some((arrow.param.clone(), arrow.result.clone())),
            Ty::Error => Some((Ty::Error, Ty::Error)),
            other => {
                let [param, result] =
                    [(); 2].map(|()| self.solver.open(Class::Any, Place::Expr(function)));
                self.solver
                    .unify(&other, &Ty::function(param.clone(), result.clone()))
                    .ok()
                    .map(|()| (param, result))
            }
        }
    }

    pub(super) fn section(
        &mut self,
        call: ExprId,
        operator: ExprId,
        left: Option<ExprId>,
        right: Option<ExprId>,
    ) -> Ty {
        let Some(right) = right else { return self.call(call, operator, left.as_slice(), None) };
        let whole = self.infer(operator);
        let unfolded = self
            .unfold(&whole, operator)
            .and_then(|(first, rest)| Some((first, self.unfold(&rest, operator)?)));
        let Some((first, (second, result))) = unfolded else {
            let problem = self.not_a_function(operator, &whole, &[right, right], 1);
            self.report(problem);
            self.infer(right);
            return Ty::Error;
        };
        let fits =
            self.check(right, &second, Reason::Argument { call, function: operator, index: 1 });
        if fits { Ty::function(first, result) } else { Ty::Error }
    }
}
