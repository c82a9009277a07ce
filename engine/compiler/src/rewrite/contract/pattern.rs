//! Recognises a matrix product: loops over `i`, `j` and `k`, each directly in the last, where the
//! innermost sums the products of a read that doesn't depend on `j` and one that doesn't on `i`.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Atom, BinaryOp, Body, Op, Prim, Stmt, Type, Var};
use crate::rewrite::nature;

/// A constant extent up to this is better unrolled.
const TINY: i64 = 4;
/// How deep an index's arithmetic may go.
const DEEPEST: usize = 8;

pub struct Product {
    /// The position of the `j` loop in the `i` loop, and of the `k` loop in that.
    pub positions: (usize, usize),
    /// The extents of `j` and of `k`.
    pub columns: Atom,
    pub terms: Atom,
    /// `i`, `j` and `k`.
    pub indices: [Var; 3],
    pub left: Read,
    pub right: Read,
    /// The extent of the left array, if each `i` builds its own.
    pub row_length: Option<Atom>,
    /// The arithmetic that the reads' indices need, in order.
    pub arithmetic: Vec<Stmt>,
}

#[derive(Clone)]
pub struct Read {
    pub array: Var,
    pub indices: Vec<Atom>,
}

/// The first product in an array operation.
pub fn find(outer: &Stmt) -> Option<Product> {
    let (_, element) = ample_loop(&outer.op)?;
    let candidates = element.stmts.iter().enumerate().flat_map(|(at, middle)| {
        let sums =
            ample_loop(&middle.op).into_iter().flat_map(|(_, body)| body.stmts.iter().enumerate());
        sums.filter(|(_, inner)| is_float_sum(&inner.op)).map(move |(within, _)| (at, within))
    });
    let mut nest = None;
    candidates
        .into_iter()
        .find_map(|positions| nest.get_or_insert_with(|| Nest::new(element)).product(positions))
}

pub fn ample_loop(op: &Op) -> Option<(Atom, &Body)> {
    let is_ample =
        |&(extent, _): &(Atom, &Body)| extent.as_const().is_none_or(|n| n.to_i64() > TINY);
    nature::elementwise(op)
        .filter(is_ample)
        .filter(|_| matches!(op, Op::Build { .. } | Op::Reduce { .. }))
}

fn is_float_sum(op: &Op) -> bool {
    let Op::Reduce { start, combine, .. } = op else { return false };
    matches!(start[..], [only] if matches!(only.ty(), Type::Scalar(Prim::F32 | Prim::F64)))
        && nature::field_operations(combine).is_some_and(|ops| ops == [BinaryOp::Add])
}

/// The body of the `i` loop.
struct Nest<'a> {
    element: &'a Body,
    /// Everything that is bound inside, with its statement unless it's a parameter.
    locals: FxHashMap<Var, Option<&'a Stmt>>,
}

impl<'a> Nest<'a> {
    fn new(element: &'a Body) -> Self {
        let mut locals = FxHashMap::from_iter([(element.params[0], None)]);
        element.for_each_stmt(&mut |stmt| {
            locals.extend(stmt.results.iter().map(|&result| (result, Some(stmt))));
            locals
                .extend(stmt.op.bodies().flat_map(|body| &body.params).map(|&param| (param, None)));
        });
        Nest { element, locals }
    }

