//! Computes the elements of a `build` where they're read, so that the array is never stored.
//!
//! Elements are pure, so they may be computed later, but never after an update of something that
//! they read: that would keep the old array alive, and make the update a copy.

mod abreast;
mod account;
mod blocks;
mod in_order;
mod layouts;
mod runs;
mod scans;
mod serial;
mod survey;

use std::mem;
use std::rc::Rc;

pub use abreast::abreast;
pub use account::{Fusions, reasons_to_store};
use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;
pub use scans::chain;
use serial::{Serial, outermost_arrays};
use survey::{Survey, Traits, Use};

use super::nature::{self, Roots, copy};
use crate::ir::{Atom, Body, Builder, Op, Stmt, Substitution, Var};

/// An element that costs no more than this is cheaper to compute for a few readers than to store.
const LIGHT: usize = 6;
const FEW_READS: usize = 4;
/// The cost of the largest element that is copied to a read, so that a long chain stays linear.
const HEAVIEST: usize = 1000;

pub fn fuse(builder: &mut Builder, function: &mut Body, fusions: &mut Fusions) -> bool {
    let (roots, outermost) = (Roots::new(function), outermost_arrays(function));
    nature::inside_out(function, &mut |body| {
        body.stmts.iter().any(|stmt| is_build(stmt) || layouts::copies(&stmt.op, &roots))
            && fuse_body(builder, body, &roots, &Serial::new(body, &outermost), fusions)
    })
}

/// Joins independent loops that read one `build` in step, so that it has one consumer to fuse with.
pub fn merge(function: &mut Body, fusions: &mut Fusions) -> bool {
    let roots = Roots::new(function);
    nature::inside_out(function, &mut |body| {
        body.stmts.iter().any(is_build) && merge_body(body, &roots, fusions)
    })
}

fn is_build(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Build { .. })
}

/// The builds that have been taken out, to be computed in one later statement.
#[derive(Default)]
struct Arrivals {
    /// At the top of its loop.
    in_step: Vec<Stmt>,
    /// At each read, by the array that is read.
    at_reads: FxHashMap<Var, Rc<Stmt>>,
    traits: Vec<Traits>,
}

fn fuse_body(
    builder: &mut Builder,
    body: &mut Body,
    roots: &Roots,
    serial: &Serial<'_>,
    fusions: &mut Fusions,
) -> bool {
    let survey = Survey::new(body, roots);
    let mut arrivals: FxHashMap<usize, Arrivals> = FxHashMap::default();
    let mut changed = false;
    for (position, mut stmt) in mem::take(&mut body.stmts).into_iter().enumerate() {
        let uses = &survey.uses[position];
        let is_copy = layouts::copies(&stmt.op, roots) && layouts::has_few_reads(&stmt.op, uses);
        let may_move = is_copy || is_build(&stmt) && !serial.holds_back(&stmt, uses);
        let mut traits = may_move.then(|| survey.traits(&stmt, position, roots));
        let mut here = Body::default();
        if let Some(arrived) = arrivals.remove(&position) {
            arrived
                .traits
                .into_iter()
                .for_each(|more| traits.iter_mut().for_each(|own| own.absorb(more)));
            let producers = arrived.in_step.iter().chain(arrived.at_reads.values().map(Rc::as_ref));
            producers.for_each(|producer| fusions.note(&producer.site, &stmt.site));
            here.stmts.push(stmt);
            if !arrived.at_reads.is_empty() {
                compute_at_reads(builder, &mut here, &arrived.at_reads);
            }
            stmt = here.stmts.pop().expect("a read leaves a statement");
            compute_in_step(&mut stmt, arrived.in_step);
            body.stmts.append(&mut here.stmts);
            changed = true;
        }
        match traits
            .filter(|traits| uses.last().is_some_and(|last| last.position < traits.deadline))
        {
            Some(traits) if has_one_consumer_in_step(uses) => {
                let arrival = arrivals.entry(uses[0].position).or_default();
                arrival.in_step.push(stmt);
                arrival.traits.push(traits);
            }
            Some(traits) if is_copy || suits_its_reads(uses, traits) => {
                let stmt = Rc::new(if is_copy { layouts::as_build(builder, stmt) } else { stmt });
                for read in uses {
                    let arrival = arrivals.entry(read.position).or_default();
                    arrival
                        .at_reads
                        .extend(stmt.results.iter().map(|&result| (result, stmt.clone())));
                    arrival.traits.push(traits);
                }
            }
            _ => body.stmts.push(stmt),
        }
    }
    changed
}

/// The consumer then computes each element once and in order, just as the build did.
fn has_one_consumer_in_step(uses: &[Use]) -> bool {
    uses.iter().all(|read| read.is_aligned && read.position == uses[0].position)
}

/// Elements that nobody reads are then skipped, so they must have no checks and no effects.
fn suits_its_reads(uses: &[Use], traits: Traits) -> bool {
    let most = if traits.cost <= LIGHT { FEW_READS } else { usize::from(traits.cost <= HEAVIEST) };
    !traits.is_strict && uses.len() <= most && uses.iter().all(|read| read.is_once)
}

/// Makes a read of `array[i, rest..]` one of `item[rest..]`.
fn redirect(read: &mut Op, item: Atom) {
    let Op::Index { indices, .. } = read else { unreachable!("only reads are fused") };
    *read = match indices.split_off(1) {
        indices if indices.is_empty() => Op::Copy(item),
        indices => Op::Index { array: item, indices },
    };
}

