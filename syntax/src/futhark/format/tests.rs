//! The style by example, and what must hold of any file.

use expect_test::{Expect, expect};

use super::*;
use crate::Language;

/// Formats, and checks that the layout needs no safety net, keeps the comments, and is settled.
#[track_caller]
fn formatted(text: &str) -> String {
    let before = parse(text);
    let result = Language::Futhark.format(text);
    if before.errors.is_empty() {
        let first = lay_out(text, &before);
        assert!(meaning(&parse(&first)) == meaning(&before), "{text}\nbecame\n{first}");
        assert_eq!(parse(&result).errors, [], "{result}");
    }
    assert_eq!(comments(&result), comments(text), "{result}");
    assert_eq!(Language::Futhark.format(&result), result);
    result
}

fn comments(text: &str) -> Vec<String> {
    let root = SyntaxNode::new_root(parse(text).green);
    let tokens =
        root.descendants_with_tokens().filter(|it| matches!(it.kind(), Comment | DocComment));
    let texts: Vec<String> = tokens.map(|token| token.to_string()).collect();
    texts.iter().flat_map(|text| text.lines()).map(|line| line.trim().to_owned()).collect()
}

#[track_caller]
fn check(text: &str, expected: Expect) {
    expected.assert_eq(&formatted(text));
}

#[test]
fn a_line_stays_a_line() {
    check(
        "let f[n]'t(x:[n]t){a,b=c,}:i32=let y=x[0,1:2] in let z= - -a in if!c then(+1)y else 0..<n\n\
         module m(a:S):T with t=i32={def x=\\y->#some y`max`1}",
        expect![[r#"
            def f [n] 't (x: [n]t) {a, b = c} : i32 = let y = x[0, 1:2] let z = - -a in if !c then (+ 1) y else 0..<n
            module m (a: S) : T with t = i32 = {def x = \y -> #some y `max` 1}
        "#]],
    );
}

#[test]
fn a_break_anywhere_spreads_the_construct() {
    check(
        "type t = {a: i32,\nb: #x | #y}\ntype u = #a\n| #b\n\
         def f [n] (x: t)\n(y: u) = let v = map2 (\\a b ->\na + b) x y\n\
         in match v case 1 -> if a then b\nelse c case _ -> loop s = 0 for i < n do\ns |> g\n|> h\n\
         module type S = { type t val f : t ->\nt -> t }",
        expect![[r#"
            type t =
              { a: i32
              , b: #x | #y
              }

            type u =
                #a
              | #b

            def f [n]
                  (x: t)
                  (y: u) =
              let v =
                map2 (\a b ->
                        a + b)
                     x
                     y
              in match v
                 case 1 ->
                   if a
                   then b
                   else c
                 case _ ->
                   loop s = 0
                   for i < n do
                     s |> g
                     |> h

            module type S = {
              type t

              val f :
                t
                -> t
                -> t
            }
        "#]],
    );
}

#[test]
fn comments_stay_with_what_they_describe() {
    check(
        "def a = [1, -- one\n-- about two\n2 -- two\n] -- all\n-- | Doc\n   -- more\n\
         def b = -- why\n let x = 1\n-- the result\nin x\nmodule m = {\n-- nothing yet\n}\n\n\n-- end",
        expect![[r#"
            def a =
              [ 1 -- one
              , -- about two
                2 -- two
              ] -- all

            -- | Doc
            -- more
            def b = -- why
              let x = 1
              -- the result
              in x

            module m = {
              -- nothing yet
            }

            -- end
        "#]],
    );
}

#[test]
fn a_test_block_keeps_its_column() {
    let text = "module m = {\n-- ==\n-- input { 1 }\n  def f x = x\n}\n";
    assert_eq!(formatted(text), text);
}

#[test]
fn a_broken_declaration_is_left_as_it_is() {
    check(
        "def a=1\ndef  bad x=\n    let y=(x+\n    let z=y\n    in z\n\
         module m={\ndef  ok=1\n def  worse=[1,,\ndef  fine=2 }\ndef b=2",
        expect![[r#"
            def a = 1

            def  bad x=
                let y=(x+
                let z=y
                in z

            module m = {
              def ok = 1
             def  worse=[1,,
              def fine = 2
            }

            def b = 2
        "#]],
    );
}

#[test]
fn long_flat_things_are_formatted() {
    let text = format!("def a =\n{}in x{}", "let x=1\n".repeat(5000), "+x".repeat(5000));
    assert_eq!(formatted(&text).lines().count(), 5002);
}

#[test]
fn any_file_keeps_its_meaning_and_comments() {
    let sources = crate::samples::by_folder(&["."]).into_iter().flatten();
    sources
        .filter(|(_, language, _)| *language == Language::Futhark)
        .for_each(|(.., text)| _ = formatted(&text));
}

/// Line breaks and comments may stand between any two tokens that white space parts.
#[test]
fn so_does_any_layout_of_a_file() {
    let tour = include_str!("../tests/tour.fut");
    let tokens: Vec<_> = crate::futhark::lexer::lex(tour, 0);
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let pieces = tokens.iter().map(|token| match (token.kind, random.u8(..20)) {
            (Whitespace, _) if tour[token.range].contains('\n') => &tour[token.range],
            (Whitespace, 0) => "\n      ",
            (Whitespace, 1) => " -- remark\n      ",
            (Whitespace, 2) => "\n\n-- note\n      ",
            _ => &tour[token.range],
        });
        let mut text: String = pieces.collect();
        formatted(&text);
        text.remove(text.floor_char_boundary(random.usize(..text.len())));
        formatted(&text);
    }
}
