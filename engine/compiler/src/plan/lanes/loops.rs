//! Loops within a group. One whose length differs from lane to lane runs until its last lane stops, and
//! the lanes that have stopped keep their state.

use itertools::{Itertools, izip};

use super::access::Array;
use super::arrays::RAGGED;
use super::group::{Group, Item, Lanes};
use crate::ir::{self, Atom, Body, LoopForm, Prim, Stmt, Var};
use crate::machine::{Control, GUESSED_ROUNDS, Op, Value};
use crate::plan::analysis::operator::fields;
use crate::plan::partials::{PARTIALS, Partials};

#[derive(Clone, Copy)]
enum Until<'a> {
    Count(Value),
    Fails(&'a Body),
}

/// One field of a loop's state. An array stays in its buffer, and each round's result is copied there.
enum Field {
    Scalar(Value),
    Array(Array),
}

impl Group<'_, '_, '_> {
    pub fn in_a_loop<T>(&mut self, plan: impl FnOnce(&mut Self) -> T) -> T {
        self.loop_depth += 1;
        let result = plan(self);
        self.loop_depth -= 1;
        result
    }

    pub fn sequential_loop(
        &mut self,
        results: &[Var],
        start: &[Atom],
        form: &LoopForm,
        body: &Body,
    ) -> Vec<Item> {
        let until = match form {
            LoopForm::For(count) => Until::Count(self.value(*count)),
            LoopForm::While(test) => Until::Fails(test),
        };
        let (params, counter) = body.params.split_at(start.len());
        let state = self.first_state(params, start, false);
        self.iterate(params, results, state, until, |group, index, state| {
            group.bind(params, state);
            group.bind(counter, vec![index.into()]);
            group.evaluate(body, params)
        })
    }

    /// Lends `consume` the element's results at each index.
    pub fn for_each_element(
        &mut self,
        extent: Value,
        element: &Body,
        consume: impl FnOnce(&mut Self, Value, Vec<Item>),
    ) {
        self.iterate(&[], &[], Vec::new(), Until::Count(extent), |group, index, nothing| {
            group.with_element(element, index, |group, items| consume(group, index, items));
            nothing
        });
    }

    fn with_element<T>(
        &mut self,
        element: &Body,
        index: Value,
        consume: impl FnOnce(&mut Self, Vec<Item>) -> T,
    ) -> T {
        self.bind(&element.params, vec![index.into()]);
        self.enter(element, Vec::new(), |group| {
            let items = group.items(&element.results);
            consume(group, items)
        })
    }

    pub fn fold(&mut self, stmt: &Stmt) -> Vec<Item> {
        let (ir::Op::Reduce { extent, element, start, combine, order }
        | ir::Op::Scan { extent, element, start, combine, order }) = &stmt.op
        else {
            unreachable!("{:?} is no fold", stmt.op)
        };
        let (extent, is_scan) = (self.value(*extent), matches!(stmt.op, ir::Op::Scan { .. }));
        let ((params, items), until) = (combine.params.split_at(start.len()), Until::Count(extent));
        let state = self.first_state(params, start, extent.ty.is_vector());
        let outputs = izip!(params, &state).filter(|_| is_scan).map(|(param, field)| {
            let inner = if let Field::Array(array) = field { array.extents() } else { Vec::new() };
            self.private(param.ty.prim(), &[vec![extent], inner].concat())
        });
        let outputs = outputs.collect_vec();
        let partials = fields(*order, combine).filter(|_| !is_scan).and_then(|fields| {
            let types = scalars(&state).iter().map(|value| value.ty).collect_vec();
            let rooms = types.iter().map(|ty| {
                let offset = self.room(PARTIALS * ty.bytes());
                self.address(offset)
            });
            let rooms = rooms.collect_vec();
            Partials::new(self, (Value::word(0), extent), &fields, &types, |_, field, _| {
                rooms[field]
            })
        });

        let last = self.iterate(params, &stmt.results, state, until, |group, index, state| {
            let next = group.with_element(element, index, |group, element| {
                if let Some(partials) = &partials {
                    return group.add_to_partials(partials, params, index, state, element);
                }
                group.bind(params, state);
                group.bind(items, element);
                group.evaluate(combine, params)
            });
            izip!(&outputs, &next)
                .for_each(|(array, field)| group.write_row(array, index, field.clone()));
            next
        });
        match partials {
            _ if is_scan => outputs.into_iter().map(Item::from).collect(),
            None => last,
            Some(partials) => {
                let last =
                    last.into_iter().map(|field| self.plain(field.into_scalar())).collect_vec();
                partials.finish(self, &last).into_iter().map(Item::from).collect()
            }
        }
    }

    fn add_to_partials(
        &mut self,
        partials: &Partials,
        params: &[Var],
        index: Value,
        state: Vec<Item>,
        element: Vec<Item>,
    ) -> Vec<Item> {
        let state = state.into_iter().map(|field| self.plain(field.into_scalar())).collect_vec();
        let element = izip!(params, &state, element)
            .map(|(&param, &like, item)| self.like(param, like, item));
        let element = element.collect_vec();
        partials.add(self, index, &state, &element).into_iter().map(Item::from).collect()
    }

    /// An integer or a boolean is taken to stay the same in every lane, until it's found not to.
    fn first_state(&mut self, params: &[Var], start: &[Atom], all_vary: bool) -> Vec<Field> {
        let fields = izip!(params, start).map(|(param, &atom)| {
            if param.ty.rank() > 0 {
                return Field::Array(self.take_private(atom));
            }
            let (prim, lanes) = (param.ty.prim(), self.lanes(atom));
            let varies = all_vary || prim.is_float() || self.outcome.varying.contains(param);
            Field::Scalar(
                lanes.uniform().filter(|_| !varies).unwrap_or_else(|| self.vector(prim, lanes)),
            )
        });
        fields.collect()
    }

    fn is_uneven(&self, until: Until<'_>) -> bool {
        match until {
            Until::Count(count) => count.ty.is_vector(),
            Until::Fails(test) => {
                test.params.iter().any(|param| self.outcome.varying.contains(param))
            }
        }
    }

    /// A field's next value, in the form that its first has.
    fn like(&mut self, param: Var, first: Value, next: Item) -> Value {
        let lanes = next.into_scalar();
        match lanes.uniform() {
            _ if first.ty.is_vector() => self.vector(param.ty.prim(), lanes),
            Some(uniform) => uniform,
            None => {
                self.outcome.varying.insert(param);
                first
            }
        }
    }

    fn iterate(
        &mut self,
        params: &[Var],
        results: &[Var],
        state: Vec<Field>,
        until: Until<'_>,
        round: impl FnOnce(&mut Self, Value, Vec<Item>) -> Vec<Item>,
    ) -> Vec<Item> {
        let items = |scalars: &[Value]| {
            let mut scalars = scalars.iter().copied();
            let fields = state.iter().flat_map(|field| match field {
                Field::Scalar(_) => scalars.next().map(Item::from),
                Field::Array(array) => Some(array.clone().into()),
            });
            fields.collect_vec()
        };
        let step = |group: &mut Self, index: Value, current: Vec<Value>| {
            let next = round(group, index, items(&current));
            group.next_state(params, &state, next)
        };
        let last = self.in_a_loop(|group| match until {
            Until::Count(count) if !count.ty.is_vector() => {
                group.repeat((Value::word(0), count), scalars(&state), step)
            }
            _ => {
                let results = results.iter().zip(params).filter(|(_, param)| param.ty.rank() == 0);
                let fields = results
                    .map(|(&result, param)| (param.ty.prim(), group.unit.analysis.is_used(result)));
                let fields = fields.collect_vec();
                group.iterate_while(until, scalars(&state), &fields, &items, step)
            }
        });
        items(&last)
    }

    /// `fields` has each scalar's type, and whether its last value is used. Only those are kept for the lanes
    /// that have stopped. One that is the same in all the lanes that go on is kept in a vector of its own.
    fn iterate_while(
        &mut self,
        until: Until<'_>,
        first: Vec<Value>,
        fields: &[(Prim, bool)],
        items: &dyn Fn(&[Value]) -> Vec<Item>,
        step: impl FnOnce(&mut Self, Value, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        let (is_uneven, outer, count) = (self.is_uneven(until), self.mask, first.len());
        let is_kept = |at: usize| is_uneven && fields[at].1;
        let apart = (0..count).filter(|&at| is_kept(at) && !first[at].ty.is_vector()).collect_vec();
        let kept = apart
            .iter()
            .map(|&at| self.vector(fields[at].0, Lanes::Plain(first[at])))
            .collect_vec();
        let first =
            [vec![Value::word(0), outer.unwrap_or(self.mask_type.int(-1))], first, kept].concat();
        let (head, exit) = (self.block_like(&first), self.block_like(&first[2..]));
        self.jump(head, &first);
        // The more lanes, the longer the last of them takes.
        let straggling = if is_uneven { 1.0 + 0.1 * self.lanes.ilog2() as f32 } else { 1.0 };
        self.weighted(GUESSED_ROUNDS * straggling, |group| {
            let params = group.switch_to(head);
            let (index, (current, kept)) = (params[0], params[2..].split_at(count));
            group.mask = if is_uneven { Some(params[1]) } else { outer };
            let holds = group.goes_on(until, index, items(current));
            let mask = if is_uneven { group.active(holds) } else { params[1] };
            let goes_on = group.any(if is_uneven { mask } else { holds });
            group.guard(goes_on, exit, &params[2..]);
            group.mask = if is_uneven { Some(mask) } else { outer };
            let mut next = step(group, index, current.to_vec());
            for at in (0..count).filter(|&at| is_kept(at) && current[at].ty.is_vector()) {
                next[at] = group.select(mask, next[at], current[at]);
            }
            for (&at, &old) in izip!(&apart, kept) {
                let new = group.vector(fields[at].0, Lanes::Plain(next[at]));
                next.push(group.select(mask, new, old));
            }
            let index = group.with(Op::Add, index, 1);
            group.jump(head, &[vec![index, mask], next].concat());
        });
        self.mask = outer;
        let mut last = self.switch_to(exit);
        izip!(apart, last.split_off(count)).for_each(|(at, kept)| last[at] = kept);
        last
    }

    fn goes_on(&mut self, until: Until<'_>, index: Value, state: Vec<Item>) -> Value {
        let test = match until {
            Until::Count(count) => return self.binary(Op::Lt, index, count),
            Until::Fails(test) => test,
        };
        self.bind(&test.params, state);
        let holds = self.evaluate(test, &[]).remove(0).into_scalar();
        if holds.uniform().is_none() {
            self.outcome.varying.extend(&test.params);
        }
        self.plain(holds)
    }

    /// Copies each array to its field's buffer, and gives the scalars.
    fn next_state(&mut self, params: &[Var], state: &[Field], next: Vec<Item>) -> Vec<Value> {
        let is_state = |array: &Array| {
            state.iter().any(|it| matches!(it, Field::Array(own) if own.buffer() == array.buffer()))
        };
        let (mut scalars, mut copies) = (Vec::new(), Vec::new());
        for (&param, field, next) in izip!(params, state, next) {
            match (field, next) {
                (Field::Scalar(first), next) => scalars.push(self.like(param, *first, next)),
                (Field::Array(own), Item::Array(next)) if *own != next => {
                    let agree = self.all_equal(izip!(own.extents(), next.extents()));
                    self.insist(agree, RAGGED);
                    copies.push((own, if is_state(&next) { self.copy_of(next) } else { next }));
                }
                _ => {}
            }
        }
        copies.into_iter().for_each(|(own, next)| self.write(own, next.into()));
        scalars
    }
}

fn scalars(state: &[Field]) -> Vec<Value> {
    state
        .iter()
        .filter_map(|field| if let Field::Scalar(value) = field { Some(*value) } else { None })
        .collect()
}
