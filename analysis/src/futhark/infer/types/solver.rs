//! Unification of types with their sizes ignored. An open type carries what is known of it: that
//! it's a number, or has some fields or constructors, or may not be a function.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::futhark::hir::{Liftedness, Name, Prim};
use crate::futhark::infer::limits;
use crate::futhark::infer::problem::Place;
use crate::futhark::ty::{Arg, Fold, Param, Size, Substitution, Ty, Var, VarId};
use crate::with_stack;

#[derive(Default)]
pub(super) struct Solver {
    slots: Vec<Slot>,
    /// What to put back if the unification under way fails.
    trail: Vec<(u32, Slot)>,
    /// How many parts the unification under way has visited.
    steps: usize,
    /// How many local functions are being checked.
    pub(super) depth: u32,
    /// The depth at which each type parameter of a local function is bound.
    pub(super) scopes: FxHashMap<VarId, u32>,
    /// Whether an error has met an open type, which may then stay open through no fault of its own.
    pub(super) tainted: bool,
    /// Whether an abstract type is never too lifted.
    pub(super) ignores_abstract_liftedness: bool,
}

#[derive(Clone)]
enum Slot {
    Open(Open),
    Solved(Ty),
}

#[derive(Clone)]
pub(super) struct Open {
    pub(super) class: Class,
    pub(super) limit: Liftedness,
    pub(super) needs_equality: bool,
    pub(super) place: Place,
    pub(super) depth: u32,
    /// How many open types have been merged into it.
    members: u32,
}

#[derive(Clone)]
pub(super) enum Class {
    Any,
    Prims(Prims),
    Fields(BTreeMap<Name, Ty>),
    Constructors(BTreeMap<Name, Vec<Ty>>),
}

/// A set of primitive types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Prims(u16);

/// Why two types don't unify.
pub(super) enum Clash {
    Different,
    NoField(Ty, Name),
    NoConstructor(Ty, Name),
    Payload {
        name: Name,
        declared: usize,
        given: usize,
    },
    Infinite,
    /// This part of a type is more lifted than the limit.
    Lifted(Ty, Liftedness),
    NoEquality(Ty),
    Escapes(Var),
    TooLarge,
}

type Outcome = Result<(), Clash>;

impl Prims {
    pub(super) const SIGNED: Self = Self::span(Prim::I8, Prim::I64);
    pub(super) const INTEGERS: Self = Self::span(Prim::I8, Prim::U64);
    pub(super) const FLOATS: Self = Self::span(Prim::F16, Prim::F64);
    pub(super) const NUMBERS: Self = Self::span(Prim::I8, Prim::F64);
    pub(super) const ALL: Self = Self::span(Prim::I8, Prim::Bool);
    pub(super) const BITS: Self = Self(Self::INTEGERS.0 | 1 << Prim::Bool as u16);

    const fn span(first: Prim, last: Prim) -> Self {
        Self((2 << last as u16) - (1 << first as u16))
    }

    pub(super) fn contains(self, prim: Prim) -> bool {
        self.0 & 1 << prim as u16 != 0
    }

    /// Every set that the language can ask for holds one of the two defaults.
    pub(super) fn default(self) -> Prim {
        if self.contains(Prim::I32) { Prim::I32 } else { Prim::F64 }
    }
}

impl Solver {
    pub(super) fn open(&mut self, class: Class, place: Place) -> Ty {
        self.constrained(class, Liftedness::Lifted, false, place)
    }

    pub(super) fn constrained(
        &mut self,
        class: Class,
        limit: Liftedness,
        needs_equality: bool,
        place: Place,
    ) -> Ty {
        let index = u32::try_from(self.slots.len()).expect("a file has fewer types than bytes");
        self.slots.push(Slot::Open(Open {
            class,
            limit,
            needs_equality,
            place,
            depth: self.depth,
            members: 1,
        }));
        Ty::Open(index)
    }

