//! From the IR to machine code, through Cranelift, which neither vectorises nor parallelises: both
//! are done here, from the IR's array operations.
//!
//! Generated code never traps. Each function gives a status, and a failure returns through its
//! callers, each adding its place to the trace.

mod array;
mod assemble;
mod blocks;
mod boxes;
mod cache;
mod control;
mod density;
mod division;
mod elementary;
mod emitter;
mod flow;
mod fold;
mod in_place;
mod lanes;
mod operator;
mod outline;
mod ownership;
mod parallel;
mod place;
mod remarks;
mod roots;
mod scalar;
mod scatter;
mod stages;
mod statement;
mod sweep;
#[cfg(test)]
mod tests;
mod unit;
mod work;

use std::sync::{Mutex, PoisonError};

pub use cache::Cache;
use itertools::Itertools;
pub use remarks::{Remark, Remarks};
use unit::{Code, Tables, Unit};

use crate::differentiate::has_derivatives;
use crate::ir::{Array, Failure, FailureKind, MessagePart, Observer, Program, Scalar, Type, Value};
use crate::runtime::array::{Strided, lend, words};
use crate::runtime::region::CHUNK_WORK;
use crate::runtime::{self, Cause, Context, Fault, Run, STACK_BYTES, Status, Usage, heap};

/// A program's machine code, which is freed with it.
pub struct Compiled {
    code: Code,
    tables: Tables,
    params: Vec<Type>,
    results: Vec<Type>,
}

/// Compiles what `main` reaches of a verified program that has no derivatives left in it. An error
/// is skald's fault, never the program's.
pub fn compile(program: &Program) -> Result<Compiled, String> {
    if has_derivatives(program) {
        return Err("a derivative reached code generation".into());
    }
    let (code, tables) = Unit::compile(program)?;
    let main = &program.function(program.main).body;
    let params = main.params.iter().map(|param| param.ty).collect();
    Ok(Compiled { code, tables, params, results: main.result_types() })
}

impl Compiled {
    pub fn remarks(&self) -> &Remarks {
        &self.tables.remarks
    }

    /// The arguments are neither copied nor changed.
    ///
    /// # Panics
    /// If their types aren't those of `main`'s parameters.
    pub fn run(&self, args: &[Value]) -> Result<Vec<Value>, Failure> {
        self.run_on(runtime::threads(), args).0
    }

    /// Runs on at most this many threads, and also says what that took.
    pub fn run_on(&self, threads: usize, args: &[Value]) -> (Result<Vec<Value>, Failure>, Usage) {
        self.run_with(threads, CHUNK_WORK, args, &mut ())
    }

    /// Likewise, with every loop that can be in chunks so, however little work it has.
    #[cfg(test)]
    pub(crate) fn run_divided(
        &self,
        threads: usize,
        args: &[Value],
    ) -> (Result<Vec<Value>, Failure>, Usage) {
        self.run_with(threads, 1.0, args, &mut ())
    }

    pub fn run_observed(
        &self,
        args: &[Value],
        observer: &mut dyn Observer,
    ) -> Result<Vec<Value>, Failure> {
        self.run_with(runtime::threads(), CHUNK_WORK, args, observer).0
    }

    fn run_with(
        &self,
        threads: usize,
        chunk_work: f64,
        args: &[Value],
        observer: &mut dyn Observer,
    ) -> (Result<Vec<Value>, Failure>, Usage) {
        let types: Vec<Type> = args.iter().map(Value::ty).collect();
        assert_eq!(types, self.params, "arguments have their parameters' types");
        let observer = Mutex::new(observer);
        let observe = |context: &mut Context<'_>, probe: usize, frame: *const u64| {
            let (key, types) = &self.tables.probes[probe];
            let mut observer = observer.lock().unwrap_or_else(PoisonError::into_inner);
            if observer.wants(*key) {
                // SAFETY: the probe spilled values of its types there.
                let values = unsafe { read_frame(frame, types, |array| context.export(array)) };
                observer.record(*key, values?);
            }
            Some(())
        };
        let mut run = Run::new(if self.tables.probes.is_empty() { threads } else { 1 }, &observe);
        run.chunk_work = chunk_work;
        let results =
            stacker::grow(STACK_BYTES, || run.enter(|context| self.call_main(context, args)));
        (results.map_err(|fault| self.explain(fault)), run.usage())
    }

    fn call_main(&self, context: &mut Context<'_>, args: &[Value]) -> Option<Vec<Value>> {
        let mut frame = Vec::new();
        args.iter().for_each(|arg| lend(&mut frame, arg));
        frame.resize(frame.len().max(self.results.iter().copied().map(words).sum()), 0);
        // SAFETY: the frame holds arguments of the right types, and has room for the results.
        if unsafe { (self.code.main)(context, frame.as_mut_ptr()) } == Status::Failed {
            return None;
        }
        let export = |array: Strided<'_>| {
            let exported = context.export(array);
            heap::release(context, array.owner());
            exported
        };
        // SAFETY: `main` wrote its results there, and left us a reference to each array.
        unsafe { read_frame(frame.as_ptr(), &self.results, export) }
    }

    fn explain(&self, fault: Fault) -> Failure {
        let shown = |shape: &[i64]| shape.iter().map(|extent| format!("[{extent}]")).join("");
        let kind = match fault.cause {
            Cause::Check { message, .. } => self.tables.messages[message].0,
            Cause::Memory { .. } => FailureKind::OutOfMemory,
            Cause::Shape { .. } => FailureKind::SizeMismatch,
            Cause::Depth => FailureKind::OutOfStack,
        };
        let message = match fault.cause {
            Cause::Check { message, values } => fill_in(&self.tables.messages[message].1, &values),
            Cause::Memory { shape } => {
                format!("not enough memory for an array of shape {}", shown(&shape))
            }
            Cause::Shape { expected, found } => {
                format!("expected an array of shape {}, found {}", shown(&expected), shown(&found))
            }
            Cause::Depth => {
                format!("recursion is too deep: it fills {} MiB of stack", STACK_BYTES >> 20)
            }
        };
        let sites = fault.sites.iter().map(|&site| &self.tables.sites[site]);
        let mut stack: Vec<_> = sites.flat_map(|site| site.locations()).collect();
        if fault.sites.is_empty() {
            stack.extend(self.tables.result_site.locations());
        }
        Failure { stack, ..Failure::new(kind, message, &Default::default()) }
    }
}

/// # Safety
/// `frame` holds values of these types, as generated code lays them out.
unsafe fn read_frame(
    frame: *const u64,
    types: &[Type],
    mut export: impl FnMut(Strided<'_>) -> Option<Array>,
) -> Option<Vec<Value>> {
    // SAFETY: the caller's promise.
    let mut rest =
        unsafe { std::slice::from_raw_parts(frame, types.iter().copied().map(words).sum()) };
    let values = types.iter().map(|&ty| {
        let value = rest.split_off(..words(ty)).expect("the frame holds every value");
        match ty {
            Type::Scalar(prim) => Some(Value::Scalar(Scalar::from_bits(prim, value[0]))),
            // SAFETY: these words describe an array.
            _ => export(unsafe { Strided::new(value) }).map(Value::Array),
        }
    });
    values.collect()
}

fn fill_in(message: &[MessagePart], values: &[u64]) -> String {
    let mut values = values.iter();
    let parts = message.iter().map(|part| match part {
        MessagePart::Text(text) => text.to_string(),
        MessagePart::Value(atom) => {
            let bits = values.next().expect("a check passes each value of its message");
            Scalar::from_bits(atom.ty().prim(), *bits).to_string()
        }
    });
    parts.collect()
}
