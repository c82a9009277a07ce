//! Lets a loop's backward part read the array that the loop updates, by undoing the updates.
//!
//! A step then keeps only the scalars that it overwrites, however much of the array it reads.

use super::loops::Step;
use super::tape::Tape;
use crate::differentiate::{contains, emit_as, extend};
use crate::ir::{Atom, Body, Builder, Op, Stmt, Var};

/// Whether a step changes this field a scalar at a time, and has a loop of its own that reads it.
/// No other name may hold the array, as a tape could keep that.
pub fn suits(step: &Body, field: usize) -> bool {
    let array = Atom::Var(step.params[field]);
    if updates(step, field).is_none() {
        return false;
    }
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
    mentions == reads + 1 && loops.flat_map(|it| it.op.bodies()).any(|it| contains(it, is_read))
}

/// The positions of the updates that lead from a field to its next value, from last to first.
fn updates(step: &Body, field: usize) -> Option<Vec<usize>> {
    let (mut version, mut positions) = (step.results[field].as_var()?, Vec::new());
    for (position, stmt) in step.stmts.iter().enumerate().rev() {
        version = match stmt.op {
            _ if !stmt.results.contains(&version) => continue,
            Op::Copy(older) => older.as_var()?,
            Op::Update { array, value, .. } if value.ty().rank() == 0 => {
                positions.push(position);
                array.as_var()?
            }
            _ => return None,
        };
    }
    (version == step.params[field] && !positions.is_empty()).then_some(positions)
}

/// Takes a field off the tape. The backward loop carries it instead, starting from its `last` value.
pub fn rewind(
    builder: &mut Builder,
    forward: &mut Body,
    (field, last): (usize, Var),
    tape: &mut Tape,
    step: &mut Step,
) -> Option<()> {
    let array = forward.params[field];
    let positions = updates(forward, field)?;
    tape.saved.remove(tape.saved.iter().position(|&saved| saved == array)?);
    let later = builder.fresh(array.ty);
    let mut version = Atom::Var(later);
    builder.begin();
    for position in positions {
        let stmt = &forward.stmts[position];
        let Op::Update { array, indices, .. } = stmt.op.clone() else {
            unreachable!("those are updates")
        };
        let old = builder.fresh(array.ty().with_rank(0));
        let read = Op::Index { array, indices: indices.clone() };
        forward.stmts.insert(position, Stmt { results: vec![old], op: read, ..stmt.clone() });
        tape.saved.push(old);
        // The place may have been read from the array, and so can't wait to be computed again.
        let index = forward.params.last().map(|&index| Atom::Var(index));
        let kept = indices.into_iter().map(|at| {
            if at.as_var().is_none() || Some(at) == index {
                return at;
            }
            let name = builder.fresh(at.ty());
            extend(builder, forward, |builder| {
                emit_as(builder, vec![name], Op::Copy(at));
                Vec::new()
            });
            tape.saved.push(name);
            name.into()
        });
        let indices = kept.collect();
        version = builder.value(Op::Update { array: version, indices, value: old.into() });
    }
    emit_as(builder, vec![array], Op::Copy(version));
    tape.replay.splice(..0, builder.end(Vec::new(), Vec::new()).stmts);
    step.body.params.push(later);
    step.body.results.insert(step.start.len(), array.into());
    step.start.push(last.into());
    Some(())
}
