//! Where a program's runs spend their time, in terms of its statements.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Compiled, Remark};
use crate::backend::Stretch;
use crate::ir::{Body, Failure, Op, Site, Stmt, Value, Var};
use crate::machine::Blends;
use crate::plan;
pub use crate::runtime::sampler::Allocated;
use crate::runtime::sampler::{self, Place};

/// A program is run again until there are this many samples, if all its runs would still take less than this.
const ENOUGH: (usize, Duration) = (800, Duration::from_secs(3));

pub struct Profile {
    pub runs: u32,
    /// Of one run, on average.
    pub time: Duration,
    pub samples: usize,
    pub stacks: Vec<Stack>,
    /// In all the runs together.
    pub allocated: Vec<(Site, Allocated)>,
}

/// A statement, and the way there.
pub struct Stack {
    /// Its own site, and then those of the calls that weren't inlined. None is on the way in or out.
    pub sites: Vec<Site>,
    /// Of the time, from 0 to 1.
    pub share: f64,
    /// On the nearest array operation: itself, or one around it or its callers. What it says of threads is
    /// of the whole nest.
    pub remark: Option<Remark>,
    /// Whether it's in a sequential loop, and in no array operation.
    pub is_sequential: bool,
}

pub enum ProfileError {
    Failed(Failure),
    /// The system doesn't let us sample, for this reason.
    Unavailable(String),
}

impl Compiled {
    /// Runs as [`run`](Self::run) does, on the same code.
    pub fn profile(&self, args: &[Value]) -> Result<Profile, ProfileError> {
        let statements = plan::statements(&self.tiers.plans.program);
        let run = |samples: &dyn Fn() -> usize| {
            let (began, mut runs) = (Instant::now(), 0);
            while runs == 0
                || samples() < ENOUGH.0 && began.elapsed() / runs * (runs + 1) < ENOUGH.1
            {
                self.run(args)?;
                runs += 1;
            }
            Ok((runs, began.elapsed() / runs))
        };
        let (outcome, samples) =
            sampler::record(statements.len() + 1, run).map_err(ProfileError::Unavailable)?;
        let (runs, time) = outcome.map_err(ProfileError::Failed)?;

        let (stretches, whole) = (self.tiers.stretches(), samples.times.values().sum::<f64>());
        let times = samples.times.iter().flat_map(|(place, &time)| {
            statements_at(place, &stretches).into_iter().map(move |(site, share)| {
                ([&[site as usize], &place.callers[..]].concat(), time * f64::from(share))
            })
        });
        let (remarks, mut around) = (self.tiers.latest_remarks(), FxHashMap::default());
        for function in &self.tiers.plans.program.functions {
            find_loops(&function.body, &Loops::default(), &mut around);
        }
        let statement = |site: usize| statements.get(site.checked_sub(1)?).copied();
        let stack = |(sites, time): (Vec<usize>, f64)| {
            let stmts = sites.into_iter().filter_map(statement).collect_vec();
            let loops = || stmts.iter().map(|&stmt| &around[&std::ptr::from_ref(stmt)]);
            let nest =
                loops().flat_map(|it| &it.indices).filter_map(|it| remarks.get(it)).collect_vec();
            let threads = nest.iter().filter_map(|it| it.threads).reduce(Result::or);
            Stack {
                sites: stmts.iter().map(|stmt| stmt.site.clone()).collect(),
                share: time / whole,
                remark: nest.first().map(|&nearest| Remark { threads, ..nearest.clone() }),
                is_sequential: nest.is_empty() && loops().any(|it| it.is_sequential),
            }
        };
        let stacks = times.into_grouping_map().sum().into_iter().filter(|(_, time)| *time > 0.0);
        let allocated = samples.allocated.iter().enumerate().filter(|(_, it)| it.buffers > 0);
        let allocated =
            allocated.filter_map(|(site, &it)| Some((statement(site)?.site.clone(), it)));
        Ok(Profile {
            runs,
            time,
            samples: samples.count,
            stacks: stacks.map(stack).collect(),
            allocated: allocated.collect(),
        })
    }
}

/// An interrupt waits for the instruction that is holding the processor up, and so has the address
/// of the next. So a call or a wait for memory just before it is charged. Arithmetic there may
/// only be the way into a loop that has come round again.
fn statements_at(place: &Place, stretches: &[(Stretch, &Blends)]) -> Vec<(u32, f32)> {
    let at = |address: usize| {
        let found = stretches.get(stretches.partition_point(|it| it.0.addresses.end <= address));
        found.filter(|it| it.0.addresses.contains(&address))
    };
    let waited = || at(place.address - 1).filter(|(it, blends)| !blends.is_arithmetic(it.site));
    match at(place.address).map(|own| waited().unwrap_or(own)) {
        Some((stretch, blends)) => blends.statements(stretch.site),
        None => vec![(place.site as u32, 1.0)],
    }
}

/// What a statement is, or is inside.
#[derive(Clone, Default)]
struct Loops {
    /// Of the array operations, from the innermost.
    indices: Vec<Var>,
    is_sequential: bool,
}

fn find_loops(body: &Body, outer: &Loops, found: &mut FxHashMap<*const Stmt, Loops>) {
    for stmt in &body.stmts {
        let mut own = outer.clone();
        match &stmt.op {
            Op::Build { element, .. }
            | Op::Reduce { element, .. }
            | Op::Scan { element, .. }
            | Op::Scatter { element, .. } => own.indices.insert(0, element.params[0]),
            Op::Loop { .. } => own.is_sequential = true,
            // It has lanes and threads of its own.
            Op::Contract { .. } => own = Loops::default(),
            _ => {}
        }
        stmt.op.bodies().for_each(|inner| find_loops(inner, &own, found));
        found.insert(stmt, own);
    }
}
