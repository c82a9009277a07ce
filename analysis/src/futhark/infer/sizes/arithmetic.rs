//! By how much two sizes differ. This only chooses the wording of a mismatch and its fix.

use super::Checker;
use crate::futhark::hir::Operator;
use crate::futhark::ty::{Arg, Fold, Head, Size, VarId};

pub(super) struct Difference {
    /// `found - expected`
    pub(super) value: i128,
    /// What had to be looked through, and what it stands for: a `let`-bound name or a `length`.
    pub(super) alias: Option<(Size, Size)>,
}

impl Checker<'_> {
    /// Present if the difference is a constant.
    pub(super) fn difference(&mut self, expected: &Size, found: &Size) -> Option<Difference> {
        let gap = Size::binary(Operator::Subtract, found.clone(), expected.clone());
        [false, true].into_iter().find_map(|looks_through| {
            let mut alias = None;
            let gap = gap.normalised(&mut |size| {
                let meaning = looks_through.then(|| self.meaning(size))??;
                alias.get_or_insert_with(|| (size.clone(), meaning.clone()));
                Some(meaning)
            });
            Some(Difference { value: gap?.as_int()?, alias })
        })
    }

    fn meaning(&mut self, size: &Size) -> Option<Size> {
        let db = self.at.db;
        let meaning = match (size.head(), size.operands()) {
            (Head::Var(var), _) => {
                let VarId::Local(binding) = var.id else { return None };
                self.definitions.get(&binding).or(self.out.let_size(binding))
            }
            (Head::Apply, [function, _]) => match function.head() {
                Head::Global(global)
                    if global.name(db) == "length" && global.def(db).file(db).embedded(db) =>
                {
                    function
                        .args()
                        .iter()
                        .find_map(|arg| if let Arg::Size(size) = arg { Some(size) } else { None })
                }
                _ => None,
            },
            _ => None,
        };
        Some(self.solver.size(&meaning?.clone()))
    }
}
