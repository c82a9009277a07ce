//! Operands of each kind. Asking for one also notes how a parameter is used, which is all that Heh
//! can say of a function before it's called.

use super::number::{Number, Term};
use super::value::{Closure, Detail, Scalar, Shared, Value};
use super::{Failure, Interpreter, Outcome};
use crate::heh::hir::{Binder, BindingId};

/// The longest vector whose unknown entries are still listed.
const MAX_RANK: usize = 64;

/// A guide for readers and for making up inputs. No warning rests on it.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// Of its elements.
    pub kind: Option<Kind>,
    pub rank: Option<usize>,
    /// For a vector that is read at constant places, the least length that has them all.
    pub length: usize,
    /// Whether anything treats it as an array.
    pub is_array: bool,
    /// The least rank that has each axis that is asked for.
    pub least_rank: usize,
    /// Whether it's an index or a bound.
    pub is_index: bool,
    /// Whether its uses disagree, as they may on different paths.
    pub is_mixed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Ordinal,
    Boolean,
    Function,
}

/// What is known of a vector of ordinals.
pub(super) enum Entries {
    Listed(Vec<Number>),
    /// Of unknown length. It may be known to be the shape of a name.
    Unlisted(Option<BindingId>),
}

impl Interpreter<'_> {
    pub(super) fn note(&mut self, binding: Option<BindingId>, change: impl FnOnce(&mut Usage)) {
        if let Some(binding) = binding.filter(|&it| self.hir[it].binder == Binder::Parameter) {
            change(self.found.usages.entry(binding).or_default());
        }
    }

    pub(super) fn note_rank(&mut self, value: &Value, rank: usize) {
        self.note(value.name(), |usage| usage.is_mixed |= *usage.rank.get_or_insert(rank) != rank);
    }

    fn note_kind(&mut self, scalar: &Scalar, kind: Kind) {
        self.note(scalar.source, |usage| usage.is_mixed |= *usage.kind.get_or_insert(kind) != kind);
    }

    pub(super) fn ordinal(&mut self, value: &Value, what: &str) -> Outcome<Number> {
        let number = self.scalar(value, Kind::Ordinal, what, |scalar| scalar.ordinal.clone())?;
        Ok(match value.name() {
            Some(name) => number.called(Term::Name(name)),
            None => number,
        })
    }

    pub(super) fn boolean(&mut self, value: &Value, what: &str) -> Outcome<Option<bool>> {
        self.scalar(value, Kind::Boolean, what, |scalar| scalar.boolean)
    }

    pub(super) fn function(
        &mut self,
        value: &Value,
        what: &str,
    ) -> Outcome<Option<Shared<Closure>>> {
        self.scalar(value, Kind::Function, what, |scalar| scalar.function.clone())
    }

    fn scalar<T>(
        &mut self,
        value: &Value,
        kind: Kind,
        what: &str,
        pick: impl Fn(&Scalar) -> Option<T>,
    ) -> Outcome<T> {
        self.note_rank(value, 0);
        self.note_kind(&value.element, kind);
        let may_be_scalar = value.axes().is_none_or(<[Number]>::is_empty);
        match pick(&value.element).filter(|_| may_be_scalar) {
            Some(found) => Ok(found),
            None if may_be_scalar && value.element.is_nothing() => Err(Failure::Silent),
            None => {
                let wanted = ["an ordinal", "a boolean", "a function"][kind as usize];
                self.fail(
                    "wrong-kind",
                    format!("{what} must be {wanted}, but is {}", self.described(value)),
                )
            }
        }
    }

    /// Those of an index, a shape or a bound.
    pub(super) fn entries(&mut self, vector: &Value, what: &str) -> Outcome<Entries> {
        self.note_rank(vector, 1);
        self.note_kind(&vector.element, Kind::Ordinal);
        let length = match (vector.axes(), &vector.detail) {
            (_, &Detail::ShapeOf(name)) => return Ok(Entries::Unlisted(Some(name))),
            (_, Detail::Unranked(items)) => return self.each_entry(items.iter().cloned(), what),
            (None, _) => return Ok(Entries::Unlisted(None)),
            (Some([length]), _) if length.low.is_finite() => length,
            _ => {
                let found = self.described(vector);
                return self.fail(
                    "wrong-kind",
                    format!("{what} must be a finite vector of ordinals, but is {found}"),
                );
            }
        };
        self.force(vector)?;
        let scalars = match (vector.items(), length.count()) {
            (Some(items), _) => items.to_vec(),
            (None, Some(count @ ..=MAX_RANK)) => vec![vector.element.clone().generalised(); count],
            (None, _) => return Ok(Entries::Unlisted(None)),
        };
        self.each_entry(scalars.into_iter().map(Value::from), what)
    }

    fn each_entry(&mut self, entries: impl Iterator<Item = Value>, what: &str) -> Outcome<Entries> {
        let what = format!("each entry of {what}");
        entries
            .map(|entry| self.ordinal(&entry, &what))
            .collect::<Outcome<_>>()
            .map(Entries::Listed)
    }
}

impl super::Shapes {
    /// Nothing, if its uses disagree. An array whose first axes are asked for is taken to have no more.
    pub(in crate::heh) fn usage(&self, parameter: BindingId) -> Usage {
        let usage =
            self.usages.get(parameter).copied().filter(|it| !it.is_mixed).unwrap_or_default();
        Usage { rank: usage.rank.or((usage.least_rank > 0).then_some(usage.least_rank)), ..usage }
    }
}

impl Value {
    /// The name that it's the whole value of, if little else is known.
    pub(super) fn name(&self) -> Option<BindingId> {
        match self.detail {
            Detail::Name(name) => Some(name),
            _ => None,
        }
    }

    /// Its element, were it an item of a literal.
    pub(super) fn as_item(&self) -> Scalar {
        let mut element = self.element.clone();
        if let Some(name) = self.name() {
            element.ordinal = element.ordinal.map(|number| number.called(Term::Name(name)));
        }
        element
    }
}

impl Entries {
    pub(super) fn listed(&self) -> Option<&[Number]> {
        match self {
            Self::Listed(entries) => Some(entries),
            Self::Unlisted(_) => None,
        }
    }
}
