//! Reductions, restated for reverse mode. Only sums and sound products stay as they are.

use itertools::{Itertools, izip};

use super::normalise::{Normaliser, are_scalars, is_light};
use super::{read_all, reader};
use crate::differentiate::reverse::has_no_effect;
use crate::differentiate::{contains, products};
use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Order, Type};

/// The elements that one thread folds at a time. Their tape stays in its cache.
const BLOCK: i64 = 2048;

/// What a `combine` does to a field that depends on no other.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Sum,
    Product,
    Extreme,
}

pub fn field(combine: &Body, position: usize) -> Option<Field> {
    let count = combine.results.len();
    let own =
        [*combine.params.get(position)?, *combine.params.get(count + position)?].map(Atom::Var);
    let result =
        combine.results[position].as_var().filter(|_| combine.params.len() == 2 * count)?;
    let Op::Binary(op, a, b) = combine.stmts.iter().find(|stmt| stmt.results == [result])?.op
    else {
        return None;
    };
    match op {
        BinaryOp::Add if own == [a, b] || own == [b, a] => Some(Field::Sum),
        BinaryOp::Mul if own == [a, b] || own == [b, a] => Some(Field::Product),
        BinaryOp::Min | BinaryOp::Max if own == [a, b] => Some(Field::Extreme),
        _ => None,
    }
}

/// The kinds of the varying fields, if each has one.
pub fn fields(element: &Body, combine: &Body, varying: &[bool]) -> Option<Vec<Field>> {
    let is_simple = are_scalars(&element.results) && is_light(combine);
    let positions = varying.iter().positions(|&varies| varies);
    is_simple.then(|| positions.map(|position| field(combine, position)).collect()).flatten()
}

#[derive(Clone, Copy)]
pub struct Fold<'a> {
    pub extent: Atom,
    pub element: &'a Body,
    pub start: &'a [Atom],
    pub combine: &'a Body,
    pub order: Order,
}

impl<'a> Fold<'a> {
    pub fn new(op: &'a Op) -> Self {
        let (Op::Reduce { extent, element, start, combine, order }
        | Op::Scan { extent, element, start, combine, order }) = op
        else {
            unreachable!("the caller matched a fold")
        };
        Fold { extent: *extent, element, start, combine, order: *order }
    }

    pub fn is_simple(&self) -> bool {
        are_scalars(self.start) && are_scalars(&self.element.results) && is_light(self.combine)
    }

    /// Emits a copy, for its values or for a rule of its own.
    pub fn emit(&self, builder: &mut Builder, is_scan: bool) -> Vec<Atom> {
        let [element, combine] = [self.element, self.combine].map(|body| renamed(builder, body));
        let Fold { extent, order, .. } = *self;
        let start = self.start.to_vec();
        builder.emit(match is_scan {
            true => Op::Scan { extent, element, start, combine, order },
            false => Op::Reduce { extent, element, start, combine, order },
        })
    }
}

pub fn renamed(builder: &mut Builder, body: &Body) -> Body {
    builder.body(body.params.iter().map(|param| param.ty), |builder, params| {
        builder.inline(body, params)
    })
}

