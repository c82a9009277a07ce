//! Gradients and Jacobians of a lowered request, in any language.

use analysis::{Diagnostic, Span};

use super::{Data, Error, Layout, Lowered, finish};
use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Program, Value};

/// The derivative for one argument: shaped as the result, with each number of that replaced by
/// something shaped as the argument. Parts that aren't floating-point have zeros.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gradient {
    pub data: Data,
    pub has_floats: bool,
}

/// How the program's results make up the gradients.
pub struct Plan {
    inputs: Vec<Layout>,
    result: Layout,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Float,
    /// Kept, so that a sum's gradient has the sum's constructor.
    Tag,
    Other,
}

/// A program that gives the function's results, so that its checks all run, and then for each leaf
/// of those the derivative in every leaf of the inputs.
pub fn program(lowered: Lowered, span: Span) -> Result<(Program, Plan), Error> {
    let arguments = lowered.arguments();
    let Lowered { mut builder, inputs, function, result, .. } = lowered;
    let plan = Plan { inputs: inputs.into_iter().map(|input| input.layout).collect(), result };
    let input_roles: Vec<Role> = plan.inputs.iter().flat_map(roles).collect();
    plan.check(&input_roles, span)?;

    let mut results = builder.inline(&function, &arguments);
    let derivative = Derivative { function: &function, arguments: &arguments, roles: &input_roles };
    for (leaf, value) in results.clone().into_iter().enumerate() {
        let shape = builder.shape(value);
        results.extend(derivative.rows(&mut builder, leaf, &shape, &[]));
    }
    Ok((finish(builder, results), plan))
}

impl Plan {
    fn check(&self, input_roles: &[Role], span: Span) -> Result<(), Error> {
        let result_roles = roles(&self.result);
        let (message, hint) = if matches!(self.result, Layout::Function { .. }) {
            ("the result is still a function", "give a value for each parameter")
        } else if self.inputs.is_empty() {
            (
                "this depends on no parameter, so it has no derivative",
                "select a function, or an expression that uses a function's parameters",
            )
        } else if !input_roles.contains(&Role::Float) {
            (
                "there is no floating-point input to differentiate for",
                "integers, booleans and functions have no derivative",
            )
        } else if !result_roles.contains(&Role::Float) || result_roles.contains(&Role::Tag) {
            (
                "the result has no derivative",
                "it must be a float, or arrays, tuples and records of floats",
            )
        } else {
            return Ok(());
        };
        Err(Diagnostic::error("not-differentiable", span, message).with_hint(hint).into())
    }

    pub fn gradients(&self, results: Vec<Value>) -> Vec<Gradient> {
        let width = self.inputs.iter().map(Layout::leaf_count).sum();
        let rows = &results[self.result.leaf_count()..];
        let mut start = 0;
        let gradient = |input: &Layout| {
            let own = start..start + input.leaf_count();
            start = own.end;
            let leaves = rows.chunks(width).flat_map(|row| row[own.clone()].to_vec()).collect();
            let data = Data { layout: with_leaves(&self.result, input), leaves };
            Gradient { data, has_floats: roles(input).contains(&Role::Float) }
        };
        self.inputs.iter().map(gradient).collect()
    }
}

struct Derivative<'a> {
    function: &'a Body,
    arguments: &'a [Atom],
    roles: &'a [Role],
}

impl Derivative<'_> {
    /// The gradients of those elements of one leaf of the result whose indices start with `at`.
    fn rows(&self, builder: &mut Builder, leaf: usize, shape: &[Atom], at: &[Atom]) -> Vec<Atom> {
        let Some((&extent, inner)) = shape[at.len()..].split_first() else {
            return self.of_element(builder, leaf, shape, at);
        };
        let shapes = self
            .arguments
            .iter()
            .map(|&argument| [inner, &builder.shape(argument)].concat())
            .collect();
        builder.build(extent, shapes, |builder, index| {
            self.rows(builder, leaf, shape, &[at, &[index]].concat())
        })
    }

    fn of_element(
        &self,
        builder: &mut Builder,
        leaf: usize,
        shape: &[Atom],
        at: &[Atom],
    ) -> Vec<Atom> {
        let prim = self.function.results[leaf].ty().prim();
        let weight = Atom::number(prim, if prim.is_float() { 1.0 } else { 0.0 });
        let seed = builder.tabulate(shape, &mut |builder, indices| {
            let same: Vec<Atom> =
                indices.iter().zip(at).map(|(&a, &b)| builder.binary(BinaryOp::Eq, a, b)).collect();
            let here = builder.all(same);
            builder.select(here, weight, Atom::number(prim, 0.0))
        });
        let inputs = || self.arguments.iter().copied().zip(self.roles.iter().copied());
        let floats: Vec<Atom> =
            inputs().filter(|&(_, role)| role == Role::Float).map(|(atom, _)| atom).collect();
        let function = builder.body(floats.iter().map(|atom| atom.ty()), |builder, params| {
            let mut params = params.iter().copied();
            let vary = |(atom, role)| {
                if role == Role::Float { params.next().unwrap_or(atom) } else { atom }
            };
            vec![builder.inline(self.function, &inputs().map(vary).collect::<Vec<_>>())[leaf]]
        });
        let mut adjoints = builder
            .emit(Op::Vjp { function, at: floats, adjoints: vec![seed] })
            .into_iter()
            .skip(1);
        let gradient = |(atom, role)| match role {
            Role::Float => adjoints.next().expect("each float has an adjoint"),
            Role::Tag => atom,
            Role::Other => builder.zeros_like(atom),
        };
        inputs().map(gradient).collect()
    }
}

fn roles(layout: &Layout) -> Vec<Role> {
    match layout {
        Layout::Scalar(prim) if prim.is_float() => vec![Role::Float],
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

/// `layout`, which holds no sum, with `leaf` in place of each of its leaves.
fn with_leaves(layout: &Layout, leaf: &Layout) -> Layout {
    match layout {
        Layout::Array(element) => with_leaves(element, leaf).array(1),
        Layout::Tuple(fields) if !fields.is_empty() => {
            Layout::Tuple(fields.iter().map(|field| with_leaves(field, leaf)).collect())
        }
        Layout::Record(fields) => Layout::Record(
            fields.iter().map(|(name, field)| (name.clone(), with_leaves(field, leaf))).collect(),
        ),
        Layout::Function { .. } => layout.clone(),
        _ => leaf.clone(),
    }
}
