//! The type of a function that takes a selection's inputs, and means the same outside their definition.

use indexmap::IndexSet;

use crate::futhark::hir::Liftedness;
use crate::futhark::ty::{Arrow, Fold, Head, Param, Scheme, Size, Ty, Unique, Var, VarId};

pub(super) fn scheme(inputs: &[&Ty]) -> Scheme {
    let mut generaliser = Generaliser::default();
    // The first round finds the sizes that functions mention, which other inputs must then share.
    generaliser.all(inputs);
    generaliser.generics.retain(|generic| matches!(generic, Generic::Shared(_)));
    let params = generaliser.all(inputs);
    let ty = params.into_iter().rfold(Ty::tuple([]), |result, param| Ty::function(param, result));
    let params = generaliser.generics.iter().enumerate().map(|(index, it)| it.param(index));
    Scheme { params: params.collect(), exists: Vec::new(), ty }.canonical()
}

/// The type of data that could be anything.
pub(super) fn any_data() -> Scheme {
    let var = Var { id: VarId::Fresh(u32::MAX), name: "t".into() };
    let ty = Ty::Param(var.clone(), Liftedness::Unlifted);
    Scheme { params: vec![Param::Type(var, Liftedness::Unlifted)], exists: Vec::new(), ty }
}

#[derive(Default)]
struct Generaliser {
    generics: IndexSet<Generic>,
    /// The variables that the input at hand mentions and doesn't bind.
    free: Vec<Var>,
    is_in_function: bool,
}

/// What a parameter of the scheme stands for.
#[derive(PartialEq, Eq, Hash)]
enum Generic {
    /// A type parameter or an abstract type.
    Type(Ty),
    /// A size that a function mentions. A function has no shape to check at run time.
    Shared(Size),
    /// One use of any other size. It is checked at run time, where a message can show the shapes.
    Blank(usize),
}

impl Generic {
    /// Numbered downward, to stay clear of the variables that the inputs bind.
    fn param(&self, index: usize) -> Param {
        let var = |name: &str| Var { id: VarId::Fresh(u32::MAX - index as u32), name: name.into() };
        match self {
            Self::Type(ty) if ty.liftedness() == Liftedness::Unlifted => {
                Param::Type(var("t"), Liftedness::Unlifted)
            }
            Self::Type(_) => Param::Type(var("t"), Liftedness::Lifted),
            Self::Shared(_) | Self::Blank(_) => Param::Size(var("n")),
        }
    }
}

impl Generaliser {
    fn all(&mut self, inputs: &[&Ty]) -> Vec<Ty> {
        let generalised = |ty: &&Ty| {
            self.free = ty.free_sizes();
            self.ty(ty)
        };
        inputs.iter().map(generalised).collect()
    }

    fn param(&mut self, generic: Generic) -> Param {
        let (index, _) = self.generics.insert_full(generic);
        self.generics[index].param(index)
    }
}

impl Fold for Generaliser {
    fn replace_size(&mut self, size: &Size) -> Option<Size> {
        if size.as_int().is_some() || size.find_var(|var| !self.free.contains(var)).is_some() {
            return None;
        }
        let shared = Generic::Shared(size.clone());
        let is_shared = self.is_in_function || self.generics.contains(&shared);
        let generic = match is_shared && *size.head() != Head::Any {
            true => shared,
            false => Generic::Blank(self.generics.len()),
        };
        Some(Size::var(self.param(generic).var().clone()))
    }

    fn replace_type(&mut self, ty: &Ty, exists: &mut Vec<Var>) -> Option<Ty> {
        match ty {
            Ty::Param(..) | Ty::Abstract(..) | Ty::Error => {
                self.param(Generic::Type(ty.without_sizes())).to_arg().as_type().cloned()
            }
            // An update never changes what another name sees, so any result will do as a unique one.
            Ty::Function(arrow) => {
                let outer = std::mem::replace(&mut self.is_in_function, true);
                let arrow = self.arrow(arrow, exists);
                self.is_in_function = outer;
                Some(Arrow { unique: Unique::No, ..arrow }.into())
            }
            _ => None,
        }
    }
}
