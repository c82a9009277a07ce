//! The local scopes of a body, and what its names mean in them.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use syntax::TextSize;
use syntax::futhark::SyntaxToken;

use super::*;
use crate::futhark::modules::{self, Global, Lookup, Module};
use crate::futhark::names::{self, PathError};

#[derive(Default)]
pub(super) struct Scopes {
    /// The bindings in scope, with the offset from which each has been.
    active: Vec<(BindingId, TextSize)>,
    by_name: FxHashMap<(Namespace, Name), Vec<BindingId>>,
    /// Each local open, with the first binding that is made inside it.
    opens: Vec<(Module, BindingId)>,
    /// What each name that has been looked up means outside the body.
    outside: RefCell<FxHashMap<(Namespace, Name), Lookup>>,
    offset: TextSize,
    pub sees_itself: bool,
}

/// What a name means: `Err` holds a lookup that found nothing.
type Meaning = Result<Target, Lookup>;

impl Scopes {
    pub fn reach(&mut self, offset: TextSize) {
        self.offset = self.offset.max(offset);
    }

    fn innermost(&self, namespace: Namespace, name: &Name) -> Option<BindingId> {
        self.by_name.get(&(namespace, name.clone()))?.last().copied()
    }
}

impl Binding {
    pub fn namespace(&self) -> Namespace {
        match self.kind {
            BindingKind::Type(_) => Namespace::Type,
            _ => Namespace::Term,
        }
    }
}

