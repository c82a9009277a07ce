//! The operations that make or change a whole array, other than by a loop.

use super::descriptor::{Descriptor, Dimension, NO_OWNER, Operand, dense, known_count};
use super::frame::frame_words;
use super::planner::Planner;
use crate::ir::{self, Array, Atom, Prim, Var};
use crate::machine::{Builder, Carried, Control, Op, Routine, Type, Value};
use crate::runtime::heap::HEADER_BYTES;
use crate::runtime::{array, offsets};

/// The most bytes of an array that lives on the stack.
const STACK_ARRAY: i64 = 2048;
/// Up to this many pieces of known size are copied one by one.
const FEW_PIECES: usize = 16;

impl Planner<'_, '_> {
    /// A dense array with one reference, and nothing written in it.
    pub fn allocate(&mut self, prim: Prim, extents: &[Value]) -> Descriptor {
        let shape = self.spill(&extents.iter().copied().map(Operand::Scalar).collect::<Vec<_>>());
        let tag = Value::word(array::tag(prim, extents.len()) as i64);
        let owner = self.attempt(Routine::ALLOCATE, &[tag, shape]);
        let data = self.with(Op::Add, owner, HEADER_BYTES as i64);
        self.remark_on_nearest(|remark| remark.allocates = true);
        self.dense_array(prim, owner, data, extents)
    }

    /// Likewise, for one to which no reference outlasts this body.
    fn allocate_local(&mut self, prim: Prim, extents: &[Value]) -> Descriptor {
        let fits = |count: &i64| (1..=STACK_ARRAY / prim.bytes() as i64).contains(count);
        let Some(count) = known_count(extents).filter(fits) else {
            return self.allocate(prim, extents);
        };
        let data = self.stack(count as usize * prim.bytes());
        self.dense_array(prim, NO_OWNER, data, extents)
    }

    /// Room for a statement's result: the row of an outer array that it's bound for, or a new buffer.
    pub fn room_for(&mut self, result: Var, extent: Value, inner: &[Value]) -> Descriptor {
        let (prim, extents) = (result.ty.prim(), [&[extent], inner].concat());
        let Some(row) = self.destinations.remove(&result) else {
            return match self.unit.analysis.local.contains(&result) && self.spill_area.is_none() {
                true => self.allocate_local(prim, &extents),
                false => self.allocate(prim, &extents),
            };
        };
        let made = self.dense_array(prim, NO_OWNER, row.data, &extents);
        let fits = self.all_equal(row.extents().into_iter().zip(extents));
        self.unless(fits, &[], |p| {
            p.call_on(Routine::COMPARE_SHAPES, [row, made.clone()]);
            Vec::<Value>::new()
        });
        made
    }

    /// That of the statement in hand.
    pub fn constant_array(&mut self, array: &Array) -> Descriptor {
        let (context, number) = (self.context, self.site as usize);
        let table = self.load_input(Type::WORD, context, offsets::CONSTANTS);
        let data = self.load_input(Type::WORD, table, 8 * number);
        let extents: Vec<Value> = array.shape().iter().map(|&n| Value::word(n as i64)).collect();
        Descriptor { is_input: true, ..self.dense_array(array.prim(), NO_OWNER, data, &extents) }
    }

    pub fn literal(&mut self, result: Var, items: &[Atom]) -> Descriptor {
        let inner = self.operand(items[0]).extents();
        let array = self.room_for(result, Value::word(items.len() as i64), &inner);
        if !inner.is_empty() && (items.len() > FEW_PIECES || known_count(&inner).is_none()) {
            self.join(&array, items);
            return array;
        }
        for (index, &item) in items.iter().enumerate() {
            let (row, item) = (self.part(&array, &[Value::word(index as i64)]), self.operand(item));
            self.write(row, item);
        }
        array
    }

    pub fn concat(&mut self, result: Var, arrays: &[Atom]) -> Descriptor {
        let extents: Vec<Value> =
            arrays.iter().map(|&it| self.array(it).dimensions[0].extent).collect();
        let (total, inner) = (total_extent(self, &extents), self.operand(arrays[0]).extents());
        let whole = self.room_for(result, total, &inner[1..]);
        self.join(&whole, arrays);
        whole
    }

    /// Fills a dense array with rows, or runs of rows.
    fn join(&mut self, whole: &Descriptor, pieces: &[Atom]) {
        let whole = [Operand::from(whole.clone())];
        let frame = self.scratch(frame_words(&whole) + array::words(pieces[0].ty()) * pieces.len());
        // One at a time, so that few are in registers at once.
        pieces.iter().fold(self.write_frame(frame, 0, &whole), |next, &piece| {
            let piece = self.operand(piece);
            self.write_frame(frame, next, &[piece])
        });
        self.attempt(Routine::JOIN, &[frame, Value::word(pieces.len() as i64)]);
    }

    pub fn contract(&mut self, result: Var, left: Atom, right: Atom) -> Descriptor {
        let (left, right) = (self.array(left), self.array(right));
        let product =
            self.room_for(result, left.dimensions[0].extent, &[right.dimensions[1].extent]);
        self.call_on(Routine::CONTRACT, [product.clone(), left, right]);
        product
    }

