//! The engine's front: a request goes in, and a value or located errors come out.

mod benchmark;
mod curve;
mod data;
mod failure;
mod fingerprint;
mod generate;
pub mod gradient;
mod json;
mod lazy;
mod normal_form;
mod observe;
mod pipeline;
mod request;

use analysis::{Db, OpenNumbers};
pub use curve::Curve;
pub use data::{Contents, Data, Layout, Notation, Part};
pub use fingerprint::{Fingerprint, fingerprint};
pub(crate) use generate::GENERATED_LENGTH;
pub use generate::Scale;
pub use gradient::Gradient;
pub use lazy::{Axis, Element, Evaluator, LazyValue, Outcome, Position, Segment};
pub use normal_form::{LoopRemark, NormalForm};
pub use observe::{Probe, ProbeKind, Recorder, Relay, Sighting, Witness};
pub(crate) use pipeline::debugging;
pub use pipeline::{Executable, optimise};
pub use request::{Argument, Error, Lowered, LoweredInput, NOT_TAKEN, Request, Subject};

use crate::ir::{Atom, Builder, Program, Value};
use crate::lower::{evaluator, lower};

/// Keeps compiled code from one request to the next.
#[derive(Default)]
pub struct Engine {
    cache: crate::codegen::Cache,
}

impl Engine {
    /// A lazy result comes as its type and its text, as a function does.
    pub fn evaluate(&mut self, db: &dyn Db, request: &Request) -> Result<Data, Error> {
        Ok(match self.observe(db, request, &mut ())? {
            Outcome::Data(data) => data,
            Outcome::Lazy(value) => {
                let layout = Layout::Function { ty: value.ty(), text: value.text(db, usize::MAX)? };
                Data { layout, leaves: Vec::new() }
            }
        })
    }

    /// Evaluates, and tells `witness` of the values at the probes, even if the run then fails.
    pub fn observe(
        &mut self,
        db: &dyn Db,
        request: &Request,
        witness: &mut dyn Witness,
    ) -> Result<Outcome, Error> {
        if let Some(evaluator) = evaluator(request.subject.file().language(db)) {
            return evaluator.evaluate(self, db, request, witness);
        }
        let mut lowered = lower(db, request, OpenNumbers::Integers)?;
        let probes = std::mem::take(&mut lowered.probes);
        let (program, layout) = lowered.into_program();
        let executable = self.compile(db, program, request.subject.span(db))?;
        let leaves = executable.run_observed(db, &[], &mut Relay::new(db, &probes, witness))?;
        Ok(Outcome::Data(Data { layout, leaves }))
    }

    /// One gradient for each argument. For an array or tuple result, it's the Jacobian.
    pub fn differentiate(
        &mut self,
        db: &dyn Db,
        request: &Request,
    ) -> Result<Vec<Gradient>, Error> {
        Ok(self.first_derivatives(gradient::Problem { db, request, with: None })?.gradients)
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
