//! Differentiation, from IR to IR. It removes `jvp` and `vjp`, innermost first, and its output is
//! ordinary IR, which can be rewritten and differentiated again.

mod activity;
mod blame;
mod flow;
mod forward;
mod products;
mod reverse;
mod slopes;
#[cfg(test)]
mod tests;

pub use blame::{Accused, Direction, Suspect, Watched, operation_name};
pub(crate) use blame::{goes_wrong, is_finite};
pub(crate) use products::is_product;

use crate::ir::{
    Atom, Body, Builder, Failure, FailureKind, FunctionId, LoopForm, Op, Program, Site, Stmt, Type,
    Var, Zeros,
};

/// Each order of derivative multiplies the code. Differentiation may name this many values, and
/// [`GROWTH`] more for each in its input.
const BUDGET: u32 = 400_000;
const GROWTH: u32 = 100;

/// Whether `differentiate` has anything to do.
pub fn has_derivatives(program: &Program) -> bool {
    program.functions.iter().any(|function| {
        contains(&function.body, |op| {
            matches!(op, Op::Jvp { .. } | Op::Vjp { .. } | Op::Custom { .. } | Op::Stripmine { .. })
        })
    })
}

/// Fails on a recursion through its own derivative, and on derivatives that outgrow the budget.
pub fn differentiate(program: Program) -> Result<Program, Failure> {
    Ok(Pass::run(program, None)?.0)
}

struct Pass {
    builder: Builder,
    /// For each function of the input. Those that we add hold no derivatives.
    progress: Vec<Progress>,
    /// Whether a call may reach a probe.
    is_observed: bool,
    /// Present if each derivative is to be watched for results that aren't finite.
    suspects: Option<blame::Suspects>,
    /// Of the derivative in hand.
    zeros: Zeros,
    most_vars: u32,
    failure: Option<Failure>,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Started,
    Done,
}

impl Pass {
    fn new(program: Program, suspects: Option<blame::Suspects>) -> Pass {
        let mut size = 0u32;
        for function in &program.functions {
            function.body.for_each_stmt(&mut |stmt| size += stmt.results.len() as u32);
        }
        Pass {
            progress: vec![Progress::Waiting; program.functions.len()],
            is_observed: program.probing().contains(&true),
            suspects,
            zeros: Zeros::Numeric,
            most_vars: (program.var_count + BUDGET).saturating_add(size.saturating_mul(GROWTH)),
            failure: None,
            builder: Builder::extending(program),
        }
    }

    fn run(
        program: Program,
        suspects: Option<blame::Suspects>,
    ) -> Result<(Program, Option<blame::Suspects>), Failure> {
        with_stack(|| {
            let (main, count) = (program.main, program.functions.len());
            let mut pass = Pass::new(program, suspects);
            (0..count).for_each(|index| pass.prepare(FunctionId(index as u32)));
            if let Some(failure) = pass.failure {
                return Err(failure);
            }
            let mut program = pass.builder.finish(main);
            for function in &mut program.functions {
                open_customs(&mut function.body, &|_| true);
                drop_strip_marks(&mut function.body);
            }
            Ok((program, pass.suspects))
        })
    }

    fn prepare(&mut self, function: FunctionId) {
        let index = function.0 as usize;
        if self.progress.get(index) == Some(&Progress::Waiting) {
            self.progress[index] = Progress::Started;
            let site = self.builder.site.clone();
            let body = self.eliminate(self.builder.function(function).body.clone());
            self.builder.define(function, body);
            self.builder.site = site;
            self.progress[index] = Progress::Done;
        }
    }

    /// The body of a function that is to be differentiated, with its own derivatives removed.
    fn callee(&mut self, function: FunctionId, call: &Site) -> Option<Body> {
        self.prepare(function);
        if self.progress.get(function.0 as usize) == Some(&Progress::Started) {
            let message =
                "this recursion passes through its own derivative, which has no finite order";
            self.failure.get_or_insert_with(|| Failure::new(FailureKind::Limit, message, call));
        }
        self.failure.is_none().then(|| self.builder.function(function).body.clone())
    }

    fn eliminate(&mut self, body: Body) -> Body {
        self.builder.begin();
        for mut stmt in body.stmts {
            for nested in stmt.op.bodies_mut() {
                *nested = deeper(|| self.eliminate(std::mem::take(nested)));
            }
            match self.derivative(&stmt) {
                Some(results) => copies(&stmt, results).for_each(|copy| self.builder.push(copy)),
                None => self.builder.push(stmt),
            }
        }
        self.builder.end(body.params, body.results)
    }

    /// Emits what a `jvp` or `vjp` computes.
    fn derivative(&mut self, stmt: &Stmt) -> Option<Vec<Atom>> {
        let (Op::Jvp { function, at, tangents: seeds, zeros }
        | Op::Vjp { function, at, adjoints: seeds, zeros }) = &stmt.op
        else {
            return None;
        };
        self.builder.site = stmt.site.clone();
        if !self.is_within_budget() {
            return None;
        }
        let [at, seeds] = [at, seeds].map(|atoms| {
            atoms.iter().map(|&atom| self.builder.guarded(atom, &stmt.after)).collect::<Vec<_>>()
        });
        let mode = if matches!(stmt.op, Op::Jvp { .. }) { forward::jvp } else { reverse::vjp };
        let outer = std::mem::replace(&mut self.zeros, *zeros);
        let results = match zeros {
            Zeros::Numeric => mode(self, function, &at, &seeds),
            Zeros::Structural => {
                let params = self.builder.fresh_all(types(&seeds));
                self.builder.begin();
                let results = mode(self, function, &at, &atoms(&params));
                let derivative = self.builder.end(params, results.unwrap_or_default());
                forward::keeping_zeros(self, &derivative, &seeds)
            }
        };
        self.zeros = outer;
        self.builder.site = stmt.site.clone();
        results.filter(|_| self.is_within_budget())
    }

