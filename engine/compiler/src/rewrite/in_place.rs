//! Writes a `build` into the slice that it updates as it goes, so that no whole temporary is made.
//!
//! A vector goes element by element. Rows go in blocks that stay in the cache, each of which still
//! has lanes, threads and matrix products. No element may read what an earlier one has replaced.

use std::mem;

use itertools::izip;
use rustc_hash::{FxHashMap, FxHashSet};

use super::contract;
use super::nature::{self, COSTLY, FEW_ELEMENTS, Roots};
use crate::ir::BinaryOp::{Add, Div, Max, Min, Sub};
use crate::ir::{Atom, Axis, Body, Builder, LoopForm, Op, Stmt, Substitution, Type, Var, View};

const BLOCK_ELEMENTS: i64 = 1 << 16;
const LEAST_ROWS: i64 = 16;
/// An element that costs more gains more from lanes than it loses by a temporary.
const LIGHT: usize = 8;
/// How far apart a build and its update may be, and how deep an index's arithmetic may go.
const FURTHEST: usize = 16;
const DEEPEST: usize = 6;

pub fn write_through(builder: &mut Builder, function: &mut Body) -> bool {
    if !nature::contains(function, |op| matches!(op, Op::UpdateView { .. })) {
        return false;
    }
    let facts = Facts::of(function);
    nature::inside_out(function, &mut |body| {
        let mut changed = false;
        builder.begin();
        let stmts = mem::take(&mut body.stmts);
        let builds: Vec<_> = (0..stmts.len()).map(|at| facts.build_for(&stmts[..=at])).collect();
        for (stmt, build) in izip!(stmts, builds) {
            changed |= build.is_some();
            match build {
                Some(build) => write_in_parts(builder, build, stmt),
                None => builder.push(stmt),
            }
        }
        body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
        changed
    })
}

struct Facts {
    roots: Roots,
    uses: FxHashMap<Var, usize>,
    /// The terms of each sum or difference, and the sign of the second.
    sums: FxHashMap<Var, (Atom, Atom, i64)>,
    loop_indices: FxHashSet<Var>,
}

impl Facts {
    fn of(function: &Body) -> Facts {
        let (uses, sums, loop_indices) = Default::default();
        let mut facts = Facts { roots: Roots::new(function), uses, sums, loop_indices };
        function.for_each_use(&mut |var| *facts.uses.entry(var).or_default() += 1);
        function.for_each_stmt(&mut |stmt| {
            facts.loop_indices.extend(nature::counted(&stmt.op).map(|(_, index)| index));
            if let Op::Binary(op @ (Add | Sub), a, b) = stmt.op {
                facts.sums.insert(stmt.results[0], (a, b, if op == Add { 1 } else { -1 }));
            }
        });
        facts
    }

    /// The build that the last of these statements can write as it goes. Its element has been changed
    /// to read the version of the array that is updated.
    fn build_for(&self, stmts: &[Stmt]) -> Option<Stmt> {
        let (update, earlier) = stmts.split_last()?;
        let &Op::UpdateView { array: Atom::Var(array), ref view, value: Atom::Var(value) } =
            &update.op
        else {
            return None;
        };
        let distance = earlier.iter().rev().take(FURTHEST).position(|it| it.results == [value])?;
        let (build, between) = earlier[earlier.len() - 1 - distance..].split_first()?;
        let (&[(along, step)], Op::Build { extent, element, .. }) =
            (&view.axes[0].steps[..], &build.op)
        else {
            return None;
        };
        let along = usize::from(along);
        let is_light = match value.ty.rank() {
            1 => nature::body_cost(element) <= LIGHT,
            _ => nature::element_cost(&build.op) < COSTLY || contract::has_product(build),
        };
        (is_light
            && self.uses[&value] == 1
            && step == Atom::i64(1)
            && span(view, along) == Some(*extent)
            && extent.as_const().is_none_or(|it| it.to_i64() > FEW_ELEMENTS as i64)
            && !nature::has_probe(&build.op))
        .then_some(())?;

        // The version that the build reads, and what has been written since.
        let (mut read, mut written) = (array, Vec::new());
        for stmt in between.iter().rev() {
            match &stmt.op {
                Op::UpdateView { array, view, .. } if stmt.results == [read] => {
                    read = array.as_var()?;
                    written.push(view);
                }
                _ => self.roots.consumed(std::slice::from_ref(stmt)).is_empty().then_some(())?,
            }
        }
        let (mut mentions, mut safe_reads) = (0, 0);
        build.for_each_use(&mut |var| {
            let is_same = self.roots.of(var) == self.roots.of(read);
            mentions += usize::from(is_same || var.ty.is_accumulator());
        });
        element.for_each_stmt(&mut |stmt| match &stmt.op {
            Op::Index { array, indices }
                if *array == read.into() && stmt.results[0].ty.rank() == 0 =>
            {
                let own = [view.origin[along], element.params[0].into()];
                let is_intact = self.is_at_most(&own, indices[along]) || self.misses(indices, view);
                let is_safe = is_intact && written.iter().all(|view| self.misses(indices, view));
                safe_reads += usize::from(is_safe);
            }
            _ => {}
        });
        (mentions == safe_reads).then_some(())?;
        let mut build = build.clone();
        nature::inside_out(nature::first_body(&mut build.op), &mut |body| {
            let current = Substitution::from_iter([(read, array.into())]);
            for stmt in &mut body.stmts {
                stmt.op.for_each_operand_mut(|atom| *atom = atom.substituted(&current));
            }
            true
        });
        Some(build)
    }

