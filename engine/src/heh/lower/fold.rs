//! `reduce`: spelt out if it's short, a parallel sum if it adds, and otherwise a loop in row-major order.

use analysis::heh::Ordinal;
use analysis::heh::hir::{Expr, Operator};
use compiler::ir::{Atom, LoopForm, Op, Order, Type};
use itertools::Itertools;

use super::Lowering;
use super::staged::{BEYOND, Natural, Staged};

/// A fold over so few elements is spelt out, so that work on shapes and indices stays static.
const MAX_UNROLLED: u64 = 4;

/// An array and its shape.
type Folded<'a> = (&'a Staged, &'a [Natural]);

impl Lowering<'_> {
    pub(super) fn fold(
        &mut self,
        function: &Staged,
        start: Staged,
        array: &Staged,
    ) -> Option<Staged> {
        self.opened(function)?;
        let shape =
            array.shape().filter(|shape| shape.iter().all(|extent| extent.high < BEYOND))?;
        let most = shape.iter().fold(1, |count: u64, extent| count.saturating_mul(extent.high));
        if most == 0 {
            return Some(start);
        }
        if most <= MAX_UNROLLED && shape.iter().all(|extent| extent.exact().is_some()) {
            let items = self.items(array)?;
            return items
                .scalars
                .iter()
                .try_fold(start, |state, it| self.step(function, state, it.clone()));
        }
        match start {
            Staged::Natural(start) if self.is_addition(function) => {
                let sum = self.sum((array, &shape), &[])?;
                self.operate(Operator::Add, start, sum)
            }
            _ => self.sequence(function, start, (array, &shape), &[]),
        }
    }

    fn step(&mut self, function: &Staged, state: Staged, element: Staged) -> Option<Staged> {
        let partial = self.apply(function, state)?;
        self.apply(&partial, element)
    }

    fn is_addition(&self, function: &Staged) -> bool {
        let hir = &self.program.hir;
        let Some((parameters, body)) = self.opened(function).map(|(expr, _)| hir.uncurried(expr))
        else {
            return false;
        };
        let Expr::Binary { operator: Operator::Add, left, right } = hir[body] else { return false };
        matches!((&hir[left], &hir[right]), (&Expr::Name(a), &Expr::Name(b)) if parameters == [a, b] || parameters == [b, a])
    }

    /// Over the axes that `outer` leaves. Nothing is negative, so a sum overflows in one order only
    /// if it does in all.
    fn sum(&mut self, folded @ (array, shape): Folded<'_>, outer: &[Natural]) -> Option<Natural> {
        let natural = |staged: Staged| match staged {
            Staged::Natural(natural) => Some(natural),
            _ => None,
        };
        let Some(&extent) = shape.get(outer.len()) else {
            return natural(self.element(array, outer)?);
        };
        let counter = self.b.fresh(Type::I64);
        let term = self.body(vec![counter], |this| {
            this.looping(counter.into(), extent, outer, |this, index| this.sum(folded, index))
                .map(Staged::Natural)
        })?;
        let high = natural(term.value)?.high.saturating_mul(extent.high);
        let fits = high <= Ordinal::MAX_COEFFICIENT;
        let operands = self.b.fresh_all([Type::I64; 2]);
        let [a, b] = [0, 1].map(|n| Natural {
            atom: operands[n].into(),
            low: 0,
            high: Ordinal::MAX_COEFFICIENT,
        });
        let combine = self.body(operands, |this| match fits {
            true => Some(Staged::scalar(this.b.add(a.atom, b.atom), high)),
            false => this.operate(Operator::Add, a, b),
        })?;
        let extent = self.checked(extent.atom);
        let order = if fits { Order::Commutative } else { Order::Associative };
        let start = vec![Atom::i64(0)];
        let sum = self.b.emit(Op::Reduce {
            extent,
            element: term.body,
            start,
            combine: combine.body,
            order,
        });
        if term.may_fail || combine.may_fail {
            self.keep(&sum)?;
        }
        Some(Natural { atom: sum[0], low: 0, high: high.min(Ordinal::MAX_COEFFICIENT) })
    }

    /// Likewise, for any function whose accumulator keeps its form.
    fn sequence(
        &mut self,
        function: &Staged,
        start: Staged,
        folded @ (array, shape): Folded<'_>,
        outer: &[Natural],
    ) -> Option<Staged> {
        let Some(&extent) = shape.get(outer.len()) else {
            let element = self.element(array, outer)?;
            return self.step(function, start, element);
        };
        let (atoms, highs): (Vec<_>, Vec<_>) = start.leaves()?.into_iter().unzip();
        let params = self.b.fresh_all(atoms.iter().map(|atom| atom.ty()).chain([Type::I64]));
        let (&counter, state) = params.split_last()?;
        let state =
            start.with_leaves(state.iter().map(|&var| (var.into(), Ordinal::MAX_COEFFICIENT)))?;
        let (earlier, checks) = (params[0].into(), self.proofs.len());
        let pass = self.body(params, |this| {
            let next = this.looping(counter.into(), extent, outer, |this, index| {
                this.sequence(function, state, folded, index)
            })?;
            // A pass that ignores the accumulator must still wait for the checks of the one before.
            if this.proofs.len() > checks {
                this.keep(&[earlier])?;
            }
            Some(next)
        })?;
        pass.value.has_form_of(&start).then_some(())?;
        let form = LoopForm::For(self.checked(extent.atom));
        let results = self.b.emit(Op::Loop { start: atoms, form, body: pass.body });
        if pass.may_fail {
            self.keep(&results)?;
        }
        let highs =
            pass.value.leaves()?.into_iter().zip(highs).map(|((_, a), b)| a.max(b)).collect_vec();
        start.with_leaves(results.into_iter().zip(highs))
    }

    /// Lowers the inside of a loop, whose counter extends the index `outer`.
    pub(super) fn looping<T>(
        &mut self,
        counter: Atom,
        extent: Natural,
        outer: &[Natural],
        lower: impl FnOnce(&mut Self, &[Natural]) -> Option<T>,
    ) -> Option<T> {
        self.loop_count += 1;
        self.loops.push((counter, extent));
        let entry = Natural { atom: counter, low: 0, high: extent.high.saturating_sub(1) };
        let result = self
            .count_expression()
            .and_then(|()| self.nested(|this| lower(this, &[outer, &[entry]].concat())));
        self.loops.pop();
        result
    }
}
