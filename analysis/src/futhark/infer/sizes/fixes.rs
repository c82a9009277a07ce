//! The ways out of a size mismatch: a transposition, a coercion or a slice.

use super::Checker;
use super::messages::Mismatch;
use crate::futhark::hir::{Expr, ExprId, TypeExpr};
use crate::futhark::infer::problem::Place;
use crate::futhark::infer::reason::Reason;
use crate::futhark::infer::repair::{Change, Piece, Repair, Trial};
use crate::futhark::ty::{Fold, Head, Origin, Size, Ty, Var, VarId};

impl Checker<'_> {
    pub(super) fn transpositions(
        &self,
        mismatch: &Mismatch,
        expr: ExprId,
    ) -> impl Iterator<Item = Repair> {
        let candidates = match mismatch.reason {
            Reason::Argument { call, .. } if let Expr::Apply { args, .. } = &self.at.body[call] => {
                args.clone()
            }
            _ => vec![expr],
        };
        let matrices = candidates
            .into_iter()
            .rev()
            .filter(|it| self.out.expr(*it).shape().0.len() > 1 && self.at.has_prelude());
        matrices.map(|matrix| {
            let (title, change) = match &self.at.body[matrix] {
                Expr::Apply { function, args }
                    if self.at.prelude_name(*function).is_some_and(|it| it == "transpose") =>
                {
                    let bare = Change::Replace(matrix, vec![Piece::Argument(args[0])]);
                    ("Remove the `transpose`".to_owned(), bare)
                }
                _ => (
                    format!(
                        "Swap the rows and columns of `{}` with `transpose`",
                        self.at.phrase(matrix)
                    ),
                    self.at.applying("transpose", matrix),
                ),
            };
            Repair { title, change, trial: Some(Trial::Transpose(matrix)) }
        })
    }

    pub(super) fn coercion_repair(
        &self,
        mismatch: &Mismatch,
        expr: ExprId,
        is_certain: bool,
    ) -> Option<Repair> {
        let (expected, found) =
            (mismatch.expected.witnessed_sizes(), mismatch.found.witnessed_sizes());
        let differing: Vec<&Size> =
            expected.iter().zip(&found).filter(|(a, b)| a != b).map(|(a, _)| *a).collect();
        if differing.is_empty()
            || !can_be_written(&mismatch.expected)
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
        let shown = self.names().display(&target);
        let title = match is_certain {
            true => format!("Coerce with `:> {shown}`"),
            false => format!("If they are equal at run time, coerce with `:> {shown}`"),
        };
        Some(Repair {
            title,
            change: self.at.coercing(expr, &shown, target.free_sizes()),
            trial: Some(Trial::Coerce(expr)),
        })
    }

    /// Coerces to a size that a parameter left blank, which first has to be given its name.
    pub(super) fn naming_repair(
        &self,
        mismatch: &Mismatch,
        expr: ExprId,
        expected: &Size,
    ) -> Option<Repair> {
        let var = expected.as_var().filter(|var| self.is_inferred_param(var))?;
        let Some(Origin::Written(blank)) = expected.origin() else { return None };
        let is_blank = matches!(self.at.body[blank], TypeExpr::Array { size: None, .. });
        let is_operator = !self.at.def.name(self.at.db).starts_with(char::is_alphabetic);
        if !is_blank || is_operator || !can_be_written(&mismatch.expected) {
            return None;
        }
        let mut keep =
            |size: &Size| Some(if size == expected { size.clone() } else { Size::any() });
        let shown = self.names().display(&keep.ty(&mismatch.expected));
        let then = self.at.coercing(expr, &shown, Vec::new()).into();
        let title = format!(
            "If they are equal at run time, name the size `{}` and coerce with `:> {shown}`",
            var.name
        );
        Some(Repair {
            title,
            change: Change::Declare { name: var.name.clone(), blank, then },
            trial: Some(Trial::Coerce(expr)),
        })
    }

    /// Leaves out the last elements of an array that is longer by a constant.
    pub(super) fn trimming(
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
        let after = format!("[:{}]", self.names().of_size(expected).display(self.at.db));
        let what = if surplus == 1 { "element".to_owned() } else { format!("{surplus} elements") };
        let title = format!("Leave out the last {what}: `{name}{after}`");
        let change = Change::Wrap {
            place: Place::Expr(expr),
            before: String::new(),
            after,
            grouped: false,
            names: expected.vars(),
        };
        Some(Repair { title, change, trial: Some(Trial::Slice(expr)) })
    }

    /// The type that is found at a place, once the fix on trial has been made.
    pub(super) fn as_repaired(&mut self, place: Place, found: &Ty) -> Option<Ty> {
        match *self.trial? {
            Trial::Coerce(expr) if place == Place::Expr(expr) => {
                let found = self.solver.ty(found);
                Some(self.loosen(&found, |_| true))
            }
            Trial::Slice(expr) if place == Place::Expr(expr) => {
                let Ty::Array(_, element) = self.solver.form(found) else { return None };
                Some(Ty::Array(self.solver.open_size(), element))
            }
            _ => None,
        }
    }

    fn is_inferred_param(&self, var: &Var) -> bool {
        matches!(var.id, VarId::Fresh(_))
            && self.out.scheme.params.iter().any(|param| param.var() == var)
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
}

/// Whether a coercion could spell the type out, sizes aside.
fn can_be_written(ty: &Ty) -> bool {
    !ty.any(&mut |part| {
        matches!(part, Ty::Function(_) | Ty::Error | Ty::Param(Var { id: VarId::Fresh(_), .. }, _))
    })
}
