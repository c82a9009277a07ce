//! Jacobians, Hessians, sensitivities, the gradient check and the search for a NaN, in an editor.

use super::*;
use crate::project::Project;

/// Runs a command on the marked range of a text. `more` holds further fields of its argument.
fn ask(name: &str, file: &str, text: &str, mut more: Value) -> Value {
    let mut session = Session::start(&[]);
    let place = marked(&mut session, file, text);
    (more["uri"], more["range"]) = (place["uri"].clone(), place["range"].clone());
    let mut answer = command(&mut session, name, more);
    if let Some(handle) = answer["matrix"].as_str() {
        answer["matrix"] = command(&mut session, "describe", json!({ "handle": handle }));
    }
    answer
}

fn notes(answer: &Value) -> Value {
    each(&answer["notes"], "inline")
}

#[test]
fn the_user_chooses_the_inputs() {
    let text = "def «»f (k: f64) (xs: []f64) = k * f64.sum xs";
    let with = |names: Value| json!({ "bindings": { "k": "3", "xs": "[1, 2]" }, "with": names });
    let answer = ask("differentiate", "a.fut", text, with(json!(["xs"])));
    assert_eq!(answer["value"], json!({ "xs": [3.0, 3.0] }));
    assert_eq!([&answer["kind"], &answer["mode"]], ["gradient", "reverse"]);
    assert_eq!(each(&answer["parts"], "type"), json!(["[2]f64"]));
    assert_error(&ask("differentiate", "a.fut", text, with(json!(["q"]))), "no input `q`");
}

#[test]
fn the_sizes_pick_the_mode_of_a_jacobian() {
    let text =
        "def «»f (n: i64) (xs: []f64) = tabulate n (\\i -> f64.i64 i * xs[0] + xs[1] * xs[1])";
    let jacobian = |n: &str| {
        ask("differentiate", "a.fut", text, json!({ "bindings": { "n": n, "xs": "[1, 2]" } }))
    };
    let (tall, square) = (jacobian("3"), jacobian("2"));
    assert_eq!([&tall["kind"], &tall["mode"], &square["mode"]], ["jacobian", "forward", "reverse"]);
    assert_eq!(tall["value"], json!({ "xs": [[0.0, 4.0], [1.0, 4.0], [2.0, 4.0]] }));
    assert_eq!(square["value"], json!({ "xs": [[0.0, 4.0], [1.0, 4.0]] }));
    assert_eq!(tall["matrix"]["type"], "[3][2]f64", "{tall}");
}

#[test]
fn a_hessian_has_a_block_for_each_pair_of_inputs() {
    let options = json!({ "bindings": { "x": "3.0", "y": "2.0" }, "order": 2 });
    for (file, text) in
        [("a.fut", "def «»f (x: f64) (y: f64) = x * x * y"), ("a.apple", "«λx.λy. x*x*y»")]
    {
        let answer = ask("differentiate", file, text, options.clone());
        assert_eq!(answer["kind"], "hessian", "{answer}");
        assert_eq!(answer["value"], json!({ "x": [4.0, 6.0], "y": [6.0, 0.0] }));
    }
    assert_error(
        &ask("differentiate", "a.fut", "def «»f (x: f64) (y: f64) = [x, y]", options),
        "single float",
    );
}

#[test]
fn each_let_shows_the_derivative_of_the_result_in_it() {
    let text = "\
def «»f (x: f64) (n: i64) =
  let same = x
  let scale = 5.0
  let unused = x * x
  let ys = tabulate n (\\i -> let step = same + 1 in step * f64.i64 i)
  let grown = loop z = x for i < 3 do let before = z in 2 * before
  in scale * f64.sum ys + grown";
    let answer = ask("sensitivities", "a.fut", text, json!({ "bindings": { "x": "1", "n": "3" } }));
    let expected = [
        "∂/∂x = 23.0",
        "∂/∂same = 15.0",
        "∂/∂scale = 6.0",
        "∂/∂unused = 0.0",
        "∂/∂ys = [5.0, 5.0, 5.0] : [3]f64",
        "∂/∂step = 0.0; 5.0; 10.0",
        "∂/∂grown = 1.0",
        "∂/∂before = 8.0; 4.0; 2.0",
    ];
    assert_eq!(notes(&answer), json!(expected));
    assert_eq!([&answer["value"], &answer["notes"][1]["name"]], [&json!(38.0), &json!("same")]);

    let apple = "λv.\n{ total ← «»(+)/v\n; half ⟜ total%2\n; half*half\n}";
    let answer =
        ask("sensitivities", "a.apple", apple, json!({ "bindings": { "v": "⟨1.0,3.0⟩" } }));
    assert_eq!(
        notes(&answer),
        json!(["∂/∂v = Vec 2 [2.0, 2.0]", "∂/∂total = 2.0", "∂/∂half = 4.0"])
    );
}

