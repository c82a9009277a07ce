//! What hover says about a name or an expression.

use itertools::Itertools;
use syntax::futhark::ast::{self, AstNode};

use super::cursor::{Cursor, Subject};
use super::implementation;
use crate::assist::inert_markdown;
use crate::futhark::hir::{self, BindingId, BindingKind, DefId, DefKind, Expr};
use crate::futhark::infer;
use crate::futhark::modules::{self, Global};
use crate::futhark::ty::{Param, Ty, Var};
use crate::{Db, Description, Shape};

/// How many members of a module are named.
const MEMBERS_SHOWN: usize = 12;

pub fn describe(db: &dyn Db, cursor: &Cursor) -> Option<Description> {
    let inference = || infer::infer(db, cursor.def);
    let typed = |name: Option<&str>, ty: &Ty| {
        let prefix = name.map(|name| format!("{name}: ")).unwrap_or_default();
        (*ty != Ty::Error).then(|| (prefix + &ty.display(db), shape(db, ty)))
    };
    let here = cursor.expr.map(|expr| inference().expr(expr));
    let mut documentation = None;
    let (signature, shape) = match cursor.subject {
        Subject::File(_) => return None,
        Subject::Pat(pat) => typed(None, inference().pat(pat))?,
        Subject::Expr => typed(expr_name(db, cursor).as_deref(), here?)?,
        Subject::Local(binding) => match here {
            Some(ty) => typed(Some(&prefix_form(&hir::body(db, cursor.def)[binding].name)), ty)?,
            None => local(db, cursor.def, binding),
        },
        Subject::Global(global) => {
            documentation = self::documentation(db, global);
            let name = prefix_form(&global.qualified_name(db));
            match here.and_then(|ty| typed(Some(&name), ty)) {
                Some(instance) => {
                    let parts =
                        generic_form(db, global, &name).into_iter().chain(documentation.take());
                    documentation = parts.reduce(|first, second| format!("{first}\n\n{second}"));
                    instance
                }
                None => declaration(db, global, &name),
            }
        }
    };
    Some(Description {
        range: cursor.range,
        signature,
        shape,
        documentation,
        ..Description::default()
    })
}

/// The doc comment of a spec or, failing that, of its implementation.
pub fn documentation(db: &dyn Db, global: Global) -> Option<String> {
    let comment = [global, implementation(db, global)].into_iter().find_map(|global| {
        let node = hir::syntax_node(db, global.def(db))?;
        match ast::Decl::cast(node.clone()) {
            Some(decl) => decl.documentation(),
            None => ast::Spec::cast(node)?.documentation(),
        }
    });
    comment.as_deref().map(inert_markdown)
}

fn expr_name(db: &dyn Db, cursor: &Cursor) -> Option<String> {
    match &hir::body(db, cursor.def)[cursor.expr?] {
        Expr::Builtin(operator) => Some(prefix_form(operator.name())),
        Expr::Field { name, .. } => Some(name.to_string()),
        _ => None,
    }
}

/// A name where it's bound, or a type parameter.
fn local(db: &dyn Db, def: DefId, binding: BindingId) -> (String, Option<Shape>) {
    let (body, inference) = (hir::body(db, def), infer::infer(db, def));
    let name = prefix_form(&body[binding].name);
    if let BindingKind::Type(liftedness) = body[binding].kind {
        return (Param::Type(Var::local(body, binding), liftedness).display(), None);
    }
    match (inference.local_function(binding), inference.binding(binding)) {
        (Some(scheme), _) => (scheme.display(db, &name), None),
        (None, ty) => (format!("{name}: {}", ty.display(db)), shape(db, ty)),
    }
}

fn declaration(db: &dyn Db, global: Global, name: &str) -> (String, Option<Shape>) {
    let kind = global.def(db).kind(db);
    if kind.is_value() {
        let scheme = modules::value_scheme(db, global);
        return (scheme.display(db, name), shape(db, &scheme.ty));
    }
    let head = modules::display_spec(db, global, name);
    let module = match kind {
        DefKind::ModuleType => {
            modules::module_type_of(db, global).as_ref().map(|it| it.instance(db, global, None))
        }
        _ if kind.is_module() => Some(modules::module_of(db, global)),
        _ => return (head, shape(db, &modules::type_definition(db, global).scheme.ty)),
    };
    (head + &module.map(|module| summary(db, module)).unwrap_or_default(), None)
}

/// A module's first few members.
fn summary(db: &dyn Db, module: modules::Module) -> String {
    let members = modules::members(db, module);
    if members.is_empty() {
        return String::new();
    }
    let shown = members.iter().take(MEMBERS_SHOWN);
    let shown =
        shown.map(|((_, name), member)| modules::display_spec(db, *member, &prefix_form(name)));
    let rest = (members.len() > MEMBERS_SHOWN)
        .then(|| format!("-- and {} more", members.len() - MEMBERS_SHOWN));
    format!(" : {{\n  {}\n}}", shown.chain(rest).join("\n  "))
}

/// The scheme that a use instantiates, unless there is nothing to instantiate.
fn generic_form(db: &dyn Db, global: Global, name: &str) -> Option<String> {
    let scheme = modules::value_scheme(db, global);
    (!scheme.params.is_empty())
        .then(|| format!("```futhark\nval {}\n```", scheme.display(db, name)))
}

fn shape(db: &dyn Db, ty: &Ty) -> Option<Shape> {
    let extents: Vec<String> = ty.shape().0.into_iter().map(|size| size.display(db)).collect();
    (!extents.is_empty()).then_some(Shape { extents, rest: None })
}

/// An operator goes in parentheses.
fn prefix_form(name: &str) -> String {
    match name.ends_with(|last: char| last.is_alphanumeric() || "_'".contains(last)) {
        true => name.to_owned(),
        false => format!("({name})"),
    }
}
