//! Parts of a program, evaluated in place: inputs, probes, traces and fingerprints.

use analysis::focus::{Focus, Reach};
use analysis::{Database, Span, TextRange};
use compiler::ir::{Prim, Scalar, Value};
use itertools::Itertools;

use super::{described, file, printed};
use crate::{Argument, Engine, Recorder, Request, Subject, fingerprint};

/// `$0` stands at the cursor, or at both ends of the selection.
fn selected(marked: &str, reach: Reach, arguments: &[&str]) -> (Database, Request) {
    let (db, text) = (Database::default(), marked.replace("$0", ""));
    let [start, end] =
        [marked.find("$0").unwrap(), marked.replacen("$0", "", 1).find("$0").unwrap_or(0)];
    let range = TextRange::new((start as u32).into(), (end.max(start) as u32).into());
    let focus = Focus::new(Span { file: file(&db, &text), range }, reach);
    let arguments = arguments.iter().map(|text| Argument::Source(file(&db, text))).collect();
    (db, Request { arguments, ..Request::of(Subject::Focus(focus)) })
}

/// The result, and what each probe saw.
fn observed(marked: &str, reach: Reach, arguments: &[&str]) -> (String, Vec<String>) {
    let (db, request) = selected(marked, reach, arguments);
    let mut recorder = Recorder::default();
    let outcome = Engine::default().observe(&db, &request, &mut recorder);
    let samples = recorder.samples.iter().map(|(probe, seen)| {
        format!(
            "{}×{}: {}",
            probe.name,
            seen.count,
            seen.first.iter().take(3).map(printed).join("; ")
        )
    });
    (described(&db, outcome), samples.collect())
}

#[test]
fn a_selection_takes_only_what_it_reaches() {
    let text = "letrec bad = 1 / 0 in\nletrec half = (1 +\nletrec k = 3 in\nletrec f = λa.λn. letrec m = n * k in $0m + 1$0 in\nletrec late = 5 in f";
    assert_eq!(observed(text, Reach::InPlace, &["late"]).0, "16");
    assert_eq!(
        observed("letrec a = oops in $0a + 1$0", Reach::Alone, &[]).0,
        "`oops`: unknown name `oops`"
    );
    assert_eq!(
        observed(
            "letrec f$0 = λn. if n = 0 then 1 else n * f (n - 1) in 0",
            Reach::InPlace,
            &["5"]
        )
        .0,
        "120"
    );
}

#[test]
fn a_selection_in_an_imap_or_a_branch_is_watched() {
    let text = "letrec f = λn. imap [n] {_(i): if i.[0] > 1 then $0i.[0] * n$0 else 0 in 0";
    assert_eq!(observed(text, Reach::InPlace, &["20"]).1, ["×18: 40; 60; 80"]);
    assert_eq!(observed(text, Reach::InPlace, &["2"]).1, ["×0: "]);
    assert_eq!(observed(text, Reach::Alone, &["2", "[7]"]).0, "14");
}

#[test]
fn a_trace_shows_lazy_values_without_failing_on_them() {
    let text = "letrec f = λn. letrec s = imap [ω] {_(i): n in letrec t = imap [2] {_(i): 4 / i.[0] in $0s.[9] + t.[1] in 0";
    let (result, seen) = observed(text, Reach::Call, &["3"]);
    assert_eq!(result, "7");
    assert_eq!(seen[..2], ["n×1: 3", "s×1: shape [ω]: [3, 3, 3, 3, 3, 3, 3, 3, 3, 3, …]"]);
    assert!(seen[2].starts_with("t×1: shape [2]: [?, 4]\n"), "{seen:?}");
}

#[test]
fn inputs_are_made_up_from_their_uses() {
    let text = "letrec g$0 = λm.λf.λc.λk. if c then f m.[k, 0] else 0 in 0";
    let (db, request) = selected(text, Reach::InPlace, &[]);
    let made = Engine::default().generate(
        &db,
        request.subject.focus().unwrap(),
        &[None, None, None, None],
        &[],
        1,
        crate::Scale::Small,
    );
    let types = made.unwrap().into_iter().map(|it| Some(it?.data()?.leaves[0].ty().to_string()));
    assert_eq!(
        types.collect_vec(),
        [Some("[][]i64".into()), None, Some("bool".into()), Some("i64".into())]
    );
}

#[test]
fn data_must_be_natural_numbers() {
    let (db, mut request) = selected("λv. $0v.[1] + ω$0", Reach::Alone, &[]);
    let mut with = |last| {
        let scalars = [1, last].map(|n| Scalar::from_i64(Prim::I32, n));
        request.arguments = vec![Argument::Data(Value::from_scalars(Prim::I32, vec![2], scalars))];
        described(&db, Engine::default().observe(&db, &request, &mut ()))
    };
    assert_eq!(with(2), "ω");
    assert!(with(-2).ends_with("but this one holds the i32 -2"));
}

#[test]
fn a_fingerprint_follows_only_the_code_that_is_reached() {
    let meaning = |text: &str| {
        let (db, request) = selected(text, Reach::InPlace, &[]);
        fingerprint(&db, &request).unwrap().meaning
    };
    let original = meaning("letrec a = 1 in letrec b = 2 in $0b * 2$0");
    assert_eq!(
        original,
        meaning("letrec z = 0 in letrec a = 7 in ; a note\nletrec b = (2) in $0b * 2$0")
    );
    assert_ne!(original, meaning("letrec a = 1 in letrec b = 3 in $0b * 2$0"));
}