const WRONG: &str = "\
def square = with_vjp_tape (\\(x: f64) -> (x, x * x)) (\\(x, dy) -> if x > 2 then x * dy else 2 * x * dy)
def «»f (net: {w: [][]f64}) = f64.sum (map square (flatten net.w))";

#[test]
fn the_check_names_the_worst_element() {
    let check =
        |net: &str| ask("checkGradient", "a.fut", WRONG, json!({ "bindings": { "net": net } }));
    assert_eq!(check("{w = [[0, 1], [1e-9, -1e4]]}")["agrees"], true);
    let answer = check("{w = [[0, 1], [3, 1]]}");
    assert_eq!([&answer["agrees"], &answer["worst"]["index"]], [&json!(false), &json!([1, 0])]);
    assert!(
        answer["text"].as_str().unwrap().contains("net.w[1, 0] has the derivative 3.0"),
        "{answer}"
    );
    assert_eq!([&answer["conclusive"], &check("{w = [[-1e12, 1]]}")["conclusive"]], [true, false]);
    let softmax = "«λv. {e ← [e:x]'v; (%((+)/e))'e}»";
    let answer =
        ask("checkGradient", "a.apple", softmax, json!({ "bindings": { "v": "⟨1.0,3.0⟩" } }));
    assert_eq!(answer["agrees"], true, "{answer}");
}

#[test]
fn the_command_line_checks_a_gradient() {
    let project = Project::new(&[("a.fut", &WRONG.replace("«»", ""))]);
    let check = |argument| project.run(&["grad", "--check", "-f", "a.fut", "square", argument]);
    let (right, wrong) = (check("1"), check("3"));
    assert!(right.status == 0 && right.stdout.contains("agrees with"), "{}", right.stdout);
    assert!(wrong.status == 1 && wrong.stdout.contains("differs from"), "{}", wrong.stdout);
}

/// The first word that tells the verdicts apart, and the status.
#[track_caller]
fn verdict(function: &str, argument: &str) -> (&'static str, bool) {
    let output = Project::new(&[]).run(&["grad", "--check", function, argument]);
    let word =
        ["agrees", "differs", "can't tell"].into_iter().find(|word| output.stdout.contains(word));
    (word.unwrap_or_else(|| panic!("{}", output.stderr)), output.status == 0)
}

#[test]
fn a_large_value_hides_no_wrong_slope() {
    for (ty, height) in [("f16", "750"), ("f32", "750"), ("f64", "1e9")] {
        let shortcut = format!("\\(x: {ty}) -> {height} + (if x == 0 then 0 else {ty}.sin x)");
        assert_eq!(verdict(&shortcut, "0"), ("differs", false), "{ty}");
        assert_eq!(verdict(&shortcut, "1"), ("agrees", true), "{ty}");
    }
}

#[test]
fn the_check_says_when_it_cannot_tell() {
    for (function, argument) in [
        ("\\x -> 1e20 + (if x == 0 then 0 else f64.sin x)", "0"),
        ("f64.max 0", "0"),
        ("\\(x: f64) -> (30 + 1e-15 * x) - 30", "1"),
        ("\\x -> f64.sin (1e13 * x)", "1"),
        ("\\x -> (f32.round (x * 10000) / 10000 - 50) ** 2", "1"),
    ] {
        assert_eq!(verdict(function, argument), ("can't tell", false), "{function}");
    }
}

