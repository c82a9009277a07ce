//! What a range of a program stands for, and what is needed to evaluate it alone.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use syntax::TextRange;

use super::Checked;
use super::hir::{BindingId, Expr, ExprId, Hir, Pattern};
use super::ty::{Printer, Ty};
use crate::Input;
use crate::focus::{Focus, Reach};

/// The name by which a comment or typed text can call its file's whole expression.
pub(crate) const PROGRAM: &str = "program";

/// What to evaluate for a selection.
pub(super) struct Focused {
    pub selected: ExprId,
    /// `selected`, or an expression around it that decides whether and how often it runs.
    pub subject: ExprId,
    /// Whether a lambda lies between the two.
    pub repeats: bool,
}

impl Checked {
    /// The smallest expression or binding around a range. An empty range means a whole binding, or
    /// else the program.
    pub(super) fn selected(&self, text: &str, range: TextRange) -> ExprId {
        let definitions = self.hir.bindings.values().filter_map(|binding| {
            let (_, value) = binding.definition?;
            Some((binding.span.range.cover(self.hir.nodes[value].outer), value))
        });
        let exprs = self.hir.nodes.iter().map(|(id, node)| (node.outer, id));
        let wanted = trimmed(text, range);
        let candidates = exprs.filter(|_| !wanted.is_empty()).chain(definitions);
        let around = candidates.filter(|(range, _)| range.contains_range(wanted));
        around.min_by_key(|(range, _)| range.len()).map_or(self.root, |(_, id)| id)
    }

    pub(super) fn focused(&self, text: &str, focus: Focus) -> Focused {
        let mut selected = self.selected(text, focus.span.range);
        if focus.reach == Reach::Call {
            selected = self.definition_around(selected).1;
        }
        let hosted = (focus.reach == Reach::InPlace).then(|| self.hosted(selected)).flatten();
        hosted.unwrap_or(Focused { selected, subject: selected, repeats: false })
    }

    /// The top-level binding that an expression is part of and its value, or else the program.
    pub(super) fn definition_around(&self, expr: ExprId) -> (Option<BindingId>, ExprId) {
        let around = self.hir.top_level(self.root).into_iter().find_map(|binding| {
            let (_, value) = self.hir.bindings[binding].definition?;
            self.encloses(value, expr).then_some((Some(binding), value))
        });
        around.unwrap_or((None, self.root))
    }

    /// For an expression in an arm of a conditional, or one that varies in a lambda.
    fn hosted(&self, selected: ExprId) -> Option<Focused> {
        let is_data = |id| !self.types.of_expr(id).any(&|ty| matches!(ty, Ty::Function(..)));
        let inward = |&outer: &ExprId| {
            let children = self.hir.children(outer).into_iter().filter(|_| outer != selected);
            children.filter(|&child| child >= selected && self.encloses(child, selected)).min()
        };
        let path = std::iter::successors(Some(self.definition_around(selected).1), inward);
        let needed = self.hir.needs(&[selected]).0;
        let (mut matters, mut is_pending, mut repeats, mut hosted) = (false, false, false, None);
        for (&inner, &outer) in path.collect_vec().iter().rev().tuple_windows() {
            match self.hir.expr(outer) {
                Expr::If { condition, .. } if *condition != inner => {
                    (matters, is_pending) = (true, true)
                }
                Expr::Lambda { param, .. } => {
                    matters |= param.bindings().iter().any(|binding| needed.contains(binding));
                    (is_pending, repeats) = (true, true);
                }
                _ => {}
            }
            if is_pending && is_data(outer) {
                is_pending = false;
                hosted = matters.then_some(Focused { selected, subject: outer, repeats });
            }
        }
        hosted.filter(|_| is_data(selected))
    }

    fn encloses(&self, outer: ExprId, inner: ExprId) -> bool {
        self.hir.nodes[outer].outer.contains_range(self.hir.nodes[inner].outer)
    }

