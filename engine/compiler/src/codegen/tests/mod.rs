//! Compiled code against the interpreter, on any number of threads, with nothing left allocated.

mod arrays;
mod effects;
mod failures;
mod generated;
mod generated_lanes;
mod groups;
mod memory;
mod promotion;
mod scalars;
mod threads;
mod tuned;

use std::sync::Arc;

use super::comparing::compile_with;
pub use super::comparing::tiers;
use super::{Cache, Compiled, Tier, compile};
use crate::ir::{Failure, Prim, Program, Scalar, Value, interpret, parse, verify};
use crate::runtime::Usage;

#[track_caller]
pub fn program(text: &str) -> Program {
    let program = parse(text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    verify(&program).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    program
}

fn integer(value: i64) -> Value {
    Value::Scalar(Scalar::from_i64(Prim::I64, value))
}

/// Runs on one thread and on several, which must give the same bits and release all that they take.
#[track_caller]
fn run_compiled(compiled: &Compiled, args: &[Value]) -> (Result<Vec<Value>, Failure>, Usage) {
    let (alone, together) = (compiled.run_on(1, args), compiled.run_on(4, args));
    assert!(alone.0 == together.0, "threads changed the result");
    for usage in [alone.1, together.1].iter().filter(|_| alone.0.is_ok()) {
        assert_eq!(usage.allocations, usage.releases, "buffers leaked");
    }
    alone
}

#[track_caller]
fn run(text: &str, n: i64) -> (Result<Vec<Value>, Failure>, Usage) {
    run_compiled(&compile(&program(text)).unwrap(), &[integer(n)])
}

/// With lanes for every loop that can have them.
#[track_caller]
pub fn eagerly(program: &Program) -> Compiled {
    compile_with(program, true).unwrap_or_else(|error| panic!("{error} in\n{program}"))
}

/// `main` takes an `i64`, and must give exactly what the interpreter does for each of `sizes`.
#[track_caller]
fn check(text: &str, sizes: &[i64]) -> Compiled {
    check_in(&tiers(false), text, sizes)
}

#[track_caller]
fn check_in(tiers: &[Tier], text: &str, sizes: &[i64]) -> Compiled {
    let program = program(text);
    let compiled = eagerly(&program);
    let expected: Vec<_> = sizes.iter().map(|&n| interpret(&program, &[integer(n)])).collect();
    for &tier in tiers {
        compiled.hold_to(tier).unwrap_or_else(|error| panic!("{error} in\n{text}"));
        for (&n, expected) in sizes.iter().zip(&expected) {
            let actual = run_compiled(&compiled, &[integer(n)]).0;
            let [shown, wanted] = [&actual, expected].map(show);
            assert!(actual == *expected, "{tier:?} at {n}: {shown}, not {wanted}, from\n{text}");
        }
    }
    compiled
}

fn show(outcome: &Result<Vec<Value>, Failure>) -> String {
    let show = |value: &Value| {
        format!("{:?} {:?}", value.shape(), value.scalars().take(40).collect::<Vec<_>>())
    };
    format!("{:?}", outcome.as_ref().map(|values| values.iter().map(show).collect::<Vec<_>>()))
}

#[test]
fn the_cache_keeps_the_programs_used_last() {
    let mut cache = Cache::new(2);
    let mut get = |n: i64| cache.compile(program(&format!("fn main() {{ {n} }}"))).unwrap();
    let (one, two) = (get(1), get(2));
    assert!(Arc::ptr_eq(&one, &get(1)));
    assert_eq!(get(3).run(&[]), Ok(vec![integer(3)]));
    assert_eq!((Arc::strong_count(&one), Arc::strong_count(&two)), (2, 1));
    assert_eq!(two.run(&[]), Ok(vec![integer(2)]));
}

#[test]
fn a_derivative_is_refused() {
    let error = compile(&program("fn main() { jvp [1.0] [1.0] { x => x } }")).err();
    assert_eq!(error.as_deref(), Some("a derivative reached code generation"));
}
