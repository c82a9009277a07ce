//! Derivatives of a lowered request, in any language, and the tools for looking into them.

mod check;
mod differences;
mod jacobian;
mod nan;
mod sensitivity;
mod widen;

use analysis::{Db, Diagnostic, OpenNumbers, Span};
pub use check::{Check, Comparison};
pub use compiler::differentiate::Direction;
use compiler::ir::{
    Atom, BinaryOp, Body, Builder, Op, Order, Prim, Program, Type, Value, Var, Zeros,
};
pub use differences::Verdict;
use itertools::{Itertools, izip};
pub(super) use jacobian::program;
pub use jacobian::{Band, Derivatives, Gradient, Kind, Mode};
pub use nan::{Culprit, Quantity, Search};
pub use sensitivity::Sensitivities;

use super::{Error, Layout, Lowered, Probe, Request};
use crate::languages::lower;

/// A request, and the arguments to differentiate for: if none are named, all.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub db: &'a dyn Db,
    pub request: &'a Request,
    pub with: Option<&'a [usize]>,
}

/// A request as a function of the floats to differentiate for.
struct Objective {
    /// Has one body open, which has computed the inputs.
    builder: Builder,
    inputs: Vec<Layout>,
    /// Of all the inputs, in order.
    leaves: Vec<Leaf>,
    /// Takes the leaves that vary.
    function: Body,
    result: Layout,
    probes: Vec<(Probe, Layout)>,
    /// For the derivatives that it emits.
    zeros: Zeros,
}

#[derive(Clone, Copy)]
struct Leaf {
    input: usize,
    atom: Atom,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Varies,
    /// Kept, so that a sum's gradient has the sum's constructor.
    Tag,
    Other,
}

impl Problem<'_> {
    fn span(&self) -> Span {
        self.request.subject.span(self.db)
    }

    fn lower(&self) -> Result<Objective, Error> {
        Ok(Objective::new(lower(self.db, self.request, OpenNumbers::Floats)?, self.with))
    }

    fn objective(&self) -> Result<Objective, Error> {
        self.lower()?.checked(self.span())
    }
}

impl Objective {
    fn new(lowered: Lowered, with: Option<&[usize]>) -> Objective {
        let Lowered { mut builder, inputs, function, result, probes, .. } = lowered;
        let mut leaves = Vec::new();
        for (input, lowered) in inputs.iter().enumerate() {
            let is_chosen = with.is_none_or(|chosen| chosen.contains(&input));
            leaves.extend(izip!(&lowered.atoms, roles(&lowered.layout)).map(|(&atom, role)| {
                Leaf {
                    input,
                    atom,
                    role: if role == Role::Varies && !is_chosen { Role::Other } else { role },
                }
            }));
        }
        let varying = leaves.iter().filter(|leaf| leaf.role == Role::Varies);
        let function = builder.body(varying.map(|leaf| leaf.atom.ty()), |builder, params| {
            let mut params = params.iter().copied();
            let given = |leaf: &Leaf| {
                (leaf.role == Role::Varies).then(|| params.next()).flatten().unwrap_or(leaf.atom)
            };
            builder.inline(&function, &leaves.iter().map(given).collect_vec())
        });
        let inputs = inputs.into_iter().map(|input| input.layout).collect();
        Objective { builder, inputs, leaves, function, result, probes, zeros: Zeros::Numeric }
    }

    fn with_zeros(self, zeros: Zeros) -> Objective {
        Objective { zeros, ..self }
    }

    /// Fails unless it has a derivative.
    fn checked(self, span: Span) -> Result<Objective, Error> {
        self.obstacle().map_or(Ok(self), |(message, hint)| Err(refusal(span, message, hint)))
    }

    /// Why it has no derivative, and a hint.
    fn obstacle(&self) -> Option<(&'static str, &'static str)> {
        let result = roles(&self.result);
        Some(if matches!(self.result, Layout::Function { .. }) {
            ("the result is still a function", "give a value for each parameter")
        } else if self.inputs.is_empty() {
            (
                "this depends on no parameter, so it has no derivative",
                "select a function, or an expression that uses a function's parameters",
            )
        } else if self.function.params.is_empty() {
            (
                "there is no floating-point input to differentiate for",
                "integers, booleans and functions have no derivative",
            )
        } else if !result.contains(&Role::Varies) || result.contains(&Role::Tag) {
            (
                "the result has no derivative",
                "it must be a float, or arrays, tuples and records of floats",
            )
        } else {
            return None;
        })
    }

