//! Reading values without running any code. Whatever isn't computed yet is named as a [`Need`]: the
//! machine computes it, and asks again. So no depth of laziness costs native stack.

use std::borrow::Cow;
use std::rc::Rc;

use analysis::Span;
use analysis::heh::Ordinal;
use analysis::heh::hir::BindingId;
use analysis::heh::partition::listed;
use smallvec::smallvec;

use super::memo::{self, Slot};
use super::value::{Dense, Filter, Imap, Ordinals, Value};

/// The most elements of an array that is computed in full.
pub const MAX_ELEMENTS: u64 = 1 << 25;

pub type Step<T> = Result<T, Stop>;

pub enum Stop {
    Need(Need),
    Fault(Box<Fault>),
}

pub enum Need {
    /// The cell at a frame index.
    Cell(Rc<Imap>, Value),
    /// The test of one more element, in the stretch that starts here.
    Test(Rc<Filter>, Ordinal),
    /// Every element. This is only an offer to compiled code.
    Whole(Rc<Imap>),
}

pub enum Fault {
    /// With a place, if one is better than the expression in hand.
    Check(String, Option<Span>),
    Unfinished(BindingId),
    Limit(String),
    OutOfSteps,
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Fault(Box::new(fault))
    }
}

#[cold]
pub fn fail<T>(message: String) -> Step<T> {
    Err(Fault::Check(message, None).into())
}

/// The count of elements, if they may all be held at once.
pub fn holdable(shape: &[Ordinal]) -> Step<u64> {
    memo::count(shape).filter(|&count| count <= MAX_ELEMENTS).ok_or_else(|| {
        let shape = listed(shape);
        let message = format!("an array of shape {shape} has more than {MAX_ELEMENTS} elements, too many to compute in full");
        Fault::Limit(message).into()
    })
}

impl Value {
    /// Itself, or what a `letrec` name has come to stand for.
    #[inline]
    pub fn defined(&self) -> Step<Cow<'_, Value>> {
        match self {
            Value::Pending(pending) => match pending.value.borrow().0.clone() {
                Some(value) => Ok(Cow::Owned(value)),
                None => Err(Fault::Unfinished(pending.binding).into()),
            },
            _ => Ok(Cow::Borrowed(self)),
        }
    }

    /// Likewise, and the element of an imap of rank 0, which is the same thing.
    pub fn unwrapped(&self) -> Step<Value> {
        match &*self.defined()? {
            array @ Value::Imap(imap) if imap.shape.is_empty() => array.element(&[]),
            other => Ok(other.clone()),
        }
    }

    /// `what` names the value's part in a message.
    pub fn ordinal(&self, what: impl FnOnce() -> String) -> Step<Ordinal> {
        match self.unwrapped()? {
            Value::Ordinal(ordinal) => Ok(ordinal),
            other => fail(format!("{} must be an ordinal, but is {}", what(), other.described())),
        }
    }

    pub fn boolean(&self, what: &str) -> Step<bool> {
        match self.unwrapped()? {
            Value::Boolean(truth) => Ok(truth),
            other => fail(format!("{what} must be a boolean, but is {}", other.described())),
        }
    }

    pub fn function(&self, what: &str) -> Step<Value> {
        match self.unwrapped()? {
            function if function.is_function() => Ok(function),
            other => fail(format!("{what} must be a function, but is {}", other.described())),
        }
    }

    /// The entries of a finite vector of ordinals.
    pub fn ordinals(&self, what: &str) -> Step<Ordinals> {
        let vector = self.defined()?;
        if let Value::Single(n) = *vector {
            return Ok(smallvec![Ordinal::Finite(n)]);
        }
        if !matches!(vector.outline()[..], [Ordinal::Finite(_)]) {
            let found = vector.described();
            return fail(format!("{what} must be a finite vector of ordinals, but is {found}"));
        }
        let entry = |value: Value| match value {
            Value::Ordinal(ordinal) => Ok(ordinal),
            other => other.ordinal(|| format!("each entry of {what}")),
        };
        match vector.completed()? {
            Value::Dense(dense) => dense.values().map(entry).collect(),
            _ => unreachable!("a complete vector is dense"),
        }
    }

    /// The shape of a defined value, but that a filter's may lack its finite term.
    pub fn outline(&self) -> Ordinals {
        match self {
            Value::Single(_) => smallvec![Ordinal::ONE],
            Value::Dense(dense) => dense.shape.clone(),
            Value::Imap(imap) => imap.shape.clone(),
            Value::Filter(filter) => {
                smallvec![filter.length.get().unwrap_or(&filter.limit).clone()]
            }
            _ => Ordinals::new(),
        }
    }

    /// How many elements a defined value has, unless they are infinitely many.
    pub fn count(&self) -> Option<u64> {
        match self {
            Value::Imap(imap) => memo::count(&imap.shape),
            Value::Dense(dense) => Some(dense.count() as u64),
            _ => memo::count(&self.outline()),
        }
    }

    pub fn shape(&self) -> Step<Ordinals> {
        let array = self.defined()?;
        if let Value::Filter(filter) = &*array {
            length(filter)?;
        }
        Ok(array.outline())
    }

    /// The commonest selection, `i.[0]`: from a vector that is at hand, within its bounds.
    #[inline]
    pub fn entry(&self, position: u64) -> Option<Value> {
        match self {
            &Value::Single(n) if position == 0 => Some(Value::natural(n)),
            Value::Dense(dense) if matches!(dense.shape[..], [Ordinal::Finite(n)] if position < n) => {
                Some(dense.get(position as usize))
            }
            _ => None,
        }
    }

    /// Always a scalar.
    pub fn element(&self, mut index: &[Ordinal]) -> Step<Value> {
        let (mut array, mut place) = (self.defined()?, "array");
        loop {
            let imap = match &*array {
                &Value::Single(n) => {
                    return check_index(&[Ordinal::ONE], index, place).map(|()| Value::natural(n));
                }
                Value::Dense(dense) => {
                    return check_index(&dense.shape, index, place).map(|()| at(dense, index));
                }
                Value::Filter(filter) => {
                    check_index(std::slice::from_ref(length(filter)?), index, place)?;
                    return kept(filter, &index[0]);
                }
                Value::Imap(imap) => imap,
                _ => return check_index(&[], index, place).map(|()| array.into_owned()),
            };
            check_index(&imap.shape, index, place)?;
            if let Some(whole) = &*imap.whole.borrow() {
                return Ok(at(whole, index));
            }
            let (outer, inner) = index.split_at(imap.frame_rank);
            (array, index, place) = (Cow::Owned(cell(imap, outer)?), inner, "imap's cell");
        }
    }

    /// The element at a row-major position of a finite, defined array.
    pub fn nth(&self, position: u64) -> Step<Value> {
        match self {
            Value::Dense(dense) => Ok(dense.get(position as usize)),
            Value::Imap(imap) if imap.shape.len() == 1 => {
                self.element(&[Ordinal::Finite(position)])
            }
            _ => self.element(&memo::index_at(&self.outline(), position)),
        }
    }

    /// A finite value with every element computed: no imap, and nothing pending.
    pub fn completed(&self) -> Step<Value> {
        let array = self.unwrapped()?;
        let Value::Imap(imap) = &array else { return Ok(array) };
        if let Some(whole) = &*imap.whole.borrow() {
            return Ok(Value::Dense(whole.clone()));
        }
        let count = holdable(&imap.shape)?;
        if !imap.resists_compiling.get() {
            return Err(Stop::Need(Need::Whole(imap.clone())));
        }
        let done = imap.gathered.borrow().len() as u64;
        for position in done..count {
            let element = array.nth(position)?;
            imap.gathered.borrow_mut().push(element);
        }
        imap.finish(Dense::new(imap.shape.clone(), imap.gathered.take().into()));
        array.completed()
    }

    /// For a message.
    pub fn described(&self) -> String {
        match self {
            Value::Ordinal(ordinal) => ordinal.to_string(),
            Value::Boolean(truth) => truth.to_string(),
            Value::Closure(_) | Value::Partial(_) => "a function".into(),
            _ => format!("an array of shape {}", listed(self.outline())),
        }
    }
}

