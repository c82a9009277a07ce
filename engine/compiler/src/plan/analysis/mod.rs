//! What planning needs to know of the whole program before it starts.

mod density;
mod in_place;
mod local;
pub mod operator;
mod roots;
mod scope;

pub use density::Density;
pub use in_place::InPlace;
pub use roots::Roots;
use rustc_hash::{FxHashMap, FxHashSet};
pub use scope::Scope;

use crate::ir::{Body, Op, Program, Stmt, Var};

pub struct Analysis {
    pub roots: Roots,
    pub density: Density,
    pub in_place: InPlace,
    /// The arrays to which no reference outlasts the body that makes them.
    pub local: FxHashSet<Var>,
    used: FxHashSet<Var>,
    numbers: FxHashMap<*const Stmt, u32>,
}

impl Analysis {
    pub fn of(program: &Program) -> Analysis {
        let roots = Roots::of(program);
        let in_place = InPlace::of(program, &roots);
        let mut used = FxHashSet::default();
        program
            .functions
            .iter()
            .for_each(|it| it.body.for_each_use(&mut |var| _ = used.insert(var)));
        Analysis {
            used,
            density: Density::of(program),
            local: local::arrays(program, &roots, &in_place),
            in_place,
            numbers: statements(program).into_iter().map(std::ptr::from_ref).zip(1..).collect(),
            roots,
        }
    }

    pub fn is_used(&self, var: Var) -> bool {
        self.used.contains(&var)
    }

    pub fn number(&self, stmt: &Stmt) -> u32 {
        self.numbers[&std::ptr::from_ref(stmt)]
    }
}

/// Generated code knows a statement by its position here, counted from 1.
pub fn statements(program: &Program) -> Vec<&Stmt> {
    let mut all = Vec::new();
    for function in &program.functions {
        function.body.for_each_stmt(&mut |stmt| all.push(stmt));
    }
    all
}

/// Whether the order in which some loop's iterations add to an array could show in the result.
pub fn accumulates_floats(program: &Program) -> bool {
    statements(program).into_iter().any(adds_floats)
}

/// Whether a body, or a function that it reaches, adds floats to an accumulator.
pub fn reaches_float_addition(program: &Program, body: &Body) -> bool {
    let (mut pending, mut seen, mut adds) = (vec![body], FxHashSet::default(), false);
    while let Some(body) = pending.pop() {
        body.for_each_stmt(&mut |stmt| match stmt.op {
            Op::Call { function, .. } if seen.insert(function) => {
                pending.push(&program.function(function).body);
            }
            _ => adds |= adds_floats(stmt),
        });
    }
    adds
}

pub fn adds_floats(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Accumulate { value, .. } if value.ty().prim().is_float())
}
