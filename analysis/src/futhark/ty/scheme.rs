//! Types closed over their parameters: what other definitions and the module system see.

use rustc_hash::FxHashMap;

use super::fold::Refresh;
use super::{Arg, Fold, Head, Size, Substitution, Ty, Var, VarId};
use crate::futhark::hir::Liftedness;
use crate::futhark::modules::Global;

/// The type of a value, or the right-hand side of an abbreviation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scheme {
    /// Those written, in order, then those inferred.
    pub params: Vec<Param>,
    /// Sizes that a constant or an abbreviation hides. A function's are in its last arrow.
    pub exists: Vec<Var>,
    pub ty: Ty,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Param {
    Type(Var, Liftedness),
    Size(Var),
}

/// What a type name means.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TypeDef {
    /// As declared. For a refinement, the least that its definition needs.
    pub liftedness: Liftedness,
    /// An abstract type has only the `params`, and [`Ty::Error`].
    pub scheme: Scheme,
    pub is_abstract: bool,
}

/// What to put for an abstract type.
pub enum Replacement<'a> {
    Keep,
    /// Another abstract type, which must be canonical.
    Rename(Global, Liftedness),
    /// A definition that isn't abstract.
    Define(&'a TypeDef),
}

impl Param {
    pub fn var(&self) -> &Var {
        match self {
            Self::Type(var, _) | Self::Size(var) => var,
        }
    }

    /// The parameter standing for itself.
    pub fn to_arg(&self) -> Arg {
        match self {
            Self::Type(var, liftedness) => Arg::Type(Ty::Param(var.clone(), *liftedness)),
            Self::Size(var) => Arg::Size(Size::var(var.clone())),
        }
    }

    fn with_var(&self, var: Var) -> Self {
        match self {
            Self::Type(_, liftedness) => Self::Type(var, *liftedness),
            Self::Size(_) => Self::Size(var),
        }
    }
}

impl Scheme {
    /// The scheme of what couldn't be checked.
    pub const fn error() -> Self {
        Self::plain(Ty::Error)
    }

    pub const fn plain(ty: Ty) -> Self {
        Self { params: Vec::new(), exists: Vec::new(), ty }
    }

    /// The type with `args` for its parameters, and the sizes that it then hides. `fresh` renames
    /// each variable that the scheme binds otherwise.
    pub fn apply(&self, args: &[Arg], fresh: &mut dyn FnMut(&Var) -> Var) -> (Vec<Var>, Ty) {
        let substitution =
            Substitution::of(self.params.iter().map(Param::var).zip(args.iter().cloned()));
        let mut refresh = Refresh { substitution, fresh };
        let exists = self.exists.iter().map(|var| refresh.binder(var)).collect();
        (exists, refresh.ty(&self.ty))
    }

    /// Numbers the variables in order of appearance and drops origins, so that a scheme stays equal
    /// while the body behind it changes.
    pub(crate) fn canonical(&self) -> Self {
        let mut numbering = Numbering::default();
        let params =
            self.params.iter().map(|param| param.with_var(numbering.binder(param.var()))).collect();
        let exists = self.exists.iter().map(|var| numbering.binder(var)).collect();
        Self { params, exists, ty: numbering.ty(&self.ty) }
    }

    /// Replaces abstract types, and the global values that sizes mention. A size that a replacement
    /// hides in a function's parameter becomes a further size parameter.
    pub fn substitute<'a>(
        &self,
        types: impl FnMut(Global) -> Replacement<'a>,
        values: impl FnMut(Global) -> Global,
    ) -> Self {
        let mut scheme = self.substitute_hiding(types, values);
        if matches!(scheme.ty, Ty::Function(_)) {
            scheme.params.extend(scheme.exists.drain(self.exists.len()..).map(Param::Size));
        }
        scheme.canonical()
    }

    pub(crate) fn substitute_hiding<'a>(
        &self,
        types: impl FnMut(Global) -> Replacement<'a>,
        values: impl FnMut(Global) -> Global,
    ) -> Self {
        let mut exists = self.exists.clone();
        let ty = Relink { types, values, next: u32::MAX }.ty_hiding(&self.ty, &mut exists);
        Self { params: self.params.clone(), exists, ty }
    }
}

impl TypeDef {
    /// The definition of what couldn't be checked.
    pub const fn error() -> Self {
        Self { liftedness: Liftedness::Unlifted, scheme: Scheme::error(), is_abstract: false }
    }

    /// As an abbreviation. An abstract type is then one for `name`, applied to the parameters.
    pub fn expanded(&self, name: Global) -> Self {
        if !self.is_abstract {
            return self.clone();
        }
        let ty = Ty::Abstract(
            name,
            self.liftedness,
            self.scheme.params.iter().map(Param::to_arg).collect(),
        );
        Self {
            liftedness: self.liftedness,
            scheme: Scheme { ty, ..self.scheme.clone() },
            is_abstract: false,
        }
    }

    /// Replaces abstract types, and the global values that sizes mention.
    pub fn substitute<'a>(
        &self,
        types: impl FnMut(Global) -> Replacement<'a>,
        values: impl FnMut(Global) -> Global,
    ) -> Self {
        Self { scheme: self.scheme.substitute_hiding(types, values).canonical(), ..*self }
    }
}

#[derive(Default)]
struct Numbering {
    vars: FxHashMap<VarId, Var>,
    next: u32,
}

impl Fold for Numbering {
    fn replace_size(&mut self, size: &Size) -> Option<Size> {
        let head = match size.head() {
            Head::Var(var) => {
                self.vars.get(&var.id).map_or(Head::Any, |var| Head::Var(var.clone()))
            }
            head => head.clone(),
        };
        Some(self.inside_size(size, head).with_origin(None))
    }

    fn replace_type(&mut self, ty: &Ty, _: &mut Vec<Var>) -> Option<Ty> {
        let Ty::Param(var, liftedness) = ty else { return None };
        Some(self.vars.get(&var.id).map_or(Ty::Error, |var| Ty::Param(var.clone(), *liftedness)))
    }

    fn binder(&mut self, var: &Var) -> Var {
        let numbered = Var { id: VarId::Fresh(self.next), name: var.name.clone() };
        self.next += 1;
        self.vars.insert(var.id, numbered.clone());
        numbered
    }
}

struct Relink<T, V> {
    types: T,
    values: V,
    /// Counts down, to stay clear of a canonical scheme's own numbers.
    next: u32,
}

impl<'a, T: FnMut(Global) -> Replacement<'a>, V: FnMut(Global) -> Global> Fold for Relink<T, V> {
    fn replace_size(&mut self, size: &Size) -> Option<Size> {
        let head = match size.head() {
            Head::Global(global) => Head::Global((self.values)(*global)),
            Head::Existential(global, index) => Head::Existential((self.values)(*global), *index),
            _ => return None,
        };
        Some(self.inside_size(size, head))
    }

    fn replace_type(&mut self, ty: &Ty, exists: &mut Vec<Var>) -> Option<Ty> {
        let Ty::Abstract(name, _, args) = ty else { return None };
        match (self.types)(*name) {
            Replacement::Keep => None,
            Replacement::Rename(name, liftedness) => {
                Some(Ty::Abstract(name, liftedness, self.args(args).into()))
            }
            Replacement::Define(definition) => {
                let args = self.args_hiding(args, exists);
                let (hidden, ty) = definition.scheme.apply(&args, &mut |var| {
                    self.next -= 1;
                    Var { id: VarId::Fresh(self.next), name: var.name.clone() }
                });
                exists.extend(hidden);
                Some(ty)
            }
        }
    }
}
