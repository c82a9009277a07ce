//! Generated Futhark programs give the interpreter's results and failures in every tier, and the same bits in
//! each tier and on any number of threads.
//!
//! `SKALD_PROGRAMS` says how many to try, and `SKALD_SEED` the first one's seed. Only a few go through the C
//! compiler, unless `SKALD_WIDE` gives the most bits in a vector. With `--nocapture`, each seed is shown before
//! it's tried.

#![cfg(test)]

mod arrays;
mod compounds;
mod folds;
mod matrices;
mod program;
mod rounding;
mod scalars;
mod visits;
mod writer;

use std::panic::catch_unwind;
use std::path::Path;

use analysis::{Database, Db, Language, OpenNumbers};
use compiler::codegen::comparing::{compile_with, tiers};
use compiler::ir::{Failure, Prim, Program, Scalar, Value, interpret};
use engine::{Argument, Request, Subject};
use itertools::{Itertools, izip};
use program::{Generated, generate};

const PROGRAMS: u64 = 200;
/// One program in so many goes through the C compiler.
const WORTH_C: u64 = 64;

type Outcome = Result<Vec<Value>, Failure>;

/// How many runs did each thing that the programs are meant to reach.
#[derive(Debug, Default)]
struct Reached {
    values: u64,
    failures: u64,
    lanes: u64,
}

#[test]
fn every_tier_agrees_with_the_interpreter() {
    let setting = |name: &str| std::env::var(name).ok().map(|it| it.parse::<u64>().unwrap());
    let (first, count) =
        (setting("SKALD_SEED").unwrap_or(0), setting("SKALD_PROGRAMS").unwrap_or(PROGRAMS));
    let (mut db, mut reached, mut faults) = (Database::default(), Reached::default(), Vec::new());
    for seed in first..first + count {
        println!("seed {seed}");
        // A database keeps every file that it has seen.
        if seed % 256 == 255 {
            db = Database::default();
        }
        let generated = generate(seed);
        let attempt = std::panic::AssertUnwindSafe(|| check(&db, seed, &generated, &mut reached));
        if let Err(fault) =
            stacker::grow(256 << 20, || catch_unwind(attempt)).unwrap_or(Err("a panic".into()))
        {
            println!("{fault}");
            faults.push((seed, fault, generated.source));
        }
    }
    if let Some((seed, fault, source)) = faults.iter().min_by_key(|it| it.2.len()) {
        let seeds = faults.iter().map(|it| it.0).format(", ");
        panic!("these seeds fail: {seeds}\nThe shortest is {seed}: {fault}\n{source}");
    }
    println!("{reached:?}");
    let is_varied =
        reached.values > count && reached.failures > count / 50 && reached.lanes > count / 3;
    assert!(is_varied || count < PROGRAMS, "{reached:?}");
}

/// Each shares arithmetic that was first computed after a check, in another body.
#[test]
fn a_proof_stays_in_its_body() {
    for seed in [100_564, 118_335] {
        let try_it = || check(&Database::default(), seed, &generate(seed), &mut Reached::default());
        assert_eq!(stacker::grow(256 << 20, try_it), Ok(()));
    }
}

fn check(
    db: &Database,
    seed: u64,
    generated: &Generated,
    reached: &mut Reached,
) -> Result<(), String> {
    let lowered = lower(db, generated)?;
    let program = compiler::optimise(lowered.clone()).map_err(|it| it.message)?;
    let expected = generated.arguments.each_ref().map(|arguments| interpret(&program, arguments));
    expected
        .iter()
        .for_each(|it| *if it.is_ok() { &mut reached.values } else { &mut reached.failures } += 1);
    // Rewriting may round floats in another way, and drop a check on what nothing needs.
    if !generated.has_floats
        && let plain @ Ok(_) = interpret(&lowered, &generated.arguments[0])
    {
        compare(&expected[0], &plain, false).map_err(|it| format!("after rewriting, {it}"))?;
    }

    let is_eager = !seed.is_multiple_of(3);
    let compiled = compile_with(&program, is_eager)?;
    let mut firsts: [[Option<Outcome>; 2]; 2] = Default::default();
    for tier in tiers(seed % WORTH_C == 1) {
        compiled.hold_to(tier)?;
        for (arguments, expected, [whole, divided]) in
            izip!(&generated.arguments, &expected, &mut firsts)
        {
            // The size of a chunk decides how floats are grouped, so only like is compared with like.
            for (threads, is_divided) in [(1, false), (1, true), (3, true)] {
                let ((actual, usage), first) = match is_divided {
                    true => (compiled.run_divided(threads, arguments), &mut *divided),
                    false => (compiled.run_on(threads, arguments), &mut *whole),
                };
                let n = arguments[0].shape()[0];
                let run = format!("{tier:?}, n = {n}, {threads} threads, divided: {is_divided}");
                compare(&actual, expected, generated.rounds)
                    .map_err(|it| format!("{run}: {it}"))?;
                compare(&actual, first.get_or_insert_with(|| actual.clone()), false)
                    .map_err(|it| format!("{run}, against the first tier: {it}"))?;
                if actual.is_ok() && usage.allocations != usage.releases {
                    return Err(format!("{run}: buffers leaked"));
                }
            }
        }
    }
    reached.lanes +=
        u64::from(compiled.remarks().values().any(|it| matches!(it.lanes, Some(Ok(_)))));
    Ok(())
}

fn lower(db: &Database, generated: &Generated) -> Result<Program, String> {
    let file = |name: &str, text: &str| db.scratch_file(Path::new(name), Language::Futhark, text);
    let scope = file("generated.fut", &generated.source);
    if let Some(error) = analysis::reachable_errors(db, scope).first() {
        return Err(format!("{} at `{}`", error.message, &generated.source[error.span.range]));
    }
    let subject = Subject::Expression { source: file("call", "main"), scope: Some(scope) };
    let arguments = generated.arguments[0].iter().cloned().map(Argument::Data).collect();
    let lowered =
        engine::lower(db, &Request { arguments, ..Request::of(subject) }, OpenNumbers::Integers);
    Ok(lowered.map_err(|error| format!("{error:?}"))?.into_program().0)
}

/// To the bit, with all NaNs as one, but for a last result that `rounds`.
fn compare(actual: &Outcome, expected: &Outcome, rounds: bool) -> Result<(), String> {
    let (Ok(actual), Ok(expected)) = (actual, expected) else {
        let [actual, expected] = [actual, expected].map(|it| it.as_ref().err());
        return if actual == expected {
            Ok(())
        } else {
            Err(format!("the failure is {actual:?}, not {expected:?}"))
        };
    };
    for (at, (ours, theirs)) in actual.iter().zip_eq(expected).enumerate() {
        if ours.shape() != theirs.shape() {
            return Err(format!(
                "result {at} has shape {:?}, not {:?}",
                ours.shape(),
                theirs.shape()
            ));
        }
        let may_round = rounds && at + 1 == actual.len();
        let mut pairs = izip!(ours.scalars(), theirs.scalars());
        if let Some((index, (a, b))) = pairs.find_position(|&(a, b)| !agree(a, b, may_round)) {
            return Err(format!("element {index} of result {at} is {a}, not {b}"));
        }
    }
    Ok(())
}

fn agree(a: Scalar, b: Scalar, may_round: bool) -> bool {
    let tolerance = if a.prim() == Prim::F32 { 1e-4 } else { 1e-10 };
    let (x, y) = (a.to_f64(), b.to_f64());
    a == b
        || (x.is_nan() && y.is_nan())
        || (may_round && (x - y).abs() <= tolerance * (1.0 + y.abs()))
}
