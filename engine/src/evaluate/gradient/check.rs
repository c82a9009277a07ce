//! Compares reverse mode's gradient with central differences of the compiled function.

use compiler::ir::{Atom, Prim, Scalar, Value};
use itertools::{Itertools, izip};

use super::{Leaf, Problem, Role, without_probes};
use crate::request::{Engine, Error, Executable, Layout};

/// Each element costs two runs or more. Of a larger input, this many are taken at even intervals.
const MOST_ELEMENTS: usize = 1000;

pub struct Check {
    /// How many elements were compared, and how many there are.
    pub compared: usize,
    pub elements: usize,
    /// Whether the result has several numbers, so that a weighted sum of them was differentiated.
    pub is_weighted: bool,
    /// None if the inputs are empty.
    pub worst: Option<Comparison>,
}

pub struct Comparison {
    /// Which of the arguments.
    pub input: usize,
    pub index: Vec<usize>,
    /// The way to the element in the argument: `.weights[2, 0]`.
    pub path: String,
    pub derivative: f64,
    pub difference: f64,
    /// Relative to the larger of the two, or to what rounding leaves open. It's infinite if either is.
    pub error: f64,
    tolerance: f64,
}

impl Check {
    pub fn agrees(&self) -> bool {
        self.worst.as_ref().is_none_or(|worst| worst.error <= worst.tolerance)
    }
}

impl Engine {
    pub fn check_gradient(&mut self, problem: Problem<'_>) -> Result<Check, Error> {
        let mut objective = problem.objective()?;
        let (leaves, is_weighted) = (objective.varying().collect_vec(), !objective.is_scalar());
        let paths = izip!(objective.inputs.iter().flat_map(paths), &objective.leaves);
        let paths =
            paths.filter(|(_, leaf)| leaf.role == Role::Varies).map(|(path, _)| path).collect_vec();
        let types = objective
            .function
            .result_types()
            .into_iter()
            .chain(leaves.iter().map(|leaf| leaf.atom.ty()));
        let coarsest =
            types.map(|ty| ty.prim()).filter(|prim| prim.is_float()).min().unwrap_or(Prim::F64);
        let total = objective.total(true);
        let results = [objective.point(), objective.value_and_gradient(total)].concat();
        let program = without_probes(objective.into_program(Vec::new(), results));
        let mut point = self.run(problem.db, problem.request, program)?;
        let gradient = point.split_off(leaves.len()).split_off(1);

        let mut objective = problem.objective()?;
        let total = objective.total(true);
        let params = objective.builder.fresh_all(leaves.iter().map(|leaf| leaf.atom.ty()));
        let results =
            objective.builder.inline(&total, &params.iter().copied().map(Atom::Var).collect_vec());
        let function = self.compile(
            problem.db,
            without_probes(objective.into_program(params, results)),
            problem.span(),
        )?;
        let mut differ = Differ { problem, function, point, precision: Precision::of(coarsest) };

        let elements: usize = gradient.iter().map(|leaf| leaf.scalars().len()).sum();
        let mut comparisons = Vec::new();
        for (number, (&Leaf { input, .. }, slopes, path)) in
            izip!(&leaves, &gradient, &paths).enumerate()
        {
            for position in sample(slopes, elements) {
                let derivative = slopes.get(position).to_f64();
                let (difference, error) = differ.closest(number, position, derivative);
                let (index, tolerance) =
                    (unravelled(position, slopes.shape()), differ.precision.tolerance);
                comparisons.push(Comparison {
                    input,
                    path: filled(path, &index),
                    index,
                    derivative,
                    difference,
                    error,
                    tolerance,
                });
            }
        }
        let compared = comparisons.len();
        let worst = comparisons.into_iter().reduce(|a, b| if b.error > a.error { b } else { a });
        Ok(Check { compared, elements, is_weighted, worst })
    }
}

#[derive(Clone, Copy)]
struct Precision {
    epsilon: f64,
    tolerance: f64,
}

impl Precision {
    fn of(prim: Prim) -> Precision {
        match prim {
            Prim::F16 => Precision { epsilon: 1e-3, tolerance: 1e-1 },
            Prim::F32 => Precision { epsilon: f32::EPSILON.into(), tolerance: 1e-2 },
            _ => Precision { epsilon: f64::EPSILON, tolerance: 1e-5 },
        }
    }
}

