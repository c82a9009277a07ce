//! The adjoint of a call. A function becomes two: one that also gives a box of what the other needs,
//! and one that takes the box and the seeds. So each call of a recursion runs once in each direction.

use std::mem;

use itertools::{Itertools, izip};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tape::{Costs, Parts};
use super::{Forward, Position, Reverse};
use crate::differentiate::{atoms, chosen, extend, has_axes, restated, types};
use crate::ir::{Atom, Axis, Body, FunctionId, Op, Stmt, Type, Var, View};

/// A call is repeated for each choice of the arrays that its arguments may be, up to this many times.
const MOST_CHOICES: usize = 64;

/// The forward and the backward function, by how the adjoints pass and which results have seeds.
pub type Derived = FxHashMap<(FunctionId, Vec<Passing>, Vec<bool>), [FunctionId; 2]>;

/// How the backward function hands over the adjoint of one parameter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Passing {
    Inactive,
    /// It's given the mirror.
    Mirror,
    /// It gives the adjoint as a result.
    Returned,
    /// Likewise, and it's given the adjoint so far.
    Continued,
}

impl Passing {
    fn is_given(self) -> bool {
        matches!(self, Passing::Mirror | Passing::Continued)
    }

    fn is_returned(self) -> bool {
        matches!(self, Passing::Returned | Passing::Continued)
    }
}

/// A call of a backward function that still lacks its mirrors.
struct Pending<'s> {
    stmt: &'s Stmt,
    function: FunctionId,
    args: Vec<Atom>,
    results: Vec<Type>,
}

