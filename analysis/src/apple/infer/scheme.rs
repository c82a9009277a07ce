//! Polymorphism: what `⇐` generalises, and what each use makes of it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Inferrer, Types};
use crate::apple::hir::{BindingId, ExprId};
use crate::apple::ty::{Equation, Solution, Sort, Ty, Var, VarInfo};

/// Each use copies these, so a chain of bindings could double them at each step. What is dropped is
/// still checked at run time.
const MAX_EQUATIONS: usize = 32;

#[derive(Clone)]
pub(super) struct Scheme {
    /// With what was known of each when it was generalised.
    vars: Vec<(Var, VarInfo)>,
    equations: Vec<Equation>,
}

/// What the variables of the enclosing `⇐` bindings stand for, in one evaluation of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Instance(BTreeMap<Var, Solution>);

impl Inferrer<'_> {
    pub(super) fn generalise(&mut self, binding: BindingId, value: ExprId) -> Ty {
        let mark = self.types.table.postponed_count();
        self.types.table.level += 1;
        let ty = self.expr(value);
        self.types.table.level -= 1;

        let table = &self.types.table;
        let resolved = |Equation(a, b): &Equation| {
            Equation(table.resolve_solution(a), table.resolve_solution(b))
        };
        let equations: Vec<_> =
            table.postponed_since(mark).take(MAX_EQUATIONS).map(resolved).collect();
        let in_equations =
            equations.iter().flat_map(|Equation(a, b)| [a.vars(), b.vars()].concat());
        let all = table.with_field_vars(ty.vars().into_iter().chain(in_equations).collect());
        let own = all.into_iter().filter(|&var| table[var].level > table.level);
        let snapshot = |var| {
            let mut info = table[var].clone();
            info.fields.values_mut().for_each(|field| *field = table.resolve(field));
            (var, info)
        };
        self.schemes.insert(binding, Scheme { vars: own.map(snapshot).collect(), equations });
        ty
    }

    pub(super) fn local(&mut self, id: ExprId, binding: BindingId) -> Ty {
        let ty = self.types.bindings.get(binding).cloned().unwrap_or(Ty::Error);
        let Some(scheme) = self.schemes.get(&binding) else { return ty };
        let table = &mut self.types.table;
        let pairs: Vec<_> =
            scheme.vars.iter().map(|(var, info)| (*var, table.fresh(info.sort))).collect();
        let renaming: FxHashMap<_, _> =
            pairs.iter().map(|&(old, new)| (old, table.as_solution(new))).collect();
        let lookup = &|var| renaming.get(&var);
        for ((_, old), &(_, new)) in scheme.vars.iter().zip(&pairs) {
            table[new].origin = old.origin.map(|_| self.hir.span(id));
            table[new].classes = old.classes.clone();
            table[new].fields =
                old.fields.iter().map(|(&number, ty)| (number, ty.substitute(lookup))).collect();
        }
        let holds = |Equation(a, b): &Equation| {
            table.equate(&Equation(a.substitute(lookup), b.substitute(lookup)))
        };
        let outcome = scheme.equations.iter().try_for_each(holds);
        self.types.instances.insert(id, pairs);
        // The equations were unsolved, so only one that has since been reported can fail here.
        outcome.map_or(Ty::Error, |()| ty.substitute(lookup))
    }
}

impl Types {
    /// An expression's type in one instance of the bindings around it.
    pub fn in_instance(&self, expr: ExprId, instance: &Instance) -> Ty {
        self.exprs
            .get(expr)
            .map_or(Ty::Error, |ty| ty.substitute(&|var| self.lookup(var, instance)))
    }

    /// The instance that a use of a `⇐` binding calls for, given those at its definition and here.
    pub fn instance(&self, usage: ExprId, at_definition: &Instance, here: &Instance) -> Instance {
        let pairs = self.instances.get(&usage).into_iter().flatten();
        let solutions = pairs.map(|&(general, particular)| {
            let solution =
                self.table.as_solution(particular).substitute(&|var| self.lookup(var, here));
            // What is still open says nothing of the code, and would keep equal instances apart.
            let is_open =
                matches!(&solution.vars()[..], &[var] if solution == self.table.as_solution(var));
            let says_nothing = is_open || self.table[general].sort == Sort::Existential;
            (!says_nothing).then_some((general, solution))
        });
        Instance(at_definition.0.clone().into_iter().chain(solutions.flatten()).collect())
    }

    fn lookup<'a>(&'a self, var: Var, instance: &'a Instance) -> Option<&'a Solution> {
        instance.0.get(&var).or(self.table[var].solution.as_ref())
    }
}
