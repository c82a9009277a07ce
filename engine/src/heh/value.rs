//! Heh's values at run time. Each is two words, and an array is shared, with what it remembers.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::rc::{Rc, Weak};

use analysis::heh::Ordinal;
use analysis::heh::hir::BindingId;
use analysis::heh::partition::Block;
use compiler::ir::{self, Prim, Scalar};
use smallvec::SmallVec;

use super::code::{Address, RoutineId};
use super::memo::Memo;

/// A shape or an index.
pub type Ordinals = SmallVec<[Ordinal; 3]>;

#[derive(Clone)]
pub enum Value {
    Ordinal(Ordinal),
    Boolean(bool),
    Closure(Rc<Closure>),
    Partial(Rc<Partial>),
    /// A vector of one natural number. That's a stream's index, which so needs no allocation.
    Single(u64),
    Dense(Rc<Dense>),
    Imap(Rc<Imap>),
    Filter(Rc<Filter>),
    /// A `letrec` name as its own right-hand side sees it.
    Pending(Rc<Pending>),
}

/// Directly nested lambdas are one closure, of several parameters.
pub struct Closure {
    pub routine: RoutineId,
    pub captured: Held<Vec<Value>>,
}

/// A closure and some of its arguments.
pub struct Partial {
    pub closure: Rc<Closure>,
    pub arguments: Held<Vec<Value>>,
}

/// A finite array of rank 1 or more, with every element computed.
pub struct Dense {
    pub shape: Ordinals,
    /// In row-major order. Empty if compiled code made the array.
    values: SmallVec<[Value; 3]>,
    packed: OnceCell<Option<Box<Packed>>>,
}

/// Booleans or natural numbers, as compiled code reads them.
pub struct Packed {
    pub array: ir::Array,
    pub greatest: u64,
}

pub struct Imap {
    pub routine: RoutineId,
    pub captured: Held<Vec<Value>>,
    /// The frame, and then the cell shape.
    pub shape: Ordinals,
    pub frame_rank: usize,
    /// One for each part; none if the only part is the whole frame.
    pub blocks: Vec<Block>,
    pub cells: RefCell<Held<Memo>>,
    /// The elements so far, while they are being computed in full.
    pub gathered: RefCell<Vec<Value>>,
    /// Takes the place of `cells` once every element is known.
    pub whole: RefCell<Option<Rc<Dense>>>,
    /// Set once compiled code has been offered the whole array, and hasn't made it.
    pub resists_compiling: Cell<bool>,
    pub is_knot: Cell<bool>,
}

pub struct Filter {
    /// The code that tests one element.
    pub scan: Address,
    /// The predicate and the vector.
    pub operands: Held<Vec<Value>>,
    /// The vector's length without its finite term: where its last, finite stretch starts.
    pub limit: Ordinal,
    /// Known once that stretch has been tested.
    pub length: OnceCell<Ordinal>,
    /// By where they start.
    pub stretches: RefCell<Held<BTreeMap<Ordinal, Stretch>>>,
}

#[derive(Default)]
pub struct Stretch {
    pub tested: u64,
    pub kept: Vec<Value>,
    pub is_testing: bool,
}

pub struct Pending {
    pub binding: BindingId,
    pub value: RefCell<Held<Option<Value>>>,
}

/// A link in a chain of values that may be too long to drop on the stack in hand.
#[derive(Default)]
pub struct Held<T: Default>(pub T);

/// The values that may refer to themselves, which counting references would never free.
#[derive(Default)]
pub struct Knots {
    all: Vec<Weak<dyn Knot>>,
}

pub trait Knot {
    fn cut(&self);
}

impl Value {
    pub fn natural(n: u64) -> Value {
        Value::Ordinal(Ordinal::Finite(n))
    }

    pub fn vector(entries: &[Ordinal]) -> Value {
        match entries {
            [Ordinal::Finite(n)] => Value::Single(*n),
            _ => {
                let values = entries.iter().cloned().map(Value::Ordinal).collect();
                Value::Dense(Rc::new(Dense::new(
                    [entries.len().into()].into_iter().collect(),
                    values,
                )))
            }
        }
    }

    pub fn from_scalar(scalar: Scalar) -> Value {
        match scalar.prim() {
            Prim::Bool => Value::Boolean(scalar.to_bool()),
            _ => Value::natural(scalar.bits()),
        }
    }

