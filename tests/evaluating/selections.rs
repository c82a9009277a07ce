//! Selections in the middle of a function: under `let`, `if`, `match`, lambdas, loops and modules.

use super::*;

fn futhark(session: &mut Session, text: &str, bindings: Value) -> Value {
    select(session, "a.fut", text, bindings)
}

#[test]
fn the_lets_above_are_in_force_and_a_ragged_selection_grows() {
    let mut session = Session::start(&[]);
    let text = "def f (x: i32) (unused: f32) =\n  let y = x + 1\n  let broken = nowhere\n  in 2 + y «* (x» - 1)";
    let answer = futhark(&mut session, text, json!({ "x": "3" }));
    assert_eq!((&answer["value"], each(&answer["inputs"], "name")), (&json!(8), json!(["x"])));
    let columns = ["start", "end"].map(|end| &answer["range"][end]["character"]);
    assert_eq!((columns, &answer["function"]), ([&json!(9), &json!(20)], &json!("f")));
}

#[test]
fn a_pattern_binds_and_a_case_not_taken_says_so() {
    let mut session = Session::start(&[]);
    let text = "type shape = #dot | #disc f64\n\
                def area (s: shape) = match s case #dot -> 0 case #disc 0 -> -1 case #disc r -> «r * r»";
    assert_eq!(futhark(&mut session, text, json!({ "s": "#disc 3" }))["value"], 9.0);
    for other in ["#dot", "#disc 0"] {
        let answer = futhark(&mut session, text, json!({ "s": other }));
        assert_eq!((&answer["status"], &answer["reached"]), (&json!("ok"), &json!(false)));
        assert!(
            answer["text"].as_str().unwrap().contains("branch not taken")
                && answer["value"].is_null()
        );
    }
    let mut argument = marked(&mut session, "a.fut", text);
    argument["bindings"] = json!({ "s": "#disc 3" });
    let gradient = command(&mut session, "differentiate", argument);
    assert_eq!(gradient["value"], json!({ "s": { "#disc": [6.0] } }), "{gradient}");
}

#[test]
fn a_branch_keeps_its_selection_from_failing() {
    let mut session = Session::start(&[]);
    for body in ["if i >= length xs then false else «xs[i] > 0»", "i < length xs && «xs[i] > 0»"]
    {
        let text = format!("def f (xs: []i32) (i: i64) = {body}");
        assert_eq!(futhark(&mut session, &text, json!({ "xs": "[1]", "i": "0" }))["value"], true);
        assert_eq!(
            futhark(&mut session, &text, json!({ "xs": "[1]", "i": "1" }))["reached"],
            false
        );
    }
}

#[test]
fn a_lambda_or_a_local_function_lists_its_first_iterations() {
    let mut session = Session::start(&[]);
    for body in [
        "iota n |> map (\\x -> 1 + «x * x») |> i64.sum",
        "let square x = 1 + «x * x» in map square (iota n)",
        "let square = \\x -> «x * x» in tabulate n square",
        "map (\\row -> map (\\x -> «x * x») row) (unflatten (iota (n / 4 * 4)))",
    ] {
        let answer =
            futhark(&mut session, &format!("def f (n: i64) = {body}"), json!({ "n": "100" }));
        assert_eq!(
            answer["value"],
            json!([0, 1, 4, 9, 16, 25, 36, 49, 64, 81]),
            "{body}: {answer}"
        );
        assert_eq!(answer["iterations"]["rest"], 90);
        assert!(answer["text"].as_str().unwrap().ends_with("9: 81\nand 90 more"));
    }
}

#[test]
fn a_loop_lists_only_the_iterations_that_reach_the_selection() {
    let mut session = Session::start(&[]);
    let text =
        "def collatz (n: i32) = loop n while n != 1 do if n % 2 == 0 then n / 2 else «3 * n + 1»";
    assert_eq!(futhark(&mut session, text, json!({ "n": "6" }))["value"], json!([10, 16]));
    assert_eq!(futhark(&mut session, text, json!({ "n": "8" }))["reached"], false);

    let text = "def f (xs: []i32) = loop sum = 0 for i < 5 do «sum + xs[i]»";
    let answer = futhark(&mut session, text, json!({ "xs": "[1, 2]" }));
    assert_error(&answer, "out of bounds");
    assert_eq!(each(&answer["iterations"]["first"], "value"), json!([1, 3]));
}

