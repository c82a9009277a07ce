//! Branches, patterns and loops.

use analysis::futhark::hir::{self, Case, ExprId, Liftedness, Pat, PatId};
use analysis::futhark::ty::{self, Size, Ty, tuple_field};
use compiler::ir::{self, Atom, BinaryOp, LoopForm, Op, Prim};

use super::context::{Lowerer, Result};
use super::expr::constant;
use super::value::{TAG, Value, constructor_field};

impl Lowerer<'_> {
    pub fn branch(
        &mut self,
        condition: Atom,
        then: impl FnOnce(&mut Self) -> Result<Value>,
        otherwise: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        if let Some(known) = condition.as_const() {
            return if known.to_bool() { then(self) } else { otherwise(self) };
        }
        let (then, first) = self.nested(Vec::new(), then)?;
        let (otherwise, second) = self.nested(Vec::new(), otherwise)?;
        self.require_data(&first)?;
        let leaves = self.ir.emit(Op::Branch { condition, then, otherwise });
        // A length that both branches name is bound outside them.
        let mut others = second.lengths().into_iter();
        let result = first.with_leaves(&mut leaves.into_iter());
        Ok(self.measure(&result, &mut |length| others.next() == Some(length)))
    }

    pub fn cases(&mut self, scrutinee: ExprId, cases: &[Case]) -> Result<Value> {
        let value = self.expr(scrutinee)?;
        let fits = cases.iter().map(|case| self.fits(case.pat, &value));
        let fits = fits.collect::<Result<Vec<_>>>()?;
        self.first_fitting(&value, cases, &fits)
    }

    /// Halves the cases, so that a long `match` doesn't nest deeply. One of them is sure to fit.
    fn first_fitting(&mut self, value: &Value, cases: &[Case], fits: &[Atom]) -> Result<Value> {
        match cases {
            [] => Err(self.unexpected("a `match` without cases")),
            [case] => {
                self.bind_pattern(case.pat, value)?;
                self.expr(case.body)
            }
            _ => {
                let half = cases.len() / 2;
                let either = |any, &next| self.ir.binary(BinaryOp::Or, any, next);
                let is_early = fits[1..half].iter().fold(fits[0], either);
                self.branch(
                    is_early,
                    |this| this.first_fitting(value, &cases[..half], &fits[..half]),
                    |this| this.first_fitting(value, &cases[half..], &fits[half..]),
                )
            }
        }
    }

    pub fn fits(&mut self, pat: PatId, value: &Value) -> Result<Atom> {
        let mut conditions = Vec::new();
        match &self.code().body[pat] {
            Pat::Literal(literal) => {
                let atom = self.as_scalar(value)?;
                let literal = constant(*literal, atom.ty().prim());
                conditions.push(self.ir.binary(BinaryOp::Eq, atom, literal));
            }
            Pat::Constructor { name, .. } => {
                let position = self.field_position(value, &constructor_field(name))?;
                conditions.push(self.has_tag(&self.field(value, TAG)?, position - 1)?);
            }
            _ => {}
        }
        for (pat, part) in self.subpatterns(pat, value)? {
            conditions.push(self.fits(pat, &part)?);
        }
        conditions.retain(|&condition| condition != Atom::bool(true));
        Ok(self.ir.all(conditions))
    }

    /// Binds the pattern's names, and the sizes and type parameters that its type leaves open.
    pub fn bind_pattern(&mut self, pat: PatId, value: &Value) -> Result<()> {
        self.bind_names(pat, value)?;
        self.learn_from(self.code().types.pat(pat), value);
        Ok(())
    }

    fn bind_names(&mut self, pat: PatId, value: &Value) -> Result<()> {
        if let Pat::Bind(name) = self.code().body[pat] {
            self.bind(name, value.clone());
        }
        self.subpatterns(pat, value)?.iter().try_for_each(|(pat, part)| self.bind_names(*pat, part))
    }

    fn subpatterns(&self, pat: PatId, value: &Value) -> Result<Vec<(PatId, Value)>> {
        let positional = |pats: &[PatId], tuple: &Value| {
            let part = |(index, &pat)| Ok((pat, self.field(tuple, &tuple_field(index))?));
            pats.iter().enumerate().map(part).collect()
        };
        match &self.code().body[pat] {
            Pat::Missing | Pat::Wildcard | Pat::Bind(_) | Pat::Literal(_) => Ok(Vec::new()),
            Pat::Tuple(pats) => positional(pats, value),
            Pat::Record(fields) => {
                fields.iter().map(|(name, pat)| Ok((*pat, self.field(value, name)?))).collect()
            }
            Pat::Constructor { name, payload } => {
                positional(payload, &self.field(value, &constructor_field(name))?)
            }
            Pat::Ascribe { pat, .. } => Ok(vec![(*pat, value.clone())]),
        }
    }

    /// Whether it's a loop, under any attributes.
    pub fn is_loop(&self, expr: ExprId) -> bool {
        match self.code().body[expr] {
            hir::Expr::Attributed { expr, .. } => self.is_loop(expr),
            ref other => matches!(other, hir::Expr::Loop { .. }),
        }
    }

    pub fn repeat(
        &mut self,
        expr: ExprId,
        pat: PatId,
        initial: ExprId,
        form: hir::LoopForm,
        body: ExprId,
    ) -> Result<Value> {
        let (types, levels) = (self.code().types, self.strip_levels.take());
        let marked = |this: &mut Self, control| match levels {
            Some(levels) => this.ir.value(Op::Stripmine { control, levels }),
            None => control,
        };
        let state =
            State { initial: self.expr(initial)?, pat, form, varying: types.loop_sizes(expr) };
        self.require_data(&state.initial)?;
        let (form, body) = match form {
            hir::LoopForm::For { counter, bound } => {
                let bound = self.scalar(bound)?;
                let count = self.ir.convert(Prim::I64, bound);
                let body = self.counted(&state, body, |this, index| {
                    let index = this.ir.convert(bound.ty().prim(), index);
                    this.bind(counter, Value::Leaf(index));
                    Ok(())
                })?;
                (LoopForm::For(marked(self, count)), body)
            }
            hir::LoopForm::ForIn { pat, array } => {
                let array = self.expr(array)?;
                let body = self.counted(&state, body, |this, index| {
                    let element = this.element(&array, index)?;
                    this.bind_pattern(pat, &element)
                })?;
                let count = self.as_array(&array)?.0;
                (LoopForm::For(marked(self, count)), body)
            }
            hir::LoopForm::While { condition } => {
                let condition = self.iteration(&state, None, |this| {
                    let holds = this.scalar(condition)?;
                    Ok(Value::Leaf(marked(this, holds)))
                })?;
                (
                    LoopForm::While(condition),
                    self.iteration(&state, None, |this| this.turn(&state, body))?,
                )
            }
        };
        let leaves = self.ir.emit(Op::Loop { start: state.initial.leaves(), form, body });
        let last = state.initial.with_leaves(&mut leaves.into_iter());
        Ok(self.measure_varying(&last, types.pat(pat), state.varying))
    }

    fn counted(
        &mut self,
        state: &State<'_>,
        body: ExprId,
        bind_index: impl FnOnce(&mut Self, Atom) -> Result<()>,
    ) -> Result<ir::Body> {
        let index = self.ir.fresh(ir::Type::I64);
        self.iteration(state, Some(index), |this| {
            bind_index(this, index.into())?;
            this.turn(state, body)
        })
    }

    fn turn(&mut self, state: &State<'_>, body: ExprId) -> Result<Value> {
        self.after_loop_header(state.pat, state.form);
        self.expr(body)
    }

    /// A body that takes the loop's state, and then its index if it has one.
    fn iteration(
        &mut self,
        state: &State<'_>,
        index: Option<ir::Var>,
        lower: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<ir::Body> {
        let mut params = Vec::new();
        let current = self.parameter_like(&state.initial, &mut params);
        params.extend(index);
        let lowered = self.nested(params, |this| {
            let ty = this.code().types.pat(state.pat);
            let current = this.measure_varying(&current, ty, state.varying);
            this.bind_pattern(state.pat, &current)?;
            lower(this)
        });
        Ok(lowered?.0)
    }

    /// The parts of a loop's state whose type fixes their shape keep the lengths they started with.
    fn measure_varying(&mut self, value: &Value, ty: &Ty, varying: &[ty::Var]) -> Value {
        if self.distrusts_sizes {
            return self.measure_all(value);
        }
        let is_unsized =
            ty.any(&mut |part| matches!(part, Ty::Array(size, _) if *size == Size::any()));
        let varies = ty.free_sizes().iter().any(|var| varying.contains(var));
        if !(is_unsized || varies) && ty.liftedness() == Liftedness::Unlifted {
            return value.clone();
        }
        let (Value::Record(fields), Ty::Record(types)) = (value, ty) else {
            return self.measure_all(value);
        };
        let fields = fields.iter().zip(&**types);
        Value::record(fields.map(|((name, field), (_, ty))| {
            (name.clone(), self.measure_varying(field, ty, varying))
        }))
    }
}

/// What a loop carries from one iteration to the next.
struct State<'db> {
    pat: PatId,
    form: hir::LoopForm,
    initial: Value,
    /// The sizes in the pattern's type that an iteration may change.
    varying: &'db [ty::Var],
}
