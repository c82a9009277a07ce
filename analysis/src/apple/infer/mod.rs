//! Inference by unification, from left to right. A fault gives its expression the error type, so
//! that nothing is reported twice.

mod annotation;
mod report;
mod scheme;
pub(super) mod signature;

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;
use syntax::apple::Builtin;

pub use scheme::Instance;
use scheme::Scheme;

use super::hir::{BindingId, Expr, ExprId, Hir, MAX_RANK, Mode, Pattern};
use super::ty::{Axes, Class, Length, Solution, Sort, Table, Ty, Var};
use crate::with_stack;
use crate::{Db, Diagnostic, Span};
use report::Demand;

/// Bindings can double a type's size at each step, so there are limits.
const MAX_TYPE_SIZE: usize = 50_000;
const MAX_TYPE_DEPTH: usize = 600;

/// What inference found. The types still need resolving against the table.
#[derive(Clone, Debug, Default)]
pub struct Types {
    pub table: Table,
    exprs: ArenaMap<ExprId, Ty>,
    bindings: ArenaMap<BindingId, Ty>,
    /// At each use of a `⇐` binding, the variable that stands in for each generalised one.
    instances: FxHashMap<ExprId, Vec<(Var, Var)>>,
}

impl Types {
    pub fn of_expr(&self, expr: ExprId) -> Ty {
        self.exprs.get(expr).map_or(Ty::Error, |ty| self.table.resolve(ty))
    }

    pub fn of_binding(&self, binding: BindingId) -> Ty {
        self.bindings.get(binding).map_or(Ty::Error, |ty| self.table.resolve(ty))
    }
}

