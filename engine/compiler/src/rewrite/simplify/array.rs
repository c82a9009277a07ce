//! The shape of each operation's result, and the rules that read through arrays' definitions.
//!
//! A view keeps its source's buffer alive anyway, so reading the source instead moves no read past
//! an update.

use itertools::{Itertools, izip};

use super::{Guarded, Rule, Simplifier};
use crate::ir::BinaryOp::{Add, Mul, Sub};
use crate::ir::{Array, Atom, Axis, Body, Op, Var, View};
use crate::rewrite::nature;

pub(super) const RULES: &[Rule] = &[
    plain_copy,
    passing_check,
    known_extent,
    index_of_view,
    index_of_flatten,
    index_of_literal,
    index_of_concat,
    index_of_update,
    index_of_formula,
    view_of_view,
    still_steps,
    whole_view,
    constant_literal,
    concat_of_one,
    padded_twice,
];

/// The most arithmetic that is repeated at each read, to save building an array.
const FORMULA_COST: usize = 3;

/// How many updates back a read looks for its value.
const LONGEST_TRAIL: usize = 32;
const FEW_PIECES: usize = 4;

/// An array whose elements are outer values, or cheap arithmetic on their indices, like `iota`.
#[derive(Clone)]
pub(super) struct Formula {
    indices: Vec<Var>,
    element: Atom,
}

/// The leading extents of an operation's result, as far as they follow from its operands.
pub(super) fn shape(s: &mut Simplifier<'_>, result: Var, op: &Op) -> Vec<Guarded> {
    let own = |s: &mut Simplifier<'_>, extent: Atom| {
        s.apart(|s| {
            s.inherit_guards(result.into());
            extent
        })
    };
    let prepend = |first: Guarded, rest: &[Guarded]| [&[first], rest].concat();
    match op {
        Op::Update { array, .. } | Op::UpdateView { array, .. } => s.shape(*array).to_vec(),
        Op::Open(array) | Op::Close(array) | Op::Opaque(array) => s.shape(*array).to_vec(),
        Op::Index { array, indices } => s.shape(*array)[indices.len()..].to_vec(),
        Op::View { view, .. } => view.axes.iter().map(|axis| own(s, axis.extent)).collect(),
        Op::Constant(array) => array.shape().iter().map(|&n| own(s, Atom::i64(n as i64))).collect(),
        Op::Pack(values) => vec![own(s, Atom::i64(values.len() as i64))],
        Op::Literal(items) => prepend(own(s, Atom::i64(items.len() as i64)), s.shape(items[0])),
        Op::Contract { left, right } => vec![s.shape(*left)[0].clone(), s.shape(*right)[1].clone()],
        &Op::Flatten(array) => {
            let count = s.apart(|s| {
                let (rows, columns) = (s.extent(array, 0), s.extent(array, 1));
                s.binary(Mul, rows, columns)
            });
            prepend(count, &s.shape(array)[2..])
        }
        Op::Concat(arrays) => {
            let count = s.apart(|s| {
                arrays.iter().fold(Atom::i64(0), |total, &array| {
                    let rows = s.extent(array, 0);
                    s.binary(Add, total, rows)
                })
            });
            prepend(count, &s.shape(arrays[0])[1..])
        }
        _ => Vec::new(),
    }
}

/// Its guards go with the value.
fn plain_copy(_: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    if let Op::Copy(value) = *op { Some(value) } else { None }
}

/// The proofs that made the condition true take the place of this one.
fn passing_check(_: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Assert { condition, .. } = *op else { return None };
    (condition == Atom::bool(true)).then_some(condition)
}

/// Every array's extents are known from where it's bound.
fn known_extent(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Extent { array, axis } = *op else { return None };
    Some(s.extent(array, axis.into()))
}

