//! Finds out where a run spends its time: a thread of its own interrupts those that are working, and
//! each notes the address that it was at and its [trail](super::trail).

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use itertools::izip;
use rustc_hash::FxHashMap;

use super::trail::Trail;
use super::{interrupt, lock};

/// The time between samples grows from the first to the second, as a long run has enough of them anyway.
/// On a virtual machine, waking up and interrupting takes some 50 µs.
const INTERVALS: [Duration; 2] = [Duration::from_millis(2), Duration::from_millis(8)];
/// The interval is this part of the time so far.
const SAMPLES_WANTED: u32 = 3000;
/// Of a longer chain of calls, a sample has the innermost.
const MOST_CALLERS: usize = 64;

/// Where a thread was.
#[derive(PartialEq, Eq, Hash)]
pub struct Place {
    pub address: usize,
    /// What it was working for, if the address isn't in generated code.
    pub site: usize,
    pub callers: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allocated {
    pub buffers: u64,
    pub bytes: u64,
}

pub struct Samples {
    pub count: usize,
    /// In seconds. The threads that were working at one moment share it equally.
    pub times: FxHashMap<Place, f64>,
    /// By site. These are counted, not sampled.
    pub allocated: Vec<Allocated>,
}

struct Seats {
    sites: usize,
    collected: AtomicUsize,
    all: Mutex<Vec<Arc<Seat>>>,
}

/// One thread's part in a recording.
pub struct Seat {
    seats: Weak<Seats>,
    id: ThreadId,
    thread: interrupt::Thread,
    is_taken: AtomicBool,
    /// Whether the next four hold a sample that has yet to be collected.
    has_sample: AtomicBool,
    address: AtomicUsize,
    processor_time: AtomicU64,
    site: AtomicUsize,
    /// Up to the first zero.
    callers: [AtomicUsize; MOST_CALLERS],
    /// For each site, buffers and bytes.
    allocated: Vec<[AtomicU64; 2]>,
}

/// Samples `work`, and the threads that help it, in a program with so many sites. `work` may ask how
/// many samples there are so far.
pub fn record<T>(
    sites: usize,
    work: impl FnOnce(&dyn Fn() -> usize) -> T,
) -> Result<(T, Samples), String> {
    interrupt::prepare(take_sample)?;
    let seats = &Arc::new(Seats { sites, collected: 0.into(), all: Mutex::default() });
    thread::scope(|scope| {
        let (running, stopped) = mpsc::channel();
        let sampler = thread::Builder::new().spawn_scoped(scope, move || seats.sample(&stopped));
        let sampler =
            sampler.map_err(|error| format!("can't start a thread to sample: {error}"))?;
        let count = || seats.collected.load(Relaxed);
        let result = Trail::own().seated(Some(&seats.own()), || work(&count));
        drop(running);
        let times = sampler.join().map_err(|_| "the sampler panicked")?;
        Ok((result, Samples { count: count(), times, allocated: seats.allocated() }))
    })
}

/// Runs in a signal handler, so it takes no lock and allocates nothing.
fn take_sample(address: usize) {
    let trail = Trail::own();
    let Some(seat) = trail.seat().filter(|seat| !seat.has_sample.load(Acquire)) else { return };
    seat.address.store(address, Relaxed);
    seat.processor_time.store(interrupt::processor_time(), Relaxed);
    seat.site.store(trail.site(), Relaxed);
    izip!(&seat.callers, trail.callers().chain([0])).for_each(|(to, site)| to.store(site, Relaxed));
    seat.has_sample.store(true, Release);
}

impl Seats {
    fn own(self: &Arc<Self>) -> Arc<Seat> {
        let (mut all, id) = (lock(&self.all), thread::current().id());
        if let Some(seat) = all.iter().find(|seat| seat.id == id) {
            return seat.clone();
        }
        let seat = Arc::new(Seat {
            seats: Arc::downgrade(self),
            id,
            thread: interrupt::Thread::current(),
            is_taken: false.into(),
            has_sample: false.into(),
            address: 0.into(),
            processor_time: 0.into(),
            site: 0.into(),
            callers: std::array::from_fn(|_| 0.into()),
            allocated: (0..self.sites).map(|_| Default::default()).collect(),
        });
        all.push(seat.clone());
        seat
    }

