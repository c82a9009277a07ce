//! Puts the user's own type names back into a type, which holds them expanded. The result is for
//! display only: each name becomes a parameter that is called by its text.
//!
//! Where the type is written, the names are the written ones. An inferred type gets a name only if
//! the definition, or the heading of something that it uses, writes just one that matches.

use itertools::Itertools;

use super::{
    Agreement, Arg, Arrow, Fold, Head, Matcher, Param, Scheme, Size, Ty, Var, VarId, tuple_field,
};
use crate::Db;
use crate::futhark::hir::{
    self, BindingId, Body, DefId, DefKind, Expr, Function, Item, Liftedness, Name, Namespace, Pat,
    PatId, Prim, Root, TypeExpr, TypeExprId, TypeName,
};
use crate::futhark::modules::{self, Env, Global};
use crate::futhark::names;

pub struct Abbreviations<'db> {
    db: &'db dyn Db,
    /// The definition from which names are seen.
    def: DefId,
    /// Those that an inferred type may be given.
    known: &'db [Global],
}

/// A definition's text, in one instance of the modules around it.
#[derive(Clone, Copy)]
struct Written<'a, 'db> {
    names: &'a Abbreviations<'db>,
    body: &'a Body,
    env: Env,
}

impl<'db> Abbreviations<'db> {
    pub fn new(db: &'db dyn Db, def: DefId) -> Self {
        Self { db, def, known: if def.has_body(db) { known_abbreviations(db, def) } else { &[] } }
    }

    /// One that expands every abbreviation, and only shortens the names of abstract types.
    pub fn none(db: &'db dyn Db, def: DefId) -> Self {
        Self { db, def, known: &[] }
    }

    pub fn display(&self, ty: &Ty) -> String {
        self.inferred(ty).display(self.db)
    }

    pub fn inferred(&self, ty: &Ty) -> Ty {
        let mut fold = self;
        fold.ty(ty)
    }

    pub fn of_size(&self, size: &Size) -> Size {
        let mut fold = self;
        fold.size(size)
    }

    /// A type of a local name.
    pub fn of_local(&self, binding: BindingId, ty: &Ty) -> Ty {
        let body = hir::body(self.db, self.def);
        let written = Written { names: self, body, env: Env::ROOT };
        let annotation = body.pats.values().find_map(|pat| match *pat {
            Pat::Ascribe { pat, ty } if body[pat] == Pat::Bind(binding) => Some(ty),
            _ => None,
        });
        match (annotation, body.local_function(binding)) {
            (Some(id), _) => written.ty(id, ty),
            (None, Some(function)) => written.function(&function.params, function, ty),
            (None, None) => self.inferred(ty),
        }
    }

    /// A type of a global value, or what a global type stands for.
    pub fn of_global(&self, global: Global, ty: &Ty) -> Ty {
        let body = hir::body(self.db, global.def(self.db));
        let written = Written { names: self, body, env: global.env(self.db) };
        match &body.root {
            Root::Value { function, .. } => written.function(&function.params, function, ty),
            Root::ValueSpec { ty: id, .. } | Root::Type { definition: Some(id), .. } => {
                written.ty(*id, ty)
            }
            Root::Type { .. } => ty.clone(),
        }
    }

    /// The name of a type whose sizes aren't known yet. A name for a field of a known record counts
    /// as known, or else another name for the same type would be shown in its place.
    pub fn without_sizes(&self, ty: &Ty) -> Option<String> {
        let db = self.db;
        let in_fields = self.known.iter().flat_map(|name| names_used_by(db, *name));
        let names =
            self.known.iter().copied().chain(in_fields.filter(|&it| is_abbreviation(db, it)));
        let ty = ty.without_sizes();
        let matching = names.unique().filter(|&name| {
            let Scheme { params, ty: expansion, .. } = &modules::type_definition(db, name).scheme;
            params.iter().all(|param| matches!(param, Param::Size(_)))
                && expansion.without_sizes() == ty
        });
        let matching = matching.collect_vec();
        // Of `type position = vector` and `type velocity = vector`, it's `vector` that is true of both.
        let is_alias = |name: Global| {
            names_used_by(db, name).any(|it| expansion(db, it) == expansion(db, name))
        };
        let name = match matching[..] {
            [only] => only,
            _ => matching.into_iter().filter(|&name| !is_alias(name)).exactly_one().ok()?,
        };
        let blanks =
            modules::type_definition(db, name).scheme.params.iter().map(|_| Arg::Size(Size::any()));
        Some(self.text(name, &blanks.collect_vec()))
    }

