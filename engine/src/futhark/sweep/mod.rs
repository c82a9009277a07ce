//! Every primitive operation at every type, on edge values: folded as constants, with one constant
//! operand, one scalar at a time, and in lanes. The expected values are worked out here, apart from
//! the IR's own arithmetic.

mod floats;
mod integers;

use std::path::Path;

use analysis::{Database, Db, Language};
use compiler::ir::{Prim, Scalar, Value};
use itertools::Itertools;

use crate::request::{Argument, Engine, Request, Subject};

/// An expression in `$a` and `$b`, where `T` is their type.
struct Case<N> {
    text: String,
    expected: Box<dyn Fn(N, N) -> N>,
}

/// The leaves of a function's result. Its source says `T` for `prim`.
fn evaluate(prim: Prim, function: &str, columns: &[Vec<Scalar>]) -> Vec<Value> {
    let db = Database::default();
    let text = function.replace('T', prim.name());
    let source = db.scratch_file(Path::new("/sweep"), Language::Futhark, &text);
    let column = |it: &Vec<Scalar>| Value::from_scalars(prim, vec![it.len()], it.clone());
    let arguments = columns.iter().map(column).map(Argument::Data).collect();
    let request = Request { arguments, ..Request::of(Subject::Expression { source, scope: None }) };
    Engine::default().evaluate(&db, &request).unwrap().leaves
}

fn literal(x: Scalar) -> String {
    match x.prim() {
        Prim::Bool => x.to_string(),
        prim if prim.is_float() => format!("(T.from_bits {})", x.bits()),
        _ => format!("({x}T)"),
    }
}

/// Gives `check` each case, its two operands and its result, in each way of computing it.
fn sweep<N>(
    edges: &[Scalar],
    cases: &[Case<N>],
    check: impl Fn(&Case<N>, [Scalar; 2], Scalar) -> bool,
) {
    let prim = edges[0].prim();
    for is_binary in [false, true] {
        let cases = cases.iter().filter(|it| it.text.contains("$b") == is_binary).collect_vec();
        let seconds = if is_binary { edges } else { &edges[..1] };
        let pairs = seconds.iter().flat_map(|&b| edges.iter().map(move |&a| [a, b])).collect_vec();
        for (way, function, rows) in ways(&cases, &pairs, edges.len()) {
            let columns = [0, 1].map(|side| rows.iter().map(|row| row[side]).collect());
            let results = evaluate(prim, &format!("\\(xs: []T) (ys: []T) -> {function}"), &columns);
            assert_eq!(results.len(), cases.len());
            for (case, results) in cases.iter().zip(results) {
                assert_eq!(results.scalars().len(), rows.len());
                for (&row, found) in rows.iter().zip(results.scalars()) {
                    assert!(
                        check(case, row, found),
                        "`{}` of {row:?} is {found:?} {way}",
                        case.text
                    );
                }
            }
        }
    }
}

/// A name, a body that gives an array for each case, and the operands of its elements. Each run of
/// `width` pairs has one second operand.
fn ways<N>(
    cases: &[&Case<N>],
    pairs: &[[Scalar; 2]],
    width: usize,
) -> [(&'static str, String, Vec<[Scalar; 2]>); 4] {
    let applied = |case: &Case<N>, a: &str, b: &str| case.text.replace("$a", a).replace("$b", b);
    let all =
        |a: &str, b: &str| format!("({})", cases.iter().map(|it| applied(it, a, b)).join(", "));
    let constants = pairs.iter().map(|&[a, b]| all(&literal(a), &literal(b))).join(", ");
    let by_constants = pairs.iter().step_by(width).map(|&[_, b]| all("a", &literal(b))).join(", ");
    let in_order = |count: &str, row: &str| {
        format!(
            "let row i = {row} in loop rows = replicate ({count}) (row 0) for i < {count} do \
             rows with [i] = row i"
        )
    };
    let by_constants = in_order(&width.to_string(), &format!("let a = xs[i] in [{by_constants}]"));
    let maps = cases
        .iter()
        .map(|it| format!("opaque (map2 (\\(a: T) (b: T) -> {}) xs ys)", applied(it, "a", "b")));
    // Enough for several groups of the widest lanes, and a tail.
    let many = pairs.iter().copied().cycle().take(pairs.len().max(131)).collect();
    [
        ("as a constant", format!("[{constants}]"), pairs.to_vec()),
        ("by a constant", format!("transpose ({by_constants})"), pairs.to_vec()),
        ("as a scalar", in_order("length xs", &all("xs[i]", "ys[i]")), pairs.to_vec()),
        ("in lanes", format!("({})", { maps }.join(", ")), many),
    ]
}
