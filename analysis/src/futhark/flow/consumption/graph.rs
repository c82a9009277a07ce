//! Sets of aliases, and which of them have been consumed.
//!
//! A set is a node whose members are the sources below it, so a long chain of aliases takes linear
//! space. Consuming a source marks every set above it, so checking a use takes constant time.

use la_arena::{Arena, Idx};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::futhark::hir::{BindingId, ExprId};
use crate::futhark::modules::Global;
use crate::with_stack;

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
    /// A member that is a global, if there is one.
    global: Option<Set>,
    /// Made and consumed within a branch that has ended, so nothing will ask about it again.
    is_retired: bool,
    /// An error has blamed consuming it, so further attempts pass over it.
    is_excused: bool,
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
        let global = parts.iter().find_map(|&part| self.nodes[part].global);
        let (users, is_retired, is_excused) = (Vec::new(), false, false);
        let node =
            Node { kind, parts: parts.clone(), users, consumed, global, is_retired, is_excused };
        let set = self.nodes.alloc(node);
        if let Kind::Source(Source::Global(_)) = kind {
            self.nodes[set].global = Some(set);
        }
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

    pub fn sources(&self, aliases: Aliases) -> impl Iterator<Item = (Set, Source)> {
        self.below(aliases, |_, _| true).filter_map(|set| Some((set, self.as_source(set)?)))
    }

    /// The sources that consuming the set would consume.
    pub fn unexcused_sources(&self, aliases: Aliases) -> Vec<(Set, Source)> {
        let below = self.below(aliases, |_, node| !node.is_excused);
        below.filter_map(|set| Some((set, self.as_source(set)?))).collect()
    }

    pub fn excuse(&mut self, aliases: Aliases) {
        let sets: Vec<_> = self.below(aliases, |_, node| !node.is_excused).collect();
        sets.into_iter().for_each(|set| self.nodes[set].is_excused = true);
    }

    pub fn global(&self, aliases: Aliases) -> Option<Set> {
        self.nodes[aliases?].global
    }

    /// For each flagged set, the position of another, flagged or not, that it may share memory with.
    /// Different fields of one variable don't, although they have its source in common.
    pub fn overlaps(&self, sets: &[(Aliases, bool)]) -> Vec<Option<usize>> {
        let mut others = vec![None; sets.len()];
        let is_memory = |_, node: &Node| !matches!(node.kind, Kind::Source(Source::Variable(_)));
        let positions =
            |flag| (0..sets.len()).filter(move |&i| sets.len() > 1 && sets[i].1 == flag);
        let mut holders = FxHashMap::default();
        for index in positions(true) {
            for set in self.below(sets[index].0, is_memory) {
                if let Some(first) = holders.insert(set, index) {
                    (others[first], others[index]) = (Some(index), Some(first));
                }
            }
        }
        // A node is newer than its parts, so nothing below an older one can be shared.
        let Some(&oldest) = holders.keys().min() else { return others };
        for index in positions(false) {
            let newer = self.below(sets[index].0, |set, _| set >= oldest);
            newer
                .filter_map(|set| holders.get(&set))
                .for_each(|&first| others[first] = Some(index));
        }
        others
    }

    /// Each node once, going only through those that pass the test.
    fn below(
        &self,
        aliases: Aliases,
        enter: impl Fn(Set, &Node) -> bool,
    ) -> impl Iterator<Item = Set> {
        let (mut pending, mut seen) = (Vec::from_iter(aliases), FxHashSet::default());
        std::iter::from_fn(move || {
            loop {
                let set = pending.pop()?;
                if enter(set, &self.nodes[set]) && seen.insert(set) {
                    pending.extend(self.nodes[set].parts.iter().rev());
                    return Some(set);
                }
            }
        })
    }

    /// The variables through which `from` comes to alias `source`, nearest first.
    pub fn chain(&self, from: Set, source: Set) -> Vec<BindingId> {
        let mut above = FxHashMap::default();
        for set in self.below(Some(from), |set, _| set >= source).take_while(|&set| set != source) {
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
        let marked = self.below(aliases, |_, node| node.consumed.is_some());
        marked.filter_map(|set| self.own_consumption(set)).collect()
    }

    fn own_consumption(&self, set: Set) -> Option<Consumption> {
        self.nodes[set].consumed.filter(|consumption| consumption.source == set)
    }

    pub fn consume(&mut self, consumption: Consumption) {
        let mut pending = vec![consumption.source];
        while let Some(set) = pending.pop() {
            if self.nodes[set].consumed.is_some() {
                continue;
            }
            let mut users = std::mem::take(&mut self.nodes[set].users);
            users.retain(|&user| !self.nodes[user].is_retired);
            pending.extend(&users);
            (self.nodes[set].users, self.nodes[set].consumed) = (users, Some(consumption));
            self.trail.push(set);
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
        let is_older = |set: Set| (set.into_raw().into_u32() as usize) < checkpoint.nodes;
        let older = marked.iter().filter(|&&set| is_older(set));
        let undone = older.filter_map(|&set| self.own_consumption(set)).collect();
        for set in marked {
            (self.nodes[set].consumed, self.nodes[set].is_retired) = (None, !is_older(set));
        }
        undone
    }
}
