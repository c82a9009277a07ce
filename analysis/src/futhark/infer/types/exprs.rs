//! The typing rule of each kind of expression, calls and paths aside.

use super::Checker;
use super::solver::{Clash, Class, Prims};
use crate::futhark::hir::{
    BindingId, Case, Expr, ExprId, Liftedness, Literal, LoopForm, PatId, Prim, Statement,
    TypeExprId,
};
use crate::futhark::infer::Trial;

use crate::futhark::infer::problem::Place;
use crate::futhark::infer::reason::Reason;
use crate::futhark::infer::written::Context;
use crate::futhark::ty::{Size, Ty};
use crate::with_stack;

impl Checker<'_> {
    pub(super) fn infer(&mut self, expr: ExprId) -> Ty {
        self.hinted(expr, None)
    }

    /// Whether the expression has the type. If it doesn't, that has been reported.
    pub(super) fn check(&mut self, expr: ExprId, expected: &Ty, reason: Reason) -> bool {
        let found = self.hinted(expr, Some(expected));
        self.conform(expr, expected, &found, reason)
    }

    pub(super) fn conform(
        &mut self,
        expr: ExprId,
        expected: &Ty,
        found: &Ty,
        reason: Reason,
    ) -> bool {
        self.agree(Place::Expr(self.at.tail(expr)), expected, found, reason)
    }

    pub(super) fn agree(
        &mut self,
        place: Place,
        expected: &Ty,
        found: &Ty,
        reason: Reason,
    ) -> bool {
        let Err(clash) = self.solver.unify(expected, found) else { return true };
        let is_vague = matches!(clash, Clash::Different | Clash::Lifted(..));
        let problem = self.mismatch(place, expected, found, reason, clash);
        self.report(problem.reworded(self.at.complaint(reason).filter(|_| is_vague)));
        false
    }

    /// A hint is the type that the context will demand. It only decides where errors are found.
    pub(super) fn hinted(&mut self, expr: ExprId, hint: Option<&Ty>) -> Ty {
        let mut ty = with_stack(|| self.node(expr, hint));
        if let Some(Trial::Convert(converted, prim)) = self.trial
            && *converted == expr
        {
            ty = Ty::Prim(*prim);
        }
        if self.overgrown.is_some() || self.solver.is_too_large(&ty) {
            self.overgrown.get_or_insert(expr);
            ty = Ty::Error;
        }
        self.solver.tainted |= ty == Ty::Error;
        self.out.exprs.insert(expr, ty.clone());
        ty
    }

    fn node(&mut self, expr: ExprId, hint: Option<&Ty>) -> Ty {
        let place = Place::Expr(expr);
        match &self.at.body[expr] {
            Expr::Missing => Ty::Error,
            Expr::Hole if let Some(given) = self.at.body.given.get(&expr) => {
                self.instantiate(expr, &given.scheme.params, &given.scheme.ty)
            }
            Expr::Hole => self.solver.open(Class::Any, place),
            Expr::Literal(literal) => self.literal(*literal, place),
            Expr::String(_) => array_of(Ty::Prim(Prim::U8)),
            Expr::Local(binding) => self.local(expr, *binding),
            Expr::Global(global) => self.global(expr, *global),
            Expr::Builtin(operator) => self.builtin(*operator, place),
            Expr::Tuple(parts) => Ty::tuple(parts.iter().map(|part| self.infer(*part))),
            Expr::Record(fields) => {
                Ty::record(fields.iter().map(|(name, part)| (name.clone(), self.infer(*part))))
            }
            Expr::Array(elements) => self.array(expr, elements),
            Expr::Range { start, second, end, .. } => {
                self.range(*start, second.iter().chain([end]))
            }
            Expr::Constructor { name, payload } => {
                let payload = payload.iter().map(|part| self.infer(*part)).collect();
                self.solver.open(Class::Constructors([(name.clone(), payload)].into()), place)
            }
            Expr::Apply { function, args } => self.call(expr, *function, args, hint),
            &Expr::Binary { operator, left, right }
                if matches!(self.at.body[operator], Expr::Builtin(_)) =>
            {
                self.operation(expr, operator, [left, right])
            }
            Expr::Binary { operator, left, right } => {
                self.call(expr, *operator, &[*left, *right], hint)
            }
            Expr::Section { operator, left, right } => self.section(expr, *operator, *left, *right),
            &Expr::Negate(operand) => {
                let found = self.infer(operand);
                match self.on_arrays(expr, expr, &[operand]) {
                    true => Ty::Error,
                    false => self.one_of(operand, found, Prims::NUMBERS, "the operand of `-`"),
                }
            }
            Expr::Not(operand) => self.among(*operand, Prims::BITS, "the operand of `!`"),
            Expr::PathSection(path) => self.path_section(expr, path, hint),
            Expr::Field { record, name } => {
                let ty = self.data(*record);
                self.field(expr, &ty, name)
            }
            Expr::Index { array, indices } => {
                let ty = self.data(*array);
                self.index(expr, &ty, indices)
            }
            Expr::Update { target, path, value } => self.update(expr, *target, path, *value),
            Expr::Lambda(function) => {
                let (ty, result) = self.header(function, hint.cloned());
                self.function_body(function, &result);
                ty
            }
            Expr::Let { statements, body } => {
                statements.iter().for_each(|statement| self.statement(statement));
                self.hinted(*body, hint)
            }
            Expr::If { condition, then, otherwise } => {
                self.check(*condition, &Ty::BOOL, Reason::Role("a condition"));
                self.branches(expr, &[*then, *otherwise])
            }
            Expr::Match { scrutinee, cases } => self.cases(expr, *scrutinee, cases),
            Expr::Loop { pat, initial, form, body } => self.repeat(*pat, *initial, *form, *body),
            Expr::Ascribe { expr, ty } => self.annotated(*expr, *ty, Reason::Annotation(*ty)),
            Expr::Coerce { expr, ty } => self.annotated(*expr, *ty, Reason::Coercion),
            Expr::Assert { condition, body } => {
                self.check(*condition, &Ty::BOOL, Reason::Role("a condition"));
                self.hinted(*body, hint)
            }
            Expr::Attributed { expr, .. } => self.hinted(*expr, hint),
        }
    }

    /// The type of what is about to be taken apart, which a call that stops short can't be.
    fn data(&mut self, expr: ExprId) -> Ty {
        let ty = self.infer(expr);
        let is_function = matches!(self.solver.head(&ty), Ty::Function(_));
        let Some(problem) = is_function.then(|| self.unfinished_call(expr)).flatten() else {
            return ty;
        };
        self.report(problem);
        Ty::Error
    }

    pub(super) fn literal(&mut self, literal: Literal, place: Place) -> Ty {
        match literal {
            Literal::Bool(_) => Ty::BOOL,
            Literal::Int { suffix: Some(prim), .. } | Literal::Float { suffix: Some(prim), .. } => {
                Ty::Prim(prim)
            }
            Literal::Int { .. } => self.solver.open(Class::Prims(Prims::NUMBERS), place),
            Literal::Float { .. } => self.solver.open(Class::Prims(Prims::FLOATS), place),
        }
    }

    /// The type of an expression that must have one of these.
    pub(super) fn among(&mut self, expr: ExprId, prims: Prims, role: &'static str) -> Ty {
        let found = self.infer(expr);
        self.one_of(expr, found, prims, role)
    }

    fn one_of(&mut self, expr: ExprId, found: Ty, prims: Prims, role: &'static str) -> Ty {
        let expected = self.solver.open(Class::Prims(prims), Place::Expr(expr));
        if self.conform(expr, &expected, &found, Reason::Role(role)) { found } else { Ty::Error }
    }

    /// The type, unless it's too lifted for its role.
    fn limited(&mut self, expr: ExprId, ty: Ty, limit: Liftedness, role: &'static str) -> Ty {
        let expected = self.solver.constrained(Class::Any, limit, false, Place::Expr(expr));
        if self.conform(expr, &expected, &ty, Reason::Role(role)) { ty } else { Ty::Error }
    }

    fn annotated(&mut self, expr: ExprId, ty: TypeExprId, reason: Reason) -> Ty {
        let ty = self.written(ty);
        self.check(expr, &ty, reason);
        ty
    }

    fn array(&mut self, expr: ExprId, elements: &[ExprId]) -> Ty {
        let Some(first) = elements.first() else {
            return array_of(self.element(Place::Expr(expr)));
        };
        let ty = self.alike(elements, Reason::Element);
        array_of(self.limited(*first, ty, Liftedness::Unlifted, "an element of an array"))
    }

    pub(super) fn element(&mut self, place: Place) -> Ty {
        self.solver.constrained(Class::Any, Liftedness::Unlifted, false, place)
    }

    /// The one type of several expressions. The first that differs is the only one reported.
    fn alike(&mut self, exprs: &[ExprId], reason: fn(ExprId) -> Reason) -> Ty {
        let Some((first, rest)) = exprs.split_first() else { return Ty::Error };
        let mut ty = self.infer(*first);
        for &expr in rest {
            if !self.check(expr, &ty, reason(self.at.tail(*first))) {
                ty = Ty::Error;
            }
        }
        ty
    }

    fn range<'e>(&mut self, start: ExprId, rest: impl Iterator<Item = &'e ExprId>) -> Ty {
        let mut ty = self.among(start, Prims::SIGNED, "a bound of a range");
        for &bound in rest {
            if !self.check(bound, &ty, Reason::Range(start)) {
                ty = Ty::Error;
            }
        }
        array_of(ty)
    }

    fn branches(&mut self, expr: ExprId, branches: &[ExprId]) -> Ty {
        let ty = self.alike(branches, Reason::Branch);
        self.limited(expr, ty, Liftedness::SizeLifted, "the result of a branch")
    }

    fn cases(&mut self, expr: ExprId, scrutinee: ExprId, cases: &[Case]) -> Ty {
        let mut ty = self.infer(scrutinee);
        for case in cases {
            self.bind(case.pat, &ty, scrutinee);
            // If the value is what's wrong, every other case would say so too.
            if self.out.pats[case.pat] == Ty::Error {
                ty = Ty::Error;
            }
        }
        self.branches(expr, &cases.iter().map(|case| case.body).collect::<Vec<_>>())
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Function { name, function } => self.local_function(*name, function),
            Statement::Value { sizes, pat, value } => {
                let ty = self.infer(*value);
                sizes.iter().for_each(|size: &BindingId| self.declare(*size, Ty::I64));
                self.bind(*pat, &ty, *value);
            }
        }
    }

    fn repeat(&mut self, pat: PatId, initial: ExprId, form: LoopForm, body: ExprId) -> Ty {
        let ty = self.infer(initial);
        let ty = self.limited(initial, ty, Liftedness::SizeLifted, "a loop variable");
        self.bind(pat, &ty, initial);
        let ty = self.out.pats[pat].clone();
        match form {
            LoopForm::For { counter, bound } => {
                let counter_ty = self.among(bound, Prims::SIGNED, "the bound of a `for` loop");
                self.declare(counter, counter_ty);
            }
            LoopForm::ForIn { pat, array } => {
                let element = self.element(Place::Pat(pat));
                self.check(
                    array,
                    &array_of(element.clone()),
                    Reason::Role("what a `for` loop runs over"),
                );
                self.bind(pat, &element, array);
            }
            LoopForm::While { condition } => {
                self.check(condition, &Ty::BOOL, Reason::Role("a condition"));
            }
        }
        if self.check(body, &ty, Reason::Iteration(initial)) { ty } else { Ty::Error }
    }
}

pub(super) fn array_of(element: Ty) -> Ty {
    Ty::array(Size::any(), element)
}
