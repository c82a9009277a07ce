//! What is known of a value: the aliases of each of its parts.

use super::graph::{Aliases, Graph};
use crate::futhark::hir::Name;
use crate::futhark::ty::{Ty, Unique, field_order};

#[derive(Clone, Default)]
pub(super) enum Value {
    /// Holds no array, so it aliases nothing.
    #[default]
    Scalar,
    /// An array, an abstract type, or a sum type that may hold one.
    Data(Aliases),
    /// In [`field_order`].
    Record(Vec<(Name, Value)>),
    /// Aliases what it captures.
    Function(Aliases, Option<Promise>),
}

/// The `*`s that were inferred for a lambda or a local function, which its type doesn't show.
#[derive(Clone)]
pub(super) struct Promise {
    pub arguments: usize,
    pub unique: Unique,
}

/// A part of a value that isn't a record or a scalar.
pub(super) struct Leaf {
    pub aliases: Aliases,
    pub is_function: bool,
    pub is_starred: bool,
}

impl Value {
    /// A value whose every part has these aliases.
    pub fn of_type(ty: &Ty, aliases: Aliases) -> Self {
        match ty {
            _ if ty.is_scalars() => Self::Scalar,
            Ty::Record(fields) => Self::Record(
                fields
                    .iter()
                    .map(|(name, ty)| (name.clone(), Self::of_type(ty, aliases)))
                    .collect(),
            ),
            Ty::Function(_) => Self::Function(aliases, None),
            _ if ty.any(&mut can_alias) => Self::Data(aliases),
            _ => Self::Scalar,
        }
    }

    pub fn record(mut fields: Vec<(Name, Self)>) -> Self {
        fields.sort_by(|a, b| field_order(&a.0, &b.0));
        Self::Record(fields)
    }

    pub fn field_mut(&mut self, name: &str) -> Option<&mut Self> {
        let Self::Record(fields) = self else { return None };
        let index = fields.binary_search_by(|(field, _)| field_order(field, name)).ok()?;
        Some(&mut fields[index].1)
    }

    /// A field that isn't there is a type error, which has been reported.
    pub fn take_field(&mut self, name: &str) -> Self {
        self.field_mut(name).map(std::mem::take).unwrap_or_default()
    }

    /// The leaves, in order, each saying whether `stars` covers it.
    pub fn leaves(&self, stars: &Unique) -> Vec<Leaf> {
        let leaf = |aliases, is_function| {
            vec![Leaf { aliases, is_function, is_starred: !is_function && stars.any() }]
        };
        match self {
            Self::Scalar => Vec::new(),
            Self::Data(aliases) => leaf(*aliases, false),
            Self::Function(aliases, _) => leaf(*aliases, true),
            Self::Record(fields) => {
                fields.iter().flat_map(|(name, field)| field.leaves(stars.field(name))).collect()
            }
        }
    }

    /// The aliases of all its parts.
    pub fn aliases(&self, graph: &mut Graph) -> Aliases {
        graph.union(self.leaves(&Unique::No).into_iter().map(|leaf| leaf.aliases))
    }

    pub fn map(mut self, change: &mut impl FnMut(Aliases) -> Aliases) -> Self {
        match &mut self {
            Self::Scalar => {}
            Self::Data(aliases) | Self::Function(aliases, _) => *aliases = change(*aliases),
            Self::Record(fields) => {
                fields.iter_mut().for_each(|(_, field)| *field = std::mem::take(field).map(change));
            }
        }
        self
    }

    /// The same value, but with no aliases where `stars` has a `*`.
    pub fn fresh_at(self, stars: &Unique) -> Self {
        match self {
            Self::Data(_) if stars.any() => Self::Data(None),
            Self::Record(fields) => {
                Self::Record(Vec::from_iter(fields.into_iter().map(|(name, field)| {
                    let field = field.fresh_at(stars.field(&name));
                    (name, field)
                })))
            }
            other => other,
        }
    }

    /// A value that may be either of the two.
    pub fn join(self, mut other: Self, graph: &mut Graph) -> Self {
        match self {
            Self::Scalar => other,
            Self::Record(mut fields) => {
                for (name, field) in &mut fields {
                    *field = std::mem::take(field).join(other.take_field(name), graph);
                }
                Self::Record(fields)
            }
            leaf => {
                let more = other.aliases(graph);
                leaf.map(&mut |aliases| graph.union([aliases, more]))
            }
        }
    }

    /// A `*` on each leaf that `is_unique` says should have one. It's asked about each in order.
    pub fn stars(&self, is_unique: &mut impl FnMut() -> bool) -> Unique {
        match self {
            Self::Record(fields) => Unique::of_fields(
                fields.iter().map(|(name, field)| (name.clone(), field.stars(is_unique))),
            ),
            Self::Scalar => Unique::No,
            leaf if is_unique() && matches!(leaf, Self::Data(_)) => Unique::All,
            _ => Unique::No,
        }
    }
}

fn can_alias(ty: &Ty) -> bool {
    matches!(ty, Ty::Array(..) | Ty::Function(_) | Ty::Param(..) | Ty::Abstract(..))
}
