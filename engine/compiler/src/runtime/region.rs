//! Runs a loop's kernel: in chunks on several threads, or in steps on one. Each time it takes the
//! fastest code that there is so far.
//!
//! The chunks depend on sizes alone, and what they give is merged in order, so a result has the
//! same bits on any number of threads.

use std::sync::Mutex;
use std::time::Instant;

use super::array::Strided;
use super::{Context, Fault, Status, heap, lock, pool};
use crate::ir::BinaryOp;

/// The least work, in simple operations, that is worth a chunk.
pub const CHUNK_WORK: f64 = 50_000.0;
/// A shorter loop leaves the threads to large loops inside it.
pub const SHORT_LOOP: i64 = 8;
const MOST_CHUNKS: f64 = 64.0;
/// The work that a loop must do for each element of a partial, to pay for filling and merging it.
const PARTIAL_WORK: f64 = 64.0;
const MOST_PARTIAL_ELEMENTS: f64 = (1 << 24) as f64;
/// A thread's share of a scatter has at least as many places as so many chunks have operations.
const CHUNKS_OF_PLACES: f64 = 8.0;
/// About a millisecond's.
const LONG_WORK: f64 = 4e6;
const NANOSECONDS_OF_AN_OPERATION: f64 = 0.25;
/// A multiple of every count of lanes.
const GROUP: i64 = 32;

/// An array that iterations merge values into: an accumulator, or a histogram's bins.
#[derive(Clone, Copy)]
pub struct Target {
    pub op: BinaryOp,
    /// Whether each iteration keeps to its own position along one axis.
    pub own_index: bool,
}

/// The words that a parallel loop's frame starts with. A description of each target follows them.
/// A loop is `exact` if its result is the same however it's divided.
pub fn preamble(exact: bool, targets: impl ExactSizeIterator<Item = Target>) -> Vec<u64> {
    let counts = [exact.into(), targets.len() as u64];
    counts
        .into_iter()
        .chain(targets.map(|it| (it.op as u64) << 1 | u64::from(it.own_index)))
        .collect()
}

/// A parallel loop's frame.
struct Region<'a> {
    exact: bool,
    targets: &'a [u64],
    descriptions: *const u64,
}

/// A target, and whether each chunk needs a partial of its own for it.
struct Shared<'a> {
    array: Strided<'a>,
    op: BinaryOp,
    contended: bool,
}

// SAFETY: chunks only read the descriptions, and only the first writes a contended array.
unsafe impl Sync for Shared<'_> {}

impl<'a> Region<'a> {
    /// # Safety
    /// The frame starts with a preamble and its targets' descriptions.
    unsafe fn new(frame: *const u64) -> Region<'a> {
        // SAFETY: the caller's promise.
        unsafe {
            let (exact, count) = (*frame != 0, *frame.add(1) as usize);
            let targets = std::slice::from_raw_parts(frame.add(2), count);
            Region { exact, targets, descriptions: frame.add(2 + count) }
        }
    }

    fn shared(&self) -> Vec<Shared<'a>> {
        // SAFETY: there is a description for each target.
        let first = unsafe { Strided::at(self.descriptions) };
        let mut arrays: Vec<Strided<'a>> = Vec::new();
        for _ in self.targets {
            arrays.push(arrays.last().map_or(first, |last| last.next()));
        }
        let shared = self.targets.iter().zip(&arrays).map(|(&target, &array)| {
            let alone = arrays.iter().filter(|other| other.owner() == array.owner()).count() == 1;
            let contended = !(target & 1 == 1 && alone && array.is_one_to_one());
            Shared { array, op: BinaryOp::ALL[target as usize >> 1], contended }
        });
        shared.collect()
    }
}

