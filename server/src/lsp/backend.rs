//! LSP's methods. Each hands its work to the [`Host`] before its first `await`, which keeps them in
//! the order that the client sent them.

use std::sync::{Arc, OnceLock};

use analysis::MAX_FILE_BYTES;
use serde_json::Value;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer};

use super::abilities::Abilities;
use super::client::{self, Configuration};
use super::diagnostics::Publisher;
use super::editing::{actions, assist, formatting, mark, navigate, search, structure, version};
use super::host::Host;
use super::live::commands::Commands;
use super::live::notebooks::{self, Notebooks};
use super::workspace::Workspace;
use super::{capabilities, settings};

pub struct Backend {
    client: Client,
    host: Host,
    commands: Commands,
    notebooks: Notebooks,
    configuration: Configuration,
    abilities: OnceLock<Abilities>,
}

/// The parameters of `skald/trust`.
#[derive(serde::Deserialize)]
pub struct Trust {
    trusted: bool,
}

impl Backend {
    pub fn new(client: Client, threads: Option<usize>) -> Self {
        let publisher = Publisher::start(client.clone());
        let host = Host::start(publisher.clone());
        super::background::start(host.clone(), publisher);
        let commands = Commands::new(client.clone(), threads);
        let configuration = Configuration::new(client.clone(), host.clone());
        let notebooks = Notebooks::new(client.clone());
        Self { client, host, commands, notebooks, configuration, abilities: OnceLock::new() }
    }

    pub async fn notebook(&self, request: notebooks::Request) -> Result<Value> {
        self.notebooks.answer(&self.host, &self.commands.session, request).await
    }

    fn abilities(&self) -> Abilities {
        self.abilities.get().copied().unwrap_or_default()
    }

    async fn ask<P: Send + Sync + 'static, T: Send + 'static>(
        &self,
        params: P,
        answer: fn(&Workspace, &P) -> T,
    ) -> Result<T> {
        self.host.query(move |workspace| answer(workspace, &params)).await
    }

    /// For an answer that places edits in unopened files, and so must know them as they are now.
    async fn search<P: Send + Sync + 'static, T: Send + 'static>(
        &self,
        params: P,
        answer: fn(&Workspace, &P) -> T,
    ) -> Result<T> {
        self.host.change(Workspace::look_at_disk);
        self.ask(params, answer).await
    }

    pub async fn trust(&self, Trust { trusted }: Trust) {
        self.host.change(move |workspace| workspace.trust(trusted));
    }

    pub async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.commands.progress.cancel(&params.token);
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let abilities = Abilities::of(params.capabilities);
        let folders = params.workspace_folders.map(|folders| uris(&folders));
        let roots = folders.unwrap_or_else(|| params.root_uri.into_iter().collect());
        let options = params.initialization_options.unwrap_or_default();
        let is_trusted = settings::grants_trust(&options);
        settings::c_compiler(&options).inspect(|name| engine::choose_compiler(name.into()));
        self.host.change(move |workspace| {
            workspace.abilities = abilities;
            workspace.is_trusted = is_trusted;
            workspace.change_roots(&roots, &[]);
            None
        });
        self.abilities.get_or_init(|| abilities);
        self.configuration.apply(&options);
        self.commands.start(self.host.clone());
        if let Some(editor) = params.process_id {
            tokio::spawn(client::exit_with(editor));
        }
        let version = Some(env!("CARGO_PKG_VERSION").into());
        let server_info = Some(ServerInfo { name: "skald".into(), version });
        Ok(InitializeResult { capabilities: capabilities::of(abilities), server_info })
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
        let TextDocumentItem { uri, text, .. } = &params.text_document;
        if text.len() as u64 > MAX_FILE_BYTES {
            let refusal =
                format!("{uri} is larger than {} MiB, so it's not checked", MAX_FILE_BYTES >> 20);
            return self.client.show_message(MessageType::WARNING, refusal).await;
        }
        self.host.change(move |workspace| workspace.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.host.change(move |workspace| workspace.change(params));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.host.change(move |workspace| workspace.close(&params.text_document.uri));
    }

    async fn did_save(&self, _: DidSaveTextDocumentParams) {
        self.host.change(Workspace::look_at_disk);
    }

    async fn did_rename_files(&self, _: RenameFilesParams) {
        self.host.change(Workspace::look_at_disk);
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
        let (session, at) =
            (Arc::clone(&self.commands.session), params.text_document_position_params);
        self.host.query(move |workspace| assist::hover(workspace, &at, &session.lengths)).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        self.ask(params, assist::completions).await
    }

    async fn completion_resolve(&self, params: CompletionItem) -> Result<CompletionItem> {
        self.ask(params, assist::resolve).await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        self.ask(params, assist::signature_help).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.ask(params, assist::inlay_hints).await
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        self.ask(params, navigate::definition).await
    }

    async fn goto_type_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        self.ask(params, navigate::type_definition).await
    }

    async fn goto_implementation(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        self.ask(params, navigate::implementation).await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        self.ask(params, navigate::highlights).await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        self.ask(params, navigate::links).await
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        self.ask(params, navigate::callable).await
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        self.search(params, navigate::incoming_calls).await
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        self.ask(params, navigate::outgoing_calls).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        self.search(params, search::references).await
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<Vec<SymbolInformation>>> {
        self.search(params, search::symbols).await
    }

    async fn prepare_rename(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        self.search(params, search::prepare_rename).await?
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        self.search(params, search::rename).await?
    }

    async fn will_rename_files(&self, params: RenameFilesParams) -> Result<Option<WorkspaceEdit>> {
        self.search(params, search::mend_paths).await
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        self.ask(params, structure::outline).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.ask(params, structure::folds).await
    }

    async fn selection_range(
        &self,
        params: SelectionRangeParams,
    ) -> Result<Option<Vec<SelectionRange>>> {
        self.ask(params, structure::selection_ranges).await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        let uri = params.text_document.uri;
        self.host.query(move |it| structure::tokens(it, &uri, None).map(Into::into)).await
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        let (uri, range) = (params.text_document.uri, Some(params.range));
        self.host.query(move |it| structure::tokens(it, &uri, range).map(Into::into)).await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.host.query(move |it| formatting::format(it, &params.text_document.uri, None)).await
    }

    async fn range_formatting(
        &self,
        params: DocumentRangeFormattingParams,
    ) -> Result<Option<Vec<TextEdit>>> {
        let (uri, range) = (params.text_document.uri, Some(params.range));
        self.host.query(move |it| formatting::format(it, &uri, range)).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.commands.code_lenses(&self.host, params.text_document.uri).await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.ask(params, actions::code_actions).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let on_disk = [
            (mark::COMMAND, mark::remove as fn(&Workspace, &[Value]) -> _),
            (version::COMMAND, version::select),
        ];
        if let Some((_, write)) = on_disk.into_iter().find(|(name, _)| *name == params.command) {
            self.host.read(move |workspace| write(workspace, &params.arguments)).await??;
            self.host.change(Workspace::look_at_disk);
            return Ok(None);
        }
        self.commands.execute(&self.host, params).await.map(Some)
    }
}

fn uris(folders: &[WorkspaceFolder]) -> Vec<Url> {
    folders.iter().map(|folder| folder.uri.clone()).collect()
}
