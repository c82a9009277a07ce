//! What the commands on a selection are asked.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What is to be evaluated at a selection, and on which inputs. Every such command takes it.
#[derive(Clone, PartialEq, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Given {
    /// Text to evaluate in place of the selection.
    pub expression: Option<String>,
    pub bindings: Option<BTreeMap<String, Binding>>,
    /// Whether an input that nothing gives is asked for, rather than generated.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub ask: bool,
    /// For generated inputs.
    pub seed: Option<u64>,
    /// An expression in whose run the selection gets its values.
    pub during: Option<String>,
    /// Only the visits at which this holds count.
    #[serde(rename = "where")]
    pub condition: Option<String>,
    /// One of those, from 0, or from the end if it's negative.
    pub visit: Option<i64>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(untagged, expecting = r#"a binding is an expression in a string, or {"file": PATH}"#)]
pub enum Binding {
    Expression(String),
    /// The path starts from the source's folder.
    File {
        file: PathBuf,
    },
}

/// The request, or the details, of a command that has no fields of its own.
#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Plain {}

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct CurveRequest {
    pub input: Option<String>,
    pub from: Option<f64>,
    pub to: Option<f64>,
    pub points: Option<u32>,
    /// Whether a missing `from` or `to` follows the size of the input's own value.
    pub scaled: Option<bool>,
}

#[derive(Clone, PartialEq, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct DerivativeRequest {
    /// The inputs to differentiate for.
    pub with: Option<Vec<String>>,
    #[ts(optional, type = "1 | 2")]
    pub order: Option<u8>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct PerformanceRequest {
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub gradient: bool,
}

/// A question about another command, which is `skald.evaluate` by default.
#[derive(Clone, PartialEq, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct OnBehalf {
    pub command: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct TestRequest {
    pub id: String,
}
