//! `skald fmt`: lays files out in place, or standard input onto standard output.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use analysis::{Db, Diagnostic, File, Language};
use itertools::Itertools;
use session::writing;

use super::failure::Failure;
use super::terminal;

pub fn run(paths: &[PathBuf], language: Option<Language>, check: bool) -> Result<(), Failure> {
    let db = &*super::database();
    if paths.is_empty() {
        return filter(db, language.unwrap_or(Language::Futhark), check);
    }
    // No file is changed unless all can be read.
    let paths = super::paths::find(paths, language, "format")?.all_readable()?;
    let files: Vec<File> =
        paths.iter().map(|path| super::read(db, path, language)).try_collect()?;
    let mut all_well = true;
    for (path, file) in paths.iter().zip(files) {
        let failed = |error| Failure::Call(format!("can't format {}: {error}", path.display()));
        // The database's text has no byte order mark.
        let text = fs::read_to_string(path).map_err(failed)?;
        let formatted = file.language(db).format(&text);
        all_well &= is_sound(db, file);
        if formatted != text && check {
            terminal::print_error(&format!("{} is not formatted", path.display()));
            all_well = false;
        } else if formatted != text {
            writing::write(path, Some(text.as_bytes()), |out| out.write_all(formatted.as_bytes()))
                .map_err(failed)?;
        }
    }
    if all_well { Ok(()) } else { Err(Failure::Reported) }
}

fn filter(db: &dyn Db, language: Language, check: bool) -> Result<(), Failure> {
    let text = io::read_to_string(io::stdin())
        .map_err(|error| Failure::Call(format!("can't read standard input: {error}")))?;
    let formatted = language.format(&text);
    if !check {
        io::stdout().write_all(formatted.as_bytes())?;
    }
    match is_sound(db, db.scratch_file(Path::new("<stdin>"), language, &text)) {
        false => Err(Failure::Reported),
        true if check && formatted != text => {
            Err(Failure::Program("the input is not formatted".into()))
        }
        true => Ok(()),
    }
}

/// Reports the syntax errors, around which the text was left alone.
fn is_sound(db: &dyn Db, file: File) -> bool {
    let errors = file.parse(db).errors.iter().map(|error| Diagnostic::from_syntax(file, error));
    let errors = errors.collect_vec();
    terminal::print(db, &errors);
    errors.is_empty()
}
