//! How IR values are held in registers, and the arithmetic that finds an array's parts.

use super::planner::Planner;
use crate::ir::{self, Prim, View};
use crate::machine::{Builder, Carried, Control, Op, Routine, Type, Value};
use crate::runtime::array::addition;

/// A copy of up to this many elements is written out.
const SHORT_COPY: i64 = 16;

/// The owner of memory that something else keeps alive.
pub const NO_OWNER: Value = Value { ty: Type::WORD, source: crate::machine::Source::Constant(0) };

#[derive(Clone)]
pub enum Operand {
    Scalar(Value),
    /// Or an accumulator, or a box.
    Array(Descriptor),
}

/// Where an array's elements are. With no dimensions, it's where one element is.
#[derive(Clone)]
pub struct Descriptor {
    pub prim: Prim,
    /// The buffer that holds them.
    pub owner: Value,
    pub data: Value,
    pub dimensions: Vec<Dimension>,
    /// Whether it's sure that nothing writes them while this function runs.
    pub is_input: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Dimension {
    pub extent: Value,
    /// In bytes.
    pub stride: Value,
}

/// The registers that hold a value of this type.
pub fn registers(ty: ir::Type) -> impl Iterator<Item = Type> {
    match ty.rank() {
        0 => std::iter::repeat_n(Type::of(ty.prim()), 1),
        rank => std::iter::repeat_n(Type::WORD, 2 + 2 * rank),
    }
}

impl Operand {
    pub fn from_values(ty: ir::Type, values: &mut impl Iterator<Item = Value>) -> Operand {
        let mut next = || values.next().expect("there is a value for each register");
        if ty.rank() == 0 {
            return Operand::Scalar(next());
        }
        let (owner, data) = (next(), next());
        let dimensions = (0..ty.rank()).map(|_| Dimension { extent: next(), stride: next() });
        Descriptor::new(ty.prim(), owner, data, dimensions.collect()).into()
    }

    /// Right in its rank, and in an array's elements.
    pub fn ty(&self) -> ir::Type {
        match self {
            Operand::Scalar(_) => ir::Type::I64,
            Operand::Array(array) => ir::Type::new(array.prim, array.dimensions.len()),
        }
    }

    pub fn scalar(&self) -> Value {
        match self {
            Operand::Scalar(value) => *value,
            Operand::Array(_) => unreachable!("verified IR has a scalar here"),
        }
    }

    pub fn into_array(self) -> Descriptor {
        match self {
            Operand::Array(array) => array,
            Operand::Scalar(_) => unreachable!("verified IR has an array here"),
        }
    }

    /// None for a scalar.
    pub fn extents(&self) -> Vec<Value> {
        match self {
            Operand::Scalar(_) => Vec::new(),
            Operand::Array(array) => array.extents(),
        }
    }
}

impl Carried for Operand {
    fn push_values(&self, values: &mut Vec<Value>) {
        match self {
            Operand::Scalar(value) => values.push(*value),
            Operand::Array(array) => {
                values.extend([array.owner, array.data]);
                values.extend(array.dimensions.iter().flat_map(|it| [it.extent, it.stride]));
            }
        }
    }

    fn rebuilt(&self, values: &mut impl Iterator<Item = Value>) -> Operand {
        Operand::from_values(self.ty(), values)
    }
}

impl From<Descriptor> for Operand {
    fn from(array: Descriptor) -> Operand {
        Operand::Array(array)
    }
}

impl Descriptor {
    pub fn new(prim: Prim, owner: Value, data: Value, dimensions: Vec<Dimension>) -> Descriptor {
        Descriptor { prim, owner, data, dimensions, is_input: false }
    }

    pub fn extents(&self) -> Vec<Value> {
        self.dimensions.iter().map(|dimension| dimension.extent).collect()
    }

    /// The same elements, for a user that may neither write them in place nor outlive them.
    pub fn lent(self) -> Descriptor {
        Descriptor { owner: NO_OWNER, ..self }
    }
}

/// How many elements an array has, if that's known.
pub fn known_count(extents: &[Value]) -> Option<i64> {
    extents.iter().try_fold(1i64, |count, extent| count.checked_mul(extent.known()?))
}

/// The dimensions of a row-major array whose elements are this many bytes apart.
pub fn dense(b: &mut Builder, bytes: usize, extents: &[Value]) -> Vec<Dimension> {
    let mut dimensions: Vec<Dimension> = Vec::new();
    for &extent in extents.iter().rev() {
        let stride = match dimensions.last() {
            Some(inner) => b.mul(inner.extent, inner.stride),
            None => Value::word(bytes as i64),
        };
        dimensions.push(Dimension { extent, stride });
    }
    dimensions.reverse();
    dimensions
}

/// The stride of a view's axis that takes these steps along its source's.
pub fn stride_along(b: &mut Builder, source: &[Dimension], steps: &[(u8, Value)]) -> Value {
    steps.iter().fold(Value::word(0), |stride, &(along, step)| {
        let bytes = b.mul(step, source[usize::from(along)].stride);
        b.add(stride, bytes)
    })
}

impl Planner<'_, '_> {
    pub fn dense_array(
        &mut self,
        prim: Prim,
        owner: Value,
        data: Value,
        extents: &[Value],
    ) -> Descriptor {
        Descriptor::new(prim, owner, data, dense(self, prim.bytes(), extents))
    }

