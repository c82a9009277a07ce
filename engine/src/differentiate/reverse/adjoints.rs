//! The adjoints gathered so far in one body.
//!
//! An array's adjoint is an accumulator that its reads add into, never a one-hot array, and an
//! accumulator's adjoint is an array that its writes read from. Either is the variable's *mirror*.
//! The mirror of a view is the same view of its source's mirror, so all names of one array share one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Reverse, slopes};
use crate::ir::{Atom, Op, Stmt, Type, Var};

#[derive(Default)]
pub struct Adjoints {
    /// For scalars, and for arrays that have had just one whole contribution.
    values: FxHashMap<Var, Atom>,
    mirrors: FxHashMap<Var, Atom>,
    /// The source and the statement of each view in this body.
    views: FxHashMap<Var, (Var, Stmt)>,
    /// The accumulators that this body opens, and views of them. They're closed by the backward part.
    spent: FxHashSet<Var>,
}

impl Adjoints {
    /// For a nested body, given the mirrors of what it captures.
    pub fn within(mirrors: &[(Var, Atom)]) -> Adjoints {
        Adjoints { mirrors: mirrors.iter().copied().collect(), ..Adjoints::default() }
    }

    pub fn note(&mut self, stmt: &Stmt) {
        let Some(&result) = stmt.results.first().filter(|result| result.ty.rank() > 0) else {
            return;
        };
        match stmt.op {
            Op::Open(_) => drop(self.spent.insert(result)),
            Op::Copy(Atom::Var(source))
            | Op::Opaque(Atom::Var(source))
            | Op::Index { array: Atom::Var(source), .. }
            | Op::View { array: Atom::Var(source), .. } => {
                self.views.insert(result, (source, stmt.clone()));
                if self.spent.contains(&source) {
                    self.spent.insert(result);
                }
            }
            _ => {}
        }
    }

    pub fn is_view(&self, var: Var) -> bool {
        self.views.contains_key(&var)
    }

    pub fn has_mirror(&self, var: Var) -> bool {
        self.mirrors.contains_key(&var)
    }

    pub fn is_spent(&self, var: Var) -> bool {
        self.spent.contains(&var)
    }
}

impl Reverse<'_> {
    /// Adds to the adjoint of a whole scalar or array.
    pub(super) fn add(&mut self, target: Atom, value: Atom, after: &[Var]) {
        let Some(mut var) = target.as_var().filter(|&var| self.activity.has(var)) else { return };
        let Adjoints { values, mirrors, views, .. } = &mut self.adjoints;
        while let Some((source, Stmt { op: Op::Copy(_) | Op::Opaque(_), .. })) = views.get(&var) {
            var = *source;
        }
        match values.get(&var) {
            Some(&old) if var.ty.rank() == 0 => {
                values.insert(var, slopes::sum(&mut self.pass.builder, old, value));
            }
            None if !mirrors.contains_key(&var) && !views.contains_key(&var) => {
                values.insert(var, value);
            }
            _ => self.add_at(var, &[], value, after),
        }
    }

    pub(super) fn add_all(&mut self, targets: &[Atom], values: &[Option<Atom>]) {
        for (&target, &value) in targets.iter().zip(values) {
            if let Some(value) = value {
                self.add(target, value, &[]);
            }
        }
    }

    pub(super) fn add_at(&mut self, array: Var, indices: &[Atom], value: Atom, after: &[Var]) {
        let accumulator = self.mirror(array);
        self.builder()
            .emit_after(Op::Accumulate { accumulator, indices: indices.to_vec(), value }, after);
    }

    /// The finished adjoint of a variable that this body binds; none if it's zero.
    pub(super) fn take(&mut self, var: Var) -> Option<Atom> {
        match self.adjoints.mirrors.remove(&var) {
            Some(accumulator) => Some(self.builder().value(Op::Close(accumulator))),
            None => self.adjoints.values.remove(&var),
        }
    }

    pub(super) fn take_or_zero(&mut self, var: Var) -> Atom {
        self.take(var).unwrap_or_else(|| self.builder().zeros_like(var.into()))
    }

    pub(super) fn mirror(&mut self, var: Var) -> Atom {
        // A chain of views may be long, so find its root without recursion.
        let mut chain = Vec::new();
        let mut root = var;
        while let Some((source, stmt)) = self.adjoints.views.get(&root)
            && !self.adjoints.mirrors.contains_key(&root)
        {
            chain.push(stmt.clone());
            root = *source;
        }
        let mut mirror = self.root_mirror(root);
        for Stmt { results, op, after, .. } in chain.into_iter().rev() {
            mirror = match op {
                Op::Index { indices, .. } => {
                    self.builder().value_after(Op::Index { array: mirror, indices }, &after)
                }
                Op::View { view, .. } => {
                    self.builder().value_after(Op::View { array: mirror, view }, &after)
                }
                _ => mirror,
            };
            self.adjoints.mirrors.insert(results[0], mirror);
        }
        mirror
    }

    fn root_mirror(&mut self, root: Var) -> Atom {
        if let Some(&mirror) = self.adjoints.mirrors.get(&root) {
            return mirror;
        }
        debug_assert!(
            matches!(root.ty, Type::Array(..)),
            "closing an accumulator gives it a mirror"
        );
        let start = self.take_or_zero(root);
        let mirror = self.builder().value(Op::Open(start));
        self.adjoints.mirrors.insert(root, mirror);
        mirror
    }

    /// The adjoint of a write to an accumulator is a read.
    pub(super) fn accumulation(&mut self, stmt: &Stmt) {
        match &stmt.op {
            Op::Close(Atom::Var(accumulator)) => {
                let adjoint = self.take_or_zero(stmt.results[0]);
                self.adjoints.mirrors.insert(*accumulator, adjoint);
            }
            Op::Accumulate { accumulator: Atom::Var(accumulator), indices, value }
                if self.activity.has(*value) =>
            {
                let array = self.mirror(*accumulator);
                let read = if indices.is_empty() {
                    Op::Copy(array)
                } else {
                    Op::Index { array, indices: indices.clone() }
                };
                let share = self.builder().value_after(read, &stmt.after);
                self.add(*value, share, &[]);
            }
            Op::Open(start) => {
                let adjoint = self.mirror(stmt.results[0]);
                self.add(*start, adjoint, &[]);
            }
            _ => {}
        }
    }
}
