//! Emits statements in order, giving each a site and fresh results of the right types.

use smol_str::SmolStr;

use super::{
    Array, Atom, Axis, BinaryOp, Body, FailureKind, Function, FunctionId, MessagePart, Op, Prim,
    Program, Scalar, Site, Stmt, Substitution, Type, UnaryOp, Var, View,
};

/// Bodies nest by [`Builder::begin`] and [`Builder::end`], a function's inside another's too.
#[derive(Default)]
pub struct Builder {
    /// Given to each statement that's emitted.
    pub site: Site,
    functions: Vec<Function>,
    var_count: u32,
    open: Vec<Vec<Stmt>>,
    inputs: Vec<Var>,
}

impl Builder {
    /// Goes on numbering where `program` stopped, with its functions in place.
    pub fn extending(program: Program) -> Builder {
        Builder { functions: program.functions, var_count: program.var_count, ..Builder::default() }
    }

    /// A value that comes from outside. [`Builder::finish`] adds it to the end of `main`'s parameters.
    pub fn input(&mut self, ty: Type) -> Atom {
        let input = self.fresh(ty);
        self.inputs.push(input);
        input.into()
    }

    pub fn finish(mut self, main: FunctionId) -> Program {
        if !self.inputs.is_empty() {
            self.functions[main.0 as usize].body.params.append(&mut self.inputs);
        }
        Program { functions: self.functions, main, var_count: self.var_count }
    }

    /// Ends the open body, and makes it `main`.
    pub fn into_program(mut self, params: Vec<Var>, results: Vec<Atom>) -> Program {
        let (body, main) = (self.end(params, results), self.declare("main"));
        self.define(main, body);
        self.finish(main)
    }

    /// Reserves a function, so that its own body can call it.
    pub fn declare(&mut self, name: impl Into<SmolStr>) -> FunctionId {
        self.functions.push(Function { name: name.into(), body: Body::default() });
        FunctionId(self.functions.len() as u32 - 1)
    }

