//! The interpreter, which shows every probe in order, is the oracle.

use itertools::Itertools;

use super::fragment::integer;
use super::*;
use crate::ir::{Prim, Scalar, Site, Type, interpret, interpret_observed, parse};
use crate::rewrite::tests::generated;

fn watching(keys: impl IntoIterator<Item = u32>) -> Watch {
    Watch { probes: keys.into_iter().map(|key| (key, None)).collect(), ..Watch::default() }
}

fn only_if(condition: &str, operands: &[usize]) -> Watch {
    let program = Arc::new(parse(condition).unwrap());
    let condition = Expression { program, operands: operands.to_vec() };
    Watch { probes: [(0, Some(condition))].into(), ..Watch::default() }
}

fn replay(text: &str, size: i64) -> Replay {
    Replay::new(parse(text).unwrap(), vec![integer(size)], 0)
}

fn found(found: Result<Found>) -> Path {
    match found.unwrap() {
        Found::At(path) => path,
        other => panic!("{other:?}"),
    }
}

fn turns(replay: &Replay, path: &[Step]) -> Vec<i64> {
    let steps = replay.statements(path).into_iter().zip(path);
    steps.filter(|(stmt, _)| index_of(&stmt.op).is_some()).map(|(_, step)| step.turn).collect()
}

fn shown(replay: &mut Replay, path: &[Step]) -> Vec<Value> {
    replay.values(path, &replay.shown(path)).unwrap()
}

/// Puts probes after some statements, except in a histogram's operator. It takes out accumulators,
/// which no lowering makes.
fn mark(body: &mut Body, random: &mut fastrand::Rng) {
    for mut stmt in std::mem::take(&mut body.stmts) {
        if let Op::Branch { then, otherwise, .. } = &mut stmt.op
            && then.stmts.iter().any(|stmt| matches!(stmt.op, Op::Open(_)))
        {
            body.stmts.append(&mut otherwise.stmts);
            stmt.op = Op::Copy(otherwise.results[0]);
        }
        let count = if matches!(stmt.op, Op::Scatter { .. }) { 1 } else { 2 };
        stmt.op.bodies_mut().take(count).for_each(|body| mark(body, random));
        let data = stmt.results.iter().filter(|var| var.ty != Type::Proof);
        let op = Op::Probe { key: 0, values: data.map(|&var| var.into()).collect() };
        body.stmts.push(stmt);
        if random.u8(..8) == 0 {
            body.stmts.push(Stmt { results: vec![], op, after: vec![], site: Site::default() });
        }
    }
}

#[test]
fn a_visit_in_a_generated_program_has_the_interpreters_values() {
    let programs = std::env::var("SKALD_GENERATED").map_or(60, |count| count.parse().unwrap());
    let mut compared = 0;
    for seed in 0..programs {
        let (mut program, mut random) = (generated::program(seed), fastrand::Rng::with_seed(seed));
        program.functions.iter_mut().for_each(|function| mark(&mut function.body, &mut random));
        let mut array = |shape: Vec<usize>| {
            let numbers = std::iter::repeat_with(|| Scalar::from_i64(Prim::I64, random.i64(0..4)));
            Value::from_scalars(Prim::I64, shape, numbers)
        };
        let (args, mut seen) = (vec![array(vec![5]), array(vec![5, 3]), integer(1)], Vec::new());
        let outcome = interpret_observed(&program, &args, &mut seen);
        if outcome.is_err() || seen.is_empty() {
            continue;
        }
        let (mut replay, watch) = (Replay::new(program.clone(), args, 0), watching([0]));
        let (count, number) = (seen.len(), random.usize(..seen.len()));
        let path = found(replay.visit(&watch, number as i64));
        assert_eq!(shown(&mut replay, &path), seen[number].1, "seed {seed}:\n{program}");
        assert!(replay.reaches(&path).unwrap());
        let from_the_end = found(replay.visit(&watch, number as i64 - count as i64));
        assert_eq!(from_the_end, path, "seed {seed}:\n{program}");
        for (direction, rest) in
            [(Direction::Forward, count - number - 1), (Direction::Backward, number)]
        {
            let others = replay.find(&watch, &path, direction, u64::MAX).unwrap();
            assert_eq!(others, Found::Only(rest as u64), "seed {seed}:\n{program}");
        }
        compared += 1;
    }
    assert!(compared * 5 > programs, "{compared} are too few to mean much");
}

const GRID: &str = "fn main(n: i64) {
    for n [(build 40 { i => 0 })] { old, t =>
      build 40 { i => x = add (index old [i]) (mul i t); probe 0 [x, t, i]; x } } }";

