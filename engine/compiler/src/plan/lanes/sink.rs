//! What becomes of a group's results.

use itertools::{Itertools, izip};

use super::Loop;
use super::group::{Group, Item, Lanes};
use crate::ir::{Body, Prim};
use crate::machine::{Carried, Control, Op, Type, Value};
use crate::plan::descriptor::{Descriptor, Operand};
use crate::plan::partials::{Field, PARTIALS, Partials};
use crate::plan::planner::Planner;

/// Takes an index, an element's results and a state, and gives the next state.
type Consume<'a> =
    &'a dyn Fn(&mut Planner<'_, '_>, Value, Vec<Operand>, Vec<Operand>) -> Vec<Operand>;

#[derive(Clone, Copy)]
pub enum Sink<'a> {
    Store(&'a [Descriptor]),
    /// Each lane has a sum of its own. That of a float is one of the partials.
    Fold(&'a [Field], Option<&'a Partials>),
    /// The elements are computed together, and then taken one by one.
    InOrder(Consume<'a>),
    /// Likewise, but only if this operator, which only chooses, prefers one of them to the state.
    Search(&'a Body, Consume<'a>),
}

impl Sink<'_> {
    pub(super) fn takes_arrays(self) -> bool {
        matches!(self, Sink::Store(_))
    }

    /// Whether it runs scalar code on the elements.
    pub(super) fn is_in_order(self) -> bool {
        matches!(self, Sink::InOrder(_) | Sink::Search(..))
    }

    /// Where groups must end, in a range that ends here.
    pub(super) fn limit(self, end: Value) -> Value {
        if let Sink::Fold(_, Some(partials)) = self { partials.end } else { end }
    }

    /// The fields whose sums go from group to group in registers, with the partials that they stand for.
    fn in_registers(self, lanes: usize) -> Vec<(usize, Field, Option<Value>)> {
        let Sink::Fold(fields, partials) = self else { return Vec::new() };
        let all = fields
            .iter()
            .enumerate()
            .map(|(at, &field)| (at, field, partials.and_then(|it| it.area(at))));
        all.filter(|(.., area)| area.is_none() || lanes == PARTIALS).collect()
    }

    /// Those sums, with nothing in them.
    pub(super) fn sums(self, lanes: usize) -> Vec<Value> {
        let neutral = |field: Field| match (field.prim, field.neutral()) {
            (Prim::Bool, truth) => Type::I32.by(lanes).int(-truth.immediate()),
            (_, neutral) => Value { ty: neutral.ty.by(lanes), ..neutral },
        };
        self.in_registers(lanes).into_iter().map(|(_, field, _)| neutral(field)).collect()
    }

    pub(super) fn begin(self, p: &mut Planner<'_, '_>, lanes: usize) -> Vec<Value> {
        let sums = izip!(self.in_registers(lanes), self.sums(lanes));
        sums.map(|((.., area), neutral)| area.map_or(neutral, |it| p.load(neutral.ty, it, 0)))
            .collect()
    }

    /// The state for the scalar loop to go on with.
    pub(super) fn end(
        self,
        p: &mut Planner<'_, '_>,
        state: &[Value],
        sums: &[Value],
    ) -> Vec<Value> {
        let (mut state, lanes) = (state.to_vec(), sums.first().map_or(0, |sum| sum.ty.count()));
        for ((at, field, area), &sum) in izip!(self.in_registers(lanes), sums) {
            match area {
                Some(area) => p.store(area, 0, sum),
                None => {
                    let total = field.total(p, sum);
                    state[at] = field.apply(p, state[at], total);
                }
            }
        }
        state
    }
}

