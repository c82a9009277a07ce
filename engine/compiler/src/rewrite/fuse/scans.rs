//! Joins light scans with the loops that read them in step, as one loop that runs in order.
//!
//! Threads would gain little on such loops, which wait for memory: they pass twice over each scan's
//! array, and each reader once more. The one loop never stores it. A filter is the exception: it counts
//! first anyway, and so threads can share its [blocks](super::blocks).

use std::collections::BTreeSet;
use std::mem;

use itertools::{Itertools, izip};
use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::{Counter, push_in_blocks};
use super::serial::outermost_arrays;
use super::survey::{Survey, Use};
use super::{Fusions, in_order, is_build, take_items_at};
use crate::ir::{Atom, BinaryOp, Body, Builder, Graph, Op, Order, Stmt, Substitution, Var};
use crate::rewrite::nature::{self, COSTLY, Roots};

/// The most that a step may cost for each loop that is joined. Past that, lanes and threads gain more.
const STEP_COST: usize = 12;
const MOST_LINKS: usize = 12;

pub fn chain(builder: &mut Builder, function: &mut Body, fusions: &mut Fusions) -> bool {
    if !nature::contains(function, |op| matches!(op, Op::Scan { .. })) {
        return false;
    }
    let (roots, ends) = (Roots::new(function), Ends::new(function));
    let (outermost, mut used) = (outermost_arrays(function), FxHashSet::default());
    function.for_each_use(&mut |var| _ = used.insert(var));
    nature::inside_out(function, &mut |body| {
        if !body.stmts.iter().any(is_scan) {
            return false;
        }
        let chains = Chains::find(body, &roots, &ends);
        let spared = body.stmts.iter_mut().fold(false, |any, it| spare_floats(it, &used) | any);
        chains.join(builder, body, &ends, &outermost, fusions) | spared
    })
}

fn is_scan(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Scan { .. })
}

/// Has a scan run in order if a float of its state serves only to join chunks. That's the running
/// product of a linear recurrence, which soon becomes subnormal, and then very slow.
fn spare_floats(stmt: &mut Stmt, used: &FxHashSet<Var>) -> bool {
    let Op::Scan { element, combine, order: order @ Order::Associative, .. } = &mut stmt.op else {
        return false;
    };
    let mut needs = Graph::default();
    for inner in &combine.stmts {
        inner.for_each_use(&mut |var| inner.results.iter().for_each(|&it| needs.link(it, var)));
    }
    for (&state, next) in izip!(&combine.params, &combine.results) {
        next.as_var().into_iter().for_each(|next| needs.link(state, next));
    }
    let fields = || izip!(&stmt.results, combine.params.iter().copied());
    let needed = needs.reach(fields().filter(|it| used.contains(it.0)).map(|it| it.1));
    let spares = fields().any(|(_, state)| state.ty.prim().is_float() && !needed.contains(&state))
        && !nature::contains(element, nature::repeats);
    if spares {
        *order = Order::Sequential;
    }
    spares
}

/// For each variable that is one less than another, that other.
struct Ends(FxHashMap<Var, Atom>);

impl Ends {
    fn new(function: &Body) -> Ends {
        let mut ends = FxHashMap::default();
        function.for_each_stmt(&mut |stmt| match stmt.op {
            Op::Binary(BinaryOp::Add, a, b) if b == Atom::i64(-1) => {
                ends.insert(stmt.results[0], a);
            }
            _ => {}
        });
        Ends(ends)
    }

    fn is_last(&self, index: Atom, extent: Atom) -> bool {
        match index {
            Atom::Const(index) => extent == Atom::i64(index.to_i64().wrapping_add(1)),
            Atom::Var(index) => self.0.get(&index) == Some(&extent),
        }
    }
}

