//! Checks what every pass may assume of a program: scopes, single binding, types and the scopes of
//! accumulators. Preconditions on values, such as bounds, are the interpreter's to catch.

use rustc_hash::FxHashMap;

use super::{Atom, BinaryOp, Body, LoopForm, Op, Order, Prim, Program, Stmt, Type, Var, View};

/// The error names the function, the statement and the broken rule.
pub fn verify(program: &Program) -> Result<(), String> {
    require(program.functions.len() > program.main.0 as usize, "`main` must exist")?;
    let mut verifier = Verifier {
        program,
        bindings: vec![Binding::Unseen; program.var_count as usize],
        roots: FxHashMap::default(),
    };
    program.functions.iter().try_for_each(|function| {
        verifier.body(&function.body).map_err(|error| format!("in `{}`: {error}", function.name))
    })
}

type Checked = Result<(), String>;

#[derive(Clone, Copy, PartialEq)]
enum Binding {
    Unseen,
    InScope(Type),
    Ended,
}

struct Verifier<'a> {
    program: &'a Program,
    bindings: Vec<Binding>,
    /// For each view of an accumulator, the whole.
    roots: FxHashMap<Var, Var>,
}

impl Verifier<'_> {
    fn bind(&mut self, var: Var) -> Checked {
        require(
            !matches!(var.ty, Type::Array(_, 0) | Type::Accumulator(_, 0)),
            "an array has an axis",
        )?;
        match self.bindings.get_mut(var.id as usize) {
            Some(binding @ Binding::Unseen) => *binding = Binding::InScope(var.ty),
            Some(_) => return Err(format!("{var:?} is bound twice")),
            None => return Err(format!("{var:?} is not below `var_count`")),
        }
        Ok(())
    }

    fn root(&self, var: Var) -> Var {
        self.roots.get(&var).copied().unwrap_or(var)
    }

    fn read(&self, var: Var) -> Checked {
        let visible =
            |var: Var| self.bindings.get(var.id as usize) == Some(&Binding::InScope(var.ty));
        match visible(var) && visible(self.root(var)) {
            true => Ok(()),
            false => Err(format!("{var:?} is out of scope")),
        }
    }

    fn body(&mut self, body: &Body) -> Checked {
        require(
            body.params.iter().all(|param| param.ty != Type::Proof),
            "a proof is no parameter",
        )?;
        body.params.iter().try_for_each(|&param| self.bind(param))?;
        let mut open = Vec::new();
        for stmt in &body.stmts {
            stmt.op.bodies().try_for_each(|body| self.body(body))?;
            self.stmt(stmt, &mut open)
                .map_err(|error| format!("{error}, in {}", describe(stmt)))?;
        }
        require(open.is_empty(), "an accumulator is closed in the body that opened it")?;
        require(
            body.results.iter().all(|&atom| is_value(atom)),
            "a body gives scalars, arrays and boxes",
        )?;
        body.results.iter().filter_map(|atom| atom.as_var()).try_for_each(|var| self.read(var))?;
        for var in body.params.iter().chain(body.stmts.iter().flat_map(|stmt| &stmt.results)) {
            self.bindings[var.id as usize] = Binding::Ended;
        }
        Ok(())
    }

    fn stmt(&mut self, stmt: &Stmt, open: &mut Vec<Var>) -> Checked {
        let mut operands = Vec::new();
        stmt.op.for_each_operand(|atom| operands.extend(atom.as_var()));
        operands.iter().chain(&stmt.after).try_for_each(|&var| self.read(var))?;
        require(stmt.after.iter().all(|var| var.ty == Type::Proof), "a guard is a proof")?;
        require(operands.iter().all(|var| var.ty != Type::Proof), "a proof is no operand")?;
        let accumulator = operands.iter().find(|var| var.ty.is_accumulator());
        require(
            accumulator.is_none() || takes_accumulator(&stmt.op),
            "an accumulator is write-only",
        )?;
        require(!misuses_a_box(&stmt.op), "a box has no elements, and is no element")?;
        require(is_well_typed(&stmt.op), "the operands or bodies have the wrong types")?;
        let results: Vec<Type> = stmt.results.iter().map(|var| var.ty).collect();
        require(self.result_types(&stmt.op)? == results, "the results have the wrong types")?;
        stmt.results.iter().try_for_each(|&var| self.bind(var))?;
        match (&stmt.op, accumulator, stmt.results.first()) {
            (Op::Open(_), _, Some(&opened)) => open.push(opened),
            (Op::Close(_), Some(closed), _) => {
                require(
                    open.contains(closed),
                    "an accumulator is closed by the body that opened it",
                )?;
                open.retain(|var| var != closed);
                self.bindings[closed.id as usize] = Binding::Ended;
            }
            (_, Some(&whole), Some(&part)) if part.ty.is_accumulator() => {
                self.roots.insert(part, self.root(whole));
            }
            _ => {}
        }
        Ok(())
    }

    fn result_types(&self, op: &Op) -> Result<Vec<Type>, String> {
        let Op::Call { function, args } = op else {
            return Ok(op.result_types().unwrap_or_default());
        };
        let callee = self.program.functions.get(function.0 as usize).ok_or("no such function")?;
        require(takes(&callee.body, &types(args)), "the arguments have the wrong types")?;
        Ok(callee.body.result_types())
    }
}

