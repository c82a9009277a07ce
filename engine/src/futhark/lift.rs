//! Lambda lifting. While they are lowered, IR functions freely mention top-level constants and
//! whatever their closures captured. This turns each such variable into a parameter.

use compiler::ir::{Atom, Body, Builder, FunctionId, Op, Substitution, Var};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

type Captures = IndexMap<FunctionId, IndexSet<Var>>;

/// Closes the functions, and mends the calls in them and in `roots`.
pub fn lift(ir: &mut Builder, functions: &[FunctionId], roots: &mut [&mut Body]) {
    let captures = captures(ir, functions);
    for root in roots {
        pass_captures(root, &captures);
    }
    for (&function, captured) in captures.iter() {
        let mut body = ir.function(function).body.clone();
        pass_captures(&mut body, &captures);
        let originals = body.params.iter().chain(captured);
        let params = ir.fresh_all(originals.clone().map(|var| var.ty));
        let mut renaming: Substitution =
            originals.copied().zip(params.iter().map(|&param| param.into())).collect();
        ir.begin();
        let results = ir.inline_with(&body, &mut renaming);
        let closed = ir.end(params, results);
        ir.define(function, closed);
    }
}

/// A function needs what it mentions and what its callees need, but for what it binds itself.
fn captures(ir: &Builder, functions: &[FunctionId]) -> Captures {
    let body = |function: FunctionId| &ir.function(function).body;
    let mut captures: Captures = functions.iter().map(|&it| (it, body(it).free_vars())).collect();
    let summaries: Vec<_> = functions.iter().map(|&it| (it, callees_and_bound(body(it)))).collect();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (function, (callees, bound)) in &summaries {
            let needed = callees.iter().flat_map(|callee| &captures[callee]);
            let needed: Vec<Var> = needed.filter(|var| !bound.contains(var)).copied().collect();
            for var in needed {
                has_grown |= captures[function].insert(var);
            }
        }
    }
    captures
}

fn callees_and_bound(body: &Body) -> (IndexSet<FunctionId>, FxHashSet<Var>) {
    let mut callees = IndexSet::new();
    let mut bound: FxHashSet<Var> = body.params.iter().copied().collect();
    body.for_each_stmt(&mut |stmt| {
        bound.extend(stmt.results.iter().chain(stmt.op.bodies().flat_map(|body| &body.params)));
        if let Op::Call { function, .. } = stmt.op {
            callees.insert(function);
        }
    });
    (callees, bound)
}

fn pass_captures(body: &mut Body, captures: &Captures) {
    for stmt in &mut body.stmts {
        if let Op::Call { function, args } = &mut stmt.op {
            args.extend(captures[&*function].iter().map(|&var| Atom::from(var)));
        }
        for nested in stmt.op.bodies_mut() {
            analysis::with_stack(|| pass_captures(nested, captures));
        }
    }
}
