//! `skald check`: every fault in some files, and every error in what they import.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use analysis::{Db, Diagnostic, File, Language};
use itertools::Itertools;
use session::report;

use super::failure::Failure;
use super::terminal;

pub fn run(paths: &[PathBuf], language: Option<Language>, json: bool) -> Result<(), Failure> {
    let db = &*super::database();
    let files: Vec<File> =
        paths.iter().map(|path| super::open(db, path, language)).try_collect()?;
    let faults = faults(db, &files);
    if json {
        let mut out = BufWriter::new(std::io::stdout().lock());
        let written =
            faults.iter().try_for_each(|fault| writeln!(out, "{}", report::json(db, fault)));
        // Even if the reader has gone, the status must still tell whether the program is sound.
        match written.and_then(|()| out.flush()).map_err(Failure::from) {
            Ok(()) | Err(Failure::OutputClosed) => {}
            Err(failure) => return Err(failure),
        }
    } else {
        terminal::print(db, &faults);
    }
    verdict(&faults)
}

/// Reports the errors in a file and its imports, and fails if there are any.
pub fn require_no_errors(db: &dyn Db, file: File) -> Result<(), Failure> {
    let errors = analysis::reachable_errors(db, file);
    terminal::print(db, &errors);
    verdict(&errors)
}

fn faults(db: &dyn Db, files: &[File]) -> Vec<Diagnostic> {
    let imported = files.iter().flat_map(|&file| analysis::reachable_files(db, file));
    let mut faults = Vec::new();
    for file in imported.unique() {
        let named = files.contains(&file);
        let all = analysis::diagnostics(db, file).into_iter();
        faults.extend(all.filter(|fault| named || fault.is_error()));
    }
    faults
}

fn verdict(faults: &[Diagnostic]) -> Result<(), Failure> {
    if faults.iter().any(Diagnostic::is_error) { Err(Failure::Reported) } else { Ok(()) }
}
