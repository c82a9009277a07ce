//! Faster code takes over in the middle of a run, and nobody can tell from the result.

use std::time::{Duration, Instant};

use super::{eagerly, integer, program, tiers};
use crate::codegen::{Compiled, Tier};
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
        let highest = || kernels.iter().map(|&it| tiers.tier(it)).max().unwrap();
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