    /// The enclosing parameters that an expression needs, and then its own.
    pub(super) fn inputs(&self, expr: ExprId) -> Vec<Input> {
        let mut printer = Printer::new(&self.types.table);
        let enclosing = self.hir.needs(&[expr]).0.into_iter();
        let enclosing = enclosing
            .map(|param| (self.hir.bindings[param].name.to_string(), self.types.of_binding(param)));
        let ty = self.types.of_expr(expr);
        let unnamed =
            ["x", "y"].map(String::from).into_iter().chain((3..).map(|n| format!("x{n}")));
        let written =
            self.hir.parameter_names(expr).into_iter().map(Some).chain(std::iter::repeat(None));
        let names = written.zip(unnamed).map(|(written, unnamed)| written.unwrap_or(unnamed));
        let own = names.zip(ty.uncurried().0.into_iter().cloned());
        let mut taken = FxHashSet::default();
        let input = |(mut name, ty): (String, _)| {
            while !taken.insert(name.clone()) {
                name.push('′');
            }
            Input { name, ty: printer.qualified(&ty) }
        };
        enclosing.chain(own).map(input).collect()
    }
}

impl Hir {
    /// The parameters and the definitions outside these expressions that they reach, each in source order.
    pub(super) fn needs(&self, exprs: &[ExprId]) -> (Vec<BindingId>, Vec<BindingId>) {
        let (mut inside, mut outside) = (FxHashSet::<BindingId>::default(), BTreeSet::new());
        let mut pending = exprs.to_vec();
        while let Some(id) = pending.pop() {
            match self.expr(id) {
                Expr::Lambda { param, .. } => inside.extend(param.bindings()),
                Expr::Block { bindings, .. } => inside.extend(bindings),
                &Expr::Local(binding) if !inside.contains(&binding) && outside.insert(binding) => {
                    pending.extend(self.bindings[binding].definition.map(|(_, value)| value));
                }
                _ => {}
            }
            pending.extend(self.children(id));
        }
        outside.into_iter().partition(|&binding| self.bindings[binding].definition.is_none())
    }

    /// The bindings of the blocks that a program consists of, which no parameter encloses.
    pub(super) fn top_level(&self, mut expr: ExprId) -> Vec<BindingId> {
        let mut all = Vec::new();
        while let Expr::Block { bindings, body } = self.expr(expr) {
            all.extend(bindings);
            expr = *body;
        }
        all
    }

    /// The patterns that the arguments of a function meet, as far as its lambdas are written out.
    pub(super) fn leading_patterns(&self, mut expr: ExprId) -> Vec<&Pattern> {
        let mut patterns = Vec::new();
        loop {
            expr = match self.expr(expr) {
                Expr::Lambda { param, body } => {
                    patterns.push(param);
                    *body
                }
                Expr::Block { body: inner, .. } | Expr::Annotated { expr: inner, .. } => *inner,
                &Expr::Local(binding)
                    if let Some((_, value)) = self.bindings[binding].definition =>
                {
                    value
                }
                _ => return patterns,
            };
        }
    }

    fn parameter_names(&self, expr: ExprId) -> Vec<String> {
        let name = |pattern: &Pattern| {
            let list = pattern.bindings().iter().map(|&it| &self.bindings[it].name).join(",");
            if matches!(pattern, Pattern::Name(_)) { list } else { format!("({list})") }
        };
        self.leading_patterns(expr).into_iter().map(name).collect()
    }
}

/// Leaves out the space and semicolons that a selection of whole lines takes along.
fn trimmed(text: &str, range: TextRange) -> TextRange {
    let is_padding = |c: char| c.is_whitespace() || c == ';';
    let selected = text.get(std::ops::Range::<usize>::from(range)).unwrap_or_default();
    let rest = selected.trim_start_matches(is_padding);
    let start = range.start() + syntax::TextSize::of(selected) - syntax::TextSize::of(rest);
    TextRange::at(start, syntax::TextSize::of(rest.trim_end_matches(is_padding)))
}
