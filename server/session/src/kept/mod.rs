//! What a session has been told: a log of code, and of values that lie in files of their own. The log is
//! held outside the workers and goes with each job, so losing a worker loses nothing that was kept.

mod changes;
mod files;
mod log;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use analysis::entries::words;
use analysis::{Db, Language, Span, TextRange, TextSize};
pub use changes::{Basis, Definitions};
use engine::Data;
pub use files::{Shelf, Stored};
pub use log::Log;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub enum Logged {
    Code(Code),
    Value(Kept),
}

/// An entry, in the text that it's a part of.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// Names the text in messages.
    pub label: PathBuf,
    pub text: String,
    range: (u32, u32),
}

/// A declaration, or a function or lazy array, which is kept as its text.
#[derive(Clone, Serialize, Deserialize)]
pub struct Code {
    pub source: Source,
    pub names: Vec<String>,
    /// Whether it holds types or modules, and so isn't replaced by a later definition of its names.
    pub is_declaration: bool,
    /// Whatever it may use.
    pub words: Vec<String>,
    pub digest: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Kept {
    pub name: String,
    /// As [`engine::written_types`] gives them. The last has the actual extents.
    pub types: Vec<String>,
    pub shape: Vec<usize>,
    pub stored: Stored,
    /// The code that made it, and that which its first type names.
    pub basis: Basis,
    pub type_basis: Basis,
    /// Present once this process has mapped it.
    #[serde(skip)]
    pub data: Option<Data>,
}

impl Source {
    pub fn new(label: impl Into<PathBuf>, text: impl Into<String>) -> Source {
        let text = text.into();
        Source { label: label.into(), range: (0, TextSize::of(&text).into()), text }
    }

    /// Only this range of the text, such as one of a cell's entries.
    pub fn part(&self, range: TextRange) -> Source {
        Source { range: (range.start().into(), range.end().into()), ..self.clone() }
    }

    pub fn range(&self) -> TextRange {
        TextRange::new(self.range.0.into(), self.range.1.into())
    }

    pub fn entry(&self) -> &str {
        &self.text[self.range()]
    }

    pub fn span(&self, db: &dyn Db, language: Language) -> Span {
        Span { file: db.scratch_file(&self.label, language, &self.text), range: self.range() }
    }
}

impl Kept {
    /// Writes a value into a log's folder. Gives nothing if it holds a function.
    pub fn write(
        folder: &Path,
        (name, data): (&str, &Data),
        types: Vec<String>,
        (language, definitions): (Language, &Definitions<'_>),
        basis: Basis,
    ) -> Result<Option<Kept>, String> {
        let stored = Stored::write(folder, data).map_err(|error| {
            format!("can't keep `{name}` in {}: {error}", std::env::temp_dir().display())
        })?;
        let type_basis = definitions.basis(words(language, &types[0]));
        let (name, shape) = (name.into(), data.part().shape().into());
        Ok(stored.map(|stored| Kept { name, types, shape, stored, basis, type_basis, data: None }))
    }

    /// With the actual extents.
    pub fn ty(&self) -> &str {
        self.types.last().map_or("", String::as_str)
    }
}

impl Logged {
    pub fn names(&self) -> &[String] {
        match self {
            Logged::Code(code) => &code.names,
            Logged::Value(kept) => std::slice::from_ref(&kept.name),
        }
    }

    pub fn as_value(&self) -> Option<&Kept> {
        match self {
            Logged::Code(_) => None,
            Logged::Value(kept) => Some(kept),
        }
    }
}

/// What a name means after all of a log.
pub fn find<'a>(log: &'a [Logged], name: &str) -> Option<&'a Logged> {
    log.iter().rfind(|logged| logged.names().iter().any(|own| own == name))
}

/// The values that no later entry hides.
pub fn visible(log: &[Logged]) -> Vec<&Kept> {
    let mut seen = HashSet::new();
    let latest = log.iter().rev().filter(|logged| {
        logged.names().iter().fold(false, |is_new, name| seen.insert(name) | is_new)
    });
    let mut values: Vec<&Kept> = latest.filter_map(Logged::as_value).collect();
    values.reverse();
    values
}

/// The part of a log that code with these words can reach, in order.
pub fn reached<'a>(
    language: Language,
    log: &'a [Logged],
    start: impl IntoIterator<Item = &'a str>,
) -> Vec<&'a Logged> {
    let mut wanted: HashSet<&str> = start.into_iter().collect();
    let is_reached = |logged: &&'a Logged| {
        let is_lasting = matches!(logged, Logged::Code(code) if code.is_declaration);
        let mut names = logged.names().iter();
        if !is_lasting && !names.by_ref().fold(false, |any, it| wanted.remove(&**it) | any) {
            return false;
        }
        match logged {
            Logged::Code(code) => wanted.extend(code.words.iter().map(String::as_str)),
            Logged::Value(kept) => wanted.extend(words(language, &kept.types[0])),
        }
        true
    };
    let mut found: Vec<&Logged> = log.iter().rev().filter(is_reached).collect();
    found.reverse();
    found
}
