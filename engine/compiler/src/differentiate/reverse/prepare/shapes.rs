//! Names the extents of every array, so that a backward part can make its zeros without keeping the
//! array, and can tell which arrays have one shape in every element of a map.
//!
//! It also gives each `while` loop a counter, as the last part of its state. So the last parameter
//! of every loop's body is its index.

use std::mem;

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use crate::differentiate::{count_iterations, deeper, emit_as, has_axes};
use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Stmt, Type, Var};

#[derive(Default)]
pub struct Shapes {
    shapes: FxHashMap<Var, Shape>,
    /// The first name of each integer that is a copy, as a shape of one extent.
    copies: FxHashMap<Var, Shape>,
    /// How deep each variable is bound. One from outside the derivative isn't listed.
    levels: FxHashMap<Var, usize>,
    depth: usize,
}

#[derive(Clone, Default)]
pub struct Shape {
    pub extents: Vec<Atom>,
    /// The proofs without which they may be negative.
    pub after: Vec<Var>,
}

/// The extents of a result, as far as they follow from its operation.
type Partial = (Vec<Option<Atom>>, Vec<Var>);

impl Shapes {
    pub fn measure(&mut self, builder: &mut Builder, function: &mut Body) {
        let captured: Vec<Var> = function.free_vars().into_iter().collect();
        self.body(builder, function, &captured);
    }

    pub fn of(&self, atom: Atom) -> Shape {
        match atom {
            Atom::Var(var) if has_axes(var.ty) => self.shapes[&var].clone(),
            _ => Shape::default(),
        }
    }

    /// Nothing for a box, or for a tape whose size has no name.
    pub fn known(&self, var: Var) -> Option<Vec<Atom>> {
        if var.ty.rank() == 0 {
            Some(Vec::new())
        } else {
            Some(self.shapes.get(&var)?.extents.clone())
        }
    }

    /// For an array that is added later.
    pub fn note(&mut self, array: Var, extents: Vec<Atom>) {
        let shape = self.first_names(&extents);
        self.shapes.insert(array, shape);
    }

    fn first_names(&self, extents: &[Atom]) -> Shape {
        let mut shape = Shape::default();
        for &extent in extents {
            let copied = extent.as_var().and_then(|var| self.copies.get(&var));
            shape.extents.push(copied.map_or(extent, |copied| copied.extents[0]));
            shape.after.extend(copied.iter().flat_map(|copied| &copied.after));
        }
        shape
    }

    fn is_outer(&self, atom: Atom) -> bool {
        atom.as_var().and_then(|var| self.levels.get(&var)).is_none_or(|&level| level <= self.depth)
    }

    /// The body then starts with an `extent` for each axis of each of its parameters.
    fn body(&mut self, builder: &mut Builder, body: &mut Body, captured: &[Var]) {
        self.depth += 1;
        builder.begin();
        self.levels.extend(body.params.iter().map(|&param| (param, self.depth)));
        body.params
            .iter()
            .chain(captured)
            .for_each(|&var| self.complete(builder, var, Partial::default()));
        mem::take(&mut body.stmts).into_iter().for_each(|stmt| deeper(|| self.stmt(builder, stmt)));
        body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
        self.depth -= 1;
    }

    fn stmt(&mut self, builder: &mut Builder, mut stmt: Stmt) {
        builder.site = stmt.site.clone();
        count_iterations(builder, &mut stmt);
        if !matches!(stmt.op, Op::Custom { .. }) {
            stmt.op.bodies_mut().for_each(|body| self.body(builder, body, &[]));
        }
        if let Op::Extent { array, axis } = stmt.op
            && has_axes(array.ty())
        {
            let shape = self.of(array);
            stmt.op = Op::Copy(shape.extents[usize::from(axis)]);
            stmt.after.extend(shape.after);
        }
        if let Op::Copy(source) = stmt.op
            && source.ty() == Type::I64
        {
            let mut copied = self.first_names(&[source]);
            copied.after.extend(&stmt.after);
            self.copies.insert(stmt.results[0], copied);
        }
        let partials = match &mut stmt.op {
            Op::Loop { start, body, .. } => self.repetition(builder, start, body),
            _ => (0..stmt.results.len()).map(|position| self.partial(&stmt, position)).collect(),
        };
        let results = stmt.results.clone();
        builder.push(stmt);
        self.levels.extend(results.iter().map(|&result| (result, self.depth)));
        izip!(results, partials)
            .for_each(|(result, partial)| self.complete(builder, result, partial));
    }

