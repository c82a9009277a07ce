//! Types as messages show them: with what is known of the open ones, and with the names that the
//! program uses for records and sums.

use itertools::Itertools;

use super::Checker;
use super::solver::{Class, Prims};
use crate::futhark::ty::{Abbreviations, Fold, Size, Ty, Var};

impl Checker<'_> {
    /// A type in backticks, or a few words if all that is known is what kind of number it is.
    pub(super) fn describe(&self, ty: &Ty) -> String {
        let ty = self.solver.resolve(ty);
        match self.solver.state(&ty).map(|open| &open.class) {
            Some(Class::Prims(prims)) => kind_of_number(*prims).0.to_owned(),
            _ => format!("`{}`", Outline(self).ty(&ty).display(self.at.db)),
        }
    }

    /// The user's name for a record or a sum, if just one of those nearby stands for it.
    pub(super) fn abbreviation(&self, ty: &Ty) -> Option<String> {
        Abbreviations::new(self.at.db, self.at.def).without_sizes(ty)
    }
}

/// Replaces parts of a type by parameters whose names are the text to show.
struct Outline<'a>(&'a Checker<'a>);

impl Fold for Outline<'_> {
    const REPLACES_SCALARS: bool = true;

    fn replace_size(&mut self, _: &Size) -> Option<Size> {
        None
    }

    fn replace_type(&mut self, ty: &Ty, _: &mut Vec<Var>) -> Option<Ty> {
        let checker = self.0;
        let named = |text| Some(Ty::called(text));
        if matches!(ty, Ty::Record(_) | Ty::Sum(_)) {
            return named(checker.abbreviation(ty)?);
        }
        let mut show = |ty: &Ty| self.ty(&checker.solver.resolve(ty)).display(checker.at.db);
        named(match &checker.solver.state(ty)?.class {
            Class::Any => return None,
            Class::Prims(prims) => kind_of_number(*prims).1.to_owned(),
            Class::Fields(fields) => {
                format!(
                    "{{{}, ...}}",
                    fields.iter().map(|(name, ty)| format!("{name}: {}", show(ty))).join(", ")
                )
            }
            Class::Constructors(constructors) => {
                let mut each = constructors.iter().map(|(name, payload)| {
                    std::iter::once(format!("#{name}"))
                        .chain(payload.iter().map(&mut show))
                        .join(" ")
                });
                format!("({} | ...)", each.join(" | "))
            }
        })
    }
}

/// In a sentence, and inside a type.
fn kind_of_number(prims: Prims) -> (&'static str, &'static str) {
    match prims {
        Prims::SIGNED => ("a signed integer", "integer"),
        Prims::INTEGERS => ("an integer", "integer"),
        Prims::FLOATS => ("a floating-point number", "float"),
        Prims::BITS => ("an integer or a `bool`", "integer"),
        Prims::ALL => ("a number or a `bool`", "number"),
        _ => ("a number", "number"),
    }
}
