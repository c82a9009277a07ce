//! Ends a worker that passes its memory limit. It looks at resident memory, so it covers generated
//! code, the compiler and every thread's stack alike.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

/// The exit status that tells the server why.
pub const OVER_LIMIT: i32 = 75;

/// A core fills some tens of megabytes in this time.
const INTERVAL: Duration = Duration::from_millis(10);

const IDLE: u64 = 0;

pub struct Watchdog {
    /// In bytes.
    limit: Arc<AtomicU64>,
    thread: Thread,
}

impl Watchdog {
    pub fn start() -> Self {
        let limit = Arc::new(AtomicU64::new(IDLE));
        let watched = Arc::clone(&limit);
        let watcher = thread::spawn(move || {
            loop {
                thread::sleep(INTERVAL);
                match watched.load(Ordering::Relaxed) {
                    IDLE => thread::park(),
                    limit => end_if_over(limit),
                }
            }
        });
        Watchdog { limit, thread: watcher.thread().clone() }
    }

    pub fn during<T>(&self, limit: u64, work: impl FnOnce() -> T) -> T {
        self.limit.store(limit.max(IDLE + 1), Ordering::Relaxed);
        self.thread.unpark();
        let outcome = work();
        self.limit.store(IDLE, Ordering::Relaxed);
        outcome
    }
}

fn end_if_over(limit: u64) {
    if memory_stats::memory_stats().is_some_and(|used| used.physical_mem as u64 > limit) {
        std::process::exit(OVER_LIMIT);
    }
}
