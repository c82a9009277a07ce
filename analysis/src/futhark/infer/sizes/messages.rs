//! The wording of errors about sizes. A mismatch shows both whole sizes in the user's own names,
//! points at where each came from, and offers a way out.

use super::Checker;
use super::arithmetic::Difference;
use super::unify::Clash;
use crate::futhark::hir::{Expr, ExprId, Pat, TypeExpr, TypeExprId};

use crate::futhark::infer::problem::{Place, Problem};
use crate::futhark::infer::reason::Reason;

use crate::futhark::infer::tables::Bound;
use crate::futhark::ty::{Abbreviations, Fold, Origin, Size, Ty, Var, VarId};

pub(super) struct Mismatch {
    pub(super) place: Place,
    pub(super) expected: Ty,
    pub(super) found: Ty,
    pub(super) reason: Reason,
    pub(super) clash: Clash,
}

impl Checker<'_> {
    pub(super) fn describe(&mut self, mut mismatch: Mismatch) -> Problem {
        (mismatch.expected, mismatch.found) =
            (self.solver.ty(&mismatch.expected), self.solver.ty(&mismatch.found));
        let [expected, found] = [&mismatch.expected, &mismatch.found].map(|ty| self.outline(ty));
        let label = format!("expected `{expected}`, found `{found}`");
        let (place, context) = (mismatch.place, self.context(mismatch.reason));
        match &mismatch.clash {
            Clash::Sizes { expected, found, late } => {
                let (expected, found) = (self.solver.size(expected), self.solver.size(found));
                let mut problem = self.unequal(&mismatch, &expected, &found).label(label);
                if let Some(field) =
                    field_with([&mismatch.expected, &mismatch.found], [&expected, &found])
                {
                    problem = problem.hint(format!("it's the field `{field}` that differs"));
                }
                late.iter().fold(problem, |problem, late| self.bound_too_late(problem, late))
            }
            Clash::Varies(size) => {
                let size = self.solver.size(size);
                self.varies(&mismatch, &size)
            }
            Clash::Consumes => {
                let message = format!(
                    "this function consumes its argument, but {context} expects one that doesn't"
                );
                let hint = "take the parameter without `*`, and `copy` it where it's consumed";
                Problem::error("consuming-function", place, message).label(label).hint(hint)
            }
            Clash::NotUnique => {
                let message = format!(
                    "{context} expects a function whose result is unique, but this one doesn't say so"
                );
                let hint = "write its result type with a `*`, and `copy` the result if it aliases anything";
                Problem::error("non-unique-function", place, message).label(label).hint(hint)
            }
        }
    }

    /// The type with a blank for each size that nothing has decided.
    fn outline(&self, ty: &Ty) -> String {
        let mut blank =
            |size: &Size| Some(if self.is_open(size) { Size::any() } else { size.clone() });
        self.names().display(&blank.ty(ty))
    }

    pub(super) fn names(&self) -> Abbreviations<'_> {
        Abbreviations::new(self.at.db, self.at.def)
    }

    fn is_open(&self, size: &Size) -> bool {
        size.as_var().is_some_and(|var| self.solver.open_since(var).is_some())
    }

    /// What is doing the expecting.
    fn context(&self, reason: Reason) -> String {
        match reason {
            Reason::Argument { function, .. } => self.at.callee(function),
            Reason::Result(_) | Reason::Recursion => "the declared result".to_owned(),
            Reason::Annotation(_) | Reason::Coercion | Reason::Pattern(_) => {
                "the annotation".to_owned()
            }
            Reason::Element(_) | Reason::Range(_) | Reason::Branch(_) => {
                "the first element".to_owned()
            }
            Reason::Iteration(_) | Reason::Initial => "the loop".to_owned(),
            Reason::Update(target) => {
                format!("the part of `{}` being replaced", self.at.phrase(target))
            }
            Reason::Role(role) => role.to_owned(),
        }
    }

    fn unequal(&mut self, mismatch: &Mismatch, expected: &Size, found: &Size) -> Problem {
        let db = self.at.db;
        let (wanted, got) = (expected.display(db), found.display(db));
        let difference = self.difference(expected, found);
        let mut problem = match &difference {
            Some(Difference { value: 0, alias }) => {
                self.alike(mismatch.place, &wanted, &got, alias.as_ref())
            }
            _ => Problem::error(
                "size-mismatch",
                mismatch.place,
                self.headline(mismatch, &wanted, &got),
            ),
        };
        let is_pattern = !self.is_open(expected)
            && expected.find(&mut |part| self.is_open(part).then_some(())).is_some();
        if is_pattern {
            problem = problem.hint(format!(
                "the size must be written in the form `{wanted}`; `:>` can give it that form"
            ));
        }
        if wanted == got && !is_pattern {
            problem = problem
                .hint("they only look alike: each is computed or bound in a different place");
        }
        problem = self.with_origin(self.with_origin(problem, expected), found);
        let Place::Expr(expr) = mismatch.place else { return problem };
        // A loop's initial value may be left out, and then has no text to change.
        if matches!(mismatch.reason, Reason::Initial) {
            return problem;
        }
        let gap = difference.map(|difference| difference.value);
        problem.repairs.extend(self.transpositions(mismatch, expr).filter(|_| gap != Some(0)));
        match gap {
            None | Some(0) => {
                let coercion = self.coercion_repair(mismatch, expr, gap.is_some());
                problem.repair(coercion.or_else(|| self.naming_repair(mismatch, expr, expected)))
            }
            Some(surplus) => problem.repair(self.trimming(mismatch, expr, expected, surplus)),
        }
    }

    fn alike(
        &self,
        place: Place,
        wanted: &str,
        got: &str,
        alias: Option<&(Size, Size)>,
    ) -> Problem {
        let Some((name, meaning)) = alias else {
            let message = format!("the sizes `{wanted}` and `{got}` are equal only as arithmetic");
            return Problem::error("size-mismatch", place, message)
                .hint("sizes are compared as they're written, and never simplified");
        };
        let (name, meaning) = (name.display(self.at.db), meaning.display(self.at.db));
        let message = format!(
            "the sizes `{wanted}` and `{got}` have the same value, but aren't the same expression"
        );
        Problem::error("size-mismatch", place, message)
            .hint(format!("`{name}` equals `{meaning}`, but sizes are compared as they're written"))
    }

    fn headline(&self, mismatch: &Mismatch, wanted: &str, got: &str) -> String {
        let subject = if let Place::Expr(expr) = mismatch.place {
            self.at.subject(expr)
        } else {
            "the value".to_owned()
        };
        let context = self.context(mismatch.reason);
        match mismatch.reason {
            Reason::Argument { .. } => {
                format!("{context} needs size `{wanted}` here, but {subject} has size `{got}`")
            }
            Reason::Result(_) => {
                format!(
                    "the result is declared with size `{wanted}`, but the body gives size `{got}`"
                )
            }
            Reason::Element(_) => format!(
                "an array's elements have one shape, but these have sizes `{wanted}` and `{got}`"
            ),
            Reason::Iteration(_) => format!(
                "the loop needs size `{wanted}` in each iteration, but its body gives size `{got}`"
            ),
            Reason::Initial => {
                format!("the loop needs size `{wanted}`, but starts with size `{got}`")
            }
            _ => format!("{context} has size `{wanted}`, but {subject} has size `{got}`"),
        }
    }

    /// Points at where a size came from, and at what made each unknown size in it.
    fn with_origin(&self, mut problem: Problem, size: &Size) -> Problem {
        let shown = size.display(self.at.db);
        for var in size.vars() {
            let Some(maker) = self.solver.maker(&var) else { continue };
            let why = self.why_unknown(&var, maker);
            problem = if problem.place == Place::Expr(maker) {
                problem.hint(why)
            } else {
                problem.related(Place::Expr(maker), why)
            };
        }
        match size.origin() {
            Some(Origin::Written(ty)) => match self.annotated_name(ty) {
                Some(holder) => {
                    problem.related(Place::Type(ty), format!("{holder} size `{shown}`"))
                }
                None => problem.related(Place::Type(ty), format!("size `{shown}` is written here")),
            },
            Some(Origin::Given(expr)) => {
                problem.related(Place::Expr(expr), format!("size `{shown}` is given here"))
            }
            Some(Origin::Made(expr)) => problem.related(
                Place::Expr(expr),
                format!("{} has size `{shown}`", self.at.subject(expr)),
            ),
            None => match self.parameter_with(size) {
                Some((place, name)) => {
                    problem.related(place, format!("`{name}` has size `{shown}`"))
                }
                None => problem,
            },
        }
    }

    fn why_unknown(&self, var: &Var, maker: ExprId) -> String {
        let bound = self.out.bound(maker).iter().find(|bound| match bound {
            Bound::Value(size) => size.as_var() == Some(var),
            Bound::Shape(other) | Bound::Hidden(other, _) => other == var,
        });
        let why = match (bound, &self.at.body[maker]) {
            (Some(Bound::Value(_)), _) => {
                "is this value, which is too involved to be written as a size"
            }
            (Some(Bound::Hidden(..)), _) => {
                "is the size of this, seen from outside the names that it uses"
            }
            (_, Expr::If { .. } | Expr::Match { .. }) => {
                "is unknown, because the branches differ in size"
            }
            (_, Expr::Loop { .. }) => "is unknown, because the loop changes it",
            _ => "is the size of this, known only at run time",
        };
        format!("`{}` {why}", var.name)
    }

    /// What a written array type is the type of, with its verb: "`xs` has".
    fn annotated_name(&self, array: TypeExprId) -> Option<String> {
        let body = self.at.body;
        let bare = |ty: TypeExprId| if let TypeExpr::Unique(inner) = body[ty] { inner } else { ty };
        body.pats.values().find_map(|pat| {
            let Pat::Ascribe { pat, ty } = *pat else { return None };
            let name = &body[self.at.pattern_name(pat)?].name;
            match body[bare(ty)] {
                _ if bare(ty) == array => Some(format!("`{name}` has")),
                TypeExpr::Array { element, .. } if element == array => {
                    Some(format!("the rows of `{name}` have"))
                }
                _ => None,
            }
        })
    }

    /// The first name whose value has an inferred size.
    fn parameter_with(&self, size: &Size) -> Option<(Place, &str)> {
        let (name, _) =
            self.out.bindings.iter().find(|(_, ty)| ty.witnessed_sizes().contains(&size))?;
        Some((Place::Binding(name), &self.at.body[name].name))
    }

    /// Explains why a size that was left to inference couldn't simply be inferred.
    fn bound_too_late(&self, problem: Problem, late: &Var) -> Problem {
        let VarId::Local(binding) = late.id else { return problem };
        let hint = format!(
            "an array bound before `{0}` can't be inferred to have its size: bind `{0}` first",
            late.name
        );
        problem
            .related(Place::Binding(binding), format!("`{}` exists only from here on", late.name))
            .hint(hint)
    }

    fn varies(&self, mismatch: &Mismatch, size: &Size) -> Problem {
        let context = self.context(mismatch.reason);
        let message = format!(
            "{context} needs sizes that are the same in every call, but this function's vary"
        );
        let label = format!(
            "in `{}`, each call decides `{}`",
            self.outline(&mismatch.found),
            size.display(self.at.db)
        );
        let problem = Problem::error("varying-size", mismatch.place, message).label(label);
        let problem = match size.origin() {
            Some(Origin::Made(expr) | Origin::Given(expr)) => {
                problem.related(Place::Expr(expr), "the size comes from here")
            }
            _ => problem,
        };
        if self.at.has_prelude()
            && (context.starts_with("`map") || context.starts_with("`tabulate"))
        {
            return problem.hint("the rows of an array have one length: fix it outside the function, or join the rows with `flatmap'`");
        }
        problem.hint("fix the size outside the function, or coerce to it with `:>`")
    }

    pub(super) fn existential_parameter(&self, place: Place, function: ExprId) -> Problem {
        let callee = self.at.callee(function);
        let message =
            format!("{callee} would pass on a size that exists only once this function has run");
        let hint = "apply the functions one after the other, as in `xs |> f |> g`, instead of composing them";
        Problem::error("existential-parameter", place, message)
            .label("each call decides the size of its result")
            .hint(hint)
    }

    pub(super) fn stranded(&self, place: Place, size: &Size) -> Problem {
        let shown = size.display(self.at.db);
        let message = format!(
            "this gives a function that needs an argument of size `{shown}`, which no caller can know"
        );
        let hint = "let that function take any size, and coerce with `:>` inside it";
        self.with_origin(Problem::error("existential-parameter", place, message), size).hint(hint)
    }

    pub(super) fn ambiguous(&self, place: Place) -> Problem {
        let (subject, ty) = self.subject_at(place);
        Problem::error(
            "ambiguous-size",
            place,
            format!("nothing decides a size that {subject} needs"),
        )
        .label(format!("its type is `{}`", self.outline(ty)))
        .hint("write the type with all its sizes, as in `([] : [0][3]f32)`")
    }

    pub(super) fn too_early(&self, place: Place, var: &Var, maker: ExprId) -> Problem {
        let (subject, ty) = self.subject_at(place);
        Problem::error(
            "causality",
            place,
            format!("{subject} needs the size `{}` before it has been computed", var.name),
        )
        .label(format!("its type is `{}`", self.names().display(ty)))
        .related(Place::Expr(maker), "the size is known only after this")
        .hint("compute the array first, in a `let` of its own")
    }

    fn subject_at(&self, place: Place) -> (String, &Ty) {
        match place {
            Place::Expr(expr) => (self.at.subject(expr), self.out.expr(expr)),
            Place::Pat(pat) => ("this parameter".to_owned(), self.out.pat(pat)),
            _ => ("this".to_owned(), &Ty::Error),
        }
    }
}

/// The path to the first field of two records that has these two sizes in one place.
fn field_with(types: [&Ty; 2], sizes: [&Size; 2]) -> Option<String> {
    let [Ty::Record(expected), Ty::Record(found)] = types.map(|ty| ty.shape().1) else {
        return None;
    };
    let mut fields = expected.iter().zip(found.iter());
    fields.find_map(|((name, a), (_, b))| match field_with([a, b], sizes) {
        Some(inner) => Some(format!("{name}.{inner}")),
        None => a
            .shape()
            .0
            .into_iter()
            .zip(b.shape().0)
            .any(|(a, b)| [a, b] == sizes)
            .then(|| name.to_string()),
    })
}
