//! The state of one function's planning, and what every part of it needs: variables, and the way out
//! on a failure.

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;

use super::Unit;
use super::analysis::Scope;
use super::descriptor::{Descriptor, Operand};
use super::segments::SpillArea;
use crate::ir::{Atom, Var};
use crate::machine::{BlockId, Builder, Control, Exit, Function, Routine, Type, Value};
use crate::runtime::Status;

pub const DONE: Value = status(Status::Done);
pub const PAUSED: Value = status(Status::Paused);

const fn status(status: Status) -> Value {
    Value { ty: Type::WORD, source: crate::machine::Source::Constant(status as u64) }
}

pub struct Planner<'u, 'p> {
    pub(super) unit: &'u mut Unit<'p>,
    builder: Builder,
    /// The runtime's `Context`.
    pub context: Value,
    pub scope: Scope,
    /// Where to build the arrays that are rows of another, which is being built around them.
    pub destinations: FxHashMap<Var, Descriptor>,
    /// Whether this code is already one thread's share of a loop.
    pub in_region: bool,
    /// How often this code runs: without end, unless that's known.
    pub times: f64,
    /// The index of the nearest array operation around this code, which gets the remarks on it.
    pub nearest_loop: Option<Var>,
    /// The indices of the array operations that have been planned in this function.
    pub loops: Vec<Var>,
    /// Whether elementary functions of vectors are written out, and not called.
    pub inlines_functions: bool,
    /// In a segment of a long body, where the variables from before it are, and at what address.
    pub spill_area: Option<(SpillArea, Value)>,
    /// The slot that is the frame for every call of the runtime.
    pub scratch: usize,
    operands: FxHashMap<Var, Operand>,
    /// Takes a site, adds it to the trace, and goes on to `failed`.
    unwind: BlockId,
    failed: BlockId,
}

impl Deref for Planner<'_, '_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Planner<'_, '_> {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl Control for Planner<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl<'u, 'p> Planner<'u, 'p> {
    pub(super) fn new(unit: &'u mut Unit<'p>, mut builder: Builder, context: Value) -> Self {
        let (unwind, failed) = (builder.cold_block(), builder.cold_block());
        builder.add_params(unwind, [Type::WORD]);
        Planner {
            unit,
            context,
            scratch: builder.new_slot(8),
            builder,
            scope: Scope::default(),
            destinations: FxHashMap::default(),
            in_region: false,
            times: f64::INFINITY,
            nearest_loop: None,
            loops: Vec::new(),
            inlines_functions: false,
            spill_area: None,
            operands: FxHashMap::default(),
            unwind,
            failed,
        }
    }

    pub fn finish(self, results: Vec<Value>) -> Function {
        let mut b = self.builder;
        b.end(Exit::Return(results));
        let site = b.switch_to(self.unwind)[0];
        b.call(Routine::TRACE, &[self.context, site]);
        b.jump(self.failed, &[]);
        b.switch_to(self.failed);
        let zeros = b.result_types().iter().map(|ty| ty.with_bits(Status::Failed as u64));
        b.end(Exit::Return(zeros.collect()));
        b.finish()
    }

    /// Plans code that runs this many times as often as the code around it.
    pub fn repeated<T>(&mut self, count: Option<i64>, plan: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.times;
        self.times *= count.map_or(f64::INFINITY, |count| count.max(1) as f64);
        let result = plan(self);
        self.times = outer;
        result
    }

    /// Plans code whose loops all stay on this thread.
    pub fn on_one_thread<T>(&mut self, plan: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.in_region, true);
        let result = plan(self);
        self.in_region = outer;
        result
    }
}

/// Variables.
impl Planner<'_, '_> {
    pub fn bind(&mut self, vars: &[Var], operands: impl IntoIterator<Item = Operand>) {
        for (&var, operand) in vars.iter().zip(operands) {
            let operand = match operand {
                Operand::Array(array) if self.unit.analysis.density.is_dense(var) => {
                    self.known_dense(array).into()
                }
                operand => operand,
            };
            self.operands.insert(var, operand);
        }
    }

    /// With no reference of its own.
    pub fn operand(&mut self, atom: Atom) -> Operand {
        match atom {
            Atom::Var(var) => self.operands.get(&var).cloned().unwrap_or_else(|| self.fetch(var)),
            Atom::Const(scalar) => Operand::Scalar(scalar.into()),
        }
    }

    pub fn operands(&mut self, atoms: &[Atom]) -> Vec<Operand> {
        atoms.iter().map(|&atom| self.operand(atom)).collect()
    }

    pub fn scalar(&mut self, atom: Atom) -> Value {
        self.operand(atom).scalar()
    }

    pub fn scalars(&mut self, atoms: &[Atom]) -> Vec<Value> {
        atoms.iter().map(|&atom| self.scalar(atom)).collect()
    }

    pub fn array(&mut self, atom: Atom) -> Descriptor {
        self.operand(atom).into_array()
    }
}

/// Failures.
impl Planner<'_, '_> {
    /// Calls a routine that takes the context first.
    pub fn run(&mut self, routine: Routine, args: &[Value]) -> Option<Value> {
        self.builder.call(routine, &[&[self.context], args].concat())
    }

    /// Likewise, for one that gives zero if it fails. Then this is the failure's place.
    pub fn attempt(&mut self, routine: Routine, args: &[Value]) -> Value {
        let result = self.run(routine, args).expect("it says whether it failed");
        self.succeed(result);
        result
    }

    /// Goes on unless `status` is zero. Then a failure has been recorded, and this is its place.
    pub fn succeed(&mut self, status: Value) {
        let site = self.site_number();
        self.builder.guard(status, self.unwind, &[site]);
    }

    /// Goes on unless `status` is zero, for a failure whose trace needs nothing from here.
    pub fn pass_on(&mut self, status: Value) {
        self.builder.guard(status, self.failed, &[]);
    }

    /// Goes on if `condition` holds. Otherwise `record` calls the runtime to say what went wrong.
    pub fn require(&mut self, condition: Value, record: impl FnOnce(&mut Self)) {
        let cold = self.cold_block();
        self.guard(condition, cold, &[]);
        let next = self.block();
        self.jump(next, &[]);
        self.weighted(0.0, |p| {
            p.switch_to(cold);
            record(p);
            let site = p.site_number();
            p.builder.jump(p.unwind, &[site]);
        });
        self.switch_to(next);
    }

    pub fn site_number(&self) -> Value {
        Value::word(self.site.into())
    }
}
