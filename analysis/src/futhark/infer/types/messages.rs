//! The wording of the first pass's errors, and the fixes that it suggests.

use super::Checker;
use super::solver::{Clash, Class, Prims};
use crate::futhark::hir::{Expr, ExprId, Liftedness, Prim};
use crate::futhark::infer::limits::too_large;
use crate::futhark::infer::phrase::{count, ordinal};
use crate::futhark::infer::problem::{Place, Problem};
use crate::futhark::infer::reason::Reason;
use crate::futhark::infer::repair::{Change, Repair};
use crate::futhark::infer::{MAX_TRIALS, Trial};
use crate::futhark::ty::{Ty, VarId};

impl Checker<'_> {
    pub(super) fn mismatch(
        &mut self,
        place: Place,
        expected: &Ty,
        found: &Ty,
        reason: Reason,
        clash: Clash,
    ) -> Problem {
        let (wanted, got) = (self.describe(expected), self.describe(found));
        let problem = match clash {
            Clash::Different => return self.different(place, expected, found, reason),
            Clash::TooLarge => return too_large(place),
            Clash::NoField(record, name) => self.no_field(place, &record, &name),
            Clash::NoConstructor(sum, name) => self.no_constructor(place, &sum, &name),
            Clash::Payload { name, declared, given } => {
                let message = format!(
                    "`#{name}` carries {}, but here it has {given}",
                    count(declared, "value")
                );
                Problem::error("type-mismatch", place, message)
            }
            Clash::Infinite => Problem::error(
                "infinite-type",
                place,
                "the type of this would have to contain itself",
            )
            .label(format!("expected {wanted}, found {got}"))
            .hint("look for a missing or extra argument"),
            Clash::Lifted(part, limit) => {
                self.too_lifted(place, &part, limit, reason).label(format!("this is {got}"))
            }
            Clash::NoEquality(part) => {
                let message = format!(
                    "values of type {} can't be compared for equality",
                    self.describe(&part)
                );
                Problem::error("no-equality", place, message)
                    .hint("`==` and `!=` work on numbers and booleans, and on arrays, records and sums of them")
            }
            Clash::Escapes(var) => {
                let message =
                    format!("the type parameter `{}` would escape its function", var.name);
                let problem = Problem::error("escaping-type", place, message)
                    .label(format!("expected {wanted}, found {got}"));
                let VarId::Local(binding) = var.id else { return problem };
                problem.related(
                    Place::Binding(binding),
                    "it means a different type in each call, so nothing outside can have it",
                )
            }
        };
        self.with_source(problem, reason, &wanted)
    }

    fn different(&mut self, place: Place, expected: &Ty, found: &Ty, reason: Reason) -> Problem {
        let heads = [expected, found].map(|ty| self.solver.head(ty));
        let cause = match (&heads, place, reason) {
            ([Ty::Function(_), Ty::Function(_)], Place::Expr(stage), _) => {
                self.wrong_stage(stage, &heads, reason)
            }
            ([Ty::Function(_), Ty::Function(_)], ..) => None,
            ([_, Ty::Function(_)], Place::Expr(used), _)
            | ([Ty::Function(_), _], _, Reason::Pattern(Some(used))) => self.unfinished_call(used),
            ([_, found], ..) => self.older_call(found, reason),
        };
        if let Some(cause) = cause {
            return cause;
        }
        let (wanted, got) = (self.describe(expected), self.describe(found));
        let message = match reason {
            Reason::Argument { call, function, index } => {
                self.wrong_argument(call, function, index, &wanted, &got)
            }
            Reason::Result(_) => {
                format!("the result is declared as {wanted}, but the body gives {got}")
            }
            Reason::Recursion => {
                format!("the body gives {got}, but its recursive call is used as {wanted}")
            }
            Reason::Annotation(_) => format!("this is annotated as {wanted}, but it is {got}"),
            Reason::Coercion => {
                format!("`:>` changes only sizes, so it can't turn {got} into {wanted}")
            }
            Reason::Branch(_) => format!("one branch gives {wanted}, but another gives {got}"),
            Reason::Element(_) => {
                format!("an array's elements have one type, but these are {wanted} and {got}")
            }
            Reason::Range(_) => {
                format!("a range's bounds have one type, but these are {wanted} and {got}")
            }
            Reason::Iteration(_) | Reason::Initial => {
                format!("the loop starts with {wanted}, but its body gives {got}")
            }
            Reason::Update(_) => format!("this update puts {got} where there is {wanted}"),
            Reason::Pattern(_) => format!("this pattern is for {got}, but the value is {wanted}"),
            Reason::Role(role) => format!("{role} must be {wanted}, but this is {got}"),
        };
        let mut problem = Problem::error("type-mismatch", place, message)
            .label(format!("expected {wanted}, found {got}"));
        let (expected, found) = (self.solver.resolve(expected), self.solver.resolve(found));
        if let Some(hint) = self.difference(&expected, &found) {
            problem = problem.hint(hint);
        }
        problem = self.with_grouping(problem, &found, reason);
        if let Place::Expr(expr) = place
            && self.out.problems.len() < MAX_TRIALS
        {
            problem = problem.repair(self.missing_map(expr, &expected, &found, reason));
            let own = self.conversion(expr, &expected, &found);
            let other = self.other_operand(reason, &expected, &found);
            // Of an integer and a float, it's the integer that can be converted without loss.
            let is_float = |ty: &Ty| matches!(ty, Ty::Prim(it) if Prims::FLOATS.contains(*it));
            problem = match (is_float(&expected), is_float(&found)) {
                (true, false) => problem.repair(own),
                (false, true) if other.is_some() => problem.repair(other),
                _ => problem.repair(own).repair(other),
            };
        }
        self.with_source(problem, reason, &wanted)
    }

    fn wrong_argument(
        &self,
        call: ExprId,
        function: ExprId,
        index: usize,
        wanted: &str,
        got: &str,
    ) -> String {
        let callee = self.at.callee(function);
        let is_builtin = matches!(self.at.body[function], Expr::Builtin(_));
        match self.at.body[call] {
            Expr::Binary { .. } if is_builtin && index == 1 => {
                format!("{callee} needs two operands of one type, but they are {wanted} and {got}")
            }
            Expr::Binary { .. } | Expr::Section { .. } => {
                format!(
                    "{callee} needs {wanted} on its {}, but this is {got}",
                    ["left", "right"][index.min(1)]
                )
            }
            _ => format!(
                "{callee} needs {wanted} as its {} argument, but this is {got}",
                ordinal(index)
            ),
        }
    }

    /// Points at what set the expected type.
    fn with_source(&self, problem: Problem, reason: Reason, wanted: &str) -> Problem {
        match reason {
            Reason::Result(ty) | Reason::Annotation(ty) => {
                problem.related(Place::Type(ty), "expected because of this")
            }
            Reason::Branch(other)
            | Reason::Element(other)
            | Reason::Range(other)
            | Reason::Iteration(other)
            | Reason::Pattern(Some(other)) => {
                problem.related(Place::Expr(other), format!("this is {wanted}"))
            }
            Reason::Argument { call, index: 1, .. } => match self.at.body[call] {
                // A function on the left is checked after the right, so it may have no type yet.
                Expr::Binary { left, .. } if self.out.exprs.contains_idx(left) => problem.related(
                    Place::Expr(left),
                    format!("this is {}", self.describe(&self.out.exprs[left])),
                ),
                _ => problem,
            },
            _ => problem,
        }
    }

    fn conversion(&self, expr: ExprId, expected: &Ty, found: &Ty) -> Option<Repair> {
        let to = match (expected, self.solver.state(expected).map(|open| &open.class)) {
            (Ty::Prim(prim), _) => *prim,
            (_, Some(Class::Prims(Prims::SIGNED))) => Prim::I64,
            _ => return None,
        };
        let Ty::Prim(from) = found else { return None };
        if to == Prim::Bool || !self.at.has_prelude() {
            return None;
        }
        let function = format!("{}.{}", to.name(), from.name());
        let title = format!("Convert `{}` with `{function}`", self.at.phrase(expr));
        Some(Repair {
            title,
            change: self.at.applying(&function, expr),
            trial: Some(Trial::Convert(expr, to)),
        })
    }

    /// In `n * x`, it may as well be the left operand that wants converting.
    fn other_operand(&self, reason: Reason, expected: &Ty, found: &Ty) -> Option<Repair> {
        let Reason::Argument { call, index: 1, .. } = reason else { return None };
        let Expr::Binary { left, .. } = self.at.body[call] else { return None };
        (self.solver.resolve(self.out.exprs.get(left)?) == *expected)
            .then(|| self.conversion(left, found, expected))?
    }

    fn missing_map(
        &mut self,
        arg: ExprId,
        expected: &Ty,
        found: &Ty,
        reason: Reason,
    ) -> Option<Repair> {
        let (Reason::Argument { call, function, index }, Ty::Array(_, element)) = (reason, found)
        else {
            return None;
        };
        let Expr::Apply { args, .. } = &self.at.body[call] else { return None };
        if args.last() != Some(&arg) || !self.solver.could_unify(expected, element) {
            return None;
        }
        let change = Change::Map { call, array: arg, partial: index > 0 };
        let title = format!("Apply {} to each element with `map`", self.at.callee(function));
        Some(Repair { title, change, trial: Some(Trial::Map(call)) })
    }

    fn too_lifted(&self, place: Place, part: &Ty, limit: Liftedness, reason: Reason) -> Problem {
        let name = self.describe(part);
        let what = match (part, part.liftedness()) {
            (Ty::Function(_), _) => "a function".to_owned(),
            (_, Liftedness::Lifted) => format!("{name}, which may hold a function"),
            _ => format!("{name}, which may hide a size"),
        };
        let Reason::Argument { function, .. } = reason else {
            let role = if let Reason::Role(role) = reason { role } else { "this" };
            return Problem::error("lifted-type", place, format!("{role} can't hold {what}"));
        };
        let is_map = self
            .at
            .prelude_name(function)
            .is_some_and(|it| it.starts_with("map") || it.starts_with("tabulate"));
        if is_map && let Ty::Function(_) = part {
            let (callee, lacking) =
                (self.at.callee(function), self.solver.resolve(part).arrows().count());
            let message = format!(
                "this function needs {} beyond what {callee} gives it",
                count(lacking, "argument")
            );
            return Problem::error("lifted-type", place, message).hint("an array can't hold functions: give it its first arguments here, as in `map (f a) xs`");
        }
        let mark = if part.liftedness() == Liftedness::Lifted { '^' } else { '~' };
        let allowed = if limit == Liftedness::Unlifted {
            "what an array could hold"
        } else {
            "what a branch could give"
        };
        Problem::error(
            "lifted-type",
            place,
            format!("{} can't be used with {what}", self.at.callee(function)),
        )
        .hint(format!(
            "its type parameter stands only for {allowed}; one written `'{mark}t` allows more"
        ))
    }
}