    /// False after any failure.
    fn is_within_budget(&mut self) -> bool {
        if self.failure.is_none() && self.builder.fresh(Type::Proof).id > self.most_vars {
            let message =
                "this derivative needs too much code, as each level of nesting multiplies it";
            self.failure = Some(Failure::new(FailureKind::Limit, message, &self.builder.site));
        }
        self.failure.is_none()
    }

    /// Defines a function by a body whose names are taken already.
    fn define(&mut self, function: FunctionId, body: &Body) {
        let types = body.params.iter().map(|param| param.ty);
        let body = self.builder.body(types, |builder, params| builder.inline(body, params));
        self.builder.define(function, body);
    }

    fn declare_derived(&mut self, role: &str, original: FunctionId) -> FunctionId {
        let name = format!("{role}_{}", self.builder.function(original).name);
        self.builder.declare(name)
    }
}

/// Enough for the IR's own walks, which recurse into nested bodies.
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 27, 1 << 28, work)
}

/// For a step into a nested body or a callee.
fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 25, 1 << 27, work)
}

/// Replaces the chosen custom derivatives by their functions.
fn open_customs(body: &mut Body, is_chosen: &impl Fn(&Stmt) -> bool) {
    for mut stmt in std::mem::take(&mut body.stmts) {
        stmt.op.bodies_mut().for_each(|nested| open_customs(nested, is_chosen));
        match &stmt.op {
            Op::Custom { function, at, saved, .. } if is_chosen(&stmt) => {
                body.stmts.extend(opened(&stmt, function, at, *saved))
            }
            _ => body.stmts.push(stmt),
        }
    }
}

fn drop_strip_marks(body: &mut Body) {
    for stmt in &mut body.stmts {
        stmt.op.bodies_mut().for_each(drop_strip_marks);
        if let Op::Stripmine { control, .. } = stmt.op {
            stmt.op = Op::Copy(control);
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
    restated(like, vec![var], Op::Copy(value))
}

/// Another operation, with the place and the guards of `like`.
fn restated(like: &Stmt, results: Vec<Var>, op: Op) -> Stmt {
    Stmt { results, op, after: like.after.clone(), site: like.site.clone() }
}

/// Emits an operation whose results already have their names.
fn emit_as(builder: &mut Builder, results: Vec<Var>, op: Op) {
    let site = builder.site.clone();
    builder.push(Stmt { results, op, after: Vec::new(), site });
}

fn bind(builder: &mut Builder, vars: &[Var], values: &[Atom]) {
    vars.iter().zip(values).for_each(|(&var, &value)| emit_as(builder, vec![var], Op::Copy(value)));
}

/// Gives a finished body more statements and results.
fn extend(builder: &mut Builder, body: &mut Body, emit: impl FnOnce(&mut Builder) -> Vec<Atom>) {
    builder.begin();
    let results = emit(builder);
    body.stmts.extend(builder.end(Vec::new(), Vec::new()).stmts);
    body.results.extend(results);
}

/// A matrix product as loops. `term` takes the indices of an element of each operand.
fn sum_over_inner_axis(
    builder: &mut Builder,
    product: &Stmt,
    term: &dyn Fn(&mut Builder, [[Atom; 2]; 2]) -> Atom,
) -> Atom {
    let Op::Contract { left, right } = product.op else { unreachable!("the caller matched it") };
    let [rows, inner, columns] = [(left, 0), (left, 1), (right, 1)]
        .map(|(array, axis)| builder.value_after(Op::Extent { array, axis }, &product.after));
    builder.tabulate(&[rows, columns], &mut |builder, at| {
        let element = builder
            .body([Type::I64], |builder, k| vec![term(builder, [[at[0], k[0]], [k[0], at[1]]])]);
        let sum = reverse::summed(builder, inner, element);
        builder.value_after(sum, &product.after)
    })
}

fn contains(body: &Body, test: impl Fn(&Op) -> bool + Copy) -> bool {
    let holds = |op: &Op| test(op) || op.bodies().any(|nested| contains(nested, test));
    body.stmts.iter().any(|stmt| holds(&stmt.op))
}

fn atoms(vars: &[Var]) -> Vec<Atom> {
    vars.iter().map(|&var| var.into()).collect()
}

fn types(atoms: &[Atom]) -> Vec<Type> {
    atoms.iter().map(|atom| atom.ty()).collect()
}

/// An array or an accumulator. A box has a rank too, but no elements.
fn has_axes(ty: Type) -> bool {
    matches!(ty, Type::Array(..) | Type::Accumulator(..))
}

/// The items at the positions where `mask` is set.
fn chosen<T: Clone>(items: &[T], mask: &[bool]) -> Vec<T> {
    items.iter().zip(mask).filter(|(_, chosen)| **chosen).map(|(item, _)| item.clone()).collect()
}

/// Gives a `while` loop a counter, as the last part of its state.
pub fn count_iterations(builder: &mut Builder, stmt: &mut Stmt) {
    let Op::Loop { start, form: LoopForm::While(condition), body } = &mut stmt.op else { return };
    let [tested, index, count] = [(); 3].map(|()| builder.fresh(Type::I64));
    start.push(Atom::i64(0));
    condition.params.push(tested);
    body.params.push(index);
    extend(builder, body, |builder| vec![builder.add(index.into(), Atom::i64(1))]);
    stmt.results.push(count);
}
