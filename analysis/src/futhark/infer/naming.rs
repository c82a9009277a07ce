//! Names for inferred parameters and existential sizes: letters that mean nothing else nearby.

use rustc_hash::FxHashSet;

use super::Definition;
use crate::futhark::hir::{Expr, Name};

pub(super) struct Namer {
    taken: FxHashSet<Name>,
    /// How many numbered names have been given out for good.
    numbered: usize,
}

impl Namer {
    pub(super) fn new(at: Definition<'_>) -> Self {
        let global = |expr: &Expr| {
            if let Expr::Global(global) = expr { Some(global.name(at.db).clone()) } else { None }
        };
        let locals = at.body.bindings.values().map(|binding| binding.name.clone());
        Self {
            taken: locals.chain(at.body.exprs.values().filter_map(global)).collect(),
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
