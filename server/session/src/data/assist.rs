//! Completion and hover for the data files that an expression mentions. They can't wait for a worker, so they
//! read only so much.

use std::io::Read;
use std::path::Path;

use analysis::assist::{Completion, CompletionKind, Completions, Description, Fit};
use analysis::navigate::embedded::snippet_at;
use analysis::{Db, File, Language, TextRange, TextSize};
use engine::Data;
use engine::ir::{Prim, Value};
use itertools::Itertools;
use syntax::data::{self, Mention};

use super::{Contents, decoding, fitting};
use crate::formats::{Field, table};
use crate::printing::Printed;

const MOST_BYTES: u64 = 4 << 20;
/// Small enough to read at each keystroke.
const SMALL_BYTES: u64 = 256 << 10;
const MOST_ENTRIES: usize = 2000;
const SHOWN_ROWS: usize = 5;
const SHOWN_COLUMNS: usize = 12;
/// In characters.
const WIDEST_CELL: usize = 24;

/// An expression that is being typed for skald alone.
pub struct Typed<'a> {
    pub text: &'a str,
    /// The offset of its first byte.
    pub start: TextSize,
    pub language: Language,
    /// Paths start here.
    pub folder: &'a Path,
}

/// A file's contents, perhaps only from its start.
struct Glimpse {
    contents: Contents,
    is_whole: bool,
}

impl<'a> Typed<'a> {
    /// That of the comment at an offset.
    pub fn in_comment(db: &'a dyn Db, file: File, offset: TextSize) -> Option<Self> {
        let (snippet, folder) = (snippet_at(db, file, offset)?, file.path(db).parent()?);
        Some(Typed {
            text: &snippet.code,
            start: snippet.range.start(),
            language: file.language(db),
            folder,
        })
    }

    pub fn hover(&self, offset: TextSize) -> Option<Description> {
        let at = usize::from(offset.checked_sub(self.start)?);
        let mentions = self.text.match_indices('@').map(|it| it.0);
        let (start, mention) = mentions
            .filter_map(|start| Some((start, Mention::starting(&self.text[start..])?)))
            .find(|(start, it)| (*start..=start + it.length).contains(&at))?;
        let (signature, rows) = match self.glimpse(mention.path) {
            Ok(glimpse) => self.describe(&glimpse, mention)?,
            Err(reason) => (format!("@{}", data::spelling(mention.path)), reason),
        };
        // Nothing in a fenced block is markup, so long as the block isn't closed.
        let documentation =
            (!rows.is_empty()).then(|| format!("```\n{}\n```", rows.replace("```", "'''")));
        let range = self.range(start, start + mention.length);
        Some(Description { range, signature, documentation, ..Description::default() })
    }

    /// None, unless a path or a column is being written at the offset.
    pub fn completions(&self, offset: TextSize) -> Option<Completions> {
        let end = usize::from(offset.checked_sub(self.start)?);
        let start = self.text.get(..end)?.rfind('@')?;
        let typed = &self.text[start..end];
        let field = typed.rsplit_once('.').filter(|(_, name)| name.chars().all(data::is_in_name));
        let whole = |text| {
            Mention::starting(text).filter(|it| it.length == str::len(text) && it.field.is_none())
        };
        let items = match field.and_then(|(file, name)| Some((whole(file)?, name))) {
            Some((mention, name)) => {
                let rest = self.text[end..].split(|it| !data::is_in_name(it)).next()?;
                self.columns(mention.path, name, self.range(end - name.len(), end + rest.len()))?
            }
            None => self.paths(start + 1, end)?,
        };
        Some(Completions { items, is_incomplete: true })
    }

    /// The type and shape of the data that the text names, if it does nothing else and the file is small.
    pub fn whole_value(&self) -> Option<(String, Vec<usize>)> {
        let mention = Mention::starting(self.text).filter(|it| it.length == self.text.len())?;
        let size = self.folder.join(mention.path).metadata().ok()?.len();
        let glimpse = (size <= SMALL_BYTES).then(|| self.glimpse(mention.path))?.ok()?;
        let has_records = self.language == Language::Futhark;
        let data = fitting::fit(&glimpse.contents, mention.field, &Default::default(), has_records);
        let data = &data.ok()?;
        Some((Printed { language: self.language, data }.ty(), data.part().shape().into()))
    }

    fn columns(&self, path: &str, typed: &str, range: TextRange) -> Option<Vec<Completion>> {
        let glimpse = self.glimpse(path).ok()?;
        let Contents::Fields(fields, values) = &glimpse.contents else { return None };
        let matching = fields.iter().zip(values).filter(|it| starts_with(&it.0.name, typed));
        let item = |(field, value): (&Field, &Value)| Completion {
            ty: self.type_of(&glimpse, field, value),
            ..completion(field.name.clone(), CompletionKind::Field, range)
        };
        Some(matching.map(item).collect())
    }

