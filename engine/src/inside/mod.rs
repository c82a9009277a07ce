//! Inside a run: the visits to a selection, the moment of a failure, and a debugger's steps.
//!
//! A request is lowered with [marks](Mark), and [`compiler::replay`] finds and computes what is asked.
//! This folder gives that its meaning: frames, variables, and expressions over them.

mod expression;
mod failure;
mod laws;
mod moment;
mod stepping;
mod visits;

use analysis::{Db, Diagnostic, File, OpenNumbers, Span};
use compiler::ir::Op;
use compiler::replay::{self, Replay};
pub use compiler::replay::{MOST_NUMBERS, Path, Step};
pub use laws::{BrokenLaw, Law};
pub use moment::{Listed, Moment, StackFrame, Turn};
pub use stepping::{Arrival, Breakpoint, Hits, Motion, Passed, Reason, Stops};
pub use visits::{AllVisits, Visit, VisitValues};

use crate::languages::{evaluator, lower};
use crate::request::{
    Data, Engine, Error, FIRST_MARK, Layout, Mark, Marking, Probe, Request, Variable, diagnose,
};

type Result<T> = std::result::Result<T, Error>;

const LAZY: &str = "a Heh array computes its elements on demand and in no fixed order, so a run has no \
                    steps to stop at: use Trace, or evaluate a selection";

/// A request's run, of which any moment can be had.
pub struct Run<'a> {
    db: &'a dyn Db,
    replay: &'a mut Replay,
    marks: Vec<Mark>,
    /// The program's own, by key.
    probes: Vec<(Probe, Layout)>,
    marking: Marking,
    whole: Span,
    scope: Option<File>,
    seed: u64,
}

impl Engine {
    /// Gives nothing if the request has nothing to mark. What was compiled and computed for the last
    /// run serves again, if it's the same one.
    pub fn inside<'a>(
        &'a mut self,
        db: &'a dyn Db,
        request: &Request,
        marking: Marking,
    ) -> Result<Option<Run<'a>>> {
        let whole = request.subject.span(db);
        if evaluator(whole.file.language(db)).is_some() {
            return Err(Diagnostic::error("cannot-evaluate", whole, LAZY).into());
        }
        let marked = Request { marking: Some(marking), ..request.clone() };
        let mut lowered = lower(db, &marked, OpenNumbers::Integers)?;
        let marks = std::mem::take(&mut lowered.marks);
        if marks.is_empty() && !matches!(marking, Marking::Steps) {
            return Ok(None);
        }
        let probes = std::mem::take(&mut lowered.probes);
        let (program, args) = (lowered.into_program().0, request.data_leaves());
        let kept = &mut self.replays[match marking {
            Marking::Selection { .. } => 0,
            Marking::Steps => 1,
            Marking::Folds => 2,
        }];
        kept.take_if(|replay| !replay.is_of(&program, &args));
        let replay = kept.get_or_insert_with(|| Replay::new(program, args, FIRST_MARK));
        let (scope, seed) = (request.subject.scope(), request.seed);
        Ok(Some(Run { db, replay, marks, probes, marking, whole, scope, seed }))
    }
}

impl Run<'_> {
    /// Whether the run comes by a path, which may have come from anywhere.
    pub fn reaches(&mut self, path: &[Step]) -> Result<bool> {
        self.replaying(|replay| replay.reaches(path))
    }

    fn replaying<T>(&mut self, work: impl FnOnce(&mut Replay) -> replay::Result<T>) -> Result<T> {
        work(self.replay).map_err(|error| match error {
            replay::Error::Failed(failure) => diagnose(self.db, &failure, self.whole),
            replay::Error::Internal(reason) => Error::Internal(reason),
        })
    }

    /// That of the probe which a path ends in, if it does.
    fn key_at(&self, path: &[Step]) -> Option<u32> {
        match self.replay.statements(path).last()?.op {
            Op::Probe { key, .. } => Some(key),
            _ => None,
        }
    }

    fn mark(&self, key: u32) -> Option<&Mark> {
        self.marks.get(key.checked_sub(FIRST_MARK)? as usize)
    }

    fn keyed_marks(&self) -> impl Iterator<Item = (u32, &Mark)> {
        (FIRST_MARK..).zip(&self.marks)
    }

    /// Some variables of the mark that a path ends in.
    fn read(&mut self, path: &[Step], variables: &[&Variable]) -> Result<Vec<Data>> {
        let shown = self.replay.shown(path);
        let atoms: Vec<_> =
            variables.iter().flat_map(|it| &shown[it.leaves.clone()]).copied().collect();
        let mut leaves = self.replaying(|replay| replay.values(path, &atoms))?.into_iter();
        let data = |variable: &&Variable| Data {
            layout: variable.layout.clone(),
            leaves: leaves.by_ref().take(variable.leaves.len()).collect(),
        };
        Ok(variables.iter().map(data).collect())
    }

    fn refusal(&self, message: impl Into<String>) -> Error {
        Diagnostic::error("cannot-evaluate", self.whole, message).into()
    }
}
