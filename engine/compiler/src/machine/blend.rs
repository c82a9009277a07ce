//! Marks the arithmetic whose time can't be told apart by sampling.
//!
//! A processor works on hundreds of instructions at once, and an interrupt only shows which was the last
//! to finish. In a loop of straight code, the first line's work is done while the last line of the round
//! before is still finishing, and would seem to be free. So the samples of such code are shared among its
//! statements by their instructions' costs. A wait for memory does show where it is, and stays there.

use indexmap::IndexMap;
use itertools::{Itertools, izip};
use rustc_hash::FxBuildHasher;

use super::{Action, Block, Function, Inst, Op, Target, Value};

/// Gives a stretch shares even if all its instructions are free.
const LEAST_COST: f32 = 1e-3;

/// Sites that stand for the statements of one stretch. They are numbered after those of the statements.
#[derive(Clone, Default)]
pub struct Blends {
    first_site: u32,
    /// The site of each statement in a blend, and its share.
    all: Vec<Vec<(u32, f32)>>,
}

impl Blends {
    pub fn after(statements: usize) -> Blends {
        Blends { first_site: statements as u32 + 1, all: Vec::new() }
    }

    /// Otherwise it's of a call, or of an instruction that may wait for memory.
    pub fn is_arithmetic(&self, site: u32) -> bool {
        site >= self.first_site
    }

    /// The statements that a site stands for, with shares that come to 1.
    pub fn statements(&self, site: u32) -> Vec<(u32, f32)> {
        site.checked_sub(self.first_site)
            .map_or(vec![(site, 1.0)], |at| self.all[at as usize].clone())
    }

    /// Gives the arithmetic in each stretch of straight code the site of a new blend.
    pub fn mark(&mut self, function: &mut Function, target: Target) {
        let (heads, depths) = (heads(&function.blocks), depths(&function.blocks));
        // For each value, the depth of the loop in which it changes, and the stretch that loads it.
        let mut levels = vec![0; function.value_count as usize];
        let mut loaded_in = vec![None; levels.len()];
        // The stack is always in the cache, so using it, as a sum's lanes do, counts as arithmetic.
        let mut on_stack = vec![false; levels.len()];
        let mut costs = vec![IndexMap::<u32, f32, FxBuildHasher>::default(); heads.len()];
        for (block, &head, &depth) in izip!(&function.blocks, &heads, &depths) {
            block.params.iter().filter_map(|it| it.number()).for_each(|it| levels[it] = depth);
            let has_vectors = block.insts.iter().any(is_on_vectors);
            for inst in &block.insts {
                let args = inst.args.iter().filter_map(|arg| Some(levels[arg.number()?]));
                let level = if inst.action.is_pure() { args.max().unwrap_or(0) } else { depth };
                // What doesn't change in a loop is taken out of it.
                let is_here = level >= depth;
                for result in inst.results.iter().filter_map(|it| it.number()) {
                    levels[result] = level;
                    loaded_in[result] =
                        (is_here && reaches_the_heap(inst, &on_stack)).then_some(head);
                    on_stack[result] = inst.action == Action::Op(Op::Slot)
                        || inst.action == Action::Op(Op::Add)
                            && inst.args.iter().any(|arg| is_among(arg, &on_stack));
                }
                if matches!(inst.action, Action::Op(_)) {
                    let mut cost = if is_here { target.cost(inst) } else { 0.0 };
                    // Beside vectors, counting and addressing have other units to themselves.
                    if has_vectors && !is_on_vectors(inst) && cost < 2.0 {
                        cost /= 4.0;
                    }
                    *costs[head].entry(inst.site).or_default() += cost.max(LEAST_COST);
                }
            }
        }
        let blends = costs.into_iter().map(|costs| self.add(costs)).collect_vec();
        for (block, &head) in izip!(&mut function.blocks, &heads) {
            let Some(blend) = blends[head] else { continue };
            for inst in &mut block.insts {
                // A back end may make one instruction of a load and its user.
                let mut args = inst.args.iter().filter_map(|arg| arg.number());
                let may_wait = reaches_the_heap(inst, &on_stack)
                    || args.any(|arg| loaded_in[arg] == Some(head));
                if matches!(inst.action, Action::Op(_)) && !may_wait {
                    inst.site = blend;
                }
            }
        }
    }

    fn add(&mut self, costs: IndexMap<u32, f32, FxBuildHasher>) -> Option<u32> {
        let whole: f32 = costs.values().sum();
        (!costs.is_empty()).then(|| {
            self.all.push(costs.into_iter().map(|(site, cost)| (site, cost / whole)).collect());
            self.first_site + self.all.len() as u32 - 1
        })
    }
}

fn reaches_the_heap(inst: &Inst, on_stack: &[bool]) -> bool {
    matches!(inst.action, Action::Op(Op::Load | Op::LoadInput | Op::Gather | Op::Store))
        && !is_among(&inst.args[0], on_stack)
}

fn is_on_vectors(inst: &Inst) -> bool {
    inst.results.iter().chain(&inst.args).any(|value| value.ty.is_vector())
}

fn is_among(value: &Value, values: &[bool]) -> bool {
    value.number().is_some_and(|number| values[number])
}

/// For each block, the first of those that lead straight to it. Cold blocks, such as a failed check's,
/// make no fork and no join.
fn heads(blocks: &[Block]) -> Vec<usize> {
    let warm_successors = |at: usize| {
        let targets = blocks[at].exit.edges().iter().map(|edge| edge.block.0 as usize);
        targets.filter(move |&to| !blocks[at].is_cold && !blocks[to].is_cold)
    };
    let mut entries = vec![0; blocks.len()];
    (0..blocks.len()).flat_map(warm_successors).for_each(|to| entries[to] += 1);
    let mut heads = (0..blocks.len()).collect_vec();
    for at in 0..blocks.len() {
        if let Ok(next) = warm_successors(at).exactly_one()
            && entries[next] == 1
        {
            heads[next] = heads[at];
        }
    }
    heads
}

/// How many loops each block is in. A loop's blocks lie between its first and the last that goes back there.
fn depths(blocks: &[Block]) -> Vec<usize> {
    let mut ends = vec![None; blocks.len()];
    for (at, block) in blocks.iter().enumerate() {
        let targets = block.exit.edges().iter().map(|edge| edge.block.0 as usize);
        targets.filter(|&to| to <= at).for_each(|to| ends[to] = Some(at));
    }
    let mut open = Vec::new();
    let depth = |(at, end): (usize, Option<usize>)| {
        open.retain(|&end| end >= at);
        open.extend(end);
        open.len()
    };
    ends.into_iter().enumerate().map(depth).collect()
}
