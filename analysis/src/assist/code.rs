//! A program as the refactorings see it, in any language: flat lists of ranges, which nest as the
//! text does. Names come from [`crate::navigate`], and precedence from parsing the edited text.

use syntax::{TextRange, TextSize};

use crate::{File, Span};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    /// One for each definition, in source order.
    pub verdicts: Vec<Verdict>,
    /// Every expression.
    pub terms: Vec<Term>,
    pub regions: Vec<Region>,
    /// Each binding of one name to one expression.
    pub lets: Vec<Let>,
    pub spelling: Spelling,
}

/// What the checker makes of a definition. No refactoring may change it for the worse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub range: TextRange,
    /// All that its users can tell of it.
    pub signature: String,
    /// How many, those of the parser aside.
    pub errors: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Term {
    pub range: TextRange,
    /// With any parentheses around it.
    pub outer: TextRange,
    /// Its own, whatever its parts do.
    pub effect: Effect,
    /// For a literal whose type the context decides, that type.
    pub overloaded: Option<String>,
    /// What must precede anything that takes its place: `x = ` in the record `{x}`.
    pub label: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    #[default]
    None,
    /// It may fail, or never end.
    MayFail,
    /// Each evaluation may differ, as with random numbers.
    Varies,
}

/// An expression ahead of which a new binding can go, and out of which nothing may be moved: a
/// branch, the body of a function, a loop or a `let`, or the value of a `let`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// With any parentheses around it.
    pub range: TextRange,
    pub runs: Runs,
    /// Where a [`Spelling::statement`] can be put among others. Without that, it takes a
    /// [`Spelling::block`].
    pub joins: Option<TextSize>,
}

/// How often a region is evaluated, each time that the code around it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    Once,
    AtMostOnce,
    AnyNumber,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Let {
    pub name: TextRange,
    /// With any parentheses around it.
    pub value: TextRange,
    /// What, put after the value, gives it the type that the name is declared with: ` : f32`.
    pub ascription: Option<String>,
    /// What to delete to be rid of it, in order.
    pub removal: Vec<TextRange>,
    /// Whether the value is evaluated even if nothing uses it.
    pub is_strict: bool,
    /// Whether each use has a type of its own.
    pub is_generic: bool,
}

/// Templates, with `{name}`, `{value}` and `{body}` to fill in. A line break stays one only where
/// the code that it precedes starts a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spelling {
    /// `let {name} = {value}\n`
    pub statement: &'static str,
    /// `let {name} = {value}\nin {body}`
    pub block: &'static str,
    /// The punctuation that may precede code that still counts as starting its line.
    pub lead: &'static str,
    /// What makes a lambda of the expression after it: `λ{name}.`
    pub parameter: Option<&'static str>,
}

/// An expression that is to become a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extraction {
    pub file: File,
    pub range: TextRange,
    /// One that the file doesn't mention.
    pub name: String,
    /// Where each name that it uses but doesn't bind is bound.
    pub free: Vec<Span>,
}

/// A new function, but for its body, which follows on an indented line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// The start of the declaration that it goes before.
    pub at: TextSize,
    /// `def extracted (x: f32) : f32 =`
    pub heading: String,
    /// What takes the expression's place: `extracted x`.
    pub call: String,
}
