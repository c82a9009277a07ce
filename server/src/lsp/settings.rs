//! The `skald` section of the user's settings: the initialisation options, under whatever the client
//! has said since.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

pub const SECTION: &str = "skald";

const SWITCHES: [&str; 4] =
    ["inlayHints.bindings", "inlayHints.parameters", "inlayHints.pipelines", "evaluateComments"];
const C_COMPILER: &str = "cCompiler";
const AMOUNTS: [&str; 3] = ["timeLimit", "backgroundTimeLimit", "memoryLimit"];

#[derive(Clone, Default, PartialEq)]
pub struct Settings(Arc<Value>);

impl Settings {
    /// The setting with a name such as `inlayHints.bindings`, if it's given and makes sense.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        T::deserialize(find(&self.0, name)?).ok()
    }

    /// What `sent` leaves out keeps its value, and `null` restores a default.
    pub fn with(&self, sent: &Value) -> Self {
        let mut all = Value::clone(&self.0);
        if sent.is_object() {
            merge(&mut all, sent);
        }
        Self(Arc::new(all))
    }
}

/// Clients differ on whether they send the section, or an object that holds it.
pub fn section(sent: &Value) -> &Value {
    sent.get(SECTION).unwrap_or(sent)
}

/// Whether the initialisation options let code run unasked. Later settings have no say, as they may
/// come from the folder's own files.
pub fn grants_trust(options: &Value) -> bool {
    let mut said = [options, section(options)].into_iter().filter_map(|it| it.get("trusted"));
    said.all(|trusted| trusted == true)
}

/// The program that the initialisation options name as the C compiler. Later settings have no say, for
/// the same reason.
pub fn c_compiler(options: &Value) -> Option<&str> {
    find(section(options), C_COMPILER)?.as_str()
}

/// What to tell the user about the values that make no sense.
pub fn problems(sent: &Value) -> Vec<String> {
    let check = |name: &str, wanted: &str, fits: fn(&Value) -> bool| {
        let value = find(sent, name).filter(|value| !fits(value))?;
        Some(format!("the setting `{SECTION}.{name}` should be {wanted}, but is {value}"))
    };
    let is_amount = |value: &Value| value.as_f64().is_some_and(|amount| amount > 0.0);
    let switches = SWITCHES.map(|name| check(name, "true or false", Value::is_boolean));
    let amounts = AMOUNTS.map(|name| check(name, "a positive number", is_amount));
    let compiler = check(C_COMPILER, "a program's name or path, or \"none\"", Value::is_string);
    switches.into_iter().chain(amounts).chain([compiler]).flatten().collect()
}

fn find<'a>(all: &'a Value, name: &str) -> Option<&'a Value> {
    name.split('.').try_fold(all, |within, part| within.get(part)).filter(|it| !it.is_null())
}

fn merge(old: &mut Value, new: &Value) {
    match (old.as_object_mut(), new.as_object()) {
        (Some(old), Some(new)) => {
            for (name, value) in new {
                merge(old.entry(name).or_insert(Value::Null), value);
            }
        }
        _ => *old = new.clone(),
    }
}
