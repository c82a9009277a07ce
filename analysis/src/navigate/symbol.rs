//! What a name means, in terms that fit every language.

use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;
use syntax::TextRange;

use crate::Span;

/// One name in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occurrence {
    pub span: Span,
    /// Occurrences that are spelt alike and have the same symbol are renamed together.
    pub symbol: Symbol,
    /// Where going to the definition leads: `symbol`, or what is known to implement or rebind it.
    pub target: Symbol,
    pub kind: SymbolKind,
    pub role: Role,
}

/// A span is that of the name where it is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// No occurrence of it is outside `scope`, which may be wider than it needs to be.
    Local {
        name: Span,
        scope: TextRange,
    },
    /// A definition that other files may use.
    Item(Span),
    /// What an interface asks for, and any number of items implement.
    Spec(Span),
    /// A field or a constructor of a structural type, which no one place binds. It has no family
    /// where an error hides the type.
    Label(Option<Family>),
    Builtin,
}

/// Stands for the set of a type's labels. Only types with the same set can be the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Family(u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Module,
    ModuleType,
    Type,
    TypeParameter,
    Size,
    Function,
    Operator,
    Constant,
    Variable,
    Parameter,
    Field,
    Constructor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Definition,
    /// A use that gives the name a new value, as the `a` of `let a[i] = x` does.
    Write,
    Read,
}

/// Which occurrences a feature needs, so that a language can skip the definitions that have none.
#[derive(Clone, Copy, Debug)]
pub enum Wanted<'a> {
    /// Those that touch this range.
    In(TextRange),
    Named(&'a str),
}

impl Occurrence {
    /// One whose definition is where its symbol is bound.
    pub fn new(span: Span, symbol: Symbol, kind: SymbolKind, role: Role) -> Self {
        Self { span, symbol, target: symbol, kind, role }
    }
}

impl Symbol {
    pub fn binder(self) -> Option<Span> {
        match self {
            Self::Local { name, .. } | Self::Item(name) | Self::Spec(name) => Some(name),
            Self::Label(_) | Self::Builtin => None,
        }
    }
}

impl Family {
    pub fn of(kind: SymbolKind, labels: impl IntoIterator<Item = impl Ord + AsRef<str>>) -> Self {
        let mut hasher = DefaultHasher::new();
        kind.hash(&mut hasher);
        labels.into_iter().sorted().dedup().for_each(|label| label.as_ref().hash(&mut hasher));
        Self(hasher.finish())
    }
}

impl SymbolKind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Operator)
    }
}

impl Wanted<'_> {
    /// Whether this occurrence's range, in a file with this text, is wanted.
    pub fn admits(self, text: &str, range: TextRange) -> bool {
        match self {
            Self::In(wanted) => wanted.intersect(range).is_some(),
            Self::Named(name) => text[range] == *name,
        }
    }
}
