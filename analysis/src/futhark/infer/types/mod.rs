//! The first pass: the type of everything in one definition, with no sizes. Overloaded literals,
//! records and sums are settled here, so the second pass always knows what form a value has.

mod arguments;
mod calls;
mod describe;
mod difference;
mod exprs;
mod generalise;
mod messages;
mod misuse;
mod operators;
mod paths;
mod patterns;
mod settle;
mod solver;
mod wanted;

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;
pub(super) use solver::same_form;
use solver::{Class, Solver};
pub(super) use wanted::wanted;

use super::naming::Namer;
use super::problem::{Place, Problem};
use super::reason::Reason;
use super::written::{self, Context};
use super::{Definition, Leniency, Trial};
use crate::futhark::hir::{
    BindingId, Expr, ExprId, Function, Name, PatId, Root, TypeExprId, TypeParam,
};
use crate::futhark::ty::{Param, Scheme, Size, Ty, Var, VarId};

/// Types in which every size is `Head::Any`.
#[derive(Default)]
pub(super) struct Skeletons {
    pub(super) exprs: ArenaMap<ExprId, Ty>,
    pub(super) pats: ArenaMap<PatId, Ty>,
    /// For each use of a polymorphic name, what stands for its type parameters.
    pub(super) type_args: FxHashMap<ExprId, Vec<Ty>>,
    /// The type parameters that the definition has beyond those written.
    pub(super) inferred_params: Vec<Param>,
    /// Likewise for each local function.
    pub(super) local_params: FxHashMap<BindingId, Vec<Param>>,
    /// How many of both there are.
    pub(super) type_variables: u32,
    pub(super) problems: Vec<Problem>,
    /// Whether some error, reported here or elsewhere, may have left gaps in these tables.
    pub(super) tainted: bool,
    /// After such an error, the definition's type before any number in it took a default.
    pub(super) unsettled: Option<Ty>,
    /// Whether a limit was passed, so that the tables are empty.
    pub(super) is_abandoned: bool,
}

struct Checker<'a> {
    at: Definition<'a>,
    trial: Option<&'a Trial>,
    solver: Solver,
    out: Skeletons,
    bindings: ArenaMap<BindingId, Ty>,
    /// The type parameters of each local function.
    functions: FxHashMap<BindingId, Vec<Param>>,
    /// The definition's own type, for its recursive calls.
    own_type: Ty,
    /// Present once a local function has been generalised.
    namer: Option<Namer>,
    /// The first expression whose type is too large. Nothing after it is given a type.
    overgrown: Option<ExprId>,
    /// The operations on arrays that have been reported, each with its operator.
    elementwise: FxHashMap<ExprId, (ExprId, operators::Elementwise)>,
}

pub(super) fn infer(at: Definition<'_>, trial: Option<&Trial>) -> Skeletons {
    unsettled(at, trial).settle()
}

fn unsettled<'a>(at: Definition<'a>, trial: Option<&'a Trial>) -> Checker<'a> {
    let mut checker = Checker {
        at,
        trial,
        solver: Solver::default(),
        out: Skeletons::default(),
        bindings: ArenaMap::default(),
        functions: FxHashMap::default(),
        own_type: Ty::Error,
        namer: None,
        overgrown: None,
        elementwise: FxHashMap::default(),
    };
    checker.solver.ignores_abstract_liftedness = at.leniency >= Leniency::AbstractTypes;
    match &at.body.root {
        Root::Value { function, .. } => checker.root_function(function),
        Root::ValueSpec { type_params, ty } => checker.root_type(type_params, Some(*ty)),
        Root::Type { params, definition, .. } => checker.root_type(params, *definition),
    }
    checker
}

/// What must stand for the type parameters of `general` to make it `specific`, sizes aside.
pub(super) fn type_args(general: &Scheme, specific: &Scheme) -> Option<Vec<Ty>> {
    let mut solver = Solver::default();
    let (args, ty) = solver.instantiate(&general.params, &general.ty, Place::Name);
    solver.unify(&specific.ty, &ty).ok()?;
    let unit =
        |ty: Ty| if ty.any(&mut |part| matches!(part, Ty::Open(_))) { Ty::tuple([]) } else { ty };
    Some(args.iter().map(|arg| unit(solver.resolve(arg))).collect())
}