fn require(holds: bool, rule: &str) -> Checked {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

fn describe(stmt: &Stmt) -> String {
    let mut op = stmt.op.clone();
    op.bodies_mut().for_each(|body| body.stmts.clear());
    format!("{:?} = {op:?}", stmt.results)
}

fn takes_accumulator(op: &Op) -> bool {
    match op {
        Op::Index { array, indices } => indices.len() < array.ty().rank(),
        Op::Accumulate { value, .. } => is_value(*value),
        Op::Copy(_) | Op::Extent { .. } | Op::View { .. } | Op::Call { .. } | Op::Close(_) => true,
        _ => false,
    }
}

fn misuses_a_box(op: &Op) -> bool {
    let is_box = |atom: &Atom| atom.ty() == Type::Box;
    let mut takes_one = false;
    op.for_each_operand(|atom| takes_one |= is_box(atom));
    match op {
        Op::Copy(_) | Op::Opaque(_) | Op::Extent { .. } | Op::Pack(_) | Op::Unpack { .. } => false,
        Op::Call { .. } | Op::Loop { .. } | Op::Reduce { order: Order::Sequential, .. } => false,
        Op::Build { element, .. } => element.results.iter().any(is_box),
        _ => takes_one,
    }
}

fn is_well_typed(op: &Op) -> bool {
    match *op {
        Op::Pack(_) | Op::Probe { .. } => true,
        Op::Unpack { packed, .. } => packed.ty() == Type::Box,
        Op::Copy(_) | Op::Opaque(_) | Op::Call { .. } => true,
        Op::Stripmine { control, .. } => is_scalar(control),
        Op::Unary(op, a) => is_scalar(a) && op.accepts(a.ty().prim()),
        Op::Binary(op, a, b) => {
            let right = if op == BinaryOp::Ldexp { Type::Scalar(Prim::I32) } else { a.ty() };
            is_scalar(a) && op.accepts(a.ty().prim()) && b.ty() == right
        }
        Op::Fma(a, b, c) => is_scalar(a) && a.ty().prim().is_float() && alike(&[a, b, c]),
        Op::Convert(_, a) => is_scalar(a),
        Op::Bitcast(to, a) => {
            let from = a.ty().prim();
            is_scalar(a) && from.bits() == to.bits() && from != Prim::Bool && to != Prim::Bool
        }
        Op::Select(condition, a, b) => {
            condition.ty() == Type::BOOL && is_scalar(a) && alike(&[a, b])
        }
        Op::Assert { condition, .. } => {
            let mut all_scalar = true;
            op.for_each_operand(|&atom| all_scalar &= is_scalar(atom));
            all_scalar && condition.ty() == Type::BOOL
        }
        Op::Extent { array, axis } => usize::from(axis) < array.ty().rank(),
        Op::Index { array, ref indices } => !indices.is_empty() && part(array, indices).is_some(),
        Op::View { array, ref view } => is_view_of(view, array),
        Op::Flatten(array) => array.ty().rank() >= 2,
        Op::Constant(ref array) => !array.shape().is_empty(),
        Op::Literal(ref items) => alike(items),
        Op::Concat(ref arrays) => alike(arrays) && !is_scalar(arrays[0]),
        Op::Update { array, ref indices, value } => {
            !is_scalar(array) && part(array, indices) == Some(value.ty())
        }
        Op::UpdateView { array, ref view, value } => {
            is_view_of(view, array) && value.ty() == array.ty().with_rank(view.axes.len())
        }
        Op::Contract { left, right } => {
            matches!(left.ty(), Type::Array(Prim::F32 | Prim::F64, 2)) && alike(&[left, right])
        }
        Op::Open(array) => !is_scalar(array),
        Op::Accumulate { accumulator, ref indices, value } => {
            accumulator.ty().is_accumulator() && part(accumulator, indices) == Some(value.ty())
        }
        Op::Close(accumulator) => accumulator.ty().is_accumulator(),
        _ => has_well_typed_bodies(op),
    }
}

fn has_well_typed_bodies(op: &Op) -> bool {
    let is_indexed =
        |extent: &Atom, element| extent.ty() == Type::I64 && takes(element, &[Type::I64]);
    match op {
        Op::Build { extent, shapes, element } => {
            let ranks = element.results.iter().map(|atom| atom.ty().rank());
            is_indexed(extent, element)
                && ranks.eq(shapes.iter().map(Vec::len))
                && shapes.iter().all(|shape| are_i64(shape))
        }
        Op::Reduce { extent, element, start, combine, order }
        | Op::Scan { extent, element, start, combine, order } => {
            let (state, elements) = (types(start), element.result_types());
            is_indexed(extent, element)
                && (*order <= Order::Sequential || state == elements)
                && maps(combine, &[&state[..], &elements].concat(), &state)
        }
        Op::Scatter { targets, extent, element, combine } => {
            let Some(count) = element.results.len().checked_sub(targets.len()) else {
                return false;
            };
            let (indices, values) = (&element.results[..count], types(&element.results[count..]));
            is_indexed(extent, element)
                && count > 0
                && targets
                    .iter()
                    .zip(&values)
                    .all(|(&target, &ty)| part(target, indices) == Some(ty))
                && combine.iter().all(|combine| maps(combine, &values.repeat(2), &values))
        }
        Op::Branch { condition, then, otherwise } => {
            condition.ty() == Type::BOOL
                && takes(then, &[])
                && maps(otherwise, &[], &then.result_types())
        }
        Op::Loop { start, form: LoopForm::For(count), body } => {
            count.ty() == Type::I64
                && maps(body, &[types(start), vec![Type::I64]].concat(), &types(start))
        }
        Op::Loop { start, form: LoopForm::While(condition), body } => {
            maps(condition, &types(start), &[Type::BOOL])
                && maps(body, &types(start), &types(start))
        }
        Op::Jvp { function, at, tangents, .. } => {
            takes(function, &types(at)) && types(at) == types(tangents)
        }
        Op::Vjp { function, at, adjoints, .. } => maps(function, &types(at), &types(adjoints)),
        Op::Custom { function, at, saved, backward } => {
            takes(function, &types(at))
                && *saved <= function.results.len()
                && maps(backward, &function.result_types(), &types(at))
        }
        _ => unreachable!("{op:?} has no body"),
    }
}

fn is_view_of(view: &View, array: Atom) -> bool {
    let rank = array.ty().rank();
    let is_step =
        |&(source, step): &(u8, Atom)| usize::from(source) < rank && step.ty() == Type::I64;
    rank > 0
        && view.origin.len() == rank
        && are_i64(&view.origin)
        && !view.axes.is_empty()
        && view
            .axes
            .iter()
            .all(|axis| axis.extent.ty() == Type::I64 && axis.steps.iter().all(is_step))
}

/// The type of the values at these indices.
fn part(array: Atom, indices: &[Atom]) -> Option<Type> {
    let rank = array.ty().rank().checked_sub(indices.len())?;
    are_i64(indices).then(|| Type::new(array.ty().prim(), rank))
}

fn takes(body: &Body, params: &[Type]) -> bool {
    body.params.iter().map(|param| &param.ty).eq(params)
}

fn maps(body: &Body, params: &[Type], results: &[Type]) -> bool {
    takes(body, params) && body.result_types() == results
}

fn types(atoms: &[Atom]) -> Vec<Type> {
    atoms.iter().map(|atom| atom.ty()).collect()
}

/// One or more, of one type.
fn alike(atoms: &[Atom]) -> bool {
    atoms.first().is_some_and(|first| atoms.iter().all(|atom| atom.ty() == first.ty()))
}

fn are_i64(atoms: &[Atom]) -> bool {
    atoms.iter().all(|atom| atom.ty() == Type::I64)
}

fn is_scalar(atom: Atom) -> bool {
    matches!(atom.ty(), Type::Scalar(_))
}

fn is_value(atom: Atom) -> bool {
    matches!(atom.ty(), Type::Scalar(_) | Type::Array(..) | Type::Box)
}

#[cfg(test)]
mod tests {
    use super::verify;
    use crate::ir::{Atom, Program, parse};

    fn program(body: &str) -> Program {
        parse(&format!("fn main(n: i64, xs: []f64) {{ {body} }}")).unwrap()
    }

    #[track_caller]
    fn check_rejected(program: &Program, rule: &str) {
        let error = verify(program).unwrap_err();
        assert!(error.contains(rule), "{error}");
    }

    #[test]
    fn operands_and_bodies_must_fit() {
        for body in [
            "add n 1.0",
            "sqrt n",
            "index xs [n, n]",
            "update xs [n] n",
            "view xs [0] [n along 1]",
            "build n { i => xs }",
            "reduce commutative n [0.0] { i => i } { s, x => s }",
            "if true { n } else { xs }",
            "while [n] { s => s } { s => s }",
            "scatter n [xs] { i => i, i }",
        ] {
            check_rejected(&program(body), "wrong types");
        }
    }

    #[test]
    fn accumulators_keep_to_their_scopes() {
        for (body, rule) in [
            ("a = open xs; n", "closed in the body"),
            ("a = open xs; x = index a [0]; close a", "write-only"),
            ("a = open xs; if true { close a } else { xs }", "closed by the body"),
            (
                "a = open xs; v = view a [0] [1]; r = close a; accumulate v [0] 1.0; r",
                "out of scope",
            ),
        ] {
            check_rejected(&program(body), rule);
        }
    }

    #[test]
    fn a_variable_is_bound_once_and_seen_only_in_its_scope() {
        let mut twice = program("add n n");
        let stmts = &mut twice.functions[0].body.stmts;
        stmts.push(stmts[0].clone());
        check_rejected(&twice, "bound twice");

        let mut escaping = program("build n { i => i }");
        let body = &mut escaping.functions[0].body;
        let index = body.stmts[0].op.bodies().next().unwrap().params[0];
        body.results = vec![Atom::Var(index)];
        check_rejected(&escaping, "out of scope");
    }
}
