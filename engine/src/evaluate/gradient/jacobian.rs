//! Gradients, Jacobians and Hessians. Reverse mode makes a pass for each number of the result, and
//! forward mode one for each number of the inputs, so the sizes decide between them.

use analysis::Span;
use compiler::ir::{Atom, BinaryOp, Body, Builder, Op, Prim, Program, Scalar, Value, Zeros};
use itertools::{Itertools, izip};

use super::{Leaf, Objective, Problem, Role, has_nan, refusal, retrying_nans, roles};
use crate::request::{Data, Engine, Error, Layout, Lowered};

/// A larger Jacobian isn't copied into one matrix.
const LARGEST_MATRIX: usize = 1 << 24;

pub struct Derivatives {
    pub kind: Kind,
    pub mode: Mode,
    /// One for each argument.
    pub gradients: Vec<Gradient>,
    /// Of a Jacobian or a Hessian: a row for each float of the result, and a column for each that varies.
    pub matrix: Option<Value>,
    /// What its rows and its columns are, even if it's too large to be made.
    pub rows: Vec<Band>,
    pub columns: Vec<Band>,
}

/// Neighbouring rows or columns, which are the elements of one leaf.
#[derive(Clone)]
pub struct Band {
    /// Which of the arguments, unless it's the result.
    pub input: Option<usize>,
    /// See [`Layout::paths`].
    pub path: String,
    pub shape: Vec<usize>,
}

/// The derivative for one argument: shaped as the result, with each number of that replaced by
/// something shaped as the argument. Parts that don't vary have zeros.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gradient {
    pub data: Data,
    /// Whether any part of the argument varies.
    pub has_floats: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Gradient,
    Jacobian,
    /// The Jacobian of the gradient, which for several arguments is a tuple.
    Hessian,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Forward,
    Reverse,
}

impl Engine {
    pub fn first_derivatives(&mut self, problem: Problem<'_>) -> Result<Derivatives, Error> {
        let objective = problem.objective()?;
        if objective.is_scalar() {
            return self.derivatives(problem, Some(objective), Kind::Gradient, Mode::Reverse);
        }
        let mode = self.cheaper_mode(problem, objective)?;
        self.derivatives(problem, None, Kind::Jacobian, mode)
    }

    pub fn second_derivatives(&mut self, problem: Problem<'_>) -> Result<Derivatives, Error> {
        self.derivatives(problem, None, Kind::Hessian, Mode::Forward)
    }

    /// Runs the function, to count its results.
    fn cheaper_mode(
        &mut self,
        problem: Problem<'_>,
        mut objective: Objective,
    ) -> Result<Mode, Error> {
        let point = objective.point();
        let results = objective.builder.inline(&objective.function, &point);
        let builder = &mut objective.builder;
        let [inputs, outputs] = [point, results].map(|leaves| {
            let floats = leaves.into_iter().filter(|leaf| leaf.ty().prim().is_float());
            floats.fold(Atom::i64(0), |count, leaf| {
                let size =
                    builder.shape(leaf).into_iter().fold(Atom::i64(1), |a, b| builder.mul(a, b));
                builder.add(count, size)
            })
        });
        let is_tall = builder.binary(BinaryOp::Lt, inputs, outputs);
        let program = objective.into_program(Vec::new(), vec![is_tall]).without_probes();
        let is_tall = self.run(problem.db, problem.request, program)?[0].get(0).to_bool();
        Ok(if is_tall { Mode::Forward } else { Mode::Reverse })
    }

    /// `lowered` saves lowering the problem once more.
    fn derivatives(
        &mut self,
        problem: Problem<'_>,
        mut lowered: Option<Objective>,
        kind: Kind,
        mode: Mode,
    ) -> Result<Derivatives, Error> {
        let attempt = |zeros| {
            let mut objective =
                lowered.take().map_or_else(|| problem.objective(), Ok)?.with_zeros(zeros);
            if kind == Kind::Hessian {
                objective.become_gradient(problem.span())?;
            }
            let (values, blocks) = objective.blocks(kind, mode);
            let plan = Plan {
                inputs: objective.inputs.clone(),
                leaves: objective.leaves.clone(),
                result: objective.result.clone(),
            };
            // The function's own results come first, so that all its checks run.
            let count = values.len();
            let program = objective.into_program(Vec::new(), [values, blocks].concat());
            let mut values = self.run(problem.db, problem.request, program.without_probes())?;
            let blocks = values.split_off(count);
            Ok((plan, values, blocks))
        };
        let (plan, values, blocks) = &retrying_nans(attempt, |(.., blocks)| has_nan(blocks))?;
        let matrix = (kind != Kind::Gradient).then(|| plan.matrix(values, blocks)).flatten();
        let columns = plan.columns(values, blocks);
        let rows = if kind == Kind::Hessian { columns.clone() } else { plan.rows(values) };
        Ok(Derivatives { kind, mode, gradients: plan.gradients(blocks), matrix, rows, columns })
    }
}

