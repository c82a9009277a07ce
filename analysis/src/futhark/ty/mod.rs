//! Futhark's types, in which sizes are expressions. Abbreviations are expanded, and a tuple is a
//! record whose fields are numbered.

mod abbreviations;
mod display;
mod fields;
mod fold;
mod matching;
mod polynomial;
mod scheme;
mod size;
mod uses;

use std::cmp::Ordering;
use std::sync::Arc;

pub(crate) use abbreviations::Abbreviations;
pub use fields::Fields;
pub(crate) use fields::SharedRecords;
pub(crate) use fold::{Fold, Substitution};
pub(crate) use matching::{Agreement, Matcher};
pub use scheme::{Param, Replacement, Scheme, TypeDef};
pub use size::{Head, Origin, PathStep, Selector, Size};
pub(crate) use uses::Position;

use super::hir::{BindingId, Body, Liftedness, Name, Prim};
use super::modules::Global;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// What an error left. It matches every type, so that nothing is reported twice.
    Error,
    Prim(Prim),
    Array(Size, Arc<Ty>),
    Record(Fields),
    /// In alphabetical order, without the `#`.
    Sum(Arc<[(Name, Vec<Ty>)]>),
    Function(Arc<Arrow>),
    /// A type parameter, written or inferred.
    Param(Var, Liftedness),
    /// A type that a module hides. The `Global` is canonical.
    Abstract(Global, Liftedness, Arc<[Arg]>),
    /// Still being inferred. No finished type holds one.
    Open(u32),
}

/// `(name: *param) -> ?[exists].*result`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Arrow {
    /// Sizes in `result` may mention it.
    pub name: Option<Var>,
    pub param: Ty,
    /// Whether a call consumes its argument. One `*` anywhere in a parameter consumes all of it.
    pub consumes: bool,
    /// The sizes in `result` that each call decides anew.
    pub exists: Vec<Var>,
    pub result: Ty,
    /// The parts of the result that alias nothing.
    pub unique: Unique,
}

/// Where a type has its `*`s.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unique {
    #[default]
    No,
    All,
    /// A field that isn't listed has none.
    Fields(Vec<(Name, Unique)>),
}

/// What stands for a type or size parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Arg {
    Type(Ty),
    Size(Size),
}

/// A variable in a size, or a type parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Var {
    pub id: VarId,
    /// What to call it. Different variables may have one name.
    pub name: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VarId {
    /// A name that the definition binds.
    Local(BindingId),
    /// Made by the checker. The number means something only within one definition or one scheme.
    Fresh(u32),
}

impl Ty {
    pub const I64: Self = Self::Prim(Prim::I64);
    pub const BOOL: Self = Self::Prim(Prim::Bool);

    pub fn array(size: Size, element: Self) -> Self {
        Self::Array(size, Arc::new(element))
    }

    pub fn record(fields: impl IntoIterator<Item = (Name, Self)>) -> Self {
        let mut fields: Vec<_> = fields.into_iter().collect();
        fields.sort_by(|a, b| field_order(&a.0, &b.0));
        Self::Record(fields.into_iter().collect())
    }

    pub fn tuple(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::Record(
            parts.into_iter().enumerate().map(|(i, part)| (tuple_field(i), part)).collect(),
        )
    }

    pub fn sum(constructors: impl IntoIterator<Item = (Name, Vec<Self>)>) -> Self {
        let mut constructors: Vec<_> = constructors.into_iter().collect();
        constructors.sort_by(|a, b| a.0.cmp(&b.0));
        Self::Sum(constructors.into())
    }

    /// A function type with no name, `*` or existential size.
    pub fn function(param: Self, result: Self) -> Self {
        Arrow { name: None, param, consumes: false, exists: Vec::new(), result, unique: Unique::No }
            .into()
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        let Self::Record(fields) = self else { return None };
        let index = fields.binary_search_by(|(field, _)| field_order(field, name)).ok()?;
        Some(&fields[index].1)
    }

    pub fn payload(&self, constructor: &str) -> Option<&[Self]> {
        let Self::Sum(constructors) = self else { return None };
        let index =
            constructors.binary_search_by(|(name, _)| name.as_str().cmp(constructor)).ok()?;
        Some(&constructors[index].1)
    }

    /// The sizes of an array's dimensions, outermost first, and what is left inside them.
    pub fn shape(&self) -> (Vec<&Size>, &Self) {
        let (mut sizes, mut ty) = (Vec::new(), self);
        while let Self::Array(size, element) = ty {
            sizes.push(size);
            ty = element;
        }
        (sizes, ty)
    }

