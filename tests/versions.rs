//! Projects for Futhark 0.25, on the command line and in an editor.

use serde_json::json;

use crate::project::Project;
use crate::session::Session;

const OLDER: (&str, &str) = ("skald.toml", "futhark = \"0.25\"");
const PACKAGE: &str = "lib/github.com/you/box/box.fut";
const BOX: &str = "def map [n] (f: i32 -> i32) (b: {items: [n]i32}) = {items = map f b.items}";
const USER: &str =
    "import \"lib/github.com/you/box/box\"\ndef main = (map (+ 1) {items = [1]}).items";

#[test]
fn an_old_package_says_what_has_changed_and_runs_once_the_version_is_set() {
    let project = Project::new(&[(PACKAGE, BOX), ("a.fut", USER)]);
    let refused = project.run(&["check", "a.fut"]);
    refused.assert_fails(1, "`map` now calls itself");
    refused.assert_fails(1, "`futhark = \"0.25\"`");
    assert!(!refused.stderr.contains("fix:") && refused.stderr.matches("error[").count() == 1);
    project.write(OLDER.0, OLDER.1);
    assert_eq!(project.run(&["run", "a.fut"]).printed().trim(), "[2i32]");
    let twice = "let two x = [x, x] in (two (main[0]), two (1 / 2), two 0.5)";
    assert_eq!(
        project.run(&["eval", "-f", "a.fut", twice]).printed().trim(),
        "([2, 2], [0, 0], [0.5, 0.5])"
    );
}

#[test]
fn an_import_that_checks_but_now_calls_itself_is_shown() {
    let old = "def reverse [n] (xs: [n]i32) : [n]i32 = reverse xs";
    let outcome =
        Project::new(&[("old.fut", old), ("a.fut", "import \"old\"")]).run(&["check", "a.fut"]);
    assert!(outcome.status == 0 && outcome.stderr.contains("`reverse` now calls itself"));
}

#[test]
fn an_editor_sets_the_version_and_its_workers_follow() {
    let mut session = Session::start(&[(PACKAGE, BOX), ("skald.toml", "tolerance = 1e-9\r\n")]);
    let (package, user) = (session.open(PACKAGE, BOX), session.open("a.fut", USER));
    let evaluate = |session: &mut Session| {
        let argument = json!({ "uri": user.uri, "range": user.cursor("main") });
        session.request(
            "workspace/executeCommand",
            json!({ "command": "skald.evaluate", "arguments": [argument] }),
        )
    };
    let error = session.errors(&package, 1).remove(0);
    assert_eq!(evaluate(&mut session)["status"], "error");
    let actions = session.code_actions(&package, error["range"].clone());
    let action =
        actions.iter().find(|it| it["title"] == "Select Futhark 0.25 in skald.toml").unwrap();
    session.request("workspace/executeCommand", action["command"].clone());
    let written = std::fs::read_to_string(session.project.path("skald.toml")).unwrap();
    assert_eq!(written, "futhark = \"0.25\"\r\ntolerance = 1e-9\r\n");
    session.errors(&package, 0);
    assert_eq!(evaluate(&mut session)["text"], "[2]");

    std::fs::remove_file(session.project.path("skald.toml")).unwrap();
    session.errors(&package, 1);
    session.request("workspace/executeCommand", action["command"].clone());
    session.errors(&package, 0);
}

#[test]
fn what_the_lax_rules_let_through_is_checked_as_it_runs() {
    let text = "\
module list : {type~ t val make : i64 -> t val add : t -> t -> t val sum : t -> i64} = {
  type~ t = []i64
  def make = iota
  def add (a: t) (b: t) : t = a ++ b
  def sum (a: t) = i64.sum a
}
module task : {type^ t val make : i64 -> t val run : t -> i64} = {
  type^ t = () -> i64
  def make (n: i64) = \\() -> n
  def run (f: t) = f ()
}
def shrunk (xs: []i64) = let total = reduce (+) 0 in loop xs while total xs > 3 do tail xs
def outgrown xs = loop ys = [1i64] for _i < 2 do ys ++ [i64.sum (map2 (+) ys xs)]";
    let project = Project::new(&[OLDER, ("a.fut", text)]);
    let eval = |expression| project.run(&["eval", "-f", "a.fut", expression]);
    assert_eq!(eval("map list.sum (map list.make [3, 3])").printed().trim(), "[3, 3]");
    assert_eq!(eval("shrunk [4, 2, 1]").printed().trim(), "[2, 1]");
    for (expression, message) in [
        ("map list.sum (map list.make [3, 900])", "shape [900]"),
        ("list.sum (reduce list.add (list.make 2) (map list.make [2]))", "shape [4]"),
        ("outgrown [1]", "out of bounds"),
        ("task.run (if opaque true then task.make 1 else task.make 2)", "holds a function"),
    ] {
        eval(expression).assert_fails(1, message);
    }
}
