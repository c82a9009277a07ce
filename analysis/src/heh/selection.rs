//! What a range of a program stands for, and what is needed to evaluate it alone.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use syntax::TextRange;
use syntax::heh::ast;
use syntax::parser::Kind as _;

use super::hir::{BindingId, Expr, ExprId, Hir};
use super::infer::Kind;
use super::{Resolved, resolve, shapes};
use crate::focus::{Focus, Reach};
use crate::{Db, Span};

/// The most axes of an input that is made up.
const MAX_SAMPLE_RANK: usize = 6;

/// What to evaluate for a selection.
pub(super) struct Focused {
    pub selected: ExprId,
    /// `selected`, or an expression around it that decides whether and how often it runs.
    pub subject: ExprId,
    /// Whether a lambda or an imap lies between the two.
    pub repeats: bool,
    /// The parameters and indices around the subject that it needs.
    pub enclosing: Vec<BindingId>,
    /// The subject's own parameters.
    pub own: Vec<BindingId>,
}

/// The form of a value that should suit an input.
pub struct Sample {
    pub name: String,
    /// `None` where any length will do.
    pub shape: Vec<Option<usize>>,
    pub is_boolean: bool,
}

/// One for each input of a selection, unless it's a function. They follow from how it's used or,
/// failing that, from what the program passes for it.
pub fn samples(db: &dyn Db, focus: Focus) -> Vec<Option<Sample>> {
    let (resolved, shapes) = (resolve(db, focus.span.file), shapes(db, focus.span.file));
    let sample = |input: BindingId| {
        let usage = shapes.usage(input);
        let mut seen = shapes.bindings.get(input).into_iter().chain(shapes.arguments_of(input));
        let seen = seen.find(|value| value.axes().is_some());
        let rank = usage.rank.or(seen.and_then(|it| Some(it.axes()?.len())));
        let kind = usage.kind.or(seen.and_then(|it| it.element.kinds().exactly_one().ok()));
        let mut shape = vec![None; rank.unwrap_or(usage.is_array.into()).min(MAX_SAMPLE_RANK)];
        if let [length] = &mut shape[..] {
            let short = seen
                .and_then(|it| it.items())
                .map(<[_]>::len)
                .filter(|&n| n > 0 && n <= MAX_SAMPLE_RANK);
            *length = short.or(usage.is_index.then_some(usage.length.clamp(1, MAX_SAMPLE_RANK)));
        }
        let name = resolved.hir[input].name.to_string();
        (kind != Some(Kind::Function)).then_some(Sample {
            name,
            shape,
            is_boolean: kind == Some(Kind::Boolean),
        })
    };
    resolved.focused(db, focus).inputs().map(sample).collect()
}

impl Focused {
    pub fn inputs(&self) -> impl Iterator<Item = BindingId> {
        self.enclosing.iter().chain(&self.own).copied()
    }
}

impl Resolved {
    pub(super) fn focused(&self, db: &dyn Db, focus: Focus) -> Focused {
        let mut selected = self.selected(db, focus.span);
        if focus.reach == Reach::Call {
            selected = self.definition_around(selected).1;
        }
        let host = (focus.reach == Reach::InPlace).then(|| self.host(selected)).flatten();
        let (subject, repeats) = host.unwrap_or((selected, false));
        let mut enclosing = self.hir.needs(&[subject]);
        enclosing.retain(|&binding| self.hir[binding].value().is_none());
        let own = if host.is_some() { Vec::new() } else { self.hir.leading_parameters(subject) };
        Focused { selected, subject, repeats, enclosing, own }
    }

    /// The smallest expression or `letrec` around a range. An empty range means a whole `letrec`, or
    /// else the program.
    pub(super) fn selected(&self, db: &dyn Db, span: Span) -> ExprId {
        let wanted = trimmed(db, span);
        let definitions =
            self.hir.bindings.iter().filter_map(|(id, it)| Some((self.extent(id), it.value()?)));
        let exprs = self.hir.nodes.iter().map(|(id, node)| (node.outer, id));
        let candidates = exprs.filter(|_| !wanted.is_empty()).chain(definitions);
        let around = candidates.filter(|(range, _)| range.contains_range(wanted));
        let is_program =
            wanted.is_empty() && wanted.start() == self.hir.nodes[self.root].outer.start();
        around
            .filter(|_| !is_program)
            .min_by_key(|(range, _)| range.len())
            .map_or(self.root, |(_, id)| id)
    }

