//! Threads with room for deeply nested programs and values.

use std::thread::{self, JoinHandle};

/// Address space only: a page costs memory once it's touched.
pub const STACK_BYTES: usize = 256 << 20;

pub fn spawn_with_large_stack<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> JoinHandle<T> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work).expect("a thread can be started")
}
