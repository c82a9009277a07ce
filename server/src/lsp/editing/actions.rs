//! Code actions: each diagnostic's fixes, the refactorings, and the ways to run the selection.

use analysis::assist::{self, RefactoringKind};
use analysis::{File, Fix, TextRange};
use session::report::MOST_SHOWN;
use tower_lsp::lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, Command,
};

use super::{mark, version, workspace_edit};
use crate::lsp::workspace::Workspace;
use crate::lsp::{diagnostics, live};

pub const KINDS: [CodeActionKind; 5] = [
    CodeActionKind::QUICKFIX,
    CodeActionKind::REFACTOR_EXTRACT,
    CodeActionKind::REFACTOR_INLINE,
    CodeActionKind::REFACTOR_REWRITE,
    CodeActionKind::SOURCE,
];

pub fn code_actions(
    workspace: &Workspace,
    params: &CodeActionParams,
) -> Option<Vec<CodeActionOrCommand>> {
    let file = workspace.open_file(&params.text_document.uri)?;
    let range = workspace.positions(file).text_range(params.range);
    let mut actions = quick_fixes(workspace, file, range);
    actions.extend(refactorings(workspace, file, range));
    actions.extend(live::offers::actions(workspace, file, params.range).into_iter().map(running));
    if let Some(only) = &params.context.only {
        actions.retain(|it| only.iter().any(|wanted| is_within(it.kind.as_ref(), wanted)));
    }
    let in_known_form = |action: CodeAction| match workspace.abilities.action_literals {
        true => Some(action.into()),
        false => action.command.map(Into::into),
    };
    Some(actions.into_iter().filter_map(in_known_form).collect())
}

/// Kinds nest: `refactor.extract` is a `refactor`.
fn is_within(kind: Option<&CodeActionKind>, wanted: &CodeActionKind) -> bool {
    let rest = kind.and_then(|kind| kind.as_str().strip_prefix(wanted.as_str()));
    wanted.as_str().is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn quick_fixes(workspace: &Workspace, file: File, range: TextRange) -> Vec<CodeAction> {
    let mut actions = Vec::new();
    let faults = workspace.db.diagnostics(file);
    let here = faults.iter().filter(|fault| fault.span.range.intersect(range).is_some());
    for fault in &analysis::with_checked_fixes(&workspace.db, here.take(MOST_SHOWN)) {
        let edits = fault.fixes.iter().map(|fix| editing(workspace, file, fix));
        let commands =
            mark::removal(workspace, fault).into_iter().chain(version::selection(workspace, fault));
        actions.extend(edits.chain(commands).map(|action| CodeAction {
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![diagnostics::convert(workspace, fault)]),
            is_preferred: workspace.abilities.preferred_actions.then_some(fault.fixes.len() <= 1),
            ..action
        }));
    }
    actions
}

fn refactorings(workspace: &Workspace, file: File, range: TextRange) -> Vec<CodeAction> {
    let convert = |it: assist::Refactoring| CodeAction {
        kind: Some(match it.kind {
            RefactoringKind::InsertType => CodeActionKind::REFACTOR_REWRITE,
            RefactoringKind::ExtractLet | RefactoringKind::ExtractFunction => {
                CodeActionKind::REFACTOR_EXTRACT
            }
            RefactoringKind::Inline => CodeActionKind::REFACTOR_INLINE,
        }),
        ..editing(workspace, file, &it.fix)
    };
    assist::refactorings(&workspace.db, file, range).into_iter().map(convert).collect()
}

/// As source actions, these don't light a bulb on every line.
fn running(command: Command) -> CodeAction {
    let (title, kind) = (command.title.clone(), Some(CodeActionKind::SOURCE));
    CodeAction { title, kind, command: Some(command), ..Default::default() }
}

fn editing(workspace: &Workspace, file: File, fix: &Fix) -> CodeAction {
    let edit = Some(workspace_edit(workspace, [(file, &fix.edits[..])]));
    CodeAction { title: fix.title.clone(), edit, ..Default::default() }
}
