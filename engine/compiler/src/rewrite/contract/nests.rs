//! Reorders the nests in which a matrix product hides: a batch of products inside the loop over their
//! rows, and a sum of outer products.
//!
//! Each proposes the nest with its loops interchanged, and keeps that only if it is a product. Nothing
//! that can fail is moved, so the order of the iterations is free.

use rustc_hash::FxHashSet;

use super::pattern::{self, ample_loop};
use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Order, Stmt, Substitution, Type, Var};
use crate::rewrite::nature::{self, for_each};

/// A loop, directly in another, each of whose iterations would be a product if it were the outer one.
pub struct Batch {
    position: usize,
    /// For one of its indices, the build of its elements at each of the outer loop's.
    rows: Stmt,
    pub columns: Atom,
}

pub fn find_batch(outer: &Stmt) -> Option<Batch> {
    let (extent, element) = ample_loop(&outer.op)?;
    element.stmts.iter().enumerate().find_map(|(position, stmt)| {
        let (count, member) = nature::elementwise(&stmt.op)?;
        let has_nest = |stmt: &Stmt| {
            ample_loop(&stmt.op)
                .is_some_and(|it| it.1.stmts.iter().any(|it| ample_loop(&it.op).is_some()))
        };
        let is_local = |var| {
            element.params[0] == var || element.stmts.iter().any(|it| it.results.contains(&var))
        };
        (member.stmts.iter().any(has_nest)
            && member.results.iter().all(|result| result.ty().rank() == 0)
            && !count.as_var().is_some_and(is_local)
            && is_pure(stmt))
        .then_some(())?;
        let stmts = [cheap_prefix(element, position)?, member.stmts.clone()].concat();
        let element =
            Body { params: element.params.clone(), stmts, results: member.results.clone() };
        let op = Op::Build { extent, shapes: vec![Vec::new(); member.results.len()], element };
        let rows = Stmt { results: Vec::new(), op, after: Vec::new(), site: stmt.site.clone() };
        Some(Batch { position, columns: pattern::find(&rows)?.columns, rows })
    })
}

impl Batch {
    /// Emits every element of the batch's loop, which then only reads them.
    pub fn take(mut self, builder: &mut Builder, outer: &mut Stmt) {
        let (rows, row) = nature::counted(&outer.op).expect("a batch is in a loop");
        let stmt = &mut nature::first_body(&mut outer.op).stmts[self.position];
        let (count, index) = nature::counted(&stmt.op).expect("a batch is a loop");
        let types = nature::first_body(&mut stmt.op).result_types();
        let element = builder.body([Type::I64], |builder, own| {
            builder.rename(&mut self.rows, &mut Substitution::from_iter([(index, own[0])]));
            self.rows.results = builder.fresh_all(types.iter().map(|ty| ty.stacked()));
            let results = self.rows.results.iter().map(|&result| result.into()).collect();
            super::take_products(builder, self.rows);
            results
        });
        let shapes = vec![vec![rows]; types.len()];
        let tables = builder.emit_after(Op::Build { extent: count, shapes, element }, &outer.after);
        *nature::first_body(&mut stmt.op) = builder.body([Type::I64], |builder, own| {
            tables.iter().map(|&table| builder.index(table, &[own[0], row.into()])).collect()
        });
    }
}

/// Takes out of a loop each nest that adds an outer product to an accumulator, and emits it with that
/// loop innermost, as a sum.
pub fn take_outer_products(builder: &mut Builder, outer: &mut Stmt) -> bool {
    let count = ample_loop(&outer.op).map_or(0, |(_, element)| element.stmts.len());
    let mut changed = false;
    for position in (0..count).rev() {
        if let Some(nest) = summed_last(builder, outer, position) {
            nature::first_body(&mut outer.op).stmts.remove(position);
            // With no terms, nothing has shown that the nest stays within its arrays.
            let (terms, _) = nature::counted(&outer.op).expect("it's a loop");
            let condition = builder.binary(BinaryOp::Lt, Atom::i64(0), terms);
            let then = builder.body([], |builder, _| {
                super::take_products(builder, nest);
                Vec::new()
            });
            builder.emit_after(
                Op::Branch { condition, then, otherwise: Body::default() },
                &outer.after,
            );
            changed = true;
        }
    }
    changed
}