    /// For a boolean or a natural number.
    pub fn to_scalar(&self) -> Option<Scalar> {
        match *self {
            Value::Ordinal(Ordinal::Finite(n)) => Some(Scalar::from_bits(Prim::I64, n)),
            Value::Boolean(truth) => Some(Scalar::from_bool(truth)),
            _ => None,
        }
    }

    pub fn is_function(&self) -> bool {
        matches!(self, Value::Closure(_) | Value::Partial(_))
    }

    /// What a closure or an imap has captured.
    pub fn captured(&self) -> &[Value] {
        match self {
            Value::Closure(closure) => &closure.captured,
            Value::Imap(imap) => &imap.captured,
            _ => &[],
        }
    }
}

impl Dense {
    pub fn new(shape: Ordinals, values: SmallVec<[Value; 3]>) -> Dense {
        Dense { shape, values, packed: OnceCell::new() }
    }

    /// The array holds booleans, or `i64`s that are ordinals.
    pub fn from_packed(array: ir::Array) -> Dense {
        let shape = array.shape().iter().map(|&extent| extent.into()).collect();
        Dense { shape, values: SmallVec::new(), packed: Some(Packed::new(array)).into() }
    }

    pub fn count(&self) -> usize {
        self.made().map_or(self.values.len(), |packed| packed.array.element_count())
    }

    #[inline]
    pub fn get(&self, position: usize) -> Value {
        match (self.values.get(position), self.made()) {
            (Some(value), _) => value.clone(),
            (None, packed) => {
                Value::from_scalar(packed.expect("it is in bounds").array.get(position))
            }
        }
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        (0..self.count()).map(|position| self.get(position))
    }

    /// Unless it's empty, or holds anything but booleans alone or natural numbers alone.
    pub fn packed(&self) -> Option<&Packed> {
        let pack = || {
            let prim = self.values.first()?.to_scalar()?.prim();
            let scalars =
                self.values.iter().map(|it| it.to_scalar().filter(|it| it.prim() == prim));
            let shape =
                self.shape.iter().map(|it| Some(it.finite()? as usize)).collect::<Option<_>>()?;
            let is_uniform = scalars.clone().all(|scalar| scalar.is_some());
            is_uniform.then(|| Packed::new(ir::Array::from_scalars(prim, shape, scalars.flatten())))
        };
        self.packed.get_or_init(pack).as_deref()
    }

    fn made(&self) -> Option<&Packed> {
        self.packed.get()?.as_deref()
    }
}

impl Packed {
    fn new(array: ir::Array) -> Box<Packed> {
        let greatest = match array.prim() {
            Prim::Bool => 1,
            _ => bytemuck::cast_slice::<u8, u64>(array.bytes()).iter().copied().max().unwrap_or(0),
        };
        Box::new(Packed { array, greatest })
    }
}

impl Imap {
    pub fn frame(&self) -> &[Ordinal] {
        &self.shape[..self.frame_rank]
    }

    pub fn finish(&self, whole: Dense) {
        self.whole.replace(Some(Rc::new(whole)));
        self.cells.take();
        self.gathered.take();
    }
}

impl<T: Default> Drop for Held<T> {
    fn drop(&mut self) {
        analysis::with_stack(|| drop(std::mem::take(&mut self.0)));
    }
}

impl<T: Default> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Default> DerefMut for Held<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl Knots {
    pub fn add(&mut self, knot: &Rc<impl Knot + 'static>) {
        if self.all.len() == self.all.capacity() {
            self.all.retain(|knot| knot.strong_count() > 0);
            self.all.reserve(self.all.len());
        }
        self.all.push(Rc::downgrade(knot) as _);
    }
}

impl Drop for Knots {
    fn drop(&mut self) {
        self.all.iter().filter_map(Weak::upgrade).for_each(|knot| knot.cut());
    }
}

impl Knot for Pending {
    fn cut(&self) {
        self.value.take();
    }
}

impl Knot for Imap {
    fn cut(&self) {
        self.cells.take();
        self.gathered.take();
        self.whole.take();
    }
}

impl Knot for Filter {
    fn cut(&self) {
        self.stretches.take();
    }
}
