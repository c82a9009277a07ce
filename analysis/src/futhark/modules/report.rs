//! Messages about module expressions and module types.

use itertools::Itertools;
use syntax::SyntaxError;

use super::matching::{
    Difference, MODULE_LIMIT, Mismatch, MismatchKind, accepts_parameters, mismatches,
};
use super::refine::abstract_target;
use super::{
    Global, Lookup, Module, member, members, module_of, module_type_of, type_definition,
    value_scheme,
};
use crate::futhark::hir::{self, DefId, DefKind, Item, Liftedness, Name, Namespace};
use crate::futhark::{infer, names};
use crate::{Db, Diagnostic, Span};

/// What is wrong with one item, apart from its body and the names in it.
pub fn diagnostics(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    match hir::item(db, def) {
        Item::Binding(expr) if matches!(def.kind(db), DefKind::Open | DefKind::Include) => {
            opened_function(db, def, *expr).into_iter().collect()
        }
        Item::Refine { module_type, path } => {
            refinement(db, def, *module_type, path).into_iter().collect()
        }
        Item::Apply { function, argument } => match applied_structure(db, *function) {
            Some(diagnostic) => vec![diagnostic],
            None => mismatch_messages(db, def, *argument),
        },
        Item::Ascribe { module_type, .. } => mismatch_messages(db, def, *module_type),
        _ => Vec::new(),
    }
}

/// A value or a type as a module type would specify it.
pub fn display_spec(db: &dyn Db, global: Global, name: &str) -> String {
    let kind = global.def(db).kind(db);
    if kind.is_value() {
        return format!("val {}", value_scheme(db, global).display(db, name));
    }
    if kind.is_module() {
        return format!("module {name}");
    }
    if kind == DefKind::ModuleType {
        return format!("module type {name}");
    }
    let definition = type_definition(db, global);
    let head =
        format!("{} {name}{}", keyword(definition.liftedness), definition.scheme.display_params());
    if definition.is_abstract {
        head
    } else {
        format!("{head} = {}", definition.scheme.display_type(db))
    }
}

fn keyword(liftedness: Liftedness) -> &'static str {
    match liftedness {
        Liftedness::Unlifted => "type",
        Liftedness::SizeLifted => "type~",
        Liftedness::Lifted => "type^",
    }
}

fn opened_function(db: &dyn Db, def: DefId, expr: DefId) -> Option<Diagnostic> {
    module_of(db, Global::of(db, def)).abstraction(db)?;
    let message = match def.kind(db) {
        DefKind::Open => "a parametric module can't be opened until it's applied",
        _ => "the type of a parametric module can't be included",
    };
    Some(Diagnostic::error("module-is-parametric", expr.span(db), message))
}

fn applied_structure(db: &dyn Db, function: DefId) -> Option<Diagnostic> {
    let module = module_of(db, Global::of(db, function));
    (module != Module::Error && module.abstraction(db).is_none()).then(|| {
        Diagnostic::error(
            "module-not-parametric",
            function.span(db),
            "this module takes no further argument",
        )
    })
}

fn refinement(db: &dyn Db, def: DefId, module_type: DefId, path: &[Name]) -> Option<Diagnostic> {
    let site = Global::of(db, def);
    let module_type = module_type_of(db, Global::of(db, module_type)).as_ref()?;
    let name = path.join(".");
    let error = |message| Diagnostic::error("bad-refinement", def.span(db), message);
    let spec = match module_type.spec(db, site, Namespace::Type, path) {
        Ok(spec) => spec,
        Err(names::PathError::Silent) => return None,
        Err(_) => return Some(error(format!("the module type has no type `{name}` to refine"))),
    };
    let target = abstract_target(db, site, spec).map(|(target, _)| target);
    let declared = type_definition(db, target.unwrap_or(spec));
    let message = if target.is_none() {
        format!("`{name}` can't be refined, for it isn't abstract")
    } else if !accepts_parameters(infer::type_definition(db, def), declared) {
        format!("a refinement of `{name}` must have the parameters that its spec has")
    } else {
        return None;
    };
    let related = format!("it is `{}`", display_spec(db, spec, &name));
    Some(error(message).with_related(spec.canonical(db).def(db).name_span(db), related))
}

