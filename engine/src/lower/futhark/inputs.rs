//! The values that come from outside a program, and the layout of those that go out.

use analysis::Db;
use analysis::futhark::hir::{self, ExprId};
use analysis::futhark::ty::{Ty, VarId, is_tuple};

use super::context::{Key, Lowerer, Result, Slot};
use super::types::Type;
use super::value::{UNIT, Value, is_sum};
use crate::evaluate::{Argument, Layout};
use crate::ir::{self, Atom};

pub struct Input {
    pub name: String,
    pub ty: Ty,
    /// What the code, or a size in a later input, calls it.
    pub var: Option<VarId>,
}

/// An input for each parameter of a function's type, and the type of its final result.
pub fn parameters(mut ty: &Ty) -> (Vec<Input>, &Ty) {
    let mut inputs = Vec::new();
    while let Ty::Function(arrow) = ty {
        let (name, var) = match &arrow.name {
            Some(var) => (var.name.to_string(), Some(var.id)),
            None => (format!("argument {}", inputs.len() + 1), None),
        };
        inputs.push(Input { name, ty: arrow.param.clone(), var });
        ty = &arrow.result;
    }
    (inputs, ty)
}

impl Input {
    /// The message for a value of another type.
    pub fn complaint(&self, db: &dyn Db) -> String {
        format!("`{}` needs a value of type `{}`", self.name, self.ty.display(db))
    }
}

impl Lowerer<'_> {
    /// The function and the arguments of the application that is the current code.
    pub fn applied(&self) -> Result<(ExprId, Vec<ExprId>)> {
        let applied = self.code().body.application();
        let owned = applied.map(|(function, args)| (function, args.to_vec()));
        owned.ok_or_else(|| self.unexpected("arguments that aren't applied"))
    }

    pub fn given(&mut self, expr: ExprId, argument: &Argument) -> Result<Value> {
        let value = match argument {
            Argument::Source(_) => return self.expr(expr),
            Argument::Data(ir::Value::Scalar(scalar)) => Value::Leaf((*scalar).into()),
            Argument::Data(ir::Value::Array(array)) => {
                let leaf = Value::Leaf(self.constant_array(array.clone()));
                let lengths = array.shape().iter().rev().map(|&extent| Atom::i64(extent as i64));
                lengths.fold(leaf, |elements, length| Value::array(length, elements))
            }
        };
        self.record_sizes(expr, &value);
        Ok(value)
    }

    /// Binds the inputs in the current scope, and checks their shapes against their types. The
    /// proofs are for the result to be guarded by, which may well ignore an input.
    pub fn accept(
        &mut self,
        inputs: &[Input],
        values: &[Value],
    ) -> Result<(Vec<Value>, Vec<ir::Var>)> {
        let bind = |this: &mut Self, var: Option<VarId>, value: &Value| {
            var.into_iter().for_each(|var| this.set(Key::Var(var), Slot::Value(value.clone())));
        };
        inputs.iter().zip(values).for_each(|(input, value)| bind(self, input.var, value));
        inputs.iter().zip(values).for_each(|(input, value)| self.learn_from(&input.ty, value));
        let mut proofs = Vec::new();
        let check = |(input, value): (&Input, &Value)| {
            let (name, ty) = (&input.name, self.ty(&input.ty));
            if !ty.agrees_with(&Type::of(value)) {
                return Err(self.error("bad-input", input.complaint(self.db)));
            }
            let message =
                format!("`{name}` has the shape {{found}}, but its type calls for {{wanted}}");
            let value = self.coerce(value, &ty, &message, &mut proofs)?;
            bind(self, input.var, &value);
            Ok(value)
        };
        let values = inputs.iter().zip(values).map(check).collect::<Result<_>>()?;
        Ok((values, proofs))
    }

    /// `ty` serves only to describe a function.
    pub fn layout(&self, value: &Value, ty: &Ty) -> Layout {
        let fields = match value {
            Value::Leaf(atom) => return Layout::Scalar(atom.ty().prim()),
            Value::Array(_, elements) => return self.layout(elements, &Ty::Error).array(1),
            Value::Function(_) => {
                return Layout::Function { ty: ty.display(self.db), text: "<function>".into() };
            }
            Value::Record(fields) => fields,
        };
        let part =
            |(name, field): &(hir::Name, Value)| self.layout(field, ty.field(name).unwrap_or(ty));
        if is_sum(fields) {
            let constructor = |(name, payload): &(hir::Name, Value)| {
                (
                    name[1..].into(),
                    self.as_record(payload).unwrap_or_default().iter().map(part).collect(),
                )
            };
            Layout::Sum(fields[1..].iter().map(constructor).collect())
        } else if fields[0].0 == UNIT {
            Layout::Tuple(Vec::new())
        } else if is_tuple(fields.iter().map(|(name, _)| name)) {
            Layout::Tuple(fields.iter().map(part).collect())
        } else {
            Layout::Record(fields.iter().map(|field| (field.0.clone(), part(field))).collect())
        }
    }
}
