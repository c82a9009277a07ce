//! The adjoints gathered so far in one body.
//!
//! An array's adjoint is an accumulator that its reads add into, never a one-hot array, and an
//! accumulator's adjoint is an array that its writes read from. Either is the variable's *mirror*.
//! An alias has none of its own: it's followed to its source, so all names of one array share one.

use std::mem;

use rustc_hash::FxHashMap;

use super::Reverse;
use super::prepare::Alias;
use crate::differentiate::{has_axes, slopes};
use crate::ir::{Atom, Op, Stmt, Type, Var};

#[derive(Default)]
pub struct Adjoints {
    /// For scalars and boxes, and for arrays that have had just one whole contribution.
    values: FxHashMap<Var, Atom>,
    mirrors: FxHashMap<Var, Atom>,
}

/// Emits code for the mirror of an array; none if the array turns out not to be active.
pub type Visit<'v, 'a> = dyn FnMut(&mut Reverse<'a>, Option<Atom>) -> Vec<Atom> + 'v;

impl<'a> Reverse<'a> {
    /// Works in a nested body, which sees these mirrors and no other adjoint.
    pub(super) fn within<T>(
        &mut self,
        mirrors: &[(Var, Atom)],
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let inner = Adjoints { mirrors: mirrors.iter().copied().collect(), ..Adjoints::default() };
        let outer = mem::replace(&mut self.adjoints, inner);
        let outcome = work(self);
        self.adjoints = outer;
        outcome
    }

    /// Adds to the adjoint of a whole scalar, array or box.
    pub(super) fn add(&mut self, target: Atom, value: Atom, after: &[Var]) {
        let Some(var) = target.as_var().filter(|&var| self.activity.has(var)) else { return };
        let var = self.facts.identities.original(var);
        match self.adjoints.values.get(&var) {
            Some(&old) if !has_axes(var.ty) => {
                assert!(var.ty != Type::Box, "a box is opened once");
                let sum = slopes::sum(self.builder(), old, value);
                self.adjoints.values.insert(var, sum);
            }
            None if self.is_passed_by_value(var) => _ = self.adjoints.values.insert(var, value),
            _ => self.add_at(var, &[], value, after),
        }
    }

    /// Starts a parameter's adjoint at what the caller has gathered, even if this body adds nothing.
    pub(super) fn resume(&mut self, param: Var, sum: Atom) {
        self.adjoints.values.insert(param, sum);
    }

    pub(super) fn add_all(&mut self, targets: &[Atom], values: &[Option<Atom>]) {
        for (&target, &value) in targets.iter().zip(values) {
            if let Some(value) = value {
                self.add(target, value, &[]);
            }
        }
    }

    pub(super) fn add_at(&mut self, array: Var, indices: &[Atom], value: Atom, after: &[Var]) {
        self.through(array, &mut |this, mirror| {
            let add =
                |accumulator| Op::Accumulate { accumulator, indices: indices.to_vec(), value };
            mirror.map(|mirror| this.builder().emit_after(add(mirror), after)).unwrap_or_default()
        });
    }

    /// Whether its adjoint so far can be taken, and handed on at no cost.
    pub(super) fn is_passed_by_value(&self, var: Var) -> bool {
        !self.adjoints.mirrors.contains_key(&var) && self.facts.identities.alias(var).is_none()
    }

    /// The finished adjoint of a variable that this body binds; none if it's zero.
    pub(super) fn take(&mut self, var: Var) -> Option<Atom> {
        match self.adjoints.mirrors.remove(&var) {
            Some(accumulator) => Some(self.builder().value(Op::Close(accumulator))),
            None => self.adjoints.values.remove(&var),
        }
    }

    pub(super) fn take_or_zero(&mut self, var: Var) -> Atom {
        self.take(var).unwrap_or_else(|| self.zero(var.into()))
    }

    /// Seeds, with zeros for those that are missing.
    pub(super) fn filled(&mut self, results: &[Var], seeds: &[Option<Atom>]) -> Vec<Atom> {
        let fill =
            |(&var, seed): (&Var, &Option<Atom>)| seed.unwrap_or_else(|| self.zero(var.into()));
        results.iter().zip(seeds).map(fill).collect()
    }

    /// An adjoint of zero. For a box, that's the empty one.
    pub(super) fn zero(&mut self, like: Atom) -> Atom {
        if like.ty() == Type::Box {
            return self.builder().placeholder(Type::Box);
        }
        let shape = self.shape(like);
        self.builder().zeros(like.ty().prim(), &shape)
    }

    /// Extents that don't keep the array itself alive.
    pub(super) fn shape(&mut self, atom: Atom) -> Vec<Atom> {
        let shape = self.facts.shapes.of(atom);
        shape.extents.iter().map(|&extent| self.builder().guarded(extent, &shape.after)).collect()
    }

    /// The mirrors that a nested body needs, for the arrays among these variables.
    pub(super) fn mirrors_for(&mut self, vars: impl IntoIterator<Item = Var>) -> Vec<(Var, Atom)> {
        let arrays = vars.into_iter().filter(|var| has_axes(var.ty));
        let roots: Vec<Var> = arrays.flat_map(|var| self.facts.identities.roots(var)).collect();
        let active: Vec<Var> = roots.into_iter().filter(|&root| self.activity.has(root)).collect();
        active.into_iter().map(|root| (root, self.root_mirror(root))).collect()
    }

    /// Emits `visit` once for each array that `var` may be a view of, under the test that it is.
    pub(super) fn through(&mut self, var: Var, visit: &mut Visit<'_, 'a>) -> Vec<Atom> {
        self.mirrors_for([var]);
        self.follow(var, Vec::new(), visit)
    }

    fn follow(
        &mut self,
        mut var: Var,
        mut steps: Vec<(Op, Vec<Var>)>,
        visit: &mut Visit<'_, 'a>,
    ) -> Vec<Atom> {
        while let Some(alias) = self.facts.identities.alias(var).cloned() {
            match alias {
                Alias::Step { source, op, after } => {
                    steps.push((op, after));
                    var = source;
                }
                Alias::Either { condition, arms } => {
                    let [then, otherwise] = arms.map(|arm| {
                        self.builder().begin();
                        let results = self.follow(arm, steps.clone(), visit);
                        self.builder().end(Vec::new(), results)
                    });
                    return self.builder().emit(Op::Branch { condition, then, otherwise });
                }
            }
        }
        let mirror = self.adjoints.mirrors.get(&var).copied().map(|root| {
            steps.into_iter().rev().fold(root, |array, (op, after)| {
                let op = match op {
                    Op::Index { indices, .. } => Op::Index { array, indices },
                    Op::View { view, .. } => Op::View { array, view },
                    _ => Op::Copy(array),
                };
                self.builder().value_after(op, &after)
            })
        });
        visit(self, mirror)
    }

    fn root_mirror(&mut self, root: Var) -> Atom {
        if let Some(&mirror) = self.adjoints.mirrors.get(&root) {
            return mirror;
        }
        assert!(matches!(root.ty, Type::Array(..)), "closing an accumulator gives it a mirror");
        let start = self.take_or_zero(root);
        let mirror = self.builder().value(Op::Open(start));
        self.adjoints.mirrors.insert(root, mirror);
        mirror
    }

    /// The adjoint of a write to an accumulator is a read.
    pub(super) fn accumulation(&mut self, stmt: &Stmt) {
        match stmt.op {
            Op::Close(Atom::Var(accumulator)) if self.activity.has(accumulator) => {
                let adjoint = self.take_or_zero(stmt.results[0]);
                self.adjoints.mirrors.insert(accumulator, adjoint);
            }
            Op::Accumulate { accumulator: Atom::Var(accumulator), ref indices, value }
                if self.activity.has(accumulator) && self.activity.has(value) =>
            {
                let [array] =
                    self.through(accumulator, &mut |_, mirror| Vec::from_iter(mirror))[..]
                else {
                    unreachable!("an active accumulator has a mirror")
                };
                let indices = indices.clone();
                let read =
                    if indices.is_empty() { Op::Copy(array) } else { Op::Index { array, indices } };
                let part = self.builder().value_after(read, &stmt.after);
                let share = self.detached(part, value);
                self.add(value, share, &[]);
            }
            Op::Open(start) => {
                let adjoint = self.adjoints.mirrors.remove(&stmt.results[0]);
                self.add_all(&[start], &[adjoint]);
            }
            _ => {}
        }
    }
}
