//! Every scalar operation on every type's edge values: one at a time, and in lanes.

use itertools::Itertools;

use super::{compile, program, run_compiled};
use crate::codegen::elementary::elementary;
use crate::codegen::scalar::calls_library;
use crate::ir::{BinaryOp, Prim, Scalar, UnaryOp, Value, interpret};

fn edges(prim: Prim) -> Vec<Scalar> {
    let mut values = vec![Scalar::lowest(prim), Scalar::highest(prim), Scalar::from_bits(prim, 1)];
    values.extend(
        [0, 1, -1, 2, -2, 3, 7, -7, 8, 33, 64, 255, -129].map(|n| Scalar::from_i64(prim, n)),
    );
    values.extend(
        [-1, 1].map(|by| {
            Scalar::from_bits(prim, Scalar::highest(prim).bits().wrapping_add_signed(by))
        }),
    );
    let floats =
        [-0.0, 0.5, -1.5, 2.5, 1e-5, 88.5, -103.0, 709.7, -745.0, 3e9, -1e19, 1e19, f64::NAN];
    values.extend(floats.iter().filter(|_| prim.is_float()).map(|&x| Scalar::from_f64(prim, x)));
    let signalling = |x: &Scalar| x.to_f64().is_nan() && *x != Scalar::from_f64(prim, f64::NAN);
    values.into_iter().filter(|x| !signalling(x)).unique().collect()
}

/// How many floats lie between two.
fn distance(a: Scalar, b: Scalar) -> u64 {
    if a.to_f64().is_nan() && b.to_f64().is_nan() { 0 } else { a.bits().abs_diff(b.bits()) }
}

/// Applies expressions in `a`, `b` and `c` to columns of operands, where each comes with the
/// distance that it may be from the interpreter. Blocks, lanes and plain loops must agree to the bit.
#[track_caller]
fn check(columns: &[Vec<Scalar>], expressions: &[(String, u64)]) {
    let names = || ["a", "b", "c"].iter().zip(columns);
    let params =
        names().map(|(name, column)| format!("{name}s: []{}", column[0].prim())).join(", ");
    let reads = names().map(|(name, _)| format!("{name} = index {name}s [i]")).join("; ");
    let all = expressions.iter().map(|(expression, _)| format!("({expression})")).join(", ");
    let args = columns.iter().map(|c| Value::from_scalars(c[0].prim(), vec![c.len()], c.clone()));
    let args: Vec<Value> = args.collect();
    // Roots gain from lanes, whatever else is done. `opaque` keeps a loop from blocks, and `tan` from lanes.
    let roots = format!("x = {}convert f32 i{}", "sqrt (".repeat(30), ")".repeat(30));
    let extras = [&roots, &format!("{roots}; y = opaque 0"), "x = tan (opaque 0.0)"];
    let programs = extras.map(|extra| {
        program(&format!(
            "fn main({params}) {{ build (extent as 0) {{ i => {reads}; {extra}; {all} }} }}"
        ))
    });
    let expected = interpret(&programs[2], &args).unwrap();
    let [in_blocks, in_lanes, plain] =
        programs.map(|program| run_compiled(&compile(&program).unwrap(), &args).0.unwrap());
    for (at, (expression, slack)) in expressions.iter().enumerate() {
        for row in 0..columns[0].len() {
            let [blocks, lanes, plain, expected] =
                [&in_blocks, &in_lanes, &plain, &expected].map(|r| r[at].get(row));
            assert!(
                distance(lanes, plain) + distance(blocks, plain) == 0
                    && distance(plain, expected) <= *slack,
                "`{expression}` of {:?} is {plain:?}, {lanes:?} in lanes and {blocks:?} in blocks, not {expected:?}",
                columns.iter().map(|column| column[row]).collect_vec(),
            );
        }
    }
}

/// Checks those that call the library apart, since they keep a loop from lanes.
#[track_caller]
fn check_grouped(prims: &[Prim], expressions: impl Iterator<Item = (String, u64)>) {
    let rows: Vec<Vec<Scalar>> =
        prims.iter().map(|&prim| edges(prim)).multi_cartesian_product().collect();
    let columns = (0..prims.len()).map(|at| rows.iter().map(|row| row[at]).collect()).collect_vec();
    let params =
        ["a", "b", "c"].iter().zip(prims).map(|(name, prim)| format!("{name}: {prim}")).join(", ");
    let (library, inline): (Vec<_>, _) = expressions.partition(|(expression, _)| {
        let program = program(&format!("fn main({params}) {{ {expression} }}"));
        program.functions[0]
            .body
            .stmts
            .iter()
            .any(|stmt| calls_library(&stmt.op) && elementary(&stmt.op).is_none())
    });
    [library, inline]
        .iter()
        .filter(|group| !group.is_empty())
        .for_each(|group| check(&columns, group));
}

