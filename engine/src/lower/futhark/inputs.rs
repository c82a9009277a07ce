//! The values that come from outside a program, and the layout of those that go out.
//!
//! Arguments given as text take their types from the parameters. So they are checked as one
//! application, of the user's function or of a stand-in with the same parameters.

use analysis::futhark::hir::{self, DefId, Expr, ExprId};
use analysis::futhark::ty::{Ty, VarId, is_tuple};
use analysis::{Db, File, Language};
use indexmap::IndexSet;
use itertools::Itertools;

use super::context::{Key, Lowerer, Result, Slot};
use super::global::{errors, expression_syntax_errors, reject};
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

/// The checked expression `function arguments..`, which sees the definitions of `scope`.
pub fn application(
    db: &dyn Db,
    function: &str,
    arguments: &[Argument],
    like: File,
    scope: Option<File>,
) -> Result<DefId> {
    let mut text = function.to_owned();
    for argument in arguments {
        text += " ";
        text += &match argument {
            Argument::Source(file) => parenthesised(db, *file)?,
            Argument::Data(data) => {
                let shape: String =
                    data.shape().iter().map(|extent| format!("[{extent}]")).collect();
                format!("(??? : {shape}{})", data.ty().prim())
            }
        };
    }
    let def = hir::expression(db, db.scratch_file(like.path(db), Language::Futhark, &text), scope);
    reject(errors(db, def))?;
    Ok(def)
}

pub fn parenthesised(db: &dyn Db, expression: File) -> Result<String> {
    reject(expression_syntax_errors(db, expression))?;
    let text = expression.text(db).trim_start_matches('\u{feff}');
    Ok(format!("({text}{})", if text.contains("--") { "\n" } else { "" }))
}

/// A function with parameters of these inputs' types. Sizes are left to [`Lowerer::accept`], and a
/// type that may have no name at the top level becomes a type parameter.
pub fn stand_in(inputs: &[Input]) -> String {
    let mut unnamed = IndexSet::new();
    let params =
        inputs.iter().map(|input| format!("(_: {})", written(&input.ty, &mut unnamed))).join(" ");
    let mark = |ty: &Ty| if ty.liftedness() == hir::Liftedness::Unlifted { "'" } else { "'^" };
    let generics =
        unnamed.iter().enumerate().map(|(index, ty)| format!("{}t{index} ", mark(ty))).join("");
    format!("let inputs {generics}{params} = () in inputs")
}

fn written(ty: &Ty, unnamed: &mut IndexSet<Ty>) -> String {
    let mut atom = |ty: &Ty| match ty {
        Ty::Sum(_) | Ty::Function(_) => format!("({})", written(ty, unnamed)),
        _ => written(ty, unnamed),
    };
    match ty {
        Ty::Prim(prim) => prim.name().into(),
        Ty::Array(_, element) => format!("[]{}", atom(element)),
        Ty::Record(fields) if is_tuple(fields.iter().map(|(name, _)| name)) => {
            format!("({})", fields.iter().map(|(_, ty)| atom(ty)).join(", "))
        }
        Ty::Record(fields) => {
            format!(
                "{{{}}}",
                fields.iter().map(|(name, ty)| format!("{name}: {}", atom(ty))).join(", ")
            )
        }
        Ty::Sum(constructors) => {
            let constructor = |(name, payload): &(hir::Name, Vec<Ty>)| {
                format!("#{name} {}", payload.iter().map(&mut atom).join(" "))
            };
            constructors.iter().map(constructor).join(" | ")
        }
        Ty::Function(arrow) => format!("{} -> {}", atom(&arrow.param), atom(&arrow.result)),
        _ => format!("t{}", unnamed.insert_full(ty.without_sizes()).0),
    }
}

impl Lowerer<'_> {
    /// The function and the arguments of the [`application`] that is the current code.
    pub fn applied(&self) -> Result<(ExprId, Vec<ExprId>)> {
        let code = self.code();
        let mut expr = code.function().map(|function| function.body);
        loop {
            match expr.map(|expr| &code.body[expr]) {
                Some(Expr::Apply { function, args }) => return Ok((*function, args.clone())),
                Some(Expr::Let { body, .. }) => expr = Some(*body),
                _ => return Err(self.unexpected("arguments that aren't applied")),
            }
        }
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
                let message =
                    format!("`{name}` needs a value of type `{}`", input.ty.display(self.db));
                return Err(self.error("bad-input", message));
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
