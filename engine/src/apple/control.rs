//! The IR's operations with bodies, over structured values: branches, builds, folds and loops.

use analysis::apple::hir::MAX_RANK;
use compiler::ir::{Atom, BinaryOp, Body, FailureKind, LoopForm, Op, Order, Stmt, Type, Var};
use rustc_hash::FxHashSet;

use super::scope::Entry;
use super::{Data, Lowerer, Result};

/// The body of a fold, which takes a state and then an element.
pub(super) struct Combine {
    pub body: Body,
    /// Whether it takes the element's index last, to draw random numbers.
    takes_index: bool,
}

type Element<'e, 'a> = &'e mut dyn FnMut(&mut Lowerer<'a>, &[Atom]) -> Result<Data>;

impl<'a> Lowerer<'a> {
    pub(super) fn branch(
        &mut self,
        condition: Atom,
        mut arm: impl FnMut(&mut Self, bool) -> Result<Data>,
    ) -> Result<Data> {
        if let Atom::Const(known) = condition {
            return arm(self, known.to_bool());
        }
        let mut lower = |holds| -> Result<(Data, Body)> {
            self.open(Entry::Uncertain);
            let data = arm(self, holds)?;
            let body = self.end_body(Vec::new(), data.atoms())?;
            Ok((data, body))
        };
        let ((first, then), (second, otherwise)) = (lower(true)?, lower(false)?);
        if first.layout != second.layout {
            return Err(self.ill_typed());
        }
        let atoms = self.b.emit(Op::Branch { condition, then, otherwise });
        // An extent that both arms have comes from outside them.
        let is_common =
            |leaf: usize, axis: usize, extent| second.leaves[leaf].shape[axis] == extent;
        Ok(self.with_extents_read(first.with_atoms(atoms), is_common))
    }

    /// One turn of a loop over `extent`, whose random numbers differ with `index`.
    fn turn<T>(
        &mut self,
        extent: Atom,
        index: Var,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.open(Entry::Loop(extent));
        let stream = self.context.stream.indexed(index);
        self.drawing_from(stream, lower)
    }

    /// The array of `element` at each index of `frame`, once the checks have passed.
    pub(super) fn tabulate(
        &mut self,
        frame: &[Atom],
        after: &[Var],
        element: Element<'_, 'a>,
    ) -> Result<Data> {
        let Some((&extent, inner)) = frame.split_first() else {
            let only = element(self, &[])?;
            return Ok(self.guarded(&only, after));
        };
        self.build(extent, after, |this, i| {
            this.tabulate(inner, &[], &mut |this, rest| element(this, &[&[i], rest].concat()))
        })
    }

    pub(super) fn build(
        &mut self,
        extent: Atom,
        after: &[Var],
        item: impl FnOnce(&mut Self, Atom) -> Result<Data>,
    ) -> Result<Data> {
        let index = self.b.fresh(Type::I64);
        let item = self.turn(extent, index, |this| item(this, index.into()))?;
        let mut item = self.within_rank_limit(item)?;
        let mut element = self.end_body(vec![index], item.atoms())?;
        if item.leaves.iter().flat_map(|leaf| &leaf.shape).any(|extent| extent.as_var().is_some()) {
            let varying = self.hoist_arithmetic(&mut element);
            item = self.settle_shape(item, &varying, extent, after, &mut element)?;
        }
        let shapes = item.leaves.iter().map(|leaf| leaf.shape.clone()).collect();
        let atoms = self.b.emit_after(Op::Build { extent, shapes, element }, after);
        Ok(item.reshaped(0, &[extent], atoms))
    }

    /// Moves out the arithmetic that is the same on every turn, and gives the variables left inside.
    fn hoist_arithmetic(&mut self, body: &mut Body) -> FxHashSet<Var> {
        let mut varying: FxHashSet<Var> = body.params.iter().copied().collect();
        let mut is_invariant = |stmt: &mut Stmt| {
            let mut invariant = matches!(
                stmt.op,
                Op::Unary(..)
                    | Op::Binary(..)
                    | Op::Select(..)
                    | Op::Convert(..)
                    | Op::Extent { .. }
            );
            if invariant {
                stmt.for_each_use(&mut |var| invariant &= !varying.contains(&var));
            }
            varying.extend(stmt.results.iter().filter(|_| !invariant));
            invariant
        };
        body.stmts.extract_if(.., &mut is_invariant).for_each(|stmt| self.b.push(stmt));
        varying
    }

    /// Takes the extents that vary from the first item, or 0 if there is none, and makes `element`
    /// check that every item has them.
    fn settle_shape(
        &mut self,
        item: Data,
        varying: &FxHashSet<Var>,
        extent: Atom,
        after: &[Var],
        element: &mut Body,
    ) -> Result<Data> {
        let varies = |atom: &Atom| atom.as_var().is_some_and(|var| varying.contains(&var));
        let unknown: Vec<Atom> =
            item.leaves.iter().flat_map(|leaf| &leaf.shape).copied().filter(varies).collect();
        if unknown.is_empty() {
            return Ok(item);
        }
        let measure = Body { results: unknown.clone(), ..element.clone() };
        let then = self.b.body([], |b, _| b.inline(&measure, &[Atom::i64(0)]));
        let otherwise = Body { results: vec![Atom::i64(0); unknown.len()], ..Body::default() };
        let condition = self.is_positive(extent);
        let measured = self.b.emit_after(Op::Branch { condition, then, otherwise }, after);

        self.open(Entry::Uncertain);
        let message = "the results must have one shape, but a length of {} follows one of {}";
        let mut proofs = Vec::new();
        for (&this, &first) in unknown.iter().zip(&measured) {
            let equal = self.b.binary(BinaryOp::Eq, this, first);
            proofs.extend(self.check(FailureKind::SizeMismatch, equal, message, &[this, first]));
        }
        let checks = self.end_body(Vec::new(), Vec::new())?.stmts;
        // As early as they can be, so that no item of the wrong shape is ever made.
        let gives_extent =
            |stmt: &Stmt| stmt.results.iter().any(|&var| unknown.contains(&var.into()));
        let known_at = element.stmts.iter().rposition(gives_extent).map_or(0, |last| last + 1);
        element.stmts.splice(known_at..known_at, checks);
        self.b.begin();
        let mut settled = self.guarded(&item, &proofs);
        element.stmts.extend(self.b.end(Vec::new(), Vec::new()).stmts);
        element.results = settled.atoms();
        let slots =
            settled.leaves.iter_mut().flat_map(|leaf| &mut leaf.shape).filter(|atom| varies(atom));
        slots.zip(measured).for_each(|(slot, extent)| *slot = extent);
        Ok(settled)
    }

