//! The run that `launch` names, and the way to ask a worker about it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use analysis::{Language, TextRange};
use serde::Deserialize;
use serde_json::{Value, json};
use session::dependencies::Event;
use session::protocol::{
    Answer, Binding, DebugAction, DebugOutcome, DebugRequest, Details, Given, Status,
};
use session::selection::Question;
use session::selection::commands::Command;
use session::worker::{Limits, Recipe};

use super::adapter::Adapter;
use super::wire::{self, Outcome, Request};

/// The message of a request whose work was ended. The protocol gives it this spelling.
pub const CANCELLED: &str = "cancelled";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub program: PathBuf,
    expression: Option<String>,
    test: Option<String>,
    /// Without either of those, the definition here is run.
    line: Option<u32>,
    column: Option<u32>,
    bindings: Option<BTreeMap<String, Binding>>,
    #[serde(default)]
    pub stop_on_entry: bool,
    /// Whatever the exception filters say.
    #[serde(default)]
    pub stop_on_nan: bool,
    #[serde(default)]
    pub no_debug: bool,
    seed: Option<u64>,
    time_limit: Option<f64>,
    memory_limit: Option<f64>,
    #[serde(skip)]
    selection: TextRange,
    /// The run that was found to reach the definition, which may be another file's.
    #[serde(skip)]
    during: Option<String>,
}

impl Adapter {
    pub async fn launch(&mut self, request: &Request) -> Outcome {
        let mut target: Target = request.arguments()?;
        target.program = self.sources.read(&target.program)?;
        target.expression.take_if(|expression| expression.trim().is_empty());
        match (target.line, Language::from_path(&target.program)) {
            (Some(line), _) => {
                let rest = self.sources.rest_of_line(&target.program, line, target.column);
                let rest = rest.ok_or_else(|| format!("the program has no line {line}"))?;
                target.selection =
                    TextRange::empty(target.column.map_or(rest.end(), |_| rest.start()));
            }
            _ if target.expression.is_some() || target.test.is_some() => {}
            (None, Some(Language::Futhark)) => {
                return Err(
                    "say what to run: an `expression`, a `test`, or a definition's `line`".into()
                );
            }
            (None, _) => target.expression = Some("program".into()),
        }
        self.target = Some(target);
        let answer = self.ask(DebugAction::Launch).await.and_then(|answer| match answer.status {
            Status::Ok => Ok(answer),
            _ => Err(answer.text),
        });
        let answer = answer.inspect_err(|_| self.target = None)?;
        answer
            .origin
            .iter()
            .for_each(|origin| wire::output("console", &format!("Running with {origin}.")));
        if let Some(target) = &mut self.target {
            target.during = answer.whereabouts.during;
        }
        Ok(Value::Null)
    }

    /// For a request whose only good answer is an outcome.
    pub async fn outcome(&mut self, action: DebugAction) -> Result<DebugOutcome, String> {
        match self.ask(action).await? {
            Answer { details: Some(Details::Debugging(it)), .. } => Ok(it.outcome),
            answer => Err(answer.summary),
        }
    }

    /// Requests that come meanwhile wait, unless they end this work.
    pub async fn ask(&mut self, action: DebugAction) -> Result<Answer, String> {
        let target = self.target.as_ref().ok_or("nothing has been launched")?;
        let is_travel = matches!(action, DebugAction::Travel { .. });
        let at = self.stop.as_ref().map(|stop| stop.at.clone()).unwrap_or_default();
        let Target { expression, during, bindings, .. } = target;
        let question = Question {
            command: Command::Debug(DebugRequest { test: target.test.clone(), at, action }),
            given: Given {
                expression: expression.clone(),
                during: during.clone(),
                bindings: bindings.clone(),
                seed: target.seed,
                ..Given::default()
            },
            seed: target.seed.unwrap_or(self.seed),
        };
        let documents = self.sources.documents(&target.program);
        let recipe = Recipe::new(documents, target.selection, question, Vec::new());
        let traced = &mut self.traced;
        let mut hear = |event: &Event| {
            if let Event::Output { line, traced: at } = event {
                wire::output("console", line);
                at.iter().for_each(|at| traced.clone_from(at));
            }
        };
        let work = self.session.run_heard(recipe, target.limits(), &mut hear);
        let mut work = std::pin::pin!(work);
        let finished = loop {
            let request = tokio::select! {
                finished = &mut work => break finished,
                request = self.requests.recv() => request.ok_or(CANCELLED)?,
            };
            let cancelled = request.arguments["requestId"].as_i64();
            match request.command.as_str() {
                "threads" => request.respond(Ok(threads())),
                "pause" if !is_travel => request.respond(Ok(Value::Null)),
                "pause" | "cancel" => {
                    request.respond(Ok(Value::Null));
                    if request.command == "pause" || cancelled == Some(self.current) {
                        return Err(CANCELLED.into());
                    }
                }
                "disconnect" | "terminate" => {
                    self.waiting.drain(..).for_each(|it| it.respond(Err(CANCELLED.into())));
                    self.waiting.push_back(request);
                    return Err(CANCELLED.into());
                }
                _ => self.waiting.push_back(request),
            }
        };
        finished.recipe.documents.iter().for_each(|document| self.sources.add(document));
        Ok(finished.answer)
    }
}

impl Target {
    fn limits(&self) -> Limits {
        let positive =
            |amount: Option<f64>, default| amount.filter(|&it| it > 0.0).unwrap_or(default);
        let time = Duration::try_from_secs_f64(positive(self.time_limit, Limits::SECONDS));
        let memory = positive(self.memory_limit, Limits::MEBIBYTES);
        Limits { time: time.unwrap_or(Duration::MAX), memory, is_background: false }
    }
}

/// However many threads do the work, a run has one order.
pub const THREAD: u32 = 1;

pub fn threads() -> Value {
    json!({ "threads": [{ "id": THREAD, "name": "run" }] })
}
