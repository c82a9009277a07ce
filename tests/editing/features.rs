//! Each editing feature as LSP carries it. What the answers are is tested in `analysis`.

use super::*;

const PROGRAM: &str = "\
import \"library\"

type point = {x: f64, y: f64}

-- | The sum of the products.
def dot [n] (xs: [n]f64) (ys: [n]f64) : f64 =
  f64.sum (map2 (*) xs ys)

module plane = {
  def size (p: point) =
    let parts = [p.x, p.y]
    in dot parts parts |> scale
}

def reset [n] (xs: *[n]f64) = xs with [0] = 0
";

/// In each language: a file's name, and a text with a name that is bound once and used twice.
const PROGRAMS: [(&str, &str); 3] = [
    ("a.fut", "-- 𝜋\ndef f =\n  let side = 2i32\n  in side * side\n"),
    ("a.🍎", "-- 𝜋\n{ 𝜉 ← 𝜋; side ← 2\n; side * side\n}\n"),
    ("a.heh", "; 𝜋\nletrec side = (λx. x)\n  2 in\nside * side\n"),
];

fn start() -> (Session, Document) {
    let mut session = capable(&[("library.fut", LIBRARY)]);
    let file = session.open("main.fut", PROGRAM);
    (session, file)
}

#[test]
fn every_language_finds_and_renames_a_name() {
    for (name, text) in PROGRAMS {
        let mut session = capable(&[]);
        let file = session.open(name, text);
        let uses: Value = text.match_indices("side").map(|(at, _)| file.span(at..at + 4)).collect();
        assert_eq!(session.ask("definition", &file, "side *")["range"], uses[0]);
        assert_eq!(session.ask("prepareRename", &file, "side *"), uses[1]);

        let highlights = session.ask("documentHighlight", &file, "side *");
        assert_eq!(
            (each(&highlights, "/range"), each(&highlights, "/kind")),
            (uses.clone(), json!([3, 2, 2]))
        );
        let params = at(&file, "side", json!({ "context": { "includeDeclaration": false } }));
        let references = session.request("textDocument/references", params);
        assert_eq!(each(&references, "/range"), json!([uses[1], uses[2]]));

        let edits = rename(&mut session, &file, "side", "edge");
        assert_eq!(file.edited(&edits[&file.uri]), text.replace("side", "edge"));
        let items = session.ask("completion", &file, "de *");
        assert_eq!(items[0]["label"], "side", "{name}");
    }
}

#[test]
fn a_trigger_character_opens_a_list_only_for_a_member() {
    let mut session = Session::start(&[]);
    let file = session.open("trigger.fut", "def f (x: f32) = x / f32.pi");
    for (place, trigger, opens) in [(" f32.pi", "/", false), ("pi", ".", true)] {
        let context = json!({ "context": { "triggerKind": 2, "triggerCharacter": trigger } });
        let items = session.request("textDocument/completion", at(&file, place, context));
        assert_eq!(!items.is_null(), opens, "{trigger}");
    }
}

#[test]
fn completion_keeps_its_order_and_fetches_documentation_later() {
    let (mut session, file) = start();
    let items = session.ask("completion", &file, " parts parts");
    assert_eq!((&items[0]["label"], &items[0]["sortText"]), (&json!("dot"), &json!("0000")));
    assert_eq!(items[0]["documentation"], Value::Null);
    let resolved = session.request("completionItem/resolve", items[0].clone());
    assert_eq!(resolved["documentation"]["value"], "The sum of the products.");
}

#[test]
fn signature_help_marks_the_parameter_with_its_size_filled_in() {
    let (mut session, file) = start();
    let help = session.ask("signatureHelp", &file, "parts |>");
    assert_eq!(help["activeParameter"], 1);
    let signature = &help["signatures"][0];
    let [start, end] = serde_json::from_value(signature["parameters"][1]["label"].clone()).unwrap();
    assert!(signature["label"].as_str().unwrap()[start..end].contains("[2]f64"), "{help}");
}

