//! `workspace/executeCommand`: from LSP's argument to a worker's job, and back.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use analysis::{File, TextRange};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use session::dependencies::Event;
use session::protocol::{Answer, Given, OnBehalf, Status};
use session::selection::commands::{self, Command, EVALUATE, Offer};
use session::selection::inspect::{self, Inspection};
use session::selection::{Question, comments};
use session::worker::{Limits, Recipe, Session};
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{
    CodeLens, ExecuteCommandParams, MessageType, ProgressToken, TextEdit, Url, WorkspaceEdit,
};

use super::jobs::{self, Addresses};
use super::offers;
use super::outdated::Followed;
use super::progress::{Channel, Progress};
use super::watches::Watches;
use super::wire::{Pinned, Response, Target, Traces, Unwatch};
use crate::lsp::abilities::Abilities;
use crate::lsp::host::Host;
use crate::lsp::workspace::Workspace;

pub const WATCH: &str = "skald.watch";
pub const UNWATCH: &str = "skald.unwatch";
pub const KEEP: &str = "skald.keep";
pub const WRITE_RESULT: &str = "skald.writeResult";

const STALE: &str = "the document has changed since this was asked for";

pub struct Commands {
    client: Client,
    pub session: Arc<Session>,
    followed: Followed,
    watches: Watches,
    pub progress: Progress,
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
    addresses: Addresses,
    limits: Limits,
    abilities: Abilities,
}

pub fn names() -> Vec<String> {
    let on_selections =
        Command::ALL.iter().filter(|it| it.1.offer != Offer::Internal).map(|it| it.0);
    let on_values = inspect::Command::ALL.iter().map(|it| it.0);
    on_selections
        .chain(on_values)
        .chain([WATCH, UNWATCH, WRITE_RESULT, KEEP])
        .map(String::from)
        .collect()
}

impl Commands {
    pub fn new(client: Client, threads: Option<usize>) -> Self {
        let (session, progress) = (Arc::new(Session::new(threads)), Progress::new(client.clone()));
        Self {
            client,
            session,
            watches: Watches::default(),
            followed: Followed::default(),
            progress,
        }
    }

    /// From here on, watches follow the host's documents.
    pub fn start(&self, host: Host) {
        self.watches.start(host, self.client.clone(), Arc::clone(&self.session));
        tokio::spawn(self.followed.clone().report(self.client.clone()));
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
        let (response, id) = match name {
            WATCH => self.watch(&call).await?,
            UNWATCH => (self.unwatch(&call).await?, None),
            KEEP => (self.keep(&call).await?, None),
            WRITE_RESULT => (self.write_result(&call).await?, None),
            _ if commands::find(name).is_some() => (self.on_selection(&call).await?, None),
            _ => (self.on_value(&call).await?, None),
        };
        let answer = &response.answer;
        if answer.malformed {
            return Err(Error::invalid_params(response.answer.text));
        }
        if call.read::<Target>().is_ok_and(|target| target.show) {
            let kind =
                if answer.status == Status::Ok { MessageType::INFO } else { MessageType::ERROR };
            self.client.show_message(kind, offers::message(answer)).await;
        }
        Ok(match id {
            Some(id) => json!(Pinned { response, id }),
            None => json!(response),
        })
    }

    async fn on_selection(&self, call: &Call<'_>) -> Result<Response> {
        let (target, question) = call.question(call.name)?;
        let traits = question.command.traits();
        let prepare = move |workspace: &Workspace| {
            let (file, range) = target.locate(workspace, traits.offer == Offer::OnFile)?;
            Ok(target.prepare(workspace, file, range, question))
        };
        match call.host.read(prepare).await? {
            Ok(prepared) => self.run(call, traits.title, prepared).await,
            Err(refusal) => Ok(refused(refusal)),
        }
    }

    async fn run(&self, call: &Call<'_>, title: &str, prepared: Prepared) -> Result<Response> {
        let Prepared { recipe, addresses, limits, abilities } = prepared;
        let documents = if abilities.watches { recipe.documents.clone() } else { Vec::new() };
        let mut hear = |event: &Event| {
            if let Event::Traces(notes) = event
                && abilities.watches
            {
                let (client, traces) = (self.client.clone(), addresses.traces(&documents, notes));
                tokio::spawn(async move { client.send_notification::<Traces>(traces).await });
            }
        };
        let work = self.session.run_heard(recipe, limits, &mut hear);
        let finished = self.progress.during(call.channel(abilities.progress), title, work).await?;
        if abilities.watches {
            self.followed.add(&finished.dependencies.files);
        }
        Ok(addresses.response(finished))
    }

    async fn on_value(&self, call: &Call<'_>) -> Result<Response> {
        let command = parsed(inspect::Command::parse(call.name, call.fields))?;
        let inspection = Inspection { command, view: call.read()?, keeping: None };
        let settings = |it: &Workspace| (jobs::limits(it, false), it.abilities.progress);
        let (limits, can_report) = call.host.read(settings).await?;
        let (title, work) =
            (inspection.command.traits(), self.session.inspect(&inspection, limits));
        self.progress.during(call.channel(can_report), title, work).await.map(jobs::plain)
    }

