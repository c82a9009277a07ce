//! Narrows the search for a NaN down to one turn of a long loop, at the speed of the plain run.

use super::fragment::Tail;
use super::path::{self, Path, Step};
use super::{Replay, Result};
use crate::ir::{Body, Op, Program, Value};

/// Searching all of a shorter loop costs little more.
const FEWEST_TURNS: i64 = 16;

impl Replay {
    /// The turn after which a loop's state is no longer finite, as a program with its arguments. If
    /// that has such a loop in it, it's a turn of the innermost.
    pub fn unsound_turn(&mut self) -> Result<Option<(Program, Vec<Value>)>> {
        let (program, mut at) = (self.program.clone(), Path::new());
        while let Some(step) = self.unsound_step(&program, &at)? {
            at.push(step);
        }
        if at.is_empty() {
            return Ok(None);
        }
        let mut body = Body { params: Vec::new(), ..path::bodies(&program, &at)[at.len()].clone() };
        body.strip_probes();
        let tail = Tail { builder: self.builder(), body, args: Vec::new(), fuses: false };
        self.fragment(&at, 0, tail).map(Some)
    }

    fn unsound_step(&mut self, program: &Program, at: &[Step]) -> Result<Option<Step>> {
        for (stmt, it) in path::bodies(program, at)[at.len()].stmts.iter().enumerate() {
            if !matches!(it.op, Op::Loop { .. }) || !self.kept.keeps(it) {
                continue;
            }
            let (mut sound, mut unsound) = (0, self.turns(at, stmt)?);
            let mut is_sound = |turn| -> Result<bool> {
                Ok(self.state(at, Step { stmt, turn })?.1.iter().all(Value::is_finite))
            };
            if unsound < FEWEST_TURNS || !is_sound(sound)? || is_sound(unsound)? {
                continue;
            }
            while unsound - sound > 1 {
                let middle = sound.midpoint(unsound);
                *(if is_sound(middle)? { &mut sound } else { &mut unsound }) = middle;
            }
            return Ok(Some(Step { stmt, turn: sound }));
        }
        Ok(None)
    }
}
