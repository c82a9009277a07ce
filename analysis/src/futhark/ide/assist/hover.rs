//! What hover says about a name or an expression.

use itertools::Itertools;
use syntax::futhark::ast::{self, AstNode};

use super::calls::{declared, size_of};
use super::cursor::{Cursor, Subject};
use super::flow::shape;
use super::implementation;
use super::place::Checked;
use crate::assist::{Measured, inert_markdown};
use crate::futhark::hir::{
    self, BindingId, BindingKind, DefId, DefKind, Expr, ExprId, Item, Parent,
};
use crate::futhark::modules::{self, Env, Global, Module};
use crate::futhark::ty::{Abbreviations, Arg, Head, Param, Scheme, Ty, Var};
use crate::{Db, Description, TextRange};

/// How many members of a module are named.
const MEMBERS_SHOWN: usize = 150;

pub fn describe(db: &dyn Db, cursor: &Cursor) -> Option<Description> {
    let checked = || Checked::new(db, cursor.def);
    let description = match (cursor.subject, cursor.expr) {
        (Subject::File(file), _) => {
            let members = members(db, cursor.def, Module::Structure(Parent::File(file), Env::ROOT));
            let name = file.path(db).file_name().unwrap_or_default().display();
            Description { signature: format!("module {name}{members}"), ..Description::default() }
        }
        (Subject::Global(global), expr) => {
            let instance = expr.and_then(|expr| checked()?.instance(expr));
            let description = instance.unwrap_or_else(|| declaration(db, cursor.def, global));
            let own = (expr.is_none() && global.def(db) == cursor.def).then(checked).flatten();
            let arrays = own.map(|it| it.own_arrays()).unwrap_or_default();
            Description { documentation: documentation(db, global), arrays, ..description }
        }
        (Subject::Local(binding), None) => checked()?.local(binding),
        (Subject::Pat(pat), _) => {
            let checked = checked()?;
            let ty = checked.inference.pat(pat);
            checked.described(None, ty, &checked.names.inferred(ty), cursor.range)?
        }
        (_, expr) => checked()?.instance(expr?)?,
    };
    Some(Description { range: cursor.range, ..description })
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

impl Checked<'_> {
    /// An expression as it's typed here, and a polymorphic name as it's declared too.
    fn instance(&self, expr: ExprId) -> Option<Description> {
        let (db, ty) = (self.db, self.inference.expr(expr));
        let name = match &self.body[expr] {
            Expr::Global(global) => Some(prefix_form(&global.qualified_name(db))),
            Expr::Local(binding) => Some(prefix_form(&self.body[*binding].name)),
            Expr::Builtin(operator) => Some(prefix_form(operator.name())),
            Expr::Field { name, .. } => Some(name.to_string()),
            _ => None,
        };
        let abbreviated = |ty| match self.body[expr] {
            Expr::Global(global) => self.names.of_global(global, ty),
            Expr::Local(binding) => self.names.of_local(binding, ty),
            _ => self.names.inferred(ty),
        };
        let mut description =
            self.described(name.as_deref(), ty, &abbreviated(ty), self.spans.expr(expr).range)?;
        description.flow = self.flow(expr);
        if let Expr::Local(binding) = self.body[expr] {
            description.size = self.size(binding);
        }
        let Some((scheme, name)) = declared(self, expr).zip(name) else { return Some(description) };
        let arguments = self.arguments(expr, scheme);
        let general = Scheme { ty: abbreviated(&scheme.ty), ..scheme.clone() };
        let is_general = !scheme.params.is_empty() || !arguments.is_empty();
        let declared = is_general.then(|| format!("val {}", general.display(db, &name)));
        Some(Description { declared, arguments, ..description })
    }

    /// What stands for each parameter of a scheme here, and for each that its later sizes name.
    fn arguments(&self, name: ExprId, scheme: &Scheme) -> Vec<(String, String)> {
        let args = self.body.exprs.values().find_map(|expr| match expr {
            Expr::Apply { function, args } if *function == name => Some(args),
            _ => None,
        });
        let given =
            scheme.ty.arrows().zip(args.into_iter().flatten()).filter_map(|(arrow, arg)| {
                let var =
                    arrow.name.as_ref().filter(|var| arrow.result.free_sizes().contains(var))?;
                Some((var, Arg::Size(size_of(self, *arg)?)))
            });
        let inferred =
            scheme.params.iter().map(Param::var).zip(self.inference.args(name).iter().cloned());
        let sizes_first = given.chain(inferred).sorted_by_key(|(_, arg)| arg.as_type().is_some());
        let shown = sizes_first.filter_map(|(var, arg)| match arg {
            Arg::Size(size) if *size.head() != Head::Any => Some((var, size.display(self.db))),
            Arg::Type(ty) if ty != Ty::Error => Some((var, self.names.display(&ty))),
            _ => None,
        });
        shown.map(|(var, value)| (var.name.to_string(), value)).collect()
    }

    /// A name where it's bound, or a type parameter.
    fn local(&self, binding: BindingId) -> Description {
        let (db, ty) = (self.db, self.inference.binding(binding));
        let signature = match self.body[binding].kind {
            BindingKind::Type(liftedness) => {
                Param::Type(Var::local(self.body, binding), liftedness).display()
            }
            _ => {
                let mut scheme = self
                    .inference
                    .local_function(binding)
                    .cloned()
                    .unwrap_or(Scheme::plain(ty.clone()));
                scheme.ty = self.names.of_local(binding, &scheme.ty);
                scheme.display(db, &prefix_form(&self.body[binding].name))
            }
        };
        Description {
            signature,
            size: self.size(binding),
            ..self.shaped(ty, self.spans.binding(binding).range)
        }
    }

    fn size(&self, binding: BindingId) -> Measured {
        let at = (*self.inference.binding(binding) == Ty::I64)
            .then(|| self.spans.binding(binding).range);
        Measured { at, lengths: Vec::new() }
    }

    fn described(
        &self,
        name: Option<&str>,
        ty: &Ty,
        abbreviated: &Ty,
        at: TextRange,
    ) -> Option<Description> {
        let signature = name.map(|name| format!("{name}: ")).unwrap_or_default()
            + &abbreviated.display(self.db);
        (*ty != Ty::Error).then(|| Description { signature, ..self.shaped(ty, at) })
    }

    fn shaped(&self, ty: &Ty, at: TextRange) -> Description {
        Description {
            simplified: Some(ty.simplified())
                .filter(|it| it != ty)
                .map(|it| self.names.display(&it)),
            shape: shape(self.db, ty).map(|it| it.of(Some(at))),
            ..Description::default()
        }
    }
}

