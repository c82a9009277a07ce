//! The second pass from end to end, for a value, a spec or a type, and the tables that it leaves.

use super::Checker;
use super::solver::{SizeSlot, Solver};
use crate::futhark::hir::{DefKind, Expr, Liftedness, Root, TypeExprId, TypeParam};
use crate::futhark::infer::problem::{Place, Problem};
use crate::futhark::infer::tables::{Bound, Inference};
use crate::futhark::infer::written;
use crate::futhark::ty::{Arg, Arrow, Fold, Param, Scheme, SharedRecords, Size, Substitution, Ty};

impl Checker<'_> {
    pub(super) fn root(mut self) -> Inference {
        let scheme = match &self.at.body.root {
            Root::Value { function, .. } => {
                self.named_function(function, Place::Name, &self.skeletons.inferred_params)
            }
            Root::ValueSpec { type_params, ty } => self.spec(type_params, *ty),
            Root::Type { liftedness, params, definition } => {
                self.abbreviation(*liftedness, params, *definition)
            }
        };
        self.out.scheme = scheme;
        self.finish()
    }

    /// The definition's own type parameters, which its recursive calls keep.
    pub(super) fn own_type_params(&self) -> Vec<Ty> {
        let Root::Value { function, .. } = &self.at.body.root else { return Vec::new() };
        let params = self.at.params(&function.type_params);
        params
            .iter()
            .chain(&self.skeletons.inferred_params)
            .filter_map(|param| param.to_arg().as_type().cloned())
            .collect()
    }

    fn spec(&mut self, params: &[TypeParam], id: TypeExprId) -> Scheme {
        self.declare_type_params(params);
        let written = written::translate(self, id);
        if written.blanks().next().is_some() {
            let name = self.at.def.name(self.at.db);
            let message =
                format!("the spec of `{name}` leaves out a size that isn't in a function's result");
            let hint =
                format!("name it with a size parameter, as in `val {name} [n] : [n]t -> ...`");
            self.report(Problem::error("anonymous-size", Place::Type(id), message).hint(hint));
        }
        Scheme {
            params: self.at.params(params),
            exists: Vec::new(),
            ty: written::fill_blanks(&written, Size::any),
        }
    }

    fn abbreviation(
        &mut self,
        declared: Liftedness,
        params: &[TypeParam],
        definition: Option<TypeExprId>,
    ) -> Scheme {
        self.declare_type_params(params);
        let mut scheme = Scheme { params: self.at.params(params), ..Scheme::error() };
        self.out.liftedness = declared;
        let Some(id) = definition else { return scheme };
        let written = written::translate(self, id);
        let hides =
            written.blanks().next().map_or(Liftedness::Unlifted, |_| Liftedness::SizeLifted);
        let needed = written.liftedness.max(hides);
        let is_refinement = self.at.def.kind(self.at.db) == DefKind::Refinement;
        self.out.liftedness = if is_refinement { needed } else { declared };
        if written.in_params.iter().any(|var| !written.ty.witnesses(var)) {
            let message = "an abbreviation can't leave out the size of a function's parameter";
            let hint = "give the abbreviation a size parameter, and use it there";
            self.report(Problem::error("anonymous-size", Place::Type(id), message).hint(hint));
        } else if needed > declared {
            self.report(self.not_lifted_enough(id, needed));
            // Its uses shouldn't each be told so again.
            return Scheme { ty: written::fill_blanks(&written, Size::any), ..scheme };
        }
        if !is_refinement {
            self.check_sizes_are_used(params, &written.ty);
        }
        scheme.ty = Substitution::of_sizes(written.in_params.iter().map(|var| (var, Size::any())))
            .ty(&written.ty);
        Scheme { exists: written.exists, ..scheme }
    }

    fn not_lifted_enough(&self, id: TypeExprId, needed: Liftedness) -> Problem {
        let name = self.at.def.name(self.at.db);
        let (what, keyword) = if needed == Liftedness::Lifted {
            ("hold a function", "type^")
        } else {
            ("hide a size", "type~")
        };
        let message = format!("`{name}` may {what}, so it must be declared with `{keyword}`");
        let problem = Problem::error("lifted-type", Place::Type(id), message);
        if needed == Liftedness::Lifted {
            return problem;
        }
        problem
            .hint(format!("to have arrays of it, name the size instead: `type {name} [n] = ...`"))
    }

    fn finish(mut self) -> Inference {
        for ty in (0..).take(self.solver.types.len()).map(Ty::Open) {
            self.solver.flesh_out(&ty, 0);
        }
        self.resolve_tables();
        if let Some(unsettled) = &self.skeletons.unsettled {
            self.out.scheme.ty = without_guesses(&self.out.scheme.ty, unsettled);
        }
        if !self.solver.tainted {
            self.check_causality();
        }
        for mismatch in std::mem::take(&mut self.mismatches) {
            let complaint = self.at.complaint(mismatch.reason);
            let problem = self.describe(mismatch).reworded(complaint);
            self.report(problem);
        }
        let mut is_any_open = false;
        for slot in
            self.solver.sizes.iter_mut().filter(|slot| matches!(slot, SizeSlot::Open { .. }))
        {
            *slot = SizeSlot::Solved(Size::any());
            is_any_open = true;
        }
        if is_any_open {
            self.resolve_tables();
        }

        // In the prelude, a hole is the body of an intrinsic.
        if self.at.has_prelude() {
            self.note_holes();
        }
        let failed = self
            .out
            .problems
            .iter()
            .filter(|problem| problem.is_error())
            .map(|problem| problem.place);
        self.out.failed = failed
            .filter_map(|place| if let Place::Expr(expr) = place { Some(expr) } else { None })
            .collect();
        self.out
    }

    fn resolve_tables(&mut self) {
        let (solver, out) = (&mut self.solver, &mut self.out);
        let schemes =
            out.functions.values_mut().chain([&mut out.scheme]).map(|scheme| &mut scheme.ty);
        let types =
            out.exprs.values_mut().chain(out.pats.values_mut()).chain(out.bindings.values_mut());
        let mut records = SharedRecords::default();
        types
            .chain(schemes)
            .for_each(|ty| *ty = records.rebuild(&solver.head(ty), |ty| solver.ty(ty)));
        out.args.values_mut().for_each(|args| *args = solver.args(args));
        let bound = out.bound.values_mut().flatten().filter_map(|bound| match bound {
            Bound::Value(size) | Bound::Hidden(_, size) => Some(size),
            Bound::Shape(_) => None,
        });
        bound.chain(out.let_sizes.values_mut()).for_each(|size| *size = solver.size(size));
    }

    fn note_holes(&mut self) {
        for (hole, _) in self.at.body.exprs.iter().filter(|(_, expr)| **expr == Expr::Hole) {
            let message = format!(
                "this hole stands for a value of type `{}`",
                self.out.expr(hole).display(self.at.db)
            );
            self.out.problems.push(Problem::note("hole", Place::Expr(hole), message));
        }
    }
}

