//! The data files that typed expressions mention, read as the types that the code around them asks for.

use std::path::Path;
use std::sync::atomic::{AtomicU8, Ordering};

use analysis::data::{Wanted, mentions};
use analysis::{Db, Diagnostic, File, Language, Span};
use engine::{Argument, Mention, Request, Subject};
use itertools::Itertools;

use super::Surroundings;
use crate::data::{Contents, decoding, fitting};
use crate::dependencies::Event;
use crate::protocol::Refusal;

/// Where a request's data comes from.
pub struct Files<'a> {
    pub db: &'a dyn Db,
    pub surroundings: &'a Surroundings<'a>,
    /// Paths start here.
    pub folder: &'a Path,
}

/// Why a data file gave no value.
pub struct Unread {
    pub diagnostic: Box<Diagnostic>,
    /// Whether the file can't even be opened.
    pub is_missing: bool,
}

struct Use<'a> {
    /// In the text that is checked.
    span: Span,
    /// In the user's own.
    written: Span,
    path: &'a str,
    field: Option<&'a str>,
    /// The argument that it's the whole of.
    argument: Option<usize>,
}

impl<'a> Files<'a> {
    /// Reads what a typed expression and its arguments mention.
    pub fn for_expression(&self, request: Request) -> Result<Request, Unread> {
        let typed =
            request.subject.focus().map_or(Some(request.subject.file()), |focus| focus.typed);
        self.supplied(request, typed)
    }

    /// Reads what the arguments mention, as a program itself can name no data.
    pub fn for_program(&self, request: Request) -> Result<Request, Unread> {
        self.supplied(request, None)
    }

    fn supplied(&self, request: Request, typed: Option<File>) -> Result<Request, Unread> {
        let mut given = request.arguments.into_iter().map(Some).collect_vec();
        let mentions = [request.mentions, self.read(request.subject, typed, &mut given)?].concat();
        Ok(Request { arguments: given.into_iter().flatten().collect(), mentions, ..request })
    }

    /// An argument that is nothing but a file becomes that file's contents.
    pub(super) fn read(
        &self,
        subject: Subject,
        typed: Option<File>,
        given: &mut [Option<Argument>],
    ) -> Result<Vec<Mention>, Unread> {
        let mut uses = typed.map(|file| self.uses_in(file)).transpose()?.unwrap_or_default();
        for (position, argument) in given.iter_mut().enumerate() {
            let Some(Argument::Source(file)) = argument else { continue };
            match self.whole_use(*file, position) {
                Some(whole) => {
                    *file = whole.span.file;
                    uses.push(whole);
                }
                None => uses.extend(self.uses_in(*file)?),
            }
        }
        if uses.is_empty() {
            return Ok(Vec::new());
        }
        let wanted =
            engine::wanted(self.db, subject, given, &uses.iter().map(|it| it.span).collect_vec());
        let mut found = Vec::new();
        for (used, wanted) in uses.iter().zip(&wanted) {
            match (self.value(used, wanted)?, used.argument) {
                (value, Some(position)) => given[position] = Some(value),
                (value, None) => {
                    let refuse =
                        || self.unread(used, "it holds code, so it must be all of an argument");
                    found.push(Mention { span: used.span, data: value.data().ok_or_else(refuse)? });
                }
            }
        }
        Ok(found)
    }

    fn uses_in(&self, file: File) -> Result<Vec<Use<'a>>, Unread> {
        let refuse = |diagnostic| Unread { diagnostic, is_missing: false };
        let all = mentions(self.db, file).map_err(refuse)?.into_iter();
        Ok(all
            .map(|(span, it)| Use {
                span,
                written: span,
                path: it.path,
                field: it.field,
                argument: None,
            })
            .collect())
    }

    /// Any path at all may follow the `@` that starts an argument, so the checker is given a stand-in.
    fn whole_use(&self, file: File, position: usize) -> Option<Use<'a>> {
        let (db, text) = (self.db, file.text(self.db).trim());
        let rest = text.strip_prefix('@')?.trim_start();
        let (path, field) = match syntax::data::Mention::starting(text) {
            Some(it) if !self.folder.join(rest).is_file() => {
                (it.length == text.len()).then_some((it.path, it.field))?
            }
            _ => (rest, None),
        };
        let stand_in = db.scratch_file(file.path(db), file.language(db), "@\"\"");
        let [span, written] =
            [stand_in, file].map(|source| Subject::Expression { source, scope: None }.span(db));
        Some(Use { span, written, path, field, argument: Some(position) })
    }

    fn value(&self, used: &Use<'_>, wanted: &Wanted) -> Result<Argument, Unread> {
        let (path, language) = (self.folder.join(used.path), used.span.file.language(self.db));
        let untyped_as = decoding::untyped_as(&path, fitting::element(wanted));
        let (send, told) = (self.surroundings.send, AtomicU8::new(0));
        let progress = |share: f64| {
            let percent = (share * 100.0) as u8;
            if percent < 100 && told.fetch_max(percent, Ordering::Relaxed) < percent {
                send(Event::Reading { path: used.path.into(), percent });
            }
        };
        let reading = untyped_as.map_or("any", |prim| prim.name());
        let contents =
            self.surroundings.data(&path, reading, || decoding::read(&path, untyped_as, &progress));
        let has_records = language == Language::Futhark;
        let value = contents.and_then(|contents| match contents {
            Contents::Expression(text) => {
                Ok(Argument::Source(self.db.scratch_file(&path, language, &text)))
            }
            _ => fitting::fit(&contents, used.field, wanted, has_records).map(Argument::from),
        });
        value.map_err(|reason| self.unread(used, &reason))
    }

    fn unread(&self, used: &Use<'_>, reason: &str) -> Unread {
        let path = self.folder.join(used.path);
        let message = format!("can't read {}: {reason}", path.display());
        let diagnostic = Diagnostic::error("bad-input", used.written, message).into();
        Unread { diagnostic, is_missing: !path.is_file() || std::fs::File::open(&path).is_err() }
    }
}

impl From<Unread> for engine::Error {
    fn from(unread: Unread) -> Self {
        (*unread.diagnostic).into()
    }
}

impl From<Unread> for Refusal {
    fn from(unread: Unread) -> Self {
        Refusal::Engine(unread.into())
    }
}
