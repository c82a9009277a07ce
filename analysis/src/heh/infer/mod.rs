//! Shapes without types, by abstract interpretation.
//!
//! The *survey* visits each expression once, knowing nothing of any parameter, and with each index
//! ranging over its part. What it finds holds on every evaluation, so it's what hover shows, and a
//! fault that it meets is one that the expression can't escape: that is a warning.
//!
//! To learn what a call gives, the survey sends a *trial* into the function, with the arguments in
//! hand. A trial records nothing, runs on a budget, and widens at recursion. If it's sure to fail, the
//! warning goes on the call, as the function may be sound for its other callers.

mod arrays;
mod calls;
mod display;
mod exprs;
mod folds;
mod imaps;
mod number;
#[cfg(test)]
mod tests;
mod uses;
mod value;

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

pub(super) use display::{Printer, UNKNOWN};
pub(super) use uses::Kind;
use uses::Usage;
pub(super) use value::Value;

use super::hir::{BindingId, ExprId, Hir};
use super::{Ordinal, resolve};
use crate::{Db, Diagnostic, File, Span, with_stack};
use calls::Activation;

/// How many expressions the trials for one expression of the survey may visit.
const TRIAL_STEPS: usize = 6000;
/// How many all trials may visit: so many, and so many more for each expression of the file.
const FILE_STEPS: usize = 100_000;
const STEPS_AN_EXPRESSION: usize = 20;

/// What is known of a file.
#[derive(Default)]
pub struct Shapes {
    pub(super) exprs: ArenaMap<ExprId, Value>,
    pub(super) bindings: ArenaMap<BindingId, Value>,
    /// How each parameter is used.
    usages: ArenaMap<BindingId, Usage>,
    /// A few of the arguments that each parameter is given.
    arguments: ArenaMap<BindingId, Vec<Value>>,
    pub(super) warnings: Vec<Diagnostic>,
    /// The one-letter names that terms may hold.
    letters: FxHashSet<SmolStr>,
    /// How many expressions trials have visited.
    pub steps: usize,
}

#[salsa::tracked(no_eq)]
pub fn shapes(db: &dyn Db, file: File) -> Shapes {
    let resolved = resolve(db, file);
    let hir = &resolved.hir;
    let mut interpreter = Interpreter {
        db,
        hir,
        found: Shapes::default(),
        is_trial: false,
        is_dead: false,
        trial_end: 0,
        file_steps: FILE_STEPS + STEPS_AN_EXPRESSION * hir.nodes.len(),
        activations: Vec::new(),
        doubts: 0,
        elements: 0,
        at: resolved.root,
    };
    interpreter.program(resolved.root);
    let mut found = interpreter.found;
    let names = hir.bindings.values().filter(|it| it.name.len() == 1);
    found.letters = names.map(|it| it.name.clone()).collect();
    // Half-written code isn't what its author means.
    let errors = &file.parse(db).errors;
    found.warnings.retain(|warning| {
        let range = resolved.statement_at(warning.span.range.start());
        let first = errors.partition_point(|error| error.range.end() < range.start());
        errors.get(first).is_none_or(|error| error.range.start() > range.end())
    });
    found
}

impl Shapes {
    pub(super) fn arguments_of(&self, parameter: BindingId) -> &[Value] {
        self.arguments.get(parameter).map_or(&[], Vec::as_slice)
    }

    /// For a name that is, or is used as, a scalar of one kind.
    pub(super) fn kind_of(&self, binding: BindingId) -> Option<Kind> {
        let (value, usage) = (&self.bindings[binding], self.usage(binding));
        match value.axes() {
            Some([]) => itertools::Itertools::exactly_one(value.element.kinds()).ok(),
            _ => usage.kind.filter(|_| usage.rank == Some(0)),
        }
    }

    /// Whether an expression may give an array of this shape.
    pub fn admits_shape(&self, expr: ExprId, shape: &[Ordinal]) -> bool {
        self.exprs[expr].axes().is_none_or(|axes| {
            axes.len() == shape.len() && axes.iter().zip(shape).all(|(axis, it)| axis.admits(it))
        })
    }

    /// Whether what an expression gives may hold this ordinal.
    pub fn admits_ordinal(&self, expr: ExprId, ordinal: &Ordinal) -> bool {
        self.exprs[expr].element.ordinal.as_ref().is_some_and(|number| number.admits(ordinal))
    }

    pub fn admits_boolean(&self, expr: ExprId, truth: bool) -> bool {
        self.exprs[expr].element.boolean.is_some_and(|known| known != Some(!truth))
    }
}

/// The names that one body can see.
type Scope = FxHashMap<BindingId, Value>;

type Outcome<T = Value> = Result<T, Failure>;

/// An evaluation that is sure to give nothing.
#[derive(Clone)]
enum Failure {
    Fault(Box<Fault>),
    /// It never ends, or its fault is known elsewhere.
    Silent,
}

