//! Going from a name to its definition, its type, its other uses in the file, and what it calls.

use analysis::navigate::{self, Declaration, Role};
use analysis::{File, Span, TextRange};
use tower_lsp::lsp_types::*;

use super::cursor;
use super::structure::symbol_kind;
use crate::lsp::workspace::Workspace;

pub fn definition(
    workspace: &Workspace,
    params: &GotoDefinitionParams,
) -> Option<GotoDefinitionResponse> {
    let (file, offset) = cursor(workspace, &params.text_document_position_params)?;
    workspace.location(navigate::definition(&workspace.db, file, offset)?).map(Into::into)
}

pub fn type_definition(
    workspace: &Workspace,
    params: &GotoDefinitionParams,
) -> Option<GotoDefinitionResponse> {
    let (file, offset) = cursor(workspace, &params.text_document_position_params)?;
    let spans = navigate::type_definitions(&workspace.db, file, offset).into_iter();
    Some(GotoDefinitionResponse::Array(spans.filter_map(|it| workspace.location(it)).collect()))
}

pub fn implementation(
    workspace: &Workspace,
    params: &GotoDefinitionParams,
) -> Option<GotoDefinitionResponse> {
    let ((file, offset), db) =
        (cursor(workspace, &params.text_document_position_params)?, &workspace.db);
    let spans =
        navigate::implementations(db, &workspace.sources(Some(file.language(db))), file, offset);
    Some(GotoDefinitionResponse::Array(
        spans.into_iter().filter_map(|it| workspace.location(it)).collect(),
    ))
}

pub fn highlights(
    workspace: &Workspace,
    params: &DocumentHighlightParams,
) -> Option<Vec<DocumentHighlight>> {
    let (file, offset) = cursor(workspace, &params.text_document_position_params)?;
    let positions = workspace.positions(file);
    let convert = |it: navigate::Occurrence| DocumentHighlight {
        range: positions.range(it.span.range),
        kind: Some(match it.role {
            Role::Definition | Role::Write => DocumentHighlightKind::WRITE,
            Role::Read => DocumentHighlightKind::READ,
        }),
    };
    Some(navigate::highlights(&workspace.db, file, offset).into_iter().map(convert).collect())
}

pub fn links(workspace: &Workspace, params: &DocumentLinkParams) -> Option<Vec<DocumentLink>> {
    let file = workspace.file(&params.text_document.uri)?;
    let convert = |import: navigate::Import| {
        let range = workspace.positions(file).range(import.path);
        let target = Some(workspace.uri(import.target)?);
        Some(DocumentLink { range, target, tooltip: None, data: None })
    };
    Some(navigate::links(&workspace.db, file).into_iter().filter_map(convert).collect())
}

pub fn callable(
    workspace: &Workspace,
    params: &CallHierarchyPrepareParams,
) -> Option<Vec<CallHierarchyItem>> {
    let (file, offset) = cursor(workspace, &params.text_document_position_params)?;
    Some(vec![call_item(workspace, navigate::callable(&workspace.db, file, offset)?)?])
}

pub fn incoming_calls(
    workspace: &Workspace,
    params: &CallHierarchyIncomingCallsParams,
) -> Option<Vec<CallHierarchyIncomingCall>> {
    let (db, Span { file, range }) = (&workspace.db, name_of(workspace, &params.item)?);
    let files = workspace.sources(Some(file.language(db)));
    let convert = |navigate::Call { other, ranges }| {
        let from_ranges = ranges_in(workspace, other.file, &ranges);
        Some(CallHierarchyIncomingCall { from: call_item(workspace, other)?, from_ranges })
    };
    let calls = navigate::incoming_calls(db, &files, file, range.start());
    Some(calls.into_iter().filter_map(convert).collect())
}

pub fn outgoing_calls(
    workspace: &Workspace,
    params: &CallHierarchyOutgoingCallsParams,
) -> Option<Vec<CallHierarchyOutgoingCall>> {
    let Span { file, range } = name_of(workspace, &params.item)?;
    let convert = |navigate::Call { other, ranges }| {
        let from_ranges = ranges_in(workspace, file, &ranges);
        Some(CallHierarchyOutgoingCall { to: call_item(workspace, other)?, from_ranges })
    };
    let calls = navigate::outgoing_calls(&workspace.db, file, range.start());
    Some(calls.into_iter().filter_map(convert).collect())
}

fn name_of(workspace: &Workspace, item: &CallHierarchyItem) -> Option<Span> {
    let file = workspace.file(&item.uri)?;
    Some(Span { file, range: workspace.positions(file).text_range(item.selection_range) })
}

fn ranges_in(workspace: &Workspace, file: File, ranges: &[TextRange]) -> Vec<Range> {
    let positions = workspace.positions(file);
    ranges.iter().map(|&range| positions.range(range)).collect()
}

fn call_item(workspace: &Workspace, it: Declaration) -> Option<CallHierarchyItem> {
    let positions = workspace.positions(it.file);
    Some(CallHierarchyItem {
        name: it.name,
        kind: symbol_kind(workspace, it.kind),
        detail: it.detail,
        uri: workspace.uri(it.file)?,
        range: positions.range(it.range),
        selection_range: positions.range(it.name_range),
        tags: None,
        data: None,
    })
}