    async fn keep(&self, call: &Call<'_>) -> Result<Response> {
        let settings = |it: &Workspace| (jobs::limits(it, false), it.abilities.progress);
        let (limits, can_report) = call.host.read(settings).await?;
        let work = self.session.keep(call.read()?, limits);
        let answer = self.progress.during(call.channel(can_report), "Keep", work).await?;
        self.watches.check_all();
        Ok(jobs::plain(answer))
    }

    /// Also gives the new pin's id.
    async fn watch(&self, call: &Call<'_>) -> Result<(Response, Option<String>)> {
        let OnBehalf { command } = call.read()?;
        let name = command.as_deref().unwrap_or(EVALUATE.name());
        if commands::find(name).is_none_or(|it| matches!(it.offer, Offer::OnFile | Offer::Internal))
        {
            return Err(Error::invalid_params(format!("`{name}` can't be watched")));
        }
        let ((target, question), watches) = (call.question(name)?, self.watches.clone());
        let pin = move |workspace: &Workspace| {
            let (file, range) = target.locate(workspace, false)?;
            watches.pin(workspace, file, range, question)
        };
        Ok(match call.host.read(pin).await? {
            Ok(id) => (jobs::plain(Answer::saying("watching")), Some(id)),
            Err(refusal) => (refused(refusal), None),
        })
    }

    async fn unwatch(&self, call: &Call<'_>) -> Result<Response> {
        let (Unwatch { id, uri }, watches) = (call.read()?, self.watches.clone());
        let unpin = move |workspace: &Workspace| {
            let file = uri.and_then(|uri| workspace.open_file(&uri));
            watches.unpin(id.as_deref(), file.map(|file| file.path(&workspace.db)));
        };
        call.host.read(unpin).await?;
        Ok(jobs::plain(Answer::saying("no longer watching")))
    }

    async fn write_result(&self, call: &Call<'_>) -> Result<Response> {
        let (target, mut question) = call.question(EVALUATE.name())?;
        let uri = target.uri.clone();
        question.seed = question.given.seed.unwrap_or(comments::SEED);
        let prepare = move |workspace: &Workspace| {
            let (file, range) = target.locate(workspace, false)?;
            if !workspace.abilities.applies_edits {
                return Err("this editor doesn't let the server edit a document");
            }
            let comment = offers::comment_at(workspace, file, range)
                .ok_or("there is no `>>>` comment here")?;
            question.given.expression = Some(file.text(&workspace.db)[comment.expression].into());
            let prepared = target.prepare(workspace, file, comment.range, question);
            Ok((prepared, comment, workspace.version(file)))
        };
        let (prepared, comment, version) = match call.host.read(prepare).await? {
            Ok(found) => found,
            Err(refusal) => return Ok(refused(refusal)),
        };
        let answer = self.run(call, "Evaluate", prepared).await?;
        let result = comments::result_of(answer.answer.status, &answer.answer.text);
        let edit = move |workspace: &Workspace| {
            let file = workspace.open_file(&uri).filter(|&it| workspace.version(it) == version)?;
            let marker = analysis::support(file.language(&workspace.db)).comment_marker();
            let edit = comments::with_result(file.text(&workspace.db), marker, &comment, &result);
            let edit = TextEdit::new(workspace.positions(file).range(edit.range), edit.text);
            Some(workspace_edit(uri, version.filter(|_| workspace.abilities.versioned_edits), edit))
        };
        let Some(edit) = call.host.read(edit).await? else { return Ok(refused(STALE)) };
        // tower-lsp panics if a request to the client is dropped, as a cancelled handler's would be.
        let client = self.client.clone();
        Ok(match tokio::spawn(async move { client.apply_edit(edit).await }).await {
            Ok(Ok(response)) if response.applied => answer,
            _ => refused("the editor didn't apply the edit"),
        })
    }
}

fn parsed<T>(request: Option<serde_json::Result<T>>) -> Result<T> {
    request
        .ok_or_else(Error::internal_error)?
        .map_err(|error| Error::invalid_params(error.to_string()))
}

fn refused(reason: &str) -> Response {
    jobs::plain(Answer::error(reason))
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
    /// One part of the argument. Each part ignores the others' fields.
    fn read<T: DeserializeOwned>(&self) -> Result<T> {
        parsed(Some(T::deserialize(self.fields)))
    }

    fn question(&self, name: &str) -> Result<(Target, Question)> {
        let (target, given): (Target, Given) = (self.read()?, self.read()?);
        let command = parsed(Command::parse(name, self.fields))?;
        if target.range.is_none()
            && given.expression.is_none()
            && command.traits().offer != Offer::OnFile
        {
            return Err(Error::invalid_params("the command needs a `range` or an `expression`"));
        }
        if let Some(Err(error)) = target.timeout.map(Duration::try_from_secs_f64) {
            return Err(Error::invalid_params(format!("`timeout`: {error}")));
        }
        let seed = given.seed.unwrap_or_else(|| fastrand::u64(..));
        Ok((target, Question { command, given, seed }))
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
        let mut limits = jobs::limits(workspace, false);
        limits.time = self.timeout.map_or(limits.time, Duration::from_secs_f64);
        let others = jobs::unsaved(workspace, file);
        let (recipe, addresses) = jobs::recipe(workspace, file, &others, range, question);
        Prepared { recipe, addresses, limits, abilities: workspace.abilities }
    }
}
