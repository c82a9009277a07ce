//! What becomes of the types still open at the end of a definition: numbers take their default,
//! free types in the signature become parameters, and the rest are ambiguous.

use super::solver::{Class, Open};
use super::{Checker, Skeletons};
use crate::OpenNumbers;
use crate::futhark::hir::{Parent, Pat, Prim, Root, TypeExpr};
use crate::futhark::infer::limits::too_large;
use crate::futhark::infer::naming::Namer;
use crate::futhark::infer::problem::{Place, Problem};
use crate::futhark::infer::repair::{Change, Repair};
use crate::futhark::ty::{Param, SharedRecords, Ty};

const LETTERS: [&str; 6] = ["a", "b", "c", "d", "e", "t"];

impl Checker<'_> {
    pub(super) fn settle(mut self) -> Skeletons {
        self.solver.tainted |= self.at.body.pats.values().any(|pat| *pat == Pat::Missing);
        self.solver.tainted |= self.at.body.types.values().any(|ty| *ty == TypeExpr::Missing);
        let grown = || {
            self.out.exprs.iter().find(|(_, ty)| self.solver.is_too_large(ty)).map(|(expr, _)| expr)
        };
        let grown = self.overgrown.or_else(grown).map(Place::Expr);
        if let Some(place) =
            grown.or(self.solver.is_too_large(&self.own_type).then_some(Place::Name))
        {
            return Skeletons {
                problems: vec![too_large(place)],
                is_abandoned: true,
                ..Skeletons::default()
            };
        }
        self.prefer_floats();
        let visible = self.open_parts(&self.own_type);
        self.report_ambiguity();
        self.out.unsettled = self.solver.tainted.then(|| self.solver.resolve(&self.own_type));
        let mut namer = self.namer.take().unwrap_or_else(|| Namer::new(self.at));
        for ty in visible.iter().cloned().chain(self.solver.all()) {
            if let Some(open) = self.solver.state(&ty).cloned() {
                let solution = self.solution(&ty, &open, visible.contains(&ty), &mut namer);
                self.solver.force(&ty, solution);
            }
        }
        let Self { solver, mut out, .. } = self;
        let tables = out
            .exprs
            .values_mut()
            .chain(out.pats.values_mut())
            .chain(out.type_args.values_mut().flatten());
        let mut records = SharedRecords::default();
        tables.for_each(|ty| *ty = records.rebuild(&solver.head(ty), |ty| solver.resolve(ty)));
        Skeletons { tainted: solver.tainted, ..out }
    }

    /// Where a user's inputs are to be floats, makes one of each number there that can be.
    fn prefer_floats(&mut self) {
        let Parent::Expression { numbers: OpenNumbers::Floats, .. } =
            self.at.def.parent(self.at.db)
        else {
            return;
        };
        let args = self.at.body.application().map_or(&[][..], |(_, args)| args);
        for ty in args.iter().filter_map(|&arg| self.out.exprs.get(arg)) {
            self.solver.resolve(ty).any(&mut |part| {
                let class = self.solver.state(part).map(|open| &open.class);
                if matches!(class, Some(Class::Prims(prims)) if prims.contains(Prim::F64)) {
                    self.solver.force(part, Ty::Prim(Prim::F64));
                }
                false
            });
        }
    }

    /// One annotation often settles many types, so only the first is reported.
    fn report_ambiguity(&mut self) {
        if self.solver.tainted {
            return;
        }
        let with_state = self
            .solver
            .all()
            .filter_map(|ty| self.solver.state(&ty).map(|open| (ty.clone(), open)));
        let ambiguous = with_state.filter_map(|(ty, open)| match open.class {
            Class::Fields(_) | Class::Constructors(_) => Some((false, ty, open)),
            Class::Any if open.needs_equality => Some((true, ty, open)),
            _ => None,
        });
        if let Some((_, ty, open)) = ambiguous.min_by_key(|(is_vague, ..)| *is_vague) {
            self.report(self.ambiguous(&ty, open));
        }
    }

    fn solution(&mut self, ty: &Ty, open: &Open, is_visible: bool, namer: &mut Namer) -> Ty {
        match open.class {
            Class::Prims(prims) => {
                if is_visible && !self.solver.tainted {
                    self.report(self.defaulted(ty, open, prims.default()));
                }
                Ty::Prim(prims.default())
            }
            _ if self.solver.tainted => Ty::Error,
            _ if is_visible => {
                let var = self.type_variable(namer, &LETTERS);
                self.out.inferred_params.push(Param::Type(var.clone(), open.limit));
                Ty::Param(var, open.limit)
            }
            _ => Ty::tuple([]),
        }
    }

    fn defaulted(&self, ty: &Ty, open: &Open, prim: Prim) -> Problem {
        let Root::Value { function, .. } = &self.at.body.root else {
            unreachable!("only a value has a type of its own")
        };
        let mut names = function.params.iter().flat_map(|pat| self.at.body.bindings_of(*pat));
        let param = names
            .find(|name| self.bindings.get(*name).is_some_and(|own| self.solver.head(own) == *ty));
        let (name, prim) = (self.at.def.name(self.at.db), prim.name());
        let hint = "later uses can't change it: write the type, or give a literal a suffix";
        let Some(param) = param else {
            let message =
                format!("nothing fixes a number type in `{name}`, so it defaults to `{prim}`");
            return Problem::warning("defaulted-type", open.place, message).hint(hint);
        };
        let message = format!(
            "nothing fixes the type of `{}`, so it defaults to `{prim}`",
            self.at.body[param].name
        );
        let is_whole = function.params.iter().any(|pat| self.at.body[*pat] == Pat::Bind(param));
        let change = Change::Wrap {
            place: Place::Binding(param),
            before: String::new(),
            after: format!(": {prim}"),
            grouped: true,
            names: Vec::new(),
        };
        let repair = is_whole.then(|| Repair {
            title: format!("Write the type `{prim}`"),
            change,
            trial: None,
        });
        Problem::warning("defaulted-type", Place::Binding(param), message).hint(hint).repair(repair)
    }
}
