//! Keys for definitions that survive edits elsewhere in the file.

use super::Name;
use crate::futhark::ty::Scheme;
use crate::project::{self, FutharkVersion};
use crate::{Db, File};

/// A declaration, a spec, or a node of a module expression or module type expression.
#[salsa::interned(debug, unsafe(no_lifetime), revisions = usize::MAX)]
pub struct DefId {
    #[returns(copy)]
    pub parent: Parent,
    #[returns(copy)]
    pub kind: DefKind,
    /// Empty for what has no name, such as an `open` or an application.
    pub name: Name,
    /// How many earlier children of the parent have this kind and name.
    #[returns(copy)]
    pub occurrence: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Parent {
    File(File),
    Def(DefId),
    /// A file that holds one expression, which sees what the end of `context` sees.
    Expression {
        file: File,
        context: Option<File>,
        /// A structure of `context` whose end it sees first.
        inside: Option<DefId>,
        /// For its arguments, if it is an application.
        numbers: crate::OpenNumbers,
        holes: Option<TypedHoles>,
    },
}

/// The holes of an expression that stand for something whose type is known, by their offsets.
#[salsa::interned(debug, unsafe(no_lifetime), revisions = usize::MAX)]
pub struct TypedHoles {
    pub by_offset: Vec<(u32, Given)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Given {
    pub scheme: Scheme,
    /// If it is a function, the message for each argument that doesn't fit.
    pub complaints: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum DefKind {
    /// `def`, `entry` or a top-level `let`.
    Value,
    /// A type abbreviation.
    Type,
    Module,
    ModuleType,
    /// `open`, or `import`, which is `local open import`.
    Open,
    ValueSpec,
    /// With or without a definition.
    TypeSpec,
    ModuleSpec,
    Include,
    /// The parameter of a parametric module, or of the type of one.
    Parameter,
    /// The `with t = ...` of a module type.
    Refinement,
    /// `{ declarations }`
    Structure,
    /// `{ specs }`
    Signature,
    /// A module expression or module type expression that has one parameter.
    Abstraction,
    /// Any other module expression or module type expression.
    Node,
}

impl DefId {
    /// The definition itself, then those around it, innermost first.
    pub fn ancestors(self, db: &dyn Db) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |def| match def.parent(db) {
            Parent::File(_) | Parent::Expression { .. } => None,
            Parent::Def(parent) => Some(parent),
        })
    }

    /// Whether it is inside a parametric module.
    pub fn is_parametric(self, db: &dyn Db) -> bool {
        self.ancestors(db).any(|def| def.kind(db) == DefKind::Abstraction)
    }

    pub fn file(self, db: &dyn Db) -> File {
        self.parent(db).file(db)
    }

    /// That of its project. An expression has the version of the file that it sees.
    pub fn version(self, db: &dyn Db) -> FutharkVersion {
        let file = match self.parent(db) {
            Parent::Expression { context: Some(context), .. } => context,
            parent => parent.file(db),
        };
        project::settings(db, file).futhark
    }

    /// Whether [`super::body`] has anything to say about it.
    pub fn has_body(self, db: &dyn Db) -> bool {
        use DefKind::{Refinement, Type, TypeSpec, Value, ValueSpec};
        matches!(self.kind(db), Value | Type | ValueSpec | TypeSpec | Refinement)
    }
}

impl Parent {
    pub fn file(mut self, db: &dyn Db) -> File {
        loop {
            match self {
                Self::File(file) | Self::Expression { file, .. } => return file,
                Self::Def(def) => self = def.parent(db),
            }
        }
    }
}

impl From<DefId> for Parent {
    fn from(def: DefId) -> Self {
        Self::Def(def)
    }
}
