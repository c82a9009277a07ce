//! What is known of cells without running them. Each sees those above it.

use std::path::{Path, PathBuf};

use analysis::assist::{self, Docs};
use analysis::entries::{self, EntryKind, Known, Transcript};
use analysis::{Completion, Database, File, Language, Span, TextRange, TextSize, navigate};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};
use session::data::assist::Typed;
use tower_lsp::lsp_types::{Position, Url};

use super::running::Bound;
use crate::lsp::editing::assist::completion_kind;
use crate::lsp::positions::{Encoding, Positions};
use crate::lsp::shipped;

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Question {
    Diagnostics,
    Hover(Cursor),
    Completion(Cursor),
    /// Completion that nobody asked for, after a character such as `.`.
    Suggestion(Cursor),
    Signature(Cursor),
    Definition(Cursor),
    References(Cursor),
}

#[derive(Clone, Copy, Deserialize)]
pub struct Cursor {
    cell: usize,
    position: Position,
}

pub struct Cells {
    db: Database,
    cells: Vec<File>,
    transcript: Transcript,
    /// Has the transcript's text.
    program: File,
    home: PathBuf,
    encoding: Encoding,
}

impl Cells {
    pub fn new(
        (language, home): (Language, &Path),
        texts: &[String],
        bound: &Bound,
        encoding: Encoding,
    ) -> Cells {
        let mut db = Database::default();
        let (mut transcript, mut cells) = (Transcript::new(&db, language, None), Vec::new());
        let known = |entry: &str| {
            let glimpsed = || glimpsed(language, home, entry).map(|it| vec![it]);
            glimpsed().or_else(|| bound.of(language, entry)).unwrap_or_default()
        };
        for (number, text) in texts.iter().enumerate() {
            let cell = db.set_text(&home.join(format!("<cell {number}>")), language, text);
            transcript.add_cell(&db, cell, known);
            cells.push(cell);
        }
        let program = db.set_text(&home.join("<notebook>"), language, &transcript.text());
        Cells { db, cells, transcript, program, home: home.into(), encoding }
    }

    pub fn answer(&self, question: Question) -> Option<Value> {
        let (db, program) = (&self.db, self.program);
        match question {
            Question::Diagnostics => Some(self.diagnostics()),
            Question::Hover(at) => self.hover(at),
            Question::Completion(at) => self.completions(at, true),
            Question::Suggestion(at) => self.completions(at, false),
            Question::Signature(at) => {
                let assist::Signature { label, parameters, active, documentation } =
                    assist::signature_help(db, program, self.in_program(at)?)?;
                let units = |end: usize| label[..end].encode_utf16().count();
                let spans = parameters.iter().map(|it| [units(it.start), units(it.end)]);
                let parameters = spans.collect_vec();
                Some(json!({
                    "label": label, "parameters": parameters, "active": active, "markdown": documentation,
                }))
            }
            Question::Definition(at) => {
                self.place(navigate::definition(db, program, self.in_program(at)?)?)
            }
            Question::References(at) => {
                let found = navigate::highlights(db, program, self.in_program(at)?);
                Some(found.into_iter().filter_map(|it| self.place(it.span)).collect())
            }
        }
    }

    fn diagnostics(&self) -> Value {
        let found = self.transcript.diagnostics(&self.db, self.program).into_iter();
        let shown = found.filter_map(|it| {
            let (place, is_error) = (self.place(it.span)?, it.is_error());
            let message = [it.message].into_iter().chain(it.hints).join("\n");
            Some(
                json!({ "place": place, "message": message, "code": it.code, "isError": is_error }),
            )
        });
        shown.collect()
    }

    fn hover(&self, at: Cursor) -> Option<Value> {
        let (cell, offset) = self.in_cell(at)?;
        let (file, found) = match self.typed(cell).hover(offset) {
            Some(of_data) => (cell, of_data),
            None => (self.program, assist::hover(&self.db, self.program, self.in_program(at)?)?),
        };
        let place = self.place(Span { file, range: found.range })?;
        Some(json!({ "place": place, "markdown": found.markdown(file.language(&self.db)) }))
    }

    fn completions(&self, at: Cursor, is_asked: bool) -> Option<Value> {
        let (db, (cell, offset)) = (&self.db, self.in_cell(at)?);
        let (file, found) = match (self.typed(cell).completions(offset), self.in_program(at)) {
            (Some(of_data), _) => (cell, of_data),
            (_, Some(offset)) if is_asked || assist::selects(db, self.program, offset) => {
                (self.program, assist::completions(db, self.program, offset, Docs::Omit))
            }
            _ => return None,
        };
        let item = |Completion { label, text, range, kind, ty, .. }| {
            let (place, kind) = (self.place(Span { file, range })?, completion_kind(kind, true));
            Some(json!({ "place": place, "label": label, "text": text, "type": ty, "kind": kind }))
        };
        let items = found.items.into_iter().filter_map(item).collect_vec();
        Some(json!({ "items": items, "isIncomplete": found.is_incomplete }))
    }

    fn typed(&self, cell: File) -> Typed<'_> {
        let (text, language) = (cell.text(&self.db), cell.language(&self.db));
        Typed { text, start: TextSize::new(0), language, folder: &self.home }
    }

    fn in_cell(&self, Cursor { cell, position }: Cursor) -> Option<(File, TextSize)> {
        let &cell = self.cells.get(cell)?;
        Some((cell, Positions::of(&self.db, cell, self.encoding).offset(position)))
    }

    fn in_program(&self, at: Cursor) -> Option<TextSize> {
        self.in_cell(at).and_then(|(cell, offset)| self.transcript.place(cell, offset))
    }

    /// In a cell, or else in a file that is imported.
    fn place(&self, span: Span) -> Option<Value> {
        let db = &self.db;
        let Span { file, range } =
            if span.file == self.program { self.transcript.origin(span.range)? } else { span };
        let range = Positions::of(db, file, self.encoding).range(range);
        let uri = match self.cells.iter().position(|&cell| cell == file) {
            Some(cell) => return Some(json!({ "cell": cell, "range": range })),
            None if file.embedded(db) => shipped::copy(file.path(db), file.text(db)),
            None => Url::from_file_path(file.path(db)).ok(),
        };
        Some(json!({ "uri": uri?, "range": range }))
    }
}

/// For an entry that only names some data, as `let t = @data.csv` does, before it has run.
fn glimpsed(language: Language, folder: &Path, entry: &str) -> Option<Known> {
    let names = entries::classify(language, entry).filter(|it| it.kind == EntryKind::Binding)?;
    let [name] = names.names.try_into().ok()?;
    let mut tokens: Vec<TextRange> = entries::tokens(language, entry);
    tokens.pop_if(|last| &entry[*last] == ";");
    let [.., binder, _sign, value] = tokens[..] else { return None };
    let typed = Typed { text: &entry[value], start: value.start(), language, folder };
    let (ty, shape) =
        (tokens.len() <= 4 && entry[binder] == name).then(|| typed.whole_value())??;
    Some(Known { name, ty, shape })
}