fn slack(op: UnaryOp) -> u64 {
    match op {
        UnaryOp::Exp | UnaryOp::Log | UnaryOp::Sin | UnaryOp::Cos => 1,
        UnaryOp::Tanh => 2,
        _ => 0,
    }
}

#[test]
fn unary_operations_and_conversions() {
    for prim in Prim::ALL {
        let unary = UnaryOp::ALL.iter().filter(|op| op.accepts(prim));
        let unary = unary.map(|&op| (format!("{} a", op.name()), slack(op)));
        let conversions = Prim::ALL.map(|to| format!("convert {to} a"));
        let casts = Prim::ALL.into_iter().filter(|to| to.bits() == prim.bits());
        let casts = casts
            .filter(|to| ![*to, prim].contains(&Prim::Bool))
            .map(|to| format!("bitcast {to} a"));
        let (retreating, unary): (Vec<_>, Vec<_>) = unary.partition(|(_, slack)| *slack > 0);
        check_grouped(&[prim], retreating.into_iter());
        check_grouped(
            &[prim],
            unary.into_iter().chain(conversions.into_iter().chain(casts).map(|text| (text, 0))),
        );
    }
}

/// Alone, so that the types of other results don't decide which are packed.
#[test]
fn each_conversion_between_vectors() {
    let numbers = Prim::ALL.into_iter().filter(|&prim| prim != Prim::F16);
    for (from, to) in numbers.clone().cartesian_product(numbers) {
        let column = edges(from).into_iter().cycle().take(70).collect_vec();
        let converted = [format!("convert {to} a"), format!("convert {to} (sub i 40)")];
        check(&[column], &converted.map(|expression| (expression, 0)));
    }
}

#[test]
fn binary_operations() {
    for prim in Prim::ALL {
        let ops = BinaryOp::ALL.iter().filter(|&&op| op.accepts(prim) && op != BinaryOp::Ldexp);
        let mixed = [
            "select (lt a b) a b",
            "not (and (lt a b) (ne a a))",
            "and (le ZERO a) (lt a b)",
            "select (le a b) 1.0f32 2.0f32",
        ];
        let texts = ops
            .map(|op| format!("{} a b", op.name()))
            .chain(mixed.map(|text| text.replace("ZERO", &format!("{:?}", Scalar::zero(prim)))));
        check_grouped(&[prim, prim], texts.map(|text| (text, 0)));
    }
}

#[test]
fn division_and_shifts_by_constants() {
    for prim in Prim::ALL.into_iter().filter(|prim| prim.is_integer()) {
        let constants = [0, 1, -1, 3, -7, 8].map(|n| Scalar::from_i64(prim, n));
        let ops = ["div", "mod", "quot", "rem", "shl", "shr"];
        let pairs =
            ops.iter().cartesian_product(constants.into_iter().chain([Scalar::lowest(prim)]));
        check_grouped(&[prim], pairs.map(|(op, by)| (format!("{op} a {by:?}"), 0)));
    }
}

#[test]
fn fma_and_ldexp() {
    for prim in [Prim::F16, Prim::F32, Prim::F64] {
        check_grouped(&[prim, prim], [("fma a b (neg (mul a b))".into(), 0)].into_iter());
        check_grouped(&[prim, Prim::I32], [("ldexp a b".into(), 0)].into_iter());
    }
}

#[test]
fn elementary_functions_are_accurate_everywhere() {
    let mut rng = fastrand::Rng::with_seed(1);
    for prim in [Prim::F32, Prim::F64] {
        let sample = |at: usize| match [0.01, 1.0, 20.0, 89.0, 750.0].get(at / 16 % 6) {
            Some(scale) => {
                Scalar::from_f64(prim, scale * (rng.f64() + [0.0, 1.0, -1.0][at / 1000 % 3]))
            }
            None => Scalar::from_bits(prim, rng.u64(..)),
        };
        let column: Vec<Scalar> = (0..4000).map(sample).collect();
        for op in [UnaryOp::Exp, UnaryOp::Log, UnaryOp::Tanh, UnaryOp::Sin, UnaryOp::Cos] {
            check(std::slice::from_ref(&column), &[(format!("{} a", op.name()), slack(op))]);
        }
    }
}

#[test]
fn well_known_values_are_exact() {
    let text =
        "fn main() { (exp 0.0), (exp 1.0), (log 1.0), (log 2.0), (log (exp 1.0)), (tanh 30.0) }";
    let results = compile(&program(text)).unwrap().run(&[]).unwrap();
    let results = results.iter().map(|value| value.get(0).to_f64()).collect_vec();
    assert_eq!(results, [1.0, std::f64::consts::E, 0.0, std::f64::consts::LN_2, 1.0, 1.0]);
}
