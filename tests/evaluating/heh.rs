//! Heh over LSP: infinite values in the inspector, inputs from comments, and endless searches.

use serde_json::json;

use super::{assert_error, command, each, marked, select};
use crate::session::Session;

const NATURALS: &str = "letrec upto = λn. imap [n] {_(i): i.[0] in\n";

#[test]
fn the_inspector_scrolls_past_a_limit_and_computes_only_what_it_shows() {
    let mut session = Session::start(&[]);
    let text = "letrec spin = λx. spin x in\n«imap [ω + 2] {_(i): if i.[0] = 50 then spin 0 else i.[0] + 1»";
    let answer = select(&mut session, "a.heh", text, json!({}));
    assert_eq!([&answer["type"], &answer["shape"]], [&json!("[ω+2]ord"), &json!(["ω+2"])]);
    let mut window = |base: &str, start: u64| {
        let view =
            json!({ "handle": answer["handle"], "base": [base], "start": [start], "count": [3] });
        let window = command(&mut session, "window", view);
        json!([window["labels"][0], window["cells"]])
    };
    assert_eq!(window("0", 999), json!([["999", "1000", "1001"], ["1000", "1001", "1002"]]));
    assert_eq!(window("ω", 0), json!([["ω", "ω+1"], ["ω+1", "ω+2"]]));
}

#[test]
fn a_selection_takes_its_inputs_from_a_comment_or_makes_them_up() {
    let mut session = Session::start(&[]);
    let scale = "letrec scale = λk.λv. imap |v| {_(i): «k * v.i» in scale";
    let answer =
        select(&mut session, "a.heh", &format!("; >>> scale ω [1, 2]\n{scale}"), json!({}));
    assert_eq!(each(&answer["iterations"]["first"], "text"), json!(["ω", "ω*2"]), "{answer}");
    assert_eq!(each(&answer["inputs"], "source"), json!(["comment", "comment"]));
    let answer = select(&mut session, "b.heh", scale, json!({}));
    assert_eq!(each(&answer["inputs"], "source"), json!(["generated", "generated"]));
    assert_eq!(answer["value"].as_array().map(Vec::len), Some(4), "{answer}");
}

#[test]
fn a_trace_has_a_note_for_each_parameter_and_letrec() {
    let mut session = Session::start(&[]);
    let text = format!("{NATURALS}; >>> f 4\nletrec f = λn.\n  letrec v = upto n in\n  «|v|» in f");
    let argument = marked(&mut session, "a.heh", &text);
    let notes = &command(&mut session, "trace", argument)["notes"];
    assert_eq!(each(notes, "text"), json!(["4", "[0, 1, 2, 3]", "[4]"]));
}

#[test]
fn an_endless_search_meets_the_time_limit() {
    let mut session = Session::start(&[]);
    let text = format!("{NATURALS}«(filter (λx. x < 3) (upto ω)).[3]»");
    let mut argument = marked(&mut session, "a.heh", &text);
    argument["timeout"] = json!(0.3);
    assert_eq!(command(&mut session, "evaluate", argument)["status"], "timeout");
}

#[test]
fn there_is_nothing_to_differentiate() {
    let mut session = Session::start(&[]);
    for (name, text) in [("a.heh", "«λx. x * x»"), ("b.heh", "«λf. f 1»"), ("c.heh", "«1 + 2»")]
    {
        let argument = marked(&mut session, name, text);
        assert_error(
            &command(&mut session, "differentiate", argument),
            "no floating-point numbers",
        );
    }
}