    fn varying(&self) -> impl Iterator<Item = Leaf> {
        self.leaves.iter().copied().filter(|leaf| leaf.role == Role::Varies)
    }

    /// The values of the leaves that vary.
    fn point(&self) -> Vec<Atom> {
        self.varying().map(|leaf| leaf.atom).collect()
    }

    fn is_scalar(&self) -> bool {
        matches!(self.result, Layout::Scalar(_))
    }

    /// The function that gives the sum of the result's floats as an `f64`. With `is_weighted`, each has
    /// its own weight between 1 and 2, so that no symmetry makes the sum constant.
    fn total(&mut self, is_weighted: bool) -> Body {
        let is_weighted = is_weighted && !self.is_scalar();
        let function = &self.function;
        self.builder.body(function.params.iter().map(|param| param.ty), |builder, params| {
            let results = builder.inline(function, params);
            let floats = results.into_iter().filter(|leaf| leaf.ty().prim().is_float());
            let sum =
                |(number, leaf)| sum_of(builder, leaf, is_weighted.then_some(Atom::i64(number)));
            let sums = izip!(0.., floats).map(sum).collect_vec();
            sums.into_iter().reduce(|a, b| builder.add(a, b)).into_iter().collect()
        })
    }

    /// Emits the value of a function with one result, and then its gradient.
    fn value_and_gradient(&mut self, function: Body) -> Vec<Atom> {
        let adjoints = vec![Atom::number(function.results[0].ty().prim(), 1.0)];
        self.builder.emit(Op::Vjp { function, at: self.point(), adjoints, zeros: self.zeros })
    }

    fn into_program(self, params: Vec<Var>, results: Vec<Atom>) -> Program {
        self.builder.into_program(params, results)
    }
}

/// A derivative in which what the result doesn't depend on has slope zero. Plain arithmetic is
/// faster and gives the same, unless it gives a NaN.
pub(super) fn retrying_nans<T>(
    mut derivative: impl FnMut(Zeros) -> Result<T, Error>,
    has_nan: impl Fn(&T) -> bool,
) -> Result<T, Error> {
    let plain = derivative(Zeros::Numeric)?;
    if !has_nan(&plain) {
        return Ok(plain);
    }
    drop(plain);
    derivative(Zeros::Structural)
}

fn has_nan(values: &[Value]) -> bool {
    let mut floats = values.iter().filter(|value| value.ty().prim().is_float());
    floats.any(|value| value.scalars().any(|number| number.to_f64().is_nan()))
}

fn refusal(span: Span, message: &str, hint: &str) -> Error {
    Diagnostic::error("not-differentiable", span, message).with_hint(hint).into()
}

/// `position` numbers the value among its like, if they are to have weights.
fn sum_of(builder: &mut Builder, value: Atom, position: Option<Atom>) -> Atom {
    if value.ty().rank() == 0 {
        let value = builder.convert(Prim::F64, value);
        let Some(position) = position else { return value };
        let step = builder.binary(BinaryOp::Mod, position, Atom::i64(61));
        let step = builder.convert(Prim::F64, step);
        let weight = builder.value(Op::Fma(
            step,
            Atom::number(Prim::F64, 1.0 / 61.0),
            Atom::number(Prim::F64, 1.0),
        ));
        return builder.mul(value, weight);
    }
    let extent = builder.extent(value, 0);
    let element = builder.body([Type::I64], |builder, index| {
        let position = position.map(|outer| {
            let position = builder.add(outer, index[0]);
            builder.mul(position, Atom::i64(23))
        });
        let item = builder.index(value, index);
        vec![sum_of(builder, item, position)]
    });
    let combine = builder
        .body([Type::Scalar(Prim::F64); 2], |builder, pair| vec![builder.add(pair[0], pair[1])]);
    let start = vec![Atom::number(Prim::F64, 0.0)];
    builder.value(Op::Reduce { extent, element, start, combine, order: Order::Commutative })
}

fn roles(layout: &Layout) -> Vec<Role> {
    match layout {
        Layout::Scalar(prim) if prim.is_float() => vec![Role::Varies],
        Layout::Array(element) => roles(element),
        Layout::Tuple(fields) if !fields.is_empty() => fields.iter().flat_map(roles).collect(),
        Layout::Record(fields) => fields.iter().flat_map(|(_, field)| roles(field)).collect(),
        Layout::Sum(constructors) => {
            let payloads = constructors.iter().flat_map(|(_, payload)| payload);
            [Role::Tag].into_iter().chain(payloads.flat_map(roles)).collect()
        }
        _ => vec![Role::Other; layout.leaf_count()],
    }
}