    fn complete(&mut self, builder: &mut Builder, array: Var, (known, after): Partial) {
        if !has_axes(array.ty) {
            return;
        }
        let extent = |axis: usize| {
            known.get(axis).copied().flatten().unwrap_or_else(|| {
                let extent = builder.extent(array.into(), axis);
                self.levels.extend(extent.as_var().map(|var| (var, self.depth)));
                extent
            })
        };
        let extents = (0..array.ty.rank()).map(extent).collect();
        self.shapes.insert(array, Shape { extents, after });
    }

    fn partial(&self, stmt: &Stmt, position: usize) -> Partial {
        if !has_axes(stmt.results[position].ty) {
            return Partial::default();
        }
        let whole = |shape: Shape| (shape.extents.into_iter().map(Some).collect(), shape.after);
        let behind = |first: Option<Atom>, shape: Shape, skipped: usize| {
            let rest = shape.extents.into_iter().skip(skipped).map(Some);
            ([first].into_iter().chain(rest).collect(), shape.after)
        };
        let named = |extents: &[Atom]| {
            let mut shape = self.first_names(extents);
            shape.after.extend(&stmt.after);
            whole(shape)
        };
        match &stmt.op {
            Op::Copy(array) | Op::Opaque(array) | Op::Open(array) | Op::Close(array) => {
                whole(self.of(*array))
            }
            Op::Update { array, .. } | Op::UpdateView { array, .. } => whole(self.of(*array)),
            Op::Scatter { targets, .. } => whole(self.of(targets[position])),
            Op::Index { array, indices } => {
                let mut shape = self.of(*array);
                shape.extents.drain(..indices.len());
                whole(shape)
            }
            Op::View { view, .. } => {
                named(&view.axes.iter().map(|axis| axis.extent).collect::<Vec<_>>())
            }
            Op::Build { extent, shapes, .. } => {
                named(&[&[*extent], &shapes[position][..]].concat())
            }
            Op::Scan { extent, .. } => named(&[*extent]),
            Op::Literal(items) => behind(Some(Atom::i64(items.len() as i64)), self.of(items[0]), 0),
            Op::Concat(arrays) => behind(None, self.of(arrays[0]), 1),
            Op::Flatten(array) => behind(None, self.of(*array), 2),
            Op::Contract { left, right } => {
                let (left, mut right) = (self.of(*left), self.of(*right));
                right.after.extend(left.after);
                behind(Some(left.extents[0]), right, 1)
            }
            Op::Custom { function, saved, .. } if function.stmts.is_empty() => {
                let result = function.results[saved + position].as_var();
                result.and_then(|var| self.shapes.get(&var)).cloned().map(whole).unwrap_or_default()
            }
            Op::Branch { then, otherwise, .. } => {
                let [a, b] = [then, otherwise].map(|arm| self.of(arm.results[position]));
                let shared = izip!(a.extents, b.extents)
                    .map(|(a, b)| (a == b && self.is_outer(a)).then_some(a));
                let outer =
                    a.after.into_iter().chain(b.after).filter(|&proof| self.is_outer(proof.into()));
                (shared.collect(), outer.chain(stmt.after.iter().copied()).unique().collect())
            }
            _ => Partial::default(),
        }
    }

    /// An extent of the state that follows from outer values isn't measured, and so needs no tape.
    fn repetition(&self, builder: &mut Builder, start: &[Atom], body: &mut Body) -> Vec<Partial> {
        let index = Atom::Var(body.params[body.params.len() - 1]);
        let is_first = builder.fresh(Type::BOOL);
        let mut measures = body.stmts.iter_mut();
        let partials = izip!(start, &body.params, &body.results).map(|(&start, &param, &next)| {
            let [first, now, next] = [start, param.into(), next].map(|atom| self.of(atom));
            let extents =
                izip!(first.extents, now.extents, next.extents).map(|(start, now, next)| {
                    let measure = measures.next().expect("each extent of a parameter is measured");
                    let stays = next == now || next == start;
                    if stays || self.is_outer(next) {
                        measure.op = if stays {
                            Op::Copy(start)
                        } else {
                            Op::Select(is_first.into(), start, next)
                        };
                        measure.after.clone_from(&first.after);
                    }
                    stays.then_some(start)
                });
            (extents.collect(), first.after.clone())
        });
        let partials = partials.collect();
        builder.begin();
        emit_as(builder, vec![is_first], Op::Binary(BinaryOp::Eq, index, Atom::i64(0)));
        body.stmts.splice(..0, builder.end(Vec::new(), Vec::new()).stmts);
        partials
    }
}
