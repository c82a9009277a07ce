//! Times a request: only its run, on inputs that are made beforehand and that the compiler can't see.

use std::time::{Duration, Instant};

use analysis::{Db, OpenNumbers};
use compiler::ir::Program;

use super::{Engine, Error, Request, finish, gradient};
use crate::languages::{evaluator, lower};

/// It runs until this much time has passed, or this often.
const ENOUGH: (Duration, usize) = (Duration::from_millis(500), 1000);
/// A slow one still runs this often, while that takes no longer than this.
const LEAST: (Duration, usize) = (Duration::from_secs(5), 5);

impl Engine {
    /// The time of each run after the first, in rising order. There is one at least. In a language
    /// that evaluates itself, a run includes all that the language does.
    pub fn benchmark(
        &mut self,
        db: &dyn Db,
        request: &Request,
        of_gradient: bool,
    ) -> Result<Vec<Duration>, Error> {
        if !of_gradient && evaluator(request.subject.file().language(db)).is_some() {
            return time(|| self.evaluate(db, request).map(drop));
        }
        let whole = request.subject.span(db);
        let program = function_of_inputs(db, request, of_gradient)?;
        let lowered = lower(db, request, open_numbers(of_gradient))?;
        let arguments = lowered.arguments();
        let inputs = self.compile(db, finish(lowered.builder, arguments), whole)?.run(db, &[])?;
        let executable = self.compile(db, program, whole)?;
        time(|| executable.run(db, &inputs).map(drop))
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

/// The program for a request or its gradient, whose `main` takes the leaves of the inputs.
pub(super) fn function_of_inputs(
    db: &dyn Db,
    request: &Request,
    of_gradient: bool,
) -> Result<Program, Error> {
    let mut lowered = lower(db, request, open_numbers(of_gradient))?;
    let mut params = Vec::new();
    for atom in lowered.inputs.iter_mut().flat_map(|input| &mut input.atoms) {
        let param = lowered.builder.fresh(atom.ty());
        *atom = param.into();
        params.push(param);
    }
    let mut program = match of_gradient {
        true => gradient::program(lowered, request.subject.span(db))?,
        false => lowered.into_program().0,
    };
    program.functions[program.main.0 as usize].body.params = params;
    Ok(program)
}

fn open_numbers(of_gradient: bool) -> OpenNumbers {
    if of_gradient { OpenNumbers::Floats } else { OpenNumbers::Integers }
}
