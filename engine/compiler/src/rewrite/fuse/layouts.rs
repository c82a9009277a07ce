//! A concatenation, a flattening or a choice of arrays as the `build` that it equals, for a few reads to
//! take their elements from it without the copy.

use super::survey::Use;
use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Stmt, Type};
use crate::rewrite::nature::{self, Roots};

const FEW_PIECES: usize = 4;
const FEW_READS: usize = 8;

pub fn copies(op: &Op, roots: &Roots) -> bool {
    match op {
        Op::Concat(pieces) => pieces.len() <= FEW_PIECES,
        Op::Branch { .. } => op.bodies().any(makes_its_result) && op.bodies().all(may_wait),
        _ => roots.may_copy(op),
    }
}

fn makes_its_result(arm: &Body) -> bool {
    let is_result =
        |stmt: &&Stmt| stmt.results.len() == 1 && arm.results == [stmt.results[0].into()];
    let maker = arm.stmts.iter().rev().find(is_result);
    maker.is_some_and(|it| match &it.op {
        // The payload that a constructor doesn't have is one zero, repeated.
        Op::View { view, .. } => view.axes.iter().all(|axis| axis.steps.is_empty()),
        op => matches!(op, Op::Build { .. } | Op::Concat(_)),
    })
}

fn may_wait(arm: &Body) -> bool {
    let has_effect = |op: &Op| {
        matches!(op, Op::Assert { .. } | Op::Call { .. } | Op::Probe { .. } | Op::Accumulate { .. })
    };
    !nature::contains(arm, has_effect)
}

/// A map of reads would spend more on finding its places than the copy costs. A sequential loop has no lanes
/// to lose, and may stop long before the end.
pub fn has_few_reads(op: &Op, uses: &[Use]) -> bool {
    let is_cheap = |read: &Use| {
        !read.is_in_loop || read.is_once && read.is_sequential && matches!(op, Op::Concat(_))
    };
    let most = if matches!(op, Op::Branch { .. }) { 1 } else { FEW_READS };
    uses.len() <= most && uses.iter().all(|read| read.index.is_some() && is_cheap(read))
}

/// Only its element means anything.
pub fn as_build(builder: &mut Builder, stmt: Stmt) -> Stmt {
    builder.site = stmt.site.clone();
    let element = builder.body([Type::I64], |builder, index| match stmt.op {
        Op::Concat(ref pieces) => vec![among(builder, pieces, index[0])],
        Op::Flatten(source) => {
            let columns = builder.extent(source, 1);
            let place =
                [BinaryOp::Quot, BinaryOp::Rem].map(|op| builder.binary(op, index[0], columns));
            vec![builder.index(source, &place)]
        }
        Op::Branch { condition, ref then, ref otherwise } => {
            let [then, otherwise] = [then, otherwise].map(|arm| {
                builder.body([], |builder, _| {
                    let array = builder.inline(arm, &[])[0];
                    vec![builder.index(array, index)]
                })
            });
            builder.emit(Op::Branch { condition, then, otherwise })
        }
        _ => unreachable!("nothing else copies"),
    });
    Stmt { op: Op::Build { extent: Atom::i64(0), shapes: Vec::new(), element }, ..stmt }
}

fn among(builder: &mut Builder, pieces: &[Atom], index: Atom) -> Atom {
    let (first, rest) = (pieces[0], &pieces[1..]);
    if rest.is_empty() {
        return builder.index(first, &[index]);
    }
    let length = builder.extent(first, 0);
    let condition = builder.binary(BinaryOp::Lt, index, length);
    let then = builder.body([], |builder, _| vec![builder.index(first, &[index])]);
    let otherwise = builder.body([], |builder, _| {
        let index = builder.sub(index, length);
        vec![among(builder, rest, index)]
    });
    builder.value(Op::Branch { condition, then, otherwise })
}
