//! The editor's queries, each written once against [`analysis::LanguageSupport`].

use std::collections::HashMap;

use analysis::{Description, File, LanguageSupport, TextRange, TextSize};
use tower_lsp::lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, CodeLens, CompletionItem,
    CompletionItemLabelDetails, CompletionTextEdit, Documentation, Hover, HoverContents, Location,
    MarkupContent, MarkupKind, TextDocumentPositionParams, TextEdit, Url, WorkspaceEdit,
};

use super::diagnostics;
use super::live::commands;
use super::workspace::Workspace;
use crate::selection::Action;

pub fn hover(workspace: &Workspace, at: &TextDocumentPositionParams) -> Option<Hover> {
    let (file, offset) = cursor(workspace, at)?;
    let description = support(workspace, file).describe(&workspace.db, file, offset)?;
    let range = workspace.positions(file).range(description.range);
    let Description { mut signature, shape, documentation, .. } = description;
    let mut shape = shape.map(|shape| shape.to_string());
    if workspace.abilities.markdown {
        signature = fenced(&signature, file.language(&workspace.db).name());
        shape = shape.as_deref().map(escaped);
    }
    let paragraphs: Vec<String> =
        [Some(signature), shape, documentation].into_iter().flatten().collect();
    let contents = HoverContents::Markup(markup(workspace, paragraphs.join("\n\n")));
    Some(Hover { contents, range: Some(range) })
}

pub fn definition(workspace: &Workspace, at: &TextDocumentPositionParams) -> Option<Location> {
    let (file, offset) = cursor(workspace, at)?;
    workspace.location(support(workspace, file).definition(&workspace.db, file, offset)?)
}

pub fn completions(
    workspace: &Workspace,
    at: &TextDocumentPositionParams,
) -> Option<Vec<CompletionItem>> {
    let (file, offset) = cursor(workspace, at)?;
    let positions = workspace.positions(file);
    let completions =
        analysis::assist::completions(&workspace.db, file, offset, analysis::assist::Docs::Include)
            .items;
    let items = completions.into_iter().map(|it| CompletionItem {
        label_details: (it.text != it.label).then(|| CompletionItemLabelDetails {
            detail: Some(format!("  {}", it.text)),
            description: None,
        }),
        label: it.label,
        detail: Some(it.ty),
        documentation: it
            .documentation
            .map(|text| Documentation::MarkupContent(markup(workspace, text))),
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(
            positions.range(it.range),
            it.text,
        ))),
        ..Default::default()
    });
    Some(items.collect())
}

pub fn code_lenses(workspace: &Workspace, uri: &Url) -> Option<Vec<CodeLens>> {
    let file = workspace.open_file(uri)?;
    let mut lenses = Vec::new();
    for definition in support(workspace, file).definitions(&workspace.db, file) {
        let range =
            workspace.positions(file).range(TextRange::empty(definition.name_range.start()));
        lenses.extend(Action::offered(definition.differentiable).map(|action| {
            let command = commands::command(action, uri, range, workspace.version(file));
            CodeLens { range, command: Some(command), data: None }
        }));
    }
    Some(lenses)
}

pub fn code_actions(
    workspace: &Workspace,
    params: &CodeActionParams,
) -> Option<Vec<CodeActionOrCommand>> {
    let uri = &params.text_document.uri;
    let file = workspace.open_file(uri)?;
    let range = workspace.positions(file).text_range(params.range);
    let mut actions = quick_fixes(workspace, file, uri, range);
    if let Ok(unit) = support(workspace, file).unit(&workspace.db, file, range) {
        actions.extend(Action::offered(!unit.inputs.is_empty()).map(|action| {
            let command = commands::command(action, uri, params.range, workspace.version(file));
            // As source actions, they don't light a bulb on every line.
            let kind = Some(CodeActionKind::SOURCE);
            CodeAction {
                title: command.title.clone(),
                kind,
                command: Some(command),
                ..Default::default()
            }
        }));
    }
    if let Some(only) = &params.context.only {
        actions.retain(|action| action.kind.as_ref().is_some_and(|kind| only.contains(kind)));
    }
    Some(actions.into_iter().map(CodeActionOrCommand::CodeAction).collect())
}

fn quick_fixes(workspace: &Workspace, file: File, uri: &Url, range: TextRange) -> Vec<CodeAction> {
    let positions = workspace.positions(file);
    let mut actions = Vec::new();
    let faults = analysis::diagnostics(&workspace.db, file);
    for fault in faults.iter().filter(|fault| fault.span.range.intersect(range).is_some()) {
        actions.extend(fault.fixes.iter().map(|fix| {
            let edits = fix
                .edits
                .iter()
                .map(|it| TextEdit::new(positions.range(it.range), it.text.clone()));
            CodeAction {
                title: fix.title.clone(),
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![diagnostics::convert(workspace, fault)]),
                edit: Some(WorkspaceEdit::new(HashMap::from([(uri.clone(), edits.collect())]))),
                is_preferred: Some(fault.fixes.len() == 1),
                ..Default::default()
            }
        }));
    }
    actions
}

fn cursor(workspace: &Workspace, at: &TextDocumentPositionParams) -> Option<(File, TextSize)> {
    let file = workspace.file(&at.text_document.uri)?;
    Some((file, workspace.positions(file).offset(at.position)))
}

fn support(workspace: &Workspace, file: File) -> &'static dyn LanguageSupport {
    analysis::support(file.language(&workspace.db))
}

fn markup(workspace: &Workspace, value: String) -> MarkupContent {
    let kind =
        if workspace.abilities.markdown { MarkupKind::Markdown } else { MarkupKind::PlainText };
    MarkupContent { kind, value }
}

/// The fence is longer than any run of backticks in the code, so the code can't close it.
fn fenced(code: &str, language: &str) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{code}\n{fence}")
}

fn escaped(text: &str) -> String {
    let escape = |c| r"\`*_[]<>&~|".contains(c).then_some('\\');
    text.chars().flat_map(|c| escape(c).into_iter().chain([c])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_cannot_close_its_fence() {
        assert_eq!(fenced("a ``` b", "apple"), "````apple\na ``` b\n````");
    }

    #[test]
    fn a_size_expression_is_not_read_as_markdown() {
        assert_eq!(escaped("rank 1, a*b*c[0](x)"), r"rank 1, a\*b\*c\[0\](x)");
    }
}
