//! What the client said that it can do. The server uses nothing else.

use serde_json::{Value, json};
use tower_lsp::lsp_types::ClientCapabilities;

use super::positions::Encoding;

#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub encoding: Encoding,
    /// In hovers.
    pub markdown: bool,
    pub markdown_in_completions: bool,
    pub markdown_in_signatures: bool,
    pub resolves_documentation: bool,
    pub label_details: bool,
    /// Whether it knows the kinds of completion that came after LSP's first version.
    pub all_completion_kinds: bool,
    pub all_symbol_kinds: bool,
    pub parameter_offsets: bool,
    pub related_locations: bool,
    pub code_descriptions: bool,
    pub diagnostic_tags: bool,
    /// Whether a code action may be more than a command.
    pub action_literals: bool,
    pub preferred_actions: bool,
    pub versioned_edits: bool,
    pub nested_symbols: bool,
    pub prepares_rename: bool,
    pub fold_limit: Option<u32>,
    pub progress: bool,
    pub applies_edits: bool,
    /// Whether it shows the results of watches.
    pub watches: bool,
    pub watches_files: bool,
    pub gives_settings: bool,
    pub registers_settings: bool,
    pub refreshes_hints: bool,
    pub refreshes_lenses: bool,
    pub refreshes_tokens: bool,
}

impl Abilities {
    /// Moves all the capabilities in `initialize`'s parameters to where any value is allowed. LSP's
    /// lists grow, and our types would refuse the whole request for one item that they don't know.
    pub fn set_aside(params: &mut Value) {
        if let Value::Object(params) = params {
            let all = params.remove("capabilities");
            params.insert("capabilities".into(), json!({ "experimental": all }));
            params.remove("trace");
        }
    }

    /// Of capabilities that were [set aside](Self::set_aside).
    pub fn of(client: ClientCapabilities) -> Self {
        let all = client.experimental.unwrap_or_default();
        let at = |path: &str| all.pointer(path).unwrap_or(&Value::Null);
        let text = |path: &str| at(&format!("/textDocument/{path}"));
        let workspace = |path: &str| at(&format!("/workspace/{path}"));
        let lists = |list: &Value, it: Value| list.as_array().is_some_and(|all| all.contains(&it));
        let markdown = |path| lists(text(path), json!("markdown"));
        let encodings = at("/general/positionEncodings").as_array().into_iter().flatten();
        Self {
            encoding: Encoding::negotiate(encodings.filter_map(Value::as_str)),
            markdown: markdown("hover/contentFormat"),
            markdown_in_completions: markdown("completion/completionItem/documentationFormat"),
            markdown_in_signatures: markdown(
                "signatureHelp/signatureInformation/documentationFormat",
            ),
            resolves_documentation: lists(
                text("completion/completionItem/resolveSupport/properties"),
                json!("documentation"),
            ),
            label_details: text("completion/completionItem/labelDetailsSupport") == true,
            all_completion_kinds: text("completion/completionItemKind/valueSet").is_array(),
            all_symbol_kinds: text("documentSymbol/symbolKind/valueSet").is_array(),
            parameter_offsets: text(
                "signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ) == true,
            related_locations: text("publishDiagnostics/relatedInformation") == true,
            code_descriptions: text("publishDiagnostics/codeDescriptionSupport") == true,
            diagnostic_tags: lists(text("publishDiagnostics/tagSupport/valueSet"), json!(1)),
            // A fix can't be a bare command, so one who asks without a word on the form gets it whole.
            action_literals: text("codeAction").is_null()
                || text("codeAction/codeActionLiteralSupport").is_object(),
            preferred_actions: text("codeAction/isPreferredSupport") == true,
            versioned_edits: workspace("workspaceEdit/documentChanges") == true,
            nested_symbols: text("documentSymbol/hierarchicalDocumentSymbolSupport") == true,
            prepares_rename: text("rename/prepareSupport") == true,
            fold_limit: text("foldingRange/rangeLimit").as_u64().and_then(|it| it.try_into().ok()),
            progress: at("/window/workDoneProgress") == true,
            applies_edits: workspace("applyEdit") == true,
            watches: at("/experimental/skaldWatches") == true,
            watches_files: workspace("didChangeWatchedFiles/dynamicRegistration") == true,
            gives_settings: workspace("configuration") == true,
            registers_settings: workspace("didChangeConfiguration/dynamicRegistration") == true,
            refreshes_hints: workspace("inlayHint/refreshSupport") == true,
            refreshes_lenses: workspace("codeLens/refreshSupport") == true,
            refreshes_tokens: workspace("semanticTokens/refreshSupport") == true,
        }
    }
}
