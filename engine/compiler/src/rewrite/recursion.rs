//! Makes a loop of a function that calls itself once and gives nothing, as the adjoint of a linear
//! recursion does. Such a call only adds to accumulators, so it may as well come last, and needs no stack.

use std::mem;

use itertools::{Itertools, izip};

use super::nature;
use crate::ir::{Atom, Body, Builder, FunctionId, LoopForm, Op, Stmt, Substitution, Type};

pub fn to_loop(builder: &mut Builder, function: &mut Body, own: FunctionId) -> bool {
    let mut calls = Vec::new();
    function.for_each_stmt(&mut |stmt| match &stmt.op {
        Op::Call { function, args } if *function == own => calls.push((args.clone(), &stmt.site)),
        _ => {}
    });
    let [(args, site)] = &calls[..] else { return false };
    let changes = izip!(&function.params, args).map(|(&it, &arg)| arg != it.into()).collect_vec();
    let state = izip!(&function.params, &changes).filter(|it| *it.1).map(|it| *it.0).collect_vec();
    if !function.results.is_empty()
        || state.iter().any(|param| param.ty.is_accumulator())
        || !can_come_last(function, own)
    {
        return false;
    }
    builder.site = (*site).clone();
    let mut step = Body { stmts: mem::take(&mut function.stmts), ..Body::default() };
    give_arguments(builder, &mut step, own, &changes);
    let types = step.result_types();
    let test = builder.body(types.iter().copied(), |_, state| vec![state[0]]);
    let body = builder.body(types, |builder, params| {
        let mut names: Substitution = izip!(state.iter().copied(), params[1..].to_vec()).collect();
        builder.inline_with(&step, &mut names)
    });
    let start = [Atom::bool(true)].into_iter().chain(state.into_iter().map(Atom::Var)).collect();
    builder.begin();
    builder.emit(Op::Loop { start, form: LoopForm::While(test), body });
    function.stmts = builder.end(Vec::new(), Vec::new()).stmts;
    true
}

fn position_of_call(body: &Body, own: FunctionId) -> Option<usize> {
    let is_own = |op: &Op| matches!(op, Op::Call { function, .. } if *function == own);
    let calls =
        |stmt: &Stmt| is_own(&stmt.op) || stmt.op.bodies().any(|it| nature::contains(it, is_own));
    body.stmts.iter().position(calls)
}

/// Whether only branches surround the call, and nothing after it can fail or end an accumulator.
fn can_come_last(body: &Body, own: FunctionId) -> bool {
    let Some(at) = position_of_call(body, own) else { return true };
    let is_simple = |stmt: &Stmt| !nature::can_fail(&stmt.op) && !matches!(stmt.op, Op::Close(_));
    body.stmts[at + 1..].iter().all(is_simple)
        && match &body.stmts[at].op {
            op @ Op::Branch { .. } => op.bodies().all(|arm| can_come_last(arm, own)),
            op => matches!(op, Op::Call { .. }),
        }
}

/// In place of the call, has the body also give whether to make it, and the arguments that change.
fn give_arguments(
    builder: &mut Builder,
    body: &mut Body,
    own: FunctionId,
    changes: &[bool],
) -> Vec<Type> {
    let at = position_of_call(body, own).expect("the body has the call");
    let Stmt { results, op, after, .. } = &mut body.stmts[at];
    let given = match op {
        Op::Branch { then, otherwise, .. } => {
            let (calling, other) = match position_of_call(then, own) {
                Some(_) => (then, otherwise),
                None => (otherwise, then),
            };
            let types = give_arguments(builder, calling, own, changes);
            builder.begin();
            other.results.extend(types.iter().map(|&ty| builder.placeholder(ty)));
            other.stmts.extend(builder.end(Vec::new(), Vec::new()).stmts);
            let given = builder.fresh_all(types);
            results.extend(&given);
            given.into_iter().map(Atom::Var).collect_vec()
        }
        Op::Call { args, .. } => {
            let args = izip!(mem::take(args), changes).filter(|it| *it.1).map(|it| it.0);
            // The call's checks now guard the choice to go on.
            let (goes_on, after) = (builder.fresh(Type::BOOL), mem::take(after));
            let site = builder.site.clone();
            body.stmts[at] =
                Stmt { results: vec![goes_on], op: Op::Copy(Atom::bool(true)), after, site };
            [goes_on.into()].into_iter().chain(args).collect()
        }
        _ => unreachable!("only branches surround it"),
    };
    body.results.extend(&given);
    given.iter().map(|atom| atom.ty()).collect()
}
