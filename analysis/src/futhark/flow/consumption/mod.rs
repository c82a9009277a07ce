//! Consumption and aliasing: nothing that an update or a `*` parameter has consumed is used again.
//!
//! One walk, in the order of evaluation, gives each expression a [`Value`]. This file has the
//! variables, and what it means to use or consume one.

mod expressions;
mod functions;
mod graph;
mod loops;
mod problem;
mod report;
mod value;

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use crate::futhark::hir::{BindingId, DefId, ExprId, Pat, PatId, TypeArg, TypeExpr};
use crate::futhark::modules::Global;
use crate::futhark::ty::{Unique, tuple_field};
use crate::{Db, Diagnostic};
use graph::{Aliases, Consumption, Graph, Set, Source};
use problem::{Boundary, Obstacle, Problem, Trace, User};
use value::Value;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Outcome {
    pub unique: Unique,
    pub consumed: FxHashSet<BindingId>,
    problems: Vec<Problem>,
}

pub(super) fn check(cx: Context<'_>) -> Vec<Diagnostic> {
    analyse(cx.db, cx.def).problems.iter().map(|problem| report::render(cx, problem)).collect()
}

#[salsa::tracked]
pub(super) fn analyse(db: &dyn Db, def: DefId) -> Outcome {
    let cx = Context::new(db, def);
    let mut checker = Checker { cx, state: State::default(), graph: Graph::default() };
    let root = cx.root().filter(|_| !cx.types.is_abandoned());
    let unique = root.map_or(Unique::No, |function| checker.definition(function));
    checker.sizes();
    Outcome { unique, consumed: checker.state.consumed, problems: checker.state.problems }
}

struct Checker<'db> {
    cx: Context<'db>,
    graph: Graph,
    state: State,
}

#[derive(Default)]
struct State {
    variables: ArenaMap<BindingId, Variable>,
    globals: FxHashMap<Global, Set>,
    /// The variables in scope, innermost last.
    scope: Vec<BindingId>,
    /// The constructs around here that can't consume what is bound outside them, innermost last.
    boundaries: Vec<Boundary>,
    /// Every use of a variable so far, from which captures are read.
    uses: Vec<(BindingId, ExprId)>,
    /// The latest consumption, unless a function or a loop hides it.
    last_consumed: Option<ExprId>,
    /// Every variable that is consumed on some path.
    consumed: FxHashSet<BindingId>,
    /// Consumptions that a problem names already: one mistake gives one message.
    blamed: FxHashSet<ExprId>,
    problems: Vec<Problem>,
}

struct Variable {
    value: Value,
    /// Why it can never be consumed, if it can't.
    obstacle: Option<Obstacle>,
    /// How many boundaries are around its binding.
    depth: usize,
    /// Once it isn't, it only records that the values which alias it alias each other.
    in_scope: bool,
}

/// A variable in a pattern, with its share of the value.
struct Part {
    binding: BindingId,
    value: Value,
    /// The `*`s of its written type, if it has one.
    written: Option<Unique>,
}

