//! Calls, and what a function may return.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::graph::{Aliases, Source};
use super::problem::{Boundary, Obstacle, Problem, User};
use super::value::Promise;
use super::{Checker, Value};
use crate::futhark::hir::{BindingId, ExprId, Function};
use crate::futhark::ty::{Arrow, Unique};
use crate::project::FutharkVersion;

impl<'db> Checker<'db> {
    /// Checks the definition itself, and gives the `*`s that its result could have.
    pub(super) fn definition(&mut self, function: &Function) -> Unique {
        if !function.params.is_empty() {
            return self.function(function);
        }
        self.expr(function.body);
        if let Some(ty) = function.result.filter(|&ty| self.cx.types.unique(ty).any()) {
            self.state.problems.push(Problem::UniqueConstant { ty });
        }
        Unique::No
    }

    pub(super) fn closure(&mut self, function: &Function) -> Value {
        let first_use = self.state.uses.len();
        let promise = Promise { arguments: function.params.len(), unique: self.function(function) };
        let captured: Vec<_> =
            self.captures(first_use).into_iter().map(|(_, aliases)| aliases).collect();
        Value::Function(self.graph.union(captured), Some(promise))
    }

    /// One use, and the aliases, of each variable in scope that has been used since `first_use`.
    pub(super) fn captures(&mut self, first_use: usize) -> Vec<(ExprId, Aliases)> {
        let uses = self.state.uses[first_use..].iter().unique_by(|(binding, _)| binding);
        let uses = uses.map(|&(binding, at)| (&self.state.variables[binding], at));
        let outer = uses.filter(|(variable, _)| variable.in_scope);
        outer.map(|(variable, at)| (at, variable.value.aliases(&mut self.graph))).collect()
    }

    fn function(&mut self, function: &Function) -> Unique {
        let checkpoint = self.graph.checkpoint();
        let unique = self.behind(Boundary::Function, |this| {
            let mut owned = FxHashSet::default();
            for &param in &function.params {
                for part in this.parameter_parts(param) {
                    let is_starred = part.written.is_some_and(|stars| stars.any());
                    owned.extend(is_starred.then_some(part.binding));
                    this.bind(
                        part.binding,
                        part.value,
                        (!is_starred).then_some(Obstacle::Parameter),
                    );
                }
            }
            let result = this.expr(function.body);
            this.check_result(function, &result, &owned)
        });
        self.graph.roll_back(checkpoint);
        unique
    }

    /// Holds the result to its written `*`s, and gives all that it could have. `owned` has the
    /// parameters that the function consumes.
    fn check_result(
        &mut self,
        function: &Function,
        result: &Value,
        owned: &FxHashSet<BindingId>,
    ) -> Unique {
        let (body, written) = (function.body, function.result);
        let leaves = result.leaves(written.map_or(&Unique::No, |ty| self.cx.types.unique(ty)));
        let borrowed = leaves.iter().map(|leaf| self.borrowed(leaf.aliases, owned)).collect_vec();
        let mut data = leaves.iter().zip(&borrowed).filter(|(leaf, _)| !leaf.is_function);
        let fault = data.find_map(|(leaf, borrowed)| {
            let source = self.graph.global(leaf.aliases).or(borrowed.filter(|_| leaf.is_starred))?;
            Some(self.trace(leaf.aliases?, source))
        });
        if let Some(trace) = fault {
            // Futhark 0.25 doesn't hold a `*` against what a local function captures.
            let is_captured = function.params.iter().all(|&it| self.cx.types.pat(it).is_scalars())
                && leaves.iter().all(|leaf| self.graph.global(leaf.aliases).is_none());
            if is_captured && self.cx.def.version(self.cx.db) == FutharkVersion::V0_25 {
                return Unique::No;
            }
            self.state.problems.push(Problem::ResultAliases { body, written, trace });
            // Callers needn't suffer for it too.
            return Unique::All;
        }
        let own = leaves.iter().zip(&borrowed).map(|(leaf, other)| (leaf.aliases, other.is_none()));
        let overlaps = self.graph.overlaps(&own.collect_vec());
        if leaves.iter().zip(&overlaps).any(|(leaf, other)| leaf.is_starred && other.is_some()) {
            self.state.problems.push(Problem::ResultsOverlap { body });
        }
        let mut faults = borrowed.into_iter().zip(overlaps);
        result.stars(&mut || faults.next() == Some((None, None)))
    }

    /// Evaluates the function, then the arguments at the positions in `order`.
    pub(super) fn call(
        &mut self,
        id: ExprId,
        function: ExprId,
        args: &[ExprId],
        order: impl Iterator<Item = usize>,
    ) -> Value {
        let callee = self.expr(function);
        let arrows = self.arrows(function, args.len());
        let mut observed = Vec::new();
        for index in order {
            let (arg, value) = (args[index], self.operand(args[index]));
            if !arrows.get(index).is_some_and(|arrow| arrow.consumes) {
                observed.push((arg, value.aliases(&mut self.graph)));
                continue;
            }
            let live =
                observed.iter().filter(|(_, aliases)| self.graph.consumption(*aliases).is_none());
            let live = live.copied().collect_vec();
            self.consume_parts(&value, &Unique::All, arg);
            for (other, aliases) in live {
                self.check_unconsumed(aliases, other, User::Argument);
            }
        }

        let ty = self.cx.types.expr(id);
        let Some(last) = arrows.get(args.len().wrapping_sub(1)) else {
            return Value::of_type(ty, None);
        };
        let shared = [callee.aliases(&mut self.graph), Some(self.graph.source(Source::Result(id)))];
        let aliases = self.graph.union(observed.into_iter().map(|(_, set)| set).chain(shared));
        let result = Value::of_type(ty, aliases).fresh_at(&last.unique);
        match callee {
            Value::Function(_, Some(promise)) if promise.arguments == args.len() => {
                result.fresh_at(&promise.unique)
            }
            Value::Function(_, Some(Promise { arguments, unique })) if arguments > args.len() => {
                Value::Function(
                    aliases,
                    Some(Promise { arguments: arguments - args.len(), unique }),
                )
            }
            _ => result,
        }
    }

    /// Up to `count` arrows of the function's type. There are fewer only after a type error.
    fn arrows(&self, function: ExprId, count: usize) -> Vec<&'db Arrow> {
        self.cx.types.expr(function).arrows().take(count).collect()
    }

    /// Consumes the parts of an argument that `stars` covers, none of which may alias another part.
    pub(super) fn consume_parts(&mut self, value: &Value, stars: &Unique, site: ExprId) {
        let leaves = value.leaves(stars).into_iter();
        let parts = leaves.map(|leaf| (leaf.aliases, leaf.is_starred)).collect_vec();
        if self.graph.overlaps(&parts).iter().any(Option::is_some) {
            return self.state.problems.push(Problem::SelfAliased { site });
        }
        let consumed = self.graph.union(parts.into_iter().filter(|part| part.1).map(|part| part.0));
        self.consume(consumed, site);
    }
}
