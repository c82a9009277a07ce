//! Where two types differ, when finding that by eye is work.

use itertools::Itertools;

use super::Checker;
use super::solver::same_form;
use crate::futhark::infer::phrase::{count, ordinal};
use crate::futhark::ty::{Ty, is_tuple};

impl Checker<'_> {
    /// Both types are resolved.
    pub(super) fn difference(&mut self, expected: &Ty, found: &Ty) -> Option<String> {
        let (mut wanted, mut got, mut owner) = (expected, found, None);
        let mut path = Vec::new();
        while same_form(wanted, got) {
            let mut pairs = wanted.children().into_iter().zip(got.children()).enumerate();
            let (index, inner) = pairs.find(|(_, (a, b))| !self.solver.could_unify(a, b))?;
            match wanted {
                Ty::Record(fields) => {
                    owner.get_or_insert(wanted);
                    path.push(&fields[index].0);
                }
                Ty::Array(..) => {}
                _ => (owner, path) = (None, Vec::new()),
            }
            (wanted, got) = inner;
        }
        let is_whole = std::ptr::eq(wanted, expected);
        let inner = self.outer_difference(wanted, got, is_whole);
        let Some(owner) = owner else { return inner };
        let (wanted, got) = (self.describe(wanted), self.describe(got));
        let place = match owner {
            Ty::Record(fields) if path.len() == 1 && is_tuple(fields.iter().map(|it| &it.0)) => {
                format!("the {} part", ordinal(path[0].parse().ok()?))
            }
            _ => format!("the field `{}`", path.iter().join(".")),
        };
        Some(match inner {
            Some(inner) => format!("in {place}, {inner}"),
            None => format!(
                "{place} has {got} where {} has {wanted}",
                self.called(owner, "the expected type")
            ),
        })
    }

    /// For two types that differ at the top.
    fn outer_difference(&self, expected: &Ty, found: &Ty, is_whole: bool) -> Option<String> {
        let labels = |ty: &Ty| match ty {
            Ty::Record(fields) => fields.iter().map(|it| format!("`{}`", it.0)).collect(),
            Ty::Sum(constructors) => constructors.iter().map(|it| format!("`#{}`", it.0)).collect(),
            _ => Vec::new(),
        };
        let unshared = |noun: &str| {
            let [extra, lacking] = [(found, expected), (expected, found)].map(|(these, those)| {
                let others: Vec<String> = labels(those);
                labels(these).into_iter().filter(|it| !others.contains(it)).collect_vec()
            });
            let listed = |names: &[String]| {
                let plural = if names.len() > 1 { "s" } else { "" };
                (!names.is_empty()).then(|| format!("the {noun}{plural} {}", names.join(", ")))
            };
            let (this, other) =
                (self.called(found, "it"), self.called(expected, "the expected type"));
            let parts = [
                listed(&lacking).map(|names| format!("lacks {names}")),
                listed(&extra).map(|names| format!("has {names}, which {other} hasn't")),
            ];
            let said = parts.into_iter().flatten().join(", and ");
            (!said.is_empty()).then(|| format!("{this} {said}"))
        };
        match (expected, found) {
            (Ty::Record(fields), Ty::Record(_)) if !is_tuple(fields.iter().map(|it| &it.0)) => {
                unshared("field")
            }
            (Ty::Sum(_), Ty::Sum(_)) => unshared("constructor"),
            (Ty::Function(_), _) => None,
            (_, Ty::Function(_)) if is_whole => Some(format!(
                "this function still needs {}",
                count(found.arrows().count(), "argument")
            )),
            (Ty::Param(var, _), _) | (_, Ty::Param(var, _)) => Some(format!(
                "`{}` is a type parameter, so the caller chooses what it is",
                var.name
            )),
            (Ty::Abstract(..), Ty::Abstract(..))
                if self.describe(expected) == self.describe(found) =>
            {
                Some("they have one name, but come from different instances of a module".to_owned())
            }
            (hidden @ Ty::Abstract(..), _) | (_, hidden @ Ty::Abstract(..)) => Some(format!(
                "{} is abstract, so only its module's functions can make or use one",
                self.describe(hidden)
            )),
            _ => None,
        }
    }

    fn called(&self, ty: &Ty, otherwise: &str) -> String {
        self.abbreviation(ty).map_or_else(|| otherwise.to_owned(), |name| format!("`{name}`"))
    }
}