fn compute_in_step(consumer: &mut Stmt, mut producers: Vec<Stmt>) {
    let mut items = Substitution::default();
    for producer in &mut producers {
        let results = mem::take(&mut nature::first_body(&mut producer.op).results);
        items.extend(izip!(producer.results.iter().copied(), results));
    }
    if !items.is_empty() {
        take_items(nature::first_body(&mut consumer.op), &items);
    }
    producers.into_iter().rev().for_each(|producer| run_first(consumer, producer));
}

/// Has an element take, in place of each read of one of these arrays, that array's item.
fn take_items(element: &mut Body, items: &Substitution) {
    take_items_at(element, items, |_| true);
}

fn take_items_at(body: &mut Body, items: &Substitution, is_wanted: impl Fn(Atom) -> bool) {
    nature::inside_out(body, &mut |body| {
        for stmt in &mut body.stmts {
            if let Op::Index { array: Atom::Var(array), indices } = &stmt.op
                && let Some(&item) = items.get(array).filter(|_| is_wanted(indices[0]))
            {
                redirect(&mut stmt.op, item);
            }
        }
        true
    });
}

/// Puts one loop's element, with its results, ahead of another's. The first's statements stay where
/// they are in memory, so that fusing a long chain takes linear time.
fn run_first(second: &mut Stmt, mut first: Stmt) {
    let mut element = mem::take(nature::first_body(&mut first.op));
    let later = nature::first_body(&mut second.op);
    element.stmts.push(Stmt {
        after: Vec::new(),
        ..copy(&first, later.params[0], element.params[0].into())
    });
    element.stmts.append(&mut later.stmts);
    element.results.append(&mut later.results);
    *later = element;
    first.after.append(&mut second.after);
    second.after = first.after;
}

fn compute_at_reads(builder: &mut Builder, body: &mut Body, producers: &FxHashMap<Var, Rc<Stmt>>) {
    nature::inside_out(body, &mut |body| {
        builder.begin();
        for mut stmt in mem::take(&mut body.stmts) {
            if let Op::Index { array: Atom::Var(array), indices } = &stmt.op
                && let Some(producer) = producers.get(array)
                && let Op::Build { element, .. } = &producer.op
            {
                stmt.after.extend(&producer.after);
                let mut names = Substitution::from_iter([(element.params[0], indices[0])]);
                for mut inner in element.stmts.iter().cloned() {
                    builder.rename(&mut inner, &mut names);
                    inner.after.extend(&stmt.after);
                    builder.push(inner);
                }
                let field = producer
                    .results
                    .iter()
                    .position(|result| result == array)
                    .expect("it's a result");
                redirect(&mut stmt.op, element.results[field].substituted(&names));
            }
            builder.push(stmt);
        }
        body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
        true
    });
}

fn merge_body(body: &mut Body, roots: &Roots, fusions: &mut Fusions) -> bool {
    let survey = Survey::new(body, roots);
    let mut stmts = mem::take(&mut body.stmts).into_iter().map(Some).collect_vec();
    let mut touched = vec![false; stmts.len()];
    for (position, uses) in survey.uses.iter().enumerate() {
        if !stmts[position].as_ref().is_some_and(is_build)
            || !uses.iter().all(|read| read.is_aligned)
        {
            continue;
        }
        let consumers = uses.iter().map(|read| read.position).dedup().collect_vec();
        let Some((&last, earlier @ [_, ..])) = consumers.split_last() else { continue };
        let may_move = |&at: &usize| match (&stmts[at], &stmts[last]) {
            (Some(first), Some(second)) if !touched[at] && !touched[last] => {
                are_alike(&first.op, &second.op)
                    && survey.uses[at].first().is_none_or(|read| read.position > last)
                    && survey.traits(first, at, roots).deadline > last
            }
            _ => false,
        };
        if earlier.iter().all(may_move) {
            for &at in earlier.iter().rev() {
                let first = stmts[at].take().expect("it's untouched");
                let second = stmts[last].as_mut().expect("it's untouched");
                fusions.note(&first.site, &second.site);
                join(first, second);
            }
            consumers.iter().for_each(|&at| touched[at] = true);
        }
    }
    body.stmts = stmts.into_iter().flatten().collect();
    touched.contains(&true)
}

fn are_alike(first: &Op, second: &Op) -> bool {
    match (first, second) {
        (Op::Build { .. }, Op::Build { .. }) => true,
        (Op::Reduce { order: a, .. }, Op::Reduce { order: b, .. })
        | (Op::Scan { order: a, .. }, Op::Scan { order: b, .. }) => a == b,
        _ => false,
    }
}

/// Gives the second operation the fields of the first, ahead of its own.
fn join(mut first: Stmt, second: &mut Stmt) {
    fn prepend<T>(front: &mut Vec<T>, back: &mut Vec<T>) {
        back.splice(..0, front.drain(..));
    }
    match (&mut first.op, &mut second.op) {
        (Op::Build { shapes: front, .. }, Op::Build { shapes: back, .. }) => prepend(front, back),
        (
            Op::Reduce { start: front, combine: a, .. } | Op::Scan { start: front, combine: a, .. },
            Op::Reduce { start: back, combine: b, .. } | Op::Scan { start: back, combine: b, .. },
        ) => {
            let (ours, theirs) = (a.params.split_at(front.len()), b.params.split_at(back.len()));
            b.params = [ours.0, theirs.0, ours.1, theirs.1].concat();
            prepend(&mut a.stmts, &mut b.stmts);
            prepend(&mut a.results, &mut b.results);
            prepend(front, back);
        }
        _ => unreachable!("only like operations are joined"),
    }
    prepend(&mut first.results, &mut second.results);
    run_first(second, first);
}
