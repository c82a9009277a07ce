//! Counted buffers. A released one is kept for reuse, so a loop that allocates takes no lock and
//! touches no fresh page.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Cause, Context, Status, lock};
use crate::large_buffers;

/// Where a buffer's elements start.
pub const HEADER_BYTES: usize = size_of::<Header>();
/// Sizes up to two to this power are rounded up to a power of two.
const SMALL_CLASSES: usize = 16;
const SPARES_IN_A_CLASS: usize = 16;
const LARGE_SPARE_BYTES: usize = 256 << 20;
/// From here on we ask the system, which unlike a caching allocator refuses what it can't back.
const HUGE_BYTES: usize = 1 << 30;

#[repr(C, align(16))]
struct Header {
    /// Generated code reads this first field to see if it may write in place.
    references: AtomicUsize,
    bytes: usize,
    /// For a box, how many of its first words are buffers to which it holds a reference.
    held: AtomicUsize,
    /// In its arena's list.
    position: AtomicUsize,
}

static UNCOUNTED: Header = Header {
    references: AtomicUsize::new(0),
    bytes: 0,
    held: AtomicUsize::new(0),
    position: AtomicUsize::new(0),
};

/// A buffer that is valid until its run ends or its last reference is released.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Buffer(NonNull<Header>);

// SAFETY: a header's count is atomic, and its size never changes.
unsafe impl Send for Buffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for Buffer {}

/// Every buffer that a run holds from the system.
#[derive(Default)]
pub(super) struct Arena {
    buffers: Vec<Buffer>,
    bytes: usize,
    pub peak_bytes: usize,
}

/// Released buffers.
#[derive(Default)]
pub(super) struct Spares {
    small: [Vec<Buffer>; SMALL_CLASSES + 1],
    /// Oldest first.
    large: Vec<Buffer>,
}

impl Buffer {
    /// Stands for memory that someone else keeps alive. It's never written in place or freed.
    pub fn borrowed() -> Buffer {
        Buffer(NonNull::from(&UNCOUNTED))
    }

    pub fn address(self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    pub fn data(self) -> *mut u8 {
        self.0.as_ptr().cast::<u8>().wrapping_add(HEADER_BYTES)
    }

    pub fn is_unique(self) -> bool {
        self.header().references.load(Ordering::Acquire) == 1
    }

    fn header(&self) -> &Header {
        // SAFETY: generated code and the runtime use a buffer only while they hold a reference.
        unsafe { self.0.as_ref() }
    }
}

impl Arena {
    fn allocate(&mut self, bytes: usize) -> Option<Buffer> {
        let layout = layout(bytes)?;
        // SAFETY: the layout holds at least a header.
        let header = NonNull::new(unsafe {
            if bytes < HUGE_BYTES { std::alloc::alloc(layout) } else { System.alloc(layout) }
        })?;
        large_buffers::announce(header.as_ptr(), layout.size());
        let header = header.cast::<Header>();
        // SAFETY: the memory is fresh, and aligned for a header.
        unsafe {
            header.write(Header {
                references: AtomicUsize::new(0),
                bytes,
                held: AtomicUsize::new(0),
                position: AtomicUsize::new(self.buffers.len()),
            })
        };
        self.buffers.push(Buffer(header));
        self.bytes += bytes;
        self.peak_bytes = self.peak_bytes.max(self.bytes);
        Some(Buffer(header))
    }

    fn free(&mut self, buffer: Buffer) {
        let position = buffer.header().position.load(Ordering::Relaxed);
        assert!(self.buffers.swap_remove(position) == buffer, "a buffer is freed once");
        if let Some(moved) = self.buffers.get(position) {
            moved.header().position.store(position, Ordering::Relaxed);
        }
        let bytes = buffer.header().bytes;
        self.bytes -= bytes;
        let (header, layout) =
            (buffer.0.as_ptr().cast(), layout(bytes).expect("it was allocated so"));
        // SAFETY: the list held it, so it came from `allocate` and is still there.
        unsafe {
            if bytes < HUGE_BYTES {
                std::alloc::dealloc(header, layout)
            } else {
                System.dealloc(header, layout)
            }
        }
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        while let Some(&buffer) = self.buffers.last() {
            self.free(buffer);
        }
    }
}

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.checked_add(HEADER_BYTES)?, align_of::<Header>()).ok()
}