    /// The text of an abbreviation, applied to whatever makes it this type.
    fn applied(&self, name: Global, ty: &Ty) -> Option<String> {
        let scheme = &modules::type_definition(self.db, name).scheme;
        let mut matcher = Matcher::new(scheme.params.iter().map(Param::var));
        if ty.has_error() || scheme.ty.has_error() || matcher.ty(&scheme.ty, ty) != Agreement::Exact
        {
            return None;
        }
        let args = scheme.params.iter().map(|param| matcher.arg(param.var()).cloned());
        let args: Vec<Arg> = args.collect::<Option<_>>()?;
        // An abbreviation for its own argument would be applied without end.
        (!args.contains(&Arg::Type(ty.clone()))).then(|| self.text(name, &args))
    }

    fn text(&self, name: Global, args: &[Arg]) -> String {
        let args = args.iter().map(|arg| match arg {
            Arg::Size(size) => self.of_size(size).bracketed(self.db),
            Arg::Type(ty) => self.argument(ty).display_atom(self.db),
        });
        std::iter::once(self.shortest_name(Namespace::Type, name)).chain(args).join(" ")
    }

    /// Leaves out the modules that the definition is in, or has opened.
    fn shortest_name(&self, namespace: Namespace, name: Global) -> String {
        let qualified = name.qualified_name(self.db);
        let path: Vec<Name> = qualified.split('.').map(Name::from).collect();
        let means_it = |path: &&[Name]| {
            let found = names::resolve(self.db, self.def, namespace, path);
            found.is_ok_and(|found| found.canonical(self.db) == name.canonical(self.db))
        };
        let mut tails = (0..path.len()).rev().map(|start| &path[start..]);
        tails.find(means_it).map_or(qualified, |path| path.join("."))
    }

    /// A type that stands as an argument, where an applied name needs parentheses.
    fn argument(&self, ty: &Ty) -> Ty {
        match self.inferred(ty) {
            Ty::Param(var, _) if var.name.contains(' ') => Ty::called(format!("({})", var.name)),
            other => other,
        }
    }
}

impl Fold for &Abbreviations<'_> {
    const REPLACES_SCALARS: bool = true;

    fn replace_size(&mut self, size: &Size) -> Option<Size> {
        let Head::Global(constant) = size.head() else { return None };
        let name = self.shortest_name(Namespace::Term, *constant).into();
        Some(Size::var(Var { id: VarId::Fresh(0), name }))
    }

    fn replace_type(&mut self, ty: &Ty, _: &mut Vec<Var>) -> Option<Ty> {
        let matching = self.known.iter().filter_map(|&name| self.applied(name, ty));
        match (matching.unique().exactly_one(), ty) {
            (Ok(text), _) => Some(Ty::called(text)),
            (_, Ty::Abstract(name, _, args)) => Some(Ty::called(self.text(*name, args))),
            (_, Ty::Sum(constructors)) => {
                Some(Ty::sum(constructors.iter().map(|(name, payload)| {
                    (name.clone(), payload.iter().map(|ty| self.argument(ty)).collect())
                })))
            }
            _ => None,
        }
    }
}

impl Written<'_, '_> {
    fn function(self, params: &[PatId], function: &Function, ty: &Ty) -> Ty {
        match (params, ty, function.result) {
            ([first, rest @ ..], Ty::Function(arrow), _) => {
                let param = self.pattern(*first, &arrow.param);
                let result = crate::with_stack(|| self.function(rest, function, &arrow.result));
                Arrow { param, result, ..Arrow::clone(arrow) }.into()
            }
            ([], _, Some(result)) => self.ty(result, ty),
            _ => self.names.inferred(ty),
        }
    }

    fn pattern(self, pat: PatId, ty: &Ty) -> Ty {
        match &self.body[pat] {
            Pat::Ascribe { ty: written, .. } => self.ty(*written, ty),
            Pat::Tuple(parts) => self.fields(numbered(parts), ty, Self::pattern),
            Pat::Record(fields) => self.fields(fields.clone(), ty, Self::pattern),
            _ => self.names.inferred(ty),
        }
    }

