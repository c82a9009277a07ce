//! The adjoint of a loop: run it once more, taping each iteration, then run the iterations' adjoints
//! from last to first.
//!
//! Every part of the state gets a tape, and the rewriter drops those that the backward part doesn't read.

use super::{Reverse, bind, slopes};
use crate::differentiate::{atoms, chosen};
use crate::ir::{Atom, Axis, BinaryOp, Body, Builder, LoopForm, Op, Prim, Stmt, Type, Var, View};

/// One variable's value in every iteration. Rows are padded to the largest extents, so that arrays
/// may change size.
struct Tape {
    rows: Atom,
    /// For each axis, its extent in every iteration.
    extents: Vec<Atom>,
}

impl Reverse<'_> {
    pub(super) fn repetition(
        &mut self,
        stmt: &Stmt,
        start: &[Atom],
        form: &LoopForm,
        body: &Body,
        seeds: &[Option<Atom>],
    ) {
        let state = &body.params[..start.len()];
        let (count, bounds) = measure(self.builder(), start, form, body, &stmt.after);
        let tapes = record(self.builder(), start, body, count, &bounds, &stmt.after);

        let active = self.activity.mask(state);
        let carried = chosen(state, &active);
        let captures = self.captures(stmt);
        let last = self.filled(&chosen(&stmt.results, &active), &chosen(seeds, &active));
        let builder = self.builder();
        let later = builder.fresh_all(carried.iter().map(|var| var.ty));
        let step = builder.fresh(Type::I64);

        builder.begin();
        let remaining = builder.sub(count, step.into());
        let index = builder.sub(remaining, Atom::i64(1));
        let values: Vec<Atom> = tapes.iter().map(|tape| tape.read(builder, index)).collect();
        bind(builder, &body.params, &[&values[..], &[index]].concat());
        let mut next = later.iter();
        let seeds: Vec<_> = active
            .iter()
            .map(|&active| active.then(|| next.next()).flatten().map(|&var| var.into()))
            .collect();
        let mut inner = self.within(&captures);
        inner.body(body, &seeds);
        let mut results: Vec<Atom> = carried.iter().map(|&var| inner.take_or_zero(var)).collect();
        let shares: Vec<(Var, Atom)> =
            captures.scalars.iter().filter_map(|&var| Some((var, inner.take(var)?))).collect();
        let builder = self.builder();
        let totals = builder.fresh_all(shares.iter().map(|(var, _)| var.ty));
        results.extend(
            totals
                .iter()
                .zip(&shares)
                .map(|(&total, &(_, share))| slopes::sum(builder, total.into(), share)),
        );
        let body = builder.end([later, totals, vec![step]].concat(), results);

        let zeros = shares.iter().map(|&(_, share)| Atom::number(share.ty().prim(), 0.0));
        let backward = Op::Loop {
            start: last.into_iter().chain(zeros).collect(),
            form: LoopForm::For(count),
            body,
        };
        let targets =
            chosen(start, &active).into_iter().chain(shares.iter().map(|&(var, _)| var.into()));
        for (target, share) in targets.zip(builder.emit_after(backward, &stmt.after)) {
            self.add(target, share, &stmt.after);
        }
    }
}

/// The number of iterations, and the largest extents of each part of the state.
fn measure(
    builder: &mut Builder,
    start: &[Atom],
    form: &LoopForm,
    body: &Body,
    after: &[Var],
) -> (Atom, Vec<Vec<Atom>>) {
    let width = start.len();
    let first: Vec<Atom> = start.iter().flat_map(|&part| builder.shape(part)).collect();
    let start = [start, &[Atom::i64(0)], &first].concat();
    let types: Vec<Type> = start.iter().map(|atom| atom.ty()).collect();
    let (form, index) = match form {
        LoopForm::For(count) => (LoopForm::For(*count), Some(Type::I64)),
        LoopForm::While(condition) => {
            let condition = builder
                .body(types.clone(), |builder, params| builder.inline(condition, &params[..width]));
            (LoopForm::While(condition), None)
        }
    };
    let body = builder.body(types.iter().copied().chain(index), |builder, params| {
        let (state, done) = (&params[..width], params[width]);
        let extents: Vec<Atom> = state.iter().flat_map(|&part| builder.shape(part)).collect();
        let mut results = builder.inline(body, &[state, &params[types.len()..]].concat());
        results.push(builder.add(done, Atom::i64(1)));
        results.extend(
            extents
                .iter()
                .zip(&params[width + 1..])
                .map(|(&a, &b)| builder.binary(BinaryOp::Max, a, b)),
        );
        results
    });
    let known = match form {
        LoopForm::For(count) => Some(builder.binary(BinaryOp::Max, count, Atom::i64(0))),
        LoopForm::While(_) => None,
    };
    let results = builder.emit_after(Op::Loop { start, form, body }, after);
    let mut extents = results[width + 1..].iter().copied();
    let bounds =
        types[..width].iter().map(|ty| extents.by_ref().take(ty.rank()).collect()).collect();
    (known.unwrap_or(results[width]), bounds)
}

