//! Gives a kernel faster code once it has run for long enough to pay for compiling it.
//!
//! A run starts on scalar code from Cranelift. A kernel that is about to take a millisecond gets lanes
//! there and then. One that goes on is compiled as C in the background, and [races](super::race) what it has.
//! Later still come its rivals: the versions that decide its close calls on lanes the other way.

use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use itertools::{Itertools, izip};

use super::plans::{Plans, STACK_BYTES, Tier, Version};
use super::race::Race;
use crate::backend::c::{self, Compiler};
use crate::backend::{Code, Stretch, cranelift};
use crate::machine::Blends;
use crate::plan::{LanePolicy, Plan, Remarks};
use crate::runtime::{self, Kernel, Turn, lock, pool, trail};

/// In nanoseconds, the time that makes a kernel worth its lanes: this, and more for each instruction.
const WORTH_LANES: u64 = 400_000;
const WORTH_LANES_FOR_AN_INSTRUCTION: u64 = 12_000;
const WORTH_C: u64 = 20_000_000;
/// With no C compiler, rivals are cheap, and come in its place.
const WORTH_RIVALS_IN_C: u64 = 2_000_000_000;

pub struct Tiers {
    pub plans: Plans,
    slots: Vec<Slot>,
    /// All that has been compiled, since a thread may still be in old code.
    code: Mutex<Vec<(Version, Code)>>,
    /// The kernels that wait for the background thread, each with whether it wants rivals. The first is in hand.
    queue: Mutex<Vec<(usize, bool)>>,
    /// Held while several versions are made, so that none is made twice.
    improving: Mutex<()>,
}

struct Slot {
    /// The leader's code, which is all that a call needs while there is no race.
    code: AtomicPtr<()>,
    is_racing: AtomicBool,
    field: Mutex<Field>,
    /// In nanoseconds.
    spent: AtomicU64,
    /// When it's to get lanes, C and rivals; never, once that has been begun.
    due: [AtomicU64; 3],
}

/// A kernel's versions, which the race knows by their positions.
struct Field {
    versions: Vec<(Version, Kernel)>,
    race: Race<usize>,
}

impl Slot {
    fn change<T>(&self, change: impl FnOnce(&mut Field) -> T) -> T {
        let mut field = lock(&self.field);
        let result = change(&mut field);
        self.code.store(field.versions[field.race.leader()].1 as *mut (), Ordering::Release);
        self.is_racing.store(field.race.is_open(), Ordering::Relaxed);
        result
    }

    fn spent(&self) -> u64 {
        self.spent.load(Ordering::Relaxed)
    }
}

impl Tiers {
    pub fn new(plans: Plans) -> Result<Arc<Tiers>, String> {
        let version = Version::usual(Tier::Scalar);
        let first = plans.get(version);
        let functions = first.kernels.iter().map(|kernel| kernel.function).collect_vec();
        let code = cranelift::compile(&first.module, &functions)?;
        let slots = izip!(&functions, &code.kernels).map(|(&function, &kernel)| {
            let size = first.module.functions[function as usize].size() as u64;
            let due =
                [WORTH_LANES + size * WORTH_LANES_FOR_AN_INSTRUCTION, WORTH_C, WORTH_RIVALS_IN_C];
            Slot {
                code: AtomicPtr::new(kernel as *mut ()),
                is_racing: false.into(),
                field: Mutex::new(Field { versions: vec![(version, kernel)], race: Race::new(0) }),
                spent: 0.into(),
                due: due.map(AtomicU64::new),
            }
        });
        let (slots, code) = (slots.collect(), Mutex::new(vec![(version, code)]));
        Ok(Arc::new(Tiers {
            plans,
            slots,
            code,
            queue: Mutex::default(),
            improving: Mutex::default(),
        }))
    }

    pub fn narrow_plan(&self) -> &Plan {
        self.plans.get(Version::usual(Tier::Narrow))
    }

    /// The version that a kernel runs.
    fn leader(&self, number: usize) -> Version {
        self.slots[number].change(|field| field.versions[field.race.leader()].0)
    }

    #[cfg(test)]
    pub fn versions(&self, number: usize) -> Vec<Version> {
        self.slots[number].change(|field| field.versions.iter().map(|it| it.0).collect())
    }

