//! Loops. Every size of the loop's value starts open. Those that the body gives back unchanged are
//! the initial value's, and the others are read anew in each iteration.

use super::Checker;
use super::solver::{BLANK, SizeSlot, Time};
use crate::futhark::hir::{Expr, ExprId, LoopForm, PatId};
use crate::futhark::infer::Leniency;
use crate::futhark::infer::problem::{Place, Problem};
use crate::futhark::infer::reason::Reason;
use crate::futhark::infer::tables::Bound;
use crate::futhark::infer::written::Context;
use crate::futhark::ty::{Fold, Origin, Size, Substitution, Ty, Var};

/// One size of the loop's value.
struct Carried {
    var: Var,
    since: Time,
    initial: Size,
}

impl Checker<'_> {
    pub(super) fn repeat(
        &mut self,
        expr: ExprId,
        pat: PatId,
        initial: ExprId,
        form: LoopForm,
        body: ExprId,
    ) -> Ty {
        let start = self.infer(initial);
        let start = self.solver.ty(&start);
        let element = match form {
            LoopForm::For { bound: range, .. } | LoopForm::ForIn { array: range, .. } => {
                self.infer(range)
            }
            LoopForm::While { .. } => Ty::Error,
        };
        let (carried, ty) = self.carry(&start);
        let outer = std::mem::replace(&mut self.scope, self.solver.tick());
        self.bind_counter(form, &element);
        let ty = self.bind(pat, &ty, None, &mut Substitution::default());
        let is_lax = self.at.leniency >= Leniency::LoopSizes;
        self.solver.carried.extend(carried.iter().filter(|_| is_lax).map(|it| it.var.id));
        if let LoopForm::While { condition } = form {
            self.infer(condition);
        }
        let next = self.infer(body);
        carried.iter().for_each(|it| _ = self.solver.carried.remove(&it.var.id));
        let changing = self.changing_sizes(expr, &carried, &ty, &next);
        self.scope = outer;
        let ty = self.solver.ty(&ty);
        let mut accepts = |value, found: &Ty, reason| {
            let expected =
                Substitution::of_sizes(changing.iter().map(|var| (var, self.solver.open_size())))
                    .ty(&ty);
            self.conform(value, &expected, found, reason)
        };
        if !(accepts(body, &next, Reason::Iteration(initial))
            && accepts(initial, &start, Reason::Initial))
        {
            return Ty::Error;
        }
        let mut last = |var: &Var| {
            let last =
                self.unknown_named(var.name.replace(" in loop>", " after loop>").into(), expr);
            self.record(expr, Bound::Shape(last.clone()));
            Size::var(last).with_origin(Some(Origin::Made(expr)))
        };
        let result = Substitution::of_sizes(changing.iter().map(|var| (var, last(var)))).ty(&ty);
        self.out.loop_sizes.insert(expr, changing);
        result
    }

    fn carry(&mut self, start: &Ty) -> (Vec<Carried>, Ty) {
        let mut carried = Vec::new();
        let mut open = |initial: &Size| {
            let var = self.solver.open_var(&BLANK);
            carried.extend(self.solver.open_since(&var).map(|since| Carried {
                var: var.clone(),
                since,
                initial: initial.clone(),
            }));
            Some(Size::var(var).with_origin(initial.origin()))
        };
        let ty = open.ty(start);
        (carried, ty)
    }

    fn bind_counter(&mut self, form: LoopForm, range: &Ty) {
        match form {
            LoopForm::For { counter, .. } => self.declare(counter, range.clone()),
            LoopForm::ForIn { pat, .. } => {
                let element = if let Ty::Array(_, element) = self.solver.form(range) {
                    Ty::clone(&element)
                } else {
                    Ty::Error
                };
                self.bind(pat, &element, None, &mut Substitution::default());
            }
            LoopForm::While { .. } => {}
        }
    }

    /// Settles each carried size that the body has an opinion on, and gives those that change.
    fn changing_sizes(
        &mut self,
        expr: ExprId,
        carried: &[Carried],
        ty: &Ty,
        next: &Ty,
    ) -> Vec<Var> {
        let ty = self.solver.ty(ty);
        let is_carried = |var: &Var| carried.iter().any(|it| it.var == *var);
        let mut pairs = Vec::new();
        let mut probe = |size: &Size| {
            let probe = size.find_var(is_carried).map(|_| self.solver.open_size());
            pairs.extend(probe.clone().map(|probe| (size.clone(), probe)));
            probe.or_else(|| Some(size.clone()))
        };
        let probed = probe.ty(&ty);
        // A mismatch that no carried size explains is met again, and reported, by the caller.
        let _ = self.solver.unify(&probed, next);
        let (mut steady, mut changing) = (Vec::new(), Vec::new());
        for (before, after) in pairs {
            let (before, after) = (self.solver.size(&before), self.solver.size(&after));
            let is_loose = after
                .as_var()
                .and_then(|var| self.solver.open_since(var))
                .is_some_and(|since| since > self.scope);
            for it in carried
                .iter()
                .filter(|it| before != after && !is_loose && before.vars().contains(&it.var))
            {
                if self.solver.size(&it.initial) == after {
                    steady.push(it)
                } else {
                    changing.push(it)
                }
            }
        }
        for it in steady {
            // If it can't be the initial size after all, the caller finds that too.
            let _ = self.solver.equate_sizes(&Size::var(it.var.clone()), &it.initial, &[]);
        }
        changing.into_iter().filter_map(|it| self.make_changing(expr, it)).collect()
    }

    fn make_changing(&mut self, expr: ExprId, carried: &Carried) -> Option<Var> {
        if self.solver.open_since(&carried.var)? < carried.since {
            let message = "a size that changes in this loop would be part of a type outside it";
            let hint = "write the type of what is bound outside the loop, and use `:>` where it meets the loop's value";
            self.report(Problem::error("escaping-size", Place::Expr(expr), message).hint(hint));
        }
        let name = format!("<{} in loop>", self.carrier(expr, &carried.var));
        let var = self.unknown_named(name.into(), expr);
        self.solver.set(
            &carried.var,
            SizeSlot::Solved(Size::var(var.clone()).with_origin(Some(Origin::Made(expr)))),
        );
        Some(var)
    }

    /// The loop variable that has a size.
    fn carrier(&mut self, expr: ExprId, size: &Var) -> String {
        let Expr::Loop { pat, .. } = self.at.body[expr] else {
            return String::new();
        };
        let mut has_it =
            |name: &_| self.solver.ty(self.out.binding(*name)).free_sizes().contains(size);
        self.at
            .body
            .bindings_of(pat)
            .iter()
            .find(|name| has_it(name))
            .map_or("_", |name| &self.at.body[*name].name)
            .to_owned()
    }
}