    fn definition(&self, atom: Atom) -> Option<&'a Stmt> {
        *self.locals.get(&atom.as_var()?)?
    }

    fn is_outer(&self, atom: Atom) -> bool {
        atom.as_var().is_none_or(|var| !self.locals.contains_key(&var))
    }

    fn product(&self, positions: (usize, usize)) -> Option<Product> {
        let middle = &self.element.stmts[positions.0];
        let (columns, column) = nature::elementwise(&middle.op)?;
        let inner = &column.stmts[positions.1];
        let (terms, term) = ample_loop(&inner.op)?;
        // A read behind a check of the nest's own may be out of bounds.
        let is_unguarded =
            |stmt: &Stmt| stmt.after.iter().all(|&proof| self.is_outer(proof.into()));
        let is_plain = |stmt: &Stmt| stmt.op.is_arithmetic() || matches!(stmt.op, Op::Index { .. });
        let is_regular = self.is_outer(columns)
            && self.is_outer(terms)
            && [middle, inner].into_iter().chain(&term.stmts).all(is_unguarded)
            && term.stmts.iter().all(is_plain);
        let Op::Binary(BinaryOp::Mul, a, b) =
            self.definition(term.results[0]).filter(|_| is_regular)?.op
        else {
            return None;
        };
        let read = |atom: Atom| match term
            .stmts
            .iter()
            .find(|stmt| Atom::Var(stmt.results[0]) == atom)?
            .op
        {
            Op::Index { array, ref indices } => {
                Some(Read { array: array.as_var()?, indices: indices.clone() })
            }
            _ => None,
        };
        let indices @ [i, j, k] = [self.element, column, term].map(|body| body.params[0]);
        [(read(a)?, read(b)?), (read(b)?, read(a)?)].into_iter().find_map(|(left, right)| {
            let is_local = !self.is_outer(left.array.into());
            let row_length = if is_local { Some(self.separable_row(left.array)?) } else { None };
            let mut arithmetic = Vec::new();
            let mut are_affine = |read: &Read, loops: &[Var]| {
                read.indices
                    .iter()
                    .all(|&index| self.is_affine(index, loops, DEEPEST, &mut arithmetic))
            };
            let fits = self.is_outer(right.array.into())
                && are_affine(&left, &[i, k])
                && are_affine(&right, &[j, k]);
            fits.then_some(Product {
                positions,
                columns,
                terms,
                indices,
                left,
                right,
                row_length,
                arithmetic,
            })
        })
    }

    /// Whether it's a sum of multiples of these loops' indices and of outer values.
    fn is_affine(
        &self,
        atom: Atom,
        loops: &[Var],
        depth: usize,
        arithmetic: &mut Vec<Stmt>,
    ) -> bool {
        let Some(stmt) = self.definition(atom) else {
            return self.is_outer(atom) || loops.iter().any(|&index| atom == index.into());
        };
        let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b) = stmt.op else {
            return false;
        };
        let is_affine = depth > 0
            && (op != BinaryOp::Mul || self.is_outer(a) || self.is_outer(b))
            && [a, b]
                .into_iter()
                .all(|operand| self.is_affine(operand, loops, depth - 1, arithmetic));
        arithmetic.push(stmt.clone());
        is_affine
    }

    /// The length of a vector that the `i` loop builds, if building it in a loop of its own would
    /// repeat nothing costly and no effect, and report no failure ahead of an earlier one.
    fn separable_row(&self, row: Var) -> Option<Atom> {
        let maker =
            self.element.stmts.iter().find(|stmt| stmt.results == [row] && row.ty.rank() == 1)?;
        let Op::Build { extent, .. } = maker.op else { return None };
        let (mut for_row, mut for_rest) = (FxHashSet::from_iter([row]), FxHashSet::default());
        for_rest.extend(self.element.results.iter().filter_map(|atom| atom.as_var()));
        for stmt in self.element.stmts.iter().rev() {
            let in_row = stmt.results.iter().any(|result| for_row.contains(result));
            let in_rest =
                stmt.results.iter().any(|result| for_rest.contains(result) && *result != row);
            let is_repeated = in_rest && nature::cost(&stmt.op) >= nature::COSTLY;
            let mut is_separable = !(in_row && (is_repeated || nature::can_fail(&stmt.op)));
            stmt.for_each_use(&mut |var| {
                for_row.extend(in_row.then_some(var));
                for_rest.extend(in_rest.then_some(var));
                is_separable &= !var.ty.is_accumulator();
            });
            if !is_separable {
                return None;
            }
        }
        self.is_outer(extent).then_some(extent)
    }
}