    /// The body of a fold over `extent` elements like `element`, whose state is like `state`.
    pub(super) fn combine(
        &mut self,
        extent: Atom,
        [state, element]: [&Data; 2],
        next: impl FnOnce(&mut Self, Data, Data) -> Result<Data>,
    ) -> Result<Combine> {
        let mut params = Vec::new();
        let [before, element] = [state, element].map(|data| self.parameter_like(data, &mut params));
        let index = self.b.fresh(Type::I64);
        let after = self.turn(extent, index, |this| {
            next(this, before, element).and_then(|after| this.conformed(&after, state))
        })?;
        let takes_index = self.drawn_from.contains(&index);
        params.extend(takes_index.then_some(index));
        Ok(Combine { body: self.end_body(params, after.atoms())?, takes_index })
    }

    pub(super) fn reduce(
        &mut self,
        extent: Atom,
        start: &Data,
        combine: Combine,
        element: impl FnOnce(&mut Self, Atom) -> Result<Data>,
    ) -> Result<Data> {
        let element = self.elements(extent, &combine, element)?;
        let op = Op::Reduce {
            extent,
            element,
            start: start.atoms(),
            combine: combine.body,
            order: Order::Sequential,
        };
        Ok(start.with_atoms(self.b.emit(op)))
    }

    /// The state after each item of `v`.
    pub(super) fn scan(&mut self, start: &Data, combine: Combine, v: &Data) -> Result<Data> {
        let extent = v.length();
        let element = self.elements(extent, &combine, |this, i| Ok(this.at(v, &[i])))?;
        let op = Op::Scan {
            extent,
            element,
            start: start.atoms(),
            combine: combine.body,
            order: Order::Sequential,
        };
        Ok(start.reshaped(0, &[extent], self.b.emit(op)))
    }

    fn elements(
        &mut self,
        extent: Atom,
        combine: &Combine,
        element: impl FnOnce(&mut Self, Atom) -> Result<Data>,
    ) -> Result<Body> {
        let index = self.b.fresh(Type::I64);
        let mut atoms = self.turn(extent, index, |this| element(this, index.into()))?.atoms();
        atoms.extend(combine.takes_index.then_some(Atom::Var(index)));
        self.end_body(vec![index], atoms)
    }

    /// A fold by one primitive operation.
    pub(super) fn combine_by(&mut self, op: BinaryOp, ty: Type) -> Combine {
        Combine {
            body: self.b.body([ty; 2], |b, args| vec![b.binary(op, args[0], args[1])]),
            takes_index: false,
        }
    }

    pub(super) fn repeat(
        &mut self,
        count: Atom,
        start: &Data,
        next: impl FnOnce(&mut Self, Data) -> Result<Data>,
    ) -> Result<Data> {
        let mut params = Vec::new();
        let before = self.parameter_like(start, &mut params);
        let index = self.b.fresh(Type::I64);
        let after = self.turn(count, index, |this| {
            next(this, before).and_then(|after| this.conformed(&after, start))
        })?;
        params.push(index);
        let body = self.end_body(params, after.atoms())?;
        Ok(start.with_atoms(self.b.emit(Op::Loop {
            start: start.atoms(),
            form: LoopForm::For(count),
            body,
        })))
    }

    /// The lowest index below `extent` at which `holds` is true, or -1. Later ones aren't tried.
    pub(super) fn search(
        &mut self,
        extent: Atom,
        holds: impl FnOnce(&mut Self, Atom) -> Result<Data>,
    ) -> Result<Atom> {
        let [index, found] = [Type::I64; 2].map(|ty| self.b.fresh(ty));
        let hit = self.turn(extent, index, |this| holds(this, index.into()))?.atom();
        let state = vec![
            self.b.add(index.into(), Atom::i64(1)),
            self.b.select(hit, index.into(), Atom::i64(-1)),
        ];
        let body = self.end_body(vec![index, found], state)?;
        let goes_on = self.b.body([Type::I64; 2], |b, state| {
            let conditions = [
                b.binary(BinaryOp::Lt, state[0], extent),
                b.binary(BinaryOp::Lt, state[1], Atom::i64(0)),
            ];
            vec![b.all(conditions)]
        });
        let start = vec![Atom::i64(0), Atom::i64(-1)];
        Ok(self.b.emit(Op::Loop { start, form: LoopForm::While(goes_on), body })[1])
    }

    /// A polymorphic function can go past what the checker saw.
    pub(super) fn within_rank_limit(&self, data: Data) -> Result<Data> {
        match data.leaves.iter().all(|leaf| leaf.shape.len() <= MAX_RANK) {
            true => Ok(data),
            false => Err(self.refusal(format!("this makes an array of more than {MAX_RANK} axes"))),
        }
    }
}
