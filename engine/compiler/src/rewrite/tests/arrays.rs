//! Reading through definitions, fusion, matrix products and accumulators.

use super::{assert_agree, check, check_becomes, program, rewritten};

const SUM: &str = "{ s, y => add s y }";

#[test]
fn extents_follow_from_operations() {
    for (array, extent) in [
        ("build m { i => exp x }", "m"),
        ("scan m [x] { i => x } { s, y => y }", "m"),
        ("concat [xs, xs]", "add n n"),
        ("literal [xs, xs]", "2"),
        ("scatter m [xs] { i => i, x }", "n"),
        ("close (open xs)", "n"),
        ("if (lt k 0) { xs } else { build n { i => x } }", "n"),
        ("for 3 [xs] { zs, i => build (extent zs 0) { j => sqrt (index zs [j]) } }", "n"),
    ] {
        check_becomes(&format!("extent ({array}) 0"), extent);
    }
    check("p, q = for 3 [xs, (build n { i => x })] { p, q, i => q, p }; extent p 0", "");
    check("p, q = for 3 [xs, (literal [x])] { p, q, i => q, p }; extent p 0", "literal loop");
}

#[test]
fn reads_go_to_the_source() {
    check(
        "t = view a [0, 0] [m along 1, n along 0]; build m of [[n]] { j => row = index t [j]; build n { i => neg (index row [i]) } }",
        "build(build(index))",
    );
    check(
        "build n of [[m]] { i => row = index a [i]; build m { j => neg (index row [j]) } }",
        "build(build(index))",
    );
    check(
        "back = view xs [(sub n 1)] [n along 0 by -1]; view back [(sub n 1)] [n along 0 by -1]",
        "",
    );
    check_becomes("index (literal [k, n]) [1]", "n");
    check_becomes("index (flatten (constant i64 [2, 2] [1, 2, 3, 4])) [2]", "3");
    check("if (lt 0 n) { index (update xs [0] x) [0] } else { x }", "");
}

#[test]
fn a_copy_goes_unless_it_may_free_a_larger_buffer() {
    let copy = |array| {
        format!(
            "c = {array}; build (extent c 0) of [[m]] {{ i => build m {{ j => index c [i, j] }} }}"
        )
    };
    check(&copy("concat [a, a]"), "concat");
    check(
        &copy("if (lt k 0) { a } else { view a [0, 0] [0, m] }"),
        "branch(view) build(build(index))",
    );
    check(
        "if (lt 1 n) { rows = literal [(index a [0]), (index a [1])]
           update (update a [0] (index rows [1])) [1] (index rows [0]) } else { a }",
        "branch(index index literal index update index update)",
    );
}

#[test]
fn sums_of_rows_go_into_one_accumulator() {
    let row = "(build m { j => neg (index a [i, j]) })";
    let plus = "{ s, r => build m { j => add (index s [j]) (index r [j]) } }";
    check(
        &format!("reduce n [(build m {{ j => x }})] {{ i => {row} }} {plus}"),
        "build open reduce(reduce(index accumulate)) close",
    );
    check(
        &format!("histogram n [a] {{ i => (sub i k), {row} }} {plus}"),
        "open reduce(branch(reduce(index accumulate))) close",
    );
}

#[test]
fn iota_and_replicate_are_never_built() {
    check(
        &format!(
            "is = build m {{ i => i }}; rows = build n of [[n]] {{ i => xs }}
             zeros = build n of [[m]] {{ i => build m {{ j => 0.0 }} }}
             build n {{ i => reduce m [(index rows [i, i])] {{ j =>
               add (convert f64 (index is [j])) (index zeros [i, j]) }} {SUM} }}"
        ),
        "build(index reduce)",
    );
}

#[test]
fn a_chain_of_maps_and_a_sum_is_one_loop() {
    check(
        &format!(
            "ps = build n {{ i => add (index xs [i]) x }}; qs = build n {{ i => add (index ys [i]) x }}
             rs = build n {{ i => mul (index ps [i]) (index qs [i]) }}
             reduce n [0.0] {{ i => index rs [i] }} {SUM}"
        ),
        "reduce(index index)",
    );
}

#[test]
fn nested_maps_fuse_level_by_level() {
    check(
        "c = build n of [[m]] { i => build m { j => exp (index a [i, j]) } }
         build n { i => reduce m [0.0] { j => index c [i, j] } { s, y => max s y } }",
        "build(reduce(index))",
    );
}

