//! The wording of the first pass's errors, and the fixes that it suggests.

use itertools::Itertools;

use super::Checker;
use super::solver::{Clash, Class, Open, Prims};
use crate::futhark::hir::{Expr, ExprId, Liftedness, Name, Prim};
use crate::futhark::infer::limits::too_large;
use crate::futhark::infer::phrase::{count, ordinal};
use crate::futhark::infer::problem::{Place, Problem};
use crate::futhark::infer::reason::Reason;
use crate::futhark::infer::repair::{Change, Repair};
use crate::futhark::infer::{MAX_TRIALS, Trial};
use crate::futhark::names::nearest;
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

    pub(super) fn no_field(&self, place: Place, ty: &Ty, name: &Name) -> Problem {
        let problem = Problem::error(
            "unknown-field",
            place,
            format!("there is no field `{name}` in {}", self.describe(ty)),
        );
        match ty {
            Ty::Record(fields) => {
                let names = fields.iter().map(|field| &field.0);
                let listed = names.clone().take(12).map(|name| format!("`{name}`")).join(", ");
                let problem = if (1..=12).contains(&fields.len()) {
                    problem.label(format!("its fields are {listed}"))
                } else {
                    problem
                };
                problem.repair(respelling(place, name, names))
            }
            Ty::Array(..) => {
                problem.hint(format!("to take it from each element, write `map (.{name})`"))
            }
            Ty::Abstract(..) => problem.hint("the type is abstract, so its fields are hidden"),
            _ => problem.label("only records and tuples have fields"),
        }
    }

    fn no_constructor(&self, place: Place, sum: &Ty, name: &Name) -> Problem {
        let message = format!("there is no constructor `#{name}` in {}", self.describe(sum));
        let problem = Problem::error("unknown-constructor", place, message);
        let Ty::Sum(constructors) = sum else { return problem };
        match nearest(name, constructors.iter().map(|constructor| &constructor.0)) {
            Some(near) => problem.hint(format!("did you mean `#{near}`?")),
            None => problem,
        }
    }

    pub(super) fn not_a_function(
        &self,
        function: ExprId,
        ty: &Ty,
        args: &[ExprId],
        index: usize,
    ) -> Problem {
        let shown = self.describe(ty);
        if index > 0 {
            let (callee, takes) = (self.at.callee(function), count(index, "argument"));
            let message = format!("{callee} takes {takes}, but is given {}", args.len());
            let problem = Problem::error("not-a-function", Place::Expr(args[index]), message)
                .label("one argument too many");
            let problem = problem.related(Place::Expr(function), format!("this is {shown}"));
            let previous = self.out.exprs.get(args[index - 1]).unwrap_or(&Ty::Error);
            return self.with_parted_index(problem, (args[index - 1], previous), args[index]);
        }
        let subject = self.at.subject(function);
        let message = match self.solver.state(&self.solver.head(ty)).map(|open| &open.class) {
            Some(Class::Any) => {
                format!("{subject} is used elsewhere as something that can't be a function")
            }
            _ => format!("{subject} is {shown}, not a function, so it takes no arguments"),
        };
        let problem = Problem::error("not-a-function", Place::Expr(function), message);
        self.with_parted_index(problem, (function, ty), args[0])
    }

    pub(super) fn not_indexable(&self, expr: ExprId, ty: &Ty, indices: usize) -> Problem {
        let shown = self.describe(ty);
        let message = match self.solver.resolve(ty).shape().0.len() {
            0 => format!("only an array can be indexed, but this is {shown}"),
            rank => {
                format!("{shown} has {}, but is given {indices} indices", count(rank, "dimension"))
            }
        };
        let problem = Problem::error("not-an-array", Place::Expr(expr), message);
        match self.solver.head(ty) {
            Ty::Function(_) => {
                problem.hint("to pass an array to a function, put a space before `[`")
            }
            _ => problem,
        }
    }

    pub(super) fn ambiguous(&self, ty: &Ty, open: &Open) -> Problem {
        let (message, label) = match open.class {
            Class::Fields(_) => {
                ("the type of this record is ambiguous", "it may have other fields too")
            }
            Class::Constructors(_) => {
                ("the type of this constructor is ambiguous", "it may have other constructors too")
            }
            _ => (
                "the type of what is compared here is ambiguous",
                "equality doesn't work on every type",
            ),
        };
        let known = if matches!(open.class, Class::Any) {
            String::new()
        } else {
            format!("it is {}, and ", self.describe(ty))
        };
        let problem = Problem::error("ambiguous-type", open.place, message).label(known + label);
        problem.hint("write the type on a parameter, on the result, or as `(expression : type)`")
    }
}

fn respelling<'a>(
    place: Place,
    name: &Name,
    fields: impl Iterator<Item = &'a Name>,
) -> Option<Repair> {
    let (Place::Expr(expr), Some(near)) = (place, nearest(name, fields)) else { return None };
    let change = Change::Rename { expr, old: name.clone(), new: near.clone() };
    Some(Repair {
        title: format!("Change `{name}` to `{near}`"),
        change,
        trial: Some(Trial::Rename(expr, name.clone(), near.clone())),
    })
}
