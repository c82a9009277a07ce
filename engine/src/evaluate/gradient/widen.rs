//! A copy of a function that computes in `f64` wherever the original has a narrower float.

use compiler::ir::{
    Array, Atom, BinaryOp, Body, Builder, FunctionId, Op, Prim, Substitution, Type, Value, Var,
};
use indexmap::IndexMap;

/// Emits conversions of what the function captures, so that its data stay the same. Nothing if it
/// works on a narrow float's bits.
pub fn widened(builder: &mut Builder, function: &Body) -> Option<Body> {
    let narrow = function.free_vars().into_iter().filter(|var| is_narrow(var.ty.prim()));
    let converted = |var: Var| {
        let shape = builder.shape(var.into());
        let wide = builder.tabulate(&shape, &mut |builder, at| {
            let number = builder.index(var.into(), at);
            builder.convert(Prim::F64, number)
        });
        (var, wide)
    };
    let captured = narrow.map(converted).collect();
    let mut widener = Widener { builder, callees: IndexMap::new() };
    let function = widener.copy(function, captured)?;
    let mut done = 0;
    while let Some((&original, &copy)) = widener.callees.get_index(done) {
        let body = widener.builder.function(original).body.clone();
        let body = widener.copy(&body, Substitution::default())?;
        widener.builder.define(copy, body);
        done += 1;
    }
    Some(function)
}

pub fn widened_value(value: &Value) -> Value {
    let numbers = value.scalars().map(|number| number.convert(Prim::F64));
    Value::from_scalars(Prim::F64, value.shape().to_vec(), numbers)
}

/// The narrowest float that a function computes with, in its own body or in those that it calls.
pub fn coarsest_float(builder: &Builder, function: &Body) -> Prim {
    let (mut coarsest, mut callees) = (Prim::F64, indexmap::IndexSet::new());
    let (mut next, mut done) = (Some(function), 0);
    while let Some(body) = next {
        let mut note = |vars: &[Var]| {
            let floats = vars.iter().map(|var| var.ty.prim()).filter(|prim| prim.is_float());
            coarsest = floats.fold(coarsest, Prim::min);
        };
        note(&body.params);
        body.for_each_stmt(&mut |stmt| {
            note(&stmt.results);
            if let Op::Call { function, .. } = stmt.op {
                callees.insert(function);
            }
        });
        next = callees.get_index(done).map(|&callee| &builder.function(callee).body);
        done += 1;
    }
    coarsest
}

struct Widener<'a> {
    builder: &'a mut Builder,
    /// The copy of each function that is called.
    callees: IndexMap<FunctionId, FunctionId>,
}

impl Widener<'_> {
    fn copy(&mut self, body: &Body, mut names: Substitution) -> Option<Body> {
        let mut copy =
            self.builder.body(body.params.iter().map(|param| param.ty), |builder, params| {
                names.extend(body.params.iter().copied().zip(params.iter().copied()));
                builder.inline_with(body, &mut names)
            });
        self.retype(&mut copy).map(|()| copy)
    }

    fn retype(&mut self, body: &mut Body) -> Option<()> {
        body.params.iter_mut().for_each(|param| widen_type(&mut param.ty));
        body.results.iter_mut().for_each(widen_atom);
        for stmt in &mut body.stmts {
            match &mut stmt.op {
                Op::Bitcast(to, from) if is_narrow(*to) || is_narrow(from.ty().prim()) => {
                    return None;
                }
                Op::Binary(BinaryOp::NextAfter, from, _) if is_narrow(from.ty().prim()) => {
                    return None;
                }
                Op::Convert(to, _) if is_narrow(*to) => *to = Prim::F64,
                Op::Constant(array) if is_narrow(array.prim()) => {
                    let numbers =
                        (0..array.element_count()).map(|at| array.get(at).convert(Prim::F64));
                    *array = Array::from_scalars(Prim::F64, array.shape().to_vec(), numbers);
                }
                Op::Unpack { types, .. } => types.iter_mut().for_each(widen_type),
                Op::Call { function, .. } => {
                    let name = self.builder.function(*function).name.clone();
                    *function = *self
                        .callees
                        .entry(*function)
                        .or_insert_with(|| self.builder.declare(name));
                }
                _ => {}
            }
            stmt.op.for_each_operand_mut(widen_atom);
            stmt.results.iter_mut().for_each(|result| widen_type(&mut result.ty));
            stmt.op
                .bodies_mut()
                .try_for_each(|nested| analysis::with_stack(|| self.retype(nested)))?;
        }
        Some(())
    }
}

fn widen_atom(atom: &mut Atom) {
    match atom {
        Atom::Var(var) => widen_type(&mut var.ty),
        Atom::Const(number) if is_narrow(number.prim()) => *number = number.convert(Prim::F64),
        Atom::Const(_) => {}
    }
}

fn widen_type(ty: &mut Type) {
    if let Type::Scalar(prim) | Type::Array(prim, _) | Type::Accumulator(prim, _) = ty
        && is_narrow(*prim)
    {
        *prim = Prim::F64;
    }
}

fn is_narrow(prim: Prim) -> bool {
    matches!(prim, Prim::F16 | Prim::F32)
}
