//! A file's definitions and a session's entries, as the scope of text that the user typed.

use analysis::entries::Transcript;
use analysis::{Db, File, Span};
use engine::{Argument, Error, Mention, Request, Subject};
use itertools::Itertools;

use super::Invocation;
use crate::kept::{self, Definitions, Kept, Logged};
use crate::protocol::Refusal;

pub struct Scope<'a> {
    db: &'a dyn Db,
    pub transcript: Transcript,
    /// Has the transcript's text.
    pub file: File,
    pub definitions: Definitions<'a>,
    kept: Vec<Mention>,
}

impl<'a> Invocation<'a> {
    /// It holds only the entries that code with these words can reach, so that most leave it as it was.
    pub(super) fn scope(
        &mut self,
        loaded: Option<File>,
        words: &[&str],
    ) -> Result<Scope<'a>, Refusal> {
        let (db, language, log) = (self.db, self.language(), self.surroundings.log);
        let path = loaded.unwrap_or(self.span.file).path(db);
        let assemble = |loaded, entries: &[&Logged], choices: &[usize]| {
            let mut transcript = Transcript::new(db, language, loaded);
            let (mut choices, mut names) = (choices.iter(), Vec::new());
            for logged in entries {
                match logged {
                    Logged::Code(code) => {
                        transcript.add(db, code.source.span(db, language), Some(&code.names))
                    }
                    Logged::Value(Kept { name, types, shape, .. }) => {
                        let ty = &types[choices.next().copied().unwrap_or_default()];
                        names.push(transcript.add_kept(name, ty, shape));
                    }
                }
            }
            let file = db.scratch_file(path, language, &transcript.text());
            (transcript, file, names.into_iter().map(|range| Span { file, range }).collect_vec())
        };

        let (_, declarations, _) = assemble(None, &kept::reached(language, log, []), &[]);
        let imported = analysis::support(language).imports(db, declarations);
        let roots = loaded.into_iter().chain(imported).inspect(|&file| self.depend_on(file));
        let files =
            roots.flat_map(|file| analysis::reachable_files(db, file)).unique().collect_vec();
        let definitions = Definitions::new(db, &files, log);

        let entries = kept::reached(language, log, words.iter().copied());
        let values = entries.iter().filter_map(|it| it.as_value()).collect_vec();
        let first = |kept: &&Kept| {
            usize::from(kept.types.len() > 1 && !definitions.is_current(&kept.type_basis))
        };
        let mut choices = values.iter().map(first).collect_vec();
        loop {
            let (transcript, file, names) = assemble(loaded, &entries, &choices);
            let is_unfit = |&at: &usize| {
                choices[at] + 1 < values[at].types.len()
                    && !transcript.is_well_declared(db, names[at])
            };
            let unfit = (0..values.len()).filter(is_unfit).collect_vec();
            if unfit.is_empty() {
                let mention = |(kept, name): (&&Kept, Span)| match &kept.data {
                    Some(data) => Ok(Mention { span: name, data: data.clone() }),
                    None => Err(format!("the value that `{}` had is no longer there", kept.name)),
                };
                let kept = values.iter().zip(names).map(mention).try_collect()?;
                return Ok(Scope { db, transcript, file, definitions, kept });
            }
            unfit.into_iter().for_each(|at| choices[at] += 1);
        }
    }
}

impl Scope<'_> {
    /// With the data files that the expression and its arguments mention.
    pub fn request(
        &self,
        cx: &Invocation<'_>,
        source: File,
        arguments: Vec<Argument>,
    ) -> Result<Request, Error> {
        let subject = Subject::Expression { source, scope: Some(self.file) };
        let (kept, seed) = (self.kept.clone(), cx.question.seed);
        Ok(cx.files().for_expression(Request { arguments, kept, seed, ..Request::of(subject) })?)
    }

    /// The file of a transcript that goes on from this one.
    pub fn file_of(&self, longer: &Transcript) -> File {
        self.db.scratch_file(self.file.path(self.db), self.file.language(self.db), &longer.text())
    }

    pub fn relocated(&self, error: Error) -> Error {
        relocated(&self.transcript, self.file, error)
    }
}

/// With its places in `file` changed to those that the transcript copied.
pub fn relocated(transcript: &Transcript, file: File, error: Error) -> Error {
    match error {
        Error::Program(faults) => {
            Error::Program(faults.into_iter().map(|it| transcript.relocated(file, it)).collect())
        }
        Error::Failed { kind, details, diagnostic } => {
            let diagnostic = Box::new(transcript.relocated(file, *diagnostic));
            Error::Failed { kind, details, diagnostic }
        }
        other => other,
    }
}
