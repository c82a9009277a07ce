//! The builtins that carry a state: folds, scans and recurrences.

use compiler::ir::{Atom, BinaryOp, Op, Var};
use syntax::apple::Builtin;

use super::control::Combine;
use super::{Data, Leaf, Lowerer, Result, Value};

/// The order in which a fold's function takes its operands.
#[derive(Clone, Copy)]
enum Takes {
    TotalFirst,
    ElementFirst,
}

impl Lowerer<'_> {
    pub(super) fn recurrent(
        &mut self,
        builtin: Builtin,
        f: &Value,
        operands: &[Data],
    ) -> Result<Data> {
        match (builtin, operands) {
            (Builtin::Fold, [v]) => self.if_nonempty(v, |this, v| {
                this.by_columns(v, |this, column| this.fold_unseeded(f, column, false))
            }),
            (Builtin::FoldFrom, [z, v]) => {
                self.by_columns(v, |this, column| this.fold(f, Takes::TotalFirst, z, column))
            }
            (Builtin::FoldRight, [z, v]) => {
                let v = self.reversed(v);
                self.by_columns(&v, |this, column| this.fold(f, Takes::ElementFirst, z, column))
            }
            (Builtin::FoldAll, [z, v]) => self.fold_all(f, z, v),
            (Builtin::Scan, [v]) => self.if_nonempty(v, |this, v| {
                this.scan_columns(v, |this, column| this.fold_unseeded(f, column, true))
            }),
            (Builtin::ScanFrom, [z, v]) => self.scan_columns(v, |this, column| {
                let combine = this.step_of(f, Takes::TotalFirst, z, column)?;
                this.totals(z, combine, column)
            }),
            (Builtin::Iterate, [k, v]) => {
                self.repeat(k.atom(), v, |this, state| this.invoke(f, [state]))
            }
            (Builtin::Generate, [v, k]) => self.recurrence(f, std::slice::from_ref(v), k.atom()),
            (Builtin::Recurrence, [seeds @ .., k]) => self.recurrence(f, seeds, k.atom()),
            _ => Err(self.ill_typed()),
        }
    }

    /// Works on the vector along the first axis, at each position of the others.
    fn by_columns(
        &mut self,
        v: &Data,
        mut each: impl FnMut(&mut Self, &Data) -> Result<Data>,
    ) -> Result<Data> {
        let order: Vec<usize> = (1..v.rank()).chain([0]).collect();
        let columns = self.permuted(v, &order);
        self.tabulate(&v.shape()[1..], &[], &mut |this, at| {
            let column = this.at(&columns, at);
            each(this, &column)
        })
    }

    /// Likewise for work that gives a vector, whose axis is put back in front.
    fn scan_columns(
        &mut self,
        v: &Data,
        each: impl FnMut(&mut Self, &Data) -> Result<Data>,
    ) -> Result<Data> {
        let scanned = self.by_columns(v, each)?;
        let last = v.rank() - 1;
        Ok(self.permuted(&scanned, &[last].into_iter().chain(0..last).collect::<Vec<_>>()))
    }

    /// `f` as the body of a fold over all the elements of `v`.
    fn step_of(&mut self, f: &Value, takes: Takes, state: &Data, v: &Data) -> Result<Combine> {
        let (count, element) = (self.size(v).0, element_like(v));
        self.combine(count, [state, &element], |this, total, element| match takes {
            Takes::TotalFirst => this.invoke(f, [total, element]),
            Takes::ElementFirst => this.invoke(f, [element, total]),
        })
    }

    fn fold(&mut self, f: &Value, takes: Takes, start: &Data, v: &Data) -> Result<Data> {
        let combine = self.step_of(f, takes, start, v)?;
        self.reduce(v.length(), start, combine, |this, i| Ok(this.at(v, &[i])))
    }

    /// `start`, and then the total after each item.
    fn totals(&mut self, start: &Data, combine: Combine, v: &Data) -> Result<Data> {
        let rest = self.scan(start, combine, v)?;
        let first = self.literal(std::slice::from_ref(start))?;
        self.concatenate(&first, &rest)
    }

    /// Where `f` has a neutral element, that is the seed. The vector is then read in one place, so
    /// that whatever makes it can be fused into the loop.
    fn fold_unseeded(&mut self, f: &Value, v: &Data, keeps_totals: bool) -> Result<Data> {
        let combine = self.step_of(f, Takes::TotalFirst, &element_like(v), v)?;
        let neutral = monoid(&combine).map(|(_, neutral)| Data::from(neutral));
        let (start, items) = match &neutral {
            Some(neutral) => (neutral.clone(), v.clone()),
            None => {
                let remaining = self.adjusted(v.length(), -1);
                (self.at(v, &[Atom::i64(0)]), self.slice(v, Atom::i64(1), remaining))
            }
        };
        let item = |this: &mut Self, i| Ok(this.at(&items, &[i]));
        match (keeps_totals, neutral) {
            (false, _) => self.reduce(items.length(), &start, combine, item),
            (true, Some(_)) => self.scan(&start, combine, &items),
            (true, None) => {
                self.totals(&start, combine, &items).map(|totals| v.with_atoms(totals.atoms()))
            }
        }
    }

    fn fold_all(&mut self, f: &Value, start: &Data, v: &Data) -> Result<Data> {
        let combine = self.step_of(f, Takes::ElementFirst, start, v)?;
        if let Some((op, neutral)) = monoid(&combine).filter(|_| v.rank() > 1) {
            return self.fold_nested(op, start.atom(), neutral, v);
        }
        let flat =
            if v.rank() == 0 { self.literal(std::slice::from_ref(v))? } else { self.flatten(v) };
        self.reduce(flat.length(), start, combine, |this, i| Ok(this.at(&flat, &[i])))
    }

    /// Folds each row by itself, since flattening a window would copy it.
    pub(super) fn fold_nested(
        &mut self,
        op: BinaryOp,
        start: Atom,
        neutral: Atom,
        v: &Data,
    ) -> Result<Data> {
        let combine = self.combine_by(op, start.ty());
        self.reduce(v.length(), &start.into(), combine, |this, i| match this.at(v, &[i]) {
            element if element.rank() == 0 => Ok(element),
            row => this.fold_nested(op, neutral, neutral, &row),
        })
    }

    /// `count` items: the seeds, and then `f` of as many items before.
    fn recurrence(&mut self, f: &Value, seeds: &[Data], count: Atom) -> Result<Data> {
        let count = self.natural(count);
        let first = self.literal(seeds)?;
        let seeds =
            seeds.iter().map(|seed| self.conformed(seed, &seeds[0])).collect::<Result<Vec<_>>>()?;
        let (order, state) = (seeds.len(), Data::tuple(seeds));
        let steps = self.adjusted(count, -(order as i64));
        let combine = self.combine(steps, [&state, &count.into()], |this, state, _| {
            let mut items: Vec<Data> = (0..order).filter_map(|index| state.field(index)).collect();
            items.push(this.invoke(f, items.clone())?);
            Ok(Data::tuple(items.split_off(1)))
        })?;
        let turns = self.build(steps, &[], |_, i| Ok(i.into()))?;
        let states = self.scan(&state, combine, &turns)?;
        let newest = states.field(order - 1).ok_or_else(|| self.ill_typed())?;
        let all = self.concatenate(&first, &newest)?;
        Ok(self.slice(&all, Atom::i64(0), count))
    }
}

/// Stands for an element of `v`: only its layout and extents mean anything.
fn element_like(v: &Data) -> Data {
    let placeholder = |leaf: &Leaf| {
        Atom::Var(Var { id: 0, ty: leaf.atom.ty().with_rank(leaf.shape.len() - v.rank()) })
    };
    v.reshaped(v.rank(), &[], v.leaves.iter().map(placeholder))
}

/// The operation and its neutral element, if a fold does nothing but one that is commutative.
fn monoid(Combine { body, .. }: &Combine) -> Option<(BinaryOp, Atom)> {
    let ([stmt], &[a, b]) = (&body.stmts[..], &body.params[..]) else { return None };
    let Op::Binary(op, left, right) = stmt.op else { return None };
    let operands = (left.as_var()?, right.as_var()?);
    if body.results != [stmt.results[0].into()] || operands != (a, b) && operands != (b, a) {
        return None;
    }
    Some((op, op.neutral(a.ty.prim())?.into()))
}
