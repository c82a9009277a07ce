//! Who is told what a program's probes record, and which functions have any.

use super::{Body, Op, Program, Stmt, Value};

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

impl Body {
    pub fn retain_probes(&mut self, is_kept: &impl Fn(u32) -> bool) {
        self.stmts.retain(|stmt| !matches!(stmt.op, Op::Probe { key, .. } if !is_kept(key)));
        for nested in self.stmts.iter_mut().flat_map(|stmt| stmt.op.bodies_mut()) {
            stacker::maybe_grow(1 << 20, 16 << 20, || nested.retain_probes(is_kept));
        }
    }

    pub fn strip_probes(&mut self) {
        self.retain_probes(&|_| false);
    }
}

impl Stmt {
    /// Removes those inside it.
    pub fn strip_probes(&mut self) {
        self.op.bodies_mut().for_each(Body::strip_probes);
    }
}

impl Program {
    pub fn without_probes(mut self) -> Program {
        self.functions.iter_mut().for_each(|function| function.body.strip_probes());
        self
    }

    /// Whether an array operation may reach a probe, whose order threads would then upset.
    pub fn has_parallel_probe(&self) -> bool {
        let (probing, mut has_one) = (self.probing(), false);
        let mut visit = |stmt: &Stmt| match stmt.op {
            Op::Probe { .. } => has_one = true,
            Op::Call { function, .. } => has_one |= probing[function.0 as usize],
            _ => {}
        };
        for function in self.functions.iter().zip(&probing).filter(|it| *it.1).map(|it| it.0) {
            function.body.for_each_stmt(&mut |stmt| {
                if !matches!(stmt.op, Op::Loop { .. } | Op::Branch { .. }) {
                    stmt.op.bodies().for_each(|body| body.for_each_stmt(&mut visit));
                }
            });
        }
        has_one
    }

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
