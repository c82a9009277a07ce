//! What generated code calls for the work that is cold or bulky: memory, copies, threads, matrix
//! products and library functions. It runs without knowing of Cranelift.
//!
//! Each `extern "C"` function here takes and gives whole words, so that one kind of call serves all.

pub(crate) mod array;
pub(crate) mod contract;
pub(crate) mod heap;
pub(crate) mod pool;
pub(crate) mod region;
pub(crate) mod scalar;

use std::sync::{Mutex, MutexGuard, PoisonError};

use heap::{Arena, Spares};
pub use pool::{set_threads, threads};

/// The stack on which generated code runs. Only the pages that it touches cost memory.
pub(crate) const STACK_BYTES: usize = 256 << 20;
/// Kept free below the deepest call, for its own frame and for the runtime.
const STACK_MARGIN: usize = 4 << 20;
/// A failure names this many of the innermost calls.
const TRACE_LIMIT: usize = 64;

/// What a run did with memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub allocations: usize,
    pub releases: usize,
    /// Arrays that had to be copied before they could be written or flattened.
    pub copies: usize,
    /// Loops that were cut into chunks.
    pub divided_loops: usize,
    /// The most that it held from the system at once.
    pub peak_bytes: usize,
}

/// The word that says whether generated code, or a function that it called, may go on.
#[repr(u64)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Failed = 0,
    Done = 1,
}

/// A failure in the making. Its numbers index the tables of the compiled program.
pub(crate) struct Fault {
    pub cause: Cause,
    pub sites: Vec<usize>,
}

pub(crate) enum Cause {
    Check { message: usize, values: Vec<u64> },
    Memory { shape: Vec<i64> },
    Shape { expected: Vec<i64>, found: Vec<i64> },
    Depth,
}

/// What the threads of one run share. Dropping it frees every buffer, so failures needn't.
pub(crate) struct Run<'run> {
    threads: usize,
    /// The least work that is worth a chunk. Only tests change it.
    pub chunk_work: f64,
    observe: Observe<'run>,
    arena: Mutex<Arena>,
    idle: Mutex<Vec<Local>>,
}

/// Takes the number of a probe and the frame of its values.
type Observe<'run> = &'run (dyn Fn(&mut Context<'_>, usize, *const u64) -> Option<()> + Sync);

/// What a context hands on to the next one, so that its buffers stay warm.
#[derive(Default)]
struct Local {
    spares: Spares,
    usage: Usage,
}

/// One thread's side of a run, and the first argument of every generated function.
#[repr(C)]
pub(crate) struct Context<'run> {
    /// Generated code reads this first field before each call.
    stack_limit: usize,
    run: &'run Run<'run>,
    /// How many threads a region that starts here may use: one, if it's inside another.
    threads: usize,
    local: Local,
    fault: Option<Fault>,
}

impl Run<'_> {
    pub fn new(threads: usize, observe: Observe<'_>) -> Run<'_> {
        Run {
            threads,
            chunk_work: region::CHUNK_WORK,
            observe,
            arena: Mutex::default(),
            idle: Mutex::default(),
        }
    }

    /// Runs the whole program's work on this thread's stack.
    pub fn enter<T>(&self, work: impl FnOnce(&mut Context<'_>) -> Option<T>) -> Result<T, Fault> {
        self.with_context(self.threads, work)
    }

    fn with_context<T>(
        &self,
        threads: usize,
        work: impl FnOnce(&mut Context<'_>) -> Option<T>,
    ) -> Result<T, Fault> {
        let local = lock(&self.idle).pop().unwrap_or_default();
        let room = stacker::remaining_stack().unwrap_or(0).saturating_sub(STACK_MARGIN);
        let stack_limit = (&raw const room).addr() - room;
        let mut context = Context { stack_limit, run: self, threads, local, fault: None };
        let result = work(&mut context);
        lock(&self.idle).push(context.local);
        result.ok_or_else(|| context.fault.expect("what fails says why"))
    }

    pub fn usage(&self) -> Usage {
        let peak_bytes = lock(&self.arena).peak_bytes;
        lock(&self.idle).iter().fold(Usage { peak_bytes, ..Usage::default() }, |sum, local| Usage {
            allocations: sum.allocations + local.usage.allocations,
            releases: sum.releases + local.usage.releases,
            copies: sum.copies + local.usage.copies,
            divided_loops: sum.divided_loops + local.usage.divided_loops,
            peak_bytes,
        })
    }
}

impl Context<'_> {
    fn fail<T>(&mut self, cause: Cause) -> Option<T> {
        self.fault = Some(Fault { cause, sites: Vec::new() });
        None
    }
}

impl From<Option<()>> for Status {
    fn from(outcome: Option<()>) -> Status {
        outcome.map_or(Status::Failed, |()| Status::Done)
    }
}

/// # Safety
/// `values` points at `count` words.
pub(crate) unsafe extern "C" fn fail_check(
    context: &mut Context<'_>,
    message: usize,
    values: *const u64,
    count: usize,
) -> Status {
    // SAFETY: the caller's promise.
    let values = unsafe { std::slice::from_raw_parts(values, count) }.to_vec();
    context.fail(Cause::Check { message, values }).into()
}

pub(crate) extern "C" fn probe(
    context: &mut Context<'_>,
    number: usize,
    frame: *const u64,
) -> Status {
    (context.run.observe)(context, number, frame).into()
}

pub(crate) extern "C" fn fail_depth(context: &mut Context<'_>) -> Status {
    context.fail(Cause::Depth).into()
}

/// Notes a place that a failure passes on its way out.
pub(crate) extern "C" fn trace(context: &mut Context<'_>, site: usize) -> Status {
    if let Some(fault) = context.fault.as_mut().filter(|fault| fault.sites.len() < TRACE_LIMIT) {
        fault.sites.push(site);
    }
    Status::Failed
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