fn declaration(db: &dyn Db, from: DefId, global: Global) -> Description {
    let (kind, name) = (global.def(db).kind(db), prefix_form(&global.qualified_name(db)));
    let head = || modules::display_spec(db, global, &name);
    let mut simplified = None;
    let (signature, shape) = match kind {
        DefKind::Value | DefKind::ValueSpec => {
            let (names, ty) = (Abbreviations::new(db, from), &modules::value_scheme(db, global).ty);
            simplified = Some(ty.simplified())
                .filter(|it| it != ty)
                .map(|it| names.of_global(global, &it).display(db));
            (value_spec(db, &names, global, &name), shape(db, ty))
        }
        DefKind::ModuleType => {
            let module = modules::module_type_of(db, global)
                .as_ref()
                .map(|it| it.instance(db, global, None));
            (head() + &module.map(|module| members(db, from, module)).unwrap_or_default(), None)
        }
        _ if kind.is_module() => {
            let (parameters, module) = applied_to_its_parameters(db, global);
            (head() + &parameters + &members(db, from, module), None)
        }
        _ => {
            let names = Abbreviations::none(db, from);
            (
                type_spec(db, &names, global, &name),
                shape(db, &modules::type_definition(db, global).scheme.ty),
            )
        }
    };
    Description { signature, simplified, shape, ..Description::default() }
}

fn value_spec(db: &dyn Db, names: &Abbreviations<'_>, value: Global, name: &str) -> String {
    let scheme = modules::value_scheme(db, value);
    Scheme { ty: names.of_global(value, &scheme.ty), ..scheme.clone() }.display(db, name)
}

fn type_spec(db: &dyn Db, names: &Abbreviations<'_>, ty: Global, name: &str) -> String {
    let spec = modules::display_spec(db, ty, name);
    let Some((head, _)) = spec.split_once(" = ") else { return spec };
    let scheme = &modules::type_definition(db, ty).scheme;
    format!(
        "{head} = {}",
        Scheme { ty: names.of_global(ty, &scheme.ty), ..scheme.clone() }.display_type(db)
    )
}

/// The parameters of a module, as they're written, and what it gives once it has them.
fn applied_to_its_parameters(db: &dyn Db, mut module: Global) -> (String, Module) {
    let (def, mut parameters) = (module.def(db), String::new());
    if let (DefKind::Module, &Item::Binding(mut expr)) = (def.kind(db), hir::item(db, def)) {
        while let Item::Abstraction { parameter, body } = *hir::item(db, expr) {
            let written = crate::navigate::text_of(db, parameter.span(db));
            parameters += &format!(" {}", written.split_whitespace().join(" "));
            (expr, module) = (body, Global::of(db, body));
        }
    }
    (parameters, modules::module_of(db, module))
}

/// A module's first members, as a module type.
fn members(db: &dyn Db, from: DefId, module: Module) -> String {
    let (members, names) = (modules::members(db, module), Abbreviations::none(db, from));
    if members.is_empty() {
        return String::new();
    }
    let shown = members.iter().take(MEMBERS_SHOWN).map(|((_, name), &member)| {
        match member.def(db).kind(db).is_value() {
            true => format!("val {}", value_spec(db, &names, member, &prefix_form(name))),
            false => type_spec(db, &names, member, name),
        }
    });
    let rest = (members.len() > MEMBERS_SHOWN)
        .then(|| format!("-- and {} more", members.len() - MEMBERS_SHOWN));
    format!(" : {{\n  {}\n}}", shown.chain(rest).join("\n  "))
}

/// An operator goes in parentheses.
pub fn prefix_form(name: &str) -> String {
    match name.ends_with(|last: char| last.is_alphanumeric() || "_'".contains(last)) {
        true => name.to_owned(),
        false => format!("({name})"),
    }
}
