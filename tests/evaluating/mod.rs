//! A real LSP session: `skald.evaluate` and `skald.differentiate`, and what happens when they run away.

mod beside;
mod c_compiler;
mod data;
mod derivatives;
mod during;
mod findings;
mod heh;
mod inputs;
mod inspecting;
mod keeping;
mod notebooks;
mod performance;
mod selections;
mod test_blocks;
mod tracing;
mod watching;
#[cfg(target_os = "linux")]
mod workers;

use serde_json::{Value, json};

use crate::session::{Document, Session};

const SOURCE: &str = "\
def squares = map (\\x -> x * x) [1i32, 2, 3]
def energy (k: f64) (xs: []f64) = k * f64.sum (map (\\x -> x * x) xs)
def pick (i: i64) = squares[i]
def same (grid: [][]i16) = grid
def many = iota 1000000
def forever = loop x = 1u64 while x != 0 do x * 3
";

fn start() -> (Session, Document) {
    let mut session = Session::start(&[]);
    let file = session.open("a.fut", SOURCE);
    (session, file)
}

/// `more` holds further fields of the argument.
fn params(action: &str, file: &Document, range: Value, mut more: Value) -> Value {
    (more["uri"], more["range"]) = (json!(file.uri), range);
    json!({ "command": format!("skald.{action}"), "arguments": [more] })
}

fn execute(session: &mut Session, params: Value) -> Value {
    session.request("workspace/executeCommand", params)
}

fn evaluate(session: &mut Session, file: &Document, name: &str, bindings: Value) -> Value {
    execute(session, params("evaluate", file, file.cursor(name), json!({ "bindings": bindings })))
}

fn start_with(settings: Value, capabilities: Value) -> Session {
    Session::with_params(
        &[],
        json!({ "initializationOptions": settings, "capabilities": capabilities }),
    )
}

fn command(session: &mut Session, name: &str, argument: Value) -> Value {
    execute(session, json!({ "command": format!("skald.{name}"), "arguments": [argument] }))
}

/// Opens a text in which `«` and `»` mark a range, and gives the argument for that.
fn marked(session: &mut Session, name: &str, text: &str) -> Value {
    let (start, end) = (text.find('«').unwrap(), text.find('»').unwrap() - '«'.len_utf8());
    let file = session.open(name, &text.replace(['«', '»'], ""));
    json!({ "uri": file.uri, "range": file.span(start..end) })
}

/// Evaluates the marked range of a text.
fn select(session: &mut Session, name: &str, text: &str, bindings: Value) -> Value {
    let mut argument = marked(session, name, text);
    argument["bindings"] = bindings;
    command(session, "evaluate", argument)
}

fn evaluate_action(session: &mut Session, file: &Document, needle: &str) -> Value {
    let actions = session.code_actions(file, file.range(needle));
    actions.into_iter().find(|it| it["title"] == "Evaluate").unwrap()["command"].take()
}

/// One field of each object in a list.
fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap_or_else(|| panic!("{list}")).iter().map(|it| it[field].clone()).collect()
}

/// Returns once the server has reported that it's under way.
fn start_endless(session: &mut Session, file: &Document, token: &str) -> u64 {
    let mut params = params("evaluate", file, file.cursor("forever"), json!({ "timeout": 600 }));
    params["workDoneToken"] = json!(token);
    let id = session.send_request("workspace/executeCommand", params);
    session
        .receive(|it| it["params"]["token"] == token && it["params"]["value"]["kind"] == "begin");
    id
}

#[track_caller]
fn assert_error(answer: &Value, mentions: &str) {
    assert!(
        answer["status"] == "error" && answer["text"].as_str().unwrap().contains(mentions),
        "{answer}"
    );
}

#[test]
fn a_definition_is_evaluated_from_unsaved_text() {
    let (mut session, mut file) = start();
    let answer = evaluate(&mut session, &file, "squares", json!({}));
    assert_eq!(
        [&answer["status"], &answer["type"], &answer["value"]],
        [&json!("ok"), &json!("[3]i32"), &json!([1, 4, 9])]
    );
    session.edit(&mut file, "2, 3", "5");
    assert_eq!(evaluate(&mut session, &file, "squares", json!({}))["value"], json!([1, 25]));
}

