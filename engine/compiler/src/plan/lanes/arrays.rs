//! The arrays that a group makes for itself.
//!
//! Each statement that makes one has a buffer of its own in the thread's workspace, so nothing is
//! allocated or counted. No two roots share a buffer: what would give a second root one copies it.

use itertools::{Itertools, izip};

use super::access::{Array, Storage};
use super::group::{Group, Item, Lanes};
use crate::ir::{Atom, Body, Prim};
use crate::machine::{Builder, Control, Op, Value};
use crate::plan::array::{rows_adjoin, total_extent};
use crate::plan::descriptor::{dense, known_count};
use crate::plan::remarks::Reason;

/// Lanes that each had a larger array would leave the cache, and the loops over it can have lanes of their own.
pub const CACHED_ELEMENTS: i64 = 2048;
/// A sequential loop can't, so around one it pays to leave the cache.
pub const MOST_ELEMENTS: i64 = 1 << 15;
/// Only the pages that are used take memory.
const MOST_WORKSPACE: usize = 128 << 20;
/// A copy of up to this many elements is written out.
const SHORT_COPY: i64 = 4;

pub const TOO_LARGE: Reason = "each iteration makes a large array";
pub const RAGGED: Reason = "its iterations make arrays of different sizes";

impl Group<'_, '_, '_> {
    /// The offset of room in the workspace.
    pub fn room(&mut self, bytes: usize) -> usize {
        let offset = self.outcome.workspace;
        // An odd number of cache lines keeps buffers from contending for the same sets.
        self.outcome.workspace +=
            64 * (bytes.div_ceil(64) | 1) + if bytes >= 4096 { 64 * 6 } else { 0 };
        if self.outcome.workspace > MOST_WORKSPACE {
            self.refuse(TOO_LARGE);
        }
        offset
    }

    pub fn address(&mut self, offset: usize) -> Value {
        let workspace = self.workspace;
        self.with(Op::Add, workspace, offset as i64)
    }

    /// Dense, with nothing written in it.
    pub fn private(&mut self, prim: Prim, extents: &[Value]) -> Array {
        self.private_at(None, prim, extents)
    }

    /// Likewise, or else the one that another arm has made with these extents, and has its lanes in.
    pub fn private_at(&mut self, made: Option<usize>, prim: Prim, extents: &[Value]) -> Array {
        let extents = extents.iter().map(|&extent| self.uniform(extent, RAGGED)).collect_vec();
        let most = self.capacity;
        if self.can_retreat || extents.iter().any(|&extent| self.start.precedes(extent)) {
            let fits = fits_a_buffer(self, &extents, most);
            self.insist(fits, TOO_LARGE);
        } else {
            self.outcome.shapes.push((extents.clone(), most));
        }
        let row = prim.bytes() * self.lanes;
        let capacity = known_count(&extents).unwrap_or(most).min(most) as usize;
        let offset = made.unwrap_or_else(|| self.room(capacity * row));
        let storage = Storage::Private { offset, mask: self.mask.filter(|_| made.is_none()) };
        Array { storage, ..self.describe(offset, prim, &extents) }
    }

    /// The dense array in a buffer, in which every lane may hold something.
    pub fn describe(&mut self, offset: usize, prim: Prim, extents: &[Value]) -> Array {
        let (base, row) = (self.address(offset), prim.bytes() * self.lanes);
        let (dimensions, storage) =
            (dense(self, row, extents), Storage::Private { offset, mask: None });
        Array { prim, base, terms: Vec::new(), dimensions, storage }
    }

    pub fn copy_of(&mut self, array: Array) -> Array {
        let copy = self.private(array.prim, &array.extents());
        self.write(&copy, array.into());
        copy
    }

    /// An operand that nothing will overwrite but its new holder.
    pub fn take(&mut self, atom: Atom) -> Item {
        match self.item(atom) {
            Item::Array(array) if array.is_private() && !self.hand_over(atom) => {
                self.copy_of(array).into()
            }
            item => item,
        }
    }

    pub fn take_all(&mut self, atoms: &[Atom]) -> Vec<Item> {
        atoms.iter().map(|&atom| self.take(atom)).collect()
    }

    /// An operand, as an array that can be written in place.
    pub fn take_private(&mut self, atom: Atom) -> Array {
        let array = self.item(atom).into_array();
        if self.is_writable(&array) && self.hand_over(atom) { array } else { self.copy_of(array) }
    }

    fn is_writable(&mut self, array: &Array) -> bool {
        let row = array.prim.bytes() * self.lanes;
        array.is_private()
            && array.terms.is_empty()
            && array.extents().iter().all(|extent| !extent.ty.is_vector())
            && array.dimensions == dense(self, row, &array.extents())
    }

    pub fn update(
        &mut self,
        array: Atom,
        value: Atom,
        locate: impl FnOnce(&mut Self, &Array) -> Array,
    ) -> Array {
        let (whole, mut part) = (self.item(array).into_array(), self.item(value));
        let is_writable = self.is_writable(&whole);
        let whole = match is_writable && self.hand_over_whole(array, value) {
            true => {
                part = self.copy_of(part.into_array()).into();
                whole
            }
            false => self.take_private(array),
        };
        let place = locate(self, &whole);
        self.write(&place, part);
        whole
    }

    pub fn flatten(&mut self, atom: Atom) -> Array {
        let mut array = self.take(atom).into_array();
        let adjoin = rows_adjoin(self, &array.dimensions);
        if adjoin != Value::bool(true) {
            array = self.copy_of(array);
        }
        let outer = array.dimensions.remove(0);
        array.dimensions[0].extent = self.mul(outer.extent, array.dimensions[0].extent);
        array
    }

    pub fn literal(&mut self, atoms: &[Atom]) -> Array {
        let items = self.items(atoms);
        let extents = [vec![Value::word(items.len() as i64)], items[0].extents()].concat();
        let array = self.private(atoms[0].ty().prim(), &extents);
        for (index, item) in izip!(0.., items) {
            self.write_row(&array, Value::word(index), item);
        }
        array
    }

    pub fn concat(&mut self, atoms: &[Atom]) -> Array {
        let pieces = self.items(atoms).into_iter().map(Item::into_array).collect_vec();
        let lengths =
            pieces.iter().map(|it| self.uniform(it.dimensions[0].extent, RAGGED)).collect_vec();
        let extents = [&[total_extent(self, &lengths)], &pieces[0].extents()[1..]].concat();
        let whole = self.private(pieces[0].prim, &extents);
        let mut rest = whole.clone();
        for (piece, length) in izip!(pieces, lengths) {
            rest.dimensions[0].extent = length;
            self.write(&rest, piece.into());
            rest.base = self.advance(rest.base, length, rest.dimensions[0].stride);
        }
        whole
    }

    pub fn build(&mut self, extent: Atom, shapes: &[Vec<Atom>], element: &Body) -> Vec<Item> {
        let arrays = izip!(shapes, &element.results).map(|(shape, result)| {
            let extents = [extent].iter().chain(shape).map(|&it| self.value(it)).collect_vec();
            self.private(result.ty().prim(), &extents)
        });
        let (arrays, extent) = (arrays.collect_vec(), self.value(extent));
        self.for_each_element(extent, element, |group, index, items| {
            izip!(&arrays, items).for_each(|(array, item)| group.write_row(array, index, item));
        });
        arrays.into_iter().map(Item::from).collect()
    }

    pub fn scatter(
        &mut self,
        targets: &[Atom],
        extent: Atom,
        element: &Body,
        combine: Option<&Body>,
    ) -> Vec<Item> {
        let targets = targets.iter().map(|&target| self.take_private(target)).collect_vec();
        let extent = self.value(extent);
        self.for_each_element(extent, element, |group, _, mut items| {
            let mut values = items.split_off(items.len() - targets.len());
            let indices = items.into_iter().map(Item::into_scalar).collect_vec();
            let bounds = targets.iter().flat_map(|target| izip!(&indices, target.extents()));
            let is_inside = bounds.fold(Value::bool(true), |all, (&index, extent)| {
                let index = group.plain(index);
                let is_inside = group.binary(Op::ULt, index, extent);
                group.and(all, is_inside)
            });
            group.where_active(is_inside, |group| {
                let places =
                    targets.iter().map(|target| group.part(target, &indices)).collect_vec();
                if let Some(combine) = combine {
                    let old = places.iter().map(|place| group.read(place.clone())).collect_vec();
                    group.bind(&combine.params, [old, values].concat());
                    values = group.evaluate(combine, &[]);
                }
                izip!(&places, values).for_each(|(place, value)| group.write(place, value));
            });
        });
        targets.into_iter().map(Item::from).collect()
    }

    pub fn write_row(&mut self, array: &Array, index: Value, item: Item) {
        let row = self.part(array, &[Lanes::Plain(index)]);
        self.write(&row, item);
    }

    pub fn write(&mut self, target: &Array, item: Item) {
        match item {
            Item::Scalar(lanes) => {
                let value = self.plain(lanes);
                let stored = self.stored(target.prim, value);
                self.store_lanes(target, stored);
            }
            Item::Array(source) => self.pair_up(target, &source, &|group, target, source| {
                let stored = group.load_lanes(source);
                group.store_lanes(target, stored);
            }),
        }
    }

    pub fn accumulate(&mut self, target: &Array, item: Item) {
        match item {
            Item::Scalar(lanes) => self.add_lanes(target, lanes),
            Item::Array(source) => self.pair_up(target, &source, &|group, target, source| {
                let value = group.read(source.clone()).into_scalar();
                group.add_lanes(target, value);
            }),
        }
    }

    /// Visits the elements at each index of two arrays, which fails unless they have one shape or none.
    fn pair_up(
        &mut self,
        target: &Array,
        source: &Array,
        visit: &dyn Fn(&mut Self, &Array, &Array),
    ) {
        let extents = target.extents().into_iter().map(|it| self.uniform(it, RAGGED)).collect_vec();
        let agree = self.all_equal(izip!(extents.clone(), source.extents()));
        if agree != Value::bool(true) {
            let is_fine = extents.iter().fold(agree, |is_fine, &extent| {
                let is_empty = self.with(Op::Eq, extent, 0);
                self.logic(Op::Or, is_fine, is_empty)
            });
            self.check(is_fine);
        }
        let known = izip!(extents, source.extents()).map(|(own, other)| match other.known() {
            Some(length) if own.known().is_none() && target.dimensions.len() == 1 && length > 0 => {
                let is_same = self.binary(Op::Eq, own, Value::word(length));
                self.check(is_same);
                Value::word(length)
            }
            _ => own,
        });
        let extents = known.collect_vec();
        self.visit_pairs(&extents, target, source, visit);
    }

    fn visit_pairs(
        &mut self,
        extents: &[Value],
        target: &Array,
        source: &Array,
        visit: &dyn Fn(&mut Self, &Array, &Array),
    ) {
        let Some((&extent, inner)) = extents.split_first() else {
            return visit(self, target, source);
        };
        let row = |group: &mut Self, index: Value| {
            let [target, source] =
                [target, source].map(|array| group.part(array, &[Lanes::Plain(index)]));
            group.visit_pairs(inner, &target, &source, visit);
        };
        match known_count(extents) {
            Some(0) => {}
            Some(..=SHORT_COPY) => {
                (0..extent.immediate()).for_each(|index| row(self, Value::word(index)))
            }
            _ => self.in_a_loop(|group| group.for_each_index((Value::word(0), extent), row)),
        }
    }
}

pub fn fits_a_buffer(b: &mut Builder, extents: &[Value], capacity: i64) -> Value {
    let count = extents.iter().fold(Value::word(1), |count, &extent| {
        let bounded = b.with(Op::UMin, extent, capacity + 1);
        let product = b.mul(count, bounded);
        b.with(Op::UMin, product, capacity + 1)
    });
    b.with(Op::ULe, count, capacity)
}
