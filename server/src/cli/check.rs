//! `skald check`: every fault in some files, and every error in what they import.

use std::collections::HashSet;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use analysis::{Db, Diagnostic, File, Language, Severity};
use clap::Args;
use itertools::Itertools;
use session::report;

use super::failure::Failure;
use super::{paths, terminal};

#[derive(Args)]
pub struct Flags {
    /// Files, and folders to search
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Print one JSON object a line, on standard output
    #[arg(long)]
    json: bool,
    /// Fail if there is a warning, too
    #[arg(long)]
    deny_warnings: bool,
}

pub fn run(flags: &Flags, language: Option<Language>) -> Result<(), Failure> {
    let (db, paths) = (&*super::database(), paths::find(&flags.paths, language, "check")?);
    let files: Vec<File> =
        paths.all_readable()?.iter().map(|path| super::read(db, path, language)).try_collect()?;
    let faults = faults(db, &files);
    if flags.json {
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
    verdict(&faults)?;
    match faults.iter().filter(|fault| fault.severity == Severity::Warning).count() {
        count @ 1.. if flags.deny_warnings => {
            let warnings = if count == 1 { "warning" } else { "warnings" };
            Err(Failure::Program(format!("{count} {warnings}, with --deny-warnings")))
        }
        _ => Ok(()),
    }
}

/// Reports the errors in a file and its imports, and fails if there are any.
pub fn require_no_errors(db: &dyn Db, file: File) -> Result<(), Failure> {
    let errors = analysis::reachable_errors(db, file);
    terminal::print(db, &errors);
    verdict(&errors)
}

fn faults(db: &dyn Db, files: &[File]) -> Vec<Diagnostic> {
    let imported = files.iter().flat_map(|&file| analysis::reachable_files(db, file));
    let settings = files.iter().flat_map(|&file| analysis::project::faults(db, file));
    let (mut faults, files) =
        (settings.unique().cloned().collect_vec(), HashSet::<&File>::from_iter(files));
    for file in imported.unique() {
        let named = files.contains(&file);
        let all = analysis::diagnostics(db, file).into_iter();
        faults.extend(all.filter(|fault| named || fault.concerns_importers()));
    }
    faults
}

fn verdict(faults: &[Diagnostic]) -> Result<(), Failure> {
    if faults.iter().any(Diagnostic::is_error) { Err(Failure::Reported) } else { Ok(()) }
}
