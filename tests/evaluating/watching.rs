//! Pins and `>>>` comments, which run again in the background when what they depend on changes.

use super::*;

const WATCHED: &str = "\
def base = 2i32
def other = 5i32
-- >>> base * 10
-- >>> other + 1
def triple (x: i32) = x * base + 3
";

pub fn watching(settings: Value) -> Session {
    let capabilities =
        json!({ "experimental": { "skaldWatches": true }, "workspace": { "applyEdit": true } });
    start_with(settings, capabilities)
}

/// Waits until the document's watches have these results, and gives them.
#[track_caller]
pub fn settled(session: &mut Session, file: &Document, summaries: &[&str]) -> Value {
    loop {
        let params = session.receive(|it| it["method"] == "skald/watches")["params"].take();
        let watches = params["watches"].as_array().unwrap();
        let shown = watches
            .iter()
            .map(|it| it["answer"]["summary"].as_str().filter(|_| it["running"] == false));
        if params["version"] == file.version && shown.eq(summaries.iter().copied().map(Some)) {
            return params["watches"].clone();
        }
        eprintln!("waiting for {summaries:?}, and passing over {params}");
    }
}

#[test]
fn a_comment_runs_again_only_when_what_it_depends_on_changes() {
    let mut session = watching(json!({}));
    let mut file = session.open("a.fut", WATCHED);
    settled(&mut session, &file, &["20", "6"]);
    // The first is checked before the second, so once that has run, its count is final.
    session.edit(&mut file, "def base", "-- A remark.\ndef unrelated = 1\ndef  base");
    session.edit(&mut file, "5i32", "6i32");
    assert_eq!(each(&settled(&mut session, &file, &["20", "7"]), "runs"), json!([1, 2]));
    session.edit(&mut file, "def triple", "def base = 3i32\ndef triple");
    let watches = settled(&mut session, &file, &["30", "7"]);
    assert_eq!(watches[0]["range"], file.range("-- >>> base * 10"));
    session.edit(&mut file, "other + 1", "other + 2");
    assert_eq!(each(&settled(&mut session, &file, &["30", "8"]), "runs"), json!([2, 3]));
}

#[test]
fn a_pin_follows_its_code_its_imports_and_its_data() {
    let mut session = watching(json!({}));
    session.project.write("library.fut", "def k = 1i32");
    session.project.write("x.in", "10");
    let mut file = session.open("a.fut", "import \"library\"\ndef f (x: i32) = 2 * (x + k)");
    let bindings = json!({ "x": { "file": "x.in" } });
    let pin = json!({ "uri": file.uri, "range": file.range("x + k"), "bindings": bindings });
    let id = command(&mut session, "watch", pin)["id"].clone();
    settled(&mut session, &file, &["11"]);
    session.edit(&mut file, "2 *", "\n  300 *");
    session.edit(&mut file, "+", "-");
    assert_eq!(settled(&mut session, &file, &["9"])[0]["range"], file.range("x - k"));
    session.open("library.fut", "def k = 4i32");
    settled(&mut session, &file, &["6"]);
    session.project.write("x.in", "20");
    let handle = settled(&mut session, &file, &["16"])[0]["answer"]["handle"].clone();
    assert_eq!(command(&mut session, "describe", json!({ "handle": handle }))["summary"], "16");
    command(&mut session, "unwatch", json!({ "id": id }));
    settled(&mut session, &file, &[]);
}

