//! From a type as it's written to the type that it means. Both passes come through here, and each
//! says for itself what a size expression is.

use super::Definition;
use super::limits::{MAX_CONSTRUCTORS, is_too_large, too_large, too_many_constructors};
use super::phrase::count;
use super::problem::{Place, Problem};
use crate::futhark::hir::BindingKind;
use crate::futhark::hir::{
    BindingId, ExprId, Liftedness, Name, TypeArg, TypeExpr, TypeExprId, TypeName,
};
use crate::futhark::modules::{self, Global};
use crate::futhark::ty::{
    Arg, Arrow, Fold, Origin, Param, Size, Substitution, Ty, Unique, Var, tuple_field,
};
use crate::with_stack;

pub(super) trait Context<'a> {
    fn definition(&self) -> Definition<'a>;
    /// Checks an expression that stands as a size. `None` if no size can hold it.
    fn written_size(&mut self, expr: ExprId) -> Option<Size>;
    /// A variable that is like no other.
    fn fresh(&mut self, name: &Name) -> Var;
    fn declare(&mut self, binding: BindingId, ty: Ty);
    fn malformed(&mut self, problem: Problem);
}

pub(super) struct Written {
    pub(super) ty: Ty,
    pub(super) unique: Unique,
    /// The sizes left blank or hidden, outside any function's result.
    pub(super) exists: Vec<Var>,
    /// The sizes left blank in the parameters of functions.
    pub(super) in_params: Vec<Var>,
    /// What an abbreviation of this type must at least be declared as, blanks aside.
    pub(super) liftedness: Liftedness,
}

impl Written {
    pub(super) fn blanks(&self) -> impl Iterator<Item = &Var> {
        self.in_params.iter().chain(&self.exists)
    }
}

pub(super) fn translate<'a>(context: &mut impl Context<'a>, id: TypeExprId) -> Written {
    let mut translator =
        Translator { at: context.definition(), context, exists: Vec::new(), in_params: Vec::new() };
    let (mut ty, liftedness) = translator.ty(id);
    if is_too_large(&ty, Ty::clone) {
        // An error in it is most likely an abbreviation that was too large before.
        if !ty.has_error() {
            translator.context.malformed(too_large(Place::Type(id)));
        }
        ty = Ty::Error;
    }
    let unique = uniqueness(translator.at, id);
    Written { ty, unique, exists: translator.exists, in_params: translator.in_params, liftedness }
}

pub(super) fn uniqueness(at: Definition<'_>, id: TypeExprId) -> Unique {
    let inner = |id: &TypeExprId| with_stack(|| uniqueness(at, *id));
    match &at.body[id] {
        TypeExpr::Unique(_) => Unique::All,
        TypeExpr::Exists { ty, .. } => inner(ty),
        TypeExpr::Tuple(parts) => {
            Unique::of_fields(parts.iter().enumerate().map(|(i, ty)| (tuple_field(i), inner(ty))))
        }
        TypeExpr::Record(fields) => {
            Unique::of_fields(fields.iter().map(|(name, ty)| (name.clone(), inner(ty))))
        }
        TypeExpr::Sum(constructors)
            if constructors.iter().flat_map(|(_, types)| types).any(|ty| inner(ty).any()) =>
        {
            Unique::All
        }
        _ => Unique::No,
    }
}

struct Translator<'a, 'c, C> {
    at: Definition<'a>,
    context: &'c mut C,
    exists: Vec<Var>,
    in_params: Vec<Var>,
}

const ERROR: (Ty, Liftedness) = (Ty::Error, Liftedness::Unlifted);

impl<'a, C: Context<'a>> Translator<'a, '_, C> {
    fn ty(&mut self, id: TypeExprId) -> (Ty, Liftedness) {
        with_stack(|| self.node(id))
    }

    fn node(&mut self, id: TypeExprId) -> (Ty, Liftedness) {
        let mut liftedness = Liftedness::Unlifted;
        let mut part = |this: &mut Self, id: &TypeExprId| {
            let (ty, inner) = this.ty(*id);
            liftedness = liftedness.max(inner);
            ty
        };
        let ty = match &self.at.body[id] {
            TypeExpr::Missing => Ty::Error,
            TypeExpr::Named { name, args } => return self.named(id, *name, args),
            TypeExpr::Array { size, element } => return self.array(id, *size, *element),
            TypeExpr::Function { name, param, result } => {
                return self.function(*name, *param, *result);
            }
            TypeExpr::Exists { sizes, ty } => return self.existential(sizes, *ty),
            TypeExpr::Unique(ty) => part(self, ty),
            TypeExpr::Tuple(parts) => Ty::tuple(parts.iter().map(|ty| part(self, ty))),
            TypeExpr::Record(fields) => {
                Ty::record(fields.iter().map(|(name, ty)| (name.clone(), part(self, ty))))
            }
            TypeExpr::Sum(constructors) if constructors.len() > MAX_CONSTRUCTORS => {
                self.context.malformed(too_many_constructors(Place::Type(id), constructors.len()));
                Ty::Error
            }
            TypeExpr::Sum(constructors) => Ty::sum(constructors.iter().map(|(name, types)| {
                (name.clone(), types.iter().map(|ty| part(self, ty)).collect())
            })),
        };
        (ty, liftedness)
    }

    fn size(&mut self, owner: TypeExprId, size: Option<ExprId>) -> Size {
        let size = size.and_then(|expr| self.context.written_size(expr)).unwrap_or_else(|| {
            let var = self.context.fresh(&Name::default());
            self.exists.push(var.clone());
            Size::var(var)
        });
        size.with_origin(Some(Origin::Written(owner)))
    }