impl Checker<'_> {
    fn root_type(&mut self, params: &[TypeParam], ty: Option<TypeExprId>) {
        self.type_params(params);
        if let Some(ty) = ty {
            self.written(ty);
        }
    }

    fn root_function(&mut self, function: &Function) {
        let (ty, result) = self.header(function, None);
        self.own_type = ty;
        self.function_body(function, &result);
    }

    fn type_params(&mut self, params: &[TypeParam]) {
        for param in params {
            match *param {
                TypeParam::Size(binding) => self.declare(binding, Ty::I64),
                TypeParam::Type(binding, _) => {
                    self.solver.scopes.insert(VarId::Local(binding), self.solver.depth);
                }
            }
        }
    }

    /// Binds a function's parameters. Gives its type, and that of its result.
    fn header(&mut self, function: &Function, mut hint: Option<Ty>) -> (Ty, Ty) {
        self.type_params(&function.type_params);
        let mut params = Vec::new();
        for &pat in &function.params {
            let ty = self.pattern(pat);
            hint = hint.and_then(|hint| self.follow_hint(&hint, &ty));
            params.push(ty);
        }
        let result = match function.result {
            Some(ty) => self.written(ty),
            None => self.solver.open(Class::Any, Place::Expr(function.body)),
        };
        (
            params.into_iter().rfold(result.clone(), |result, param| Ty::function(param, result)),
            result,
        )
    }

    /// Gives a parameter the type that the context expects, so that a mistake in the body is
    /// reported in the body. Gives what is then expected of the rest.
    fn follow_hint(&mut self, hint: &Ty, param: &Ty) -> Option<Ty> {
        let Ty::Function(arrow) = self.solver.head(hint) else { return None };
        self.solver.unify(&arrow.param, param).ok().map(|()| arrow.result.clone())
    }

    fn function_body(&mut self, function: &Function, result: &Ty) {
        self.check(
            function.body,
            result,
            function.result.map_or(Reason::Recursion, Reason::Result),
        );
        if function.result.is_none() && self.out.exprs[function.body] == Ty::Error {
            self.poison(result);
        }
    }

    fn local_function(&mut self, name: BindingId, function: &Function) {
        let earlier = self.solver.count();
        self.solver.depth += 1;
        let (ty, result) = self.header(function, None);
        self.function_body(function, &result);
        self.solver.depth -= 1;
        let mut params = self.at.params(&function.type_params);
        if self.at.leniency >= Leniency::LocalFunctions {
            let inferred = self.generalise(&ty, earlier);
            params.extend_from_slice(&inferred);
            self.out.local_params.insert(name, inferred);
        }
        self.functions.insert(
            name,
            params.into_iter().filter(|param| matches!(param, Param::Type(..))).collect(),
        );
        self.declare(name, ty);
    }

    fn written(&mut self, ty: TypeExprId) -> Ty {
        written::translate(self, ty).ty
    }

    fn poison(&mut self, ty: &Ty) {
        let ty = self.solver.head(ty);
        if self.solver.state(&ty).is_some_and(|open| matches!(open.class, Class::Any)) {
            self.solver.force(&ty, Ty::Error);
        }
    }

    fn report(&mut self, problem: Problem) {
        self.solver.tainted |= problem.is_error();
        self.out.problems.push(problem);
    }
}

impl<'a> Context<'a> for Checker<'a> {
    fn definition(&self) -> Definition<'a> {
        self.at
    }

    /// A bare name is kept, since the rules on written types ask which names are used as sizes.
    fn written_size(&mut self, expr: ExprId) -> Option<Size> {
        self.check(expr, &Ty::I64, Reason::Role("a size"));
        Some(match self.at.body[expr] {
            Expr::Local(binding) => Size::var(Var::local(self.at.body, binding)),
            _ => Size::any(),
        })
    }

    fn fresh(&mut self, name: &Name) -> Var {
        Var { id: VarId::Fresh(u32::MAX), name: name.clone() }
    }

    fn declare(&mut self, binding: BindingId, ty: Ty) {
        self.bindings.insert(binding, ty);
    }

    fn malformed(&mut self, problem: Problem) {
        self.report(problem);
    }
}
