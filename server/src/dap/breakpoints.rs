//! The client's breakpoints and exception filters.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};
use session::protocol::{Breakpoint, DebugAction, DebugOutcome, Location, Stops};

use super::adapter::Adapter;
use super::wire::{self, Outcome, Request};

pub struct Breakpoints {
    /// Each with its id.
    all: Vec<(u64, Breakpoint)>,
    last_id: u64,
    /// Whether some were set before there was a run to place them in.
    are_unplaced: bool,
    failures: bool,
    nans: bool,
}

#[derive(Deserialize)]
struct Set {
    source: Source,
    #[serde(default)]
    breakpoints: Vec<Wanted>,
}

#[derive(Deserialize)]
struct Source {
    path: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wanted {
    line: u32,
    column: Option<u32>,
    condition: Option<String>,
    hit_condition: Option<String>,
    log_message: Option<String>,
}

#[derive(Deserialize)]
struct Filters {
    filters: Vec<String>,
}

impl Default for Breakpoints {
    fn default() -> Self {
        Breakpoints {
            all: Vec::new(),
            last_id: 0,
            are_unplaced: false,
            failures: true,
            nans: false,
        }
    }
}

impl Breakpoints {
    pub fn set_filters(&mut self, request: &Request) -> Outcome {
        let Filters { filters } = request.arguments()?;
        [self.failures, self.nans] =
            ["failure", "nan"].map(|name| filters.iter().any(|it| it == name));
        Ok(Value::Null)
    }

    pub fn stops(&self) -> Stops {
        let breakpoints = self.all.iter().map(|(_, breakpoint)| breakpoint.clone()).collect();
        Stops { breakpoints, failures: self.failures, nans: self.nans }
    }

    /// Takes a position in [`stops`](Self::stops).
    pub fn id(&self, number: usize) -> Option<u64> {
        self.all.get(number).map(|(id, _)| *id)
    }
}

impl Adapter {
    pub async fn set_breakpoints(&mut self, request: &Request) -> Outcome {
        let Set { source, breakpoints: wanted } = request.arguments()?;
        let path = self.sources.read(&source.path)?;
        self.breakpoints.all.retain(|(_, breakpoint)| breakpoint.location.path != path);
        let (mut replies, mut added) = (Vec::new(), Vec::new());
        for Wanted { line, column, condition, hit_condition, log_message } in wanted {
            self.breakpoints.last_id += 1;
            let id = self.breakpoints.last_id;
            let Some(range) = self.sources.rest_of_line(&path, line, column) else {
                replies.push(
                    json!({ "id": id, "verified": false, "message": "there is no such line" }),
                );
                continue;
            };
            let [condition, hits, log] = [condition, hit_condition, log_message]
                .map(|text| text.filter(|text| !text.trim().is_empty()));
            let location = Location { path: path.clone(), range: range.into() };
            added.push((id, Breakpoint { location, condition, hits, log }));
            replies.push(json!({ "id": id, "verified": true, "line": line }));
        }
        self.breakpoints.are_unplaced |= self.target.is_none();
        for placed in self.placed(&added).await {
            replies
                .iter_mut()
                .filter(|it| it["id"] == placed["id"])
                .for_each(|it| it.clone_from(&placed));
        }
        self.breakpoints.all.extend(added);
        Ok(json!({ "breakpoints": replies }))
    }

    /// Tells the client what has become of those that it set before `launch`.
    pub async fn place_early_breakpoints(&mut self) {
        if std::mem::take(&mut self.breakpoints.are_unplaced) {
            for breakpoint in self.placed(&self.breakpoints.all.clone()).await {
                wire::event("breakpoint", json!({ "reason": "changed", "breakpoint": breakpoint }));
            }
        }
    }

    async fn placed(&mut self, breakpoints: &[(u64, Breakpoint)]) -> Vec<Value> {
        let (ids, asked): (Vec<u64>, Vec<_>) = breakpoints.iter().cloned().unzip();
        if asked.is_empty() {
            return Vec::new();
        }
        let Ok(DebugOutcome::Placed(places)) = self.outcome(DebugAction::Place(asked)).await else {
            return Vec::new();
        };
        let reply = |(id, place): (u64, Result<Location, String>)| {
            let is_placed = place.is_ok();
            let mut reply = match place {
                Ok(location) => self.sources.place(&location).unwrap_or_else(|| json!({})),
                Err(message) => json!({ "message": message, "reason": "failed" }),
            };
            (reply["id"], reply["verified"]) = (id.into(), is_placed.into());
            reply
        };
        ids.into_iter().zip(places).map(reply).collect()
    }
}