    /// An open type for each type parameter, and the type with those in it.
    pub(super) fn instantiate(&mut self, params: &[Param], ty: &Ty, place: Place) -> (Vec<Ty>, Ty) {
        let mut substitution = Substitution::default();
        let mut args = Vec::new();
        for param in params {
            if let Param::Type(var, limit) = param {
                let arg = self.constrained(Class::Any, *limit, false, place);
                substitution.insert(var, Arg::Type(arg.clone()));
                args.push(arg);
            }
        }
        (args, substitution.ty(ty))
    }

    /// What is known of a type that is still open.
    pub(super) fn state(&self, ty: &Ty) -> Option<&Open> {
        let Ty::Open(index) = ty else { return None };
        match &self.slots[*index as usize] {
            Slot::Open(open) => Some(open),
            Slot::Solved(_) => None,
        }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Ty> + use<> {
        self.since(0)
    }

    pub(super) fn count(&self) -> usize {
        self.slots.len()
    }

    /// Those that were made after the first `earlier`.
    pub(super) fn since(&self, earlier: usize) -> impl Iterator<Item = Ty> + use<> {
        (earlier..self.slots.len()).flat_map(u32::try_from).map(Ty::Open)
    }

    /// Settles an open type, whatever is known of it.
    pub(super) fn force(&mut self, open: &Ty, ty: Ty) {
        if let Ty::Open(index) = open {
            self.slots[*index as usize] = Slot::Solved(ty);
        }
    }

    /// The type, as far as its outermost form is known.
    pub(super) fn head(&self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Ty::Open(index) = ty
            && let Slot::Solved(solution) = &self.slots[*index as usize]
        {
            ty = solution;
        }
        ty.clone()
    }

    /// The type with all that is known filled in, and no sizes.
    pub(super) fn resolve(&self, ty: &Ty) -> Ty {
        if self.is_too_large(ty) { Ty::Error } else { Resolve(self).ty(ty) }
    }

    pub(super) fn is_too_large(&self, ty: &Ty) -> bool {
        !matches!(ty, Ty::Prim(_)) && limits::is_too_large(ty, |ty| self.head(ty))
    }

    /// Makes two types equal, or changes nothing.
    pub(super) fn unify(&mut self, expected: &Ty, found: &Ty) -> Outcome {
        self.trail.clear();
        self.steps = 0;
        let outcome = self.equate(expected, found);
        if outcome.is_err() {
            self.undo();
        }
        outcome
    }

    pub(super) fn could_unify(&mut self, expected: &Ty, found: &Ty) -> bool {
        let fits = self.unify(expected, found).is_ok();
        self.undo();
        fits
    }

    fn undo(&mut self) {
        while let Some((index, slot)) = self.trail.pop() {
            self.slots[index as usize] = slot;
        }
    }

    fn set(&mut self, index: u32, slot: Slot) {
        self.trail.push((index, std::mem::replace(&mut self.slots[index as usize], slot)));
    }

    /// Each part may be both compared and constrained, on either side.
    fn step(&mut self) -> Outcome {
        self.steps += 1;
        if self.steps > 4 * limits::MAX_PARTS { Err(Clash::TooLarge) } else { Ok(()) }
    }

    fn equate(&mut self, expected: &Ty, found: &Ty) -> Outcome {
        self.step()?;
        match (self.head(expected), self.head(found)) {
            (Ty::Open(a), Ty::Open(b)) if a == b => Ok(()),

            (Ty::Open(a), Ty::Open(b)) => self.merge(a.min(b), a.max(b)),
            (Ty::Error, _) | (_, Ty::Error) => {
                self.tainted = true;
                Ok(())
            }
            (Ty::Open(index), ty) | (ty, Ty::Open(index)) => self.solve(index, &ty),
            (a @ Ty::Record(_), b) if a.is_scalars() && a == b => Ok(()),
            (a, b) if same_form(&a, &b) => a
                .children()
                .into_iter()
                .zip(b.children())
                .try_for_each(|(a, b)| with_stack(|| self.equate(a, b))),
            _ => Err(Clash::Different),
        }
    }

    fn take(&self, index: u32) -> Open {
        self.state(&Ty::Open(index)).expect("`head` stops only at an open type").clone()
    }

    fn solve(&mut self, index: u32, ty: &Ty) -> Outcome {
        let open = self.take(index);
        let pairs = requirements(&open.class, ty)?;
        self.impose(index, &open, ty)?;
        self.set(index, Slot::Solved(ty.clone()));
        pairs.iter().try_for_each(|(a, b)| self.equate(a, b))
    }

    fn merge(&mut self, older: u32, younger: u32) -> Outcome {
        let (a, b) = (self.take(older), self.take(younger));
        // The larger stays, so that chains of solved types stay short.
        let (kept, gone) = if a.members >= b.members { (older, younger) } else { (younger, older) };
        let (class, pairs) = combine(a.class.clone(), b.class.clone())?;
        let merged = Open {
            class,
            limit: a.limit.min(b.limit),
            needs_equality: a.needs_equality || b.needs_equality,
            place: if matches!(a.class, Class::Any) && !matches!(b.class, Class::Any) {
                b.place
            } else {
                a.place
            },
            depth: a.depth.min(b.depth),
            members: a.members + b.members,
        };
        self.set(gone, Slot::Solved(Ty::Open(kept)));
        self.set(kept, Slot::Open(merged.clone()));
        a.class
            .parts()
            .into_iter()
            .chain(b.class.parts())
            .try_for_each(|part| self.impose(kept, &merged, part))?;
        pairs.iter().try_for_each(|(a, b)| self.equate(a, b))
    }

    /// Passes what the open type `index` demands on to every part of a type that it's to hold.
    fn impose(&mut self, index: u32, demands: &Open, ty: &Ty) -> Outcome {
        self.step()?;
        let ty = self.head(ty);
        match &ty {
            Ty::Record(_) if ty.is_scalars() => Ok(()),
            Ty::Open(other) if *other == index => Err(Clash::Infinite),
            Ty::Open(other) => {
                let mut open = self.take(*other);
                open.limit = open.limit.min(demands.limit);
                open.needs_equality |= demands.needs_equality;
                open.depth = open.depth.min(demands.depth);
                self.set(*other, Slot::Open(open.clone()));
                open.class
                    .parts()
                    .into_iter()
                    .try_for_each(|part| with_stack(|| self.impose(index, demands, part)))
            }
            Ty::Function(_) | Ty::Param(..) | Ty::Abstract(..) if demands.needs_equality => {
                Err(Clash::NoEquality(ty))
            }
            Ty::Function(_) | Ty::Param(..) | Ty::Abstract(..)
                if ty.liftedness() > demands.limit
                    && !(self.ignores_abstract_liftedness && matches!(ty, Ty::Abstract(..))) =>
            {
                Err(Clash::Lifted(ty, demands.limit))
            }
            Ty::Param(var, _)
                if self.scopes.get(&var.id).is_some_and(|depth| *depth > demands.depth) =>
            {
                Err(Clash::Escapes(var.clone()))
            }
            // An abstract type's own liftedness is all that counts, whatever its arguments.
            Ty::Abstract(..) => {
                let demands = Open { limit: Liftedness::Lifted, ..demands.clone() };
                ty.children().into_iter().try_for_each(|arg| self.impose(index, &demands, arg))
            }
            _ => ty
                .children()
                .into_iter()
                .try_for_each(|part| with_stack(|| self.impose(index, demands, part))),
        }
    }
}

impl Class {
    pub(super) fn parts(&self) -> Vec<&Ty> {
        match self {
            Self::Any | Self::Prims(_) => Vec::new(),
            Self::Fields(fields) => fields.values().collect(),
            Self::Constructors(constructors) => constructors.values().flatten().collect(),
        }
    }
}

/// Whether two types are the same at the top, so that their children pair up.
pub(in crate::futhark::infer) fn same_form(a: &Ty, b: &Ty) -> bool {
    let kinds = |args: &[Arg]| args.iter().map(|arg| arg.as_type().is_some()).collect::<Vec<_>>();
    match (a, b) {
        (Ty::Prim(a), Ty::Prim(b)) => a == b,
        (Ty::Array(..), Ty::Array(..)) | (Ty::Function(_), Ty::Function(_)) => true,
        (Ty::Record(a), Ty::Record(b)) => {
            a.iter().map(|field| &field.0).eq(b.iter().map(|field| &field.0))
        }
        (Ty::Sum(a), Ty::Sum(b)) => {
            a.iter().map(|c| (&c.0, c.1.len())).eq(b.iter().map(|c| (&c.0, c.1.len())))
        }
        (Ty::Param(a, _), Ty::Param(b, _)) => a.id == b.id,
        (Ty::Abstract(a, _, a_args), Ty::Abstract(b, _, b_args)) => {
            a == b && kinds(a_args) == kinds(b_args)
        }
        _ => false,
    }
}

/// The pairs of types that must be equal for `ty` to be of this class.
fn requirements(class: &Class, ty: &Ty) -> Result<Vec<(Ty, Ty)>, Clash> {
    let mut pairs = Vec::new();
    match (class, ty) {
        (Class::Any, _) => {}
        (Class::Prims(prims), Ty::Prim(prim)) if prims.contains(*prim) => {}
        (Class::Fields(fields), Ty::Record(_)) => {
            for (name, wanted) in fields {
                let field =
                    ty.field(name).ok_or_else(|| Clash::NoField(ty.clone(), name.clone()))?;
                pairs.push((wanted.clone(), field.clone()));
            }
        }
        (Class::Constructors(constructors), Ty::Sum(_)) => {
            for (name, given) in constructors {
                let declared = ty
                    .payload(name)
                    .ok_or_else(|| Clash::NoConstructor(ty.clone(), name.clone()))?;
                pairs.extend(pair_payloads(name, declared, given)?);
            }
        }
        _ => return Err(Clash::Different),
    }
    Ok(pairs)
}

fn combine(a: Class, b: Class) -> Result<(Class, Vec<(Ty, Ty)>), Clash> {
    let mut pairs = Vec::new();
    let class = match (a, b) {
        (Class::Any, class) | (class, Class::Any) => class,
        (Class::Prims(a), Class::Prims(b)) if a.0 & b.0 != 0 => Class::Prims(Prims(a.0 & b.0)),
        (Class::Fields(mut fields), Class::Fields(more)) => {
            for (name, ty) in more {
                pairs.extend(fields.insert(name, ty.clone()).map(|earlier| (earlier, ty)));
            }
            Class::Fields(fields)
        }
        (Class::Constructors(mut constructors), Class::Constructors(more)) => {
            for (name, payload) in more {
                if let Some(earlier) = constructors.insert(name.clone(), payload.clone()) {
                    pairs.extend(pair_payloads(&name, &earlier, &payload)?);
                }
            }
            Class::Constructors(constructors)
        }
        _ => return Err(Clash::Different),
    };
    Ok((class, pairs))
}

fn pair_payloads(name: &Name, declared: &[Ty], given: &[Ty]) -> Result<Vec<(Ty, Ty)>, Clash> {
    if declared.len() != given.len() {
        return Err(Clash::Payload {
            name: name.clone(),
            declared: declared.len(),
            given: given.len(),
        });
    }
    Ok(declared.iter().cloned().zip(given.iter().cloned()).collect())
}

struct Resolve<'a>(&'a Solver);

impl Fold for Resolve<'_> {
    fn replace_size(&mut self, _: &Size) -> Option<Size> {
        Some(Size::any())
    }

    fn replace_type(&mut self, ty: &Ty, _: &mut Vec<Var>) -> Option<Ty> {
        match ty {
            Ty::Open(_) => Some(match self.0.head(ty) {
                open @ Ty::Open(_) => open,
                solution => with_stack(|| self.ty(&solution)),
            }),
            Ty::Function(arrow) => {
                Some(Ty::function(self.ty(&arrow.param), self.ty(&arrow.result)))
            }
            _ => None,
        }
    }
}