impl Reverse<'_> {
    pub(super) fn call(
        &mut self,
        stmt: &Stmt,
        function: FunctionId,
        args: &[Atom],
        seeds: &[Option<Atom>],
    ) -> Forward {
        let (passing, given) = self.passing(function, args);
        let seeded = seeds.iter().map(Option::is_some).collect_vec();
        let [forward, backward] = self.functions(function, &passing, &seeded);
        let tape = self.builder().fresh(Type::Box);

        let is = |test: fn(Passing) -> bool| passing.iter().map(|&way| test(way)).collect_vec();
        let (given, returned) =
            (chosen(&given, &is(Passing::is_given)), chosen(args, &is(Passing::is_returned)));
        let mirrored = chosen(&passing, &is(Passing::is_given));
        let mirrored = mirrored.into_iter().positions(|way| way == Passing::Mirror).collect_vec();
        self.mirrors_for(
            mirrored.iter().filter_map(|&position| given[position].as_var()).collect_vec(),
        );
        let all = given.into_iter().chain(seeds.iter().flatten().copied());
        let all = all.chain(chosen(args, &self.fixed_params(function))).chain([tape.into()]);
        let mut pending =
            Pending { stmt, function: backward, args: all.collect(), results: types(&returned) };
        let shares = self.call_with_mirrors(&mut pending, &mirrored);
        izip!(returned, shares).for_each(|(arg, share)| self.add(arg, share, &[]));

        let results = [&stmt.results[..], &[tape]].concat();
        Some(vec![restated(stmt, results, Op::Call { function: forward, args: args.to_vec() })])
    }

    /// With each argument, or its adjoint so far if that is to be continued. The adjoint of an array
    /// that the callee may update or give back passes as a value, as the array itself does.
    fn passing(&mut self, function: FunctionId, args: &[Atom]) -> (Vec<Passing>, Vec<Atom>) {
        let params = self.activities.bodies[&function].params.clone();
        let mut choices = 1usize;
        let way = |(param, &arg): (Var, &Atom)| {
            let Some(var) = arg.as_var().filter(|&var| self.activity.has(var)) else {
                return (Passing::Inactive, arg);
            };
            let var = self.facts.identities.original(var);
            if !has_axes(var.ty) {
                return (Passing::Returned, arg);
            }
            if matches!(var.ty, Type::Array(..))
                && self.facts.buffers.is_handed_on(param)
                && self.is_passed_by_value(var)
            {
                return self
                    .take(var)
                    .map_or((Passing::Returned, arg), |sum| (Passing::Continued, sum));
            }
            let more = choices * self.facts.identities.roots(var).len();
            if more > MOST_CHOICES {
                return (Passing::Returned, arg);
            }
            choices = more;
            (Passing::Mirror, arg)
        };
        izip!(params, args).map(way).unzip()
    }

    /// Those that a recursion hands down unchanged. The backward function takes them too, which keeps
    /// them out of every call's box.
    fn fixed_params(&self, function: FunctionId) -> Vec<bool> {
        let (body, mut calls) = (&self.activities.bodies[&function], Vec::new());
        body.for_each_stmt(&mut |stmt| match &stmt.op {
            Op::Call { function: callee, args } if *callee == function => calls.push(args),
            _ => {}
        });
        let is_fixed = |(position, &param): (usize, &Var)| {
            matches!(param.ty, Type::Scalar(_) | Type::Array(..))
                && !self.facts.buffers.is_handed_on(param)
                && !self.facts.buffers.is_volatile(param)
                && calls.iter().map(|args| args[position]).all_equal_value().ok()
                    == Some(param.into())
        };
        body.params.iter().enumerate().map(is_fixed).collect()
    }

    /// Puts mirrors in place of the arguments at these positions, and emits the call.
    fn call_with_mirrors(&mut self, call: &mut Pending<'_>, positions: &[usize]) -> Vec<Atom> {
        let Some((&position, rest)) = positions.split_first() else {
            let results = self.builder().fresh_all(call.results.clone());
            let op = Op::Call { function: call.function, args: call.args.clone() };
            self.builder().push(restated(call.stmt, results.clone(), op));
            return atoms(&results);
        };
        let array = call.args[position];
        let shares = self.through(array.as_var().expect("it's active"), &mut |this, mirror| {
            if let Some(mirror) = mirror {
                call.args[position] = mirror;
                return this.call_with_mirrors(call, rest);
            }
            // This choice isn't active, so every addition goes to one element that nobody reads.
            let axes = this.shape(array).into_iter().map(Axis::repeat).collect();
            let element = this.builder().zeros(array.ty().prim(), &[Atom::i64(1)]);
            let sink = this.builder().value(Op::Open(element));
            call.args[position] =
                this.builder().value(Op::View { array: sink, view: View::from_start(1, axes) });
            let shares = this.call_with_mirrors(call, rest);
            this.builder().emit(Op::Close(sink));
            shares
        });
        call.args[position] = array;
        shares
    }

    fn functions(
        &mut self,
        function: FunctionId,
        passing: &[Passing],
        seeded: &[bool],
    ) -> [FunctionId; 2] {
        let key = (function, passing.to_vec(), seeded.to_vec());
        if let Some(&known) = self.derived.get(&key) {
            return known;
        }
        let ids = ["taping", "adjoint"].map(|role| self.pass.declare_derived(role, function));
        self.derived.insert(key, ids);

        let body = self.activities.bodies[&function].clone();
        let inputs = passing.iter().map(|&way| way != Passing::Inactive).collect_vec();
        let sums =
            chosen(&body.params, &inputs).into_iter().filter(|param| param.ty.is_accumulator());
        let outputs =
            chosen(&body.results, seeded).into_iter().chain(sums.map(Atom::Var)).collect_vec();
        let varying = self.activities.of_call(self.pass, function, &inputs);
        let activity = varying.bearing_on(&body, &outputs, &self.facts.identities.own_parts);

        let position = Position { function: Some(function), is_in_map: false };
        let caller = (
            mem::replace(&mut self.activity, activity),
            mem::replace(&mut self.position, position),
        );
        let parts = self.split(&body, passing, seeded, &self.fixed_params(function));
        (self.activity, self.position) = caller;
        for (id, mut part) in izip!(ids, parts) {
            self.drop_steering(&mut part);
            self.pass.define(id, &part);
        }
        ids
    }

    /// The backward function takes what `passing` gives it, then the seeds, the `fixed` parameters and the box.
    fn split(
        &mut self,
        body: &Body,
        passing: &[Passing],
        seeded: &[bool],
        fixed: &[bool],
    ) -> [Body; 2] {
        let (mut params, mut mirrors, mut sums) = (Vec::new(), Vec::new(), Vec::new());
        for (&param, &way) in izip!(&body.params, passing).filter(|(_, way)| way.is_given()) {
            let given = self.builder().fresh(match (way, param.ty) {
                (Passing::Mirror, Type::Array(prim, rank)) => Type::Accumulator(prim, rank),
                (_, ty) => Type::new(ty.prim(), ty.rank()),
            });
            params.push(given);
            if way == Passing::Mirror { &mut mirrors } else { &mut sums }
                .push((param, given.into()));
        }
        let seed =
            |(result, &seeded): (&Atom, &bool)| seeded.then(|| self.builder().fresh(result.ty()));
        let seeds = izip!(&body.results, seeded).map(seed).collect_vec();
        params.extend(seeds.iter().flatten());

        self.builder().begin();
        let (mut forward, results) = self.within(&mirrors, |this| {
            sums.iter().for_each(|&(param, sum)| this.resume(param, sum));
            let forward =
                this.sweep(body, &seeds.iter().map(|seed| seed.map(Atom::Var)).collect_vec());
            let returned = izip!(&body.params, passing).filter(|(_, way)| way.is_returned());
            (forward, returned.map(|(&param, _)| this.take_or_zero(param)).collect())
        });
        let backward = self.builder().end(Vec::new(), results);

        params.extend(chosen(&body.params, fixed));
        forward.params.retain(|param| !params.contains(param));
        let parts = Parts { forward: &forward, backward: &backward, index: None };
        let tape = parts.tape(&Costs::in_sequence(&self.facts.buffers));
        forward.params = body.params.clone();
        let builder = self.builder();
        extend(builder, &mut forward, |builder| {
            let values = tape.values(builder);
            builder.emit(Op::Pack(values))
        });
        let packed = builder.fresh(Type::Box);
        params.push(packed);
        builder.begin();
        let values = builder.emit(Op::Unpack { packed: packed.into(), types: tape.types() });
        let results = tape.play(builder, &values, backward);
        [forward, builder.end(params, results)]
    }

    /// Whether a body may call the function in hand, so that replaying it would be done at every level.
    pub(super) fn recurses(&self, body: &Body) -> bool {
        let Some(own) = self.position.function else { return false };
        let (mut seen, mut pending) = (FxHashSet::default(), vec![body]);
        while let Some(body) = pending.pop() {
            body.for_each_stmt(&mut |stmt| {
                if let Op::Call { function, .. } = stmt.op
                    && seen.insert(function)
                {
                    pending.extend(self.activities.bodies.get(&function).map(|body| &**body));
                }
            });
        }
        seen.contains(&own)
    }
}
