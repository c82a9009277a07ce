//! Whether a module has a module type.
//!
//! The module type is put on the module transparently, so that each abstract type of the specs
//! becomes the module's own. What is left is to compare the two, member by member.

use itertools::Itertools;

use super::evaluate::{Evaluator, Lazy};
use super::{
    Env, Global, Lookup, Module, member, module_of, module_type_of, type_definition, value_scheme,
};
use crate::Db;
use crate::futhark::hir::{self, DefId, DefKind, Item, Liftedness, Name, Namespace, Viewpoint};
use crate::futhark::infer;
use crate::futhark::ty::{Param, Ty, TypeDef};
use crate::with_stack;

/// How many modules one match may visit. Each line of a module type can double their number.
pub const MODULE_LIMIT: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The member at fault, after the modules that it's in. Empty for the module as a whole.
    pub path: Vec<Name>,
    pub kind: MismatchKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MismatchKind {
    TooManyModules,
    Missing {
        spec: Global,
        module: Module,
    },
    /// One of the two is parametric.
    Parametric {
        is_wanted: bool,
    },
    Differs {
        spec: Global,
        actual: Global,
        how: Difference,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Difference {
    ValueType,
    /// The spec is a constant whose type hides a size.
    HiddenSize,
    TypeDefinition,
    TypeParameters,
    Liftedness,
    /// A size parameter of an abstract type must be readable from its values.
    UnusedSize(Name),
}

/// What is wrong at an ascription or an application.
#[salsa::tracked(returns(deref))]
pub fn mismatches(db: &dyn Db, site: DefId) -> Vec<Mismatch> {
    if is_fitting_application(db, site) == Some(true) {
        return Vec::new();
    }
    let matcher = Matcher::run(db, site, true);
    if matcher.visited > MODULE_LIMIT {
        return vec![Mismatch { path: Vec::new(), kind: MismatchKind::TooManyModules }];
    }
    // The type of a value is likely to be wrong only because a type in it is.
    let mut found: Vec<_> = matcher.found.into_iter().unique_by(|it| it.path.clone()).collect();
    if found.iter().any(|mismatch| mismatch.concerns_type(db)) {
        found.retain(|it| {
            !matches!(it.kind, MismatchKind::Differs { how: Difference::ValueType, .. })
        });
    }
    found
}

/// Many applications give the same module to the same module type, as `f64` to `real`.
fn is_fitting_application(db: &dyn Db, site: DefId) -> Option<bool> {
    let module = |def| module_of(db, Global::of(db, def));
    let Item::Apply { function, argument } = *hir::item(db, site) else { return None };
    let Module::Function(abstraction, Env::ROOT) = module(function) else { return None };
    let Item::Abstraction { parameter, .. } = *hir::item(db, abstraction) else { return None };
    let wanted = module_type_of(db, Global::of(db, parameter)).as_ref()?.unrefined()?;
    let is_signature = wanted.def(db).kind(db) == DefKind::Signature;
    is_signature.then(|| has_type(db, module(argument), wanted))
}

#[salsa::tracked(returns(copy))]
fn has_type(db: &dyn Db, module: Module, module_type: Global) -> bool {
    let mut matcher = Matcher::new(db, module_type, true);
    matcher.ascription(module, module_type);
    matcher.found.is_empty() && matcher.visited <= MODULE_LIMIT
}

/// Each spec at an ascription or an application, with the member that answers to it.
#[salsa::tracked(returns(deref))]
pub fn implementations(db: &dyn Db, site: DefId) -> Vec<(DefId, DefId)> {
    answers(db, site).into_iter().map(|(spec, member)| (spec, member.def(db))).collect()
}

/// Likewise, with the instance that each member is of.
pub fn answers(db: &dyn Db, site: DefId) -> Vec<(DefId, Global)> {
    Matcher::run(db, site, false).pairs
}

/// Whether `given` takes every argument that `wanted` does.
pub fn accepts_parameters(given: &TypeDef, wanted: &TypeDef) -> bool {
    let mentions = |var| given.scheme.ty.any(&mut |ty| matches!(ty, Ty::Param(it, _) if it == var));
    let ignores = |var| !given.is_abstract && !mentions(var);
    let (given, wanted) = (&given.scheme.params, &wanted.scheme.params);
    given.len() == wanted.len()
        && given.iter().zip(wanted).all(|pair| match pair {
            (Param::Size(_), Param::Size(_)) => true,
            (Param::Type(var, given), Param::Type(_, wanted)) => given >= wanted || ignores(var),
            _ => false,
        })
}

impl Mismatch {
    fn concerns_type(&self, db: &dyn Db) -> bool {
        match self.kind {
            MismatchKind::Missing { spec, .. } | MismatchKind::Differs { spec, .. } => {
                !spec.def(db).kind(db).is_value()
            }
            MismatchKind::Parametric { .. } | MismatchKind::TooManyModules => true,
        }
    }
}

/// Whether a parametric module can be applied to this argument at `site`.
pub(super) fn accepts(db: &dyn Db, site: Global, function: Module, argument: Module) -> bool {
    let mut matcher = Matcher::new(db, site, true);
    matcher.argument(function, argument);
    matcher.found.is_empty() && matcher.visited <= MODULE_LIMIT
}

struct Matcher<'db> {
    db: &'db dyn Db,
    site: Global,
    path: Vec<Name>,
    found: Vec<Mismatch>,
    visited: usize,
    /// Pairing members with their specs needs no types.
    compares_types: bool,
    pairs: Vec<(DefId, Global)>,
}

impl<'db> Matcher<'db> {
    fn new(db: &'db dyn Db, site: Global, compares_types: bool) -> Self {
        let (path, found, pairs) = (Vec::new(), Vec::new(), Vec::new());
        Self { db, site, path, found, visited: 0, compares_types, pairs }
    }

    fn run(db: &'db dyn Db, site: DefId, compares_types: bool) -> Self {
        let mut matcher = Self::new(db, Global::of(db, site), compares_types);
        let module = |def| module_of(db, Global::of(db, def));
        match *hir::item(db, site) {
            Item::Ascribe { module: inner, module_type } => {
                matcher.ascription(module(inner), Global::of(db, module_type))
            }
            Item::Apply { function, argument } => {
                matcher.argument(module(function), module(argument))
            }
            _ => {}
        }
        matcher
    }

    fn ascription(&mut self, module: Module, module_type: Global) {
        if let Some(module_type) = module_type_of(self.db, module_type) {
            self.modules(module, module_type.instance(self.db, self.site, Some(module)));
        }
    }

    fn argument(&mut self, function: Module, argument: Module) {
        if let Some((parameter, _)) =
            Evaluator::new(self.db, self.site).enter(function, Some(Lazy::Known(argument)))
        {
            self.modules(argument, module_of(self.db, parameter));
        }
    }

    fn modules(&mut self, actual: Module, wanted: Module) {
        if actual == Module::Error || wanted == Module::Error || !self.may_visit() {
            return;
        }
        with_stack(|| match (actual.abstraction(self.db), wanted.abstraction(self.db)) {
            (None, None) => self.structures(actual, wanted),
            (Some(_), Some(_)) => self.functions(actual, wanted),
            (_, wanted) => self.report(MismatchKind::Parametric { is_wanted: wanted.is_some() }),
        });
    }

    /// Applies `actual` to an unknown module of the type that `wanted` takes.
    fn functions(&mut self, actual: Module, wanted: Module) {
        let mut evaluator = Evaluator::new(self.db, self.site);
        let Some((parameter, result)) = evaluator.enter(wanted, None) else { return };
        let argument = module_of(self.db, parameter);
        self.argument(actual, argument);
        self.ascription(evaluator.apply(actual, Lazy::Known(argument)), result);
    }

    /// Every spec counts, even one that a later `include` shadows.
    fn structures(&mut self, module: Module, wanted: Module) {
        let db = self.db;
        let Some((block, env)) = wanted.block(db) else { return };
        for def in hir::block(db, block).into_iter().flat_map(|it| it.visible(Viewpoint::End)) {
            let spec = Global::within(db, def, env);
            match def.kind(db).namespace() {
                Some(_) if def.name(db).is_empty() => {}
                Some(namespace) => self.member(module, namespace, spec),
                None if self.may_visit() => {
                    with_stack(|| self.structures(module, module_of(db, spec)))
                }
                None => {}
            }
        }
    }

    fn member(&mut self, module: Module, namespace: Namespace, spec: Global) {
        let db = self.db;
        let is_module = |global: Global| global.def(db).kind(db).is_module();
        self.path.push(spec.name(db).clone());
        match member(db, module, namespace, spec.name(db).clone()) {
            Lookup::Unknowable => {}
            Lookup::Found(actual) if is_module(actual) && is_module(spec) => {
                self.pairs.push((spec.def(db), actual));
                self.modules(module_of(db, actual), module_of(db, spec));
            }
            Lookup::Found(actual) if !is_module(actual) && !is_module(spec) => {
                self.pairs.push((spec.def(db), actual));
                let compare =
                    if namespace == Namespace::Type { compare_types } else { compare_values };
                if self.compares_types
                    && let Some(how) = compare(db, actual, spec)
                {
                    self.report(MismatchKind::Differs { spec, actual, how });
                }
            }
            _ => self.report(MismatchKind::Missing { spec, module }),
        }
        self.path.pop();
    }

    fn may_visit(&mut self) -> bool {
        self.visited += 1;
        self.visited <= MODULE_LIMIT
    }

    fn report(&mut self, kind: MismatchKind) {
        self.found.push(Mismatch { path: self.path.clone(), kind });
    }
}

fn compare_values(db: &dyn Db, actual: Global, spec: Global) -> Option<Difference> {
    let wanted = value_scheme(db, spec);
    if wanted.exists.len() > infer::signature(db, spec.def(db)).exists.len() {
        return Some(Difference::HiddenSize);
    }
    (!infer::instance_of(value_scheme(db, actual), wanted)).then_some(Difference::ValueType)
}

fn compare_types(db: &dyn Db, actual: Global, spec: Global) -> Option<Difference> {
    let (declared, given) = (infer::type_definition(db, spec.def(db)), type_definition(db, actual));
    if !accepts_parameters(given, declared) {
        return Some(Difference::TypeParameters);
    }
    let expanded = |name: Global| type_definition(db, name).expanded(name.canonical(db));
    let is_refined = spec.canonical(db).def(db).kind(db) == DefKind::Refinement
        && spec.canonical(db) != actual.canonical(db);
    if !declared.is_abstract || is_refined {
        return (!infer::same_definition(&expanded(actual), &expanded(spec)))
            .then_some(Difference::TypeDefinition);
    }
    let hides_sizes =
        declared.liftedness == Liftedness::Unlifted && !given.scheme.exists.is_empty();
    if given.liftedness > declared.liftedness || hides_sizes {
        return Some(Difference::Liftedness);
    }
    let scheme = expanded(actual).scheme;
    scheme.params.iter().find_map(|param| match param {
        Param::Size(var) if !scheme.ty.witnesses(var) && !scheme.ty.has_error() => {
            Some(Difference::UnusedSize(var.name.clone()))
        }
        _ => None,
    })
}
