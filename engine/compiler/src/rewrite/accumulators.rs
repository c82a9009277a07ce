//! Turns accumulators back into plain arrays and sums, which fuse and use lanes.
//!
//! Additions commute, so the sum in an accumulator is the sum of what each statement adds. A loop
//! over the whole first axis that adds only at its own index builds its share directly.

use std::mem;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::nature;
use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Order, Prim, Scalar, Stmt, Var};

pub fn remove(builder: &mut Builder, function: &mut Body) -> bool {
    if !nature::contains(function, |op| matches!(op, Op::Open(_))) {
        return false;
    }
    let mut zeros = FxHashMap::default();
    find_zeros(function, &mut zeros);
    nature::inside_out(function, &mut |body| {
        let opens = body.stmts.iter().any(|stmt| matches!(stmt.op, Op::Open(_)));
        opens && remove_in(builder, body, &zeros)
    })
}

/// An array that was built of zeros.
pub struct Zeros {
    pub shape: Vec<Atom>,
    pub after: Vec<Var>,
}

pub fn find_zeros(body: &Body, zeros: &mut FxHashMap<Var, Zeros>) {
    for stmt in &body.stmts {
        stmt.op.bodies().for_each(|body| find_zeros(body, zeros));
        let Op::Build { extent, shapes, element } = &stmt.op else { continue };
        for (&result, shape, item) in itertools::izip!(&stmt.results, shapes, &element.results) {
            let is_zero = match item {
                Atom::Const(value) => !value.to_bool(),
                Atom::Var(row) => zeros.contains_key(row),
            };
            if is_zero {
                zeros.insert(
                    result,
                    Zeros { shape: [&[*extent], &shape[..]].concat(), after: stmt.after.clone() },
                );
            }
        }
    }
}

/// An accumulator that may go.
struct Removal<'a> {
    start: Atom,
    zeros: Option<&'a Zeros>,
    shares: Vec<Atom>,
}

fn remove_in(builder: &mut Builder, body: &mut Body, zeros: &FxHashMap<Var, Zeros>) -> bool {
    let mut removals: FxHashMap<Var, Removal<'_>> = FxHashMap::default();
    for stmt in &body.stmts {
        if let Op::Open(start @ Atom::Var(array)) = stmt.op {
            removals.insert(
                stmt.results[0],
                Removal { start, zeros: zeros.get(&array), shares: Vec::new() },
            );
        }
        for accumulator in mentioned(stmt) {
            if removals
                .get(&accumulator)
                .is_some_and(|removal| !has_plain_share(stmt, accumulator, removal))
            {
                removals.remove(&accumulator);
            }
        }
    }
    builder.begin();
    for mut stmt in mem::take(&mut body.stmts) {
        builder.site = stmt.site.clone();
        match stmt.op {
            Op::Open(_) if removals.contains_key(&stmt.results[0]) => continue,
            Op::Accumulate { accumulator: Atom::Var(var), value, .. }
                if removals.contains_key(&var) =>
            {
                let share = builder.guarded(value, &stmt.after);
                removals.entry(var).and_modify(|removal| removal.shares.push(share));
                continue;
            }
            Op::Close(Atom::Var(var)) if removals.contains_key(&var) => {
                stmt.op = Op::Copy(total(builder, &removals[&var]));
            }
            _ => {
                for accumulator in mentioned(&stmt) {
                    if let Some(Removal { zeros: Some(zeros), shares, .. }) =
                        removals.get_mut(&accumulator)
                    {
                        shares.push(build_share(builder, &mut stmt, accumulator, zeros));
                    }
                }
            }
        }
        builder.push(stmt);
    }
    body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
    !removals.is_empty()
}

pub fn mentioned(stmt: &Stmt) -> Vec<Var> {
    let mut accumulators = Vec::new();
    stmt.for_each_use(&mut |var| accumulators.extend(var.ty.is_accumulator().then_some(var)));
    accumulators.into_iter().unique().collect()
}

/// Shares cost as much as the whole array. So do zeros, but another start may have cost nothing.
fn has_plain_share(stmt: &Stmt, accumulator: Var, removal: &Removal<'_>) -> bool {
    let (extent, element) = match &stmt.op {
        Op::Close(_) => return true,
        Op::Accumulate { indices, .. } => return indices.is_empty() && removal.zeros.is_some(),
        Op::Build { extent, element, .. } => (extent, element),
        Op::Reduce { extent, element, combine, .. } if *combine == Body::default() => {
            (extent, element)
        }
        _ => return false,
    };
    removal.zeros.is_some_and(|zeros| zeros.shape[0] == *extent)
        && adds_only_at(element, accumulator, element.params[0])
}

