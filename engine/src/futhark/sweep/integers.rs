//! Integers and booleans, against arithmetic in 128 bits.

use super::*;

fn case(text: &str, expected: impl Fn(i128, i128) -> i128 + 'static) -> Case<i128> {
    Case { text: text.into(), expected: Box::new(expected) }
}

fn integers() -> impl Iterator<Item = Prim> {
    Prim::ALL.into_iter().filter(|prim| prim.is_integer())
}

fn edges(prim: Prim) -> Vec<Scalar> {
    let width = i64::from(prim.bits());
    let small = [0, 1, -1, 2, -7, width - 1, width].map(|n| Scalar::from_i64(prim, n));
    let top_bit = Scalar::from_bits(prim, 1 << (width - 1));
    small.into_iter().chain([top_bit, Scalar::highest(prim)]).unique().collect()
}

fn floor_quotient(a: i128, b: i128) -> i128 {
    if b < 0 { (-a).div_euclid(-b) } else { a.div_euclid(b) }
}

fn comparisons() -> Vec<Case<i128>> {
    vec![
        case("$a == $b", |a, b| i128::from(a == b)),
        case("$a != $b", |a, b| i128::from(a != b)),
        case("$a < $b", |a, b| i128::from(a < b)),
        case("$a <= $b", |a, b| i128::from(a <= b)),
        case("$a > $b", |a, b| i128::from(a > b)),
        case("$a >= $b", |a, b| i128::from(a >= b)),
    ]
}

fn arithmetic(prim: Prim) -> Vec<Case<i128>> {
    let width = i128::from(prim.bits());
    let unsigned = move |a: i128| a & ((1 << width) - 1);
    let signed = move |a: i128| a << (128 - width) >> (128 - width);
    let count = move |b: i128| unsigned(b).min(width);
    let divided = |text: &str, quotient: fn(i128, i128) -> i128| {
        let text = format!("if $b == 0 then 0 else $a {text} $b");
        case(&text, move |a, b| if b == 0 { 0 } else { quotient(a, b) })
    };
    let mut cases = vec![
        case("$a + $b", |a, b| a + b),
        case("$a - $b", |a, b| a - b),
        case("$a * $b", i128::wrapping_mul),
        divided("/", floor_quotient),
        divided("%", |a, b| a - b * floor_quotient(a, b)),
        divided("//", |a, b| a / b),
        divided("%%", |a, b| a % b),
        case("$a ** ($b & 127)", |a, b| a.wrapping_pow(b as u32 & 127)),
        case("$a & $b", |a, b| a & b),
        case("$a | $b", |a, b| a | b),
        case("$a ^ $b", |a, b| a ^ b),
        case("$a << $b", move |a, b| a << count(b)),
        case("$a >> $b", move |a, b| a >> count(b)),
        case("(T.>>) $a $b", move |a, b| signed(a) >> count(b)),
        case("(T.>>>) $a $b", move |a, b| unsigned(a) >> count(b)),
        case("T.min $a $b", i128::min),
        case("T.max $a $b", i128::max),
        case("T.mul_hi $a $b", move |a, b| a.wrapping_mul(b) >> width),
        case("T.mad_hi $a $b $a", move |a, b| (a.wrapping_mul(b) >> width) + a),
        case("T.get_bit (i32.T ($b & 127)) $a", move |a, b| signed(a) >> (b & 127) & 1),
        case("T.set_bit (i32.T ($b & 127)) $a 1", |a, b| a | 1 << (b & 127)),
        case("T.set_bit (i32.T ($b & 127)) $a 0", |a, b| a & !(1 << (b & 127))),
        case("-$a", |a, _| -a),
        case("!$a", |a, _| !a),
        case("T.abs $a", |a, _| a.abs()),
        case("T.sgn $a", |a, _| a.signum()),
        case("T.popc $a", move |a, _| unsigned(a).count_ones().into()),
        case("T.clz $a", move |a, _| i128::from(unsigned(a).leading_zeros()) - 128 + width),
        case("T.ctz $a", move |a, _| i128::from(a.trailing_zeros()).min(width)),
    ];
    // Only a signed or floating-point type extends a sign.
    let converted = |to: Prim| {
        case(&format!("{to}.T $a"), move |a, _| if to.is_unsigned() { unsigned(a) } else { a })
    };
    cases.extend(Prim::ALL.map(converted).into_iter().chain(comparisons()));
    cases
}

fn is_right(case: &Case<i128>, [a, b]: [Scalar; 2], found: Scalar) -> bool {
    found == Scalar::from_i128(found.prim(), (case.expected)(a.to_i128(), b.to_i128()))
}

#[test]
fn signed_integers() {
    for prim in integers().filter(|prim| prim.is_signed()) {
        sweep(&edges(prim), &arithmetic(prim), is_right);
    }
}

#[test]
fn unsigned_integers() {
    for prim in integers().filter(|prim| prim.is_unsigned()) {
        sweep(&edges(prim), &arithmetic(prim), is_right);
    }
}

#[test]
fn booleans() {
    let mut cases = comparisons();
    cases.extend([
        case("$a && $b", |a, b| a & b),
        case("$a || $b", |a, b| a | b),
        case("!$a", |a, _| 1 - a),
    ]);
    cases.extend(Prim::ALL.map(|to| case(&format!("{to}.T $a"), |a, _| a)));
    sweep(&[false, true].map(Scalar::from_bool), &cases, is_right);
}

#[test]
fn folds_by_each_operator() {
    let operators: [Case<i128>; 7] = [
        case("(+)", i128::wrapping_add),
        case("(*)", i128::wrapping_mul),
        case("T.min", i128::min),
        case("T.max", i128::max),
        case("(&)", |a, b| a & b),
        case("(|)", |a, b| a | b),
        case("(^)", |a, b| a ^ b),
    ];
    let folds = operators.iter().map(|Case { text, .. }| {
        format!("reduce {text} 5 xs, last (scan {text} 5 xs), reduce_comm {text} 5 (take 32 xs)")
    });
    let function = format!("\\(xs: []T) -> ({})", { folds }.join(", "));
    for prim in integers() {
        // Odd, so that no product comes to zero.
        let odd = |n: u64| Scalar::from_bits(prim, n.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1);
        let column = (1..=203).map(odd).collect_vec();
        let results = evaluate(prim, &function, std::slice::from_ref(&column));
        for (case, results) in operators.iter().zip(results.chunks(3)) {
            let expected = [203, 203, 32].map(|count| {
                let elements = column[..count].iter().map(|x| x.to_i128());
                Scalar::from_i128(prim, elements.fold(5, &case.expected))
            });
            let found = results.iter().map(|it| it.get(0)).collect_vec();
            assert_eq!(found, expected, "{}", case.text);
        }
    }
}
