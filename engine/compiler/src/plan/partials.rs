//! How a sum of floats is grouped, so that it has the same bits in any number of lanes, and in none.
//!
//! Of a long range, the whole blocks of 16 elements go to 16 partial sums, in turn. Those are added by
//! halves, and last of all to the sum of the start value and the other elements.

use itertools::izip;

use super::planner::Planner;
use crate::ir::{BinaryOp, Prim};
use crate::machine::{Control, Op, Range, Type, Value};

pub const PARTIALS: usize = 16;
/// A shorter range is added in order.
const SHORTEST: i64 = 2 * PARTIALS as i64;

/// What a commutative fold does to one field.
#[derive(Clone, Copy)]
pub struct Field {
    pub op: BinaryOp,
    pub prim: Prim,
}

impl Field {
    pub fn neutral(self) -> Value {
        self.op.neutral(self.prim).expect("a commutative operation has one").into()
    }

    pub fn apply(self, p: &mut Planner<'_, '_>, a: Value, b: Value) -> Value {
        p.apply(self.op, self.prim, a, b)
    }

    /// Of a vector's lanes, by halves.
    pub fn total(self, p: &mut Planner<'_, '_>, mut vector: Value) -> Value {
        while vector.ty.is_vector() {
            let half = vector.ty.count() / 2;
            let [low, high] = [0, half].map(|first| p.builder().part(vector, first, half));
            let [low, high] = [low, high].map(|it| p.truth_of_lane(self.prim, it));
            vector = self.apply(p, low, high);
        }
        vector
    }
}

pub struct Partials {
    start: Value,
    /// Where the whole blocks end. In a group of lanes, that may differ from lane to lane.
    pub end: Value,
    has_any: Value,
    /// For each float field, the type of one partial, and where they all are.
    areas: Vec<Option<(Type, Value)>>,
    fields: Vec<Field>,
}

impl Partials {
    /// Nothing if no field rounds, or the range is known to be short. `types` are those of the state, and
    /// `room` gives, for a field, the address of so many bytes.
    pub fn new(
        p: &mut Planner<'_, '_>,
        (start, end): Range,
        fields: &[Field],
        types: &[Type],
        mut room: impl FnMut(&mut Planner<'_, '_>, usize, usize) -> Value,
    ) -> Option<Partials> {
        let length = p.sub(end, start);
        let is_short = length.known().is_some_and(|length| length < SHORTEST);
        if is_short || !fields.iter().any(|field| field.prim.is_float()) {
            return None;
        }
        let is_long = p.binary(Op::Le, Value::word(SHORTEST), length);
        let whole = p.with(Op::And, length, -(PARTIALS as i64));
        let blocked = p.select(is_long, whole, Value::word(0));
        let areas = izip!(0.., fields, types).map(|(at, field, &ty)| {
            field.prim.is_float().then(|| (ty, room(p, at, PARTIALS * ty.bytes())))
        });
        let (areas, fields) = (areas.collect(), fields.to_vec());
        let partials =
            Partials { start, end: p.add(start, blocked), has_any: p.any(is_long), areas, fields };
        p.when((partials.has_any, 0.5), &[], |p| {
            for (field, (ty, area)) in partials.floats() {
                let neutral = field.neutral();
                match ty.is_vector() {
                    false => p.store(area, 0, Value { ty: ty.by(PARTIALS), ..neutral }),
                    true => {
                        p.for_each_index((Value::word(0), Value::word(PARTIALS as i64)), |p, at| {
                            let address = p.advance(area, at, Value::word(ty.bytes() as i64));
                            p.store(address, 0, Value { ty, ..neutral });
                        })
                    }
                }
            }
            Vec::<Value>::new()
        });
        Some(partials)
    }

    fn floats(&self) -> impl Iterator<Item = (Field, (Type, Value))> {
        izip!(&self.fields, &self.areas).filter_map(|(&field, &area)| Some((field, area?)))
    }

    /// Where a field's partial for this index is, if the field has any.
    pub fn address(&self, p: &mut Planner<'_, '_>, field: usize, index: Value) -> Option<Value> {
        let ((ty, area), position) = (self.areas[field]?, p.sub(index, self.start));
        let turn = p.with(Op::And, position, PARTIALS as i64 - 1);
        Some(p.advance(area, turn, Value::word(ty.bytes() as i64)))
    }

    /// Where all of a field's partials are.
    pub fn area(&self, field: usize) -> Option<Value> {
        self.areas[field].map(|(_, area)| area)
    }

    /// Takes in the element at an index, and gives the next state.
    pub fn add(
        &self,
        p: &mut Planner<'_, '_>,
        index: Value,
        state: &[Value],
        element: &[Value],
    ) -> Vec<Value> {
        let is_blocked = p.binary(Op::Lt, index, self.end);
        let fields = || izip!(0.., &self.fields, state, element);
        let in_order = |p: &mut Planner<'_, '_>| {
            fields()
                .map(|(_, field, &state, &item)| field.apply(p, state, item))
                .collect::<Vec<_>>()
        };
        let in_turn = |p: &mut Planner<'_, '_>| {
            let next = fields().map(|(at, field, &state, &item)| {
                let Some(address) = self.address(p, at, index) else {
                    return field.apply(p, state, item);
                };
                let old = p.load(state.ty, address, 0);
                let new = field.apply(p, old, item);
                let new =
                    if is_blocked.ty.is_vector() { p.select(is_blocked, new, old) } else { new };
                p.store(address, 0, new);
                state
            });
            next.collect::<Vec<_>>()
        };
        if !is_blocked.ty.is_vector() {
            return p.foreseen(is_blocked, |p, holds| if holds { in_turn(p) } else { in_order(p) });
        }
        let (next, is_any) = (in_order(p), p.any(is_blocked));
        p.when((is_any, 0.3), &next, |p| {
            let kept = izip!(&self.areas, in_turn(p), &next);
            kept.map(|(area, kept, &next)| area.map_or(next, |_| p.select(is_blocked, kept, next)))
                .collect()
        })
    }

    /// The last state, with the partials added to it.
    pub fn finish(&self, p: &mut Planner<'_, '_>, state: &[Value]) -> Vec<Value> {
        p.when((self.has_any, 0.5), state, |p| {
            let totals = izip!(&self.fields, &self.areas, state).map(|(&field, &area, &state)| {
                let Some((ty, area)) = area else { return state };
                let total = match ty.is_vector() {
                    true => by_halves(p, field, ty, area),
                    false => {
                        let all = p.load(ty.by(PARTIALS), area, 0);
                        field.total(p, all)
                    }
                };
                field.apply(p, state, total)
            });
            totals.collect()
        })
    }
}

/// As [`Field::total`] would in each lane.
fn by_halves(p: &mut Planner<'_, '_>, field: Field, ty: Type, area: Value) -> Value {
    // From the top down, each is added to the one that has its number without the highest bit.
    p.for_each_index((Value::word(1), Value::word(PARTIALS as i64)), |p, step| {
        let high = p.sub(Value::word(PARTIALS as i64), step);
        let zeros = p.unary(Op::LeadingZeros, high);
        let top = p.binary(Op::UShr, Value::word(i64::MIN), zeros);
        let low = p.sub(high, top);
        let [low, high] = [low, high].map(|at| p.advance(area, at, Value::word(ty.bytes() as i64)));
        let [a, b] = [low, high].map(|address| p.load(ty, address, 0));
        let sum = field.apply(p, a, b);
        p.store(low, 0, sum);
    });
    p.load(ty, area, 0)
}
