//! `skald.evaluate` and `skald.differentiate`: from LSP's argument to a worker's job, and back.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use analysis::TextRange;
use line_index::LineIndex;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{Command, ExecuteCommandParams, MessageType, Range, Url};

use super::progress::{Channel, Progress};
use crate::lsp::host::Host;
use crate::lsp::positions::Positions;
use crate::lsp::workspace::{Abilities, Workspace};
use crate::selection::{Action, Answer, Binding, Question};
use crate::worker::{Document, Job, Pool};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);

pub struct Commands {
    client: Client,
    pool: Pool,
    pub progress: Progress,
}

#[derive(Deserialize)]
struct Argument {
    uri: Url,
    range: Range,
    version: Option<i32>,
    bindings: Option<BTreeMap<String, Binding>>,
    /// In seconds.
    timeout: Option<f64>,
    seed: Option<u64>,
    /// Sends the result as a message too, for the clients that drop a command's response.
    #[serde(default)]
    show: bool,
}

/// A job, and what it takes to put its answer in the client's terms once the documents have moved on.
struct Prepared {
    job: Job,
    uris: HashMap<PathBuf, Url>,
    abilities: Abilities,
}

struct Wording {
    name: &'static str,
    title: &'static str,
    running: &'static str,
}

fn wording(action: Action) -> Wording {
    match action {
        Action::Evaluate => {
            Wording { name: "skald.evaluate", title: "Evaluate", running: "Evaluating" }
        }
        Action::Differentiate => Wording {
            name: "skald.differentiate",
            title: "Differentiate",
            running: "Differentiating",
        },
    }
}

pub fn names() -> Vec<String> {
    Action::offered(true).map(|action| wording(action).name.into()).collect()
}

/// The command of a code lens or a code action.
pub fn command(action: Action, uri: &Url, range: Range, version: Option<i32>) -> Command {
    let argument = json!({ "uri": uri, "range": range, "version": version, "show": true });
    Command::new(wording(action).title.into(), wording(action).name.into(), Some(vec![argument]))
}

impl Commands {
    pub fn new(client: Client, threads: Option<usize>) -> Self {
        Self { pool: Pool::new(threads), progress: Progress::new(client.clone()), client }
    }

    pub async fn execute(&self, host: &Host, params: ExecuteCommandParams) -> Result<Value> {
        let (action, argument, limit) = parse(&params).map_err(Error::invalid_params)?;
        let show = argument.show;
        let response =
            match host.read(move |workspace| prepare(workspace, action, argument)).await? {
                Err(refusal) => json!(Answer::error(refusal.into())),
                Ok(prepared) => {
                    let channel = match params.work_done_progress_params.work_done_token {
                        Some(token) => Channel::Given(token),
                        None if prepared.abilities.progress => Channel::Created,
                        None => Channel::Nowhere,
                    };
                    let work = self.pool.run(&prepared.job, limit);
                    prepared.response(
                        self.progress.during(channel, wording(action).running, work).await?,
                    )
                }
            };
        if show {
            let kind =
                if response["status"] == "ok" { MessageType::INFO } else { MessageType::ERROR };
            self.client.show_message(kind, response["summary"].as_str().unwrap_or_default()).await;
        }
        Ok(response)
    }
}

fn parse(
    params: &ExecuteCommandParams,
) -> std::result::Result<(Action, Argument, Duration), String> {
    let action = Action::offered(true).find(|&action| wording(action).name == params.command);
    let action = action.ok_or_else(|| format!("there is no command `{}`", params.command))?;
    let [argument] = &params.arguments[..] else {
        return Err("the command takes one object, with `uri` and `range`".into());
    };
    let argument = Argument::deserialize(argument).map_err(|error| error.to_string())?;
    let limit = argument.timeout.map_or(Ok(DEFAULT_TIME_LIMIT), Duration::try_from_secs_f64);
    Ok((action, argument, limit.map_err(|error| format!("`timeout`: {error}"))?))
}

fn prepare(
    workspace: &Workspace,
    action: Action,
    argument: Argument,
) -> std::result::Result<Prepared, &'static str> {
    let db = &workspace.db;
    let file = workspace
        .open_file(&argument.uri)
        .ok_or("only an open file of your own can be evaluated")?;
    if argument.version.is_some_and(|version| Some(version) != workspace.version(file)) {
        return Err("the document has changed since this was asked for");
    }
    let mut files = workspace.open_files();
    files.sort_by_key(|&open| open != file);
    let documents = files.iter().map(|file| Document {
        path: file.path(db).into(),
        language: file.language(db).name().into(),
        text: file.text(db).into(),
    });
    let selection = workspace.positions(file).text_range(argument.range);
    let seed = argument.seed.unwrap_or_else(|| fastrand::u64(..));
    let job = Job {
        documents: documents.collect(),
        selection: (selection.start().into(), selection.end().into()),
        question: Question { action, bindings: argument.bindings.unwrap_or_default(), seed },
    };
    let uris = files.iter().filter_map(|&file| Some((file.path(db).into(), workspace.uri(file)?)));
    Ok(Prepared { job, uris: uris.collect(), abilities: workspace.abilities })
}

impl Prepared {
    fn response(&self, answer: Answer) -> Value {
        let mut response = json!(answer);
        if let Some((start, end)) = answer.range {
            let text = &self.job.documents[0].text;
            let index = LineIndex::new(text);
            let positions = Positions::new(text, &index, self.abilities.encoding);
            response["range"] = json!(positions.range(TextRange::new(start.into(), end.into())));
        }
        let uri = |path: &PathBuf| {
            self.uris.get(path).cloned().or_else(|| Url::from_file_path(path).ok())
        };
        response["sources"] = json!(answer.sources.iter().filter_map(uri).collect::<Vec<_>>());
        response
    }
}
