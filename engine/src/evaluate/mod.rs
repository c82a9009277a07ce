//! The engine's front: a request goes in, and a value or located errors come out.

mod data;
mod failure;
mod gradient;
mod json;
mod pipeline;
mod request;

use analysis::{Db, OpenNumbers};
pub use data::{Contents, Data, Layout, Notation, Part};
pub use gradient::Gradient;
pub(crate) use pipeline::debugging;
pub use pipeline::{Executable, optimise};
pub use request::{Argument, Error, Lowered, LoweredInput, Request, Subject};

use crate::ir::{Atom, Builder, Program, Value};
use crate::lower::lower;

/// Keeps compiled code from one request to the next.
#[derive(Default)]
pub struct Engine {
    cache: crate::codegen::Cache,
}

impl Engine {
    pub fn evaluate(&mut self, db: &dyn Db, request: &Request) -> Result<Data, Error> {
        let (program, layout) = lower(db, request, OpenNumbers::Integers)?.into_program();
        Ok(Data { layout, leaves: self.run(db, request, program)? })
    }

    /// One gradient for each argument. For an array or tuple result, it's the Jacobian.
    pub fn differentiate(
        &mut self,
        db: &dyn Db,
        request: &Request,
    ) -> Result<Vec<Gradient>, Error> {
        let lowered = lower(db, request, OpenNumbers::Floats)?;
        let (program, plan) = gradient::program(lowered, request.subject.span(db))?;
        Ok(plan.gradients(self.run(db, request, program)?))
    }

    fn run(
        &mut self,
        db: &dyn Db,
        request: &Request,
        program: Program,
    ) -> Result<Vec<Value>, Error> {
        self.compile(db, program, request.subject.span(db))?.run(db, &[])
    }
}

impl Lowered {
    /// The program that applies the function to its inputs, and the layout of its result.
    pub fn into_program(mut self) -> (Program, Layout) {
        let arguments = self.arguments();
        let results = self.builder.inline(&self.function, &arguments);
        (finish(self.builder, results), self.result)
    }

    fn arguments(&self) -> Vec<Atom> {
        self.inputs.iter().flat_map(|input| input.atoms.clone()).collect()
    }
}

fn finish(mut builder: Builder, results: Vec<Atom>) -> Program {
    let body = builder.end(Vec::new(), results);
    let main = builder.declare("main");
    builder.define(main, body);
    builder.finish(main)
}
