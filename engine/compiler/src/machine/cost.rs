//! Estimates what the code that has been built will cost, so that a plan can be judged by trying it.

use std::ops::Range;

use super::target::latency;
use super::{Builder, Edge, Exit, Value};

/// Of a branch whose both ways are in use, with its share of wrong predictions.
const UNFORESEEN_BRANCH: f32 = 7.0;
/// For each cycle that a round waits for the last, how many operations are lost.
const WAITED: f32 = 2.5;

/// A moment in the building of a function.
#[derive(Clone, Copy)]
pub struct Mark {
    blocks: usize,
    values: usize,
}

impl Mark {
    /// Whether a value was made since.
    pub fn precedes(self, value: Value) -> bool {
        value.number().is_some_and(|number| number >= self.values)
    }
}

impl Builder {
    pub fn mark(&self) -> Mark {
        Mark { blocks: self.frequencies.len(), values: self.definitions.len() }
    }

    /// Says that the blocks made in a span run this many times as often as was thought.
    pub fn reweigh(&mut self, span: &Range<Mark>, factor: f32) {
        self.frequencies[span.start.blocks..span.end.blocks]
            .iter_mut()
            .for_each(|it| *it *= factor);
    }

    /// Of the blocks made in a span. A back end does a pure operation no more often than its operands
    /// change or its result is needed.
    pub fn cost(&self, Range { start, end }: &Range<Mark>) -> f32 {
        let inside = |value: &Value| value.number()?.checked_sub(start.values);
        let definitions = &self.definitions[start.values..end.values];
        let pure_definition = |at: usize| {
            let (block, position) = definitions[at];
            let inst = &self.function.block(block).insts[position? as usize];
            inst.action.is_pure().then_some(inst)
        };
        // How often each value changes, and how long after a loop's state it's known.
        let (mut changes, mut delays): (Vec<f32>, Vec<Option<f32>>) = Default::default();
        for (at, &(block, position)) in definitions.iter().enumerate() {
            let args = pure_definition(at).map(|inst| inst.args.iter().filter_map(inside));
            let frequency = match args.clone() {
                Some(args) => args.map(|arg| changes[arg]).fold(0.0, f32::max),
                None => self.frequencies[block.0 as usize],
            };
            let block = self.function.block(block);
            delays.push(match position.map(|position| &block.insts[position as usize]) {
                Some(inst) => {
                    let args = inst
                        .args
                        .iter()
                        .filter_map(inside)
                        .filter(|&arg| changes[arg] * 2.0 >= frequency);
                    args.filter_map(|arg| delays[arg]).reduce(f32::max).map(|it| it + latency(inst))
                }
                // A loop's first parameter only counts its rounds.
                None => (inside(&block.params[0]) != Some(at)).then_some(0.0),
            });
            changes.push(frequency);
        }

        let (mut total, mut needs) = (0.0, vec![0f32; definitions.len()]);
        let need = |needs: &mut [f32], value: &Value, frequency: f32| {
            if let Some(need) = inside(value).and_then(|at| needs.get_mut(at)) {
                *need = need.max(frequency);
            }
        };
        for at in start.blocks..end.blocks {
            let (block, frequency) = (&self.function.blocks[at], self.frequencies[at]);
            for inst in block.insts.iter().filter(|inst| !inst.action.is_pure()) {
                total += frequency * self.target.cost(inst);
                inst.args.iter().for_each(|arg| need(&mut needs, arg, frequency));
            }
            block.exit.uses().for_each(|value| need(&mut needs, value, frequency));
            let is_back =
                |edge: &&Edge| self.beginnings[edge.block.0 as usize] <= self.beginnings[at];
            let carried = block.exit.edges().iter().filter(is_back).flat_map(|edge| &edge.args);
            let delay = carried.filter_map(|arg| *delays.get(inside(arg)?)?).fold(0.0, f32::max);
            total += frequency * delay * WAITED;
            if let Exit::Branch(_, edges) = &block.exit {
                let is_near = |share: f32| (0.4 * frequency..=frequency).contains(&share);
                let is_even = edges.iter().all(|it| is_near(self.frequencies[it.block.0 as usize]));
                total += frequency * if is_even { UNFORESEEN_BRANCH } else { 0.5 };
            }
        }
        for at in (0..definitions.len()).rev() {
            if let Some(inst) = pure_definition(at) {
                let frequency = needs[at].min(changes[at]);
                total += frequency * self.target.cost(inst);
                inst.args.iter().for_each(|arg| need(&mut needs, arg, frequency));
            }
        }
        total
    }
}