    /// Those on the code that each kernel runs, or will once it has lanes.
    pub fn latest_remarks(&self) -> Remarks {
        let mut remarks = self.narrow_plan().remarks.clone();
        for number in 0..self.slots.len() {
            let version = self.leader(number);
            if version.tier > Tier::Scalar {
                let own = self.plans.get(version).remarks_in(number);
                remarks.extend(own.map(|(index, remark)| (index, remark.clone())));
            }
        }
        remarks
    }

    /// Of all the code so far, in the order of their addresses.
    pub fn stretches(&self) -> Vec<(Stretch, &Blends)> {
        let code = lock(&self.code);
        let all = code.iter().flat_map(|&(version, ref code)| {
            let blends = &self.plans.get(version).blends;
            code.stretches.iter().map(move |stretch| (stretch.clone(), blends))
        });
        all.sorted_by_key(|(stretch, _)| stretch.addresses.start).collect()
    }

    /// The code for a kernel's next call, now that it's expected to run for so many nanoseconds more.
    pub fn turn(self: &Arc<Self>, number: usize, expected: u64) -> Turn {
        let (slot, spent) = (&self.slots[number], self.slots[number].spent());
        let is_due = |due: &AtomicU64, time: u64| {
            time > due.load(Ordering::Relaxed) && due.swap(u64::MAX, Ordering::Relaxed) < u64::MAX
        };
        // An estimate may be far too high, so it counts for little until some of the time has been spent.
        let foreseen =
            |trust: u64| spent.saturating_add((expected / trust).max(expected.min(64 * spent)));
        if is_due(&slot.due[1], foreseen(u64::MAX).min(4 * spent)) {
            self.improve_in_the_background(number, false);
        }
        if is_due(&slot.due[2], spent) {
            self.improve_in_the_background(number, true);
        }
        if is_due(&slot.due[0], foreseen(16))
            && let Err(error) =
                trail::aside(|| self.compile(&[number], Version::usual(Tier::Narrow)))
        {
            tracing::error!("a loop keeps its scalar code: {error}");
        }
        if slot.is_racing.load(Ordering::Relaxed) {
            return slot.change(|field| {
                let runner = field.race.turn();
                Turn { kernel: field.versions[runner].1, runner: Some(runner) }
            });
        }
        // SAFETY: only kernels are stored there, and `self` keeps their code.
        let kernel =
            unsafe { std::mem::transmute::<*mut (), Kernel>(slot.code.load(Ordering::Acquire)) };
        Turn { kernel, runner: None }
    }

    /// Threads that meet here lose a little time, which only puts off a promotion.
    pub fn charge(&self, number: usize, time: u64) {
        let slot = &self.slots[number];
        slot.spent.store(slot.spent().saturating_add(time), Ordering::Relaxed);
    }

    pub fn record(&self, number: usize, runner: usize, time: u64, work: f64) {
        self.slots[number].change(|field| field.race.record(runner, time as f64, work));
    }

    /// In nanoseconds, the time of the busiest kernel so far.
    pub fn most_spent(&self) -> u64 {
        self.slots.iter().map(Slot::spent).max().unwrap_or(0)
    }

    /// The kernels that have had at least this part of that.
    pub fn busy_kernels(&self, share: f64) -> Vec<usize> {
        let least = self.most_spent() as f64 * share;
        self.slots.iter().positions(|slot| slot.spent() as f64 >= least).collect()
    }

    pub fn is_racing(&self, number: usize) -> bool {
        self.slots[number].is_racing.load(Ordering::Relaxed)
    }

    pub fn close_races(&self) {
        self.slots.iter().for_each(|slot| slot.change(|field| field.race.close()));
    }

    /// Moves every kernel to a version at once, and keeps it from any other.
    pub fn hold_to(&self, version: Version) -> Result<(), String> {
        let all = self.busy_kernels(0.0);
        self.stop_promoting(&all);
        self.compile_together(&all, version)?;
        for slot in &self.slots {
            slot.change(|field| {
                let held = field.versions.iter().position(|it| it.0 == version);
                field.race = Race::new(held.expect("it has just been compiled"));
            });
        }
        Ok(())
    }

    /// Makes now the versions that these kernels would get in time, with rivals for some of them.
    pub fn hasten(&self, numbers: &[usize], rivalled: &[usize]) -> Result<(), String> {
        self.stop_promoting(numbers);
        lock(&self.queue).truncate(1);
        self.improve(numbers, rivalled)
    }

    fn stop_promoting(&self, numbers: &[usize]) {
        let dues = numbers.iter().flat_map(|&it| &self.slots[it].due);
        dues.for_each(|due| due.store(u64::MAX, Ordering::Relaxed));
    }

