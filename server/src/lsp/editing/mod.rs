//! The editing features in LSP's terms. `analysis` decides every answer; this only converts it, into
//! the forms that the client knows.

pub mod actions;
pub mod assist;
pub mod formatting;
pub mod mark;
pub mod navigate;
pub mod search;
pub mod structure;
pub mod version;

use std::collections::HashMap;

use analysis::{Edit, File, TextSize};
use tower_lsp::lsp_types::{
    DocumentChanges, MarkupContent, MarkupKind, OneOf, OptionalVersionedTextDocumentIdentifier,
    TextDocumentEdit, TextDocumentPositionParams, TextEdit, WorkspaceEdit,
};

use super::workspace::Workspace;

fn cursor(workspace: &Workspace, at: &TextDocumentPositionParams) -> Option<(File, TextSize)> {
    let file = workspace.file(&at.text_document.uri)?;
    Some((file, workspace.positions(file).offset(at.position)))
}

fn markup(is_markdown: bool, value: String) -> MarkupContent {
    let kind = if is_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText };
    MarkupContent { kind, value }
}

/// New lines end as the file's first does.
fn text_edits(workspace: &Workspace, file: File, edits: &[Edit]) -> Vec<TextEdit> {
    let positions = workspace.positions(file);
    let first_line = file.text(&workspace.db).split_once('\n');
    let ending =
        if first_line.is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" };
    let convert = |edit: &Edit| {
        let text = edit.text.replace("\r\n", "\n").replace('\n', ending);
        TextEdit::new(positions.range(edit.range), text)
    };
    edits.iter().map(convert).collect()
}

/// With each document's version if the client checks it, so that a late edit can't garble the text.
fn workspace_edit<'a>(
    workspace: &Workspace,
    files: impl IntoIterator<Item = (File, &'a [Edit])>,
) -> WorkspaceEdit {
    let converted = files.into_iter().filter_map(|(file, edits)| {
        Some((workspace.uri(file)?, workspace.version(file), text_edits(workspace, file, edits)))
    });
    if !workspace.abilities.versioned_edits {
        let changes: HashMap<_, _> = converted.map(|(uri, _, edits)| (uri, edits)).collect();
        return WorkspaceEdit::new(changes);
    }
    let documents = converted.map(|(uri, version, edits)| TextDocumentEdit {
        text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
        edits: edits.into_iter().map(OneOf::Left).collect(),
    });
    let document_changes = Some(DocumentChanges::Edits(documents.collect()));
    WorkspaceEdit { document_changes, ..Default::default() }
}