#[test]
fn a_setting_switches_hints_off_without_a_restart() {
    let (mut session, file) = start();
    let mut shows_binding = |settings: Value| {
        session.notify(
            "workspace/didChangeConfiguration",
            json!({ "settings": { "skald": settings } }),
        );
        let hints = session.request("textDocument/inlayHint", whole(&file));
        each(&hints, "/label").as_array().unwrap().contains(&json!(": [2]f64"))
    };
    assert!(shows_binding(json!({})));
    assert!(!shows_binding(json!({ "inlayHints": { "bindings": false } })));
    assert!(!shows_binding(json!({ "inlayHints": { "pipelines": false } })));
    assert!(shows_binding(json!({ "inlayHints": { "bindings": null } })));
}

#[test]
fn type_definition_and_links_lead_to_their_targets() {
    let (mut session, file) = start();
    assert_eq!(session.ask("typeDefinition", &file, "p.x")[0]["range"], file.range("point"));
    let links = session.request("textDocument/documentLink", about(&file, json!({})));
    let target = session.uri("library.fut");
    assert_eq!(links, json!([{ "range": file.range("library"), "target": target }]));
}

#[test]
fn symbols_nest_and_are_found_in_unopened_files() {
    let (mut session, file) = start();
    let outline = session.request("textDocument/documentSymbol", about(&file, json!({})));
    assert_eq!(each(&outline, "/name"), json!(["point", "dot", "plane", "reset"]));
    assert_eq!(outline[2]["children"][0]["selectionRange"], file.range("size"));

    session.project.write("deep/down/other.fut", "def rescaled = 1i32");
    let found = session.request("workspace/symbol", json!({ "query": "scale" }));
    assert_eq!(each(&found, "/name"), json!(["scale", "rescaled"]));
}

#[test]
fn calls_are_followed_both_ways_and_into_unopened_files() {
    let (mut session, file) = start();
    let size = session.ask("prepareCallHierarchy", &file, "size")[0].take();
    let outgoing = session.request("callHierarchy/outgoingCalls", json!({ "item": size }));
    assert_eq!(each(&outgoing, "/to/name"), json!(["dot", "|>", "scale"]));
    let scale = json!({ "item": outgoing[2]["to"] });
    let incoming = session.request("callHierarchy/incomingCalls", scale);
    assert_eq!(incoming, json!([{ "from": size, "fromRanges": [file.range("scale")] }]));
}

#[test]
fn a_refused_rename_says_why() {
    let (mut session, file) = start();
    for (needle, name, reason) in [("map2", "zip_with", "prelude"), ("parts", "dot", "`dot`")] {
        let params = at(&file, needle, json!({ "newName": name }));
        let id = session.send_request("textDocument/rename", params);
        let error = session.response(id)["error"].take();
        assert!(
            error["code"] == -32803 && error["message"].as_str().unwrap().contains(reason),
            "{error}"
        );
    }
}

#[test]
fn refactorings_are_chosen_by_a_wider_kind_and_keep_the_line_ends() {
    let mut session = capable(&[]);
    let file = session.open("a.fut", "def f (a: i32) =\r\n  let b = a + 1\r\n  in (a * b) + 2\r\n");
    let context = json!({ "diagnostics": [], "only": ["refactor"] });
    let params = about(&file, json!({ "range": file.range("a * b"), "context": context }));
    let actions = session.request("textDocument/codeAction", params);
    assert_eq!(each(&actions, "/kind"), json!(["refactor.extract", "refactor.extract"]));
    for action in actions.as_array().unwrap() {
        let text = file.edited(&action["edit"]["changes"][&file.uri]);
        assert!(text.lines().count() > 3 && !text.replace("\r\n", "").contains('\n'), "{text:?}");
    }
}

