//! A concatenation or a flattening as the `build` that it equals, for a few reads to take their
//! elements from it without the copy.

use super::survey::Use;
use crate::ir::{Atom, BinaryOp, Builder, Op, Stmt, Type};
use crate::rewrite::nature::Roots;

const FEW_PIECES: usize = 4;
const FEW_READS: usize = 8;

pub fn copies(op: &Op, roots: &Roots) -> bool {
    roots.may_copy(op) || matches!(op, Op::Concat(pieces) if pieces.len() <= FEW_PIECES)
}

/// A loop of reads would spend more on finding its places than the copy costs.
pub fn has_few_reads(uses: &[Use]) -> bool {
    uses.len() <= FEW_READS && uses.iter().all(|read| read.index.is_some() && !read.is_in_loop)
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
