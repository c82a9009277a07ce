//! When a run failed, or lost a number.

use analysis::{Db, Span};
use compiler::ir::{FailureKind, Location, Scalar, Value};
use compiler::replay::{Direction, Found, Step, Watch};

use super::{Moment, Result, Run};
use crate::request::{Engine, Error, Marking, Request, Spans, diagnose};

impl Engine {
    /// Takes the error of a request's run. Fusion may have run a later check first, so it gives the
    /// failure that comes first in the program, with its moment. Any other error stays as it is.
    pub fn first_failure(
        &mut self,
        db: &dyn Db,
        request: &Request,
        error: Error,
    ) -> (Error, Option<Moment>) {
        let watch = Watch { failures: true, ..Watch::default() };
        let mut search = || {
            let mut run = self.inside(db, request, Marking::Steps).ok()??;
            let moment = run.first(&watch)?;
            Some((run.failure(&moment).ok()??, Some(moment)))
        };
        error.is_failed_check().then(&mut search).flatten().unwrap_or((error, None))
    }

    /// The first time that an operation at this place goes wrong.
    pub(crate) fn first_nan_at(
        &mut self,
        db: &dyn Db,
        request: &Request,
        place: Span,
    ) -> Option<Moment> {
        let suspect = Some(Location(place.to_bits()));
        let mut run = self.inside(db, request, Marking::Steps).ok()??;
        run.first(&Watch { nans: true, suspect, ..Watch::default() })
    }
}

impl Error {
    /// Whether one of the program's checks stopped a run.
    pub fn is_failed_check(&self) -> bool {
        use FailureKind::*;
        matches!(self, Error::Failed { kind, .. } if !matches!(kind, BranchNotTaken | OutOfMemory | OutOfStack | Limit))
    }
}

impl Run<'_> {
    fn first(&mut self, watch: &Watch) -> Option<Moment> {
        match self.replay.find(watch, &[], Direction::Forward, 0).ok()? {
            Found::At(path) => self.moment(&path).ok(),
            Found::Only(_) => None,
        }
    }

    /// Takes the run's results. With the moment comes the innermost place in the user's own code.
    pub(crate) fn cause_of_nan(&mut self, results: &[Value]) -> Option<(Moment, Option<Span>)> {
        let path = self.replay.cause_of_nan(results).ok()??;
        let statements = self.replay.statements(&path);
        let place = statements.last()?.site.spans().find(|span| !span.file.embedded(self.db));
        Some((self.moment(&path).ok()?, place))
    }

    /// The failure at a moment, if it's that of a check which fails.
    pub fn failure(&mut self, moment: &Moment) -> Result<Option<Error>> {
        let Some(failure) = self.replaying(|replay| replay.failure(&moment.path))? else {
            return Ok(None);
        };
        let (mut error, when) = (diagnose(self.db, &failure, self.whole), moment.when());
        if let Error::Failed { diagnostic, .. } = &mut error
            && !when.is_empty()
        {
            diagnostic.label = Some(format!("at {when}"));
        }
        Ok(Some(error))
    }

    /// The name, the operands and the result of the arithmetic that a path ends in.
    pub fn operation(&mut self, path: &[Step]) -> Result<(&'static str, Vec<Scalar>, Scalar)> {
        let stmt = self.replay.statements(path)[path.len() - 1];
        let name = compiler::differentiate::operation_name(&stmt.op);
        let name = name.ok_or_else(|| Error::Internal("a NaN has no operation".into()))?;
        let atoms = [&[stmt.results[0].into()], &stmt.op.operands()[..]].concat();
        let values = self.replaying(|replay| replay.values(path, &atoms))?;
        Ok((name, values[1..].iter().map(|value| value.get(0)).collect(), values[0].get(0)))
    }
}
