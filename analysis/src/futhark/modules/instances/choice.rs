//! Chooses the instance of a parametric module in which to evaluate the code inside it.

use itertools::Itertools;

use crate::focus::{Applied, ChosenBy, Instance, InstanceSources};
use crate::futhark::hir::{self, DefId, DefKind, Item, Name};
use crate::futhark::modules::evaluate::{Evaluator, Lazy};
use crate::futhark::modules::{Env, Global, Module, matching, module_of};
use crate::futhark::names;
use crate::{Db, File, Language};

/// For a parameter that nothing else decides, in this order.
const DEFAULTS: [&str; 2] = ["f64", "i64"];

/// Through how many other parametric modules an application is followed.
const MOST_INDIRECT: usize = 6;

/// The first instance that its own file makes of a definition inside a parametric module.
pub fn first_instance(db: &dyn Db, def: DefId) -> Option<Env> {
    application(db, def, &|_| Vec::new(), MOST_INDIRECT).map(|(_, env)| env)
}

impl InstanceSources<'_> {
    pub(crate) fn choose(&self, db: &dyn Db, def: DefId) -> Result<Applied, String> {
        let chooser = Chooser::new(db, def);
        let applied = |env, text, chosen_by| Applied {
            instance: Instance(env),
            name: chooser.parameters.last().map(|it| it.1.to_string()).unwrap_or_default(),
            text,
            file: def.file(db),
            chosen_by,
        };
        let keys = chooser.parameters.iter().map(|(_, name)| name).chain([&chooser.module]);
        let named = keys.filter_map(|key| (self.named)(key)).collect_vec();
        if !named.is_empty() {
            let application = named.iter().find_map(|path| {
                Some((instance_in(db, def, chooser.resolve(path)?)?, path.trim().to_owned()))
            });
            let (env, text) = application.map_or_else(|| chooser.apply(self.named), Ok)?;
            return Ok(applied(env, text, ChosenBy::Binding));
        }
        if let Some(Instance(env)) = self.example {
            let text = Global::within(db, def, env).qualified_name(db);
            let module = text.rsplit_once('.').map_or(&*chooser.module, |(module, _)| module);
            return Ok(applied(env, module.into(), ChosenBy::Comment));
        }
        match application(db, def, self.mentioning, MOST_INDIRECT) {
            Some((module, env)) => Ok(Applied {
                file: module.file(db),
                ..applied(env, written(db, module), ChosenBy::Workspace)
            }),
            None => {
                chooser.apply(&|_| None).map(|(env, text)| applied(env, text, ChosenBy::Default))
            }
        }
    }
}

/// The first application that makes an instance of `def`, in its own file or in those that mention its
/// module. One inside another parametric module counts if that is applied in turn.
fn application(
    db: &dyn Db,
    def: DefId,
    mentioning: &dyn Fn(&str) -> Vec<File>,
    indirections: usize,
) -> Option<(DefId, Env)> {
    let others = std::iter::once_with(|| mentioning(&module_name(db, def))).flatten();
    std::iter::once(def.file(db)).chain(others).unique().find_map(|file| {
        let items = hir::item_tree(db, file).items.iter();
        let sites = items.filter(|(_, item)| matches!(***item, Item::Apply { .. })).map(|it| *it.0);
        let sites =
            sites.sorted_by_key(|site| (site.is_parametric(db), site.span(db).range.start()));
        let mut sites =
            sites.filter_map(|site| Some((site, instance_in(db, def, Global::of(db, site))?)));
        sites.find_map(|(site, env)| {
            if !site.is_parametric(db) {
                return Some((site, env));
            }
            let (outermost, outer) =
                application(db, site, mentioning, indirections.checked_sub(1)?)?;
            Some((outermost, instance_in(db, def, Global::within(db, site, outer))?))
        })
    })
}

/// The name of the innermost parametric module around a definition.
fn module_name(db: &dyn Db, def: DefId) -> Name {
    let mut outside = def.ancestors(db).skip_while(|it| it.kind(db) != DefKind::Abstraction);
    let module = outside.find(|it| it.kind(db) == DefKind::Module);
    module.map(|it| it.name(db).clone()).unwrap_or_default()
}

fn instance_in(db: &dyn Db, def: DefId, module: Global) -> Option<Env> {
    let Module::Structure(_, env) = module_of(db, module).unsealed(db) else { return None };
    Some(Global::within(db, def, env).env(db)).filter(|&env| env != Env::ROOT)
}

/// The start of an application's source, on one line.
fn written(db: &dyn Db, site: DefId) -> String {
    const WORDS: usize = 8;
    let mut words = site.file(db).text(db)[site.span(db).range].split_whitespace();
    let start = words.by_ref().take(WORDS).join(" ");
    if words.next().is_some() { start + " …" } else { start }
}

struct Chooser<'db> {
    db: &'db dyn Db,
    def: DefId,
    /// The name of the innermost parametric module.
    module: Name,
    /// Each abstraction around the definition and its parameter's name, outermost first.
    parameters: Vec<(DefId, Name)>,
}

impl<'db> Chooser<'db> {
    fn new(db: &'db dyn Db, def: DefId) -> Self {
        let parameter = |outer: DefId| match hir::item(db, outer) {
            Item::Abstraction { parameter, .. } => Some((outer, parameter.name(db).clone())),
            _ => None,
        };
        let mut parameters = def.ancestors(db).filter_map(parameter).collect_vec();
        parameters.reverse();
        Self { db, def, module: module_name(db, def), parameters }
    }

    /// A module as the end of the file sees it.
    fn resolve(&self, path: &str) -> Option<Global> {
        let (db, file) = (self.db, self.def.file(self.db));
        let nowhere = db.scratch_file(file.path(db), Language::Futhark, "");
        let path = path.trim().split('.').map(Name::from).collect_vec();
        names::resolve_module(db, hir::expression(db, nowhere, Some(file)), &path).ok()
    }

    /// Gives each parameter the module that is named for it, or else the first default that fits.
    fn apply(&self, named: &dyn Fn(&str) -> Option<String>) -> Result<(Env, String), String> {
        let (db, module) = (self.db, &self.module);
        let (mut env, mut text) = (Env::ROOT, module.to_string());
        for (abstraction, name) in &self.parameters {
            let (site, function) =
                (Global::of(db, *abstraction), Module::Function(*abstraction, env));
            let fitting = |path: &str| {
                let argument = self.resolve(path)?;
                matching::accepts(db, site, function, module_of(db, argument))
                    .then(|| (path.trim().to_owned(), argument))
            };
            let (path, argument) = match named(name).or_else(|| named(module)) {
                Some(path) if self.resolve(&path).is_none() => {
                    Err(format!("`{name}` needs the name of a module, and `{path}` is none"))
                }
                Some(path) => fitting(&path)
                    .ok_or_else(|| format!("`{path}` doesn't have the module type of `{name}`")),
                None => DEFAULTS.into_iter().find_map(fitting).ok_or_else(|| {
                    format!(
                        "nothing in the workspace applies `{module}`, and neither `f64` nor `i64` \
                         fits its parameter: apply it somewhere, or bind `{name}` to a module"
                    )
                }),
            }?;
            let entered = Evaluator::new(db, site).enter(function, Some(Lazy::Of(argument)));
            env = entered.expect("it is an abstraction").1.env(db);
            text = format!("{text} {path}");
        }
        Ok((env, text))
    }
}
