//! The adjoints of builds, and of the reductions and histograms whose elements don't depend on each
//! other: the backward part of every element, in any order.
//!
//! An element adds straight into the accumulators of the arrays that it captures. What it needs of
//! its forward part it computes again, or reads from arrays that the forward part has built.

use std::mem;

use itertools::{Itertools, izip};

use super::loops::Step;
use super::prepare::{Field, field, is_inside, reader};
use super::tape::{Costs, Parts, Tape};
use super::{Forward, Reverse};
use crate::differentiate::{atoms, contains, extend, restated, slopes, types};
use crate::ir::{Atom, BinaryOp, Body, Builder, LoopForm, Op, Order, Stmt, Type, Var};

/// With more arrays to write and read, computing the element again is faster.
const MOST_COLUMNS: usize = 8;
/// A tape of this many elements is small, whatever else is stored.
const SHORT: i64 = 1 << 16;

/// An operation's element, in two parts.
struct Element {
    extent: Atom,
    forward: Body,
    /// Gives a share for each of `sums`.
    backward: Body,
    sums: Vec<Var>,
}

impl Reverse<'_> {
    pub(super) fn map(&mut self, stmt: &Stmt, seeds: &[Option<Atom>]) -> Forward {
        let (extent, original) = elementwise(&stmt.op);
        let element = self.element(stmt, extent, original, seeds);
        let forward = self.join(stmt, original, element);
        match &stmt.op {
            Op::Reduce { start, .. } => {
                let shares = self.shares(stmt, start, seeds);
                self.add_all(start, &shares);
            }
            Op::Scatter { targets, .. } => self.add_all(targets, seeds),
            _ => {}
        }
        forward
    }

    fn element(
        &mut self,
        stmt: &Stmt,
        extent: Atom,
        element: &Body,
        seeds: &[Option<Atom>],
    ) -> Element {
        let captured = self.captured([element]);
        let mirrors = self.mirrors_for(captured.iter().copied());
        let was_in_map = mem::replace(&mut self.position.is_in_map, true);
        self.builder().begin();
        let seeds = self.element_seeds(stmt, element, seeds);
        let (forward, (sums, shares)) = self
            .within(&mirrors, |this| (this.sweep(element, &seeds), this.take_scalars(captured)));
        self.position.is_in_map = was_in_map;
        Element { extent, forward, backward: self.builder().end(Vec::new(), shares), sums }
    }

    fn element_seeds(
        &mut self,
        stmt: &Stmt,
        element: &Body,
        seeds: &[Option<Atom>],
    ) -> Vec<Option<Atom>> {
        let index = [element.params[0].into()];
        match &stmt.op {
            Op::Build { .. } => {
                seeds.iter().map(|&seed| Some(self.builder().index(seed?, &index))).collect()
            }
            Op::Reduce { .. } => self.shares(stmt, &element.results, seeds),
            _ => {
                let at = &element.results[..element.results.len() - seeds.len()];
                let shares = seeds.iter().map(|&seed| Some(bin_or_zero(self.builder(), seed?, at)));
                at.iter().map(|_| None).chain(shares).collect()
            }
        }
    }

    /// The adjoints of one term or factor for each field of a reduction.
    fn shares(&mut self, stmt: &Stmt, items: &[Atom], seeds: &[Option<Atom>]) -> Vec<Option<Atom>> {
        let Op::Reduce { combine, .. } = &stmt.op else { unreachable!("the caller matched it") };
        let share = |(position, (&item, &seed)): (usize, (&Atom, &Option<Atom>))| {
            let seed = seed.filter(|_| self.activity.has(item))?;
            if field(combine, position) != Some(Field::Product) {
                return Some(seed);
            }
            let others = self.builder().binary(BinaryOp::Div, stmt.results[position].into(), item);
            Some(self.builder().mul(seed, others))
        };
        izip!(items, seeds).enumerate().map(share).collect()
    }

    /// Emits the backward part of the whole operation.
    fn join(&mut self, stmt: &Stmt, original: &Body, element: Element) -> Forward {
        let index = original.params[0];
        let stored = self.stored(stmt, original);
        let parts =
            Parts { forward: &element.forward, backward: &element.backward, index: Some(index) };
        let costs = Costs { buffers: &self.facts.buffers, has_lanes: true, stored: &stored };
        let mut tape = parts.tape(&costs);
        let extra =
            tape.saved.iter().copied().filter(|&var| !stored.contains(&var.into())).collect_vec();
        let shapes = self.even_shapes(&element.forward, &extra);
        let is_worthwhile = shapes.is_some() && self.is_worth_keeping(stmt, &extra);
        if !is_worthwhile && self.can_replay(original) && !self.recurses(original) {
            tape = parts.checkpoint();
        }
        let (forward, columns) = match shapes {
            _ if tape.saved.is_empty() => (None, Vec::new()),
            Some(shapes) => {
                let (forward, columns) = self.forward_part(|this| {
                    this.with_columns(stmt, element.forward, &tape, &stored, shapes)
                });
                (Some(forward), columns)
            }
            None => return Some(self.in_sequence(stmt, element, &tape)),
        };

        let builder = self.builder();
        builder.begin();
        let values =
            columns.iter().map(|&column| builder.index(column, &[index.into()])).collect_vec();
        let shares = tape.play(builder, &values, element.backward);
        let backward = builder.end(vec![index], shares);
        let op = summed(builder, element.extent, backward);
        for (&var, share) in izip!(&element.sums, builder.emit_after(op, &stmt.after)) {
            self.add(var.into(), share, &[]);
        }
        forward
    }

    /// The results of an element that its operation stores, and that stay as they are.
    fn stored(&self, stmt: &Stmt, element: &Body) -> Vec<Atom> {
        let stays = stmt.results.iter().all(|&result| !self.facts.buffers.is_volatile(result));
        if stays && matches!(stmt.op, Op::Build { .. }) {
            element.results.clone()
        } else {
            Vec::new()
        }
    }

    /// The shape of each of these variables, if it's the same in every element.
    fn even_shapes(&self, element: &Body, vars: &[Var]) -> Option<Vec<Vec<Atom>>> {
        let is_outer = |extent: &Atom| {
            extent.as_var().is_none_or(|var| {
                var != element.params[0]
                    && element.stmts.iter().all(|stmt| !stmt.results.contains(&var))
            })
        };
        let shape =
            |&var: &Var| self.facts.shapes.known(var).filter(|shape| shape.iter().all(is_outer));
        vars.iter().map(shape).collect()
    }

    /// A tape should be no larger than what the function stores itself. One of arrays is allowed
    /// inside another map, which then holds it for one element at a time.
    fn is_worth_keeping(&self, stmt: &Stmt, extra: &[Var]) -> bool {
        let (extent, element) = elementwise(&stmt.op);
        let index = element.params[0].into();
        let spans_array = matches!(stmt.op, Op::Build { .. })
            || extent.as_const().is_some_and(|extent| extent.to_i64() <= SHORT)
            || contains(
                element,
                |op| matches!(op, Op::Index { indices, .. } if indices.contains(&index)),
            );
        let is_small = |var: &Var| {
            var.ty.rank() == 0 || self.position.is_in_map && !self.facts.marks.tapes.contains(var)
        };
        extra.is_empty() || spans_array && extra.len() <= MOST_COLUMNS && extra.iter().all(is_small)
    }

    /// Emits the forward part, and gives an array for each saved variable.
    fn with_columns(
        &mut self,
        stmt: &Stmt,
        mut element: Body,
        tape: &Tape,
        stored: &[Atom],
        extra_shapes: Vec<Vec<Atom>>,
    ) -> Vec<Atom> {
        let (extent, _) = elementwise(&stmt.op);
        let (mut results, mut shapes) = self.outputs(stmt);
        let (mut columns, mut extra_shapes) = (Vec::new(), extra_shapes.into_iter());
        let mut values = Vec::new();
        extend(self.builder(), &mut element, |builder| {
            values = tape.values(builder);
            values.iter().copied().filter(|value| !stored.contains(value)).collect()
        });
        for value in values {
            let position = stored.iter().position(|&result| result == value).unwrap_or_else(|| {
                let shape = extra_shapes.next().expect("each has a shape");
                let column = self.builder().fresh(value.ty().stacked());
                self.facts.shapes.note(column, [&[extent], &shape[..]].concat());
                self.facts.marks.tapes.insert(column);
                // The element's own check of an extent hasn't run yet.
                let at_least_zero = |n| self.builder().binary(BinaryOp::Max, n, Atom::i64(0));
                shapes.push(shape.into_iter().map(at_least_zero).collect());
                results.push(column);
                results.len() - 1
            });
            columns.push(results[position].into());
        }
        self.builder().push(restated(stmt, results.clone(), Op::Build { extent, shapes, element }));
        self.fold_outputs(stmt, &results);
        columns
    }

    /// For elements whose tapes differ in shape: a loop, with a list of them.
    fn in_sequence(&mut self, stmt: &Stmt, element: Element, tape: &Tape) -> Vec<Stmt> {
        let Element { extent, forward: mut body, backward, sums } = element;
        let (outputs, shapes) = self.outputs(stmt);
        let (mut forward, start) = self.forward_part(|this| {
            let extent = this.builder().guarded(extent, &stmt.after);
            let blank = |(output, shape): (&Var, &Vec<Atom>)| {
                this.builder().zeros(output.ty.prim(), &[&[extent], &shape[..]].concat())
            };
            izip!(&outputs, &shapes).map(blank).collect_vec()
        });
        let (index, items) = (body.params[0].into(), mem::take(&mut body.results));
        let state = self.builder().fresh_all(types(&start));
        extend(self.builder(), &mut body, |builder| {
            let write =
                |(array, value)| builder.value(Op::Update { array, indices: vec![index], value });
            izip!(atoms(&state), items).map(write).collect()
        });
        body.params.splice(..0, state);
        let repeat =
            restated(stmt, outputs.clone(), Op::Loop { start, form: LoopForm::For(extent), body });
        forward.extend(
            self.there_and_back(repeat, tape, Step { body: backward, start: Vec::new(), sums }).0,
        );
        forward.extend(self.forward_part(|this| this.fold_outputs(stmt, &outputs)).0);
        forward
    }

    /// An array for each result of the element, and the shape of its items.
    fn outputs(&mut self, stmt: &Stmt) -> (Vec<Var>, Vec<Vec<Atom>>) {
        if let Op::Build { shapes, .. } = &stmt.op {
            return (stmt.results.clone(), shapes.clone());
        }
        let scalars = elementwise(&stmt.op).1.result_types();
        let shapes = vec![Vec::new(); scalars.len()];
        (self.builder().fresh_all(scalars.into_iter().map(Type::stacked)), shapes)
    }

    /// Emits a reduction or a histogram whose elements have been stored.
    fn fold_outputs(&mut self, stmt: &Stmt, outputs: &[Var]) {
        if !matches!(stmt.op, Op::Build { .. }) {
            let mut stmt = stmt.clone();
            let element = stmt.op.bodies_mut().next().expect("it has an element");
            *element = reader(self.builder(), &atoms(&outputs[..element.results.len()]));
            self.builder().push(stmt);
        }
    }
}

fn elementwise(op: &Op) -> (Atom, &Body) {
    match op {
        Op::Build { extent, element, .. }
        | Op::Reduce { extent, element, .. }
        | Op::Scatter { extent, element, .. } => (*extent, element),
        _ => unreachable!("the caller matched a map"),
    }
}

/// The sum of each of an element's results.
pub fn summed(builder: &mut Builder, extent: Atom, element: Body) -> Op {
    let start = element.results.iter().map(|share| Atom::number(share.ty().prim(), 0.0)).collect();
    let combine = builder.body(element.result_types().repeat(2), |builder, params| {
        let (left, right) = params.split_at(params.len() / 2);
        izip!(left, right).map(|(&a, &b)| slopes::sum(builder, a, b)).collect()
    });
    Op::Reduce { extent, element, start, combine, order: Order::Commutative }
}

fn bin_or_zero(builder: &mut Builder, bins: Atom, at: &[Atom]) -> Atom {
    let condition = is_inside(builder, bins, at);
    let then = builder.body([], |builder, _| vec![builder.index(bins, at)]);
    let otherwise = Body { results: vec![Atom::number(bins.ty().prim(), 0.0)], ..Body::default() };
    builder.value(Op::Branch { condition, then, otherwise })
}
