//! Lets a loop's backward part read the array that the loop updates, by undoing the updates.
//!
//! A step then keeps only the scalars that it overwrites, however much of the array it reads.

use itertools::Itertools;

use super::loops::Step;
use super::tape::Tape;
use crate::differentiate::{contains, emit_as, extend};
use crate::ir::{Atom, Body, Builder, Op, Scalar, Stmt, Var};

/// Whether a step changes this field a scalar at a time, and has a loop of its own that reads it.
/// No other name may hold the array, as a tape could keep that.
pub fn suits(step: &Body, field: usize) -> bool {
    let array = step.params[field];
    let Some(links) = links_from(step, step.results[field], array) else { return false };
    let array = Atom::Var(array);
    let (mut mentions, mut reads) = (0, 0);
    step.for_each_use(&mut |var| mentions += usize::from(array == var.into()));
    step.for_each_stmt(&mut |stmt| match stmt.op {
        Op::Index { array: read, .. } | Op::Extent { array: read, .. } if read == array => {
            reads += usize::from(stmt.results[0].ty.rank() == 0);
        }
        _ => {}
    });
    let is_read = |op: &Op| matches!(*op, Op::Index { array: read, .. } if read == array);
    let loops = step.stmts.iter().filter(|stmt| !matches!(stmt.op, Op::Branch { .. }));
    mentions == reads + links && loops.flat_map(|it| it.op.bodies()).any(|it| contains(it, is_read))
}

/// If only updates of scalars lead from an array to this version of it, how many ways there are to leave it.
fn links_from(body: &Body, version: Atom, array: Var) -> Option<usize> {
    let (oldest, links) = history(body, version.as_var()?)?;
    (oldest == array && version != array.into()).then_some(links)
}

/// The version from outside a body that updates of scalars make into this one, and how often they name it.
fn history(body: &Body, mut version: Var) -> Option<(Var, usize)> {
    let mut links = 1;
    for stmt in body.stmts.iter().rev() {
        let Some(position) = stmt.results.iter().position(|&it| it == version) else { continue };
        (version, links) = match &stmt.op {
            Op::Copy(older) => (older.as_var()?, 1),
            Op::Update { array, value, .. } if value.ty().rank() == 0 => (array.as_var()?, 1),
            Op::Branch { then, otherwise, .. } => {
                let [a, b] =
                    [then, otherwise].map(|it| history(it, it.results[position].as_var()?));
                let ((older, links), (other, more)) = a.zip(b)?;
                (older == other).then_some((older, links + more))?
            }
            _ => return None,
        };
    }
    Some((version, links))
}

/// What it takes to undo one update: whether it was made, the old value, and the indices.
type Undo = Vec<Atom>;

/// Has a body read what its updates overwrite. Gives the version from outside, and the updates from last
/// to first.
fn note_updates(builder: &mut Builder, body: &mut Body, mut version: Atom) -> (Atom, Vec<Undo>) {
    let mut undos = Vec::new();
    for at in (0..body.stmts.len()).rev() {
        let stmt = &mut body.stmts[at];
        let Some(position) = stmt.results.iter().position(|&it| version == it.into()) else {
            continue;
        };
        match &mut stmt.op {
            Op::Copy(older) => version = *older,
            Op::Update { array, indices, .. } => {
                let old = builder.fresh(array.ty().with_rank(0));
                undos.push([&[Atom::bool(true), old.into()], &indices[..]].concat());
                version = *array;
                let op = Op::Index { array: version, indices: indices.clone() };
                let read = Stmt { results: vec![old], op, ..stmt.clone() };
                body.stmts.insert(at, read);
            }
            Op::Branch { then, otherwise, .. } => {
                let [(older, first), (_, second)] = [&mut *then, &mut *otherwise].map(|arm| {
                    let version = arm.results[position];
                    note_updates(builder, arm, version)
                });
                let blank = |undos: &[Undo]| {
                    undos
                        .iter()
                        .flatten()
                        .map(|it| Scalar::zero(it.ty().prim()).into())
                        .collect_vec()
                };
                then.results.extend([first.concat(), blank(&second)].concat());
                otherwise.results.extend([blank(&first), second.concat()].concat());
                for undo in first.iter().chain(&second) {
                    let results = builder.fresh_all(undo.iter().map(|it| it.ty()));
                    undos.push(results.iter().map(|&it| it.into()).collect());
                    stmt.results.extend(results);
                }
                version = older;
            }
            _ => unreachable!("the version has a history"),
        }
    }
    (version, undos)
}

/// Takes a field off the tape. The backward loop carries it instead, starting from its `last` value.
pub fn rewind(
    builder: &mut Builder,
    forward: &mut Body,
    (field, last): (usize, Var),
    tape: &mut Tape,
    step: &mut Step,
) -> Option<()> {
    let (array, next) = (forward.params[field], forward.results[field]);
    links_from(forward, next, array)?;
    tape.saved.remove(tape.saved.iter().position(|&saved| saved == array)?);
    let index = forward.params.last().map(|&index| Atom::Var(index));
    let later = builder.fresh(array.ty);
    let mut version = Atom::Var(later);
    builder.begin();
    for undo in note_updates(builder, forward, next).1 {
        // The place may have been read from the array, and so can't wait to be computed again.
        let kept = undo.into_iter().map(|atom| {
            if atom.as_var().is_none() || Some(atom) == index {
                return atom;
            }
            let name = builder.fresh(atom.ty());
            extend(builder, forward, |builder| {
                emit_as(builder, vec![name], Op::Copy(atom));
                Vec::new()
            });
            tape.saved.push(name);
            name.into()
        });
        let kept = kept.collect_vec();
        let update = Op::Update { array: version, value: kept[1], indices: kept[2..].to_vec() };
        let then = builder.body([], |builder, _| builder.emit(update));
        let otherwise = Body { results: vec![version], ..Body::default() };
        version = builder.value(Op::Branch { condition: kept[0], then, otherwise });
    }
    emit_as(builder, vec![array], Op::Copy(version));
    tape.replay.splice(..0, builder.end(Vec::new(), Vec::new()).stmts);
    step.body.params.push(later);
    step.body.results.insert(step.start.len(), array.into());
    step.start.push(last.into());
    Some(())
}
