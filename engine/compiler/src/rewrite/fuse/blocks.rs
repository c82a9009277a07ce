//! Cuts a filter's two passes into blocks that threads can share.
//!
//! The pass that counts then keeps the counts ahead of each block. From those, each block can write its
//! own elements, provided that no place is written twice.

use itertools::{Itertools, izip};

use super::runs::{Form, runs};
use crate::ir::BinaryOp::{And, Eq, Le, Max, Min, Or, Quot, Shr};
use crate::ir::{Atom, Builder, LoopForm, Op, Order, Prim, Stmt, Substitution, Type, Var};
use crate::rewrite::nature;

/// A block is a quarter of the loop, within these bounds.
const SHORTEST: i64 = 64;
const LONGEST: i64 = 8192;

/// A field of the writing loop's state, and the result of the earlier reduction that gives its last value.
pub struct Counter {
    pub field: usize,
    pub total: Var,
}

/// Adds a chain that ends in a scatter to the statements before it, in blocks if it can be.
pub fn push_in_blocks(
    builder: &mut Builder,
    stmts: &mut Vec<Stmt>,
    chain: Stmt,
    counters: &[Counter],
) {
    match find_runs(&chain, counters) {
        Some(runs) => {
            builder.site = chain.site.clone();
            let starts = counters.iter().map(|it| count_in_blocks(builder, stmts, it.total));
            let starts = starts.collect_vec();
            builder.begin();
            write_in_blocks(builder, chain, counters, &starts, &runs);
            stmts.extend(builder.end(Vec::new(), Vec::new()).stmts);
        }
        None => stmts.push(chain),
    }
}

fn find_runs(chain: &Stmt, counters: &[Counter]) -> Option<Vec<Form>> {
    let Op::Loop { form: LoopForm::For(extent), body, .. } = &chain.op else { return None };
    let Op::Branch { then, .. } = &body.stmts.last()?.op else { return None };
    let Op::Update { indices, .. } = &then.stmts.first()?.op else { return None };
    let &[place] = &indices[..] else { return None };
    extent.as_const().is_none_or(|extent| extent.to_i64() > LONGEST).then_some(())?;
    runs(body, &counters.iter().map(|it| it.field).collect_vec(), place)
}

/// The length of a block, and how many there are.
fn divide(builder: &mut Builder, extent: Atom) -> [Atom; 2] {
    let quarter = builder.binary(Shr, extent, Atom::i64(2));
    let length = builder.add(quarter, Atom::i64(SHORTEST));
    let length = builder.binary(And, length, Atom::i64(-SHORTEST));
    let length = builder.binary(Min, length, Atom::i64(LONGEST));
    let whole = builder.binary(Quot, extent, length);
    [length, builder.add(whole, Atom::i64(1))]
}

/// The first index of a block, and how many it has. Block -1 has none.
fn bounds(builder: &mut Builder, block: Atom, length: Atom, extent: Atom) -> [Atom; 2] {
    let first = builder.mul(block, length);
    let end = builder.add(first, length);
    let (first, end) = (builder.binary(Max, first, Atom::i64(0)), builder.binary(Min, end, extent));
    let count = builder.sub(end, first);
    [first, builder.binary(Min, count, length)]
}

