//! A selection together with how much of the code around it is in force, and what a language can
//! tell of the call that it stands in.

use syntax::TextRange;

use crate::Span;
use crate::futhark::modules::Env;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Focus {
    pub span: Span,
    pub reach: Reach,
    pub instance: Instance,
    /// An expression to evaluate in place of the selection, inside the module there. Only for a
    /// place that [`is_in_module`](crate::LanguageSupport::is_in_module).
    pub typed: Option<crate::File>,
}

/// How much of the enclosing definition runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The selection and the `let`s that it needs. Every other name that it uses is an input.
    Alone,
    /// The branches and patterns above it too. It's still one function of its inputs, among which
    /// are the variables of any lambda or loop around it.
    Guarded,
    /// The lambdas and loops around it too. If it varies in those, a probe gives its values.
    InPlace,
    /// All of the definition, with a probe on each parameter and `let`.
    Call,
}

/// One application of the parametric modules around a selection. By default, its own file's first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instance(pub(crate) Env);

impl From<Env> for Instance {
    fn from(env: Env) -> Instance {
        Instance(env)
    }
}

/// An instance, and how to tell the user of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Applied {
    pub instance: Instance,
    /// The binding that would choose another.
    pub name: String,
    /// As source: `linear f64`.
    pub text: String,
    /// Where it is applied.
    pub file: crate::File,
    pub chosen_by: ChosenBy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChosenBy {
    Binding,
    Comment,
    Workspace,
    Default,
}

/// Where to look for an instance, in this order.
pub struct InstanceSources<'a> {
    /// The user's binding of a name.
    pub named: &'a dyn Fn(&str) -> Option<String>,
    /// That of an example call.
    pub example: Option<Instance>,
    /// The workspace's files that have a word in them.
    pub mentioning: &'a dyn Fn(&str) -> Vec<crate::File>,
}

/// The definition around a selection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enclosing {
    pub name: String,
    pub range: TextRange,
    /// For each input of the selection, which of the definition's arguments holds it, if any does.
    pub parameters: Vec<Option<Parameter>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub position: usize,
    /// For a name inside a pattern: the source to put before and after the argument, to get at it.
    pub projection: Option<(String, String)>,
}

/// A call of a definition, as the user wrote it in a comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example {
    pub arguments: Vec<String>,
    pub instance: Option<Instance>,
}

impl Focus {
    pub fn new(span: Span, reach: Reach) -> Focus {
        Focus { span, reach, instance: Instance::default(), typed: None }
    }
}

impl From<Span> for Focus {
    fn from(span: Span) -> Focus {
        Focus::new(span, Reach::Alone)
    }
}

impl Default for Instance {
    fn default() -> Self {
        Instance(Env::ROOT)
    }
}

impl Parameter {
    /// The source of this input, given that of its argument.
    pub fn in_argument(&self, argument: &str) -> String {
        match &self.projection {
            Some((before, after)) => format!("{before}{argument}{after}"),
            None => argument.into(),
        }
    }
}
