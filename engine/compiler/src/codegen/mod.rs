//! A compiled program: its [tiers](tiers) of code, and the way in and out of a run.

mod cache;
pub mod comparing;
mod plans;
pub mod profile;
mod race;
#[cfg(test)]
pub(crate) mod tests;
mod tiers;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub use cache::Cache;
use itertools::Itertools;
pub use plans::Tier;
use plans::{Plans, Version};
use rustc_hash::FxHashMap;
use tiers::Tiers;

pub use crate::backend::c::{choose_compiler, chosen_compiler};
use crate::differentiate::has_derivatives;
use crate::ir::{
    Array, Failure, FailureKind, MessagePart, Observer, Op, Program, Scalar, Site, Type, Value,
};
use crate::machine::{Routine, Target};
use crate::plan::{self, MAIN};
pub use crate::plan::{Remark, Remarks};
use crate::runtime::array::{Strided, lend, words};
use crate::runtime::region::CHUNK_WORK;
use crate::runtime::{
    self, Cause, Context, Fault, Host, Links, Run, STACK_BYTES, Status, Turn, Usage, heap, lock,
};

/// Before timed runs, a kernel is given the fastest code if it has had this part of the busiest one's time.
const WORTH_TIMING: f64 = 0.001;
/// Likewise for rivals, and for further runs to settle its races.
const WORTH_RACING: f64 = 0.03;
/// There are no more of those runs than this, and none begins later.
const MOST_HEATS: (usize, Duration) = (6, Duration::from_secs(1));

/// A program's machine code, which is freed with it.
pub struct Compiled {
    tiers: Arc<Tiers>,
    /// By the number of its statement, the address of each constant array's elements.
    constants: Vec<usize>,
    /// Likewise, the key of each probe and the types of its values.
    probes: FxHashMap<usize, (u32, Vec<Type>)>,
    has_parallel_probe: bool,
}

/// Compiles what `main` reaches of a verified program that has no derivatives left in it. An error
/// is skald's fault, never the program's.
///
/// `SKALD_TIER` is for comparing the tiers. It's a list of words: `scalar`, `narrow` or `wide` holds every
/// kernel to that tier from the start, `256` keeps the wide tier from AVX-512, and `eager` gives a loop lanes
/// even where they don't pay.
pub fn compile(program: &Program) -> Result<Compiled, String> {
    let words = std::env::var("SKALD_TIER").unwrap_or_default();
    let has = |wanted: &str| words.split(',').any(|word| word == wanted);
    let bytes = Target::widest().vector_bytes().min(if has("256") { 32 } else { usize::MAX });
    let compiled = Compiled::new(program, Target::Wide(bytes), has("eager"))?;
    let tiers = [("scalar", Tier::Scalar), ("narrow", Tier::Narrow), ("wide", Tier::Wide)];
    tiers
        .into_iter()
        .filter(|(name, _)| has(name))
        .try_for_each(|(_, tier)| compiled.hold_to(tier))?;
    Ok(compiled)
}

impl Compiled {
    fn new(program: &Program, target: Target, is_eager: bool) -> Result<Compiled, String> {
        if has_derivatives(program) {
            return Err("a derivative reached code generation".into());
        }
        let tiers = Tiers::new(Plans::new(program.clone(), target, is_eager))?;
        let (mut constants, mut probes) = (vec![0], FxHashMap::default());
        for stmt in plan::statements(&tiers.plans.program) {
            if let Op::Probe { key, values } = &stmt.op {
                probes.insert(constants.len(), (*key, values.iter().map(|it| it.ty()).collect()));
            }
            constants.push(match &stmt.op {
                Op::Constant(array) => array.bytes().as_ptr().expose_provenance(),
                _ => 0,
            });
        }
        Ok(Compiled { tiers, constants, probes, has_parallel_probe: program.has_parallel_probe() })
    }

    /// Moves every kernel to a tier, and keeps it there.
    pub fn hold_to(&self, tier: Tier) -> Result<(), String> {
        self.tiers.hold_to(Version::usual(tier))
    }

