//! Each editor feature, from marked sources.

use itertools::Itertools;

use crate::assist::{self, Docs, HintKind, RefactoringKind};
use crate::fixture::Fixture;
use crate::focus::{Focus, Reach};
use crate::navigate::{self, SymbolKind};
use crate::{Language, Span, TextRange, TextSize, diagnostics, support};

fn fixture(text: &str) -> Fixture {
    Fixture::new(Language::Heh, text)
}

fn hover(text: &str) -> String {
    let f = fixture(text);
    assist::hover(&f.db, f.file, f.offset()).map(|it| it.plain_text()).unwrap_or_default()
}

fn completions(text: &str) -> Vec<String> {
    let f = fixture(text);
    assist::completions(&f.db, f.file, f.offset(), Docs::Omit)
        .items
        .into_iter()
        .map(|it| it.text)
        .collect()
}

/// With the active parameter between `‹` and `›`.
fn signature(text: &str) -> Option<String> {
    let f = fixture(text);
    let mut signature = assist::signature_help(&f.db, f.file, f.offset())?;
    let active = &signature.parameters[signature.active];
    signature.label.insert(active.end, '›');
    signature.label.insert(active.start, '‹');
    Some(signature.label)
}

fn refactored(text: &str, kind: RefactoringKind) -> Option<String> {
    let f = fixture(text);
    let found = assist::refactorings(&f.db, f.file, f.range).into_iter().find(|it| it.kind == kind);
    found.map(|it| it.fix.apply(f.text()))
}

fn renamed(text: &str, name: &str) -> Result<String, String> {
    let f = fixture(text);
    let edits = navigate::rename(&f.db, &f.files, f.file, f.offset(), name)?.remove(0).edits;
    Ok(crate::Fix { title: String::new(), edits }.apply(f.text()))
}

#[test]
fn hover_gives_kind_rank_and_shape() {
    assert_eq!(
        hover(
            "letrec bad = (\n; The *odd* ones.\n; >>> a.[0]\n; 1\nletrec a = imap [ω + 2] {_(i): 1 in $0a"
        ),
        "a: [ω+2]ord, lazy\n\nrank 1, ω+2\n\nThe *odd* ones."
    );
    assert_eq!(hover("imap [ω, 2] {_($0i): 1"), "i: [2]ord, [0, 0] <= i < [ω, 2]\n\nrank 1, 2");
    assert_eq!(
        hover("letrec f = λ$0v. v.[0] + 1 in f [1, 2]"),
        "v: [_]ord\n\nCalled with `[2]ord`."
    );
    assert_eq!(hover("(ω + 1) $0* 2"), "ord = ω*2+1");
    assert!(
        hover("$0reduce (λa.λx. a + x) 0 [1, 2]")
            .starts_with("ord = 3\n\n`reduce f start array` folds")
    );
    assert_eq!(hover("1 ; $0note"), "");
}

#[test]
fn completion_offers_what_is_in_scope_and_what_fits_first() {
    assert_eq!(completions("1 + om$0"), ["ω"]);
    assert_eq!(completions("lamb$0"), ["λ"]);
    assert_eq!(completions("letrec pa = 1 in letrec pb = [1] in (λpc. 0) + p$0"), ["pa", "pb"]);
    assert_eq!(
        completions("letrec pa = [1] in letrec pb = 1 in\nletrec x = pa.p$0\nletrec pc = 1 in x"),
        ["pa", "pb"]
    );
    assert_eq!(completions("λside. imap [2] {_(at): $0")[..2], ["at", "side"]);
    for text in ["letrec x$0", "λ$0", "1 ; om$0"] {
        assert_eq!(completions(text), [""; 0]);
    }
}

#[test]
fn signature_help_fills_in_the_arguments_so_far() {
    let grid = "letrec grid = λa.λb. imap [|a|.[0], |b|.[0]] {_(i): a.[i.[0]] * b.[i.[1]] in ";
    assert_eq!(
        signature(&format!("{grid}grid $0")).unwrap(),
        "grid ‹(a: [n]ord)› (b: [m]ord) : [n, m]ord"
    );
    assert_eq!(
        signature(&format!("{grid}(grid [1, 2] $0")).unwrap(),
        "grid (a: [2]ord) ‹(b: [n]ord)› : [2, n]ord"
    );
    assert_eq!(
        signature("reduce (λa.λx. a + x) $0").unwrap(),
        "reduce (f: ord -> ord -> ord) ‹start› array"
    );
    assert_eq!(signature(&format!("{grid}(grid [1] [2]) $0")), None);
}

#[test]
fn hints_show_shapes_but_not_the_obvious() {
    let f =
        fixture("letrec n = 2 in letrec f = λk.λu. imap [ω + k] {_(i): 0 in letrec a = f n n in a");
    let hints = assist::inlay_hints(
        &f.db,
        f.file,
        TextRange::up_to(TextSize::of(f.text())),
        &HintKind::ALL,
    );
    let hints = hints.iter().map(|it| (it.kind, it.label.as_str())).collect_vec();
    assert_eq!(
        hints,
        [
            (HintKind::Parameter, ": ord"),
            (HintKind::Parameter, ": [1]ord"),
            (HintKind::Binding, ": [ω+2]ord")
        ]
    );
}

