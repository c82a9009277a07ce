//! The variables of one inference, of all sorts, and what is known of each.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use smol_str::SmolStr;

use super::{Axes, Equation, Length, Solution, Ty};
use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Type,
    Shape,
    Length,
    /// A length that is known only at run time, and so equals nothing but itself.
    Existential,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Ord,
    Num,
    Eq,
    Bits,
    /// Anything but an array. It keeps the last axis of a shape from hiding in the element type.
    Element,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VarInfo {
    pub sort: Sort,
    /// How many `⇐` enclose its outermost occurrence. Only those can generalise it.
    pub level: u32,
    /// From an annotation.
    pub name: Option<SmolStr>,
    /// The source that makes an existential.
    pub origin: Option<Span>,
    pub classes: BTreeSet<Class>,
    /// The fields that an open tuple must have.
    pub fields: BTreeMap<u32, Ty>,
    pub solution: Option<Solution>,
    /// How many variables lead to this one.
    pub(super) weight: usize,
    /// The postponed equations to try again once it is solved.
    pub(super) watchers: Vec<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    vars: Vec<VarInfo>,
    pub level: u32,
    /// Equations that have many solutions so far. `None` once taken up again.
    pub(super) postponed: Vec<Option<Equation>>,
    pub(super) woken: Vec<usize>,
}

impl Table {
    pub fn fresh(&mut self, sort: Sort) -> Var {
        self.vars.push(VarInfo {
            sort,
            level: self.level,
            name: None,
            origin: None,
            classes: BTreeSet::new(),
            fields: BTreeMap::new(),
            solution: None,
            weight: 1,
            watchers: Vec::new(),
        });
        Var(self.vars.len() as u32 - 1)
    }

    pub fn fresh_type(&mut self, classes: &[Class]) -> Ty {
        let var = self.fresh(Sort::Type);
        self[var].classes.extend(classes);
        Ty::Var(var)
    }

    /// Any tuple that has these fields.
    pub fn open_tuple(&mut self, fields: impl IntoIterator<Item = (u32, Ty)>) -> Ty {
        let var = self.fresh(Sort::Type);
        self[var].fields.extend(fields);
        Ty::Var(var)
    }

    pub fn existential(&mut self, origin: Span) -> Var {
        let var = self.fresh(Sort::Existential);
        self[var].origin = Some(origin);
        var
    }

    /// Lets every existential take a value, as it does when a user supplies an array for one.
    pub fn open_existentials(&mut self) {
        let existentials = self.vars.iter_mut().filter(|info| info.sort == Sort::Existential);
        existentials.for_each(|info| info.sort = Sort::Length);
    }

    /// A variable as the solution of another of its sort.
    pub fn as_solution(&self, var: Var) -> Solution {
        match self[var].sort {
            Sort::Type => Solution::Type(Ty::Var(var)),
            Sort::Shape => Solution::Shape(vec![Axes::Var(var)]),
            Sort::Length | Sort::Existential => Solution::Length(Length::var(var)),
        }
    }

    pub fn resolve(&self, ty: &Ty) -> Ty {
        ty.substitute(&|var| self[var].solution.as_ref())
    }

    pub fn resolve_solution(&self, solution: &Solution) -> Solution {
        solution.substitute(&|var| self[var].solution.as_ref())
    }

    /// These unsolved variables, and those in the fields that they must have.
    pub fn with_field_vars(&self, vars: Vec<Var>) -> IndexSet<Var> {
        let mut all: IndexSet<Var> = vars.into_iter().collect();
        let mut visited = 0;
        while let Some(&var) = all.get_index(visited) {
            all.extend(self[var].fields.values().flat_map(|field| self.resolve(field).vars()));
            visited += 1;
        }
        all
    }

    /// Records a resolved solution, whose variables must then live as long as `var` does.
    pub fn solve(&mut self, var: Var, solution: Solution) {
        for other in solution.vars() {
            self[other].weight = self[other].weight.saturating_add(self[var].weight);
        }
        self.lower_levels(solution.vars(), self[var].level);
        let watchers = std::mem::take(&mut self[var].watchers);
        self.woken.extend(watchers);
        self[var].solution = Some(solution);
    }

    pub(super) fn lower_levels(&mut self, vars: Vec<Var>, level: u32) {
        for var in self.with_field_vars(vars) {
            self[var].level = self[var].level.min(level);
        }
    }

    /// A mark for [`Table::postponed_since`].
    pub fn postponed_count(&self) -> usize {
        self.postponed.len()
    }

    pub fn postponed_since(&self, mark: usize) -> impl Iterator<Item = &Equation> {
        self.postponed[mark..].iter().flatten()
    }
}

impl std::ops::Index<Var> for Table {
    type Output = VarInfo;

    fn index(&self, var: Var) -> &VarInfo {
        &self.vars[var.0 as usize]
    }
}

impl std::ops::IndexMut<Var> for Table {
    fn index_mut(&mut self, var: Var) -> &mut VarInfo {
        &mut self.vars[var.0 as usize]
    }
}