    /// Gives the kernels that the runs so far have spent their time in the fastest code that can be made
    /// here, and waits for it. That may take more runs on these arguments. Later ones can then be timed.
    pub fn make_fastest(&self, args: &[Value]) -> Result<(), String> {
        let spent = Duration::from_nanos(self.tiers.most_spent());
        let raced =
            if spent.is_zero() { Vec::new() } else { self.tiers.busy_kernels(WORTH_RACING) };
        self.tiers.hasten(&self.tiers.busy_kernels(WORTH_TIMING), &raced)?;
        let began = Instant::now();
        for _ in 0..MOST_HEATS.0 {
            let has_time = began.elapsed() < MOST_HEATS.1 && spent < 4 * MOST_HEATS.1;
            if !has_time || !raced.iter().any(|&it| self.tiers.is_racing(it)) {
                break;
            }
            // A failure is the timed runs' to report.
            _ = self.run(args);
        }
        self.tiers.close_races();
        Ok(())
    }

    /// What becomes of each loop once it has run for long enough, on Cranelift.
    pub fn remarks(&self) -> &Remarks {
        &self.tiers.narrow_plan().remarks
    }

    /// The arguments are neither copied nor changed.
    ///
    /// # Panics
    /// If their types aren't those of `main`'s parameters.
    pub fn run(&self, args: &[Value]) -> Result<Vec<Value>, Failure> {
        self.run_on(runtime::threads(), args).0
    }

    /// Runs on at most this many threads, and also says what that took.
    pub fn run_on(&self, threads: usize, args: &[Value]) -> (Result<Vec<Value>, Failure>, Usage) {
        self.run_with(threads, CHUNK_WORK, args, &mut ())
    }

    /// Likewise, with every loop that can be in chunks so, however little work it has.
    pub fn run_divided(
        &self,
        threads: usize,
        args: &[Value],
    ) -> (Result<Vec<Value>, Failure>, Usage) {
        self.run_with(threads, 1.0, args, &mut ())
    }

    /// Cuts no loop into chunks, as if the whole program were an element of a map.
    pub fn run_undivided(&self, args: &[Value]) -> Result<Vec<Value>, Failure> {
        self.run_with(1, f64::INFINITY, args, &mut ()).0
    }

    pub fn run_observed(
        &self,
        args: &[Value],
        observer: &mut dyn Observer,
    ) -> Result<Vec<Value>, Failure> {
        self.run_with(runtime::threads(), CHUNK_WORK, args, observer).0
    }

    fn run_with(
        &self,
        threads: usize,
        chunk_work: f64,
        args: &[Value],
        observer: &mut dyn Observer,
    ) -> (Result<Vec<Value>, Failure>, Usage) {
        let host = Running { compiled: self, observer: Mutex::new(observer) };
        let [routines, constants] =
            [Routine::addresses(), &self.constants].map(|it| it.as_ptr().expose_provenance());
        let threads = if self.has_parallel_probe { 1 } else { threads };
        let mut run = Run::new(threads, &host, Links { routines, constants });
        run.chunk_work = chunk_work;
        let results =
            stacker::grow(STACK_BYTES, || run.enter(|context| self.call_main(context, args)));
        (results.map_err(|fault| self.explain(fault)), run.usage())
    }

