//! Which variables a property spreads to, for the analyses that go round loops.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Atom, Body, Var};

/// For each variable, those that depend on it directly.
#[derive(Default)]
pub struct Graph(FxHashMap<Var, Vec<Var>>);

impl Graph {
    pub fn link(&mut self, from: Var, to: Var) {
        self.0.entry(from).or_default().push(to);
    }

    pub fn state(&mut self, start: &[Atom], step: &Body, params: &[Var], results: &[Var]) {
        for values in [start, &step.results] {
            self.pairwise(values, params);
            self.pairwise(values, results);
        }
    }

    pub fn pairwise(&mut self, sources: &[Atom], targets: &[Var]) {
        sources
            .iter()
            .zip(targets)
            .for_each(|(&source, &target)| self.each_to_all(&[source], &[target]));
    }

    pub fn each_to_all(&mut self, sources: &[Atom], targets: &[Var]) {
        for source in sources.iter().filter_map(|atom| atom.as_var()) {
            self.0.entry(source).or_default().extend(targets);
        }
    }

    /// These variables, and all that their links lead to.
    pub fn reach(&self, start: impl IntoIterator<Item = Var>) -> FxHashSet<Var> {
        let (mut reached, mut pending) = (FxHashSet::default(), Vec::from_iter(start));
        while let Some(var) = pending.pop() {
            if reached.insert(var) {
                pending.extend(self.0.get(&var).into_iter().flatten());
            }
        }
        reached
    }
}
