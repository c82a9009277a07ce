//! Estimates the work in one iteration of a loop, in simple operations, to decide on its chunks.
//!
//! Where inner loops have lengths that are known before the outer one starts, the estimate is
//! computed at run time.

use cranelift_codegen::ir::types::F64;
use cranelift_codegen::ir::{InstBuilder, Value};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::elementary::elementary;
use super::emitter::Emitter;
use super::scalar::calls_library;
use crate::ir::{Atom, Body, FunctionId, LoopForm, Op, Stmt, Var};

/// For a loop, or an array, whose length can't be seen from outside.
const GUESSED_LENGTH: f64 = 100.0;
const SLIGHT_WORK: f64 = 100_000.0;
const RECURSION_WORK: f64 = 1000.0;
const CONTRACT_WORK: f64 = 20_000.0;

#[derive(Clone, Copy, Default)]
pub struct Work {
    fixed: f64,
    /// A further `f64`.
    varying: Option<Value>,
}

impl Work {
    fn of(fixed: f64) -> Work {
        Work { fixed, varying: None }
    }

    pub fn known(self) -> Option<f64> {
        self.varying.is_none().then_some(self.fixed)
    }
}

struct Scale<'a, 'f, 'p> {
    emitter: &'a mut Emitter<'f, 'p>,
    /// The variables that have values already.
    free: &'a IndexSet<Var>,
    /// The inner variables that are extents of those.
    extents: FxHashMap<Var, Value>,
}

impl Emitter<'_, '_> {
    pub fn weigh<'b>(
        &mut self,
        bodies: impl IntoIterator<Item = &'b Body>,
        free: &IndexSet<Var>,
    ) -> Work {
        Scale { emitter: self, free, extents: FxHashMap::default() }.bodies(bodies)
    }

    /// Whether a loop is sure to do less in the whole run than it would take to compile it for vectors.
    pub fn is_slight(&mut self, length: Option<i64>, element: &Body) -> bool {
        let Some(runs) = length.map(|length| self.times * length as f64) else { return false };
        runs < SLIGHT_WORK
            && self
                .weigh([element], &element.free_vars())
                .known()
                .is_some_and(|work| runs * work < SLIGHT_WORK)
    }

    pub fn work_value(&mut self, work: Work) -> Value {
        let fixed = self.ins().f64const(work.fixed);
        work.varying.map_or(fixed, |varying| self.ins().fadd(varying, fixed))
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
                let varying = both.reduce(|a, b| self.emitter.ins().fadd(a, b));
                Work { fixed: sum.fixed + work.fixed, varying }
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
            Op::Call { function, .. } => Work::of(self.emitter.weigh_call(*function)),
            Op::Extent { array: Atom::Var(array), axis } if self.free.contains(array) => {
                let extent = self.emitter.place((*array).into()).axes[usize::from(*axis)].extent;
                self.extents.insert(stmt.results[0], extent);
                Work::default()
            }
            Op::Contract { .. } => Work::of(CONTRACT_WORK),
            Op::Concat(_) => Work::of(GUESSED_LENGTH),
            Op::Accumulate { value, .. } if value.ty().rank() > 0 => Work::of(GUESSED_LENGTH),
            op if elementary(op).is_some() => Work::of(20.0),
            op => Work::of(if calls_library(op) { 50.0 } else { 1.0 }),
        }
    }

    fn repeated(&mut self, length: Option<Atom>, op: &Op) -> Work {
        let length = length.and_then(|length| match length {
            Atom::Var(var) if !self.free.contains(&var) => self.extents.get(&var).copied(),
            _ => Some(self.emitter.scalar(length)),
        });
        let (each, e) = (self.bodies(op.bodies()), &mut *self.emitter);
        let length = match length.map(|length| (length, e.known(length))) {
            None => Work::of(GUESSED_LENGTH),
            Some((_, Some(length))) => Work::of(length.max(0) as f64),
            Some((length, None)) => {
                Work { fixed: 0.0, varying: Some(e.ins().fcvt_from_sint(F64, length)) }
            }
        };
        if let (Some(length), Some(each)) = (length.known(), each.known()) {
            return Work::of(length * each);
        }
        let (length, each) = (e.work_value(length), e.work_value(each));
        Work { fixed: 0.0, varying: Some(e.ins().fmul(length, each)) }
    }
}
