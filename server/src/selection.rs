//! Evaluates or differentiates what the user selected, and words the answer for an editor.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use analysis::{Db, File, Input, Language, Span, Unit};
use engine::evaluate::{Argument, Data, Engine, Error, Gradient, Request, Subject};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::printing::{Printed, summary, value_summary};
use crate::{npy, report};

/// A value with more scalars than this is left out of an answer.
const MOST_SCALARS: usize = 10_000;
/// In bytes.
const LONGEST_TEXT: usize = 16_000;

#[derive(Serialize, Deserialize)]
pub struct Question {
    pub action: Action,
    pub bindings: BTreeMap<String, Binding>,
    pub seed: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Action {
    Evaluate,
    Differentiate,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = r#"a binding is an expression in a string, or {"file": PATH}"#)]
pub enum Binding {
    Expression(String),
    /// A `.npy` file, or one that holds an expression. The path starts from the source's folder.
    File {
        file: PathBuf,
    },
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub status: Status,
    /// The value, or the message.
    pub text: String,
    pub summary: String,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub ty: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<Vec<usize>>,
    /// The bytes that the selection was taken to mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<(u32, u32)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<MissingInput>,
    /// The selection's file and its imports.
    pub sources: Vec<PathBuf>,
    /// Whether the error is skald's fault.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub internal: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Ok,
    Error,
    Timeout,
}

#[derive(Serialize, Deserialize)]
pub struct MissingInput {
    name: String,
    #[serde(rename = "type")]
    ty: String,
}

impl Action {
    pub fn offered(differentiable: bool) -> impl Iterator<Item = Action> {
        std::iter::once(Action::Evaluate).chain(differentiable.then_some(Action::Differentiate))
    }
}

impl Answer {
    pub fn error(text: String) -> Answer {
        Answer { status: Status::Error, summary: summary(&text), text, ..Answer::default() }
    }
}

pub fn answer(engine: &mut Engine, db: &dyn Db, selection: Span, question: &Question) -> Answer {
    let file = selection.file;
    let unit = match analysis::support(file.language(db)).unit(db, file, selection.range) {
        Ok(unit) => unit,
        Err(reason) => return Answer::error(reason),
    };
    Answer {
        range: Some((unit.range.start().into(), unit.range.end().into())),
        sources: analysis::reachable_files(db, file).iter().map(|it| it.path(db).into()).collect(),
        ..answer_for_unit(engine, db, selection, &unit, question)
    }
}

fn answer_for_unit(
    engine: &mut Engine,
    db: &dyn Db,
    selection: Span,
    unit: &Unit,
    question: &Question,
) -> Answer {
    let missing = unit
        .inputs
        .iter()
        .filter(|input| !question.bindings.contains_key(&input.name))
        .collect_vec();
    if !missing.is_empty() {
        return lacking(&missing);
    }
    let arguments = unit
        .inputs
        .iter()
        .map(|it| argument(db, selection.file, &it.name, &question.bindings[&it.name]));
    let request = match arguments.try_collect() {
        Ok(arguments) => {
            Request { subject: Subject::Selection(selection), arguments, seed: question.seed }
        }
        Err(reason) => return Answer::error(reason),
    };
    let language = selection.file.language(db);
    let outcome = match question.action {
        Action::Evaluate => engine.evaluate(db, &request).map(|data| value(language, &data)),
        Action::Differentiate => {
            engine.differentiate(db, &request).map(|all| gradient(language, &unit.inputs, all))
        }
    };
    outcome.unwrap_or_else(|error| failure(db, error))
}

fn argument(db: &dyn Db, source: File, name: &str, binding: &Binding) -> Result<Argument, String> {
    let language = source.language(db);
    let path = match binding {
        Binding::File { file } => source.path(db).parent().unwrap_or(Path::new("")).join(file),
        Binding::Expression(text) => {
            return Ok(Argument::Source(db.scratch_file(
                format!("<input {name}>").as_ref(),
                language,
                text,
            )));
        }
    };
    let argument = if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy")) {
        npy::read(&path).map(Argument::Data).map_err(|error| format!("{error:#}"))
    } else {
        let file = db.file(&path, language);
        file.unreadable(db).clone().map_or(Ok(Argument::Source(file)), Err)
    };
    argument.map_err(|reason| format!("can't read `{name}` from {}: {reason}", path.display()))
}

fn lacking(inputs: &[&Input]) -> Answer {
    let names = inputs.iter().map(|input| format!("`{}` ({})", input.name, input.ty)).join(", ");
    let missing = inputs.iter().map(|it| MissingInput { name: it.name.clone(), ty: it.ty.clone() });
    Answer {
        missing: missing.collect(),
        ..Answer::error(format!("this needs a value for {names}"))
    }
}

fn value(language: Language, data: &Data) -> Answer {
    let printed = Printed { language, data };
    let text = printed.start(LONGEST_TEXT);
    Answer {
        summary: value_summary(&text),
        text,
        ty: Some(printed.ty()),
        value: json(data),
        shape: printed.shape(),
        ..Answer::default()
    }
}

/// One line for each input that has floating-point parts.
fn gradient(language: Language, inputs: &[Input], gradients: Vec<Gradient>) -> Answer {
    let parts = inputs.iter().zip(gradients).filter(|(_, gradient)| gradient.has_floats);
    let parts = parts.map(|(input, gradient)| (input.name.clone(), gradient.data)).collect_vec();
    let printed = || parts.iter().map(|(name, data)| (name, Printed { language, data }));
    let lines = printed()
        .map(|(name, it)| format!("{name} = {}", it.start(LONGEST_TEXT / parts.len())))
        .collect_vec();
    Answer {
        summary: value_summary(&lines.join(", ")),
        text: lines.join("\n"),
        ty: Some(printed().map(|(name, it)| format!("{name}: {}", it.ty())).join(", ")),
        value: json(&Data::record(parts)),
        ..Answer::default()
    }
}

fn json(data: &Data) -> Option<Value> {
    (data.size() <= MOST_SCALARS).then(|| data.part().to_json())
}

fn failure(db: &dyn Db, error: Error) -> Answer {
    match error {
        Error::Program(faults) => Answer {
            summary: summary(&faults[0].message),
            ..Answer::error(
                faults.iter().take(report::MOST_SHOWN).map(|it| report::plain(db, it)).join("\n\n"),
            )
        },
        Error::Internal(reason) => {
            Answer { internal: true, ..Answer::error(report::internal(&reason)) }
        }
    }
}
