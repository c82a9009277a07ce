//! `workspace/executeCommand`: from LSP's argument to a worker's job, and back.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use analysis::{File, TextRange};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use session::selection::commands::{self, EVALUATE, FINGERPRINT, Offer};
use session::selection::{Answer, Question, Status, comments, inspect};
use session::worker::{Limits, Pool, Recipe};
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{
    CodeLens, ExecuteCommandParams, MessageType, ProgressToken, Range, TextEdit, Url, WorkspaceEdit,
};

use super::offers;
use super::progress::{Channel, Progress};
use super::recipes::{self, Recipes};
use super::watches::{COMMENT_SEED, Watches};
use crate::lsp::host::Host;
use crate::lsp::workspace::Workspace;

pub const WATCH: &str = "skald.watch";
pub const UNWATCH: &str = "skald.unwatch";
pub const WRITE_RESULT: &str = "skald.writeResult";

const STALE: &str = "the document has changed since this was asked for";

pub struct Commands {
    client: Client,
    runner: Arc<Runner>,
    watches: Watches,
    pub progress: Progress,
}

/// The workers, and the recipes of what they have computed.
pub(super) struct Runner {
    pool: Pool,
    recipes: Recipes,
}

/// The fields of an argument that the server itself reads.
#[derive(Clone, Deserialize)]
struct Target {
    uri: Url,
    range: Option<Range>,
    expression: Option<String>,
    version: Option<i32>,
    /// In seconds.
    timeout: Option<f64>,
    seed: Option<u64>,
}

/// One command, as the client sent it.
struct Call<'a> {
    host: &'a Host,
    name: &'a str,
    fields: &'a Value,
    token: Option<ProgressToken>,
}

struct Prepared {
    recipe: Recipe,
    limits: Limits,
    can_report: bool,
}

pub fn names() -> Vec<String> {
    let on_selections = commands::ALL.iter().map(|it| it.name).filter(|&it| it != FINGERPRINT);
    let on_values = inspect::COMMANDS.map(|(name, _)| name);
    on_selections.chain(on_values).chain([WATCH, UNWATCH, WRITE_RESULT]).map(String::from).collect()
}

impl Runner {
    pub async fn run(&self, recipe: Recipe, limits: Limits) -> Answer {
        let mut answer = self.pool.run(&recipe, None, limits).await;
        if answer.sources.is_empty() {
            // A worker that was ended has named none.
            answer.sources.extend(recipe.surroundings.locator.open_addresses());
        }
        self.recipes.keep(recipe, &answer);
        answer
    }
}

impl Commands {
    pub fn new(client: Client, threads: Option<usize>) -> Self {
        let runner = Arc::new(Runner { pool: Pool::new(threads), recipes: Recipes::default() });
        let (watches, progress) = (Watches::default(), Progress::new(client.clone()));
        Self { client, runner, watches, progress }
    }

    /// From here on, watches follow the host's documents.
    pub fn start(&self, host: Host) {
        self.watches.start(host, self.client.clone(), Arc::clone(&self.runner));
    }

    pub async fn code_lenses(&self, host: &Host, uri: Url) -> Result<Option<Vec<CodeLens>>> {
        let watches = self.watches.clone();
        host.query(move |workspace| offers::lenses(workspace, &watches, &uri)).await
    }

    pub async fn execute(&self, host: &Host, params: ExecuteCommandParams) -> Result<Value> {
        let name = params.command.as_str();
        if !names().iter().any(|known| known == name) {
            return Err(Error::invalid_params(format!("there is no command `{name}`")));
        }
        let [fields @ Value::Object(_)] = &params.arguments[..] else {
            return Err(Error::invalid_params("the command takes one object"));
        };
        let call =
            Call { host, name, fields, token: params.work_done_progress_params.work_done_token };
        let answer = match name {
            WATCH => self.watch(&call).await?,
            UNWATCH => self.unwatch(&call).await?,
            WRITE_RESULT => self.write_result(&call).await?,
            _ if commands::find(name).is_some() => self.on_selection(&call).await?,
            _ => self.on_value(&call).await?,
        };
        if answer.malformed {
            return Err(Error::invalid_params(answer.text));
        }
        // For the clients that drop a command's response.
        if fields["show"] == true {
            let kind =
                if answer.status == Status::Ok { MessageType::INFO } else { MessageType::ERROR };
            self.client.show_message(kind, offers::message(&answer)).await;
        }
        Ok(json!(answer))
    }

