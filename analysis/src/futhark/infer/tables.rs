//! What inference finds out about one definition: enough to show any type, and to compute the
//! value of any size at run time.

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Leniency;
use super::problem::Problem;
use crate::futhark::hir::{BindingId, ExprId, Liftedness, PatId, TypeExprId};
use crate::futhark::ty::{Arg, Scheme, Size, Ty, Unique, Var};

#[derive(Debug, PartialEq, Eq)]
pub struct Inference {
    /// The definition's own scheme, in the variables that the other tables use. Its parameters are
    /// in the order of the signature's. It has no inferred `*`.
    pub scheme: Scheme,
    /// For a type definition, what it is or should have been declared as.
    pub(super) liftedness: Liftedness,
    pub(super) exprs: ArenaMap<ExprId, Ty>,
    pub(super) pats: ArenaMap<PatId, Ty>,
    pub(super) bindings: ArenaMap<BindingId, Ty>,
    pub(super) written: FxHashMap<TypeExprId, Unique>,
    pub(super) functions: FxHashMap<BindingId, Scheme>,
    pub(super) args: FxHashMap<ExprId, Vec<Arg>>,
    pub(super) bound: FxHashMap<ExprId, Vec<Bound>>,
    pub(super) let_sizes: FxHashMap<BindingId, Size>,
    pub(super) loop_sizes: FxHashMap<ExprId, Vec<Var>>,
    pub(super) failed: FxHashSet<ExprId>,
    pub(super) problems: Vec<Problem>,
    pub(super) leniency: Leniency,
}

/// A size whose value is known once some expression has been evaluated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bound {
    /// The expression's value is this size: an unknown one, or the expression itself. Keep it, for
    /// what it reads may be consumed before the size is next needed.
    Value(Size),
    /// An unknown size in the expression's type, to be read from the shape of its value.
    Shape(Var),
    /// An unknown size that stands for another, whose names go out of scope as the expression (the
    /// body of a `let`, a case or a function) ends. No value need have it as its shape.
    Hidden(Var, Size),
}

impl Inference {
    pub(super) fn new(problems: Vec<Problem>) -> Self {
        Self {
            scheme: Scheme::error(),
            liftedness: Liftedness::Unlifted,
            exprs: ArenaMap::default(),
            pats: ArenaMap::default(),
            bindings: ArenaMap::default(),
            written: FxHashMap::default(),
            functions: FxHashMap::default(),
            args: FxHashMap::default(),
            bound: FxHashMap::default(),
            let_sizes: FxHashMap::default(),
            loop_sizes: FxHashMap::default(),
            failed: FxHashSet::default(),
            problems,
            leniency: Leniency::None,
        }
    }

    /// For a name, as instantiated there.
    pub fn expr(&self, expr: ExprId) -> &Ty {
        self.exprs.get(expr).unwrap_or(&Ty::Error)
    }

    pub fn pat(&self, pat: PatId) -> &Ty {
        self.pats.get(pat).unwrap_or(&Ty::Error)
    }

    /// A size is an `i64`, and a type parameter is itself.
    pub fn binding(&self, binding: BindingId) -> &Ty {
        self.bindings.get(binding).unwrap_or(&Ty::Error)
    }

    /// The `*`s of a written type.
    pub fn unique(&self, ty: TypeExprId) -> &Unique {
        self.written.get(&ty).unwrap_or(&Unique::No)
    }

    /// The scheme of a local function, whose parameters are in scope in its body.
    pub fn local_function(&self, name: BindingId) -> Option<&Scheme> {
        self.functions.get(&name)
    }

    /// For a use of a global or of a local function, what stands for each parameter of its scheme.
    /// A size that a lifted type argument hides is `Head::Any`.
    pub fn args(&self, expr: ExprId) -> &[Arg] {
        self.args.get(&expr).map_or(&[], Vec::as_slice)
    }

    /// The sizes that evaluating this expression makes known, in order.
    pub fn bound(&self, expr: ExprId) -> &[Bound] {
        self.bound.get(&expr).map_or(&[], Vec::as_slice)
    }

    /// What the `n` of `let [n] pat = value` equals.
    pub fn let_size(&self, binding: BindingId) -> Option<&Size> {
        self.let_sizes.get(&binding)
    }

    /// The sizes in the type of a loop's pattern that change, and are read anew in each iteration.
    pub fn loop_sizes(&self, expr: ExprId) -> &[Var] {
        self.loop_sizes.get(&expr).map_or(&[], Vec::as_slice)
    }

    /// Whether an error is reported at this very expression.
    pub fn failed(&self, expr: ExprId) -> bool {
        self.failed.contains(&expr)
    }

    /// Whether a type grew past the limit, so that nothing in the definition has one.
    pub fn is_abandoned(&self) -> bool {
        self.exprs.iter().next().is_none() && self.has_errors()
    }

    /// Whether an error, here or in a declaration that it uses, has left a gap in a name's type.
    pub fn has_broken_type(&self) -> bool {
        self.bindings.values().chain([&self.scheme.ty]).any(Ty::has_error)
    }

    /// Whether inference reported an error anywhere in the definition.
    pub fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }

    pub(super) fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(|problem| problem.is_error())
    }

    /// Whether it checks only by a rule of Futhark 0.25 that lets an array have another length than its type says.
    pub fn has_unproven_sizes(&self) -> bool {
        self.leniency >= Leniency::AbstractTypes
    }
}
