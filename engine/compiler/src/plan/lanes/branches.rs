//! Branches within a group. Where the lanes part ways, each arm runs under a mask, unless no lane takes it.

use itertools::{Itertools, izip};

use super::access::{Array, Storage};
use super::arrays::RAGGED;
use super::group::{Group, Item, Lanes};
use crate::ir::{Atom, Body, Op, Prim, Var};
use crate::machine::{BlockId, Control, Mark, Type, Value};

/// Testing whether any lane takes an arm costs about as much as this many additions.
const CHEAP_ARM: usize = 8;
/// How often some lane is thought to take an arm. Neighbouring iterations tend to agree.
const TAKEN: f32 = 0.62;

/// An arm that has been planned, but for the end of its last block.
struct Arm {
    results: Vec<Item>,
    end: BlockId,
    mask: Option<Value>,
    share: f32,
}

impl Group<'_, '_, '_> {
    pub fn branch(&mut self, condition: Atom, bodies: [&Body; 2]) -> Vec<Item> {
        let (condition, references) = (self.value(condition), self.scope.give_up_dying());
        let prims = bodies[0].results.iter().map(|result| result.ty().prim()).collect_vec();
        match condition.known() {
            Some(holds) => self.evaluate(bodies[usize::from(holds == 0)], &references),
            None if condition.ty.is_vector() => {
                self.both_ways(condition, bodies, &references, &prims)
            }
            None => self.one_way(condition, bodies, &references, &prims),
        }
    }

    /// Runs code in the active lanes in which a condition holds, if there are any.
    pub fn where_active(&mut self, condition: Value, plan: impl FnOnce(&mut Self)) {
        let mask = condition.ty.is_vector().then(|| self.active(condition));
        let is_taken = self.any(mask.unwrap_or(condition));
        self.when((is_taken, TAKEN), &[], |group| {
            match mask {
                Some(mask) => group.under(mask, plan),
                None => plan(group),
            }
            Vec::<Value>::new()
        });
    }

    fn arm(
        &mut self,
        (start, share): (BlockId, f32),
        mask: Option<Value>,
        body: &Body,
        references: &[Var],
    ) -> Arm {
        let outer = std::mem::replace(&mut self.mask, mask);
        let results = self.weighted(share, |group| {
            group.switch_to(start);
            group.evaluate(body, references)
        });
        self.mask = outer;
        Arm { results, end: self.current_block(), mask, share }
    }

    /// Goes on at the end of an arm.
    fn resume<T>(&mut self, arm: &Arm, plan: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.mask, arm.mask);
        let result = self.weighted(arm.share, |group| {
            group.switch_to(arm.end);
            plan(group)
        });
        self.mask = outer;
        result
    }

    fn one_way(
        &mut self,
        condition: Value,
        bodies: [&Body; 2],
        references: &[Var],
        prims: &[Prim],
    ) -> Vec<Item> {
        let (before, [yes, no, join]) = (self.mark(), [(); 3].map(|()| self.block()));
        self.fork(condition, (yes, &[]), (no, &[]));
        let arms = [(yes, bodies[0], 0.65), (no, bodies[1], 0.35)]
            .map(|(start, body, share)| self.arm((start, share), self.mask, body, references));
        let forms = izip!(&arms[0].results, &arms[1].results).map(|pair| match pair {
            (Item::Scalar(a), Item::Scalar(b)) => match (*a, *b) {
                (a, b) if a == b => Form::Same,
                (a, b) if a.uniform().is_some() && b.uniform().is_some() => Form::Uniform,
                (Lanes::Linear { step, .. }, Lanes::Linear { step: other, .. })
                    if step == other =>
                {
                    Form::Linear(step)
                }
                _ => Form::Vector,
            },
            _ => Form::Same,
        });
        let forms = forms.collect_vec();
        let mut joined = vec![None; prims.len()];
        let mut types = Vec::new();
        for at in 0..2 {
            self.resume(&arms[at], |group| {
                group.join_arrays(before, &arms, at, &mut joined);
                let fields = izip!(&forms, prims, &arms[at].results);
                let args = fields.filter_map(|(form, &prim, result)| match (form, result) {
                    (Form::Uniform, Item::Scalar(lanes)) => lanes.uniform(),
                    (Form::Linear(_), Item::Scalar(Lanes::Linear { first, .. })) => Some(*first),
                    (Form::Vector, Item::Scalar(lanes)) => Some(group.vector(prim, *lanes)),
                    _ => None,
                });
                let args = args.collect_vec();
                group.jump(join, &args);
                types = args.iter().map(|arg| arg.ty).collect();
            });
        }
        self.add_params(join, types);
        let mut params = self.switch_to(join).into_iter();
        let results = izip!(forms, joined, &arms[0].results).map(|(form, array, first)| {
            let mut param = || params.next().expect("each arm passes one");
            match form {
                Form::Same => array.map_or(first.clone(), |it| self.after_join(it)),
                Form::Linear(step) => Item::Scalar(Lanes::Linear { first: param(), step }),
                Form::Uniform | Form::Vector => param().into(),
            }
        });
        results.collect()
    }

    /// The cheaper arm goes first, so that the other's selects are skipped with it.
    fn both_ways(
        &mut self,
        condition: Value,
        bodies: [&Body; 2],
        references: &[Var],
        prims: &[Prim],
    ) -> Vec<Item> {
        let mut order = [(bodies[0], condition), (bodies[1], self.not(condition))];
        order.sort_by_key(|(body, _)| !is_cheap(body));
        let masks = order.map(|(_, condition)| self.active(condition));
        let before = self.mark();
        let (first, after_first) = self.masked_arm(masks[0], order[0].0, references);
        // Each scalar of the first arm reaches the second as a vector, or as itself if no lane can skip it.
        let scalars =
            izip!(prims, &first.results).filter(|(_, result)| matches!(result, Item::Scalar(_)));
        let types = scalars.map(|(&prim, _)| self.vector_type(prim)).collect_vec();
        let carried = self.open_join(after_first, &types);
        let (second, after_second) = self.masked_arm(masks[1], order[1].0, references);
        let (arms, mut joined) = ([first, second], vec![None; prims.len()]);
        let is_same = |at: usize| arms[0].results[at] == arms[1].results[at];
        let scalars = (0..prims.len())
            .filter(|&at| matches!(arms[0].results[at], Item::Scalar(_)))
            .collect_vec();
        let lanes_of = |arm: usize, at: usize| arms[arm].results[at].clone().into_scalar();

        let earlier = self.resume(&arms[0], |group| {
            group.join_arrays(before, &arms, 0, &mut joined);
            let values =
                scalars.iter().map(|&at| group.vector(prims[at], lanes_of(0, at))).collect_vec();
            group.jump(after_first.join, if after_first.skip.is_some() { &values } else { &[] });
            values
        });
        let earlier = carried.unwrap_or(earlier);
        let merged = self.resume(&arms[1], |group| {
            group.join_arrays(before, &arms, 1, &mut joined);
            let values = izip!(&scalars, &earlier).map(|(&at, &earlier)| {
                let own = group.vector(prims[at], lanes_of(1, at));
                group.select(order[1].1, own, earlier)
            });
            let values = values.collect_vec();
            group.jump(after_second.join, if after_second.skip.is_some() { &values } else { &[] });
            values
        });
        let nothing = types.iter().map(|ty| ty.with_bits(0)).collect_vec();
        for (after, passed) in [(after_first, &nothing), (after_second, &earlier)] {
            if let Some(skip) = after.skip {
                self.weighted(1.0 - TAKEN, |group| group.switch_to(skip));
                self.jump(after.join, passed);
            }
        }
        let merged = self.open_join(after_second, &types).unwrap_or(merged);
        let mut merged = merged.into_iter();
        let results = izip!(0.., joined, &arms[0].results).map(|(at, array, first)| match first {
            Item::Scalar(_) => {
                merged.next().filter(|_| !is_same(at)).map_or(first.clone(), Item::from)
            }
            Item::Array(_) => array.map_or(first.clone(), |it| self.after_join(it)),
        });
        results.collect()
    }

    fn vector_type(&self, prim: Prim) -> Type {
        if prim == Prim::Bool { self.mask_type } else { Type::of(prim).by(self.lanes) }
    }

    fn masked_arm(&mut self, mask: Value, body: &Body, references: &[Var]) -> (Arm, After) {
        let [start, skip, join] = [(); 3].map(|()| self.block());
        if is_cheap(body) {
            self.jump(start, &[]);
            return (
                self.arm((start, 1.0), Some(mask), body, references),
                After { skip: None, join },
            );
        }
        let is_taken = self.any(mask);
        self.fork(is_taken, (start, &[]), (skip, &[]));
        (self.arm((start, TAKEN), Some(mask), body, references), After { skip: Some(skip), join })
    }

    /// Goes on after an arm. If it may be skipped, this gives what then stands for its scalars.
    fn open_join(&mut self, after: After, types: &[Type]) -> Option<Vec<Value>> {
        if after.skip.is_some() {
            self.add_params(after.join, types.iter().copied());
        }
        let params = self.switch_to(after.join);
        after.skip.map(|_| params)
    }

    /// Where the arms give different arrays, each copies its own lanes to a buffer that they share.
    fn join_arrays(
        &mut self,
        before: Mark,
        arms: &[Arm; 2],
        at: usize,
        joined: &mut [Option<Joined>],
    ) {
        for (field, joined) in joined.iter_mut().enumerate() {
            let [Item::Array(first), Item::Array(second)] =
                [0, 1].map(|arm| &arms[arm].results[field])
            else {
                continue;
            };
            if first == second {
                continue;
            }
            // The buffer's shape must be known whichever arm runs.
            let extents = izip!(first.extents(), second.extents()).map(|(a, b)| {
                let known =
                    [a, b].into_iter().find(|&it| !before.precedes(it) && !it.ty.is_vector());
                known.unwrap_or_else(|| {
                    self.refuse(RAGGED);
                    Value::word(0)
                })
            });
            let (extents, own) = (extents.collect_vec(), [first, second][at].clone());
            let agree = self.all_equal(izip!(extents.clone(), own.extents()));
            self.insist(agree, RAGGED);
            let buffer = self.private_at(joined.take().map(|it| it.offset), own.prim, &extents);
            self.write(&buffer, own.into());
            *joined = buffer.buffer().map(|offset| Joined { offset, prim: buffer.prim, extents });
        }
    }

    fn after_join(&mut self, Joined { offset, prim, extents }: Joined) -> Item {
        let array = self.describe(offset, prim, &extents);
        Array { storage: Storage::Private { offset, mask: self.mask }, ..array }.into()
    }
}

/// How a result gets from either of two arms to the code after them.
enum Form {
    Same,
    Uniform,
    Linear(Value),
    Vector,
}

/// The buffer to which both arms copy an array.
#[derive(Clone)]
struct Joined {
    offset: usize,
    prim: Prim,
    extents: Vec<Value>,
}

/// Where a masked arm leads.
#[derive(Clone, Copy)]
struct After {
    /// Where a group goes if none of its lanes takes the arm.
    skip: Option<BlockId>,
    join: BlockId,
}

/// Whether it's quicker to run a body than to ask if any lane needs it, and harmless if none does.
fn is_cheap(body: &Body) -> bool {
    let mut cost = 0;
    body.for_each_stmt(&mut |stmt| {
        let is_total = stmt.op.is_arithmetic()
            || matches!(
                stmt.op,
                Op::Copy(_) | Op::Opaque(_) | Op::Extent { .. } | Op::Branch { .. }
            );
        cost += if is_total && stmt.results.iter().all(|it| it.ty.rank() == 0) {
            stmt.op.cost()
        } else {
            CHEAP_ARM + 1
        };
    });
    cost <= CHEAP_ARM && body.results.iter().all(|result| result.ty().rank() == 0)
}
