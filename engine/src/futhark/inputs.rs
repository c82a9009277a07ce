//! The values that come from outside a program, and the layout of those that go out.

use std::slice::Iter;

use analysis::futhark::application::{Application, complaint};
use analysis::futhark::hir::{self, ExprId};
use analysis::futhark::ty::{Ty, VarId, is_tuple};
use compiler::ir::{self, Atom};

use super::context::{Key, Lowerer, Result, Slot};
use super::types::Type;
use super::value::{TAG, UNIT, Value, constructor_field, is_sum, numbered};
use crate::request::{Layout, Request};

#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub ty: Ty,
    /// Its type as the code of a parametric module sees it.
    pub generic_ty: Ty,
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
        inputs.push(Input { name, ty: arrow.param.clone(), generic_ty: arrow.param.clone(), var });
        ty = &arrow.result;
    }
    (inputs, ty)
}

impl Lowerer<'_> {
    /// The function and the arguments of the application that is the current code.
    pub fn applied(&self) -> Result<(ExprId, Vec<ExprId>)> {
        let applied = self.code().body.application();
        let owned = applied.map(|(function, args)| (function, args.to_vec()));
        owned.ok_or_else(|| self.unexpected("arguments that aren't applied"))
    }

    /// Makes the request's data parameters of the program, for the application's holes to stand for.
    pub fn take_data(&mut self, application: Application, request: &Request) {
        self.receive(&request.kept);
        for (hole, data) in application.holes.iter().zip(request.data().skip(request.kept.len())) {
            let value = self.data_input(&data.layout, &mut data.leaves.iter());
            self.data.extend(hole.map(|hole| (hole, value)));
        }
        self.application = Some(application);
    }

    /// The data that a hole stands for, if it does.
    pub fn given(&mut self, hole: ExprId) -> Option<Value> {
        let value = self.data.get(&self.code().spans?.expr(hole))?.clone();
        Some(self.measure_all(&value))
    }

    /// Parameters of the program for the next of `leaves`. Their lengths are yet to be measured.
    pub fn data_input(&mut self, layout: &Layout, leaves: &mut Iter<'_, ir::Value>) -> Value {
        let mut all = |this: &mut Self, layouts: &[Layout]| -> Vec<Value> {
            layouts.iter().map(|layout| this.data_input(layout, leaves)).collect()
        };
        match layout {
            Layout::Tuple(fields) if !fields.is_empty() => Value::tuple(all(self, fields)),
            Layout::Record(fields) => {
                let field = |(name, layout): &(hir::Name, Layout)| {
                    (name.clone(), self.data_input(layout, leaves))
                };
                Value::record(fields.iter().map(field))
            }
            Layout::Array(element) => Value::array(Atom::i64(0), self.data_input(element, leaves)),
            Layout::Sum(constructors) => {
                let tag = all(self, &[Layout::Scalar(ir::Prim::U8)]).remove(0);
                let payloads = constructors.iter().map(|(name, payload)| {
                    (constructor_field(name), Value::Record(numbered(all(self, payload)).into()))
                });
                Value::Record([(TAG.into(), tag)].into_iter().chain(payloads).collect())
            }
            Layout::Scalar(_) | Layout::Tuple(_) | Layout::Function { .. } => {
                let ty = leaves.next().expect("an argument holds no function").ty();
                let leaf = Value::Leaf(self.ir.input(ty));
                let is_unit = matches!(layout, Layout::Tuple(_));
                if is_unit { Value::record([(UNIT.into(), leaf)]) } else { leaf }
            }
        }
    }

    /// Binds the inputs' names, and what their shapes tell of sizes and type parameters.
    fn bind_inputs(&mut self, inputs: &[Input], values: &[Value]) {
        inputs.iter().zip(values).for_each(|(input, value)| self.bind_input(input, value));
        inputs.iter().zip(values).for_each(|(input, value)| self.learn_from(&input.ty, value));
    }

    fn bind_input(&mut self, input: &Input, value: &Value) {
        input.var.into_iter().for_each(|var| self.set(Key::Var(var), Slot::Value(value.clone())));
    }

    /// A function doesn't show its type, as data shows its shape, so the checker's are needed too.
    pub fn learn_types(&mut self, inputs: &[Input], types: &[Type]) {
        for (input, ty) in inputs.iter().zip(types) {
            let pattern = self.ty(&input.ty);
            self.learn(&pattern, ty);
        }
    }

    /// Binds the inputs in the current scope, and checks their shapes against their types. The
    /// proofs are for the result to be guarded by, which may well ignore an input.
    pub fn accept(
        &mut self,
        inputs: &[Input],
        values: &[Value],
    ) -> Result<(Vec<Value>, Vec<ir::Var>)> {
        self.bind_inputs(inputs, values);
        let mut proofs = Vec::new();
        let check = |(input, value): (&Input, &Value)| {
            let (name, ty) = (&input.name, self.ty(&input.ty));
            if !ty.agrees_with(&Type::of(value)) {
                return Err(self.error("bad-input", complaint(self.db, name, &input.ty)));
            }
            let message =
                format!("`{name}` has the shape {{found}}, but its type calls for {{wanted}}");
            let value = self.coerce(value, &ty, &message, &mut proofs)?;
            self.bind_input(input, &value);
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
