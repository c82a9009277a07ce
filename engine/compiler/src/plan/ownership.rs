//! Who holds a reference to each buffer, and when it's released.
//!
//! A view holds no reference: it keeps alive its root, the variable that it's a view of. A body
//! releases each root that it owns after the last use of any of its views, unless that use takes
//! the reference over. So reading and slicing count nothing, and an update at a last use finds the
//! count at one.

use super::analysis::Scope;
use super::descriptor::{NO_OWNER, Operand};
use super::planner::Planner;
use crate::ir::{Atom, Body, Stmt, Type, Var};
use crate::machine::{Routine, Value};

impl Planner<'_, '_> {
    /// Plans a body whose parameters are bound, handing it some references. `finish` can read or take
    /// its results before the rest is released.
    pub fn enter<T>(
        &mut self,
        body: &Body,
        references: Vec<Var>,
        finish: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let scope = Scope::new(body, &self.unit.analysis.roots, &references);
        let (outer, site) = (std::mem::replace(&mut self.scope, scope), self.site);
        let unused = self.scope.adopt(references);
        self.release_roots(unused);
        stacker::maybe_grow(1 << 20, 16 << 20, || self.statements(body));
        self.site = site;
        let result = finish(self);
        let left = std::mem::replace(&mut self.scope, outer).owned();
        self.release_roots(left);
        result
    }

    /// Plans a body, and takes its results.
    pub fn evaluate(&mut self, body: &Body, references: Vec<Var>) -> Vec<Operand> {
        self.enter(body, references, |p| p.take_all(&body.results))
    }

    /// Binds variables to values that bring references, and gives those.
    pub fn bind_owned(&mut self, vars: &[Var], operands: Vec<Operand>) -> Vec<Var> {
        self.bind(vars, operands);
        counted(vars)
    }

    pub fn step(&mut self, stmt: &Stmt) {
        self.site = self.unit.analysis.number(stmt);
        let results = self.statement(stmt);
        self.bind(&stmt.results, results);
        let dead = self.scope.advance(&stmt.results, &self.unit.analysis.roots);
        self.release_roots(dead);
    }

    fn release_roots(&mut self, roots: Vec<Var>) {
        let mut owners: Vec<Value> =
            roots.into_iter().map(|it| self.array(it.into()).owner).collect();
        owners.retain(|&owner| owner != NO_OWNER);
        if owners.len() <= 2 {
            return owners.into_iter().for_each(|owner| self.release(owner));
        }
        let count = Value::word(owners.len() as i64);
        let frame = self.spill(&owners.into_iter().map(Operand::Scalar).collect::<Vec<_>>());
        self.run(Routine::RELEASE_ALL, &[frame, count]);
    }

    /// An operand, with a reference of its own: the body's if that has no other use for it.
    pub fn take(&mut self, atom: Atom) -> Operand {
        let operand = self.operand(atom);
        if !self.hand_over(atom) {
            self.retain(&operand);
        }
        operand
    }

    pub fn take_all(&mut self, atoms: &[Atom]) -> Vec<Operand> {
        atoms.iter().map(|&atom| self.take(atom)).collect()
    }

    pub fn hand_over(&mut self, atom: Atom) -> bool {
        self.scope.hand_over(atom, &self.unit.analysis.roots)
    }

    pub fn retain(&mut self, operand: &Operand) {
        if let Operand::Array(array) = operand
            && array.owner != NO_OWNER
        {
            self.run(Routine::RETAIN, &[array.owner]);
        }
    }

    pub fn release(&mut self, owner: Value) {
        if owner != NO_OWNER {
            self.run(Routine::RELEASE, &[owner]);
        }
    }

    pub fn release_all(&mut self, operands: &[Operand]) {
        for operand in operands {
            if let Operand::Array(array) = operand {
                self.release(array.owner);
            }
        }
    }
}

/// Those that can hold a reference. An accumulator holds none.
pub fn counted(vars: &[Var]) -> Vec<Var> {
    vars.iter().copied().filter(|var| matches!(var.ty, Type::Array(..) | Type::Box)).collect()
}