    pub fn define(&mut self, function: FunctionId, body: Body) {
        self.functions[function.0 as usize].body = body;
    }

    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }

    pub fn fresh(&mut self, ty: Type) -> Var {
        self.var_count += 1;
        Var { id: self.var_count - 1, ty }
    }

    pub fn fresh_all(&mut self, types: impl IntoIterator<Item = Type>) -> Vec<Var> {
        types.into_iter().map(|ty| self.fresh(ty)).collect()
    }

    /// Sends statements to a new body, until the matching `end`.
    pub fn begin(&mut self) {
        self.open.push(Vec::new());
    }

    pub fn end(&mut self, params: Vec<Var>, results: Vec<Atom>) -> Body {
        Body { params, stmts: self.open.pop().expect("a body is open"), results }
    }

    /// A body with parameters of these types.
    pub fn body(
        &mut self,
        types: impl IntoIterator<Item = Type>,
        emit: impl FnOnce(&mut Builder, &[Atom]) -> Vec<Atom>,
    ) -> Body {
        let params = self.fresh_all(types);
        self.begin();
        let results = emit(self, &params.iter().map(|&var| var.into()).collect::<Vec<_>>());
        self.end(params, results)
    }

    pub fn push(&mut self, stmt: Stmt) {
        self.open.last_mut().expect("a body is open").push(stmt);
    }

    /// Any operation but a call, guarded by these proofs.
    pub fn emit_after(&mut self, op: Op, after: &[Var]) -> Vec<Atom> {
        let types = op.result_types().expect("a call is emitted by `call`");
        self.emit_typed(op, types, after)
    }

    pub fn emit(&mut self, op: Op) -> Vec<Atom> {
        self.emit_after(op, &[])
    }

    /// An operation with one result.
    pub fn value(&mut self, op: Op) -> Atom {
        self.emit(op)[0]
    }

    pub fn value_after(&mut self, op: Op, after: &[Var]) -> Atom {
        self.emit_after(op, after)[0]
    }

    pub fn call(&mut self, function: FunctionId, args: Vec<Atom>, results: Vec<Type>) -> Vec<Atom> {
        self.emit_typed(Op::Call { function, args }, results, &[])
    }

    fn emit_typed(&mut self, op: Op, types: Vec<Type>, after: &[Var]) -> Vec<Atom> {
        let results = self.fresh_all(types);
        let atoms = results.iter().map(|&var| var.into()).collect();
        self.push(Stmt { results, op, after: after.to_vec(), site: self.site.clone() });
        atoms
    }

    /// The one constructor of checks. The proof must reach the `after` of what it guards, or the
    /// check is dead code.
    pub fn assert(&mut self, kind: FailureKind, condition: Atom, message: Vec<MessagePart>) -> Var {
        self.value(Op::Assert { kind, condition, message })
            .as_var()
            .expect("a result is a variable")
    }

    /// A check whose message has one of `values` in place of each `{}`.
    pub fn check(
        &mut self,
        kind: FailureKind,
        condition: Atom,
        template: &str,
        values: &[Atom],
    ) -> Var {
        let texts = template.split("{}").map(|text| MessagePart::Text(text.into()));
        let message =
            itertools::interleave(texts, values.iter().map(|&atom| MessagePart::Value(atom)));
        self.assert(
            kind,
            condition,
            message.filter(|part| *part != MessagePart::Text("".into())).collect(),
        )
    }

    /// The same value, which can be had only once the checks have passed.
    pub fn guarded(&mut self, atom: Atom, after: &[Var]) -> Atom {
        if after.is_empty() { atom } else { self.value_after(Op::Copy(atom), after) }
    }

    /// A float under a name that nothing else has, so that it has a derivative of its own.
    pub fn with_own_name(&mut self, atom: Atom) -> Atom {
        if atom.ty().prim().is_float() { self.value(Op::Copy(atom)) } else { atom }
    }

    /// Emits a copy of a body's statements, applied to `args`, and gives its results.
    pub fn inline(&mut self, body: &Body, args: &[Atom]) -> Vec<Atom> {
        let mut substitution = body.params.iter().copied().zip(args.iter().copied()).collect();
        self.inline_with(body, &mut substitution)
    }

    /// Likewise, where `substitution` binds the parameters. It gains the new name of each result.
    pub fn inline_with(&mut self, body: &Body, substitution: &mut Substitution) -> Vec<Atom> {
        for stmt in &body.stmts {
            let mut stmt = stmt.clone();
            self.rename(&mut stmt, substitution);
            self.push(stmt);
        }
        body.results.iter().map(|atom| atom.substituted(substitution)).collect()
    }

    /// Substitutes in a statement, and gives all that it binds fresh names.
    pub fn rename(&mut self, stmt: &mut Stmt, substitution: &mut Substitution) {
        stmt.op.for_each_operand_mut(|atom| *atom = atom.substituted(substitution));
        for proof in &mut stmt.after {
            *proof = Atom::Var(*proof).substituted(substitution).as_var().unwrap_or(*proof);
        }
        for body in stmt.op.bodies_mut() {
            self.rebind(&mut body.params, substitution);
            body.stmts.iter_mut().for_each(|stmt| self.rename(stmt, substitution));
            body.results.iter_mut().for_each(|atom| *atom = atom.substituted(substitution));
        }
        self.rebind(&mut stmt.results, substitution);
    }

    fn rebind(&mut self, vars: &mut [Var], substitution: &mut Substitution) {
        for var in vars {
            let fresh = self.fresh(var.ty);
            substitution.insert(std::mem::replace(var, fresh), fresh.into());
        }
    }
}

