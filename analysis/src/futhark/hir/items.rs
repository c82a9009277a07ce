//! The outline of a file: declarations, specs and module expressions, without any body. An edit
//! inside a definition leaves it as it was.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{DefId, DefKind, Name};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct ItemTree {
    pub top_level: Block,
    /// Each after what it's made of, and otherwise in source order.
    pub items: IndexMap<DefId, Arc<Item>, FxBuildHasher>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Item {
    /// A value, a value spec, or a type with a definition. Its body has the rest.
    Leaf,
    AbstractType,
    /// A named module or module type, an `open`, an `include` or a parameter, with the expression
    /// that it stands for.
    Binding(DefId),
    Block(Block),
    ModulePath(Vec<Name>),
    ModuleTypePath(Vec<Name>),
    Import(String),
    Apply {
        function: DefId,
        argument: DefId,
    },
    Ascribe {
        module: DefId,
        module_type: DefId,
    },
    /// A parametric module, or the type of one.
    Abstraction {
        parameter: DefId,
        body: DefId,
    },
    /// `module_type with path = ...`
    Refine {
        module_type: DefId,
        path: Vec<Name>,
    },
    /// Absent from the source.
    #[default]
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Namespace {
    /// Values and modules, which shadow each other.
    Term,
    Type,
    ModuleType,
}

/// A sequence of declarations or specs, indexed so that one name is found without reading the rest.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Block {
    pub members: Vec<Member>,
    positions: FxHashMap<DefId, usize>,
    named: FxHashMap<(Namespace, Name), Vec<usize>>,
    opens: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    pub def: DefId,
    pub is_local: bool,
}

/// From where a block is seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Viewpoint {
    /// What isn't `local` is visible.
    Outside,
    /// What stands before this member is visible.
    Before(DefId),
    /// Everything is visible.
    End,
}

impl DefKind {
    /// Where a definition of this kind puts its name.
    pub fn namespace(self) -> Option<Namespace> {
        match self {
            Self::Value | Self::ValueSpec => Some(Namespace::Term),
            Self::Module | Self::ModuleSpec | Self::Parameter => Some(Namespace::Term),
            Self::Type | Self::TypeSpec => Some(Namespace::Type),
            Self::ModuleType => Some(Namespace::ModuleType),
            Self::Open | Self::Include | Self::Refinement => None,
            Self::Structure | Self::Signature | Self::Abstraction | Self::Node => None,
        }
    }

    pub fn is_value(self) -> bool {
        matches!(self, Self::Value | Self::ValueSpec)
    }

    pub fn is_block(self) -> bool {
        matches!(self, Self::Structure | Self::Signature)
    }

    pub fn is_module(self) -> bool {
        matches!(self, Self::Module | Self::ModuleSpec | Self::Parameter)
    }
}

impl Block {
    pub(super) fn push(&mut self, member: Member, kind: DefKind, name: Name) {
        let position = self.members.len();
        self.members.push(member);
        self.positions.insert(member.def, position);
        match kind.namespace() {
            Some(namespace) => self.named.entry((namespace, name)).or_default().push(position),
            None => self.opens.push(position),
        }
    }

    /// The members that may provide a name, latest first: each `open` or `include` since the last
    /// definition of it, then that definition.
    pub fn providers(
        &self,
        viewpoint: Viewpoint,
        namespace: Namespace,
        name: &Name,
    ) -> impl Iterator<Item = DefId> {
        let named = self.named.get(&(namespace, name.clone())).map_or(&[][..], Vec::as_slice);
        let definition = self.visible_among(named, viewpoint).next();
        let opens = self.visible_among(&self.opens, viewpoint);
        let later_opens = opens.take_while(move |&position| Some(position) > definition);
        later_opens.chain(definition).map(|position| self.members[position].def)
    }

    pub fn declares(&self, namespace: Namespace, name: Name) -> bool {
        self.named.contains_key(&(namespace, name))
    }

    /// The last `open` or `include` before a member.
    pub fn open_before(&self, member: DefId) -> Option<DefId> {
        let position = self.visible_among(&self.opens, Viewpoint::Before(member)).next()?;
        Some(self.members[position].def)
    }

    /// In source order.
    pub fn visible(&self, viewpoint: Viewpoint) -> impl Iterator<Item = DefId> {
        let members = self.members[..self.end(viewpoint)].iter();
        members.filter(move |member| member.is_seen_from(viewpoint)).map(|member| member.def)
    }

    fn visible_among(
        &self,
        positions: &[usize],
        viewpoint: Viewpoint,
    ) -> impl Iterator<Item = usize> {
        let end = self.end(viewpoint);
        let earlier = &positions[..positions.partition_point(|&position| position < end)];
        earlier.iter().rev().copied().filter(move |&at| self.members[at].is_seen_from(viewpoint))
    }

    fn end(&self, viewpoint: Viewpoint) -> usize {
        match viewpoint {
            Viewpoint::Before(def) => self.positions.get(&def).copied().unwrap_or(0),
            Viewpoint::Outside | Viewpoint::End => self.members.len(),
        }
    }
}

impl Member {
    fn is_seen_from(self, viewpoint: Viewpoint) -> bool {
        !self.is_local || viewpoint != Viewpoint::Outside
    }
}