    /// The same array, with the strides that it has if it's dense.
    pub fn known_dense(&mut self, array: Descriptor) -> Descriptor {
        match array.dimensions.last().is_some_and(|last| last.stride.known().is_some()) {
            true => array,
            false => Descriptor {
                dimensions: dense(self, array.prim.bytes(), &array.extents()),
                ..array
            },
        }
    }

    /// The part at these leading indices.
    pub fn part(&mut self, array: &Descriptor, indices: &[Value]) -> Descriptor {
        let steps = indices.iter().zip(&array.dimensions);
        let data =
            steps.fold(array.data, |data, (&index, it)| self.advance(data, index, it.stride));
        Descriptor { data, dimensions: array.dimensions[indices.len()..].to_vec(), ..*array }
    }

    pub fn parts(&mut self, arrays: &[Operand], index: Value) -> Vec<Descriptor> {
        arrays.iter().map(|array| self.part(&array.clone().into_array(), &[index])).collect()
    }

    /// An address, this many strides on. Any constant in it is left outermost, to become an offset.
    pub fn advance(&mut self, address: Value, count: Value, stride: Value) -> Value {
        let distance = self.mul(count, stride);
        let [(address, first), (distance, second)] =
            [address, distance].map(|value| match self.definition(value) {
                Some((Op::Add, &[varying, constant])) if constant.known().is_some() => {
                    (varying, constant)
                }
                _ => (value, Value::word(0)),
            });
        let (sum, constant) = (self.add(address, distance), self.add(first, second));
        self.add(sum, constant)
    }

    pub fn view(&mut self, array: &Descriptor, view: &View) -> Descriptor {
        let origin = self.scalars(&view.origin);
        let start = self.part(array, &origin);
        let dimensions = view.axes.iter().map(|axis| {
            let steps: Vec<_> =
                axis.steps.iter().map(|&(along, by)| (along, self.scalar(by))).collect();
            let stride = stride_along(self, &array.dimensions, &steps);
            Dimension { extent: self.scalar(axis.extent), stride }
        });
        Descriptor { dimensions: dimensions.collect(), ..start }
    }

    /// The element that a descriptor finds, or else the array that it is.
    pub fn read(&mut self, part: Descriptor) -> Operand {
        match part.dimensions.is_empty() {
            true => Operand::Scalar(self.load(Type::of(part.prim), part.data, 0)),
            false => part.into(),
        }
    }

    pub fn write(&mut self, part: Descriptor, operand: Operand) {
        self.transfer(Routine::COPY, part, operand, |p, address, value| p.store(address, 0, value));
    }

    pub fn write_all(&mut self, parts: Vec<Descriptor>, operands: Vec<Operand>) {
        parts.into_iter().zip(operands).for_each(|(part, operand)| self.write(part, operand));
    }

    pub fn accumulate(&mut self, part: Descriptor, operand: Operand) {
        let prim = part.prim;
        self.transfer(Routine::ACCUMULATE, part, operand, |p, address, value| {
            p.add_at(prim, address, value);
        });
    }

    /// Adds a scalar or a vector to what is at an address.
    pub fn add_at(&mut self, prim: Prim, address: Value, value: Value) {
        let old = self.load(value.ty, address, 0);
        let sum = match prim {
            Prim::Bool => self.binary(Op::Or, old, value),
            _ => self.apply(addition(prim), prim, old, value),
        };
        self.store(address, 0, sum);
    }

    /// Brings each element to its address by `put`. The routine does the same for all that aren't few.
    fn transfer(
        &mut self,
        routine: Routine,
        target: Descriptor,
        source: Operand,
        put: impl Fn(&mut Self, Value, Value),
    ) {
        let source = match source {
            Operand::Scalar(value) => return put(self, target.data, value),
            Operand::Array(source) => source,
        };
        let count = known_count(&target.extents()).or(known_count(&source.extents()));
        let fits = self.all_equal(target.extents().into_iter().zip(source.extents()));
        let by_routine = |p: &mut Self| {
            p.call_on(routine, [target.clone(), source.clone()]);
            Vec::<Value>::new()
        };
        if !self.in_region || count.is_none_or(|count| count > SHORT_COPY) {
            by_routine(self);
            return;
        }
        let known = if known_count(&target.extents()).is_some() { &target } else { &source };
        let mut indices = vec![Vec::new()];
        for extent in known.extents() {
            let each = (0..extent.immediate().min(SHORT_COPY)).map(Value::word);
            let longer =
                itertools::iproduct!(&indices, each).map(|(at, i)| [&at[..], &[i]].concat());
            indices = longer.collect();
        }
        let (odd, done) = (self.cold_block(), self.block());
        self.guard(fits, odd, &[]);
        for at in &indices {
            let (from, to) = (self.part(&source, at), self.part(&target, at));
            let value = self.read(from).scalar();
            put(self, to.data, value);
        }
        self.jump(done, &[]);
        self.weighted(0.0, |p| {
            p.switch_to(odd);
            by_routine(p);
            p.jump(done, &[]);
        });
        self.switch_to(done);
    }
}
