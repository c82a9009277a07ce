//! What broken programs cost, and where the limits lie.

use super::*;
use crate::futhark::{parse, parse_expression};
use crate::parser::NESTING_LIMIT;

fn count(parse: &Parse, kind: SyntaxKind) -> usize {
    let root = SyntaxNode::new_root(parse.green.clone());
    root.descendants().filter(|node| node.kind() == kind).count()
}

#[track_caller]
fn check(text: &str, expected: &[&str]) {
    assert_eq!(errors(&parse(text)), expected);
}

#[test]
fn a_half_typed_let_costs_its_line() {
    let line = "let g [n] (a, {b}) : t = if m.f a[1:] then (\\x -> [x, 1]) else b with c = 2";
    for end in 3..line.len() {
        let text =
            format!("def f =\n  let a = 1\n  {}\n  let z = 3\n  in z\ndef h = 1", &line[..end]);
        let parse = parse(&text);
        assert!(errors(&parse).iter().all(|error| error.starts_with("3:")), "{text}");
        assert!(parse.errors.len() <= 1, "{text}");
        assert!(grouped(&parse).ends_with("‹let z = 3› in z›› ‹def h = 1›"), "{text}");
        assert_eq!(count(&parse, SyntaxKind::LetExpr), 1, "{text}");
    }
}

#[test]
fn a_half_typed_declaration_costs_its_line() {
    for line in [
        "def f 't (x: {a: ?[n].[n]t}) = match x case #b y -> loop y for i < 2 do {a = y}",
        "type~ t [n] = #a (i32, [n]f32) | #b {c: t -> u}",
    ] {
        // A `{` at the very end would take the module's `}`.
        for end in 4..line.rfind('{').unwrap() {
            let text = format!("module m = {{\n  {}\n}}\n#[a]\ndef z = 3", &line[..end]);
            let parse = parse(&text);
            assert!(errors(&parse).iter().all(|error| error.starts_with("2:")), "{text}");
            assert!(grouped(&parse).ends_with("}›› ‹‹#[ a ]› def z = 3›"), "{text}");
        }
    }
}

#[test]
fn a_half_typed_heading_leaves_the_body_whole() {
    for (before, line) in
        [("", "def f [n] (a: [n]t, b) : t ="), ("def f = ", "loop (a, b) = c for i < n do")]
    {
        for body in ["m.g a", "let z = 1\n  in z"] {
            for end in 4..line.len() {
                let text = format!("{before}{}\n  {body}", &line[..end]);
                let parse = parse(&text);
                assert!(
                    matches!(&errors(&parse)[..], [error] if error.starts_with("1:")),
                    "{text}"
                );
                assert!(grouped(&parse).contains(&grouped(&parse_expression(body))), "{text}");
            }
        }
    }
}

#[test]
fn a_forgotten_in_is_marked_at_its_let_and_mended() {
    let text = "def f =\n  let a = 1\n  let b = g a\n  a + b\n";
    check(text, &["3: let: this `let` has no `in`"]);
    let broken = parse(text);
    let fix = broken.errors[0].fix.clone().unwrap();
    let mended = broken.edited_text(fix.range, &fix.replacement);
    assert_eq!(mended, text.replace("a + b", "in a + b"));
    assert_eq!(grouped(&broken), "‹def f = ‹‹let a = 1› ‹let b = ‹g a›› ‹a + b›››");
}

#[test]
fn messages_say_what_is_missing() {
    check("def f = (1 +\ndef g = 2", &["1: +: expected an expression after `+`"]);
    check("def f = if a b else c", &["1: else: expected `then`, found `else`"]);
    check("def f = g 1)", &["1: ): expected the end of the definition, found `)`"]);
    check("def f = 0..n", &["1: ..: a range ends with `...` (inclusive), `..<` or `..>`"]);
    check("def f = a\u{a0}b", &["1: \u{a0}: unexpected character `\u{a0}` (U+00A0)"]);
    check("def a ! b = c", &["1: !: `!` is a prefix, and can't be defined as an operator"]);
    check("def (a, b) = c", &["1: (a, b): a definition binds one name, not a pattern"]);
    check(
        "def f = g if a then b else c",
        &["1: if: an argument that starts with `if` needs parentheses"],
    );
    check("module m = {\n  def a = 1\n", &["1: {: this `{` is never closed"]);
    check("module type m = {\n  val a : t\ndef b = 1", &["1: {: this `{` is never closed"]);
    check("def f = \"a\r\ndef g = 1", &["1: \"a: this has no closing `\"` on its line"]);
}

#[test]
fn documentation_must_precede_a_declaration() {
    let message = "2: -- |: a documentation comment must come just before a declaration";
    check("def f =\n  -- | One.\n  1", &[message]);
    check("def f = 1\n-- | Nothing.", &[message]);
}

#[test]
fn saved_files_parse_as_clean_ones() {
    let broken = TOUR.replace("  in if", "  if");
    for text in [TOUR, &broken] {
        let saved =
            format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n").replace("  ", "\t"));
        assert_eq!(grouped(&parse(&saved)), grouped(&parse(text)));
        assert_eq!(errors(&parse(&saved)), errors(&parse(text)));
    }
}

#[test]
fn long_flat_things_are_shallow() {
    for link in ["1 + ", "f <| ", "let a = 1 ", "let a = 1 in ", "if a then 1 else ", "f ", "a."] {
        let end = if link == "let a = 1 " { "in a" } else { "a" };
        assert_eq!(errors(&parse_expression(&(link.repeat(10_000) + end))), [""; 0], "{link}");
    }
    for link in ["[0]", " with a = 1"] {
        assert_eq!(errors(&parse_expression(&format!("a{}", link.repeat(10_000)))), [""; 0]);
    }
}

#[test]
fn deep_nesting_is_refused_once_and_costs_its_definition() {
    let links = ["(", "[", "- ", "\\a -> ", "f \\a -> ", "let a = ", "a : t ", "a : [", "#[a] "];
    let bodies = links.map(|link| format!("def f = {}", link.repeat(10_000)));
    let modules = "module m = { ".repeat(10_000);
    for text in bodies.iter().chain([&modules]) {
        let text = format!("{} a\ndef g = 1", text.replace("t a :", "t :"));
        let parse = parse(&text);
        let codes: Vec<_> = parse.errors.iter().map(|error| error.code).collect();
        assert_eq!(codes, [crate::SyntaxError::TOO_DEEP], "{}", &text[..30]);
        assert_eq!(parse.text(), text);
        let root = SyntaxNode::new_root(parse.green);
        assert_eq!(root.last_child().unwrap().to_string(), "def g = 1");
    }
    let depth = NESTING_LIMIT - 10;
    check(&format!("def f = {}1{}", "(".repeat(depth), ")".repeat(depth)), &[]);
}