#[test]
fn a_binding_for_an_inner_variable_takes_the_selection_alone() {
    let mut session = Session::start(&[]);
    let text = "def f (k: i32) (xs: []i32) = map (\\x -> «k * x») xs";
    assert_eq!(futhark(&mut session, text, json!({ "k": "2", "x": "5" }))["value"], 10);
    let text = "def f (on: bool) (x: i32) = if on && !on then «x + 1» else 0";
    assert_eq!(futhark(&mut session, text, json!({ "x": "5" }))["value"], 6);
}

const LIBRARY: &str = "module stats (R: numeric) = {\n  def twice (x: R.t) = «R.(x + x)»\n}\n";

#[test]
fn a_parametric_module_is_applied_as_the_workspace_applies_it() {
    let user = "import \"../stats\"\nmodule small = stats u8";
    let mut session = Session::start(&[("use/main.fut", user)]);
    let folder = json!({ "uri": session.uri(""), "name": "" });
    let change = json!({ "event": { "added": [folder], "removed": [] } });
    session.notify("workspace/didChangeWorkspaceFolders", change);
    let answer = select(&mut session, "stats.fut", LIBRARY, json!({ "x": "200" }));
    assert_eq!(
        answer["instance"],
        json!({ "name": "R", "text": "stats u8", "source": "workspace" })
    );
    assert_eq!(answer["value"], 144);
    let answer = select(&mut session, "stats.fut", LIBRARY, json!({ "x": "200", "R": "f32" }));
    assert_eq!((&answer["type"], &answer["value"]), (&json!("f32"), &json!(400.0)), "{answer}");
}

#[test]
fn an_application_is_followed_through_another_parametric_module() {
    let outer = "import \"stats\"\nmodule model (S: numeric) = { module inner = stats S }";
    let main = "import \"model\"\nmodule small = model i16";
    let mut session = Session::start(&[("model.fut", outer), ("main.fut", main)]);
    let answer = select(&mut session, "stats.fut", LIBRARY, json!({}));
    assert_eq!(
        (&answer["type"], &answer["instance"]["text"]),
        (&json!("i16"), &json!("model i16"))
    );
}

#[test]
fn an_unapplied_module_gets_the_first_of_f64_and_i64_that_fits() {
    let mut session = Session::start(&[]);
    let answer = futhark(&mut session, LIBRARY, json!({}));
    assert_eq!(
        (&answer["type"], &answer["origin"]),
        (&json!("f64"), &json!("generated inputs, in stats f64"))
    );
    let file = session.open("a.fut", &LIBRARY.replace(['«', '»'], ""));
    let action = evaluate_action(&mut session, &file, "x + x");
    execute(&mut session, action);
    let shown =
        session.receive(|it| it["method"] == "window/showMessage")["params"]["message"].take();
    assert!(shown.as_str().unwrap().contains("(generated inputs, in stats f64: x = 0."), "{shown}");
    let two = "module m (I: integral) (F: real) = { def f (i: I.t) = «(I.(i << i), F.pi)» }";
    assert_eq!(futhark(&mut session, two, json!({}))["type"], "(i64, f64)");
    assert_error(&futhark(&mut session, two, json!({ "F": "i32" })), "module type of `F`");
    let unfit = "module m (P: { val size: i64 }) = { def f = «P.size» }";
    assert_error(&futhark(&mut session, unfit, json!({})), "bind `P`");
    let named =
        format!("{unfit}\nmodule a = m {{ def size = 1i64 }}\nmodule b = m {{ def size = 2i64 }}");
    assert_eq!(futhark(&mut session, &named, json!({}))["value"], 1);
    assert_eq!(futhark(&mut session, &named, json!({ "P": "b" }))["value"], 2);
}

#[test]
fn apple_has_iterations_and_branches_too() {
    let mut session = Session::start(&[]);
    let mut apple = |text: &str, bindings| select(&mut session, "a.🍎", text, bindings);
    let answer = apple("λv. {k ← 10; (+)/([1+«k*x»]'v)}", json!({ "v": "⟨1,2,3⟩" }));
    assert_eq!(answer["value"], json!([10, 20, 30]), "{answer}");
    let answer = apple("λv. [?x>1 ,. «x» ,. 0]'v", json!({ "v": "⟨1,2,3⟩" }));
    assert_eq!(answer["value"], json!([2, 3]), "{answer}");
    let branch = "λa. ?a>0 ,. «a*2» ,. 0";
    assert_eq!(apple(branch, json!({ "a": "4" }))["value"], 8);
    assert_eq!(apple(branch, json!({ "a": "_4" }))["reached"], false);
}
