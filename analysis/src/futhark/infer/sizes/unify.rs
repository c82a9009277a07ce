//! Makes the sizes of two types equal. Their forms already are, or that has been reported.

use super::hide::hide;
use super::solver::{BLANK, SizeSlot, Solver, Time, TypeSlot};
use crate::futhark::hir::Name;
use crate::futhark::infer::types::same_form;
use crate::futhark::ty::{Arg, Arrow, Fold, Head, Size, Substitution, Ty, Unique, Var, VarId};
use crate::with_stack;

/// Why two types don't unify.
#[derive(Clone)]
pub(super) enum Clash {
    /// Whole sizes, even if only parts of them differ. One may be open, but from before `late`, a
    /// variable in the other, came to be.
    Sizes {
        expected: Size,
        found: Size,
        late: Option<Var>,
    },
    /// A function's result must have one size for all calls, but this one doesn't.
    Varies(Size),
    Consumes,
    NotUnique,
}

/// Why two parts of sizes don't unify.
enum Failure {
    Differs,
    Late(Var),
    Varies(Size),
}

type Outcome = Result<(), Clash>;

impl Solver {
    pub(super) fn unify(&mut self, expected: &Ty, found: &Ty) -> Outcome {
        let outcome = self.equate(expected, found, &[]);
        for id in std::mem::take(&mut self.followed).into_iter().filter(|_| outcome.is_ok()) {
            self.set(&Var { id, name: BLANK }, SizeSlot::Solved(Size::any()));
        }
        outcome
    }

    /// `bound` holds the variables of the function types that we are inside.
    fn equate(&mut self, expected: &Ty, found: &Ty, bound: &[VarId]) -> Outcome {
        match (self.head(expected), self.head(found)) {
            (Ty::Open(a), Ty::Open(b)) if a == b => Ok(()),
            (Ty::Open(a), Ty::Open(b)) => self.solve(a.max(b), &Ty::Open(a.min(b)), bound),
            (Ty::Open(index), ty) | (ty, Ty::Open(index)) if !self.is_too_late(&ty, index) => {
                self.solve(index, &ty, bound)
            }
            (a @ Ty::Open(_), b) | (a, b @ Ty::Open(_)) => {
                let (a, b) = (self.form(&a), self.form(&b));
                self.equate(&a, &b, bound)
            }
            (a @ Ty::Record(_), b) if a.is_scalars() && a == b => Ok(()),
            (a, b) if !same_form(&a, &b) => {
                self.tainted = true;
                Ok(())
            }
            (Ty::Function(a), Ty::Function(b)) => self.equate_functions(&a, &b, bound),
            (a, b) => {
                for (a, b) in own_sizes(&a).into_iter().zip(own_sizes(&b)) {
                    self.equate_sizes(a, b, bound)?;
                }
                let mut pairs = a.children().into_iter().zip(b.children());
                pairs.try_for_each(|(a, b)| with_stack(|| self.equate(a, b, bound)))
            }
        }
    }

    /// The function found may consume less, promise more and hide fewer sizes than the one expected.
    fn equate_functions(&mut self, expected: &Arrow, found: &Arrow, outer: &[VarId]) -> Outcome {
        if found.consumes && !expected.consumes && self.holds_arrays(&found.param, &Unique::All) {
            return Err(Clash::Consumes);
        }
        if self.holds_arrays(&expected.result, &expected.unique) && !found.unique.any() {
            return Err(Clash::NotUnique);
        }
        // A function that takes anything takes whatever an earlier argument makes of its parameter.
        let takes_anything = self.may_hide(&found.param);
        if takes_anything {
            let mentioned = self.ty(&expected.param).free_sizes().into_iter().map(|var| var.id);
            self.followed.extend(mentioned.filter(|id| outer.contains(id)));
        }
        self.equate(&found.param, &expected.param, if takes_anything { &[] } else { outer })
            .map_err(Clash::flipped)?;
        let mut bound = outer.to_vec();
        let name =
            found.name.as_ref().or(expected.name.as_ref()).map(|name| self.rigid(&name.name));
        bound.extend(name.iter().map(|name| name.id));
        let found = self.result_of(found, name.as_ref(), Self::rigid, &mut bound);
        let expected = self.result_of(expected, name.as_ref(), Self::open_var, &mut bound);
        with_stack(|| self.equate(&expected, &found, &bound))
    }

    fn may_hide(&mut self, ty: &Ty) -> bool {
        let Ty::Open(index) = self.head(ty) else { return false };
        matches!(self.types[index as usize], TypeSlot::Open { may_hide: true, .. })
    }

    fn result_of(
        &mut self,
        arrow: &Arrow,
        name: Option<&Var>,
        fresh: fn(&mut Self, &Name) -> Var,
        bound: &mut Vec<VarId>,
    ) -> Ty {
        let mut exists = arrow.exists.clone();
        let result = self.ty_hiding(&arrow.result, &mut exists);
        let renamed: Vec<Var> = exists.iter().map(|var| fresh(self, &var.name)).collect();
        bound.extend(renamed.iter().map(|var| var.id));
        let pairs = exists.iter().zip(&renamed).chain(arrow.name.iter().zip(name));
        Substitution::of_sizes(pairs.map(|(old, new)| (old, Size::var(new.clone())))).ty(&result)
    }

    /// Whether a `*` means anything on these parts of the type.
    fn holds_arrays(&mut self, ty: &Ty, parts: &Unique) -> bool {
        parts.any()
            && match self.head(ty) {
                Ty::Prim(_) | Ty::Error | Ty::Function(_) => false,
                Ty::Record(fields) => {
                    fields.iter().any(|(name, ty)| self.holds_arrays(ty, parts.field(name)))
                }
                sum @ Ty::Sum(_) => {
                    sum.children().into_iter().any(|ty| self.holds_arrays(ty, parts))
                }
                _ => true,
            }
    }

