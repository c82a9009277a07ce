//! Gives the selected expression a name, as a `let` or as a function of what it uses.

use itertools::Itertools;
use syntax::{TextRange, TextSize};

use super::draft::{Draft, Writer};
use super::{Site, Trial, strictly_contains};
use crate::assist::layout::{indentation, indentation_step, line_before};
use crate::assist::{Declaration, Extraction, Region, Term, assistance};
use crate::navigate::Symbol;
use crate::{Fix, Span};

/// A new binding, and its one use.
struct Naming<'a> {
    site: &'a Site<'a>,
    term: &'a Term,
    name: &'a str,
    /// What makes a lambda of the expression, if anything.
    parameters: String,
    usage: String,
}

/// The binding goes ahead of the innermost region, so it's evaluated exactly when the expression was.
pub fn binding(site: &Site<'_>, trial: &mut Trial<'_>, selection: TextRange) -> Option<Fix> {
    let term = selected(site, selection)?;
    if site.code.lets.iter().any(|binding| binding.value == term.outer) {
        return None;
    }
    let region = *regions_around(site, term).last()?;
    let name = &fresh_name(site.text, "value");
    let naming = Naming { site, term, name, parameters: String::new(), usage: name.clone() };
    trial.attempt("Extract into a binding", |draft| naming.write(region, draft))
}

pub fn function(site: &Site<'_>, trial: &mut Trial<'_>, selection: TextRange) -> Option<Fix> {
    const TITLE: &str = "Extract into a function";
    let term = selected(site, selection)?;
    let (name, free) = (fresh_name(site.text, "extracted"), free_names(site, term.range));
    if let Some(template) = site.code.spelling.parameter {
        let (region, parameters) = place_for_lambda(site, term, &free)?;
        let naming = Naming {
            site,
            term,
            name: &name,
            parameters: parameters.iter().map(|it| template.replace("{name}", it)).join(""),
            usage: format!("{name} {}", parameters.join(" ")),
        };
        return trial.attempt(TITLE, |draft| {
            draft.rebinds = true;
            naming.write(region, draft);
        });
    }
    let free = free.into_iter().map(|(_, binder)| binder).collect();
    let extraction = Extraction { file: site.file, range: term.range, name, free };
    let declarations = assistance(site.db, site.file).declarations(site.db, &extraction);
    declarations.iter().find_map(|it| trial.attempt(TITLE, |draft| declare(site, term, it, draft)))
}

/// The smallest expression around a selection that is more than a name, and not part of a block.
fn selected<'s>(site: &'s Site<'_>, selection: TextRange) -> Option<&'s Term> {
    let around = site.code.terms.iter().filter(|term| term.outer.contains_range(selection));
    let term = around.filter(|_| !selection.is_empty()).min_by_key(|term| term.outer.len())?;
    let mut names = site.names.iter().map(|name| name.span.range);
    let is_name = names.any(|name| name == term.range || name.contains_range(selection));
    let statements = site.code.regions.iter().filter(|it| it.joins.is_some()).map(|it| it.range);
    let mut inside = statements.filter(|&it| strictly_contains(term.range, it));
    let is_partial = inside.any(|statement| !selection.contains_range(statement));
    (!is_name && !is_partial && site.can_move(term.range)).then_some(term)
}

/// Outermost first.
fn regions_around<'s>(site: &'s Site<'_>, term: &Term) -> Vec<&'s Region> {
    let around = site.code.regions.iter().filter(|it| it.range.contains_range(term.outer));
    around.sorted_by_key(|region| std::cmp::Reverse(region.range.len())).collect()
}

/// The local names that a range uses and doesn't bind, in the order in which they are bound.
fn free_names<'s>(site: &Site<'s>, range: TextRange) -> Vec<(&'s str, Span)> {
    let free = site.names_in(range).filter_map(|it| match it.symbol {
        Symbol::Local { name, .. } if !range.contains_range(name.range) => {
            Some((&site.text[it.span.range], name))
        }
        _ => None,
    });
    free.unique().sorted_by_key(|&(name, binder)| (binder.range.start(), name)).collect()
}

