//! Every scalar operation on every type's edge values: one at a time, and in lanes.

use itertools::Itertools;

use super::{compile, eagerly, program, run_compiled, tiers};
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

/// Applies expressions in `a`, `b` and `c` to columns of operands. Every tier must give the interpreter's bits.
#[track_caller]
fn check(columns: &[Vec<Scalar>], expressions: &[String]) {
    let names = || ["a", "b", "c"].iter().zip(columns);
    let params =
        names().map(|(name, column)| format!("{name}s: []{}", column[0].prim())).join(", ");
    let reads = names().map(|(name, _)| format!("{name} = index {name}s [i]")).join("; ");
    let all = expressions.iter().map(|expression| format!("({expression})")).join(", ");
    let args = columns.iter().map(|c| Value::from_scalars(c[0].prim(), vec![c.len()], c.clone()));
    let args: Vec<Value> = args.collect();
    let program =
        program(&format!("fn main({params}) {{ build (extent as 0) {{ i => {reads}; {all} }} }}"));
    let (expected, compiled) = (interpret(&program, &args).unwrap(), eagerly(&program));
    assert!(compiled.remarks().values().all(|remark| matches!(remark.lanes, Some(Ok(_)))));
    for tier in tiers(false) {
        compiled.hold_to(tier).unwrap();
        let actual = run_compiled(&compiled, &args).0.unwrap();
        for ((at, expression), row) in
            expressions.iter().enumerate().cartesian_product(0..columns[0].len())
        {
            let [actual, expected] = [&actual, &expected].map(|results| results[at].get(row));
            assert!(
                actual == expected || (actual.to_f64().is_nan() && expected.to_f64().is_nan()),
                "`{expression}` of {:?} is {actual:?} in the tier {tier:?}, not {expected:?}",
                columns.iter().map(|column| column[row]).collect_vec(),
            );
        }
    }
}

/// On every combination of edge values, and enough of them for the most lanes.
#[track_caller]
fn check_edges(prims: &[Prim], expressions: impl IntoIterator<Item = String>) {
    let rows = prims.iter().map(|&prim| edges(prim)).multi_cartesian_product().collect_vec();
    let column =
        |at: usize| rows.iter().cycle().take(rows.len().max(70)).map(|row| row[at]).collect();
    check(&(0..prims.len()).map(column).collect_vec(), &expressions.into_iter().collect_vec());
}

#[test]
fn unary_operations_and_conversions() {
    for prim in Prim::ALL {
        let unary = UnaryOp::ALL.iter().filter(|op| op.accepts(prim));
        check_edges(&[prim], unary.map(|op| format!("{} a", op.name())));
        let conversions =
            Prim::ALL.map(|to| [format!("convert {to} a"), format!("convert {to} (sub i 40)")]);
        let casts = Prim::ALL.into_iter().filter(|to| to.bits() == prim.bits());
        let casts = casts
            .filter(|to| ![*to, prim].contains(&Prim::Bool))
            .map(|to| format!("bitcast {to} a"));
        check_edges(&[prim], conversions.into_iter().flatten().chain(casts));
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
        check_edges(&[prim, prim], texts);
    }
}

#[test]
fn division_and_shifts_by_constants() {
    for prim in Prim::ALL.into_iter().filter(|prim| prim.is_integer()) {
        let constants = [0, 1, -1, 3, -7, 7, 8, 100, 65521].map(|n| Scalar::from_i64(prim, n));
        let constants = constants.into_iter().chain([Scalar::lowest(prim), Scalar::highest(prim)]);
        let pairs =
            ["div", "mod", "quot", "rem", "shl", "shr"].into_iter().cartesian_product(constants);
        check_edges(&[prim], pairs.map(|(op, by)| format!("{op} a {by:?}")));
    }
}

#[test]
fn a_long_modulus_of_numbers_near_multiples() {
    let mut rng = fastrand::Rng::with_seed(1);
    for divisor in [100, 101, 1_000_003, 998_244_353, (1 << 61) - 1, i64::MAX] {
        let mut near = || (rng.i64(..) >> rng.u32(..60)) / divisor * divisor;
        let numbers =
            (0..600).map(|at| Scalar::from_i64(Prim::I64, near().wrapping_add(at % 3 - 1)));
        check(&[numbers.collect_vec()], &[format!("mod a {divisor}")]);
    }
}

#[test]
fn division_of_numbers_that_floats_hold() {
    let mut rng = fastrand::Rng::with_seed(1);
    for prim in [Prim::U8, Prim::I16, Prim::U32, Prim::I32, Prim::I64] {
        let most = Scalar::highest(prim).bits().min(u32::MAX.into());
        let mut number =
            || Scalar::from_bits(prim, (rng.u64(..=most) >> rng.u32(..prim.bits().min(32))).max(1));
        let columns = [(); 2].map(|()| (0..2000).map(|_| number()).collect_vec());
        let texts = ["div a b", "mod a b", "quot (neg a) b", "div (mul b (div a b)) b"];
        check(&columns, &texts.map(String::from));
    }
}

#[test]
fn fma_and_ldexp() {
    for prim in [Prim::F16, Prim::F32, Prim::F64] {
        check_edges(&[prim, prim], ["fma a b (neg (mul a b))".into()]);
        check_edges(&[prim, Prim::I32], ["ldexp a b".into()]);
    }
}

/// A few at a time, so that the wide tier writes them out.
#[test]
fn elementary_functions_have_the_same_bits_everywhere() {
    let mut rng = fastrand::Rng::with_seed(1);
    for prim in [Prim::F32, Prim::F64] {
        let mut sample = |at: usize| match [0.01, 1.0, 20.0, 89.0, 750.0].get(at / 32 % 6) {
            Some(scale) => {
                Scalar::from_f64(prim, scale * (rng.f64() + [0.0, 1.0, -1.0][at / 1000 % 3]))
            }
            None => Scalar::from_bits(prim, rng.u64(..)),
        };
        let columns = [(); 2].map(|()| (0..3000).map(&mut sample).collect_vec());
        for functions in kernels::Function::ALL.chunks(6) {
            let calls = functions
                .iter()
                .map(|it| format!("{} {}", it.name(), ["a", "a b"][it.arity() - 1]));
            check(&columns, &calls.collect_vec());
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
