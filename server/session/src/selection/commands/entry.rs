//! One entry of a session: it's run in the scope of the earlier ones, and its values are written down.

use std::time::Instant;

use analysis::entries::{self, Entry, EntryKind, Item, LAST_RESULT, Transcript};
use analysis::{Db, Diagnostic, File, Language, Span};
use engine::{Argument, Data, Error, Layout, Outcome, Probe, ProbeSink};
use itertools::Itertools;

use crate::dependencies::Event;
use crate::kept::{self, Code, Kept, Logged, Source};
use crate::printing::Printed;
use crate::profile;
use crate::protocol::{Action, Answer, Entered, EntryRequest, Location, Refusal, Reply};
use crate::selection::Invocation;
use crate::selection::invocation::failed;
use crate::selection::scope::{Scope, relocated};

/// How many traces of one entry are sent, and how many bytes of each.
const MOST_TRACES: usize = 10_000;
const LONGEST_TRACE: usize = 1000;

/// An entry, ready to be acted on.
struct Turn<'a, 'cx> {
    cx: &'a mut Invocation<'cx>,
    request: &'a EntryRequest,
    scope: &'a Scope<'cx>,
    at: Span,
    entry: Entry,
    logged: Vec<Logged>,
}

pub fn run(cx: &mut Invocation<'_>, request: &EntryRequest) -> Reply<Entered> {
    let (db, language, text) = (cx.db, cx.language(), request.source.entry());
    let loaded = request.loaded.as_ref().map(|path| db.file(path, language));
    let scope = &cx.scope(loaded, &entries::words(language, text))?;
    let (at, mut logged, mut answer) = (request.source.span(db, language), Vec::new(), None);
    if let Some(entry) = entries::classify(language, text) {
        let mut turn = Turn { cx, request, scope, at, entry, logged };
        let locate = |Span { file, range }| {
            (!file.embedded(db))
                .then(|| Location { path: file.path(db).into(), range: range.into() })
        };
        answer = Some(turn.act().unwrap_or_else(|refusal| {
            turn.logged.clear();
            failed(db, refusal, locate)
        }));
        logged = turn.logged;
    }
    let log = [cx.surroundings.log, &logged].concat();
    let definitions = scope.definitions.after(&log);
    let stale = kept::visible(&log).into_iter().filter(|it| !definitions.is_current(&it.basis));
    let stale = stale.map(|kept| kept.name.clone()).collect();
    Ok(answer.unwrap_or_default().with(Entered { logged, stale }))
}

impl Turn<'_, '_> {
    fn act(&mut self) -> Result<Answer, Refusal> {
        match (self.request.action, self.entry.kind) {
            (Action::Run, EntryKind::Definition | EntryKind::Declaration) => {
                self.log_code(self.entry.names.clone())?;
                self.checked()?;
                Ok(Answer::default())
            }
            (Action::Run, _) | (Action::Evaluate | Action::Show, EntryKind::Expression) => {
                self.evaluate()
            }
            (Action::Gradient, EntryKind::Expression) => self.differentiate(),
            (Action::Profile, EntryKind::Expression) => self.profile(),
            (Action::Type, EntryKind::Expression) => self.describe(),
            (Action::ModuleType, EntryKind::Expression) => {
                let path = self.request.source.entry().trim();
                let members = (self.cx.language() == Language::Futhark)
                    .then(|| entries::module_type(self.cx.db, self.scope.file, path));
                Ok(Answer::saying(members.flatten().ok_or(format!("`{path}` is not a module"))?))
            }
            _ => Err("this takes an expression, not a definition".into()),
        }
    }

    /// The scope with the entry at its end, if that has no errors.
    fn checked(&self) -> Result<Transcript, Error> {
        let mut longer = self.scope.transcript.clone();
        longer.add(self.cx.db, self.at, None);
        let errors = longer.last_errors(self.cx.db, self.scope.file_of(&longer));
        if errors.is_empty() { Ok(longer) } else { Err(Error::Program(errors)) }
    }