    /// Whether a place is outside a view.
    fn misses(&self, place: &[Atom], view: &View) -> bool {
        izip!(0.., place, &view.origin).any(|(axis, &at, &first)| {
            span(view, axis).is_some_and(|span| {
                self.is_at_most(&[at, Atom::i64(1)], first) || self.is_at_most(&[first, span], at)
            })
        })
    }

    /// Whether the limit exceeds the terms' sum by a natural number and some loops' indices. All lie
    /// within one array, so they can't differ by enough to wrap.
    fn is_at_most(&self, terms: &[Atom], limit: Atom) -> bool {
        let (mut constant, mut multiples) = (0i128, FxHashMap::<Var, i64>::default());
        let mut pending: Vec<_> = terms.iter().map(|&term| (term, -1, 0)).collect();
        pending.push((limit, 1, 0));
        while let Some((atom, sign, depth)) = pending.pop() {
            match atom {
                Atom::Const(value) => constant += i128::from(sign) * value.to_i128(),
                Atom::Var(var) => match self.sums.get(&var).filter(|_| depth < DEEPEST) {
                    Some(&(a, b, by)) => {
                        pending.extend([(a, sign, depth + 1), (b, sign * by, depth + 1)]);
                    }
                    None => *multiples.entry(var).or_default() += sign,
                },
            }
        }
        let is_natural =
            |(var, &k): (&Var, &i64)| k == 0 || k > 0 && self.loop_indices.contains(var);
        u32::try_from(constant).is_ok() && multiples.iter().all(is_natural)
    }
}

/// How many places in a row a view covers along one axis of its source, if that is how it moves there.
fn span(view: &View, source: usize) -> Option<Atom> {
    let moves = |axis: &&Axis| axis.steps.iter().any(|step| usize::from(step.0) == source);
    match view.axes.iter().filter(moves).collect::<Vec<_>>()[..] {
        [] => Some(Atom::i64(1)),
        [axis] => (*axis == Axis::along(source, axis.extent)).then_some(axis.extent),
        _ => None,
    }
}

/// Emits a loop in place of the update.
fn write_in_parts(builder: &mut Builder, build: Stmt, update: Stmt) {
    let (Op::Build { extent, shapes, element }, Op::UpdateView { array, mut view, .. }) =
        (build.op, update.op)
    else {
        unreachable!("those were matched")
    };
    builder.site = build.site.clone();
    let (along, is_vector) = (usize::from(view.axes[0].steps[0].0), view.axes.len() == 1);
    let (mut rows, mut count) = (Atom::i64(1), extent);
    if !is_vector {
        let fitting = shapes[0].iter().fold(Atom::i64(BLOCK_ELEMENTS), |room, &extent| {
            let extent = builder.binary(Max, extent, Atom::i64(1));
            builder.binary(Div, room, extent)
        });
        rows = builder.binary(Max, fitting, Atom::i64(LEAST_ROWS));
        count = contract::divide_up(builder, extent, rows);
    }
    let body = builder.body([array.ty(), Type::I64], |builder, params| {
        let (state, first) = (params[0], builder.mul(params[1], rows));
        let at = |builder: &mut Builder, index: Atom| {
            let names = izip!([Some(element.params[0]), array.as_var()], [index, state]);
            let mut names = names.filter_map(|(var, atom)| Some((var?, atom))).collect();
            builder.inline_with(&element, &mut names)
        };
        view.origin[along] = builder.add(view.origin[along], first);
        if is_vector {
            let value = at(builder, first)[0];
            return builder.emit(Op::Update { array: state, indices: view.origin, value });
        }
        let left = builder.sub(extent, first);
        view.axes[0].extent = builder.binary(Min, rows, left);
        let value = builder.build(view.axes[0].extent, shapes, |builder, offset| {
            let index = builder.add(first, offset);
            at(builder, index)
        })[0];
        builder.emit(Op::UpdateView { array: state, view, value })
    });
    let op = Op::Loop { start: vec![array], form: LoopForm::For(count), body };
    let after = [build.after, update.after].concat();
    builder.push(Stmt { results: update.results, op, after, site: build.site });
}
