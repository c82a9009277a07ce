//! Runs light reductions of one array side by side, where one of them must run in order anyway.
//!
//! Each step of such a loop waits for the last, so a second one's steps fit in those waits, and the array
//! is read once.

use std::mem;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::survey::Survey;
use super::{Fusions, join};
use crate::ir::{Body, Op, Order, Stmt, Var};
use crate::rewrite::nature::{self, Roots};

/// Past this much work in a step, the joint state no longer fits in registers.
const MOST_COST: usize = 56;

/// The latest reduction, which the next may take in.
struct Waiting {
    position: usize,
    /// The first statement that it must stay ahead of.
    deadline: usize,
}

pub fn abreast(function: &mut Body, fusions: &mut Fusions) -> bool {
    let roots = Roots::new(function);
    nature::inside_out(function, &mut |body| {
        let is_host = |stmt: &Stmt| cost(stmt).is_some() && is_in_order(stmt);
        body.stmts.iter().any(is_host) && join_all(body, &roots, fusions)
    })
}

fn join_all(body: &mut Body, roots: &Roots, fusions: &mut Fusions) -> bool {
    let survey = Survey::new(body, roots);
    let mut stmts = mem::take(&mut body.stmts).into_iter().map(Some).collect_vec();
    let (count, mut waiting) = (stmts.len(), None::<Waiting>);
    for position in 0..count {
        let (earlier, [Some(second), ..]) = stmts.split_at_mut(position) else { continue };
        if cost(second).is_none() {
            continue;
        }
        let first_use = survey.uses[position].first().map_or(usize::MAX, |it| it.position);
        let mut deadline = survey.traits(second, position, roots).deadline.min(first_use);
        if let Some(it) = waiting.filter(|it| it.deadline > position)
            && let Some(first) =
                earlier[it.position].take_if(|first| belong_together(first, second))
        {
            fusions.note(&first.site, &second.site);
            join(first, second);
            if let Op::Reduce { order, .. } = &mut second.op {
                *order = Order::Sequential;
            }
            deadline = deadline.min(it.deadline);
        }
        waiting = Some(Waiting { position, deadline });
    }
    body.stmts = stmts.into_iter().flatten().collect();
    body.stmts.len() < count
}

fn belong_together(first: &Stmt, second: &Stmt) -> bool {
    let extent = |stmt: &Stmt| nature::counted(&stmt.op).map(|(extent, _)| extent);
    let arrays = |stmt: &Stmt| -> FxHashSet<Var> {
        stmt.free_vars().into_iter().filter(|var| var.ty.rank() > 0).collect()
    };
    (is_in_order(first) || is_in_order(second))
        && extent(first) == extent(second)
        && [first, second].into_iter().filter_map(cost).sum::<usize>() <= MOST_COST
        && !arrays(first).is_disjoint(&arrays(second))
}

fn is_in_order(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Reduce { order: Order::Sequential, .. })
}

/// That of a step, for a light reduction that takes its elements one by one.
fn cost(stmt: &Stmt) -> Option<usize> {
    let calls = || stmt.op.bodies().any(|body| nature::contains(body, Op::calls_library));
    nature::light_reduction(stmt).filter(|_| !nature::can_fail(&stmt.op) && !calls())
}
