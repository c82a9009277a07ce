//! The adjoints of builds, reductions, branches, calls and custom derivatives.
//!
//! A nested body adds straight into the accumulators of the arrays that it captures, and gives the
//! adjoints of captured scalars as results.

use itertools::Itertools;

use super::adjoints::Adjoints;
use super::sequential::{self, Field};
use super::{Activity, Mode, Reverse, bind, prepared, slopes};
use crate::differentiate::{Derivative, atoms, chosen};
use crate::ir::{Atom, BinaryOp, Body, FunctionId, Op, Order, Stmt, Type, Var};

/// The active variables that a statement's bodies use from outside.
pub struct Captures {
    pub scalars: Vec<Var>,
    mirrors: Vec<(Var, Atom)>,
}

impl Reverse<'_> {
    pub(super) fn compound(&mut self, stmt: &Stmt) {
        let seeds: Vec<Option<Atom>> =
            stmt.results.iter().map(|&result| self.take(result)).collect();
        let accumulators: Vec<Var> =
            stmt.free_vars().into_iter().filter(|var| var.ty.is_accumulator()).collect();
        if seeds.iter().all(Option::is_none)
            && !accumulators.iter().any(|&var| self.activity.has(var))
        {
            return;
        }
        let stand_ins = self.reopen(&accumulators);
        match &stmt.op {
            Op::Build { extent, element, .. } => {
                self.each_element(stmt, *extent, element, |reverse, index| {
                    seeds
                        .iter()
                        .map(|seed| seed.map(|seed| reverse.builder().index(seed, &[index])))
                        .collect()
                })
            }
            Op::Reduce { extent, element, start, combine, .. } => {
                let fields = sequential::fields(combine, start.len())
                    .expect("other reductions are loops by now");
                self.reduce(stmt, *extent, element, start, &fields, &seeds);
            }
            Op::Branch { condition, then, otherwise } => {
                self.branch(stmt, *condition, [then, otherwise], &[], &seeds);
            }
            Op::Loop { start, form, body } => self.repetition(stmt, start, form, body, &seeds),
            Op::Call { function, args } => self.call(stmt, *function, args, &seeds),
            Op::Custom { function, at, saved, backward } => {
                let mut args = self.builder().inline(function, at)[..*saved].to_vec();
                args.extend(self.filled(&stmt.results, &seeds));
                for (&input, share) in at.iter().zip(self.builder().inline(backward, &args)) {
                    self.add(input, share, &stmt.after);
                }
            }
            op => unreachable!("{op:?} is removed before reverse mode"),
        }
        for stand_in in stand_ins {
            self.builder().emit(Op::Close(stand_in.into()));
        }
    }

    /// Running a body again must not add to an accumulator twice, so each closed one's name is given
    /// to a stand-in whose sum nobody reads.
    fn reopen(&mut self, accumulators: &[Var]) -> Vec<Var> {
        let spent: Vec<Var> =
            accumulators.iter().copied().filter(|&var| self.adjoints.is_spent(var)).collect();
        for &var in &spent {
            let like = self.mirror(var);
            let op = Op::Open(self.builder().zeros_like(like));
            let site = self.builder().site.clone();
            self.builder().push(Stmt { results: vec![var], op, after: Vec::new(), site });
        }
        spent
    }

    pub(super) fn captures(&mut self, stmt: &Stmt) -> Captures {
        let free = self.active_captures(stmt);
        self.mirrored(free)
    }

    fn active_captures(&self, stmt: &Stmt) -> Vec<Var> {
        stmt.op
            .bodies()
            .flat_map(Body::free_vars)
            .unique()
            .filter(|&var| self.activity.has(var))
            .collect()
    }

    fn mirrored(&mut self, vars: Vec<Var>) -> Captures {
        let (scalars, arrays): (Vec<Var>, Vec<Var>) =
            vars.into_iter().partition(|var| var.ty.rank() == 0);
        Captures {
            scalars,
            mirrors: arrays.into_iter().map(|var| (var, self.mirror(var))).collect(),
        }
    }

    pub(super) fn within(&mut self, captures: &Captures) -> Reverse<'_> {
        Reverse {
            pass: self.pass,
            activity: self.activity,
            adjoints: Adjoints::within(&captures.mirrors),
        }
    }

    /// Seeds with zeros for those that are missing.
    pub(super) fn filled(&mut self, results: &[Var], seeds: &[Option<Atom>]) -> Vec<Atom> {
        let fill = |(&result, seed): (&Var, &Option<Atom>)| {
            seed.unwrap_or_else(|| self.builder().zeros_like(result.into()))
        };
        results.iter().zip(seeds).map(fill).collect()
    }

    /// An arm runs at most once, so an adjoint that isn't in an accumulator passes through it as a
    /// value. A conditional update then costs as much as a plain one.
    fn branch(
        &mut self,
        stmt: &Stmt,
        condition: Atom,
        arms: [&Body; 2],
        args: &[Atom],
        seeds: &[Option<Atom>],
    ) {
        let free = self.active_captures(stmt);
        for &var in &free {
            if self.adjoints.is_view(var) {
                self.mirror(var);
            }
        }
        let (shared, passed): (Vec<Var>, Vec<Var>) =
            free.into_iter().partition(|&var| self.adjoints.has_mirror(var));
        let captures = self.mirrored(shared);
        let before: Vec<Option<Atom>> = passed.iter().map(|&var| self.take(var)).collect();
        let [then, otherwise] = arms.map(|arm| {
            self.builder().begin();
            bind(self.builder(), &arm.params, args);
            let mut inner = self.within(&captures);
            inner.add_all(&atoms(&passed), &before);
            inner.body(arm, seeds);
            let results = passed.iter().map(|&var| inner.take_or_zero(var)).collect();
            self.builder().end(Vec::new(), results)
        });
        self.add_results(&passed, Op::Branch { condition, then, otherwise }, stmt);
    }

    fn add_results(&mut self, targets: &[Var], op: Op, stmt: &Stmt) {
        for (&var, share) in targets.iter().zip(self.builder().emit_after(op, &stmt.after)) {
            self.add(var.into(), share, &[]);
        }
    }

    /// The adjoint of `element` at every index, in any order.
    fn each_element(
        &mut self,
        stmt: &Stmt,
        extent: Atom,
        element: &Body,
        seeds_at: impl FnOnce(&mut Self, Atom) -> Vec<Option<Atom>>,
    ) {
        let captures = self.captures(stmt);
        self.builder().begin();
        let seeds = seeds_at(self, element.params[0].into());
        let mut inner = self.within(&captures);
        inner.body(element, &seeds);
        let (scalars, shares): (Vec<Var>, Vec<Atom>) =
            captures.scalars.iter().filter_map(|&var| Some((var, inner.take(var)?))).unzip();
        let builder = self.builder();
        let element = builder.end(element.params.clone(), shares);
        let start = scalars.iter().map(|&var| builder.zeros_like(var.into())).collect();
        let combine = builder.body(element.result_types().repeat(2), |builder, params| {
            let (left, right) = params.split_at(scalars.len());
            left.iter().zip(right).map(|(&a, &b)| slopes::sum(builder, a, b)).collect()
        });
        self.add_results(
            &scalars,
            Op::Reduce { extent, element, start, combine, order: Order::Commutative },
            stmt,
        );
    }

    fn reduce(
        &mut self,
        stmt: &Stmt,
        extent: Atom,
        element: &Body,
        start: &[Atom],
        fields: &[Field],
        seeds: &[Option<Atom>],
    ) {
        let mut summed = vec![None; seeds.len()];
        for (field, &seed) in seeds.iter().enumerate() {
            match (seed, fields[field]) {
                (None, _) => {}
                (Some(seed), Field::Sum) => {
                    summed[field] = Some(seed);
                    self.add(start[field], seed, &[]);
                }
                (Some(seed), Field::Extreme) => {
                    self.extreme(stmt, extent, element, start[field], field, seed)
                }
            }
        }
        self.each_element(stmt, extent, element, |_, _| summed);
    }

    /// A minimum or maximum follows the start value if that equals it, and otherwise the first such element.
    fn extreme(
        &mut self,
        stmt: &Stmt,
        extent: Atom,
        element: &Body,
        start: Atom,
        field: usize,
        seed: Atom,
    ) {
        let best = Atom::from(stmt.results[field]);
        let builder = self.builder();
        let candidates = builder.body([Type::I64], |builder, index| {
            let value = builder.inline(element, index)[field];
            let is_best = builder.binary(BinaryOp::Eq, value, best);
            vec![builder.select(is_best, index[0], extent)]
        });
        let combine = builder.body([Type::I64; 2], |builder, pair| {
            vec![builder.binary(BinaryOp::Min, pair[0], pair[1])]
        });
        let search = Op::Reduce {
            extent,
            element: candidates,
            start: vec![extent],
            combine,
            order: Order::Commutative,
        };
        let first = builder.value_after(search, &stmt.after);
        let conditions = [
            builder.binary(BinaryOp::Ne, start, best),
            builder.binary(BinaryOp::Lt, first, extent),
        ];
        let from_element = builder.all(conditions);
        let zero = builder.zeros_like(seed);
        let start_share = builder.select(from_element, zero, seed);
        self.add(start, start_share, &[]);

        let seeds: Vec<_> =
            (0..element.results.len()).map(|other| (other == field).then_some(seed)).collect();
        self.branch(stmt, from_element, [element, &Body::default()], &[first], &seeds);
    }

    /// A function's adjoint takes its arguments, the mirrors of the active arrays among them and the
    /// seeds, and gives the adjoints of the active scalars.
    fn call(&mut self, stmt: &Stmt, function: FunctionId, args: &[Atom], seeds: &[Option<Atom>]) {
        let params = self.activity.mask(args);
        let results: Vec<bool> = seeds.iter().map(Option::is_some).collect();
        let derivative = Derivative::Reverse { params: params.clone(), results: results.clone() };
        let function = self.pass.derived(function, derivative, |pass, body| {
            let body = prepared(&mut pass.builder, body);
            let inputs = chosen(&body.params, &params);
            let activity = Activity::new(Mode::Reverse, &body, &inputs);
            Reverse { pass, activity: &activity, adjoints: Adjoints::default() }
                .function(&body, &inputs, &results)
        });
        let (scalars, arrays): (Vec<Var>, Vec<Var>) = chosen(args, &params)
            .iter()
            .filter_map(|arg| arg.as_var())
            .partition(|var| var.ty.rank() == 0);
        let mirrors: Vec<Atom> = arrays.into_iter().map(|var| self.mirror(var)).collect();
        let args =
            [args, &mirrors].concat().into_iter().chain(seeds.iter().flatten().copied()).collect();
        let shares = self.builder().fresh_all(scalars.iter().map(|var| var.ty));
        self.builder().push(Stmt {
            results: shares.clone(),
            op: Op::Call { function, args },
            ..stmt.clone()
        });
        scalars
            .iter()
            .zip(shares)
            .for_each(|(&var, share)| self.add(var.into(), share.into(), &[]));
    }

    fn function(&mut self, body: &Body, inputs: &[Var], seeded: &[bool]) -> Body {
        let (scalars, arrays): (Vec<Var>, Vec<Var>) =
            inputs.iter().partition(|var| var.ty.rank() == 0);
        let builder = self.builder();
        let mirrors = builder.fresh_all(arrays.iter().map(|var| match var.ty {
            Type::Array(prim, rank) => Type::Accumulator(prim, rank),
            ty => Type::new(ty.prim(), ty.rank()),
        }));
        let seeds: Vec<Option<Var>> = body
            .results
            .iter()
            .zip(seeded)
            .map(|(result, &seeded)| seeded.then(|| builder.fresh(result.ty())))
            .collect();
        builder.begin();
        self.adjoints = Adjoints::within(&arrays.into_iter().zip(atoms(&mirrors)).collect_vec());
        self.body(body, &seeds.iter().map(|seed| seed.map(Atom::from)).collect_vec());
        let results = scalars.into_iter().map(|var| self.take_or_zero(var)).collect();
        let params = body.params.iter().copied().chain(mirrors).chain(seeds.into_iter().flatten());
        self.builder().end(params.collect(), results)
    }
}
