//! The [marks](crate::request::Mark) of an Apple program. As a value is computed when it's first
//! needed, a run stops after an expression, and sees the variables that have been needed so far.

use std::rc::Rc;

use analysis::apple::Visited;
use analysis::apple::hir::{BindingId, Expr, ExprId, Hir, Mode};
use analysis::{Db, Span};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Data, Env, Lazy, Lowerer, Result, Value};
use crate::request::{Frame, Mark, MarkKind, Marking, Shown, Variable, mentions, unshadowed};

pub(super) struct Marker {
    pub marks: Vec<Mark>,
    exprs: FxHashSet<ExprId>,
    /// If there is none, `exprs` are steps.
    selected: Option<Rc<Selected>>,
    /// While a variable is computed only for a mark to show it.
    is_aside: bool,
}

struct Selected {
    visited: Visited,
    condition: String,
}

/// An application that is under way.
pub(super) struct Call {
    expr: ExprId,
    env: Env,
    outer: Option<Rc<Call>>,
}

impl Marker {
    pub fn new(db: &dyn Db, hir: &Hir, marking: Marking) -> Marker {
        let (exprs, selected) = match marking {
            Marking::Steps => (steps(hir), None),
            // Its folds run in order, so they have no laws to keep.
            Marking::Folds => (Default::default(), None),
            Marking::Selection { focus, condition } => {
                let visited = Visited::of(db, focus);
                let condition = condition.map(|it| it.text(db).into()).unwrap_or_default();
                (visited.copies_in(hir).collect(), Some(Rc::new(Selected { visited, condition })))
            }
        };
        Marker { marks: Vec::new(), exprs, selected, is_aside: false }
    }
}

