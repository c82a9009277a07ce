//! Removes a byte order mark that the editor hides. No edit to the text can reach that, so a command
//! rewrites the file.

use std::fs;
use std::io::{self, Write};

use analysis::{Diagnostic, File};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{CodeAction, Command, Url};

use crate::lsp::workspace::Workspace;

pub const COMMAND: &str = "skald.removeByteOrderMark";

pub fn removal(workspace: &Workspace, fault: &Diagnostic) -> Option<CodeAction> {
    if fault.code != "byte-order-mark" || !fault.fixes.is_empty() {
        return None;
    }
    let title = "Remove the byte order mark from the saved file".to_owned();
    let arguments = vec![json!({ "uri": workspace.uri(fault.span.file)? })];
    let command = Some(Command::new(title.clone(), COMMAND.into(), Some(arguments)));
    Some(CodeAction { title, command, ..Default::default() })
}

pub fn remove(workspace: &Workspace, arguments: &[Value]) -> Result<()> {
    let uri = arguments.first().and_then(|it| Url::deserialize(&it["uri"]).ok());
    let file = uri.and_then(|uri| workspace.open_file(&uri));
    let file = file.ok_or_else(|| Error::invalid_params("the command takes an open `uri`"))?;
    let (path, shown) = (file.path(&workspace.db), file.text(&workspace.db));
    let rewrite = || {
        let saved = fs::read_to_string(path)?;
        let Some(bare) = saved.strip_prefix(File::BYTE_ORDER_MARK) else { return Ok(()) };
        // An editor with unsaved changes would not read the file again, and would put the mark back.
        if !bare.lines().eq(shown.lines()) {
            return Err(io::Error::other("save it first"));
        }
        session::writing::write(path, Some(saved.as_bytes()), |out| out.write_all(bare.as_bytes()))
    };
    rewrite().map_err(|error| {
        super::search::refusal(format!("can't rewrite {}: {error}", path.display()))
    })
}