impl Checker<'_> {
    /// A size is evaluated wherever its type is needed, so it can't consume anything.
    fn sizes(&mut self) {
        self.state.boundaries.push(Boundary::Size);
        for ty in self.cx.body.types.values() {
            match ty {
                TypeExpr::Array { size: Some(size), .. } => _ = self.expr(*size),
                TypeExpr::Named { args, .. } => args.iter().for_each(|arg| {
                    if let TypeArg::Size(Some(size)) = arg {
                        self.expr(*size);
                    }
                }),
                _ => {}
            }
        }
    }

    fn parts(&mut self, pat: PatId, value: Value) -> Vec<Part> {
        let mut parts = Vec::new();
        self.take_apart(pat, value, None, &mut parts);
        parts
    }

    fn take_apart(
        &mut self,
        pat: PatId,
        mut value: Value,
        written: Option<&Unique>,
        parts: &mut Vec<Part>,
    ) {
        let mut field = |this: &mut Self, name: &str, pat| {
            this.take_apart(
                pat,
                value.take_field(name),
                written.map(|stars| stars.field(name)),
                parts,
            );
        };
        match &self.cx.body[pat] {
            Pat::Missing | Pat::Wildcard | Pat::Literal(_) => {}
            Pat::Tuple(pats) => {
                pats.iter()
                    .enumerate()
                    .for_each(|(index, &pat)| field(self, &tuple_field(index), pat));
            }
            Pat::Record(fields) => fields.iter().for_each(|(name, pat)| field(self, name, *pat)),
            &Pat::Bind(binding) => parts.push(Part { binding, value, written: written.cloned() }),
            Pat::Constructor { payload, .. } => {
                let aliases = value.aliases(&mut self.graph);
                for &pat in payload {
                    self.take_apart(
                        pat,
                        Value::of_type(self.cx.types.pat(pat), aliases),
                        written,
                        parts,
                    );
                }
            }
            &Pat::Ascribe { pat, ty } => {
                let stars = written.filter(|outer| outer.any()).unwrap_or(self.cx.types.unique(ty));
                self.take_apart(pat, value, Some(stars), parts);
            }
        }
    }

    /// The variables of a parameter, whose value aliases nothing that is known here.
    fn parameter_parts(&mut self, pat: PatId) -> Vec<Part> {
        self.parts(pat, Value::of_type(self.cx.types.pat(pat), None))
    }

    fn bind_pattern(&mut self, pat: PatId, value: Value) {
        for part in self.parts(pat, value) {
            self.bind(part.binding, part.value, None);
        }
    }

    /// Binds a variable, each part of which then aliases the variable too.
    fn bind(&mut self, binding: BindingId, value: Value, obstacle: Option<Obstacle>) {
        let own = self.graph.source(Source::Variable(binding));
        let value = value.map(&mut |aliases| Some(self.graph.place(binding, own, aliases)));
        self.declare(binding, value, obstacle);
    }

    fn declare(&mut self, binding: BindingId, value: Value, obstacle: Option<Obstacle>) {
        let depth = self.state.boundaries.len();
        self.state.variables.insert(binding, Variable { value, obstacle, depth, in_scope: true });
        self.state.scope.push(binding);
    }

    fn scoped<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.state.scope.len();
        let result = run(self);
        for binding in self.state.scope.drain(outer..) {
            self.state.variables[binding].in_scope = false;
        }
        result
    }

    /// Runs what may be evaluated any number of times, and so consumes only its own variables.
    fn behind<T>(&mut self, boundary: Boundary, run: impl FnOnce(&mut Self) -> T) -> T {
        let last_consumed = self.state.last_consumed;
        self.state.boundaries.push(boundary);
        let result = self.scoped(run);
        self.state.boundaries.pop();
        self.state.last_consumed = last_consumed;
        result
    }

    /// Whether the source has a name that can be used from here.
    fn is_named(&self, source: Source) -> bool {
        match source {
            Source::Variable(binding) => {
                self.state.variables.get(binding).is_some_and(|v| v.in_scope)
            }
            Source::Global(_) => true,
            Source::Result(_) => false,
        }
    }

    fn use_variable(&mut self, binding: BindingId, at: ExprId) -> Value {
        if self.state.boundaries.first() == Some(&Boundary::Size) {
            let own = self.graph.source(Source::Variable(binding));
            return Value::of_type(self.cx.types.expr(at), Some(own));
        }
        // Sizes and counters are never bound here, and are scalars.
        let Some(variable) = self.state.variables.get(binding) else { return Value::Scalar };
        let value = variable.value.clone();
        self.state.uses.push((binding, at));
        for leaf in value.leaves(&Unique::No) {
            if let Some(consumption) = self.graph.consumption(leaf.aliases) {
                self.blame(consumption, at, leaf.aliases, User::Later);
            }
        }
        value
    }

    /// Consumes the value of the expression at `site`. Says whether that was allowed.
    fn consume(&mut self, aliases: Aliases, site: ExprId) -> bool {
        let Some(through) = aliases else { return true };
        let sources = self.graph.unexcused_sources(aliases);
        let blocked = sources.iter().find_map(|&(set, source)| Some((set, self.obstacle(source)?)));
        if let Some((source, obstacle)) = blocked {
            let trace = self.trace(through, source);
            self.state.problems.push(Problem::NotConsumable { site, trace, obstacle });
            self.graph.excuse(aliases);
            return false;
        }
        if let Some(earlier) = self.graph.consumption(aliases) {
            self.blame(earlier, site, aliases, User::Later);
            self.graph.excuse(aliases);
            return false;
        }
        for (source, what) in sources {
            self.state.consumed.extend(what.variable());
            self.graph.consume(Consumption { source, through, site });
        }
        self.state.last_consumed = Some(site);
        true
    }

    fn obstacle(&self, source: Source) -> Option<Obstacle> {
        let boundaries = &self.state.boundaries;
        match source {
            Source::Result(_) => None,
            Source::Global(_) => Some(Obstacle::Global),
            _ if boundaries.first() == Some(&Boundary::Size) => {
                Some(Obstacle::Outside(Boundary::Size))
            }
            Source::Variable(binding) => {
                let variable = self.state.variables.get(binding).filter(|v| v.in_scope)?;
                let crossed = boundaries.last().filter(|_| variable.depth < boundaries.len());
                crossed.copied().map(Obstacle::Outside).or(variable.obstacle)
            }
        }
    }

    /// Reports a use of `aliases` that overlaps with the consumption of something with a name.
    /// That the results of one call alias each other doesn't count here.
    fn check_unconsumed(&mut self, aliases: Aliases, at: ExprId, user: User) {
        let mut consumptions = self.graph.consumptions(aliases).into_iter();
        let named = consumptions.find(|consumption| {
            self.graph.as_source(consumption.source).is_some_and(|source| self.is_named(source))
        });
        if let Some(consumption) = named {
            self.blame(consumption, at, aliases, user);
        }
    }

    fn blame(&mut self, consumption: Consumption, at: ExprId, aliases: Aliases, user: User) {
        let Consumption { source, through, site } = consumption;
        if let Some(used) = aliases
            && self.state.blamed.insert(site)
        {
            let (used, consumed) = (self.trace(used, source), self.trace(through, source));
            self.state.problems.push(Problem::UseAfterConsume { at, user, used, site, consumed });
        }
    }

    fn trace(&self, from: Set, source: Set) -> Trace {
        let through = self.graph.chain(from, source);
        Trace { through, source: self.graph.as_source(source).expect("only sources are traced") }
    }

    /// A source of the set that has a name here, and isn't one of the `owned` variables.
    fn borrowed(&self, aliases: Aliases, owned: &FxHashSet<BindingId>) -> Option<Set> {
        let is_owned = |source: Source| source.variable().is_some_and(|it| owned.contains(&it));
        let mut sources = self.graph.sources(aliases);
        sources.find(|&(_, source)| self.is_named(source) && !is_owned(source)).map(|(set, _)| set)
    }
}
