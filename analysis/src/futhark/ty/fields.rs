//! The fields of a record type. A wide record is the type of many expressions, so what every one of
//! them asks about it is worked out once.

use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Ty;
use crate::futhark::hir::Name;

/// In [`super::field_order`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fields(Arc<Shared>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Shared {
    fields: Box<[(Name, Ty)]>,
    scalars: Option<Bulk>,
}

/// How large a type is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bulk {
    pub parts: usize,
    /// How far its deepest part lies inside it.
    pub depth: usize,
}

impl Ty {
    /// Whether it is made of primitive types alone. Then it has no size, variable or alias, and no
    /// pass need look inside it.
    pub fn is_scalars(&self) -> bool {
        self.bulk_of_scalars().is_some()
    }

    pub(crate) fn bulk_of_scalars(&self) -> Option<Bulk> {
        match self {
            Self::Prim(_) => Some(Bulk::LEAF),
            Self::Record(fields) => fields.0.scalars,
            Self::Sum(constructors) => Bulk::around(constructors.iter().flat_map(|it| &it.1)),
            _ => None,
        }
    }
}

impl Bulk {
    const LEAF: Self = Self { parts: 1, depth: 0 };

    fn around<'a>(mut children: impl Iterator<Item = &'a Ty>) -> Option<Self> {
        children.try_fold(Self::LEAF, |whole, child| {
            let Self { parts, depth } = child.bulk_of_scalars()?;
            Some(Self {
                parts: whole.parts.saturating_add(parts),
                depth: whole.depth.max(depth + 1),
            })
        })
    }
}

/// Rebuilds the types in a table, so that those that were one record still are.
#[derive(Default)]
pub(crate) struct SharedRecords {
    /// By the address of the old record, which is kept so that no other takes its place.
    rebuilt: FxHashMap<*const Shared, (Fields, Ty)>,
}

impl SharedRecords {
    pub fn rebuild(&mut self, ty: &Ty, rebuild: impl FnOnce(&Ty) -> Ty) -> Ty {
        let Ty::Record(fields) = ty else { return rebuild(ty) };
        let entry = self.rebuilt.entry(Arc::as_ptr(&fields.0));
        entry.or_insert_with(|| (fields.clone(), rebuild(ty))).1.clone()
    }
}

impl FromIterator<(Name, Ty)> for Fields {
    fn from_iter<I: IntoIterator<Item = (Name, Ty)>>(fields: I) -> Self {
        let fields: Box<[(Name, Ty)]> = fields.into_iter().collect();
        let scalars = Bulk::around(fields.iter().map(|field| &field.1));
        Self(Arc::new(Shared { fields, scalars }))
    }
}

impl Deref for Fields {
    type Target = [(Name, Ty)];

    fn deref(&self) -> &Self::Target {
        &self.0.fields
    }
}
