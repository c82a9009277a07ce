//! The bodies of the definitions in `intrinsics.fut`, which the rest of the prelude is built on.

use analysis::futhark::hir::{self, Operator};
use compiler::ir::{Atom, Body, Failure, FailureKind, Op, Order, Zeros};

use super::context::{Lowerer, Result};
use super::laws::is_plain;
use super::select::Subscript;
use super::types::Type;
use super::value::Value;

impl Lowerer<'_> {
    pub fn intrinsic(&mut self, function: &hir::Function, args: &[Value]) -> Result<Value> {
        let name = self.code().def.name(self.db).as_str();
        let result = self.type_of(function.body);
        match (name, args, &result) {
            ("build", [Value::Leaf(n), f], Type::Array(_, element)) => self.build(*n, f, element),
            ("tabulate", [Value::Leaf(n), f], Type::Array(_, element)) => {
                let is_length = self.is_length(*n);
                let message = format!("an array can't have {} elements", Failure::detail("{}"));
                let proof = self.require(FailureKind::NegativeSize, is_length, &message, &[*n]);
                let length = self.guard_length(*n, proof.as_slice());
                self.build(length, f, element)
            }
            ("at", [array, Value::Leaf(index)], _) if self.distrusts_sizes => {
                self.select(array, &[Subscript::At(*index)])
            }
            ("at", [array, Value::Leaf(index)], _) => self.element(array, *index),
            ("blank", _, _) => self.blank(&result),
            // An update never changes what another name sees, so there is nothing to copy.
            ("copy", [value], _) => Ok(value.clone()),
            ("opaque", [value], _) => Ok(self.opaque(value)),
            ("zip", [columns], _) => self.zip(columns),
            ("unzip", [rows], _) => self.unzip(rows),
            ("concat", [front, back], _) => self.concat(front, back),
            ("transpose", [matrix], _) => self.transpose(matrix),
            ("flatten", [matrix], _) => self.flatten(matrix),
            ("unflatten", [Value::Leaf(n), Value::Leaf(m), array], _) => {
                self.unflatten(*n, *m, array)
            }
            ("reduce", [op, start, array], _) => self.reduce(op, start, array, Order::Associative),
            ("reduce_comm", [op, start, array], _) => {
                self.reduce(op, start, array, Order::Commutative)
            }
            ("scan", [op, start, array], _) => self.scan(op, start, array),
            ("scatter", [target, places, values], _) => self.scatter(target, places, values, None),
            ("histogram", [target, op, neutral, places, values], _) => {
                let combine = self.combiner(op, neutral)?;
                self.scatter(target, places, values, Some(combine))
            }
            ("merging", [op, run, target], _) => {
                let outer = self.merging.replace((op.clone(), self.as_array(target)?.1.clone()));
                let result = self.apply(run, std::slice::from_ref(target));
                self.merging = outer;
                result
            }
            ("merge", [old, new], _) => self.merge(old, new),
            ("jvp2", [function, at, tangent], _) => {
                let tangent = self.shaped_like(tangent, at);
                self.jvp(function, at, &tangent)
            }
            ("vjp2", [function, at, adjoint], _) => self.vjp(function, at, adjoint),
            ("custom", [function, backward, at], _) => self.custom(function, backward, at),
            (_, [left, right], _)
                if let Some(operator) = Operator::from_name(name)
                    && operator != Operator::ShiftRight =>
            {
                self.operator(operator, left, right)
            }
            (_, _, Type::Leaf(prim)) => {
                let args: Vec<Atom> = args.iter().flat_map(Value::leaves).collect();
                let result = self.scalar_intrinsic(name, &args, *prim);
                result.map(Value::Leaf).ok_or_else(|| self.unexpected("an unknown intrinsic"))
            }
            _ => Err(self.unexpected("an unknown intrinsic")),
        }
    }

    /// A body that applies `function` to parameters with the shapes of `args`.
    fn abstraction(&mut self, function: &Value, args: &[&Value]) -> Result<(Body, Value)> {
        let mut params = Vec::new();
        let args: Vec<Value> =
            args.iter().map(|arg| self.parameter_like(arg, &mut params)).collect();
        self.nested(params, |this| this.apply(function, &args))
    }

    fn combiner(&mut self, op: &Value, like: &Value) -> Result<Body> {
        let (body, result) = self.abstraction(op, &[like, like])?;
        self.giving_like(body, &result, like)
    }

    /// No function can consume what it captures, so a write goes to the innermost accumulator, or else to a copy.
    fn merge(&mut self, old: &Value, new: &Value) -> Result<Value> {
        let is_its_own =
            |(_, elements): &(Value, Value)| Type::of(elements).agrees_with(&Type::of(old));
        let Some((op, elements)) = self.merging.clone().filter(is_its_own) else {
            return Err(
                self.error("cannot-evaluate", "an accumulator is written outside its own stream")
            );
        };
        let message =
            "a value of shape {found} can't go into an accumulator of elements of shape {wanted}";
        let proof = self.require_shape(FailureKind::SizeMismatch, old, &elements, message);
        let operands = [old, new].map(|it| self.guard(it, proof.as_slice()));
        self.apply(&op, &operands)
    }

    /// The extent of an array, and a body that reads its elements, which are `like` this one.
    fn reader(&mut self, array: &Value, like: &Value) -> Result<(Atom, Body)> {
        let (body, element) = self.indexed(|this, index| this.element(array, index))?;
        Ok((self.as_array(array)?.0, self.giving_like(body, &element, like)?))
    }

    fn reduce(&mut self, op: &Value, start: &Value, array: &Value, order: Order) -> Result<Value> {
        let ((extent, element), combine) = (self.reader(array, start)?, self.combiner(op, start)?);
        self.folds.last_is_plain = is_plain(&combine, &start.leaves());
        let leaves =
            self.ir.emit(Op::Reduce { extent, element, start: start.leaves(), combine, order });
        Ok(start.with_leaves(&mut leaves.into_iter()))
    }

    fn scan(&mut self, op: &Value, start: &Value, array: &Value) -> Result<Value> {
        let ((extent, element), combine) = (self.reader(array, start)?, self.combiner(op, start)?);
        self.folds.last_is_plain = is_plain(&combine, &start.leaves());
        let (shape, start, order) = (start, start.leaves(), Order::Associative);
        let leaves = self.ir.emit(Op::Scan { extent, element, start, combine, order });
        let like =
            if self.distrusts_sizes { Value::array(extent, shape.clone()) } else { array.clone() };
        Ok(like.with_leaves(&mut leaves.into_iter()))
    }

    fn scatter(
        &mut self,
        target: &Value,
        places: &Value,
        values: &Value,
        combine: Option<Body>,
    ) -> Result<Value> {
        let writes = self.zip(&Value::tuple([places.clone(), values.clone()]))?;
        let (place, mut part) = (self.as_array(places)?.1, target);
        for _ in place.leaves() {
            part = self.as_array(part)?.1;
        }
        let (extent, element) =
            self.reader(&writes, &Value::tuple([place.clone(), part.clone()]))?;
        let leaves =
            self.ir.emit(Op::Scatter { targets: target.leaves(), extent, element, combine });
        Ok(target.with_leaves(&mut leaves.into_iter()))
    }

    fn jvp(&mut self, function: &Value, at: &Value, tangent: &Value) -> Result<Value> {
        let mut is_outside = self.existing();
        let (function, result) = self.abstraction(function, &[at])?;
        let op = Op::Jvp {
            function,
            at: at.leaves(),
            tangents: tangent.leaves(),
            zeros: Zeros::Numeric,
        };
        let mut leaves = self.ir.emit(op).into_iter();
        let result = self.measure(&result.with_leaves(&mut leaves), &mut is_outside);
        let tangent = result.with_leaves(&mut leaves);
        Ok(Value::tuple([result, tangent]))
    }

    fn vjp(&mut self, function: &Value, at: &Value, adjoint: &Value) -> Result<Value> {
        let (function, result) = self.abstraction(function, &[at])?;
        let function = self.giving_like(function, &result, adjoint)?;
        let op = Op::Vjp {
            function,
            at: at.leaves(),
            adjoints: adjoint.leaves(),
            zeros: Zeros::Numeric,
        };
        let leaves = self.ir.emit(op);
        Ok(Value::tuple([adjoint.clone(), at.clone()]).with_leaves(&mut leaves.into_iter()))
    }

    fn custom(&mut self, function: &Value, backward: &Value, at: &Value) -> Result<Value> {
        let mut is_outside = self.existing();
        let (function, pair) = self.abstraction(function, &[at])?;
        let mut params = Vec::new();
        let given = self.parameter_like(&pair, &mut params);
        let (backward, _) = self.nested(params, |this| {
            let given = this.measure(&given, &mut is_outside);
            this.apply(backward, &[given])
        })?;
        let (saved, result) = (self.field(&pair, "0")?.leaves().len(), self.field(&pair, "1")?);
        let leaves = self.ir.emit(Op::Custom { function, at: at.leaves(), saved, backward });
        Ok(self.measure(&result.with_leaves(&mut leaves.into_iter()), &mut is_outside))
    }
}