/// Statements are known by their positions.
#[derive(Default)]
struct Chains {
    /// Each under its last member, which is where it will run.
    members: FxHashMap<usize, BTreeSet<usize>>,
    last: FxHashMap<usize, usize>,
    /// The members whose arrays only other members read.
    inner: FxHashSet<usize>,
    /// The inner scans whose last state is wanted too, as a filter's count is. A reduction gives that.
    totalled: FxHashSet<usize>,
}

impl Chains {
    fn find(body: &Body, roots: &Roots, ends: &Ends) -> Chains {
        let (survey, mut chains) = (Survey::new(body, roots), Chains::default());
        for (position, stmt) in body.stmts.iter().enumerate().rev() {
            if (is_scan(stmt) || is_build(stmt)) && step_cost(stmt).is_some() {
                chains.extend(body, position, &survey, roots, ends);
            }
        }
        chains.members.retain(|_, members| {
            let costs = members.iter().filter_map(|&at| step_cost(&body.stmts[at]));
            costs.sum::<usize>() <= STEP_COST * members.len()
        });
        chains.last.retain(|_, last| chains.members.contains_key(last));
        chains
    }

    /// Makes one chain of this producer and those of its readers, if they can run together.
    fn extend(
        &mut self,
        body: &Body,
        position: usize,
        survey: &Survey,
        roots: &Roots,
        ends: &Ends,
    ) -> Option<()> {
        let stmt = &body.stmts[position];
        let (extent, _) = nature::counted(&stmt.op)?;
        let (in_step, others): (Vec<Use>, Vec<Use>) =
            survey.uses[position].iter().partition(|read| read.is_aligned);
        let has_exact_total = matches!(stmt.op, Op::Scan { order: Order::Commutative, .. })
            && stmt.results.iter().all(|result| !result.ty.prim().is_float());
        let is_total = |read: &Use| read.index.is_some_and(|index| ends.is_last(index, extent));
        others.iter().all(|read| has_exact_total && is_total(read)).then_some(())?;

        let mut members = BTreeSet::from([position]);
        for Use { position: reader, .. } in &in_step {
            step_cost(&body.stmts[*reader]).filter(|_| !self.totalled.contains(reader))?;
            match self.last.get(reader) {
                Some(last) => members.extend(&self.members[last]),
                None => _ = members.insert(*reader),
            }
        }
        let last = *members.last().filter(|&&last| last > position)?;
        // A build is no reason to run in order what needn't.
        let is_one_chain = self.members.get(&last).is_some_and(|it| it.len() + 1 == members.len());
        (members.len() <= MOST_LINKS && (is_scan(stmt) || is_one_chain)).then_some(())?;

        let gives_arrays = |at: usize| is_scan(&body.stmts[at]) || is_build(&body.stmts[at]);
        let outer =
            members.iter().copied().filter(|at| *at != position && !self.inner.contains(at));
        let can_wait = |at: usize| {
            survey.uses[at].iter().all(|it| {
                it.position > last
                    || it.is_aligned && gives_arrays(at) && members.contains(&it.position)
            })
        };
        let update = last + usize::from(!reads_its_targets(&body.stmts[last]));
        let keeps_order =
            |&at: &usize| survey.traits(&body.stmts[at], at, roots).deadline >= update;
        (outer.clone().map(gives_arrays).all_equal()
            && { outer }.all(can_wait)
            && members.range(..last).all(keeps_order))
        .then_some(())?;

        for &member in &members {
            self.members.remove(&member);
            self.last.insert(member, last);
        }
        self.members.insert(last, members);
        self.inner.insert(position);
        self.totalled.extend(others.first().map(|_| position));
        Some(())
    }