/// Whether the body only adds to the accumulator at this first index, and in ways that can be summed.
fn adds_only_at(body: &Body, accumulator: Var, index: Var) -> bool {
    let is_absent =
        |body: &Body| body.stmts.iter().all(|stmt| !mentioned(stmt).contains(&accumulator));
    body.stmts.iter().all(|stmt| match &stmt.op {
        Op::Accumulate { accumulator: target, indices, .. } => {
            *target != accumulator.into() || indices.first() == Some(&index.into())
        }
        Op::Reduce { element, combine, .. } => {
            adds_only_at(element, accumulator, index) && is_absent(combine)
        }
        op if op.bodies().next().is_some()
            && (accumulator.ty.rank() > 1 || matches!(op, Op::Branch { .. })) =>
        {
            op.bodies().all(|body| adds_only_at(body, accumulator, index))
        }
        _ => !mentioned(stmt).contains(&accumulator),
    })
}

/// Makes the loop a `build` with one more result: what it added.
fn build_share(builder: &mut Builder, stmt: &mut Stmt, accumulator: Var, zeros: &Zeros) -> Atom {
    let mut element = mem::take(nature::first_body(&mut stmt.op));
    let (extent, row_shape) = (zeros.shape[0], &zeros.shape[1..]);
    let item = match row_shape.is_empty() {
        true => sum_of_additions(builder, &mut element, accumulator),
        false => row_of_additions(builder, &mut element, accumulator, row_shape),
    };
    element.results.push(item);
    let mut shapes =
        if let Op::Build { shapes, .. } = &mut stmt.op { mem::take(shapes) } else { Vec::new() };
    shapes.push(row_shape.to_vec());
    stmt.op = Op::Build { extent, shapes, element };
    stmt.after.extend(&zeros.after);
    let share = builder.fresh(item.ty().stacked());
    stmt.results.push(share);
    share.into()
}

/// Gives the body an accumulator of its own, for one row.
fn row_of_additions(builder: &mut Builder, body: &mut Body, whole: Var, shape: &[Atom]) -> Atom {
    builder.begin();
    let start = builder.zeros(whole.ty.prim(), shape);
    let row = builder.value(Op::Open(start));
    nature::inside_out(body, &mut |body| {
        for stmt in &mut body.stmts {
            if let Op::Accumulate { accumulator, indices, .. } = &mut stmt.op
                && *accumulator == whole.into()
            {
                *accumulator = row;
                indices.remove(0);
            }
        }
        true
    });
    body.stmts.drain(..).for_each(|stmt| builder.push(stmt));
    let sum = builder.value(Op::Close(row));
    body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
    sum
}

/// Takes the additions to one element out of the body, which computes their sum instead.
fn sum_of_additions(builder: &mut Builder, body: &mut Body, target: Var) -> Atom {
    let prim = target.ty.prim();
    let zero = Atom::Const(Scalar::zero(prim));
    let mut terms = Vec::new();
    builder.begin();
    for mut stmt in mem::take(&mut body.stmts) {
        if let Op::Accumulate { accumulator, value, .. } = stmt.op
            && accumulator == target.into()
        {
            terms.push(builder.guarded(value, &stmt.after));
            continue;
        }
        if mentioned(&stmt).contains(&target) {
            let arms = if matches!(stmt.op, Op::Branch { .. }) { 2 } else { 1 };
            for arm in stmt.op.bodies_mut().take(arms) {
                let term = sum_of_additions(builder, arm, target);
                arm.results.push(term);
            }
            add_sum_field(builder, &mut stmt.op, zero);
            let term = builder.fresh(zero.ty());
            stmt.results.push(term);
            terms.push(term.into());
        }
        builder.push(stmt);
    }
    let sum = terms
        .into_iter()
        .reduce(|sum, term| builder.binary(addition(prim), sum, term))
        .unwrap_or(zero);
    body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
    sum
}

/// Has a `reduce` sum the last result of its element.
fn add_sum_field(builder: &mut Builder, op: &mut Op, zero: Atom) {
    let Op::Reduce { start, combine, order, .. } = op else { return };
    let [state, element, sum] = [(); 3].map(|()| builder.fresh(zero.ty()));
    let op = Op::Binary(addition(zero.ty().prim()), state.into(), element.into());
    combine.stmts.push(Stmt {
        results: vec![sum],
        op,
        after: Vec::new(),
        site: builder.site.clone(),
    });
    combine.params.insert(start.len(), state);
    combine.params.push(element);
    combine.results.push(sum.into());
    start.push(zero);
    if start.len() == 1 && combine.params.len() == 2 {
        *order = Order::Commutative;
    }
}

fn addition(prim: Prim) -> BinaryOp {
    if prim == Prim::Bool { BinaryOp::Or } else { BinaryOp::Add }
}

fn total(builder: &mut Builder, removal: &Removal<'_>) -> Atom {
    let (Some(zeros), [first, rest @ ..]) = (removal.zeros, &removal.shares[..]) else {
        return removal.start;
    };
    if rest.is_empty() {
        return *first;
    }
    let extent = builder.guarded(zeros.shape[0], &zeros.after);
    builder.tabulate(&[&[extent], &zeros.shape[1..]].concat(), &mut |builder, at| {
        let start = builder.index(*first, at);
        rest.iter().fold(start, |sum, &share| {
            let term = builder.index(share, at);
            builder.binary(addition(first.ty().prim()), sum, term)
        })
    })
}
