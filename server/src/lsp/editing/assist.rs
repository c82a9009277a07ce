//! Hover, completion, signature help and inlay hints.

use analysis::assist::{self, Completion, CompletionKind, Docs, HintKind};
use serde::Deserialize;
use serde_json::json;
use session::data::assist::Typed;
use session::worker::Lengths;
use tower_lsp::lsp_types::*;

use super::{cursor, markup};
use crate::lsp::workspace::Workspace;

pub fn hover(
    workspace: &Workspace,
    at: &TextDocumentPositionParams,
    lengths: &Lengths,
) -> Option<Hover> {
    let ((file, offset), db) = (cursor(workspace, at)?, &workspace.db);
    let of_data = Typed::in_comment(db, file, offset).and_then(|it| it.hover(offset));
    let mut description = of_data.or_else(|| assist::hover(db, file, offset))?;
    description.measure(|range| lengths.at(file.path(db), file.text(db), range));
    let text = match workspace.abilities.markdown {
        true => description.markdown(file.language(db)),
        false => description.plain_text(),
    };
    Some(Hover {
        contents: HoverContents::Markup(markup(workspace.abilities.markdown, text)),
        range: Some(workspace.positions(file).range(description.range)),
    })
}

pub fn completions(workspace: &Workspace, params: &CompletionParams) -> Option<CompletionResponse> {
    let at = &params.text_document_position;
    let (file, offset) = cursor(workspace, at)?;
    let trigger = params.context.as_ref().map(|context| context.trigger_kind);
    let of_data =
        Typed::in_comment(&workspace.db, file, offset).and_then(|it| it.completions(offset));
    if of_data.is_none()
        && trigger == Some(CompletionTriggerKind::TRIGGER_CHARACTER)
        && !assist::selects(&workspace.db, file, offset)
    {
        return None;
    }
    let (abilities, positions) = (workspace.abilities, workspace.positions(file));
    let docs = if abilities.resolves_documentation { Docs::Omit } else { Docs::Include };
    let found = of_data.unwrap_or_else(|| assist::completions(&workspace.db, file, offset, docs));
    let item = |(rank, it): (usize, Completion)| CompletionItem {
        label_details: (abilities.label_details && it.text != it.label).then(|| {
            CompletionItemLabelDetails { detail: Some(format!("  {}", it.text)), description: None }
        }),
        kind: Some(completion_kind(it.kind, abilities.all_completion_kinds)),
        detail: Some(it.ty).filter(|ty| !ty.is_empty()),
        documentation: it
            .documentation
            .map(|it| documentation(abilities.markdown_in_completions, it)),
        sort_text: Some(format!("{rank:04}")),
        text_edit: Some(TextEdit::new(positions.range(it.range), it.text).into()),
        data: (docs == Docs::Omit).then(|| json!(at)),
        label: it.label,
        ..Default::default()
    };
    let items = found.items.into_iter().enumerate().map(item).collect();
    Some(match found.is_incomplete {
        true => CompletionList { is_incomplete: true, items }.into(),
        false => CompletionResponse::Array(items),
    })
}

/// Adds the documentation that [`completions`] left out.
pub fn resolve(workspace: &Workspace, item: &CompletionItem) -> CompletionItem {
    let find = || {
        let at = TextDocumentPositionParams::deserialize(item.data.as_ref()?).ok()?;
        let (file, offset) = cursor(workspace, &at)?;
        let text = assist::completion_documentation(&workspace.db, file, offset, &item.label)?;
        Some(documentation(workspace.abilities.markdown_in_completions, text))
    };
    CompletionItem { documentation: item.documentation.clone().or_else(find), ..item.clone() }
}

pub fn signature_help(
    workspace: &Workspace,
    params: &SignatureHelpParams,
) -> Option<SignatureHelp> {
    let (file, offset) = cursor(workspace, &params.text_document_position_params)?;
    let assist::Signature { label, parameters, active, documentation: text } =
        assist::signature_help(&workspace.db, file, offset)?;
    let abilities = workspace.abilities;
    let parameters = parameters.into_iter().map(|range| ParameterInformation {
        label: match abilities.parameter_offsets {
            true => ParameterLabel::LabelOffsets(
                [range.start, range.end].map(|end| abilities.encoding.width(&label[..end])),
            ),
            false => ParameterLabel::Simple(label[range].into()),
        },
        documentation: None,
    });
    let signature = SignatureInformation {
        parameters: Some(parameters.collect()),
        documentation: text.map(|text| documentation(abilities.markdown_in_signatures, text)),
        active_parameter: None,
        label,
    };
    Some(SignatureHelp {
        signatures: vec![signature],
        active_signature: Some(0),
        active_parameter: active.try_into().ok(),
    })
}

pub fn inlay_hints(workspace: &Workspace, params: &InlayHintParams) -> Option<Vec<InlayHint>> {
    let file = workspace.file(&params.text_document.uri)?;
    let positions = workspace.positions(file);
    let mut kinds = HintKind::ALL.to_vec();
    kinds.retain(|&kind| workspace.settings.get(setting(kind)).unwrap_or(true));
    let hints =
        assist::inlay_hints(&workspace.db, file, positions.text_range(params.range), &kinds);
    let convert = |hint: assist::Hint| InlayHint {
        position: positions.position(hint.offset),
        label: InlayHintLabel::String(hint.label),
        // Editors attach a type's hint to the text before it, and a parameter's to the text after.
        kind: Some(match hint.side {
            assist::Side::After => InlayHintKind::TYPE,
            assist::Side::Before => InlayHintKind::PARAMETER,
        }),
        tooltip: hint.tooltip.map(InlayHintTooltip::String),
        text_edits: None,
        padding_left: None,
        padding_right: None,
        data: None,
    };
    Some(hints.into_iter().map(convert).collect())
}

fn setting(kind: HintKind) -> &'static str {
    match kind {
        HintKind::Binding => "inlayHints.bindings",
        HintKind::Parameter => "inlayHints.parameters",
        HintKind::Stage => "inlayHints.pipelines",
    }
}

fn documentation(is_markdown: bool, text: String) -> Documentation {
    match is_markdown {
        true => Documentation::MarkupContent(markup(true, text)),
        false => Documentation::String(text),
    }
}

pub fn completion_kind(kind: CompletionKind, knows_all: bool) -> CompletionItemKind {
    match kind {
        CompletionKind::Variable => CompletionItemKind::VARIABLE,
        CompletionKind::Operator if knows_all => CompletionItemKind::OPERATOR,
        CompletionKind::Function | CompletionKind::Operator => CompletionItemKind::FUNCTION,
        CompletionKind::Field => CompletionItemKind::FIELD,
        CompletionKind::Constructor => CompletionItemKind::CONSTRUCTOR,
        CompletionKind::Type => CompletionItemKind::CLASS,
        CompletionKind::Module => CompletionItemKind::MODULE,
        CompletionKind::ModuleType => CompletionItemKind::INTERFACE,
        CompletionKind::File => CompletionItemKind::FILE,
        CompletionKind::Keyword => CompletionItemKind::KEYWORD,
    }
}
