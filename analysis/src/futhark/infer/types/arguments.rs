//! Calls whose arguments are too few, grouped wrongly, or those of an older prelude.

use itertools::Itertools;

use super::Checker;
use super::solver::Class;
use crate::futhark::hir::{self, Expr, ExprId, Pat, Statement};
use crate::futhark::infer::phrase::count;
use crate::futhark::infer::problem::{Place, Problem};
use crate::futhark::infer::reason::Reason;
use crate::futhark::infer::repair::{Change, Piece, Repair};
use crate::futhark::infer::written::Context;
use crate::futhark::ty::Ty;
use crate::futhark::{modules, older_prelude};

impl Checker<'_> {
    /// Where a function is used as data, the error at the call that stopped short, if there is one.
    /// A name for its result is then left without a type, so that its other uses stay quiet.
    pub(super) fn unfinished_call(&mut self, used: ExprId) -> Option<Problem> {
        let (body, db) = (self.at.body, self.at.db);
        let value = |binding| {
            body.statements().find_map(|statement| match *statement {
                Statement::Value { pat, value, .. } if body[pat] == Pat::Bind(binding) => {
                    Some(value)
                }
                _ => None,
            })
        };
        let name = if let Expr::Local(binding) = body[used] { Some(binding) } else { None };
        let call = self.at.tail(name.map_or(Some(used), value)?);
        let Expr::Apply { function, args } = &body[call] else { return None };
        let rest = self.solver.resolve(self.out.exprs.get(call)?);
        let missing = rest.arrows().collect_vec();
        let next = missing.first()?;
        let declared = match body[*function] {
            Expr::Global(global) if !self.at.is_itself(global) => {
                &modules::value_scheme(db, global).ty
            }
            _ => &Ty::Error,
        };
        let param = declared.arrows().nth(args.len()).and_then(|arrow| arrow.name.as_ref());
        let param = param.map(|var| format!(", `{}`", var.name)).unwrap_or_default();
        let callee = self.at.callee(*function);
        let message = match missing.len() {
            1 => format!("this call of {callee} lacks its last argument{param}"),
            lacking => format!("this call of {callee} lacks its last {lacking} arguments"),
        };
        let mut problem =
            Problem::error("type-mismatch", Place::Expr(call), message).label(format!(
                "it takes {}, and is given {}",
                count(args.len() + missing.len(), "argument"),
                args.len()
            ));
        if !matches!(self.solver.state(&next.param).map(|it| &it.class), Some(Class::Any)) {
            problem = problem.hint(format!("the next argument is {}", self.describe(&next.param)));
        }
        name.into_iter().for_each(|name| self.declare(name, Ty::Error));
        Some(problem.related(Place::Expr(used), "so this is still a function"))
    }

    /// `map f xs ys`
    pub(super) fn wrong_map(&self, call: ExprId, function: ExprId) -> Option<Problem> {
        const MAPS: [&str; 5] = ["map", "map2", "map3", "map4", "map5"];
        let Expr::Apply { args, .. } = &self.at.body[call] else { return None };
        let name = (args.len() > 2).then(|| self.at.prelude_name(function))??;
        let takes = MAPS.iter().position(|&it| it == name)? + 1;
        let given = Some(args.len() - 1).filter(|&given| given > takes)?;
        let better = *MAPS.get(given - 1)?;
        let message = format!("`{name}` goes over {}, but is given {given}", count(takes, "array"));
        let change = Change::Rename { expr: function, old: name.into(), new: better.into() };
        let problem = Problem::error("not-a-function", Place::Expr(function), message);
        Some(
            problem
                .hint(format!("`{better}` goes over {given}"))
                .repair(Some(Repair::untried(format!("Change to `{better}`"), change))),
        )
    }

    /// A stage of a pipeline that can't take what the one before it gives.
    pub(super) fn wrong_stage(
        &mut self,
        stage: ExprId,
        [expected, found]: &[Ty; 2],
        reason: Reason,
    ) -> Option<Problem> {
        let (Reason::Argument { function, index: 1, .. }, Ty::Function(wanted), Ty::Function(own)) =
            (reason, expected, found)
        else {
            return None;
        };
        if self.at.prelude_name(function)? != "|>"
            || self.solver.could_unify(&own.param, &wanted.param)
        {
            return None;
        }
        let [given, taken] = [&wanted.param, &own.param].map(|it| self.solver.resolve(it));
        let message = format!(
            "{} takes {}, but the stage before it gives {}",
            self.at.callee(stage),
            self.describe(&taken),
            self.describe(&given)
        );
        let mut problem = Problem::error("type-mismatch", Place::Expr(stage), message);
        let later = self.solver.resolve(&own.result);
        if matches!(&given, Ty::Array(_, element) if self.solver.could_unify(&taken, element)) {
            let change =
                Change::Replace(stage, vec![Piece::Text("map ".into()), Piece::Argument(stage)]);
            problem = problem
                .repair(Some(Repair::untried("Apply it to each element with `map`", change)));
        } else if later.arrows().any(|it| self.solver.could_unify(&it.param, &given)) {
            problem = problem.hint("that would fit as a later argument: is one missing before it?");
        }
        Some(self.difference(&taken, &given).into_iter().fold(problem, Problem::hint))
    }

    /// `unflatten 2 3 xs`
    pub(super) fn older_call(&self, found: &Ty, reason: Reason) -> Option<Problem> {
        let Reason::Argument { function, index: 0, .. } = reason else { return None };
        let name = self.at.prelude_name(function)?;
        let message = format!("`{name}` {}", older_prelude::former(&name)?.fate);
        let is_number = matches!(found, Ty::Prim(_))
            || matches!(self.solver.state(found).map(|it| &it.class), Some(Class::Prims(_)));
        let repair = Repair::untried(older_prelude::FIX_TITLE, Change::Modernise(function));
        is_number.then(|| {
            Problem::error("type-mismatch", Place::Expr(function), message).repair(Some(repair))
        })
    }

    /// Adds the cause, if an argument is an array that is parted from its index, or all the arguments as a tuple.
    pub(super) fn with_grouping(
        &mut self,
        problem: Problem,
        found: &Ty,
        reason: Reason,
    ) -> Problem {
        let Reason::Argument { call, function, index } = reason else { return problem };
        let Expr::Apply { args, .. } = &self.at.body[call] else { return problem };
        let whole = self.solver.resolve(&self.out.exprs[function]);
        let params = whole.arrows().map(|arrow| &arrow.param).collect_vec();
        match (&self.at.body[args[index]], args.get(index + 1)) {
            (_, Some(&next)) if args.len() > params.len() => {
                self.with_parted_index(problem, (args[index], found), next)
            }
            (Expr::Tuple(parts), _)
                if parts.len() > 1 && args.len() + parts.len() <= params.len() + 1 =>
            {
                let spaced =
                    parts.iter().flat_map(|it| [Piece::Text(" ".into()), Piece::Argument(*it)]);
                let text_before = usize::from(!self.touches(function, args[index]));
                let change = Change::Replace(args[index], spaced.skip(text_before).collect());
                problem
                    .hint("arguments are parted by spaces, and `(a, b)` is one tuple")
                    .repair(Some(Repair::untried("Pass the arguments one by one", change)))
            }
            _ if args.len() < params.len() && self.solver.could_unify(params[index + 1], found) => {
                problem.hint("it would fit as the next argument: is one missing before it?")
            }
            _ => problem,
        }
    }

    /// `xs [0]`
    pub(super) fn with_parted_index(
        &self,
        problem: Problem,
        (array, ty): (ExprId, &Ty),
        next: ExprId,
    ) -> Problem {
        if !matches!((self.solver.head(ty), &self.at.body[next]), (Ty::Array(..), Expr::Array(_))) {
            return problem;
        }
        let repair =
            Repair::untried("Remove the space before `[`", Change::Between(array, "", next));
        problem.hint("to index an array, leave out the space before `[`").repair(Some(repair))
    }

    fn touches(&self, left: ExprId, right: ExprId) -> bool {
        let (_, spans) = hir::detached(self.at.db, self.at.def);
        spans.outer(left).end() == spans.outer(right).start()
    }
}
