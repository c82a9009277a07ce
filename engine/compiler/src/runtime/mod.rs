//! What generated code calls for the work that is cold or bulky: memory, copies, threads, matrix
//! products and library functions. It knows nothing of how that code was made.

pub(crate) mod array;
pub(crate) mod contract;
pub(crate) mod heap;
mod interrupt;
pub(crate) mod pool;
pub(crate) mod region;
pub(crate) mod sampler;
pub(crate) mod scalar;
pub(crate) mod trail;

use std::sync::{Mutex, MutexGuard, PoisonError};

use heap::{Arena, Spares};
pub use pool::{cores, set_threads, threads};
use trail::Trail;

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
    /// A sequential loop has come to the end of a step, and not to its own.
    Paused = 2,
}

/// Runs a loop's iterations from `start` up to `end`. It finds its variables in the frame, and merges
/// into `targets`.
pub(crate) type Kernel = unsafe extern "C" fn(
    context: &mut Context<'_>,
    frame: *mut u64,
    targets: *const u64,
    chunk: usize,
    start: i64,
    end: i64,
) -> Status;

#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub kernel: Kernel,
    /// Which version it is, if it's being timed against another.
    pub runner: Option<usize>,
}

/// The program that is running.
pub(crate) trait Host: Sync {
    /// The code for the next call of a kernel, which is about to run for about so many nanoseconds.
    fn turn(&self, number: usize, expected: u64) -> Turn;

    /// Notes how many nanoseconds a kernel has just taken over so much work.
    fn charge(&self, number: usize, turn: Turn, time: u64, work: f64);

    /// Takes the number of a probe and the frame of its values.
    fn observe(&self, context: &mut Context<'_>, probe: usize, frame: *const u64) -> Option<()>;
}

/// The tables through which code finds addresses, so that it holds none and can be kept on disk.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Links {
    pub routines: usize,
    /// The elements of each constant array.
    pub constants: usize,
}

/// Where generated code finds the fields of its context.
pub(crate) mod offsets {
    use std::mem::offset_of;

    use super::Context;

    pub const STACK_LIMIT: usize = offset_of!(Context<'_>, stack_limit);
    pub const ROUTINES: usize = offset_of!(Context<'_>, links.routines);
    pub const CONSTANTS: usize = offset_of!(Context<'_>, links.constants);
    pub const TRAIL: usize = offset_of!(Context<'_>, trail);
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
    host: &'run dyn Host,
    links: Links,
    arena: Mutex<Arena>,
    idle: Mutex<Vec<Local>>,
}

/// What a context hands on to the next one, so that its buffers stay warm.
#[derive(Default)]
struct Local {
    spares: Spares,
    usage: Usage,
    workspace: Vec<CacheLine>,
}

#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "generated code uses it")] [u8; 64]);

/// One thread's side of a run, and the first argument of every generated function.
#[repr(C)]
pub(crate) struct Context<'run> {
    /// Generated code compares its stack with this before each call.
    stack_limit: usize,
    links: Links,
    trail: &'run Trail,
    /// Whether no other thread can see a buffer, so that counts needn't be atomic.
    is_alone: bool,
    run: &'run Run<'run>,
    /// How many threads a region that starts here may use: one, if it's inside another.
    threads: usize,
    local: Local,
    fault: Option<Fault>,
}

impl<'run> Run<'run> {
    pub fn new(threads: usize, host: &'run dyn Host, links: Links) -> Run<'run> {
        Run {
            threads,
            chunk_work: region::CHUNK_WORK,
            host,
            links,
            arena: Mutex::default(),
            idle: Mutex::default(),
        }
    }

    /// Runs the whole program's work on this thread's stack.
    pub fn enter<T>(&self, work: impl FnOnce(&mut Context<'_>) -> Option<T>) -> Result<T, Fault> {
        self.with_context(self.threads, true, work)
    }

    fn with_context<T>(
        &self,
        threads: usize,
        is_alone: bool,
        work: impl FnOnce(&mut Context<'_>) -> Option<T>,
    ) -> Result<T, Fault> {
        let local = lock(&self.idle).pop().unwrap_or_default();
        let room = stacker::remaining_stack().unwrap_or(0).saturating_sub(STACK_MARGIN);
        let stack_limit = (&raw const room).addr() - room;
        let mut context = Context {
            stack_limit,
            links: self.links,
            trail: Trail::own(),
            is_alone,
            run: self,
            threads,
            local,
            fault: None,
        };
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
    /// From here on, the runtime works for no statement.
    pub fn leave_program(&self) {
        self.trail.set_site(0);
    }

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
    context.run.host.observe(context, number, frame).into()
}

/// Room for the private arrays of a group of lanes, which is good until it's next asked for.
pub(crate) extern "C" fn workspace(context: &mut Context<'_>, bytes: usize) -> *mut u8 {
    let (workspace, lines) = (&mut context.local.workspace, bytes.div_ceil(size_of::<CacheLine>()));
    if workspace.capacity() < lines {
        *workspace = Vec::with_capacity(lines);
    }
    workspace.as_mut_ptr().cast()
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
