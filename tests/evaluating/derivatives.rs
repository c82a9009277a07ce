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
fn the_search_says_when_no_operation_is_to_blame() {
    let search = |x: &str| {
        ask("findNaN", "a.fut", "def «»f (x: f64) = x + 1", json!({ "bindings": { "x": x } }))
    };
    assert_eq!(search("1")["text"], "the value and the gradient are finite");
    assert_eq!(search("f64.nan")["text"], "the input `x` isn't finite to begin with");
}
