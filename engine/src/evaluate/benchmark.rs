//! Times a request: only its run, on inputs that are made beforehand and that the compiler can't see.

use std::time::{Duration, Instant};

use analysis::{Db, OpenNumbers};
use compiler::ir::Program;

use super::{
    Argument, Data, Engine, Error, Lowered, LoweredInput, Request, Subject, finish, gradient,
};
use crate::languages::{evaluator, lower};

/// It runs until this much time has passed, or this often.
const ENOUGH: (Duration, usize) = (Duration::from_millis(500), 1000);
/// A slow one still runs this often, while that takes no longer than this.
const LEAST: (Duration, usize) = (Duration::from_secs(5), 5);

pub struct Benchmark {
    /// The time of each run after the first, in rising order. There is one at least.
    pub times: Vec<Duration>,
    /// What it ran on, as far as that is data.
    pub arguments: Vec<Option<Data>>,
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
            let times = time(|| self.evaluate(db, request).map(drop))?;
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
        let program = function_of_inputs(db, request, of_gradient)?;
        let Lowered { builder, inputs, .. } = lower(db, request, open_numbers(of_gradient))?;
        let given = inputs.into_iter().zip(&request.arguments);
        let written = given.clone().filter(|(_, argument)| matches!(argument, Argument::Source(_)));
        let computed = finish(builder, written.flat_map(|(input, _)| input.atoms).collect());
        let leaves = self.run(db, request, computed)?;
        let executable = self.compile_for(db, request, program)?;
        let times = time(|| executable.run(db, &leaves).map(drop))?;
        let mut leaves = leaves.into_iter();
        let value = |(LoweredInput { layout, .. }, argument): (_, &Argument)| {
            argument.data().or_else(|| {
                Some(Data { leaves: leaves.by_ref().take(layout.leaf_count()).collect(), layout })
            })
        };
        Ok(Benchmark { times, arguments: given.map(value).collect() })
    }
}

fn time(mut run: impl FnMut() -> Result<(), Error>) -> Result<Vec<Duration>, Error> {
    run()?;
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.is_empty()
        || [ENOUGH, LEAST].iter().any(|&(time, runs)| began.elapsed() < time && times.len() < runs)
    {
        let start = Instant::now();
        run()?;
        times.push(start.elapsed());
    }
    times.sort();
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