impl Lowerer<'_> {
    pub(super) fn is_marked(&self, expr: ExprId) -> bool {
        self.marker.as_ref().is_some_and(|marker| marker.exprs.contains(&expr))
    }

    /// Gives the calls to go back to afterwards.
    pub(super) fn before_call(&mut self, expr: ExprId, env: Env) -> Option<Rc<Call>> {
        let outer = self.context.calls.clone();
        if self.marker.is_some() {
            self.context.calls = Some(Rc::new(Call { expr, env, outer: outer.clone() }));
        }
        outer
    }

    /// For where a failure may come before the next step.
    pub(super) fn mark_stack(&mut self, expr: ExprId, env: Env) -> Result<()> {
        match self.marker.as_ref().is_some_and(|marker| marker.selected.is_none()) {
            true => self.mark(MarkKind::Stack, expr, env, Shown::default()),
            false => Ok(()),
        }
    }

    pub(super) fn mark_value(&mut self, expr: ExprId, env: Env, value: &Value) -> Result<()> {
        let (Some(marker), Value::Data(data)) = (&self.marker, value) else { return Ok(()) };
        if !marker.exprs.contains(&expr) {
            return Ok(());
        }
        // Like a check, it must not run where its value isn't certain to be needed.
        self.scopes.top().effects.can_fail = true;
        if marker.is_aside {
            return Ok(());
        }
        let mut shown = Shown::default();
        let Some(selected) = marker.selected.clone() else {
            return self.mark(MarkKind::Step, expr, env, shown);
        };
        let value = shown.variable("it", data.layout.clone(), data.atoms());
        let (slots, mut inputs) = (self.slots(env), Vec::new());
        for input in &selected.visited.inputs {
            let is_it = |binding: BindingId| {
                let own = &self.hir.bindings[binding];
                input.as_ref().is_some_and(|it| (it.span, &it.name) == (own.span, &own.name))
            };
            inputs.push(match slots.iter().rfind(|slot| is_it(slot.0)) {
                Some(&slot) => self.shown(slot, true, &mut shown)?,
                None => None,
            });
        }
        self.mark(MarkKind::Visit { value, inputs }, expr, env, shown)
    }

    fn mark(&mut self, kind: MarkKind, expr: ExprId, env: Env, mut shown: Shown) -> Result<()> {
        let (hir, calls) = (self.hir, self.context.calls.clone());
        let selected = self.marker.as_ref().and_then(|marker| marker.selected.clone());
        let calls = std::iter::successors(calls.as_deref(), |call| call.outer.as_deref());
        let places = [(expr, env)].into_iter().chain(calls.map(|call| (call.expr, call.env)));
        let places = places.map(|(expr, env)| (function_around(hir, expr), hir.span(expr), env));
        let mut frames = Vec::new();
        for ((name, whole), at, env) in places.dedup_by(|a, b| a.0 == b.0) {
            let is_visible = |&(binding, _): &(BindingId, Lazy)| {
                let binding = &hir.bindings[binding];
                binding.span.file == at.file && binding.scope.contains_range(at.range)
            };
            let slots = self.slots(env).into_iter().filter(is_visible);
            let mut variables = Vec::new();
            for (name, slot) in unshadowed(slots.map(|it| (&*hir.bindings[it.0].name, it))) {
                let is_wanted = selected.as_ref().is_some_and(|it| mentions(&it.condition, name));
                variables.extend(self.shown(slot, is_wanted, &mut shown)?);
            }
            frames.push(Frame { name, whole, at, instance: None, variables });
        }
        if let Some(marker) = &mut self.marker {
            shown.emit(Mark { kind, depth: frames.len(), frames }, &mut marker.marks, &mut self.b);
        }
        Ok(())
    }

    /// Outermost first.
    fn slots(&self, env: Env) -> Vec<(BindingId, Lazy)> {
        let frames = std::iter::successors(Some(env), |&frame| self.frames[frame].parent);
        let slots = frames.flat_map(|frame| &self.frames[frame].slots);
        slots.map(|(&binding, &lazy)| (binding, lazy)).sorted_by_key(|slot| slot.0).collect()
    }

    /// A variable that has been computed, or one that is wanted in any case.
    fn shown(
        &mut self,
        (binding, lazy): (BindingId, Lazy),
        is_wanted: bool,
        shown: &mut Shown,
    ) -> Result<Option<Variable>> {
        let binding = &self.hir.bindings[binding];
        let data = match binding.definition {
            Some((Mode::Polymorphic, _)) => None,
            _ if is_wanted => self.aside(lazy)?,
            _ => self.computed(lazy),
        };
        Ok(data.map(|data| shown.variable(&binding.name, data.layout.clone(), data.atoms())))
    }

    /// If it can fail, the program's own uses don't share this computation of it.
    fn aside(&mut self, lazy: Lazy) -> Result<Option<Data>> {
        let set_aside = |this: &mut Self, is_aside| {
            this.marker.iter_mut().for_each(|marker| marker.is_aside = is_aside);
        };
        set_aside(self, true);
        let (data, closed) = self.try_out(lazy)?;
        set_aside(self, false);
        self.place(closed.stmts, closed.effects, self.scopes.top_level());
        Ok(data)
    }
}

/// The name and the place of the innermost named function around an expression, or else of its file's.
fn function_around(hir: &Hir, expr: ExprId) -> (String, Span) {
    let at = hir.span(expr);
    let functions = hir.bindings.values().filter_map(|binding| {
        let (_, value) = binding.definition?;
        let whole = Span { range: hir.nodes[value].outer, ..hir.span(value) };
        let is_around = whole.file == at.file && whole.range.contains_range(at.range);
        (is_around && matches!(hir.expr(value), Expr::Lambda { .. }))
            .then(|| (binding.name.to_string(), whole))
    });
    functions.min_by_key(|(_, whole)| whole.range.len()).unwrap_or_else(|| {
        let own = hir.nodes.values().filter(|node| node.span.file == at.file);
        let range = own.fold(at.range, |range, node| range.cover(node.outer));
        (String::new(), Span { range, ..at })
    })
}

/// Each binding's value, and each body.
fn steps(hir: &Hir) -> FxHashSet<ExprId> {
    let bodies = hir.nodes.values().filter_map(|node| match node.expr {
        Expr::Lambda { body, .. } | Expr::Block { body, .. } => Some(body),
        _ => None,
    });
    let values = hir.bindings.values().filter_map(|binding| Some(binding.definition?.1));
    let is_step = |&it: &ExprId| !matches!(hir.expr(it), Expr::Lambda { .. } | Expr::Block { .. });
    bodies.chain(values).filter(is_step).collect()
}
