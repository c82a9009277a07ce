//! Gives a kernel faster code once it has run for long enough to pay for compiling it.
//!
//! A run starts on scalar code from Cranelift. A kernel that is about to take a millisecond gets lanes
//! there and then. One that goes on is compiled as C in the background, and takes over at its next chunk.

use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use itertools::{Itertools, izip};

use crate::backend::c::{self, Compiler};
use crate::backend::{Code, Stretch, cranelift};
use crate::debug::debugging;
use crate::ir::Program;
use crate::machine::{Blends, Target};
use crate::plan::{self, Options, Pinned, Plan, Remarks};
use crate::runtime::{self, Kernel, lock, pool, trail};

/// In nanoseconds, the time that makes a kernel worth its lanes: this, and more for each instruction.
const WORTH_LANES: u64 = 400_000;
const WORTH_LANES_FOR_AN_INSTRUCTION: u64 = 12_000;
const WORTH_C: u64 = 20_000_000;
/// Planning recurses into nested bodies. Pages that it doesn't reach cost nothing.
const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Scalar,
    /// Cranelift's lanes.
    Narrow,
    /// The C compiler's.
    Wide,
}

pub struct Tiers {
    pub program: Program,
    /// Of the wide tier.
    options: Options,
    kernels: Vec<plan::Kernel>,
    slots: Vec<Slot>,
    pinned: Pinned,
    /// Those of the scalar plan, of which nothing else is kept.
    blends: Blends,
    narrow: OnceLock<Plan>,
    wide: OnceLock<Plan>,
    /// All that has been compiled, since a thread may still be in old code.
    code: Mutex<Vec<(Tier, Code)>>,
    /// The kernels that wait for the C compiler, of which the first is being compiled.
    queue: Mutex<Vec<usize>>,
}

struct Slot {
    code: AtomicPtr<()>,
    tier: Mutex<Tier>,
    /// In nanoseconds.
    spent: AtomicU64,
    /// When it's to get lanes, and when it's to be compiled as C; never, once that has been begun.
    due: [AtomicU64; 2],
}

impl Tiers {
    pub fn new(program: Program, options: Options) -> Result<Arc<Tiers>, String> {
        let (narrow, mut pinned) = (OnceLock::new(), Pinned::default());
        if plan::accumulates_floats(&program) {
            pinned = narrow
                .get_or_init(|| planned(&program, narrowed(options, true), Pinned::default()))
                .pinned
                .clone();
        }
        let first = planned(&program, narrowed(options, false), pinned.clone());
        let functions = first.kernels.iter().map(|kernel| kernel.function).collect_vec();
        let code = cranelift::compile(&first.module, &functions)?;
        let slots = izip!(&functions, &code.kernels).map(|(&function, &kernel)| {
            let size = first.module.functions[function as usize].size() as u64;
            let due =
                [WORTH_LANES + size * WORTH_LANES_FOR_AN_INSTRUCTION, WORTH_C].map(AtomicU64::new);
            Slot {
                code: AtomicPtr::new(kernel as *mut ()),
                tier: Mutex::new(Tier::Scalar),
                spent: 0.into(),
                due,
            }
        });
        Ok(Arc::new(Tiers {
            slots: slots.collect(),
            program,
            options,
            kernels: first.kernels,
            pinned,
            blends: first.blends,
            narrow,
            wide: OnceLock::new(),
            code: Mutex::new(vec![(Tier::Scalar, code)]),
            queue: Mutex::default(),
        }))
    }

    pub fn narrow_plan(&self) -> &Plan {
        self.narrow.get_or_init(|| {
            planned(&self.program, narrowed(self.options, true), self.pinned.clone())
        })
    }

    /// Those of the fastest tier that has been planned.
    pub fn latest_remarks(&self) -> &Remarks {
        &self.wide.get().unwrap_or_else(|| self.narrow_plan()).remarks
    }

    /// Of all the code so far, in the order of their addresses.
    pub fn stretches(&self) -> Vec<(Stretch, &Blends)> {
        let blends = |tier: Tier| match tier {
            Tier::Scalar => &self.blends,
            Tier::Narrow => &self.narrow_plan().blends,
            Tier::Wide => &self.wide.get().expect("code has a plan").blends,
        };
        let code = lock(&self.code);
        let all = code.iter().flat_map(|&(tier, ref code)| {
            code.stretches.iter().map(move |stretch| (stretch.clone(), blends(tier)))
        });
        all.sorted_by_key(|(stretch, _)| stretch.addresses.start).collect()
    }