    /// One for each parameter of a function.
    pub fn arrows(&self) -> impl Iterator<Item = &Arrow> {
        let mut ty = self;
        std::iter::from_fn(move || {
            let Self::Function(arrow) = ty else { return None };
            ty = &arrow.result;
            Some(&**arrow)
        })
    }

    /// The types directly inside this one.
    pub fn children(&self) -> Vec<&Self> {
        let mut all = Vec::new();
        self.any_child(|child| {
            all.push(child);
            false
        });
        all
    }

    /// Tests the children in order, until one passes.
    pub fn any_child<'a>(&'a self, mut test: impl FnMut(&'a Self) -> bool) -> bool {
        match self {
            Self::Error | Self::Prim(_) | Self::Param(..) | Self::Open(_) => false,
            Self::Array(_, element) => test(element),
            Self::Record(fields) => fields.iter().any(|(_, ty)| test(ty)),
            Self::Sum(constructors) => {
                constructors.iter().flat_map(|(_, payload)| payload).any(test)
            }
            Self::Function(arrow) => test(&arrow.param) || test(&arrow.result),
            Self::Abstract(_, _, args) => args.iter().filter_map(Arg::as_type).any(test),
        }
    }

    /// Whether this type, or any inside it, passes the test.
    pub fn any(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self) || self.any_child(|child| child.any(test))
    }

    pub fn has_error(&self) -> bool {
        self.any_but_scalars(&mut |ty| matches!(ty, Self::Error))
    }

    /// As [`Self::any`], for a test that no type of scalars passes.
    pub fn any_but_scalars(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        !matches!(self, Self::Record(_) if self.is_scalars())
            && (test(self) || self.any_child(|child| child.any_but_scalars(test)))
    }

    /// `Lifted` if it may hold a function, `SizeLifted` if it may hide a size.
    pub fn liftedness(&self) -> Liftedness {
        let inside = || {
            self.children().into_iter().map(Self::liftedness).max().unwrap_or(Liftedness::Unlifted)
        };
        match self {
            Self::Function(_) => Liftedness::Lifted,
            Self::Param(_, liftedness) | Self::Abstract(_, liftedness, _) => *liftedness,
            Self::Record(_) if self.is_scalars() => Liftedness::Unlifted,
            _ => inside(),
        }
    }
}

impl From<Arrow> for Ty {
    fn from(arrow: Arrow) -> Self {
        Self::Function(Arc::new(arrow))
    }
}

impl Unique {
    /// The simplest form of a record's `*`s.
    pub fn of_fields(fields: impl IntoIterator<Item = (Name, Self)>) -> Self {
        let fields: Vec<_> = fields.into_iter().filter(|(_, unique)| unique.any()).collect();
        if fields.is_empty() { Self::No } else { Self::Fields(fields) }
    }

    pub fn field(&self, name: &str) -> &Self {
        match self {
            Self::No | Self::All => self,
            Self::Fields(fields) => {
                fields.iter().find(|(field, _)| field == name).map_or(&Self::No, |f| &f.1)
            }
        }
    }

    pub fn any(&self) -> bool {
        *self != Self::No
    }
}

impl Arg {
    pub fn as_type(&self) -> Option<&Ty> {
        match self {
            Self::Type(ty) => Some(ty),
            Self::Size(_) => None,
        }
    }
}

impl Var {
    pub fn local(body: &Body, binding: BindingId) -> Self {
        Self { id: VarId::Local(binding), name: body[binding].name.clone() }
    }
}

/// Numbers first and by value, so that a tuple's fields are in their own order; then names.
pub fn field_order(a: &str, b: &str) -> Ordering {
    let digits = |name: &str| {
        if name.starts_with(|c: char| c.is_ascii_digit()) { name.len() } else { usize::MAX }
    };
    (digits(a), a).cmp(&(digits(b), b))
}

pub fn tuple_field(index: usize) -> Name {
    smol_str::format_smolstr!("{index}")
}

/// Whether a record with these fields, in order, is written as a tuple.
pub fn is_tuple<'a>(mut fields: impl ExactSizeIterator<Item = &'a Name>) -> bool {
    let count = fields.len();
    count != 1 && (0..count).all(|index| fields.next() == Some(&tuple_field(index)))
}
