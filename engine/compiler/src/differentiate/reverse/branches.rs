//! The adjoint of a branch. Each arm gives what its backward part needs as further results.
//!
//! An arm runs at most once, so an adjoint that isn't in an accumulator passes through it as a value.
//! A conditional update then costs as much as a plain one.

use itertools::Itertools;

use super::tape::{Costs, Parts, Tape};
use super::{Forward, Reverse};
use crate::differentiate::{atoms, chosen, extend, restated};
use crate::ir::{Array, Atom, Body, Builder, Op, Stmt, Type, Var};

/// An arm that keeps more values gives them in one box, so that a long `else if` chain stays linear.
const MOST_LOOSE_VALUES: usize = 24;

struct Arm {
    forward: Body,
    backward: Body,
    shares: Vec<Option<Atom>>,
}

impl Reverse<'_> {
    pub(super) fn branch(
        &mut self,
        stmt: &Stmt,
        condition: Atom,
        arms: [&Body; 2],
        seeds: &[Option<Atom>],
    ) -> Forward {
        let originals =
            self.captured(arms).into_iter().map(|var| self.facts.identities.original(var));
        let captured = originals.unique().collect_vec();
        let shared = captured.iter().copied().filter(|&var| !self.is_passed_by_value(var));
        let mirrors = self.mirrors_for(shared.collect_vec());
        let passed = captured.into_iter().filter(|&var| self.is_passed_by_value(var)).collect_vec();
        let before = passed.iter().map(|&var| self.take(var)).collect_vec();

        let arms = arms.map(|arm| {
            self.builder().begin();
            let (forward, shares) = self.within(&mirrors, |this| {
                this.add_all(&atoms(&passed), &before);
                (this.sweep(arm, seeds), passed.iter().map(|&var| this.take(var)).collect())
            });
            Arm { forward, backward: self.builder().end(Vec::new(), Vec::new()), shares }
        });
        let is_reached = |(a, b): (&Option<Atom>, &Option<Atom>)| a.is_some() || b.is_some();
        let reached = arms[0].shares.iter().zip(&arms[1].shares).map(is_reached).collect_vec();
        let targets = chosen(&passed, &reached);
        let [(mut then, then_back, then_kept), (mut otherwise, otherwise_back, otherwise_kept)] =
            arms.map(|arm| self.finish_arm(arm, &targets, &reached));

        let backward = Op::Branch { condition, then: then_back, otherwise: otherwise_back };
        for (&var, share) in targets.iter().zip(self.builder().emit_after(backward, &stmt.after)) {
            self.add(var.into(), share, &[]);
        }
        if then_kept.is_empty() && otherwise_kept.is_empty() {
            return None;
        }
        extend(self.builder(), &mut then, |builder| stand_ins(builder, &otherwise_kept));
        extend(self.builder(), &mut otherwise, |builder| stand_ins(builder, &then_kept));
        otherwise.results[stmt.results.len()..].rotate_left(otherwise_kept.len());
        let results = [&stmt.results[..], &then_kept, &otherwise_kept].concat();
        Some(vec![restated(stmt, results, Op::Branch { condition, then, otherwise })])
    }

    /// The two parts, and the variables by which the first's further results reach the second.
    fn finish_arm(
        &mut self,
        arm: Arm,
        targets: &[Var],
        reached: &[bool],
    ) -> (Body, Body, Vec<Var>) {
        let Arm { mut forward, mut backward, shares } = arm;
        let (zeros, shares) =
            self.forward_part(|this| this.filled(targets, &chosen(&shares, reached)));
        backward.stmts.extend(zeros);
        backward.results = shares;

        let parts = Parts { forward: &forward, backward: &backward, index: None };
        let tape: Tape = parts.tape(&Costs::in_sequence(&self.facts.buffers));
        let (builder, is_boxed) = (self.builder(), tape.saved.len() > MOST_LOOSE_VALUES);
        let kept = builder.fresh_all(if is_boxed { vec![Type::Box] } else { tape.types() });
        extend(builder, &mut forward, |builder| {
            let values = tape.values(builder);
            if is_boxed { builder.emit(Op::Pack(values)) } else { values }
        });
        let backward = builder.body([], |builder, _| {
            let values = match is_boxed {
                true => builder.emit(Op::Unpack { packed: kept[0].into(), types: tape.types() }),
                false => atoms(&kept),
            };
            tape.play(builder, &values, backward)
        });
        (forward, backward, kept)
    }
}

/// For the results that only the other arm gives. They allocate nothing.
pub fn stand_ins(builder: &mut Builder, vars: &[Var]) -> Vec<Atom> {
    let stand_in = |var: &Var| match var.ty {
        Type::Array(prim, rank) => {
            builder.value(Op::Constant(Array::zeros(prim, vec![0; rank.into()])))
        }
        ty => builder.placeholder(ty),
    };
    vars.iter().map(stand_in).collect()
}
