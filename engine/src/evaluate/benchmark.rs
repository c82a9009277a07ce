//! Times a request: only its run, on inputs that are made beforehand and that the compiler can't see.

use std::time::{Duration, Instant};

use analysis::{Db, OpenNumbers};
use compiler::ir::{Program, Value};

use super::{
    Argument, Data, Engine, Error, Executable, Lowered, LoweredInput, Request, Subject, gradient,
};
use crate::languages::{evaluator, lower};

/// It runs until this much time has passed, or this often.
const ENOUGH: (Duration, usize) = (Duration::from_millis(500), 1000);
/// A slow one still runs this often, while that takes no longer than this.
const LEAST: (Duration, usize) = (Duration::from_secs(5), 5);

pub struct Benchmark {
    /// The time of each run after the first. There is one at least.
    pub times: Vec<Duration>,
    /// What it ran on, as far as that is data.
    pub arguments: Vec<Option<Data>>,
}

/// A request that is compiled, with its inputs computed.
pub(super) struct Prepared {
    pub executable: Executable,
    /// What to run it on.
    pub leaves: Vec<Value>,
    arguments: Vec<Option<Data>>,
}

impl Engine {
    /// In a language that evaluates itself, a run includes all that the language does.
    pub fn benchmark(
        &mut self,
        db: &dyn Db,
        request: &Request,
        of_gradient: bool,
    ) -> Result<Benchmark, Error> {
        if !of_gradient && evaluator(request.subject.file().language(db)).is_some() {
            self.evaluate(db, request)?;
            let times = time(|| self.evaluate(db, request), wants_more)?;
            let value = |argument: &Argument| match *argument {
                Argument::Source(source) => {
                    let subject = Subject::Expression { source, scope: request.subject.scope() };
                    self.evaluate(
                        db,
                        &Request { subject, arguments: Vec::new(), ..request.clone() },
                    )
                    .ok()
                }
                _ => argument.data(),
            };
            return Ok(Benchmark {
                times,
                arguments: request.arguments.iter().map(value).collect(),
            });
        }
        let Prepared { executable, leaves, arguments } = self.prepare(db, request, of_gradient)?;
        executable.run(db, &leaves)?;
        Ok(Benchmark { times: executable.time(db, &leaves, wants_more)?, arguments })
    }

    pub(super) fn prepare(
        &mut self,
        db: &dyn Db,
        request: &Request,
        of_gradient: bool,
    ) -> Result<Prepared, Error> {
        let program = function_of_inputs(db, request, of_gradient)?;
        let Lowered { builder, inputs, .. } = lower(db, request, open_numbers(of_gradient))?;
        let given = inputs.into_iter().zip(&request.arguments);
        let written = given.clone().filter(|(_, argument)| matches!(argument, Argument::Source(_)));
        let computed =
            builder.into_program(Vec::new(), written.flat_map(|(input, _)| input.atoms).collect());
        let leaves = self.run(db, request, computed)?;
        let mut rest = leaves.iter().cloned();
        let value = |(LoweredInput { layout, .. }, argument): (_, &Argument)| {
            argument.data().or_else(|| {
                Some(Data { leaves: rest.by_ref().take(layout.leaf_count()).collect(), layout })
            })
        };
        let arguments = given.map(value).collect();
        Ok(Prepared { executable: self.compile_for(db, request, program)?, leaves, arguments })
    }
}

impl Executable {
    /// Times runs of the fastest code: one, and more while `wants_more` says so, given their count and
    /// the time that has passed. It must have run on these arguments already, to show which loops matter.
    pub fn time(
        &self,
        db: &dyn Db,
        arguments: &[Value],
        wants_more: impl FnMut(usize, Duration) -> bool,
    ) -> Result<Vec<Duration>, Error> {
        self.make_fastest(arguments)?;
        time(|| self.run(db, arguments), wants_more)
    }
}

fn wants_more(runs: usize, passed: Duration) -> bool {
    [ENOUGH, LEAST].iter().any(|&(time, most)| passed < time && runs < most)
}

fn time<T>(
    mut run: impl FnMut() -> Result<T, Error>,
    mut wants_more: impl FnMut(usize, Duration) -> bool,
) -> Result<Vec<Duration>, Error> {
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.is_empty() || wants_more(times.len(), began.elapsed()) {
        let start = Instant::now();
        // Freeing the result is no part of the run.
        let _result = run()?;
        times.push(start.elapsed());
    }
    Ok(times)
}

/// The program for a request or its gradient, whose `main` takes the leaves of the inputs that are
/// expressions, before those that are data.
pub(super) fn function_of_inputs(
    db: &dyn Db,
    request: &Request,
    of_gradient: bool,
) -> Result<Program, Error> {
    let mut lowered = lower(db, request, open_numbers(of_gradient))?;
    let mut params = Vec::new();
    let given = lowered.inputs.iter_mut().zip(&request.arguments);
    let written = given.filter(|(_, argument)| matches!(argument, Argument::Source(_)));
    for atom in written.flat_map(|(input, _)| &mut input.atoms) {
        let param = lowered.builder.fresh(atom.ty());
        *atom = param.into();
        params.push(param);
    }
    let mut program = match of_gradient {
        true => gradient::program(lowered, request.subject.span(db))?,
        false => lowered.into_program().0,
    };
    program.functions[program.main.0 as usize].body.params.splice(..0, params);
    Ok(program)
}

fn open_numbers(of_gradient: bool) -> OpenNumbers {
    if of_gradient { OpenNumbers::Floats } else { OpenNumbers::Integers }
}
