//! Arrays in memory: the evaluator's dense ones, and imaps that are worth computing in full first.
//!
//! A table takes the place of the memo. Without it, a chain of stencils would cost exponential time.

use std::rc::Rc;

use analysis::with_stack;
use compiler::ir::{Atom, Op, Type};
use itertools::Itertools;

use super::staged::{Natural, Staged, Table};
use super::{Input, Lowering, Planned};
use crate::heh::access::MAX_ELEMENTS;
use crate::heh::memo;
use crate::heh::value::{Imap, Value};

const MAX_RANK: usize = 8;
/// A table may have so many elements for each read of it.
const ELEMENTS_A_READ: f64 = 4.0;
/// What may be spent on a table that perhaps nobody reads: so many operations, or so many for each
/// pass through the loops around the read, if that's more.
const MAX_GAMBLE: f64 = 2e8;
const MAX_GAMBLE_A_PASS: f64 = 2000.0;
/// The longest chain of tables.
const MAX_CHAIN: usize = 20_000;

impl Lowering<'_> {
    /// An element of one of the evaluator's arrays, at an index that is in bounds.
    pub(super) fn read(&mut self, array: &Value, index: &[Natural]) -> Option<Staged> {
        (index.len() <= MAX_RANK).then_some(())?;
        let table = match array {
            Value::Dense(dense) => {
                let packed = dense.packed()?;
                let atom = self.input(
                    Rc::as_ptr(dense).cast(),
                    packed.array.ty(),
                    Input::Dense(dense.clone()),
                );
                Table { atom, greatest: packed.greatest }
            }
            Value::Imap(imap) if self.wants_table(imap) => {
                let table = self.planned(imap, index)?;
                let atom = self.input(
                    Rc::as_ptr(imap).cast(),
                    table.atom.ty(),
                    Input::Table(imap.clone()),
                );
                Table { atom, ..table }
            }
            Value::Imap(imap) => {
                return self.opening(imap, |this| this.inlined(&this.staged(imap), index));
            }
            _ => return None,
        };
        let indices = index.iter().map(|entry| entry.atom).collect();
        let element = self.b.value_after(Op::Index { array: table.atom, indices }, &self.proofs);
        Some(Staged::scalar(element, table.greatest))
    }

    /// Every element of an imap.
    pub(super) fn whole(&mut self, imap: &Rc<Imap>) -> Option<Table> {
        let staged = self.staged(imap);
        (1..=MAX_RANK).contains(&staged.shape.len()).then_some(())?;
        self.opening(imap, |this| {
            this.build(&staged.shape, &[], &|this, index| this.inlined(&staged, index))
        })
    }

    fn build(
        &mut self,
        shape: &[Natural],
        outer: &[Natural],
        element: &dyn Fn(&mut Self, &[Natural]) -> Option<Staged>,
    ) -> Option<Table> {
        let Some((&extent, inner)) = shape.split_first() else {
            let (atom, greatest) = element(self, outer)?.leaf()?;
            return Some(Table { atom, greatest });
        };
        let (counter, checks) = (self.b.fresh(Type::I64), self.proofs.len());
        self.b.begin();
        let row = self.looping(counter.into(), extent, outer, |this, index| {
            this.build(inner, index, element)
        })?;
        let result = self.b.guarded(row.atom, &self.proofs.split_off(checks));
        let element = self.b.end(vec![counter], vec![result]);
        let shapes = vec![inner.iter().map(|extent| extent.atom).collect()];
        Some(Table {
            atom: self.b.value(Op::Build { extent: extent.atom, shapes, element }),
            ..row
        })
    }

    fn opening<T>(
        &mut self,
        imap: &Rc<Imap>,
        lower: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        (self.tables.open.insert(Rc::as_ptr(imap)) && self.tables.open.len() <= MAX_CHAIN)
            .then_some(())?;
        let result = lower(self);
        self.tables.open.pop();
        result
    }

    fn wants_table(&self, imap: &Rc<Imap>) -> bool {
        let count = memo::count(&imap.shape).filter(|count| (1..=MAX_ELEMENTS).contains(count));
        let is_read_enough =
            count.is_some_and(|count| count as f64 <= ELEMENTS_A_READ * self.trips());
        self.tables.done.contains_key(&Rc::as_ptr(imap))
            || is_read_enough && !imap.shape.is_empty() && !imap.resists_compiling.get()
    }

    /// Its atom belongs to the table's own kernel.
    fn planned(&mut self, imap: &Rc<Imap>, index: &[Natural]) -> Option<Table> {
        if let Some(planned) = self.tables.done.get(&Rc::as_ptr(imap)) {
            return Some(planned.table);
        }
        let is_certain = self.reads_all(imap, index);
        let passes: f64 = self.loops.iter().map(|(_, extent)| extent.low as f64).product();
        let mut lowering = Lowering::new(self.program, self.tables, !is_certain);
        let table = with_stack(|| lowering.whole(imap))?;
        let kernel = lowering.finish(table.atom);
        (is_certain || kernel.operations <= MAX_GAMBLE.max(MAX_GAMBLE_A_PASS * passes))
            .then_some(())?;
        self.tables.done.insert(Rc::as_ptr(imap), Planned { imap: imap.clone(), kernel, table });
        Some(table)
    }

    /// Whether the loops around a read are sure to take it to every element.
    fn reads_all(&self, imap: &Imap, index: &[Natural]) -> bool {
        let sweeps = |(entry, extent): (&Natural, &analysis::heh::Ordinal)| {
            self.loops.iter().any(|(counter, trips)| {
                *counter == entry.atom && Some(trips.low) == extent.finite()
            })
        };
        !self.is_uncertain
            && self.loops.iter().all(|(_, extent)| extent.low > 0)
            && index.iter().map(|entry| entry.atom).all_unique()
            && index.iter().zip(&imap.shape).all(sweeps)
    }

    fn input(&mut self, address: *const (), ty: Type, input: Input) -> Atom {
        self.inputs.entry(address).or_insert_with(|| (self.b.fresh(ty), input)).0.into()
    }

    /// A scalar or a short array, as the one result of a kernel.
    pub(super) fn result(&mut self, value: &Staged) -> Option<Atom> {
        let Staged::Items(items) = value else { return Some(value.leaf()?.0) };
        let mut atoms = value.leaves()?.into_iter().map(|(atom, _)| atom).collect_vec();
        let is_uniform = atoms.iter().map(|atom| atom.ty()).all_equal_value().is_ok();
        (is_uniform && items.shape.len() <= MAX_RANK).then_some(())?;
        for &extent in items.shape.iter().rev() {
            atoms =
                atoms.chunks(extent).map(|row| self.b.value(Op::Literal(row.to_vec()))).collect();
        }
        atoms.pop()
    }
}
