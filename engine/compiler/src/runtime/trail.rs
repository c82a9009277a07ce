//! What each thread is working on, in a form that a signal handler can read.
//!
//! An address says which statement generated code is at, but not who called it, nor on whose behalf the
//! runtime is working. So generated code notes its site here before each call, at the cost of a store.

use std::mem::offset_of;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use super::sampler::Seat;

thread_local! {
    static TRAIL: Trail = const {
        Trail {
            site: AtomicUsize::new(0),
            calls: AtomicPtr::new(null_mut()),
            seat: AtomicPtr::new(null_mut()),
        }
    };
}

#[repr(C)]
pub struct Trail {
    /// Of the statement that last called the runtime.
    site: AtomicUsize,
    /// The innermost call of a generated function that is under way.
    calls: AtomicPtr<Call>,
    /// Null unless this thread is being sampled.
    seat: AtomicPtr<Seat>,
}

/// In the caller's frame.
#[repr(C)]
pub struct Call {
    site: usize,
    outer: *const Call,
}

impl Trail {
    pub const SITE: usize = offset_of!(Trail, site);
    pub const CALLS: usize = offset_of!(Trail, calls);

    /// This thread's, which must not be used once the thread has ended.
    pub(super) fn own<'a>() -> &'a Trail {
        // SAFETY: it has no destructor, so it lasts as long as its thread.
        TRAIL.with(|trail| unsafe { &*std::ptr::from_ref(trail) })
    }

    pub(super) fn site(&self) -> usize {
        self.site.load(Relaxed)
    }

    pub(super) fn set_site(&self, site: usize) {
        self.site.store(site, Relaxed);
    }

    /// The sites of the calls that are under way, from the innermost.
    pub(super) fn callers(&self) -> impl Iterator<Item = usize> {
        // SAFETY: a call is on the list only while its frame is on a stack.
        let follow = |call: *const Call| unsafe { call.as_ref() };
        let calls =
            std::iter::successors(follow(self.calls.load(Relaxed)), move |it| follow(it.outer));
        calls.map(|call| call.site)
    }

    pub(super) fn seat(&self) -> Option<&Seat> {
        // SAFETY: `seated` borrows it for as long as it's here.
        unsafe { self.seat.load(Relaxed).as_ref() }
    }

    /// Works while sampled at this seat, or at none.
    pub(super) fn seated<T>(&self, seat: Option<&Seat>, work: impl FnOnce() -> T) -> T {
        let _restore = Restore::of(self);
        self.change_seat(seat.map_or(null_mut(), |it| std::ptr::from_ref(it).cast_mut()));
        work()
    }

    fn change_seat(&self, seat: *mut Seat) {
        self.seat().inspect(|old| old.set_taken(false));
        self.seat.store(seat, Relaxed);
        self.seat().inspect(|new| new.set_taken(true));
    }
}

impl Call {
    pub const SITE: usize = offset_of!(Call, site);
    pub const OUTER: usize = offset_of!(Call, outer);
}

/// Puts a trail back as it was.
struct Restore<'a> {
    trail: &'a Trail,
    site: usize,
    calls: *mut Call,
    seat: *mut Seat,
}

impl<'a> Restore<'a> {
    fn of(trail: &'a Trail) -> Self {
        let (calls, seat) = (trail.calls.load(Relaxed), trail.seat.load(Relaxed));
        Restore { trail, site: trail.site(), calls, seat }
    }
}

impl Drop for Restore<'_> {
    fn drop(&mut self) {
        self.trail.change_seat(self.seat);
        self.trail.calls.store(self.calls, Relaxed);
        self.trail.set_site(self.site);
    }
}

/// Does work that is no part of the program's own, such as compiling it.
pub fn aside<T>(work: impl FnOnce() -> T) -> T {
    Trail::own().seated(None, work)
}

/// Lends `share` a task that counts as this thread's present work on whichever thread it runs. The
/// wait for those threads doesn't count.
pub fn delegate(task: &(dyn Fn(usize) + Sync), share: impl FnOnce(&(dyn Fn(usize) + Sync))) {
    let trail = Trail::own();
    let Some(seat) = trail.seat() else { return share(task) };
    let (site, calls) = (trail.site(), AtomicPtr::new(trail.calls.load(Relaxed)));
    let followed = |number| {
        let (trail, seat) = (Trail::own(), seat.beside());
        let _restore = Restore::of(trail);
        trail.set_site(site);
        trail.calls.store(calls.load(Relaxed), Relaxed);
        trail.seated(Some(&seat), || task(number));
    };
    aside(|| share(&followed));
}
