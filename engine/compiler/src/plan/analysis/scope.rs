//! Which roots a body owns at each of its statements, and where each is used for the last time.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Roots;
use crate::ir::{Atom, Body, Var};

/// One body's references, as far as it's been planned.
#[derive(Default)]
pub struct Scope {
    /// The roots that hold one.
    owned: FxHashSet<Var>,
    /// For each root, the last statement that uses it, and how often. The results come last of all.
    last_uses: FxHashMap<Var, (usize, usize)>,
    /// For each statement, the roots that it's the last to use.
    dying: Vec<Vec<Var>>,
    position: usize,
}

impl Scope {
    /// For a body that's handed these references.
    pub fn new(body: &Body, roots: &Roots, references: &[Var]) -> Scope {
        let made =
            body.stmts.iter().flat_map(|stmt| &stmt.results).filter(|&&var| roots.is_root(var));
        let mut scope = Scope { dying: vec![Vec::new(); body.stmts.len()], ..Scope::default() };
        for &root in references.iter().chain(made) {
            let Some((position, uses)) = roots.last_use(root, body) else { continue };
            scope.last_uses.insert(root, (position, uses));
            scope.dying.get_mut(position).into_iter().for_each(|dying| dying.push(root));
        }
        scope
    }

    pub fn owned(&self) -> Vec<Var> {
        let mut owned: Vec<Var> = self.owned.iter().copied().collect();
        owned.sort();
        owned
    }

    /// Whether anything uses a root that this body makes.
    pub fn uses(&self, root: Var) -> bool {
        self.last_uses.contains_key(&root)
    }

    /// Keeps a reference to each of these that has a use, and gives the others.
    pub fn adopt(&mut self, roots: impl IntoIterator<Item = Var>) -> Vec<Var> {
        let (used, unused): (Vec<Var>, _) = roots.into_iter().partition(|&root| self.uses(root));
        self.owned.extend(used);
        unused
    }

    /// Moves past a statement with these results, and gives the references that nothing needs now.
    pub fn advance(&mut self, results: &[Var], roots: &Roots) -> Vec<Var> {
        let mut dead = self.give_up_dying();
        dead.extend(self.adopt(results.iter().copied().filter(|&var| roots.is_root(var))));
        self.position += 1;
        dead
    }

    /// Gives up the references that the current statement is the last to use.
    pub fn give_up_dying(&mut self) -> Vec<Var> {
        let dying = self.dying.get(self.position).into_iter().flatten();
        dying.copied().filter(|root| self.owned.remove(root)).collect()
    }

    /// How often the current statement uses a root, if it's the last to, and this body owns it.
    fn final_uses(&self, root: Var) -> Option<usize> {
        let &(position, uses) = self.last_uses.get(&root)?;
        (position == self.position && self.owned.contains(&root)).then_some(uses)
    }

    /// Gives up the reference to an operand, if this is the only use that's left.
    pub fn hand_over(&mut self, atom: Atom, roots: &Roots) -> bool {
        let root = atom.as_var().map(|var| roots.root(var));
        root.is_some_and(|root| self.final_uses(root) == Some(1) && self.owned.remove(&root))
    }

    /// Likewise for an array that is updated with a part of itself, which must first be copied aside.
    pub fn hand_over_whole(&mut self, array: Atom, part: Atom, roots: &Roots) -> bool {
        let [root, source] = [array, part].map(|atom| atom.as_var().map(|var| roots.root(var)));
        root.is_some_and(|root| {
            source == Some(root) && self.final_uses(root).is_some() && self.owned.remove(&root)
        })
    }
}
