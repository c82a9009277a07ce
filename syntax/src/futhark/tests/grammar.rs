//! How correct programs are grouped, and how the views read them.

use super::*;
use crate::futhark::ast::{self, AstNode, Decl, Expr};
use crate::futhark::{parse, parse_expression};

#[track_caller]
fn check(text: &str, expected: &str) {
    let parse = parse_expression(text);
    assert_eq!(errors(&parse), [""; 0]);
    assert_eq!(grouped(&parse), expected);
}

fn expression(text: &str) -> Expr {
    ast::ExprRoot::from_green(parse_expression(text).green).expr().unwrap()
}

fn text_of(node: Option<impl AstNode>) -> String {
    node.map_or("-".to_owned(), |node| node.syntax().to_string())
}

#[test]
fn the_tour_has_no_errors() {
    assert_eq!(errors(&parse(TOUR)), [""; 0]);
    assert_eq!(errors(&parse("import \"a\"\nopen import \"b\"")), [""; 0]);
}

#[test]
fn a_run_of_one_precedence_is_one_node() {
    check("a + b - c * d / e + f", "‹a + b - ‹c * d / e› + f›");
    check("a * b + c == d", "‹‹‹a * b› + c› == d›");
    check("a |> f <| g <| h |> i", "‹a |> ‹f <| g <| h› |> i›");
}

#[test]
fn precedence_follows_the_first_characters() {
    check("a >>= b +^ c", "‹a >>= ‹b +^ c››");
    check("a || b && c == d & e << f", "‹a || ‹b && ‹c == ‹d & ‹e << f›››››");
    check("f a i32.* b M.N.+ c", "‹‹‹f a› i32.* b› M.N.+ c›");
    check("a `f` b || c", "‹a `f` ‹b || c››");
    check("0..<n |> f", "‹0 ..< ‹n |> f››");
}

#[test]
fn prefixes_bind_between_application_and_operators() {
    check("-f x ** 2", "‹‹- ‹f x›› ** 2›");
    check("f -x", "‹f - x›");
}

#[test]
fn a_space_decides_between_indexing_and_application() {
    check("f a[i] [j]", "‹f ‹a [i]› ‹[ j ]››");
    check("t.0.1[2].x", "‹t .0.1[2].x›");
}

#[test]
fn keyword_forms_run_to_the_right() {
    check("assert (d) n / d : t", "‹assert ‹( d )› ‹‹n / d› : t››");
    check("1 + if a then b else c + 1", "‹1 + ‹‹if a then b› else ‹c + 1›››");
    check("f a \\i -> i + 1", "‹f a ‹\\ i -> ‹i + 1›››");
}

#[test]
fn chains_are_flat() {
    check("let a = 1 let b = 2 in let c = 3 in c", "‹‹let a = 1› ‹let b = 2› in ‹let c = 3› in c›");
    check("if a then 1 else if b then 2 else 3", "‹‹if a then 1› else ‹if b then 2› else 3›");
    check("a with x[i].y = 1 + 2 with 0.1 = 3", "‹a ‹with x[i].y = ‹1 + 2›› ‹with 0.1 = 3››");
}

#[test]
fn a_type_takes_sizes_as_arguments() {
    check("x : t [n]a -> *[n]u b", "‹x : ‹‹t ‹[ n ]› a› -> ‹* ‹‹[ n ]› ‹u b›››››");
}

#[test]
fn sections_know_their_side() {
    let sides = |text| match expression(text) {
        Expr::OperatorSection(section) => (text_of(section.left()), text_of(section.right())),
        other => panic!("{other:?}"),
    };
    assert_eq!(sides("(a * b -)"), ("a * b".into(), "-".into()));
    assert_eq!(sides("(`f` a + b)"), ("-".into(), "a + b".into()));
    assert!(matches!(expression("(- a)"), Expr::Paren(_)));
    assert!(matches!(expression("(.[0].a)"), Expr::PathSection(_)));
}

#[test]
fn slices_know_their_parts() {
    let access = expression("a[i:, :j, ::k, i:j:k]");
    let ranges = access.syntax().descendants().filter_map(ast::SliceRange::cast);
    let parts =
        ranges.map(|range| [range.start(), range.end(), range.stride()].map(text_of).concat());
    assert_eq!(parts.collect::<Vec<_>>(), ["i--", "-j-", "--k", "ijk"]);
}

#[test]
fn documentation_belongs_to_the_next_declaration() {
    let text = "-- | File.\n\n-- | One.\r\n--\r\n--   two\r\nlocal def a = 1\n-- plain\ndef b = 2";
    let decls = ast::SourceFile::from_green(parse(text).green).decls();
    let docs: Vec<_> = decls.map(|decl: Decl| decl.documentation()).collect();
    assert_eq!(docs, [Some("One.\n\n  two".to_owned()), None]);
}