#[test]
fn sizes_modules_and_consumed_variables_stand_out() {
    let (mut session, file) = start();
    let legend = session.capabilities["semanticTokensProvider"]["legend"].clone();
    let mut token = |needle: &str| {
        let params = about(&file, json!({ "range": file.cursor(needle) }));
        let data = session.request("textDocument/semanticTokens/range", params)["data"].take();
        let [line, column, _, kind, bits]: [usize; 5] = serde_json::from_value(data).unwrap();
        assert_eq!(json!({ "line": line, "character": column }), file.range(needle)["start"]);
        let modifiers = legend["tokenModifiers"].as_array().unwrap().iter().enumerate();
        let set = modifiers.filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, name)| name);
        std::iter::once(&legend["tokenTypes"][kind]).chain(set).cloned().collect::<Value>()
    };
    assert_eq!(token("n]f64"), json!(["typeParameter", "size"]));
    assert_eq!(token("plane"), json!(["namespace", "declaration"]));
    assert_eq!(token("xs with"), json!(["parameter", "consumed"]));
}

#[test]
fn tokens_are_placed_from_the_one_before() {
    let mut session = capable(&[]);
    let file = session.open("a.heh", "λa. λbc.\n  bc a");
    let data = session.request("textDocument/semanticTokens/full", about(&file, json!({})));
    let places = data["data"].as_array().unwrap().chunks(5).map(|token| json!(token[..3]));
    assert_eq!(places.collect::<Value>(), json!([[0, 1, 1], [0, 4, 2], [1, 2, 2], [0, 3, 1]]));
}

#[test]
fn folds_and_selections_follow_the_tree() {
    let (mut session, file) = start();
    let folds = session.request("textDocument/foldingRange", about(&file, json!({})));
    assert_eq!(folds[0], json!({ "startLine": 5, "endLine": 6 }));
    let positions = json!({ "positions": [file.range("map2")["start"]] });
    let inner = session.request("textDocument/selectionRange", about(&file, positions))[0].take();
    assert_eq!(inner["range"], file.range("map2"));
    assert_eq!(inner["parent"]["range"], file.range("map2 (*) xs ys"));
}

#[test]
fn formatting_sends_only_the_spaces_that_change() {
    let mut session = capable(&[]);
    let file = session.open("a.fut", "-- 𝜋\r\ndef a  = 1i32\r\n\r\ndef b=2i32\r\n");
    let mut params = about(&file, json!({ "options": { "tabSize": 2, "insertSpaces": true } }));
    let edits = session.request("textDocument/formatting", params.clone());
    assert_eq!(each(&edits, "/newText"), json!([" ", " ", " "]));
    assert_eq!(file.edited(&edits), "-- 𝜋\r\ndef a = 1i32\r\n\r\ndef b = 2i32\r\n");
    params["range"] = file.range("def a  = 1");
    assert_eq!(session.request("textDocument/rangeFormatting", params), json!([edits[0]]));
}

#[test]
fn a_comment_completes_and_describes_data_files() {
    let files = [("runs/My data.csv", "Time,Site\n1.5,[a](b)\n2,c\n"), ("runs/notes.md", "")];
    for (name, marker, code, ty) in [
        ("a.fut", "--", "def x = 1", "time: [2]f64"),
        ("a.apple", "--", "1", "time: Vec 2 float"),
        ("a.heh", ";", "1", "time: [2]"),
    ] {
        let mut session = capable(&files);
        let comments =
            ["@ru 1", "@runs/ 2", "@\"runs/My data.csv\".t 3", "@\"runs/My data.csv\" 4"];
        let text = comments.map(|it| format!("{marker} >>> {it}\n")).concat() + code;
        let file = session.open(name, &text);
        for (place, label) in [(" 1", "runs/"), (" 2", "\"runs/My data.csv\""), (" 3", "time")] {
            let list = session.ask("completion", &file, place);
            assert_eq!(each(&list["items"], "/label"), json!([label]), "{name}: {list}");
        }
        let shown = session.hover(&file, "csv\" 4");
        assert!(
            shown.contains(ty) && shown.contains("```\ntime    site\n 1.5  [a](b)\n"),
            "{shown}"
        );
    }
}
