//! Folders, packages and `skald.toml`, on the command line and in an editor.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::project::Project;
use crate::session::Session;

const MANIFEST: &str =
    "package github.com/me/own\r\n\r\nrequire {\r\n  github.com/you/dep 1.0.0 #abc\r\n}\r\n";
const OWN: &str = "lib/github.com/me/own/own.fut";
const FETCHED: &str = "lib/github.com/you/dep/dep.fut";
const UNTIDY: &str = "def  one = let unused = 1i32 in 1i32";

fn with_package() -> Project {
    Project::new(&[
        ("futhark.pkg", MANIFEST),
        (OWN, "import \"../../you/dep/dep\"\ndef  two = one + one"),
        (FETCHED, UNTIDY),
        ("lib/github.com/you/dep/broken.fut", "def x = ("),
        ("lib/maths/half.fut", "def  half = 0.5f64"),
        (".hidden/broken.fut", "def x = ("),
    ])
}

fn text(project: &Project, name: &str) -> String {
    std::fs::read_to_string(project.path(name)).unwrap()
}

#[test]
fn a_folder_stands_for_the_project_s_own_files() {
    let project = with_package();
    assert_eq!(project.run(&["check", "--deny-warnings", "--json", "."]).printed(), "");
    assert_eq!(project.run(&["test", "lib"]).printed(), "2 passed, 0 failed, 0 skipped");
    project.run(&["fmt", "--check", "."]).assert_fails(1, "own.fut is not formatted");
    project.run(&["fmt", "."]).printed();
    assert_eq!(text(&project, "lib/maths/half.fut"), "def half = 0.5f64\n");
    assert!(text(&project, OWN).contains("def two") && text(&project, FETCHED) == UNTIDY);
    project.run(&["check", "lib/github.com/you/dep"]).assert_fails(1, "broken.fut");

    project.write(FETCHED, "def one: i32 = true");
    project.run(&["check", "."]).assert_fails(1, "dep.fut");
}

#[test]
fn a_warning_fails_a_check_only_when_denied() {
    let project = Project::new(&[("src/a.fut", UNTIDY), ("src/b.heh", "1"), ("empty/a.txt", "")]);
    project.run(&["check", "src"]).printed();
    project.run(&["check", "--deny-warnings", "src"]).assert_fails(1, "1 warning");
    project.run(&["check", "--deny-warnings", "--lang", "heh", "src"]).printed();
    project.run(&["check", "empty"]).assert_fails(2, "no source file to check in empty");
}

#[test]
fn a_missing_package_says_how_to_fetch_it() {
    let project = Project::new(&[
        ("futhark.pkg", MANIFEST),
        ("src/named.fut", "import \"../lib/github.com/you/dep/dep\""),
        ("other.fut", "import \"lib/github.com/they/new/inner/new\""),
    ]);
    let named = "requires `github.com/you/dep`, which hasn't been fetched: run `futhark pkg sync`";
    project.run(&["check", "src"]).assert_fails(1, named);
    project.run(&["check", "other.fut"]).assert_fails(1, "`futhark pkg add github.com/they/new`");
    project.write("lib/github.com/you/dep/deps.fut", "");
    assert!(!project.run(&["check", "src"]).stderr.contains("futhark pkg"));
}

#[test]
fn a_fault_in_the_settings_is_located_and_stops_every_command() {
    let project = Project::new(&[("p/a.fut", "def main = 1i32"), ("p/b.fut", "")]);
    project.write("skald.toml", "\u{feff}futhark = \"0.27\"\r\ntolerence = 1e-9\r\n");
    let outcome = project.run(&["check", "--json", "p"]);
    let fault: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!((outcome.status, &fault["line"], &fault["column"]), (1, &json!(2), &json!(1)));
    project.run(&["eval", "-f", "p/a.fut", "main"]).assert_fails(1, "no setting `tolerence`");
    assert!(project.run(&["test", "p"]).stdout.contains("skald.toml:2:1"));
    project.write("skald.toml", b"\xff\xfef\0");
    project.run(&["run", "p/a.fut"]).assert_fails(1, "not UTF-8");
}

#[test]
fn an_editor_shows_the_errors_of_files_that_are_not_open() {
    let project = with_package();
    project.write("user.fut", "import \"lib/maths/half\"\ndef whole = half + 0.5f64");
    let session = Session::spawn(project, Stdio::inherit());
    let params = json!({ "capabilities": {}, "rootUri": session.uri("") });
    let mut session = session.initialize(params);
    let [user, new, settings] = ["user.fut", "new.heh", "skald.toml"].map(|it| session.uri(it));

    let mut half = session.open("lib/maths/half.fut", "def half = 0.5f64");
    session.edit(&mut half, "f64", "f32");
    session.errors_at(&user, Value::Null, 1);
    session.close(half);
    session.errors_at(&user, Value::Null, 0);

    session.project.write("new.heh", "(");
    session.project.write("skald.toml", "tolerance = true");
    session.errors_at(&new, Value::Null, 1);
    session.errors_at(&settings, Value::Null, 1);
    std::fs::remove_file(session.project.path("new.heh")).unwrap();
    session.errors_at(&new, Value::Null, 0);
    assert!(session.unread().all(|it| !it.to_string().contains("broken.fut")));
}