    /// The best code that a kernel has, now that it's expected to run for so many nanoseconds more.
    pub fn kernel(self: &Arc<Self>, number: usize, expected: u64) -> Kernel {
        let slot = &self.slots[number];
        let spent = slot.spent.load(Ordering::Relaxed);
        let is_due = |due: &AtomicU64, time: u64| {
            time > due.load(Ordering::Relaxed) && due.swap(u64::MAX, Ordering::Relaxed) < u64::MAX
        };
        // An estimate may be far too high, so it counts for little until some of the time has been spent.
        let foreseen =
            |trust: u64| spent.saturating_add((expected / trust).max(expected.min(64 * spent)));
        if is_due(&slot.due[1], foreseen(u64::MAX).min(4 * spent)) {
            self.widen_in_the_background(number);
        }
        if is_due(&slot.due[0], foreseen(16))
            && let Err(error) = trail::aside(|| self.compile(&[number], Tier::Narrow, None))
        {
            tracing::error!("a loop keeps its scalar code: {error}");
        }
        // SAFETY: only kernels are stored there, and `self` keeps their code.
        unsafe { std::mem::transmute::<*mut (), Kernel>(slot.code.load(Ordering::Acquire)) }
    }

    /// Threads that race here lose a little time, which only puts off a promotion.
    pub fn charge(&self, number: usize, time: u64) {
        let spent = &self.slots[number].spent;
        spent.store(spent.load(Ordering::Relaxed).saturating_add(time), Ordering::Relaxed);
    }

    /// The kernels that have had at least this part of the time of the busiest.
    pub fn busy_kernels(&self, share: f64) -> Vec<usize> {
        let spent = self.slots.iter().map(|slot| slot.spent.load(Ordering::Relaxed)).collect_vec();
        let least = spent.iter().max().map_or(0.0, |&most| most as f64 * share);
        spent.into_iter().positions(|time| time as f64 >= least).collect()
    }

    /// Moves kernels to a tier at once, and keeps them from any other.
    pub fn settle(
        &self,
        numbers: &[usize],
        tier: Tier,
        compiler: Option<&Compiler>,
    ) -> Result<(), String> {
        numbers
            .iter()
            .flat_map(|&it| &self.slots[it].due)
            .for_each(|it| it.store(u64::MAX, Ordering::Relaxed));
        if tier != Tier::Wide {
            return self.compile(numbers, tier, None);
        }
        let shares = numbers.len().min(runtime::cores());
        let failure = OnceLock::new();
        pool::for_each(shares, shares, &|share| {
            let numbers = numbers.iter().copied().skip(share).step_by(shares).collect_vec();
            self.compile(&numbers, tier, compiler).unwrap_or_else(|error| _ = failure.set(error));
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    pub fn tier(&self, number: usize) -> Tier {
        *lock(&self.slots[number].tier)
    }

    fn compile(
        &self,
        numbers: &[usize],
        tier: Tier,
        compiler: Option<&Compiler>,
    ) -> Result<(), String> {
        let numbers =
            numbers.iter().copied().filter(|&number| self.tier(number) < tier).collect_vec();
        let plan = match tier {
            _ if numbers.is_empty() => return Ok(()),
            Tier::Wide => {
                self.wide.get_or_init(|| planned(&self.program, self.options, self.pinned.clone()))
            }
            _ => self.narrow_plan(),
        };
        let agree = self.kernels.len() == plan.kernels.len()
            && izip!(&plan.kernels, &self.kernels).all(|(new, old)| new.can_replace(old));
        if !agree {
            return Err("two plans of one program have different kernels".into());
        }
        let functions = numbers.iter().map(|&number| plan.kernels[number].function).collect_vec();
        let code = match (tier, compiler) {
            (Tier::Wide, Some(compiler)) => {
                c::compile(compiler, &plan.module, &functions, self.options.target)?
            }
            (Tier::Wide, None) => return Err("there is no C compiler".into()),
            _ => cranelift::compile(&plan.module, &functions)?,
        };
        for (&number, &kernel) in izip!(&numbers, &code.kernels) {
            let mut current = lock(&self.slots[number].tier);
            if *current < tier {
                *current = tier;
                self.slots[number].code.store(kernel as *mut (), Ordering::Release);
            }
        }
        lock(&self.code).push((tier, code));
        Ok(())
    }

    fn widen_in_the_background(self: &Arc<Self>, number: usize) {
        let mut queue = lock(&self.queue);
        queue.push(number);
        if queue.len() > 1 {
            return;
        }
        let weak = Arc::downgrade(self);
        let work = move || {
            while let Some(tiers) = weak.upgrade() {
                let (next, Some(compiler)) = (lock(&tiers.queue)[0], Compiler::of_the_system())
                else {
                    return;
                };
                tiers
                    .compile(&[next], Tier::Wide, Some(compiler))
                    .unwrap_or_else(|it| compiler.give_up(&it));
                let mut queue = lock(&tiers.queue);
                queue.remove(0);
                queue.sort_by_cached_key(|&it| {
                    std::cmp::Reverse(tiers.slots[it].spent.load(Ordering::Relaxed))
                });
                if queue.is_empty() {
                    return;
                }
            }
        };
        // If the system refuses a thread, only the gain is lost.
        _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    }
}

fn narrowed(options: Options, has_lanes: bool) -> Options {
    Options { target: Target::Narrow, has_lanes, ..options }
}

fn planned(program: &Program, options: Options, pinned: Pinned) -> Plan {
    let plan =
        stacker::maybe_grow(STACK_BYTES / 8, STACK_BYTES, || plan::plan(program, options, pinned));
    if debugging("machine") {
        eprintln!("-- {options:?}\n{}", plan.module);
    }
    plan
}
