//! LSP's methods. Each hands its work to the [`Host`] before its first `await`, which keeps them in
//! the order that the client sent them.

use std::sync::OnceLock;

use serde_json::Value;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer};

use super::abilities::Abilities;
use super::client::{self, Configuration};
use super::diagnostics::Publisher;
use super::features;
use super::host::Host;
use super::live::commands::{self, Commands};
use super::settings;
use super::workspace::Workspace;

pub struct Backend {
    client: Client,
    host: Host,
    commands: Commands,
    configuration: Configuration,
    abilities: OnceLock<Abilities>,
}

impl Backend {
    pub fn new(client: Client, threads: Option<usize>) -> Self {
        let host = Host::start(Publisher::start(client.clone()));
        let commands = Commands::new(client.clone(), threads);
        let configuration = Configuration::new(client.clone(), host.clone());
        Self { client, host, commands, configuration, abilities: OnceLock::new() }
    }

    fn abilities(&self) -> Abilities {
        self.abilities.get().copied().unwrap_or_default()
    }

    pub async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.commands.progress.cancel(&params.token);
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let abilities = Abilities::of(&params.capabilities);
        let folders = params.workspace_folders.map(|folders| uris(&folders));
        let roots = folders.unwrap_or_else(|| params.root_uri.into_iter().collect());
        self.host.change(move |workspace| {
            workspace.abilities = abilities;
            workspace.change_roots(&roots, &[]);
            None
        });
        self.abilities.get_or_init(|| abilities);
        self.configuration.apply(&params.initialization_options.unwrap_or_default());
        if let Some(editor) = params.process_id {
            tokio::spawn(client::exit_with(editor));
        }
        let version = Some(env!("CARGO_PKG_VERSION").into());
        let server_info = Some(ServerInfo { name: "skald".into(), version });
        Ok(InitializeResult { capabilities: capabilities(abilities), server_info })
    }

    async fn initialized(&self, _: InitializedParams) {
        let abilities = self.abilities();
        if abilities.gives_settings {
            tokio::spawn(self.configuration.clone().ask());
        }
        tokio::spawn(client::register(self.client.clone(), abilities));
        client::refresh_after_changes(self.client.clone(), &self.host, abilities);
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.host.change(move |workspace| workspace.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.host.change(move |workspace| workspace.change(params));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.host.change(move |workspace| workspace.close(&params.text_document.uri));
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.host.change(Workspace::look_at_disk);
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.configuration.apply(&params.settings);
        // Without our section, it's only a signal to ask.
        if params.settings.get(settings::SECTION).is_none() && self.abilities().gives_settings {
            tokio::spawn(self.configuration.clone().ask());
        }
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.host.change(move |workspace| {
            workspace.change_roots(&uris(&params.event.added), &uris(&params.event.removed));
            None
        });
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.host.query(move |it| features::hover(it, &params.text_document_position_params)).await
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        let at = params.text_document_position_params;
        self.host.query(move |it| features::definition(it, &at).map(Into::into)).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let at = params.text_document_position;
        self.host.query(move |it| features::completions(it, &at).map(Into::into)).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.host.query(move |it| features::code_lenses(it, &params.text_document.uri)).await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.host.query(move |it| features::code_actions(it, &params)).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        self.commands.execute(&self.host, params).await.map(Some)
    }
}

fn capabilities(abilities: Abilities) -> ServerCapabilities {
    ServerCapabilities {
        position_encoding: Some(abilities.encoding.kind()),
        text_document_sync: Some(TextDocumentSyncCapability::Options(TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            ..Default::default()
        })),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(vec![".".into()]),
            ..Default::default()
        }),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        code_action_provider: Some(CodeActionProviderCapability::Options(CodeActionOptions {
            code_action_kinds: Some(vec![CodeActionKind::QUICKFIX, CodeActionKind::SOURCE]),
            ..Default::default()
        })),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: commands::names(),
            work_done_progress_options: WorkDoneProgressOptions { work_done_progress: Some(true) },
        }),
        ..Default::default()
    }
}

fn uris(folders: &[WorkspaceFolder]) -> Vec<Url> {
    folders.iter().map(|folder| folder.uri.clone()).collect()
}