    pub fn flatten(&mut self, array: Atom) -> Descriptor {
        let mut array = self.take(array).into_array();
        let is_view = rows_adjoin(self, &array.dimensions);
        if is_view.known().is_none_or(|holds| holds == 0) {
            let usual = [Operand::from(array.clone())];
            let strided = self.unless(is_view, &usual, |p| vec![p.densify(&array).into()]);
            let strided = strided[0].clone().into_array();
            let both = array.dimensions.iter().zip(&strided.dimensions);
            let dimensions = both.map(|(old, new)| Dimension { stride: new.stride, ..*old });
            array = Descriptor { dimensions: dimensions.collect(), ..strided };
        }
        let outer = array.dimensions.remove(0);
        array.dimensions[0].extent = self.mul(outer.extent, array.dimensions[0].extent);
        array
    }

    /// Writes `value` to the part of a new `array` that `locate` finds.
    pub fn update(
        &mut self,
        result: Var,
        array: Atom,
        value: Atom,
        locate: impl FnOnce(&mut Self, &Descriptor) -> Descriptor,
    ) -> Descriptor {
        let (mut part, mut aside) = (self.operand(value), NO_OWNER);
        // To move a part within an array, it's cheaper to copy the part than the whole.
        let array = match self.scope.hand_over_whole(array, value, &self.unit.analysis.roots) {
            true => {
                let copy = self.allocate_local(array.ty().prim(), &part.extents());
                aside = copy.owner;
                self.write(copy.clone(), std::mem::replace(&mut part, copy.into()));
                self.writable(result, array, true)
            }
            false => self.take_to_update(result, array),
        };
        let place = locate(self, &array);
        self.write(place, part);
        self.release(aside);
        array
    }

    /// An operand, as an array that is written in place to become `result`.
    pub fn take_to_update(&mut self, result: Var, array: Atom) -> Descriptor {
        let is_last_use = self.hand_over(array);
        if !is_last_use {
            let operand = self.operand(array);
            self.retain(&operand);
        }
        self.writable(result, array, is_last_use)
    }

    /// For an operand whose reference is in hand. One on the stack has no count, but no other holder either.
    fn writable(&mut self, result: Var, atom: Atom, is_last_use: bool) -> Descriptor {
        let (array, analysis) = (self.array(atom), &self.unit.analysis);
        if analysis.in_place.contains(result) {
            return array;
        }
        let root = atom.as_var().map(|var| analysis.roots.root(var));
        let root = root.filter(|root| is_last_use && analysis.local.contains(root));
        let is_all_of = |whole: Descriptor| {
            whole.owner == NO_OWNER
                && whole.data == array.data
                && whole.dimensions == array.dimensions
        };
        match root.is_some_and(|root| is_all_of(self.array(root.into()))) {
            true => array,
            false => self.unique(&array),
        }
    }

    /// An operand, as a dense array that nothing else refers to.
    pub fn take_unique(&mut self, array: Atom) -> Descriptor {
        let array = self.take(array).into_array();
        self.unique(&array)
    }

    fn unique(&mut self, array: &Descriptor) -> Descriptor {
        let dimensions = dense(self, array.prim.bytes(), &array.extents());
        let strides = array.dimensions.iter().zip(&dimensions).map(|(a, b)| (a.stride, b.stride));
        let (shared, ready) = (self.cold_block(), self.block_like(&[array.owner, array.data]));
        let is_dense = self.all_equal(strides);
        self.guard(is_dense, shared, &[]);
        self.guard(array.owner, shared, &[]);
        let references = self.load(Type::WORD, array.owner, 0);
        let is_only = self.with(Op::Eq, references, 1);
        self.fork(is_only, (ready, &[array.owner, array.data]), (shared, &[]));
        self.weighted(0.0, |p| {
            p.switch_to(shared);
            let copy = Operand::flatten(&[p.densify(array).into()]);
            p.jump(ready, &copy[..2]);
        });
        let values = self.switch_to(ready);
        Descriptor::new(array.prim, values[0], values[1], dimensions)
    }

    fn densify(&mut self, array: &Descriptor) -> Descriptor {
        let frame = self.call_on(Routine::MAKE_UNIQUE, [array.clone()]);
        let ty = ir::Type::new(array.prim, array.dimensions.len());
        let copy = self.read_frame(frame, &[ty]).remove(0).into_array();
        self.dense_array(array.prim, copy.owner, copy.data, &array.extents())
    }
}

/// Views that repeat can be long enough to overflow, so it saturates.
pub fn total_extent(b: &mut Builder, extents: &[Value]) -> Value {
    extents[1..].iter().fold(extents[0], |total, &extent| {
        let sum = b.add(total, extent);
        b.with(Op::UMin, sum, i64::MAX)
    })
}

/// Whether the first two axes can be walked as one.
pub fn rows_adjoin(b: &mut Builder, dimensions: &[Dimension]) -> Value {
    let [outer, inner] = [dimensions[0], dimensions[1]];
    let row = b.mul(inner.extent, inner.stride);
    let (adjoin, is_single) =
        (b.binary(Op::Eq, outer.stride, row), b.with(Op::Le, outer.extent, 1));
    match [adjoin, is_single].contains(&Value::bool(true)) {
        true => Value::bool(true),
        false => b.logic(Op::Or, adjoin, is_single),
    }
}
