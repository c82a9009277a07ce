//! Rewrites a program to a normal form, before differentiation and again after it.
//!
//! A rewritten program gives the same values, but for the rounding of regrouped sums and products.
//! It may skip a failure in work whose result is unused, and adds none.

mod accumulators;
mod additions;
mod branches;
mod contract;
mod fuse;
mod hoist;
mod in_place;
mod inline;
mod nature;
mod pieces;
mod prune;
mod recursion;
mod simplify;
mod small;
mod stencils;
mod stripes;
mod sums;
#[cfg(test)]
pub(crate) mod tests;
mod unflatten;

pub(crate) use nature::elementwise;
use std::cell::RefCell;
use std::time::Instant;

pub use fuse::{Fusions, reasons_to_store};
pub(crate) use prune::prune;
use simplify::Invariants;

use crate::ir::{Body, Builder, FunctionId, Op, Program};

/// Each round costs time in proportion to the program, and makes progress all over it. Few programs
/// need half of these; one that needs more is left correct, but less improved.
const ROUNDS: usize = 24;

/// The passes recurse into nested bodies. Pages that they don't reach cost nothing.
const STACK_BYTES: usize = 1 << 28;

pub fn rewrite(program: Program) -> Program {
    rewrite_noting(program, &mut Fusions::default())
}

pub fn rewrite_noting(program: Program, fusions: &mut Fusions) -> Program {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, || {
        let started = Instant::now();
        let mut rewriter = Rewriter { program, invariants: Invariants::default() };
        rewriter.run(fusions);
        tracing::debug!("rewrote to {} statements in {:?}", rewriter.size(), started.elapsed());
        rewriter.program
    })
}

/// Rewrites the body of one function, and tells whether it changed anything.
type Pass<'a> = &'a dyn Fn(&mut Builder, &mut Body) -> bool;

struct Rewriter {
    program: Program,
    invariants: Invariants,
}

impl Rewriter {
    fn run(&mut self, fusions: &mut Fusions) {
        let fusions = RefCell::new(fusions);
        self.prune();
        inline::inline(&mut self.program);
        self.verify("inline");
        let is_differentiable = self.has_derivatives();
        // A pass runs only when those before it have nothing left to do.
        let passes: &[(&str, Pass<'_>)] = &[
            ("hoist checks", &hoist::checks),
            ("hoist work", &hoist::work),
            ("remove accumulators", &accumulators::remove),
            ("fuse", &|builder, body| fuse::fuse(builder, body, &mut fusions.borrow_mut())),
            ("merge", &|_, body| fuse::merge(body, &mut fusions.borrow_mut())),
            ("unflatten", &unflatten::unflatten),
            ("split", &pieces::split),
        ];
        // This runs once, as each block that it leaves is an update of the same kind.
        let mut once = (!is_differentiable).then_some(&in_place::write_through as Pass<'_>);
        for _ in 0..ROUNDS {
            let unsettled = self.simplify();
            let changed = passes.iter().any(|&(name, pass)| self.restructure(name, pass))
                || once.take().is_some_and(|pass| self.restructure("write through", pass))
                || self.restructure("contract", &contract::find)
                || self.straighten(is_differentiable);
            if !changed && !unsettled {
                break;
            }
        }
        if !self.has_derivatives() && self.loop_recursions() {
            self.simplify();
        }
        // These hide reads, in branches and in operators, from the other rules and from derivatives.
        let chain: Pass<'_> =
            &|builder, body| fuse::chain(builder, body, &mut fusions.borrow_mut());
        for (name, pass) in [
            ("gather stencils", &stencils::gather as Pass<'_>),
            ("hoist reads", &hoist::everything),
            ("gather additions", &additions::gather),
            ("chain", chain),
            ("abreast", &|_, body| fuse::abreast(body, &mut fusions.borrow_mut())),
            ("stripes", &stripes::cut),
        ] {
            if !self.has_derivatives() && self.restructure(name, pass) {
                self.simplify();
            }
        }
        if !self.has_derivatives() {
            self.restructure("sink", &|_, body| branches::sink(body));
        }
    }

    fn loop_recursions(&mut self) -> bool {
        let mut functions = (0..).zip(self.program.probing());
        self.apply("loop recursions", |builder, body| {
            let (number, is_probing) = functions.next().expect("there is one for each");
            !is_probing && recursion::to_loop(builder, body, FunctionId(number))
        })
    }

    /// These two repeat code, and so come after all that looks for loops.
    fn straighten(&mut self, is_differentiable: bool) -> bool {
        let invariants = std::mem::take(&mut self.invariants);
        let unroll: Pass<'_> =
            &|builder, body| small::unroll(builder, body, &invariants, is_differentiable);
        let changed =
            self.restructure("unroll", unroll) | self.restructure("thread", &branches::thread);
        self.invariants = invariants;
        changed
    }

    /// Tells whether doing it again may achieve more.
    fn simplify(&mut self) -> bool {
        let (size, known) = (self.size(), self.invariants.len());
        let differentiable = self.has_derivatives();
        let mut invariants = std::mem::take(&mut self.invariants);
        self.apply("simplify", |names, body| {
            simplify::simplify(names, body, &mut invariants, differentiable);
            true
        });
        self.prune();
        let summed =
            self.apply("sum rows", |builder, body| sums::accumulate(builder, body, &invariants));
        let taken_apart = self.apply("take state apart", |builder, body| {
            small::take_apart(builder, body, &invariants)
        });
        self.invariants = invariants;
        summed || taken_apart || self.size() < size || self.invariants.len() > known
    }

    fn prune(&mut self) {
        prune::prune(&mut self.program);
        self.verify("prune");
    }

    /// A pass that moves statements can see a probe, but not one behind a call.
    fn restructure(&mut self, name: &str, pass: Pass<'_>) -> bool {
        let probing = self.program.probing();
        let hides_probe =
            |op: &Op| matches!(op, Op::Call { function, .. } if probing[function.0 as usize]);
        self.apply(name, |builder, body| {
            !nature::contains(body, hides_probe) && pass(builder, body)
        })
    }

    fn apply(&mut self, name: &str, mut pass: impl FnMut(&mut Builder, &mut Body) -> bool) -> bool {
        let Program { functions, main, var_count } = &mut self.program;
        let mut builder = nature::builder_from(*var_count);
        let mut changed = false;
        for function in functions {
            changed |= pass(&mut builder, &mut function.body);
        }
        *var_count = builder.finish(*main).var_count;
        if changed {
            tracing::trace!("applied `{name}`");
            self.verify(name);
        }
        changed
    }

    fn verify(&self, pass: &str) {
        if cfg!(debug_assertions)
            && let Err(error) = crate::ir::verify(&self.program)
        {
            panic!("broken IR after `{pass}`: {error}\n{}", self.program);
        }
    }

    fn size(&self) -> usize {
        self.program.functions.iter().map(|function| nature::size(&function.body)).sum()
    }

    fn has_derivatives(&self) -> bool {
        self.program.functions.iter().any(|function| {
            nature::contains(&function.body, |op| matches!(op, Op::Jvp { .. } | Op::Vjp { .. }))
        })
    }
}
