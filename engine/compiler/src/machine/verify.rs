//! Checks types, and that each value is defined once, on every path to its uses.

use super::{Action, Exit, Function, Inst, Module, Op, Type, Value};

pub fn verify(module: &Module) -> Result<(), String> {
    module.functions.iter().enumerate().try_for_each(|(number, function)| {
        verify_function(module, function).map_err(|fault| format!("in f{number}: {fault}"))
    })
}

fn verify_function(module: &Module, function: &Function) -> Result<(), String> {
    let dominators = dominators(function)?;
    let mut homes: Vec<Option<(usize, Type)>> = vec![None; function.value_count as usize];
    for (at, block) in function.blocks.iter().enumerate() {
        let define = |homes: &mut Vec<Option<_>>, value: &Value| {
            match value.number().and_then(|number| homes.get_mut(number)) {
                Some(home @ None) => *home = Some((at, value.ty)),
                _ => return Err(format!("{value} can't be defined in b{at}")),
            }
            Ok(())
        };
        let find = |homes: &Vec<Option<(usize, Type)>>, value: &Value| {
            let Some(number) = value.number() else { return Ok(()) };
            let is_found = homes.get(number).copied().flatten().is_some_and(|(home, ty)| {
                ty == value.ty && common_dominator(&dominators, home, at) == home
            });
            if is_found {
                Ok(())
            } else {
                Err(format!("{value} isn't defined on every path to b{at}"))
            }
        };
        block.params.iter().try_for_each(|param| define(&mut homes, param))?;
        for inst in &block.insts {
            inst.args.iter().try_for_each(|arg| find(&homes, arg))?;
            if !is_well_typed(module, function, inst) {
                return Err(format!("`{inst}` has the wrong types"));
            }
            inst.results.iter().try_for_each(|result| define(&mut homes, result))?;
        }
        block.exit.uses().try_for_each(|value| find(&homes, value))?;
        let fits = match &block.exit {
            Exit::Open => false,
            Exit::Return(values) => types(values) == function.results,
            Exit::Branch(condition, _) => !condition.ty.is_vector() && !condition.ty.is_float(),
            Exit::Jump(_) => true,
        };
        let mut edges = block.exit.edges().iter();
        if !fits || !edges.all(|it| types(&it.args) == types(&function.block(it.block).params)) {
            return Err(format!("b{at} ends with the wrong types: `{}`", block.exit));
        }
    }
    Ok(())
}

fn types(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty).collect()
}

/// The nearest block that every path to each one passes. Every loop has one way in, so one pass does.
fn dominators(function: &Function) -> Result<Vec<usize>, String> {
    let mut found: Vec<Option<usize>> = vec![None; function.blocks.len()];
    let mut dominators = Vec::new();
    for (at, block) in function.blocks.iter().enumerate() {
        let own = if at == 0 { Some(0) } else { found[at] };
        dominators.push(own.ok_or_else(|| format!("no earlier block leads to b{at}"))?);
        for next in block.exit.edges().iter().map(|edge| edge.block.0 as usize) {
            let slot = found.get_mut(next).ok_or_else(|| format!("there is no b{next}"))?;
            if next > at {
                *slot = Some(slot.map_or(at, |other| common_dominator(&dominators, other, at)));
            } else if common_dominator(&dominators, next, at) != next {
                return Err(format!("the loop at b{next} has a second way in"));
            }
        }
    }
    Ok(dominators)
}

fn common_dominator(dominators: &[usize], mut a: usize, mut b: usize) -> usize {
    while a != b {
        if a > b { a = dominators[a] } else { b = dominators[b] }
    }
    a
}

fn is_well_typed(module: &Module, function: &Function, inst: &Inst) -> bool {
    let (args, results) = (types(&inst.args), types(&inst.results));
    let is_constant = |at: usize| inst.args[at].ty == Type::WORD && inst.args[at].known().is_some();
    match (inst.action, &args[..], &results[..]) {
        (Action::Routine(routine), ..) => {
            args == routine.params() && results == routine.result().as_slice()
        }
        (Action::Call(callee), ..) => module.functions.get(callee as usize).is_some_and(|callee| {
            callee.params().eq(args.iter().copied()) && results == callee.results
        }),
        (Action::Op(Op::Store), [Type::WORD, _, _], []) => is_constant(1),
        (Action::Op(Op::Load | Op::LoadInput), [Type::WORD, _], [_]) => is_constant(1),
        (Action::Op(Op::Gather), &[Type::WORD, offsets], &[result]) => {
            offsets == Type::WORD.by(result.count())
        }
        (Action::Op(Op::Slot), [_], [Type::WORD]) => {
            is_constant(0) && (inst.args[0].immediate() as usize) < function.slots.len()
        }
        (Action::Op(Op::Part), &[a, _], &[result]) => {
            let first = inst.args[1].known().unwrap_or(-1) as usize;
            a.lane == result.lane && first.is_multiple_of(result.count()) && first < a.count()
        }
        (Action::Op(op), [_, ..], &[result]) => is_well_typed_operation(op, &args, result),
        _ => false,
    }
}

fn is_well_typed_operation(op: Op, args: &[Type], result: Type) -> bool {
    use Op::*;
    let a = args[0];
    let are = |count: usize| args.len() == count && args.iter().all(|&arg| arg == result);
    let converts = |from_float: bool, to_float: bool| {
        args.len() == 1
            && a.lanes == result.lanes
            && (a.is_float(), result.is_float()) == (from_float, to_float)
    };
    let grows = |from: Type, to: Type| {
        from.width() < to.width() && (!a.is_vector() || 2 * from.width() == to.width())
    };
    match op {
        Add | Sub | Mul | Min | Max | And | Or | Xor => are(2),
        Neg | Abs => are(1),
        Div => are(2) && a.is_float(),
        Fma => are(3) && a.is_float(),
        Sqrt | Floor | Ceil | Trunc | Round => are(1) && a.is_float(),
        UDiv | URem | MulHigh | UMulHigh | UMin | UMax => are(2) && !a.is_float(),
        Not | PopCount | LeadingZeros | TrailingZeros => are(1) && !a.is_float(),
        Shl | Shr | UShr => !a.is_float() && (are(2) || args == [result, result.by(1)]),
        Eq | Ne | Lt | Le => args == [a, a] && result == a.truth(),
        ULt | ULe => args == [a, a] && result == a.truth() && !a.is_float(),
        Select => {
            args == [a, result, result] && (a == result.truth() || a == a.as_integers().by(1))
        }
        Extend => converts(a.is_float(), a.is_float()) && grows(a, result),
        UExtend => converts(false, false) && grows(a, result),
        Narrow => converts(a.is_float(), a.is_float()) && grows(result, a),
        ToFloat | UToFloat => converts(false, true) && a.width() >= 4,
        ToInt | UToInt => converts(true, false) && result.width() >= 4,
        Bitcast => args.len() == 1 && a.as_integers() == result.as_integers(),
        Splat => args == [result.by(1)],
        Pack => args.iter().all(|&arg| arg == a) && result == a.by(a.count() * args.len()),
        Any => args == [a.truth()] && result == Type::BOOL,
        Part | Slot | Load | LoadInput | Gather | Store => false,
    }
}