#[test]
fn the_check_accepts_right_slopes_in_awkward_places() {
    for (function, argument) in [
        ("\\(x: f64) -> x * x * x", "0"),
        ("f64.log", "1e-12"),
        ("f64.max 0", "(-1e-6)"),
        ("f64.floor", "2.5"),
        ("\\xs -> f64.max 2 (f64.sqrt (f64.sum xs))", "[0, 0]"),
        ("\\x -> x * f32.from_bits (f32.to_bits x & 0x7f800000)", "3"),
    ] {
        assert_eq!(verdict(function, argument), ("agrees", true), "{function}");
    }
}

#[test]
fn what_a_result_does_not_depend_on_has_slope_zero() {
    let grad = |function, argument| Project::new(&[]).run(&["grad", function, argument]).stdout;
    assert_eq!(
        grad("\\x -> [f64.sqrt x[0], x[1], x[1]]", "[0, 1]"),
        "[[f64.inf, 0.0], [0.0, 1.0], [0.0, 1.0]]\n"
    );
    assert_eq!(
        grad("\\p -> f64.max 2 (f64.sqrt (f64.sum (map2 (*) p p)))", "[0, 0]"),
        "[0.0, 0.0]\n"
    );
    assert_eq!(grad("\\x -> f64.sqrt (x * x)", "0"), "f64.nan\n");
    let own = "\\y -> y + vjp (\\x -> f64.max 2 (f64.sqrt x)) 0 1 * y";
    assert_eq!(grad(own, "1"), "f64.nan\n");

    let roots = "def «»f (xs: []f64) = f64.sum (map f64.sqrt xs)";
    let hessian =
        ask("differentiate", "a.fut", roots, json!({ "bindings": { "xs": "[0, 4]" }, "order": 2 }));
    assert_eq!(hessian["value"], json!({ "xs": [["-inf", 0.0], [0.0, -0.03125]] }));
    let floor = "def «»f (x: f64) = f64.max 2 (f64.sqrt x)";
    let answer = ask("sensitivities", "a.fut", floor, json!({ "bindings": { "x": "0" } }));
    assert_eq!(notes(&answer), json!(["∂/∂x = 0.0"]));
}

#[test]
fn short_products_inside_a_map_keep_their_slopes() {
    let function = "\\(rows: [][4]f32) -> f32.sum (map f32.product rows)";
    let output = Project::new(&[]).run(&["grad", function, "[[0, 0, 1e20, 1e20], [1, 2, 0, 4]]"]);
    assert_eq!(output.stdout, "[[0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 8.0, 0.0]]\n");
}

/// The pass, the operation, its operands and its source.
#[track_caller]
fn culprit(file: &str, text: &str, x: &str) -> Value {
    let answer = ask("findNaN", file, text, json!({ "bindings": { "x": x } }));
    let found = &answer["found"];
    let column = |end: &str| {
        found["location"]["range"][end]["character"].as_u64().unwrap_or_else(|| panic!("{answer}"))
    };
    let letters = text.chars().filter(|letter| !"«»".contains(*letter));
    let source: String =
        letters.take(column("end") as usize).skip(column("start") as usize).collect();
    json!([found["pass"], found["operation"], found["operands"], source])
}

#[test]
fn the_search_finds_the_operation_in_either_pass() {
    let norm = "def «»f (x: []f64) = 2 * f64.sqrt (f64.sum (map (** 2) x))";
    assert_eq!(
        culprit("a.fut", norm, "[0, 0]"),
        json!(["backward", "sqrt", ["0.0"], "f64.sqrt (f64.sum (map (** 2) x))"])
    );
    assert_eq!(
        culprit("a.apple", "«λx. 2*(√(x*x))»", "0.0"),
        json!(["backward", "sqrt", ["0.0"], "√"])
    );
    // The overflow comes first, but does no harm.
    let harmless = "def «»f (x: f64) = 1 / (1 + f64.exp (-x)) + 2 * f64.log x";
    assert_eq!(
        culprit("a.fut", harmless, "-1000"),
        json!(["forward", "log", ["-1000.0"], "f64.log x"])
    );
    let inner = "def «»f (x: f64) = vjp (\\y -> loop z = y for _i < 3 do f64.sqrt (z - 1)) x 1";
    assert_eq!(
        culprit("a.fut", inner, "5"),
        json!(["backward", "sqrt", ["0.0"], "f64.sqrt (z - 1)"])
    );
}