#[test]
fn a_sum_fuses_through_a_flattening() {
    check(
        &format!(
            "flat = flatten (build n of [[m]] {{ i => build m {{ j => neg (index b [j, i]) }} }})
             reduce (mul n m) [x] {{ p => mul (index flat [p]) (convert f64 p) }} {SUM}"
        ),
        "reduce(reduce(index))",
    );
}

#[test]
fn a_build_fuses_into_scans_scatters_and_shifted_reads() {
    let build = "zs = build n { i => exp (index xs [i]) }";
    check(&format!("{build}; scan n [0.0] {{ i => index zs [i] }} {SUM}"), "scan(index)");
    check(
        &format!("{build}; scatter n [ys] {{ i => (sub i 1), (index zs [i]) }}"),
        "scatter(index)",
    );
    check(&format!("{build}; build n {{ i => index zs [(sub (sub n 1) i)] }}"), "build(index)");
}

#[test]
fn fusion_repeats_no_real_work() {
    let build = "zs = build n { i => exp (index xs [i]) }";
    check(
        &format!(
            "{build}; build m {{ j => reduce n [(convert f64 j)] {{ i => index zs [i] }} {SUM} }}"
        ),
        "build(index) build(reduce(index))",
    );
    check(
        &format!("{build}; build n {{ i => index zs [(div i 2)] }}"),
        "build(index) build(index)",
    );
    check(
        &format!("{build}; zs, (reduce n [0.0] {{ i => index zs [i] }} {SUM})"),
        "build(index) reduce(index)",
    );
}

#[test]
fn a_light_element_is_computed_for_each_of_a_few_readers() {
    check(
        &format!(
            "zs = build n {{ i => mul (index xs [i]) x }}
             top = reduce n [-inf] {{ i => index zs [i] }} {{ s, y => max s y }}
             reduce n [0.0] {{ i => sub (index zs [i]) top }} {SUM}"
        ),
        "reduce(index) reduce(index)",
    );
}

#[test]
fn fusion_skips_no_check() {
    check(
        r#"zs = build n { i => index xs [i] after (assert (lt i 3) ["late"]) }
           if (lt 0 n) { index zs [0] } else { zs = opaque x; zs }"#,
        "build(assert index) branch(index)(opaque)",
    );
}

#[test]
fn no_read_moves_past_an_update() {
    let build = "zs = build n { i => neg (index xs [i]) }";
    check(
        &format!("{build}; scatter n [xs] {{ i => (sub i 1), (index zs [i]) }}"),
        "build(index) scatter(index)",
    );
    check(
        &format!(
            "{build}; ws = scatter 1 [xs] {{ i => k, x }}; build n {{ i => add (index zs [i]) (index ws [i]) }}"
        ),
        "build(index) scatter build(index index)",
    );
}

#[test]
fn consumers_merge_so_that_their_source_can_fuse() {
    let build = "zs = build n { i => exp (index xs [i]) }";
    check(
        &format!(
            "{build}; (build n {{ i => neg (index zs [i]) }}), (build n {{ i => sqrt (index zs [i]) }})"
        ),
        "build(index)",
    );
    let fold = |op| format!("(reduce n [0.0] {{ i => index zs [i] }} {{ s, y => {op} s y }})");
    check(&format!("{build}; {}, {}", fold("min"), fold("max")), "reduce(index)");
}

#[test]
fn a_long_chain_of_maps_is_one_loop() {
    let chain = "xs = build n { i => add (index xs [i]) x };".repeat(2000);
    check(&format!("{chain} xs"), "build(index)");
}

fn dot(left: &str, right: &str) -> String {
    format!("reduce m [x] {{ l => mul (index {left}) (index {right}) }} {SUM}")
}

#[test]
fn maps_around_a_dot_product_are_a_contraction() {
    let product = |dot: String| format!("build n of [[n]] {{ i => build n {{ j => {dot} }} }}");
    check(&product(dot("a [i, l]", "b [l, j]")), "view view contract build(build(index))");
    let flat = product(dot("flat [(add (mul j m) l)]", "flat [(add (mul i m) l)]"));
    check(&format!("flat = flatten a; {flat}"), "flatten view view contract build(build(index))");
    let skewed = product(dot("a [i, l]", "a [(min i j), l]"));
    check(&skewed, "build(build(reduce(index index)))");
}

