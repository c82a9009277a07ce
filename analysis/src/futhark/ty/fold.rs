//! The one traversal that rebuilds a type. Every substitution is an instance of it.

use rustc_hash::FxHashMap;

use super::{Arg, Arrow, Head, Size, Ty, Var, VarId};

pub(crate) trait Fold: Sized {
    /// Whether it may replace a record of scalars, or a part of one. If not, that stays shared.
    const REPLACES_SCALARS: bool = false;

    /// Replaces a size or a part of one. The replacement isn't folded again.
    fn replace_size(&mut self, size: &Size) -> Option<Size>;

    /// Replaces a type, likewise. Sizes that the replacement hides go in `exists`, and end up bound
    /// by the nearest function result.
    fn replace_type(&mut self, _ty: &Ty, _exists: &mut Vec<Var>) -> Option<Ty> {
        None
    }

    /// Called on a named parameter or existential size before its scope is folded.
    fn binder(&mut self, var: &Var) -> Var {
        var.clone()
    }

    /// Hidden sizes that no function result binds become [`Head::Any`].
    fn ty(&mut self, ty: &Ty) -> Ty {
        let mut exists = Vec::new();
        let ty = self.ty_hiding(ty, &mut exists);
        if exists.is_empty() {
            return ty;
        }
        Substitution::of_sizes(exists.iter().map(|var| (var, Size::any()))).ty(&ty)
    }

    fn ty_hiding(&mut self, ty: &Ty, exists: &mut Vec<Var>) -> Ty {
        if !Self::REPLACES_SCALARS && matches!(ty, Ty::Record(_) if ty.is_scalars()) {
            return ty.clone();
        }
        if let Some(replacement) = self.replace_type(ty, exists) {
            return replacement;
        }
        match ty {
            Ty::Error | Ty::Prim(_) | Ty::Param(..) | Ty::Open(_) => ty.clone(),
            Ty::Array(size, element) => Ty::array(self.size(size), self.ty_hiding(element, exists)),
            Ty::Record(fields) => Ty::Record(
                fields
                    .iter()
                    .map(|(name, ty)| (name.clone(), self.ty_hiding(ty, exists)))
                    .collect(),
            ),
            Ty::Sum(constructors) => {
                let mut payload =
                    |types: &[Ty]| types.iter().map(|ty| self.ty_hiding(ty, exists)).collect();
                Ty::Sum(
                    constructors
                        .iter()
                        .map(|(name, types)| (name.clone(), payload(types)))
                        .collect(),
                )
            }
            Ty::Function(arrow) => self.arrow(arrow, exists).into(),
            // No value shows the sizes in an abstract type's type arguments, so none can be hidden.
            Ty::Abstract(name, liftedness, args) => {
                Ty::Abstract(*name, *liftedness, self.args(args).into())
            }
        }
    }

    fn arrow(&mut self, arrow: &Arrow, outer: &mut Vec<Var>) -> Arrow {
        let param = self.ty_hiding(&arrow.param, outer);
        let name = arrow.name.as_ref().map(|name| self.binder(name));
        let mut exists = arrow.exists.iter().map(|var| self.binder(var)).collect();
        // What a curried function's later parameters hide is no more its result than the first's.
        let hidden = if matches!(arrow.result, Ty::Function(_)) { outer } else { &mut exists };
        let result = self.ty_hiding(&arrow.result, hidden);
        Arrow {
            name,
            param,
            consumes: arrow.consumes,
            exists,
            result,
            unique: arrow.unique.clone(),
        }
    }

    fn args_hiding(&mut self, args: &[Arg], exists: &mut Vec<Var>) -> Vec<Arg> {
        let fold = |arg: &Arg| match arg {
            Arg::Type(ty) => Arg::Type(self.ty_hiding(ty, exists)),
            Arg::Size(size) => Arg::Size(self.size(size)),
        };
        args.iter().map(fold).collect()
    }

    fn args(&mut self, args: &[Arg]) -> Vec<Arg> {
        let fold = |arg: &Arg| match arg {
            Arg::Type(ty) => Arg::Type(self.ty(ty)),
            Arg::Size(size) => Arg::Size(self.size(size)),
        };
        args.iter().map(fold).collect()
    }

    fn size(&mut self, size: &Size) -> Size {
        self.replace_size(size).unwrap_or_else(|| self.inside_size(size, size.head().clone()))
    }

    /// Folds what is under a node, and gives it this head.
    fn inside_size(&mut self, size: &Size, head: Head) -> Size {
        let operands: Vec<Size> = size.operands().iter().map(|it| self.size(it)).collect();
        // Every call in a long pipeline holds its own type, so what is unchanged stays shared.
        let is_shared = operands.iter().zip(size.operands()).all(|(new, old)| new.is(old));
        if is_shared && size.args().is_empty() && head == *size.head() {
            return size.clone();
        }
        Size::with_args(head, operands, self.args(size.args())).with_origin(size.origin())
    }
}

/// Puts types for type parameters and sizes for variables, all at once.
#[derive(Default)]
pub(crate) struct Substitution {
    args: FxHashMap<VarId, Arg>,
}

impl Substitution {
    pub(crate) fn of_sizes<'a>(sizes: impl IntoIterator<Item = (&'a Var, Size)>) -> Self {
        Self::of(sizes.into_iter().map(|(var, size)| (var, Arg::Size(size))))
    }

    pub(crate) fn of<'a>(args: impl IntoIterator<Item = (&'a Var, Arg)>) -> Self {
        Self { args: args.into_iter().map(|(var, arg)| (var.id, arg)).collect() }
    }

    pub(crate) fn insert(&mut self, var: &Var, arg: Arg) {
        self.args.insert(var.id, arg);
    }
}

impl Fold for Substitution {
    fn replace_size(&mut self, size: &Size) -> Option<Size> {
        let Arg::Size(replacement) = self.args.get(&size.as_var()?.id)? else { return None };
        Some(replacement.clone().with_origin(replacement.origin().or(size.origin())))
    }

    fn replace_type(&mut self, ty: &Ty, _: &mut Vec<Var>) -> Option<Ty> {
        let Ty::Param(var, _) = ty else { return None };
        self.args.get(&var.id)?.as_type().cloned()
    }
}

/// A substitution that also renames every variable bound inside the type, so that the result can
/// mix with types from elsewhere.
pub(super) struct Refresh<'a> {
    pub(super) substitution: Substitution,
    pub(super) fresh: &'a mut dyn FnMut(&Var) -> Var,
}

impl Fold for Refresh<'_> {
    fn replace_size(&mut self, size: &Size) -> Option<Size> {
        self.substitution.replace_size(size)
    }

    fn replace_type(&mut self, ty: &Ty, exists: &mut Vec<Var>) -> Option<Ty> {
        self.substitution.replace_type(ty, exists)
    }

    fn binder(&mut self, var: &Var) -> Var {
        let fresh = (self.fresh)(var);
        self.substitution.insert(var, Arg::Size(Size::var(fresh.clone())));
        fresh
    }
}

/// A closure is a fold that replaces sizes only.
impl<F: FnMut(&Size) -> Option<Size>> Fold for F {
    fn replace_size(&mut self, size: &Size) -> Option<Size> {
        self(size)
    }
}

impl Ty {
    /// The type with no particular size anywhere.
    pub fn without_sizes(&self) -> Self {
        (|_: &Size| Some(Size::any())).ty(self)
    }
}
