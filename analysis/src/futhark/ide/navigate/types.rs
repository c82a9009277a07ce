//! From a value to the named types in its type. Inference expands abbreviations, so these come
//! from what is written where there is that, and otherwise from the abbreviations that fit.

use itertools::Itertools;

use super::labels::family;
use crate::futhark::hir::{self, BindingId, Body, DefId, DefKind, Pat, Root, Target};
use crate::futhark::hir::{BindingKind, TypeExpr, TypeExprId};
use crate::futhark::ide::cursor::{Cursor, Subject};
use crate::futhark::ide::{implementation, uncurried};
use crate::futhark::ty::{Ty, VarId};
use crate::futhark::{infer, modules};
use crate::{Db, Span, reachable_files};

pub(super) fn definitions(db: &dyn Db, cursor: &Cursor) -> Vec<Span> {
    let mut found = written(db, cursor).unwrap_or_default();
    if found.is_empty()
        && let Some(ty) = inferred(db, cursor)
    {
        Finder { db, cursor, abbreviations: abbreviations(db, cursor) }
            .find(uncurried(ty).1, &mut found);
    }
    found.into_iter().unique().collect()
}

fn written(db: &dyn Db, cursor: &Cursor) -> Option<Vec<Span>> {
    let (def, ty) = match cursor.subject {
        Subject::Local(binding) => {
            let body = hir::body(db, cursor.def);
            if let BindingKind::Type(_) = body[binding].kind {
                return Some(vec![hir::spans(db, cursor.def).binding(binding)]);
            }
            (cursor.def, annotation(body, binding)?)
        }
        Subject::Global(global) => {
            let def = Some(global.def(db)).filter(|def| def.has_body(db))?;
            match &hir::body(db, def).root {
                Root::Type { .. } => {
                    return Some(vec![implementation(db, global).def(db).name_span(db)]);
                }
                // In an instance of a module, the inferred type says more.
                _ if global.env(db) != modules::Env::ROOT => return None,
                Root::Value { function, .. } => (def, function.result?),
                Root::ValueSpec { ty, .. } => (def, *ty),
            }
        }
        _ => return None,
    };
    Some(named_in(db, def, ty))
}

fn annotation(body: &Body, binding: BindingId) -> Option<TypeExprId> {
    body.pats.values().find_map(|pat| match *pat {
        Pat::Ascribe { pat, ty } if body[pat] == Pat::Bind(binding) => Some(ty),
        _ => None,
    })
}

/// The types that are named in a written type or, for a function's, in its result.
fn named_in(db: &dyn Db, def: DefId, mut ty: TypeExprId) -> Vec<Span> {
    let (body, spans) = (hir::body(db, def), hir::spans(db, def));
    while let TypeExpr::Function { result, .. } = body[ty] {
        ty = result;
    }
    let inside = spans.references().filter(|it| spans.ty(ty).range.contains_range(it.range));
    let named = inside.filter_map(|reference| match reference.target {
        Target::Local(it) => {
            matches!(body[it].kind, BindingKind::Type(_)).then(|| spans.binding(it))
        }
        Target::Global(it) => {
            let is_type = matches!(it.def(db).kind(db), DefKind::Type | DefKind::TypeSpec);
            is_type.then(|| implementation(db, it).def(db).name_span(db))
        }
    });
    named.collect()
}

fn inferred<'db>(db: &'db dyn Db, cursor: &Cursor) -> Option<&'db Ty> {
    let types = || infer::infer(db, cursor.def);
    match (cursor.expr, cursor.subject) {
        (Some(expr), _) => Some(types().expr(expr)),
        (_, Subject::Local(binding)) => Some(types().binding(binding)),
        (_, Subject::Pat(pat)) => Some(types().pat(pat)),
        (_, Subject::Global(it)) if it.def(db).kind(db).is_value() => {
            Some(&modules::value_scheme(db, it).ty)
        }
        _ => None,
    }
}

/// Those that may be meant at the cursor, nearest first.
fn abbreviations(db: &dyn Db, cursor: &Cursor) -> Vec<DefId> {
    let file = cursor.def.file(db);
    let all = reachable_files(db, file)
        .into_iter()
        .flat_map(|file| hir::definitions(db, file).iter().rev());
    let is_earlier =
        |def: &DefId| def.file(db) != file || def.span(db).range.end() <= cursor.range.start();
    all.copied().filter(|def| def.kind(db) == DefKind::Type).filter(is_earlier).collect()
}

struct Finder<'a> {
    db: &'a dyn Db,
    cursor: &'a Cursor,
    abbreviations: Vec<DefId>,
}

impl Finder<'_> {
    fn find(&self, ty: &Ty, found: &mut Vec<Span>) {
        let db = self.db;
        match ty {
            Ty::Abstract(global, ..) => {
                found.push(implementation(db, *global).def(db).name_span(db))
            }
            // The variables of another definition's scheme aren't this one's.
            Ty::Param(var, _) if let VarId::Local(binding) = var.id => {
                let is_own = self.cursor.def.has_body(db)
                    && hir::body(db, self.cursor.def)
                        .bindings
                        .iter()
                        .any(|(id, it)| id == binding && it.name == var.name);
                found.extend(is_own.then(|| hir::spans(db, self.cursor.def).binding(binding)));
            }
            Ty::Record(_) | Ty::Sum(_) if let Some(def) = self.abbreviation(ty) => {
                return found.push(def.name_span(db));
            }
            _ => {}
        }
        ty.children().into_iter().for_each(|child| self.find(child, found));
    }

    fn abbreviation(&self, ty: &Ty) -> Option<DefId> {
        let definition = |def: DefId| &infer::type_definition(self.db, def).scheme.ty;
        let mut all = self.abbreviations.iter().copied();
        all.find(|&def| family(definition(def)).is_some() && fits(definition(def), ty))
    }
}

/// Whether a definition can stand for a type, whatever the sizes.
fn fits(definition: &Ty, ty: &Ty) -> bool {
    let is_alike = match (definition, ty) {
        (Ty::Param(..) | Ty::Abstract(..) | Ty::Error, _) | (_, Ty::Error) => return true,
        (Ty::Prim(a), Ty::Prim(b)) => a == b,
        _ => {
            std::mem::discriminant(definition) == std::mem::discriminant(ty)
                && family(definition) == family(ty)
        }
    };
    let (wanted, given) = (definition.children(), ty.children());
    is_alike
        && wanted.len() == given.len()
        && wanted.into_iter().zip(given).all(|(a, b)| fits(a, b))
}
