//! Test sources with the cursor marked, in any language.
//!
//! `$0` stands at the cursor, or at both ends of a selection, in any one file. A line `--- name`
//! starts a further file, in the language of its ending:
//!
//! ```text
//! import "lib/a" def y = $0x
//! --- lib/a.fut
//! def x = 1
//! ```

use std::path::Path;

use crate::{Database, File, Language, TextRange, TextSize};

const MARK: &str = "$0";
/// Where the files pretend to be. Nothing is written.
const ROOT: &str = "/fixture";

pub struct Fixture {
    pub db: Database,
    /// The file that holds the marks, or else the first.
    pub file: File,
    /// Empty for one mark, and empty at the start for none.
    pub range: TextRange,
    /// In the order given.
    pub files: Vec<File>,
}

impl Fixture {
    /// The first file is `/fixture/main`, with the language's usual ending.
    pub fn new(language: Language, text: &str) -> Self {
        let mut db = Database::default();
        let mut parts = text.split("\n--- ");
        let main = format!("main.{}", language.extensions()[0]);
        let first = parts.next().map(|text| (main.as_str(), text));
        let further = parts.map(|part| part.split_once('\n').unwrap_or((part, "")));
        let (mut files, mut marked) = (Vec::new(), None);
        for (name, text) in first.into_iter().chain(further) {
            let path = Path::new(ROOT).join(name.trim_end());
            let language = Language::from_path(&path).unwrap_or(language);
            let file = db.set_text(&path, language, &text.replace(MARK, ""));
            marked = marked.or(marks(text).map(|range| (file, range)));
            files.push(file);
        }
        let (file, range) = marked.unwrap_or((files[0], TextRange::default()));
        Self { db, file, range, files }
    }

    pub fn offset(&self) -> TextSize {
        self.range.start()
    }

    /// The marked file's text, without its marks.
    pub fn text(&self) -> &str {
        self.file.text(&self.db)
    }

    /// A file's name as the fixture gives it, such as `lib/a.fut`. Any other's is its whole path.
    pub fn name(&self, file: File) -> String {
        let path = file.path(&self.db);
        path.strip_prefix(ROOT).unwrap_or(path).display().to_string()
    }
}

/// What the marks cover, once they are taken out.
fn marks(text: &str) -> Option<TextRange> {
    let offsets = text.match_indices(MARK).enumerate();
    let offsets = offsets.map(|(earlier, (at, _))| (at - MARK.len() * earlier) as u32);
    offsets.map(|at| TextRange::empty(at.into())).reduce(TextRange::cover)
}

#[test]
fn marks_may_stand_in_any_file() {
    let fixture = Fixture::new(Language::Futhark, "def x = 1\n--- lib/b.apple\nλa.$0a+1$0");
    assert_eq!(fixture.name(fixture.files[0]), "main.fut");
    assert_eq!(fixture.name(fixture.file), "lib/b.apple");
    assert_eq!(fixture.file.language(&fixture.db), Language::Apple);
    assert_eq!(&fixture.text()[fixture.range], "a+1");
    assert_eq!(fixture.offset(), TextSize::of("λa."));
}
