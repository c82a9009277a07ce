//! Puts a binding's value in the place of each use, and takes the binding away.

use rustc_hash::FxHashMap;
use syntax::{TextRange, TextSize};

use super::draft::Draft;
use super::{Site, Trial};
use crate::Fix;
use crate::assist::layout::{indentation, starts_line};
use crate::assist::{Effect, Let, Runs, Term};
use crate::navigate::Role;

/// In bytes. A long value with many uses would swamp the editor.
const MAX_GROWTH: usize = 1 << 20;

/// With the cursor on the name, where it's bound or at any use.
pub fn binding(site: &Site<'_>, trial: &mut Trial<'_>, cursor: TextRange) -> Option<Fix> {
    let under = site.names.iter().filter(|name| name.span.range.contains_range(cursor));
    let mut binders =
        under.filter_map(|name| name.symbol.binder().filter(|it| it.file == site.file));
    let binding =
        binders.find_map(|name| site.code.lets.iter().find(|it| it.name == name.range))?;
    let uses = uses(site, binding)?;
    let value = site.code.terms.iter().rfind(|term| term.outer == binding.value)?.range;
    let is_modest = uses.len() * usize::from(value.len()) <= MAX_GROWTH;
    if !is_modest || !site.can_move(value) || would_hide_failure(site, binding, &uses) {
        return None;
    }
    let title = format!("Inline `{}`", &site.text[binding.name]);
    let mut ascriptions = std::iter::once("").chain(binding.ascription.as_deref());
    ascriptions.find_map(|ascription| {
        trial.attempt(&title, |draft| {
            draft.retypes = binding.is_generic;
            remove(site, binding, draft);
            for usage in &uses {
                draft.replace(usage.range, |writer| {
                    writer.text(usage.label.as_deref().unwrap_or_default());
                    writer.expression(|writer| {
                        writer.copy(value, indentation(site.text, usage.range.start()));
                        writer.text(ascription);
                    });
                });
            }
        })
    })
}

/// `None` if there is none, or one is more than an expression.
fn uses<'s>(site: &'s Site<'_>, binding: &Let) -> Option<Vec<&'s Term>> {
    let terms: FxHashMap<_, _> = site.code.terms.iter().map(|term| (term.range, term)).collect();
    let named = site.names.iter().filter(|name| {
        let binder = name.symbol.binder().filter(|binder| binder.file == site.file);
        binder.is_some_and(|binder| binder.range == binding.name) && name.span.range != binding.name
    });
    let uses =
        named.map(|name| terms.get(&name.span.range).copied().filter(|_| name.role == Role::Read));
    uses.collect::<Option<Vec<_>>>().filter(|uses| !uses.is_empty())
}

/// A value that may fail has to stay where it's sure to be evaluated.
fn would_hide_failure(site: &Site<'_>, binding: &Let, uses: &[&Term]) -> bool {
    let uncertain =
        site.regions(|it| it.runs != Runs::Once && !it.range.contains_range(binding.name));
    let is_uncertain = |usage: &&Term| uncertain.hold(usage.range);
    binding.is_strict
        && site.effect(binding.value) == Effect::MayFail
        && uses.iter().all(is_uncertain)
}

fn remove(site: &Site<'_>, binding: &Let, draft: &mut Draft<'_>) {
    for &range in &binding.removal {
        draft.delete(range);
        let is_prefix = starts_line(site.text, range.start()) && !site.text[range].contains('\n');
        let body = site.code.regions.iter().find(|it| is_prefix && it.range.start() == range.end());
        if let Some(body) = body {
            close_up(site, body.range, range.len(), draft);
        }
    }
}

/// Moves the later lines of a body to the left with its first, which has lost a prefix such as `in `.
fn close_up(site: &Site<'_>, body: TextRange, width: TextSize, draft: &mut Draft<'_>) {
    let margin = indentation(site.text, body.start());
    let deeper = format!("\n{margin}{}", " ".repeat(width.into()));
    for (at, _) in site.text[body].match_indices(&deeper) {
        let end = body.start() + TextSize::new((at + deeper.len()) as u32);
        draft.delete(TextRange::new(end - width, end));
    }
}