    fn call_main(&self, context: &mut Context<'_>, args: &[Value]) -> Option<Vec<Value>> {
        let main = &self.tiers.plans.program.function(self.tiers.plans.program.main).body;
        let params = main.params.iter().map(|param| param.ty);
        assert!(args.iter().map(Value::ty).eq(params), "arguments have their parameters' types");
        let (mut frame, results) = (Vec::new(), main.result_types());
        args.iter().for_each(|arg| lend(&mut frame, arg));
        frame.resize(frame.len().max(results.iter().copied().map(words).sum()), 0);
        let kernel = self.tiers.turn(MAIN, 0).kernel;
        // SAFETY: the frame holds arguments of the right types, and has room for the results.
        if unsafe { kernel(context, frame.as_mut_ptr(), std::ptr::null(), 0, 0, 0) }
            == Status::Failed
        {
            return None;
        }
        context.leave_program();
        let export = |array: Strided<'_>| {
            let exported = context.export(array);
            heap::release(context, array.owner());
            exported
        };
        // SAFETY: `main` wrote its results there, and left us a reference to each array.
        unsafe { read_frame(frame.as_ptr(), &results, export) }
    }

    fn explain(&self, fault: Fault) -> Failure {
        let (program, statements) =
            (&self.tiers.plans.program, plan::statements(&self.tiers.plans.program));
        let shown = |shape: &[i64]| shape.iter().map(|extent| format!("[{extent}]")).join("");
        let (kind, message) = match fault.cause {
            Cause::Check { message, values } => match &statements[message - 1].op {
                Op::Assert { kind, message, .. } => (*kind, fill_in(message, &values)),
                op => unreachable!("{op:?} is no check"),
            },
            Cause::Memory { shape } => (
                FailureKind::OutOfMemory,
                format!("not enough memory for an array of shape {}", shown(&shape)),
            ),
            Cause::Shape { expected, found } => {
                let message = format!(
                    "expected an array of shape {}, found {}",
                    shown(&expected),
                    shown(&found)
                );
                (FailureKind::SizeMismatch, message)
            }
            Cause::Depth => {
                let message =
                    format!("recursion is too deep: it fills {} MiB of stack", STACK_BYTES >> 20);
                (FailureKind::OutOfStack, message)
            }
        };
        let mut stmts = fault
            .sites
            .iter()
            .filter_map(|site| Some(statements[site.checked_sub(1)?]))
            .collect_vec();
        // With no place of its own, it's a result that is too large to hand over.
        stmts.extend(program.function(program.main).body.stmts.last().filter(|_| stmts.is_empty()));
        let stack = stmts.into_iter().flat_map(|stmt| stmt.site.locations()).collect();
        Failure { stack, ..Failure::new(kind, message, &Site::default()) }
    }
}

struct Running<'a> {
    compiled: &'a Compiled,
    observer: Mutex<&'a mut dyn Observer>,
}

impl Host for Running<'_> {
    fn turn(&self, number: usize, expected: u64) -> Turn {
        self.compiled.tiers.turn(number, expected)
    }

    fn charge(&self, number: usize, turn: Turn, time: u64, work: f64) {
        self.compiled.tiers.charge(number, time);
        turn.runner.inspect(|&runner| self.compiled.tiers.record(number, runner, time, work));
    }

    fn observe(&self, context: &mut Context<'_>, probe: usize, frame: *const u64) -> Option<()> {
        let ((key, types), mut observer) = (&self.compiled.probes[&probe], lock(&self.observer));
        if observer.wants(*key) {
            // SAFETY: the probe spilled values of its types there.
            let values = unsafe { read_frame(frame, types, |array| context.export(array)) };
            observer.record(*key, values?);
        }
        Some(())
    }
}

/// # Safety
/// `frame` holds values of these types, as generated code lays them out.
unsafe fn read_frame(
    frame: *const u64,
    types: &[Type],
    mut export: impl FnMut(Strided<'_>) -> Option<Array>,
) -> Option<Vec<Value>> {
    // SAFETY: the caller's promise.
    let mut rest =
        unsafe { std::slice::from_raw_parts(frame, types.iter().copied().map(words).sum()) };
    let values = types.iter().map(|&ty| {
        let value = rest.split_off(..words(ty)).expect("the frame holds every value");
        match ty {
            Type::Scalar(prim) => Some(Value::Scalar(Scalar::from_bits(prim, value[0]))),
            // SAFETY: these words describe an array.
            _ => export(unsafe { Strided::new(value) }).map(Value::Array),
        }
    });
    values.collect()
}

fn fill_in(message: &[MessagePart], values: &[u64]) -> String {
    let mut values = values.iter();
    let parts = message.iter().map(|part| match part {
        MessagePart::Text(text) => text.to_string(),
        MessagePart::Value(atom) => {
            let bits = values.next().expect("a check passes each value of its message");
            Scalar::from_bits(atom.ty().prim(), *bits).to_string()
        }
    });
    parts.collect()
}
