//! Results and watches, when the files that they read change.

use super::watching::{settled, watching};
use super::*;

/// Puts a file with the same time of writing in its place, as unpacking an archive does.
fn replace_keeping_time(session: &Session, name: &str, text: &str) {
    let (old, new) = (session.project.path(name), session.project.path("new"));
    session.project.write("new", text);
    let file = std::fs::File::options().write(true).open(&new).unwrap();
    file.set_modified(old.metadata().unwrap().modified().unwrap()).unwrap();
    drop(file);
    std::fs::rename(new, old).unwrap();
}

#[test]
fn a_handle_keeps_its_numbers_when_its_files_change_and_its_worker_goes() {
    let mut session = watching(json!({}));
    session.project.write("k.fut", "def k = 2i32");
    session.project.write("xs.in", "[1, 2, 3]");
    let file =
        session.open("a.fut", &format!("import \"k\"\n{SOURCE}def f (xs: []i32) = map (* k) xs"));
    let bindings = json!({ "xs": { "file": "xs.in" } });
    let first = evaluate(&mut session, &file, "f (xs", bindings.clone());
    assert_eq!(first["value"], json!([2, 4, 6]), "{first}");

    replace_keeping_time(&session, "xs.in", "[7, 8, 9]");
    let outdated = session.receive(|it| it["method"] == "skald/outdated");
    assert!(first["versions"].as_array().unwrap().contains(&outdated["params"]["versions"][0]));
    session.project.write("k.fut", "def k = 3i32");
    assert_eq!(evaluate(&mut session, &file, "f (xs", bindings)["value"], json!([21, 24, 27]));

    // The time limit ends the only worker.
    let endless = params("evaluate", &file, file.cursor("forever"), json!({ "timeout": 0.2 }));
    assert_eq!(execute(&mut session, endless)["status"], "timeout");
    let saved = session.project.path("saved.csv");
    command(
        &mut session,
        "save",
        json!({ "handle": first["handle"], "file": saved, "format": "csv" }),
    );
    assert_eq!(std::fs::read_to_string(saved).unwrap(), "2\n4\n6\n");
}

#[test]
fn a_watch_follows_the_file_that_its_test_block_names() {
    let mut session = watching(json!({}));
    session.project.write("a.in", "[1.0, 2.0]");
    let file = session.open("a.fut", "-- ==\n-- input @ a.in\ndef main (xs: []f64) = f64.sum xs");
    command(&mut session, "watch", json!({ "uri": file.uri, "range": file.range("f64.sum xs") }));
    settled(&mut session, &file, &["3.0"]);
    replace_keeping_time(&session, "a.in", "[1.0, 9.0]");
    settled(&mut session, &file, &["10.0"]);
}

#[test]
fn a_watch_follows_the_file_that_applies_its_module() {
    let mut session = watching(json!({}));
    let module = "module sizes (R: real) = { def f (x: R.t) = R.(x + i64 16777217) }";
    session.project.write("a.fut", module);
    session.project.write("use.fut", "import \"a\" module m = sizes f32");
    let file = session.open("a.fut", module);
    let range = file.range("R.(x + i64 16777217)");
    command(
        &mut session,
        "watch",
        json!({ "uri": file.uri, "range": range, "bindings": { "x": "0" } }),
    );
    let ty = |session: &mut Session, wanted: &str| {
        session.receive(|it| it["params"]["watches"][0]["answer"]["type"] == wanted);
    };
    ty(&mut session, "f32");
    session.project.write("use.fut", "import \"a\" module m = sizes f64");
    ty(&mut session, "f64");
    session.open("use.fut", "import \"a\" module m = sizes f16");
    ty(&mut session, "f16");
}

#[test]
fn an_import_that_is_replaced_by_one_of_the_same_size_and_time_is_noticed() {
    let mut session = watching(json!({}));
    session.project.write("k.fut", "def k : i32 = 1");
    let file = session.open("a.fut", "import \"k\"\n-- >>> k\ndef z : i32 = k");
    settled(&mut session, &file, &["1"]);
    replace_keeping_time(&session, "k.fut", "def k : i64 = 2");
    settled(&mut session, &file, &["2"]);
    session.errors(&file, 1);
}

#[test]
fn every_language_takes_data_from_a_file() {
    let mut session = Session::start(&[]);
    for (name, text) in [
        ("a.fut", "def «f» (xs: []i64) = i64.sum xs"),
        ("a.apple", "«λxs. (+)/ (xs::Vec n int)»"),
        ("a.heh", "letrec «f» = \\xs. reduce (\\a.\\b. a + b) 0 xs in 0"),
    ] {
        let mut argument = marked(&mut session, name, text);
        argument["bindings"] = json!({ "xs": { "file": "xs.in" } });
        for (data, sum) in [("[1i64, 2i64]", 3), ("[4i64, 5i64, 6i64]", 15)] {
            session.project.write("xs.in", data);
            let answer = command(&mut session, "evaluate", argument.clone());
            assert_eq!(answer["value"], sum, "{answer}");
        }
    }
}

#[test]
fn one_binding_uses_another_in_every_language() {
    for (name, text, needle, dose, sum) in [
        (
            "a.fut",
            "def f [n] (dose: [n]f32) (t: [n]f32) = map2 (+) t dose",
            "f [n]",
            "map (* 10) t",
            json!([11.0, 22.0]),
        ),
        ("a.apple", "λdose. λt. (+)`t dose", "λdose", "(*10)'t", json!([11.0, 22.0])),
        ("a.heh", "letrec f = λdose. λt. t.[1] + dose in 0", "f =", "t.[0] * 10", json!(12)),
    ] {
        let mut session = Session::start(&[("d.csv", "t,u\n1,0\n2,0\n")]);
        let file = session.open(name, text);
        let written = if name == "a.apple" { "⟨1.0,2⟩" } else { "[1, 2]" };
        for t in [json!("@d.csv.t"), json!({ "file": "d.csv.t" }), json!(written)] {
            let answer = evaluate(&mut session, &file, needle, json!({ "t": t, "dose": dose }));
            assert_eq!(answer["value"], sum, "{answer}");
        }
    }
}

#[test]
fn a_comment_follows_the_table_that_it_mentions() {
    let mut session = watching(json!({}));
    session.project.write("d.csv", "x\n1\n2\n");
    let text = "-- >>> f (reverse @d.csv.x) 2\ndef f (xs: []i32) (k: i32) = k * i32.sum xs";
    let file = session.open("a.fut", text);
    settled(&mut session, &file, &["6"]);
    let part = params("evaluate", &file, file.range("i32.sum xs"), json!({}));
    assert_eq!(execute(&mut session, part)["value"], 3);
    replace_keeping_time(&session, "d.csv", "x\n1\n9\n");
    settled(&mut session, &file, &["20"]);
}
