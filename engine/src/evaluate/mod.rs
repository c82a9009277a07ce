//! What can be found out about a request: its value, its derivatives, its normal form, its time.

mod benchmark;
mod curve;
mod fingerprint;
mod generate;
pub mod gradient;
mod normal_form;
mod profile;
mod random;
#[cfg(test)]
mod tests;

use std::time::Instant;

use analysis::{Db, OpenNumbers};
pub use benchmark::Benchmark;
use compiler::ir::{Program, Value};
pub use curve::{Curve, NO_CURVE};
pub use fingerprint::{Fingerprint, fingerprint};
pub use generate::{Scale, is_sizable};
pub use gradient::Gradient;
pub use normal_form::{LoopRemark, NormalForm};
pub use profile::{Profile, ProfiledFunction, ProfiledLine};
pub use random::{Distribution, RandomValues};

use crate::languages::{evaluator, lower};
use crate::request::*;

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

    /// Evaluates, and tells `sink` of the values at the probes, even if the run then fails.
    pub fn observe(
        &mut self,
        db: &dyn Db,
        request: &Request,
        sink: &mut dyn ProbeSink,
    ) -> Result<Outcome, Error> {
        self.last_run = LastRun::default();
        if let Some(evaluator) = evaluator(request.subject.file().language(db)) {
            return evaluator.evaluate(self, db, request, sink);
        }
        let mut lowered = lower(db, request, OpenNumbers::Integers)?;
        let probes = std::mem::take(&mut lowered.probes);
        let is_doubtful = lowered.has_doubtful_fold;
        let (program, layout, measurable) = lowered.into_measurable_program();
        self.last_run.lengths = lengths(&program, &request.data_leaves(), &measurable);
        // Such probes keep loops from fusing, and the grouping of a float sum depends on that.
        let shows_array = probes.iter().any(|(_, layout)| !matches!(layout, Layout::Scalar(_)));
        let results = program.function(program.main).body.result_types();
        let may_regroup = (shows_array || program.has_parallel_probe())
            && results.iter().any(|ty| ty.prim().is_float());
        let plain = may_regroup.then(|| program.clone().without_probes());
        let executable = self.compile_for(db, request, program)?;
        let started = Instant::now();
        let leaves = executable.run_observed(db, &[], &mut Relay::new(db, &probes, sink))?;
        self.last_run.doubtful = is_doubtful.then(|| started.elapsed());
        let leaves = plain.map_or(Ok(leaves), |plain| self.run(db, request, plain))?;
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
        self.compile_for(db, request, program)?.run(db, &[])
    }
}