fn mismatch_messages(db: &dyn Db, site: DefId, blamed: DefId) -> Vec<Diagnostic> {
    if mismatches(db, site).is_empty() {
        return Vec::new();
    }
    let span = blamed.span(db);
    let (missing, others): (Vec<_>, Vec<_>) =
        mismatches(db, site).iter().partition(|it| matches!(it.kind, MismatchKind::Missing { .. }));
    let others = others.into_iter().filter_map(|mismatch| {
        let name = mismatch.path.join(".");
        match &mismatch.kind {
            MismatchKind::Missing { .. } => None,
            MismatchKind::TooManyModules => {
                let message = format!("this module type holds more than {MODULE_LIMIT} modules");
                Some(Diagnostic::error(SyntaxError::TOO_DEEP, span, message))
            }
            MismatchKind::Parametric { is_wanted } => Some(parametric(span, &name, *is_wanted)),
            MismatchKind::Differs { spec, actual, how } => {
                Some(difference(db, span, &name, *spec, *actual, how))
            }
        }
    });
    missing_members(db, span, &missing).into_iter().chain(others).collect()
}

/// One message for all, since a module that is being written lacks many.
fn missing_members(db: &dyn Db, span: Span, missing: &[&Mismatch]) -> Option<Diagnostic> {
    const SHOWN: usize = 5;
    let mut names =
        missing.iter().take(SHOWN).map(|it| format!("`{}`", it.path.join("."))).join(", ");
    if missing.len() > SHOWN {
        names += &format!(" and {} more", missing.len() - SHOWN);
    }
    let message = format!("the module lacks {names}, which its module type requires");
    let mut diagnostic = Diagnostic::error("missing-member", span, message);
    for mismatch in missing.iter().take(SHOWN) {
        let MismatchKind::Missing { spec, module } = mismatch.kind else { continue };
        let (def, name) = (spec.def(db), spec.name(db));
        diagnostic = diagnostic.with_related(def.name_span(db), "required here");
        let namespace = def.kind(db).namespace()?;
        let defined = members(db, module);
        let candidates = defined.keys().filter(|(it, _)| *it == namespace).map(|(_, name)| name);
        if let Some(near) = names::nearest(name, candidates)
            && let Lookup::Found(near) = member(db, module, namespace, near.clone())
        {
            diagnostic = diagnostic.with_related(
                near.def(db).name_span(db),
                format!("was this meant to be `{name}`?"),
            );
        }
    }
    (!missing.is_empty()).then_some(diagnostic)
}

fn parametric(span: Span, name: &str, is_wanted: bool) -> Diagnostic {
    let subject = if name.is_empty() { "the module".to_owned() } else { format!("`{name}`") };
    let message = match is_wanted {
        true => format!("{subject} should be parametric, but takes no argument"),
        false => format!("{subject} is parametric, where a plain module is needed"),
    };
    Diagnostic::error("module-mismatch", span, message)
}

fn difference(
    db: &dyn Db,
    span: Span,
    name: &str,
    spec: Global,
    actual: Global,
    how: &Difference,
) -> Diagnostic {
    let found = display_spec(db, actual, name);
    // An abstract spec has already become the type that it's compared with, so show it as written.
    let written = || display_spec(db, Global::of(db, spec.def(db)), name);
    let (message, wanted, hint) = match how {
        Difference::ValueType => (
            format!("`{name}` doesn't have the type that its spec requires"),
            display_spec(db, spec, name),
            None,
        ),
        Difference::TypeDefinition => (
            format!("`{name}` isn't the type that its spec requires"),
            display_spec(db, spec, name),
            None,
        ),
        Difference::HiddenSize => (
            format!("the type of the constant `{name}` would hide a size"),
            written(),
            Some(format!("make `{name}` a function of `()`")),
        ),
        Difference::TypeParameters => {
            (format!("`{name}` doesn't have the parameters of its spec"), written(), None)
        }
        Difference::Liftedness => {
            let needed =
                keyword(type_definition(db, actual).liftedness.max(Liftedness::SizeLifted));
            let message = format!("`{name}` is more lifted than its spec allows");
            (message, written(), Some(format!("write the spec with `{needed}`")))
        }
        Difference::UnusedSize(size) => (
            format!("`{name}` can't be abstract, for `{size}` is the size of no array in it"),
            written(),
            Some(format!("add a field such as `[0][{size}]()`, which carries the size at no cost")),
        ),
    };
    let mut diagnostic = Diagnostic::error("module-mismatch", span, message)
        .with_related(spec.def(db).name_span(db), format!("expected `{wanted}`"))
        .with_related(actual.def(db).name_span(db), format!("found `{found}`"));
    diagnostic.hints.extend(hint);
    diagnostic
}
