//! The operations that make or change a whole array, other than by a loop.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::emitter::{Emitter, MEMORY};
use super::place::{Axis, Place, Val};
use crate::ir::{Array, Atom, Prim, Type, Var};
use crate::runtime::heap::HEADER_BYTES;
use crate::runtime::{array, contract};

impl Emitter<'_, '_> {
    /// A dense array with one reference, and nothing written in it.
    pub fn allocate(&mut self, prim: Prim, extents: &[Value]) -> Place {
        let shape: Vec<Val> = extents.iter().copied().map(Val::Scalar).collect();
        let (shape, tag) = (self.spill(&shape), self.word(array::tag(prim, extents.len()) as i64));
        let owner = self.call(array::allocate as _, &[self.context, tag, shape]);
        self.succeed(owner);
        let data = self.ins().iadd_imm_s(owner, HEADER_BYTES as i64);
        Place { prim, owner, data, axes: self.dense_axes(prim, extents) }
    }

    /// Room for a statement's result: the row of an outer array that it's bound for, or a new buffer.
    pub fn room_for(&mut self, result: Var, extent: Value, inner: &[Value]) -> Place {
        let extents = [&[extent], inner].concat();
        let Some(row) = self.destinations.remove(&result) else {
            return self.allocate(result.ty.prim(), &extents);
        };
        let made = Place { axes: self.dense_axes(row.prim, &extents), ..row };
        if let Some(fits) = self.all_equal(row.extents().into_iter().zip(extents)) {
            self.unless(fits, &[], |e| {
                e.call_on(array::compare_shapes as _, &[row.into(), made.clone().into()]);
                Vec::new()
            });
        }
        self.lent(made)
    }

    pub fn constant_array(&mut self, array: &Array) -> Place {
        self.unit.tables.constants.push(array.clone());
        let extents: Vec<Value> = array.shape().iter().map(|&n| self.word(n as i64)).collect();
        Place {
            prim: array.prim(),
            owner: self.no_owner(),
            data: self.word(array.bytes().as_ptr().expose_provenance() as i64),
            axes: self.dense_axes(array.prim(), &extents),
        }
    }

    pub fn literal(&mut self, result: Var, items: &[Atom]) -> Place {
        let (count, inner) = (self.word(items.len() as i64), self.val(items[0]).extents());
        let array = self.room_for(result, count, &inner);
        if !inner.is_empty() {
            self.join(&array, items);
            return array;
        }
        for (index, &item) in items.iter().enumerate() {
            let (item, offset) = (self.scalar(item), index * array.prim.bytes());
            self.ins().store(MEMORY, item, array.data, offset as i32);
        }
        array
    }

    pub fn concat(&mut self, result: Var, arrays: &[Atom]) -> Place {
        let none = self.word(0);
        let total = arrays.iter().fold(none, |total, &array| {
            let extent = self.place(array).axes[0].extent;
            self.saturating_add(total, extent)
        });
        let inner = self.val(arrays[0]).extents().split_off(1);
        let whole = self.room_for(result, total, &inner);
        self.join(&whole, arrays);
        whole
    }

    /// Fills a dense array with rows, or runs of rows.
    fn join(&mut self, whole: &Place, pieces: &[Atom]) {
        let whole = Val::from(whole.clone());
        let (first, each) = (whole.frame_words(), array::words(pieces[0].ty()));
        let (frame, count) =
            (self.scratch(first + each * pieces.len()), self.word(pieces.len() as i64));
        self.write_frame(frame, &[whole]);
        // One at a time, so that few are in registers at once.
        for (number, &piece) in pieces.iter().enumerate() {
            let piece = self.val(piece);
            self.write_frame_at(frame, first + each * number, &[piece]);
        }
        let status = self.call(array::join as _, &[self.context, frame, count]);
        self.succeed(status);
    }

