//! What Futhark 0.25 accepts and 0.27 doesn't, and the messages for code that relies on that.

use std::sync::Arc;

use itertools::Itertools;

use super::problem::{Place, Problem};
use super::{Definition, Inference, run};
use crate::futhark::hir::{self, Body, DefId, Expr, ExprId, Namespace, Operator, Pat, Statement};
use crate::futhark::names;
use crate::futhark::ty::{Abbreviations, Param, Ty, VarId};
use crate::project::{self, FutharkVersion};
use crate::{Db, Diagnostic, Edit, Fix};

/// Each allows all that those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leniency {
    None,
    /// A local function is polymorphic in whatever its body leaves open.
    LocalFunctions,
    /// An abstract type may stand anywhere, even if it's declared `type~` or `type^`.
    AbstractTypes,
    /// A size from outside a loop isn't tied to one that changes in it.
    LoopSizes,
}

/// The last two let arrays have other lengths than their types say, so a definition gets them only if it needs them.
const OF_0_25: [Leniency; 3] =
    [Leniency::LocalFunctions, Leniency::AbstractTypes, Leniency::LoopSizes];

pub(super) fn infer(at: Definition<'_>) -> Inference {
    match at.def.version(at.db) {
        FutharkVersion::V0_25 => least_lenient(at, OF_0_25),
        FutharkVersion::V0_27 => run(at, None),
    }
}

/// The first outcome with the fewest errors.
fn least_lenient(at: Definition<'_>, [first, rest @ ..]: [Leniency; 3]) -> Inference {
    let attempt = |leniency| run(Definition { leniency, ..at }, None);
    rest.into_iter().fold(attempt(first), |best, leniency| {
        let next = (best.has_errors() && !best.is_abandoned()).then(|| attempt(leniency));
        next.filter(|next| next.errors().count() < best.errors().count()).unwrap_or(best)
    })
}

/// A definition of a 0.27 project, as 0.25 would have it.
#[derive(PartialEq, Eq)]
pub struct Older {
    body: Arc<Body>,
    pub(super) inference: Inference,
}

/// Present if it has fewer errors there, or has none and another meaning.
#[salsa::tracked(returns(as_ref))]
pub(super) fn older(db: &dyn Db, def: DefId) -> Option<Older> {
    let (at, errors) = (Definition::new(db, def), super::infer(db, def).errors().count());
    let is_settled = errors == 0 && !at.body.is_recursive || super::infer(db, def).is_abandoned();
    if is_settled || def.version(db) == FutharkVersion::V0_25 || hir::damage(db, def).any() {
        return None;
    }
    let body = hir::body_without_recursion(db, def)?;
    let inference = least_lenient(Definition { body: &body, ..at }, OF_0_25);
    (inference.errors().count() < errors.max(1)).then_some(Older { body, inference })
}

/// Takes the diagnostics of a definition's types and flow, and says of each that a change to the language has caused.
pub fn explained(db: &dyn Db, def: DefId, mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let at = Definition::new(db, def);
    let older = (!found.is_empty() || at.body.is_recursive).then(|| older(db, def)).flatten();
    let mentions =
        at.body.exprs.iter().filter(|(_, it)| matches!(**it, Expr::Global(it) if at.is_itself(it)));
    let mentions = mentions.map(|(id, _)| id).collect_vec();
    let Some(older) = older else {
        found.extend(mentions.first().and_then(|&first| hidden_name(at, first)));
        return found;
    };
    let is_own = project::holder_of_package(db, def.file(db).path(db)).is_none();
    let Some(mut hidden) = mentions.first().and_then(|&first| hidden_name(at, first)) else {
        let stay =
            older.inference.errors().map(|it| (it.code, it.place.span(db, def))).collect_vec();
        let is_caused = |it: &&mut Diagnostic| it.is_error() && !stay.contains(&(it.code, it.span));
        for error in found.iter_mut().filter(is_caused) {
            error.hints.push(cause(older.inference.leniency).into());
            error.fixes.splice(0..0, older.type_parameters(at).filter(|_| is_own));
            *error = error.clone().suiting_futhark_0_25();
        }
        return found;
    };
    hidden.fixes.extend(older.alias(at, &mentions).filter(|_| is_own));
    if let Some(error) = found.iter().find(|it| it.is_error()) {
        hidden.label = Some(format!("so {}", error.message));
        hidden.severity = error.severity;
        let render = |it: &Problem| it.render(db, def, |_| false);
        found = older.inference.errors().map(render).collect();
    }
    found.push(hidden.suiting_futhark_0_25());
    found
}

fn cause(leniency: Leniency) -> &'static str {
    match leniency {
        Leniency::None | Leniency::LocalFunctions => {
            "since Futhark 0.27, a local function has one type for all its uses, unless it's given a type parameter"
        }
        Leniency::AbstractTypes => {
            "since Futhark 0.27, an abstract `type~` or `type^` is held to the same rules as any other lifted type"
        }
        Leniency::LoopSizes => {
            "since Futhark 0.27, what is bound outside a loop can't take a size that changes in it: give a function its parameter, as in `let f xs = g xs`"
        }
    }
}

