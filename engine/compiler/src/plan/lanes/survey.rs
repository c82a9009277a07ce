//! What can be said of a loop's body before lanes are tried.

use rustc_hash::FxHashSet;

use super::{LanePolicy, Loop};
use crate::ir::{Body, FunctionId, Op, Prim, Program, Stmt};
use crate::plan::analysis::adds_floats;
use crate::plan::planner::Planner;
use crate::plan::remarks::{LITTLE_WORK, Reason};
use crate::plan::work::free_vars;

/// Past this many statements, more code costs more to compile than it's likely to save.
const LARGEST_BODY: usize = 4000;
const DEEPEST_BODY: usize = 24;
/// A loop that is sure to do less than this in the whole run isn't worth compiling for vectors.
const SLIGHT_WORK: f64 = 100_000.0;

#[derive(Default)]
pub struct Survey {
    /// With those of the functions that it calls.
    statements: usize,
    pub elementary_functions: usize,
    pub has_sequential_loop: bool,
    has_array_operation: bool,
    /// Whether it adds floats to an accumulator, in an order that depends on its lanes.
    pub is_order_visible: bool,
    /// For each width of 1, 2, 4 and 8 bytes, how much of its work has that width.
    widths: [usize; 4],
    /// How many of its statements are likely only to compute indices and conditions.
    bookkeeping: usize,
    calls: Vec<FunctionId>,
}

impl Survey {
    /// The bytes of the type that most of its work is in. Indices hardly count, as they seldom need vectors.
    pub fn width(&self) -> usize {
        1 << (0..4).max_by_key(|&at| self.widths[at]).unwrap_or(3)
    }

    /// About how many of its operations are on vectors.
    pub fn size(&self) -> usize {
        self.statements - self.bookkeeping * 2 / 3
    }

    fn body(&mut self, program: &Program, body: &Body, depth: usize) -> Result<(), Reason> {
        if depth > DEEPEST_BODY {
            return Err("its body is nested too deeply");
        }
        for stmt in &body.stmts {
            self.statement(program, stmt, depth)?;
            stmt.op.bodies().try_for_each(|body| self.body(program, body, depth + 1))?;
        }
        if self.statements > LARGEST_BODY { Err("its body is too long") } else { Ok(()) }
    }

    fn statement(&mut self, program: &Program, stmt: &Stmt, depth: usize) -> Result<(), Reason> {
        self.statements += 1;
        self.bookkeeping += usize::from(
            stmt.results.iter().all(|it| matches!(it.ty.prim(), Prim::I64 | Prim::Bool)),
        );
        self.is_order_visible |= adds_floats(stmt);
        self.elementary_functions += usize::from(stmt.op.elementary().is_some());
        match &stmt.op {
            Op::Probe { .. } => return Err("it's being traced"),
            Op::Contract { .. } => {
                return Err("it has a matrix product, which has vectors of its own");
            }
            Op::Pack(_) | Op::Unpack { .. } => return Err("it keeps a tape whose length varies"),
            Op::Call { function, .. } if self.calls.contains(function) => {
                return Err("it calls a recursive function");
            }
            Op::Call { function, .. } => {
                self.calls.push(*function);
                self.body(program, &program.function(*function).body, depth + 1)?;
                self.calls.pop();
            }
            Op::Loop { .. } => self.has_sequential_loop = true,
            Op::Build { .. } | Op::Reduce { .. } | Op::Scan { .. } | Op::Scatter { .. } => {
                self.has_array_operation = true;
            }
            op if op.is_arithmetic() || matches!(op, Op::Index { .. }) => {
                let prim = stmt.results[0].ty.prim();
                self.widths[prim.bytes().ilog2() as usize] += match prim {
                    Prim::Bool => 0,
                    Prim::I64 => 1,
                    _ => 4 * stmt.op.cost().min(5),
                };
            }
            _ => {}
        }
        Ok(())
    }
}

impl Planner<'_, '_> {
    pub(super) fn survey(&mut self, it: Loop<'_>) -> Result<Survey, Reason> {
        const NOT_YET: Reason = "it hasn't run for long";
        let (unit, length) = (&self.unit, self.length(it.range));
        let is_first_plan = unit.options.policy == LanePolicy::Pinned;
        if is_first_plan && unit.plan.pinned.is_empty() {
            return Err(NOT_YET);
        }
        if length.is_some_and(|length| length < 2) || self.frequency == 0.0 {
            return Err(LITTLE_WORK);
        }
        let mut survey = Survey::default();
        survey.body(unit.program, it.element, 0)?;
        if is_first_plan && !survey.is_order_visible {
            return Err(NOT_YET);
        }
        if !it.sink.takes_arrays() && it.element.results.iter().any(|it| it.ty().rank() > 0) {
            return Err("it folds or scatters whole arrays");
        }
        let may_be_slight = length
            .map(|it| self.times * it as f64)
            .filter(|&it| it < SLIGHT_WORK && !unit.options.is_eager);
        let has_threads_inside = !self.in_region && survey.has_array_operation;
        if may_be_slight.is_some() || has_threads_inside {
            let work = self.weigh([it.element], &free_vars([it.element]));
            if may_be_slight.is_some_and(|runs| work.is_below(SLIGHT_WORK / runs)) {
                return Err(LITTLE_WORK);
            }
            if has_threads_inside && !work.is_little(crate::machine::Value::word(1)) {
                return Err("its inner loops have the threads");
            }
        }
        Ok(survey)
    }
}

/// The elements of the array operations in a body.
pub fn inner_loops(body: &Body) -> Vec<&Body> {
    let mut elements = Vec::new();
    body.for_each_stmt(&mut |stmt| {
        if let Op::Build { element, .. }
        | Op::Reduce { element, .. }
        | Op::Scan { element, .. }
        | Op::Scatter { element, .. } = &stmt.op
        {
            elements.push(element);
        }
    });
    elements
}

/// Whether a statement may add to an accumulator that the body around it didn't open.
pub fn adds_outside(stmt: &Stmt, is_private: impl Fn(crate::ir::Var) -> bool) -> bool {
    let mut opened = FxHashSet::default();
    let mut adds = false;
    stmt.for_each_stmt(&mut |inner| {
        opened.extend(inner.results.iter().copied().filter(|var| var.ty.is_accumulator()));
        if !matches!(inner.op, Op::Extent { .. }) {
            let accumulators = inner.op.operands().into_iter().filter_map(|atom| atom.as_var());
            adds |= accumulators
                .filter(|var| var.ty.is_accumulator())
                .any(|var| !opened.contains(&var) && !is_private(var));
        }
    });
    adds
}
