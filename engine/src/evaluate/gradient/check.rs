//! Compares reverse mode's gradient with central differences of the compiled function.

use compiler::ir::{Atom, Body, Op, Prim, Scalar, Value, Zeros};
use itertools::{Itertools, izip};

use super::differences::{Judge, Judgement, Verdict, relative_error};
use super::widen::{coarsest_float, widened, widened_value};
use super::{Objective, Problem, Role, has_nan, retrying_nans};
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
    /// Of those two, relative to the larger. It's infinite if either isn't finite.
    pub error: f64,
    pub verdict: Verdict,
}

impl Check {
    pub fn verdict(&self) -> Verdict {
        self.worst.as_ref().map_or(Verdict::Inconclusive, |worst| worst.verdict)
    }

    pub fn is_conclusive(&self) -> bool {
        self.verdict() != Verdict::Inconclusive
    }

    pub fn agrees(&self) -> bool {
        self.verdict() == Verdict::Agrees
    }
}

impl Engine {
    pub fn check_gradient(&mut self, problem: Problem<'_>) -> Result<Check, Error> {
        let objective = problem.objective()?;
        let (leaves, is_weighted) = (objective.varying().collect_vec(), !objective.is_scalar());
        let paths = izip!(objective.inputs.iter().flat_map(Layout::paths), &objective.leaves);
        let paths =
            paths.filter(|(_, leaf)| leaf.role == Role::Varies).map(|(path, _)| path).collect_vec();
        let written = coarsest_float(&objective.builder, &objective.function);
        let (mut point, gradient) = retrying_nans(
            |zeros| self.point_and_gradient(problem, zeros),
            |found| has_nan(&found.1),
        )?;

        let wide = if written == Prim::F64 { None } else { self.in_f64(problem, false)? };
        let computed = if wide.is_some() { Prim::F64 } else { written };
        let function = match wide {
            Some(function) => {
                point = point.iter().map(widened_value).collect();
                function
            }
            None => {
                let mut objective = problem.objective()?;
                let total = objective.total(true);
                self.of_point(problem, objective, total, false)?
            }
        };
        let [largest_slope, largest_input] = [&gradient, &point].map(|values| {
            let sizes = values.iter().flat_map(Value::scalars).map(|number| number.to_f64().abs());
            sizes.fold(0.0, f64::max)
        });
        let centre = function.run(problem.db, &point)?[0].get(0).to_f64();
        let judge = Judge { written, computed, largest_slope, largest_input, centre };

        let elements: usize = gradient.iter().map(|leaf| leaf.scalars().len()).sum();
        let mut judged = Vec::new();
        for (leaf, slopes) in gradient.iter().enumerate() {
            for position in sample(slopes, elements) {
                let (derivative, x) = (slopes.get(position).to_f64(), point[leaf].get(position));
                let judgement = judge.judge(derivative, x.to_f64(), &mut |step| {
                    let moved = Scalar::from_f64(x.prim(), x.to_f64() + step);
                    set(&mut point[leaf], position, moved);
                    // A step may break one of the function's own checks.
                    let results = function.run(problem.db, &point);
                    (moved.to_f64(), results.map_or(f64::NAN, |results| results[0].get(0).to_f64()))
                });
                set(&mut point[leaf], position, x);
                judged.push(Judged { leaf, position, derivative, judgement });
            }
        }
        if computed != written
            && judged.iter().any(|it| it.judgement.verdict == Verdict::Differs)
            && let Some(exact) = self.in_f64(problem, true)?
            && let Ok(exact) = exact.run(problem.db, &point)
        {
            judged.iter_mut().for_each(|it| it.excuse_rounding(&judge, &exact[1..]));
        }

        let worst = worst(&judged).map(|(it, verdict)| {
            let index = unravelled(it.position, gradient[it.leaf].shape());
            Comparison {
                input: leaves[it.leaf].input,
                path: filled(&paths[it.leaf], &index),
                index,
                derivative: it.derivative,
                difference: it.judgement.difference,
                error: it.error(),
                verdict,
            }
        });
        Ok(Check { compared: judged.len(), elements, is_weighted, worst })
    }

