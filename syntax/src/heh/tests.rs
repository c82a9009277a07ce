//! Grouping, bars, recovery and losslessness.

use super::SyntaxKind::*;
use super::{SyntaxNode, ast, parse};
use crate::SyntaxError;

/// The text with braces around each compound expression.
fn grouped(node: &SyntaxNode) -> String {
    let pieces = node.children_with_tokens().map(|child| match child.as_node() {
        Some(node) => grouped(node),
        None => child.to_string(),
    });
    let text: String = pieces.collect();
    match node.kind() {
        CHAIN | APPLICATION | SELECTION | LAMBDA | CONDITIONAL | BLOCK | IMAP | ISLIM => {
            format!("‹{text}›")
        }
        _ => text,
    }
}

#[track_caller]
fn check_grouping(marked: &str) {
    let parse = parse(&marked.replace(['‹', '›'], ""));
    assert_eq!(parse.errors, []);
    assert_eq!(grouped(&ast::root(&parse)), marked);
}

#[track_caller]
fn check_error(text: &str, marked: &str, message: &str) {
    let errors = parse(text).errors;
    let found: Vec<_> = errors.iter().map(|it| (&text[it.range], it.message.as_str())).collect();
    assert_eq!(found, [(marked, message)]);
}

#[test]
fn selection_binds_tighter_than_application() {
    check_grouping("‹f ‹a.i››");
    check_grouping("‹‹a.f› x›");
    check_grouping("‹a.i.[0]›");
    check_grouping("‹1.5›");
    check_grouping("‹‹islim ‹a.i›› x›");
}

#[test]
fn open_forms_reach_to_the_right() {
    check_grouping("‹1 + ‹if c then 2 else ‹3 * 4›››");
    check_grouping("‹f ‹λx. ‹x + 1›››");
    check_grouping("‹imap s {[0] <= i < [1]: ‹imap t {_(j): 1, ‹f x› <= k < u: 2››");
    check_grouping("‹letrec a = ‹letrec b = 1 in b› in letrec c = 2 in ‹a = c››");
}

#[test]
fn a_bar_opens_or_closes_by_its_place() {
    for text in ["‹f |a| |b|›", "‹|a|.[0]›", "‹v.|a|›", "|(|a|)|", "|‹if |a| then |b| else c›|"]
    {
        check_grouping(text);
    }
    check_grouping("‹imap |a| {_(i): |b|›");
    check_grouping("|‹imap [3] | |a| {_(i): b›|");
    for text in ["||a||", "imap f |a| {_(i): 0", "imap |a| | [2] {_(i): 0"] {
        assert_ne!(parse(text).errors, [], "{text}");
    }
}

#[test]
fn one_mistake_gives_one_message() {
    check_error("imap [2] {_(i): 1}", "}", "the brace of an `imap` is never closed");
    check_error("2 ^ 3", "^", "`^` means nothing in Heh");
    check_error("1 + 2 )", ")", "expected the end of the input, found `)`");
    check_error("λ_. 1", "_", "expected a name, found `_`");
    check_error("if a then b", "b", "expected `else` after `b`");
    check_error(
        "letrec f x = x in f",
        "x",
        "expected `=`: a function is written `letrec f = λx. …`",
    );
    let large = "4611686018427387904";
    check_error(large, large, "this is above the largest number, 4611686018427387903");
}

#[test]
fn a_half_typed_definition_costs_only_itself() {
    for half in
        ["", "b", "b =", "b = (1 +", "b = [1,", "b = imap [2] {", "b = if a", "b = 1", "b = )"]
    {
        let parse = parse(&format!("letrec a = 1 in\nletrec {half}\nletrec c = 2 in\na + c"));
        let block = ast::root(&parse).first_child().expect("there is a block");
        assert_eq!(parse.errors.len(), 1, "{half}: {:?}", parse.errors);
        assert_eq!(ast::children(&block, BINDING).count(), 3, "{half}");
        assert_eq!(ast::exprs(&block).next().map(|body| body.to_string()), Some("a + c".into()));
    }
}

#[test]
fn chains_are_flat_and_nesting_is_limited() {
    for link in ["1 + ", "letrec a = 1 in ", "if a then 1 else ", "f ", "a."] {
        assert_eq!(parse(&(link.repeat(5000) + "x")).errors, [], "{link}");
    }
    assert_eq!(parse(&format!("{}1{}", "(1 + ".repeat(200), ")".repeat(200))).errors, []);
    for opener in ["(", "[", "λx.", "islim ", "letrec a = "] {
        let errors = parse(&opener.repeat(5000)).errors;
        assert!(errors.iter().any(|error| error.code == SyntaxError::TOO_DEEP), "{opener}");
    }
}

#[test]
fn any_text_is_kept_whole() {
    let pieces: Vec<_> =
        "letrec in if then else imap islim λ ω x _ 1 ( ) [ ] { } | . , : < <= = + ; é \n \r\n"
            .split(' ')
            .collect();
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..2000 {
        let words = (0..random.usize(..25)).map(|_| pieces[random.usize(..pieces.len())]);
        let text = words.collect::<Vec<_>>().join(" ");
        assert_eq!(parse(&text).text(), text);
    }
}
