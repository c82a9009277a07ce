//! Tells the host of each large buffer before it is filled, so that it can choose the pages for it.

use std::ops::Range;
use std::sync::OnceLock;

const LARGE_BYTES: usize = 1 << 20;

static LISTENER: OnceLock<fn(Range<usize>)> = OnceLock::new();

/// `listener` gets each buffer's addresses. Only the first call counts.
pub fn on_large_buffer(listener: fn(Range<usize>)) {
    LISTENER.get_or_init(|| listener);
}

pub(crate) fn announce<T>(start: *const T, bytes: usize) {
    if let Some(listener) = LISTENER.get().filter(|_| bytes >= LARGE_BYTES) {
        listener(start.addr()..start.addr() + bytes);
    }
}