    fn array(
        &mut self,
        id: TypeExprId,
        size: Option<ExprId>,
        element: TypeExprId,
    ) -> (Ty, Liftedness) {
        let size = self.size(id, size);
        let (ty, liftedness) = self.ty(element);
        let why = match liftedness {
            Liftedness::Unlifted => return (Ty::array(size, ty), liftedness),
            Liftedness::SizeLifted => {
                "this type may hide a size, so the elements could differ in shape"
            }
            Liftedness::Lifted => "this type may hold a function",
        };
        let message =
            format!("an array can't have elements of type `{}`", self.at.written(element));
        self.context
            .malformed(Problem::error("lifted-type", Place::Type(element), message).label(why));
        ERROR
    }

    fn function(
        &mut self,
        name: Option<BindingId>,
        param: TypeExprId,
        result: TypeExprId,
    ) -> (Ty, Liftedness) {
        let outer = std::mem::take(&mut self.exists);
        let (param_ty, _) = self.ty(param);
        self.in_params.append(&mut self.exists);
        if let Some(name) = name {
            self.context.declare(name, param_ty.clone());
        }
        let (result_ty, _) = self.ty(result);
        let arrow = Arrow {
            name: name.map(|name| Var::local(self.at.body, name)),
            param: param_ty,
            consumes: uniqueness(self.at, param).any(),
            exists: std::mem::replace(&mut self.exists, outer),
            result: result_ty,
            unique: uniqueness(self.at, result),
        };
        (arrow.into(), Liftedness::Lifted)
    }

    fn existential(&mut self, sizes: &[BindingId], inner: TypeExprId) -> (Ty, Liftedness) {
        sizes.iter().for_each(|size| self.context.declare(*size, Ty::I64));
        let (ty, liftedness) = self.ty(inner);
        for &size in sizes {
            let var = Var::local(self.at.body, size);
            if !ty.witnesses(&var) && !ty.has_error() {
                let message =
                    format!("the existential size `{}` isn't the size of any array", var.name);
                let hint = format!(
                    "its value has to be read from somewhere: add an array such as `[{}]()`",
                    var.name
                );
                self.context.malformed(
                    Problem::error("unused-size", Place::Binding(size), message).hint(hint),
                );
            }
            self.exists.push(var);
        }
        (ty, liftedness.max(Liftedness::SizeLifted))
    }

    fn named(&mut self, id: TypeExprId, name: TypeName, args: &[TypeArg]) -> (Ty, Liftedness) {
        let ty = match name {
            TypeName::Global(global) => return self.applied(id, global, args),
            TypeName::Prim(prim) => Ty::Prim(prim),
            TypeName::Param(binding) => match self.at.body[binding].kind {
                BindingKind::Type(liftedness) => {
                    Ty::Param(Var::local(self.at.body, binding), liftedness)
                }
                _ => Ty::Error,
            },
        };
        if !args.is_empty() {
            return self.misapplied(id, &ty.display(self.at.db), &[], args);
        }
        let liftedness = ty.liftedness();
        (ty, liftedness)
    }

    fn applied(&mut self, id: TypeExprId, global: Global, args: &[TypeArg]) -> (Ty, Liftedness) {
        let db = self.at.db;
        let definition = modules::type_definition(db, global).expanded(global.canonical(db));
        let params = &definition.scheme.params;
        let fits = |(param, arg): (&Param, &TypeArg)| {
            matches!(param, Param::Size(_)) == matches!(arg, TypeArg::Size(_))
        };
        if params.len() != args.len() || !params.iter().zip(args).all(fits) {
            let is_broken = definition.scheme.ty == Ty::Error;
            return if is_broken {
                ERROR
            } else {
                self.misapplied(id, &global.qualified_name(db), params, args)
            };
        }
        let mut liftedness = definition.liftedness;
        let mut argument = |arg: &TypeArg| match *arg {
            TypeArg::Size(size) => Arg::Size(self.size(id, size)),
            TypeArg::Type(arg) => {
                let (ty, lifted) = self.ty(arg);
                // An abbreviation can't launder a lifted argument into an array element.
                liftedness = liftedness.max(lifted);
                Arg::Type(ty)
            }
        };
        let args: Vec<Arg> = args.iter().map(&mut argument).collect();
        let (exists, ty) = definition.scheme.apply(&args, &mut |var| self.context.fresh(&var.name));
        self.exists.extend(exists);
        let mut locate = |size: &Size| {
            Some(size.clone().with_origin(size.origin().or(Some(Origin::Written(id)))))
        };
        (locate.ty(&ty), liftedness)
    }

    fn misapplied(
        &mut self,
        id: TypeExprId,
        name: &str,
        params: &[Param],
        args: &[TypeArg],
    ) -> (Ty, Liftedness) {
        let message = if params.len() == args.len() {
            format!("the type `{name}` is given a size where it takes a type, or the reverse")
        } else {
            format!(
                "the type `{name}` takes {}, but is given {}",
                count(params.len(), "argument"),
                args.len()
            )
        };
        let declared: String = params.iter().map(|param| format!(" {}", param.display())).collect();
        let problem = Problem::error("type-arguments", Place::Type(id), message);
        self.context.malformed(problem.label(format!("it is declared as `{name}{declared}`")));
        ERROR
    }
}

/// The type with `open` sizes in place of its blanks.
pub(super) fn fill_blanks(written: &Written, mut open: impl FnMut() -> Size) -> Ty {
    Substitution::of_sizes(written.blanks().map(|var| (var, open()))).ty(&written.ty)
}