#[test]
fn the_search_sees_constants_and_infinities_that_meet() {
    let folded = "def «»f (x: f64) = let spread = 0 in x * x * f64.log spread";
    assert_eq!(culprit("a.fut", folded, "2"), json!(["forward", "log", ["0.0"], "f64.log spread"]));
    let masked = "def «»f (x: []f64) = f64.sum (map2 (\\y m -> y * (y + m)) x [0, -f64.inf])";
    assert_eq!(
        culprit("a.fut", masked, "[1, 0]"),
        json!(["forward", "*", ["0.0", "-inf"], "y * (y + m)"])
    );
    let added = "def «»f (x: f64) = 0 * (x - f64.inf)";
    assert_eq!(culprit("a.fut", added, "1")[3], "0 * (x - f64.inf)");
}

#[test]
fn the_search_blames_only_an_element_that_reaches_the_result() {
    let one = "def «»f (x: []f64) = (map f64.log x)[150]";
    let negatives = "tabulate 200 (\\i -> f64.i64 (-1 - i))";
    assert_eq!(
        culprit("a.fut", one, negatives),
        json!(["forward", "log", ["-151.0"], "map f64.log x"])
    );
    let harmless: String = (1..=20).map(|n| format!("1 / f64.exp (x * -{n}) + ")).collect();
    let late = format!("def «»f (x: f64) = {harmless}f64.sqrt x");
    assert_eq!(culprit("a.fut", &late, "-1000")[3], "f64.sqrt x");
}

#[test]
fn the_search_says_when_no_operation_is_to_blame() {
    let search = |x: &str| {
        ask("findNaN", "a.fut", "def «»f (x: f64) = x + 1", json!({ "bindings": { "x": x } }))
    };
    assert_eq!(search("1")["text"], "the value and the gradient are finite");
    assert_eq!([&search("1")["finite"], &search("f64.nan")["finite"]], [true, false]);
    assert_eq!(search("f64.nan")["text"], "the input `x` isn't finite to begin with");
}

#[test]
fn the_search_covers_a_hessian_when_asked_from_one() {
    let text = "def «»f (x: f64) = f64.log x";
    let search = |order| {
        ask("findNaN", "a.fut", text, json!({ "bindings": { "x": "1e-200" }, "order": order }))
    };
    assert_eq!(search(1)["finite"], true);
    let answer = search(2);
    assert!(answer["found"].is_object(), "{answer}");
    assert!(answer["text"].as_str().unwrap().ends_with("the Hessian isn't finite"), "{answer}");
}

#[test]
fn derivatives_without_end_pass_a_limit() {
    let nested = (0..30).fold("f64.sin x".to_owned(), |inner, _| {
        format!("(let (y, d) = jvp2 (\\x -> {inner}) x x in y * d)")
    });
    let function = format!("\\(x: f64) -> {nested}");
    Project::new(&[]).run(&["grad", &function, "1"]).assert_fails(1, "error[limit]");
}

#[test]
fn a_derivative_is_for_parts_of_inputs_and_names_its_axes() {
    let mut session = Session::start(&[]);
    let text = "def «»f (p: {a: f64, b: f64}) (w: [2][2]f64) = (p.a * w[1, 0], map (* p.b) w[0])";
    let mut argument = marked(&mut session, "a.fut", text);
    argument["bindings"] = json!({ "p": "{a = 2, b = 3}", "w": "[[4, 5], [6, 7]]" });
    let mut with = |with: Value| {
        argument["with"] = with;
        command(&mut session, "differentiate", argument.clone())
    };
    let whole = with(Value::Null);
    assert_eq!(each(&whole["rows"], "name"), json!(["result.0", "result.1[]"]));
    assert_eq!(each(&whole["columns"], "name"), json!(["p.a", "p.b", "w[][]"]));
    assert_eq!(each(&whole["columns"], "shape"), json!([[], [], [2, 2]]));
    let expected = json!({ "p.b": [0.0, [4.0, 5.0]], "w[0, 1]": [0.0, [0.0, 3.0]], "w[1]": [[2.0, 0.0], [[0.0, 0.0], [0.0, 0.0]]] });
    assert_eq!(with(json!(["p.b", "w[0, 1]", "w[1]"]))["value"], expected);
    assert_error(&with(json!(["w[0]", "w[0][1]"])), "overlap");
}
