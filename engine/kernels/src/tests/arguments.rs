//! Arguments that cover each function's range, and crowd where its method is weakest.

use std::f64::consts::{FRAC_PI_2, LN_2};

use crate::{Function, Real};

pub fn arguments<T: Real>(function: Function) -> Vec<[T; 2]> {
    let pairs = match function.arity() {
        1 => special::<T>().into_iter().chain(spread::<T>()).map(|x| [x, 0.0]).collect(),
        _ => pairs::<T>(),
    };
    pairs.into_iter().map(|pair| pair.map(T::nearest)).collect()
}

/// Two sequences that fill the unit square evenly.
fn evenly(count: u32) -> impl Iterator<Item = [f64; 2]> {
    let steps = [0xc13f_a9a9_02a6_328f_u64, 0x91e1_0da5_c79e_7b1d];
    (1..=count).map(move |at| steps.map(|step| step.wrapping_mul(at.into()) as f64 / 2f64.powi(64)))
}

fn signed(sizes: impl Iterator<Item = f64>) -> Vec<f64> {
    sizes.flat_map(|size| [size, -size]).collect()
}

/// Numbers at which methods change, and their neighbours.
fn special<T: Real>() -> Vec<f64> {
    let format = T::FORMAT;
    let (least, whole) = (format.least_normal, format.whole());
    let edges = [0.0, least, 2.0 * least, 0.5, 1.0, 2.0, 3.0, whole / 2.0, whole, f64::INFINITY];
    signed(edges.into_iter().flat_map(|edge| {
        let bits = format.bits(edge);
        [bits.saturating_sub(1), bits, bits + 1].map(|bits| T::from_word(bits).into())
    }))
}

/// A positive float, from any binade alike.
fn any_size<T: Real>(fraction: f64) -> f64 {
    T::from_word((fraction * T::FORMAT.bits(f64::INFINITY) as f64) as u64).into()
}

/// Every binade, dense runs of modest numbers, the approaches to zero and one, and quarter turns.
fn spread<T: Real>() -> Vec<f64> {
    let binades = evenly(8000).map(|[u, _]| any_size::<T>(u));
    let runs = [1.0, 4.0, 28.0, 110.0, 760.0, 4e4, 2e8]
        .into_iter()
        .flat_map(|scale| evenly(10_000).map(move |[u, _]| scale * u));
    let tiny = evenly(4000).map(|[u, _]| (-60.0 * u).exp2()).flat_map(|x| [x, 1.0 - x, 1.0 + x]);
    let turns = (0..20_000).map(|at| f64::from(at) * FRAC_PI_2);
    signed(binades.chain(runs).chain(tiny).chain(turns))
}

fn pairs<T: Real>() -> Vec<[f64; 2]> {
    let special = special::<T>();
    let mut pairs: Vec<_> =
        special.iter().flat_map(|&a| special.iter().map(move |&b| [a, b])).collect();
    let range = 1.02 * T::FORMAT.exponent_range() * LN_2;
    for [u, v] in evenly(20_000) {
        let (size, centred) = (any_size::<T>(u), 2.0 * v - 1.0);
        // Powers of every size, from bases that leave the logarithm the least precision to spare.
        let bases = [size, 0.6 + u, 1.0 + (-50.0 * u).exp2()];
        pairs.extend(bases.map(|base| [base, range * centred / base.ln()]));
        pairs.extend([
            [size, any_size::<T>(v)],
            [-size, 3.0 * size * centred],
            [8.0 * u - 4.0, 4.0 * centred],
            [20.0 * u - 10.0, (40.0 * centred).round()],
        ]);
    }
    pairs
}
