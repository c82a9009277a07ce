//! Who is told what a program's probes record, and which functions have any.

use super::{Op, Program, Value};

/// What a key stands for is between whoever emits the probe and whoever observes it.
pub trait Observer: Send {
    /// Called each time that a probe is reached. Saying no spares the copying of its values.
    fn wants(&mut self, key: u32) -> bool;

    fn record(&mut self, key: u32, values: Vec<Value>);
}

/// Observes nothing.
impl Observer for () {
    fn wants(&mut self, _: u32) -> bool {
        false
    }

    fn record(&mut self, _: u32, _: Vec<Value>) {}
}

/// Keeps everything, in order.
impl Observer for Vec<(u32, Vec<Value>)> {
    fn wants(&mut self, _: u32) -> bool {
        true
    }

    fn record(&mut self, key: u32, values: Vec<Value>) {
        self.push((key, values));
    }
}

impl Program {
    /// For each function, whether calling it may reach a probe.
    pub fn probing(&self) -> Vec<bool> {
        let mut callers = vec![Vec::new(); self.functions.len()];
        let mut pending = Vec::new();
        for (caller, function) in self.functions.iter().enumerate() {
            function.body.for_each_stmt(&mut |stmt| match stmt.op {
                Op::Probe { .. } => pending.push(caller),
                Op::Call { function, .. } => callers[function.0 as usize].push(caller),
                _ => {}
            });
        }
        let mut probing = vec![false; self.functions.len()];
        while let Some(function) = pending.pop() {
            probing[function] = true;
            pending.append(&mut callers[function]);
        }
        probing
    }
}
