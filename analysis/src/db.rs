//! The salsa database, whose only inputs are files: each one's text and green tree.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use ::line_index::LineIndex;
use dashmap::DashMap;
use salsa::plumbing::{AsId, FromId};
use salsa::{Durability, Setter};
use syntax::{Language, Parse, TextRange};

use crate::Diagnostic;
use crate::futhark::Checked;

/// Larger files are refused unread.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

#[salsa::input(debug)]
pub struct File {
    #[returns(deref)]
    pub path: PathBuf,
    #[returns(copy)]
    pub language: Language,
    #[returns(deref)]
    pub text: String,
    pub parse: Parse,
    /// Why the file couldn't be read. Its text is then empty. A missing file is an input like any
    /// other, so that its importers are checked again when it appears.
    pub unreadable: Option<String>,
    /// Whether it ships inside the binary.
    #[returns(copy)]
    pub embedded: bool,
    /// Whether the saved file has a byte order mark before `text`. Editors hide it, so columns must
    /// not count it.
    #[returns(copy)]
    pub hidden_mark: bool,
}

impl File {
    pub const BYTE_ORDER_MARK: char = '\u{feff}';
}

/// A range of bytes in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Span {
    pub file: File,
    pub range: TextRange,
}

impl Span {
    /// A number that stands for this span in its database, for code that knows nothing of files.
    pub fn to_bits(self) -> u128 {
        let [start, end] = [self.range.start(), self.range.end()].map(u32::from);
        u128::from(self.file.as_id().as_bits()) << 64 | u128::from(start) << 32 | u128::from(end)
    }

    pub fn from_bits(bits: u128) -> Span {
        let file = File::from_id(salsa::Id::from_bits((bits >> 64) as u64));
        Span { file, range: TextRange::new(((bits >> 32) as u32).into(), (bits as u32).into()) }
    }
}

#[salsa::db]
pub trait Db: salsa::Database {
    /// The file at `path`, read from disk unless it's known already. One path gives one `File`.
    fn file(&self, path: &Path, language: Language) -> File;

    /// A file that ships inside the binary, and never changes. No path leads to it: its name, such as
    /// `/prelude/math.fut`, is spelt the same on every system, and stands as its path only in messages.
    fn embedded_file(&self, name: &str, language: Language, text: &str) -> File;

    /// A file that no path leads to, such as an expression from the command line. Its `path` names it
    /// in messages and anchors its imports. The same arguments give the same file, already checked.
    fn scratch_file(&self, path: &Path, language: Language, text: &str) -> File;
}

/// A clone is a snapshot: a change to the original cancels its queries and waits for it to drop.
#[salsa::db]
#[derive(Clone, Default)]
pub struct Database {
    storage: salsa::Storage<Self>,
    files: Arc<DashMap<PathBuf, File>>,
    embedded_files: Arc<DashMap<String, File>>,
    scratch_files: Arc<DashMap<(PathBuf, Language, String), File>>,
    checked: Arc<DashMap<File, Arc<Checked>>>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn file(&self, path: &Path, language: Language) -> File {
        self.known_or(path, |path| self.new_file(path, language, read(path), Durability::LOW))
    }

    fn embedded_file(&self, name: &str, language: Language, text: &str) -> File {
        let create =
            || self.new_file(name.as_ref(), language, text.into(), Durability::NEVER_CHANGE);
        *self.embedded_files.entry(name.into()).or_insert_with(create)
    }

    fn scratch_file(&self, path: &Path, language: Language, text: &str) -> File {
        let create = || self.new_file(path, language, text.into(), Durability::LOW);
        *self.scratch_files.entry((path.into(), language, text.into())).or_insert_with(create)
    }
}

