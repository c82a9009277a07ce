//! Scopes, variables and expressions at a stop. Setting a loop's index goes to that iteration.

use serde::Deserialize;
use serde_json::{Value, json};
use session::protocol::{DebugAction, DebugOutcome, FrameLoop, Motion, Shown, StackFrame};

use super::adapter::Adapter;
use super::wire::{Outcome, Request};

/// For a client that asks for all of an array at once.
const LONGEST_PAGE: usize = 10_000;

/// What a `variablesReference` stands for, in the frame with this number.
#[derive(Clone)]
pub enum Container {
    Variables(usize),
    Loops(usize),
    Value { frame: usize, expression: String, route: Vec<usize>, is_array: bool },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InFrame {
    frame_id: Option<usize>,
    #[serde(default)]
    expression: String,
    context: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InContainer {
    variables_reference: usize,
    filter: Option<String>,
    start: Option<usize>,
    count: Option<usize>,
    #[serde(default)]
    name: String,
    #[serde(default)]
    value: String,
}

impl Container {
    fn frame(&self) -> usize {
        let (Self::Variables(frame) | Self::Loops(frame) | Self::Value { frame, .. }) = self;
        *frame
    }
}

impl Adapter {
    pub fn scopes(&mut self, request: &Request) -> Outcome {
        let (number, frame) = self.frame(request.arguments::<InFrame>()?.frame_id)?;
        let loops = (!frame.loops.is_empty()).then_some(("Loops", Container::Loops(number)));
        let scopes = [("Variables", Container::Variables(number))].into_iter().chain(loops);
        let scope = |(name, container)| json!({ "name": name, "variablesReference": self.reference(container), "expensive": false });
        Ok(json!({ "scopes": scopes.map(scope).collect::<Value>() }))
    }

    pub async fn variables(&mut self, request: &Request) -> Outcome {
        let InContainer { variables_reference, filter, start, count, .. } = request.arguments()?;
        let container = self.container(variables_reference)?;
        let is_array = matches!(container, Container::Value { is_array: true, .. });
        let variables: Vec<Value> = match container {
            _ if filter.is_some_and(|filter| (filter == "indexed") != is_array) => Vec::new(),
            Container::Loops(frame) => {
                let variable = |FrameLoop { name, index, count, .. }: &FrameLoop| {
                    let ty = count.map(|count| format!("one of {count}")).unwrap_or_default();
                    json!({ "name": name, "value": index.to_string(), "type": ty, "variablesReference": 0 })
                };
                self.stopped()?.frames[frame].loops.iter().map(variable).collect()
            }
            Container::Variables(frame) => {
                let all = self.values(DebugAction::Variables { frame }).await?.into_iter();
                let variable = |shown: Shown| {
                    let mut variable =
                        self.described(&shown, "value", frame, &shown.name, Vec::new());
                    variable["evaluateName"] = shown.name.into();
                    variable
                };
                all.map(variable).collect()
            }
            Container::Value { frame, expression, route, .. } => {
                let (start, count) =
                    (start.unwrap_or(0), count.filter(|&it| it > 0).unwrap_or(LONGEST_PAGE));
                let (text, way) = (expression.clone(), route.clone());
                let page = DebugAction::Parts { frame, expression: text, route: way, start, count };
                let parts = self.values(page).await?.into_iter().zip(start..);
                let variable = |(shown, at)| {
                    self.described(
                        &shown,
                        "value",
                        frame,
                        &expression,
                        [&route[..], &[at]].concat(),
                    )
                };
                parts.map(variable).collect()
            }
        };
        Ok(json!({ "variables": variables }))
    }

    pub async fn evaluate(&mut self, request: &Request) -> Outcome {
        let InFrame { frame_id, expression, context } = request.arguments()?;
        let (frame, _) = self.frame(frame_id)?;
        if let Some((name, index)) = expression.split_once('=')
            && context.as_deref() == Some("repl")
            && let Ok(index) = self.go_to_turn(frame, name.trim(), index)
        {
            return Ok(json!({ "result": index.to_string(), "variablesReference": 0 }));
        }
        let values = self.values(DebugAction::Evaluate { frame, expression }).await?;
        let shown = values.first().ok_or("the expression has no value")?;
        Ok(self.described(shown, "result", frame, &shown.name, Vec::new()))
    }

    pub fn set_variable(&mut self, request: &Request) -> Outcome {
        let InContainer { variables_reference, name, value, .. } = request.arguments()?;
        let frame = self.container(variables_reference)?.frame();
        Ok(json!({ "value": self.go_to_turn(frame, &name, &value)?.to_string() }))
    }

    /// What the language server's `skald.variable` needs, to find the variables of a container.
    pub fn position(&self, request: &Request) -> Outcome {
        let container = self.container(request.arguments::<InContainer>()?.variables_reference)?;
        Ok(json!({ "at": self.stopped()?.at, "frame": container.frame() }))
    }

    /// The loop is the innermost of that name, in this frame or a caller's.
    fn go_to_turn(&mut self, frame: usize, name: &str, index: &str) -> Result<i64, String> {
        let mut loops = self.stopped()?.frames[frame..].iter().flat_map(|it| it.loops.iter().rev());
        let named = loops.find(|it| it.name == name);
        let &FrameLoop { level, count, .. } = named.ok_or(
            "values never change: only a loop's index can be set, to go to that iteration",
        )?;
        let index =
            index.trim().parse().ok().filter(|it| (0..count.unwrap_or(i64::MAX)).contains(it));
        let index = index.ok_or_else(|| match count {
            Some(count) => format!("`{name}` goes from 0 to {}", count - 1),
            None => format!("`{name}` is a whole number from 0"),
        })?;
        self.motion = Some(Motion::Turn { level, index });
        Ok(index)
    }

    async fn values(&mut self, action: DebugAction) -> Result<Vec<Shown>, String> {
        match self.outcome(action).await? {
            DebugOutcome::Values(values) => Ok(values),
            _ => Ok(Vec::new()),
        }
    }

    /// A variable and the result of an expression differ only in the `field` for their text.
    fn described(
        &mut self,
        shown: &Shown,
        field: &str,
        frame: usize,
        expression: &str,
        route: Vec<usize>,
    ) -> Value {
        let Shown { name, text, ty, parts, is_array } = shown;
        let mut reply = json!({ field: text, "variablesReference": 0 });
        if field == "value" {
            reply["name"] = name.as_str().into();
        }
        ty.iter().for_each(|ty| reply["type"] = ty.as_str().into());
        if *parts > 0 {
            let whole = Container::Value {
                frame,
                expression: expression.into(),
                route,
                is_array: *is_array,
            };
            reply["variablesReference"] = self.reference(whole).into();
            let count = if *is_array { "indexedVariables" } else { "namedVariables" };
            reply[count] = (*parts).min(i32::MAX as usize).into();
        }
        reply
    }

    fn frame(&self, id: Option<usize>) -> Result<(usize, &StackFrame), String> {
        let number = id.unwrap_or(1).wrapping_sub(1);
        Ok((number, self.stopped()?.frames.get(number).ok_or("there is no such frame")?))
    }

    fn reference(&mut self, container: Container) -> usize {
        self.containers.push(container);
        self.containers.len()
    }

    fn container(&self, reference: usize) -> Result<Container, String> {
        let container = self.containers.get(reference.wrapping_sub(1)).cloned();
        container.ok_or_else(|| "that variable is from an earlier stop".into())
    }
}
