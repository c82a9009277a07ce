//! What the server tells the client that it can do.

use analysis::Language;
use tower_lsp::lsp_types::*;

use super::abilities::Abilities;
use super::editing::{actions, mark, structure, version};
use super::live::commands;

pub fn of(client: Abilities) -> ServerCapabilities {
    let characters = |all: &str| Some(all.chars().map(String::from).collect());
    ServerCapabilities {
        position_encoding: Some(client.encoding.kind()),
        text_document_sync: Some(TextDocumentSyncCapability::Options(TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..Default::default()
        })),
        hover_provider: Some(true.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: characters(".\"/@"),
            resolve_provider: Some(true),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: characters(" ("),
            ..Default::default()
        }),
        inlay_hint_provider: Some(OneOf::Left(true)),
        definition_provider: Some(OneOf::Left(true)),
        type_definition_provider: Some(true.into()),
        implementation_provider: Some(true.into()),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        call_hierarchy_provider: Some(true.into()),
        document_link_provider: Some(DocumentLinkOptions {
            resolve_provider: None,
            work_done_progress_options: Default::default(),
        }),
        rename_provider: Some(rename(client)),
        code_action_provider: Some(code_actions(client)),
        semantic_tokens_provider: Some(semantic_tokens().into()),
        folding_range_provider: Some(true.into()),
        selection_range_provider: Some(true.into()),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_range_formatting_provider: Some(OneOf::Left(true)),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: [commands::names(), vec![mark::COMMAND.into(), version::COMMAND.into()]]
                .concat(),
            work_done_progress_options: WorkDoneProgressOptions { work_done_progress: Some(true) },
        }),
        workspace: Some(workspace()),
        ..Default::default()
    }
}

/// A pattern for each ending of a source file.
pub fn source_patterns() -> impl Iterator<Item = String> {
    Language::ALL.into_iter().flat_map(Language::extensions).map(|it| format!("**/*.{it}"))
}

fn rename(client: Abilities) -> OneOf<bool, RenameOptions> {
    if !client.prepares_rename {
        return OneOf::Left(true);
    }
    let work_done_progress_options = Default::default();
    OneOf::Right(RenameOptions { prepare_provider: Some(true), work_done_progress_options })
}

fn code_actions(client: Abilities) -> CodeActionProviderCapability {
    if !client.action_literals {
        return true.into();
    }
    CodeActionOptions { code_action_kinds: Some(actions::KINDS.into()), ..Default::default() }
        .into()
}

fn semantic_tokens() -> SemanticTokensOptions {
    SemanticTokensOptions {
        legend: structure::legend(),
        range: Some(true),
        full: Some(SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    }
}

fn workspace() -> WorkspaceServerCapabilities {
    // Any file may be the data of a test block.
    let pattern = FileOperationPattern { glob: "**".into(), matches: None, options: None };
    let filters = vec![FileOperationFilter { scheme: Some("file".into()), pattern }];
    let renames = Some(FileOperationRegistrationOptions { filters });
    WorkspaceServerCapabilities {
        workspace_folders: Some(WorkspaceFoldersServerCapabilities {
            supported: Some(true),
            change_notifications: Some(OneOf::Left(true)),
        }),
        file_operations: Some(WorkspaceFileOperationsServerCapabilities {
            will_rename: renames.clone(),
            did_rename: renames,
            ..Default::default()
        }),
    }
}
