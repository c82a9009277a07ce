//! Names for inferred parameters and existential sizes: letters that mean nothing else nearby.

use rustc_hash::FxHashSet;

use crate::futhark::hir::{Body, Name};

pub(super) struct Namer {
    taken: FxHashSet<Name>,
    /// How many numbered names have been given out for good.
    numbered: usize,
}

impl Namer {
    pub(super) fn new(body: &Body) -> Self {
        Self {
            taken: body.bindings.values().map(|binding| binding.name.clone()).collect(),
            numbered: 0,
        }
    }

    /// The first of `letters` that is free and isn't `nearby`, or else the first with a number.
    pub(super) fn suggest(&self, letters: &[&str], nearby: &[Name]) -> Name {
        let numbered = (self.numbered + 1..).map(|number| format!("{}{number}", letters[0]).into());
        let mut names = letters.iter().map(Name::new).chain(numbered);
        names.find(|name| !self.taken.contains(name) && !nearby.contains(name)).unwrap_or_default()
    }

    /// Like `suggest`, and the name is never given again.
    pub(super) fn take(&mut self, letters: &[&str]) -> Name {
        let name = self.suggest(letters, &[]);
        self.numbered += usize::from(!letters.contains(&name.as_str()));
        self.taken.insert(name.clone());
        name
    }
}
