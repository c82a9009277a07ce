//! Chooses a loop's lanes, by trying a few ways and seeing what each would cost.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Loop;
use super::arrays::{CACHED_ELEMENTS, MOST_ELEMENTS, TOO_LARGE};
use super::group::{Exits, Outcome};
use super::sink::Sink;
use super::survey::Survey;
use crate::ir::Var;
use crate::machine::{BlockId, Carried, Control, Value};
use crate::plan::Options;
use crate::plan::descriptor::Operand;
use crate::plan::partials::PARTIALS;
use crate::plan::planner::Planner;
use crate::plan::remarks::Reason;

/// The cost of inner loops with lanes of their own rests on a guess at their length, which is often less.
const AROUND_LANES: f32 = 1.35;
const MOST_LANES: usize = 32;
/// A body up to this size has four narrow registers for each value.
const SMALL_BODY: usize = 16;
const MOST_FUNCTIONS_INLINE: usize = 8;
const MOST_TRIES: usize = 12;

/// For each loop that adds floats to an accumulator, its lanes, which decide the order of those
/// additions. They are chosen once, for the narrow target, and every tier keeps to them.
pub type Pinned = FxHashMap<(Var, bool), Result<Layout, Reason>>;

#[derive(Clone)]
pub struct Layout {
    lanes: usize,
    /// For each attempt, whether it speculates.
    speculates: Vec<bool>,
}

pub struct Choice {
    pub lanes: usize,
    /// Each is tried if the one before retreats.
    pub attempts: Vec<Attempt>,
    /// Bytes for private arrays.
    pub workspace: usize,
    /// Those that must be known to fit there before a group starts, each with its buffer's capacity.
    pub shapes: Vec<(Vec<Value>, i64)>,
    pub accumulates: bool,
    /// Whether a retreat leaves the scalar loop the whole group, and not one iteration.
    pub keeps_step: bool,
    /// Of one iteration.
    cost: f32,
}

/// One way to plan a group.
#[derive(Clone)]
pub struct Attempt {
    pub lanes: usize,
    /// The bytes of each lane of a mask that is kept.
    pub mask_width: usize,
    /// Whether it assumes that it's far from the array's edges.
    pub speculates: bool,
    pub inlines_functions: bool,
    /// The most elements that a private array may have.
    pub capacity: i64,
    /// The state of inner loops that has been found to differ from lane to lane.
    pub varying: FxHashSet<Var>,
}

struct Trial {
    attempt: Attempt,
    outcome: Outcome,
    cost: f32,
}

impl Planner<'_, '_> {
    /// Trials start at `before`, and are left unreachable.
    pub(super) fn choose_lanes(
        &mut self,
        it: Loop<'_>,
        survey: &Survey,
        before: BlockId,
        scalar_cost: f32,
    ) -> Result<Choice, Reason> {
        let key = (it.element.params[0], self.in_region);
        if let Some(layout) = self.unit.plan.pinned.get(&key).cloned() {
            let Layout { lanes, speculates } = layout?;
            let trials = speculates
                .into_iter()
                .map(|it_does| self.trial(it, survey, before, lanes, it_does));
            return Ok(choice(it, trials.collect::<Result<_, _>>()?));
        }
        let has_inner_lanes = super::survey::inner_loops(it.element)
            .into_iter()
            .any(|inner| self.remark(inner).lanes.is_some_and(|lanes| lanes.is_ok()));
        let scalar_cost = scalar_cost * if has_inner_lanes { AROUND_LANES } else { 1.0 };
        let Options { policy, is_eager, .. } = self.unit.options;
        let bound = if is_eager { f32::INFINITY } else { policy.bound() * scalar_cost };
        let mut best = Err(match it.sink.is_in_order() {
            true => "it takes its elements in order, and they are little work",
            false => "too little of its work suits vectors",
        });
        for lanes in self.candidates(it, survey) {
            let choice = match self.try_lanes(it, survey, before, lanes, bound) {
                Ok(choice) => choice,
                Err(reason) => {
                    best = Err(reason);
                    break;
                }
            };
            tracing::trace!(
                "{:?} in {lanes} lanes costs {}, and alone {scalar_cost}",
                key.0,
                choice.cost
            );
            if !survey.is_order_visible && !is_eager {
                let estimate = self.remark(it.element).estimate.get_or_insert(f32::INFINITY);
                *estimate = estimate.min(choice.cost / scalar_cost);
            }
            if choice.cost < best.as_ref().map_or(bound, |best: &Choice| best.cost) {
                best = Ok(choice);
            }
        }
        if survey.is_order_visible {
            let layout = best.as_ref().map_err(|it| *it).map(|choice| Layout {
                lanes: choice.lanes,
                speculates: choice.attempts.iter().map(|it| it.speculates).collect(),
            });
            self.unit.plan.pinned.insert(key, layout);
        }
        best
    }