pub(super) struct Inferrer<'a> {
    db: &'a dyn Db,
    hir: &'a Hir,
    types: Types,
    schemes: FxHashMap<BindingId, Scheme>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Inferrer<'a> {
    pub(super) fn new(db: &'a dyn Db, hir: &'a Hir) -> Self {
        let (types, schemes, diagnostics) = Default::default();
        let mut this = Self { db, hir, types, schemes, diagnostics };
        hir.mentions.iter().for_each(|&binding| this.binding(binding));
        this
    }

    pub(super) fn finish(self) -> (Types, Vec<Diagnostic>) {
        (self.types, self.diagnostics)
    }

    pub(super) fn error_count(&self) -> usize {
        self.diagnostics.len()
    }

    pub(super) fn program(&mut self, root: ExprId) {
        let ty = self.expr(root);
        let table = &self.types.table;
        let vars = table.with_field_vars(ty.uncurried().0.into_iter().flat_map(Ty::vars).collect());
        if let Some(origin) = vars.into_iter().find_map(|var| table[var].origin) {
            self.existential_parameter(origin, &ty);
        }
    }

    /// From here on, expressions stand for values that the user supplies, whose lengths are known.
    pub(super) fn start_inputs(&mut self) {
        self.types.table.open_existentials();
    }

    /// Checks the value that a user gives to a parameter.
    pub(super) fn supply(&mut self, param: BindingId, value: ExprId) {
        let (expected, found) = (self.types.of_binding(param), self.expr(value));
        self.expect(&expected, &found, value, Demand::Input(param));
    }

    /// Makes a float of each number in this value that can still be one.
    pub(super) fn prefer_floats(&mut self, value: ExprId) {
        for var in self.types.of_expr(value).vars() {
            let info = &self.types.table[var];
            if info.classes.contains(&Class::Num) && !info.classes.contains(&Class::Bits) {
                self.types.table.solve(var, Solution::Type(Ty::Float));
            }
        }
    }

    /// An expression's resolved type. Each is inferred once, however often it is asked for.
    pub(super) fn expr(&mut self, id: ExprId) -> Ty {
        if self.types.exprs.contains_idx(id) {
            return self.types.of_expr(id);
        }
        let ty = with_stack(|| self.form(id));
        let mut ty = self.types.table.resolve(&ty);
        if !is_within_limits(&ty, 0, &mut 0) {
            self.too_large(id);
            ty = Ty::Error;
        }
        self.types.exprs.insert(id, ty.clone());
        ty
    }

    fn form(&mut self, id: ExprId) -> Ty {
        let span = self.hir.span(id);
        match self.hir.expr(id) {
            Expr::Broken(parts) => {
                parts.iter().for_each(|&part| drop(self.expr(part)));
                Ty::Error
            }
            Expr::Integer(_) => self.types.table.fresh_type(&[Class::Num]),
            Expr::Float(_) => Ty::Float,
            Expr::Boolean(_) => Ty::Bool,
            Expr::Given(ty) => annotation::instantiate(&mut self.types.table, ty, span),
            Expr::Local(binding) => self.local(id, *binding),
            Expr::Primitive(primitive) => signature::of(&mut self.types.table, primitive, span),
            Expr::Apply { function, args } => self.apply(*function, args),
            Expr::Lambda { param, body } => Ty::function([self.pattern(param)], self.expr(*body)),
            Expr::If { condition, then, otherwise } => {
                self.conditional(*condition, *then, *otherwise, span)
            }
            Expr::Block { bindings, body } => {
                bindings.iter().for_each(|&binding| self.binding(binding));
                self.expr(*body)
            }
            Expr::Tuple(fields) => {
                let fields: Vec<Ty> = fields.iter().map(|&field| self.expr(field)).collect();
                if fields.contains(&Ty::Error) { Ty::Error } else { Ty::Tuple(fields.into()) }
            }
            Expr::Array(items) => self.array(items, span),
            Expr::Annotated { expr, ty, span } => {
                let found = self.expr(*expr);
                let expected = annotation::instantiate(&mut self.types.table, ty, *span);
                match self.expect(&expected, &found, *expr, Demand::Annotation(*span)) {
                    true if found == Ty::Error || matches!(found, Ty::Count(_)) => expected,
                    true => found,
                    false => Ty::Error,
                }
            }
        }
    }

    fn pattern(&mut self, pattern: &Pattern) -> Ty {
        let types: Vec<Ty> =
            pattern.bindings().iter().map(|_| self.types.table.fresh_type(&[])).collect();
        self.types.bindings.extend(pattern.bindings().iter().copied().zip(types.clone()));
        match pattern {
            Pattern::Name(binding) => self.types.bindings[*binding].clone(),
            Pattern::Fields(_) => self.types.table.open_tuple((1..).zip(types)),
        }
    }

    pub(super) fn binding(&mut self, binding: BindingId) {
        let ty = match self.hir.bindings[binding].definition {
            Some((Mode::Polymorphic, value)) => self.generalise(binding, value),
            Some((_, value)) => self.expr(value),
            None => Ty::Error,
        };
        self.types.bindings.insert(binding, ty);
    }

    fn apply(&mut self, function: ExprId, args: &[ExprId]) -> Ty {
        let whole = self.expr(function);
        let mut ty = whole.clone();
        let mut sound = true;
        for (position, &arg) in args.iter().enumerate() {
            let found = self.expr(arg);
            let Some((param, result)) = self.as_function(&ty) else {
                if sound {
                    self.not_a_function(function, &args[..position], &ty, arg);
                }
                (ty, sound) = (Ty::Error, false);
                continue;
            };
            // After one fault, the other arguments would only be blamed for the same.
            sound = sound
                && found != Ty::Error
                && self.expect(&param, &found, arg, Demand::Argument(function));
            ty = result;
        }
        if !sound {
            return Ty::Error;
        }
        self.fix_length(function, &whole, args);
        ty
    }

    fn as_function(&mut self, ty: &Ty) -> Option<(Ty, Ty)> {
        let table = &mut self.types.table;
        match table.resolve(ty) {
            Ty::Function(param, result) => Some((Ty::clone(&param), Ty::clone(&result))),
            Ty::Error => Some((Ty::Error, Ty::Error)),
            other => {
                let (param, result) = (table.fresh_type(&[]), table.fresh_type(&[]));
                table.unify(&Ty::function([param.clone()], result.clone()), &other).ok()?;
                Some((param, result))
            }
        }
    }

    /// Where a builtin's arguments decide the length of its result, puts that in its type.
    fn fix_length(&mut self, function: ExprId, signature: &Ty, args: &[ExprId]) -> Option<()> {
        let literal = |position: usize| match self.hir.expr(*args.get(position)?) {
            Expr::Integer(value) => Some(*value),
            _ => None,
        };
        let count =
            |position| literal(position).map(|count| Length::constant(count.max(0).unsigned_abs()));
        let length = match self.hir.builtin(function)? {
            Builtin::Range => {
                Length::constant(range_length(literal(0)?, literal(1)?, literal(2)?)?)
            }
            Builtin::Replicate => count(0)?,
            Builtin::Cycle => leading_length(&self.types.of_expr(args[0]))?.times(&count(1)?)?,
            Builtin::Linspace => count(2)?,
            Builtin::Generate => match self.types.of_expr(*args.get(2)?) {
                Ty::Count(length) => length,
                _ => count(2)?,
            },
            _ => return None,
        };
        let (var, _) = leading_length(signature.uncurried().1)?.as_multiple()?;
        self.types.table.solve(var, Solution::Length(length.at(self.hir.span(function))));
        Some(())
    }

    fn conditional(
        &mut self,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
        span: Span,
    ) -> Ty {
        let found = self.expr(condition);
        self.expect(&Ty::Bool, &found, condition, Demand::Condition);
        self.expr(then);
        let second = self.expr(otherwise);
        let (first, second) = self.widened(&self.types.of_expr(then), &second, span);
        let agree = self.expect(&first, &second, otherwise, Demand::Branch(then));
        if agree && second != Ty::Error { first } else { Ty::Error }
    }

    /// Two branches' types, with a new existential wherever their lengths are settled and differ.
    fn widened(&mut self, a: &Ty, b: &Ty, span: Span) -> (Ty, Ty) {
        match (a, b) {
            (Ty::Count(_), _) | (_, Ty::Count(_)) if a != b => (plain(a.clone()), plain(b.clone())),
            (Ty::Tuple(a), Ty::Tuple(b)) if a.len() == b.len() => {
                let (a, b): (Vec<_>, Vec<_>) =
                    a.iter().zip(b.iter()).map(|(a, b)| self.widened(a, b, span)).unzip();
                (Ty::Tuple(a.into()), Ty::Tuple(b.into()))
            }
            (Ty::Array(s, a), Ty::Array(t, b)) => {
                let (mut s, mut t) = (s.clone(), t.clone());
                let table = &mut self.types.table;
                for pair in s.iter_mut().zip(&mut t) {
                    let (Axes::One(m), Axes::One(n)) = pair else { break };
                    if m != n
                        && m.vars().chain(n.vars()).all(|var| table[var].sort == Sort::Existential)
                    {
                        *m = Length::var(table.existential(span)).at(span);
                        *n = m.clone();
                    }
                }
                (Ty::Array(s, a.clone()), Ty::Array(t, b.clone()))
            }
            _ => (a.clone(), b.clone()),
        }
    }

    fn array(&mut self, items: &[ExprId], span: Span) -> Ty {
        let element = plain(self.expr(items[0]));
        let mut sound = true;
        for &item in &items[1..] {
            let found = self.expr(item);
            sound = sound && self.expect(&element, &found, item, Demand::Item(items[0]));
        }
        if sound {
            Ty::vector(Length::constant(items.len() as u64).at(span), element)
        } else {
            Ty::Error
        }
    }

    /// Unifies, and reports a failure at `found_at`.
    fn expect(&mut self, expected: &Ty, found: &Ty, found_at: ExprId, demand: Demand) -> bool {
        let outcome = self.types.table.unify(expected, found);
        outcome.map_err(|mismatch| self.mismatch(&mismatch, expected, found_at, demand)).is_ok()
    }
}

/// Forgets which length an integer equals.
fn plain(ty: Ty) -> Ty {
    if matches!(ty, Ty::Count(_)) { Ty::Int } else { ty }
}

fn leading_length(ty: &Ty) -> Option<&Length> {
    match ty {
        Ty::Array(shape, _) => shape[0].length(),
        _ => None,
    }
}

fn range_length(from: i64, to: i64, step: i64) -> Option<u64> {
    let distance = (i128::from(to) - i128::from(from)) * i128::from(step.signum());
    let steps = distance.checked_div_euclid(step.unsigned_abs().into())?;
    u64::try_from((steps + 1).max(0)).ok()
}

fn is_within_limits(ty: &Ty, depth: usize, size: &mut usize) -> bool {
    *size += 1;
    *size <= MAX_TYPE_SIZE
        && depth <= MAX_TYPE_DEPTH
        && !matches!(ty, Ty::Array(shape, _) if shape.len() > MAX_RANK)
        && ty.parts().all(|part| is_within_limits(part, depth + 1, size))
}
