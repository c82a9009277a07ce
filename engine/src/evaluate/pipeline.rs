//! The passes between lowering and machine code, in order.

use std::sync::Arc;

use analysis::{Db, Span};

use super::{Engine, Error};
use crate::codegen::Compiled;
use crate::differentiate::{differentiate, has_derivatives};
use crate::ir::{self, Failure, Observer, Program, Value};
use crate::rewrite::{Fusions, rewrite_noting};

/// A compiled program, which can be run any number of times.
pub struct Executable {
    code: Code,
    /// Blamed for a failure that has no place of its own.
    whole: Span,
}

enum Code {
    Compiled(Arc<Compiled>),
    /// For finding out which pass is wrong. Only a debug build can ask for it.
    Interpreted(Program),
}

/// Gives the program that is compiled.
pub fn optimise(program: Program) -> Result<Program, Failure> {
    optimise_noting(program, &mut Fusions::default())
}

pub(super) fn optimise_noting(program: Program, fusions: &mut Fusions) -> Result<Program, Failure> {
    let program = simplified(verified("lowering", program), fusions);
    if !has_derivatives(&program) {
        return Ok(program);
    }
    Ok(simplified(verified("differentiation", differentiate(program)?), fusions))
}

impl Engine {
    pub fn compile(
        &mut self,
        db: &dyn Db,
        program: Program,
        whole: Span,
    ) -> Result<Executable, Error> {
        let program = optimise(program).map_err(|failure| failure.to_diagnostic(db, whole))?;
        let code = match debugging("interpret") {
            true => Code::Interpreted(program),
            false => Code::Compiled(self.cache.compile(program).map_err(Error::Internal)?),
        };
        Ok(Executable { code, whole })
    }
}

impl Executable {
    pub fn run(&self, db: &dyn Db, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        self.run_observed(db, arguments, &mut ())
    }

    pub fn run_observed(
        &self,
        db: &dyn Db,
        arguments: &[Value],
        observer: &mut dyn Observer,
    ) -> Result<Vec<Value>, Error> {
        let results = match &self.code {
            Code::Compiled(compiled) => compiled.run_observed(arguments, observer),
            Code::Interpreted(program) => ir::interpret_observed(program, arguments, observer),
        };
        results.map_err(|failure| failure.to_diagnostic(db, self.whole).into())
    }
}

fn simplified(program: Program, fusions: &mut Fusions) -> Program {
    if debugging("no-rewrite") {
        program
    } else {
        verified("rewriting", rewrite_noting(program, fusions))
    }
}

/// In a debug build, names the pass that broke the IR.
fn verified(pass: &str, program: Program) -> Program {
    if debugging("ir") {
        eprintln!("-- after {pass}\n{program}");
    }
    if cfg!(debug_assertions)
        && let Err(fault) = ir::verify(&program)
    {
        panic!("{pass} broke the IR: {fault}");
    }
    program
}

pub(crate) fn debugging(switch: &str) -> bool {
    cfg!(debug_assertions)
        && std::env::var("SKALD_DEBUG")
            .is_ok_and(|switches| switches.split(',').any(|on| on == switch))
}