impl Simplifier<'_> {
    fn index(&mut self, array: Atom, indices: &[Atom]) -> Atom {
        if indices.is_empty() {
            array
        } else {
            self.emit(Op::Index { array, indices: indices.to_vec() })
        }
    }

    /// The source of a part or a view, and the place in it of the array's part at `indices`.
    fn locate(&mut self, array: Atom, indices: &[Atom]) -> Option<(Atom, Place)> {
        let located = match self.definition(array)? {
            Op::Index { array, indices: outer } => (*array, Place::Part([outer, indices].concat())),
            Op::View { array, view } => {
                let (source, view) = (*array, view.clone());
                let origin = self.moved(&view, indices);
                match &view.axes[indices.len()..] {
                    [] => (source, Place::Part(origin)),
                    axes => (source, Place::View(View { origin, axes: axes.to_vec() })),
                }
            }
            _ => return None,
        };
        self.inherit_guards(array);
        Some(located)
    }

    /// The view's origin, moved along its leading axes.
    fn moved(&mut self, view: &View, indices: &[Atom]) -> Vec<Atom> {
        let mut origin = view.origin.clone();
        for (axis, &index) in view.axes.iter().zip(indices) {
            for &(source, step) in &axis.steps {
                let distance = self.binary(Mul, index, step);
                origin[usize::from(source)] =
                    self.binary(Add, origin[usize::from(source)], distance);
            }
        }
        origin
    }

    /// The formula of the array that `element` builds for one of its results, if it has one.
    pub(super) fn formula(&self, element: &Body, result: Atom) -> Option<Formula> {
        let mut formula = Formula { indices: element.params.clone(), element: result };
        if let Atom::Var(row) = result
            && self.level(result) > self.depth()
            && row.ty.rank() > 0
        {
            let inner =
                self.known[&row].formula.as_ref().filter(|_| self.known[&row].after.is_empty())?;
            formula.indices.extend(&inner.indices);
            formula.element = inner.element;
        }
        self.spend(formula.element, &formula.indices, FORMULA_COST)?;
        self.may_outlive_its_copy(formula.element).then_some(formula)
    }

    /// What is left of the budget after computing `atom` from the indices and outer values.
    fn spend(&self, atom: Atom, indices: &[Var], budget: usize) -> Option<usize> {
        if self.level(atom) <= self.depth() || indices.contains(&atom.as_var()?) {
            return Some(budget);
        }
        let op = self.definition(atom).filter(|op| op.is_arithmetic())?;
        let mut left = budget.checked_sub(nature::cost(op));
        op.for_each_operand(|&operand| {
            left = left.and_then(|left| self.spend(operand, indices, left))
        });
        left
    }

    /// Computes part of a formula again, for an array of this level, at these indices.
    fn replay(&mut self, atom: Atom, level: usize, indices: &[(Var, Atom)]) -> Atom {
        if self.level(atom) <= level {
            return atom;
        }
        if let Some(&(_, index)) = indices.iter().find(|index| Atom::Var(index.0) == atom) {
            return index;
        }
        let mut op = self.definition(atom).expect("a formula is arithmetic").clone();
        op.for_each_operand_mut(|operand| *operand = self.replay(*operand, level, indices));
        // The work is still the formula's own, though its reader does it.
        let written = atom.as_var().map(|var| self.known[&var].site.clone()).unwrap_or_default();
        let reader = std::mem::replace(&mut self.site, written);
        let value = self.emit(op);
        self.site = reader;
        value
    }

    fn is_zero(&self, atom: Atom) -> bool {
        match atom {
            Atom::Const(value) => !value.to_bool(),
            Atom::Var(var) => self.known[&var]
                .formula
                .as_ref()
                .is_some_and(|formula| self.is_zero(formula.element)),
        }
    }
}

enum Place {
    Part(Vec<Atom>),
    View(View),
}

/// By the definition of a view.
fn index_of_view(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Index { array, indices } = op else { return None };
    Some(match s.locate(*array, indices)? {
        (source, Place::Part(indices)) => s.index(source, &indices),
        (source, Place::View(view)) => s.emit(Op::View { array: source, view }),
    })
}

/// Only for constants: elsewhere the division would cost more than the flattening.
fn index_of_flatten(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Index { array, indices } = op else { return None };
    let Op::Flatten(source) = *s.definition(*array)? else { return None };
    let (index, columns) =
        (indices[0].as_const()?.to_i64(), s.shape(source)[1].atom.as_const()?.to_i64());
    let place = [index.checked_div(columns)?, index % columns].map(Atom::i64);
    s.inherit_guards(*array);
    Some(s.index(source, &[&place, &indices[1..]].concat()))
}

/// A constant index out of bounds is left to its check.
fn index_of_literal(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Index { array, indices } = op else { return None };
    let within = |index: Atom, extent: usize| {
        usize::try_from(index.as_const()?.to_i64()).ok().filter(|&i| i < extent)
    };
    let (item, rest) = match s.definition(*array)? {
        Op::Literal(items) => (items[within(indices[0], items.len())?], &indices[1..]),
        Op::Constant(data) if indices.len() == data.shape().len() => {
            let position = izip!(indices, data.shape())
                .try_fold(0, |position, (&index, &extent)| {
                    Some(position * extent + within(index, extent)?)
                });
            (data.get(position?).into(), &[][..])
        }
        _ => return None,
    };
    s.may_outlive_its_copy(item).then(|| {
        s.inherit_guards(*array);
        s.index(item, rest)
    })
}

/// A read that is known to fall in one piece.
fn index_of_concat(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Index { array, indices } = op else { return None };
    let Op::Concat(pieces) = s.definition(*array)?.clone() else { return None };
    let mut indices = indices.clone();
    for piece in pieces {
        let length = s.extent(piece, 0);
        if s.holds(&[(indices[0], length, 1)]) {
            return (!s.is_updated(piece)).then(|| {
                s.inherit_guards(*array);
                s.index(piece, &indices)
            });
        }
        s.holds(&[(length, indices[0], 0)]).then_some(())?;
        indices[0] = s.binary(Sub, indices[0], length);
    }
    None
}

