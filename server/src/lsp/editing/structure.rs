//! A document's structure: its outline, folds, nested selections and the colours of its names.

use analysis::navigate::{self, FoldKind, OutlineItem, SymbolKind as Kind};
use analysis::{File, Span};
use tower_lsp::lsp_types::*;

use crate::lsp::workspace::Workspace;

/// Only LSP's own types, which every theme colours.
const TOKEN_TYPES: [SemanticTokenType; 10] = [
    SemanticTokenType::NAMESPACE,
    SemanticTokenType::INTERFACE,
    SemanticTokenType::TYPE,
    SemanticTokenType::TYPE_PARAMETER,
    SemanticTokenType::FUNCTION,
    SemanticTokenType::OPERATOR,
    SemanticTokenType::VARIABLE,
    SemanticTokenType::PARAMETER,
    SemanticTokenType::PROPERTY,
    SemanticTokenType::ENUM_MEMBER,
];

type Test = fn(&navigate::SemanticToken) -> bool;

const TOKEN_MODIFIERS: [(SemanticTokenModifier, Test); 5] = [
    (SemanticTokenModifier::DECLARATION, |it| it.is_definition),
    (SemanticTokenModifier::READONLY, |it| it.kind == Kind::Constant),
    (SemanticTokenModifier::DEFAULT_LIBRARY, |it| it.is_library),
    (SemanticTokenModifier::new("size"), |it| it.kind == Kind::Size),
    (SemanticTokenModifier::new("consumed"), |it| it.is_consumed),
];

/// Editors draw no more levels than this, and some can't read JSON that nests much deeper.
const MAX_DEPTH: usize = 40;

pub fn legend() -> SemanticTokensLegend {
    let token_modifiers = TOKEN_MODIFIERS.map(|(modifier, _)| modifier).into();
    SemanticTokensLegend { token_types: TOKEN_TYPES.into(), token_modifiers }
}

pub fn tokens(workspace: &Workspace, uri: &Url, range: Option<Range>) -> Option<SemanticTokens> {
    let file = workspace.file(uri)?;
    let (positions, mut previous) = (workspace.positions(file), Position::default());
    let range = range.map(|range| positions.text_range(range));
    let (types, modifiers) = (TOKEN_TYPES, TOKEN_MODIFIERS);
    let encode = |token: navigate::SemanticToken| {
        let Range { start, end } = positions.range(token.range);
        let before = std::mem::replace(&mut previous, start);
        let bits = (0..).zip(&modifiers).map(|(bit, (_, test))| u32::from(test(&token)) << bit);
        let wanted = token_type(token.kind);
        SemanticToken {
            delta_line: start.line - before.line,
            delta_start: start.character
                - if start.line == before.line { before.character } else { 0 },
            length: end.character.saturating_sub(start.character),
            token_type: types.iter().take_while(|&it| *it != wanted).map(|_| 1).sum(),
            token_modifiers_bitset: bits.sum(),
        }
    };
    let data = navigate::semantic_tokens(&workspace.db, file, range).into_iter().map(encode);
    Some(SemanticTokens { result_id: None, data: data.collect() })
}

pub fn outline(
    workspace: &Workspace,
    params: &DocumentSymbolParams,
) -> Option<DocumentSymbolResponse> {
    let file = workspace.file(&params.text_document.uri)?;
    let items = navigate::outline(&workspace.db, file);
    if workspace.abilities.nested_symbols {
        return Some(nested(workspace, file, items, MAX_DEPTH).into());
    }
    let (mut flat, mut pending) =
        (Vec::new(), Vec::from_iter(items.iter().rev().map(|it| (it, None))));
    while let Some((item, container)) = pending.pop() {
        let location = workspace.location(Span { file, range: item.range })?;
        flat.push(symbol_information(workspace, item.name.clone(), item.kind, container, location));
        pending.extend(item.children.iter().rev().map(|child| (child, Some(item.name.clone()))));
    }
    Some(DocumentSymbolResponse::Flat(flat))
}

