//! The derivative of a call's result in each of its parameters and `let`s.
//!
//! Each probed value passes through a custom derivative that shows its adjoint. The backward pass
//! meets a repeated `let` in another order, or not at all, so both passes also show the indices of
//! the loops around it.

use compiler::differentiate::count_iterations;
use compiler::ir::{
    Array, Atom, Body, Builder, Observer, Op, Program, Scalar, Stmt, Substitution, Value, Zeros,
};
use indexmap::IndexMap;
use itertools::{Itertools, izip};

use super::{Problem, Role, has_nan, retrying_nans, roles};
use crate::request::{Data, Engine, Error, Layout, Probe, ProbeKind, Recorder, Samples};

pub struct Sensitivities {
    /// The result, or the sum of its floats if it has several.
    pub total: Value,
    pub is_sum: bool,
    /// For each probe that holds floats, the first derivatives.
    pub samples: Vec<(Probe, Samples)>,
}

/// What a probe shows. Its key is that of the original times `KINDS`, plus one of these.
const INDICES: u32 = 0;
const VALUE: u32 = 1;
const INDICES_AND_ADJOINT: u32 = 2;
const KINDS: u32 = 3;

impl Engine {
    pub fn sensitivities(&mut self, problem: Problem<'_>) -> Result<Sensitivities, Error> {
        retrying_nans(
            |zeros| self.sensitivities_with(problem, zeros),
            |found| {
                let mut derivatives = found.samples.iter().flat_map(|(_, seen)| &seen.first);
                derivatives.any(|derivative| has_nan(&derivative.leaves))
            },
        )
    }

    fn sensitivities_with(
        &mut self,
        problem: Problem<'_>,
        zeros: Zeros,
    ) -> Result<Sensitivities, Error> {
        let mut objective = problem.objective()?.with_zeros(zeros);
        let (probes, is_sum) = (std::mem::take(&mut objective.probes), !objective.is_scalar());
        let function =
            if is_sum { objective.total(false) } else { std::mem::take(&mut objective.function) };
        let results = objective.value_and_gradient(function);
        let program = tapped(objective.into_program(Vec::new(), results), &probes);
        let mut tally = Tally(probes.iter().map(|_| Occurrences::default()).collect());
        let executable = self.compile_for(problem.db, problem.request, program)?;
        let total = executable.run_observed(problem.db, &[], &mut tally)?.swap_remove(0);

        // One place has several keys if it's lowered at several types.
        let mut samples = IndexMap::<Probe, Samples>::new();
        for ((probe, layout), seen) in izip!(probes, tally.0).filter(|(probe, _)| is_wanted(probe))
        {
            let own = samples.entry(probe).or_default();
            own.count += seen.count;
            own.first.extend(seen.first.into_iter().map(|first| first.derivative(&layout)));
        }
        Ok(Sensitivities { total, is_sum, samples: samples.into_iter().collect() })
    }
}

fn is_wanted((probe, layout): &(Probe, Layout)) -> bool {
    matches!(probe.kind, ProbeKind::Parameter | ProbeKind::Let)
        && roles(layout).contains(&Role::Varies)
}

fn tapped(mut program: Program, probes: &[(Probe, Layout)]) -> Program {
    let (mut functions, main) = (std::mem::take(&mut program.functions), program.main);
    let builder = Builder::extending(program);
    let mut tapper =
        Tapper { builder, probes, indices: Vec::new(), tapped: Substitution::default() };
    functions.iter_mut().for_each(|function| tapper.body(&mut function.body));
    Program { functions, ..tapper.builder.finish(main) }
}

struct Tapper<'a> {
    builder: Builder,
    probes: &'a [(Probe, Layout)],
    /// Of the loops and maps around the statement in hand.
    indices: Vec<Atom>,
    /// Lowering gives each probed float a name of its own, which only its `let`'s uses have.
    tapped: Substitution,
}

