//! Values in memory: as the runtime reads them, and as a kernel finds its variables.

use rustc_hash::FxHashMap;

use super::descriptor::{Descriptor, Operand, registers};
use super::planner::Planner;
use crate::ir;
use crate::machine::{Carried, Routine, Type, Value};
use crate::runtime::array;

/// How another function can get back values that were written to a frame.
#[derive(Clone, Default, PartialEq)]
pub struct Captures {
    types: Vec<ir::Type>,
    sources: Vec<Source>,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Word(Type, usize),
    /// It's known there too, since constants decide on strides and divisions.
    Constant(Value),
}

impl Planner<'_, '_> {
    /// The address of room for this many words, which is good until the next call is prepared.
    pub fn scratch(&mut self, words: usize) -> Value {
        let slot = self.scratch;
        self.slot(slot, 8 * words)
    }

    /// Writes values to a frame as the runtime reads them, and gives the number of the next word.
    pub fn write_frame(&mut self, frame: Value, first_word: usize, operands: &[Operand]) -> usize {
        let mut words = Vec::new();
        for operand in operands {
            if let Operand::Array(it) = operand {
                words.push(Value::word(array::tag(it.prim, it.dimensions.len()) as i64));
            }
            operand.push_values(&mut words);
        }
        for (at, &word) in words.iter().enumerate() {
            self.store(frame, 8 * (first_word + at), word);
        }
        first_word + words.len()
    }

    pub fn read_frame(&mut self, frame: Value, types: &[ir::Type]) -> Vec<Operand> {
        let mut end = 0;
        let read = |&ty: &ir::Type| {
            let first = end + usize::from(ty.rank() > 0);
            end += array::words(ty);
            let words = registers(ty).zip(first..).map(|(ty, at)| self.load(ty, frame, 8 * at));
            Operand::from_values(ty, &mut words.into_iter())
        };
        types.iter().map(read).collect()
    }

    /// The address of a frame that holds these.
    pub fn spill(&mut self, operands: &[Operand]) -> Value {
        let frame = self.scratch(frame_words(operands));
        self.write_frame(frame, 0, operands);
        frame
    }

    /// Calls a routine on a frame of these arrays, and fails here if it does.
    pub fn call_on<const N: usize>(&mut self, routine: Routine, arrays: [Descriptor; N]) -> Value {
        let frame = self.spill(&arrays.map(Operand::from));
        self.attempt(routine, &[frame]);
        frame
    }

    /// Writes values to a frame from the word `next` on, and moves that past them.
    pub fn capture(&mut self, operands: &[Operand], frame: Value, next: &mut usize) -> Captures {
        let mut written = FxHashMap::default();
        let sources = Operand::flatten(operands).into_iter().map(|value| match value.bits() {
            Some(_) => Source::Constant(value),
            None => *written.entry(value).or_insert_with(|| {
                self.store(frame, 8 * *next, value);
                *next += 1;
                Source::Word(value.ty, *next - 1)
            }),
        });
        Captures { sources: sources.collect(), types: operands.iter().map(Operand::ty).collect() }
    }

    pub fn recover(&mut self, captures: &Captures, frame: Value) -> Vec<Operand> {
        let mut read = FxHashMap::default();
        let mut values = captures.sources.iter().map(|&source| match source {
            Source::Constant(constant) => constant,
            Source::Word(ty, at) => *read.entry(at).or_insert_with(|| self.load(ty, frame, 8 * at)),
        });
        captures.types.iter().map(|&ty| Operand::from_values(ty, &mut values)).collect()
    }

    /// Gives a kernel the variables that it captured first, which it only reads, and then the rest.
    pub fn enter_kernel(
        &mut self,
        vars: &[ir::Var],
        captures: &Captures,
        frame: Value,
    ) -> Vec<Operand> {
        let mut operands = self.recover(captures, frame);
        let rest = operands.split_off(vars.len());
        for (var, operand) in vars.iter().zip(&mut operands) {
            if let Operand::Array(array) = operand {
                array.is_input = !var.ty.is_accumulator();
            }
        }
        self.bind(vars, operands);
        rest
    }
}

pub fn frame_words(operands: &[Operand]) -> usize {
    operands.iter().map(|operand| array::words(operand.ty())).sum()
}
