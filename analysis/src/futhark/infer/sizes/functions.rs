//! Functions: top-level, local and anonymous. A size made in the body becomes existential in the
//! result, and one that a named function leaves open becomes a further parameter.

use super::Checker;
use super::hide::hide;
use super::solver::{SizeSlot, Time};
use crate::futhark::hir::{BindingId, ExprId, Function, Name, Pat, PatId, TypeParam};
use crate::futhark::infer::problem::{Place, Problem};
use crate::futhark::infer::reason::Reason;
use crate::futhark::infer::tables::Bound;
use crate::futhark::infer::written::{Context, uniqueness};
use crate::futhark::ty::{
    Arrow, Fold, Param, Position, Scheme, Size, Substitution, Ty, Unique, Var, VarId,
};

const SIZE_LETTERS: [&str; 6] = ["n", "m", "p", "q", "r", "s"];
const EXISTENTIAL_LETTERS: [&str; 5] = ["k", "l", "j", "u", "v"];

impl Checker<'_> {
    pub(super) fn lambda(&mut self, expr: ExprId, function: &Function) -> Ty {
        self.function(function, Place::Expr(expr), false).1
    }

    pub(super) fn local_function(&mut self, name: BindingId, function: &Function) {
        let inferred = self.skeletons.local_params.get(&name).map_or(&[][..], Vec::as_slice);
        let scheme = self.named_function(function, Place::Binding(name), inferred);
        self.declare(name, scheme.ty.clone());
        self.out.functions.insert(name, scheme);
    }

    pub(super) fn named_function(
        &mut self,
        function: &Function,
        place: Place,
        inferred: &[Param],
    ) -> Scheme {
        let start = self.solver.tick();
        let (exists, ty) = self.function(function, place, true);
        let examined = self.solver.sizes.len();
        self.solver.flesh_out(&ty, start);
        self.solver
            .unexamined
            .extend((examined..self.solver.sizes.len()).flat_map(u32::try_from).map(VarId::Fresh));
        let ty = self.solver.ty(&ty);
        let mut params = self.at.params(&function.type_params);
        params.extend_from_slice(inferred);
        params.extend(self.generalise(&ty, start).into_iter().map(Param::Size));
        let ty = self.solver.ty(&ty);
        self.check_sizes_are_used(&function.type_params, &ty);
        if self.solver.tainted {
            // No use could decide such a size, and each would be told so.
            let used = ty.free_sizes();
            params.retain(|param| !matches!(param, Param::Size(var) if !used.contains(var)));
        }
        if !exists.is_empty() && params.iter().any(|param| matches!(param, Param::Size(_))) {
            let message = "a constant can't both take a size parameter and hide a size";
            let hint = "make it a function, with the size as an ordinary parameter";
            self.report(Problem::error("size-polymorphic-constant", place, message).hint(hint));
        }
        Scheme { params, exists, ty }
    }

    pub(super) fn declare_type_params(&mut self, params: &[TypeParam]) {
        for (binding, param) in
            params.iter().map(|param| param.binding()).zip(self.at.params(params))
        {
            self.declare(binding, param.to_arg().as_type().cloned().unwrap_or(Ty::I64));
        }
    }

    pub(super) fn check_sizes_are_used(&mut self, params: &[TypeParam], ty: &Ty) {
        let used = ty.free_sizes();
        for param in params.iter().filter(|_| !self.solver.tainted).collect::<Vec<_>>() {
            let var = Var::local(self.at.body, param.binding());
            if matches!(param, TypeParam::Size(_)) && !used.contains(&var) {
                let message = format!("the size parameter `{}` appears in no type", var.name);
                let hint = format!(
                    "nothing could tell its value: use it as a size, as in `[{}]t`, or remove it",
                    var.name
                );
                self.report(
                    Problem::error("unused-size", Place::Binding(param.binding()), message)
                        .hint(hint),
                );
            }
        }
    }

    /// The type, and for a constant the sizes that it hides.
    fn function(&mut self, function: &Function, place: Place, is_named: bool) -> (Vec<Var>, Ty) {
        self.declare_type_params(&function.type_params);
        let params: Vec<Ty> = function.params.iter().map(|pat| self.parameter(*pat)).collect();
        let outer = std::mem::replace(&mut self.scope, self.solver.tick());
        // What a pattern takes apart has no name in the function's type.
        let unnamed = function.params.iter().filter(|pat| self.at.pattern_name(**pat).is_none());
        let unnamed: Vec<BindingId> =
            unnamed.flat_map(|pat| self.at.body.bindings_of(*pat)).collect();
        let result = self.result(function, &unnamed);
        let (mut exists, mut ty) = self.hide_result(&result, function.body, place);
        self.scope = outer;
        let mut unique = function.result.map_or(Unique::No, |result| uniqueness(self.at, result));
        for (&pat, param) in function.params.iter().zip(params).rev() {
            let name = self.at.pattern_name(pat).map(|name| Var::local(self.at.body, name));
            let name =
                name.filter(|name| is_named || self.solver.ty(&ty).free_sizes().contains(name));
            let (exists, unique) = (std::mem::take(&mut exists), std::mem::take(&mut unique));
            ty = Arrow { name, param, consumes: self.consumes(pat), exists, result: ty, unique }
                .into();
        }
        (exists, self.without_unnamed(&ty, &unnamed))
    }

    fn parameter(&mut self, pat: PatId) -> Ty {
        let ty = self.solver.open_type(self.skeletons.pats.get(pat).unwrap_or(&Ty::Error), true);
        self.bind(pat, &ty, None, &mut Substitution::default())
    }

    fn consumes(&self, pat: PatId) -> bool {
        match &self.at.body[pat] {
            Pat::Ascribe { pat, ty } => uniqueness(self.at, *ty).any() || self.consumes(*pat),
            Pat::Tuple(pats) | Pat::Constructor { payload: pats, .. } => {
                pats.iter().any(|pat| self.consumes(*pat))
            }
            Pat::Record(fields) => fields.iter().any(|(_, pat)| self.consumes(*pat)),
            Pat::Missing | Pat::Wildcard | Pat::Bind(_) | Pat::Literal(_) => false,
        }
    }

    fn result(&mut self, function: &Function, unnamed: &[BindingId]) -> Ty {
        let found = self.infer(function.body);
        let Some(written) = function.result else {
            return self.leave(&found, unnamed, function.body);
        };
        let declared = self.written(written);
        // A declared result that mentions such a name is an error of its own.
        let is_unnamed = |var: &Var| unnamed.iter().any(|name| var.id == VarId::Local(*name));
        let found = if declared.free_sizes().iter().any(is_unnamed) {
            found
        } else {
            self.leave(&found, unnamed, function.body)
        };
        self.conform(function.body, &declared, &found, Reason::Result(written));
        declared
    }

    fn hide_result(&mut self, result: &Ty, body: ExprId, place: Place) -> (Vec<Var>, Ty) {
        let result = self.solver.ty(result);
        let is_inner = |var: &&Var| matches!(self.solver.slot(var), SizeSlot::Unknown { born, .. } if *born > self.scope);
        let inner: Vec<Var> = result.free_sizes().iter().filter(is_inner).cloned().collect();
        if inner.is_empty() {
            return (Vec::new(), result);
        }
        let mut made = Vec::new();
        let hidden = hide(
            &result,
            |var| inner.contains(var),
            |_| {
                made.push(self.existential(&made));
                made[made.len() - 1].clone()
            },
        );
        if let Some(size) = &hidden.stranded {
            if !self.solver.tainted {
                self.report(self.stranded(place, size));
            }
            return (Vec::new(), result.without_sizes());
        }
        for (var, size) in &hidden.unknowns {
            self.record(body, Bound::Hidden(var.clone(), size.clone()));
        }
        (hidden.unknowns.into_iter().map(|(var, _)| var).collect(), hidden.ty)
    }

    /// A variable for a type to bind, named unlike its siblings.
    pub(super) fn existential(&mut self, siblings: &[Var]) -> Var {
        let siblings: Vec<Name> = siblings.iter().map(|var| var.name.clone()).collect();
        let name = self.namer.suggest(&EXISTENTIAL_LETTERS, &siblings);
        self.solver.rigid(&name)
    }

    fn without_unnamed(&mut self, ty: &Ty, unnamed: &[BindingId]) -> Ty {
        if unnamed.is_empty() {
            return ty.clone();
        }
        let ty = self.solver.ty(ty);
        let free = ty.free_sizes();
        let Some(&name) =
            unnamed.iter().find(|name| free.contains(&Var::local(self.at.body, **name)))
        else {
            return ty;
        };
        let message = format!(
            "the function's type mentions `{}`, which its callers can't name",
            self.at.body[name].name
        );
        let problem = Problem::error("inaccessible-size", Place::Binding(name), message);
        let hint = "make it a parameter of its own, or leave the size blank and coerce with `:>` in the body";
        self.report(problem.label("this is only a part of a parameter").hint(hint));
        ty.without_sizes()
    }

    /// Makes a parameter of each size in the type that has been open since `start` or later.
    fn generalise(&mut self, ty: &Ty, start: Time) -> Vec<Var> {
        let in_params = ty.free_sizes_at(|at| at == Position::Param);
        let mut params = Vec::new();
        for var in ty.free_sizes() {
            if self.solver.open_since(&var).is_none_or(|since| since < start) {
                continue;
            }
            // After an error, a size may be open only because what would settle it is missing.
            if self.solver.tainted && !in_params.contains(&var) {
                self.solver.set(&var, SizeSlot::Solved(Size::any()));
                continue;
            }
            let param = self.solver.rigid(&self.namer.take(&SIZE_LETTERS));
            if self.solver.unexamined.contains(&var.id) {
                self.solver.unexamined.insert(param.id);
            }
            self.solver.set(&var, SizeSlot::Solved(Size::var(param.clone())));
            params.push(param);
        }
        params
    }
}
