//! For each kind of fusion: the loops that are left, and the buffers that the compiled code takes.

use super::{array, integer, rewritten};
use crate::codegen::compile;
use crate::ir::{Op, Prim};
use crate::rewrite::nature;

const SUM: &str = "{ s, y => add s y }";

/// `zs` is a map of `xs`, and `ws` a costly one of `zs`.
#[track_caller]
fn check(body: &str, loops: usize, arrays: usize) {
    let program = rewritten(&format!(
        "zs = build n {{ i => mul (index xs [i]) x }}
         ws = build n {{ i => z = index zs [i]; sqrt (mul z z) }}
         {}",
        body.replace("SUM", SUM)
    ));
    let (mut found, mut folds) = (0, 0);
    program.function(program.main).body.for_each_stmt(&mut |stmt| {
        found += usize::from(nature::repeats(&stmt.op));
    });
    let shapes = [&[6][..], &[6], &[6, 5], &[5, 6]].map(|shape| array(Prim::F64, shape, 0));
    let args = [&shapes[..], &[integer(2), array(Prim::F64, &[], 2)]].concat();
    let compiled = compile(&program).unwrap();
    // A fold that threads may share takes one more, for the states of its chunks.
    for stmt in &program.function(program.main).body.stmts {
        if let Op::Reduce { element, .. } | Op::Scan { element, .. } = &stmt.op {
            folds += usize::from(compiled.remarks()[&element.params[0]].threads == Some(Ok(())));
        }
    }
    assert_eq!(
        (found, compiled.run_on(1, &args).1.allocations - folds),
        (loops, arrays),
        "{program}"
    );
}

#[test]
fn maps_into_a_map() {
    check("build n { i => add (index ws [i]) (index ys [i]) }", 1, 1);
}

#[test]
fn maps_into_a_reduction() {
    check("reduce n [0.0] { i => index ws [i] } SUM", 1, 0);
}

#[test]
fn maps_into_a_scan() {
    check("scan n [0.0] { i => index ws [i] } SUM", 1, 1);
}

#[test]
fn a_light_scan_into_its_reader() {
    let sums = "sums = scan n [0.0] { i => index zs [i] } SUM";
    let item = "{ i => sub (index sums [i]) (index ys [i]) }";
    check(&format!("{sums}; reduce n [0.0] {item} {{ s, y => max s y }}"), 1, 0);
    check(&format!("{sums}; build n {item}"), 1, 1);
    check(&format!("{sums}; scan n [x] {item} {{ s, y => sub y s }}"), 1, 1);
}

#[test]
fn a_scan_is_stored_for_a_costly_reader_or_one_out_of_step() {
    let sums = "sums = scan n [0.0] { i => index zs [i] } SUM";
    check(&format!("{sums}; build n {{ i => tan (index sums [i]) }}"), 2, 2);
    check(&format!("{sums}; build n {{ i => index sums [(div i 2)] }}"), 2, 2);
}

#[test]
fn a_scan_stays_ahead_of_an_update_of_what_it_reads() {
    let body = "own = opaque zs
        sums = scan n [0.0] { i => index own [i] } SUM
        new = scatter n [own] { i => i, x }
        reduce n [0.0] { i => mul (index sums [i]) (index new [i]) } SUM";
    check(body, 4, 2);
}

#[test]
fn a_small_array_in_a_state_is_made_once() {
    let turned = "(literal [(index v [1]), (add (index v [0]) y)])";
    let start = "(literal [x, 1.0])";
    check(&format!("for n [{start}] {{ v, i => y = index ys [i]; copy {turned} }}"), 1, 1);
    let test = "{ v => lt (index v [1]) 50.0 }";
    check(&format!("y = copy x; while [{start}] {test} {{ v => copy {turned} }}"), 1, 1);
    let row = "{ i => literal [(literal [(index xs [i]), x]), (literal [1.0, (index ys [i])])] }";
    let larger = "{ s, t => build 2 of [[2]] { i => build 2 { j =>
        max (index s [i, j]) (add (index t [j, i]) 1.0) } } }";
    let zeros = "(constant f64 [2, 2] [0.0, 0.0, 0.0, 9.0])";
    check(&format!("index (reduce n [{zeros}] {row} {larger}) [0, 1]"), 1, 0);
}

#[test]
fn maps_into_a_histogram() {
    check("histogram n [ys] { i => (mod i 3), (index ws [i]) } SUM", 1, 1);
}

#[test]
fn maps_into_a_scatter() {
    check("scatter n [ys] { i => (sub k i), (index ws [i]) }", 1, 1);
}

#[test]
fn maps_through_a_view() {
    let reversed = "view ws [(sub n 1)] [n along 0 by -1]";
    check(
        &format!(
            "vs = {reversed}; reduce n [0.0] {{ i => mul (index vs [i]) (index ys [i]) }} SUM"
        ),
        1,
        0,
    );
}

#[test]
fn reductions_side_by_side() {
    let over = |combine| format!("(reduce n [0.0] {{ i => index ws [i] }} {combine})");
    check(&format!("{}, {}", over("SUM"), over("{ s, y => max s y }")), 1, 0);
}

#[test]
fn nested_maps_into_a_sum_of_all_their_elements() {
    let grid = "build n of [[m]] { i => build m { j => mul (index a [i, j]) (index ws [i]) } }";
    check(
        &format!("flat = flatten ({grid}); reduce (mul n m) [0.0] {{ i => index flat [i] }} SUM"),
        2,
        0,
    );
}

#[test]
fn maps_nested_three_deep_into_a_sum() {
    let entry = "mul (index a [i, j]) (add (index ws [i]) (index b [l, i]))";
    let cube = format!(
        "build n of [[m, m]] {{ i => build m of [[m]] {{ j => build m {{ l => {entry} }} }} }}"
    );
    let sum = "reduce (mul (mul n m) m) [0.0] { i => index flat [i] } SUM";
    check(&format!("flat = flatten (flatten ({cube})); {sum}"), 3, 0);
}

#[test]
fn maps_through_a_concatenation() {
    let both = "both = concat [ws, (build m { j => convert f64 j })]; count = extent both 0";
    let element = "mul (index both [i]) (convert f64 i)";
    check(&format!("{both}; reduce count [x] {{ i => {element} }} {{ s, y => sub y s }}"), 2, 0);
    check(&format!("{both}; scatter count [ys] {{ i => (mod i 4), ({element}) }}"), 2, 1);
}

#[test]
fn costly_work_that_two_passes_need_is_stored_once() {
    let total = "total = reduce n [0.0] { i => index ws [i] } SUM";
    check(&format!("{total}; build n {{ i => sub (index ws [i]) total }}"), 3, 2);
}
