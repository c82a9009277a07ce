//! Turns a reduction, scatter or histogram over a concatenation into one for each piece, so that the
//! pieces aren't copied, and can be fused with it.

use std::mem;

use rustc_hash::FxHashMap;

use super::nature;
use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Stmt, Substitution, Type, Var};

/// The most statements in a loop that is written twice.
const LARGEST: usize = 40;

pub fn split(builder: &mut Builder, function: &mut Body) -> bool {
    if !nature::contains(function, |op| matches!(op, Op::Concat(_))) {
        return false;
    }
    let facts = Facts::of(function);
    nature::inside_out(function, &mut |body| {
        let (mut joins, mut changed) = (FxHashMap::default(), false);
        builder.begin();
        for stmt in mem::take(&mut body.stmts) {
            // An update would have to copy a piece that is read after it.
            if !joins.is_empty() && facts.may_update_a_piece(&stmt, &joins) {
                joins.clear();
            }
            joins.extend(facts.join(&stmt).map(|join| (stmt.results[0], join)));
            match facts.lengths_in(&stmt, &joins) {
                Some(lengths) => {
                    in_two(builder, &stmt, lengths, &joins);
                    changed = true;
                }
                None => builder.push(stmt),
            }
        }
        body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
        changed
    })
}

/// A concatenation of two arrays, which is used once.
struct Join {
    pieces: [Atom; 2],
    lengths: [Atom; 2],
    after: Vec<Var>,
}

type Joins = FxHashMap<Var, Join>;

struct Facts {
    roots: nature::Roots,
    uses: FxHashMap<Var, usize>,
    lengths: FxHashMap<Atom, Atom>,
    /// The two terms of each sum.
    sums: FxHashMap<Atom, [Atom; 2]>,
}

impl Facts {
    fn of(function: &Body) -> Facts {
        let (uses, lengths, sums) = Default::default();
        let mut facts = Facts { roots: nature::Roots::new(function), uses, lengths, sums };
        function.for_each_use(&mut |var| *facts.uses.entry(var).or_default() += 1);
        function.for_each_stmt(&mut |stmt| facts.note(stmt));
        facts
    }

    fn note(&mut self, stmt: &Stmt) {
        let results = stmt.results.iter().map(|&result| Atom::Var(result));
        match stmt.op {
            Op::Build { extent, .. } | Op::Scan { extent, .. } => {
                self.lengths.extend(results.map(|result| (result, extent)));
            }
            Op::View { ref view, .. } => {
                self.lengths.extend(results.map(|it| (it, view.axes[0].extent)))
            }
            // Simplification reads an extent once, where its array is bound, so it's in scope with that.
            Op::Extent { array, axis: 0 } => {
                self.lengths.extend(results.map(|length| (array, length)))
            }
            Op::Binary(BinaryOp::Add, a, b) => {
                self.sums.extend(results.map(|sum| (sum, [a, b])));
            }
            _ => {}
        }
    }

    fn join(&self, stmt: &Stmt) -> Option<Join> {
        let Op::Concat(pieces) = &stmt.op else { return None };
        let pieces: [Atom; 2] = pieces[..].try_into().ok()?;
        let lengths = [*self.lengths.get(&pieces[0])?, *self.lengths.get(&pieces[1])?];
        let is_used_once = self.uses.get(&stmt.results[0]) == Some(&1);
        is_used_once.then(|| Join { pieces, lengths, after: stmt.after.clone() })
    }

    fn may_update_a_piece(&self, stmt: &Stmt, joins: &Joins) -> bool {
        let consumed = self.roots.consumed(std::slice::from_ref(stmt));
        let mut pieces = joins.values().flat_map(|join| join.pieces).filter_map(Atom::as_var);
        !consumed.is_empty() && pieces.any(|piece| consumed.contains(&self.roots.of(piece)))
    }

    /// The lengths of the pieces, if the loop runs over all of a concatenation.
    fn lengths_in(&self, stmt: &Stmt, joins: &Joins) -> Option<[Atom; 2]> {
        let (Op::Reduce { extent, element, .. } | Op::Scatter { extent, element, .. }) = &stmt.op
        else {
            return None;
        };
        let (join, _) =
            element.stmts.iter().find_map(|read| joined(read, element.params[0], joins))?;
        let is_whole = match join.lengths {
            [Atom::Const(a), Atom::Const(b)] => *extent == BinaryOp::Add.apply(a, b).into(),
            [a, b] => [[a, b], [b, a]].contains(self.sums.get(extent)?),
        };
        let is_small = stmt.op.bodies().map(nature::size).sum::<usize>() <= LARGEST;
        (is_whole && is_small).then_some(join.lengths)
    }
}

/// The concatenation that a statement reads at this index, and its further indices.
fn joined<'a>(read: &'a Stmt, index: Var, joins: &'a Joins) -> Option<(&'a Join, &'a [Atom])> {
    let Op::Index { array, indices } = &read.op else { return None };
    Some((joins.get(&array.as_var()?)?, indices.strip_prefix(&[index.into()])?))
}

/// The second loop starts from what the first gives.
fn in_two(builder: &mut Builder, stmt: &Stmt, lengths: [Atom; 2], joins: &Joins) {
    let mut first = half(builder, stmt, 0, lengths, joins);
    builder.rename(&mut first, &mut Substitution::default());
    let mut second = half(builder, stmt, 1, lengths, joins);
    if let Op::Reduce { start, .. } | Op::Scatter { targets: start, .. } = &mut second.op {
        *start = first.results.iter().map(|&result| result.into()).collect();
    }
    builder.push(first);
    builder.push(second);
}

fn half(
    builder: &mut Builder,
    whole: &Stmt,
    which: usize,
    lengths: [Atom; 2],
    joins: &Joins,
) -> Stmt {
    let mut stmt = whole.clone();
    let (Op::Reduce { extent, element, .. } | Op::Scatter { extent, element, .. }) = &mut stmt.op
    else {
        unreachable!("only those are split")
    };
    let (index, own) = (element.params[0], builder.fresh(Type::I64));
    for read in &mut element.stmts {
        if let Some((join, rest)) = joined(read, index, joins).filter(|it| it.0.lengths == lengths)
        {
            stmt.after.extend(&join.after);
            read.op =
                Op::Index { array: join.pieces[which], indices: [&[own.into()], rest].concat() };
        }
    }
    let op = Op::Binary(BinaryOp::Add, own.into(), [Atom::i64(0), lengths[0]][which]);
    element
        .stmts
        .insert(0, Stmt { results: vec![index], op, after: Vec::new(), site: whole.site.clone() });
    (*extent, element.params[0]) = (lengths[which], own);
    stmt
}
