//! Types as lowering sees them: with no parameter or abstract type left, and with sizes that can be
//! computed. They give a shape to what has no value to take one from, such as `map f []`.

use std::rc::Rc;

use analysis::futhark::modules::{self, Global};
use analysis::futhark::ty::{Arg, Param, Size, Ty, VarId};
use analysis::futhark::{hir, infer};
use compiler::ir::{Atom, Prim};

use super::context::{Code, Key, Lowerer, ScopeId, Slot};
use super::value::{Fields, TAG, UNIT, Value, constructor_field, map_fields, numbered};

/// Has the structure of its [`Value`]s.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Also stands for the parts of a function's type, when only its value was there to see.
    Unknown,
    /// A parameter of the function being entered, which [`Lowerer::learn`] has yet to settle.
    Open(VarId),
    Leaf(Prim),
    Array(Extent, Rc<Type>),
    Record(Fields<Type>),
    /// The parameter and the result.
    Function(Rc<[Type; 2]>),
}

/// Most sizes are never needed, so each is computed only on demand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    Unknown,
    Known(Atom),
    Deferred(Size, ScopeId),
}

/// What stands for each type and size parameter of a function, at one use of it.
pub type Generics = Vec<(VarId, Slot)>;

pub fn prim(prim: hir::Prim) -> Prim {
    Prim::from_name(prim.name()).expect("the IR has every primitive type of Futhark")
}

/// The checker keeps a sum type's constructors few enough for this.
pub const TAG_PRIM: Prim = Prim::U8;

impl Type {
    pub fn of(value: &Value) -> Type {
        match value {
            Value::Leaf(atom) => Type::Leaf(atom.ty().prim()),
            Value::Array(length, it) => Type::Array(Extent::Known(*length), Rc::new(Type::of(it))),
            Value::Record(fields) => Type::Record(map_fields(fields, Type::of)),
            Value::Function(_) => Type::Function(Rc::new([Type::Unknown, Type::Unknown])),
        }
    }

    pub fn map_extents(&self, change: &mut impl FnMut(&Extent) -> Extent) -> Type {
        match self {
            Type::Array(extent, it) => Type::Array(change(extent), Rc::new(it.map_extents(change))),
            Type::Record(fields) => Type::Record(map_fields(fields, |it| it.map_extents(change))),
            Type::Function(parts) => {
                Type::Function(Rc::new(parts.each_ref().map(|part| part.map_extents(change))))
            }
            Type::Unknown | Type::Open(_) | Type::Leaf(_) => self.clone(),
        }
    }

    pub fn erased(&self) -> Type {
        self.map_extents(&mut |_| Extent::Unknown)
    }

    /// The extent of each array in it, in the order of [`Value::lengths`].
    pub fn extents(&self) -> Vec<Extent> {
        match self {
            Type::Array(extent, element) => [vec![extent.clone()], element.extents()].concat(),
            Type::Record(fields) => fields.iter().flat_map(|(_, field)| field.extents()).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether its values consist of leaves alone.
    pub fn is_data(&self) -> bool {
        match self {
            Type::Leaf(_) => true,
            Type::Array(_, element) => element.is_data(),
            Type::Record(fields) => fields.iter().all(|(_, field)| field.is_data()),
            Type::Unknown | Type::Open(_) | Type::Function(_) => false,
        }
    }

    /// Whether two types are the same as far as both are known, sizes apart.
    pub fn agrees_with(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Unknown | Type::Open(_), _) | (_, Type::Unknown | Type::Open(_)) => true,
            (Type::Leaf(a), Type::Leaf(b)) => a == b,
            (Type::Array(_, a), Type::Array(_, b)) => a.agrees_with(b),
            (Type::Record(a), Type::Record(b)) => {
                a.len() == b.len()
                    && a.iter().zip(&**b).all(|(a, b)| a.0 == b.0 && a.1.agrees_with(&b.1))
            }
            (Type::Function(a), Type::Function(b)) => {
                a.iter().zip(&**b).all(|(a, b)| a.agrees_with(b))
            }
            _ => false,
        }
    }
}

