//! The errors for a value that is taken apart, called or compared in a way that its type doesn't allow.

use itertools::Itertools;

use super::Checker;
use super::solver::{Class, Open};
use crate::futhark::hir::{Expr, ExprId, Name};
use crate::futhark::infer::Trial;
use crate::futhark::infer::phrase::count;
use crate::futhark::infer::problem::{Place, Problem};
use crate::futhark::infer::repair::{Change, Repair};
use crate::futhark::names::nearest;
use crate::futhark::ty::Ty;

impl Checker<'_> {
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

    pub(super) fn no_constructor(&self, place: Place, sum: &Ty, name: &Name) -> Problem {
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
        match (self.solver.head(ty), &self.at.body[args[0]]) {
            (Ty::Array(..), Expr::Array(_)) => {
                self.with_parted_index(problem, (function, ty), args[0])
            }
            (Ty::Array(..), _) => {
                problem.hint("an array is indexed with square brackets, as in `xs[i, j]`")
            }
            _ => problem,
        }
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
