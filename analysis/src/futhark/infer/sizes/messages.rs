//! The wording of errors about sizes. A mismatch shows both whole sizes in the user's own names,
//! points at where each came from, and offers a way out.

use super::Checker;
use super::arithmetic::Difference;
use super::unify::Clash;
use crate::futhark::hir::{Expr, ExprId, Pat, TypeExpr, TypeExprId};
use crate::futhark::infer::Trial;
use crate::futhark::infer::problem::{Place, Problem};
use crate::futhark::infer::reason::Reason;
use crate::futhark::infer::repair::{Change, Repair};
use crate::futhark::ty::{Fold, Head, Origin, Size, Ty, Var, VarId};

pub(super) struct Mismatch {
    pub(super) place: Place,
    pub(super) expected: Ty,
    pub(super) found: Ty,
    pub(super) reason: Reason,
    pub(super) clash: Clash,
}

impl Checker<'_> {
    pub(super) fn describe(&mut self, mut mismatch: Mismatch) -> Problem {
        let db = self.at.db;
        (mismatch.expected, mismatch.found) =
            (self.solver.ty(&mismatch.expected), self.solver.ty(&mismatch.found));
        let label = format!(
            "expected `{}`, found `{}`",
            mismatch.expected.display(db),
            mismatch.found.display(db)
        );
        let (place, context) = (mismatch.place, self.context(mismatch.reason));
        match &mismatch.clash {
            Clash::Sizes { expected, found } => {
                let (expected, found) = (self.solver.size(expected), self.solver.size(found));
                self.unequal(&mismatch, &expected, &found).label(label)
            }
            Clash::OutOfScope(size, var) => {
                let size = self.solver.size(size);
                self.out_of_scope(place, &size, var)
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

    /// What is doing the expecting.
    fn context(&self, reason: Reason) -> String {
        match reason {
            Reason::Argument { function, .. } => self.at.callee(function),
            Reason::Result(_) | Reason::Recursion => "the declared result".to_owned(),
            Reason::Annotation(_) | Reason::Coercion(_) | Reason::Pattern(_) => {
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
                let message =
                    format!("the sizes `{wanted}` and `{got}` are equal only as arithmetic");
                let hint = match alias {
                    Some((name, meaning)) => format!(
                        "`{}` has the value of `{}`, but sizes are compared as they're written",
                        name.display(db),
                        meaning.display(db)
                    ),
                    None => {
                        "sizes are compared as they're written, and never simplified".to_owned()
                    }
                };
                Problem::error("size-mismatch", mismatch.place, message).hint(hint)
            }
            _ => Problem::error(
                "size-mismatch",
                mismatch.place,
                self.headline(mismatch, &wanted, &got),
            ),
        };
        if wanted == got {
            problem = problem.hint("they look alike, but each is computed separately; bind the value once and use its name");
        }
        problem = self.with_origin(self.with_origin(problem, expected), found);
        let Place::Expr(expr) = mismatch.place else { return problem };
        let gap = difference.map(|difference| difference.value);
        problem.repairs.extend(self.transpositions(mismatch, expr).filter(|_| gap != Some(0)));
        match gap {
            None | Some(0) => problem.repair(self.coercion_repair(mismatch, expr, gap.is_some())),
            Some(surplus) => problem.repair(self.trimming(mismatch, expr, expected, surplus)),
        }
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
                format!("the result is declared with size `{wanted}`, but the body gives `{got}`")
            }
            Reason::Element(_) => format!(
                "an array's elements have one shape, but these have sizes `{wanted}` and `{got}`"
            ),
            Reason::Iteration(_) => format!(
                "the loop needs size `{wanted}` in each iteration, but its body gives `{got}`"
            ),
            Reason::Initial => format!("the loop needs size `{wanted}`, but starts with `{got}`"),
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
                Some((place, name)) => {
                    problem.related(place, format!("`{name}` has size `{shown}`"))
                }
                None => problem.related(Place::Type(ty), format!("size `{shown}` is written here")),
            },
            Some(Origin::Given(expr)) => {
                problem.related(Place::Expr(expr), format!("size `{shown}` is given here"))
            }
            Some(Origin::Made(expr)) => {
                let what = match self.at.body[expr] {
                    Expr::Index { .. } => "this slice".to_owned(),
                    Expr::Range { .. } => "this range".to_owned(),
                    _ => self.at.subject(expr),
                };
                problem.related(Place::Expr(expr), format!("{what} has size `{shown}`"))
            }
            None => match self.parameter_with(size) {
                Some((place, name)) => {
                    problem.related(place, format!("`{name}` has size `{shown}`"))
                }
                None => problem,
            },
        }
    }

    fn why_unknown(&self, var: &Var, maker: ExprId) -> String {
        use crate::futhark::infer::Bound;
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

    /// The name whose annotation is this array type, or has it as a row.
    fn annotated_name(&self, array: TypeExprId) -> Option<(Place, &str)> {
        let body = self.at.body;
        let inner = |ty: &TypeExprId| {
            if let TypeExpr::Unique(inner) = body[*ty] { Some(inner) } else { None }
        };
        body.pats.values().find_map(|pat| {
            let Pat::Ascribe { pat, ty } = *pat else { return None };
            let name = self
                .at
                .pattern_name(pat)
                .filter(|_| std::iter::successors(Some(ty), inner).any(|ty| ty == array))?;
            Some((Place::Type(array), body[name].name.as_str()))
        })
    }

    /// The first name whose value has an inferred size.
    fn parameter_with(&self, size: &Size) -> Option<(Place, &str)> {
        let (name, _) =
            self.out.bindings.iter().find(|(_, ty)| ty.witnessed_sizes().contains(&size))?;
        Some((Place::Binding(name), &self.at.body[name].name))
    }

    fn transpositions(&self, mismatch: &Mismatch, expr: ExprId) -> impl Iterator<Item = Repair> {
        let candidates = match (mismatch.reason, expr) {
            (Reason::Argument { call, .. }, _)
                if let Expr::Apply { args, .. } = &self.at.body[call] =>
            {
                args.clone()
            }
            _ => vec![expr],
        };
        let matrices = candidates
            .into_iter()
            .rev()
            .filter(|it| self.out.expr(*it).shape().0.len() > 1 && self.at.has_prelude());
        matrices.map(|matrix| Repair {
            title: format!(
                "swap the rows and columns of `{}` with `transpose`",
                self.at.phrase(matrix)
            ),
            change: self.at.applying("transpose", matrix),
            trial: Some(Trial::Transpose(matrix)),
        })
    }

    fn coercion_repair(
        &self,
        mismatch: &Mismatch,
        expr: ExprId,
        is_certain: bool,
    ) -> Option<Repair> {
        let (expected, found) =
            (mismatch.expected.witnessed_sizes(), mismatch.found.witnessed_sizes());
        let differing: Vec<&Size> =
            expected.iter().zip(&found).filter(|(a, b)| a != b).map(|(a, _)| *a).collect();
        let unwritable = |ty: &Ty| {
            matches!(
                ty,
                Ty::Function(_) | Ty::Error | Ty::Param(Var { id: VarId::Fresh(_), .. }, _)
            )
        };
        if mismatch.expected.any(&mut |ty| unwritable(ty))
            || !differing.iter().all(|size| self.is_writable(size))
        {
            return None;
        }
        let mut blank = |size: &Size| {
            Some(if differing.contains(&size) || self.is_writable(size) {
                size.clone()
            } else {
                Size::any()
            })
        };
        let target = blank.ty(&mismatch.expected);
        let shown = target.display(self.at.db);
        let title = match is_certain {
            true => format!("coerce with `:> {shown}`"),
            false => format!("if they are equal at run time, coerce with `:> {shown}`"),
        };
        Some(Repair {
            title,
            change: self.at.coercing(expr, &shown, target.free_sizes()),
            trial: None,
        })
    }

    /// Leaves out the last elements of an array that is longer by a constant.
    fn trimming(
        &self,
        mismatch: &Mismatch,
        expr: ExprId,
        expected: &Size,
        surplus: i128,
    ) -> Option<Repair> {
        let Ty::Array(outermost, _) = &mismatch.expected else { return None };
        let name = self
            .at
            .name_of(expr)
            .filter(|_| surplus > 0 && outermost == expected && self.is_writable(expected))?;
        let after = format!("[:{}]", expected.display(self.at.db));
        let what = if surplus == 1 { "element".to_owned() } else { format!("{surplus} elements") };
        let title = format!("leave out the last {what}: `{name}{after}`");
        let change = Change::Wrap {
            place: Place::Expr(expr),
            before: String::new(),
            after,
            grouped: false,
            names: expected.vars(),
        };
        Some(Repair { title, change, trial: None })
    }

    /// Whether all that a size mentions has a name in the source.
    fn is_writable(&self, size: &Size) -> bool {
        let nameless = |part: &Size| {
            matches!(
                part.head(),
                Head::Var(Var { id: VarId::Fresh(_), .. }) | Head::Existential(..)
            )
        };
        size.find(&mut |part| {
            (nameless(part) || *part.head() == Head::Any && size.weight() > 1).then_some(())
        })
        .is_none()
    }

    fn out_of_scope(&self, place: Place, size: &Size, var: &Var) -> Problem {
        let shown = size.display(self.at.db);
        let message = format!(
            "this would give size `{shown}` to something that is bound before `{}` exists",
            var.name
        );
        let problem = Problem::error("escaping-size", place, message);
        let problem = match var.id {
            VarId::Local(binding) => problem.related(
                Place::Binding(binding),
                format!("`{}` exists only from here on", var.name),
            ),
            VarId::Fresh(_) => problem,
        };
        self.with_origin(problem, size)
            .hint("bind the size first, or coerce the earlier array with `:>`")
    }

    fn varies(&self, mismatch: &Mismatch, size: &Size) -> Problem {
        let context = self.context(mismatch.reason);
        let message = format!(
            "{context} needs sizes that are the same in every call, but this function's vary"
        );
        let label = format!(
            "in `{}`, each call decides `{}`",
            mismatch.found.display(self.at.db),
            size.display(self.at.db)
        );
        let problem = Problem::error("varying-size", mismatch.place, message).label(label);
        let problem = match size.origin() {
            Some(Origin::Made(expr) | Origin::Given(expr)) => {
                problem.related(Place::Expr(expr), "the size comes from here")
            }
            _ => problem,
        };
        problem.hint("the rows of an array have one length: compute it outside the function, or use `flatmap`")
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
        let mut blank = |size: &Size| {
            Some(if size.find_var(|var| self.solver.open_since(var).is_some()).is_some() {
                Size::any()
            } else {
                size.clone()
            })
        };
        Problem::error(
            "ambiguous-size",
            place,
            format!("nothing decides a size that {subject} needs"),
        )
        .label(format!("its type is `{}`", blank.ty(ty).display(self.at.db)))
        .hint("write the type with all its sizes, as in `([] : [0][3]f32)`")
    }

    pub(super) fn too_early(&self, place: Place, var: &Var, maker: ExprId) -> Problem {
        let (subject, ty) = self.subject_at(place);
        Problem::error(
            "causality",
            place,
            format!("{subject} needs the size `{}` before it has been computed", var.name),
        )
        .label(format!("its type is `{}`", ty.display(self.at.db)))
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
