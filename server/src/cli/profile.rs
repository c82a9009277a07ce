//! `skald profile`.

use std::io::Write;
use std::path::PathBuf;

use analysis::Db;
use clap::Args;
use engine::{Engine, Profile, ProfiledFunction, ProfiledLine};
use serde_json::{Value, json};
use session::profile;

use super::Options;
use super::arguments::{Context, Output};
use super::evaluate::typed_request;
use super::failure::Failure;

#[derive(Args)]
pub struct Flags {
    /// Bring this file's top-level definitions into scope
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Print every line's and function's share as JSON
    #[arg(long)]
    json: bool,
    #[arg(allow_negative_numbers = true)]
    expression: String,
}

pub fn run(Flags { file, json, expression }: Flags, options: Options) -> Result<(), Failure> {
    let db = &*super::database();
    let context = Context { file, json, output: Output { path: None } };
    let request = typed_request(db, &context, &expression, &[], options)?;
    let profile = Engine::default().profile(db, &request, false);
    let profile = profile.map_err(|error| Failure::report(db, error))?.map_err(Failure::Call)?;
    let text = match json {
        true => to_json(db, &profile).to_string(),
        false => profile::text(db, &profile),
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

fn to_json(db: &dyn Db, profile: &Profile) -> Value {
    let line = |it: &ProfiledLine| {
        json!({
            "file": it.span.file.path(db).to_string_lossy(),
            "line": it.number(db),
            "self": it.own,
            "total": it.total,
            "backward": it.backward,
            "allocations": it.allocated.buffers,
            "bytes": it.allocated.bytes,
            "notes": profile::notes(it),
        })
    };
    let function = |it: &ProfiledFunction| {
        let callers =
            it.callers.iter().map(|(name, share)| json!({ "name": name, "total": share }));
        json!({
            "name": it.name,
            "file": it.span.file.path(db).to_string_lossy(),
            "self": it.own,
            "total": it.total,
            "callers": callers.collect::<Value>(),
        })
    };
    json!({
        "milliseconds": profile.time.as_secs_f64() * 1000.0,
        "runs": profile.runs,
        "samples": profile.samples,
        "lines": profile.lines.iter().map(line).collect::<Value>(),
        "functions": profile.functions.iter().map(function).collect::<Value>(),
    })
}
