//! Where each lane's elements are, and a group's reads, writes and additions: whole vectors where the
//! elements are adjacent, and otherwise one lane at a time.

use itertools::{Itertools, izip};

use super::group::{Group, Item, Lanes};
use crate::ir::{Prim, View};
use crate::machine::{Control, Op, Type, Value};
use crate::plan::descriptor::{Descriptor, Dimension, stride_along};
use crate::plan::partials::Field;
use crate::runtime::array::addition;

/// An array in each lane. With no dimensions, it's where each lane's element is.
#[derive(Clone, PartialEq)]
pub struct Array {
    pub prim: Prim,
    pub base: Value,
    /// What each lane adds to the base.
    pub terms: Vec<Term>,
    /// An extent may differ from lane to lane, but no stride does.
    pub dimensions: Vec<Dimension>,
    pub storage: Storage,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// From outside the group.
    Shared { is_input: bool },
    /// The group's own, in the workspace, with the lanes of each element side by side.
    Private {
        offset: usize,
        /// The mask under which it was made. The other lanes hold nothing.
        mask: Option<Value>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub struct Term {
    index: Lanes,
    stride: Value,
    /// Whether its stride is likely to be an element's size, if it isn't known.
    is_innermost: bool,
    /// Whether it's in bounds in inactive lanes too. Zero always is.
    is_safe: bool,
}

impl Array {
    pub fn extents(&self) -> Vec<Value> {
        self.dimensions.iter().map(|dimension| dimension.extent).collect()
    }

    pub fn is_private(&self) -> bool {
        self.buffer().is_some()
    }

    pub fn buffer(&self) -> Option<usize> {
        match self.storage {
            Storage::Private { offset, .. } => Some(offset),
            Storage::Shared { .. } => None,
        }
    }

    fn element(&self) -> Type {
        Type::of(self.prim)
    }
}

impl Group<'_, '_, '_> {
    pub fn shared(
        &mut self,
        Descriptor { prim, data, dimensions, is_input, .. }: Descriptor,
    ) -> Array {
        Array {
            prim,
            base: data,
            terms: Vec::new(),
            dimensions,
            storage: Storage::Shared { is_input },
        }
    }

    /// The part at these leading indices, which are in bounds in every active lane.
    pub fn part(&mut self, array: &Array, indices: &[Lanes]) -> Array {
        let indices = indices.iter().map(|&index| self.in_bounds(index)).collect_vec();
        self.moved(array, &indices, true)
    }

    fn in_bounds(&mut self, index: Lanes) -> Lanes {
        let Some(mask) = self.mask.filter(|_| index.uniform().is_none()) else { return index };
        let mut vector = self.plain(index);
        // It's cheaper before an index is widened.
        let mut steps = Vec::new();
        while let Some((op @ (Op::Extend | Op::UExtend), &[narrow])) = self.definition(vector) {
            steps.push((op, std::mem::replace(&mut vector, narrow).ty));
        }
        let mask = self.planner().mask(mask, vector.ty);
        let kept = self.binary(Op::And, vector, mask);
        Lanes::Plain(steps.into_iter().rev().fold(kept, |it, (op, ty)| self.convert(op, ty, it)))
    }

    fn moved(&mut self, array: &Array, indices: &[Lanes], is_safe: bool) -> Array {
        let unit = Value::word(array.prim.bytes() as i64);
        let has_unit = array.dimensions.iter().any(|dimension| dimension.stride == unit);
        let mut part =
            Array { dimensions: array.dimensions[indices.len()..].to_vec(), ..array.clone() };
        for (axis, &index, &Dimension { stride, .. }) in izip!(1.., indices, &array.dimensions) {
            match index.uniform() {
                Some(index) => part.base = self.advance(part.base, index, stride),
                None if stride.known() == Some(0) => {}
                None => {
                    let is_innermost = axis == array.dimensions.len() && !has_unit;
                    part.terms.push(Term { index, stride, is_innermost, is_safe });
                }
            }
        }
        part
    }

    pub fn view(&mut self, array: &Array, view: &View) -> Array {
        const IRREGULAR: &str = "it takes slices whose steps differ from one iteration to the next";
        let origin = self.all_lanes(&view.origin);
        let dimensions = view.axes.iter().map(|axis| {
            let steps = axis.steps.iter().map(|&(along, step)| {
                let step = self.value(step);
                // An inactive lane starts from zero, and so can only go forward.
                if origin[usize::from(along)].uniform().is_none()
                    && step.known().is_none_or(|it| it < 0)
                {
                    self.refuse(IRREGULAR);
                }
                (along, self.uniform(step, IRREGULAR))
            });
            let steps = steps.collect_vec();
            Dimension {
                extent: self.value(axis.extent),
                stride: stride_along(self, &array.dimensions, &steps),
            }
        });
        Array { dimensions: dimensions.collect(), ..self.moved(array, &origin, false) }
    }

    /// An element, or a part.
    pub fn index(&mut self, array: &Array, indices: &[Lanes]) -> Item {
        if indices.len() < array.dimensions.len() {
            return self.part(array, indices).into();
        }
        let carefully = |group: &mut Self| {
            let place = group.part(array, indices);
            vec![group.load_lanes(&place)]
        };
        let varying =
            izip!(indices, &array.dimensions).filter(|(index, _)| index.uniform().is_none());
        // Under a mask, neighbours can still be read together if they are all there.
        let stored = match (self.mask, varying.exactly_one()) {
            (Some(_), Ok((&Lanes::Linear { first, step }, dimension)))
                if step.known() == Some(1)
                    && array.terms.is_empty()
                    && !dimension.extent.ty.is_vector() =>
            {
                let lanes = self.lanes as i64;
                let last_start = self.with(Op::Add, dimension.extent, -lanes);
                let (above, below) = (
                    self.binary(Op::Le, Value::word(0), first),
                    self.binary(Op::Le, first, last_start),
                );
                let is_inside = self.and(above, below);
                let together = |group: &mut Self| {
                    let place = group.moved(array, indices, true);
                    vec![group.load_lanes(&place)]
                };
                self.either(is_inside, together, carefully)
            }
            _ => carefully(self),
        };
        self.loaded(array.prim, stored[0]).into()
    }

    /// The element that is there, or else the array that it is.
    pub fn read(&mut self, part: Array) -> Item {
        if !part.dimensions.is_empty() {
            return part.into();
        }
        let stored = self.load_lanes(&part);
        self.loaded(part.prim, stored).into()
    }

    /// As memory holds them.
    pub fn load_lanes(&mut self, place: &Array) -> Value {
        let (ty, place) = (place.element(), &self.made_safe(place));
        if place.terms.is_empty() && !place.is_private() {
            return self.load(ty, place.base, 0);
        }
        // Nothing may be read early, ahead of its checks. In the group's own loop, its index prevents that.
        let is_steady = place.storage == Storage::Shared { is_input: true } && self.loop_depth == 0;
        let vector = ty.by(self.lanes);
        let is_scattered = place.terms.iter().any(|term| matches!(term.index, Lanes::Plain(_)));
        if is_scattered && self.target.gathers(vector) {
            let offsets = self.offsets(place);
            return self.gather(vector, place.base, offsets);
        }
        let together = |group: &mut Self, address| match is_steady && group.start.precedes(address)
        {
            true => vec![group.load_input(vector, address, 0)],
            false => vec![group.load(vector, address, 0)],
        };
        self.adjacent_or_apart(place, together, |group, addresses| {
            let lanes =
                addresses.into_iter().map(|address| group.load(ty, address, 0)).collect_vec();
            vec![group.pack(&lanes)]
        })[0]
    }

    /// A shared array is one that the group is building, and so every lane is active.
    pub fn store_lanes(&mut self, place: &Array, stored: Value) {
        let mask = match place.storage {
            Storage::Private { mask, .. }
                if mask == self.mask && place.terms.iter().all(|it| it.is_safe) =>
            {
                None
            }
            _ => self.mask,
        };
        let lanes = self.lanes;
        let apart = |group: &mut Self, addresses: Vec<Value>| {
            for (lane, address) in addresses.into_iter().enumerate() {
                let value = group.lane(stored, lane);
                group.store(address, 0, value);
            }
            Vec::new()
        };
        if let Some(mask) = mask.filter(|_| !place.terms.is_empty()) {
            let addresses = self.active_addresses(place, mask);
            apart(self, addresses);
            return;
        }
        let together = |group: &mut Self, address| {
            let mut new = group.splat(stored, lanes);
            if let Some(mask) = mask {
                let old = group.load(new.ty, address, 0);
                new = group.select(mask, new, old);
            }
            group.store(address, 0, new);
            Vec::new()
        };
        self.adjacent_or_apart(place, together, apart);
    }

    /// Adds each active lane's value, in the lanes' order where they meet.
    pub fn add_lanes(&mut self, place: &Array, lanes: Lanes) {
        let (prim, field) = (place.prim, Field { op: addition(place.prim), prim: place.prim });
        let mut value = self.vector(prim, lanes);
        if let Some(mask) = self.mask.filter(|_| place.terms.is_empty()) {
            value = self.choose_value(prim, mask, value, field.neutral());
        }
        if place.terms.is_empty() && !place.is_private() {
            let total = field.total(self, value);
            return self.add_at(prim, place.base, total);
        }
        let stored = self.stored(prim, value);
        let apart = |group: &mut Self, addresses: Vec<Value>| {
            for (lane, address) in addresses.into_iter().enumerate() {
                let value = group.lane(stored, lane);
                group.add_at(prim, address, value);
            }
            Vec::new()
        };
        if let Some(mask) = self.mask.filter(|_| !place.terms.is_empty()) {
            let addresses = self.active_addresses(place, mask);
            apart(self, addresses);
            return;
        }
        let together = |group: &mut Self, address| {
            group.add_at(prim, address, stored);
            Vec::new()
        };
        self.adjacent_or_apart(place, together, apart);
    }

    pub fn add_what_was_put_off(&mut self) {
        for (place, lanes) in std::mem::take(&mut self.put_off) {
            self.add_lanes(&place, lanes);
        }
    }

    fn made_safe(&mut self, place: &Array) -> Array {
        let terms = place.terms.iter().map(|&term| match term.is_safe {
            true => term,
            false => Term { index: self.in_bounds(term.index), ..term },
        });
        Array { terms: terms.collect(), ..place.clone() }
    }

    /// `together` is given the first lane's address, and `apart` every lane's.
    fn adjacent_or_apart(
        &mut self,
        place: &Array,
        together: impl Fn(&mut Self, Value) -> Vec<Value>,
        apart: impl Fn(&mut Self, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        let unit = Value::word(place.prim.bytes() as i64);
        let (mut first, mut step) =
            (place.base, if place.is_private() { unit } else { Value::word(0) });
        let mut irregular = Vec::new();
        for term in &place.terms {
            match term.index {
                Lanes::Linear { first: index, step: by } => {
                    first = self.advance(first, index, term.stride);
                    step = self.advance(step, by, term.stride);
                }
                Lanes::Plain(indices) => irregular.push((indices, term.stride)),
            }
        }
        let apart = |group: &mut Self| {
            let addresses = (0..group.lanes).map(|lane| {
                let start = group.advance(first, Value::word(lane as i64), step);
                irregular.iter().fold(start, |address, &(indices, stride)| {
                    let index = group.lane(indices, lane);
                    group.advance(address, index, stride)
                })
            });
            let addresses = addresses.collect();
            apart(group, addresses)
        };
        let is_likely =
            matches!(place.terms[..], [Term { is_innermost: true, stride, .. }] if stride == step);
        let is_adjacent = match irregular.is_empty() && (is_likely || step.known().is_some()) {
            true => self.binary(Op::Eq, step, unit),
            false => Value::bool(false),
        };
        self.either(is_adjacent, |group| together(group, first), apart)
    }

    /// How far from the base each lane's element is.
    fn offsets(&mut self, place: &Array) -> Value {
        let unit = if place.is_private() { place.prim.bytes() as i64 } else { 0 };
        let own = self.plain(Lanes::Linear { first: Value::word(0), step: Value::word(unit) });
        place.terms.iter().fold(own, |sum, term| {
            let indices = self.plain(term.index);
            let offsets = self.mul(indices, term.stride);
            self.add(sum, offsets)
        })
    }

    /// An inactive lane gets an address that nothing reads.
    fn active_addresses(&mut self, place: &Array, mask: Value) -> Vec<Value> {
        let (offsets, nowhere) = (self.offsets(place), self.scratch(1));
        let distance = self.sub(nowhere, place.base);
        let offsets = self.select(mask, offsets, distance);
        let addresses = (0..self.lanes).map(|lane| {
            let offset = self.lane(offsets, lane);
            self.add(place.base, offset)
        });
        addresses.collect()
    }
}