fn summed_last(builder: &mut Builder, outer: &Stmt, position: usize) -> Option<Stmt> {
    let (terms, term) = ample_loop(&outer.op)?;
    let (rows, row, inner) = last_of_for_each(&term.stmts[position])?;
    let (columns, column, addition) = last_of_for_each(inner)?;
    let Op::Accumulate { accumulator, indices, value } = &addition.op else { return None };
    let at = [row, column].map(|body| Atom::Var(body.params[0]));
    let nested = [row, column].into_iter().flat_map(|body| &body.stmts[..body.stmts.len() - 1]);
    let stmts: Vec<Stmt> =
        cheap_prefix(term, position)?.into_iter().chain(nested.cloned()).collect();
    let mut locals: FxHashSet<Atom> = at.into_iter().chain([term.params[0].into()]).collect();
    locals.extend(stmts.iter().flat_map(|stmt| &stmt.results).map(|&result| Atom::Var(result)));
    let leading = indices.strip_suffix(&at)?;
    (stmts.iter().all(is_cheap)
        && !leading.iter().chain([accumulator, &rows, &columns]).any(|atom| locals.contains(atom))
        && value.ty().rank() == 0)
        .then_some(())?;

    let element = Body { params: term.params.clone(), stmts, results: vec![*value] };
    let combine =
        builder.body([value.ty(); 2], |b, pair| vec![b.binary(BinaryOp::Add, pair[0], pair[1])]);
    let start = vec![Atom::number(value.ty().prim(), 0.0)];
    builder.begin();
    builder.begin();
    let value = builder.value(Op::Reduce {
        extent: terms,
        element,
        start,
        combine,
        order: Order::Commutative,
    });
    builder.emit(Op::Accumulate { accumulator: *accumulator, indices: indices.clone(), value });
    let column = builder.end(column.params.clone(), Vec::new());
    builder.emit(for_each(columns, column));
    let op = for_each(rows, builder.end(row.params.clone(), Vec::new()));
    let mut nest = Stmt { results: Vec::new(), op, after: Vec::new(), site: addition.site.clone() };
    builder.rename(&mut nest, &mut Substitution::default());
    pattern::find(&nest).is_some().then_some(nest)
}

/// The extent, the element and the last statement of a loop that runs for its accumulations.
fn last_of_for_each(stmt: &Stmt) -> Option<(Atom, &Body, &Stmt)> {
    let (extent, element) = ample_loop(&stmt.op).filter(|_| stmt.results.is_empty())?;
    Some((extent, element, element.stmts.last()?))
}

/// The statements of a body that one of them needs, if they cost little to repeat.
fn cheap_prefix(body: &Body, position: usize) -> Option<Vec<Stmt>> {
    let (mut needed, mut prefix) = (FxHashSet::<Var>::default(), Vec::new());
    body.stmts[position].for_each_use(&mut |var| _ = needed.insert(var));
    for stmt in body.stmts[..position].iter().rev() {
        if stmt.results.iter().any(|result| needed.contains(result)) {
            is_cheap(stmt).then_some(())?;
            stmt.for_each_use(&mut |var| _ = needed.insert(var));
            prefix.push(stmt.clone());
        }
    }
    prefix.reverse();
    Some(prefix)
}

fn is_cheap(stmt: &Stmt) -> bool {
    let is_read = matches!(stmt.op, Op::Index { .. }) && stmt.results[0].ty.rank() == 0;
    (is_read || stmt.op.is_arithmetic()) && nature::cost(&stmt.op) < nature::COSTLY
}

fn is_pure(stmt: &Stmt) -> bool {
    !nature::can_fail(&stmt.op)
        && !nature::has_probe(&stmt.op)
        && !stmt.free_vars().iter().any(|var| var.ty.is_accumulator())
}