    /// The top-level `letrec` that an expression is part of and its value, or else the program.
    pub(super) fn definition_around(&self, expr: ExprId) -> (Option<BindingId>, ExprId) {
        let range = self.hir.nodes[expr].outer;
        let binding =
            self.definition_at(range.start()).filter(|&it| self.extent(it).contains_range(range));
        (binding, binding.and_then(|it| self.hir[it].value()).unwrap_or(self.root))
    }

    /// The body of the definition around a selection that is in a branch, or that varies in a lambda
    /// or an imap; and whether it may run more than once.
    fn host(&self, selected: ExprId) -> Option<(ExprId, bool)> {
        let hir = &self.hir;
        let encloses =
            |outer: ExprId| hir.nodes[outer].outer.contains_range(hir.nodes[selected].outer);
        let (binding, value) = self.definition_around(selected);
        let body = hir.uncurried(if binding.is_some() { value } else { self.body }).1;
        let inward = |&outer: &ExprId| {
            hir.children(outer).into_iter().find(|&child| outer != selected && encloses(child))
        };
        let path = std::iter::successors(Some(body).filter(|&it| encloses(it)), inward);
        let needed = hir.needs(&[selected]);
        let (mut matters, mut repeats) = (false, false);
        for (outer, inner) in path.tuple_windows() {
            let varying = match &hir[outer] {
                Expr::Lambda(lambda) => Some(lambda.parameter),
                Expr::Imap(imap) => {
                    imap.parts.iter().find(|it| it.body == inner).map(|it| it.index)
                }
                _ => None,
            };
            matters |= matches!(hir[outer], Expr::If { condition, .. } if condition != inner);
            matters |= varying.is_some_and(|name| needed.contains(&name));
            repeats |= varying.is_some();
        }
        let is_recursive = binding.is_some_and(|binding| hir.mentions(value, binding));
        let is_function = matches!(hir[selected], Expr::Lambda(_));
        (matters && !is_function).then_some((body, repeats || is_recursive))
    }
}

impl Hir {
    /// The names outside these expressions that they reach, through any `letrec`s, in source order.
    pub(super) fn needs(&self, exprs: &[ExprId]) -> Vec<BindingId> {
        let mut outside = BTreeSet::new();
        let mut roots = exprs.to_vec();
        while let Some(root) = roots.pop() {
            let Span { file, range } = self.span(root);
            let is_outside = |name: &BindingId| {
                self[*name].span.file != file || !range.contains_range(self[*name].span.range)
            };
            let names = self.descendants(root).filter_map(|id| match self[id] {
                Expr::Name(name) => Some(name),
                _ => None,
            });
            let new = names.filter(is_outside).filter(|&name| outside.insert(name));
            roots.extend(new.filter_map(|name| self[name].value()));
        }
        outside.into_iter().collect()
    }

    /// The parameters that a function's arguments meet, as far as its lambdas are written out.
    pub(super) fn leading_parameters(&self, mut expr: ExprId) -> Vec<BindingId> {
        let (mut parameters, mut followed) = (Vec::new(), FxHashSet::default());
        loop {
            expr = match self[expr] {
                Expr::Lambda(ref lambda) => {
                    parameters.push(lambda.parameter);
                    lambda.body
                }
                Expr::Letrec { body, .. } => body,
                Expr::Name(name)
                    if let Some(value) = self[name].value()
                        && followed.insert(name) =>
                {
                    value
                }
                _ => return parameters,
            };
        }
    }
}

/// Leaves out the space and comments that a selection of whole lines takes along.
fn trimmed(db: &dyn Db, Span { file, range }: Span) -> TextRange {
    let root = ast::root(file.parse(db));
    let tokens = root.descendants_with_tokens().filter_map(|element| element.into_token());
    let code = tokens.filter(|token| !token.kind().is_trivia());
    let parts =
        code.filter_map(|token| token.text_range().intersect(range).filter(|it| !it.is_empty()));
    parts.reduce(TextRange::cover).unwrap_or(TextRange::empty(range.start()))
}