impl Group<'_, '_, '_> {
    /// Gives the next state, and then the next sums.
    pub(super) fn deliver(
        &mut self,
        it: Loop<'_>,
        index: Value,
        results: Vec<Item>,
        state: Vec<Operand>,
        sums: &[Value],
    ) -> Vec<Value> {
        match it.sink {
            Sink::Store(outputs) => {
                for (output, result) in izip!(outputs, results) {
                    let output = self.shared(output.clone());
                    let row = self.part(&output, &[Lanes::counting_from(index)]);
                    self.write(&row, result);
                }
                self.add_what_was_put_off();
                Vec::new()
            }
            Sink::Fold(fields, partials) => {
                self.add_what_was_put_off();
                let mut sums = sums.iter();
                let next = izip!(0.., fields, results).filter_map(|(at, field, result)| {
                    let element = self.vector(field.prim, result.into_scalar());
                    let in_memory = partials.filter(|_| element.ty.count() < PARTIALS);
                    let Some(address) = in_memory.and_then(|it| it.address(self, at, index)) else {
                        return sums.next().map(|&sum| field.apply(self, sum, element));
                    };
                    let old = self.load(element.ty, address, 0);
                    let new = field.apply(self, old, element);
                    self.store(address, 0, new);
                    None
                });
                Operand::flatten(&state).into_iter().chain(next).collect()
            }
            Sink::InOrder(consume) => {
                self.add_what_was_put_off();
                Operand::flatten(&self.one_by_one(it, index, results, state, consume))
            }
            Sink::Search(combine, consume) => {
                self.add_what_was_put_off();
                // Of random elements, the nth is the best so far once in n times.
                let share = (4.0 * self.lanes as f32 / it.rounds).min(1.0);
                let finds = self.finds_better(combine, &state, &results);
                let next = self.when((finds, share), &state, |group| {
                    group.one_by_one(it, index, results, state.clone(), consume)
                });
                Operand::flatten(&next)
            }
        }
    }

    /// Whether any lane's element would change the state. If none would, then nor would all in turn.
    fn finds_better(&mut self, combine: &Body, state: &[Operand], element: &[Item]) -> Value {
        let old = state.iter().map(|field| Item::from(field.scalar()));
        self.bind(&combine.params, old.chain(element.iter().cloned()).collect());
        let new = self.evaluate(combine, &[]);
        let fields = izip!(&combine.params, state, new);
        let differs = fields.fold(self.mask_type.int(0), |differs, (param, old, new)| {
            let [old, new] = [Lanes::Plain(old.scalar()), new.into_scalar()].map(|lanes| {
                let vector = self.vector(param.ty.prim(), lanes);
                self.convert(Op::Bitcast, vector.ty.as_integers(), vector)
            });
            let changes = self.binary(Op::Ne, old, new);
            self.logic(Op::Or, changes, differs)
        });
        self.any(differs)
    }

    fn one_by_one(
        &mut self,
        it: Loop<'_>,
        index: Value,
        results: Vec<Item>,
        state: Vec<Operand>,
        consume: Consume<'_>,
    ) -> Vec<Operand> {
        let prims = it.element.results.iter().map(|result| result.ty().prim());
        let buffers = izip!(prims, results).map(|(prim, result)| {
            let lanes = result.into_scalar();
            if let Some(uniform) = lanes.uniform() {
                return Err(uniform);
            }
            let vector = self.vector(prim, lanes);
            let vector = self.stored(prim, vector);
            let buffer = self.stack(vector.ty.bytes());
            self.store(buffer, 0, vector);
            Ok((buffer, vector.ty.by(1)))
        });
        let (buffers, range) =
            (buffers.collect_vec(), (Value::word(0), Value::word(self.lanes as i64)));
        self.planner().repeat(range, state, |p, lane, state| {
            let element = buffers.iter().map(|&buffer| match buffer {
                Ok((buffer, ty)) => {
                    let address = p.advance(buffer, lane, Value::word(ty.bytes() as i64));
                    p.load(ty, address, 0)
                }
                Err(uniform) => uniform,
            });
            let (element, index) = (element.map(Operand::Scalar).collect(), p.add(index, lane));
            consume(p, index, element, state)
        })
    }
}
