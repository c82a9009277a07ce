//! The names that could stand at the cursor. The line is usually half typed, so the qualifiers
//! before the cursor are read from the text.

use std::borrow::Cow;

use syntax::{TextRange, TextSize};

use super::hover::documentation;
use crate::assist::{Candidate, Candidates, Details};
use crate::futhark::hir::{self, BindingId, DefId, Name, Namespace};
use crate::futhark::modules::{self, Global, Members};
use crate::futhark::ty::Ty;
use crate::futhark::{infer, names};
use crate::{Db, File};

/// What some qualifiers lead to.
enum Qualified<'db> {
    Module(Global),
    Value(&'db Ty),
}

struct Completer<'db> {
    db: &'db dyn Db,
    def: DefId,
    /// What has been typed of the name.
    range: TextRange,
}

pub fn complete(db: &dyn Db, file: File, offset: TextSize) -> Option<Candidates<'_>> {
    let before = file.text(db).get(..offset.into())?;
    let typed = &before
        [before.trim_end_matches(|c: char| c.is_alphanumeric() || "_'.".contains(c)).len()..];
    let mut path: Vec<&str> = typed.rsplit("..").next()?.split('.').collect();
    let range = TextRange::new(offset - TextSize::of(path.pop()?), offset);
    let started =
        hir::item_tree(db, file).items.keys().filter(|def| def.span(db).range.start() <= offset);
    let def = *started.max_by_key(|def| (def.span(db).range.start(), def.has_body(db)))?;
    let completer = Completer { db, def, range };
    let Some((first, rest)) = path.split_first() else {
        return Some(Candidates { range, items: completer.unqualified() });
    };
    let first = completer.find(&Name::from(*first))?;
    let items = match rest.iter().try_fold(first, |outer, name| completer.step(outer, name))? {
        Qualified::Module(module) => {
            completer.globals(&modules::members(db, modules::module_of(db, module)))
        }
        Qualified::Value(Ty::Record(fields)) => {
            fields.iter().map(|(name, ty)| completer.value(name, ty)).collect()
        }
        Qualified::Value(_) => Vec::new(),
    };
    Some(Candidates { range, items })
}

impl<'db> Completer<'db> {
    fn unqualified(&self) -> Vec<Candidate<'db>> {
        let mut globals = names::visible(self.db, self.def);
        let mut seen = rustc_hash::FxHashSet::default();
        let locals = self.locals().into_iter().rev().filter(|(name, _)| seen.insert(*name));
        let mut all: Vec<_> =
            locals.map(|(name, id)| self.value(name, self.local_type(id))).collect();
        globals
            .retain(|(namespace, name), _| *namespace != Namespace::Term || !seen.contains(name));
        all.extend(self.globals(&globals));
        all
    }

    /// Outermost first.
    fn locals(&self) -> Vec<(&'db Name, BindingId)> {
        if !self.def.has_body(self.db) {
            return Vec::new();
        }
        let (body, spans) = (hir::body(self.db, self.def), hir::spans(self.db, self.def));
        // Where nothing has been typed yet, the definition ends before the cursor.
        let offset = self.range.start().min(spans.whole().range.end());
        let values =
            spans.bindings_at(offset).filter(|&id| body[id].namespace() == Namespace::Term);
        values.map(|id| (&body[id].name, id)).collect()
    }

    fn local_type(&self, binding: BindingId) -> &'db Ty {
        infer::infer(self.db, self.def).binding(binding)
    }

    fn find(&self, name: &Name) -> Option<Qualified<'db>> {
        match self.locals().into_iter().rfind(|(local, _)| *local == name) {
            Some((_, binding)) => Some(Qualified::Value(self.local_type(binding))),
            None => {
                Some(self.qualified(names::find(self.db, self.def, Namespace::Term, name).found()?))
            }
        }
    }

    fn step(&self, outer: Qualified<'db>, name: &str) -> Option<Qualified<'db>> {
        match outer {
            Qualified::Value(ty) => ty.field(name).map(Qualified::Value),
            Qualified::Module(module) => {
                let module = modules::module_of(self.db, module);
                Some(self.qualified(
                    modules::member(self.db, module, Namespace::Term, name.into()).found()?,
                ))
            }
        }
    }

    fn qualified(&self, global: Global) -> Qualified<'db> {
        match global.def(self.db).kind(self.db).is_module() {
            true => Qualified::Module(global),
            false => Qualified::Value(&modules::value_scheme(self.db, global).ty),
        }
    }

    fn globals(&self, members: &Members) -> Vec<Candidate<'db>> {
        let db = self.db;
        let named = members.iter().filter(|((_, name), _)| name.starts_with(char::is_alphabetic));
        let completions = named.map(|(&(namespace, ref name), &global)| {
            Candidate::new(name.clone(), move |docs| {
                let ty: Cow<str> = match namespace {
                    Namespace::Type => "type".into(),
                    Namespace::ModuleType => "module type".into(),
                    Namespace::Term if global.def(db).kind(db).is_module() => "module".into(),
                    Namespace::Term => modules::value_scheme(db, global).display_type(db).into(),
                };
                Details {
                    documentation: docs.then(|| documentation(db, global)),
                    ty: ty.into(),
                    ..Details::default()
                }
            })
        });
        completions.collect()
    }

    fn value(&self, name: &Name, ty: &Ty) -> Candidate<'db> {
        let ty = ty.display(self.db);
        Candidate::new(name.clone(), move |_| Details { ty: ty.clone(), ..Details::default() })
    }
}
