//! Joins a light scan with the loop that reads it in step, as one fold that runs in order.
//!
//! Threads would gain little on such a pair, which waits for memory: they pass twice over the scan's
//! array, and the reader once more. The one fold never stores it.

use std::mem;

use itertools::{Itertools, izip};

use super::survey::Survey;
use super::{Fusions, has_one_consumer_in_step, take_items};
use crate::ir::{Atom, Body, Builder, Op, Order, Scalar, Stmt, Substitution};
use crate::rewrite::nature::{self, COSTLY, Roots, copy};

/// The most that a step of both may cost. Past that, lanes and threads gain more.
const HEAVIEST_STEP: usize = 24;

pub fn chain(builder: &mut Builder, function: &mut Body, fusions: &mut Fusions) -> bool {
    let roots = Roots::new(function);
    nature::inside_out(function, &mut |body| {
        body.stmts.iter().any(is_scan) && chain_body(builder, body, &roots, fusions)
    })
}

fn is_scan(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Scan { .. })
}

fn chain_body(
    builder: &mut Builder,
    body: &mut Body,
    roots: &Roots,
    fusions: &mut Fusions,
) -> bool {
    let survey = Survey::new(body, roots);
    let mut stmts = mem::take(&mut body.stmts).into_iter().map(Some).collect_vec();
    let mut joined = vec![false; stmts.len()];
    for (position, uses) in survey.uses.iter().enumerate() {
        let Some(at) = uses.first().map(|read| read.position) else { continue };
        if !has_one_consumer_in_step(uses) || joined[position] || joined[at] {
            continue;
        }
        let Ok([slot, Some(reader)]) = stmts.get_disjoint_mut([position, at]) else { continue };
        let suits = |scan: &mut Stmt| {
            is_scan(scan)
                && step_cost(scan).saturating_add(step_cost(reader)) <= HEAVIEST_STEP
                && survey.traits(scan, position, roots).deadline > at
        };
        if let Some(scan) = slot.take_if(suits) {
            fusions.note(&scan.site, &reader.site);
            join(builder, scan, reader);
            joined[at] = true;
        }
    }
    body.stmts = stmts.into_iter().flatten().collect();
    joined.contains(&true)
}

/// As high as can be, unless it's a map or a fold of scalars with nothing costly in it.
fn step_cost(stmt: &Stmt) -> usize {
    let is_scalar = |body: &Body| body.results.iter().all(|result| result.ty().rank() == 0);
    let is_costly = |op: &Op| nature::cost(op) >= COSTLY;
    let is_plain = matches!(stmt.op, Op::Build { .. } | Op::Reduce { .. } | Op::Scan { .. })
        && stmt.op.bodies().all(|body| is_scalar(body) && !nature::contains(body, is_costly));
    if is_plain { stmt.op.bodies().map(nature::body_cost).sum() } else { usize::MAX }
}

/// The reader becomes a fold whose state is the scan's and then its own. A map's is its last element.
fn join(builder: &mut Builder, mut scan: Stmt, reader: &mut Stmt) {
    let Op::Scan { extent, element, start, combine, .. } = &mut scan.op else {
        unreachable!("the caller matched a scan")
    };
    let (mut element, mut start, mut step) =
        (mem::take(element), mem::take(start), mem::take(combine));
    let states: Substitution = izip!(scan.results.iter().copied(), step.results.clone()).collect();
    let mut reading = mem::take(nature::first_body(&mut reader.op));
    take_items(&mut reading, &states);
    element.results.push(element.params[0].into());
    step.params.append(&mut reading.params);
    step.stmts.append(&mut reading.stmts);

    let fields = start.len();
    let own_state = match &mut reader.op {
        Op::Reduce { start: own_start, combine, .. }
        | Op::Scan { start: own_start, combine, .. } => {
            let Body { params: mut state, stmts, results } = mem::take(combine);
            let items = izip!(state.split_off(own_start.len()), reading.results);
            start.append(own_start);
            let name = |(item, value)| Stmt { after: Vec::new(), ..copy(reader, item, value) };
            step.stmts.extend(items.map(name).chain(stmts));
            step.results.extend(results);
            state
        }
        _ => {
            let types = reading.result_types();
            start.extend(types.iter().map(|ty| Atom::from(Scalar::zero(ty.prim()))));
            step.results.append(&mut reading.results);
            builder.fresh_all(types)
        }
    };
    step.params.splice(fields..fields, own_state);

    let (extent, combine, order) = (*extent, step, Order::Sequential);
    if matches!(reader.op, Op::Reduce { .. }) {
        scan.results = builder.fresh_all(start[..fields].iter().map(|first| first.ty()));
        reader.op = Op::Reduce { extent, element, start, combine, order };
    } else {
        reader.op = Op::Scan { extent, element, start, combine, order };
    }
    reader.results.splice(..0, scan.results);
    reader.after.append(&mut scan.after);
}
