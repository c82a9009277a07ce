//! Finds the operation that made a value, a gradient or a Hessian NaN or infinite.

use std::ops::RangeInclusive;

use analysis::Span;
use compiler::differentiate::{Accused, Direction, Watched};
use compiler::ir::{Observer, Op, Program, Scalar, Value, Zeros};
use compiler::replay::Replay;
use indexmap::IndexMap;
use itertools::Itertools;

use super::Problem;
use crate::inside::Moment;
use crate::request::{Engine, Error, FIRST_MARK, Marking, Spans, diagnose};

/// How many different operands of one operation a run keeps. They only guide a bisection.
const MOST_VISITS: usize = 64;
const ANY_HASH: RangeInclusive<u64> = 0..=u64::MAX;

/// What is searched, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quantity {
    Value,
    Gradient,
    Hessian,
}

pub enum Search {
    /// This is finite, and so is each quantity before it.
    Finite(Quantity),
    /// This argument isn't finite to begin with.
    Input(usize),
    Found(Box<Culprit>),
    /// No operation made it so: it's a constant that the code gives as it is, or a sum of slopes.
    Unexplained(Quantity),
}

pub struct Culprit {
    /// The first that isn't finite.
    pub quantity: Quantity,
    /// The innermost place in the user's own code.
    pub span: Span,
    pub direction: Direction,
    pub operation: &'static str,
    pub operands: Vec<Scalar>,
    /// The adjoint or tangent that the operation's slope multiplied.
    pub seed: Option<Scalar>,
    pub result: Scalar,
    /// When it happened, if that is known. A slope has no moment in the run itself.
    pub moment: Option<Moment>,
}

impl Engine {
    /// Searches each quantity up to `last`, as far as the function has them.
    pub fn find_nan(&mut self, problem: Problem<'_>, last: Quantity) -> Result<Search, Error> {
        let last = if problem.lower()?.obstacle().is_some() { Quantity::Value } else { last };
        let quantities = [Quantity::Value, Quantity::Gradient, Quantity::Hessian];
        for quantity in quantities.into_iter().filter(|&quantity| quantity <= last) {
            let program = program(problem, quantity)?;
            let results = self.run(problem.db, problem.request, program.clone())?;
            if results.iter().all(Value::is_finite) {
                continue;
            }
            if quantity == Quantity::Value
                && let Some(culprit) = self.followed_back(problem, &results)
            {
                return Ok(Search::Found(culprit.into()));
            }
            let whole = (program, problem.request.data_leaves());
            let turn = (quantity == Quantity::Value)
                .then(|| Replay::new(whole.0.clone(), whole.1.clone(), FIRST_MARK).unsound_turn());
            for (program, args) in turn.and_then(|it| it.ok()?).into_iter().chain([whole]) {
                let watched = Watched::new(program)
                    .map_err(|failure| diagnose(problem.db, &failure, problem.span()))?;
                let mut inquiry = Inquiry { engine: self, problem, watched, args };
                if let Some(culprit) = inquiry.culprit(quantity)? {
                    let moment = (quantity == Quantity::Value)
                        .then(|| self.first_nan_at(problem.db, problem.request, culprit.span));
                    return Ok(Search::Found(
                        Culprit { moment: moment.flatten(), ..culprit }.into(),
                    ));
                }
            }
            let input = self.unsound_input(problem)?;
            return Ok(input.map_or(Search::Unexplained(quantity), Search::Input));
        }
        Ok(Search::Finite(last))
    }

    /// It costs little more than the run, but can't see through every operation, as an [`Inquiry`] can.
    fn followed_back(&mut self, problem: Problem<'_>, results: &[Value]) -> Option<Culprit> {
        let mut run = self.inside(problem.db, problem.request, Marking::Steps).ok()??;
        let (moment, span) = run.cause_of_nan(results)?;
        let (operation, operands, result) = run.operation(&moment.path).ok()?;
        Some(Culprit {
            quantity: Quantity::Value,
            span: span.unwrap_or_else(|| problem.span()),
            direction: Direction::Value,
            operation,
            operands,
            seed: None,
            result,
            moment: Some(moment),
        })
    }

    fn unsound_input(&mut self, problem: Problem<'_>) -> Result<Option<usize>, Error> {
        let objective = problem.lower()?;
        let leaves = objective.leaves.clone();
        let program =
            objective.into_program(Vec::new(), leaves.iter().map(|leaf| leaf.atom).collect());
        let values = self.run(problem.db, problem.request, program.without_probes())?;
        Ok(values
            .iter()
            .position(|value| !value.is_finite())
            .map(|position| leaves[position].input))
    }
}

/// Narrows the suspects down by bisection: first to an operation, and then to its operands.
struct Inquiry<'a> {
    engine: &'a mut Engine,
    problem: Problem<'a>,
    watched: Watched,
    args: Vec<Value>,
}

