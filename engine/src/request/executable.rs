//! Compiles lowered programs and runs them, with their failures as diagnostics.

use std::sync::Arc;
use std::time::Duration;

use analysis::{Db, Span};
use compiler::codegen::profile::{Profile, ProfileError};
use compiler::codegen::{Cache, Compiled};
use compiler::ir::{self, Observer, Program, Value};
use compiler::{debugging, optimise};
use rustc_hash::FxHashMap;

use super::{Error, Request, diagnose};

/// A compiled program, which can be run any number of times.
pub struct Executable {
    code: Code,
    /// Blamed for a failure that has no place of its own.
    whole: Span,
    /// Follows the arguments of each run.
    data: Vec<Value>,
}

enum Code {
    Compiled(Arc<Compiled>),
    /// For finding out which pass is wrong. Only a debug build can ask for it.
    Interpreted(Program),
}

/// Keeps compiled code from one request to the next.
#[derive(Default)]
pub struct Engine {
    cache: Cache,
    /// What a language that evaluates itself has compiled, by the program as it was lowered.
    pub(crate) kernels: FxHashMap<Program, Arc<Compiled>>,
    /// Of the last run with each [`Marking`](super::Marking).
    pub(crate) replays: [Option<compiler::replay::Replay>; 3],
    /// What the last [`Engine::observe`] found out on its way.
    pub last_run: LastRun,
}

#[derive(Default)]
pub struct LastRun {
    /// The shape of each array, and the value of each size, that doesn't depend on any array's elements.
    pub lengths: Vec<(Span, Vec<u64>)>,
    /// How long it took, if it has a fold that only a run can [judge](Engine::broken_laws).
    pub doubtful: Option<Duration>,
}

impl Engine {
    pub fn compile(
        &mut self,
        db: &dyn Db,
        program: Program,
        whole: Span,
    ) -> Result<Executable, Error> {
        let program = optimise(program).map_err(|failure| diagnose(db, &failure, whole))?;
        let code = match debugging("interpret") {
            true => Code::Interpreted(program),
            false => Code::Compiled(self.cache.compile(program).map_err(Error::Internal)?),
        };
        Ok(Executable { code, whole, data: Vec::new() })
    }

    /// For a program that was lowered from this request, and so takes the request's data.
    pub(crate) fn compile_for(
        &mut self,
        db: &dyn Db,
        request: &Request,
        program: Program,
    ) -> Result<Executable, Error> {
        Ok(self.compile(db, program, request.subject.span(db))?.on(request))
    }
}

impl Executable {
    pub(crate) fn on(self, request: &Request) -> Executable {
        Executable { data: request.data_leaves(), ..self }
    }

    /// Waits until the loops that its runs have spent their time in have the fastest code that can be made here.
    pub fn make_fastest(&self, arguments: &[Value]) -> Result<(), Error> {
        match &self.code {
            Code::Compiled(compiled) => {
                compiled.make_fastest(&[arguments, &self.data].concat()).map_err(Error::Internal)
            }
            Code::Interpreted(_) => Ok(()),
        }
    }

    /// The error inside says why there can be no profile.
    pub(crate) fn profile(
        &self,
        db: &dyn Db,
        arguments: &[Value],
    ) -> Result<Result<Profile, String>, Error> {
        let Code::Compiled(compiled) = &self.code else {
            return Ok(Err("the interpreter can't be profiled".into()));
        };
        match compiled.profile(&[arguments, &self.data].concat()) {
            Ok(profile) => Ok(Ok(profile)),
            Err(ProfileError::Unavailable(reason)) => Ok(Err(reason)),
            Err(ProfileError::Failed(failure)) => Err(diagnose(db, &failure, self.whole)),
        }
    }

    pub fn run(&self, db: &dyn Db, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        self.run_observed(db, arguments, &mut ())
    }

    pub fn run_observed(
        &self,
        db: &dyn Db,
        arguments: &[Value],
        observer: &mut dyn Observer,
    ) -> Result<Vec<Value>, Error> {
        let arguments = &[arguments, &self.data].concat();
        let results = match &self.code {
            Code::Compiled(compiled) => compiled.run_observed(arguments, observer),
            Code::Interpreted(program) => ir::interpret_observed(program, arguments, observer),
        };
        results.map_err(|failure| diagnose(db, &failure, self.whole))
    }
}
