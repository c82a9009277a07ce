//! What a run's probes saw, as notes to show beside their lines.

use analysis::{Span, TextRange};
use engine::{Error, Outcome, Probe, ProbeKind, Recorder, Samples};
use itertools::Itertools;

use super::Invocation;
use crate::printing;
use crate::protocol::{Answer, Note, NoteKind};

/// A note has this share of an answer's room, as there may be thousands.
const NOTE_SHARE: usize = 16;

impl Invocation<'_> {
    /// A note for each probe but the selection's, in source order.
    pub fn notes(&mut self, recorder: Recorder, failure: Option<&Error>) -> Vec<Note> {
        let fault = failure.and_then(|error| error.diagnostics().ok()?.first());
        let stack =
            fault.iter().flat_map(|it| it.related.iter().map(|call| call.span).chain([it.span]));
        let stack = stack.collect_vec();
        let sorted = recorder.samples.into_iter().sorted_by_key(|it| it.0.span.range.start());
        let note = |(probe, seen): (Probe, Samples)| {
            let kind = match probe.kind {
                ProbeKind::Selection { .. } => return None,
                ProbeKind::Parameter => NoteKind::Parameter,
                ProbeKind::Let => NoteKind::Let,
                ProbeKind::Loop => NoteKind::Loop,
                ProbeKind::Trace if seen.count == 0 => return None,
                ProbeKind::Trace => NoteKind::Trace,
            };
            let name = if probe.name.is_empty() { "trace" } else { &probe.name };
            let mut note = self.note(kind, probe.span, name, seen)?;
            if kind == NoteKind::Let && self.computes_any(probe.span, &stack) {
                (note.inline, note.text) = match note.count {
                    0 => (format!("{name}: failed"), "failed".into()),
                    _ => (note.inline + ", then failed", note.text + "\nthen it failed"),
                };
            }
            Some(note)
        };
        sorted.filter_map(note).collect()
    }

    /// Whether the value of the binding with this name has one of these places in it.
    fn computes_any(&self, Span { file, range }: Span, places: &[Span]) -> bool {
        let unit = || {
            analysis::support(self.language()).unit(self.db, file, TextRange::empty(range.start()))
        };
        let mut later =
            places.iter().filter(|it| it.file == file && it.range.start() > range.start());
        later.any(|place| unit().is_ok_and(|unit| unit.range.contains_range(place.range)))
    }

    pub fn note(
        &mut self,
        kind: NoteKind,
        span: Span,
        name: &str,
        mut seen: Samples,
    ) -> Option<Note> {
        let (location, count) = (self.location(span)?, seen.count);
        let all = seen.take_all().filter(|_| count > 1);
        let shown =
            seen.first.iter().map(|data| self.show_part(data.clone(), NOTE_SHARE)).collect_vec();
        let (inline, mut text) = match &shown[..] {
            [] => (format!("{name}: not reached"), "not reached".into()),
            [only] if count == 1 => (format!("{name} = {}", only.inline), only.text.clone()),
            _ => {
                let texts = shown.iter().map(|it| it.text.as_str()).collect_vec();
                let last = seen.last.as_ref().or(seen.first.get(count as usize - 1));
                let series = printing::inline_series(self.language(), &seen.first, count, last);
                let (inline, text) =
                    (format!("{name} = {series}"), printing::series(&texts, count));
                match last.filter(|_| count > texts.len() as u64) {
                    Some(last) => {
                        let last = self.show_part(last.clone(), NOTE_SHARE).text;
                        (inline, format!("{text}\n{}: {last}", count - 1))
                    }
                    None => (inline, text),
                }
            }
        };
        let Answer { ty, value, mut handle, .. } = shown.into_iter().next().unwrap_or_default();
        if let Some((data, stride)) = all {
            handle = Some(self.keep(Outcome::Data(data)));
            if stride > 1 {
                text += &format!("\nInspect shows one value in {stride}.");
            }
        }
        Some(Note { kind, location, name: name.into(), inline, text, count, ty, value, handle })
    }
}