/// The scalar that was last written there, with only writes to other constant places since.
fn index_of_update(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Index { array, indices } = op else { return None };
    let differ = |(a, b): (&Atom, &Atom)| a != b && a.as_var().or(b.as_var()).is_none();
    let mut version = *array;
    for _ in 0..LONGEST_TRAIL {
        let &Op::Update { array: older, indices: ref written, value } = s.definition(version)?
        else {
            return None;
        };
        if written == indices && value.ty().rank() == 0 {
            s.inherit_guards(*array);
            s.inherit_guards(version);
            return Some(value);
        }
        version = izip!(written, indices).any(differ).then_some(older)?;
    }
    None
}

/// A formula can't fail, and costs no more than the read.
fn index_of_formula(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Index { array, indices } = op else { return None };
    let formula = s.known[&array.as_var()?].formula.clone()?;
    let (own, rest) = indices.split_at_checked(formula.indices.len())?;
    s.inherit_guards(*array);
    let own = formula.indices.into_iter().zip(own.iter().copied()).collect_vec();
    let element = s.replay(formula.element, s.level(*array), &own);
    Some(s.index(element, rest))
}

/// Affine maps compose.
fn view_of_view(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::View { array, view } = op else { return None };
    let (source, inner) = match s.locate(*array, &[])? {
        (source, Place::View(inner)) => (source, inner),
        (source, Place::Part(mut origin)) => {
            let axes = s.shape(*array).iter().enumerate();
            let axes =
                axes.map(|(axis, extent)| Axis::along(origin.len() + axis, extent.atom)).collect();
            origin.resize(source.ty().rank(), Atom::i64(0));
            (source, View { origin, axes })
        }
    };
    let origin = s.moved(&inner, &view.origin);
    let axes = view.axes.iter().map(|axis| {
        let mut direction = vec![Atom::i64(0); inner.axes.len()];
        for &(along, step) in &axis.steps {
            direction[usize::from(along)] = s.binary(Add, direction[usize::from(along)], step);
        }
        let steps = s.moved(&View::from_start(origin.len(), inner.axes.clone()), &direction);
        Axis { extent: axis.extent, steps: (0..).zip(steps).collect() }
    });
    let axes = axes.collect();
    Some(s.emit(Op::View { array: source, view: View { origin, axes } }))
}

/// A step of zero goes nowhere.
fn still_steps(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::View { array, view } = op else { return None };
    let is_still = |step: &(u8, Atom)| step.1 == Atom::i64(0);
    view.axes.iter().flat_map(|axis| &axis.steps).any(is_still).then(|| {
        let mut view = view.clone();
        view.axes.iter_mut().for_each(|axis| axis.steps.retain(|step| !is_still(step)));
        s.emit(Op::View { array: *array, view })
    })
}

/// A view of every element in order is its source.
fn whole_view(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::View { array, view } = op else { return None };
    let axes =
        s.shape(*array).iter().enumerate().map(|(axis, extent)| Axis::along(axis, extent.atom));
    (*view == View::from_start(array.ty().rank(), axes.collect())).then_some(*array)
}

/// Data costs no code.
fn constant_literal(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Literal(items) = op else { return None };
    let scalars: Vec<_> = items.iter().map(|item| item.as_const()).collect::<Option<_>>()?;
    Some(s.emit(Op::Constant(Array::from_scalars(scalars[0].prim(), vec![scalars.len()], scalars))))
}

fn concat_of_one(_: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Concat(arrays) = op else { return None };
    arrays.iter().copied().exactly_one().ok()
}

/// `[a] ++ xs ++ [b]` copies `xs` once. Pairs of long arrays stay pairs, for loops to be split over.
fn padded_twice(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Concat(pieces) = op else { return None };
    let (position, inner) = pieces.iter().enumerate().find_map(|(at, &piece)| {
        let Op::Concat(inner) = s.definition(piece)? else { return None };
        Some((at, inner))
    })?;
    let all = [&pieces[..position], inner, &pieces[position + 1..]].concat();
    let long = all.iter().filter(|&&piece| s.small_shape(piece).is_none());
    let suits = all.len() <= FEW_PIECES && long.count() <= 1;
    (suits && !inner.iter().any(|&piece| s.is_updated(piece))).then(|| {
        s.inherit_guards(pieces[position]);
        s.emit(Op::Concat(all))
    })
}

/// Adding zeros does nothing, and adding to part of a view is adding to its source.
pub(super) fn accumulate(s: &mut Simplifier<'_>, op: Op) {
    let Op::Accumulate { mut accumulator, mut indices, value } = op else {
        unreachable!("every other operation without bodies has a result")
    };
    if s.is_zero(value) {
        return;
    }
    while let Some((source, Place::Part(place))) = s.locate(accumulator, &indices) {
        (accumulator, indices) = (source, place);
    }
    s.place(Vec::new(), Op::Accumulate { accumulator, indices, value });
}
