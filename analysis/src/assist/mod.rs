//! What helps while writing: the part of the language interface, and the features built on it.

use syntax::{TextRange, TextSize};

use crate::{Db, File};

pub trait Assistance {
    /// The name or smallest expression at an offset.
    fn describe(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Description>;

    fn completions(&self, db: &dyn Db, file: File, offset: TextSize) -> Vec<Completion>;
}

/// What hover shows. Types are in the language's own notation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    pub range: TextRange,
    /// Source-like text: `ys: [n + n]f32`, or a bare type. Types are as instantiated here.
    pub signature: String,
    /// Present for arrays.
    pub shape: Option<Shape>,
    /// Markdown.
    pub documentation: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The known leading extents, such as `n` and `m + 1`.
    pub extents: Vec<String>,
    /// The name of any further axes, for a shape-polymorphic array.
    pub rest: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// What the user types to find it, such as `transpose`.
    pub label: String,
    /// What takes the place of `range`, such as `⍉`.
    pub text: String,
    pub range: TextRange,
    pub ty: String,
    pub documentation: Option<String>,
}

impl std::fmt::Display for Shape {
    /// `rank 2, n × (m + 1)`.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let alone = self.extents.len() == 1 && self.rest.is_none();
        let extents = self.extents.iter().map(|extent| match extent.contains(' ') && !alone {
            true => format!("({extent})"),
            false => extent.clone(),
        });
        let axes: Vec<String> =
            extents.chain(self.rest.iter().map(|rest| format!("…{rest}"))).collect();
        let bound = if self.rest.is_some() { " or more" } else { "" };
        write!(f, "rank {}{bound}, {}", self.extents.len(), axes.join(" × "))
    }
}
