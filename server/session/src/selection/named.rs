//! Results that the user has named in a source file: how one is kept, and how typed text comes to use it.
//!
//! A kept name never hides another. It counts only where the text would otherwise have an unknown name.

use std::path::PathBuf;

use analysis::entries::{self, Transcript};
use analysis::{File, Span, TextRange, TextSize};
use engine::{Argument, Data, Layout, Outcome, Request};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Invocation;
use super::commands::EVALUATE;
use super::inputs::Found;
use crate::kept::{self, Kept, Logged};
use crate::protocol::{Answer, Binding, Entered, Refusal};

#[derive(Serialize, Deserialize)]
pub struct Keeping {
    pub name: String,
    /// Takes the value's file.
    pub folder: PathBuf,
}

impl<'a> Invocation<'a> {
    /// Writes down the value at this position among those of the result.
    pub(super) fn keep_as(
        &mut self,
        Keeping { name, folder }: &Keeping,
        (position, value): (usize, &Outcome),
    ) -> Result<Answer, Refusal> {
        let (db, language) = (self.db, self.language());
        let source = db.scratch_file("<name>".as_ref(), language, name);
        if self.unknown_names(source) != [name] || entries::words(language, name) != [name] {
            return Err(format!("`{name}` is taken, or isn't a name: choose a new one").into());
        }
        let only_data = "only data can be kept, not a function or an infinite array";
        let Outcome::Data(data) = value else { return Err(only_data.into()) };
        let is_own = position == 0 && self.question.command == EVALUATE;
        let subject = is_own.then(|| self.resolve().ok()).flatten().map(|it| it.request.subject);
        let types = engine::written_types(db, language, subject, None, data);

        let scope = self.scope(Some(self.span.file), &[])?;
        let words = self.asked_texts().into_iter().flat_map(|text| entries::words(language, text));
        let basis = scope.definitions.basis(words.collect_vec());
        let kept = Kept::write(folder, (name, data), types, (language, &scope.definitions), basis)?;
        let kept = kept.ok_or(only_data)?;
        let answer = Answer::saying(format!("kept `{name}`: {}", kept.ty()));
        Ok(answer
            .with(Entered { logged: vec![Logged::Value(kept)], stale: Vec::new() })
            .into_answer())
    }

    /// The typed expression or the definition around the selection, and the inputs.
    fn asked_texts(&self) -> Vec<&str> {
        let given = &self.question.given;
        let around = analysis::support(self.language()).definition_around(self.db, self.span);
        let selected = &self.span.file.text(self.db)[around.unwrap_or(self.span.range)];
        let bindings = given.bindings.iter().flatten().filter_map(|(_, binding)| match binding {
            Binding::Expression(text) => Some(text.as_str()),
            Binding::File { .. } => None,
        });
        bindings.chain([given.expression.as_deref().unwrap_or(selected)]).collect()
    }

    /// The request for a typed expression, if it uses a kept name.
    pub(super) fn with_kept(&mut self, source: File) -> Result<Option<Request>, Refusal> {
        let used = self.kept_in(source);
        if used.is_empty() {
            return Ok(None);
        }
        let names = used.iter().map(|kept| kept.name.as_str()).collect_vec();
        let scope = self.scope(Some(self.span.file), &names)?;
        let stale = used.iter().filter(|kept| !scope.definitions.is_current(&kept.basis));
        self.stale.extend(stale.map(|kept| kept.name.clone()));
        let request = scope.request(self, source, Vec::new())?;
        self.copies.push((scope.file, scope.transcript));
        Ok(Some(request))
    }

    /// A typed expression as a function of the kept names that it uses, and their values. Unlike
    /// [`with_kept`](Self::with_kept), that runs the file's own definitions, and no copy of them.
    pub(super) fn over_kept(&self, source: File) -> Result<(File, Vec<Argument>), Refusal> {
        let (db, used) = (self.db, self.kept_in(source));
        if used.is_empty() {
            return Ok((source, Vec::new()));
        }
        let value = |kept: &&Kept| {
            let gone = || format!("the value that `{}` had is no longer there", kept.name);
            kept.data.clone().map(Argument::from).ok_or_else(gone)
        };
        let names = used.iter().map(|kept| kept.name.as_str()).collect_vec();
        let function = engine::abstraction(self.language(), &names, source.text(db));
        Ok((
            db.scratch_file(source.path(db), self.language(), &function),
            used.iter().map(value).try_collect()?,
        ))
    }

    fn kept_in(&self, source: File) -> Vec<&'a Kept> {
        let log = self.surroundings.log;
        let words = entries::words(self.language(), source.text(self.db));
        let mut used =
            words.iter().unique().filter_map(|it| kept::find(log, it)?.as_value()).collect_vec();
        if !used.is_empty() {
            let unknown = self.unknown_names(source);
            used.retain(|kept| unknown.contains(&&*kept.name));
        }
        used
    }

    /// Gives each input that uses a kept name its value.
    pub(super) fn supply_kept(&mut self, found: &mut Found) -> Result<(), Refusal> {
        for supply in found.supplies.iter_mut().flatten() {
            let Argument::Source(source) = supply.argument else { continue };
            let Some(request) = self.with_kept(source)? else { continue };
            let whole = kept::find(self.surroundings.log, source.text(self.db).trim());
            let data: Data = match whole.and_then(|it| it.as_value()?.data.clone()) {
                Some(data) => data,
                None => self.engine.evaluate(self.db, &request)?,
            };
            if has_function(&data.layout) {
                return Err("an input that uses a kept result must be data, not a function".into());
            }
            supply.argument = data.into();
        }
        Ok(())
    }

    /// Those of an expression that sees the file's definitions.
    fn unknown_names(&self, source: File) -> Vec<&str> {
        let (db, text) = (self.db, source.text(self.db));
        let mut transcript = Transcript::new(db, self.language(), Some(self.span.file));
        transcript.add(
            db,
            Span { file: source, range: TextRange::up_to(TextSize::of(text)) },
            None,
        );
        let file = db.scratch_file(self.span.file.path(db), self.language(), &transcript.text());
        let errors = transcript.last_errors(db, file).into_iter();
        let unknown = errors.filter(|it| it.code == "unknown-name" && it.span.file == source);
        unknown.map(|it| &text[it.span.range]).collect()
    }
}

fn has_function(layout: &Layout) -> bool {
    match layout {
        Layout::Function { .. } => true,
        Layout::Tuple(fields) => fields.iter().any(has_function),
        Layout::Record(fields) => fields.iter().any(|it| has_function(&it.1)),
        Layout::Sum(all) => all.iter().flat_map(|it| &it.1).any(has_function),
        Layout::Scalar(_) | Layout::Array(_) => false,
    }
}
