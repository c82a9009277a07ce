//! The passes between lowering and machine code, in order.

use crate::debug::debugging;
use crate::differentiate::{differentiate, has_derivatives};
use crate::ir::{self, Failure, Program};
use crate::rewrite::{Fusions, rewrite_noting};

/// Gives the program that is compiled.
pub fn optimise(program: Program) -> Result<Program, Failure> {
    optimise_noting(program, &mut Fusions::default())
}

pub fn optimise_noting(program: Program, fusions: &mut Fusions) -> Result<Program, Failure> {
    let program = simplified(verified("lowering", program), fusions);
    if !has_derivatives(&program) {
        return Ok(program);
    }
    Ok(simplified(verified("differentiation", differentiate(program)?), fusions))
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
