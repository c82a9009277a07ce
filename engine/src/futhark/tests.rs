//! Expressions, selections and the size of what they lower to. The language itself is tested by the
//! programs in `tests/futhark`.

use std::path::Path;

use analysis::{Database, Db, File, Language, Span, TextRange, TextSize};
use compiler::ir::{Array, Op, Prim, Program, Scalar, Value};
use itertools::Itertools;

use crate::request::{Argument, Data, Engine, Error, Request, Subject};

/// A selection stands between `«` and `»`. Without one, `expression` is the subject.
fn request(db: &mut Database, source: &str, expression: &str, arguments: &[&str]) -> Request {
    let file =
        db.set_text(Path::new("/test.fut"), Language::Futhark, &source.replace(['«', '»'], ""));
    let scratch =
        |text: &str| -> File { db.scratch_file(Path::new("/input"), Language::Futhark, text) };
    let subject = match source.split(['«', '»']).map(TextSize::of).collect_tuple() {
        Some((start, length, _)) => {
            Subject::Selection(Span { file, range: TextRange::at(start, length) })
        }
        None => Subject::Expression { source: scratch(expression), scope: Some(file) },
    };
    Request {
        subject,
        arguments: arguments.iter().map(|text| Argument::Source(scratch(text))).collect(),
        picks: Vec::new(),
        mentions: Vec::new(),
        kept: Vec::new(),
        variables: Vec::new(),
        marking: None,
        seed: 0,
    }
}

/// The value, or the message with the source text of each place that it names.
fn show(db: &Database, result: Result<Data, Error>) -> String {
    let mut text = String::new();
    match result.as_ref().map_err(Error::diagnostics) {
        Ok(data) => crate::notation(Language::Futhark).write_value(data.part(), &mut text).unwrap(),
        Err(Err(message)) => panic!("{message}"),
        Err(Ok(errors)) => {
            let spans =
                [errors[0].span].into_iter().chain(errors[0].related.iter().map(|it| it.span));
            let places = spans.map(|span| &span.file.text(db)[span.range]).join(" < ");
            text = format!("{} @ {places}", errors[0].message);
        }
    }
    text
}

fn evaluate(source: &str, expression: &str, arguments: &[&str]) -> String {
    let mut db = Database::default();
    let request = request(&mut db, source, expression, arguments);
    show(&db, Engine::default().evaluate(&db, &request))
}

fn select(source: &str, arguments: &[&str]) -> String {
    evaluate(source, "", arguments)
}

/// How many statements of the lowered program pass the test.
fn count(source: &str, expression: &str, test: impl Fn(&Op) -> bool) -> usize {
    let mut db = Database::default();
    let request = request(&mut db, source, expression, &[]);
    let (Program { functions, .. }, _) =
        super::lower(&db, &request, analysis::OpenNumbers::Integers).unwrap().into_program();
    let mut count = 0;
    functions
        .iter()
        .for_each(|it| it.body.for_each_stmt(&mut |stmt| count += usize::from(test(&stmt.op))));
    count
}

#[test]
fn every_kind_of_value_has_a_layout() {
    let expression = "({b = [(1u8, ())], a = true}, #some 2.5 : #none | #some f32, map)";
    assert_eq!(evaluate("", expression, &[]), "({a = true, b = [(1, ())]}, #some 2.5, <function>)");
}

#[test]
fn arguments_take_the_types_of_the_parameters() {
    assert_eq!(
        evaluate("def half (xs: []f32) = map (/ 2) xs", "half", &["[1, 2 + 1] -- two"]),
        "[0.5, 1.5]"
    );
    assert_eq!(evaluate("", "\\x y -> x / y", &["1", "4.0"]), "0.25");
    assert_eq!(
        select("def «»half (x: f64, ys: []u8) = (x / 2, map (+ 1) ys)", &["1", "[255]"]),
        "(0.5, [0])"
    );
}

#[test]
fn an_argument_may_be_data() {
    let mut db = Database::default();
    let mut request = request(&mut db, "def «»total (xs: []i8) = i8.sum xs", "", &[]);
    let elements = [4, 5].map(|it| Scalar::from_i64(Prim::I8, it));
    request.arguments.push(Argument::Data(Value::Array(Array::from_scalars(
        Prim::I8,
        vec![2],
        elements,
    ))));
    assert_eq!(show(&db, Engine::default().evaluate(&db, &request)), "9");
}

