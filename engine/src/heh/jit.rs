//! Decides when work that is demanded in full goes to compiled code, and runs it there.
//!
//! Compiled code is only ever a faster way to the same value. If it can't be made, or any check in it
//! fails, nothing has happened: the machine does the work, and reports the failure if there is one.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use analysis::heh::hir::ExprId;
use compiler::codegen::{self, Compiled};
use compiler::{ir, optimise};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::machine::Program;
use super::memo;
use super::value::{Dense, Imap, Value};
use crate::heh::lower::{Goal, Input, Kernel, Plan, plan};

/// Fewer elements are never worth a look. Heavy work inside one gets its own.
const MIN_ELEMENTS: u64 = 16;
/// The machine runs about so many operations in the time that one kernel takes to compile.
const OPERATIONS_A_KERNEL: f64 = 200_000.0;
/// How many tables may turn out to have a failing element before a plan is given up.
const MAX_PLANS: usize = 4;
/// Past so many kernels, the cache starts afresh.
const MAX_CACHED: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiling {
    WhenWorthwhile,
    Never,
    /// However small the work. That's for comparing the two ways.
    Always,
}

pub struct Jit {
    compiling: Compiling,
    sites: FxHashMap<ExprId, Backoff>,
    pub cache: FxHashMap<ir::Program, Arc<Compiled>>,
    /// How many folds and arrays compiled code has finished.
    pub finished: usize,
}

/// After each attempt that doesn't pay, an expression waits twice as long for the next.
#[derive(Default)]
struct Backoff {
    interval: u64,
    wait: u64,
    /// The count of elements last time. Far more are worth a new look at once.
    count: u64,
}

/// How long the kernels of an attempt took to compile, and to run.
#[derive(Default)]
struct Spent {
    compiling: Duration,
    running: Duration,
}

impl Jit {
    pub fn new(compiling: Compiling) -> Jit {
        Jit { compiling, sites: FxHashMap::default(), cache: FxHashMap::default(), finished: 0 }
    }

    /// The result of `reduce` on a function, a start and an array of `count` elements.
    pub fn fold(
        &mut self,
        program: &Program,
        site: ExprId,
        count: u64,
        operands: [&Value; 3],
    ) -> Option<Value> {
        self.attempt(program, site, count, &Goal::Fold(operands))
    }

    /// Computes every element of an imap, if compiled code can.
    pub fn tabulate(&mut self, program: &Program, imap: &Rc<Imap>) {
        let site = program.code.routines[imap.routine as usize].expr;
        self.attempt(program, site, memo::count(&imap.shape).unwrap_or(0), &Goal::Table(imap));
    }

    fn attempt(
        &mut self,
        program: &Program,
        site: ExprId,
        count: u64,
        goal: &Goal<'_>,
    ) -> Option<Value> {
        if !self.is_due(site, count) {
            return None;
        }
        let mut spent = Spent::default();
        let result = self.achieve(program, goal, &mut spent);
        self.finished += usize::from(result.is_some());
        // The machine takes far over 20 times as long as compiled code.
        let has_paid = result.is_some() && spent.running * 20 > spent.compiling;
        let backoff = self.sites.entry(site).or_default();
        let interval = if has_paid { 0 } else { backoff.interval.saturating_mul(2) | 1 };
        *backoff = Backoff { interval, wait: interval, count };
        result
    }

    fn is_due(&mut self, site: ExprId, count: u64) -> bool {
        match self.compiling {
            Compiling::Always => count > 0,
            Compiling::WhenWorthwhile if count >= MIN_ELEMENTS => {
                let backoff = self.sites.entry(site).or_default();
                let is_due = backoff.wait == 0 || count / 4 > backoff.count;
                backoff.wait = backoff.wait.saturating_sub(1);
                is_due
            }
            _ => false,
        }
    }

    fn achieve(&mut self, program: &Program, goal: &Goal<'_>, spent: &mut Spent) -> Option<Value> {
        for _ in 0..MAX_PLANS {
            let plan = plan(program, goal).filter(|plan| self.is_worthwhile(plan))?;
            // A table may hold failing elements that nobody reads. The next plan does without it.
            match plan.tables.iter().find(|(imap, kernel)| !self.fill(imap, kernel, spent)) {
                Some((imap, _)) => imap.resists_compiling.set(true),
                None => {
                    return match goal {
                        Goal::Table(imap) => {
                            self.fill(imap, &plan.last, spent).then(|| Value::Imap(Rc::clone(imap)))
                        }
                        Goal::Fold(_) => self.run(&plan.last, spent).map(|result| match result {
                            ir::Value::Scalar(scalar) => Value::from_scalar(scalar),
                            ir::Value::Array(array) => {
                                Value::Dense(Rc::new(Dense::from_packed(array)))
                            }
                        }),
                    };
                }
            }
        }
        None
    }

    fn is_worthwhile(&self, plan: &Plan) -> bool {
        let kernels = || plan.tables.iter().map(|(_, kernel)| kernel).chain([&plan.last]);
        let distinct = kernels().map(|kernel| &kernel.program).unique().count();
        let operations: f64 = kernels().map(|kernel| kernel.operations).sum();
        self.compiling == Compiling::Always || operations > OPERATIONS_A_KERNEL * distinct as f64
    }

    fn fill(&mut self, imap: &Imap, kernel: &Kernel, spent: &mut Spent) -> bool {
        let Some(ir::Value::Array(array)) = self.run(kernel, spent) else { return false };
        imap.finish(Dense::from_packed(array));
        true
    }

    fn run(&mut self, kernel: &Kernel, spent: &mut Spent) -> Option<ir::Value> {
        let argument = |input: &Input| {
            let dense = match input {
                Input::Dense(dense) => dense.clone(),
                Input::Table(imap) => imap.whole.borrow().clone()?,
            };
            Some(ir::Value::Array(dense.packed()?.array.clone()))
        };
        let arguments = kernel.inputs.iter().map(argument).collect::<Option<Vec<_>>>()?;
        let started = Instant::now();
        let compiled = self.compiled(&kernel.program)?;
        let ready = Instant::now();
        let results = compiled.run(&arguments);
        spent.compiling += ready - started;
        spent.running += ready.elapsed();
        results.ok()?.pop()
    }

    /// By the program as it was lowered, so that a chain of like steps is also rewritten only once.
    fn compiled(&mut self, program: &ir::Program) -> Option<Arc<Compiled>> {
        if let Some(compiled) = self.cache.get(program) {
            return Some(compiled.clone());
        }
        let compiled = Arc::new(codegen::compile(&optimise(program.clone()).ok()?).ok()?);
        if self.cache.len() == MAX_CACHED {
            self.cache.clear();
        }
        self.cache.insert(program.clone(), compiled.clone());
        Some(compiled)
    }
}