#[test]
fn names_lead_to_their_innermost_binding() {
    let f = fixture("letrec x = 1 in (λx. $0x * x) x");
    let definition = navigate::definition(&f.db, f.file, f.offset()).unwrap();
    assert_eq!(definition.range.start(), TextSize::of("letrec x = 1 in (λ"));
    assert_eq!(navigate::references(&f.db, &f.files, f.file, f.offset()).len(), 3);
    assert_eq!(navigate::highlights(&f.db, f.file, f.offset()).len(), 3);
}

#[test]
fn rename_refuses_captures_keywords_and_built_ins() {
    let text = "letrec $0a = 1 in λb. a + b";
    assert_eq!(renamed(text, "c").unwrap(), "letrec c = 1 in λb. c + b");
    for name in ["b", "imap", "filter", "ω", "_", "1a"] {
        assert!(renamed(text, name).is_err(), "{name}");
    }
}

#[test]
fn the_outline_and_the_calls_follow_the_definitions() {
    let f = fixture(
        "letrec $0f = λx.\n  letrec y = x + 1\n  in y in\nletrec g = λx. f x in\nletrec k = g 1 in k",
    );
    let outline = navigate::outline(&f.db, f.file)
        .iter()
        .map(|it| (it.name.as_str(), it.kind, it.children.len()));
    assert_eq!(
        outline.collect_vec(),
        [
            ("f", SymbolKind::Function, 1),
            ("g", SymbolKind::Function, 0),
            ("k", SymbolKind::Constant, 0)
        ]
    );
    assert_eq!(
        navigate::workspace_symbols(&f.db, &f.files, "y")[0].container.as_deref(),
        Some("f")
    );
    assert_eq!(navigate::incoming_calls(&f.db, &f.files, f.file, f.offset()).len(), 1);
    assert!(!navigate::folds(&f.db, f.file).is_empty());
}

#[test]
fn tokens_tell_functions_from_parameters() {
    let f = fixture("letrec f = λx. filter x [] in f");
    let kinds =
        navigate::semantic_tokens(&f.db, f.file, None).into_iter().map(|it| it.kind).collect_vec();
    use SymbolKind::{Function, Parameter};
    assert_eq!(kinds, [Function, Parameter, Function, Parameter, Function]);
}

#[test]
fn refactorings_keep_grouping_and_laziness() {
    use RefactoringKind::*;
    assert_eq!(
        refactored("imap [3] {_(i): 1 + $06 / i.[0]$0", ExtractLet).unwrap(),
        "imap [3] {_(i): letrec value = 6 / i.[0] in 1 + value"
    );
    assert_eq!(
        refactored("letrec f = λx. $0x * x$0 + 1 in\nf 2", ExtractFunction).unwrap(),
        "letrec extracted = λx. x * x in\nletrec f = λx. extracted x + 1 in\nf 2"
    );
    assert_eq!(refactored("letrec $0a = 1 + ω in\na * 2", Inline).unwrap(), "(1 + ω) * 2");
    assert_eq!(refactored("letrec $0a = 1 / 0 in imap [1] {_(i): a", Inline), None);
    assert_eq!(refactored("letrec $0f = λx. f x in f", Inline), None);
}

#[test]
fn errors_come_with_fixes() {
    for (text, mended) in [
        ("λside. sied", "λside. side"),
        ("imap [1] {_(i): 0}", "imap [1] {_(i): 0"),
        ("letrec a = 1\nletrec b = 2 in\na + b", "letrec a = 1 in\nletrec b = 2 in\na + b"),
    ] {
        let f = fixture(text);
        assert_eq!(diagnostics(&f.db, f.file)[0].fixes[0].apply(text), mended);
    }
}

#[test]
fn a_selection_grows_to_an_expression_and_names_its_inputs() {
    let inputs = |text: &str, reach| {
        let f = fixture(text);
        let unit = support(Language::Heh)
            .unit_in(&f.db, Focus::new(Span { file: f.file, range: f.range }, reach))
            .unwrap();
        let inputs = unit.inputs.iter().map(|it| format!("{}: {}", it.name, it.ty)).join(", ");
        format!("{} of {inputs}", &f.text()[unit.range])
    };
    let text = "letrec f = λa.λn. imap [n] {_(i): a$0.i +$0 1 in f";
    assert_eq!(inputs(text, Reach::Alone), "a.i + 1 of a: [_]ord, i: [1]ord");
    assert_eq!(inputs(text, Reach::InPlace), "a.i + 1 of a: [_]ord, n: ord");
    assert_eq!(inputs("letrec k = 1 in\n$0k + 1 ; two\n$0", Reach::InPlace), "k + 1 of ");
}
