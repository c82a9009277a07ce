//! Who holds a reference to each buffer, and when it's released.
//!
//! A view holds no reference: it keeps alive its root, the variable that it's a view of. A body
//! releases each root that it owns after the last use of any of its views, unless that use takes
//! the reference over. So reading and slicing count nothing, and an update at a last use finds the
//! count at one.

use cranelift_codegen::ir::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use super::emitter::Emitter;
use super::place::Val;
use super::roots::Roots;
use crate::ir::{Atom, Body, Stmt, Type, Var};
use crate::runtime::heap;

/// One body's references, as far as it's been translated.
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
    fn new(body: &Body, roots: &Roots, references: &[Var]) -> Scope {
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
        self.owned.iter().copied().collect()
    }

    /// Whether anything uses a root that this body makes.
    pub fn uses(&self, root: Var) -> bool {
        self.last_uses.contains_key(&root)
    }

    /// Gives up the references that the current statement is the last to use.
    pub fn give_up_dying(&mut self) -> Vec<Var> {
        let dying = self.dying.get(self.position).into_iter().flatten();
        dying.copied().filter(|root| self.owned.remove(root)).collect()
    }

    /// How often the current statement uses a root, if it's the last to, and this body owns it.
    pub fn final_uses(&self, root: Var) -> Option<usize> {
        let &(position, uses) = self.last_uses.get(&root)?;
        (position == self.position && self.owned.contains(&root)).then_some(uses)
    }
}

impl Emitter<'_, '_> {
    /// Translates a body whose parameters are bound, handing it some references. `finish` can read
    /// or take its results before the rest is released.
    pub fn enter<T>(
        &mut self,
        body: &Body,
        references: Vec<Var>,
        finish: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let scope = Scope::new(body, &self.unit.roots, &references);
        let (outer, site) = (std::mem::replace(&mut self.scope, scope), self.site.clone());
        references.into_iter().for_each(|root| self.adopt(root));
        stacker::maybe_grow(1 << 20, 16 << 20, || self.statements(body));
        self.site = site;
        let result = finish(self);
        let left = std::mem::replace(&mut self.scope, outer).owned;
        self.release_roots(left);
        result
    }

    /// Translates a body, and takes its results.
    pub fn evaluate(&mut self, body: &Body, references: Vec<Var>) -> Vec<Val> {
        self.enter(body, references, |e| e.take_all(&body.results))
    }

    /// Binds variables to values that bring references, and gives those. An accumulator brings none.
    pub fn bind_owned(&mut self, vars: &[Var], vals: Vec<Val>) -> Vec<Var> {
        self.bind(vars, vals);
        vars.iter().copied().filter(|var| matches!(var.ty, Type::Array(..) | Type::Box)).collect()
    }

    pub fn step(&mut self, stmt: &Stmt) {
        self.site = stmt.site.clone();
        let vals = self.statement(stmt);
        self.bind(&stmt.results, vals);
        let dying = self.scope.give_up_dying();
        self.release_roots(dying);
        for &var in &stmt.results {
            if self.unit.roots.is_root(var) {
                self.adopt(var);
            }
        }
        self.scope.position += 1;
    }

    fn adopt(&mut self, root: Var) {
        match self.scope.uses(root) {
            true => _ = self.scope.owned.insert(root),
            false => self.release_roots([root]),
        }
    }

    fn release_roots(&mut self, roots: impl IntoIterator<Item = Var>) {
        let mut owners: Vec<Value> =
            roots.into_iter().map(|root| self.place(root.into()).owner).collect();
        owners.retain(|&owner| self.known(owner).is_none());
        if owners.len() <= 2 {
            return owners.into_iter().for_each(|owner| self.release(owner));
        }
        let count = self.word(owners.len() as i64);
        let frame = self.spill(&owners.into_iter().map(Val::Scalar).collect::<Vec<_>>());
        self.call(heap::release_all as _, &[self.context, frame, count]);
    }

    /// An operand, with a reference of its own: the body's if that has no other use for it.
    pub fn take(&mut self, atom: Atom) -> Val {
        let val = self.val(atom);
        if !self.hand_over(atom) {
            self.retain(&val);
        }
        val
    }

    pub fn take_all(&mut self, atoms: &[Atom]) -> Vec<Val> {
        atoms.iter().map(|&atom| self.take(atom)).collect()
    }

    /// Gives up the body's reference to an operand, if this is the only use that's left.
    pub fn hand_over(&mut self, atom: Atom) -> bool {
        let root = atom.as_var().map(|var| self.unit.roots.root(var));
        root.is_some_and(|root| self.scope.final_uses(root) == Some(1) && self.disown(root))
    }

    pub fn disown(&mut self, root: Var) -> bool {
        self.scope.owned.remove(&root)
    }

    pub fn retain(&mut self, val: &Val) {
        if let Val::Array(place) = val
            && self.known(place.owner).is_none()
        {
            self.call(heap::retain as _, &[place.owner]);
        }
    }

    pub fn release(&mut self, owner: Value) {
        if self.known(owner).is_none() {
            self.call(heap::release as _, &[self.context, owner]);
        }
    }
}
