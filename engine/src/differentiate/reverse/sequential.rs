//! Turns scans, scatters, histograms and reductions with no rule of their own into loops, whose
//! adjoint does the same amount of work.

use crate::differentiate::copies;
use crate::ir::{Atom, BinaryOp, Body, Builder, LoopForm, Op, Stmt, Type};

/// A field of a reduction whose adjoint needs no tape.
#[derive(Clone, Copy)]
pub enum Field {
    Sum,
    Extreme,
}

/// What `combine` does to each of its `count` fields, if each is that simple.
pub fn fields(combine: &Body, count: usize) -> Option<Vec<Field>> {
    let field = |position: usize| {
        let own = [position, count + position].map(|index| Atom::from(combine.params[index]));
        let result = combine.results[position].as_var()?;
        match combine.stmts.iter().find(|stmt| stmt.results == [result])?.op {
            Op::Binary(BinaryOp::Add, a, b) if own == [a, b] || own == [b, a] => Some(Field::Sum),
            Op::Binary(BinaryOp::Min | BinaryOp::Max, a, b) if own == [a, b] => {
                Some(Field::Extreme)
            }
            _ => None,
        }
    };
    (combine.params.len() == 2 * count).then(|| (0..count).map(field).collect()).flatten()
}

pub fn simplify(builder: &mut Builder, body: Body) -> Body {
    builder.begin();
    for mut stmt in body.stmts {
        for nested in stmt.op.bodies_mut() {
            *nested = simplify(builder, std::mem::take(nested));
        }
        let outer = std::mem::replace(&mut builder.site, stmt.site.clone());
        match as_loop(builder, &stmt) {
            Some(results) => copies(&stmt, results).for_each(|copy| builder.push(copy)),
            None => builder.push(stmt),
        }
        builder.site = outer;
    }
    builder.end(body.params, body.results)
}

fn as_loop(builder: &mut Builder, stmt: &Stmt) -> Option<Vec<Atom>> {
    Some(match &stmt.op {
        Op::Reduce { extent, element, start, combine, .. }
            if fields(combine, start.len()).is_none() =>
        {
            repeat(builder, stmt, *extent, start, |builder, state, index| {
                step(builder, element, combine, state, index)
            })
        }
        Op::Scan { extent, element, start, combine, .. } => {
            let blank = |&part: &Atom| {
                let shape = [vec![*extent], builder.shape(part)].concat();
                builder.zeros(part.ty().prim(), &shape)
            };
            let blanks: Vec<Atom> = start.iter().map(blank).collect();
            let results = repeat(
                builder,
                stmt,
                *extent,
                &[&start[..], &blanks].concat(),
                |builder, state, index| {
                    let (state, outputs) = state.split_at(start.len());
                    let next = step(builder, element, combine, state, index);
                    [next.clone(), update_all(builder, outputs, &[index], &next)].concat()
                },
            );
            results[start.len()..].to_vec()
        }
        Op::Scatter { targets, extent, element, combine } => {
            scatter(builder, stmt, targets, *extent, element, combine.as_ref())
        }
        _ => return None,
    })
}

/// An index out of range is moved to the first element, which is then written back unchanged. So the
/// branch deals in elements, never in whole targets.
fn scatter(
    builder: &mut Builder,
    stmt: &Stmt,
    targets: &[Atom],
    extent: Atom,
    element: &Body,
    combine: Option<&Body>,
) -> Vec<Atom> {
    let Some(&first) = targets.first() else { return Vec::new() };
    let rank = element.results.len() - targets.len();
    let shape = builder.shape(first)[..rank].to_vec();
    let occupied: Vec<Atom> =
        shape.iter().map(|&n| builder.binary(BinaryOp::Lt, Atom::i64(0), n)).collect();
    let occupied = builder.all(occupied);
    let count = builder.select(occupied, extent, Atom::i64(0));
    repeat(builder, stmt, count, targets, |builder, targets, index| {
        let item = builder.inline(element, &[index]);
        let (at, values) = item.split_at(rank);
        let inside: Vec<Atom> =
            at.iter().zip(&shape).map(|(&i, &n)| builder.in_bounds(i, n)).collect();
        let condition = builder.all(inside);
        let at: Vec<Atom> =
            at.iter().map(|&i| builder.select(condition, i, Atom::i64(0))).collect();
        let old: Vec<Atom> = targets.iter().map(|&target| builder.index(target, &at)).collect();
        let then = builder.body([], |builder, _| match combine {
            Some(combine) => builder.inline(combine, &[&old, values].concat()),
            None => values.to_vec(),
        });
        let new = builder.emit(Op::Branch {
            condition,
            then,
            otherwise: Body { results: old, ..Body::default() },
        });
        update_all(builder, targets, &at, &new)
    })
}

fn step(
    builder: &mut Builder,
    element: &Body,
    combine: &Body,
    state: &[Atom],
    index: Atom,
) -> Vec<Atom> {
    let item = builder.inline(element, &[index]);
    builder.inline(combine, &[state, &item].concat())
}

fn update_all(builder: &mut Builder, arrays: &[Atom], at: &[Atom], values: &[Atom]) -> Vec<Atom> {
    let update =
        |(&array, &value)| builder.value(Op::Update { array, indices: at.to_vec(), value });
    arrays.iter().zip(values).map(update).collect()
}

fn repeat(
    builder: &mut Builder,
    stmt: &Stmt,
    count: Atom,
    start: &[Atom],
    iteration: impl FnOnce(&mut Builder, &[Atom], Atom) -> Vec<Atom>,
) -> Vec<Atom> {
    let types = start.iter().map(|atom| atom.ty()).chain([Type::I64]);
    let body = builder.body(types, |builder, params| {
        iteration(builder, &params[..start.len()], params[start.len()])
    });
    builder.emit_after(
        Op::Loop { start: start.to_vec(), form: LoopForm::For(count), body },
        &stmt.after,
    )
}
