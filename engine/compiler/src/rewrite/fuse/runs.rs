//! Shows that a loop writes each place once, as a filter does, by following where it writes.
//!
//! Each place must be a linear form in the loop's counters. Such a form is a *run* if it never goes back,
//! and moves on in every step that writes there. That is tried for each outcome of the step's tests.

use std::collections::BTreeMap;

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Prim, Scalar, Substitution, Type, Var};

const MOST_CASES: usize = 32;
const MOST_RUNS: usize = 4;
/// A mask up to this leaves so few values that each is a case.
const WIDEST_MASK: i64 = 3;
/// No loop is long enough for such steps to wrap around.
const LONGEST_STEP: i64 = 1 << 8;

/// A sum of multiples of `i64` variables, which wraps as they do.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Form {
    constant: i64,
    terms: BTreeMap<Var, i64>,
}

impl Form {
    fn of(var: Var) -> Form {
        Form { constant: 0, terms: [(var, 1)].into() }
    }

    fn plus(mut self, factor: i64, other: &Form) -> Form {
        let add = |sum: &mut i64, more: i64| *sum = sum.wrapping_add(more.wrapping_mul(factor));
        add(&mut self.constant, other.constant);
        other.terms.iter().for_each(|(&var, &more)| add(self.terms.entry(var).or_default(), more));
        self.terms.retain(|_, coefficient| *coefficient != 0);
        self
    }

    fn known(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn emit(&self, builder: &mut Builder, values: &Substitution) -> Atom {
        self.terms.iter().fold(Atom::i64(self.constant), |sum, (&var, &coefficient)| {
            let term = builder.mul(Atom::Var(var).substituted(values), Atom::i64(coefficient));
            builder.add(sum, term)
        })
    }
}

/// The runs of a `for` loop's step that writes at `place`. `counters` are fields of its state.
pub fn runs(step: &Body, counters: &[usize], place: Atom) -> Option<Vec<Form>> {
    let (mut pending, mut cases) = (vec![FxHashMap::default()], Vec::new());
    while let Some(outcomes) = pending.pop() {
        (cases.len() + pending.len() < MOST_CASES).then_some(())?;
        match Walk::through(step, counters, &outcomes).case(step, counters, place) {
            Ok(case) => cases.push(case),
            Err(Unknown::Irregular) => return None,
            Err(Unknown::UpTo(var, most)) => pending.extend((0..=most).map(|value| {
                let mut outcomes = outcomes.clone();
                outcomes.insert(var, Scalar::from_i64(var.ty.prim(), value));
                outcomes
            })),
        }
    }
    let places = cases.iter().map(|case| &case.place);
    let runs = places.filter(|it| it.known().is_none_or(|it| it >= 0)).unique().collect_vec();
    let keeps_on = |(&run, case): (&&Form, &Case)| {
        let moves = case.steps.iter().map(|(var, step)| (run.terms.get(var).unwrap_or(&0), step));
        let distance = moves.fold(0i64, |sum, (a, &b)| sum.wrapping_add(a.wrapping_mul(b)));
        (i64::from(*run == case.place)..LONGEST_STEP).contains(&distance)
    };
    (runs.len() <= MOST_RUNS && runs.iter().cartesian_product(&cases).all(keeps_on))
        .then(|| runs.into_iter().cloned().collect())
}

/// A step in which each test has one outcome.
struct Case {
    place: Form,
    /// What the index and each counter gain.
    steps: Vec<(Var, i64)>,
}

#[derive(Clone)]
enum Value {
    Linear(Form),
    /// Of a type other than `i64`.
    Known(Scalar),
}

#[derive(Clone, Copy)]
enum Unknown {
    /// It depends on this variable, which is between zero and that.
    UpTo(Var, i64),
    Irregular,
}

impl Value {
    fn of(scalar: Scalar) -> Value {
        match scalar.prim() {
            Prim::I64 => Value::Linear(Form { constant: scalar.to_i64(), ..Form::default() }),
            _ => Value::Known(scalar),
        }
    }
}

#[derive(Default)]
struct Walk {
    /// For each variable of the step. Any other is from outside.
    values: FxHashMap<Var, Result<Value, Unknown>>,
}

impl Walk {
    fn through(step: &Body, counters: &[usize], outcomes: &FxHashMap<Var, Scalar>) -> Walk {
        let mut walk = Walk::default();
        for (field, &param) in step.params.iter().enumerate() {
            let is_counted = counters.contains(&field) || field + 1 == step.params.len();
            walk.values.extend((!is_counted).then_some((param, Err(Unknown::Irregular))));
        }
        // The scan and the scatter each make the test, under names of their own.
        let (mut originals, mut seen) = (Substitution::default(), FxHashMap::default());
        for stmt in &step.stmts {
            let mut op = stmt.op.clone();
            op.for_each_operand_mut(|atom| *atom = atom.substituted(&originals));
            let firsts = seen.entry(op.clone()).or_insert(&stmt.results);
            for (&var, &first) in izip!(&stmt.results, *firsts) {
                let value = match outcomes.get(&first) {
                    Some(&outcome) => Ok(Value::of(outcome)),
                    None => walk.evaluate(&op, first),
                };
                walk.values.insert(var, value);
                originals
                    .insert(var, if let Op::Copy(source) = op { source } else { first.into() });
            }
        }
        walk
    }

