//! Why a run stopped. Its kind is for programs to decide by, and its message only for people.

use super::{Location, Site};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// The parts of the message that its check marked with [`Failure::detail`], in order.
    pub details: Vec<String>,
    /// The failed check, and then the calls that led to it.
    pub stack: Vec<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FailureKind {
    /// A condition that the program itself states.
    Assertion,
    BadIndex,
    BadSlice,
    /// Bounds or a step that describe no sequence.
    BadRange,
    NegativeSize,
    /// Sizes that must agree, and don't.
    SizeMismatch,
    /// A value that doesn't have the shape that the program claims for it.
    BadCoercion,
    /// An array that can't be cut into the rows that are asked for.
    BadReshape,
    DivisionByZero,
    NegativeExponent,
    /// A part of the program that isn't written yet.
    Hole,
    /// No fault of the program's: the run doesn't reach what was selected.
    BranchNotTaken,
    OutOfMemory,
    OutOfStack,
    /// Any other stated limit.
    Limit,
    /// A check that its front end doesn't tell apart from others.
    Other,
}

impl Failure {
    /// ASCII's unit separator.
    const MARK: char = '\u{1f}';

    pub fn new(kind: FailureKind, message: impl AsRef<str>, site: &Site) -> Failure {
        let parts = message.as_ref().split(Self::MARK);
        let details = parts.clone().skip(1).step_by(2).map(String::from).collect();
        Failure { kind, message: parts.collect(), details, stack: site.locations().collect() }
    }

    /// Marks a part of a check's message, such as an index or a shape, for those who word the
    /// failure in their own way.
    pub fn detail(text: &str) -> String {
        format!("{0}{1}{0}", Self::MARK, text.replace(Self::MARK, ""))
    }
}

impl FailureKind {
    /// In the order of their declaration, as the IR's text spells them.
    pub(super) const NAMED: [(FailureKind, &str); 16] = [
        (Self::Assertion, "assertion"),
        (Self::BadIndex, "bad_index"),
        (Self::BadSlice, "bad_slice"),
        (Self::BadRange, "bad_range"),
        (Self::NegativeSize, "negative_size"),
        (Self::SizeMismatch, "size_mismatch"),
        (Self::BadCoercion, "bad_coercion"),
        (Self::BadReshape, "bad_reshape"),
        (Self::DivisionByZero, "division_by_zero"),
        (Self::NegativeExponent, "negative_exponent"),
        (Self::Hole, "hole"),
        (Self::BranchNotTaken, "branch_not_taken"),
        (Self::OutOfMemory, "out_of_memory"),
        (Self::OutOfStack, "out_of_stack"),
        (Self::Limit, "limit"),
        (Self::Other, "other"),
    ];

    pub(super) fn name(self) -> &'static str {
        Self::NAMED[self as usize].1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codegen::Cache;
    use crate::ir::{interpret, parse};

    #[test]
    fn each_kind_survives_printing_and_both_ways_of_running() {
        for (kind, name) in FailureKind::NAMED {
            let text = format!("fn main() {{ copy 1 after (assert false [] as {name}) }}");
            let program = parse(&parse(&text).unwrap().to_string()).unwrap();
            assert_eq!(interpret(&program, &[]).unwrap_err().kind, kind);
            assert_eq!(Cache::default().compile(program).unwrap().run(&[]).unwrap_err().kind, kind);
        }
    }
}
