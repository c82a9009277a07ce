//! A real LSP session: edits, diagnostics, and the questions that an editor asks.

mod features;
mod files;
mod protocol;
mod typing;
mod workspace;

use std::process::Stdio;

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::project::Project;
use crate::session::{Document, Session};

const LIBRARY: &str = "def scale (x: f64) = 2 * x\n";
const IMPORTER: &str = "import \"library\"\ndef y = scale 1f64\n";

fn read(uri: &Value) -> String {
    std::fs::read_to_string(Url::parse(uri.as_str().unwrap()).unwrap().to_file_path().unwrap())
        .unwrap()
}

/// A client that announces all that the editing features can use, with the project as its root.
fn capable(files: &[(&str, &str)]) -> Session {
    let markdown = json!(["markdown"]);
    let capabilities = json!({
        "textDocument": {
            "hover": { "contentFormat": markdown },
            "completion": { "completionItem": {
                "documentationFormat": markdown,
                "resolveSupport": { "properties": ["documentation"] },
            } },
            "signatureHelp": { "signatureInformation": {
                "parameterInformation": { "labelOffsetSupport": true },
            } },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            "rename": { "prepareSupport": true },
        },
    });
    let session = Session::spawn(Project::new(files), Stdio::inherit());
    let root = session.uri("");
    session.initialize(json!({ "capabilities": capabilities, "rootUri": root }))
}

/// Parameters that name a document, with `more` beside it.
fn about(document: &Document, mut more: Value) -> Value {
    more["textDocument"] = json!({ "uri": document.uri });
    more
}

fn at(document: &Document, needle: &str, mut more: Value) -> Value {
    more["position"] = document.range(needle)["start"].take();
    about(document, more)
}

fn whole(document: &Document) -> Value {
    about(document, json!({ "range": document.span(0..document.text.len()) }))
}

fn rename(session: &mut Session, document: &Document, needle: &str, name: &str) -> Value {
    let params = at(document, needle, json!({ "newName": name }));
    session.request("textDocument/rename", params)["changes"].take()
}

/// One field of each element of a list.
#[track_caller]
fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it.pointer(pointer).cloned()).collect()
}

#[test]
fn errors_come_and_go_on_unsaved_text() {
    let mut session = Session::start(&[]);
    let mut file = session.open("new.fut", "def a: i32 = 1\r\ndef b: bool = true\r\n");
    session.errors(&file, 0);
    session.edit(&mut file, "true", "2i32");
    session.edit(&mut file, "1\r\n", "false\r\n");
    let errors = session.errors(&file, 2);
    assert_eq!(
        [&errors[0]["range"], &errors[1]["range"]],
        [&file.range("false"), &file.range("2i32")]
    );
    session.edit(&mut file, "false\r\ndef b: bool = 2i32", "3");
    session.errors(&file, 0);
}

#[test]
fn a_request_sees_every_edit_that_was_sent_before_it() {
    let mut session = Session::start(&[]);
    let mut file = session.open("a.fut", "def xs = [0i8]");
    for _ in 0..300 {
        session.edit(&mut file, "]", ", 1]");
    }
    assert!(session.hover(&file, "xs").contains("[301]i8"));
}

#[test]
fn hover_gives_type_rank_and_shape_beside_a_broken_definition() {
    let mut session = Session::start(&[]);
    let file =
        session.open("a.fut", "def bad = (\ndef f [n] [m] (grid: [n][m + 1]f64) = id grid -- here");
    let hover = session.hover(&file, "grid --");
    assert!(hover.contains("[n][m + 1]f64") && hover.contains("rank 2, n × (m + 1)"), "{hover}");
}

#[test]
fn columns_are_right_after_wide_characters_in_every_encoding() {
    for encoding in ["utf-8", "utf-16", "utf-32"] {
        let mut session = Session::with_encoding(&[], encoding);
        assert_eq!(session.capabilities["positionEncoding"], encoding);
        let mut file = session.open("a.🍎", "{𝜉 ← 𝜋; side ← ⟨𝜉, 𝜉⟩; ⍉ side}");
        assert!(session.hover(&file, "side}").contains("Vec 2 float"));
        assert_eq!(session.ask("definition", &file, "side}")["range"], file.range("side"));
        session.edit(&mut file, "side}", "sied}");
        assert_eq!(session.errors(&file, 1)[0]["range"], file.range("sied"));
    }
}

