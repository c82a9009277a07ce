//! The sizes of each kind of expression, and of patterns and `let`s.

use super::Checker;
use super::hide::hide;
use super::solver::is_plain;
use super::terms::MAX_WEIGHT;
use crate::futhark::hir::{
    BindingId, Expr, ExprId, Operator, Pat, PatId, RangeKind, Statement, TypeExprId,
};
use crate::futhark::infer::Trial;
use crate::futhark::infer::problem::{Place, Problem};
use crate::futhark::infer::reason::Reason;
use crate::futhark::infer::tables::Bound;
use crate::futhark::infer::written::{self, Context};
use crate::futhark::ty::{Arg, Fold, Origin, Size, Substitution, Ty, Var, VarId, tuple_field};
use crate::with_stack;

impl Checker<'_> {
    pub(super) fn infer(&mut self, expr: ExprId) -> Ty {
        let mut ty = with_stack(|| self.node(expr));
        let skeleton = self.skeleton(expr);
        // After an error in the first pass, its word on the form of the type stands.
        if is_plain(&skeleton) || ty == Ty::Error {
            ty = skeleton;
        }
        if self.trial == Some(&Trial::Transpose(expr))
            && let Ty::Array(rows, row) = self.solver.form(&ty)
            && let Ty::Array(columns, element) = self.solver.form(&row)
        {
            ty = Ty::array(columns, Ty::array(rows, Ty::clone(&element)));
        }
        self.out.exprs.insert(expr, ty.clone());
        ty
    }

    pub(super) fn check(&mut self, expr: ExprId, expected: &Ty, reason: Reason) -> bool {
        let found = self.infer(expr);
        self.conform(expr, expected, &found, reason)
    }

    fn node(&mut self, expr: ExprId) -> Ty {
        match &self.at.body[expr] {
            Expr::Missing | Expr::Literal(_) => self.skeleton(expr),
            Expr::Hole if let Some(given) = self.at.body.given.get(&expr) => {
                self.instantiate(expr, &given.scheme, None).1
            }
            Expr::Hole => self.solver.open_type(&self.skeleton(expr), false),
            Expr::String(bytes) => {
                self.literal_array(expr, bytes.len(), self.element_skeleton(expr))
            }
            Expr::Local(binding) => self.local(expr, *binding),
            Expr::Global(global) => self.global(expr, *global),
            Expr::Builtin(_) => self.builtin(expr),
            Expr::Tuple(parts) => Ty::tuple(parts.iter().map(|part| self.infer(*part))),
            Expr::Record(fields) => {
                Ty::record(fields.iter().map(|(name, part)| (name.clone(), self.infer(*part))))
            }
            Expr::Array(elements) => self.array(expr, elements),
            Expr::Range { start, second, end, kind } => {
                self.range(expr, *start, *second, *end, *kind)
            }
            Expr::Constructor { name, payload } => self.constructor(expr, name, payload),
            Expr::Apply { function, args } => self.call(expr, *function, args),
            Expr::Binary { operator, left, right } => self.call(expr, *operator, &[*left, *right]),
            Expr::Section { operator, right: Some(right), .. } => {
                self.right_section(expr, *operator, *right)
            }
            Expr::Section { operator, left, .. } => self.call(expr, *operator, left.as_slice()),
            Expr::Negate(operand) | Expr::Not(operand) => self.infer(*operand),
            Expr::PathSection(path) => self.path_section(expr, path),
            Expr::Field { record, name } => {
                let ty = self.infer(*record);
                self.field(&ty, name)
            }
            Expr::Index { array, indices } => self.index(expr, *array, indices),
            Expr::Update { target, path, value } => self.update(*target, path, *value),
            Expr::Lambda(function) => self.lambda(expr, function),
            Expr::Let { statements, body } => self.block(statements, *body),
            Expr::If { condition, then, otherwise } => {
                self.conditional(expr, *condition, *then, *otherwise)
            }
            Expr::Match { scrutinee, cases } => self.cases(expr, *scrutinee, cases),
            Expr::Loop { pat, initial, form, body } => {
                self.repeat(expr, *pat, *initial, *form, *body)
            }
            Expr::Ascribe { expr, ty } => {
                let found = self.infer(*expr);
                let declared = self.written(*ty);
                self.conform(*expr, &declared, &found, Reason::Annotation(*ty));
                declared
            }
            Expr::Coerce { expr, ty } => self.coercion(*expr, *ty),
            Expr::Assert { condition, body } => {
                self.infer(*condition);
                self.infer(*body)
            }
            Expr::Attributed { expr, .. } => self.infer(*expr),
        }
    }

    fn element_skeleton(&self, array: ExprId) -> Ty {
        match self.skeleton(array) {
            Ty::Array(_, element) => Ty::clone(&element),
            _ => Ty::Error,
        }
    }

    fn literal_array(&self, expr: ExprId, length: usize, element: Ty) -> Ty {
        Ty::array(Size::int(length as i128).with_origin(Some(Origin::Made(expr))), element)
    }

    fn array(&mut self, expr: ExprId, elements: &[ExprId]) -> Ty {
        let mut element = match elements.first() {
            Some(first) => self.infer(*first),
            None => self.solver.open_type(&self.element_skeleton(expr), false),
        };
        for &other in elements.iter().skip(1) {
            if !self.check(other, &element, Reason::Element(elements[0])) {
                element = self.element_skeleton(expr);
            }
        }
        self.literal_array(expr, elements.len(), element)
    }

    fn range(
        &mut self,
        expr: ExprId,
        start: ExprId,
        second: Option<ExprId>,
        end: ExprId,
        kind: RangeKind,
    ) -> Ty {
        [Some(start), second, Some(end)]
            .into_iter()
            .flatten()
            .for_each(|bound| drop(self.infer(bound)));
        let element = self.element_skeleton(expr);
        let literal = |this: &mut Self, bound| this.term(bound)?.as_int();
        let distance = |this: &mut Self| {
            Some(Size::binary(Operator::Subtract, this.bound(end)?, this.bound(start)?))
        };
        let size = match (literal(self, start), second.map(|second| literal(self, second)), kind) {
            _ if element == Ty::Error => Some(Size::any()),
            _ if element != Ty::I64 => None,
            (Some(0), None | Some(Some(1)), RangeKind::UpTo)
            | (Some(1), Some(Some(2)), RangeKind::Inclusive) => self.bound(end),
            (_, None, RangeKind::UpTo) => distance(self),
            (_, None, RangeKind::Inclusive) => {
                distance(self).map(|size| Size::binary(Operator::Add, size, Size::int(1)))
            }
            _ => None,
        };
        Ty::array(
            size.unwrap_or_else(|| self.unknown_shape(expr)).with_origin(Some(Origin::Made(expr))),
            element,
        )
    }

    /// A bound of a range or slice, if it can be part of a size.
    pub(super) fn bound(&mut self, expr: ExprId) -> Option<Size> {
        self.term(expr)?;
        Some(self.size_given_by(expr))
    }

    fn constructor(&mut self, expr: ExprId, name: &str, payload: &[ExprId]) -> Ty {
        let found: Vec<Ty> = payload.iter().map(|part| self.infer(*part)).collect();
        let ty = self.solver.open_type(&self.skeleton(expr), false);
        let ty = self.solver.form(&ty);
        for ((part, found), expected) in
            payload.iter().zip(&found).zip(ty.payload(name).unwrap_or_default())
        {
            self.conform(*part, expected, found, Reason::Role("a payload"));
        }
        ty
    }

    /// The written sizes may be anything in the value, while the blank ones are the value's own.
    fn coercion(&mut self, expr: ExprId, ty: TypeExprId) -> Ty {
        let found = self.infer(expr);
        let written = written::translate(self, ty);
        self.out.written.insert(ty, written.unique.clone());
        let blanks: Vec<Size> = written.blanks().map(|_| self.solver.open_size()).collect();
        let mut blanks_left = blanks.iter().cloned();
        let target =
            written::fill_blanks(&written, || blanks_left.next().unwrap_or_else(Size::any));
        let source = self.loosen(&target, |size| !blanks.contains(size));
        self.conform(expr, &source, &found, Reason::Coercion);
        target
    }

    /// The type with an open size for each chosen size that a value of it would have.
    pub(super) fn loosen(&mut self, ty: &Ty, mut chosen: impl FnMut(&Size) -> bool) -> Ty {
        let free = ty.free_sizes();
        let mut open = |size: &Size| {
            let is_free = size.find_var(|var| !free.contains(var)).is_none();
            Some(if is_free && chosen(size) { self.solver.open_size() } else { size.clone() })
        };
        open.ty(ty)
    }

    /// Binds a pattern's names. While its annotations are matched, `stand_ins` replace its own sizes.
    pub(super) fn bind(
        &mut self,
        pat: PatId,
        ty: &Ty,
        value: Option<ExprId>,
        stand_ins: &mut Substitution,
    ) -> Ty {
        let mut part = |this: &mut Self, pat: &PatId, ty: Option<&Ty>| {
            with_stack(|| this.bind(*pat, ty.unwrap_or(&Ty::Error), None, stand_ins))
        };
        let ty = match &self.at.body[pat] {
            Pat::Missing | Pat::Wildcard | Pat::Literal(_) => ty.clone(),
            Pat::Bind(binding) => {
                self.declare(*binding, ty.clone());
                ty.clone()
            }
            Pat::Tuple(pats) => {
                let ty = self.solver.form(ty);
                Ty::tuple(
                    pats.iter()
                        .enumerate()
                        .map(|(index, pat)| part(self, pat, ty.field(&tuple_field(index)))),
                )
            }
            Pat::Record(fields) => {
                let ty = self.solver.form(ty);
                Ty::record(
                    fields
                        .iter()
                        .map(|(name, pat)| (name.clone(), part(self, pat, ty.field(name)))),
                )
            }
            Pat::Constructor { name, payload } => {
                let ty = self.solver.form(ty);
                let types = ty.payload(name).unwrap_or_default();
                let parts: Vec<Ty> = payload
                    .iter()
                    .enumerate()
                    .map(|(i, pat)| part(self, pat, types.get(i)))
                    .collect();
                let Ty::Sum(constructors) = &ty else { return ty };
                let payload = |other: &str, types: &Vec<Ty>| {
                    if other == name { parts.clone() } else { types.clone() }
                };
                Ty::Sum(
                    constructors
                        .iter()
                        .map(|(other, types)| (other.clone(), payload(other, types)))
                        .collect(),
                )
            }
            Pat::Ascribe { pat: inner, ty: written } => {
                let declared = self.written(*written);
                let place = value.map_or(Place::Pat(pat), |value| Place::Expr(self.at.tail(value)));
                self.agree(place, &stand_ins.ty(&declared), ty, Reason::Annotation(*written));
                with_stack(|| self.bind(*inner, &declared, None, stand_ins))
            }
        };
        self.out.pats.insert(pat, ty.clone());
        ty
    }

    fn block(&mut self, statements: &[Statement], body: ExprId) -> Ty {
        for statement in statements {
            match statement {
                Statement::Value { sizes, pat, value } => self.binding(sizes, *pat, *value),
                Statement::Function { name, function } => self.local_function(*name, function),
            }
        }
        let ty = self.infer(body);
        let mut ty = self.solver.ty(&ty);
        let mut free = ty.free_sizes();
        for statement in statements.iter().rev() {
            let names = match statement {
                Statement::Value { sizes, pat, .. } => {
                    [sizes.clone(), self.at.body.bindings_of(*pat)].concat()
                }
                Statement::Function { name, .. } => vec![*name],
            };
            if names.iter().any(|name| free.iter().any(|var| var.id == VarId::Local(*name))) {
                ty = self.unfold(&ty, statement).unwrap_or_else(|| self.leave(&ty, &names, body));
                free = ty.free_sizes();
            }
        }
        ty
    }

    fn binding(&mut self, sizes: &[BindingId], pat: PatId, value: ExprId) {
        let found = self.infer(value);
        let mut stand_ins = Substitution::default();
        for &size in sizes {
            self.declare(size, Ty::I64);
            let stand_in = self.solver.open_size();
            stand_ins.insert(&Var::local(self.at.body, size), Arg::Size(stand_in.clone()));
            self.out.let_sizes.insert(size, stand_in);
        }
        let ty = self.bind(pat, &found, Some(value), &mut stand_ins);
        if let Some(name) = self.at.pattern_name(pat).filter(|_| ty == Ty::I64) {
            let definition = self.term(value);
            self.definitions.extend(definition.map(|definition| (name, definition)));
        }
        for &size in sizes {
            let (var, ty) = (Var::local(self.at.body, size), self.solver.ty(&ty));
            if !ty.witnesses(&var) && !ty.has_error() {
                let message = format!("`{}` isn't the size of any array in the pattern", var.name);
                let hint = format!(
                    "its value is read from an array, as in `let [{0}] (xs: [{0}]t) = ...`",
                    var.name
                );
                self.report(
                    Problem::error("unused-size", Place::Binding(size), message).hint(hint),
                );
            }
        }
    }

    /// On leaving `let m = e`, a size has `e` for `m`.
    fn unfold(&mut self, ty: &Ty, statement: &Statement) -> Option<Ty> {
        let Statement::Value { pat, value, .. } = statement else { return None };
        let name = self.at.pattern_name(*pat).filter(|name| self.definitions.contains_key(name))?;
        let definition = self.size_given_by(*value).with_origin(None);
        let ty = Substitution::of_sizes([(&Var::local(self.at.body, name), definition)]).ty(ty);
        let mut heaviest = 0;
        ty.each_size(&mut |size, _, _| heaviest = size.weight().max(heaviest));
        (heaviest <= MAX_WEIGHT).then(|| self.solver.ty(&ty))
    }

    /// The type of `body` once these names have gone out of scope.
    pub(super) fn leave(&mut self, ty: &Ty, names: &[BindingId], body: ExprId) -> Ty {
        let ty = self.solver.ty(ty);
        let leaves =
            |var: &Var| matches!(var.id, VarId::Local(binding) if names.contains(&binding));
        let hidden = hide(&ty, leaves, |size| {
            self.unknown_named(format!("<{}>", size.display(self.at.db)).into(), body)
        });
        for (var, size) in hidden.unknowns {
            self.record(body, Bound::Hidden(var, size));
        }
        hidden.ty
    }
}