/// Gives the array of a total's values ahead of each block, and after the last. The reduction becomes a scan
/// of blocks, unless that was done for another of its fields.
fn count_in_blocks(builder: &mut Builder, stmts: &mut Vec<Stmt>, total: Var) -> Atom {
    let at = stmts.iter().rposition(|it| it.results.contains(&total)).expect("it comes earlier");
    let stmt = stmts[at].clone();
    let (extent, element, start, combine, order) = match stmt.op {
        Op::Reduce { extent, element, start, combine, order } => {
            (extent, element, start, combine, order)
        }
        Op::Index { array, .. } => return array,
        _ => unreachable!("a total is a reduction, or the end of a scan"),
    };
    builder.begin();
    let [length, blocks] = divide(builder, extent);
    let element = builder.body([Type::I64], |builder, next| {
        let block = builder.sub(next[0], Atom::i64(1));
        let [first, extent] = bounds(builder, block, length, extent);
        let element = builder.body([Type::I64], |builder, done| {
            let index = builder.add(first, done[0]);
            builder.inline(&element, &[index])
        });
        let start = nature::identities(&combine).expect("a total is commutative in each field");
        let types = combine.params.iter().map(|param| param.ty);
        let combine = builder.body(types, |builder, params| builder.inline(&combine, params));
        builder.emit(Op::Reduce { extent, element, start, combine, order })
    });
    let extent = builder.add(blocks, Atom::i64(1));
    let arrays =
        builder.emit_after(Op::Scan { extent, element, start, combine, order }, &stmt.after);
    for (&result, &array) in izip!(&stmt.results, &arrays) {
        let (op, site) = (Op::Index { array, indices: vec![blocks] }, stmt.site.clone());
        builder.push(Stmt { results: vec![result], op, after: stmt.after.clone(), site });
    }
    stmts.splice(at..=at, builder.end(Vec::new(), Vec::new()).stmts);
    count_in_blocks(builder, stmts, total)
}

fn write_in_blocks(
    builder: &mut Builder,
    mut chain: Stmt,
    counters: &[Counter],
    starts: &[Atom],
    runs: &[Form],
) {
    let Op::Loop { start, form: LoopForm::For(extent), body } = chain.op else {
        unreachable!("the chain has runs")
    };
    let index = body.params[start.len()];
    let firsts = counters.iter().map(|it| (body.params[it.field], start[it.field]));
    let lasts = counters.iter().map(|it| (body.params[it.field], it.total.into()));
    let is_apart = are_apart(
        builder,
        runs,
        &firsts.chain([(index, Atom::i64(0))]).collect(),
        &lasts.chain([(index, extent)]).collect(),
    );
    let [length, blocks] = divide(builder, extent);
    let length = builder.select(is_apart, length, extent);
    let blocks = builder.select(is_apart, blocks, Atom::i64(1));

    let scalars = start.iter().take_while(|field| field.ty().rank() == 0).count();
    let types = start.iter().map(|field| field.ty()).chain([Type::I64]).collect_vec();
    let combine = builder.body(types[scalars..].iter().copied(), |builder, params| {
        let (&block, targets) = params.split_last().expect("the block is last");
        let mut start = [&start[..scalars], targets].concat();
        for (counter, &values) in izip!(counters, starts) {
            start[counter.field] = builder.index(values, &[block]);
        }
        let [first, count] = bounds(builder, block, length, extent);
        let body = builder.body(types.iter().copied(), |builder, params| {
            let index = builder.add(first, params[start.len()]);
            builder.inline(&body, &[&params[..start.len()], &[index]].concat())
        });
        builder.emit(Op::Loop { start, form: LoopForm::For(count), body }).split_off(scalars)
    });
    let (element, start) =
        (builder.body([Type::I64], |_, it| it.to_vec()), start[scalars..].to_vec());
    chain.op = Op::Reduce { extent: blocks, element, start, combine, order: Order::Disjoint };
    chain.results.drain(..scalars);
    builder.push(chain);
}

/// Whether no two runs share a place, given the counters before the loop and after it.
fn are_apart(
    builder: &mut Builder,
    runs: &[Form],
    before: &Substitution,
    after: &Substitution,
) -> Atom {
    let spans = runs.iter().map(|run| {
        let ends = [before, after].map(|values| run.emit(builder, values));
        let [start, end] = ends.map(|it| builder.convert(Prim::U64, it));
        (start, builder.sub(end, start))
    });
    let spans = spans.collect_vec();
    let tests = spans.iter().permutations(2).map(|pair| {
        let (&(start, length), &(other, other_length)) = (pair[0], pair[1]);
        let distance = builder.sub(other, start);
        let is_clear = builder.binary(Le, length, distance);
        let is_empty = builder.binary(Eq, other_length, Atom::number(Prim::U64, 0.0));
        builder.binary(Or, is_clear, is_empty)
    });
    let tests = tests.collect_vec();
    builder.all(tests)
}