    /// Gives these kernels each tier's usual version, and some of them rivals in the highest.
    fn improve(&self, numbers: &[usize], rivalled: &[usize]) -> Result<(), String> {
        let _alone = lock(&self.improving);
        self.compile(numbers, Version::usual(Tier::Narrow))?;
        if let Some(compiler) = Compiler::of_the_system() {
            let widened = self.compile_together(numbers, Version::usual(Tier::Wide));
            match widened.and_then(|()| self.compile_rivals(rivalled, Tier::Wide)) {
                Ok(()) => return Ok(()),
                Err(error) => compiler.give_up(&error),
            }
        }
        self.compile_rivals(rivalled, Tier::Narrow)
    }

    fn compile_rivals(&self, numbers: &[usize], tier: Tier) -> Result<(), String> {
        [LanePolicy::Bold, LanePolicy::Wary].into_iter().try_for_each(|policy| {
            let usual = self.plans.get(Version::usual(tier));
            let differs = |&it: &usize| usual.remarks_in(it).any(|it| policy.overturns(it.1));
            let numbers = numbers.iter().copied().filter(differs).collect_vec();
            self.compile_together(&numbers, Version { tier, policy })
        })
    }

    /// With a C compiler on each core.
    fn compile_together(&self, numbers: &[usize], version: Version) -> Result<(), String> {
        let cores = if version.tier == Tier::Wide { runtime::cores() } else { 1 };
        let (shares, failure) = (numbers.len().min(cores), OnceLock::new());
        pool::for_each(shares, shares, &|share| {
            let numbers = numbers.iter().copied().skip(share).step_by(shares).collect_vec();
            self.compile(&numbers, version).unwrap_or_else(|error| _ = failure.set(error));
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    fn compile(&self, numbers: &[usize], version: Version) -> Result<(), String> {
        let has_it = |field: &mut Field| field.versions.iter().any(|it| it.0 == version);
        let numbers = numbers.iter().copied().filter(|&it| !self.slots[it].change(has_it));
        let numbers = numbers.collect_vec();
        if numbers.is_empty() {
            return Ok(());
        }
        let [plan, first] = [version, Version::usual(Tier::Scalar)].map(|it| self.plans.get(it));
        let agree = first.kernels.len() == plan.kernels.len()
            && izip!(&plan.kernels, &first.kernels).all(|(new, old)| new.can_replace(old));
        if !agree {
            return Err("two plans of one program have different kernels".into());
        }
        let functions = numbers.iter().map(|&number| plan.kernels[number].function).collect_vec();
        let code = match version.tier {
            Tier::Wide => {
                let compiler = Compiler::of_the_system().ok_or("there is no C compiler")?;
                c::compile(compiler, &plan.module, &functions, self.plans.target)?
            }
            _ => cranelift::compile(&plan.module, &functions)?,
        };
        let kernels = code.kernels.clone();
        lock(&self.code).push((version, code));
        for (number, kernel) in izip!(numbers, kernels) {
            self.slots[number].change(|field| {
                let runner = field.versions.len();
                field.versions.push((version, kernel));
                // Lanes often gain so much that a few more chunks of scalar code would be most of the run.
                match runner == 1 && version == Version::usual(Tier::Narrow) {
                    true => field.race = Race::new(runner),
                    false => field.race.enter(runner, version == Version::usual(Tier::Wide)),
                }
            });
        }
        Ok(())
    }

    fn improve_in_the_background(self: &Arc<Self>, number: usize, wants_rivals: bool) {
        let mut queue = lock(&self.queue);
        queue.push((number, wants_rivals));
        if queue.len() > 1 {
            return;
        }
        let weak = Arc::downgrade(self);
        let work = move || while weak.upgrade().is_some_and(|tiers| tiers.improve_next()) {};
        // If the system refuses a thread, only the gain is lost.
        _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    }

    /// Tells whether more are waiting.
    fn improve_next(&self) -> bool {
        let (next, wants_rivals) = lock(&self.queue)[0];
        let rivalled = (wants_rivals || Compiler::of_the_system().is_none()).then_some(next);
        if let Err(error) = self.improve(&[next], rivalled.as_slice()) {
            tracing::error!("a loop keeps its code: {error}");
        }
        let mut queue = lock(&self.queue);
        queue.remove(0);
        queue.sort_by_cached_key(|&(it, wants_rivals)| {
            (wants_rivals, std::cmp::Reverse(self.slots[it].spent()))
        });
        !queue.is_empty()
    }
}
