//! Branches and inner loops, for a group whose lanes may want to go different ways.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

use super::forms::{Lanes, vector_of};
use super::group::Group;
use super::survey::is_total;
use crate::codegen::place::Val;
use crate::codegen::scalar::machine_type;
use crate::ir::{Atom, BinaryOp, Body, Op, Prim, Stmt, Var};

impl Group<'_, '_, '_> {
    /// Runs both arms if they're harmless, and otherwise assumes that the lanes agree.
    pub fn branch(&mut self, stmt: &Stmt, condition: Atom, arms: [&Body; 2]) -> Vec<Lanes> {
        let lanes = self.get(condition);
        if let Some(holds) = self.known(&lanes) {
            return self.body(arms[usize::from(!holds)]);
        }
        if lanes.uniform().is_none() && arms.into_iter().all(is_total) {
            let [yes, no] = arms.map(|arm| self.body(arm));
            let fields = yes.into_iter().zip(no).zip(&stmt.results);
            return fields.map(|((yes, no), &var)| self.select(var, &lanes, yes, no)).collect();
        }
        let holds = lanes.uniform().unwrap_or_else(|| {
            let [all, any] = [BinaryOp::And, BinaryOp::Or].map(|op| self.across(op, &lanes));
            let agree = self.e.ins().icmp(IntCC::Equal, all, any);
            self.assume(agree);
            all
        });
        let mut models = Vec::new();
        let second = self.e.block_like(&[]);
        self.e.guard(holds, second, &[]);
        let mut arm = |group: &mut Self, body| {
            let results = group.body(body);
            models = group.settle(&stmt.results, &results);
            Lanes::flatten(&models)
        };
        let values = arm(self, arms[0]);
        let join = self.e.block_like(&values);
        self.e.jump(join, &values);
        self.e.switch_to(second);
        let values = arm(self, arms[1]);
        self.e.jump(join, &values);
        Lanes::rebuild(&models, self.e.switch_to(join).into_iter())
    }

    /// A loop that's as long in every lane. `state` names what `step` is given.
    pub fn counted(
        &mut self,
        count: Atom,
        (state, start): (&[Var], &[Atom]),
        step: impl FnOnce(&mut Self, Lanes) -> Vec<Lanes>,
    ) -> Vec<Lanes> {
        let count = self.get(count).uniform().expect("the survey found it uniform");
        let start = self.all(start);
        let models = self.settle(state, &start);
        let scalars =
            |lanes: &[Lanes]| Lanes::flatten(lanes).into_iter().map(Val::Scalar).collect();
        let rebuild = |vals: &[Val]| Lanes::rebuild(&models, Val::flatten(vals).into_iter());

        let range = (self.e.word(0), count);
        let (round, vals) = self.e.begin_loop(range, scalars(&models));
        self.bind(state, rebuild(&vals));
        let next = step(self, Lanes::Uniform(round.index));
        let next = self.settle(state, &next);
        rebuild(&self.e.end_loop(round, scalars(&next)))
    }

    /// All lanes go on until the last has stopped, which a total body allows. Whenever some stop,
    /// their state is put aside, so the usual round needs no masks.
    pub fn while_loop(
        &mut self,
        stmt: &Stmt,
        start: &[Atom],
        test: &Body,
        body: &Body,
    ) -> Vec<Lanes> {
        let start = self.all(start);
        let (models, results) =
            (self.settle(&body.params, &start), self.settle(&stmt.results, &start));
        let everyone = self.e.word((1 << self.count) - 1);
        let first = [vec![everyone], Lanes::flatten(&results), Lanes::flatten(&models)].concat();
        let (head, exit) = (self.e.block_like(&first), self.e.block_like(&[]));
        self.e.jump(head, &first);
        let mut kept = self.e.switch_to(head);
        let state = kept.split_off(kept.len() - Lanes::flatten(&models).len());
        let (running, state) = (kept[0], Lanes::rebuild(&models, state.into_iter()));

        self.bind(&test.params, state.clone());
        let holds = self.body(test).remove(0);
        let holds = self.bit_each(&holds);
        let still = self.e.ins().band(running, holds);
        let none_stopped = self.e.ins().icmp(IntCC::Equal, still, running);
        let (go_on, aside) = (self.e.block_like(&kept), self.e.block_like(&[]));
        self.e.builder.set_cold_block(aside);
        self.e.guard(none_stopped, aside, &[]);
        self.e.jump(go_on, &kept);

        self.e.switch_to(aside);
        let earlier = Lanes::rebuild(&results, kept[1..].iter().copied());
        let results = self.put_aside(&stmt.results, running, &state, earlier);
        self.e.guard(still, exit, &[]);
        self.e.jump(go_on, &[vec![still], Lanes::flatten(&results)].concat());

        let kept = self.e.switch_to(go_on);
        self.bind(&body.params, state);
        let next = self.body(body);
        let next = self.settle(&body.params, &next);
        self.e.jump(head, &[kept, Lanes::flatten(&next)].concat());
        self.e.switch_to(exit);
        results
    }

    /// The state, in the lanes that have a bit in `running`, and elsewhere what it was earlier.
    fn put_aside(
        &mut self,
        vars: &[Var],
        running: Value,
        state: &[Lanes],
        earlier: Vec<Lanes>,
    ) -> Vec<Lanes> {
        let fields = vars.iter().zip(state).zip(earlier).map(|((&var, now), earlier)| {
            match (self.facts.is_used(var), self.facts.varies(var.into())) {
                (false, _) => earlier,
                (true, false) => now.clone(),
                (true, true) => {
                    let flags = self.flags(running, var.ty.prim());
                    self.select(var, &flags, now.clone(), earlier)
                }
            }
        });
        let fields: Vec<Lanes> = fields.collect();
        self.settle(vars, &fields)
    }

    /// Whether each lane has a bit in a word, in the form that suits a choice among values of a type.
    fn flags(&mut self, word: Value, prim: Prim) -> Lanes {
        if self.packing.packs(prim) {
            let prim = if prim.bytes() == 8 { Prim::U64 } else { Prim::U32 };
            let (lane, bits) = (machine_type(prim), self.constants(prim, |lane| 1 << lane));
            let word = self.e.resize(lane, false, word);
            let words = self.e.ins().splat(vector_of(lane), word);
            return Lanes::Packed(self.each(bits, |group, bit| {
                let own = group.e.ins().band(words, bit);
                group.e.ins().icmp(IntCC::Equal, own, bit)
            }));
        }
        let flags = (0..self.count).map(|lane| {
            let shifted = self.e.ins().ushr_imm_u(word, lane as i64);
            let byte = self.e.ins().ireduce(I8, shifted);
            self.e.ins().band_imm_u(byte, 1)
        });
        Lanes::Apart(flags.collect())
    }

    /// A word with a bit for each lane in which a condition holds.
    fn bit_each(&mut self, condition: &Lanes) -> Value {
        let pieces: Vec<Value> = match condition {
            Lanes::Packed(masks) => {
                masks.iter().map(|&mask| self.e.ins().vhigh_bits(I64, mask)).collect()
            }
            _ => {
                let flags = self.apart(condition, Prim::Bool);
                flags.into_iter().map(|flag| self.e.ins().uextend(I64, flag)).collect()
            }
        };
        let width = (self.count / pieces.len()) as i64;
        let joined = pieces.into_iter().rev().reduce(|high, low| {
            let high = self.e.ins().ishl_imm_u(high, width);
            self.e.ins().bor(high, low)
        });
        joined.expect("it has lanes")
    }

    fn select(&mut self, like: Var, condition: &Lanes, yes: Lanes, no: Lanes) -> Lanes {
        let op = Op::Select(Atom::bool(true), like.into(), like.into());
        self.arithmetic(&op, &[condition.clone(), yes, no])
    }

    /// Values for these variables, in the forms that they keep wherever paths join.
    fn settle(&mut self, vars: &[Var], values: &[Lanes]) -> Vec<Lanes> {
        let settled =
            vars.iter().zip(values).map(|(&var, lanes)| match self.facts.varies(var.into()) {
                true => self.natural(lanes, var.ty.prim()),
                false => lanes.clone(),
            });
        settled.collect()
    }
}
