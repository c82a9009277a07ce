//! Looking inside the run of a generated program finds the interpreter's values, and changes no result.

use analysis::focus::{Focus, Reach};
use analysis::{Database, Db, Language, OpenNumbers, Span, TextRange, TextSize};
use compiler::ir::interpret_observed;
use engine::{Argument, Engine, Marking, Outcome, Recorder, Request, Subject, Visit};
use itertools::Itertools;

use crate::compare;
use crate::program::{Generated, generate};

const PROGRAMS: u64 = 30;

/// Gives the call of `main`, and the way to a place in the source.
fn call(db: &Database, generated: &Generated) -> (Request, impl Fn(usize, usize) -> Span) {
    let file = |name: &str, text: &str| db.scratch_file(name.as_ref(), Language::Futhark, text);
    let scope = file("generated.fut", &generated.source);
    let subject = Subject::Expression { source: file("call", "main"), scope: Some(scope) };
    let arguments = generated.arguments[0].iter().cloned().map(Argument::Data).collect();
    let span = move |start: usize, length: usize| Span {
        file: scope,
        range: TextRange::at(TextSize::new(start as u32), TextSize::new(length as u32)),
    };
    (Request { arguments, ..Request::of(subject) }, span)
}

/// Rewriting may round floats in another way than the interpreter, and a histogram's operator has no visits.
fn is_comparable(generated: &Generated) -> bool {
    !generated.has_floats
        && !["hist", "reduce_by_index"].iter().any(|it| generated.source.contains(it))
}

#[test]
fn a_visit_has_the_interpreters_value() {
    let (db, mut compared) = (&Database::default(), 0);
    let programs = (0..).map(|seed| (seed, generate(seed))).filter(|it| is_comparable(&it.1));
    for (seed, generated) in programs.take(PROGRAMS as usize) {
        let ((request, span), mut rng) = (call(db, &generated), fastrand::Rng::with_seed(seed));
        // A selection grows to the expression around it.
        let body = generated.source.find("  let ").unwrap();
        let closers = generated.source[body..].match_indices(')').collect_vec();
        let Some((at, _)) = rng.choice(closers) else { continue };
        let focus = Focus::new(span(body + at - 1, 2), Reach::Alone);
        let marking = Marking::Selection { focus, condition: None };
        let marked = Request { marking: Some(marking), ..request.clone() };
        let Ok(lowered) = engine::lower(db, &marked, OpenNumbers::Integers) else { continue };
        let mut seen = Vec::new();
        let outcome =
            interpret_observed(&lowered.into_program().0, &generated.arguments[0], &mut seen);
        if outcome.is_err() || seen.is_empty() {
            continue;
        }
        let (mut engine, number) = (Engine::default(), rng.usize(..seen.len()));
        let mut run = engine.inside(db, &request, marking).unwrap().unwrap();
        let about =
            format!("seed {seed}, visit {number} at {:?}:\n{}", focus.span.range, generated.source);
        let Visit::At(moment) = run.visit(number as i64).unwrap() else { panic!("{about}") };
        let leaves = run.value(&moment).unwrap().leaves;
        assert_eq!(leaves, seen[number].1[..leaves.len()], "{about}");
        compared += u64::from(!leaves.is_empty());
    }
    assert!(3 * compared > PROGRAMS, "{compared} are too few to mean much");
}

#[test]
fn a_traced_run_has_the_bits_of_the_plain_one() {
    let (db, mut compared) = (&Database::default(), 0);
    let programs = (0..).map(|seed| (seed, generate(seed))).filter(|it| it.1.has_floats);
    for (seed, generated) in programs.take(PROGRAMS as usize) {
        let (request, span) = call(db, &generated);
        let main = span(generated.source.find("def main").unwrap() + "def ".len(), 0);
        let traced =
            Request { subject: Subject::Focus(Focus::new(main, Reach::Call)), ..request.clone() };
        let (mut engine, mut recorder) = (Engine::default(), Recorder::default());
        // A traced `let` is computed even if it's unused, and may then fail.
        let (Ok(plain), Ok(Outcome::Data(observed))) =
            (engine.evaluate(db, &request), engine.observe(db, &traced, &mut recorder))
        else {
            continue;
        };
        let outcome = compare(&Ok(observed.leaves), &Ok(plain.leaves), false);
        assert_eq!(outcome, Ok(()), "seed {seed}:\n{}", generated.source);
        compared += u64::from(!recorder.samples.is_empty());
    }
    assert!(2 * compared > PROGRAMS, "{compared} are too few to mean much");
}