/// A mistake may be why a number took its default type, so uses of the definition aren't held to it.
fn without_guesses(ty: &Ty, unsettled: &Ty) -> Ty {
    match (ty, unsettled) {
        (_, Ty::Open(_)) => Ty::Error,
        (Ty::Array(size, element), Ty::Array(_, open)) => {
            Ty::array(size.clone(), without_guesses(element, open))
        }
        (Ty::Record(fields), Ty::Record(open)) => {
            let pairs = fields.iter().zip(open.iter());
            Ty::record(pairs.map(|((name, ty), open)| (name.clone(), without_guesses(ty, &open.1))))
        }
        (Ty::Function(arrow), Ty::Function(open)) => Arrow {
            param: without_guesses(&arrow.param, &open.param),
            result: without_guesses(&arrow.result, &open.result),
            ..Arrow::clone(arrow)
        }
        .into(),
        _ => ty.clone(),
    }
}

/// Whether the sizes of `general` can be made those of `specific`, given its type arguments.
pub(in crate::futhark::infer) fn sizes_fit(
    general: &Scheme,
    types: &[Ty],
    specific: &Scheme,
) -> bool {
    let mut solver = Solver::new(specific.params.len(), false);
    let own: Vec<Arg> = specific.params.iter().map(Param::to_arg).collect();
    let (exists, wanted) = specific.apply(&own, &mut |var| solver.rigid(&var.name));
    let wanted =
        Substitution::of_sizes(exists.iter().map(|var| (var, solver.open_size()))).ty(&wanted);
    let mut types = types.iter();
    let mut arg = |param: &Param| match param {
        Param::Size(_) => Arg::Size(solver.open_size()),
        Param::Type(_, liftedness) => Arg::Type(
            solver
                .open_type(types.next().unwrap_or(&Ty::Error), *liftedness != Liftedness::Unlifted),
        ),
    };
    let args: Vec<Arg> = general.params.iter().map(&mut arg).collect();
    let (_, found) = general.apply(&args, &mut |var| solver.rigid(&var.name));
    solver.unify(&wanted, &found).is_ok()
}