#[test]
fn a_selection_asks_for_just_the_inputs_that_it_needs() {
    let (mut session, file) = start();
    let sum = file.range("f64.sum (map (\\x -> x * x) xs)");
    let answer =
        execute(&mut session, params("evaluate", &file, sum.clone(), json!({ "ask": true })));
    assert_error(&answer, "`xs`");
    assert_eq!(
        answer["missing"].as_array().unwrap().iter().map(|it| &it["name"]).collect::<Vec<_>>(),
        ["xs"]
    );
    let answer = execute(
        &mut session,
        params("evaluate", &file, sum, json!({ "bindings": { "xs": "[3, 4]" } })),
    );
    assert_eq!(answer["value"], 25.0);
}

#[test]
fn a_gradient_is_keyed_by_input() {
    let (mut session, file) = start();
    let bindings = json!({ "bindings": { "xs": "[3, 4]", "k": "0.5" } });
    let answer =
        execute(&mut session, params("differentiate", &file, file.cursor("energy"), bindings));
    assert_eq!(answer["value"], json!({ "k": 25.0, "xs": [3.0, 4.0] }), "{answer}");
}

#[test]
fn lenses_and_code_actions_carry_commands_that_run() {
    let (mut session, file) = start();
    let lenses =
        session.request("textDocument/codeLens", json!({ "textDocument": { "uri": file.uri } }));
    let titles: Vec<_> = (0..3).map(|at| &lenses[at]["command"]["title"]).collect();
    assert_eq!(titles, ["Evaluate", "Evaluate", "Differentiate"]);
    assert_eq!(execute(&mut session, lenses[0]["command"].clone())["value"], json!([1, 4, 9]));
    let shown = session.receive(|message| message["method"] == "window/showMessage");
    assert!(shown["params"]["message"].as_str().unwrap().contains('9'), "{shown}");

    let action = evaluate_action(&mut session, &file, "[1i32, 2, 3]");
    assert_eq!(execute(&mut session, action)["value"], json!([1, 2, 3]));
}

#[test]
fn a_failed_check_and_a_bad_input_are_located() {
    let (mut session, file) = start();
    let failed = evaluate(&mut session, &file, "pick", json!({ "i": "7" }));
    assert_error(&failed, "a.fut:3:");
    assert_eq!(failed["failure"], json!({ "uri": file.uri, "range": file.range("squares[i]") }));
    assert_error(&evaluate(&mut session, &file, "pick", json!({ "i": "true" })), "<input i>:1:1");
}

#[test]
fn an_import_is_read_again_when_it_changes() {
    let mut session = Session::start(&[("library.fut", "def k = 1i32")]);
    let file = session.open("main.fut", "import \"library\"\ndef answer = k");
    assert_eq!(evaluate(&mut session, &file, "answer", json!({}))["value"], 1);
    let library = session.open("library.fut", "def k = 2i32");
    assert_eq!(evaluate(&mut session, &file, "answer", json!({}))["value"], 2);
    session.close(library);
    session.project.write("library.fut", "def k = 3i32");
    let answer = evaluate(&mut session, &file, "answer", json!({}));
    assert_eq!(answer["value"], 3);
    assert_eq!(answer["sources"], json!([file.uri, session.uri("library.fut")]));
}

#[test]
fn an_input_comes_from_a_numpy_file_in_any_order_of_bytes_and_axes() {
    let (mut session, file) = start();
    let mut read = |descr: &str, by_columns: &str, data: &[u8]| {
        let header =
            format!("{{'descr': '{descr}', 'fortran_order': {by_columns}, 'shape': (2, 3), }}\n");
        let preamble = [b"\x93NUMPY\x01\x00".as_slice(), &[header.len() as u8, 0]].concat();
        session.project.write("grid.npy", [&preamble, header.as_bytes(), data].concat());
        evaluate(&mut session, &file, "same", json!({ "grid": { "file": "grid.npy" } }))
    };
    let expected = json!([[1, 2, 3], [4, 5, -6]]);
    assert_eq!(
        read("<i2", "False", &[1, 2, 3, 4, 5, -6].map(i16::to_le_bytes).concat())["value"],
        expected
    );
    assert_eq!(
        read(">i2", "True", &[1, 4, 2, 5, 3, -6].map(i16::to_be_bytes).concat())["value"],
        expected
    );
    assert_error(&read("<i2", "False", &[0; 11]), "11 bytes");
    assert_error(&read("<c8", "False", &[0; 48]), "<c8");
    assert_error(&read("<f8", "False", &[0.5; 6].map(f64::to_le_bytes).concat()), "f64 0.5");
}