impl Inquiry<'_> {
    fn culprit(&mut self, quantity: Quantity) -> Result<Option<Culprit>, Error> {
        let Some(key) = self.first_guilty_suspect()? else { return Ok(None) };
        let Some(mut operands) = self.guilty_visit(key)? else { return Ok(None) };
        let (suspect, db) = (self.watched.suspect(key), self.problem.db);
        let result = operands.pop().expect("a suspect shows its result");
        let seed = (suspect.direction != Direction::Value).then(|| operands.pop()).flatten();
        let own = suspect.site.spans().find(|span| !span.file.embedded(db));
        let span = own.unwrap_or_else(|| self.problem.span());
        let (direction, operation) = (suspect.direction, suspect.operation);
        Ok(Some(Culprit {
            quantity,
            span,
            direction,
            operation,
            operands,
            seed,
            result,
            moment: None,
        }))
    }

    fn first_guilty_suspect(&mut self) -> Result<Option<u32>, Error> {
        // One that only hands on an infinite constant, as a mask does, comes last.
        let suspects = self.visits(ANY_HASH)?.into_iter().sorted_by_key(|(_, visits)| {
            visits.values().all(|shown| {
                let mut numbers = shown.iter().map(|number| number.to_f64());
                numbers.next_back().is_some_and(f64::is_infinite) && !numbers.all(f64::is_finite)
            })
        });
        let keys = suspects.map(|(key, _)| key).collect_vec();
        let mut keys = &keys[..];
        if keys.is_empty() || !self.reaches_result(keys, ANY_HASH)? {
            return Ok(None);
        }
        while keys.len() > 1 {
            let (early, late) = keys.split_at(keys.len() / 2);
            keys = if self.reaches_result(early, ANY_HASH)? { early } else { late };
        }
        Ok(Some(keys[0]))
    }

    /// What a guilty suspect showed at a time when its result reached the program's.
    fn guilty_visit(&mut self, key: u32) -> Result<Option<Vec<Scalar>>, Error> {
        let mut hashes = ANY_HASH;
        loop {
            let visits = self.visits(hashes.clone())?.swap_remove(&key).unwrap_or_default();
            let Some((&first, shown)) = visits.first() else { return Ok(None) };
            if visits.len() == 1 || self.reaches_result(&[key], first..=first)? {
                return Ok(Some(shown.clone()));
            }
            let middle = visits.keys().copied().sorted().collect_vec()[visits.len() / 2];
            let lower = *hashes.start()..=middle - 1;
            let is_lower = self.reaches_result(&[key], lower.clone())?;
            hashes = if is_lower { lower } else { middle..=*hashes.end() };
        }
    }

    fn visits(&mut self, hashes: RangeInclusive<u64>) -> Result<Visits, Error> {
        let (db, mut log) = (self.problem.db, Log { hashes, visits: Visits::new() });
        let executable =
            self.engine.compile(db, self.watched.program.clone(), self.problem.span())?;
        executable.run_observed(db, &self.args, &mut log)?;
        Ok(log.visits)
    }

    fn reaches_result(&mut self, keys: &[u32], hashes: RangeInclusive<u64>) -> Result<bool, Error> {
        let program = &self.watched.program;
        let count = program.function(program.main).body.results.len();
        let tracing =
            self.watched.tracing(Accused { keys: keys.iter().copied().collect(), hashes });
        let (db, span) = (self.problem.db, self.problem.span());
        let floats = self.args.iter().filter(|arg| arg.ty().prim().is_float());
        let untainted = floats.map(|arg| {
            let prim = arg.ty().prim();
            Value::from_scalars(prim, arg.shape().to_vec(), [Scalar::zero(prim)])
        });
        let args = self.args.iter().cloned().chain(untainted).collect_vec();
        let results = self.engine.compile(db, tracing.without_probes(), span)?.run(db, &args)?;
        Ok(results[count..].iter().flat_map(Value::scalars).any(Scalar::to_bool))
    }
}

/// The operands and the result, by a suspect's key and then by hash, each in order of first firing.
type Visits = IndexMap<u32, IndexMap<u64, Vec<Scalar>>>;

struct Log {
    hashes: RangeInclusive<u64>,
    visits: Visits,
}

impl Observer for Log {
    fn wants(&mut self, key: u32) -> bool {
        self.visits.get(&key).is_none_or(|visits| visits.len() < MOST_VISITS)
    }

    fn record(&mut self, key: u32, values: Vec<Value>) {
        let hash = values[0].get(0).bits();
        if self.hashes.contains(&hash) {
            let shown = values[1..].iter().map(|value| value.get(0)).collect();
            self.visits.entry(key).or_default().insert(hash, shown);
        }
    }
}

fn program(problem: Problem<'_>, quantity: Quantity) -> Result<Program, Error> {
    let mut objective = problem.lower()?.with_zeros(Zeros::Structural);
    let results = match quantity {
        Quantity::Value => {
            // A constant input isn't to be taken for a constant of the code.
            let point = objective.point().into_iter();
            let point = point.map(|atom| objective.builder.value(Op::Opaque(atom))).collect_vec();
            objective.builder.inline(&objective.function, &point)
        }
        Quantity::Gradient => {
            let total = objective.total(true);
            objective.value_and_gradient(total).split_off(1)
        }
        Quantity::Hessian => objective.hessian(problem.span())?,
    };
    Ok(objective.into_program(Vec::new(), results).without_probes())
}