    async fn on_selection(&self, call: &Call<'_>) -> Result<Answer> {
        let command = commands::find(call.name).ok_or_else(Error::internal_error)?;
        let on_file = command.offer == Offer::OnFile;
        let (target, question) = call.question(call.name, on_file)?;
        let prepare = move |workspace: &Workspace| {
            let (file, range) = target.locate(workspace, on_file)?;
            Ok(target.prepare(workspace, file, range, question))
        };
        match call.host.read(prepare).await? {
            Ok(prepared) => self.run(call, command.title, prepared).await,
            Err::<_, &str>(refusal) => Ok(Answer::error(refusal)),
        }
    }

    async fn run(&self, call: &Call<'_>, title: &str, prepared: Prepared) -> Result<Answer> {
        let Prepared { recipe, limits, can_report } = prepared;
        self.progress.during(call.channel(can_report), title, self.runner.run(recipe, limits)).await
    }

    async fn on_value(&self, call: &Call<'_>) -> Result<Answer> {
        let handle = call.fields["handle"].as_str().and_then(inspect::parse_handle);
        let (result, _) =
            handle.ok_or_else(|| Error::invalid_params("`handle` isn't one of ours"))?;
        let Some(recipe) = self.runner.recipes.find(result) else {
            return Ok(Answer::error("this result is too old to inspect: evaluate it again"));
        };
        let settings = |it: &Workspace| (recipes::limits(it, false), it.abilities.progress);
        let (limits, can_report) = call.host.read(settings).await?;
        let view = Question { command: call.name.into(), fields: call.fields.clone(), seed: 0 };
        let work = self.runner.pool.run(&recipe, Some(&view), limits);
        self.progress.during(call.channel(can_report), "Inspect", work).await
    }

    async fn watch(&self, call: &Call<'_>) -> Result<Answer> {
        let name = call.fields["command"].as_str().unwrap_or(EVALUATE);
        if commands::find(name).is_none_or(|it| it.offer == Offer::OnFile || it.name == FINGERPRINT)
        {
            return Err(Error::invalid_params(format!("`{name}` can't be watched")));
        }
        let ((target, question), watches) = (call.question(name, false)?, self.watches.clone());
        let pin = move |workspace: &Workspace| {
            let (file, range) = target.locate(workspace, false)?;
            watches.pin(workspace, file, range, question)
        };
        Ok(match call.host.read(pin).await? {
            Ok(id) => Answer::saying("watching").with("id", id),
            Err(refusal) => Answer::error(refusal),
        })
    }

    async fn unwatch(&self, call: &Call<'_>) -> Result<Answer> {
        #[derive(Deserialize)]
        struct Options {
            id: Option<String>,
            uri: Option<Url>,
        }
        let (Options { id, uri }, watches) = (call.options()?, self.watches.clone());
        let unpin = move |workspace: &Workspace| {
            watches.unpin(id.as_deref(), uri.and_then(|uri| workspace.open_file(&uri)));
        };
        call.host.read(unpin).await?;
        Ok(Answer::saying("no longer watching"))
    }