#[derive(Clone)]
struct Fault {
    code: &'static str,
    message: String,
    span: Span,
    /// The expression that fails. `span` may be a part of it.
    expr: ExprId,
}

struct Interpreter<'h> {
    db: &'h dyn Db,
    hir: &'h Hir,
    found: Shapes,
    is_trial: bool,
    /// Whether the survey is in code that is known never to run.
    is_dead: bool,
    /// The count of steps at which the trial in hand must give up.
    trial_end: usize,
    file_steps: usize,
    /// The calls that a trial is inside.
    activations: Vec<Activation>,
    /// How many undecided branches and delayed bodies enclose the code in hand.
    doubts: usize,
    /// How many single elements of imaps are being looked at, one for another.
    elements: usize,
    /// The expression in hand.
    at: ExprId,
}

impl Interpreter<'_> {
    fn program(&mut self, root: ExprId) {
        let Ok(result) = self.expr(root, &mut Scope::default()) else { return };
        // A finite result is printed in full.
        if let Err(Failure::Fault(fault)) = self.force(&result)
            && !self.has_warned(&fault)
        {
            self.warn(&fault, fault.expr);
        }
    }

    /// In the survey this never fails: a fault is reported, and its expression may be anything.
    fn expr(&mut self, id: ExprId, scope: &mut Scope) -> Outcome {
        if self.is_trial {
            if self.is_exhausted() {
                return Ok(Value::unknown());
            }
            self.found.steps += 1;
        }
        let outer = std::mem::replace(&mut self.at, id);
        let outcome = with_stack(|| self.form(id, scope));
        self.at = outer;
        if self.is_trial {
            return outcome;
        }
        let value = self.reported(outcome, id).unwrap_or_else(Value::unknown);
        self.found.exprs.insert(id, value.clone());
        Ok(value)
    }

    /// Runs `attempt` as a trial, or as a part of the one in hand.
    fn trial<T>(&mut self, attempt: impl FnOnce(&mut Self) -> T) -> T {
        if self.is_trial {
            return attempt(self);
        }
        self.db.unwind_if_revision_cancelled();
        self.trial_end = self.file_steps.min(self.found.steps + TRIAL_STEPS);
        self.is_trial = true;
        let result = attempt(self);
        self.is_trial = false;
        result
    }

    fn is_exhausted(&self) -> bool {
        self.found.steps >= self.trial_end
    }

    /// Whether to leave the rest of a trial's budget for rougher ways.
    fn is_short_of_steps(&self) -> bool {
        self.is_trial && self.found.steps + TRIAL_STEPS / 2 >= self.trial_end
    }

    /// Looks at code that may or may not run.
    fn doubting<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        self.doubts += 1;
        let result = look(self);
        self.doubts -= 1;
        result
    }

    /// Surveys code that never runs, for hover's sake.
    fn unreached(&mut self, id: ExprId, scope: &mut Scope) {
        if !self.is_trial {
            let was_dead = std::mem::replace(&mut self.is_dead, true);
            self.expr(id, scope).ok();
            self.is_dead = was_dead;
        }
    }

    fn bind(&mut self, scope: &mut Scope, binding: BindingId, value: Value) {
        if !self.is_trial {
            self.found.bindings.insert(binding, value.clone());
        }
        scope.insert(binding, value);
    }

    /// A fault of the expression in hand.
    fn fail<T>(&self, code: &'static str, message: String) -> Outcome<T> {
        self.fail_at(self.hir.span(self.at), code, message)
    }

    fn fail_at<T>(&self, span: Span, code: &'static str, message: String) -> Outcome<T> {
        Err(Failure::Fault(Box::new(Fault { code, message, span, expr: self.at })))
    }

    /// In the survey, a fault becomes a warning about `id`.
    fn reported<T>(&mut self, outcome: Outcome<T>, id: ExprId) -> Option<T> {
        if let Err(Failure::Fault(fault)) = &outcome
            && !self.is_trial
        {
            self.warn(fault, id);
        }
        outcome.ok()
    }

    fn has_warned(&self, fault: &Fault) -> bool {
        self.found.warnings.iter().any(|warning| warning.span == fault.span)
    }

    fn warn(&mut self, fault: &Fault, id: ExprId) {
        if self.is_dead || fault.expr != id && self.has_warned(fault) {
            return;
        }
        let warning = |span| Diagnostic::warning(fault.code, span, &fault.message);
        self.found.warnings.push(match fault.expr == id {
            true => warning(fault.span),
            false => warning(self.hir.span(id)).with_related(fault.span, "it fails here"),
        });
    }

    /// A value as a message names it.
    fn described(&self, value: &Value) -> String {
        Printer::new(self.hir, &self.found).described(value)
    }
}