/// The outermost place for a lambda, best among other bindings, and the parameters that it then
/// needs. It stays in the scope of any binding that would behave otherwise as an argument.
fn place_for_lambda<'s, 'n>(
    site: &'s Site<'_>,
    term: &Term,
    free: &[(&'n str, Span)],
) -> Option<(&'s Region, Vec<&'n str>)> {
    let delicate = site.code.lets.iter().filter(|it| !it.is_strict || it.is_generic);
    let used = delicate.filter(|it| free.iter().any(|(_, binder)| binder.range == it.name));
    let floor = used.map(|binding| binding.value.end()).max().unwrap_or_default();
    let regions = regions_around(site, term).into_iter().filter(|it| it.range.start() >= floor);
    let places = regions.map(|region| {
        let later = free.iter().filter(|(_, binder)| binder.range.start() >= region.range.start());
        (region, later.map(|(name, _)| *name).collect_vec())
    });
    places.filter(|(_, parameters)| !parameters.is_empty()).min_by_key(|(it, _)| it.joins.is_none())
}

fn declare(site: &Site<'_>, term: &Term, declaration: &Declaration, draft: &mut Draft<'_>) {
    let margin = indentation(site.text, declaration.at);
    let deeper = format!("{margin}{}", indentation_step(site.text));
    draft.rebinds = true;
    draft.replace(TextRange::empty(declaration.at), |writer| {
        writer.text(&declaration.heading);
        writer.new_line(&deeper);
        writer.expression(|writer| writer.copy(term.range, &deeper));
        writer.new_line("");
        writer.new_line(margin);
    });
    draft.replace(term.outer, |writer| write_usage(site, term, &declaration.call, writer));
}

impl Naming<'_> {
    fn write(&self, region: &Region, draft: &mut Draft<'_>) {
        let Self { site, term, usage, .. } = self;
        if let Some(at) = region.joins {
            let statement = site.code.spelling.statement;
            draft.replace(TextRange::empty(at), |writer| self.fill(statement, at, writer));
            return draft.replace(term.outer, |writer| write_usage(site, term, usage, writer));
        }
        // A block goes inside the parentheses that are there already.
        let whole = site.code.terms.iter().rfind(|it| it.outer == region.range);
        let inside = whole.map(|it| it.range).filter(|inside| inside.contains_range(term.outer));
        let (body, block) = (inside.unwrap_or(region.range), site.code.spelling.block);
        let (opening, closing) = block.split_once("{body}").unwrap_or((block, ""));
        let margin = indentation(site.text, body.start());
        let prefix = opening.rsplit_once('\n').filter(|_| self.breaks_line(body.start()));
        let shift = prefix.map_or(0, |(_, prefix)| prefix.chars().count());
        let deeper = format!("{margin}{}", " ".repeat(shift));
        draft.replace(body, |writer| {
            writer.expression(|writer| {
                self.fill(opening, body.start(), writer);
                writer.copy_lines(
                    TextRange::new(body.start(), term.outer.start()),
                    margin,
                    &deeper,
                );
                write_usage(site, term, usage, writer);
                writer.copy_lines(TextRange::new(term.outer.end(), body.end()), margin, &deeper);
                writer.text(closing);
            });
        });
    }

    /// Writes a template that stands at an offset of the old text.
    fn fill(&self, template: &str, at: TextSize, writer: &mut Writer<'_, '_>) {
        let margin = indentation(self.site.text, at);
        for (index, line) in template.replace("{name}", self.name).split('\n').enumerate() {
            match index {
                0 => {}
                _ if self.breaks_line(at) => writer.new_line(margin),
                _ => writer.text(" "),
            }
            let Some((before, after)) = line.split_once("{value}") else {
                writer.text(line);
                continue;
            };
            writer.text(before);
            writer.text(&self.parameters);
            writer.expression(|writer| writer.copy(self.term.range, margin));
            writer.text(after);
        }
    }

    fn breaks_line(&self, at: TextSize) -> bool {
        let lead = self.site.code.spelling.lead;
        line_before(self.site.text, at).chars().all(|c| c.is_whitespace() || lead.contains(c))
    }
}

/// Parentheses go with the expression, so a space may have to part its neighbours from the name.
fn write_usage(site: &Site<'_>, term: &Term, usage: &str, writer: &mut Writer<'_, '_>) {
    let gap = |touches_word| if touches_word { " " } else { "" };
    let is_wordlike = |c: char| c.is_alphanumeric() || "_'".contains(c);
    writer.text(gap(site.text[..term.outer.start().into()].ends_with(is_wordlike)));
    writer.expression(|writer| writer.text(usage));
    writer.text(gap(site.text[term.outer.end().into()..].starts_with(char::is_alphanumeric)));
}

/// One that the file doesn't mention, so it hides nothing.
fn fresh_name(text: &str, stem: &str) -> String {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let taken: Vec<_> = text.split(|c| !is_part(c)).filter(|word| word.starts_with(stem)).collect();
    let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|n| format!("{stem}{n}")));
    names.find(|name| !taken.contains(&name.as_str())).unwrap_or_default()
}