/// How many chunks to make of `extent` iterations, given the work in each, and the elements that each
/// chunk keeps beside its partials. With targets too large for partials there's one, which merges in
/// the order of the iterations.
///
/// # Safety
/// The frame is a parallel loop's.
pub unsafe extern "C" fn divide(
    context: &mut Context<'_>,
    frame: *const u64,
    extent: i64,
    work: f64,
    own_elements: u64,
) -> usize {
    // SAFETY: the caller's promise.
    let (region, work) = (unsafe { Region::new(frame) }, extent as f64 * work);
    let chunk_work = context.run.chunk_work;
    // On one thread, chunks only give faster code a chance to take over.
    let is_free = region.exact && context.threads == 1;
    if work < 2.0 * chunk_work || (is_free && work < LONG_WORK) {
        return 1;
    }
    let contended = region.shared().into_iter().filter(|target| target.contended);
    let elements = contended.map(|target| target.array.element_count() as f64).sum::<f64>()
        + own_elements as f64;
    let affordable = (work / PARTIAL_WORK).min(MOST_PARTIAL_ELEMENTS) / elements.max(1.0);
    // Chunks are long enough for lanes, unless that would leave threads idle.
    let fewest = if region.exact { context.threads as i64 } else { 8 };
    let most = (extent / GROUP).max(fewest).min(extent) as f64;
    ((work / chunk_work).min(MOST_CHUNKS).min(most).min(affordable) as usize).max(1)
}

/// How many chunks to make of the places that a scatter writes. Each runs the whole loop, which pays only
/// where the writes are what takes the time: in an array that outgrows a core's own cache.
pub extern "C" fn divide_places(
    context: &mut Context<'_>,
    extent: i64,
    work: f64,
    places: i64,
) -> usize {
    let most =
        (extent as f64 * work).min(places as f64) / (CHUNKS_OF_PLACES * context.run.chunk_work);
    (most as usize).clamp(1, context.threads)
}

/// Whether a loop has too few iterations for the threads, and each has enough work for them.
pub extern "C" fn is_short(context: &mut Context<'_>, extent: i64, work: f64) -> u64 {
    (extent < SHORT_LOOP && work >= SHORT_LOOP as f64 * context.run.chunk_work).into()
}

/// Runs each chunk. Of several failures, it keeps the first chunk's.
///
/// # Safety
/// The kernel was compiled for this frame, which is a parallel loop's.
pub unsafe extern "C" fn run_chunks(
    context: &mut Context<'_>,
    kernel: usize,
    frame: *mut u64,
    extent: i64,
    work: f64,
    chunks: usize,
) -> Status {
    // SAFETY: the caller's promise.
    let region = unsafe { Region::new(frame) };
    let call = Call { kernel, frame: frame.expose_provenance(), extent, work };
    if chunks == 1 {
        // SAFETY: the caller's promise.
        return unsafe { call.run(context, region.descriptions, 0, [0, extent]) };
    }
    context.local.usage.divided_loops += 1;
    let shared = region.shared();
    let is_undivided = region.exact && context.threads == 1;
    let is_direct = |chunk: usize| chunk == 0 || is_undivided;
    let run_chunk = |context: &mut Context<'_>, chunk: usize| {
        let targets = private_targets(context, &shared, is_direct(chunk))?;
        let range = [chunk, chunk + 1].map(|chunk| boundary(extent, chunks, chunk));
        // SAFETY: the caller's promise, and the partials have their targets' types and shapes.
        let status = unsafe { call.run(context, targets.as_ptr(), chunk, range) };
        (status != Status::Failed).then_some(targets)
    };
    if context.threads == 1 {
        // Each partial is merged while it's still in the cache, and its buffer is used again.
        let each = |chunk| {
            let partial = run_chunk(context, chunk)?;
            (!is_direct(chunk)).then(|| merge(context, &shared, &partial));
            Some(())
        };
        return (0..chunks).try_for_each(each).into();
    }
    let partials = in_order(context, chunks, run_chunk);
    let merge_all =
        |all: Vec<Vec<u64>>| all[1..].iter().for_each(|one| merge(context, &shared, one));
    partials.map(merge_all).into()
}

/// Runs a sequential loop, whose kernel keeps the state in the frame from one step to the next.
///
/// # Safety
/// The kernel was compiled for this frame.
pub unsafe extern "C" fn run_steps(
    context: &mut Context<'_>,
    kernel: usize,
    frame: *mut u64,
    extent: i64,
    work: f64,
) -> Status {
    let call = Call { kernel, frame: frame.expose_provenance(), extent, work };
    // Each step is a fraction of those before it. So they are few, and yet faster code never waits long.
    let (least, mut start) = ((2.0 * context.run.chunk_work / work) as i64, 0);
    while start < extent {
        let step = least.max(start / 8).max(1);
        let step = if step > GROUP { step & -GROUP } else { step };
        let end = start.saturating_add(step).min(extent);
        // SAFETY: the caller's promise.
        match unsafe { call.run(context, std::ptr::null(), 0, [start, end]) } {
            Status::Paused => start = end,
            status => return status,
        }
    }
    Status::Done
}

