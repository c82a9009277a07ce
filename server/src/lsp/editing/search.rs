//! The features that read every file of the workspace: references, rename and the search for symbols.

use std::collections::HashMap;

use analysis::navigate::{self, FileEdits, Move, Role};
use analysis::{Edit, File, Span, TextSize};
use itertools::Itertools;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::*;

use super::structure::symbol_information;
use super::{cursor, workspace_edit};
use crate::lsp::workspace::{Workspace, path_of};

/// LSP's code for a well-formed request that can't be met.
const REQUEST_FAILED: i64 = -32803;

pub fn references(workspace: &Workspace, params: &ReferenceParams) -> Option<Vec<Location>> {
    let (file, offset) = cursor(workspace, &params.text_document_position)?;
    let search = Search::new(workspace, Some(file));
    let starts = search.starts(file, offset).into_iter();
    let found =
        starts.flat_map(|(file, at)| navigate::references(&workspace.db, &search.files, file, at));
    let wanted =
        found.filter(|it| params.context.include_declaration || it.role != Role::Definition);
    let spans = wanted.map(|it| Span { file: search.shown(it.span.file), ..it.span }).unique();
    Some(spans.filter_map(|span| workspace.location(span)).collect())
}

pub fn prepare_rename(
    workspace: &Workspace,
    at: &TextDocumentPositionParams,
) -> Result<Option<PrepareRenameResponse>> {
    let Some((file, offset)) = cursor(workspace, at) else { return Ok(None) };
    let files = workspace.sources(Some(file.language(&workspace.db)));
    let range = navigate::prepare_rename(&workspace.db, &files, file, offset).map_err(refusal)?;
    Ok(Some(PrepareRenameResponse::Range(workspace.positions(file).range(range))))
}

pub fn rename(workspace: &Workspace, params: &RenameParams) -> Result<Option<WorkspaceEdit>> {
    let Some((file, offset)) = cursor(workspace, &params.text_document_position) else {
        return Ok(None);
    };
    let (search, mut edits) = (Search::new(workspace, Some(file)), Vec::new());
    for (file, offset) in search.starts(file, offset) {
        let renamed =
            navigate::rename(&workspace.db, &search.files, file, offset, &params.new_name);
        edits.extend(renamed.map_err(refusal)?);
    }
    Ok(Some(search.edit(edits)))
}

/// The edits that keep imports and the paths of data true when files or folders are renamed.
pub fn mend_paths(workspace: &Workspace, params: &RenameFilesParams) -> Option<WorkspaceEdit> {
    let path = |uri: &str| Some(path_of(&Url::parse(uri).ok()?));
    let convert = |it: &FileRename| Some(Move { from: path(&it.old_uri)?, to: path(&it.new_uri)? });
    let moves = params.files.iter().filter_map(convert).collect_vec();
    let search = Search::new(workspace, None);
    let mut edits = navigate::edits_for_moves(&workspace.db, &search.files, &moves);
    let of_data = |&file: &File| FileEdits {
        file,
        edits: session::moves::edits(&workspace.db, file, &moves),
    };
    edits.extend(search.files.iter().map(of_data).filter(|it| !it.edits.is_empty()));
    (!edits.is_empty()).then(|| search.edit(edits))
}

pub fn symbols(
    workspace: &Workspace,
    params: &WorkspaceSymbolParams,
) -> Option<Vec<SymbolInformation>> {
    let search = Search::new(workspace, None);
    let files = search.files.iter().map(|&file| search.shown(file)).collect_vec();
    let found = navigate::workspace_symbols(&workspace.db, &files, &params.query).into_iter();
    let convert = |it: navigate::Declaration| {
        let location = workspace.location(Span { file: it.file, range: it.name_range })?;
        Some(symbol_information(workspace, it.name, it.kind, it.container, location))
    };
    Some(found.filter_map(convert).collect())
}

pub fn refusal(reason: String) -> Error {
    Error { code: ErrorCode::ServerError(REQUEST_FAILED), message: reason.into(), data: None }
}

/// The workspace's files, among which links may give one file several paths. Each path has importers
/// of its own, but the user must see the file, and edit it, once.
struct Search<'a> {
    workspace: &'a Workspace,
    files: Vec<File>,
    /// For each further path to a file, the one that stands for it.
    shown: HashMap<File, File>,
}

impl<'a> Search<'a> {
    /// Of the language of `origin`, or of all.
    fn new(workspace: &'a Workspace, origin: Option<File>) -> Self {
        let db = &workspace.db;
        let files = workspace.sources(origin.map(|file| file.language(db)));
        let by_length = files.iter().copied().into_group_map_by(|file| file.text(db).len());
        let mut shown = HashMap::new();
        for mut alike in by_length.into_values().filter(|alike| alike.len() > 1) {
            alike.sort_by_key(|&it| (workspace.version(it).is_none(), it.path(db).is_symlink()));
            let mut firsts = HashMap::new();
            for file in alike {
                let Ok(real) = file.path(db).canonicalize() else { continue };
                let first = *firsts.entry((real, file.text(db))).or_insert(file);
                shown.extend((first != file).then_some((file, first)));
            }
        }
        Self { workspace, files, shown }
    }

    fn shown(&self, file: File) -> File {
        self.shown.get(&file).copied().unwrap_or(file)
    }

    /// This place, and its definition by each other path.
    fn starts(&self, file: File, offset: TextSize) -> Vec<(File, TextSize)> {
        let mut starts = vec![(file, offset)];
        if let Some(Span { file, range }) = navigate::definition(&self.workspace.db, file, offset) {
            let twins = self.files.iter().filter(|&&it| it != file);
            let twins = twins.filter(|&&it| self.shown(it) == self.shown(file));
            starts.extend(twins.map(|&twin| (twin, range.start())));
        }
        starts
    }

    fn edit(&self, found: Vec<FileEdits>) -> WorkspaceEdit {
        let mut merged: Vec<(File, Vec<Edit>)> = Vec::new();
        for FileEdits { file, edits } in found {
            let file = self.shown(file);
            match merged.iter_mut().find(|(other, _)| *other == file) {
                Some((_, all)) => {
                    all.extend(edits);
                    all.sort_by_key(|edit| edit.range.start());
                    all.dedup_by_key(|edit| edit.range);
                }
                None => merged.push((file, edits)),
            }
        }
        workspace_edit(self.workspace, merged.iter().map(|(file, edits)| (*file, &edits[..])))
    }
}
