//! What each command on a selection adds to its answer.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{
    ByteRange, Cells, Debugging, Description, Entered, Envelope, Float, Histogram, Location,
    Locator, Pixels, Plain, Profile, Timing,
};

/// Takes the kinds of details that name no place, and then those that do.
macro_rules! details {
    ($($plain:ident),*; $($placed:ident<$place:ident>),*) => {
        #[derive(Clone, Serialize, Deserialize)]
        #[serde(tag = "details")]
        pub enum Details<L = Location, R = ByteRange> {
            $($plain($plain),)*
            $($placed($placed<$place>),)*
        }

        impl Details {
            pub(super) fn located<T: Locator>(self, locator: &T) -> Details<T::Location, T::Range> {
                match self {
                    $(Details::$plain(details) => Details::$plain(details),)*
                    $(Details::$placed(details) => Details::$placed(details.located(locator)),)*
                }
            }
        }

        $(details!(@from $plain);)*
        $(details!(@from $placed);)*
    };
    (@from $kind:ident) => {
        impl From<$kind> for Details {
            fn from(details: $kind) -> Self {
                Details::$kind(details)
            }
        }
    };
}

details!(
    Plain, Evaluation, Curve, Derivatives, GradientCheck, Timing, TestRun, Fingerprint,
    Description, Cells, Envelope, Histogram, Pixels, Entered, Debugging;
    NanSearch<L>, NormalForm<L>, Profile<L>, TestList<R>
);

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Evaluation {
    /// False in a branch not taken, and otherwise absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reached: Option<bool>,
    /// Inside a lambda or a loop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iterations: Option<Iterations>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Iterations {
    pub first: Vec<Iteration>,
    pub rest: u64,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Iteration {
    pub text: String,
    #[serde(rename = "type")]
    pub ty: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "unknown")]
    pub value: Option<Value>,
    pub handle: String,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Curve {
    pub input: String,
    pub x: Vec<f64>,
    pub y: Vec<Float>,
    pub derivative: Vec<Float>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Derivatives {
    pub kind: DerivativeKind,
    pub mode: Mode,
    /// One for each input.
    pub parts: Vec<DerivativePart>,
    /// A handle to all of a Jacobian or a Hessian, as one array of rank 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<String>,
    /// What its rows and its columns are, even if it's too large to be made.
    pub rows: Vec<Band>,
    pub columns: Vec<Band>,
}

/// Neighbouring rows or columns, which are the elements of one array.
#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Band {
    /// With `[]` for each axis: `p.weights[][]`.
    pub name: String,
    pub shape: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum DerivativeKind {
    Gradient,
    Jacobian,
    Hessian,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Forward,
    Reverse,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct DerivativePart {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub summary: String,
    pub handle: String,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct GradientCheck {
    pub agrees: bool,
    /// False if the differences can't tell. Then `agrees` is false too.
    pub conclusive: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worst: Option<Comparison>,
}

/// One element of a gradient, beside its central difference.
#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Comparison {
    pub input: String,
    pub path: String,
    pub index: Vec<usize>,
    pub derivative: Float,
    pub difference: Float,
    pub error: Float,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(concrete(L = Location))]
pub struct NanSearch<L = Location> {
    /// Whether all that was searched is finite.
    pub finite: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub found: Option<Culprit<L>>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(concrete(L = Location))]
pub struct Culprit<L = Location> {
    pub location: L,
    pub pass: Pass,
    pub operation: String,
    pub operands: Vec<String>,
    /// The adjoint or tangent that the operation's slope multiplied.
    pub seed: Option<Float>,
    pub result: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Pass {
    Forward,
    Backward,
}

/// Lines are those of the answer's text, from 0.
#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(concrete(L = Location))]
pub struct NormalForm<L = Location> {
    pub links: Vec<Link<L>>,
    pub loops: Vec<LoopRemark<L>>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(concrete(L = Location))]
pub struct Link<L = Location> {
    pub line: usize,
    pub location: L,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(concrete(L = Location))]
pub struct LoopRemark<L = Location> {
    pub line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub location: Option<L>,
    pub text: String,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(concrete(R = ByteRange))]
pub struct TestList<R = ByteRange> {
    pub tests: Vec<Test<R>>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(concrete(R = ByteRange))]
pub struct Test<R = ByteRange> {
    pub id: String,
    pub entry: String,
    pub label: String,
    pub range: R,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct TestRun {
    pub verdict: TestVerdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum TestVerdict {
    Passed,
    Failed,
    Skipped,
}

/// The worst element of the first result that differs from what a test expects.
#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Difference {
    /// Counts from 0.
    pub result: usize,
    /// Empty for a scalar, and where the types differ.
    pub index: Vec<usize>,
    pub expected: String,
    pub actual: String,
    /// How many of that result's `elements` differ. Both are 0 where the types do.
    pub differing: usize,
    pub elements: usize,
}

/// As [`engine::Fingerprint`].
#[derive(Clone, PartialEq, Copy, Serialize, Deserialize, TS)]
pub struct Fingerprint {
    pub meaning: u64,
    pub places: u64,
}

impl NanSearch {
    fn located<T: Locator>(self, locator: &T) -> NanSearch<T::Location> {
        let culprit = |Culprit { location, pass, operation, operands, seed, result }| {
            let location = locator.location(&location)?;
            Some(Culprit { location, pass, operation, operands, seed, result })
        };
        NanSearch { finite: self.finite, found: self.found.and_then(culprit) }
    }
}

impl NormalForm {
    fn located<T: Locator>(self, locator: &T) -> NormalForm<T::Location> {
        let link =
            |Link { line, location }| Some(Link { line, location: locator.location(&location)? });
        let remark = |LoopRemark { line, location, text }| LoopRemark {
            line,
            location: location.and_then(|location| locator.location(&location)),
            text,
        };
        NormalForm {
            links: self.links.into_iter().filter_map(link).collect(),
            loops: self.loops.into_iter().map(remark).collect(),
        }
    }
}

impl TestList {
    fn located<T: Locator>(self, locator: &T) -> TestList<T::Range> {
        let test = |Test { id, entry, label, range }| Test {
            id,
            entry,
            label,
            range: locator.range(range),
        };
        TestList { tests: self.tests.into_iter().map(test).collect() }
    }
}
