//! Cuts a long body into functions of its own.
//!
//! Register allocation takes time that's quadratic in a function's length, so a body of thousands
//! of statements is compiled in segments. They leave each other their variables in a spill area.

use rustc_hash::FxHashMap;

use super::descriptor::Operand;
use super::frame::Captures;
use super::planner::{DONE, Planner};
use crate::ir::{self, Body, Stmt, Var};
use crate::machine::{Action, Type, Value};

const SEGMENT_LENGTH: usize = 200;
/// A body of more statements is cut. In a loop, that costs enough to be put off for longer.
const LONGEST: usize = 2 * SEGMENT_LENGTH;
const LONGEST_IN_A_LOOP: usize = 8 * SEGMENT_LENGTH;

/// The variables that one segment leaves to later ones.
#[derive(Default)]
pub struct SpillArea {
    captures: FxHashMap<Var, Captures>,
    words: usize,
}

impl Planner<'_, '_> {
    /// A variable that an earlier segment left.
    pub fn fetch(&mut self, var: Var) -> Operand {
        let (area, frame) = self.spill_area.take().expect("a variable is bound before it's used");
        let operand = self.recover(&area.captures[&var], frame).remove(0);
        self.spill_area = Some((area, frame));
        operand
    }

    pub fn statements(&mut self, body: &Body) {
        if body.stmts.len() <= if self.times > 1.0 { LONGEST_IN_A_LOOP } else { LONGEST } {
            return body.stmts.iter().for_each(|stmt| self.step(stmt));
        }
        let slot = self.new_slot(0);
        let (frame, mut area) = (self.slot(slot, 0), SpillArea::default());
        let inputs = body.free_vars().into_iter().chain(body.params.iter().copied());
        self.leave(inputs.chain(self.scope.owned()).collect(), &mut area, frame);

        let last_segments = self.last_segments(body);
        for (number, stmts) in body.stmts.chunks(SEGMENT_LENGTH).enumerate() {
            let results = stmts.iter().flat_map(|stmt| stmt.results.iter().copied());
            let left =
                results.filter(|var| last_segments.get(var).is_some_and(|&last| last > number));
            self.segment(stmts, left.collect(), &mut area, frame);
        }

        self.slot(slot, 8 * area.words);
        let results = body.stmts.iter().flat_map(|stmt| &stmt.results);
        for &var in results.filter(|var| last_segments.get(var) == Some(&usize::MAX)) {
            let operand = self.recover(&area.captures[&var], frame);
            self.bind(&[var], operand);
        }
    }

    /// The use of a view is one of its root too, whose buffer is released after it.
    fn last_segments(&self, body: &Body) -> FxHashMap<Var, usize> {
        let mut last = FxHashMap::default();
        let mut note = |var, at| last.extend([(var, at), (self.unit.analysis.roots.root(var), at)]);
        for (position, stmt) in body.stmts.iter().enumerate() {
            stmt.for_each_use(&mut |var| note(var, position / SEGMENT_LENGTH));
        }
        body.results.iter().filter_map(|atom| atom.as_var()).for_each(|var| note(var, usize::MAX));
        last
    }

    fn segment(&mut self, stmts: &[Stmt], left: Vec<Var>, area: &mut SpillArea, frame: Value) {
        let (times, in_region, nearest_loop) = (self.times, self.in_region, self.nearest_loop);
        let (number, scope) = (self.unit.declare(), &mut self.scope);
        self.unit.define(number, vec![Type::WORD], Vec::new(), |p, params| {
            std::mem::swap(&mut p.scope, scope);
            p.spill_area = Some((std::mem::take(area), params[0]));
            (p.times, p.in_region, p.nearest_loop) = (times, in_region, nearest_loop);
            for stmt in stmts {
                p.fetch_captured(stmt);
                p.step(stmt);
            }
            *area = p.spill_area.take().expect("it was put there").0;
            p.leave(left, area, params[0]);
            std::mem::swap(&mut p.scope, scope);
            vec![DONE]
        });
        let context = self.context;
        let status = self.push(Action::Call(number), &[context, frame], &[Type::WORD])[0];
        self.pass_on(status);
    }

    fn leave(&mut self, vars: Vec<Var>, area: &mut SpillArea, frame: Value) {
        for var in vars.into_iter().filter(|var| var.ty != ir::Type::Proof) {
            let operand = self.operand(var.into());
            area.captures.insert(var, self.capture(&[operand], frame, &mut area.words));
        }
    }

    /// Puts in registers what a statement's bodies use, so that no loop loads it again.
    fn fetch_captured(&mut self, stmt: &Stmt) {
        for body in stmt.op.bodies() {
            body.for_each_use(&mut |var| {
                if self
                    .spill_area
                    .as_ref()
                    .is_some_and(|(area, _)| area.captures.contains_key(&var))
                {
                    let operand = self.operand(var.into());
                    self.bind(&[var], [operand]);
                }
            });
        }
    }
}