    fn case(&self, step: &Body, counters: &[usize], place: Atom) -> Result<Case, Unknown> {
        let mut steps = Vec::from_iter(step.params.last().map(|&index| (index, 1)));
        for &field in counters {
            let counter = step.params[field];
            let gain = self.form(step.results[field])?.plus(-1, &Form::of(counter));
            steps.push((counter, gain.known().ok_or(Unknown::Irregular)?));
        }
        Ok(Case { place: self.form(place)?, steps })
    }

    fn value(&self, atom: Atom) -> Result<Value, Unknown> {
        match atom {
            Atom::Const(scalar) => Ok(Value::of(scalar)),
            Atom::Var(var) => self.values.get(&var).cloned().unwrap_or_else(|| {
                (var.ty == Type::I64)
                    .then(|| Value::Linear(Form::of(var)))
                    .ok_or(Unknown::Irregular)
            }),
        }
    }

    fn form(&self, atom: Atom) -> Result<Form, Unknown> {
        match self.value(atom)? {
            Value::Linear(form) => Ok(form),
            Value::Known(_) => Err(Unknown::Irregular),
        }
    }

    fn known(&self, atom: Atom) -> Result<Scalar, Unknown> {
        match self.value(atom)? {
            Value::Linear(form) => {
                form.known().map(|it| Scalar::from_i64(Prim::I64, it)).ok_or(Unknown::Irregular)
            }
            Value::Known(scalar) => Ok(scalar),
        }
    }

    /// What can't be worked out, but has few values, is left to the cases.
    fn evaluate(&self, op: &Op, result: Var) -> Result<Value, Unknown> {
        self.work_out(op).map_err(|unknown| match (unknown, op) {
            (Unknown::Irregular, _) if result.ty == Type::BOOL => Unknown::UpTo(result, 1),
            (Unknown::Irregular, Op::Binary(BinaryOp::And, _, Atom::Const(mask)))
                if (0..=WIDEST_MASK).contains(&mask.to_i64()) =>
            {
                Unknown::UpTo(result, mask.to_i64())
            }
            _ => unknown,
        })
    }

    fn work_out(&self, op: &Op) -> Result<Value, Unknown> {
        use BinaryOp::*;
        Ok(match *op {
            Op::Copy(source) => self.value(source)?,
            Op::Select(test, a, b) => {
                self.value(if self.known(test)?.to_bool() { a } else { b })?
            }
            Op::Binary(op @ (Add | Sub), a, b) if a.ty() == Type::I64 => {
                Value::Linear(self.form(a)?.plus(if op == Add { 1 } else { -1 }, &self.form(b)?))
            }
            Op::Binary(Mul, a, b) if a.ty() == Type::I64 => {
                let (a, b) = (self.form(a)?, self.form(b)?);
                let scaled = a.known().zip(Some(&b)).or(b.known().zip(Some(&a)));
                let (factor, form) = scaled.ok_or(Unknown::Irregular)?;
                Value::Linear(Form::default().plus(factor, form))
            }
            Op::Binary(op, a, b) => Value::of(op.apply(self.known(a)?, self.known(b)?)),
            Op::Unary(op, a) => Value::of(op.apply(self.known(a)?)),
            Op::Convert(to, a) => Value::of(self.known(a)?.convert(to)),
            _ => return Err(Unknown::Irregular),
        })
    }
}