#[inline]
fn check_index(shape: &[Ordinal], index: &[Ordinal], place: &str) -> Step<()> {
    if shape.len() == index.len() && index.iter().zip(shape).all(|(entry, extent)| entry < extent) {
        return Ok(());
    }
    bad_index(shape, index, place)
}

#[cold]
fn bad_index(shape: &[Ordinal], index: &[Ordinal], place: &str) -> Step<()> {
    let fault =
        if shape.len() == index.len() { "is out of bounds" } else { "has the wrong length" };
    fail(format!("the index {} {fault} for an {place} of shape {}", listed(index), listed(shape)))
}

#[inline]
fn at(dense: &Dense, index: &[Ordinal]) -> Value {
    dense.get(memo::position(&dense.shape, index).expect("a dense array is small") as usize)
}

fn cell(imap: &Rc<Imap>, index: &[Ordinal]) -> Step<Value> {
    match imap.cells.borrow_mut().get(imap.frame(), index) {
        Slot::Known(cell) => Ok(cell),
        Slot::Vacant => Err(Stop::Need(Need::Cell(imap.clone(), Value::vector(index)))),
        Slot::Busy => fail(format!("a cycle: the element at {} needs itself", listed(index))),
    }
}

fn length(filter: &Rc<Filter>) -> Step<&Ordinal> {
    filter.length.get().ok_or_else(|| Stop::Need(Need::Test(filter.clone(), filter.limit.clone())))
}

fn kept(filter: &Rc<Filter>, index: &Ordinal) -> Step<Value> {
    let (start, offset) = index.split();
    let stretches = filter.stretches.borrow();
    let found = stretches.get(&start).and_then(|stretch| stretch.kept.get(offset as usize));
    found.cloned().ok_or_else(|| Stop::Need(Need::Test(filter.clone(), start)))
}
