//! The way from the start of a definition to a selection: what must run first, and what runs it
//! many times.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use syntax::TextRange;

use super::{Approach, Route, Selector};
use crate::futhark::hir::{
    BindingId, BindingKind, Expr, ExprId, LoopForm, Operator, Root, Statement, Target,
};
use crate::futhark::ty::{Ty, Var};

impl<'db> Selector<'db> {
    /// The statements that a range uses, directly or not, the branches above `guarded`, and the other
    /// names that all those leave free.
    pub(super) fn route(&self, range: TextRange, guarded: Option<ExprId>) -> Route<'db> {
        let uses = self.spans.references().filter_map(|reference| match reference.target {
            Target::Local(binding) => Some((reference.range.start(), binding)),
            Target::Global(_) => None,
        });
        let uses: BTreeMap<_, _> = uses.collect();
        let definers: FxHashMap<_, _> = self
            .statements
            .iter()
            .flat_map(|it| self.bound_by(it.1).into_iter().map(move |id| (id, it)))
            .collect();
        let (mut needed, mut reached) = (BTreeMap::new(), vec![range]);
        let mut matched = FxHashSet::default();
        for (tested, guard) in guarded.map(|expr| self.guards(expr)).unwrap_or_default() {
            reached.push(self.spans.expr(tested).range);
            needed.insert(self.spans.expr(tested).range.end(), guard);
            if let Approach::Case { cases: [.., case], .. } = guard {
                matched.extend(self.body.bindings_of(case.pat));
                reached.push(self.spans.pat(case.pat).range);
            }
        }
        let (mut free, mut pending) = (BTreeSet::new(), reached.clone());
        while let Some(range) = pending.pop() {
            for (&offset, &binding) in uses.range(range.start()..range.end()) {
                // `let a[i] = v` binds `a` at the very place where it uses the earlier one.
                let bound_at = self.spans.binding(binding).range;
                let is_inside = range.contains_range(bound_at) && bound_at.start() != offset;
                match definers.get(&binding) {
                    _ if is_inside || matched.contains(&binding) => {}
                    Some((range, statement)) => {
                        if needed.insert(range.end(), Approach::Statement(statement)).is_none() {
                            pending.push(*range);
                            reached.push(*range);
                        }
                    }
                    None => drop(free.insert(binding)),
                }
            }
        }
        Route { approach: needed.into_values().collect(), reached, free: self.without_sizes(free) }
    }

    /// Each branch that an expression is in, with the expression that decides on it.
    fn guards(&self, expr: ExprId) -> Vec<(ExprId, Approach<'db>)> {
        let holds_it = |outer: &ExprId| self.encloses(*outer, expr);
        let branch = |condition: &ExprId, holds| {
            Some((*condition, Approach::Branch { condition: *condition, holds }))
        };
        let guard = |outer: &'db Expr| match outer {
            Expr::If { condition, then, .. } if holds_it(then) => branch(condition, true),
            Expr::If { condition, otherwise, .. } if holds_it(otherwise) => {
                branch(condition, false)
            }
            Expr::Binary { operator, left, right } if holds_it(right) => {
                match self.body[*operator] {
                    Expr::Builtin(Operator::And) => branch(left, true),
                    Expr::Builtin(Operator::Or) => branch(left, false),
                    _ => None,
                }
            }
            Expr::Match { scrutinee, cases } => {
                let chosen = cases.iter().position(|case| holds_it(&case.body))?;
                Some((
                    *scrutinee,
                    Approach::Case { scrutinee: *scrutinee, cases: &cases[..=chosen] },
                ))
            }
            _ => None,
        };
        self.body.exprs.values().filter_map(guard).collect()
    }

    /// The smallest expression that makes all the iterations of `expr`, if it varies in them: that
    /// is, if one of the names that it leaves `free` is bound there.
    pub(super) fn host(&self, expr: ExprId, free: &BTreeSet<BindingId>) -> Option<ExprId> {
        let is_data =
            |id: ExprId| !self.inference.expr(id).any(&mut |ty| matches!(ty, Ty::Function(_)));
        let range = |id: ExprId| self.spans.expr(id).range;
        let repeats = |outer: &Expr| {
            match outer {
            Expr::Lambda(function) => self.encloses(function.body, expr),
            Expr::Loop { form: LoopForm::While { condition }, .. }
                if self.encloses(*condition, expr) =>
            {
                true
            }
            Expr::Loop { body, .. } => self.encloses(*body, expr),
            Expr::Let { statements, .. } => statements.iter().any(|statement| {
                matches!(statement, Statement::Function { function, .. } if self.encloses(function.body, expr))
            }),
            _ => false,
        }
        };
        // A node comes after its children, so these go outwards.
        let (mut host, mut is_repeated) = (None, false);
        for (id, outer) in self.body.exprs.iter().filter(|(id, _)| *id > expr) {
            is_repeated |= repeats(outer);
            if is_repeated && self.encloses(id, expr) && is_data(id) {
                (host, is_repeated) = (Some(id), false);
            }
        }
        let binds = |host: &ExprId| {
            free.iter().any(|&name| range(*host).contains_range(self.spans.binding(name).range))
        };
        host.filter(|host| is_data(expr) && binds(host))
    }

    fn encloses(&self, outer: ExprId, inner: ExprId) -> bool {
        self.spans.expr(outer).range.contains_range(self.spans.expr(inner).range)
    }

    fn bound_by(&self, statement: &Statement) -> Vec<BindingId> {
        match statement {
            Statement::Value { sizes, pat, .. } => {
                [sizes.clone(), self.body.bindings_of(*pat)].concat()
            }
            Statement::Function { name, .. } => vec![*name],
        }
    }

    /// A size parameter is read from an array that has it, and a type parameter has no value.
    fn without_sizes(&self, free: BTreeSet<BindingId>) -> BTreeSet<BindingId> {
        let is_kind = |id: &BindingId, kind| self.body[*id].kind == kind;
        let mut values: BTreeSet<_> =
            free.iter().copied().filter(|id| is_kind(id, BindingKind::Variable)).collect();
        for &size in free.iter().filter(|id| is_kind(id, BindingKind::Size)) {
            let has_size = |id: &BindingId| {
                self.inference.binding(*id).witnesses(&Var::local(self.body, size))
            };
            if !values.iter().any(has_size) {
                let params =
                    self.body.bindings.iter().map(|(id, _)| id).filter(|id| self.is_parameter(*id));
                values.insert(params.into_iter().find(has_size).unwrap_or(size));
            }
        }
        values
    }

    fn is_parameter(&self, binding: BindingId) -> bool {
        matches!(&self.body.root, Root::Value { function, .. } if self.parameters(function).contains(&binding))
    }
}
