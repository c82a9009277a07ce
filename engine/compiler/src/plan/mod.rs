//! From the IR to the machine IR. This is where threads, lanes, buffers and reference counts are decided.
//!
//! A program is planned once for each tier. All its plans give the same bits and have the same kernels
//! with the same frames, so one tier's kernel can take over from another's in the middle of a run.
//!
//! Generated code never traps. Each function gives a status, and a failure returns through its callers,
//! each adding its place to the trace.

mod analysis;
mod arithmetic;
mod array;
mod boxes;
mod build;
mod calls;
mod control;
mod descriptor;
mod filter;
mod fold;
mod frame;
mod lanes;
mod ownership;
mod parallel;
mod partials;
mod planner;
mod remarks;
mod scatter;
mod segments;
mod statement;
mod steps;
mod work;

use analysis::Analysis;
#[cfg(test)]
pub(crate) use analysis::{InPlace, Roots};
pub use analysis::{accumulates_floats, statements};
use frame::Captures;
pub use lanes::{LanePolicy, Pinned};
use planner::Planner;
pub use remarks::{Remark, Remarks};
use rustc_hash::FxHashMap;

use crate::ir::{FunctionId, Program, Var};
use crate::machine::{self, Blends, Builder, Module, Target, Type, Value};

/// The number of the kernel that runs the whole program.
pub const MAIN: usize = 0;

pub struct Plan {
    pub module: Module,
    pub kernels: Vec<Kernel>,
    pub remarks: Remarks,
    pub pinned: Pinned,
    pub blends: Blends,
    /// For each function, the indices of its array operations.
    loops: FxHashMap<u32, Vec<Var>>,
}

impl Plan {
    /// On the loops of a kernel and of the functions that it calls.
    pub fn remarks_in(&self, kernel: usize) -> impl Iterator<Item = (Var, &Remark)> {
        let functions = self.module.reached_from(&[self.kernels[kernel].function]);
        let loops = functions.into_iter().flat_map(|function| &self.loops[&function]);
        loops.filter_map(|&index| Some((index, self.remarks.get(&index)?)))
    }
}

/// A function that the runtime calls, as a [`runtime::Kernel`](crate::runtime::Kernel).
#[derive(Clone)]
pub struct Kernel {
    pub function: u32,
    /// The number of its loop's statement.
    pub site: u32,
    captures: Captures,
}

impl Kernel {
    /// Whether it can run on the frame that was made for the other.
    pub fn can_replace(&self, other: &Kernel) -> bool {
        self.site == other.site && self.captures == other.captures
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub target: Target,
    pub policy: LanePolicy,
    /// Whether a loop gets lanes even where they don't pay, so that tests reach them.
    pub is_eager: bool,
}

/// What the functions of one plan share.
struct Unit<'p> {
    program: &'p Program,
    analysis: Analysis,
    options: Options,
    plan: Plan,
    /// The work in a call of each function that has been weighed.
    call_work: FxHashMap<FunctionId, f64>,
    /// A function is planned apart for the callers that are one thread's share of a loop.
    declared: FxHashMap<(FunctionId, bool), u32>,
    pending: Vec<(FunctionId, bool, u32)>,
}

/// Plans what `main` reaches of a verified program that has no derivatives left in it.
pub fn plan(program: &Program, options: Options, pinned: Pinned) -> Plan {
    let mut unit = Unit {
        program,
        analysis: Analysis::of(program),
        options,
        plan: Plan {
            module: Module::default(),
            kernels: Vec::new(),
            remarks: Remarks::default(),
            pinned,
            loops: FxHashMap::default(),
            blends: Blends::after(statements(program).len()),
        },
        call_work: FxHashMap::default(),
        declared: FxHashMap::default(),
        pending: Vec::new(),
    };
    unit.define_kernel(0, Captures::default(), |p, call| {
        p.times = 1.0;
        p.main(&program.function(program.main).body, call.frame)
    });
    while let Some((function, in_region, number)) = unit.pending.pop() {
        let body = &program.function(function).body;
        let params = body.params.iter().flat_map(|param| descriptor::registers(param.ty));
        let results = body.results.iter().flat_map(|result| descriptor::registers(result.ty()));
        unit.define(number, params.collect(), results.collect(), |p, params| {
            p.in_region = in_region;
            p.function(body, params)
        });
    }
    if cfg!(debug_assertions)
        && let Err(fault) = machine::verify(&unit.plan.module)
    {
        panic!("planning broke the machine IR {fault}\n{program}\n{}", unit.plan.module);
    }
    unit.plan
}

/// A kernel's parameters.
struct KernelCall {
    frame: Value,
    targets: Value,
    chunk: Value,
    range: machine::Range,
}

impl<'p> Unit<'p> {
    fn declare(&mut self) -> u32 {
        self.plan.module.functions.push(machine::Function::default());
        self.plan.module.functions.len() as u32 - 1
    }

    /// The code for one of the program's functions, which will be planned in its turn.
    fn function(&mut self, function: FunctionId, in_region: bool) -> u32 {
        if let Some(&number) = self.declared.get(&(function, in_region)) {
            return number;
        }
        let number = self.declare();
        self.declared.insert((function, in_region), number);
        self.pending.push((function, in_region, number));
        number
    }

    /// The context goes before `params`, and a status before `results`. `emit` is given the former, and
    /// gives the status and the latter.
    fn define(
        &mut self,
        number: u32,
        params: Vec<Type>,
        results: Vec<Type>,
        emit: impl FnOnce(&mut Planner<'_, 'p>, &[Value]) -> Vec<Value>,
    ) {
        let [params, results] = [params, results].map(|types| [vec![Type::WORD], types].concat());
        let (builder, params) = Builder::new(self.options.target, &params, results);
        let mut planner = Planner::new(self, builder, params[0]);
        let results = emit(&mut planner, &params[1..]);
        let loops = std::mem::take(&mut planner.loops);
        let mut function = planner.finish(results);
        self.plan.loops.insert(number, loops);
        self.plan.blends.mark(&mut function, self.options.target);
        calls::leave_trail(&mut function, number);
        self.plan.module.functions[number as usize] = function;
    }

    /// Gives the kernel's number. `emit` gives its status.
    fn define_kernel(
        &mut self,
        site: u32,
        captures: Captures,
        emit: impl FnOnce(&mut Planner<'_, 'p>, KernelCall) -> Value,
    ) -> Value {
        let (number, function) = (self.plan.kernels.len(), self.declare());
        self.plan.kernels.push(Kernel { function, site, captures });
        self.define(function, vec![Type::WORD; 5], Vec::new(), |p, params| {
            let &[frame, targets, chunk, start, end] = params else { unreachable!("as declared") };
            p.site = site;
            vec![emit(p, KernelCall { frame, targets, chunk, range: (start, end) })]
        });
        Value::word(number as i64)
    }
}