#[test]
fn a_selection_runs_only_the_lets_that_it_needs() {
    let source = "def f [n] (xs: [n]i64) (d: i64) =\n let bad = xs[0] / d\n let ys = map (* n) xs\n in bad + «i64.sum ys»";
    assert_eq!(select(source, &["[1, 2]"]), "6");
}

#[test]
fn a_selection_in_a_parametric_module_runs_in_its_first_application() {
    let scaled = "module F (R: real) = { def k = R.i32 3  def f (xs: []R.t) = «map (R.* k) xs» }";
    let applications = [
        "module a = F f32  module b = F f64",
        "module a: {} = F f32",
        "module outer = { open F f32 }",
        "module G (R: real) = F R  module a = G f32",
    ];
    for application in applications {
        assert_eq!(
            select(&format!("{scaled}\n{application}"), &["[0.1]"]),
            "[0.3]",
            "{application}"
        );
    }
    let curried = "module F (A: integral) (B: {val n: i64}) = { module inner = {
          type row = [B.n]A.t  def «»f (x: A.t) : row = replicate B.n x } }
        module half = F u8  module whole = half {def n = 2i64}";
    assert_eq!(select(curried, &["255"]), "[255, 255]");
}

#[test]
fn a_polymorphic_selection_takes_its_types_from_its_inputs() {
    let source = "def «»apply 'a 'b (f: a -> b) (xs: []a) = map f xs";
    assert_eq!(select(source, &["\\x -> [x > 1]", "[1, 2]"]), "[[false], [true]]");
    assert_eq!(
        select("def f = «reverse \"ab\" |> zip»", &["[true, false]"]),
        "[(98, true), (97, false)]"
    );
}

#[test]
fn inputs_may_be_functions_on_arrays_sums_and_abstract_values() {
    let source = "def «»twice [n] (f: [n]f32 -> [n]f32) (xs: [n]f32) = f (f xs)";
    assert_eq!(select(source, &["map (* 2)", "[1]"]), "[4.0]");
    let source =
        "def «»size (s: #none | #some ([]u8)) = match s case #none -> 0 case #some xs -> length xs";
    assert_eq!(select(source, &["#some [1, 2]"]), "2");
    assert_eq!(select(source, &["#none"]), "0");
    let module = "module m : {type t val one : t val get : t -> u8} = {type t = u8 def one = 1u8 def get = id}";
    let source = format!("{module}\ndef «»open_up (x: m.t) = m.get x");
    assert_eq!(select(&source, &["m.one"]), "1");
    assert_eq!(select(&source, &["true"]), "`x` needs a value of type `m.t` @ open_up");
}

#[test]
fn a_bad_argument_is_blamed_in_its_own_text() {
    let source = "def «»pick (i: i64) (xs: []f32) = xs[i]";
    assert_eq!(select(source, &["true", "[1]"]), "`i` needs a value of type `i64` @ true");
    assert!(select(source, &["0", "[1, nope]"]).ends_with(" @ nope"));
    assert_eq!(select(source, &["1 + 1 / 0", "[1]"]), "division by zero in 1 / 0 @ 1 / 0");
    assert!(evaluate("", "f64.sin", &["true"]).contains(" @ true"));
    assert!(evaluate("", "\\i -> [1][i]", &["2"]).ends_with(" @ [1][i] < \\i -> [1][i]"));
}

#[test]
fn inputs_must_agree_in_size() {
    let text = select("def «»first [n] (xs: [n]i32) (ys: [n]i32) = xs", &["[1]", "[1, 2]"]);
    assert_eq!(text, "`ys` has the shape [2], but its type calls for [1] @ first");
}

#[test]
fn only_a_reached_error_stops_an_evaluation() {
    let source = "def broken = 1 + true\ndef sound = 2\ndef uses = broken\ndef torn = (";
    assert_eq!(evaluate(source, "sound", &[]), "2");
    assert!(evaluate(source, "uses", &[]).contains("`bool`"));
    assert_eq!(select("def f = let a = missing in («2 + 3», a)", &[]), "5");
    assert_eq!(select("def f = (missing, «map (* 2) [0.5]»)", &[]), "[1.0]");
    assert!(select("def f = let a = missing in («a + 3», a)", &[]).ends_with("@ missing"));
}

#[test]
fn a_module_that_lacks_its_type_is_the_programs_fault() {
    let source = "module m : {val x : i32} = {def x = [true]}";
    assert!(evaluate(source, "m.x + 1", &[]).contains("@ {val x : i32}"));
}

