//! Runs a loop in chunks, on several threads.
//!
//! The chunks depend on sizes alone, and what they give is merged in order, so a result has the
//! same bits on any number of threads.

use std::sync::Mutex;

use super::array::Strided;
use super::scalar::neutral;
use super::{Context, Fault, Status, heap, lock, pool};
use crate::ir::BinaryOp;

/// The least work, in simple operations, that is worth a chunk.
pub const CHUNK_WORK: f64 = 50_000.0;
const MOST_CHUNKS: f64 = 64.0;
/// The work that a loop must do for each element of a partial, to pay for filling and merging it.
const PARTIAL_WORK: f64 = 64.0;
const MOST_PARTIAL_ELEMENTS: f64 = (1 << 24) as f64;

/// What is known of a loop when it's compiled.
pub struct Region {
    /// One for each description at the start of its frame.
    pub targets: Vec<Target>,
    /// Whether its result is the same however it's divided.
    pub exact: bool,
}

/// An array that iterations merge values into: an accumulator, or a histogram's bins.
#[derive(Clone, Copy)]
pub struct Target {
    pub op: BinaryOp,
    /// Whether each iteration keeps to its own position along one axis.
    pub own_index: bool,
}

/// Runs the iterations from `start` up to `end`, merging into `targets` in place of the frame's.
type Kernel = unsafe extern "C" fn(
    context: &mut Context<'_>,
    frame: usize,
    targets: *const u64,
    chunk: usize,
    start: i64,
    end: i64,
) -> Status;

/// A target, and whether each chunk needs a partial of its own for it.
struct Shared<'a> {
    array: Strided<'a>,
    op: BinaryOp,
    contended: bool,
}

// SAFETY: chunks only read the descriptions, and only the first writes a contended array.
unsafe impl Sync for Shared<'_> {}

impl Region {
    fn shared<'a>(&self, first: Strided<'a>) -> Vec<Shared<'a>> {
        let mut arrays: Vec<Strided<'a>> = Vec::new();
        for _ in &self.targets {
            arrays.push(arrays.last().map_or(first, |last| last.next()));
        }
        let shared = self.targets.iter().zip(&arrays).map(|(target, &array)| {
            let alone = arrays.iter().filter(|other| other.owner() == array.owner()).count() == 1;
            let contended = !(target.own_index && alone && array.is_one_to_one());
            Shared { array, op: target.op, contended }
        });
        shared.collect()
    }
}

/// How many chunks to make of `extent` iterations, given the bits of the work in each, and the
/// elements that each keeps beside its partials. With targets too large for partials there's one, which merges in the order of the iterations.
pub extern "C" fn divide(
    context: &mut Context<'_>,
    region: &Region,
    frame: Strided<'_>,
    extent: i64,
    work: u64,
    own_elements: u64,
) -> usize {
    let work = extent as f64 * f64::from_bits(work);
    let chunk_work = context.run.chunk_work;
    if work < 2.0 * chunk_work || (region.exact && context.threads == 1) {
        return 1;
    }
    let contended = region.shared(frame).into_iter().filter(|target| target.contended);
    let elements = contended.map(|target| target.array.element_count() as f64).sum::<f64>()
        + own_elements as f64;
    let affordable = (work / PARTIAL_WORK).min(MOST_PARTIAL_ELEMENTS) / elements.max(1.0);
    ((work / chunk_work).min(MOST_CHUNKS).min(extent as f64).min(affordable) as usize).max(1)
}

/// Runs each chunk. Of several failures, it keeps the first chunk's.
///
/// # Safety
/// The kernel was compiled for this region and frame.
pub unsafe extern "C" fn run(
    context: &mut Context<'_>,
    region: &Region,
    kernel: Kernel,
    frame: *const u64,
    extent: i64,
    chunks: usize,
) -> Status {
    let address = frame.expose_provenance();
    if chunks == 1 {
        // SAFETY: the caller's promise.
        return unsafe { kernel(context, address, frame, 0, 0, extent) };
    }
    context.local.usage.divided_loops += 1;
    // SAFETY: a frame starts with its region's targets.
    let shared = region.shared(unsafe { Strided::new(std::slice::from_raw_parts(frame, 0)) });
    let partials = in_order(context, chunks, |context, chunk| {
        let targets = private_targets(context, &shared, chunk == 0)?;
        let [start, end] = [chunk, chunk + 1].map(|chunk| boundary(extent, chunks, chunk));
        // SAFETY: the caller's promise, and the partials have their targets' types and shapes.
        let status = unsafe { kernel(context, address, targets.as_ptr(), chunk, start, end) };
        (status == Status::Done).then_some(targets)
    });
    let merge_all =
        |all: Vec<Vec<u64>>| all[1..].iter().for_each(|one| merge(context, &shared, one));
    partials.map(merge_all).into()
}

/// Whether a region that starts here runs its chunks one after another.
pub extern "C" fn is_in_order(context: &mut Context<'_>) -> u64 {
    (context.threads == 1).into()
}

/// Long chunks start at a multiple of every count of lanes, so only the last has a scalar tail.
fn boundary(extent: i64, chunks: usize, chunk: usize) -> i64 {
    let even = (i128::from(extent) * chunk as i128 / chunks as i128) as i64;
    if chunk < chunks && extent / chunks as i64 >= 64 { even & !15 } else { even }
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
            let result = run.with_context(1, |context| work(context, chunk));
            lock(&results)[chunk] = Some(result);
        }
    });
    let results: Result<Vec<T>, Fault> = lock(&results).drain(..).flatten().collect();
    results.map_err(|fault| context.fault = Some(fault)).ok()
}

/// The targets as one chunk sees them. The first has the arrays themselves.
fn private_targets(
    context: &mut Context<'_>,
    shared: &[Shared<'_>],
    is_first: bool,
) -> Option<Vec<u64>> {
    let mut frame = Vec::new();
    for target in shared {
        if is_first || !target.contended {
            frame.extend(target.array.frame());
            continue;
        }
        let partial = context.array_like(target.array)?;
        let neutral =
            neutral(target.op, target.array.prim()).expect("a target's operation has one");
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