impl Tapper<'_> {
    fn body(&mut self, body: &mut Body) {
        self.builder.begin();
        for mut stmt in std::mem::take(&mut body.stmts) {
            stmt.op.for_each_operand_mut(|atom| *atom = atom.substituted(&self.tapped));
            self.builder.site = stmt.site.clone();
            match stmt.op {
                Op::Probe { key, values } if is_wanted(&self.probes[key as usize]) => {
                    self.tap(key, values)
                }
                Op::Probe { .. } => {}
                _ => analysis::with_stack(|| self.stmt(stmt)),
            }
        }
        body.results.iter_mut().for_each(|atom| *atom = atom.substituted(&self.tapped));
        body.stmts = self.builder.end(Vec::new(), Vec::new()).stmts;
    }

    fn stmt(&mut self, mut stmt: Stmt) {
        count_iterations(&mut self.builder, &mut stmt);
        let is_loop = matches!(stmt.op, Op::Loop { .. });
        let is_map = matches!(
            stmt.op,
            Op::Build { .. } | Op::Reduce { .. } | Op::Scan { .. } | Op::Scatter { .. }
        );
        for (position, body) in stmt.op.bodies_mut().enumerate() {
            let depth = self.indices.len();
            self.indices.extend(
                body.params
                    .last()
                    .filter(|_| is_loop || is_map && position == 0)
                    .map(|&index| Atom::Var(index)),
            );
            self.body(body);
            self.indices.truncate(depth);
        }
        self.builder.push(stmt);
    }

    fn tap(&mut self, key: u32, values: Vec<Atom>) {
        let at = values.iter().copied().filter(|value| value.ty().prim().is_float()).collect_vec();
        let types = at.iter().map(|value| value.ty()).collect_vec();
        let probe = |shown, values| Op::Probe { key: KINDS * key + shown, values };
        self.builder.emit(probe(INDICES, self.indices.clone()));
        self.builder.emit(probe(VALUE, values));
        let function = self.builder.body(types.clone(), |_, params| params.to_vec());
        let backward = self.builder.body(types, |builder, adjoints| {
            builder.emit(probe(INDICES_AND_ADJOINT, [&self.indices, adjoints].concat()));
            adjoints.to_vec()
        });
        let results =
            self.builder.emit(Op::Custom { function, at: at.clone(), saved: 0, backward });
        self.tapped.extend(izip!(at, results).filter_map(|(old, new)| Some((old.as_var()?, new))));
    }
}

/// By the original key.
struct Tally(Vec<Occurrences>);

#[derive(Default)]
struct Occurrences {
    count: u64,
    first: Vec<Occurrence>,
}

struct Occurrence {
    indices: Vec<Value>,
    value: Vec<Value>,
    /// How many later ones have the same indices, as in a recursion. Their adjoints come first.
    later: usize,
    adjoint: Option<Vec<Value>>,
}

impl Observer for Tally {
    fn wants(&mut self, key: u32) -> bool {
        let first = &self.0[(key / KINDS) as usize].first;
        match key % KINDS {
            INDICES => true,
            VALUE => first.last().is_some_and(|last| last.value.is_empty()),
            _ => first.iter().any(|occurrence| occurrence.adjoint.is_none()),
        }
    }

    fn record(&mut self, key: u32, values: Vec<Value>) {
        let Occurrences { count, first } = &mut self.0[(key / KINDS) as usize];
        match key % KINDS {
            INDICES => {
                *count += 1;
                first.iter_mut().filter(|it| it.indices == values).for_each(|it| it.later += 1);
                if first.len() < Recorder::MOST_VALUES {
                    first.push(Occurrence {
                        indices: values,
                        value: Vec::new(),
                        later: 0,
                        adjoint: None,
                    });
                }
            }
            VALUE => first.last_mut().into_iter().for_each(|it| it.value.clone_from(&values)),
            _ => {
                for it in first
                    .iter_mut()
                    .filter(|it| it.adjoint.is_none() && values.starts_with(&it.indices))
                {
                    match it.later.checked_sub(1) {
                        Some(fewer) => it.later = fewer,
                        None => it.adjoint = Some(values[it.indices.len()..].to_vec()),
                    }
                }
            }
        }
    }
}

impl Occurrence {
    /// Zero if the backward pass never came here.
    fn derivative(self, layout: &Layout) -> Data {
        let mut adjoints = self.adjoint.unwrap_or_default().into_iter();
        let leaf = |(value, role): (Value, Role)| match (role, &value) {
            (Role::Tag, _) => value,
            (Role::Varies, _) if adjoints.len() > 0 => adjoints.next().expect("there is one"),
            (_, Value::Scalar(scalar)) => Value::Scalar(Scalar::zero(scalar.prim())),
            (_, Value::Array(array)) => {
                Value::Array(Array::zeros(array.prim(), array.shape().to_vec()))
            }
        };
        Data {
            layout: layout.clone(),
            leaves: izip!(self.value, roles(layout)).map(leaf).collect(),
        }
    }
}
