//! Lowers finite work that is demanded in full: a `reduce`, or every element of an imap.
//!
//! Heh has no types, so this happens while the program runs, when the closures, ranks and shapes are
//! in hand. Staged evaluation inlines every function, and emits IR for natural numbers and booleans.
//! Anything else (recursion, an infinite ordinal, a filter, a certain failure) gives `None`, and the
//! lazy evaluator does the work. So lowered code always ends, and may safely run ahead of demand.

mod array;
mod expr;
mod fold;
mod scalar;
mod staged;
mod table;

use std::rc::Rc;

use analysis::{Db, Diagnostic, OpenNumbers};
use compiler::ir::{self, Atom, Builder, Var};
use indexmap::IndexMap;
use staged::{Natural, Staged, Table};

use crate::heh::machine::Program;
use crate::heh::value::{Dense, Imap, Value};
use crate::request::{Error, Request};

/// The most expressions that one kernel may come to, with every call inlined.
const MAX_EXPRESSIONS: usize = 20_000;
/// How deep calls and cells may nest. Recursion that depends on data ends here.
const MAX_NESTING: usize = 48;

pub(crate) enum Goal<'v> {
    /// A function, a start and an array.
    Fold([&'v Value; 3]),
    Table(&'v Rc<Imap>),
}

pub(crate) struct Plan {
    /// The imaps to compute in full beforehand, in this order.
    pub tables: Vec<(Rc<Imap>, Kernel)>,
    pub last: Kernel,
}

/// A program with one result.
pub(crate) struct Kernel {
    pub program: ir::Program,
    pub inputs: Vec<Input>,
    /// At most how many operations it stands for.
    pub operations: f64,
}

#[derive(Clone)]
pub(crate) enum Input {
    Dense(Rc<Dense>),
    /// One of the plan's tables.
    Table(Rc<Imap>),
}

pub(crate) fn plan(program: &Program, goal: &Goal<'_>) -> Option<Plan> {
    let mut tables = Tables::default();
    let mut lowering = Lowering::new(program, &mut tables, false);
    let result = match goal {
        Goal::Table(imap) => lowering.whole(imap)?.atom,
        Goal::Fold(operands) => {
            let [function, start, array] = operands.map(|value| Staged::known(value.clone()));
            let result = lowering.fold(&function, start, &array)?;
            lowering.result(&result)?
        }
    };
    let last = lowering.finish(result);
    let tables = tables.done.into_values().map(|planned| (planned.imap, planned.kernel)).collect();
    Some(Plan { tables, last })
}

/// Why a whole request has no IR: for a derivative, or for a normal form.
pub(crate) fn refusal(db: &dyn Db, request: &Request, numbers: OpenNumbers) -> Error {
    let span = request.subject.span(db);
    Error::from(match numbers {
        OpenNumbers::Floats => {
            let message = "Heh has no floating-point numbers, so there is nothing to differentiate";
            Diagnostic::error("not-differentiable", span, message)
        }
        OpenNumbers::Integers => {
            let message =
                "Heh is compiled piece by piece while it runs, so it has no one normal form";
            Diagnostic::error("cannot-evaluate", span, message)
        }
    })
}

/// What the kernels of one plan share. An imap is known by its address.
#[derive(Default)]
struct Tables {
    done: IndexMap<*const Imap, Planned>,
    /// Those whose bodies are being lowered. To meet one again is recursion.
    open: indexmap::IndexSet<*const Imap>,
}

struct Planned {
    imap: Rc<Imap>,
    kernel: Kernel,
    table: Table,
}

/// The making of one kernel.
struct Lowering<'p> {
    program: &'p Program,
    tables: &'p mut Tables,
    b: Builder,
    /// By the address of the array.
    inputs: IndexMap<*const (), (Var, Input)>,
    /// The checks so far in the open body. Its results wait for all of them, since Heh is strict: a
    /// value that fails does so even if nothing uses it.
    proofs: Vec<Var>,
    /// The index and the extent of each enclosing loop.
    loops: Vec<(Atom, Natural)>,
    /// How many loops have been emitted.
    loop_count: usize,
    /// Whether the code in hand may be for elements that nobody asks for.
    is_uncertain: bool,
    expressions: usize,
    nesting: usize,
    operations: f64,
}

impl<'p> Lowering<'p> {
    fn new(program: &'p Program, tables: &'p mut Tables, is_uncertain: bool) -> Self {
        let mut b = Builder::default();
        b.begin();
        Lowering {
            program,
            tables,
            b,
            inputs: IndexMap::new(),
            proofs: Vec::new(),
            loops: Vec::new(),
            loop_count: 0,
            is_uncertain,
            expressions: 0,
            nesting: 0,
            operations: 0.0,
        }
    }

    fn finish(mut self, result: Atom) -> Kernel {
        let result = self.b.guarded(result, &self.proofs);
        let (params, inputs) = self.inputs.into_values().unzip();
        let program = self.b.into_program(params, vec![result]);
        Kernel { program, inputs, operations: self.operations }
    }

    /// At most how often the code in hand runs.
    fn trips(&self) -> f64 {
        self.loops.iter().map(|(_, extent)| extent.high as f64).product()
    }

    fn count_expression(&mut self) -> Option<()> {
        self.expressions += 1;
        self.operations += self.trips();
        (self.expressions <= MAX_EXPRESSIONS).then_some(())
    }

    /// Lowers a call or a cell.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.nesting += 1;
        let result = (self.nesting <= MAX_NESTING).then(|| lower(self))?;
        self.nesting -= 1;
        result
    }
}
