//! The one intermediate representation: first-order, monomorphic, in A-normal form with nested
//! bodies. Ranks are static, and extents are read from the arrays.
//!
//! Statements run in order. All but probes and those that touch an accumulator are pure, so one whose
//! results are unused may be dropped, even if it would have failed.

mod arithmetic;
mod builder;
mod facts;
mod failure;
mod graph;
mod interpret;
mod op;
mod probes;
mod scalar;
mod site;
mod text;
mod traverse;
mod types;
mod value;
mod verify;

pub use arithmetic::{BinaryOp, UnaryOp};
pub(crate) use arithmetic::{named_operations, wrapping_power};
pub use builder::Builder;
pub use facts::COSTLY;
pub use failure::{Failure, FailureKind};
pub use graph::Graph;
pub use interpret::{interpret, interpret_observed};
pub use op::{Axis, LoopForm, MessagePart, Op, Order, View, Zeros};
pub use probes::Observer;
pub use scalar::Scalar;
pub use site::{Location, Site};
use smol_str::SmolStr;
pub use text::parse;
pub use traverse::Substitution;
pub use types::{Prim, Type};
pub use value::{Array, Value, element_count};
pub use verify::verify;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    pub functions: Vec<Function>,
    pub main: FunctionId,
    /// Above every variable's number. Each variable is bound once in the whole program.
    pub var_count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub u32);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    /// For readers only; need not be unique.
    pub name: SmolStr,
    /// Has no free variables.
    pub body: Body,
}

/// Sees the variables of the bodies around it. Its results are scalars, arrays and boxes only.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Body {
    pub params: Vec<Var>,
    pub stmts: Vec<Stmt>,
    pub results: Vec<Atom>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stmt {
    pub results: Vec<Var>,
    pub op: Op,
    /// The proofs of the checks that guard this statement. Using them keeps those checks alive and
    /// ahead of it.
    pub after: Vec<Var>,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var {
    pub id: u32,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    Var(Var),
    Const(Scalar),
}

impl Program {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }
}

impl Body {
    pub fn result_types(&self) -> Vec<Type> {
        self.results.iter().map(|atom| atom.ty()).collect()
    }
}

impl Atom {
    pub fn ty(self) -> Type {
        match self {
            Atom::Var(var) => var.ty,
            Atom::Const(scalar) => Type::Scalar(scalar.prim()),
        }
    }

    pub fn as_var(self) -> Option<Var> {
        match self {
            Atom::Var(var) => Some(var),
            Atom::Const(_) => None,
        }
    }

    pub fn as_const(self) -> Option<Scalar> {
        match self {
            Atom::Var(_) => None,
            Atom::Const(scalar) => Some(scalar),
        }
    }

    pub fn i64(value: i64) -> Self {
        Atom::Const(Scalar::from_i64(Prim::I64, value))
    }

    pub fn bool(value: bool) -> Self {
        Atom::Const(Scalar::from_bool(value))
    }

    /// The constant of this type nearest to `value`.
    pub fn number(prim: Prim, value: f64) -> Self {
        Atom::Const(Scalar::from_f64(prim, value))
    }
}

impl From<Var> for Atom {
    fn from(var: Var) -> Self {
        Atom::Var(var)
    }
}

impl From<Scalar> for Atom {
    fn from(scalar: Scalar) -> Self {
        Atom::Const(scalar)
    }
}