    fn describe(&mut self) -> Result<Answer, Refusal> {
        let (db, request) = (self.cx.db, self.request);
        let text = request.source.entry().trim();
        if analysis::data::mentions(db, self.at.file).is_ok_and(|all| !all.is_empty()) {
            // Only its contents tell a file's type.
            let ty = self.evaluate()?.ty.unwrap_or_default();
            return Ok(Answer::saying(format!("{text}: {ty}")));
        }
        if let Some(Logged::Value(kept)) = kept::find(self.cx.surroundings.log, text) {
            return Ok(Answer::saying(format!("{text}: {}", kept.ty())));
        }
        let mut longer = self.checked()?;
        // A name shows its own signature, and anything else that of the name that it's given.
        let is_name = text.chars().all(|it| it.is_alphanumeric() || "_'.".contains(it))
            && text.starts_with(char::is_alphabetic);
        let name = Source::new("", if is_name { text } else { LAST_RESULT });
        let name = name.span(db, self.cx.language());
        longer.add(db, name, None);
        let offset = longer.place(name.file, name.range.end()).unwrap_or_default();
        let found = analysis::assist::hover(db, self.scope.file_of(&longer), offset);
        let signature = found.ok_or("nothing is known of this")?.signature;
        Ok(Answer::saying(if is_name {
            signature
        } else {
            signature.replacen(LAST_RESULT, text, 1)
        }))
    }

    fn evaluate(&mut self) -> Result<Answer, Refusal> {
        let (db, log) = (self.cx.db, self.cx.surroundings.log);
        // Naming a value neither copies it nor writes it again.
        if let Some(Logged::Value(kept @ Kept { data: Some(data), .. })) =
            kept::find(log, self.request.source.entry().trim())
        {
            let last = Logged::Value(Kept { name: LAST_RESULT.into(), ..kept.clone() });
            self.logged.extend(self.keeps().then_some(last));
            return Ok(self.cx.show(data.clone()));
        }
        let whole = Transcript::of_values(db, self.at, &self.entry);
        let source = db.scratch_file(self.at.file.path(db), self.cx.language(), &whole.text());
        let relocated = |error| relocated(&whole, source, self.scope.relocated(error));
        let request = self.scope.request(self.cx, source, Vec::new()).map_err(relocated)?;
        let mut tracer = Tracer::new(self.cx);
        let started = Instant::now();
        let outcome = self.cx.engine.observe(db, &request, &mut tracer);
        let milliseconds = Some(started.elapsed().as_secs_f64() * 1000.0);
        let outcome = outcome.map_err(relocated)?;
        let broken = self
            .cx
            .engine
            .last_run
            .doubtful
            .map(|taken| self.cx.engine.broken_laws(db, &request, taken));
        for law in broken.iter().flatten() {
            let Diagnostic { message, label, .. } = crate::laws::warning(db, law);
            (self.cx.surroundings.send)(Event::Trace(format!(
                "warning: {message}: {}",
                label.unwrap_or_default()
            )));
        }

        let names = self.entry.names.clone();
        let mut as_text = names.clone();
        if let (Outcome::Data(data), true) = (&outcome, self.keeps()) {
            for (name, (field, value)) in names.iter().zip(fields(data, names.len())) {
                let types = engine::written_types(
                    db,
                    self.cx.language(),
                    Some(request.subject),
                    field,
                    &value,
                );
                if self.log_value(name, &value, types)? {
                    as_text.retain(|it| it != name);
                }
            }
        }
        if !as_text.is_empty() && self.keeps() {
            self.log_code(as_text)?;
        }
        let answer = match self.entry.kind {
            EntryKind::Expression => self.cx.show_outcome(outcome)?,
            _ => Answer::default(),
        };
        Ok(Answer { milliseconds, ..answer })
    }

    fn differentiate(&mut self) -> Result<Answer, Refusal> {
        let (db, language, text) = (self.cx.db, self.cx.language(), self.request.source.entry());
        let terms = entries::terms(language, text).into_iter().enumerate();
        let files = terms.map(|(at, range)| {
            let label = if at == 0 { "<function>".into() } else { format!("<argument {at}>") };
            db.scratch_file(label.as_ref(), language, &text[range])
        });
        let [function, arguments @ ..]: &[File] = &files.collect_vec() else {
            return Err("this takes a function".into());
        };
        if arguments.is_empty() {
            return Err("this takes a function and then its arguments, as in `:grad f 1.0`".into());
        }
        let arguments = arguments.iter().copied().map(Argument::Source).collect();
        let request = self.scope.request(self.cx, *function, arguments)?;
        let gradients = self.cx.engine.differentiate(db, &request);
        let parts = gradients.map_err(|it| self.scope.relocated(it))?.into_iter().map(|it| it.data);
        let data = <[Data; 1]>::try_from(parts.collect_vec()).map_or_else(Data::tuple, |[it]| it);
        if self.keeps() {
            self.log_value(LAST_RESULT, &data, vec![Printed { language, data: &data }.ty()])?;
        }
        Ok(self.cx.show(data))
    }