#[test]
fn a_product_larger_than_the_result_is_computed_in_blocks() {
    let nearest =
        format!("reduce n [inf] {{ j => {} }} {{ s, y => min s y }}", dot("a [i, l]", "b [l, j]"));
    let block = "view view contract";
    for (body, expected) in [
        (
            format!("build n {{ i => {nearest} }}"),
            format!("build({block} build(reduce(index))) flatten build(index)"),
        ),
        (
            format!("reduce n [x] {{ i => {nearest} }} {SUM}"),
            format!("reduce({block} reduce(reduce(index)))"),
        ),
    ] {
        check(&body, &expected);
        assert_agree(&program(&body), &rewritten(&body), 259, 1, 0);
    }
}

#[test]
fn a_batch_of_products_leaves_the_loop_over_their_rows() {
    let entry = "reduce m [0.0] { l => mul (index row [l]) (index cube [h, j, l]) }";
    let body = format!(
        "cube = opaque (build 12 of [[n, m]] {{ h => a }})
         reduce n [0.0] {{ i => reduce 12 [0.0] {{ h =>
           row = build m {{ l => sub (index a [i, l]) (convert f64 h) }}
           reduce n [0.0] {{ j => abs ({entry} {SUM}) }} {SUM} }} {{ s, y => max s y }} }} {SUM}"
    );
    let batch = "build(build(build(index)) view contract build(reduce(index)))";
    check(&body, &format!("build opaque reduce({batch} reduce(reduce(index)))"));
}

#[test]
fn a_sum_of_outer_products_is_a_contraction() {
    let add = "accumulate sum [j, l] (mul (index a [i, j]) (index b [l, i]))";
    let body = format!(
        "sum = open (build m of [[m]] {{ j => build m {{ l => x }} }})
         reduce n [] {{ i => reduce m [] {{ j => reduce m [] {{ l => {add} }} {{ }} }} {{ }} }} {{ }}
         close sum"
    );
    check(
        &body,
        "build(build) open branch(view view contract reduce(reduce(index accumulate))) close",
    );
}

#[test]
fn layers_of_a_network_are_each_a_contraction() {
    let body = format!(
        "reduce n [0.0] {{ i =>
           hidden = build n {{ j => abs ({}) }}
           reduce m [0.0] {{ j => reduce n [0.0] {{ l => mul (index hidden [l]) (index b [j, l]) }} {SUM} }}
             {{ s, y => max s y }} }} {SUM}",
        dot("a [i, l]", "b [l, j]")
    );
    let after = rewritten(&body);
    assert_eq!(after.to_string().matches("contract").count(), 2, "{after}");
}

const ZEROS: &str = "sum = open (build n { i => 0.0 })";

#[test]
fn an_accumulator_written_at_each_index_is_a_build() {
    check(
        &format!(
            "{ZEROS}; reduce n [] {{ i => accumulate sum [i] (neg (index xs [i])) }} {{ }}; close sum"
        ),
        "build(index)",
    );
    check(
        &format!(
            "{ZEROS}; accumulate sum [] ys
             reduce n [] {{ i => if (lt i k) {{ accumulate sum [i] x }} else {{ }} }} {{ }}
             reduce n [] {{ i => reduce m [] {{ j => accumulate sum [i] (index a [i, j]) }} {{ }} }} {{ }}
             close sum"
        ),
        "build(reduce(index) index)",
    );
    check(
        "sum = open (build n of [[m]] { i => build m { j => 0.0 } })
         reduce n [] { i => row = index sum [i]; reduce m [] { j => accumulate row [j] (index b [j, i]) } { } } { }
         close sum",
        "build(build(index))",
    );
}

#[test]
fn zeros_of_any_rank_are_recognised() {
    check(
        "sum = open (build n of [[m, m]] { i => build m of [[m]] { j => build m { l => 0.0 } } })
         reduce n [] { i => reduce m [] { j => reduce m [] { l => accumulate sum [i, j, l] (index xs [i]) } { } } { } } { }
         close sum",
        "build(index build(build))",
    );
}

#[test]
fn other_accumulations_stay_while_the_sum_is_used() {
    let scattered = format!(
        "{ZEROS}; zs = build n {{ i => accumulate sum [(div i 2)] x; accumulate sum [i] 0.0; neg x }}"
    );
    check(&format!("{scattered}; close sum"), "build open reduce(accumulate) close");
    check(&format!("{scattered}; total = close sum; zs"), "build");
}