fn small_class(bytes: usize) -> Option<usize> {
    (bytes <= 1 << SMALL_CLASSES).then(|| bytes.max(16).next_power_of_two().ilog2() as usize)
}

impl Spares {
    fn take(&mut self, bytes: usize) -> Option<Buffer> {
        if let Some(class) = small_class(bytes) {
            return self.small[class].pop();
        }
        let at = self.large.iter().rposition(|spare| spare.header().bytes == bytes)?;
        Some(self.large.remove(at))
    }

    /// Keeps a buffer, and passes to `free` whatever is then over the bounds.
    fn keep(&mut self, buffer: Buffer, free: impl Fn(Buffer)) {
        if let Some(class) = small_class(buffer.header().bytes) {
            let spares = &mut self.small[class];
            return if spares.len() < SPARES_IN_A_CLASS {
                spares.push(buffer)
            } else {
                free(buffer)
            };
        }
        self.large.push(buffer);
        while self.large.len() > SPARES_IN_A_CLASS
            || self.large.iter().map(|spare| spare.header().bytes).sum::<usize>()
                > LARGE_SPARE_BYTES
        {
            free(self.large.remove(0));
        }
    }
}

impl Context<'_> {
    /// A buffer with one reference, and nothing written in it.
    pub(super) fn buffer(&mut self, bytes: usize) -> Option<Buffer> {
        let bytes = small_class(bytes).map_or(bytes, |class| 1 << class);
        let spare = self.local.spares.take(bytes);
        let buffer = spare.or_else(|| lock(&self.run.arena).allocate(bytes))?;
        buffer.header().references.store(1, Ordering::Relaxed);
        buffer.header().held.store(0, Ordering::Relaxed);
        self.local.usage.allocations += 1;
        Some(buffer)
    }
}

pub extern "C" fn retain(buffer: Buffer) -> Status {
    if buffer != Buffer::borrowed() {
        buffer.header().references.fetch_add(1, Ordering::Relaxed);
    }
    Status::Done
}

/// Generated code fills it, starting with the `held` buffers, before anything else sees it.
pub extern "C" fn new_box(context: &mut Context<'_>, words: usize, held: usize) -> Option<Buffer> {
    let Some(buffer) = context.buffer(8 * words) else {
        return context.fail(Cause::Memory { shape: vec![words as i64] });
    };
    buffer.header().held.store(held, Ordering::Relaxed);
    Some(buffer)
}

pub extern "C" fn release(context: &mut Context<'_>, buffer: Buffer) -> Status {
    // A list of boxes can be longer than the stack is deep.
    let (mut next, mut pending) = (Some(buffer), Vec::new());
    while let Some(buffer) = next.take().or_else(|| pending.pop()) {
        let was_last = || buffer.header().references.fetch_sub(1, Ordering::AcqRel) == 1;
        if buffer != Buffer::borrowed() && (buffer.is_unique() || was_last()) {
            let held = buffer.header().held.load(Ordering::Relaxed);
            // SAFETY: a box starts with that many buffers, and ours was the last reference to it.
            pending.extend(unsafe {
                std::slice::from_raw_parts(buffer.data().cast::<Buffer>(), held)
            });
            context.local.usage.releases += 1;
            context.local.spares.keep(buffer, |surplus| lock(&context.run.arena).free(surplus));
        }
    }
    Status::Done
}

/// # Safety
/// `buffers` points at `count` of them.
pub unsafe extern "C" fn release_all(
    context: &mut Context<'_>,
    buffers: *const Buffer,
    count: usize,
) -> Status {
    // SAFETY: the caller's promise.
    for &buffer in unsafe { std::slice::from_raw_parts(buffers, count) } {
        release(context, buffer);
    }
    Status::Done
}
