//! Estimates the work in one iteration of a loop, in simple operations, to decide on its chunks.
//!
//! Where inner loops have lengths that are known before the outer one starts, the estimate is
//! computed at run time.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::planner::Planner;
use crate::ir::{Atom, BinaryOp, Body, FunctionId, LoopForm, Op, Stmt, Type, Var};
use crate::machine::{self, Value};
use crate::runtime::region::CHUNK_WORK;

/// For a loop, or an array, whose length can't be seen from outside.
const GUESSED_LENGTH: f64 = 100.0;
/// A higher bound on a length says little about it.
const LONGEST_BLOCK: i64 = 1 << 14;
const RECURSION_WORK: f64 = 1000.0;
const CONTRACT_WORK: f64 = 20_000.0;

#[derive(Clone, Copy, Default)]
pub struct Work {
    fixed: f64,
    /// A further `f64`.
    varying: Option<Value>,
    /// Whether it takes in a length that could be anything.
    is_guessed: bool,
}

impl Work {
    fn of(fixed: f64) -> Work {
        Work { fixed, ..Work::default() }
    }

    fn guessed(fixed: f64) -> Work {
        Work { fixed, varying: None, is_guessed: true }
    }

    fn known(self) -> Option<f64> {
        self.varying.is_none().then_some(self.fixed)
    }

    /// Whether so many iterations are sure to be too little to share.
    pub fn is_little(self, count: Value) -> bool {
        count.known().is_some_and(|count| self.is_below(2.0 * CHUNK_WORK / count.max(1) as f64))
    }

    pub fn is_below(self, bound: f64) -> bool {
        !self.is_guessed && self.known().is_some_and(|work| work < bound)
    }

    pub fn is_guessed(self) -> bool {
        self.is_guessed
    }

    /// Whether one iteration is known to be worth sharing by itself.
    pub fn is_large(self) -> bool {
        self.known().is_none_or(|work| work > 2.0 * CHUNK_WORK)
    }
}

/// The variables from outside that these need, and that have values.
pub fn free_vars<'b>(bodies: impl IntoIterator<Item = &'b Body>) -> IndexSet<Var> {
    bodies.into_iter().flat_map(Body::free_vars).filter(|var| var.ty != Type::Proof).collect()
}

struct Scale<'a, 'u, 'p> {
    planner: &'a mut Planner<'u, 'p>,
    /// The variables that have values already.
    free: &'a IndexSet<Var>,
    /// The inner variables that are extents of those, or at most such a length.
    extents: FxHashMap<Var, Value>,
}

impl Planner<'_, '_> {
    pub fn weigh<'b>(
        &mut self,
        bodies: impl IntoIterator<Item = &'b Body>,
        free: &IndexSet<Var>,
    ) -> Work {
        Scale { planner: self, free, extents: FxHashMap::default() }.bodies(bodies)
    }

    pub fn work_value(&mut self, work: Work) -> Value {
        let fixed = machine::Type::F64.float(work.fixed);
        work.varying.map_or(fixed, |varying| self.add(varying, fixed))
    }

    /// The work for each of `parts`, in all of `count` iterations.
    pub fn spread(&mut self, work: Work, count: Value, parts: Value) -> Work {
        let parts = self.with(machine::Op::Max, parts, 1);
        let [count, parts] =
            [count, parts].map(|it| self.convert(machine::Op::ToFloat, machine::Type::F64, it));
        let each = self.work_value(work);
        let all = self.mul(each, count);
        Work { fixed: 0.0, varying: Some(self.binary(machine::Op::Div, all, parts)), ..work }
    }

    fn weigh_call(&mut self, function: FunctionId) -> f64 {
        if let Some(&work) = self.unit.call_work.get(&function) {
            return work;
        }
        self.unit.call_work.insert(function, RECURSION_WORK);
        let work = self.weigh([&self.unit.program.function(function).body], &IndexSet::new()).fixed;
        self.unit.call_work.insert(function, work);
        work
    }
}

impl Scale<'_, '_, '_> {
    fn bodies<'b>(&mut self, bodies: impl IntoIterator<Item = &'b Body>) -> Work {
        stacker::maybe_grow(1 << 20, 16 << 20, || {
            bodies.into_iter().flat_map(|body| &body.stmts).fold(Work::of(1.0), |sum, stmt| {
                let work = self.statement(stmt);
                let both = [sum.varying, work.varying].into_iter().flatten();
                let varying = both.reduce(|a, b| self.planner.add(a, b));
                let is_guessed = sum.is_guessed || work.is_guessed;
                Work { fixed: sum.fixed + work.fixed, varying, is_guessed }
            })
        })
    }

    fn statement(&mut self, stmt: &Stmt) -> Work {
        match &stmt.op {
            Op::Build { extent, .. }
            | Op::Reduce { extent, .. }
            | Op::Scan { extent, .. }
            | Op::Scatter { extent, .. }
            | Op::Loop { form: LoopForm::For(extent), .. } => {
                self.repeated(Some(*extent), &stmt.op)
            }
            Op::Loop { .. } => self.repeated(None, &stmt.op),
            Op::Branch { .. } => self.bodies(stmt.op.bodies()),
            Op::Call { function, .. } => Work::guessed(self.planner.weigh_call(*function)),
            Op::Extent { array: Atom::Var(array), axis } if self.free.contains(array) => {
                let dimension = self.planner.array((*array).into()).dimensions[usize::from(*axis)];
                self.extents.insert(stmt.results[0], dimension.extent);
                Work::default()
            }
            // A block of a longer loop.
            &Op::Binary(BinaryOp::Min, a, b) if a.ty() == Type::I64 => {
                if let Some(bound) = [b, a].into_iter().find_map(|it| self.length(it)) {
                    let bound = self.planner.with(machine::Op::Min, bound, LONGEST_BLOCK);
                    self.extents.insert(stmt.results[0], bound);
                }
                Work::of(1.0)
            }
            Op::Contract { .. } => Work::guessed(CONTRACT_WORK),
            Op::Concat(_) => Work::of(GUESSED_LENGTH),
            Op::Accumulate { value, .. } if value.ty().rank() > 0 => Work::of(GUESSED_LENGTH),
            op => Work::of(op.cost() as f64),
        }
    }

    fn length(&mut self, length: Atom) -> Option<Value> {
        match length {
            Atom::Var(var) if !self.free.contains(&var) => self.extents.get(&var).copied(),
            _ => Some(self.planner.scalar(length)),
        }
    }

    fn repeated(&mut self, length: Option<Atom>, op: &Op) -> Work {
        let length = length.and_then(|length| self.length(length));
        let (each, p) = (self.bodies(op.bodies()), &mut *self.planner);
        let length = match length.map(|length| (length, length.known())) {
            None => Work::guessed(GUESSED_LENGTH),
            Some((_, Some(length))) => Work::of(length.max(0) as f64),
            Some((length, None)) => {
                let length = p.convert(machine::Op::ToFloat, machine::Type::F64, length);
                Work { varying: Some(length), ..Work::default() }
            }
        };
        let is_guessed = length.is_guessed || each.is_guessed;
        if let (Some(length), Some(each)) = (length.known(), each.known()) {
            return Work { fixed: length * each, varying: None, is_guessed };
        }
        let (length, each) = (p.work_value(length), p.work_value(each));
        Work { fixed: 0.0, varying: Some(p.mul(length, each)), is_guessed }
    }
}