    /// Each takes the place of all that follows the `@`, as it may need quotes.
    fn paths(&self, start: usize, end: usize) -> Option<Vec<Completion>> {
        let written = &self.text[start..end];
        let (typed, closing) = match written.strip_prefix('"') {
            Some(quoted) if !quoted.contains('"') => {
                (quoted, usize::from(self.text[end..].starts_with('"')))
            }
            // Apple's `@.` is an operator.
            None if written.chars().all(data::is_in_path)
                && (written.contains('/') || !written.starts_with('.')) =>
            {
                (written, 0)
            }
            _ => return None,
        };
        let (folder, name) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
        let range = self.range(start, end + closing);
        let item = |entry: std::fs::DirEntry| {
            let own = entry.file_name().into_string().ok()?;
            let is_offered = starts_with(&own, name)
                && !own.starts_with('.')
                && !own.contains(['"', '\n', '\r']);
            let path = is_offered.then(|| format!("{folder}{own}"))?;
            let is_quoted = written.starts_with('"') || !path.chars().all(data::is_in_path);
            let text = match entry.path().is_dir() {
                true => format!("{}{path}/", if is_quoted { "\"" } else { "" }),
                false if !data::has_ending(&own, &data::ENDINGS) => return None,
                false if is_quoted => format!("\"{path}\""),
                false => data::spelling(&path),
            };
            Some(completion(text, CompletionKind::File, range))
        };
        let entries = self.folder.join(".").join(folder).read_dir().into_iter().flatten().flatten();
        Some(
            entries
                .take(MOST_ENTRIES)
                .filter_map(item)
                .sorted_by_key(|it| it.label.clone())
                .collect(),
        )
    }

    fn glimpse(&self, name: &str) -> Result<Glimpse, String> {
        let (path, mut bytes) = (self.folder.join(name), Vec::new());
        let size =
            path.metadata().ok().filter(|it| it.is_file()).ok_or("there is no such file")?.len();
        let is_whole = size <= MOST_BYTES;
        if !is_whole && !data::has_ending(name, &["csv", "tsv", "txt"])
            || data::has_ending(name, &["gz"])
        {
            return Err(format!("{:.1} MB; evaluate it to see what it holds", size as f64 / 1e6));
        }
        let read = std::fs::File::open(&path)
            .and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes));
        read.map_err(|error| error.to_string())?;
        if !is_whole {
            bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').unwrap_or(0));
        }
        Ok(Glimpse { contents: decoding::decode(&path, &bytes, None, &|_| ())?, is_whole })
    }

    /// A line for the type of each part, and the first rows.
    fn describe(&self, glimpse: &Glimpse, mention: Mention<'_>) -> Option<(String, String)> {
        let natural = fitting::fit(&glimpse.contents, mention.field, &Default::default(), true);
        let name = mention
            .field
            .map_or_else(|| format!("@{}", data::spelling(mention.path)), String::from);
        let parts = match (&glimpse.contents, mention.field, natural) {
            (Contents::Expression(_), ..) => return None,
            (Contents::Fields(fields, values), None, _) => {
                fields.iter().cloned().zip(values.iter().cloned()).collect_vec()
            }
            (_, _, Ok(data)) => data
                .leaves
                .into_iter()
                .map(|it| (Field { name: name.clone(), doubt: None }, it))
                .collect(),
            (_, _, Err(reason)) => return Some((name, reason)),
        };
        let shown = &parts[..parts.len().min(SHOWN_COLUMNS)];
        let types = shown.iter().map(|(field, value)| {
            format!("{}: {}", field.name, self.type_of(glimpse, field, value))
        });
        let more = (parts.len() > shown.len())
            .then(|| format!("… and {} more", parts.len() - shown.len()));
        let doubts = parts.iter().filter_map(|it| it.0.doubt.clone()).take(1);
        let has_header = matches!(glimpse.contents, Contents::Fields(..));
        Some((
            types.chain(more).join("\n"),
            first_rows(shown, has_header).into_iter().chain(doubts).join("\n"),
        ))
    }

    fn type_of(&self, glimpse: &Glimpse, field: &Field, value: &Value) -> String {
        let ty = Printed { language: self.language, data: &Data::from(value.clone()) }.ty();
        match (&field.doubt, value.shape().first()) {
            (Some(_), _) => "?".into(),
            (_, Some(rows)) if !glimpse.is_whole => ty.replacen(&rows.to_string(), "n", 1),
            _ => ty,
        }
    }

    fn range(&self, start: usize, end: usize) -> TextRange {
        TextRange::new(TextSize::of(&self.text[..start]), TextSize::of(&self.text[..end]))
            + self.start
    }
}

fn first_rows(parts: &[(Field, Value)], has_header: bool) -> Vec<String> {
    let column = |(field, value): &(Field, Value)| {
        let (rows, inner) = value.shape().split_first().unwrap_or((&1, &[]));
        let width = engine::ir::element_count(inner);
        let cell = |row: usize| match table::text_at(value, row)
            .filter(|_| has_header && value.ty().prim() == Prim::U8)
        {
            Some(text) => text
                .chars()
                .take(WIDEST_CELL)
                .map(|it| if it.is_control() { ' ' } else { it })
                .collect(),
            None => {
                let numbers =
                    (0..width.min(SHOWN_ROWS)).map(|at| value.get(row * width + at).to_string());
                numbers.chain((width > SHOWN_ROWS).then(|| "…".into())).join("  ")
            }
        };
        let cells =
            (0..SHOWN_ROWS.min(*rows)).map(cell).chain((*rows > SHOWN_ROWS).then(|| "…".into()));
        has_header.then(|| field.name.clone()).into_iter().chain(cells).collect_vec()
    };
    let columns = parts.iter().map(column).collect_vec();
    let cell = |column: &Vec<String>, row: usize| {
        let width = column.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        format!("{:>width$}", column.get(row).map_or("", String::as_str))
    };
    let rows = columns.iter().map(Vec::len).max().unwrap_or(0);
    (0..rows).map(|row| columns.iter().map(|column| cell(column, row)).join("  ")).collect()
}

fn starts_with(name: &str, typed: &str) -> bool {
    name.to_lowercase().starts_with(&typed.to_lowercase())
}

fn completion(text: String, kind: CompletionKind, range: TextRange) -> Completion {
    let (label, ty) = (text.clone(), String::new());
    Completion { label, text, range, kind, ty, fit: Fit::Unknown, documentation: None }
}
