//! Puts functions' bodies in place of their calls, so that the other passes see whole loops.
//!
//! Sizes are counted from the leaves of the call graph before anything is copied. A function is
//! inlined if that adds a bounded amount for each call, so growth is linear, never exponential.

use super::nature::{self, copy};
use crate::ir::{Body, Builder, Function, FunctionId, Op, Program, Site, Stmt, Substitution};

/// A function of up to this many statements is inlined however often it's called.
const SMALL: usize = 60;
/// A larger one, if its further copies come to no more than this.
const GROWTH: usize = 600;
/// Likewise if it deals in small arrays, which a call would have to store, and whose sizes it hides.
const GROWTH_FOR_SMALL_ARRAYS: usize = 2400;
/// Keeps a long chain of calls from becoming as deep a nest of bodies.
const DEEPEST: usize = 64;

/// The functions that were inlined are left empty, for pruning to drop.
pub fn inline(program: &mut Program) {
    let mut plan = Plan::new(program);
    plan.measure(program.main);
    let inlined: Vec<bool> =
        plan.measures.iter().map(|m| matches!(m, Measure::Inlined(_))).collect();
    let mut builder = nature::builder_from(program.var_count);
    let mut inliner =
        Inliner { functions: &program.functions, inlined: &inlined, builder: &mut builder };
    let functions = program.functions.iter().zip(&inlined).map(|(function, &inlined)| {
        let mut body = if inlined { Body::default() } else { function.body.clone() };
        inliner.expand(&mut body, None);
        Function { name: function.name.clone(), body }
    });
    program.functions = functions.collect();
    program.var_count = builder.finish(program.main).var_count;
}

#[derive(Clone, Copy, Default)]
struct Bulk {
    statements: usize,
    depth: usize,
    has_small_arrays: bool,
}

#[derive(Clone, Copy)]
enum Measure {
    Unvisited,
    Visiting,
    /// Every cycle of calls has a function that's kept.
    Kept,
    Inlined(Bulk),
}

struct Plan<'a> {
    program: &'a Program,
    calls: Vec<usize>,
    measures: Vec<Measure>,
}

impl<'a> Plan<'a> {
    fn new(program: &'a Program) -> Self {
        let mut calls = vec![0; program.functions.len()];
        for function in &program.functions {
            function.body.for_each_stmt(&mut |stmt| {
                if let Op::Call { function, .. } = stmt.op {
                    calls[function.0 as usize] += 1;
                }
            });
        }
        Plan { program, measures: vec![Measure::Unvisited; calls.len()], calls }
    }

    /// Decides on a function, and gives what a call of it will add.
    fn measure(&mut self, function: FunctionId) -> Bulk {
        let index = function.0 as usize;
        if let Measure::Unvisited = self.measures[index] {
            self.measures[index] = Measure::Visiting;
            let body = &self.program.function(function).body;
            let bulk = self.bulk(body);
            let mut signature = body.params.iter().map(|it| it.ty).chain(body.result_types());
            let has_small_arrays = bulk.has_small_arrays && signature.any(|ty| ty.rank() > 0);
            let most = if has_small_arrays { GROWTH_FOR_SMALL_ARRAYS } else { GROWTH };
            let growth = bulk.statements * self.calls[index].saturating_sub(1);
            if matches!(self.measures[index], Measure::Visiting)
                && function != self.program.main
                && bulk.depth <= DEEPEST
                && (bulk.statements <= SMALL || growth <= most)
            {
                self.measures[index] = Measure::Inlined(bulk);
            }
        }
        if let Measure::Inlined(bulk) = self.measures[index] {
            return bulk;
        }
        self.measures[index] = Measure::Kept;
        Bulk::default()
    }

    fn bulk(&mut self, body: &Body) -> Bulk {
        let has_small_arrays = body.stmts.iter().any(|stmt| suggests_small_array(&stmt.op));
        let mut total = Bulk { statements: body.stmts.len(), depth: 0, has_small_arrays };
        let mut add = |part: Bulk, nesting| {
            total.statements += part.statements;
            total.depth = total.depth.max(part.depth + nesting);
            total.has_small_arrays |= part.has_small_arrays;
        };
        for stmt in &body.stmts {
            stmt.op.bodies().for_each(|nested| add(self.bulk(nested), 1));
            if let Op::Call { function, .. } = stmt.op {
                add(self.measure(function), 0);
            }
        }
        total
    }
}

/// A list of items, or a loop of a few steps that are counted in the source.
fn suggests_small_array(op: &Op) -> bool {
    let count = nature::counted(op).and_then(|(count, _)| nature::few(count));
    matches!(op, Op::Literal(_)) || count.is_some_and(|count| count > 1)
}

struct Inliner<'a> {
    functions: &'a [Function],
    inlined: &'a [bool],
    builder: &'a mut Builder,
}

impl Inliner<'_> {
    /// `caller` is the site of the call that this body is a copy for.
    fn expand(&mut self, body: &mut Body, caller: Option<&Site>) {
        for stmt in std::mem::take(&mut body.stmts) {
            self.stmt(stmt, caller, &mut body.stmts);
        }
    }

    fn stmt(&mut self, mut stmt: Stmt, caller: Option<&Site>, output: &mut Vec<Stmt>) {
        stmt.op.bodies_mut().for_each(|body| self.expand(body, caller));
        if let Some(caller) = caller {
            stmt.site = stmt.site.inlined_at(caller);
        }
        let (callee, args) = match &stmt.op {
            Op::Call { function, args } if self.inlined[function.0 as usize] => {
                (&self.functions[function.0 as usize].body, args)
            }
            _ => return output.push(stmt),
        };
        // The call's guards pass to its arguments and results, and through them to all between.
        let mut names = Substitution::default();
        for (&param, &arg) in callee.params.iter().zip(args) {
            let fresh = self.builder.fresh(param.ty);
            names.insert(param, fresh.into());
            output.push(copy(&stmt, fresh, arg));
        }
        for mut inner in callee.stmts.iter().cloned() {
            self.builder.rename(&mut inner, &mut names);
            self.stmt(inner, Some(&stmt.site), output);
        }
        let results = stmt.results.iter().zip(&callee.results);
        output.extend(results.map(|(&var, result)| copy(&stmt, var, result.substituted(&names))));
    }
}