    fn point_and_gradient(
        &mut self,
        problem: Problem<'_>,
        zeros: Zeros,
    ) -> Result<(Vec<Value>, Vec<Value>), Error> {
        let mut objective = problem.objective()?.with_zeros(zeros);
        let (point, total) = (objective.point(), objective.total(true));
        let results = [&point[..], &objective.value_and_gradient(total)].concat();
        let program = objective.into_program(Vec::new(), results).without_probes();
        let mut results = self.run(problem.db, problem.request, program)?;
        let gradient = results.split_off(point.len()).split_off(1);
        Ok((results, gradient))
    }

    /// The function with `f64` for each narrower float, if that is still the same function.
    fn in_f64(
        &mut self,
        problem: Problem<'_>,
        with_gradient: bool,
    ) -> Result<Option<Executable>, Error> {
        let mut objective = problem.objective()?;
        let total = objective.total(true);
        let wide = widened(&mut objective.builder, &total);
        wide.map(|wide| self.of_point(problem, objective, wide, with_gradient)).transpose()
    }

    /// Compiles a function with one result, which its gradient may follow, to be run at any point.
    fn of_point(
        &mut self,
        problem: Problem<'_>,
        mut objective: Objective,
        function: Body,
        with_gradient: bool,
    ) -> Result<Executable, Error> {
        let builder = &mut objective.builder;
        let params = builder.fresh_all(function.params.iter().map(|param| param.ty));
        let at = params.iter().copied().map(Atom::Var).collect_vec();
        let results = if with_gradient {
            let adjoints = vec![Atom::number(Prim::F64, 1.0)];
            builder.emit(Op::Vjp { function, at, adjoints, zeros: Zeros::Structural })
        } else {
            builder.inline(&function, &at)
        };
        let program = objective.into_program(params, results).without_probes();
        self.compile_for(problem.db, problem.request, program)
    }
}

/// One element of the gradient.
struct Judged {
    leaf: usize,
    position: usize,
    derivative: f64,
    judgement: Judgement,
}

impl Judged {
    fn error(&self) -> f64 {
        relative_error(self.derivative, self.judgement.difference)
    }

    /// If the same gradient agrees when computed in `f64`, only its rounding made it differ.
    fn excuse_rounding(&mut self, judge: &Judge, exact: &[Value]) {
        let Judgement { verdict, difference, is_negligible } = &mut self.judgement;
        let exact = exact[self.leaf].get(self.position).to_f64();
        let gap = (self.derivative - *difference).abs();
        if *verdict == Verdict::Differs
            && gap.is_finite()
            && (exact - *difference).abs() <= judge.tolerance() * gap
        {
            *is_negligible = gap <= judge.negligible();
            *verdict = if *is_negligible { Verdict::Agrees } else { Verdict::Inconclusive };
        }
    }
}

/// The element to show, and the verdict on them all. Negligible ones alone confirm nothing.
fn worst(judged: &[Judged]) -> Option<(&Judged, Verdict)> {
    let rank =
        |it: &Judged| (it.judgement.verdict, !it.judgement.is_negligible || it.error() == 0.0);
    let worst = judged
        .iter()
        .rev()
        .max_by(|a, b| rank(a).cmp(&rank(b)).then(a.error().total_cmp(&b.error())))?;
    let (verdict, is_measured) = rank(worst);
    Some((worst, if is_measured { verdict } else { Verdict::Inconclusive }))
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

fn filled(path: &str, index: &[usize]) -> String {
    let indices = index.iter().map(|at| format!("[{at}]"));
    path.split("[]").map(String::from).interleave(indices).collect::<String>().replace("][", ", ")
}