    /// Whether a type mentions something that came to be after the open type `index`.
    pub(super) fn is_too_late(&mut self, ty: &Ty, index: u32) -> bool {
        let TypeSlot::Open { since, .. } = self.types[index as usize] else { return false };
        let sizes = self.ty(ty).free_sizes();
        let is_carried_later =
            |var: &Var| self.carried.contains(&var.id) && self.open_since(var) > Some(since);
        sizes.iter().any(|var| self.earliest_use(var) > since || is_carried_later(var))
    }

    fn solve(&mut self, index: u32, ty: &Ty, bound: &[VarId]) -> Outcome {
        let TypeSlot::Open { since, may_hide, .. } = self.types[index as usize] else {
            return Ok(());
        };
        let ty = self.ty(ty);
        if ty == Ty::Error || ty.any(&mut |part| *part == Ty::Open(index)) {
            self.tainted = true;
            return Ok(());
        }
        let hidden = hide(
            &ty,
            |var| bound.contains(&var.id),
            |size| self.rigid(&size.as_var().map_or("k".into(), |var| var.name.clone())),
        );
        if let Some(size) = hidden.first_replaced.filter(|_| !may_hide) {
            return Err(Clash::Varies(size));
        }
        self.backdate(hidden.ty.free_sizes(), since);
        hidden.ty.any(&mut |part| {
            if let Ty::Open(other) = part
                && let TypeSlot::Open { since: other_since, may_hide: other_may_hide, .. } =
                    &mut self.types[*other as usize]
            {
                *other_since = since.min(*other_since);
                *other_may_hide &= may_hide;
            }
            false
        });
        let exists = hidden.unknowns.into_iter().map(|(var, _)| var).collect();
        self.types[index as usize] = TypeSlot::Solved { exists, ty: hidden.ty };
        Ok(())
    }

    /// What is open in the solution of something older is as old.
    fn backdate(&mut self, vars: Vec<Var>, time: Time) {
        for var in vars {
            if self.open_since(&var).is_some_and(|since| since > time) {
                self.set(&var, SizeSlot::Open { since: time });
            }
        }
    }

    pub(super) fn equate_sizes(
        &mut self,
        expected: &Size,
        found: &Size,
        bound: &[VarId],
    ) -> Outcome {
        let (expected, found) = (self.size(expected), self.size(found));
        self.equate_parts(&expected, &found, bound).map_err(|failure| match failure {
            Failure::Differs => Clash::Sizes { expected, found, late: None },
            Failure::Late(var) => Clash::Sizes { expected, found, late: Some(var) },
            Failure::Varies(size) => Clash::Varies(size),
        })
    }

    fn equate_parts(&mut self, a: &Size, b: &Size, bound: &[VarId]) -> Result<(), Failure> {
        if *a.head() == Head::Any || *b.head() == Head::Any {
            self.tainted = true;
            return Ok(());
        }
        if a.head() == b.head() && a.operands().len() == b.operands().len() {
            return a.operands().iter().zip(b.operands()).try_for_each(|(a, b)| {
                let (a, b) = (self.size(a), self.size(b));
                self.equate_parts(&a, &b, bound)
            });
        }
        // The younger gives way, so that what the user named earlier is what stays.
        let since = |size: &Size| size.as_var().and_then(|var| self.open_since(var));
        let (open, other) = if since(a) >= since(b) { (a, b) } else { (b, a) };
        let outer =
            other.as_var().filter(|it| since(other).is_some() && !self.carried.contains(&it.id));
        let (var, since) = open.as_var().zip(since(open)).ok_or(Failure::Differs)?;
        if let Some(outer) = outer.filter(|_| self.carried.contains(&var.id)) {
            self.set(outer, SizeSlot::Solved(Size::any()));
            return Ok(());
        }
        let solution = self.solution(var, since, other, bound)?;
        self.backdate(solution.vars(), since);
        self.set(var, SizeSlot::Solved(solution));
        Ok(())
    }

    /// What an open size becomes on meeting another.
    fn solution(
        &self,
        var: &Var,
        since: Time,
        size: &Size,
        bound: &[VarId],
    ) -> Result<Size, Failure> {
        if !bound.contains(&var.id) && size.find_var(|other| bound.contains(&other.id)).is_some() {
            let is_free = self.unexamined.contains(&var.id);
            return if is_free { Ok(Size::any()) } else { Err(Failure::Varies(size.clone())) };
        }
        let mut occurs = false;
        let mut look = |part: &Size| {
            occurs |= part.as_var() == Some(var);
            None
        };
        look.size(size);
        match size.find_var(|other| self.earliest_use(other) > since) {
            Some(late) => Err(Failure::Late(late.clone())),
            None if occurs => Err(Failure::Differs),
            None => Ok(size.clone()),
        }
    }
}

impl Clash {
    fn flipped(self) -> Self {
        match self {
            Self::Sizes { expected, found, late } => {
                Self::Sizes { expected: found, found: expected, late }
            }
            other => other,
        }
    }
}

/// The sizes at the top of a type, which none of its children has.
fn own_sizes(ty: &Ty) -> Vec<&Size> {
    match ty {
        Ty::Array(size, _) => vec![size],
        Ty::Abstract(_, _, args) => args
            .iter()
            .filter_map(|arg| if let Arg::Size(size) = arg { Some(size) } else { None })
            .collect(),
        _ => Vec::new(),
    }
}
