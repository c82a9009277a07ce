//! What an expression is while it's being lowered: a static tree with IR atoms at its leaves.
//!
//! An array of records is one IR array for each field, so indexing, zipping and the like only map
//! over leaves. Sums and `()` are records too, with a field that no program can name.

use std::rc::Rc;

use analysis::futhark::hir::Name;
use analysis::futhark::ty::{field_order, tuple_field};
use compiler::ir::Atom;

use super::closure::ClosureId;

/// The first field of a sum, which holds the position of its constructor. Each further field is a
/// constructor with its `#`, and holds that payload; those not in use are zeros of the right shape.
pub const TAG: &str = "#";

/// The only field of `()`, which gives an array of them something to take its length from.
pub const UNIT: &str = "()";

/// In [`field_order`].
pub type Fields<T> = Rc<[(Name, T)]>;

#[derive(Clone, Debug)]
pub enum Value {
    /// Has one axis for each `Array` around it.
    Leaf(Atom),
    /// The length, and all the elements at once.
    Array(Atom, Rc<Value>),
    Record(Fields<Value>),
    Function(ClosureId),
}

impl Value {
    pub fn array(length: Atom, elements: Value) -> Value {
        Value::Array(length, Rc::new(elements))
    }

    pub fn record(fields: impl IntoIterator<Item = (Name, Value)>) -> Value {
        let mut fields: Vec<_> = fields.into_iter().collect();
        if fields.is_empty() {
            fields.push((UNIT.into(), Value::Leaf(Atom::bool(false))));
        }
        fields.sort_by(|a, b| field_order(&a.0, &b.0));
        Value::Record(fields.into())
    }

    pub fn tuple(parts: impl IntoIterator<Item = Value>) -> Value {
        Value::record(numbered(parts))
    }

    pub fn leaves(&self) -> Vec<Atom> {
        let mut leaves = Vec::new();
        self.visit(&mut |part| {
            if let Value::Leaf(atom) = part {
                leaves.push(*atom);
            }
        });
        leaves
    }

    /// The length of each array in it, outermost first.
    pub fn lengths(&self) -> Vec<Atom> {
        let mut lengths = Vec::new();
        self.visit(&mut |part| {
            if let Value::Array(length, _) = part {
                lengths.push(*length);
            }
        });
        lengths
    }

    /// For each leaf, the lengths of the arrays around it.
    pub fn shapes(&self) -> Vec<Vec<Atom>> {
        match self {
            Value::Leaf(_) => vec![Vec::new()],
            Value::Array(length, elements) => {
                elements.shapes().iter().map(|shape| [&[*length], &shape[..]].concat()).collect()
            }
            Value::Record(fields) => fields.iter().flat_map(|(_, field)| field.shapes()).collect(),
            Value::Function(_) => Vec::new(),
        }
    }

    /// Visits the value and then its parts, left to right.
    pub fn visit(&self, visit: &mut impl FnMut(&Value)) {
        visit(self);
        match self {
            Value::Array(_, elements) => elements.visit(visit),
            Value::Record(fields) => fields.iter().for_each(|(_, field)| field.visit(visit)),
            Value::Leaf(_) | Value::Function(_) => {}
        }
    }

    pub fn map_leaves(&self, change: &mut impl FnMut(Atom) -> Atom) -> Value {
        match self {
            Value::Leaf(atom) => Value::Leaf(change(*atom)),
            Value::Array(length, elements) => Value::array(*length, elements.map_leaves(change)),
            Value::Record(fields) => Value::Record(map_fields(fields, |it| it.map_leaves(change))),
            Value::Function(_) => self.clone(),
        }
    }

    /// A value of the same shape, whose leaves are the next of `atoms`.
    pub fn with_leaves(&self, atoms: &mut impl Iterator<Item = Atom>) -> Value {
        self.map_leaves(&mut |_| atoms.next().expect("there is an atom for each leaf"))
    }

    /// The same leaves, with the next of `lengths` for each array.
    pub fn with_lengths(&self, lengths: &mut impl Iterator<Item = Atom>) -> Value {
        match self {
            Value::Array(_, elements) => {
                let length = lengths.next().expect("there is a length for each array");
                Value::array(length, elements.with_lengths(lengths))
            }
            Value::Record(fields) => {
                Value::Record(map_fields(fields, |field| field.with_lengths(lengths)))
            }
            Value::Leaf(_) | Value::Function(_) => self.clone(),
        }
    }

    pub fn first_leaf(&self) -> Option<Atom> {
        match self {
            Value::Leaf(atom) => Some(*atom),
            Value::Array(_, elements) => elements.first_leaf(),
            Value::Record(fields) => fields.iter().find_map(|(_, field)| field.first_leaf()),
            Value::Function(_) => None,
        }
    }

    /// The most axes that a leaf has.
    pub fn rank(&self) -> usize {
        self.leaves().into_iter().map(|leaf| leaf.ty().rank()).max().unwrap_or(0)
    }
}

pub fn position<T>(fields: &[(Name, T)], name: &str) -> Option<usize> {
    fields.binary_search_by(|(field, _)| field_order(field, name)).ok()
}

pub fn is_sum<T>(fields: &[(Name, T)]) -> bool {
    fields.first().is_some_and(|(name, _)| name == TAG)
}

/// The field of a sum that holds this constructor's payload.
pub fn constructor_field(constructor: &str) -> Name {
    smol_str::format_smolstr!("{TAG}{constructor}")
}

pub fn numbered<T>(parts: impl IntoIterator<Item = T>) -> Vec<(Name, T)> {
    parts.into_iter().enumerate().map(|(index, part)| (tuple_field(index), part)).collect()
}

pub fn map_fields<T, U>(fields: &[(Name, T)], mut change: impl FnMut(&T) -> U) -> Fields<U> {
    fields.iter().map(|(name, field)| (name.clone(), change(field))).collect()
}

pub fn try_map_fields<T, U, E>(
    fields: &[(Name, T)],
    mut change: impl FnMut(&T) -> Result<U, E>,
) -> Result<Fields<U>, E> {
    fields.iter().map(|(name, field)| Ok((name.clone(), change(field)?))).collect()
}
