//! Shares numbered tasks among threads, at a cost low enough for a region of some microseconds.
//!
//! The caller works too, and waits only for tasks that another thread has begun, never for a
//! thread to wake.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread::{self, Thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{STACK_BYTES, trail};

/// About as long as it takes to sleep and be woken.
const SPINS: usize = 2000;

/// Zero until it's set.
static THREADS: AtomicUsize = AtomicUsize::new(0);
static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
/// If the system refuses threads, the caller does all the work.
static HELPERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    ThreadPoolBuilder::new().num_threads(CORES.max(2) - 1).stack_size(STACK_BYTES).build().ok()
});

/// Caps the threads that later runs use. None is started until there is work for it.
pub fn set_threads(count: usize) {
    THREADS.store(count.max(1), Ordering::Relaxed);
}

pub fn cores() -> usize {
    *CORES
}

/// How many threads a run may use: every core, unless that's been capped.
pub fn threads() -> usize {
    match THREADS.load(Ordering::Relaxed) {
        0 => *CORES,
        count => count.min(*CORES),
    }
}

type Task<'a> = dyn Fn(usize) + Sync + 'a;

struct Batch {
    /// Dangles once all are finished, but by then none can be claimed.
    task: *const Task<'static>,
    count: usize,
    claimed: AtomicUsize,
    finished: AtomicUsize,
    caller: Thread,
}

// SAFETY: the task is `Sync`, and is only called.
unsafe impl Send for Batch {}
// SAFETY: as for `Send`.
unsafe impl Sync for Batch {}

/// Calls `task` once with each number below `count`, beginning them in order.
pub fn for_each(threads: usize, count: usize, task: &Task<'_>) {
    trail::delegate(task, |task| share(threads, count, task));
}

fn share(threads: usize, count: usize, task: &Task<'_>) {
    let helpers = threads.min(count).saturating_sub(1);
    let Some(pool) = (helpers > 0).then(|| HELPERS.as_ref()).flatten() else {
        return (0..count).for_each(task);
    };
    // SAFETY: only the lifetime changes, and `WaitFor` makes this function outlast every call of the
    // task, even if it unwinds.
    let task = unsafe { std::mem::transmute::<*const Task<'_>, *const Task<'static>>(task) };
    let (claimed, finished) = Default::default();
    let batch = Arc::new(Batch { task, count, claimed, finished, caller: thread::current() });
    let _wait = WaitFor(&batch);
    for _ in 0..helpers {
        let batch = batch.clone();
        pool.spawn(move || {
            batch.work();
            batch.caller.unpark();
        });
    }
    batch.work();
}

/// When it's dropped, no more of a batch's tasks begin, and those that have begun have ended.
struct WaitFor<'a>(&'a Batch);

impl Drop for WaitFor<'_> {
    fn drop(&mut self) {
        let begun = self.0.claimed.swap(self.0.count, Ordering::Relaxed).min(self.0.count);
        for spins in 0.. {
            match self.0.finished.load(Ordering::Acquire) == begun {
                true => break,
                false if spins < SPINS => std::hint::spin_loop(),
                false => thread::park(),
            }
        }
    }
}

/// Counts a task as finished, however it ends.
struct Finish<'a>(&'a Batch);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.finished.fetch_add(1, Ordering::Release);
    }
}

impl Batch {
    fn work(&self) {
        let claims = std::iter::repeat_with(|| self.claimed.fetch_add(1, Ordering::Relaxed));
        for number in claims.take_while(|&number| number < self.count) {
            let _finish = Finish(self);
            // SAFETY: this task is unfinished, so the caller of `for_each` is still waiting.
            unsafe { (*self.task)(number) };
        }
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::Barrier;
    use std::sync::atomic::AtomicBool;

    use super::*;

    #[test]
    fn a_caller_that_unwinds_still_waits_for_its_helpers() {
        let (caller, both, has_ended) =
            (thread::current().id(), Barrier::new(2), AtomicBool::new(false));
        let task = |_| {
            both.wait();
            assert!(thread::current().id() != caller, "the caller's task fails");
            (0..20_000).for_each(|_| thread::yield_now());
            has_ended.store(true, Ordering::Relaxed);
        };
        assert!(catch_unwind(AssertUnwindSafe(|| for_each(2, 2, &task))).is_err());
        assert!(has_ended.load(Ordering::Relaxed));
    }
}
