//! Differentiation, from IR to IR. It removes `jvp` and `vjp`, innermost first, and its output is
//! ordinary IR, which can be rewritten and differentiated again.

mod activity;
mod forward;
mod reverse;
mod slopes;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

use crate::ir::{Atom, Body, Builder, Failure, FunctionId, Op, Program, Stmt, Var};

/// Whether `differentiate` has anything to do.
pub fn has_derivatives(program: &Program) -> bool {
    let mut found = false;
    for function in &program.functions {
        function.body.for_each_stmt(&mut |stmt| {
            found |= matches!(stmt.op, Op::Jvp { .. } | Op::Vjp { .. } | Op::Custom { .. });
        });
    }
    found
}

/// Fails only on a recursion through its own derivative.
pub fn differentiate(program: Program) -> Result<Program, Failure> {
    let (main, count) = (program.main, program.functions.len());
    let mut pass = Pass {
        builder: Builder::extending(program),
        progress: vec![Progress::Waiting; count],
        derived: FxHashMap::default(),
        failure: None,
    };
    (0..count).for_each(|index| pass.prepare(FunctionId(index as u32)));
    if let Some(failure) = pass.failure {
        return Err(failure);
    }
    let mut program = pass.builder.finish(main);
    program.functions.iter_mut().for_each(|function| open_customs(&mut function.body));
    Ok(program)
}

struct Pass {
    builder: Builder,
    /// For each function of the input. Those that we add hold no derivatives.
    progress: Vec<Progress>,
    derived: FxHashMap<(FunctionId, Derivative), FunctionId>,
    failure: Option<Failure>,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Started,
    Done,
}

/// Which of a function's parameters and results have a derivative.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Derivative {
    Forward { params: Vec<bool>, results: Vec<bool> },
    Reverse { params: Vec<bool>, results: Vec<bool> },
}

impl Pass {
    fn prepare(&mut self, function: FunctionId) {
        let index = function.0 as usize;
        if self.progress.get(index) == Some(&Progress::Waiting) {
            self.progress[index] = Progress::Started;
            let body = self.eliminate(self.builder.function(function).body.clone());
            self.builder.define(function, body);
            self.progress[index] = Progress::Done;
        }
    }

    fn eliminate(&mut self, body: Body) -> Body {
        self.builder.begin();
        for mut stmt in body.stmts {
            for nested in stmt.op.bodies_mut() {
                *nested = self.eliminate(std::mem::take(nested));
            }
            let (Op::Jvp { function, at, tangents: seeds }
            | Op::Vjp { function, at, adjoints: seeds }) = &stmt.op
            else {
                self.builder.push(stmt);
                continue;
            };
            self.builder.site = stmt.site.clone();
            self.builder.begin();
            let [at, seeds] = [at, seeds].map(|atoms| {
                atoms
                    .iter()
                    .map(|&atom| self.builder.guarded(atom, &stmt.after))
                    .collect::<Vec<_>>()
            });
            let results = match stmt.op {
                Op::Jvp { .. } => forward::jvp(self, function, &at, &seeds),
                _ => reverse::vjp(self, function, &at, &seeds),
            };
            // Reverse mode binds a name again wherever it recomputes; inlining makes names unique.
            let derivative = self.builder.end(Vec::new(), results);
            let results = self.builder.inline(&derivative, &[]);
            copies(&stmt, results).for_each(|copy| self.builder.push(copy));
        }
        self.builder.end(body.params, body.results)
    }

    /// A derivative of a function, which `derive` makes from its body the first time it's wanted.
    fn derived(
        &mut self,
        function: FunctionId,
        derivative: Derivative,
        derive: impl FnOnce(&mut Pass, &Body) -> Body,
    ) -> FunctionId {
        let key = (function, derivative);
        if let Some(&known) = self.derived.get(&key) {
            return known;
        }
        let call = self.builder.site.clone();
        self.prepare(function);
        let original = self.builder.function(function).clone();
        let derived = self.builder.declare(format!("d_{}", original.name));
        self.derived.insert(key, derived);
        if self.progress.get(function.0 as usize) == Some(&Progress::Started) {
            let message =
                "this recursion passes through its own derivative, which has no finite order";
            self.failure.get_or_insert_with(|| Failure::new(message, &call));
        } else if self.failure.is_none() {
            let body = derive(self, &original.body);
            let types = body.params.iter().map(|param| param.ty);
            let body = self.builder.body(types, |builder, params| builder.inline(&body, params));
            self.builder.define(derived, body);
        }
        self.builder.site = call;
        derived
    }
}

/// Once no derivative is left, a custom one is just its function.
fn open_customs(body: &mut Body) {
    for mut stmt in std::mem::take(&mut body.stmts) {
        stmt.op.bodies_mut().for_each(open_customs);
        match &stmt.op {
            Op::Custom { function, at, saved, .. } => {
                body.stmts.extend(opened(&stmt, function, at, *saved))
            }
            _ => body.stmts.push(stmt),
        }
    }
}

/// The statements of a `custom` operation's function, in place of the operation.
fn opened(stmt: &Stmt, function: &Body, at: &[Atom], saved: usize) -> Vec<Stmt> {
    let params = function.params.iter().zip(at).map(|(&param, &atom)| copy(stmt, param, atom));
    let results = copies(stmt, function.results[saved..].to_vec());
    params.chain(function.stmts.iter().cloned()).chain(results).collect()
}

/// Statements that bind the results of `stmt` to these values.
fn copies(stmt: &Stmt, values: Vec<Atom>) -> impl Iterator<Item = Stmt> {
    stmt.results.iter().zip(values).map(|(&result, value)| copy(stmt, result, value))
}

fn copy(like: &Stmt, var: Var, value: Atom) -> Stmt {
    Stmt {
        results: vec![var],
        op: Op::Copy(value),
        after: like.after.clone(),
        site: like.site.clone(),
    }
}

/// Binds variables that already have their names.
fn bind(builder: &mut Builder, vars: &[Var], values: &[Atom]) {
    for (&var, &value) in vars.iter().zip(values) {
        let site = builder.site.clone();
        builder.push(Stmt { results: vec![var], op: Op::Copy(value), after: Vec::new(), site });
    }
}

fn atoms(vars: &[Var]) -> Vec<Atom> {
    vars.iter().map(|&var| var.into()).collect()
}

/// The items at the positions where `mask` is set.
fn chosen<T: Clone>(items: &[T], mask: &[bool]) -> Vec<T> {
    items.iter().zip(mask).filter(|(_, chosen)| **chosen).map(|(item, _)| item.clone()).collect()
}
