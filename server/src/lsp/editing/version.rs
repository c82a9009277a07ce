//! Selects Futhark 0.25 for a project. Its `skald.toml` is no open document and may not exist, so a
//! command writes it.

use std::io::Write;
use std::path::Path;

use analysis::{Diagnostic, File, Fix};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{CodeAction, Command, Url};

use crate::lsp::workspace::Workspace;

pub const COMMAND: &str = "skald.selectOlderFuthark";

pub fn selection(workspace: &Workspace, fault: &Diagnostic) -> Option<CodeAction> {
    let uri = workspace
        .uri(fault.span.file)
        .filter(|uri| fault.suits_futhark_0_25 && uri.scheme() == "file")?;
    let title = "Select Futhark 0.25 in skald.toml".to_owned();
    let command =
        Some(Command::new(title.clone(), COMMAND.into(), Some(vec![json!({ "uri": uri })])));
    Some(CodeAction { title, command, ..Default::default() })
}

pub fn select(workspace: &Workspace, arguments: &[Value]) -> Result<()> {
    let uri = arguments.first().and_then(|it| Url::deserialize(&it["uri"]).ok());
    let (db, file) = (&workspace.db, uri.and_then(|uri| workspace.open_file(&uri)));
    let file = file.filter(|file| file.path(db).is_absolute());
    let file =
        file.ok_or_else(|| Error::invalid_params("the command takes the `uri` of an open file"))?;
    let roots = workspace.roots.iter().filter(|root| file.path(db).starts_with(root));
    let root =
        roots.max().map(|it| it.as_path()).or(file.path(db).parent()).unwrap_or(Path::new(""));
    let (toml, edit) = analysis::project::selecting_futhark_0_25(db, file, root);
    let mark =
        toml.hidden_mark(db).then_some(File::BYTE_ORDER_MARK).map(String::from).unwrap_or_default();
    let (path, before) = (toml.path(db), mark.clone() + toml.text(db));
    let after = mark + &Fix { title: String::new(), edits: vec![edit] }.apply(toml.text(db));
    // Whatever is on disk must be what the edit was made for.
    let expected = path.exists().then_some(before.as_bytes());
    session::writing::write(path, expected, |out| out.write_all(after.as_bytes()))
        .map_err(|error| super::search::refusal(format!("can't write {}: {error}", path.display())))
}