#[test]
fn a_failure_names_the_calls_that_led_to_it_and_none_in_the_prelude() {
    let source = "def inner (xs: []i32) = head xs\ndef outer xss = map (\\xs -> inner xs) xss";
    assert_eq!(
        evaluate(source, "outer [[]]", &[]),
        "index [0] is out of bounds for an array of shape [0] @ head xs < inner xs < map (\\xs -> inner xs) xss < outer [[]]"
    );
}

#[test]
fn a_constant_is_computed_once() {
    let source = "def total = i64.sum (iota 9)\ndef down (n: i64) : i64 = if n < total then n else down (n - total)";
    assert_eq!(
        count(source, "map (\\x -> down x + total) [total]", |op| matches!(op, Op::Reduce { .. })),
        1
    );
}

#[test]
fn a_literal_of_constants_is_one_constant() {
    let rows = (0..1000).map(|i| format!("[{i}, -1]")).join(", ");
    assert_eq!(count("", &format!("[{rows}]"), |op| matches!(op, Op::Literal(_))), 0);
}

#[test]
fn doubling_calls_lower_to_code_of_linear_size() {
    let size = |levels: usize| {
        let chain = (1..=levels).map(|i| format!("def f{i} x = f{0} (f{0} x)", i - 1)).join("\n");
        count(
            &format!("def f0 (x: f64) = x * x\n{chain}"),
            &format!("f{levels} (opaque 1)"),
            |_| true,
        )
    };
    assert!(size(60) < 2 * size(30));
}

#[test]
fn long_chains_cost_no_stack() {
    let lets = "let x = x + 1\n".repeat(10_000);
    assert_eq!(
        evaluate(&format!("def f (x: i32) = {lets} in x{}", " + 1".repeat(10_000)), "f 0", &[]),
        "20000"
    );
}

#[test]
fn too_many_dimensions_are_refused() {
    let text = evaluate("", &format!("{}1{}", "[".repeat(251), "]".repeat(251)), &[]);
    assert!(text.starts_with("an array has at most 250 dimensions"));
}

#[test]
fn nothing_is_evaluated_inside_the_prelude() {
    let db = Database::default();
    let prelude = analysis::futhark::names::prelude(&db);
    let source = db.scratch_file(prelude.path(&db), Language::Futhark, "intrinsics.at [1] 9");
    let start = prelude.text(&db).find("private.opaque").unwrap() as u32;
    let selection = Span { file: prelude, range: TextRange::at(start.into(), 14.into()) };
    let outcome = |subject| {
        let request = Request::of(subject);
        show(&db, Engine::default().evaluate(&db, &request))
    };
    for subject in
        [Subject::Expression { source, scope: Some(prelude) }, Subject::Selection(selection)]
    {
        assert!(outcome(subject).starts_with("nothing can be evaluated inside the prelude"));
    }
    // A text that only has the prelude's path is a user's like any other.
    let source =
        db.scratch_file(prelude.path(&db), Language::Futhark, "(\\(x: i32) : i32 -> ???) 1");
    let message = outcome(Subject::Expression { source, scope: None });
    assert!(message.starts_with("evaluation reached a hole"), "{message}");
}

#[test]
fn no_size_is_trusted_that_an_error_left_unchecked() {
    let sealed = "module m : {val f [n] : [n]i64 -> [n]i64} = {def f (_: []i64) = [1i64]}";
    let message = evaluate(sealed, "map2 (+) (iota 9) (m.f (iota 9))", &[]);
    assert!(message.contains("`f`"), "{message}");
    let broken = "type v = nowhere def add (xs: v) (ys: v) : []i64 = map2 (+) xs ys";
    let message = evaluate(broken, "add (iota 9) [1i64]", &[]);
    assert!(message.ends_with("@ nowhere"), "{message}");
}

#[test]
fn a_call_in_a_pipeline_is_placed_at_its_own_stage() {
    let source = "def f (xs: []i32) = xs |> map (+ 1) |> take 5 |> head";
    assert!(evaluate(source, "f [1]", &[]).ends_with("@ take 5 < f [1]"));
}

#[test]
fn only_the_file_itself_declares_entry_points() {
    let mut db = Database::default();
    db.set_text(Path::new("/lib.fut"), Language::Futhark, "entry f (x: i32) = x def main = 1i32");
    let file = db.set_text(Path::new("/a.fut"), Language::Futhark, "import \"lib\"");
    assert!(["f", "main"].iter().all(|name| super::entry(&db, file, name).is_err()));
}
