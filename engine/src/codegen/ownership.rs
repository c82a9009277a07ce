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
use crate::ir::{Atom, Body, Op, Program, Stmt, Type, Var};
use crate::runtime::heap;

/// The root of each variable that is a view.
pub struct Roots(FxHashMap<Var, Var>);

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

impl Roots {
    pub fn of(program: &Program) -> Roots {
        let mut roots = Roots(FxHashMap::default());
        for function in &program.functions {
            function.body.for_each_stmt(&mut |stmt| {
                if let Op::Copy(Atom::Var(source))
                | Op::Opaque(Atom::Var(source))
                | Op::Close(Atom::Var(source))
                | Op::Index { array: Atom::Var(source), .. }
                | Op::View { array: Atom::Var(source), .. } = stmt.op
                    && stmt.results[0].ty.rank() > 0
                {
                    roots.0.insert(stmt.results[0], roots.root(source));
                }
            });
        }
        roots
    }

    pub fn root(&self, var: Var) -> Var {
        self.0.get(&var).copied().unwrap_or(var)
    }

    fn makes_root(&self, stmt: &Stmt) -> bool {
        stmt.results.iter().any(|&var| self.is_root(var))
    }

    fn is_root(&self, var: Var) -> bool {
        var.ty.rank() > 0 && !self.0.contains_key(&var)
    }
}

impl Scope {
    fn new(body: &Body, roots: &Roots, owns_any: bool) -> Scope {
        let mut scope = Scope::default();
        if !owns_any && !body.stmts.iter().any(|stmt| roots.makes_root(stmt)) {
            return scope;
        }
        let mut note = |position: usize, var: Var| {
            if var.ty.rank() > 0 {
                let last = scope.last_uses.entry(roots.root(var)).or_insert((position, 0));
                *last = (position, if last.0 == position { last.1 + 1 } else { 1 });
            }
        };
        for (position, stmt) in body.stmts.iter().enumerate() {
            // Extents are in registers, and outlive the buffer.
            if !matches!(stmt.op, Op::Extent { .. }) {
                stmt.for_each_use(&mut |var| note(position, var));
            }
        }
        let results = body.results.iter().filter_map(|atom| atom.as_var());
        results.for_each(|var| note(body.stmts.len(), var));
        scope.dying = vec![Vec::new(); body.stmts.len()];
        for (&root, &(position, _)) in &scope.last_uses {
            scope.dying.get_mut(position).into_iter().for_each(|dying| dying.push(root));
        }
        scope
    }

    pub fn owned(&self) -> Vec<Var> {
        self.owned.iter().copied().collect()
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
        let scope = Scope::new(body, &self.unit.roots, !references.is_empty());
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
        vars.iter().copied().filter(|var| matches!(var.ty, Type::Array(..))).collect()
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
        match self.scope.last_uses.contains_key(&root) {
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