    /// Views that repeat can be long enough to overflow.
    fn saturating_add(&mut self, a: Value, b: Value) -> Value {
        if let (Some(a), Some(b)) = (self.known(a), self.known(b)) {
            return self.word(a.saturating_add(b));
        }
        let (sum, most) = (self.add(a, b), self.word(i64::MAX));
        self.ins().umin(sum, most)
    }

    pub fn contract(&mut self, result: Var, left: Atom, right: Atom) -> Place {
        let (left, right) = (self.place(left), self.place(right));
        let product = self.room_for(result, left.axes[0].extent, &[right.axes[1].extent]);
        self.call_on(contract::contract as _, &[product.clone().into(), left.into(), right.into()]);
        product
    }

    pub fn flatten(&mut self, array: Atom) -> Place {
        let mut array = self.take(array).into_place();
        let [outer, inner] = [array.axes[0], array.axes[1]];
        let row = self.mul(inner.extent, inner.stride);
        if let Some(adjoin) = self.all_equal([(outer.stride, row)]) {
            let single = self.ins().icmp_imm_s(IntCC::SignedLessThanOrEqual, outer.extent, 1);
            let is_view = self.ins().bor(adjoin, single);
            let usual = Val::from(array.clone()).values();
            let values = self.unless(is_view, &usual, |e| Val::from(e.densify(&array)).values());
            let strided = Place::from_values(array.prim, values.into_iter());
            let axes = array.axes.iter().zip(&strided.axes);
            let axes = axes.map(|(old, new)| Axis { extent: old.extent, stride: new.stride });
            array = Place { axes: axes.collect(), ..strided };
        }
        array.axes.remove(0);
        array.axes[0].extent = self.mul(outer.extent, inner.extent);
        array
    }

    /// Writes `value` to the part of a new `array` that `locate` finds.
    pub fn update(
        &mut self,
        result: Var,
        array: Atom,
        value: Atom,
        locate: impl FnOnce(&mut Self, &Place) -> Place,
    ) -> Place {
        let [root, source] = [array, value].map(|a| a.as_var().map(|v| self.unit.roots.root(v)));
        let mut value = self.val(value);
        let mut aside = None;
        let taken = match root {
            // To move a part within an array, it's cheaper to copy the part than the whole.
            Some(root) if source == Some(root) && self.scope.final_uses(root).is_some() => {
                let copy = self.allocate(array.ty().prim(), &value.extents());
                self.write(copy.clone(), std::mem::replace(&mut value, copy.clone().into()));
                aside = Some(copy.owner);
                self.disown(root);
                self.place(array)
            }
            _ => self.take(array).into_place(),
        };
        let array = if self.unit.in_place.contains(result) { taken } else { self.unique(&taken) };
        let part = locate(self, &array);
        self.write(part, value);
        aside.into_iter().for_each(|owner| self.release(owner));
        array
    }

    /// An operand, as a dense array that nothing else refers to.
    pub fn take_unique(&mut self, array: Atom) -> Place {
        let array = self.take(array).into_place();
        self.unique(&array)
    }

    fn unique(&mut self, array: &Place) -> Place {
        let axes = self.dense_axes(array.prim, &array.extents());
        let (references, one) = (self.ins().load(I64, MEMORY, array.owner, 0), self.word(1));
        let strides = array.axes.iter().zip(&axes).map(|(old, new)| (old.stride, new.stride));
        let ready = self.all_equal(strides.chain([(references, one)])).expect("a load is unknown");
        let values = self.unless(ready, &[array.owner, array.data], |e| {
            let copy = e.densify(array);
            vec![copy.owner, copy.data]
        });
        Place { prim: array.prim, owner: values[0], data: values[1], axes }
    }

    fn densify(&mut self, array: &Place) -> Place {
        let frame = self.call_on(array::make_unique as _, &[array.clone().into()]);
        let mut copy = self.read_frame(frame, [Type::new(array.prim, array.axes.len())]);
        Place { axes: self.dense_axes(array.prim, &array.extents()), ..copy.remove(0).into_place() }
    }
}
