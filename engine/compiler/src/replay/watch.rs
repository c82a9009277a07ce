//! What a search looks for, and which statements can make that happen.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::fragment::with_stack;
use super::path::entered;
use crate::differentiate::{goes_wrong, operation_name};
use crate::ir::{Atom, Body, Builder, Location, Op, Program, Site, Stmt, UnaryOp};
use crate::rewrite::prune;

/// A sum of fewer floats than this is added in order, wherever it stands.
const SHORT_FOLD: i64 = 32;

#[derive(Clone, Default, PartialEq)]
pub struct Watch {
    /// By key, the probes to stop at, each with its condition.
    pub probes: BTreeMap<u32, Option<Expression>>,
    /// Whether to stop at a check that fails.
    pub failures: bool,
    /// Whether to stop where finite numbers give one that isn't, or infinities give a NaN.
    pub nans: bool,
    /// If there is one, only the operations at this place are suspected of that.
    pub suspect: Option<Location>,
}

/// A program of some of a probe's values.
#[derive(Clone, PartialEq)]
pub struct Expression {
    /// It has no probes.
    pub program: Arc<Program>,
    /// For each of its parameters, a position among the probe's values.
    pub operands: Vec<usize>,
}

/// The sites of the statements that the plain run can't drop. What fails in the others doesn't count.
pub(super) struct Kept {
    sites: FxHashSet<Site>,
    /// Whether some may be kept only by the run's own probes, which fragments lack.
    pub has_probes: bool,
}

/// A watch on one program.
pub(super) struct Events {
    pub watch: Watch,
    pub kept: Arc<Kept>,
    /// For each function, whether calling it may lead to an event.
    reaching: Vec<bool>,
}

impl Expression {
    pub(super) fn emit(&self, b: &mut Builder, shown: &[Atom]) -> Vec<Atom> {
        let Program { functions, main, .. } = &*self.program;
        let ids: Vec<_> = functions.iter().map(|it| b.declare(it.name.clone())).collect();
        let mut bodies: Vec<Body> = functions.iter().map(|it| it.body.clone()).collect();
        for body in &mut bodies {
            body.for_each_stmt_mut(&mut |stmt| {
                if let Op::Call { function, .. } = &mut stmt.op {
                    *function = ids[function.0 as usize];
                }
            });
        }
        let main = std::mem::take(&mut bodies[main.0 as usize]);
        for (id, body) in ids.into_iter().zip(&bodies) {
            let renamed = renamed(b, body);
            b.define(id, renamed);
        }
        b.inline(&main, &self.operands.iter().map(|&at| shown[at]).collect::<Vec<_>>())
    }
}

/// A copy of a body in which all that it binds has fresh names.
pub(super) fn renamed(b: &mut Builder, body: &Body) -> Body {
    b.body(body.params.iter().map(|param| param.ty), |b, params| b.inline(body, params))
}

impl Kept {
    pub fn of(program: &Program, first_mark: u32) -> Kept {
        let mut plain = program.clone();
        for function in &mut plain.functions {
            function.body.retain_probes(&|key| key < first_mark);
        }
        with_stack(|| prune(&mut plain));
        let mut sites = FxHashSet::default();
        for function in &plain.functions {
            function.body.for_each_stmt(&mut |stmt| _ = sites.insert(stmt.site.clone()));
        }
        Kept { sites, has_probes: plain.probing().contains(&true) }
    }

    pub fn keeps(&self, stmt: &Stmt) -> bool {
        self.sites.contains(&stmt.site)
    }

    /// Whether it folds floats in a grouping that the code around the fold has a say in.
    pub fn regroups(&self, body: &Body) -> bool {
        let mut regroups = false;
        body.for_each_stmt(&mut |stmt| {
            let may_regroup = match &stmt.op {
                Op::Reduce { extent, .. } | Op::Scan { extent, .. } => {
                    extent.as_const().is_none_or(|it| it.to_i64() >= SHORT_FOLD)
                }
                Op::Scatter { combine, .. } => combine.is_some(),
                op => matches!(op, Op::Contract { .. } | Op::Vjp { .. } | Op::Call { .. }),
            };
            regroups |= may_regroup
                && stmt.results.iter().any(|var| var.ty.prim().is_float())
                && self.keeps(stmt);
        });
        regroups
    }
}

impl Events {
    pub fn new(program: &Program, kept: &Arc<Kept>, watch: Watch) -> Events {
        let reaching = vec![false; program.functions.len()];
        let mut events = Events { watch, kept: kept.clone(), reaching };
        loop {
            let bodies = program.functions.iter().map(|function| &function.body);
            let reaching: Vec<bool> = bodies.map(|body| events.are_in(body)).collect();
            if reaching == std::mem::replace(&mut events.reaching, reaching.clone()) {
                return events;
            }
        }
    }

    pub fn is_event(&self, stmt: &Stmt) -> bool {
        let Watch { probes, failures, nans, suspect } = &self.watch;
        let is_watched = match &stmt.op {
            Op::Probe { key, .. } => return probes.contains_key(key),
            Op::Assert { condition, .. } => *failures && *condition != Atom::bool(true),
            op => {
                *nans
                    && operation_name(op).is_some()
                    && suspect.is_none_or(|it| stmt.site.locations().next() == Some(it))
            }
        };
        is_watched && self.kept.keeps(stmt)
    }

    /// Whether running it may lead to an event.
    pub fn reach(&self, stmt: &Stmt) -> bool {
        match &stmt.op {
            Op::Call { function, .. } => self.reaching[function.0 as usize],
            op => self.is_event(stmt) || entered(op).any(|body| self.are_in(body)),
        }
    }

    pub fn are_in(&self, body: &Body) -> bool {
        with_stack(|| body.stmts.iter().any(|stmt| self.reach(stmt)))
    }

    /// Whether a statement that is an event makes it happen this time. It may use the statement's
    /// result, unless that is a proof.
    pub fn happens(&self, b: &mut Builder, stmt: &Stmt) -> Atom {
        match &stmt.op {
            Op::Probe { key, values } => match &self.watch.probes[key] {
                Some(condition) => condition.emit(b, values)[0],
                None => Atom::bool(true),
            },
            Op::Assert { condition, .. } => b.unary(UnaryOp::Not, *condition),
            op => goes_wrong(b, &op.operands(), stmt.results[0].into()),
        }
    }
}
