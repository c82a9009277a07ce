//! What a test comes to.

use analysis::{Db, Diagnostic, Span};
use engine::Error;
use itertools::Itertools;

use crate::corrections::Expectation;
use crate::protocol::Difference;
use crate::report;

pub enum Verdict {
    Passed,
    Skipped(String),
    Failed(String),
    Differs(String, Difference),
    /// By an error, or by a check that failed, at this place.
    Stopped(String, Span),
    /// skald is at fault.
    Broken(String),
}

pub struct Judged {
    pub verdict: Verdict,
    /// Which test it is, for a reader who doesn't see the verdict beside the test.
    pub title: String,
    /// What an update needs.
    pub expectation: Option<Expectation>,
}

impl Verdict {
    /// With `title` applied to the reason for a failure.
    pub fn titled(mut self, title: impl Fn(&str) -> String) -> Verdict {
        if let Verdict::Failed(reason)
        | Verdict::Differs(reason, _)
        | Verdict::Stopped(reason, _)
        | Verdict::Broken(reason) = &mut self
        {
            *reason = title(reason);
        }
        self
    }

    /// That of a failure.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Verdict::Passed | Verdict::Skipped(_) => None,
            Verdict::Failed(reason)
            | Verdict::Differs(reason, _)
            | Verdict::Stopped(reason, _)
            | Verdict::Broken(reason) => Some(reason),
        }
    }

    pub(super) fn of_error(db: &dyn Db, error: &Error) -> Verdict {
        match error.diagnostics() {
            Ok(faults) => Verdict::Stopped(explained(db, faults), faults[0].span),
            Err(reason) => Verdict::Broken(report::internal(reason)),
        }
    }
}

impl Judged {
    pub(super) fn of(title: String, verdict: Verdict) -> Judged {
        Judged { title, ..verdict.into() }
    }

    /// With its title before the reason for a failure.
    pub fn introduced(self) -> Judged {
        Judged {
            verdict: self.verdict.titled(|reason| format!("{}: {reason}", self.title)),
            ..self
        }
    }
}

impl From<String> for Verdict {
    fn from(reason: String) -> Verdict {
        Verdict::Failed(reason)
    }
}

impl From<Verdict> for Judged {
    fn from(verdict: Verdict) -> Judged {
        Judged { verdict, title: String::new(), expectation: None }
    }
}

/// The first one's message on a line of its own, and then all of them in full.
pub(super) fn explained(db: &dyn Db, faults: &[Diagnostic]) -> String {
    format!("{}\n{}", faults[0].message, rendered(db, faults))
}

pub(super) fn rendered(db: &dyn Db, faults: &[Diagnostic]) -> String {
    faults.iter().take(report::MOST_SHOWN).map(|fault| report::plain(db, fault)).join("\n")
}
