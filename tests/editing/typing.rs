//! Whatever is asked, about whatever text and wherever in it, the server answers.

use super::*;

const FUTHARK: &str = "\
import \"library\"
module type s = {type t val one : t}
module m : s with t = f64 = {type t = f64 def one = 1f64}
-- | 𝜋
def f [n] (xs: *[n]f64) (p: {x: #a | #b}) =
  let xs[0] = match p.x case #a -> m.one case _ -> 0
  in map (\\x -> scale x) xs[1:] |> f64.sum
";
const APPLE: &str = "-- 𝜋\nλxs. { top ⟜ (⋉)/(xs :: Vec n float)\n; [ℯ(x-top)]'xs }\n";
const HEH: &str =
    "; 𝜋\nletrec a = imap [ω] { _(iv): iv.[0] * 2 in\n(λn. if n < 2 then a.[n] else |a|) 1\n";

const METHODS: [&str; 21] = [
    "hover",
    "completion",
    "signatureHelp",
    "inlayHint",
    "definition",
    "typeDefinition",
    "references",
    "documentHighlight",
    "documentSymbol",
    "documentLink",
    "prepareCallHierarchy",
    "prepareRename",
    "rename",
    "codeAction",
    "codeLens",
    "semanticTokens/full",
    "semanticTokens/range",
    "foldingRange",
    "selectionRange",
    "formatting",
    "rangeFormatting",
];

/// Sends every kind of request at once. Only a rename may fail, and only with a reason.
fn ask_everything(session: &mut Session, uri: &str, range: &Value, context: &str) {
    let item =
        json!({ "name": "f", "kind": 12, "uri": uri, "range": range, "selectionRange": range });
    let params = json!({
        "textDocument": { "uri": uri },
        "position": range["end"],
        "positions": [range["end"]],
        "range": range,
        "context": { "diagnostics": [], "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false },
        "options": { "tabSize": 2, "insertSpaces": true },
        "newName": "other",
        "item": item,
        "query": "o",
    });
    let others = ["callHierarchy/incomingCalls", "callHierarchy/outgoingCalls", "workspace/symbol"];
    let methods =
        METHODS.map(|it| format!("textDocument/{it}")).into_iter().chain(others.map(String::from));
    let sent: Vec<_> =
        methods.map(|method| (session.send_request(&method, params.clone()), method)).collect();
    for (id, method) in sent {
        let error = session.response(id)["error"].take();
        let is_refusal = error["code"] == -32803 && method.ends_with("ename");
        assert!(error.is_null() || is_refusal, "{method} at {range} gave {error} for\n{context}");
    }
}

fn type_out(name: &str, text: &str) {
    let mut session = capable(&[("library.fut", LIBRARY)]);
    let mut file = session.open(name, "");
    ask_everything(&mut session, &file.uri, &file.span(0..0), "");
    for (at, character) in text.char_indices() {
        session.splice(&mut file, at..at, &character.to_string());
        let word = file.text.trim_end().rfind([' ', '\n']).map_or(0, |space| space + 1);
        let selected = if character == ' ' { word } else { file.text.len() };
        ask_everything(&mut session, &file.uri, &file.span(selected..file.text.len()), &file.text);
    }
    session.errors(&file, 0);
    assert!(session.unread().all(|it| !it.to_string().contains("internal error")));
}

#[test]
fn futhark_is_typed_a_character_at_a_time() {
    type_out("a.fut", FUTHARK);
}

#[test]
fn apple_is_typed_a_character_at_a_time() {
    type_out("a.🍎", APPLE);
}

#[test]
fn heh_is_typed_a_character_at_a_time() {
    type_out("a.heh", HEH);
}

#[test]
fn places_that_do_not_exist_are_answered() {
    let mut session = capable(&[("library.fut", LIBRARY)]);
    let position = |line: u32, character: u32| json!({ "line": line, "character": character });
    let ranges = [
        [position(0, 0), position(u32::MAX, u32::MAX)],
        [position(1, 900), position(1, 901)],
        [position(2, 3), position(0, 1)],
        // Inside a character.
        [position(0, 3), position(0, 4)],
    ];
    let open = [("a.fut", FUTHARK), ("a.🍎", APPLE), ("a.heh", HEH)]
        .map(|(name, text)| session.open(name, text).uri);
    let unknown = [session.uri("absent.fut"), session.uri("library.fut"), "mailto:nobody".into()];
    for uri in open.iter().chain(&unknown) {
        for [start, end] in &ranges {
            ask_everything(&mut session, uri, &json!({ "start": start, "end": end }), uri);
        }
    }
}

#[test]
fn a_burst_of_edits_and_requests_ends_in_the_right_state() {
    for (name, text) in [("a.fut", FUTHARK), ("a.🍎", APPLE), ("a.heh", HEH)] {
        let mut session = capable(&[("library.fut", LIBRARY)]);
        let mut file = session.open(name, "");
        let mut sent = Vec::new();
        for character in text.chars().rev() {
            session.splice(&mut file, 0..0, &character.to_string());
            sent.push(session.send_request("textDocument/semanticTokens/full", whole(&file)));
        }
        for id in sent {
            let error = session.response(id)["error"].take();
            assert!(error.is_null() || error["code"] == -32801, "{error}");
        }
        session.errors(&file, 0);
    }
}