impl Lowerer<'_> {
    /// A type of the current scope.
    pub fn ty(&mut self, ty: &Ty) -> Type {
        match ty {
            Ty::Error | Ty::Open(_) => Type::Unknown,
            Ty::Prim(it) => Type::Leaf(prim(*it)),
            Ty::Array(size, element) => Type::Array(self.deferred(size), Rc::new(self.ty(element))),
            Ty::Record(fields) if fields.is_empty() => {
                Type::Record([(UNIT.into(), Type::Leaf(Prim::Bool))].into())
            }
            Ty::Record(fields) => Type::Record(map_fields(fields, |field| self.ty(field))),
            Ty::Sum(constructors) => {
                let tag = (TAG.into(), Type::Leaf(TAG_PRIM));
                let payloads = constructors.iter().map(|(name, payload)| {
                    let parts = numbered(payload.iter().map(|part| self.ty(part)));
                    (constructor_field(name), Type::Record(parts.into()))
                });
                Type::Record([tag].into_iter().chain(payloads).collect())
            }
            Ty::Function(arrow) => {
                Type::Function(Rc::new([self.ty(&arrow.param), self.ty(&arrow.result)]))
            }
            Ty::Param(var, _) => match self.lookup(self.scope, &Key::Var(var.id)) {
                Some(Slot::Type(ty)) => ty.clone(),
                _ => Type::Open(var.id),
            },
            Ty::Abstract(name, _, args) => self.representation(*name, args),
        }
    }

    pub fn type_of(&mut self, expr: hir::ExprId) -> Type {
        self.ty(self.code().types.expr(expr))
    }

    fn deferred(&self, size: &Size) -> Extent {
        Extent::Deferred(size.clone(), self.scope)
    }

    /// The type behind an abstract one.
    fn representation(&mut self, name: Global, args: &[Arg]) -> Type {
        let Some(target) = modules::link(self.db, self.code().env, name) else {
            return Type::Unknown;
        };
        let scheme = &infer::type_definition(self.db, target.def(self.db)).scheme;
        let generics = self.generics(&scheme.params, args);
        let scope =
            self.new_scope(Code { env: target.env(self.db), spans: None, ..self.code() }, None);
        self.within(scope, |this| {
            this.assume(&generics);
            this.ty(&scheme.ty)
        })
    }

    pub fn generics(&mut self, params: &[Param], args: &[Arg]) -> Generics {
        let slot = |this: &mut Self, arg: &Arg| match arg {
            Arg::Type(ty) => Slot::Type(this.ty(ty)),
            Arg::Size(size) => Slot::Size(this.deferred(size)),
        };
        params.iter().zip(args).map(|(param, arg)| (param.var().id, slot(self, arg))).collect()
    }

    /// Binds those of the generics that the current scope doesn't know yet.
    pub fn assume(&mut self, generics: &Generics) {
        for (var, slot) in generics {
            if self.lookup(self.scope, &Key::Var(*var)).is_none() {
                self.set(Key::Var(*var), slot.clone());
            }
        }
    }

    /// Settles the unbound type parameters and sizes of `ty` by the shape of a value.
    pub fn learn_from(&mut self, ty: &Ty, value: &Value) {
        if !matches!(ty, Ty::Prim(_) | Ty::Function(_)) {
            let pattern = self.ty(ty);
            self.learn(&pattern, &Type::of(value));
        }
    }

    /// Binds, in the current scope, what `pattern` leaves open to what `actual` has in its place.
    pub fn learn(&mut self, pattern: &Type, actual: &Type) {
        match (pattern, actual) {
            (_, Type::Unknown) => {}
            (Type::Open(var), _) => self.assume(&vec![(*var, Slot::Type(actual.clone()))]),
            (Type::Array(extent, element), Type::Array(actual_extent, actual_element)) => {
                self.learn_extent(extent, actual_extent);
                self.learn(element, actual_element);
            }
            (Type::Record(fields), Type::Record(actual)) => {
                fields.iter().zip(&**actual).for_each(|(a, b)| self.learn(&a.1, &b.1));
            }
            (Type::Function(parts), Type::Function(actual)) => {
                parts.iter().zip(&**actual).for_each(|(a, b)| self.learn(a, b));
            }
            _ => {}
        }
    }

    fn learn_extent(&mut self, pattern: &Extent, actual: &Extent) {
        let Extent::Deferred(size, scope) = self.resolve(pattern) else { return };
        if scope != self.scope {
            return;
        }
        match (size.as_var(), self.resolve(actual)) {
            (_, Extent::Unknown) => {}
            (Some(var), actual) => self.assume(&vec![(var.id, Slot::Size(actual))]),
            // The checker has matched the two operand by operand, as it does `n * m` with `2 * k`.
            (None, Extent::Deferred(actual, outer)) => {
                for (part, actual) in size.operands().iter().zip(actual.operands()) {
                    self.learn_extent(
                        &self.deferred(part),
                        &Extent::Deferred(actual.clone(), outer),
                    );
                }
            }
            (None, Extent::Known(_)) => {}
        }
    }

    /// Follows size parameters to what stands for them.
    fn resolve(&self, extent: &Extent) -> Extent {
        let mut extent = extent;
        while let Extent::Deferred(size, scope) = extent {
            if *size == Size::any() {
                return Extent::Unknown;
            }
            match size.as_var().and_then(|var| self.lookup(*scope, &Key::Var(var.id))) {
                Some(Slot::Size(next)) => extent = next,
                _ => break,
            }
        }
        extent.clone()
    }
}