impl Database {
    /// A database that reports each query that runs, for tests of incrementality.
    pub fn observed(on_execute: impl Fn(String) + Send + Sync + 'static) -> Self {
        let storage = salsa::Storage::new(Some(Box::new(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                on_execute(format!("{database_key:?}"));
            }
        })));
        Self { storage, ..Self::default() }
    }

    /// As [`crate::diagnostics`], but on several threads, and at little cost for the definitions that
    /// no edit has touched since the last call.
    pub fn diagnostics(&self, file: File) -> Vec<Diagnostic> {
        if file.language(self) != Language::Futhark {
            return crate::diagnostics(self, file);
        }
        let last = self.checked.get(&file).map(|last| Arc::clone(&last));
        let checked = Arc::new(Checked::new(self, file, last.as_deref()));
        self.checked.insert(file, Arc::clone(&checked));
        crate::diagnostic::with_syntax_errors(self, file, checked.diagnostics(self, file))
    }

    /// Gives the file at `path` this text, whatever is on disk.
    pub fn set_text(&mut self, path: &Path, language: Language, text: &str) -> File {
        // An untitled buffer keeps its path when the user gives it another language.
        self.files.remove_if(&normalise(path), |_, known| known.language(self) != language);
        let file =
            self.known_or(path, |path| self.new_file(path, language, text.into(), Durability::LOW));
        self.replace(file, text.into());
        file
    }

    /// Replaces a range, which must lie on character boundaries, and reparses only what it touches.
    pub fn edit(&mut self, file: File, deleted: TextRange, inserted: &str) {
        let mut text = file.text(self).to_owned();
        text.replace_range(std::ops::Range::<usize>::from(deleted), inserted);
        let parse = file.language(self).reparse_to(file.parse(self), deleted, &text);
        file.set_text(self).to(text);
        file.set_parse(self).to(parse);
    }

    /// Reads a file from disk again, and tells whether it has changed.
    pub fn reload(&mut self, file: File) -> bool {
        self.replace(file, read(file.path(self)))
    }

    /// Reads from disk only whether a file has a byte order mark, and tells whether that has changed.
    pub fn reload_mark(&mut self, file: File) -> bool {
        let mut start = [0; 3];
        let read =
            std::fs::File::open(file.path(self)).and_then(|mut it| it.read_exact(&mut start));
        self.set_mark(file, read.is_ok() && start == *b"\xef\xbb\xbf")
    }

    fn set_mark(&mut self, file: File, hidden_mark: bool) -> bool {
        let changed = file.hidden_mark(self) != hidden_mark;
        if changed {
            file.set_hidden_mark(self).to(hidden_mark);
        }
        changed
    }

    /// Every path that has been asked for, missing ones too.
    pub fn known_files(&self) -> Vec<File> {
        self.files.iter().map(|entry| *entry).collect()
    }

    /// The file at `path`, if anything has asked for it.
    pub fn known_file(&self, path: &Path) -> Option<File> {
        self.files.get(&normalise(path)).map(|entry| *entry)
    }

    /// The embedded file with this name, if anything has asked for it.
    pub fn known_embedded(&self, name: &str) -> Option<File> {
        self.embedded_files.get(name).map(|entry| *entry)
    }

    fn known_or(&self, path: &Path, create: impl FnOnce(&Path) -> File) -> File {
        let path = normalise(path);
        *self.files.entry(path.clone()).or_insert_with(|| create(&path))
    }

    fn new_file(
        &self,
        path: &Path,
        language: Language,
        contents: Contents,
        durability: Durability,
    ) -> File {
        let Contents { text, unreadable, hidden_mark } = contents;
        let parse = language.parse(&text);
        let embedded = durability == Durability::NEVER_CHANGE;
        File::builder(path.into(), language, text, parse, unreadable, embedded, hidden_mark)
            .durability(durability)
            .path_durability(Durability::NEVER_CHANGE)
            .language_durability(Durability::NEVER_CHANGE)
            .embedded_durability(Durability::NEVER_CHANGE)
            .new(self)
    }

    fn replace(&mut self, file: File, contents: Contents) -> bool {
        let Contents { text, unreadable, hidden_mark } = contents;
        let changed = *file.unreadable(self) != unreadable || file.text(self) != text;
        if changed {
            let parse = file.language(self).parse(&text);
            file.set_unreadable(self).to(unreadable);
            file.set_text(self).to(text);
            file.set_parse(self).to(parse);
        }
        self.set_mark(file, hidden_mark) || changed
    }
}

#[salsa::tracked]
pub fn line_index(db: &dyn Db, file: File) -> LineIndex {
    LineIndex::new(&with_line_feeds(file.text(db)))
}

/// Ends each line with a line feed, and keeps every position. A carriage return ends one even by itself.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    match text.contains('\r') {
        true => text.replace("\r\n", " \n").replace('\r', "\n").into(),
        false => text.into(),
    }
}

#[derive(Default)]
struct Contents {
    text: String,
    unreadable: Option<String>,
    hidden_mark: bool,
}

impl From<&str> for Contents {
    fn from(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

fn read(path: &Path) -> Contents {
    match read_text(path) {
        Ok(text) => match text.strip_prefix(File::BYTE_ORDER_MARK) {
            Some(rest) => Contents { hidden_mark: true, ..rest.into() },
            None => Contents { text, ..Contents::default() },
        },
        Err(error) => Contents { unreadable: Some(error.to_string()), ..Contents::default() },
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    let file = std::fs::File::open(path)?;
    if file.metadata()?.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        io::Error::other(format!("line {line} is not UTF-8; save the file in that encoding"))
    })
}

/// Resolves `.` and `..` without asking the disk, where an unsaved file may not be.
pub(crate) fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}
