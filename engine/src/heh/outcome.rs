//! A run's result as the rest of the engine sees it: plain data, or a value that computes what is read.

use std::cell::RefCell;

use analysis::heh::Ordinal;
use analysis::{Db, Diagnostic, Span};
use compiler::ir::{self, FailureKind};

use super::access::{Fault, MAX_ELEMENTS, Step, fail, holdable};
use super::arrays::offset;
use super::machine::{Failed, Machine};
use super::preview::{self, Preview};
use super::value::{Ordinals, Value};
use crate::request::{
    Data, Dimension, Element, Error, Layout, LazyValue, Outcome, Patience, Position, Previewed,
    Segment, failed_check,
};

/// How many routines may be entered for a look at a value that nobody has asked for in full.
pub(super) const PREVIEW_STEPS: u64 = 3_000_000;
/// The most elements of such a value that are all computed.
const MAX_GLIMPSED: u64 = 1 << 16;
/// The most runs of positions that an axis lists.
const MAX_SEGMENTS: usize = 16;
/// The most axes of a result, each of which is a level of brackets.
const MAX_RANK: usize = 1000;

pub(super) struct Run {
    pub machine: Machine,
    /// Blamed for a failure that has no place of its own.
    pub whole: Span,
}

/// A value with as much of it computed as is printed.
pub(super) struct Shown {
    pub value: Value,
    pub preview: Preview,
}

struct Lazy {
    run: RefCell<Run>,
    shown: Shown,
}

pub(super) fn of(run: Run, shown: Shown) -> Outcome {
    match data(&shown.value) {
        Some(data) => Outcome::Data(data),
        None => Outcome::Lazy(Box::new(Lazy { run: run.into(), shown })),
    }
}

impl Run {
    /// Runs the program, and computes all of a finite result.
    pub fn result(
        &mut self,
        db: &dyn Db,
        data: Vec<Value>,
        may_stay_lazy: bool,
    ) -> Result<Shown, Error> {
        let value = self.machine.start(data).map_err(|failed| self.error(db, failed))?;
        let (value, shape) = self.demand(db, || Ok((value.unwrapped()?, value.shape()?)))?;
        if shape.len() > MAX_RANK {
            let message =
                format!("the result has {} axes, and at most {MAX_RANK} can be shown", shape.len());
            return Err(Diagnostic::error("limit", self.whole, message).into());
        }
        match rows(&shape) {
            Some(rows) if rows <= MAX_ELEMENTS || !may_stay_lazy => {
                let filled: Ordinals =
                    shape.iter().take_while(|it| !it.is_zero()).cloned().collect();
                let value =
                    self.demand(db, || holdable(&filled).and_then(|_| value.completed()))?;
                Ok(Shown { preview: Preview::whole(shape, &value), value })
            }
            _ => Ok(Shown { preview: Preview::start(self, db, shape, &value), value }),
        }
    }

    /// What a probe saw. Looking at it must not fail the run, or hold it up.
    pub fn glimpse(&mut self, db: &dyn Db, value: &Value) -> Data {
        let described =
            |ty, text| Data { layout: Layout::Function { ty, text }, leaves: Vec::new() };
        let shape = match self.briefly(|| value.shape()) {
            Ok(shape) if shape.len() <= MAX_RANK => shape,
            Ok(_) => return described("?".into(), "an array with too many axes to show".into()),
            Err(failed) => return described("?".into(), self.diagnostic(db, failed).message),
        };
        let is_small = rows(&shape).is_some_and(|rows| rows <= MAX_GLIMPSED);
        let preview = match is_small.then(|| self.briefly(|| value.completed())) {
            Some(Ok(whole)) if let Some(data) = data(&whole) => return data,
            Some(Ok(whole)) => Preview::whole(shape, &whole),
            _ => Preview::start(self, db, shape, value),
        };
        described(preview.ty(), preview.text(usize::MAX))
    }

    fn briefly<T>(&mut self, read: impl FnMut() -> Step<T>) -> Result<T, Failed> {
        self.within(&Patience::of_steps(PREVIEW_STEPS), read)
    }

    pub fn within<T>(
        &mut self,
        patience: &Patience,
        read: impl FnMut() -> Step<T>,
    ) -> Result<T, Failed> {
        self.machine.steps = patience.steps();
        let result = self.machine.demand(read);
        self.machine.steps = u64::MAX;
        if result.as_ref().is_err_and(|failed| kind_of(&failed.fault) == FailureKind::Limit) {
            patience.wear();
        }
        result
    }

    fn demand<T>(&mut self, db: &dyn Db, read: impl FnMut() -> Step<T>) -> Result<T, Error> {
        self.machine.demand(read).map_err(|failed| self.error(db, failed))
    }