impl Builder<'_> {
    /// What `build` binds stays in scope to the end of `range`.
    pub(super) fn scoped<T>(&mut self, range: TextRange, build: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.scopes.active.len();
        let result = build(self);
        for (id, start) in self.scopes.active.split_off(depth) {
            let key = (self.bindings[id].namespace(), self.bindings[id].name.clone());
            self.scopes.by_name.entry(key).or_default().pop();
            self.source.scopes.insert(id, TextRange::new(start.min(range.end()), range.end()));
        }
        result
    }

    /// Starts a group: bindings from this one on may not shadow each other.
    pub(super) fn next_binding(&self) -> BindingId {
        BindingId::from_raw((self.bindings.len() as u32).into())
    }

    pub(super) fn bind(
        &mut self,
        name: &SyntaxToken,
        kind: BindingKind,
        group: BindingId,
    ) -> BindingId {
        let id = self.declare(name, kind);
        self.activate(id, group);
        id
    }

    /// A binding that isn't in scope yet.
    pub(super) fn declare(&mut self, name: &SyntaxToken, kind: BindingKind) -> BindingId {
        let id = self.bindings.alloc(Binding { name: name.text().into(), kind });
        self.source.bindings.insert(id, name.text_range());
        id
    }

    pub(super) fn activate(&mut self, id: BindingId, group: BindingId) {
        let (namespace, name) = (self.bindings[id].namespace(), self.bindings[id].name.clone());
        let range = self.source.bindings[id];
        if let Some(first) = self.scopes.innermost(namespace, &name).filter(|&first| first >= group)
        {
            self.fault(
                range,
                Fault::Duplicate { what: "name", first: self.source.bindings[first] },
            );
        }
        self.scopes.reach(range.end());
        self.scopes.active.push((id, self.scopes.offset));
        self.scopes.by_name.entry((namespace, name)).or_default().push(id);
    }

    /// `module.(body)`
    pub(super) fn local_open(&mut self, open: &ast::OpenExpr) -> ExprId {
        let path = segments(open.module());
        let module = match self.resolve(&path, Namespace::Term) {
            Some((Target::Global(global), [])) if self.is_module(global) => {
                modules::module_of(self.db, global)
            }
            Some((_, rest)) => {
                self.not_a_module(&path, rest);
                Module::Error
            }
            None => Module::Error,
        };
        self.scopes.opens.push((module, self.next_binding()));
        let body = self.expr_or_missing(open.body(), open.syntax());
        self.scopes.opens.pop();
        body
    }

    /// A value, after any modules that it's in and before any fields of it.
    pub(super) fn value(&mut self, path: &[SyntaxToken], around: &SyntaxNode) -> ExprId {
        let (expr, fields) = self.value_and_fields(path);
        let Some(first) = path.first() else { return self.add_expr(expr, end_of(around)) };
        let up_to = |token: &SyntaxToken| first.text_range().cover(token.text_range());
        let mut id = self.add_expr(expr, up_to(&path[path.len() - fields.len() - 1]));
        for field in fields {
            id = self.add_expr(Expr::Field { record: id, name: field.text().into() }, up_to(field));
        }
        id
    }

    pub(super) fn operator(
        &mut self,
        operator: Option<ast::Operator>,
        around: &SyntaxNode,
    ) -> ExprId {
        let Some(operator) = operator else { return self.add_expr(Expr::Missing, end_of(around)) };
        let path = segments(operator.name());
        let (mut expr, fields) = self.value_and_fields(&path);
        if !fields.is_empty() {
            self.not_a_module(&path, fields);
            expr = Expr::Missing;
        }
        self.add_expr(expr, operator.syntax().text_range())
    }

    pub(super) fn type_name(&mut self, name: Option<ast::QualName>) -> Option<TypeName> {
        let path = segments(name);
        if let Some(prim) = self.builtin(&path, Namespace::Type, Prim::from_name) {
            return Some(TypeName::Prim(prim));
        }
        match self.resolve(&path, Namespace::Type)? {
            (Target::Local(binding), []) => Some(TypeName::Param(binding)),
            (Target::Global(global), []) => Some(TypeName::Global(global)),
            (_, rest) => {
                self.not_a_module(&path, rest);
                None
            }
        }
    }

    fn value_and_fields<'p>(&mut self, path: &'p [SyntaxToken]) -> (Expr, &'p [SyntaxToken]) {
        if let Some(operator) = self.builtin(path, Namespace::Term, Operator::from_name) {
            return (Expr::Builtin(operator), &[]);
        }
        let Some((target, fields)) = self.resolve(path, Namespace::Term) else {
            return (Expr::Missing, &[]);
        };
        let name = &path[path.len() - fields.len() - 1];
        let expr = match target {
            Target::Global(global) if self.is_module(global) => {
                self.fault(name.text_range(), Fault::ModuleAsValue);
                return (Expr::Missing, &[]);
            }
            Target::Global(global) => Expr::Global(global),
            Target::Local(binding) => Expr::Local(binding),
        };
        if name.text().starts_with('_') {
            self.fault(name.text_range(), Fault::UnderscoreUse);
        }
        (expr, fields)
    }

    /// A builtin that nothing shadows.
    fn builtin<T>(
        &self,
        path: &[SyntaxToken],
        namespace: Namespace,
        parse: fn(&str) -> Option<T>,
    ) -> Option<T> {
        let [name] = path else { return None };
        parse(name.text()).filter(|_| self.find(namespace, &name.text().into()).is_err())
    }

    /// Follows a path as far as it leads through modules, and gives the rest of it.
    fn resolve<'p>(
        &mut self,
        path: &'p [SyntaxToken],
        last: Namespace,
    ) -> Option<(Target, &'p [SyntaxToken])> {
        let mut module = None;
        for (segment, token) in path.iter().enumerate() {
            let (range, name, rest) =
                (token.text_range(), token.text().into(), &path[segment + 1..]);
            let namespace = if rest.is_empty() { last } else { Namespace::Term };
            let found = match module {
                None => self.find(namespace, &name),
                Some(it) => meaning(modules::member(
                    self.db,
                    modules::module_of(self.db, it),
                    namespace,
                    name,
                )),
            };
            if found == Err(Lookup::Absent) {
                self.fault(range, Fault::Path(PathError::Unknown { segment, namespace, module }));
            }
            let target = found.ok()?;
            self.source.references.push(Reference { range, target });
            self.is_recursive |=
                matches!(target, Target::Global(it) if it.def(self.db) == self.def);
            match target {
                Target::Global(global) if self.is_module(global) && !rest.is_empty() => {
                    module = Some(global)
                }
                _ => return Some((target, rest)),
            }
        }
        None
    }

    fn find(&self, namespace: Namespace, name: &Name) -> Meaning {
        let local = self.scopes.innermost(namespace, name);
        let opens = self.scopes.opens.iter().rev().take_while(|(_, first)| local < Some(*first));
        let opened = Lookup::first(
            opens.map(|(it, _)| modules::member(self.db, *it, namespace, name.clone())),
        );
        if let Some(target) = opened.found().map(Target::Global).or(local.map(Target::Local)) {
            return Ok(target);
        }
        if self.scopes.sees_itself && namespace == Namespace::Term && name == self.def.name(self.db)
        {
            return Ok(Target::Global(Global::of(self.db, self.def)));
        }
        let look = || names::find(self.db, self.def, namespace, name);
        let outside =
            *self.scopes.outside.borrow_mut().entry((namespace, name.clone())).or_insert_with(look);
        meaning(Lookup::first([opened, outside]))
    }

    fn is_module(&self, global: Global) -> bool {
        global.def(self.db).kind(self.db).is_module()
    }

    fn not_a_module(&mut self, path: &[SyntaxToken], rest: &[SyntaxToken]) {
        let segment = path.len() - rest.len() - 1;
        self.fault(path[segment].text_range(), Fault::Path(PathError::NotAModule { segment }));
    }
}

pub(super) fn segments(name: Option<ast::QualName>) -> Vec<SyntaxToken> {
    name.iter().flat_map(ast::QualName::segments).collect()
}

fn meaning(lookup: Lookup) -> Meaning {
    lookup.found().map(Target::Global).ok_or(lookup)
}