impl Normaliser<'_> {
    pub fn reduce(&mut self, op: &Op, varying: &[bool], repeats: bool) -> Option<Vec<Atom>> {
        let fold = Fold::new(op);
        Some(match fields(fold.element, fold.combine, varying).as_deref() {
            Some(fields) if fields.iter().all(|&field| field == Field::Sum) => return None,
            Some(fields) if !fields.contains(&Field::Product) => self.extremes(fold, varying),
            Some([Field::Product])
                if varying.len() == 1 && fold.start[0].ty().prim().is_float() =>
            {
                self.product(fold)
            }
            _ => self.general(fold, repeats),
        })
    }

    /// A minimum or maximum follows the start value if that equals it, and otherwise the first such
    /// element, which alone is differentiated.
    fn extremes(&mut self, fold: Fold<'_>, varying: &[bool]) -> Vec<Atom> {
        let (extent, original) = (fold.extent, fold.element);
        let may_repeat = !is_light(original)
            && varying.iter().filter(|&&varies| varies).count() == 1
            && has_no_effect(self.pass, original)
            && !contains(original, |op| matches!(op, Op::Call { .. }));
        let element = if may_repeat {
            let shapes = vec![Vec::new(); original.results.len()];
            let arrays =
                self.builder().build(extent, shapes, |builder, i| builder.inline(original, &[i]));
            reader(self.builder(), &arrays)
        } else {
            self.lightened(extent, original)
        };
        let mut results = Fold { element: &element, ..fold }.emit(self.builder(), false);
        for (position, best) in results.iter_mut().enumerate() {
            if !varying[position] || field(fold.combine, position) != Some(Field::Extreme) {
                continue;
            }
            let (builder, start) = (self.builder(), fold.start[position]);
            let first = first_equal(builder, extent, &element, position, *best);
            let conditions = [
                builder.binary(BinaryOp::Ne, start, *best),
                builder.binary(BinaryOp::Lt, first, extent),
            ];
            let is_element = builder.all(conditions);
            let source = if may_repeat { original } else { &element };
            let equal = self.choose(
                is_element,
                |this| vec![this.apply(source, &[first])[position]],
                |_| vec![start],
            );
            *best = self.with_slope_of(*best, equal[0]);
        }
        results
    }

    /// The slope in one of many factors is the product over it, unless the product is near zero or overflows.
    fn product(&mut self, fold: Fold<'_>) -> Vec<Atom> {
        let element = self.lightened(fold.extent, fold.element);
        let fold = Fold { element: &element, ..fold };
        let builder = self.builder();
        let product = fold.emit(builder, false)[0];
        if let Some(indices) = products::few_indices(fold.extent) {
            let items = indices.map(|index| self.apply(fold.element, &[index])[0]);
            let factors = [fold.start[0]].into_iter().chain(items).collect_vec();
            let backward = self.builder().body([product.ty()], |builder, seed| {
                products::few_slopes(builder, &factors, &seed.repeat(factors.len()))
            });
            return self.steer_some(vec![product], &[true], &factors, backward);
        }
        let is_moderate = products::is_moderate(builder, product);
        let equal = self.choose(
            is_moderate,
            |this| fold.emit(this.builder(), false),
            |this| {
                let items = this.elements(fold.extent, fold.element)[0];
                let factors = products::factors(this.builder(), fold.start[0], items);
                let backward = this.builder().body([product.ty()], |builder, seed| {
                    vec![products::weighted_slopes(builder, factors, |_, _| seed[0])]
                });
                this.steer_some(vec![product], &[true], &[factors], backward)
            },
        );
        vec![self.with_slope_of(product, equal[0])]
    }

    /// A loop. Where threads may share it, whole blocks are first folded by a map.
    fn general(&mut self, fold: Fold<'_>, repeats: bool) -> Vec<Atom> {
        let element = self.lightened(fold.extent, fold.element);
        let fold = Fold { element: &element, ..fold };
        if repeats || fold.order == Order::Sequential || !fold.is_simple() {
            return self.repeat(fold.extent, fold.start, |this, state, index| {
                this.step(fold, state, index)
            });
        }
        let (size, width) = (Atom::i64(BLOCK), fold.start.len());
        let blocks = self.builder().binary(BinaryOp::Quot, fold.extent, size);
        let rows = self.builder().build(blocks, vec![vec![size]; width], |builder, block| {
            let first = builder.mul(block, size);
            builder.build(size, vec![Vec::new(); width], |builder, offset| {
                let index = builder.add(first, offset);
                builder.inline(&element, &[index])
            })
        });
        let partial = self.nest([Type::I64], |this, block| {
            let first = read_all(this.builder(), &rows, &[block[0], Atom::i64(0)]);
            this.repeat(Atom::i64(BLOCK - 1), &first, |this, state, done| {
                let offset = this.builder().add(done, Atom::i64(1));
                let item = read_all(this.builder(), &rows, &[block[0], offset]);
                this.builder().inline(fold.combine, &[state, &item].concat())
            })
        });
        let shapes = vec![Vec::new(); width];
        let partials = self.builder().emit(Op::Build { extent: blocks, shapes, element: partial });
        let partial = reader(self.builder(), &partials);
        let whole_blocks = Fold { element: &partial, ..fold };
        let state = self
            .repeat(blocks, fold.start, |this, state, block| this.step(whole_blocks, state, block));
        let done = self.builder().mul(blocks, size);
        let left = self.builder().sub(fold.extent, done);
        self.repeat(left, &state, |this, state, offset| {
            let index = this.builder().add(done, offset);
            this.step(fold, state, index)
        })
    }

    pub fn step(&mut self, fold: Fold<'_>, state: &[Atom], index: Atom) -> Vec<Atom> {
        let item = self.apply(fold.element, &[index]);
        self.apply(fold.combine, &[state, &item].concat())
    }
}

pub fn update_all(
    builder: &mut Builder,
    arrays: &[Atom],
    at: &[Atom],
    values: &[Atom],
) -> Vec<Atom> {
    let update =
        |(&array, &value)| builder.value(Op::Update { array, indices: at.to_vec(), value });
    izip!(arrays, values).map(update).collect()
}

/// The `combine` that keeps the lower of two indices.
pub fn lowest_index(builder: &mut Builder) -> Body {
    builder
        .body([Type::I64; 2], |builder, pair| vec![builder.binary(BinaryOp::Min, pair[0], pair[1])])
}

/// The first index at which one field of the element is `value`; `extent` if there's none.
fn first_equal(
    builder: &mut Builder,
    extent: Atom,
    element: &Body,
    field: usize,
    value: Atom,
) -> Atom {
    let element = builder.body([Type::I64], |builder, index| {
        let own = builder.inline(element, index)[field];
        let is_equal = builder.binary(BinaryOp::Eq, own, value);
        vec![builder.select(is_equal, index[0], extent)]
    });
    let combine = lowest_index(builder);
    builder.value(Op::Reduce {
        extent,
        element,
        start: vec![extent],
        combine,
        order: Order::Commutative,
    })
}
