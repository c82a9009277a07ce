//! Which files the server looks at, and how it takes its settings.

use super::*;

fn files_of(changes: &Value) -> Vec<&str> {
    let uris = changes.as_object().unwrap().keys();
    let mut names: Vec<_> = uris.map(|uri| uri.rsplit('/').next().unwrap()).collect();
    names.sort_unstable();
    names
}

#[test]
fn rename_reaches_unopened_files_as_they_are_now() {
    let mut session = capable(&[("library.fut", LIBRARY), ("main.fut", IMPORTER)]);
    let library = session.open("library.fut", LIBRARY);
    assert_eq!(
        files_of(&rename(&mut session, &library, "scale", "twice")),
        ["library.fut", "main.fut"]
    );

    // No editor counts the mark.
    session.project.write("main.fut", "\u{feff}import \"library\" def y = scale 1");
    let changes = rename(&mut session, &library, "scale", "twice");
    assert_eq!(
        changes[session.uri("main.fut")][0]["range"]["start"],
        json!({ "line": 0, "character": 25 })
    );
}

#[test]
fn roots_come_and_go() {
    let importer = "import \"../one/library\"\ndef y = scale 1";
    let project = Project::new(&[("one/library.fut", LIBRARY), ("two/user.fut", importer)]);
    let session = Session::spawn(project, Stdio::inherit());
    let [one, two] = ["one", "two"].map(|name| json!([{ "uri": session.uri(name), "name": name }]));
    let mut session = session.initialize(json!({ "capabilities": {}, "workspaceFolders": one }));
    let library = session.open("one/library.fut", LIBRARY);
    for (added, removed, count) in
        [(&json!([]), &json!([]), 1), (&two, &json!([]), 2), (&json!([]), &two, 1)]
    {
        let event = json!({ "event": { "added": added, "removed": removed } });
        session.notify("workspace/didChangeWorkspaceFolders", event);
        assert_eq!(files_of(&rename(&mut session, &library, "scale", "twice")).len(), count);
    }
}

#[test]
fn a_file_outside_any_root_is_searched_with_its_neighbours() {
    let mut session = Session::start(&[("library.fut", LIBRARY), ("main.fut", IMPORTER)]);
    let library = session.open("library.fut", LIBRARY);
    assert_eq!(
        files_of(&rename(&mut session, &library, "scale", "twice")),
        ["library.fut", "main.fut"]
    );
}

#[test]
fn untitled_buffers_work_in_every_language() {
    let mut session = capable(&[]);
    for (language, text) in [
        ("futhark", "def f (side: i32) = side + sied"),
        ("apple", "λside. side + sied"),
        ("heh", "λside. side + sied"),
    ] {
        // An editor gives a buffer another language by closing and opening it.
        let file = session.open_uri("untitled:Untitled-1".into(), language, text);
        assert_eq!(session.errors(&file, 1)[0]["range"], file.range("sied"));
        let changes = rename(&mut session, &file, "side", "edge");
        assert_eq!(file.edited(&changes[&file.uri]), text.replace("side", "edge"));
        session.close(file);
        session.errors_at("untitled:Untitled-1", Value::Null, 0);
    }
}

#[test]
fn renaming_a_file_mends_its_importers() {
    let mut session = capable(&[("library.fut", LIBRARY), ("main.fut", IMPORTER)]);
    let moved =
        json!({ "oldUri": session.uri("library.fut"), "newUri": session.uri("lib/tools.fut") });
    let edit = session.request("workspace/willRenameFiles", json!({ "files": [moved] }));
    assert_eq!(each(&edit["changes"][session.uri("main.fut")], "/newText"), json!(["lib/tools"]));
}

#[test]
fn moving_a_file_mends_the_paths_of_data() {
    let text = "-- ==\n-- input @ data/a.in output @a.out\n-- script input { $loaddata \"data/a.in\" }\n\n\
        -- >>> main @data/t.csv.x\nentry main (xs: []f64) = xs";
    let mut session =
        capable(&[("m.fut", text), ("data/a.in", ""), ("a.out", ""), ("data/t.csv", "")]);
    let file = session.open("m.fut", text);
    let mut mended = |from: &str, to: &str| {
        let moved = json!({ "oldUri": session.uri(from), "newUri": session.uri(to) });
        let edit = session.request("workspace/willRenameFiles", json!({ "files": [moved] }));
        file.edited(&edit["changes"][&file.uri])
    };
    assert_eq!(
        mended("m.fut", "data/m.fut"),
        text.replace("data/", "").replace("@a.out", "@../a.out")
    );
    assert_eq!(mended("data", "sets"), text.replace("data/", "sets/"));
    assert_eq!(mended("data/t.csv", "my t.csv"), text.replace("data/t.csv", "\"my t.csv\""));
}

