//! Sizes are values: this computes the size expressions that the checker put into types.

use analysis::futhark::hir::{ExprId, Name, Operator};
use analysis::futhark::infer::Bound;
use analysis::futhark::modules::{self, Global};
use analysis::futhark::ty::{Arg, Head, PathStep, Selector, Size, VarId};
use compiler::ir::{Atom, Scalar, UnaryOp};

use super::closure::Callee;
use super::context::{Key, Lowerer, Result, ScopeId, Slot};
use super::select::{Step, Subscript};
use super::types::{Extent, Type, prim};
use super::value::Value;

impl Lowerer<'_> {
    /// The extent's value, unless it depends on something that nothing has fixed.
    pub fn force(&mut self, extent: &Extent) -> Result<Option<Atom>> {
        match extent {
            Extent::Known(atom) => Ok(Some(*atom)),
            Extent::Deferred(size, scope) if self.can_compute(size, *scope) => {
                let value = self.within(*scope, |this| this.size(size))?;
                self.as_scalar(&value).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Keeps the sizes that became known by evaluating this expression.
    pub fn record_sizes(&mut self, expr: ExprId, value: &Value) {
        let types = self.code().types;
        for bound in types.bound(expr) {
            match bound {
                Bound::Value(size) => self.set(key(size), Slot::Value(value.clone())),
                Bound::Shape(_) => self.learn_from(types.expr(expr), value),
                Bound::Hidden(var, size) => {
                    let extent = Extent::Deferred(size.clone(), self.scope);
                    self.assume(&vec![(var.id, Slot::Size(extent))]);
                }
            }
        }
    }

    /// The value of a variable or a size parameter.
    pub fn variable(&mut self, var: VarId) -> Result<Value> {
        let value = match self.lookup(self.scope, &Key::Var(var)).cloned() {
            Some(Slot::Value(value)) => Some(value),
            Some(Slot::Size(extent)) => self.force(&extent)?.map(Value::Leaf),
            Some(Slot::Type(_)) | None => None,
        };
        value.ok_or_else(|| self.error("cannot-evaluate", "nothing here decides this size"))
    }

    fn can_compute(&self, size: &Size, scope: ScopeId) -> bool {
        match (self.lookup(scope, &key(size)), size.head()) {
            (Some(Slot::Value(_) | Slot::Size(Extent::Known(_))), _) => true,
            (Some(Slot::Size(Extent::Deferred(size, scope))), _) => self.can_compute(size, *scope),
            (Some(_), _) | (None, Head::Any | Head::Var(_)) => false,
            (None, _) => size.operands().iter().all(|operand| self.can_compute(operand, scope)),
        }
    }

    fn size(&mut self, size: &Size) -> Result<Value> {
        if size.as_var().is_none()
            && let Some(Slot::Value(value)) = self.lookup(self.scope, &key(size))
        {
            return Ok(value.clone());
        }
        let known = |value: bool| move |_: &mut Self| Ok(Value::Leaf(Atom::bool(value)));
        match (size.head(), size.operands()) {
            (Head::If, [condition, then, otherwise]) => {
                let condition = self.condition(condition)?;
                self.branch(condition, |this| this.size(then), |this| this.size(otherwise))
            }
            (Head::Binary(Operator::And), [left, right]) => {
                let left = self.condition(left)?;
                self.branch(left, |this| this.size(right), known(false))
            }
            (Head::Binary(Operator::Or), [left, right]) => {
                let left = self.condition(left)?;
                self.branch(left, known(true), |this| this.size(right))
            }
            (_, operands) => {
                let operands = operands.iter().map(|operand| self.size(operand));
                let operands = operands.collect::<Result<Vec<_>>>()?;
                self.size_node(size, &operands)
            }
        }
    }

    fn condition(&mut self, size: &Size) -> Result<Atom> {
        let value = self.size(size)?;
        self.as_scalar(&value)
    }

    fn size_node(&mut self, size: &Size, operands: &[Value]) -> Result<Value> {
        let constant = |scalar: Scalar| Ok(Value::Leaf(scalar.into()));
        match (size.head(), operands) {
            (Head::Int(value, ty), _) => constant(Scalar::from_i128(prim(*ty), *value)),
            (Head::Float(bits, ty), _) => {
                constant(Scalar::from_f64(prim(*ty), f64::from_bits(*bits)))
            }
            (Head::Bool(value), _) => constant(Scalar::from_bool(*value)),
            (Head::Var(var), _) => {
                let value = self.variable(var.id)?;
                Ok(self.instantiate_local(var.id, value, size.args()))
            }
            (Head::Global(global), _) => self.global(*global, size.args()),
            (Head::Existential(global, index), _) => self.hidden_size(*global, *index),
            (Head::Binary(operator), [left, right]) => self.operator(*operator, left, right),
            (Head::Negate, [operand]) => self.unary(UnaryOp::Neg, operand),
            (Head::Not, [operand]) => self.unary(UnaryOp::Not, operand),
            (Head::Apply, [function, args @ ..]) => self.apply(function, args),
            (Head::Builtin(operator), _) => Ok(self.closure(Callee::Operator(*operator))),
            (Head::RightSection, [operator, right]) => {
                Ok(self.closure(Callee::RightSection(operator.clone(), right.clone())))
            }
            (Head::PathSection(path), _) => {
                let mut atoms = operands.iter().flat_map(Value::leaves);
                let steps = path.iter().map(|step| match step {
                    PathStep::Field(name) => Step::Field(name.clone()),
                    PathStep::Index(selectors) => Step::Index(subscripts(selectors, &mut atoms)),
                });
                Ok(self.closure(Callee::Path(steps.collect())))
            }
            (Head::Update(path), [record, value]) => {
                let steps: Vec<Step> = path.iter().cloned().map(Step::Field).collect();
                self.update(record, &steps, value)
            }
            (Head::Record(names), _) => {
                Ok(Value::record(names.iter().map(Name::clone).zip(operands.iter().cloned())))
            }
            (Head::Field(name), [record]) => self.field(record, name),
            (Head::Array, [_, ..]) => self.array_of(operands),
            (Head::Array, []) if let [Arg::Type(ty)] = size.args() => {
                let ty = self.ty(ty);
                self.blank(&ty)
            }
            (Head::Index(selectors), [array, rest @ ..]) => {
                let subscripts = subscripts(selectors, rest.iter().flat_map(Value::leaves));
                self.select(array, &subscripts)
            }
            (Head::Range(kind), [Value::Leaf(start), second @ .., Value::Leaf(end)]) => {
                let second = second.first().map(|it| self.as_scalar(it)).transpose()?;
                Ok(self.range(*start, second, *end, *kind))
            }
            (Head::Constructor(name), _) if let [Arg::Type(ty)] = size.args() => {
                let ty = self.ty(ty);
                self.constructor(name, operands.to_vec(), ty)
            }
            _ => Err(self.unexpected("a malformed size")),
        }
    }

    /// A size that a constant's type leaves existential, read from the constant itself.
    fn hidden_size(&mut self, global: Global, index: usize) -> Result<Value> {
        let value = self.global(global, &[])?;
        let scheme = modules::value_scheme(self.db, global);
        let scope = self.new_scope(self.code(), None);
        self.within(scope, |this| {
            let pattern = this.ty(&scheme.ty);
            this.learn(&pattern, &Type::of(&value));
            let var = scheme.exists.get(index).ok_or_else(|| this.unexpected("a stray size"))?;
            this.variable(var.id)
        })
    }
}

fn key(size: &Size) -> Key {
    size.as_var().map_or_else(|| Key::Size(size.clone()), |var| Key::Var(var.id))
}

fn subscripts(selectors: &[Selector], mut operands: impl Iterator<Item = Atom>) -> Vec<Subscript> {
    let mut next = |is_there: bool| is_there.then(|| operands.next()).flatten();
    let subscript = |selector: &Selector| match *selector {
        Selector::At => next(true).map(Subscript::At),
        Selector::Slice { start, end, stride } => {
            Some(Subscript::Slice { start: next(start), end: next(end), stride: next(stride) })
        }
    };
    selectors.iter().filter_map(subscript).collect()
}
