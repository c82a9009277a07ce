//! The variables of the second pass. A size is open until something decides it, or else rigid. An
//! open type has a known form, and takes its sizes from the first type that it meets.
//!
//! A clock keeps scopes straight: what was open before a name or an unknown size came into being
//! can never be made to depend on it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::futhark::hir::{BindingId, ExprId, Name};
use crate::futhark::ty::{Arg, Fold, Size, Substitution, Ty, Var, VarId};
use crate::with_stack;

pub(super) type Time = u32;

/// What a message calls an open size that is no function's parameter.
pub(super) const BLANK: Name = Name::new_inline("_");

#[derive(Default)]
pub(super) struct Solver {
    pub(super) sizes: Vec<SizeSlot>,
    pub(super) types: Vec<TypeSlot>,
    bound_at: FxHashMap<BindingId, Time>,
    clock: Time,
    /// Variables of function types that the unification under way has let into an open type.
    pub(super) followed: Vec<VarId>,
    /// Sizes of a local function's parameters that its body never looks at, and their instances.
    pub(super) unexamined: FxHashSet<VarId>,
    /// Under the lax rule of Futhark 0.25, the sizes of the loops whose bodies are being checked.
    pub(super) carried: FxHashSet<VarId>,
    /// Whether an error may have left something open through no fault of its own.
    pub(super) tainted: bool,
}

#[derive(Clone)]
pub(super) enum SizeSlot {
    Open {
        since: Time,
    },
    Solved(Size),
    /// A size parameter, or a variable that a type binds.
    Rigid,
    /// It's made anew in each run of the function body or loop body that began at `scope`.
    Unknown {
        maker: ExprId,
        born: Time,
        scope: Time,
    },
}

#[derive(Clone)]
pub(super) enum TypeSlot {
    /// With `may_hide`, it can stand for a result whose sizes differ from call to call.
    Open {
        since: Time,
        may_hide: bool,
        skeleton: Ty,
    },
    Solved {
        exists: Vec<Var>,
        ty: Ty,
    },
}

impl Solver {
    /// The first `reserved` fresh variables are the inferred type parameters of the first pass.
    pub(super) fn new(reserved: usize, tainted: bool) -> Self {
        Self { sizes: vec![SizeSlot::Rigid; reserved], tainted, ..Self::default() }
    }

    pub(super) fn tick(&mut self) -> Time {
        self.clock += 1;
        self.clock
    }

    pub(super) fn enter_scope(&mut self, binding: BindingId) {
        let now = self.tick();
        self.bound_at.insert(binding, now);
    }

    pub(super) fn variable(&mut self, name: Name, slot: SizeSlot) -> Var {
        let index =
            u32::try_from(self.sizes.len()).expect("a definition has fewer than 2^32 sizes");
        self.sizes.push(slot);
        Var { id: VarId::Fresh(index), name }
    }

    pub(super) fn rigid(&mut self, name: &Name) -> Var {
        self.variable(name.clone(), SizeSlot::Rigid)
    }

    pub(super) fn open_var(&mut self, name: &Name) -> Var {
        let since = self.tick();
        self.variable(name.clone(), SizeSlot::Open { since })
    }

    pub(super) fn open_size(&mut self) -> Size {
        Size::var(self.open_var(&BLANK))
    }

    pub(super) fn open_type(&mut self, skeleton: &Ty, may_hide: bool) -> Ty {
        let since = self.tick();
        self.open_type_since(skeleton, may_hide, since)
    }

    fn open_type_since(&mut self, skeleton: &Ty, may_hide: bool, since: Time) -> Ty {
        if is_plain(skeleton) {
            return skeleton.clone();
        }
        let index =
            u32::try_from(self.types.len()).expect("a definition has fewer than 2^32 types");
        self.types.push(TypeSlot::Open { since, may_hide, skeleton: skeleton.clone() });
        Ty::Open(index)
    }

    pub(super) fn slot(&self, var: &Var) -> &SizeSlot {
        match var.id {
            VarId::Fresh(index) => self.sizes.get(index as usize).unwrap_or(&SizeSlot::Rigid),
            VarId::Local(_) => &SizeSlot::Rigid,
        }
    }

    pub(super) fn set(&mut self, var: &Var, slot: SizeSlot) {
        if let VarId::Fresh(index) = var.id {
            self.sizes[index as usize] = slot;
        }
    }

    /// Since when a variable has been open, if it is.
    pub(super) fn open_since(&self, var: &Var) -> Option<Time> {
        match self.slot(var) {
            SizeSlot::Open { since } => Some(*since),
            _ => None,
        }
    }

