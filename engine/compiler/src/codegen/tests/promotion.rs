//! Faster code takes over in the middle of a run, and nobody can tell from the result.

use std::time::{Duration, Instant};

use super::{compile_with, eagerly, integer, program, tiers};
use crate::codegen::{Compiled, Tier, Version};
use crate::ir::{Observer, Value};

/// Each round's sum rounds, and all later ones depend on its bits.
const RELAXATION: &str = "fn main(n: i64) {
    for 9 [(build n { i => sqrt (convert f64 i) }), 1.0] { xs, scale, round =>
        probe 0 [round]
        ys = build n { i => add (mul scale (index xs [i])) (index xs [(max 0 (sub i 1))]) }
        total = reduce commutative n [0.5] { i => index ys [i] } { a, b => add a b }
        ys, (div (index ys [7]) total)
    }
}";

/// Notes the highest tier before each round, and after a few makes every kernel look long at work.
struct Hurrier<'a> {
    compiled: &'a Compiled,
    best: Tier,
    seen: Vec<Tier>,
}

impl Observer for Hurrier<'_> {
    fn wants(&mut self, _: u32) -> bool {
        let (tiers, started) = (&self.compiled.tiers, Instant::now());
        let kernels = tiers.busy_kernels(0.0);
        let highest =
            || kernels.iter().map(|&it| tiers.versions(it).pop().unwrap().tier).max().unwrap();
        if self.seen.len() == 2 {
            kernels.iter().for_each(|&it| tiers.charge(it, 1_000_000_000));
        }
        while self.seen.len() == 5 && highest() < self.best && started.elapsed().as_secs() < 60 {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.seen.push(highest());
        false
    }

    fn record(&mut self, _: u32, _: Vec<Value>) {}
}

#[test]
fn a_kernel_is_promoted_in_mid_run_without_changing_the_result() {
    let (program, args) = (program(RELAXATION), [integer(100)]);
    let [held, free] = [(); 2].map(|()| eagerly(&program));
    held.hold_to(Tier::Scalar).unwrap();
    let mut hurrier =
        Hurrier { compiled: &free, best: tiers(true).pop().unwrap(), seen: Vec::new() };
    assert!(free.run_observed(&args, &mut hurrier).unwrap() == held.run(&args).unwrap());
    let Hurrier { seen, best, .. } = hurrier;
    assert!(seen[0] == Tier::Scalar && seen[3] >= Tier::Narrow && seen[5] == best, "{seen:?}");
}

/// Vectors gain little on reads at scattered places, and lose little.
const SCATTERED: &str = "fn main(n: i64) {
    xs = build n { i => mod (mul i 7919) n }
    fs = build n { i => sqrt (convert f64 i) }
    reduce commutative n [0.0] { i => index fs [(index xs [(index xs [(index xs [i])])])] } { a, b => add a b }
}";

#[test]
fn a_close_call_gets_a_rival_and_the_race_changes_no_bit() {
    let (program, args) = (program(SCATTERED), [integer(50_000)]);
    let compiled = compile_with(&program, false).unwrap();
    let first = compiled.run(&args).unwrap();
    let (tiers, kernels) = (&compiled.tiers, compiled.tiers.busy_kernels(0.0));
    tiers.hasten(&kernels, &kernels).unwrap();
    let versions = kernels.iter().flat_map(|&it| tiers.versions(it));
    assert!({ versions }.any(|it| it != Version::usual(it.tier)));
    for _ in 0..4 {
        assert!(compiled.run(&args).unwrap() == first);
    }
    compiled.make_fastest(&args).unwrap();
    assert!(
        !kernels.iter().any(|&it| tiers.is_racing(it)) && compiled.run(&args).unwrap() == first
    );
}