#[test]
fn floats_keep_every_bit_on_their_way_from_the_worker() {
    let mut session = Session::start(&[]);
    let file = session.open("a.fut", "def inverses = map (\\i -> 1 / f64.i64 i) (1...100)");
    let expected: Vec<f64> = (1..=100).map(|i| 1.0 / f64::from(i)).collect();
    assert_eq!(evaluate(&mut session, &file, "inverses", json!({}))["value"], json!(expected));
}

#[test]
fn a_large_value_is_cut_short() {
    let (mut session, file) = start();
    let answer = evaluate(&mut session, &file, "many", json!({}));
    assert_eq!((&answer["shape"], answer.get("value")), (&json!([1_000_000]), None));
    assert!(
        answer.to_string().len() < 50_000 && answer["summary"].as_str().unwrap().ends_with('…')
    );
}

#[test]
fn a_deep_value_has_its_text_but_no_json() {
    let text = format!("def a = «{}1{}»", "[".repeat(150), "]".repeat(150));
    let answer = select(&mut Session::start(&[]), "a.fut", &text, json!({}));
    assert_eq!((answer["text"].as_str().unwrap().len(), answer.get("value")), (301, None));
}

#[test]
fn a_stale_version_is_refused() {
    let (mut session, mut file) = start();
    session.edit(&mut file, "2, 3", "5");
    let stale = params("evaluate", &file, file.cursor("squares"), json!({ "version": 1 }));
    assert_error(&execute(&mut session, stale), "changed");
}

#[test]
fn a_malformed_command_is_an_invalid_request() {
    let (mut session, file) = start();
    let range = file.cursor("squares");
    let no_argument = json!({ "command": "skald.evaluate" });
    let no_time = params("evaluate", &file, range.clone(), json!({ "timeout": -1 }));
    for params in [no_argument, no_time, params("integrate", &file, range, json!({}))] {
        let id = session.send_request("workspace/executeCommand", params);
        assert_eq!(session.response(id)["error"]["code"], -32602);
    }
}

#[test]
fn the_time_limit_stops_an_endless_loop() {
    let (mut session, file) = start();
    let endless = params("evaluate", &file, file.cursor("forever"), json!({ "timeout": 0.5 }));
    assert_eq!(execute(&mut session, endless)["status"], "timeout");
    let settings = json!({ "settings": { "skald": { "timeLimit": 0.2 } } });
    session.notify("workspace/didChangeConfiguration", settings);
    let text = evaluate(&mut session, &file, "forever", json!({}))["text"].clone();
    assert_eq!(text, "stopped at the time limit of 200ms, which `skald.timeLimit` sets");
    let settings = json!({ "settings": { "skald": { "timeLimit": null } } });
    session.notify("workspace/didChangeConfiguration", settings);
    assert_eq!(evaluate(&mut session, &file, "pick", json!({ "i": "2" }))["value"], 9);
}

#[test]
fn everything_answers_during_endless_evaluations_until_they_are_cancelled() {
    let (mut session, mut file) = start();
    let first = start_endless(&mut session, &file, "first");
    assert_eq!(evaluate(&mut session, &file, "pick", json!({ "i": "2" }))["value"], 9);

    // More than there are workers, and more than tower-lsp's own limit on handlers.
    let others: Vec<u64> =
        (0..4).map(|at| start_endless(&mut session, &file, &format!("other {at}"))).collect();
    session.edit(&mut file, "1i32", "1i8");
    assert!(session.hover(&file, "squares").contains("[3]i8"));

    for id in others {
        session.notify("$/cancelRequest", json!({ "id": id }));
        assert_eq!(session.response(id)["error"]["code"], -32800);
    }
    session.notify("window/workDoneProgress/cancel", json!({ "token": "first" }));
    assert_eq!(session.response(first)["error"]["code"], -32800);
    session
        .receive(|it| it["params"]["token"] == "first" && it["params"]["value"]["kind"] == "end");
    assert_eq!(evaluate(&mut session, &file, "pick", json!({ "i": "1" }))["value"], 4);
}