#[test]
fn an_importer_follows_unsaved_text_until_it_is_closed() {
    let mut session = Session::start(&[("library.fut", LIBRARY)]);
    let importer = session.open("main.fut", IMPORTER);
    let mut library = session.open("library.fut", LIBRARY);
    session.errors(&importer, 0);
    session.edit(&mut library, "f64", "i32");
    session.errors(&importer, 1);
    session.close(library);
    session.errors(&importer, 0);
}

#[test]
fn an_importer_follows_the_disk() {
    let mut session = Session::start(&[]);
    let importer = session.open("main.fut", "import \"library\"\n");
    session.errors(&importer, 1);
    session.project.write("library.fut", "def x: bool = 1i32");
    session.errors(&importer, 0);

    let library = session.uri("library.fut");
    session.errors_at(&library, Value::Null, 1);
    session.close(importer);
    session.errors_at(&library, Value::Null, 0);
}

#[test]
fn definition_leads_into_an_import() {
    let mut session = Session::start(&[("library.fut", LIBRARY)]);
    let importer = session.open("main.fut", IMPORTER);
    let target = session.ask("definition", &importer, "scale");
    assert_eq!(target["uri"], session.uri("library.fut"));
    assert_eq!(target["range"]["start"], json!({ "line": 0, "character": 4 }));
}

#[test]
fn definition_leads_into_a_copy_of_the_prelude_where_hover_works() {
    let mut session = Session::start(&[]);
    let file = session.open("a.fut", "def a = transpose [[1i32]]");
    let target = session.ask("definition", &file, "transpose");
    let copy =
        session.open_uri(target["uri"].as_str().unwrap().into(), "futhark", &read(&target["uri"]));
    let at = json!({ "textDocument": { "uri": copy.uri }, "position": target["range"]["start"] });
    let hover = session.request("textDocument/hover", at);
    assert!(hover["contents"]["value"].as_str().unwrap().contains("transpose"), "{hover}");
}

#[test]
fn a_size_error_points_at_its_origins_and_links_to_its_entry() {
    let mut session = Session::start(&[]);
    let file = session
        .open("a.fut", "def f [n] (xs: [n]f64) =\n  let next = xs[1:]\n  in map2 (-) next xs");
    let error = &session.errors(&file, 1)[0];
    assert_eq!(error["relatedInformation"][0]["location"]["uri"], file.uri);
    let page = read(&error["codeDescription"]["href"]);
    assert!(
        page.starts_with(&format!("# {}\n", error["code"].as_str().unwrap()))
            && page.contains("```"),
        "{page}"
    );
}

#[test]
fn a_quick_fix_mends_a_misspelt_name() {
    let mut session = Session::start(&[]);
    let file = session.open("a.fut", "def length_of (values: []i32) = length valeus");
    let fix = &session.code_actions(&file, file.cursor("valeus"))[0];
    assert_eq!(fix["kind"], "quickfix");
    assert_eq!(
        fix["edit"]["changes"][&file.uri],
        json!([{ "range": file.range("valeus"), "newText": "values" }])
    );
}

#[test]
fn completion_finds_a_glyph_by_its_english_name() {
    let mut session = Session::start(&[]);
    let file = session.open_uri("untitled:Untitled-1".into(), "apple", "λm. transp m");
    let items = session.ask("completion", &file, " m");
    let item = items.as_array().unwrap().iter().find(|item| item["label"] == "transpose").unwrap();
    assert_eq!(item["textEdit"], json!({ "range": file.range("transp"), "newText": "⍉" }));
}

#[test]
fn a_document_in_another_language_is_left_alone() {
    let mut session = Session::start(&[]);
    let mut file = session.open("notes.txt", "def a = 1");
    session.edit(&mut file, "1", "2");
    assert_eq!(session.ask("hover", &file, "a ="), Value::Null);
}
