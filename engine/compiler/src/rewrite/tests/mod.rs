//! Each test rewrites a body from text, checks with the interpreter that its values and failures
//! are kept, and then looks at what is left of it.

mod arrays;
mod branches;
mod control;
mod copies;
mod fusion;
pub(crate) mod generated;
mod reductions;
mod scalars;
mod small;
mod stencils;

use itertools::Itertools;

use super::{nature, rewrite};
use crate::ir::{Body, Op, Prim, Program, Scalar, Value, interpret, parse, verify};

/// `xs` and `ys` have `n` elements, `a` is `n` by `m`, `b` is `m` by `n`, and `k` is any integer.
fn program(body: &str) -> Program {
    let (functions, body) = body.rsplit_once("---").unwrap_or(("", body));
    let text = format!(
        "{functions} fn main(xs: []f64, ys: []f64, a: [][]f64, b: [][]f64, k: i64, x: f64) {{
           n = extent xs 0; m = extent a 1; {body} }}"
    );
    let program = parse(&text).unwrap();
    verify(&program).unwrap();
    program
}

fn integer(value: i64) -> Value {
    Value::Scalar(Scalar::from_i64(Prim::I64, value))
}

/// Small whole numbers, so that sums of floats are exact in any order.
fn array(prim: Prim, shape: &[usize], seed: i64) -> Value {
    let elements = (0..).map(|i| Scalar::from_i64(prim, (i * i + 3 * i + seed) % 7 + 1));
    Value::from_scalars(prim, shape.to_vec(), elements)
}

#[track_caller]
fn assert_agree(before: &Program, after: &Program, n: usize, m: usize, k: i64) {
    let arrays = [vec![n], vec![n], vec![n, m], vec![m, n]].into_iter().zip(0..);
    let arrays = arrays.map(|(shape, seed)| array(Prim::F64, &shape, seed));
    let args = arrays.chain([integer(k), array(Prim::F64, &[], 2)]).collect_vec();
    assert_eq!(interpret(before, &args), interpret(after, &args), "for {n}, {m}, {k} in\n{after}");
}

#[track_caller]
fn rewritten(body: &str) -> Program {
    let before = program(body);
    let after = rewrite(before.clone());
    for (n, m, k) in
        [(0, 2, 0), (3, 0, 5), (1, 1, -1), (6, 5, 2), (4, 3, 9), (2, 2, i64::MAX), (2, 2, i64::MIN)]
    {
        assert_agree(&before, &after, n, m, k);
    }
    after
}

/// The operations other than arithmetic and extents, with their bodies in parentheses.
fn outline(body: &Body) -> String {
    let shown = body.stmts.iter().map(|stmt| &stmt.op);
    let shown =
        shown.filter(|op| !op.is_arithmetic() && !matches!(op, Op::Extent { .. } | Op::Copy(_)));
    let names = shown.map(|op| {
        let name = format!("{op:?}").split(['(', ' ']).next().unwrap().to_lowercase();
        let bodies = op.bodies().map(outline).filter(|inner| !inner.is_empty());
        bodies.fold(name, |text, inner| format!("{text}({inner})"))
    });
    names.format(" ").to_string()
}

fn main_outline(program: &Program) -> String {
    outline(&program.function(program.main).body)
}

#[track_caller]
fn check(body: &str, expected: &str) {
    let after = rewritten(body);
    assert_eq!(main_outline(&after), expected, "in\n{after}");
}

/// The body must become just what `expected` reads as, less its unused statements.
#[track_caller]
fn check_becomes(body: &str, expected: &str) {
    let mut expected = program(expected);
    super::prune::prune(&mut expected);
    assert_eq!(rewritten(body).to_string(), expected.to_string(), "from {body}");
}