    fn error(&self, db: &dyn Db, failed: Failed) -> Error {
        Error::Failed {
            kind: kind_of(&failed.fault),
            details: Vec::new(),
            diagnostic: Box::new(self.diagnostic(db, failed)),
        }
    }

    pub fn diagnostic(&self, db: &dyn Db, Failed { fault, mut stack }: Failed) -> Diagnostic {
        let kind = kind_of(&fault);
        let message = match fault {
            Fault::Check(message, place) => {
                stack.first_mut().into_iter().zip(place).for_each(|(first, place)| *first = place);
                message
            }
            Fault::Unfinished(name) => self.machine.program.hir[name].unfinished(),
            Fault::Limit(message) => message,
            Fault::OutOfSteps => "it takes too long to compute unasked".into(),
        };
        failed_check(db, kind, &message, stack, self.whole)
    }
}

fn kind_of(fault: &Fault) -> FailureKind {
    match fault {
        Fault::Limit(_) | Fault::OutOfSteps => FailureKind::Limit,
        Fault::Check(..) | Fault::Unfinished(_) => FailureKind::Other,
    }
}

/// How many elements or empty rows a finite shape prints.
fn rows(shape: &[Ordinal]) -> Option<u64> {
    let extents = shape.iter().map(Ordinal::finite).collect::<Option<Vec<_>>>()?;
    Some(extents.into_iter().take_while(|&extent| extent > 0).fold(1, u64::saturating_mul))
}

/// If it holds only booleans, or only natural numbers.
fn data(value: &Value) -> Option<Data> {
    let value = match value {
        &Value::Single(n) => {
            ir::Value::from_scalars(ir::Prim::I64, vec![1], Value::natural(n).to_scalar())
        }
        Value::Dense(dense) if dense.shape.len() <= u8::MAX.into() => {
            ir::Value::Array(dense.packed()?.array.clone())
        }
        _ => ir::Value::Scalar(value.to_scalar()?),
    };
    Some(value.into())
}

impl LazyValue for Lazy {
    fn ty(&self) -> String {
        self.shown.preview.ty()
    }

    fn axes(&self) -> Vec<Dimension> {
        let axis = |extent| {
            let segments = segments(extent).into_iter();
            let segments =
                segments.map(|(base, length)| Segment { base: base.to_string(), length });
            Dimension { extent: preview::count(extent), segments: segments.collect() }
        };
        self.shown.preview.shape.iter().map(axis).collect()
    }

    fn text(&self, _: &dyn Db, most_bytes: usize) -> Result<String, Error> {
        Ok(self.shown.preview.text(most_bytes))
    }

    fn preview_shape(&self) -> &[usize] {
        &self.shown.preview.corner
    }

    fn is_preview_whole(&self) -> bool {
        self.shown.preview.is_whole()
    }

    fn previewed(&self, position: usize) -> Option<Previewed> {
        self.shown.preview.element(position)
    }

    fn element(&self, db: &dyn Db, index: &[Position]) -> Result<Element, Error> {
        self.run.borrow_mut().demand(db, || self.read(index))
    }

    fn glimpse(
        &self,
        db: &dyn Db,
        index: &[Position],
        patience: &Patience,
    ) -> Result<Option<Element>, Error> {
        let mut run = self.run.borrow_mut();
        match run.within(patience, || self.read(index)) {
            Ok(element) => Ok(Some(element)),
            Err(Failed { fault: Fault::OutOfSteps, .. }) => Ok(None),
            Err(failed) => Err(run.error(db, failed)),
        }
    }
}

impl Lazy {
    fn read(&self, index: &[Position]) -> Step<Element> {
        let entry = |(extent, position): (&Ordinal, &Position)| match segments(extent)
            .get(position.segment)
        {
            Some((base, _)) => offset(base, position.offset.min(Ordinal::MAX_COEFFICIENT)),
            None => fail(format!("an axis of length {extent} has no such position")),
        };
        let index: Ordinals =
            self.shown.preview.shape.iter().zip(index).map(entry).collect::<Step<_>>()?;
        let element = self.shown.value.element(&index)?;
        let number = element.to_scalar().map(|scalar| scalar.bits() as f64);
        Ok(Element { text: preview::scalar_text(&element), number })
    }
}

/// Where the first stretches of an axis start and, for the last, its finite length.
fn segments(extent: &Ordinal) -> Vec<(Ordinal, Option<u64>)> {
    let (limit, rest) = extent.split();
    let starts =
        std::iter::successors(Some(Ordinal::ZERO), |start| start.plus(&Ordinal::omega()).ok());
    let last = (rest > 0 || limit.is_zero()).then(|| (limit.clone(), Some(rest)));
    let endless =
        starts.take_while(|start| *start < limit).take(MAX_SEGMENTS - usize::from(last.is_some()));
    endless.map(|start| (start, None)).chain(last).collect()
}
