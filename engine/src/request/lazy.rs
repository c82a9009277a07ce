//! Languages that evaluate themselves, and the values of theirs that are computed as they're read.

use std::cell::Cell;

use analysis::Db;

use super::{Argument, Data, Engine, Error, ProbeSink, Request};

/// Takes the place of lowering, for a language that can't all be lowered.
pub trait Evaluator: Sync {
    /// A value that a probe sees but that isn't data is given as a `Layout::Function`: a type and a text.
    fn evaluate(
        &self,
        engine: &mut Engine,
        db: &dyn Db,
        request: &Request,
        sink: &mut dyn ProbeSink,
    ) -> Result<Outcome, Error>;

    /// Changes when, and only when, the code that the request reaches does.
    fn fingerprint(&self, db: &dyn Db, request: &Request) -> u64;

    /// As [`Engine::generate`].
    fn generate(
        &self,
        _db: &dyn Db,
        _focus: analysis::focus::Focus,
        given: &[Option<Argument>],
        _seed: u64,
    ) -> Vec<Option<Argument>> {
        given.to_vec()
    }
}

pub enum Outcome {
    Data(Data),
    Lazy(Box<dyn LazyValue>),
}

/// A value that may be infinite, or hold more than machine numbers. Reading it can fail, or never end.
pub trait LazyValue {
    /// In the language's notation.
    fn ty(&self) -> String;

    /// None for a scalar.
    fn axes(&self) -> Vec<Dimension>;

    /// As the language prints it. It may stop once it has passed `most_bytes`.
    fn text(&self, db: &dyn Db, most_bytes: usize) -> Result<String, Error>;

    /// How many positions of each axis are computed already, from the first on.
    fn preview_shape(&self) -> &[usize];

    fn is_preview_whole(&self) -> bool;

    /// The element at a row-major position in the preview, unless it failed or took too long.
    fn previewed(&self, position: usize) -> Option<Previewed>;

    /// Takes a position within bounds for each axis.
    fn element(&self, db: &dyn Db, index: &[Position]) -> Result<Element, Error>;

    /// Likewise, but gives nothing for an element that takes too long.
    fn glimpse(
        &self,
        db: &dyn Db,
        index: &[Position],
        patience: &Patience,
    ) -> Result<Option<Element>, Error>;
}

/// How many steps each of some elements may take. Each that runs out leaves fewer to those after
/// it, so that many endless ones cost little more than one.
#[derive(Clone)]
pub struct Patience(Cell<u64>);

impl Patience {
    const FEWEST_STEPS: u64 = 10_000;

    pub fn of_steps(steps: u64) -> Patience {
        Patience(steps.into())
    }

    pub(crate) fn steps(&self) -> u64 {
        self.0.get()
    }

    pub(crate) fn wear(&self) {
        self.0.set(Self::FEWEST_STEPS.max(self.steps() / 4));
    }
}

pub enum Previewed {
    Ordinal(Count),
    Boolean(bool),
    Function,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Count {
    Finite(u64),
    /// An ordinal, in Cantor normal form.
    Infinite(String),
}

/// One axis of an array that may be infinite.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dimension {
    pub extent: Count,
    /// Its positions, in runs that each can be counted along. Only the first few, if there are many.
    pub segments: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// The first position: `0`, `ω`, `ω*2`.
    pub base: String,
    /// `None` if it's endless.
    pub length: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// Among those of the axis.
    pub segment: usize,
    pub offset: u64,
}

pub struct Element {
    pub text: String,
    /// If it can be plotted.
    pub number: Option<f64>,
}

impl Dimension {
    pub fn finite(length: u64) -> Dimension {
        let segments = vec![Segment { base: "0".into(), length: Some(length) }];
        Dimension { extent: Count::Finite(length), segments }
    }
}