    /// The expression that made an unknown size.
    pub(super) fn maker(&self, var: &Var) -> Option<ExprId> {
        match self.slot(var) {
            SizeSlot::Unknown { maker, .. } => Some(*maker),
            _ => None,
        }
    }

    /// Nothing that was open before this time may mention the variable.
    pub(super) fn earliest_use(&self, var: &Var) -> Time {
        match (var.id, self.slot(var)) {
            (VarId::Local(binding), _) => self.bound_at.get(&binding).copied().unwrap_or(0),
            (_, SizeSlot::Unknown { scope, .. }) => *scope,
            _ => 0,
        }
    }

    /// The type as far as its top is solved.
    pub(super) fn head(&mut self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Ty::Open(index) = ty {
            match &self.types[*index as usize] {
                TypeSlot::Open { .. } => break,
                TypeSlot::Solved { exists, ty: solution } if exists.is_empty() => ty = solution,
                TypeSlot::Solved { .. } => return self.ty(&ty.clone()),
            }
        }
        ty.clone()
    }

    /// The type with its outermost form laid bare, which an open type takes from its skeleton.
    pub(super) fn form(&mut self, ty: &Ty) -> Ty {
        let ty = self.head(ty);
        let Ty::Open(index) = ty else { return ty };
        let TypeSlot::Open { since, skeleton, .. } = self.types[index as usize].clone() else {
            return ty;
        };
        let size = |solver: &mut Self| Size::var(solver.variable(BLANK, SizeSlot::Open { since }));
        let part =
            |solver: &mut Self, skeleton: &Ty| solver.open_type_since(skeleton, false, since);
        let form = match &skeleton {
            Ty::Array(_, element) => Ty::array(size(self), part(self, element)),
            Ty::Record(fields) => {
                Ty::Record(fields.iter().map(|(name, ty)| (name.clone(), part(self, ty))).collect())
            }
            Ty::Sum(constructors) => Ty::Sum(
                constructors
                    .iter()
                    .map(|(name, types)| {
                        (name.clone(), types.iter().map(|ty| part(self, ty)).collect())
                    })
                    .collect(),
            ),
            Ty::Function(arrow) => {
                Ty::function(part(self, &arrow.param), part(self, &arrow.result))
            }
            Ty::Abstract(name, liftedness, args) => {
                let args = args.iter().map(|arg| match arg {
                    Arg::Type(ty) => Arg::Type(part(self, ty)),
                    Arg::Size(_) => Arg::Size(size(self)),
                });
                Ty::Abstract(*name, *liftedness, args.collect())
            }
            _ => skeleton,
        };
        self.types[index as usize] = TypeSlot::Solved { exists: Vec::new(), ty: form.clone() };
        form
    }

    /// Gives a form to every type in this one that has been open since `start` or later.
    pub(super) fn flesh_out(&mut self, ty: &Ty, start: Time) {
        let ty = self.head(ty);
        if let Ty::Open(index) = ty
            && matches!(self.types[index as usize], TypeSlot::Open { since, .. } if since < start)
        {
            return;
        }
        self.form(&ty)
            .children()
            .into_iter()
            .for_each(|child| with_stack(|| self.flesh_out(child, start)));
    }
}

/// Folding with the solver fills in all that has been solved.
impl Fold for Solver {
    fn replace_size(&mut self, size: &Size) -> Option<Size> {
        let SizeSlot::Solved(solution) = self.slot(size.as_var()?).clone() else { return None };
        let solution = with_stack(|| self.size(&solution));
        let origin = solution.origin().or(size.origin());
        Some(solution.with_origin(origin))
    }

    fn replace_type(&mut self, ty: &Ty, outer: &mut Vec<Var>) -> Option<Ty> {
        let Ty::Open(index) = ty else { return None };
        let TypeSlot::Solved { exists, ty } = self.types[*index as usize].clone() else {
            return None;
        };
        let ty = with_stack(|| self.ty_hiding(&ty, outer));
        if exists.is_empty() {
            return Some(ty);
        }
        // Each occurrence hides sizes of its own.
        let renamed: Vec<Var> = exists.iter().map(|var| self.rigid(&var.name)).collect();
        outer.extend_from_slice(&renamed);
        Some(Substitution::of_sizes(exists.iter().zip(renamed.into_iter().map(Size::var))).ty(&ty))
    }
}

/// Whether a type is all there is to know: it has no sizes, and no function that might consume.
pub(super) fn is_plain(ty: &Ty) -> bool {
    !ty.any_but_scalars(&mut |part| match part {
        Ty::Array(..) | Ty::Function(_) | Ty::Open(_) => true,
        Ty::Abstract(_, _, args) => !args.is_empty(),
        _ => false,
    })
}
