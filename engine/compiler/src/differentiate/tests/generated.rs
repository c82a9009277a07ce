//! On random programs: reverse mode against forward mode, and forward mode against differences.
//!
//! `SKALD_GENERATED=100000` runs that many, and `SKALD_GENERATED=5000..6000` those seeds.

use std::ops::Range;

use fastrand::Rng;

use super::{derivative_with, dot, generator, moved, noise};
use crate::codegen::compile;
use crate::differentiate::differentiate;
use crate::ir::{self, Program, Value, Zeros};
use crate::optimise;

const QUICK: Range<u64> = 0..160;
/// Every program of this many is rewritten before and after, and every of that many compiled too.
const REWRITTEN: u64 = 8;
const COMPILED: u64 = 40;
/// Every program of this many keeps structural zeros.
const STRUCTURAL: u64 = 3;
/// No step is short enough to measure a steeper slope.
const STEEPEST: f64 = 1e9;

#[test]
fn both_modes_agree_on_generated_programs() {
    let seeds = std::env::var("SKALD_GENERATED").map_or(QUICK, |text| {
        let (first, end) = text.split_once("..").unwrap_or(("0", &text));
        first.parse().unwrap()..end.parse().unwrap()
    });
    let fails = |&seed: &u64| std::panic::catch_unwind(|| check(seed)).is_err();
    let failed: Vec<u64> = seeds.filter(fails).take(5).collect();
    if let Some(&first) = failed.first() {
        panic!(
            "seeds {failed:?} fail; the first is\n{}",
            generator::program(&mut Rng::with_seed(first))
        );
    }
}

fn check(seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let program = ir::parse(&generator::program(random)).unwrap();
    let n = random.usize(1..=4);
    let [point, direction] =
        [(); 2].map(|()| [&[n][..], &[], &[n, n]].map(|shape| noise(random, shape)));
    let weights = [&[][..], &[n]].map(|shape| noise(random, shape));

    let zeros = if seed.is_multiple_of(STRUCTURAL) { Zeros::Structural } else { Zeros::Numeric };
    let slope = |is_forward: bool, run: &dyn Fn(Program, &[Value]) -> Vec<Value>| {
        let (seeds, others) = if is_forward {
            (&direction[..], &weights[..])
        } else {
            (&weights[..], &direction[..])
        };
        dot(
            &run(derivative_with(&program, is_forward, zeros), &[&point, seeds].concat())[2..],
            others,
        )
    };
    let forward = slope(true, &|program, args| ir::interpret(&bare(program), args).unwrap());
    let is_near =
        |other: f64, tolerance: f64| (other - forward).abs() <= tolerance * forward.abs().max(1.0);
    let require =
        |way: &str, other: f64| assert!(is_near(other, 1e-8), "{way} gives {other}, not {forward}");
    require(
        "reverse mode",
        slope(false, &|program, args| ir::interpret(&bare(program), args).unwrap()),
    );
    for is_forward in [true, false] {
        if seed.is_multiple_of(COMPILED) {
            require(
                "compiling",
                slope(is_forward, &|program, args| {
                    compile(&optimise(program).unwrap()).unwrap().run(args).unwrap()
                }),
            );
        } else if seed.is_multiple_of(REWRITTEN) {
            require(
                "rewriting",
                slope(is_forward, &|program, args| {
                    ir::interpret(&optimise(program).unwrap(), args).unwrap()
                }),
            );
        }
    }

    if forward.abs() > STEEPEST {
        return;
    }
    let plain = bare(program.clone());
    let difference = |step: f64| {
        let [ahead, behind] = [step, -step].map(|step| {
            dot(&ir::interpret(&plain, &moved(&point, &direction, step)).unwrap(), &weights)
        });
        (ahead - behind) / (2.0 * step)
    };
    // A shorter step stays clear of a kink nearby.
    let agrees = [1e-6, 1e-8, 1e-10].into_iter().any(|step| is_near(difference(step), 1e-4));
    assert!(agrees, "differences give {}, not {forward}", difference(1e-6));
}

fn bare(program: Program) -> Program {
    let program = differentiate(program).unwrap();
    ir::verify(&program).unwrap();
    program
}
