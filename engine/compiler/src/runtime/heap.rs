//! Counted buffers. A released one is kept for reuse, so a loop that allocates takes no lock and
//! touches no fresh page.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use smallvec::SmallVec;

use super::{Cause, Context, lock};
use crate::large_buffers;

/// Where a buffer's elements start.
pub const HEADER_BYTES: usize = size_of::<Header>();
/// Sizes up to two to this power are rounded up to a power of two.
const SMALL_CLASSES: usize = 16;
const SPARES_IN_A_CLASS: usize = 32;
const LARGE_SPARE_BYTES: usize = 256 << 20;
/// From here on we ask the system, which unlike a caching allocator refuses what it can't back.
const HUGE_BYTES: usize = 1 << 30;
/// From here on, elements start on a cache line, as wide vectors like.
const ALIGNED_BYTES: usize = 512;
const CACHE_LINE: usize = 64;

#[repr(C, align(16))]
struct Header {
    /// Generated code reads this first field to see if it may write in place.
    references: AtomicUsize,
    bytes: usize,
    /// For a box, how many of its first words are buffers to which it holds a reference.
    held: AtomicU32,
    /// How far into its allocation it starts.
    lead: u32,
    /// In its arena's list.
    position: AtomicUsize,
}

/// A buffer that is valid until its run ends or its last reference is released.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Buffer(*mut Header);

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
        Buffer(std::ptr::null_mut())
    }

    pub fn address(self) -> usize {
        self.0.expose_provenance()
    }

    pub fn data(self) -> *mut u8 {
        self.0.cast::<u8>().wrapping_add(HEADER_BYTES)
    }

    pub fn is_unique(self) -> bool {
        self != Buffer::borrowed() && self.header().references.load(Ordering::Acquire) == 1
    }

    fn header(&self) -> &Header {
        // SAFETY: generated code and the runtime use a buffer only while they hold a reference.
        unsafe { &*self.0 }
    }
}

impl Arena {
    fn allocate(&mut self, bytes: usize) -> Option<Buffer> {
        let lead = match bytes {
            ..ALIGNED_BYTES => 0,
            _ if small_class(bytes).is_some() => CACHE_LINE - HEADER_BYTES,
            // Large arrays that are read in step would otherwise contend for the same sets of the cache.
            _ => CACHE_LINE * (1 + 5 * self.buffers.len() % 64) - HEADER_BYTES,
        };
        let layout = layout(bytes, lead)?;
        // SAFETY: the layout holds at least a header.
        let start = unsafe {
            if bytes < HUGE_BYTES { std::alloc::alloc(layout) } else { System.alloc(layout) }
        };
        if start.is_null() {
            return None;
        }
        large_buffers::announce(start, layout.size());
        let header = start.wrapping_add(lead).cast::<Header>();
        // SAFETY: the memory is fresh, and aligned for a header.
        unsafe {
            header.write(Header {
                references: AtomicUsize::new(0),
                bytes,
                held: AtomicU32::new(0),
                lead: lead as u32,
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
        let (bytes, lead) = (buffer.header().bytes, buffer.header().lead as usize);
        self.bytes -= bytes;
        let start = buffer.0.cast::<u8>().wrapping_sub(lead);
        let layout = layout(bytes, lead).expect("it was allocated so");
        // SAFETY: the list held it, so it came from `allocate` and is still there.
        unsafe {
            if bytes < HUGE_BYTES {
                std::alloc::dealloc(start, layout)
            } else {
                System.dealloc(start, layout)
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

fn layout(bytes: usize, lead: usize) -> Option<Layout> {
    let alignment = if lead == 0 { align_of::<Header>() } else { CACHE_LINE };
    Layout::from_size_align(bytes.checked_add(lead + HEADER_BYTES)?, alignment).ok()
}

/// Sizes are few, so that a buffer can be used again for an array of about the same size.
fn rounded(bytes: usize) -> Option<usize> {
    match small_class(bytes) {
        Some(class) => Some(1 << class),
        None => bytes.checked_next_multiple_of(1 << (bytes.ilog2() - 4)),
    }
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
        self.trail.seat().inspect(|seat| seat.count_buffer(self.trail.site(), bytes));
        let bytes = rounded(bytes)?;
        let spare = self.local.spares.take(bytes);
        let buffer = spare.or_else(|| lock(&self.run.arena).allocate(bytes))?;
        buffer.header().references.store(1, Ordering::Relaxed);
        buffer.header().held.store(0, Ordering::Relaxed);
        self.local.usage.allocations += 1;
        Some(buffer)
    }

    /// Gives up a reference.
    fn was_last(&self, buffer: Buffer) -> bool {
        if buffer == Buffer::borrowed() {
            return false;
        }
        let references = &buffer.header().references;
        match references.load(Ordering::Acquire) {
            1 => true,
            count if self.is_alone => {
                references.store(count - 1, Ordering::Relaxed);
                false
            }
            _ => references.fetch_sub(1, Ordering::AcqRel) == 1,
        }
    }

    fn recycle(&mut self, buffer: Buffer) {
        self.local.usage.releases += 1;
        self.local.spares.keep(buffer, |surplus| lock(&self.run.arena).free(surplus));
    }
}

pub extern "C" fn retain(context: &mut Context<'_>, buffer: Buffer) {
    if buffer == Buffer::borrowed() {
        return;
    }
    let references = &buffer.header().references;
    match context.is_alone {
        true => references.store(references.load(Ordering::Relaxed) + 1, Ordering::Relaxed),
        false => _ = references.fetch_add(1, Ordering::Relaxed),
    }
}

/// Generated code fills it, starting with the `held` buffers, before anything else sees it.
pub extern "C" fn new_box(context: &mut Context<'_>, words: usize, held: usize) -> Buffer {
    let Some(buffer) = context.buffer(8 * words) else {
        context.fail::<()>(Cause::Memory { shape: vec![words as i64] });
        return Buffer::borrowed();
    };
    buffer.header().held.store(held as u32, Ordering::Relaxed);
    buffer
}

pub extern "C" fn release(context: &mut Context<'_>, buffer: Buffer) {
    if !context.was_last(buffer) {
        return;
    }
    match buffer.header().held.load(Ordering::Relaxed) {
        0 => context.recycle(buffer),
        _ => release_box(context, buffer),
    }
}

fn release_box(context: &mut Context<'_>, buffer: Buffer) {
    // A list of boxes can be longer than the stack is deep.
    let mut dead = SmallVec::<[Buffer; 8]>::from_slice(&[buffer]);
    while let Some(buffer) = dead.pop() {
        let count = buffer.header().held.load(Ordering::Relaxed) as usize;
        // SAFETY: a box starts with that many buffers, and ours was the last reference to it.
        let held = unsafe { std::slice::from_raw_parts(buffer.data().cast::<Buffer>(), count) };
        dead.extend(held.iter().copied().filter(|&inner| context.was_last(inner)));
        context.recycle(buffer);
    }
}

/// # Safety
/// `buffers` points at `count` of them.
pub unsafe extern "C" fn release_all(
    context: &mut Context<'_>,
    buffers: *const Buffer,
    count: usize,
) {
    // SAFETY: the caller's promise.
    for &buffer in unsafe { std::slice::from_raw_parts(buffers, count) } {
        release(context, buffer);
    }
}