    /// Enough lanes to fill a few registers, since each of a loop's steps tends to wait for the last.
    fn candidates(&self, it: Loop<'_>, survey: &Survey) -> Vec<usize> {
        let in_a_register = self.target.vector_bytes() / survey.width();
        let is_small = survey.size() <= SMALL_BODY && it.element.results.len() <= 2;
        let registers = match self.target.is_wide() {
            true => {
                1 + usize::from(is_small || (survey.has_sequential_loop && survey.size() < 100))
            }
            false if is_small || (survey.has_sequential_loop && survey.size() < 25) => 4,
            false => 2,
        };
        let mut counts = vec![in_a_register * registers];
        if survey.elementary_functions > 0 && !self.inlines(survey) {
            counts.extend([16, 32]);
        }
        if is_small && matches!(it.sink, Sink::Fold(_, Some(_))) {
            counts.push(PARTIALS);
        }
        // Lanes that are chosen once serve the widest tier too.
        let least = match survey.is_order_visible {
            true if survey.has_sequential_loop && survey.size() <= SMALL_BODY => 16,
            true => 8,
            false => 2,
        };
        let most = if matches!(it.sink, Sink::Fold(_, Some(_))) { PARTIALS } else { MOST_LANES };
        let most = self.length(it.range).map_or(most, |length| most.min(1 << length.ilog2()));
        counts.iter_mut().for_each(|count| *count = (*count).max(least).min(most));
        counts.sort_unstable();
        counts.dedup();
        counts
    }

    fn inlines(&self, survey: &Survey) -> bool {
        self.target.is_wide() && survey.elementary_functions <= MOST_FUNCTIONS_INLINE
    }

    /// A group that speculates falls back on one that doesn't, if that's below the bound too.
    fn try_lanes(
        &mut self,
        it: Loop<'_>,
        survey: &Survey,
        before: BlockId,
        lanes: usize,
        bound: f32,
    ) -> Result<Choice, Reason> {
        let first = self.trial(it, survey, before, lanes, true)?;
        if !first.outcome.retreats {
            return Ok(choice(it, vec![first]));
        }
        Ok(choice(
            it,
            match self.trial(it, survey, before, lanes, false) {
                Ok(second) if second.cost < 1.1 * first.cost => vec![second],
                Ok(second) if second.cost < bound => vec![first, second],
                _ => vec![first],
            },
        ))
    }

    /// Plans a group again until it knows all that varies.
    fn trial(
        &mut self,
        it: Loop<'_>,
        survey: &Survey,
        before: BlockId,
        lanes: usize,
        speculates: bool,
    ) -> Result<Trial, Reason> {
        let (mask_width, inlines_functions) = (survey.width(), self.inlines(survey));
        let mut attempt = Attempt {
            lanes,
            mask_width,
            speculates,
            inlines_functions,
            capacity: if survey.has_sequential_loop { MOST_ELEMENTS } else { CACHED_ELEMENTS },
            varying: FxHashSet::default(),
        };
        for _ in 0..MOST_TRIES {
            self.switch_to(before);
            let start = self.mark();
            let first =
                [vec![Value::word(0)], Operand::flatten(it.state), it.sink.sums(lanes)].concat();
            let (head, exit) = (self.block_like(&first), self.cold_block());
            let outcome = self.weighted(it.rounds / lanes as f32, |p| {
                let (params, exits) = (p.switch_to(head), Exits { abandon: exit, retreat: exit });
                let outcome = p.attempt_group(it, attempt.clone(), exits, p.context, &params);
                p.jump(head, &[&params[..1], &outcome.carried].concat());
                outcome
            });
            let span = start..self.mark();
            // With more registers to a value, more of them are spilled.
            let registers = (lanes * mask_width).div_ceil(self.target.vector_bytes());
            let crowding = if survey.size() <= SMALL_BODY { 0.0 } else { 0.03 * registers as f32 };
            let cost = self.cost(&span) / it.rounds * (1.0 + crowding);
            self.reweigh(&span, 0.0);
            match outcome.refusal {
                // The workspace may hold more buffers if they are smaller.
                Some(TOO_LARGE) if attempt.capacity > CACHED_ELEMENTS => {
                    attempt.capacity = CACHED_ELEMENTS;
                }
                Some(reason) => return Err(reason),
                None if outcome.varying.len() == attempt.varying.len() => {
                    return Ok(Trial { attempt, outcome, cost });
                }
                None => attempt.varying = outcome.varying,
            }
        }
        Err("its body is too long")
    }
}

fn choice(it: Loop<'_>, trials: Vec<Trial>) -> Choice {
    let outcomes = || trials.iter().map(|trial| &trial.outcome);
    Choice {
        lanes: trials[0].attempt.lanes,
        workspace: outcomes().map(|outcome| outcome.workspace).max().unwrap_or(0),
        shapes: outcomes().flat_map(|outcome| outcome.shapes.clone()).collect(),
        accumulates: outcomes().any(|outcome| outcome.accumulates),
        keeps_step: matches!(it.sink, Sink::Fold(_, Some(_))) || outcomes().any(|it| it.divides),
        cost: trials[0].cost,
        attempts: trials.into_iter().map(|trial| trial.attempt).collect(),
    }
}