    fn profile(&mut self) -> Result<Answer, Refusal> {
        let (db, scope) = (self.cx.db, self.scope);
        let text = self.request.source.entry();
        let source = db.scratch_file("<expression>".as_ref(), self.cx.language(), text);
        let request = scope.request(self.cx, source, Vec::new())?;
        let mut found =
            self.cx.engine.profile(db, &request, false).map_err(|it| scope.relocated(it))??;
        for line in found.lines.iter_mut().filter(|line| line.span.file == scope.file) {
            line.span = scope.transcript.nearest(line.span.range).unwrap_or(line.span);
        }
        Ok(Answer::saying(profile::text(db, &found)))
    }

    /// A result that is only computed again for the inspector is already in the log.
    fn keeps(&self) -> bool {
        !matches!(self.request.action, Action::Show | Action::Type)
            && self.cx.surroundings.replay.is_none()
    }

    /// Tells whether it could, which it can't if the value holds a function.
    fn log_value(&mut self, name: &str, data: &Data, types: Vec<String>) -> Result<bool, Refusal> {
        let (definitions, language) = (&self.scope.definitions, self.cx.language());
        let basis = definitions.basis(self.used_words());
        let kept =
            Kept::write(&self.request.folder, (name, data), types, (language, definitions), basis)?;
        Ok(kept.map(|kept| self.logged.push(Logged::Value(kept))).is_some())
    }

    /// Ahead of the entry's values, which its text must not see.
    fn log_code(&mut self, names: Vec<String>) -> Result<(), Error> {
        let mentions = analysis::data::mentions(self.cx.db, self.at.file).unwrap_or_default();
        if let Some(&(span, _)) =
            mentions.iter().find(|it| self.at.range.contains_range(it.0.range))
        {
            let message = "this is kept as code, which can't name a data file";
            let hint = "bind the data to a name in an entry of its own, and use that name here";
            return Err(Diagnostic::error("bad-input", span, message).with_hint(hint).into());
        }
        let digest = Item::new(Vec::new(), &self.words()).digest;
        let words = self.used_words().into_iter().unique().map(Into::into).collect();
        let is_declaration = self.entry.kind == EntryKind::Declaration;
        let source = self.request.source.clone();
        self.logged.insert(0, Logged::Code(Code { source, names, is_declaration, words, digest }));
        Ok(())
    }

    fn words(&self) -> Vec<&str> {
        entries::words(self.cx.language(), self.request.source.entry())
    }

    /// Without each name where it's defined.
    fn used_words(&self) -> Vec<&str> {
        let mut words = self.words();
        for name in self.entry.names.iter().filter(|_| self.entry.kind != EntryKind::Expression) {
            words.iter().position(|word| word == name).map(|at| words.remove(at));
        }
        words
    }
}

/// The value of each of `count` names, and which field of the result it is.
fn fields(data: &Data, count: usize) -> Vec<(Option<usize>, Data)> {
    let (Layout::Tuple(layouts), 2..) = (&data.layout, count) else {
        return vec![(None, data.clone())];
    };
    let mut leaves = data.leaves.iter().cloned();
    let field = |(at, layout): (usize, &Layout)| {
        let leaves = leaves.by_ref().take(layout.leaf_count()).collect();
        (Some(at), Data { layout: layout.clone(), leaves })
    };
    layouts.iter().enumerate().map(field).collect()
}

/// Sends the program's traces as it sees them, so that those of an endless entry are seen too.
struct Tracer<'a> {
    language: Language,
    send: &'a (dyn Fn(Event) + Sync),
    tags: Vec<String>,
    count: usize,
}

impl<'a> Tracer<'a> {
    fn new(cx: &Invocation<'a>) -> Self {
        Tracer { language: cx.language(), send: cx.surroundings.send, tags: Vec::new(), count: 0 }
    }
}

impl ProbeSink for Tracer<'_> {
    fn enlist(&mut self, _: &dyn Db, Probe { name, .. }: &Probe) -> usize {
        self.tags.push(if name.is_empty() { "trace".into() } else { name.clone() });
        self.tags.len() - 1
    }

    fn wants(&mut self, _: usize) -> bool {
        self.count += 1;
        if self.count == MOST_TRACES + 1 {
            (self.send)(Event::Trace(format!("traces after the first {MOST_TRACES} are left out")));
        }
        self.count <= MOST_TRACES
    }

    fn see(&mut self, probe: usize, data: Data) {
        let text = Printed { language: self.language, data: &data }.start(LONGEST_TRACE);
        (self.send)(Event::Trace(format!("{}: {text}", self.tags[probe])));
    }
}