/// Before Futhark had recursion, the name meant the earlier definition, and old code relies on that.
fn hidden_name(Definition { db, def, .. }: Definition<'_>, mention: ExprId) -> Option<Diagnostic> {
    let name = def.name(db);
    let earlier = names::find(db, def, Namespace::Term, name).found();
    let message =
        format!("`{name}` now calls itself, where Futhark 0.25 calls the earlier `{name}`");
    let warning =
        Diagnostic::warning("recursion-hides-name", Place::Expr(mention).span(db, def), message);
    let related = earlier.iter().fold(warning, |it, earlier| {
        it.with_related(earlier.def(db).name_span(db), "the earlier one")
    });
    (earlier.is_some() || Operator::from_name(name).is_some())
        .then(|| related.with_hint("to keep the older meaning, give one of the two another name"))
}

impl Older {
    /// Names the earlier definition just before this one, or takes a built-in operator from its type's module.
    fn alias(&self, at: Definition<'_>, mentions: &[ExprId]) -> Option<Fix> {
        let Definition { db, def, .. } = at;
        let (name, spans, text) = (def.name(db), hir::spans(db, def), def.file(db).text(db));
        let respelt = |mention: ExprId, spelling: &str| {
            let range = spans.expr(mention).range;
            Edit { range, text: text[range].replacen(name.as_str(), spelling, 1) }
        };
        if let Expr::Builtin(_) = self.body[mentions[0]] {
            let qualified = |&mention: &ExprId| {
                let Ty::Prim(prim) = self.inference.expr(mention).arrows().next()?.param else {
                    return None;
                };
                Some(respelt(mention, &format!("{}.{name}", prim.name())))
            };
            let edits = mentions.iter().map(qualified).collect::<Option<_>>()?;
            return Some(Fix {
                title: format!("Use the `{name}` of the operands' own type"),
                edits,
            });
        }
        // An operator binds as its first symbols say, so its new name starts with the old.
        let is_operator = !name.starts_with(|it: char| it.is_alphabetic() || it == '_');
        let mut aliases = (0..).map(|count| match is_operator {
            true => format!("{name}{}", "^".repeat(count + 1)),
            false => format!("earlier_{name}{}", "'".repeat(count)),
        });
        let alias = aliases.find(|alias| !text.contains(alias))?;
        let [new, old] =
            [&*alias, name].map(|it| if is_operator { format!("({it})") } else { it.into() });
        let start = start_with_comments(text, def.span(db).range.start().into());
        let separator = crate::assist::layout::separator_at(text, start.try_into().ok()?);
        let declaration =
            Edit::insertion(start.try_into().ok()?, format!("local def {new} = {old}{separator}"));
        let edits = mentions.iter().map(|&it| respelt(it, &alias)).chain([declaration]).collect();
        Some(Fix { title: format!("Call the earlier `{name}` as `{alias}`"), edits })
    }

    /// Writes out the type parameters that 0.25 infers for local functions.
    fn type_parameters(&self, Definition { db, def, body, .. }: Definition<'_>) -> Option<Fix> {
        let (spans, names) = (hir::spans(db, def), Abbreviations::new(db, def));
        let (mut edits, mut changed) = (Vec::new(), Vec::new());
        for statement in body.statements() {
            let Statement::Function { name, function } = statement else { continue };
            let params = self.inference.local_function(*name)?.params.iter();
            let inferred = params
                .filter(|it| matches!(it, Param::Type(var, _) if matches!(var.id, VarId::Fresh(_))))
                .collect_vec();
            let uses = body.exprs.values().filter(|it| **it == Expr::Local(*name)).count();
            if inferred.is_empty() || uses < 2 {
                continue;
            }
            let declared = inferred.iter().map(|it| format!(" {}", it.display())).join("");
            edits.push(Edit::insertion(spans.binding(*name).range.end(), declared));
            for binding in function.params.iter().flat_map(|&pat| body.bindings_of(pat)) {
                let ty = self.inference.binding(binding).without_sizes();
                if ty.any(&mut |part| matches!(part, Ty::Param(var, _) if inferred.iter().any(|it| it.var() == var))) {
                    let is_whole = function.params.iter().any(|&pat| body[pat] == Pat::Bind(binding));
                    let typed = format!("{}: {}", body[binding].name, names.display(&ty));
                    let text = if is_whole { format!("({typed})") } else { typed };
                    edits.push(Edit { range: spans.binding(binding).range, text });
                }
            }
            changed.push(&body[*name].name);
        }
        let title = format!("Give `{}` a type parameter", changed.iter().join("` and `"));
        (!edits.is_empty()).then_some(Fix { title, edits })
    }
}

/// Where the comments start that stand directly above the line of an offset, or else that offset.
fn start_with_comments(text: &str, offset: usize) -> usize {
    let Some(above) = text[..offset].trim_end_matches([' ', '\t']).strip_suffix('\n') else {
        return offset;
    };
    let comments = above.rsplit('\n').map_while(|line| {
        let comment = Some(line.trim_start()).filter(|it| it.starts_with("--"))?;
        Some((line.len(), comment.len()))
    });
    let ends = comments.scan(above.len() + 1, |next, (line, comment)| {
        let end = *next - 1;
        *next = end - line;
        Some(end - comment)
    });
    ends.last().unwrap_or(offset)
}
