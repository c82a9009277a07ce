//! `skald server FILE.fut`: Futhark's server protocol, on standard input and output.

use std::io::{self, BufRead, Write};
use std::path::Path;

use analysis::Language;
use session::futhark::Server;

use super::Failure;
use super::terminal::Tracer;

const READY: &str = "%%% OK";

pub fn run(path: &Path, language: Option<Language>) -> Result<(), Failure> {
    let db = &*super::database();
    let file = super::open(db, path, language)?;
    if file.language(db) != Language::Futhark {
        return Err(Failure::Call("only a Futhark program has entry points to serve".into()));
    }
    super::check::require_no_errors(db, file)?;
    let mut server = Server::new(db, file).map_err(|error| Failure::report(db, error))?;
    let mut out = io::stdout().lock();
    writeln!(out, "{READY}")?;
    for line in io::stdin().lock().split(b'\n') {
        match server.answer(&String::from_utf8_lossy(&line?), &mut Tracer::default()) {
            Ok(lines) => lines.iter().try_for_each(|line| writeln!(out, "{line}"))?,
            Err(message) => writeln!(out, "%%% FAILURE\n{message}")?,
        }
        writeln!(out, "{READY}")?;
    }
    Ok(())
}
