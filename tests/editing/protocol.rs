//! The protocol's edges: bad messages, plain clients, and every way for a session to end.

use std::io::read_to_string;

use super::*;

#[test]
fn a_bad_message_gets_an_error_and_the_session_goes_on() {
    let mut session = Session::spawn(Project::new(&[]), Stdio::null());
    let early = session.send_request("workspace/symbol", json!({ "query": "" }));
    assert_eq!(session.response(early)["error"]["code"], -32002);
    let mut session = session.initialize(json!({ "capabilities": {} }));

    for (method, code) in
        [("no/such", -32601), ("$/noSuch", -32601), ("textDocument/hover", -32602)]
    {
        session.notify(method, json!({}));
        let id = session.send_request(method, json!({}));
        assert_eq!(session.response(id)["error"]["code"], code, "{method}");
    }
    for (body, code) in [("{\"jsonrpc\":", -32700), ("", -32700), ("[]", -32600)] {
        session.send_body(body);
        assert_eq!(session.receive(|it| it.get("error").is_some())["error"]["code"], code);
    }
    session.send_body(r#"{"jsonrpc": "2.0", "id": 99, "result": null}"#);
    let stranger = json!({ "uri": session.uri("unopened.fut"), "version": 2 });
    let change = json!({ "textDocument": stranger, "contentChanges": [{ "text": "" }] });
    session.notify("textDocument/didChange", change.clone());
    session.notify("textDocument/didClose", change);

    let file = session.open("a.fut", LIBRARY);
    assert!(session.hover(&file, "scale").contains("f64"));
}

#[test]
fn capabilities_that_we_have_never_heard_of_are_passed_over() {
    let capabilities = json!({
        "general": { "positionEncodings": ["utf-7", "utf-8"] },
        "textDocument": {
            "foldingRange": { "foldingRangeKind": { "valueSet": ["comment", "cell"] } },
            "hover": { "contentFormat": ["asciidoc", "markdown"] },
        },
        "workspace": { "workspaceEdit": { "resourceOperations": ["copy"] } },
    });
    let mut session =
        Session::with_params(&[], json!({ "capabilities": capabilities, "trace": "compact" }));
    assert_eq!(session.capabilities["positionEncoding"], "utf-8");
    let file = session.open("a.fut", LIBRARY);
    assert!(session.hover(&file, "scale").starts_with("```"));
}

/// VS Code writes `file:///c%3A/`, and others `file:///C:/`.
#[cfg(windows)]
#[test]
fn a_drive_is_the_same_however_it_is_spelt() {
    let mut session = capable(&[]);
    let (scheme, uri) = ("file:///", session.uri("library.fut"));
    let (drive, rest) = uri.strip_prefix(scheme).unwrap().split_once(':').unwrap();
    let respelt = format!("{scheme}{}%3A{rest}", drive.to_lowercase());
    let library = session.open_uri(respelt, "futhark", LIBRARY);
    let file = session.open("main.fut", IMPORTER);
    session.errors(&file, 0);
    assert_eq!(session.ask("definition", &file, "scale")["uri"], library.uri);
}

#[test]
fn half_of_a_surrogate_pair_keeps_later_edits_in_step() {
    let mut session = Session::start(&[]);
    let mut file = session.open("a.fut", "def a = (\"𝜋\", 1i32)");
    // The first edit cuts the pair, and the second adds a lone half.
    for (start, end, text) in [(11, 12, ""), (10, 10, r"\ud835x"), (16, 20, "true")] {
        let [start, end] = [start, end].map(|it| json!({ "line": 0, "character": it }));
        let change = json!({ "range": { "start": start, "end": end }, "text": "TEXT" });
        let document = json!({ "uri": file.uri, "version": 2 });
        let params = json!({ "textDocument": document, "contentChanges": [change] });
        let call =
            json!({ "jsonrpc": "2.0", "method": "textDocument/didChange", "params": params });
        session.send_body(&call.to_string().replace("TEXT", text));
    }
    file.text = "def a".into();
    let hover = session.hover(&file, "a");
    assert!(hover.contains("([7]u8, bool)"), "{hover}");
}

#[test]
fn a_client_gets_nothing_that_it_did_not_announce() {
    let capabilities = json!({ "textDocument": { "codeAction": {} } });
    let mut session = Session::with_params(&[], json!({ "capabilities": capabilities }));
    assert_eq!(session.capabilities["renameProvider"], true);
    let text = "module m = {def inner = 1i32}\ndef f (a: [2]i32) (b: [3]i32) = map2 (+) a b";
    let file = session.open("a.fut", text);

    let error = &session.errors(&file, 1)[0];
    assert_eq!([&error["relatedInformation"], &error["codeDescription"]], [&Value::Null; 2]);
    assert_eq!(session.ask("hover", &file, "map2")["contents"]["kind"], "plaintext");
    assert!(session.ask("completion", &file, "2 (+)")[0]["documentation"].is_string());
    let help = session.ask("signatureHelp", &file, "a b");
    assert!(help["signatures"][0]["parameters"][0]["label"].is_string(), "{help}");
    let symbols = session.request("textDocument/documentSymbol", about(&file, json!({})));
    assert_eq!(each(&symbols, "/containerName"), json!([null, "m", null]));
    let actions = session.code_actions(&file, file.cursor("inner"));
    assert!(!actions.is_empty() && actions.iter().all(|it| it["command"].is_string()));

    session.notify("workspace/didChangeConfiguration", json!({ "settings": { "timeLimit": 1 } }));
    session.request("shutdown", Value::Null);
    assert!(session.unread().all(|it| it.get("id").is_none()), "the server made a request");
}

#[test]
fn exit_tells_by_its_status_whether_shutdown_came_first() {
    for (shut_down, status) in [(true, 0), (false, 1)] {
        let mut session = Session::start(&[]);
        if shut_down {
            session.request("shutdown", Value::Null);
            let late = session.send_request("workspace/symbol", json!({ "query": "" }));
            assert_eq!(session.response(late)["error"]["code"], -32600);
        }
        session.notify("exit", Value::Null);
        let _still_open = session.server.stdin.take();
        assert_eq!(session.server.wait().unwrap().code(), Some(status));
    }
}

/// Ends a session in mid-evaluation. Workers share the log, so that closes when the last has gone.
fn assert_all_end(editor: Option<u32>, end: impl FnOnce(&mut Session)) {
    let session = Session::spawn(Project::new(&[]), Stdio::piped());
    let mut session = session.initialize(json!({ "capabilities": {}, "processId": editor }));
    let file = session.open("a.fut", "def forever = loop x = 1u64 while x != 0 do x * 3");
    let argument = json!({ "uri": file.uri, "range": file.cursor("forever"), "timeout": 600 });
    let params =
        json!({ "command": "skald.evaluate", "arguments": [argument], "workDoneToken": 1 });
    session.send_request("workspace/executeCommand", params);
    session.receive(|it| it["method"] == "$/progress");

    end(&mut session);
    let (log, (sender, closed)) =
        (session.server.stderr.take().unwrap(), std::sync::mpsc::channel());
    std::thread::spawn(move || sender.send(read_to_string(log).unwrap()));
    assert_eq!(closed.recv_timeout(crate::session::PATIENCE).unwrap(), "");
}

#[test]
fn server_and_workers_end_on_exit() {
    assert_all_end(None, |session| session.notify("exit", Value::Null));
}

#[test]
fn server_and_workers_end_with_their_input() {
    assert_all_end(None, |session| drop(session.server.stdin.take()));
}

#[test]
fn server_and_workers_end_when_the_editor_dies_and_their_input_stays_open() {
    let editor = Session::start(&[]);
    assert_all_end(Some(editor.server.id()), |_| drop(editor));
}