/// Runs `count` iterations, and gives a tape for each part of the state.
fn record(
    builder: &mut Builder,
    start: &[Atom],
    body: &Body,
    count: Atom,
    bounds: &[Vec<Atom>],
    after: &[Var],
) -> Vec<Tape> {
    let width = start.len();
    let taped = &body.params[..width];
    let mut blank = Vec::new();
    for (var, bound) in taped.iter().zip(bounds) {
        blank.push(builder.zeros(var.ty.prim(), &[&[count], &bound[..]].concat()));
        blank.extend(bound.iter().map(|_| builder.zeros(Prim::I64, &[count])));
    }
    let arrays = builder.fresh_all(blank.iter().map(|atom| atom.ty()));
    let index = builder.fresh(Type::I64);
    let mut tapes = Tape::group(taped, &atoms(&arrays));

    builder.begin();
    bind(builder, &body.params[width..], &[index.into()]);
    // The state is written before the body runs, which may then update it in place.
    tapes
        .iter_mut()
        .zip(taped)
        .for_each(|(tape, &var)| tape.write(builder, index.into(), var.into()));
    body.stmts.iter().for_each(|stmt| builder.push(stmt.clone()));
    let written = tapes.into_iter().flat_map(|tape| [tape.rows].into_iter().chain(tape.extents));
    let params = [taped, &arrays, &[index]].concat();
    let body = builder.end(params, body.results.iter().copied().chain(written).collect());

    let results = builder.emit_after(
        Op::Loop { start: [start, &blank].concat(), form: LoopForm::For(count), body },
        after,
    );
    Tape::group(taped, &results[width..])
}

impl Tape {
    /// Shares out a flat list of arrays among the tapes of these variables.
    fn group(taped: &[Var], arrays: &[Atom]) -> Vec<Tape> {
        let mut rest = arrays;
        let tape = |var: &Var| {
            let (own, others) = rest.split_at(1 + var.ty.rank());
            rest = others;
            Tape { rows: own[0], extents: own[1..].to_vec() }
        };
        taped.iter().map(tape).collect()
    }

    fn write(&mut self, builder: &mut Builder, index: Atom, value: Atom) {
        let shape = builder.shape(value);
        for (extents, &extent) in self.extents.iter_mut().zip(&shape) {
            *extents =
                builder.value(Op::Update { array: *extents, indices: vec![index], value: extent });
        }
        self.rows = builder.value(match shape.is_empty() {
            true => Op::Update { array: self.rows, indices: vec![index], value },
            false => Op::UpdateView { array: self.rows, view: row(index, &shape), value },
        });
    }

    fn read(&self, builder: &mut Builder, index: Atom) -> Atom {
        let shape: Vec<Atom> =
            self.extents.iter().map(|&extents| builder.index(extents, &[index])).collect();
        match shape.is_empty() {
            true => builder.index(self.rows, &[index]),
            false => builder.value(Op::View { array: self.rows, view: row(index, &shape) }),
        }
    }
}

/// The used corner of one row of a tape.
fn row(index: Atom, shape: &[Atom]) -> View {
    let axes = shape.iter().enumerate().map(|(axis, &extent)| Axis::along(axis + 1, extent));
    let mut view = View::from_start(shape.len() + 1, axes.collect());
    view.origin[0] = index;
    view
}
