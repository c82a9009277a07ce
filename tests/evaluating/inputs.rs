//! Where a selection's inputs come from: bindings, data files, a comment, a test block, or its types.

use super::*;

const BLOCK: &str =
    "-- ==\n-- entry: scale\n-- input { 3f64 [1f64, 2f64] } output { [3f64, 6f64] }\n\n";
const COMMENT: &str = "-- >>> f64.sum ([10, 20] |> scale 2)\n-- 60.0\n";
const SCALE: &str = "entry scale (k: f64) (xs: []f64) = «map (* k) xs»";

#[test]
fn inputs_come_from_the_first_source_that_has_them() {
    let mut session = Session::start(&[]);
    let mut check = |text: &[&str], bindings, sources: [&str; 2]| {
        let answer = select(&mut session, "a.fut", &text.concat(), bindings);
        assert_eq!(each(&answer["inputs"], "source"), json!(sources), "{answer}");
        answer["value"].clone()
    };
    let all = [BLOCK, COMMENT, SCALE];
    assert_eq!(check(&all, json!({ "k": "1", "xs": "[5]" }), ["binding"; 2]), json!([5.0]));
    assert_eq!(check(&all, json!({ "k": "1" }), ["binding", "comment"]), json!([10.0, 20.0]));
    assert_eq!(check(&all, json!({}), ["comment"; 2]), json!([20.0, 40.0]));
    assert_eq!(check(&[BLOCK, SCALE], json!({}), ["test"; 2]), json!([3.0, 6.0]));
    let generated = check(&[SCALE], json!({}), ["generated"; 2]);
    assert_eq!(generated.as_array().unwrap().len(), 4);
    assert_eq!(check(&[SCALE], json!({}), ["generated"; 2]), generated);
}

#[test]
fn a_commented_call_reaches_into_patterns_lets_and_instances() {
    let mut session = Session::start(&[]);
    let text = "-- >>> let p = (1, {b = 2}) in f p\r\ndef f (a: f32, {b: i8}) = «(b, a)»";
    assert_eq!(select(&mut session, "a.fut", text, json!({}))["value"], json!([2, 1.0]));
    let text = "module m (R: numeric) = {\n  -- >>> second.f 7\n  def f (x: R.t) = «x»\n}\n\
                module first = m i8\nmodule second = m u16";
    assert_eq!(select(&mut session, "a.fut", text, json!({}))["type"], "u16");
    let text = "-- >>> norm ⟨3.0,4⟩\n{ norm ← λv. √(«(+)/([x*x]'v)»)\n; 0\n}";
    assert_eq!(select(&mut session, "a.🍎", text, json!({}))["value"], 25.0);
}

#[test]
fn generated_inputs_satisfy_the_signature() {
    let mut session = Session::start(&[]);
    let mut ty = |parameters: &str, used: &str, bindings| {
        let text = format!(
            "def width = 2i64 * 3\nmodule m: {{ type t }} = {{ type t = (i8, bool) }}\n\
             def f {parameters} = «{used}»"
        );
        let answer = select(&mut session, "a.fut", &text, bindings);
        answer["type"].as_str().unwrap_or_else(|| panic!("{answer}")).to_owned()
    };
    assert_eq!(
        ty("[n] 't (a: [n]t) (b: [n + 1][width]u8)", "(a, b)", json!({})),
        "([4]f64, [5][6]u8)"
    );
    assert_eq!(
        ty("[n] 't (a: [n]t) (b: [n * 2]t)", "(a, b)", json!({ "a": "[true]" })),
        "([1]bool, [2]bool)"
    );
    assert_eq!(ty("(n: i64) (a: [n]f32)", "zip (iota n) a", json!({})), "[4](i64, f32)");
    assert_eq!(
        ty("(n: i64) (a: [n]f32)", "zip (iota n) a", json!({ "a": "[1]" })),
        "[1](i64, f32)"
    );
    assert_eq!(ty("(n: i64) (a: [n]f32)", "zip (iota n) a", json!({ "n": "9" })), "[9](i64, f32)");
    assert_eq!(
        ty("(r: []{a: m.t, b: #no | #yes [2]f16, c: ()})", "r", json!({})),
        "[4]{a: (i8, bool), b: #no | #yes [2]f16, c: ()}"
    );
    let computed = "(bits: u8) (ns: [2]i64) (a: [i64.u8 (1 << bits)][i64.sum ns]bool)";
    assert_eq!(ty(computed, "(bits, ns, a).2", json!({})), "[16][2]bool");
    let unnamed =
        select(&mut session, "a.fut", "def «»f [n] (_: [n]u8) = iota n", json!({ "n": "2" }));
    assert_eq!(unnamed["value"], json!([0, 1]));
    let answer =
        select(&mut session, "a.🍎", "«λa.λb. (+)`(a :: Vec n float) b»", json!({ "b": "⟨1,2⟩" }));
    assert_eq!(answer["type"], "Vec 2 float", "{answer}");
    let answer = select(&mut session, "a.🍎", "«λ(a,b). (a*b, ⟨#t⟩)»", json!({}));
    assert_eq!(answer["type"], "(float * Vec 1 bool)", "{answer}");
}