    async fn write_result(&self, call: &Call<'_>) -> Result<Answer> {
        let (target, mut question) = call.question(EVALUATE, false)?;
        let uri = target.uri.clone();
        question.seed = target.seed.unwrap_or(COMMENT_SEED);
        let prepare = move |workspace: &Workspace| {
            let (file, range) = target.locate(workspace, false)?;
            if !workspace.abilities.applies_edits {
                return Err("this editor doesn't let the server edit a document");
            }
            let comment = offers::comment_at(workspace, file, range)
                .ok_or("there is no `>>>` comment here")?;
            question.fields["expression"] = file.text(&workspace.db)[comment.expression].into();
            let prepared = target.prepare(workspace, file, comment.range, question);
            Ok((prepared, comment, workspace.version(file)))
        };
        let (prepared, comment, version) = match call.host.read(prepare).await? {
            Ok(found) => found,
            Err(refusal) => return Ok(Answer::error(refusal)),
        };
        let answer = self.run(call, "Evaluate", prepared).await?;
        let result = offers::written(&answer);
        let edit = move |workspace: &Workspace| {
            let file = workspace.open_file(&uri).filter(|&it| workspace.version(it) == version)?;
            let marker = analysis::support(file.language(&workspace.db)).comment_marker();
            let edit = comments::with_result(file.text(&workspace.db), marker, &comment, &result);
            let edit = TextEdit::new(workspace.positions(file).range(edit.range), edit.text);
            Some(workspace_edit(uri, version.filter(|_| workspace.abilities.versioned_edits), edit))
        };
        let Some(edit) = call.host.read(edit).await? else { return Ok(Answer::error(STALE)) };
        // tower-lsp panics if a request to the client is dropped, as a cancelled handler's would be.
        let client = self.client.clone();
        Ok(match tokio::spawn(async move { client.apply_edit(edit).await }).await {
            Ok(Ok(response)) if response.applied => answer,
            _ => Answer::error("the editor didn't apply the edit"),
        })
    }
}

/// With a version, the client refuses it if the document has moved on.
fn workspace_edit(uri: Url, version: Option<i32>, edit: TextEdit) -> WorkspaceEdit {
    let Some(version) = version else {
        return WorkspaceEdit::new(HashMap::from([(uri, vec![edit])]));
    };
    let change = json!([{ "textDocument": { "uri": uri, "version": version }, "edits": [edit] }]);
    WorkspaceEdit { document_changes: serde_json::from_value(change).ok(), ..Default::default() }
}

impl Call<'_> {
    fn options<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(self.fields).map_err(|error| Error::invalid_params(error.to_string()))
    }

    fn question(&self, command: &str, on_file: bool) -> Result<(Target, Question)> {
        let target: Target = self.options()?;
        if target.range.is_none() && target.expression.is_none() && !on_file {
            return Err(Error::invalid_params("the command needs a `range` or an `expression`"));
        }
        if let Some(Err(error)) = target.timeout.map(Duration::try_from_secs_f64) {
            return Err(Error::invalid_params(format!("`timeout`: {error}")));
        }
        let seed = target.seed.unwrap_or_else(|| fastrand::u64(..));
        Ok((target, Question { command: command.into(), fields: self.fields.clone(), seed }))
    }

    fn channel(&self, can_report: bool) -> Channel {
        match self.token.clone() {
            Some(token) => Channel::Given(token),
            None if can_report => Channel::Created,
            None => Channel::Nowhere,
        }
    }
}

impl Target {
    fn locate(
        &self,
        workspace: &Workspace,
        on_file: bool,
    ) -> std::result::Result<(File, TextRange), &'static str> {
        let file = if on_file { workspace.file(&self.uri) } else { workspace.open_file(&self.uri) };
        let file = file.filter(|file| !file.embedded(&workspace.db));
        let file = file.ok_or("only an open file of your own can be evaluated")?;
        if self.version.is_some_and(|version| Some(version) != workspace.version(file)) {
            return Err(STALE);
        }
        Ok((
            file,
            self.range.map(|it| workspace.positions(file).text_range(it)).unwrap_or_default(),
        ))
    }

    fn prepare(
        &self,
        workspace: &Workspace,
        file: File,
        range: TextRange,
        question: Question,
    ) -> Prepared {
        let mut limits = recipes::limits(workspace, false);
        limits.time = self.timeout.map_or(limits.time, Duration::from_secs_f64);
        let recipe = recipes::recipe(workspace, file, range, question);
        Prepared { recipe, limits, can_report: workspace.abilities.progress }
    }
}
