//! Probes that the plain run lacks. They tell a [replay](compiler::replay) where it can stop, and what
//! the stack and its variables are there.

use std::ops::Range;

use analysis::focus::{Focus, Instance};
use analysis::{File, Span};
use compiler::ir::{Atom, Builder, Op};
use itertools::Itertools;

use super::Layout;

/// The key of the first mark. Those of other probes count from 0.
pub const FIRST_MARK: u32 = 1 << 31;

/// Which marks a lowering is to make.
#[derive(Clone, Copy, Debug)]
pub enum Marking {
    /// One wherever the selection has been evaluated. A lazy language also needs to know what a
    /// condition will mention.
    Selection { focus: Focus, condition: Option<File> },
    /// One at each step that a debugger takes.
    Steps,
    /// One after each fold whose operator or start isn't plainly lawful.
    Folds,
}

#[derive(Clone, Debug)]
pub struct Mark {
    pub kind: MarkKind,
    /// Innermost first, as far as the IR function that it's in. A lambda shares the frame of the
    /// function that it's written in, if that is its caller.
    pub frames: Vec<Frame>,
    /// How many calls are under way in that IR function, those of lambdas too.
    pub depth: usize,
}

#[derive(Clone, Debug)]
pub enum MarkKind {
    /// The selection's value, whose leaves come first, and those of its inputs that are data.
    Visit {
        value: Variable,
        inputs: Vec<Option<Variable>>,
    },
    Step,
    /// The program's own breakpoint.
    Break,
    /// No place to stop. The stack has changed.
    Stack,
    /// Its values are the length of the fold's array, and then the leaves of each part of a [`Trial`].
    Fold {
        span: Span,
        name: String,
        element: Layout,
    },
}

/// What a fold's operator is tried on, and what it gives. Each is an array with a row for each of
/// [`Self::NUDGES`] ways to move the floats a little, for each of [`Self::PLACES`] places in the
/// array. The first way leaves them as they are.
pub struct Trial<T> {
    pub start: T,
    /// Neighbours, with the last repeated if there are too few.
    pub elements: [T; 3],
    /// `a op b` and `b op c`.
    pub pairs: [T; 2],
    /// `(a op b) op c` and `a op (b op c)`.
    pub groupings: [T; 2],
    /// `start op a` and `c op start`.
    pub with_start: [T; 2],
}

impl<T> Trial<T> {
    pub const PLACES: usize = 8;
    pub const NUDGES: usize = 4;

    pub fn into_parts(self) -> Vec<T> {
        let pairs = [self.pairs, self.groupings, self.with_start].into_iter().flatten();
        [self.start].into_iter().chain(self.elements).chain(pairs).collect()
    }

    pub fn from_parts(parts: impl IntoIterator<Item = T>) -> Option<Self> {
        let [start, a, b, c, ab, bc, left, right, before, after] =
            parts.into_iter().collect_array()?;
        Some(Self {
            start,
            elements: [a, b, c],
            pairs: [ab, bc],
            groupings: [left, right],
            with_start: [before, after],
        })
    }
}

#[derive(Clone, Debug)]
pub struct Frame {
    /// Empty outside any definition.
    pub name: String,
    /// The definition.
    pub whole: Span,
    pub at: Span,
    /// Of the parametric modules around it, in a language that has them.
    pub instance: Option<Instance>,
    /// Those that are data, outermost first, and none that is shadowed.
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub layout: Layout,
    /// Among the values of its mark's probe.
    pub leaves: Range<usize>,
}

/// The values of a mark that is being made.
#[derive(Default)]
pub(crate) struct Shown(Vec<Atom>);

impl Shown {
    pub fn of(atoms: Vec<Atom>) -> Shown {
        Shown(atoms)
    }

    pub fn variable(&mut self, name: &str, layout: Layout, atoms: Vec<Atom>) -> Variable {
        let start = self.0.len();
        self.0.extend(atoms);
        Variable { name: name.into(), layout, leaves: start..self.0.len() }
    }

    pub fn emit(self, mark: Mark, marks: &mut Vec<Mark>, builder: &mut Builder) {
        builder.emit(Op::Probe { key: FIRST_MARK + marks.len() as u32, values: self.0 });
        marks.push(mark);
    }
}

/// Of the names that are in scope, outermost first, those that no later one hides.
pub(crate) fn unshadowed<'a, T>(names: impl Iterator<Item = (&'a str, T)>) -> Vec<(&'a str, T)> {
    let mut visible = names.collect_vec().into_iter().rev().unique_by(|it| it.0).collect_vec();
    visible.reverse();
    visible
}

/// Whether an expression has this name in it as a whole word.
pub(crate) fn mentions(text: &str, name: &str) -> bool {
    let is_inner = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(name).any(|(at, _)| {
        !text[..at].ends_with(is_inner) && !text[at + name.len()..].starts_with(is_inner)
    })
}