    fn sample(&self, stopped: &mpsc::Receiver<()>) -> FxHashMap<Place, f64> {
        let (mut times, mut random) = (FxHashMap::default(), fastrand::Rng::with_seed(0));
        let (began, mut last) = (Instant::now(), Instant::now());
        let mut accounts = Vec::new();
        loop {
            let interval = (began.elapsed() / SAMPLES_WANTED).clamp(INTERVALS[0], INTERVALS[1]);
            // An even beat could keep step with one of the program's loops.
            let waited = stopped.recv_timeout(interval.mul_f64(0.5 + random.f64()));
            let seats = lock(&self.all).clone();
            accounts.resize_with(seats.len(), Account::default);
            for (seat, account) in izip!(&seats, &mut accounts) {
                if let Some((place, processor_time)) = seat.collect() {
                    self.collected.fetch_add(1, Relaxed);
                    *times.entry(place).or_default() += account.settle(processor_time);
                }
            }
            if waited != Err(mpsc::RecvTimeoutError::Timeout) {
                return times;
            }
            let passed = std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f64();
            let working: Vec<usize> =
                (0..seats.len()).filter(|&at| seats[at].is_taken.load(Relaxed)).collect();
            for &at in &working {
                accounts[at].passed += passed;
                accounts[at].sharers = working.len();
                // SAFETY: it's a helper, which never ends, or it waits for this function to.
                unsafe { seats[at].thread.interrupt() };
            }
        }
    }

    fn allocated(&self) -> Vec<Allocated> {
        let all = lock(&self.all);
        let sum = |site: usize, at: usize| {
            all.iter().map(|seat| seat.allocated[site][at].load(Relaxed)).sum()
        };
        (0..self.sites)
            .map(|site| Allocated { buffers: sum(site, 0), bytes: sum(site, 1) })
            .collect()
    }
}

/// What a thread's next sample will stand for. It may be slow to answer, as in a long system call.
#[derive(Default)]
struct Account {
    /// In seconds.
    passed: f64,
    /// How many threads were working.
    sharers: usize,
    /// At its last sample.
    processor_time: u64,
}

impl Account {
    /// The time that went to other processes is no line's fault.
    fn settle(&mut self, processor_time: u64) -> f64 {
        let old = std::mem::replace(self, Account { processor_time, ..Account::default() });
        let ran = Duration::from_nanos(processor_time - old.processor_time).as_secs_f64();
        old.passed.min(ran) / old.sharers.max(1) as f64
    }
}

impl Seat {
    /// This thread's seat in the same recording.
    pub(super) fn beside(&self) -> Arc<Seat> {
        self.seats.upgrade().expect("a recording outlasts its work").own()
    }

    pub(super) fn set_taken(&self, is_taken: bool) {
        self.is_taken.store(is_taken, Relaxed);
    }

    /// Only the seat's own thread counts, so it needs no atomic addition, which is slow.
    pub(super) fn count_buffer(&self, site: usize, bytes: usize) {
        for (count, more) in
            izip!(self.allocated.get(site).into_iter().flatten(), [1, bytes as u64])
        {
            count.store(count.load(Relaxed) + more, Relaxed);
        }
    }

    fn collect(&self) -> Option<(Place, u64)> {
        self.has_sample.load(Acquire).then_some(())?;
        let callers = self.callers.iter().map(|it| it.load(Relaxed)).take_while(|&site| site != 0);
        let (address, site) = (self.address.load(Relaxed), self.site.load(Relaxed));
        let place = Place { address, site, callers: callers.collect() };
        let processor_time = self.processor_time.load(Relaxed);
        self.has_sample.store(false, Release);
        Some((place, processor_time))
    }
}
