//! What a run shows beside its value: the lengths of its arrays, and folds that break their laws.

use std::time::Instant;

use engine::Request;
use itertools::Itertools;

use super::Invocation;
use crate::dependencies::{Event, Measurements};
use crate::protocol::{Location, Note, NoteKind};
use crate::{laws, report};

impl Invocation<'_> {
    /// Follows the run of a request, even one that failed. Gives a note for each warning.
    pub(super) fn findings(&mut self, request: &Request) -> Vec<Note> {
        let (run, since) = (std::mem::take(&mut self.engine.last_run), Instant::now());
        let located = run.lengths.into_iter().filter_map(|(span, lengths)| {
            let Location { path, range } = self.location(span)?;
            Some((path, (range, lengths)))
        });
        for (path, lengths) in located.into_group_map() {
            (self.surroundings.send)(Event::Measured(Measurements { path, lengths }));
        }
        let broken = run.doubtful.map(|taken| self.engine.broken_laws(self.db, request, taken));
        let notes = broken.into_iter().flatten().filter_map(|law| {
            let warning = laws::warning(self.db, &law);
            Some(Note {
                kind: NoteKind::Warning,
                location: self.location(law.span).or_else(|| self.location(self.span))?,
                name: law.name,
                inline: format!("⚠ {}", warning.message),
                text: report::plain(self.db, &warning),
                count: 1,
                ty: None,
                value: None,
                handle: None,
            })
        });
        let notes = notes.collect();
        // The time that is shown is the program's own.
        self.started = self.started.map(|started| started + since.elapsed());
        notes
    }
}
