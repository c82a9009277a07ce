//! Keeps the code of the programs that ran last, so that evaluating again costs no compilation.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Compiled, compile};
use crate::ir::Program;

/// Finds code by its program's content. Code that it drops is freed once nobody is running it.
pub struct Cache {
    capacity: usize,
    /// The one used longest ago is first.
    entries: IndexMap<Program, Arc<Compiled>, FxBuildHasher>,
}

impl Default for Cache {
    fn default() -> Cache {
        Cache::new(32)
    }
}

impl Cache {
    /// Holds at most this many programs.
    pub fn new(capacity: usize) -> Cache {
        Cache { capacity, entries: IndexMap::default() }
    }

    pub fn compile(&mut self, program: Program) -> Result<Arc<Compiled>, String> {
        let compiled = match self.entries.shift_remove(&program) {
            Some(compiled) => compiled,
            None => Arc::new(compile(&program)?),
        };
        self.entries.insert(program, compiled.clone());
        if self.entries.len() > self.capacity {
            self.entries.shift_remove_index(0);
        }
        Ok(compiled)
    }
}
