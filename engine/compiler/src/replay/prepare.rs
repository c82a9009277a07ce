//! Gives every statement that may be watched a place that a path can lead to.
//!
//! - A `while` loop's state ends in its turn and whether it goes on, so its condition is ordinary code.
//! - The operator of a fold, and a function under a derivative, get a copy that runs beside the real
//!   one. Nothing uses its results, so it costs nothing unless something in it is watched.

use super::fragment::with_stack;
use super::path::has_places;
use crate::differentiate::is_finite;
use crate::ir::{Atom, Body, Builder, LoopForm, Op, Program, Stmt, Type, UnaryOp, Var};

pub fn prepare(mut program: Program) -> Program {
    let (mut functions, main) = (std::mem::take(&mut program.functions), program.main);
    let mut b = Builder::extending(program);
    functions.iter_mut().for_each(|function| prepare_body(&mut b, &mut function.body));
    Program { functions, ..b.finish(main) }
}

fn prepare_body(b: &mut Builder, body: &mut Body) {
    b.begin();
    for stmt in std::mem::take(&mut body.stmts) {
        with_stack(|| statement(b, stmt));
    }
    body.stmts = b.end(Vec::new(), Vec::new()).stmts;
}

fn statement(b: &mut Builder, mut stmt: Stmt) {
    if let Op::Jvp { function, at, .. }
    | Op::Vjp { function, at, .. }
    | Op::Custom { function, at, .. } = &stmt.op
    {
        let mut copy = function.clone();
        prepare_body(b, &mut copy);
        let at: Vec<Atom> = at.iter().map(|&atom| b.guarded(atom, &stmt.after)).collect();
        b.inline(&copy, &at);
        stmt.strip_probes();
        return b.push(stmt);
    }
    stmt.op.bodies_mut().for_each(|body| prepare_body(b, body));
    b.site = stmt.site.clone();
    match &mut stmt.op {
        Op::Loop { form: LoopForm::While(_), .. } => while_loop(b, stmt),
        Op::Reduce { .. } | Op::Scan { .. } => fold(b, stmt),
        Op::Scatter { combine: Some(combine), .. } => {
            combine.strip_probes();
            b.push(stmt);
        }
        _ => b.push(stmt),
    }
}

fn while_loop(b: &mut Builder, mut stmt: Stmt) {
    let Op::Loop { start, form: LoopForm::While(condition), body } = &mut stmt.op else { return };
    let guarded: Vec<Atom> = start.iter().map(|&atom| b.guarded(atom, &stmt.after)).collect();
    start.extend([Atom::i64(0), b.inline(condition, &guarded)[0]]);

    let added = b.fresh_all([Type::I64, Type::BOOL]);
    b.begin();
    let next = [b.add(added[0].into(), Atom::i64(1)), b.inline(condition, &body.results)[0]];
    body.stmts.extend(b.end(Vec::new(), Vec::new()).stmts);
    body.params.extend(added);
    body.results.extend(next);

    *condition = b.body(body.result_types(), |_, state| vec![state[state.len() - 1]]);
    stmt.results.extend(b.fresh_all([Type::I64, Type::BOOL]));
    b.push(stmt);
}

fn fold(b: &mut Builder, stmt: Stmt) {
    let (Op::Reduce { combine, .. } | Op::Scan { combine, .. }) = &stmt.op else { return };
    if has_places(combine) {
        in_order(b, &stmt);
        return b.push(stmt);
    }
    // All that can happen in this operator is an overflow, and then the result shows it.
    let is_float = |var: &&Var| matches!(var.ty, Type::Scalar(prim) if prim.is_float());
    let floats: Vec<Var> = stmt.results.iter().filter(is_float).copied().collect();
    let mut plain = stmt.clone();
    b.push(stmt);
    if !floats.is_empty() {
        plain.strip_probes();
        let finite: Vec<Atom> = floats.iter().map(|&var| is_finite(b, var.into())).collect();
        let finite = b.all(finite);
        let condition = b.unary(UnaryOp::Not, finite);
        let then = b.body([], |b, _| {
            in_order(b, &plain);
            Vec::new()
        });
        b.emit(Op::Branch { condition, then, otherwise: Body::default() });
    }
}

/// The same fold as a loop, from left to right.
fn in_order(b: &mut Builder, fold: &Stmt) {
    let (Op::Reduce { extent, element, start, combine, .. }
    | Op::Scan { extent, element, start, combine, .. }) = &fold.op
    else {
        return;
    };
    let body = b.body(start.iter().map(|atom| atom.ty()).chain([Type::I64]), |b, params| {
        let (state, index) = params.split_at(start.len());
        let item = b.inline(element, index);
        b.inline(combine, &[state, &item].concat())
    });
    b.emit_after(
        Op::Loop { start: start.clone(), form: LoopForm::For(*extent), body },
        &fold.after,
    );
}
