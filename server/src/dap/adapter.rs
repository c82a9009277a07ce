//! The adapter's state, and the table of its requests.

use std::collections::VecDeque;

use serde_json::{Value, json};
use session::protocol::{Motion, Position, Stop};
use session::worker::Session;
use tokio::sync::mpsc;

use super::breakpoints::Breakpoints;
use super::sources::Sources;
use super::target::{Target, threads};
use super::variables::Container;
use super::wire::{self, Outcome, Request};

pub struct Adapter {
    pub session: Session,
    pub seed: u64,
    pub requests: mpsc::UnboundedReceiver<Request>,
    /// Those that came while a worker was busy.
    pub waiting: VecDeque<Request>,
    /// The number of the request that is being served.
    pub current: i64,
    pub sources: Sources,
    pub target: Option<Target>,
    pub breakpoints: Breakpoints,
    pub stop: Option<Stop>,
    /// The last trace that the client has seen.
    pub traced: Position,
    /// By reference, from 1. They last until the run moves.
    pub containers: Vec<Container>,
    /// To be made once the request that asks for it has its response.
    pub motion: Option<Motion>,
    is_configured: bool,
}

impl Adapter {
    pub fn new(threads: Option<usize>, seed: u64) -> Adapter {
        Adapter {
            session: Session::new(threads),
            seed,
            requests: wire::requests(),
            waiting: VecDeque::new(),
            current: 0,
            sources: Sources::default(),
            target: None,
            breakpoints: Breakpoints::default(),
            stop: None,
            traced: Position::new(),
            containers: Vec::new(),
            motion: None,
            is_configured: false,
        }
    }

    pub async fn serve(mut self) {
        loop {
            let request = match self.waiting.pop_front() {
                Some(request) => Some(request),
                None => self.requests.recv().await,
            };
            let Some(request) = request else { return };
            self.current = request.seq;
            let outcome = self.answer(&request).await;
            request.respond(outcome.map(|body| if body.is_null() { json!({}) } else { body }));
            match request.command.as_str() {
                "initialize" => wire::event("initialized", json!({})),
                "launch" | "configurationDone" if self.is_configured && self.stop.is_none() => {
                    self.start().await;
                }
                "terminate" => self.end(None),
                "disconnect" => return,
                _ => {}
            }
            if let Some(motion) = self.motion.take() {
                self.travel(motion).await;
            }
        }
    }

    async fn answer(&mut self, request: &Request) -> Outcome {
        match request.command.as_str() {
            "initialize" => {
                self.sources.counting = request.arguments()?;
                Ok(capabilities())
            }
            "launch" => self.launch(request).await,
            "configurationDone" => {
                self.is_configured = true;
                Ok(Value::Null)
            }
            "setBreakpoints" => self.set_breakpoints(request).await,
            "setExceptionBreakpoints" => self.breakpoints.set_filters(request),
            "threads" => Ok(threads()),
            "continue" => self.go(Motion::Continue),
            "reverseContinue" => self.go(Motion::ReverseContinue),
            "next" => self.go(Motion::Over),
            "stepIn" => self.go(Motion::In),
            "stepOut" => self.go(Motion::Out),
            "stepBack" => self.go(Motion::Back),
            "stackTrace" => self.stack_trace(request),
            "exceptionInfo" => self.exception_info(),
            "scopes" => self.scopes(request),
            "variables" => self.variables(request).await,
            "setVariable" => self.set_variable(request),
            "skaldPosition" => self.position(request),
            "evaluate" => self.evaluate(request).await,
            "pause" | "cancel" | "terminate" | "disconnect" => Ok(Value::Null),
            other => Err(format!("skald has no `{other}` request")),
        }
    }
}

fn capabilities() -> Value {
    json!({
        "supportsConfigurationDoneRequest": true,
        "supportsConditionalBreakpoints": true,
        "supportsHitConditionalBreakpoints": true,
        "supportsLogPoints": true,
        "supportsEvaluateForHovers": true,
        "supportsStepBack": true,
        "supportsSetVariable": true,
        "supportsExceptionInfoRequest": true,
        "supportsTerminateRequest": true,
        "supportsCancelRequest": true,
        "exceptionBreakpointFilters": [
            { "filter": "failure", "label": "Failed checks", "default": true },
            { "filter": "nan", "label": "NaNs and overflows", "default": false },
        ],
    })
}
