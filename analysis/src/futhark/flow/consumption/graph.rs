//! Sets of aliases, and which of them have been consumed.
//!
//! A set is a node whose members are the sources below it, so a long chain of aliases takes linear
//! space. Consuming a source marks every set above it, so checking a use takes constant time.

use la_arena::{Arena, Idx};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::futhark::hir::{BindingId, ExprId};
use crate::futhark::modules::Global;
use crate::futhark::with_stack;

/// `None` is the empty set.
pub(super) type Aliases = Option<Set>;
pub(super) type Set = Idx<Node>;

/// Something that can be consumed, always as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Variable(BindingId),
    Global(Global),
    /// What the results of one call, or one loop, share with each other.
    Result(ExprId),
}

#[derive(Clone, Copy)]
pub(super) struct Consumption {
    pub source: Set,
    /// The aliases of the consumed value, among which is `source`.
    pub through: Set,
    pub site: ExprId,
}

pub(super) struct Node {
    kind: Kind,
    parts: Vec<Set>,
    users: Vec<Set>,
    /// The first consumption of any member.
    consumed: Option<Consumption>,
}

#[derive(Clone, Copy)]
enum Kind {
    Source(Source),
    /// The aliases of a variable, or of one field of it.
    Place(BindingId),
    Union,
}

#[derive(Default)]
pub(super) struct Graph {
    nodes: Arena<Node>,
    /// The nodes marked as consumed, in order, so that a branch can be undone.
    trail: Vec<Set>,
}

#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    nodes: usize,
    trail: usize,
}

impl Source {
    pub fn variable(self) -> Option<BindingId> {
        if let Self::Variable(binding) = self { Some(binding) } else { None }
    }
}

impl Graph {
    pub fn source(&mut self, source: Source) -> Set {
        self.add(Kind::Source(source), Vec::new())
    }

    /// What a variable, whose own source is `own`, aliases once it's bound to `aliases`.
    pub fn place(&mut self, binding: BindingId, own: Set, aliases: Aliases) -> Set {
        self.add(Kind::Place(binding), [own].into_iter().chain(aliases).collect())
    }

    pub fn union(&mut self, sets: impl IntoIterator<Item = Aliases>) -> Aliases {
        let mut parts: Vec<_> = sets.into_iter().flatten().collect();
        parts.sort_unstable();
        parts.dedup();
        if parts.len() > 1 { Some(self.add(Kind::Union, parts)) } else { parts.pop() }
    }

    fn add(&mut self, kind: Kind, parts: Vec<Set>) -> Set {
        let consumed = parts.iter().find_map(|&part| self.nodes[part].consumed);
        let set =
            self.nodes.alloc(Node { kind, parts: parts.clone(), users: Vec::new(), consumed });
        for part in parts {
            self.nodes[part].users.push(set);
        }
        self.trail.extend(consumed.map(|_| set));
        set
    }

    pub fn as_source(&self, set: Set) -> Option<Source> {
        match self.nodes[set].kind {
            Kind::Source(source) => Some(source),
            Kind::Place(_) | Kind::Union => None,
        }
    }

    pub fn sources(&self, aliases: Aliases) -> Vec<(Set, Source)> {
        let below = self.below(aliases, |_| true).into_iter();
        below.filter_map(|set| Some((set, self.as_source(set)?))).collect()
    }

    /// Two values may share memory if they have one of these in common. Unlike sources, they tell
    /// the fields of a variable apart.
    pub fn memory(&self, aliases: Aliases) -> Vec<Set> {
        let mut sets = self.below(aliases, |_| true);
        sets.retain(|&set| !matches!(self.nodes[set].kind, Kind::Source(Source::Variable(_))));
        sets
    }

    /// Each node once, going only through those that pass the test.
    fn below(&self, aliases: Aliases, enter: impl Fn(&Node) -> bool) -> Vec<Set> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = Vec::from_iter(aliases);
        while let Some(set) = pending.pop() {
            if enter(&self.nodes[set]) && seen.insert(set) {
                found.push(set);
                pending.extend(self.nodes[set].parts.iter().rev());
            }
        }
        found
    }

    /// The variables through which `from` comes to alias `source`, nearest first.
    pub fn chain(&self, from: Set, source: Set) -> Vec<BindingId> {
        let mut above = FxHashMap::default();
        for set in self.below(Some(from), |_| true) {
            for &part in &self.nodes[set].parts {
                above.entry(part).or_insert(set);
            }
        }
        let path = std::iter::successors(Some(source), |set| above.get(set).copied());
        let places = path.filter_map(|set| match self.nodes[set].kind {
            Kind::Place(binding) => Some(binding),
            Kind::Source(_) | Kind::Union => None,
        });
        let mut chain: Vec<_> = places.collect();
        chain.reverse();
        chain
    }

    pub fn consumption(&self, aliases: Aliases) -> Option<Consumption> {
        self.nodes[aliases?].consumed
    }

    /// The consumption of each member that has had one.
    pub fn consumptions(&self, aliases: Aliases) -> Vec<Consumption> {
        let marked = self.below(aliases, |node| node.consumed.is_some());
        marked.into_iter().filter_map(|set| self.own_consumption(set)).collect()
    }

    fn own_consumption(&self, set: Set) -> Option<Consumption> {
        self.nodes[set].consumed.filter(|consumption| consumption.source == set)
    }

    pub fn consume(&mut self, consumption: Consumption) {
        let mut pending = vec![consumption.source];
        while let Some(set) = pending.pop() {
            let node = &mut self.nodes[set];
            if node.consumed.is_none() {
                node.consumed = Some(consumption);
                self.trail.push(set);
                pending.extend(&node.users);
            }
        }
    }

    /// The set without its consumed members. Sets that `done` is shared by keep what they share.
    pub fn surviving(&mut self, set: Set, done: &mut FxHashMap<Set, Aliases>) -> Aliases {
        if self.nodes[set].consumed.is_none() {
            return Some(set);
        }
        if let Some(&known) = done.get(&set) {
            return known;
        }
        let parts = self.nodes[set].parts.clone().into_iter();
        let parts: Vec<_> =
            with_stack(|| parts.filter_map(|part| self.surviving(part, done)).collect());
        let survivors = (!parts.is_empty()).then(|| self.add(self.nodes[set].kind, parts));
        done.insert(set, survivors);
        survivors
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { nodes: self.nodes.len(), trail: self.trail.len() }
    }

    /// Undoes the consumptions since the checkpoint. Gives those of sources that are older than it.
    pub fn roll_back(&mut self, checkpoint: Checkpoint) -> Vec<Consumption> {
        let marked = self.trail.split_off(checkpoint.trail);
        let older =
            marked.iter().filter(|set| (set.into_raw().into_u32() as usize) < checkpoint.nodes);
        let undone = older.filter_map(|&set| self.own_consumption(set)).collect();
        for set in marked {
            self.nodes[set].consumed = None;
        }
        undone
    }
}