    fn join(
        self,
        builder: &mut Builder,
        body: &mut Body,
        ends: &Ends,
        outermost: &FxHashSet<Var>,
        fusions: &mut Fusions,
    ) -> bool {
        let mut waiting: FxHashMap<usize, Vec<in_order::Link>> = FxHashMap::default();
        let mut reductions = FxHashMap::default();
        for &at in self.totalled.iter().filter(|at| self.last.contains_key(at)).sorted() {
            let scan = &body.stmts[at];
            let (reduction, extent) = total(builder, scan);
            let totals = izip!(&scan.results, &reduction.results).map(|(&a, &b)| (a, b.into()));
            let totals: Substitution = totals.collect();
            take_items_at(body, &totals, |index| ends.is_last(index, extent));
            reductions.insert(at, reduction);
        }
        for (position, stmt) in mem::take(&mut body.stmts).into_iter().enumerate() {
            let Some(&last) = self.last.get(&position) else {
                body.stmts.push(stmt);
                continue;
            };
            let reduction = reductions.remove(&position);
            let totals = reduction.as_ref().map(|it| it.results.clone());
            body.stmts.extend(reduction);
            let links = waiting.entry(last).or_default();
            if position == last {
                links.iter().for_each(|link| fusions.note(&link.stmt.site, &stmt.site));
            }
            links.push(in_order::Link { stmt, is_inner: self.inner.contains(&position), totals });
            if position == last {
                let counters = counters(links, outermost);
                let chain = in_order::join(builder, mem::take(links));
                match counters {
                    Some(counters) => push_in_blocks(builder, &mut body.stmts, chain, &counters),
                    None => body.stmts.push(chain),
                }
            }
        }
        !self.members.is_empty()
    }
}

/// The fields of a chain's scans, if all have totals and serve only one outermost scatter.
fn counters(links: &[in_order::Link], outermost: &FxHashSet<Var>) -> Option<Vec<Counter>> {
    let (last, earlier) = links.split_last()?;
    let is_shareable = matches!(last.stmt.op, Op::Scatter { .. })
        && last.stmt.results.iter().all(|result| outermost.contains(result))
        && earlier.iter().all(|link| link.is_inner);
    let (mut counters, mut first) = (Vec::new(), 0);
    for link in earlier {
        if let Op::Scan { combine, .. } = &link.stmt.op {
            nature::identities(combine)?;
            let totals = izip!(first.., link.totals.as_ref()?);
            counters.extend(totals.map(|(field, &total)| Counter { field, total }));
        }
        first += link.stmt.results.len();
    }
    is_shareable.then_some(counters)
}

/// The reduction that gives a scan's last state, and its extent.
fn total(builder: &mut Builder, scan: &Stmt) -> (Stmt, Atom) {
    let Op::Scan { extent, element, start, combine, order } = scan.op.clone() else {
        unreachable!("only a scan has a total")
    };
    let results = builder.fresh_all(start.iter().map(|first| first.ty()));
    let op = Op::Reduce { extent, element, start, combine, order };
    let mut stmt = Stmt { results, op, after: scan.after.clone(), site: scan.site.clone() };
    builder.rename(&mut stmt, &mut Substitution::default());
    (stmt, extent)
}

/// Such a scatter writes to copies anyway, so others may read the originals beside it.
fn reads_its_targets(stmt: &Stmt) -> bool {
    let Op::Scatter { targets, element, .. } = &stmt.op else { return false };
    let read = element.free_vars();
    targets.iter().all(|target| target.as_var().is_some_and(|target| read.contains(&target)))
}

/// If it's a map, a fold or a scatter of scalars, with nothing costly in it.
fn step_cost(stmt: &Stmt) -> Option<usize> {
    let is_scalar = |body: &Body| body.results.iter().all(|result| result.ty().rank() == 0);
    let is_costly = |op: &Op| nature::cost(op) >= COSTLY;
    let is_plain = nature::elementwise(&stmt.op).is_some()
        && !matches!(stmt.op, Op::Scatter { combine: Some(_), .. })
        && stmt.op.bodies().all(|body| is_scalar(body) && !nature::contains(body, is_costly));
    is_plain.then(|| stmt.op.bodies().map(nature::body_cost).sum())
}