pub fn folds(workspace: &Workspace, params: &FoldingRangeParams) -> Option<Vec<FoldingRange>> {
    let file = workspace.file(&params.text_document.uri)?;
    let mut folds = navigate::folds(&workspace.db, file);
    if let Some(limit) = workspace.abilities.fold_limit {
        folds.sort_by_key(|fold| std::cmp::Reverse(fold.last_line - fold.first_line));
        folds.truncate(limit as usize);
        folds.sort_by_key(|fold| fold.first_line);
    }
    let convert = |fold: navigate::Fold| FoldingRange {
        start_line: fold.first_line,
        end_line: fold.last_line,
        kind: match fold.kind {
            FoldKind::Code => None,
            FoldKind::Comment => Some(FoldingRangeKind::Comment),
            FoldKind::Imports => Some(FoldingRangeKind::Imports),
        },
        ..Default::default()
    };
    Some(folds.into_iter().map(convert).collect())
}

pub fn selection_ranges(
    workspace: &Workspace,
    params: &SelectionRangeParams,
) -> Option<Vec<SelectionRange>> {
    let file = workspace.file(&params.text_document.uri)?;
    let positions = workspace.positions(file);
    let around = |&position| {
        let mut ranges =
            navigate::selection_ranges(&workspace.db, file, positions.offset(position));
        ranges.drain(MAX_DEPTH.min(ranges.len() - 1)..ranges.len() - 1);
        ranges.into_iter().rev().fold(None, |parent: Option<SelectionRange>, range| {
            Some(SelectionRange { range: positions.range(range), parent: parent.map(Box::new) })
        })
    };
    params.positions.iter().map(around).collect()
}

#[expect(deprecated, reason = "the field must be given, even as `None`")]
fn nested(
    workspace: &Workspace,
    file: File,
    items: &[OutlineItem],
    depth: usize,
) -> Vec<DocumentSymbol> {
    let positions = workspace.positions(file);
    let convert = |item: &OutlineItem| DocumentSymbol {
        name: item.name.clone(),
        detail: item.detail.clone(),
        kind: symbol_kind(workspace, item.kind),
        range: positions.range(item.range),
        selection_range: positions.range(item.name_range),
        children: (depth > 0 && !item.children.is_empty())
            .then(|| nested(workspace, file, &item.children, depth - 1)),
        tags: None,
        deprecated: None,
    };
    items.iter().map(convert).collect()
}

#[expect(deprecated, reason = "the field must be given, even as `None`")]
pub(super) fn symbol_information(
    workspace: &Workspace,
    name: String,
    kind: Kind,
    container_name: Option<String>,
    location: Location,
) -> SymbolInformation {
    let kind = symbol_kind(workspace, kind);
    SymbolInformation { name, kind, location, container_name, tags: None, deprecated: None }
}

pub(super) fn symbol_kind(workspace: &Workspace, kind: Kind) -> SymbolKind {
    let knows_all = workspace.abilities.all_symbol_kinds;
    match kind {
        Kind::Module => SymbolKind::MODULE,
        Kind::ModuleType => SymbolKind::INTERFACE,
        Kind::Type if knows_all => SymbolKind::STRUCT,
        Kind::TypeParameter | Kind::Size if knows_all => SymbolKind::TYPE_PARAMETER,
        Kind::Type | Kind::TypeParameter => SymbolKind::CLASS,
        Kind::Operator if knows_all => SymbolKind::OPERATOR,
        Kind::Function | Kind::Operator => SymbolKind::FUNCTION,
        Kind::Constant => SymbolKind::CONSTANT,
        Kind::Variable | Kind::Parameter | Kind::Size => SymbolKind::VARIABLE,
        Kind::Field => SymbolKind::FIELD,
        Kind::Constructor => SymbolKind::CONSTRUCTOR,
    }
}

fn token_type(kind: Kind) -> SemanticTokenType {
    match kind {
        Kind::Module => SemanticTokenType::NAMESPACE,
        Kind::ModuleType => SemanticTokenType::INTERFACE,
        Kind::Type => SemanticTokenType::TYPE,
        Kind::TypeParameter | Kind::Size => SemanticTokenType::TYPE_PARAMETER,
        Kind::Function => SemanticTokenType::FUNCTION,
        Kind::Operator => SemanticTokenType::OPERATOR,
        Kind::Constant | Kind::Variable => SemanticTokenType::VARIABLE,
        Kind::Parameter => SemanticTokenType::PARAMETER,
        Kind::Field => SemanticTokenType::PROPERTY,
        Kind::Constructor => SemanticTokenType::ENUM_MEMBER,
    }
}