#[test]
fn a_condition_finds_its_first_visit_and_steps_go_both_ways() {
    let mut replay = replay(GRID, 500);
    let large = only_if("fn main(x: i64) { lt 1000000 x }", &[0]);
    let path = found(replay.visit(&large, 0));
    assert_eq!(turns(&replay, &path), [226, 39]);
    assert_eq!(shown(&mut replay, &path)[0], integer(39 * 226 * 227 / 2));
    for (direction, expected) in [(Direction::Forward, [227, 0]), (Direction::Backward, [226, 38])]
    {
        let next = found(replay.find(&watching([0]), &path, direction, 0));
        assert_eq!(turns(&replay, &next), expected);
    }
}

#[test]
fn a_path_that_the_run_does_not_take_is_refused() {
    let mut replay = replay(GRID, 5);
    let mut path = found(replay.visit(&watching([0]), -1));
    path[1].turn += 1;
    assert!(!replay.reaches(&path).unwrap());
    assert!(!replay.reaches(&[Step { stmt: 99, turn: 0 }]).unwrap());
}

fn collected(replay: &mut Replay, watch: &Watch, most: usize) -> (Value, Vec<i64>, u64) {
    let first = found(replay.visit(watch, 0));
    let Collected { visits, count, .. } = replay.collect_at_most(watch, &first, 1, most).unwrap();
    let Visits::Stacked { mut leaves, strides } = visits else { panic!("they are ragged") };
    (leaves.remove(0), strides, count)
}

#[test]
fn visits_have_an_axis_for_each_loop_only_if_all_count() {
    let mut replay = replay(GRID, 30);
    let (all, strides, _) = collected(&mut replay, &watching([0]), MOST_NUMBERS);
    assert_eq!((all.shape(), &strides[..]), (&[30, 40][..], &[1, 1][..]));
    assert_eq!(all.get(4 * 40 + 3).to_i64(), 30);
    let column = only_if("fn main(i: i64) { eq i 1 }", &[2]);
    let (some, ..) = collected(&mut replay, &column, MOST_NUMBERS);
    assert_eq!((some.shape(), some.get(4).to_i64()), (&[30][..], 10));
}

#[test]
fn too_many_visits_give_an_even_sample() {
    let mut replay = replay(GRID, 30);
    let (sample, strides, count) = collected(&mut replay, &watching([0]), 300);
    assert_eq!((sample.shape(), &strides[..], count), (&[15, 20][..], &[2, 2][..], 1200));
    assert_eq!(sample.get(2 * 20 + 3).to_i64(), 60);
    let column = only_if("fn main(i: i64) { eq i 1 }", &[2]);
    let (sample, strides, count) = collected(&mut replay, &column, 10);
    assert_eq!((&strides[..], count), (&[4][..], 30));
    assert_eq!(sample.scalars().map(Scalar::to_i64).take(3).collect_vec(), [0, 10, 36]);
}

#[test]
fn watching_inside_a_float_sum_keeps_the_bits_of_later_turns() {
    let text = "fn main(n: i64) {
        for 6 [0.3f32] { x, t =>
          probe 1 [x]
          terms = build n { i => y = mul x (convert f32 (rem i 7)); probe 0 [y]; y }
          sum = reduce n [0.0f32] { i => index terms [i] } { a, b => add a b }
          div sum (mul 2.9f32 (convert f32 n)) } }";
    let plain = crate::optimise(parse(&text.replace("for 6", "for 5")).unwrap().without_probes());
    let plain = crate::codegen::compile(&plain.unwrap()).unwrap().run(&[integer(60_000)]).unwrap();
    let mut replay = replay(text, 60_000);
    let inside = found(replay.visit(&watching([0]), 5 * 60_000));
    let before = found(replay.find(&watching([1]), &inside, Direction::Backward, 0));
    assert_eq!(shown(&mut replay, &before), plain);
}

#[test]
fn the_failure_found_is_the_interpreters() {
    let text = "fn main(n: i64) {
        a = build n { i => copy i after (assert (ne i 70) [\"a \", i]) }
        b = build n { i => copy i after (assert (ne i 3) [\"b \", i]) }
        build n { i => add (index a [i]) (index b [i]) } }";
    let (mut replay, watch) = (replay(text, 100), Watch { failures: true, ..Watch::default() });
    let path = found(replay.visit(&watch, 0));
    let expected = interpret(&parse(text).unwrap(), &[integer(100)]).unwrap_err();
    assert_eq!((turns(&replay, &path), replay.failure(&path).unwrap()), (vec![70], Some(expected)));
}

#[test]
fn an_overflow_is_found_in_a_while_loop() {
    let text = "fn main(n: i64) { while [2.0] { x => lt x inff64 } { x => mul x x } }";
    let mut replay = replay(text, 0);
    let path = found(replay.visit(&Watch { nans: true, ..Watch::default() }, 0));
    assert_eq!(turns(&replay, &path), [9]);
}