/// One run of a loop.
struct Call {
    kernel: usize,
    frame: usize,
    /// `i64::MAX` for a loop that ends when it chooses.
    extent: i64,
    /// In each iteration.
    work: f64,
}

impl Call {
    unsafe fn run(
        &self,
        context: &mut Context<'_>,
        targets: *const u64,
        chunk: usize,
        [start, end]: [i64; 2],
    ) -> Status {
        let time = |count: i64| (count as f64 * self.work * NANOSECONDS_OF_AN_OPERATION) as u64;
        let foreseen = if self.extent == i64::MAX { end } else { self.extent };
        let host = context.run.host;
        let turn = host.turn(self.kernel, time(foreseen.saturating_sub(start)));
        // The clock would take longer than a short loop does.
        let work = (end - start) as f64 * self.work;
        let started = (work > CHUNK_WORK / 16.0 || turn.runner.is_some()).then(Instant::now);
        let frame = std::ptr::with_exposed_provenance_mut(self.frame);
        let site = context.trail.site();
        // SAFETY: the caller's promise.
        let status = unsafe { (turn.kernel)(context, frame, targets, chunk, start, end) };
        context.trail.set_site(site);
        let taken = started.map_or(time(end - start), |it| it.elapsed().as_nanos() as u64);
        host.charge(self.kernel, turn, taken, work);
        status
    }
}

/// Whether a region that starts here runs its chunks one after another.
pub extern "C" fn is_in_order(context: &mut Context<'_>) -> u64 {
    (context.threads == 1).into()
}

/// Chunks start at a multiple of as many lanes as they can hold, so only the last has a scalar tail.
fn boundary(extent: i64, chunks: usize, chunk: usize) -> i64 {
    let even = (i128::from(extent) * chunk as i128 / chunks as i128) as i64;
    let unit = 1 << (extent / chunks as i64).clamp(1, GROUP).ilog2();
    if chunk < chunks { even & -unit } else { even }
}

/// The result of each chunk. None is begun once an earlier one has failed.
fn in_order<T: Send>(
    context: &mut Context<'_>,
    chunks: usize,
    work: impl Fn(&mut Context<'_>, usize) -> Option<T> + Sync,
) -> Option<Vec<T>> {
    let run = context.run;
    let results = Mutex::new((0..chunks).map(|_| None).collect::<Vec<Option<Result<T, Fault>>>>());
    pool::for_each(context.threads, chunks, &|chunk| {
        if !lock(&results)[..chunk].iter().flatten().any(Result::is_err) {
            let result = run.with_context(1, false, |context| work(context, chunk));
            lock(&results)[chunk] = Some(result);
        }
    });
    let results: Result<Vec<T>, Fault> = lock(&results).drain(..).flatten().collect();
    results.map_err(|fault| context.fault = Some(fault)).ok()
}

/// The targets as one chunk sees them. The first has the arrays themselves, and so does any whose
/// turn comes after all the others before it.
fn private_targets(
    context: &mut Context<'_>,
    shared: &[Shared<'_>],
    is_direct: bool,
) -> Option<Vec<u64>> {
    let mut frame = Vec::new();
    for target in shared {
        if is_direct || !target.contended {
            frame.extend(target.array.frame());
            continue;
        }
        let partial = context.array_like(target.array)?;
        let neutral = target.op.neutral(target.array.prim()).expect("a target's operation has one");
        // SAFETY: it describes a new buffer.
        unsafe { Strided::new(&partial) }.fill(neutral);
        frame.extend(partial);
    }
    Some(frame)
}

fn merge(context: &mut Context<'_>, shared: &[Shared<'_>], mut frame: &[u64]) {
    for target in shared {
        // SAFETY: `private_targets` made the frame.
        let partial = unsafe { Strided::new(frame) };
        if target.contended {
            target.array.merge(target.op, partial);
            heap::release(context, partial.owner());
        }
        frame = &frame[partial.frame().len()..];
    }
}
