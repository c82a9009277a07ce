//! What an answer says of the run that it comes from, and of the moment in that run.

use engine::{Moment, Request};

use super::Invocation;
use super::during::During;
use crate::protocol::{InputSource, PathEntry, PathKind, Whereabouts};

impl Invocation<'_> {
    pub(super) fn describe_run(&mut self, during: &During) {
        let Some(text) = during.text.clone() else { return };
        self.about.origin = Some(match during.source {
            InputSource::Test => format!("during the test `{text}`"),
            InputSource::Comment => format!("during `{text}`, from the comment"),
            _ => format!("during `{text}`"),
        });
        for input in self.about.inputs.iter_mut().flatten().filter(|it| it.text.is_empty()) {
            input.source = during.source;
        }
        match during.source {
            InputSource::Test => self.about.whereabouts.test = Some(text),
            _ => self.about.whereabouts.during = Some(text),
        }
    }

    pub(super) fn describe_moment(&mut self, moment: &Moment) {
        let mut path = Vec::new();
        for frame in moment.frames.iter().rev() {
            let name = Some(frame.name.clone()).filter(|name| !name.is_empty());
            let call = |name| PathEntry {
                kind: PathKind::Call,
                name: Some(name),
                index: None,
                count: None,
            };
            path.extend(name.map(call));
            path.extend(frame.turns.iter().map(|turn| PathEntry {
                kind: if turn.is_element { PathKind::Map } else { PathKind::Loop },
                name: turn.name.clone(),
                index: Some(turn.index),
                count: turn.count,
            }));
        }
        let when = Some(moment.when()).filter(|when| !when.is_empty());
        let run = std::mem::take(&mut self.about.whereabouts);
        self.about.whereabouts = Whereabouts { when, path: Some(path), ..run };
    }

    /// The failure of a request's run that comes first in the program. The answer will say when it was.
    pub(super) fn first_failure(
        &mut self,
        request: &Request,
        error: engine::Error,
    ) -> engine::Error {
        if error.is_failed_check() {
            self.so_far(self.failed(error.clone()));
        }
        let (error, moment) = self.engine.first_failure(self.db, request, error);
        moment.iter().for_each(|moment| self.describe_moment(moment));
        error
    }
}