#[test]
fn edits_carry_versions_for_a_client_that_checks_them() {
    let capabilities = json!({ "workspace": { "workspaceEdit": { "documentChanges": true } } });
    let mut session =
        Session::with_params(&[("library.fut", LIBRARY)], json!({ "capabilities": capabilities }));
    let file = session.open("main.fut", IMPORTER);
    let edit =
        session.request("textDocument/rename", at(&file, "scale", json!({ "newName": "twice" })));
    assert_eq!(each(&edit["documentChanges"], "/textDocument/version"), json!([1, null]));
}

#[test]
fn settings_are_asked_for_and_hints_refreshed() {
    let workspace = json!({ "configuration": true, "inlayHint": { "refreshSupport": true } });
    let options = json!({ "inlayHints": { "bindings": false } });
    let params =
        json!({ "capabilities": { "workspace": workspace }, "initializationOptions": options });
    let mut session = Session::with_params(&[], params);
    let asked = session.answer("workspace/configuration", json!([null]));
    assert_eq!(asked["items"][0]["section"], "skald");
    let file = session.open("a.fut", "def a: i32 = let b = 1i32 in b");
    assert_eq!(session.request("textDocument/inlayHint", whole(&file)), json!([]));

    session.notify("workspace/didChangeConfiguration", json!({ "settings": null }));
    session.answer("workspace/configuration", json!([{ "inlayHints": { "bindings": true } }]));
    session.answer("workspace/inlayHint/refresh", Value::Null);
    assert_eq!(session.request("textDocument/inlayHint", whole(&file))[0]["label"], ": i32");
}

#[test]
fn an_edit_refreshes_the_hints_of_an_importer() {
    let capabilities = json!({ "workspace": { "inlayHint": { "refreshSupport": true } } });
    let mut session = Session::with_params(&[], json!({ "capabilities": capabilities }));
    let mut library = session.open("library.fut", LIBRARY);
    session.open("main.fut", IMPORTER);
    session.answer("workspace/inlayHint/refresh", Value::Null);
    session.edit(&mut library, "2 * x", "x > 2");
    session.answer("workspace/inlayHint/refresh", Value::Null);
}

#[test]
fn a_setting_that_makes_no_sense_is_named() {
    let params = json!({ "capabilities": {}, "initializationOptions": { "timeLimit": "long" } });
    let warning =
        Session::with_params(&[], params).receive(|it| it["method"] == "window/showMessage");
    let expected = "the setting `skald.timeLimit` should be a positive number, but is \"long\"";
    assert_eq!(warning["params"]["message"], expected);
}

#[test]
fn a_message_that_quotes_a_setting_holds_no_link() {
    let options = json!({ "timeLimit": "[x](command:quit)" });
    let params = json!({ "capabilities": {}, "initializationOptions": options });
    let warning =
        Session::with_params(&[], params).receive(|it| it["method"] == "window/showMessage");
    assert!(warning["params"]["message"].as_str().unwrap().ends_with("\"[x] (command:quit)\""));
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::symlink;

    use super::*;

    /// `app/library.fut` is a link to `shared/real.fut`, and `app/again` to `app` itself.
    fn start() -> (Session, Document) {
        let mut session = capable(&[("shared/real.fut", LIBRARY), ("app/main.fut", IMPORTER)]);
        symlink("../shared/real.fut", session.project.path("app/library.fut")).unwrap();
        symlink(".", session.project.path("app/again")).unwrap();
        let real = session.open("shared/real.fut", LIBRARY);
        (session, real)
    }

    #[test]
    fn an_importer_follows_unsaved_text_through_a_link() {
        let (mut session, mut real) = start();
        let importer = session.open("app/main.fut", IMPORTER);
        session.errors(&importer, 0);
        session.edit(&mut real, "f64", "i32");
        session.errors(&importer, 1);
        session.close(real);
        session.errors(&importer, 0);
    }

    #[test]
    fn rename_crosses_a_link_and_edits_each_file_once() {
        let (mut session, real) = start();
        let changes = rename(&mut session, &real, "scale", "twice");
        assert_eq!(files_of(&changes), ["main.fut", "real.fut"]);
        assert_eq!(real.edited(&changes[&real.uri]), LIBRARY.replace("scale", "twice"));
    }
}
