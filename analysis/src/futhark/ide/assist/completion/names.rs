//! The names in scope, and what lies behind a dot.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use syntax::futhark::ast::{self, AstNode};
use syntax::futhark::{SyntaxKind, SyntaxNode};
use syntax::{TextRange, TextSize};

use super::super::expected::fit;
use super::super::hover::documentation;
use super::{Completer, Setting};
use crate::assist::{Candidate, CompletionKind, Details, Docs};
use crate::futhark::hir::{BindingId, BindingKind, DefKind, Name, Namespace, Prim};
use crate::futhark::modules::{self, Global, Members};
use crate::futhark::names;
use crate::futhark::ty::{Abbreviations, Param, Scheme, Ty};

/// What some qualifiers lead to.
enum Qualified<'db> {
    Module(Global),
    Value(&'db Ty),
}

impl<'db> Completer<'db> {
    /// Innermost first.
    pub(super) fn unqualified(self: &Rc<Self>) -> Vec<Candidate<'db>> {
        let (locals, mut globals) = (self.locals(), self.visible());
        let hidden: FxHashSet<_> = locals.iter().map(|(key, _)| key).collect();
        globals.retain(|(key, _)| !hidden.contains(key));
        let locals = locals.into_iter().filter(|((namespace, name), _)| {
            *namespace == self.namespace() && name.starts_with(char::is_alphabetic)
        });
        let mut all = locals.map(|((_, name), id)| self.local(name, id)).collect_vec();
        if self.namespace() == Namespace::Term {
            all.extend(self.globals(globals.into_iter()));
            return all;
        }
        let (modules, types): (Vec<_>, Vec<_>) =
            globals.into_iter().partition(|((namespace, _), _)| *namespace == Namespace::Term);
        all.extend(self.globals(types.into_iter()));
        let primitives = Prim::ALL.iter().filter(|_| self.setting == Setting::Type);
        all.extend(primitives.map(|it| Candidate::plain(it.name(), CompletionKind::Type)));
        all.extend(self.globals(modules.into_iter()));
        all.into_iter().unique_by(|candidate| candidate.label.clone()).collect()
    }

    /// What local opens provide, then the latest declarations, then the prelude in its own order.
    fn visible(&self) -> Vec<((Namespace, Name), Global)> {
        let db = self.db;
        let visible = names::visible(db, self.def).into_iter();
        let is_library = |(_, it): &(_, Global)| it.def(db).file(db).embedded(db);
        let (library, mut declared): (Vec<_>, Vec<_>) = visible.partition(is_library);
        declared.reverse();
        declared.extend(library);
        let opens = self.local_opens();
        if opens.is_empty() {
            return declared;
        }
        let opened =
            opens.into_iter().flat_map(|it| modules::members(db, modules::module_of(db, it)));
        opened.chain(declared).unique_by(|(key, _)| key.clone()).collect()
    }

    /// `start` is where the path does.
    pub(super) fn qualified(
        self: &Rc<Self>,
        path: &[&str],
        start: TextSize,
    ) -> Option<Vec<Candidate<'db>>> {
        let (first, rest) = path.split_first()?;
        let section_of;
        let first = match (*first, self.previous.kind()) {
            ("", SyntaxKind::LParen) => {
                section_of = self.checked.as_ref()?.expected_of(&self.previous.parent()?)?;
                let Ty::Function(arrow) = &section_of else { return None };
                let record = rest.iter().try_fold(&arrow.param, |ty, name| ty.field(name))?;
                return Some(self.fields_of(record));
            }
            ("", _) => Qualified::Value(self.ending_at(start)?),
            (name, _) => self.find(&name.into())?,
        };
        Some(match rest.iter().try_fold(first, |outer, name| self.step(outer, name))? {
            Qualified::Module(module) => {
                let members: Members =
                    modules::members(self.db, modules::module_of(self.db, module));
                self.globals(members.into_iter())
            }
            Qualified::Value(ty) => self.fields_of(ty),
        })
    }

    /// That of the smallest expression that ends at an offset.
    fn ending_at(&self, offset: TextSize) -> Option<&'db Ty> {
        let checked = self.checked.as_ref()?;
        let ending = checked.spans.exprs().filter(|(it, _)| it.end() == offset && !it.is_empty());
        Some(checked.inference.expr(ending.min_by_key(|(range, _)| range.len())?.1))
    }

    fn namespace(&self) -> Namespace {
        match self.setting {
            Setting::Type => Namespace::Type,
            Setting::ModuleType => Namespace::ModuleType,
            _ => Namespace::Term,
        }
    }

    /// The modules of each `m.(...)` around the cursor, innermost first.
    fn local_opens(&self) -> Vec<Global> {
        let closed = self.previous.parent().filter(|_| self.previous.kind() == SyntaxKind::RParen);
        let around = self.previous.parent_ancestors().filter(|node| Some(node) != closed.as_ref());
        let modules = around.filter_map(ast::OpenExpr::cast).filter_map(|open| {
            let path = open.module()?.segments().map(|it| Name::from(it.text())).collect_vec();
            names::resolve_module(self.db, self.def, &path).ok()
        });
        modules.collect()
    }

    /// Innermost first, and none that is shadowed.
    pub(super) fn locals(&self) -> Vec<((Namespace, Name), BindingId)> {
        let Some(checked) = &self.checked else { return Vec::new() };
        let unborn = self.unborn();
        let in_scope = checked.spans.bindings_at(self.previous.text_range().end());
        let born = in_scope.filter(|&id| {
            !unborn.iter().any(|it| it.contains_range(checked.spans.binding(id).range))
        });
        let keyed =
            born.map(|id| ((checked.body[id].namespace(), checked.body[id].name.clone()), id));
        keyed.collect_vec().into_iter().rev().unique_by(|(key, _)| key.clone()).collect()
    }

    /// The names of a `let` or a loop whose value or bound is still being written. Until that is
    /// there, their scope seems to begin at the cursor.
    fn unborn(&self) -> Vec<TextRange> {
        let at = self.previous.text_range().start();
        let is_binder =
            |it: &SyntaxNode| it.kind() == SyntaxKind::Name || ast::Pat::can_cast(it.kind());
        let owners = self.previous.parent_ancestors().filter(|node| match node.kind() {
            SyntaxKind::LoopExpr => !node.children_with_tokens().any(|it| {
                matches!(it.kind(), SyntaxKind::DoKw | SyntaxKind::While)
                    && it.text_range().start() <= at
            }),
            kind => {
                ast::Binding::can_cast(kind)
                    || matches!(kind, SyntaxKind::ForBelow | SyntaxKind::ForIn)
            }
        });
        owners.filter_map(|it| Some(it.children().find(is_binder)?.text_range())).collect()
    }

    fn find(&self, name: &Name) -> Option<Qualified<'db>> {
        let key = (Namespace::Term, name.clone());
        if let Some((_, id)) = self.locals().into_iter().find(|(local, _)| *local == key) {
            return Some(Qualified::Value(self.checked.as_ref()?.inference.binding(id)));
        }
        let mut opened = self.local_opens().into_iter();
        let opened = opened.find_map(|module| self.step(Qualified::Module(module), name));
        opened.or_else(|| Some(self.meaning(names::find(self.db, self.def, key.0, name).found()?)))
    }

    fn step(&self, outer: Qualified<'db>, name: &str) -> Option<Qualified<'db>> {
        match outer {
            Qualified::Value(ty) => ty.field(name).map(Qualified::Value),
            Qualified::Module(module) => {
                let module = modules::module_of(self.db, module);
                Some(self.meaning(
                    modules::member(self.db, module, Namespace::Term, name.into()).found()?,
                ))
            }
        }
    }

    fn meaning(&self, global: Global) -> Qualified<'db> {
        match global.def(self.db).kind(self.db).is_module() {
            true => Qualified::Module(global),
            false => Qualified::Value(&modules::value_scheme(self.db, global).ty),
        }
    }

    /// Those that can stand here, and the modules that lead to more.
    fn globals(
        self: &Rc<Self>,
        members: impl Iterator<Item = ((Namespace, Name), Global)>,
    ) -> Vec<Candidate<'db>> {
        let own = Some(self.namespace()).filter(|_| self.setting != Setting::Module);
        let wanted = members.filter(|((namespace, name), global)| {
            let is_module = || global.def(self.db).kind(self.db).is_module();
            name.starts_with(char::is_alphabetic) && (Some(*namespace) == own || is_module())
        });
        let candidates = wanted.map(|((_, name), global)| {
            let this = Rc::clone(self);
            Candidate::new(name, move |docs| this.global(global, docs))
        });
        candidates.collect()
    }

    fn global(&self, global: Global, docs: Docs) -> Details {
        let db = self.db;
        let documentation = docs.then(|| documentation(db, global));
        let (kind, ty) = match global.def(db).kind(db) {
            DefKind::Value | DefKind::ValueSpec => {
                let scheme = modules::value_scheme(db, global);
                let ty = Abbreviations::none(db, self.def).of_global(global, &scheme.ty);
                let shown = Scheme { ty, params: Vec::new(), exists: scheme.exists.clone() };
                let details = self.value(&scheme.params, &scheme.ty, shown.display_type(db));
                return Details { documentation, ..details };
            }
            DefKind::ModuleType => (CompletionKind::ModuleType, "module type".into()),
            kind if kind.is_module() => (CompletionKind::Module, "module".into()),
            _ => (CompletionKind::Type, modules::display_spec(db, global, global.name(db))),
        };
        Details { kind, ty, documentation, ..Details::default() }
    }

    fn local(self: &Rc<Self>, name: Name, id: BindingId) -> Candidate<'db> {
        let this = Rc::clone(self);
        Candidate::new(name, move |_| match &this.checked {
            Some(checked) if !matches!(checked.body[id].kind, BindingKind::Type(_)) => {
                let (params, ty) = match checked.inference.local_function(id) {
                    Some(scheme) => (&scheme.params[..], &scheme.ty),
                    None => (&[][..], checked.inference.binding(id)),
                };
                this.value(params, ty, checked.names.of_local(id, ty).display(this.db))
            }
            _ => Details { kind: CompletionKind::Type, ..Details::default() },
        })
    }

    pub(super) fn value(&self, params: &[Param], ty: &Ty, shown: String) -> Details {
        let is_function = matches!(ty, Ty::Function(_));
        Details {
            kind: if is_function { CompletionKind::Function } else { CompletionKind::Variable },
            ty: if *ty == Ty::Error { String::new() } else { shown },
            fit: fit(params, ty, self.expected.as_ref()),
            ..Details::default()
        }
    }
}