#[cfg(unix)]
#[test]
fn the_database_is_renewed_after_many_edits_and_nothing_is_lost() {
    let project = crate::project::Project::new(&[("real.fut", "def k = true")]);
    std::os::unix::fs::symlink("real.fut", project.path("link.fut")).unwrap();
    let capabilities = json!({ "experimental": { "skaldWatches": true } });
    let mut session =
        Session::spawn_with(project, std::process::Stdio::piped(), &["--log", "info"])
            .initialize(json!({ "capabilities": capabilities }));
    let mut library = session.open("real.fut", "def k = 1i32");
    let mut file = session.open("a.fut", "import \"link\"\n-- >>> k\ndef name0 = 2 * (k + 10)");
    command(&mut session, "watch", json!({ "uri": file.uri, "range": file.range("k + 10") }));
    for count in 0..1000 {
        session.edit(&mut file, &format!("name{count}"), &format!("name{}", count + 1));
    }
    session.await_log("renewed the database");
    assert!(session.hover(&file, "name1000").contains("i32"));
    session.edit(&mut library, "1i32", "4i32");
    session.edit(&mut file, "2 *", "30 *");
    let watches = settled(&mut session, &file, &["14", "4"]);
    assert_eq!(watches[0]["range"], file.range("k + 10"));
    session.edit(&mut file, "30", "true");
    session.errors(&file, 1);
}

#[test]
fn background_work_has_a_short_limit_of_its_own() {
    let mut session = watching(json!({ "backgroundTimeLimit": 1 }));
    let file = session.open("a.fut", "-- >>> loop x = 1u64 while x != 0 do x * 3\n-- >>> 1 + 1");
    let stopped = "stopped at the time limit of 1s, which `skald.backgroundTimeLimit` sets";
    settled(&mut session, &file, &[stopped, "2"]);
}

#[test]
fn nothing_runs_unasked_until_the_workspace_is_trusted() {
    let mut session = watching(json!({ "trusted": false }));
    let mut file = session.open("a.fut", WATCHED);
    let pin = json!({ "uri": file.uri, "range": file.cursor("base") });
    assert_error(&command(&mut session, "watch", pin.clone()), "trusted");
    assert_eq!(evaluate(&mut session, &file, "base", json!({}))["value"], 2);
    for claim in [json!(true), json!(null)] {
        let settings = json!({ "settings": { "skald": { "trusted": claim } } });
        session.notify("workspace/didChangeConfiguration", settings);
        assert_error(&command(&mut session, "watch", pin.clone()), "trusted");
    }
    // Had the comments run before, they would now run a second time.
    std::thread::sleep(std::time::Duration::from_millis(400));
    session.edit(&mut file, "2i32", "3i32");
    session.notify("skald/trust", json!({ "trusted": true }));
    assert_eq!(each(&settled(&mut session, &file, &["30", "6"]), "runs"), json!([1, 1]));
}

#[test]
fn a_lens_shows_the_result_and_writes_it_below_the_comment() {
    let abilities =
        json!({ "workspace": { "applyEdit": true, "codeLens": { "refreshSupport": true } } });
    let mut session = start_with(json!({}), abilities);
    let file = session
        .open("a.fut", "-- >>> iota 3\r\n-- ⇒ stale\r\n-- ⇒ lines\r\n-- Prose.\r\ndef a = 1");
    let lens = loop {
        session.answer("workspace/codeLens/refresh", Value::Null);
        let lenses = session
            .request("textDocument/codeLens", json!({ "textDocument": { "uri": file.uri } }));
        if lenses[1]["command"]["title"].as_str().unwrap().starts_with("[0, 1, 2] : [3]i64") {
            break lenses[1]["command"].clone();
        }
    };
    let id = session.send_request("workspace/executeCommand", lens);
    let request = session.answer("workspace/applyEdit", json!({ "applied": true }));
    let edit = json!([{ "range": file.range("\r\n-- ⇒ stale\r\n-- ⇒ lines"), "newText": "\r\n-- ⇒ [0, 1, 2]" }]);
    assert_eq!(request["edit"]["changes"][&file.uri], edit);
    assert_eq!(session.response(id)["result"]["status"], "ok");
}

#[test]
fn a_comment_in_a_module_sees_its_members() {
    let mut session = watching(json!({}));
    let text = "module m = {\n  local def k = 2i32\n  -- >>> f 3\n  def f x = k * x\n}\n\
                module p (R: real) = {\n  -- >>> half (R.i64 3)\n  def half x = R.(x / i64 2)\n}";
    let file = session.open("a.fut", text);
    settled(&mut session, &file, &["6", "1.5"]);
    assert_eq!(evaluate(&mut session, &file, "half x", json!({}))["value"], 1.5);
}
