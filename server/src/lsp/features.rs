//! The lenses and code actions that run the user's code.

use analysis::TextRange;
use tower_lsp::lsp_types::{CodeAction, CodeActionKind, CodeLens, Range, Url};

use super::live::commands;
use super::workspace::Workspace;
use crate::selection::Action;

pub fn code_lenses(workspace: &Workspace, uri: &Url) -> Option<Vec<CodeLens>> {
    let (file, db) = (workspace.open_file(uri)?, &workspace.db);
    let mut lenses = Vec::new();
    for definition in analysis::support(file.language(db)).definitions(db, file) {
        let range =
            workspace.positions(file).range(TextRange::empty(definition.name_range.start()));
        lenses.extend(Action::offered(definition.differentiable).map(|action| {
            let command = commands::command(action, uri, range, workspace.version(file));
            CodeLens { range, command: Some(command), data: None }
        }));
    }
    Some(lenses)
}

pub fn code_actions(workspace: &Workspace, uri: &Url, range: Range) -> Option<Vec<CodeAction>> {
    let (file, db) = (workspace.open_file(uri)?, &workspace.db);
    let selected = workspace.positions(file).text_range(range);
    let unit = analysis::support(file.language(db)).unit(db, file, selected).ok()?;
    let actions = Action::offered(!unit.inputs.is_empty()).map(|action| {
        let command = commands::command(action, uri, range, workspace.version(file));
        // As source actions, they don't light a bulb on every line.
        let (title, kind) = (command.title.clone(), Some(CodeActionKind::SOURCE));
        CodeAction { title, kind, command: Some(command), ..Default::default() }
    });
    Some(actions.collect())
}