    fn ty(self, id: TypeExprId, ty: &Ty) -> Ty {
        match (&self.body[id], ty) {
            (TypeExpr::Named { name: TypeName::Global(name), .. }, _) => {
                self.name(*name, ty).map_or_else(|| self.names.inferred(ty), Ty::called)
            }
            (TypeExpr::Named { name: TypeName::Prim(_), .. }, _) => ty.clone(),
            (TypeExpr::Unique(inner) | TypeExpr::Exists { ty: inner, .. }, _) => {
                self.ty(*inner, ty)
            }
            (TypeExpr::Array { element: id, .. }, Ty::Array(size, element)) => {
                Ty::array(self.names.of_size(size), self.ty(*id, element))
            }
            (TypeExpr::Tuple(parts), _) => self.fields(numbered(parts), ty, Self::ty),
            (TypeExpr::Record(fields), _) => self.fields(fields.clone(), ty, Self::ty),
            (TypeExpr::Function { param, result, .. }, Ty::Function(arrow)) => {
                let (param, result) =
                    (self.ty(*param, &arrow.param), self.ty(*result, &arrow.result));
                Arrow { param, result, ..Arrow::clone(arrow) }.into()
            }
            _ => self.names.inferred(ty),
        }
    }

    /// From outside a module, `f32` says more than the module's `m.t`.
    fn name(self, name: Global, ty: &Ty) -> Option<String> {
        let Abbreviations { db, def, .. } = *self.names;
        let name = Some(name.substitute(db, self.env)).filter(|&name| is_abbreviation(db, name))?;
        let text = self.names.applied(name, ty)?;
        let is_own = def.has_body(db) && std::ptr::eq(self.body, hir::body(db, def));
        (is_own || !ty.children().is_empty() || !text.contains('.')).then_some(text)
    }

    fn fields<Id: Copy>(
        self,
        written: Vec<(Name, Id)>,
        ty: &Ty,
        part: fn(Self, Id, &Ty) -> Ty,
    ) -> Ty {
        let parts =
            written.iter().map(|(name, id)| Some((name.clone(), part(self, *id, ty.field(name)?))));
        let parts = parts.collect::<Option<Vec<_>>>().filter(|it| it.len() == ty.children().len());
        parts.filter(|parts| !parts.is_empty()).map_or_else(|| self.names.inferred(ty), Ty::record)
    }
}

impl Ty {
    /// For display only: a type that is shown as this text.
    pub fn called(text: String) -> Self {
        Self::Param(Var { id: VarId::Fresh(0), name: text.into() }, Liftedness::Unlifted)
    }
}

#[salsa::tracked(returns(deref))]
fn known_abbreviations(db: &dyn Db, def: DefId) -> Vec<Global> {
    let body = hir::body(db, def);
    let used = body.exprs.values().filter_map(|expr| match expr {
        Expr::Global(global) if !global.def(db).file(db).embedded(db) => Some(*global),
        _ => None,
    });
    let theirs = used.unique().flat_map(|global| names_used_by(db, global));
    let theirs = theirs.filter(|&name| matches!(expansion(db, name), Ty::Record(_) | Ty::Sum(_)));
    let own = written_names(body).unique().filter(|&name| stands_out(body, expansion(db, name)));
    own.chain(theirs).filter(|&name| is_abbreviation(db, name)).unique().collect()
}

fn names_used_by(db: &dyn Db, global: Global) -> impl Iterator<Item = Global> {
    written_names(hir::body(db, global.def(db)))
        .map(move |name| name.substitute(db, global.env(db)))
}

fn numbered<Id: Copy>(parts: &[Id]) -> Vec<(Name, Id)> {
    parts.iter().enumerate().map(|(index, id)| (tuple_field(index), *id)).collect()
}

fn written_names(body: &Body) -> impl Iterator<Item = Global> {
    body.types.values().filter_map(|ty| match ty {
        TypeExpr::Named { name: TypeName::Global(name), .. } => Some(*name),
        _ => None,
    })
}

fn is_abbreviation(db: &dyn Db, name: Global) -> bool {
    let def = name.def(db);
    matches!(def.kind(db), DefKind::Type | DefKind::TypeSpec) && *hir::item(db, def) == Item::Leaf
}

fn expansion(db: &dyn Db, name: Global) -> &Ty {
    &modules::type_definition(db, name).scheme.ty
}

/// Whether a type of this form, met anywhere in the body, is likely to be meant as the abbreviation.
fn stands_out(body: &Body, expansion: &Ty) -> bool {
    match expansion {
        // Sizes and conditions have these types, whatever else is called so.
        Ty::Prim(Prim::I64 | Prim::Bool) | Ty::Param(..) => false,
        Ty::Prim(prim) => !body
            .types
            .values()
            .any(|ty| matches!(ty, TypeExpr::Named { name, .. } if *name == TypeName::Prim(*prim))),
        Ty::Array(_, element) => !matches!(**element, Ty::Param(..)),
        _ => true,
    }
}
