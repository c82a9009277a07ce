//! Finds the operation that made a value or a gradient NaN or infinite.

use analysis::Span;
use compiler::differentiate::{Direction, Watched};
use compiler::ir::{Observer, Op, Program, Scalar, Value};
use indexmap::IndexMap;

use super::{Problem, without_probes};
use crate::request::{Engine, Error, Spans, diagnose};

/// Each is cleared or convicted by a program of its own.
const MOST_SUSPECTS: usize = 16;

pub enum Search {
    /// The value is finite, and so is the gradient if there is one.
    Finite {
        has_gradient: bool,
    },
    /// This argument isn't finite to begin with.
    Input(usize),
    Found(Fault),
    /// No single operation is to blame, as when it's a constant that is infinite.
    Unexplained {
        is_in_gradient: bool,
    },
}

pub struct Fault {
    /// Whether the value is finite, and only the gradient isn't.
    pub is_in_gradient: bool,
    /// The innermost place in the user's own code.
    pub span: Span,
    pub direction: Direction,
    pub operation: &'static str,
    pub operands: Vec<Scalar>,
    /// The adjoint or tangent that the operation's slope multiplied.
    pub seed: Option<Scalar>,
    pub result: Scalar,
}

/// What each probe showed the first time, in order of firing.
#[derive(Default)]
struct Firsts(IndexMap<u32, Vec<Value>>);

impl Observer for Firsts {
    fn wants(&mut self, key: u32) -> bool {
        !self.0.contains_key(&key)
    }

    fn record(&mut self, key: u32, values: Vec<Value>) {
        self.0.insert(key, values);
    }
}

impl Engine {
    pub fn find_nan(&mut self, problem: Problem<'_>) -> Result<Search, Error> {
        let has_gradient = problem.lower()?.obstacle().is_none();
        for is_in_gradient in [false, true].into_iter().take(1 + usize::from(has_gradient)) {
            let program = program(problem, is_in_gradient)?;
            if self.run(problem.db, problem.request, program.clone())?.iter().all(is_finite) {
                continue;
            }
            if let Some(fault) = self.culprit(problem, program, is_in_gradient)? {
                return Ok(Search::Found(fault));
            }
            return Ok(self
                .unsound_input(problem)?
                .map_or(Search::Unexplained { is_in_gradient }, Search::Input));
        }
        Ok(Search::Finite { has_gradient })
    }

    /// The first suspect whose taint reaches a result.
    fn culprit(
        &mut self,
        problem: Problem<'_>,
        program: Program,
        is_in_gradient: bool,
    ) -> Result<Option<Fault>, Error> {
        let (db, whole) = (problem.db, problem.span());
        let watched = Watched::new(program).map_err(|failure| diagnose(db, &failure, whole))?;
        let mut firsts = Firsts::default();
        let count = self
            .compile(db, watched.program.clone(), whole)?
            .run_observed(db, &[], &mut firsts)?
            .len();
        for (key, shown) in firsts.0.into_iter().take(MOST_SUSPECTS) {
            let results = self.run(db, problem.request, without_probes(watched.tracing(key)))?;
            if !results[count..].iter().flat_map(Value::scalars).any(Scalar::to_bool) {
                continue;
            }
            let suspect = watched.suspect(key);
            let mut operands: Vec<Scalar> = shown.iter().map(|value| value.get(0)).collect();
            let result = operands.pop().expect("a suspect shows its result");
            let seed = (suspect.direction != Direction::Value).then(|| operands.pop()).flatten();
            let span = suspect.site.spans().find(|span| !span.file.embedded(db)).unwrap_or(whole);
            let (direction, operation) = (suspect.direction, suspect.operation);
            return Ok(Some(Fault {
                is_in_gradient,
                span,
                direction,
                operation,
                operands,
                seed,
                result,
            }));
        }
        Ok(None)
    }

    fn unsound_input(&mut self, problem: Problem<'_>) -> Result<Option<usize>, Error> {
        let objective = problem.lower()?;
        let leaves = objective.leaves.clone();
        let program =
            objective.into_program(Vec::new(), leaves.iter().map(|leaf| leaf.atom).collect());
        let values = self.run(problem.db, problem.request, without_probes(program))?;
        Ok(values.iter().position(|value| !is_finite(value)).map(|position| leaves[position].input))
    }
}

fn program(problem: Problem<'_>, is_gradient: bool) -> Result<Program, Error> {
    let mut objective = problem.lower()?;
    let results = if is_gradient {
        let total = objective.total(true);
        objective.value_and_gradient(total).split_off(1)
    } else {
        // A constant input isn't to be taken for a constant of the code.
        let point: Vec<_> = objective
            .point()
            .into_iter()
            .map(|atom| objective.builder.value(Op::Opaque(atom)))
            .collect();
        objective.builder.inline(&objective.function, &point)
    };
    Ok(without_probes(objective.into_program(Vec::new(), results)))
}

fn is_finite(value: &Value) -> bool {
    !value.ty().prim().is_float() || value.scalars().all(|scalar| scalar.to_f64().is_finite())
}