#[test]
fn a_function_is_asked_for() {
    let mut session = Session::start(&[]);
    let text = "def apply 'a 'b (f: a -> b) (xs: []a) = «map f xs»";
    assert_eq!(
        each(&select(&mut session, "a.fut", text, json!({}))["missing"], "name"),
        json!(["f"])
    );
    assert_eq!(select(&mut session, "a.fut", text, json!({ "f": "u8.to_i64" }))["type"], "[4]i64");
}

#[test]
fn an_input_comes_from_futhark_data_in_text_or_binary() {
    let mut session = Session::start(&[]);
    let mut read = |contents: &[u8]| {
        session.project.write("data/m.in", contents);
        let text = "def f [n] (m: [n][n]f32) = «m»";
        select(&mut session, "a.fut", text, json!({ "m": { "file": "data/m.in" } }))
    };
    let binary = [
        b"b\x02\x02 f32".as_slice(),
        &[1u64, 1].map(u64::to_le_bytes).concat(),
        &2f32.to_le_bytes(),
    ]
    .concat();
    for contents in [&binary, b"\xef\xbb\xbf-- A remark\r\n[[2]]\r\n".as_slice(), b"[[1 + 1]]"] {
        assert_eq!(read(contents)["value"], json!([[2.0]]));
    }
    assert_error(&read(b"[1i8, 2i8]"), "type `[n][n]f32`, but the data has the type `[2]i8`");
    assert_error(&read(b"[[1, 2]]"), "shape [1][2], but its type calls for [1][1]");
    assert_error(&read(&binary[..binary.len() - 1]), "m.in");
    assert_error(&read(b""), "holds no value");
    for unseparated in [
        "[[ 1.5 -2.5]]",
        "[[1.5-2.5]]",
        "[[1.5\n+2.5]]",
        "[[(1 -2)]]",
        "[[1e3 -inf]]",
        "[[1 -2, f32.pi]]",
    ] {
        assert_error(&read(unseparated.as_bytes()), "m.in: line ");
    }
    assert_error(&read("0.5\n".repeat(300).as_bytes()), "300 separate values");
    let long = read(format!("[[{}nun]]", "0.5, ".repeat(10_000)).as_bytes());
    assert_error(&long, "nun");
    assert!(long["text"].as_str().unwrap().len() < 2000);
}

#[test]
fn a_prompt_learns_the_inputs_and_checks_an_answer_without_running_anything() {
    let mut session = Session::start(&[]);
    let text = "def «»f (n: i32) (v: [2]f64) (g: f64 -> f64) = loop x = g v[0] while n == n do x";
    let mut argument = marked(&mut session, "a.fut", text);
    let found = command(&mut session, "inputs", argument.clone());
    assert_eq!(each(&found["inputs"], "source"), json!(["generated", "generated", "missing"]));
    let mut check = |name, bindings| {
        argument["bindings"] = bindings;
        command(&mut session, name, argument.clone())
    };
    assert_eq!(check("checkBinding", json!({ "v": "[1, 2]" }))["status"], "ok");
    assert_eq!(check("checkBinding", json!({ "g": "f64.sin" }))["status"], "ok");
    assert_error(&check("checkBinding", json!({ "v": "true" })), "[2]f64");
    assert_error(&check("checkBinding", json!({ "v": "[1, 2, 3]" })), "found `[3]f64`");
    assert_error(&check("checkBinding", json!({ "g": "(+ 1" })), "<input g>");
    assert_eq!(
        each(&check("inputs", json!({ "g": "id" }))["inputs"], "floats"),
        json!([null, true, null])
    );
}

#[test]
fn typed_text_sees_the_file() {
    let (mut session, file) = start();
    let argument = json!({ "uri": file.uri, "expression": "energy 2 [3] + f64.i32 squares[1]" });
    assert_eq!(command(&mut session, "evaluate", argument)["value"], 22.0);
    let apple = session.open("a.🍎", "{k ← 3; λn. k*n}");
    let argument = json!({ "uri": apple.uri, "expression": "program 2 + k" });
    assert_eq!(command(&mut session, "evaluate", argument)["value"], 9);
}