/// Shorthands. Those for scalars fold constants, so that lowering can see static sizes. An
/// operation that makes an infinity or a NaN stays, so that a search for its origin can find it.
impl Builder {
    pub fn unary(&mut self, op: UnaryOp, a: Atom) -> Atom {
        match a {
            Atom::Const(a) if !leaves_range(&[a], op.apply(a)) => op.apply(a).into(),
            _ => self.value(Op::Unary(op, a)),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: Atom, b: Atom) -> Atom {
        match (a, b) {
            (Atom::Const(a), Atom::Const(b)) if !leaves_range(&[a, b], op.apply(a, b)) => {
                op.apply(a, b).into()
            }
            _ => self.value(Op::Binary(op, a, b)),
        }
    }

    pub fn add(&mut self, a: Atom, b: Atom) -> Atom {
        self.binary(BinaryOp::Add, a, b)
    }

    pub fn sub(&mut self, a: Atom, b: Atom) -> Atom {
        self.binary(BinaryOp::Sub, a, b)
    }

    pub fn mul(&mut self, a: Atom, b: Atom) -> Atom {
        self.binary(BinaryOp::Mul, a, b)
    }

    /// Whether all of these hold.
    pub fn all(&mut self, conditions: impl IntoIterator<Item = Atom>) -> Atom {
        conditions
            .into_iter()
            .reduce(|a, b| self.binary(BinaryOp::And, a, b))
            .unwrap_or(Atom::bool(true))
    }

    /// `0 <= index && index < extent`.
    pub fn in_bounds(&mut self, index: Atom, extent: Atom) -> Atom {
        let above = self.binary(BinaryOp::Le, Atom::i64(0), index);
        let below = self.binary(BinaryOp::Lt, index, extent);
        self.all([above, below])
    }

    /// The sum of two lengths, and whether it is exact.
    pub fn add_lengths(&mut self, a: Atom, b: Atom) -> (Atom, Atom) {
        let sum = self.add(a, b);
        (sum, self.binary(BinaryOp::Le, Atom::i64(0), sum))
    }

    /// The product of two lengths, and whether it is exact.
    pub fn multiply_lengths(&mut self, a: Atom, b: Atom) -> (Atom, Atom) {
        let (product, high) = (self.mul(a, b), self.binary(BinaryOp::MulHigh, a, b));
        let conditions = [
            self.binary(BinaryOp::Eq, high, Atom::i64(0)),
            self.binary(BinaryOp::Le, Atom::i64(0), product),
        ];
        (product, self.all(conditions))
    }

    /// How many whole steps fit between `low` and a `high` that isn't below it, and whether one more
    /// than that is still a length. The step and the distance are unsigned, so neither overflows.
    pub fn steps_between(&mut self, low: Atom, high: Atom, step: Atom) -> (Atom, Atom) {
        let unsigned = [self.sub(high, low), step, Atom::i64(i64::MAX)];
        let [distance, step, limit] = unsigned.map(|atom| self.convert(Prim::U64, atom));
        let steps = self.binary(BinaryOp::Quot, distance, step);
        (self.convert(Prim::I64, steps), self.binary(BinaryOp::Lt, steps, limit))
    }

    pub fn convert(&mut self, to: Prim, a: Atom) -> Atom {
        match a {
            _ if a.ty().prim() == to => a,
            Atom::Const(a) if !leaves_range(&[a], a.convert(to)) => a.convert(to).into(),
            _ => self.value(Op::Convert(to, a)),
        }
    }

    pub fn select(&mut self, condition: Atom, then: Atom, otherwise: Atom) -> Atom {
        match condition {
            Atom::Const(condition) if condition.to_bool() => then,
            Atom::Const(_) => otherwise,
            _ => self.value(Op::Select(condition, then, otherwise)),
        }
    }

    pub fn extent(&mut self, array: Atom, axis: usize) -> Atom {
        self.value(Op::Extent { array, axis: axis as u8 })
    }

    /// Every extent; none for a scalar.
    pub fn shape(&mut self, atom: Atom) -> Vec<Atom> {
        (0..atom.ty().rank()).map(|axis| self.extent(atom, axis)).collect()
    }

    /// An unchecked read.
    pub fn index(&mut self, array: Atom, indices: &[Atom]) -> Atom {
        if indices.is_empty() {
            array
        } else {
            self.value(Op::Index { array, indices: indices.to_vec() })
        }
    }

    /// The array whose axis `k` is the source's axis `order[k]`.
    pub fn permute(&mut self, array: Atom, order: &[usize]) -> Atom {
        let axes = order.iter().map(|&axis| Axis::along(axis, self.extent(array, axis))).collect();
        self.value(Op::View { array, view: View::from_start(order.len(), axes) })
    }

    /// An array for each scalar or array that `element` gives. `shapes` holds their extents.
    pub fn build(
        &mut self,
        extent: Atom,
        shapes: Vec<Vec<Atom>>,
        element: impl FnOnce(&mut Builder, Atom) -> Vec<Atom>,
    ) -> Vec<Atom> {
        let element = self.body([Type::I64], |b, index| element(b, index[0]));
        self.emit(Op::Build { extent, shapes, element })
    }

    /// One array of any rank from the scalar at each index; for an empty shape, that scalar.
    pub fn tabulate(
        &mut self,
        shape: &[Atom],
        element: &mut dyn FnMut(&mut Builder, &[Atom]) -> Atom,
    ) -> Atom {
        let Some((&extent, inner)) = shape.split_first() else { return element(self, &[]) };
        self.build(extent, vec![inner.to_vec()], |b, i| {
            vec![b.tabulate(inner, &mut |b, rest| element(b, &[&[i], rest].concat()))]
        })[0]
    }

    pub fn zeros(&mut self, prim: Prim, shape: &[Atom]) -> Atom {
        self.tabulate(shape, &mut |_, _| Scalar::zero(prim).into())
    }

    /// Zeros that take no room, however many they are.
    pub fn repeated_zero(&mut self, prim: Prim, shape: &[Atom]) -> Atom {
        let zero = Scalar::zero(prim);
        if shape.is_empty() || shape.contains(&Atom::i64(0)) {
            return self.zeros(prim, shape);
        }
        let array = self.value(Op::Constant(Array::from_scalars(prim, vec![1], [zero])));
        let axes = shape.iter().map(|&extent| Axis::repeat(extent)).collect();
        self.value(Op::View { array, view: View::from_start(1, axes) })
    }

    /// Some value of this type, for code that won't look at it.
    pub fn placeholder(&mut self, ty: Type) -> Atom {
        match ty {
            Type::Box => self.value(Op::Pack(Vec::new())),
            _ => self.zeros(ty.prim(), &vec![Atom::i64(0); ty.rank()]),
        }
    }

    pub fn zeros_like(&mut self, atom: Atom) -> Atom {
        let shape = self.shape(atom);
        self.zeros(atom.ty().prim(), &shape)
    }
}

/// Whether finite operands gave an infinity, or operands that are numbers gave a NaN.
fn leaves_range(operands: &[Scalar], result: Scalar) -> bool {
    let (mut operands, result) = (operands.iter().map(|it| it.to_f64()), result.to_f64());
    if result.is_nan() {
        !operands.any(f64::is_nan)
    } else {
        result.is_infinite() && operands.all(f64::is_finite)
    }
}

impl Op {
    /// The types of its results, which only for a call depend on anything else.
    pub fn result_types(&self) -> Option<Vec<Type>> {
        let of = |atoms: &[Atom]| atoms.iter().map(|atom| atom.ty()).collect::<Vec<_>>();
        let stacked = |types: Vec<Type>| types.into_iter().map(Type::stacked).collect();
        Some(match self {
            Op::Call { .. } => return None,
            Op::Accumulate { .. } | Op::Probe { .. } => Vec::new(),
            Op::Pack(_) => vec![Type::Box],
            Op::Unpack { types, .. } => types.clone(),
            Op::Binary(op, ..) if op.is_comparison() => vec![Type::BOOL],
            Op::Copy(a)
            | Op::Opaque(a)
            | Op::Stripmine { control: a, .. }
            | Op::Unary(_, a)
            | Op::Binary(_, a, _)
            | Op::Fma(a, ..)
            | Op::Select(_, a, _)
            | Op::Update { array: a, .. }
            | Op::UpdateView { array: a, .. }
            | Op::Contract { left: a, .. } => vec![a.ty()],
            Op::Convert(prim, _) | Op::Bitcast(prim, _) => vec![Type::Scalar(*prim)],
            Op::Assert { .. } => vec![Type::Proof],
            Op::Extent { .. } => vec![Type::I64],
            Op::Index { array, indices } => {
                vec![array.ty().with_rank(array.ty().rank().saturating_sub(indices.len()))]
            }
            Op::View { array, view } => vec![array.ty().with_rank(view.axes.len())],
            Op::Flatten(array) => vec![array.ty().with_rank(array.ty().rank().saturating_sub(1))],
            Op::Constant(array) => vec![array.ty()],
            Op::Literal(items) => items.iter().take(1).map(|item| item.ty().stacked()).collect(),
            Op::Concat(arrays) => arrays.iter().take(1).map(|array| array.ty()).collect(),
            Op::Build { element, .. } => stacked(element.result_types()),
            Op::Scan { start, .. } => stacked(of(start)),
            Op::Reduce { start, .. }
            | Op::Loop { start, .. }
            | Op::Scatter { targets: start, .. } => of(start),
            Op::Branch { then, .. } => then.result_types(),
            Op::Open(array) => vec![Type::Accumulator(array.ty().prim(), array.ty().rank() as u8)],
            Op::Close(accumulator) => {
                vec![Type::new(accumulator.ty().prim(), accumulator.ty().rank())]
            }
            Op::Jvp { function, .. } => function.result_types().repeat(2),
            Op::Vjp { function, at, .. } => [function.result_types(), of(at)].concat(),
            Op::Custom { function, saved, .. } => {
                function.result_types().into_iter().skip(*saved).collect()
            }
        })
    }
}