/// The program for a request's gradient or Jacobian, in reverse mode, whatever the sizes.
pub fn program(lowered: Lowered, span: Span) -> Result<Program, Error> {
    let mut objective = Objective::new(lowered, None).checked(span)?;
    let kind = if objective.is_scalar() { Kind::Gradient } else { Kind::Jacobian };
    let (values, blocks) = objective.blocks(kind, Mode::Reverse);
    Ok(objective.into_program(Vec::new(), [values, blocks].concat()).without_probes())
}

impl Objective {
    /// Emits the blocks of the Hessian.
    pub(super) fn hessian(&mut self, span: Span) -> Result<Vec<Atom>, Error> {
        self.become_gradient(span)?;
        Ok(self.blocks(Kind::Hessian, Mode::Forward).1)
    }

    /// Makes the result the gradient for the inputs that vary, or says why there is no Hessian.
    fn become_gradient(&mut self, span: Span) -> Result<(), Error> {
        if !self.is_scalar() {
            let hint = "select one number of the result";
            return Err(refusal(span, "only a single float has a Hessian", hint));
        }
        let chosen = self.varying().map(|leaf| leaf.input).dedup().collect_vec();
        if self.leaves.iter().any(|leaf| leaf.role == Role::Tag && chosen.contains(&leaf.input)) {
            let hint = "choose other inputs";
            return Err(refusal(span, "an input with a sum type has no Hessian", hint));
        }
        let (function, leaves, zeros) =
            (std::mem::take(&mut self.function), &self.leaves, self.zeros);
        self.function = self.builder.body(
            function.params.iter().map(|param| param.ty).collect_vec(),
            |builder, at| {
                let adjoints = vec![Atom::number(function.results[0].ty().prim(), 1.0)];
                let mut adjoints = builder
                    .emit(Op::Vjp { function, at: at.to_vec(), adjoints, zeros })
                    .into_iter()
                    .skip(1);
                let slope = |leaf: &Leaf| match leaf.role {
                    Role::Varies => adjoints.next().expect("each has an adjoint"),
                    _ => builder.zeros_like(leaf.atom),
                };
                leaves.iter().filter(|leaf| chosen.contains(&leaf.input)).map(slope).collect()
            },
        );
        self.result = match chosen[..] {
            [only] => self.inputs[only].clone(),
            _ => Layout::Tuple(chosen.iter().map(|&input| self.inputs[input].clone()).collect()),
        };
        Ok(())
    }

    /// Emits the function's results, and for each of them the derivative in every leaf of the inputs.
    fn blocks(&mut self, kind: Kind, mode: Mode) -> (Vec<Atom>, Vec<Atom>) {
        let point = self.point();
        let (values, slopes) = if kind == Kind::Gradient {
            let function = std::mem::take(&mut self.function);
            let mut results = self.value_and_gradient(function);
            let slopes = vec![results.split_off(1)];
            (results, slopes)
        } else {
            let values = self.builder.inline(&self.function, &point);
            let passes = Passes {
                function: &self.function,
                point: &point,
                values: &values,
                zeros: self.zeros,
            };
            let slopes = match mode {
                Mode::Reverse => passes.rows(&mut self.builder),
                Mode::Forward => passes.columns(&mut self.builder),
            };
            (values, slopes)
        };
        let (builder, mut blocks) = (&mut self.builder, Vec::new());
        for (&value, slopes) in izip!(&values, slopes) {
            let (outer, mut slopes) = (builder.shape(value), slopes.into_iter());
            for leaf in &self.leaves {
                let slope = (leaf.role == Role::Varies).then(|| slopes.next()).flatten();
                blocks.push(slope.unwrap_or_else(|| {
                    let shape = [&outer[..], &builder.shape(leaf.atom)].concat();
                    match leaf.role {
                        Role::Tag => builder.tabulate(&shape, &mut |builder, at| {
                            builder.index(leaf.atom, &at[outer.len()..])
                        }),
                        _ => builder.zeros(leaf.atom.ty().prim(), &shape),
                    }
                }));
            }
        }
        (values, blocks)
    }
}

/// Both ways give, for each result, its derivative in each part of the point; none if it's no float.
struct Passes<'a> {
    function: &'a Body,
    point: &'a [Atom],
    values: &'a [Atom],
    zeros: Zeros,
}

impl Passes<'_> {
    fn rows(&self, builder: &mut Builder) -> Vec<Vec<Atom>> {
        let row = |(leaf, &value): (usize, &Atom)| {
            if !value.ty().prim().is_float() {
                return Vec::new();
            }
            for_each_unit(builder, value, self.point, &[], &|builder, unit| {
                let function = builder
                    .body(self.point.iter().map(|atom| atom.ty()), |builder, params| {
                        vec![builder.inline(self.function, params)[leaf]]
                    });
                builder
                    .emit(Op::Vjp {
                        function,
                        at: self.point.to_vec(),
                        adjoints: vec![unit],
                        zeros: self.zeros,
                    })
                    .split_off(1)
            })
        };
        self.values.iter().enumerate().map(row).collect()
    }

    fn columns(&self, builder: &mut Builder) -> Vec<Vec<Atom>> {
        let mut rows = vec![Vec::new(); self.values.len()];
        for (position, &input) in self.point.iter().enumerate() {
            let columns = for_each_unit(builder, input, self.values, &[], &|builder, unit| {
                // The other inputs are constants here, so that a zero meets none of their slopes.
                let function = builder.body([input.ty()], |builder, params| {
                    let mut args = self.point.to_vec();
                    args[position] = params[0];
                    builder.inline(self.function, &args)
                });
                builder
                    .emit(Op::Jvp {
                        function,
                        at: vec![input],
                        tangents: vec![unit],
                        zeros: self.zeros,
                    })
                    .split_off(self.values.len())
            });
            for (row, column) in
                izip!(&mut rows, columns).filter(|(_, column)| column.ty().prim().is_float())
            {
                row.push(turned(builder, column, input));
            }
        }
        rows
    }
}

