//! Files as people have them.

use super::*;

/// In each language: an ending, and a program whose one fault is `sied`.
const FAULTY: [(&str, &str); 3] = [
    ("fut", "-- 𝜋 שלום\ndef f (side: i32) =\n  side + sied\n"),
    ("🍎", "-- 𝜋 שלום\nλside.\n  side + sied\n"),
    ("heh", "; 𝜋 שלום\nλside.\n  side + sied\n"),
];

#[test]
fn however_a_file_is_saved_it_gives_the_same_answers() {
    let mut session = capable(&[]);
    for (ending, text) in FAULTY {
        let saved = [
            text.replace('\n', "\r\n"),
            text.replace("  ", "\t"),
            text.trim_end().into(),
            format!("\u{feff}{text}"),
        ];
        for (number, text) in saved.iter().enumerate() {
            let file = session.open(&format!("a folder/计算 #{number}%.{ending}"), text);
            assert_eq!(session.errors(&file, 1)[0]["range"], file.range("sied"), "{text:?}");
            let changes = rename(&mut session, &file, "side", "edge");
            assert_eq!(file.edited(&changes[&file.uri]), text.replace("side", "edge"));
            session.close(file);
        }
    }
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    let mut session = capable(&[]);
    let file = session.open("a.fut", "-- One.\rdef a = sied\r");
    assert_eq!(session.errors(&file, 1)[0]["range"]["start"], json!({ "line": 1, "character": 8 }));
}

#[test]
fn a_fix_writes_the_line_ends_of_its_file() {
    let mut session = capable(&[("library.fut", LIBRARY)]);
    let file = session.open("a.fut", "def y = scale 1\r\n");
    let fix = &session.code_actions(&file, file.cursor("scale"))[0];
    let mended = file.edited(&fix["edit"]["changes"][&file.uri]);
    assert_eq!(mended, "import \"library\"\r\ndef y = scale 1\r\n");
}

fn await_codes(session: &mut Session, file: &Document, codes: Value) {
    session.receive(|it| {
        it["params"]["uri"] == file.uri && each(&it["params"]["diagnostics"], "/code") == codes
    });
}

#[test]
fn a_byte_order_mark_in_the_text_is_edited_away() {
    let text = format!("\u{feff}{LIBRARY}");
    let mut session = capable(&[("a.fut", &text)]);
    let mut file = session.open("a.fut", &text);
    await_codes(&mut session, &file, json!(["byte-order-mark"]));
    let fix = &session.code_actions(&file, file.span(0..0))[0];
    assert_eq!(file.edited(&fix["edit"]["changes"][&file.uri]), LIBRARY);
    session.edit(&mut file, "\u{feff}", "");
    await_codes(&mut session, &file, json!([]));
}

#[test]
fn a_byte_order_mark_that_the_editor_hides_is_removed_from_the_disk() {
    let mut session = capable(&[("a.fut", &format!("\u{feff}{LIBRARY}"))]);
    let mut file = session.open("a.fut", LIBRARY);
    await_codes(&mut session, &file, json!(["byte-order-mark"]));
    let command = session.code_actions(&file, file.span(0..0))[0]["command"].take();

    session.edit(&mut file, "2", "3");
    let id = session.send_request("workspace/executeCommand", command.clone());
    assert!(session.response(id)["error"]["message"].as_str().unwrap().ends_with("save it first"));

    session.edit(&mut file, "3", "2");
    session.request("workspace/executeCommand", command);
    await_codes(&mut session, &file, json!([]));
    assert_eq!(read(&json!(file.uri)), LIBRARY);
}

#[test]
fn an_import_that_is_missing_circular_or_not_text_is_a_located_error() {
    let text = "import \"absent\"\nimport \"circle\"\nimport \"latin\"\n";
    let mut session = capable(&[("circle.fut", "import \"main\"")]);
    session.project.write("latin.fut", b"-- caf\xe9\n");
    let file = session.open("main.fut", text);
    let errors = json!(session.errors(&file, 3));
    assert_eq!(each(&errors, "/range/start/line"), json!([0, 1, 2]));
    assert_eq!(errors[1]["code"], "import-cycle");
    let message = errors[2]["message"].as_str().unwrap();
    assert!(message.contains("latin.fut") && message.contains("UTF-8"), "{message}");
}

#[test]
fn a_change_may_be_the_whole_text() {
    let mut session = capable(&[]);
    let mut file = session.open("a.fut", "def a = 1i32\ndef b = a");
    (file.text, file.version) = ("def aa = 1i32\ndef b = a".into(), 2);
    let identifier = json!({ "uri": file.uri, "version": 2 });
    let params = json!({ "textDocument": identifier, "contentChanges": [{ "text": file.text }] });
    session.notify("textDocument/didChange", params);
    assert_eq!(session.errors(&file, 1)[0]["range"]["start"], json!({ "line": 1, "character": 8 }));
}
