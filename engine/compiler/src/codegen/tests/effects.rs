//! Boxes and probes: the interpreter, the rewriter and generated code agree on them.

use crate::codegen::compile;
use crate::ir::{Prim, Scalar, Value, interpret_observed, parse, verify};
use crate::rewrite::rewrite;

fn integer(value: i64) -> Value {
    Value::Scalar(Scalar::from_i64(Prim::I64, value))
}

/// The results and the records, which are the same every way that the program is run.
fn run(text: &str, argument: i64) -> (Vec<Value>, Vec<(u32, Vec<Value>)>) {
    let (program, args) = (parse(text).unwrap(), [integer(argument)]);
    verify(&program).unwrap();
    assert_eq!(parse(&program.to_string()).unwrap().to_string(), program.to_string());
    let mut expected = Vec::new();
    let results = interpret_observed(&program, &args, &mut expected).unwrap();
    for program in [program.clone(), rewrite(program)] {
        let (compiled, mut records) = (compile(&program).unwrap(), Vec::new());
        assert_eq!(compiled.run_observed(&args, &mut records).unwrap(), results);
        assert_eq!(records, expected, "{program}");
        let usage = compiled.run_on(2, &args).1;
        assert_eq!(usage.allocations, usage.releases, "{program}");
    }
    (results, expected)
}

#[test]
fn a_list_of_boxes_gives_back_its_arrays() {
    let text = "fn main(n: i64) {
        list = for n [(pack [])] { rest, i => pack [rest, i, (build (add i 1) { j => mul i j })] };
        left, total = for n [list, 0] { node, sum, k =>
            rest, i, row = unpack node [box, i64, []i64];
            rest, (add sum (index row [i]))
        };
        total, (extent list 0), (extent left 0)
    }";
    assert_eq!(run(text, 4).0, [14, 3, 0].map(integer));
}

#[test]
fn a_long_list_is_released_without_stack() {
    let text = "fn main(n: i64) {
        list = for n [(pack [])] { rest, i => pack [rest, i] };
        rest, last = unpack list [box, i64];
        last
    }";
    assert_eq!(run(text, 100_000).0, [integer(99_999)]);
}

#[test]
fn a_probe_fires_each_time_although_nothing_needs_it() {
    let text = "fn note(x: i64) -> (i64) {
        probe 1 [x];
        if (lt 100 x) { call note [0] } else { x }
    }
    fn main(n: i64) {
        unused = build n { i => probe 0 [n]; call note [n] };
        probe 2 [(build 2 { i => add i n }), n];
        n
    }";
    let records = run(text, 3).1;
    let keys: Vec<u32> = records.iter().map(|record| record.0).collect();
    assert_eq!(keys, [0, 1, 0, 1, 0, 1, 2]);
    assert_eq!(records[6].1[0].scalars().map(Scalar::to_i64).collect::<Vec<_>>(), [3, 4]);
}