/// Stacks what `pass` gives, shaped as `results`, for each array like `like` that has a single one,
/// at indices that start with `at`.
fn for_each_unit(
    builder: &mut Builder,
    like: Atom,
    results: &[Atom],
    at: &[Atom],
    pass: &dyn Fn(&mut Builder, Atom) -> Vec<Atom>,
) -> Vec<Atom> {
    let shape = builder.shape(like);
    let Some((&extent, inner)) = shape[at.len()..].split_first() else {
        let unit = builder.tabulate(&shape, &mut |builder, indices| {
            let same =
                izip!(indices, at).map(|(&a, &b)| builder.binary(BinaryOp::Eq, a, b)).collect_vec();
            let is_here = builder.all(same);
            builder.convert(like.ty().prim(), is_here)
        });
        return pass(builder, unit);
    };
    let shapes = results.iter().map(|&result| [inner, &builder.shape(result)].concat()).collect();
    builder.build(extent, shapes, |builder, index| {
        for_each_unit(builder, like, results, &[at, &[index]].concat(), pass)
    })
}

/// With the input's axes last, and its type of float.
fn turned(builder: &mut Builder, column: Atom, input: Atom) -> Atom {
    let (mut shape, inner) = (builder.shape(column), input.ty().rank());
    shape.rotate_left(inner);
    builder.tabulate(&shape, &mut |builder, at| {
        let mut at = at.to_vec();
        at.rotate_right(inner);
        let slope = builder.index(column, &at);
        builder.convert(input.ty().prim(), slope)
    })
}

/// How the blocks make up the derivatives.
struct Plan {
    inputs: Vec<Layout>,
    leaves: Vec<Leaf>,
    result: Layout,
}

impl Plan {
    fn gradients(&self, blocks: &[Value]) -> Vec<Gradient> {
        let gradient = |(input, layout): (usize, &Layout)| {
            let own =
                izip!(blocks, self.leaves.iter().cycle()).filter(|(_, leaf)| leaf.input == input);
            let leaves = own.map(|(block, _)| block.clone()).collect();
            let has_floats =
                self.leaves.iter().any(|leaf| leaf.input == input && leaf.role == Role::Varies);
            Gradient {
                data: Data { layout: with_leaves(&self.result, layout), leaves },
                has_floats,
            }
        };
        self.inputs.iter().enumerate().map(gradient).collect()
    }

    fn rows(&self, values: &[Value]) -> Vec<Band> {
        let leaves = izip!(roles(&self.result), self.result.paths(), values);
        let floats = leaves.filter(|(role, ..)| *role == Role::Varies);
        floats.map(|(_, path, it)| Band { input: None, path, shape: it.shape().into() }).collect()
    }

    fn columns(&self, values: &[Value], blocks: &[Value]) -> Vec<Band> {
        let outer = values.first().map_or(0, |value| value.shape().len());
        let leaves = izip!(&self.leaves, self.inputs.iter().flat_map(Layout::paths), blocks);
        let band = |(leaf, path, block): (&Leaf, String, &Value)| Band {
            input: Some(leaf.input),
            path,
            shape: block.shape()[outer..].into(),
        };
        leaves.filter(|(leaf, ..)| leaf.role == Role::Varies).map(band).collect()
    }

    fn matrix(&self, values: &[Value], blocks: &[Value]) -> Option<Value> {
        let (mut numbers, mut height) = (Vec::new(), 0);
        for (value, blocks, role) in
            izip!(values, blocks.chunks(self.leaves.len()), roles(&self.result))
        {
            let rows = if role == Role::Varies { value.scalars().len() } else { 0 };
            let varying = izip!(blocks, &self.leaves).filter(|(_, leaf)| leaf.role == Role::Varies);
            for (row, (block, _)) in itertools::iproduct!(0..rows, varying) {
                let width = block.scalars().len() / rows;
                if numbers.len() + width > LARGEST_MATRIX {
                    return None;
                }
                numbers.extend((0..width).map(|column| block.get(row * width + column).to_f64()));
            }
            height += rows;
        }
        let shape = vec![height, numbers.len().checked_div(height)?];
        Some(Value::from_scalars(
            Prim::F64,
            shape,
            numbers.into_iter().map(|x| Scalar::from_f64(Prim::F64, x)),
        ))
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
