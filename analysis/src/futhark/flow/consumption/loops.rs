//! Loops, whose parameters are consuming if the body needs them to be.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::Source;
use super::problem::{Boundary, Obstacle, Problem, User};
use super::{Checker, Part, Value};
use crate::futhark::hir::{BindingId, ExprId, LoopForm, Pat, PatId};
use crate::futhark::ty::{Unique, tuple_field};

impl Checker<'_> {
    pub(super) fn repeat(
        &mut self,
        id: ExprId,
        pat: PatId,
        initial: ExprId,
        form: LoopForm,
        body: ExprId,
    ) -> Value {
        if let LoopForm::For { bound: range, .. } | LoopForm::ForIn { array: range, .. } = form {
            self.expr(range);
        }
        let (next, consumed, first_use) =
            self.behind(Boundary::Loop, |this| this.iteration(pat, form, body));
        let captures = self.captures(first_use);
        let parts = self.parts(pat, next.clone());
        let mut consuming = self.consuming_parameters(&parts, consumed.clone());
        self.check_next_values(&parts, &consuming, body);
        self.forget_idle_stars(&parts, &mut consuming, &consumed);

        let stars = self.loop_stars(pat, &consuming);
        let start = self.operand(initial);
        self.consume_parts(&start, &stars, initial);
        for (at, aliases) in captures {
            self.check_unconsumed(aliases, at, User::LoopBody);
        }
        let shared = Some(self.graph.source(Source::Result(id)));
        let result = start.map(&mut |aliases| self.graph.union([aliases, shared]));
        result.fresh_at(&stars).join(next, &mut self.graph)
    }

    /// Gives the body's value, the variables that it consumes, and where the loop's uses start.
    fn iteration(
        &mut self,
        pat: PatId,
        form: LoopForm,
        body: ExprId,
    ) -> (Value, Vec<BindingId>, usize) {
        for part in self.parameter_parts(pat) {
            let obstacle = part.written.filter(|stars| !stars.any()).map(|_| Obstacle::Parameter);
            self.bind(part.binding, part.value, obstacle);
        }
        let first_use = self.state.uses.len();
        match form {
            LoopForm::For { .. } => {}
            LoopForm::ForIn { pat, .. } => self.parameter_parts(pat).into_iter().for_each(|part| {
                self.bind(part.binding, part.value, Some(Obstacle::Element));
            }),
            LoopForm::While { condition } => {
                _ = self.behind(Boundary::Condition, |this| this.expr(condition))
            }
        }
        let checkpoint = self.graph.checkpoint();
        let next = self.expr(body);
        let consumed = self.graph.roll_back(checkpoint).into_iter();
        let sources = consumed.filter_map(|consumption| self.graph.as_source(consumption.source));
        (next, sources.filter_map(Source::variable).collect(), first_use)
    }

    /// Those written with `*`, those that the body consumes, and those whose value moves into one.
    fn consuming_parameters(
        &mut self,
        parts: &[Part],
        mut pending: Vec<BindingId>,
    ) -> FxHashSet<BindingId> {
        let is_starred = |part: &Part| part.written.as_ref().map(Unique::any);
        pending.extend(
            parts.iter().filter(|part| is_starred(part) == Some(true)).map(|part| part.binding),
        );
        let eligible = parts.iter().filter(|part| is_starred(part) != Some(false));
        let eligible: FxHashMap<_, _> = eligible.map(|part| (part.binding, &part.value)).collect();
        let mut consuming = FxHashSet::default();
        while let Some(binding) = pending.pop() {
            if let Some(next) = eligible.get(&binding).filter(|_| consuming.insert(binding)) {
                let aliases = next.aliases(&mut self.graph);
                let sources = self.graph.sources(aliases);
                pending.extend(sources.filter_map(|(_, source)| source.variable()));
            }
        }
        consuming
    }

    /// The reference takes a second look at a loop that hands on anything named to a consuming
    /// parameter, and then sees no written `*`. Only what is consumed or handed on still counts.
    fn forget_idle_stars(
        &mut self,
        parts: &[Part],
        consuming: &mut FxHashSet<BindingId>,
        consumed: &[BindingId],
    ) {
        let next = parts.iter().filter(|part| consuming.contains(&part.binding));
        let next = next.map(|part| part.value.aliases(&mut self.graph)).collect_vec();
        let next = self.graph.union(next);
        let handed_on: FxHashSet<_> = self.graph.sources(next).map(|it| it.1.variable()).collect();
        if !handed_on.is_empty() {
            let consumed: FxHashSet<_> = consumed.iter().collect();
            consuming.retain(|it| consumed.contains(it) || handed_on.contains(&Some(*it)));
        }
    }

    /// The next iteration consumes some of these values, so nothing else may alias those.
    fn check_next_values(
        &mut self,
        parts: &[Part],
        consuming: &FxHashSet<BindingId>,
        body: ExprId,
    ) {
        let sets = parts
            .iter()
            .map(|part| (part.value.aliases(&mut self.graph), consuming.contains(&part.binding)));
        let sets = sets.collect_vec();
        let escape =
            parts.iter().zip(&sets).filter(|(_, set)| set.1).find_map(|(part, &(aliases, _))| {
                let trace = self.trace(aliases?, self.borrowed(aliases, &FxHashSet::default())?);
                Some(Problem::LoopAliases { body, parameter: part.binding, trace })
            });
        let problem = escape.or_else(|| {
            parts.iter().zip(self.graph.overlaps(&sets)).find_map(|(part, other)| {
                Some(Problem::LoopOverlap {
                    body,
                    parameter: part.binding,
                    other: parts[other?].binding,
                })
            })
        });
        self.state.problems.extend(problem);
    }

    /// Which parts of its initial value the loop consumes.
    fn loop_stars(&self, pat: PatId, consuming: &FxHashSet<BindingId>) -> Unique {
        let inner = |pat: &PatId| self.loop_stars(*pat, consuming);
        match &self.cx.body[pat] {
            Pat::Bind(binding) if consuming.contains(binding) => Unique::All,
            Pat::Tuple(pats) => {
                Unique::of_fields((0..).map(tuple_field).zip(pats.iter().map(inner)))
            }
            Pat::Record(fields) => {
                Unique::of_fields(fields.iter().map(|(name, pat)| (name.clone(), inner(pat))))
            }
            Pat::Constructor { payload, .. } if payload.iter().any(|pat| inner(pat).any()) => {
                Unique::All
            }
            Pat::Ascribe { pat, ty } => match (&self.cx.body[*pat], inner(pat)) {
                (Pat::Bind(_), Unique::All) => self.cx.types.unique(*ty).clone(),
                (_, stars) => stars,
            },
            _ => Unique::No,
        }
    }
}
