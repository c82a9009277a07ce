//! Moving through the run, and telling the client where it has stopped.

use serde::Deserialize;
use serde_json::{Value, json};
use session::protocol::{
    DebugAction, DebugOutcome, Details, Motion, StackFrame, Status, Stop, StopReason, Stops,
};

use super::adapter::Adapter;
use super::target::THREAD;
use super::wire::{self, Outcome, Request};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    start_frame: Option<usize>,
    levels: Option<usize>,
}

impl Adapter {
    pub async fn start(&mut self) {
        let Some(target) = &self.target else { return };
        let stops_at_once = target.stop_on_entry && !target.no_debug;
        self.motion = Some(if stops_at_once { Motion::Back } else { Motion::Continue });
        self.place_early_breakpoints().await;
    }

    pub fn go(&mut self, motion: Motion) -> Outcome {
        self.stopped()?;
        self.motion = Some(motion);
        Ok(Value::Null)
    }

    pub fn stopped(&self) -> Result<&Stop, String> {
        self.stop.as_ref().ok_or_else(|| "the run isn't stopped anywhere".into())
    }

    pub async fn travel(&mut self, motion: Motion) {
        let Some(target) = &self.target else { return };
        let mut stops = if target.no_debug { Stops::default() } else { self.breakpoints.stops() };
        stops.nans |= target.stop_on_nan;
        let traced = self.traced.clone();
        let Ok(answer) = self.ask(DebugAction::Travel { motion, stops, traced }).await else {
            return self.interrupted().await;
        };
        match answer.details {
            Some(Details::Debugging(it)) => match it.outcome {
                DebugOutcome::Stopped(stop) => self.arrive(stop),
                _ => {
                    let is_ok = answer.status == Status::Ok;
                    wire::output(if is_ok { "stdout" } else { "stderr" }, &answer.text);
                    self.end(Some(u8::from(!is_ok)));
                }
            },
            _ => {
                wire::output("stderr", &answer.text);
                match self.stop {
                    Some(_) => announce(json!({ "reason": "pause", "text": answer.summary })),
                    None => self.end(Some(1)),
                }
            }
        }
    }

    /// A search has no position of its own, so the run is back where it last stopped.
    async fn interrupted(&mut self) {
        if self.waiting.iter().any(|it| matches!(&*it.command, "disconnect" | "terminate")) {
            return;
        }
        if self.stop.is_none() {
            let (stops, traced) = Default::default();
            match self.outcome(DebugAction::Travel { motion: Motion::Back, stops, traced }).await {
                Ok(DebugOutcome::Stopped(stop)) => self.stop = Some(stop),
                _ => return self.end(None),
            }
        }
        announce(json!({ "reason": "pause" }));
    }

    fn arrive(&mut self, stop: Stop) {
        let body = match &stop.reason {
            StopReason::Entry => json!({ "reason": "entry" }),
            StopReason::Step => json!({ "reason": "step" }),
            StopReason::Breakpoint(number) => {
                let ids = Vec::from_iter(number.and_then(|number| self.breakpoints.id(number)));
                json!({ "reason": "breakpoint", "hitBreakpointIds": ids })
            }
            StopReason::Failure(text) | StopReason::Nan(text) => {
                json!({ "reason": "exception", "description": text, "text": text })
            }
        };
        self.stop = Some(stop);
        self.containers.clear();
        announce(body);
    }

    pub fn end(&mut self, status: Option<u8>) {
        (self.target, self.stop) = (None, None);
        status.into_iter().for_each(|status| wire::event("exited", json!({ "exitCode": status })));
        wire::event("terminated", json!({}));
    }

    pub fn stack_trace(&self, request: &Request) -> Outcome {
        let Page { start_frame, levels } = request.arguments()?;
        let frames = &self.stopped()?.frames;
        let describe = |(frame, id): (&StackFrame, usize)| {
            let place = frame.location.as_ref().and_then(|location| self.sources.place(location));
            let mut reply = place
                .unwrap_or_else(|| json!({ "line": 0, "column": 0, "presentationHint": "subtle" }));
            (reply["id"], reply["name"]) = (id.into(), frame.name.as_str().into());
            reply
        };
        let page = frames.iter().zip(1..).skip(start_frame.unwrap_or(0));
        let page = page.take(levels.filter(|&levels| levels > 0).unwrap_or(usize::MAX));
        Ok(
            json!({ "stackFrames": page.map(describe).collect::<Value>(), "totalFrames": frames.len() }),
        )
    }

    pub fn exception_info(&self) -> Outcome {
        let (id, text) = match &self.stopped()?.reason {
            StopReason::Failure(text) => ("failure", text),
            StopReason::Nan(text) => ("nan", text),
            _ => return Err("the run isn't stopped at a failure or a NaN".into()),
        };
        Ok(json!({ "exceptionId": id, "description": text, "breakMode": "always" }))
    }
}

fn announce(mut body: Value) {
    (body["threadId"], body["allThreadsStopped"]) = (THREAD.into(), true.into());
    wire::event("stopped", body);
}