struct Differ<'a> {
    problem: Problem<'a>,
    function: Executable,
    point: Vec<Value>,
    precision: Precision,
}

impl Differ<'_> {
    /// A difference and its error. The usual step is too long near a kink or a pole, so shorter ones
    /// are tried, but they get no more allowance for rounding.
    fn closest(&mut self, leaf: usize, position: usize, derivative: f64) -> (f64, f64) {
        let Precision { epsilon, tolerance } = self.precision;
        let (unit, size) = (epsilon.cbrt(), self.point[leaf].get(position).to_f64().abs());
        let usual = unit * size.max(1.0);
        let mut best: Option<(f64, f64)> = None;
        for step in [usual, usual / 16.0, usual / 256.0, unit * size] {
            let (difference, height) = self.difference(leaf, position, step);
            let allowance = 4.0 * epsilon * height / usual + unit * unit;
            let error = (derivative - difference).abs()
                / derivative.abs().max(difference.abs()).max(allowance / tolerance);
            let error = if error.is_nan() { f64::INFINITY } else { error };
            if best.is_none_or(|(_, least)| error < least) {
                best = Some((difference, error));
            }
            if error <= tolerance {
                break;
            }
        }
        best.expect("there is a first step")
    }

    /// With the size of the function there. NaN where one of its checks fails.
    fn difference(&mut self, leaf: usize, position: usize, step: f64) -> (f64, f64) {
        let original = self.point[leaf].get(position);
        let [(ahead, high), (behind, low)] = [step, -step].map(|step| {
            let moved = Scalar::from_f64(original.prim(), original.to_f64() + step);
            set(&mut self.point[leaf], position, moved);
            let results = self.function.run(self.problem.db, &self.point);
            (moved.to_f64(), results.map_or(f64::NAN, |results| results[0].get(0).to_f64()))
        });
        set(&mut self.point[leaf], position, original);
        ((high - low) / (ahead - behind), high.abs().max(low.abs()))
    }
}

fn set(value: &mut Value, position: usize, number: Scalar) {
    match value {
        Value::Scalar(scalar) => *scalar = number,
        Value::Array(array) => {
            let width = number.prim().bytes();
            array.bytes_mut()[position * width..][..width]
                .copy_from_slice(&number.bits().to_le_bytes()[..width]);
        }
    }
}

/// A leaf's share of the positions to compare, with that of its largest slope, or of a NaN.
fn sample(slopes: &Value, elements: usize) -> Vec<usize> {
    let stride = elements.div_ceil(MOST_ELEMENTS).max(1);
    let largest =
        slopes.scalars().map(|slope| slope.to_f64().abs()).position_max_by(f64::total_cmp);
    // An odd stride doesn't keep to one column of a matrix whose width is a power of two.
    (0..slopes.scalars().len()).step_by(stride | 1).chain(largest).unique().collect()
}

fn unravelled(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = shape.to_vec();
    for axis in index.iter_mut().rev() {
        (*axis, position) = (position % *axis, position / *axis);
    }
    index
}

/// The way to each leaf, with `[]` for each axis.
fn paths(layout: &Layout) -> Vec<String> {
    let within = |step: String, part: &Layout| {
        paths(part).into_iter().map(move |rest| format!("{step}{rest}"))
    };
    match layout {
        Layout::Array(element) => within("[]".into(), element).collect(),
        Layout::Tuple(fields) if !fields.is_empty() => fields
            .iter()
            .enumerate()
            .flat_map(|(number, field)| within(format!(".{number}"), field))
            .collect(),
        Layout::Record(fields) => {
            fields.iter().flat_map(|(name, field)| within(format!(".{name}"), field)).collect()
        }
        Layout::Sum(constructors) => {
            let payloads = constructors.iter().flat_map(|(name, payload)| {
                payload
                    .iter()
                    .enumerate()
                    .flat_map(move |(number, part)| within(format!("#{name}.{number}"), part))
            });
            [String::new()].into_iter().chain(payloads).collect()
        }
        _ => vec![String::new(); layout.leaf_count()],
    }
}

fn filled(path: &str, index: &[usize]) -> String {
    let indices = index.iter().map(|at| format!("[{at}]"));
    path.split("[]").map(String::from).interleave(indices).collect::<String>().replace("][", ", ")
}
