//! What each refactoring writes, and where it's refused.

use crate::Language::{self, Apple, Futhark};
use crate::assist::RefactoringKind::{self, ExtractFunction, ExtractLet, Inline, InsertType};
use crate::assist::refactorings;
use crate::fixture::Fixture;

const REFUSED: &str = "";

/// Each case is tried with both kinds of line end.
#[track_caller]
fn check(language: Language, kind: RefactoringKind, cases: &[(&str, &str)]) {
    let mut failures = Vec::new();
    for (text, expected) in cases {
        for end in ["\n", "\r\n"].into_iter().take(if text.contains('\n') { 2 } else { 1 }) {
            let fixture = Fixture::new(language, &text.replace('\n', end));
            let offered = refactorings(&fixture.db, fixture.file, fixture.range);
            let chosen = offered.iter().find(|it| it.kind == kind);
            let result = chosen.map(|it| it.fix.apply(fixture.text())).unwrap_or_default();
            if result != expected.replace('\n', end) {
                failures.push(format!("{text:?}\n gave {result:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_heading_gets_its_types_and_size_parameters() {
    let cases = [
        ("def $0f xs = map f32.abs xs", "def f [n] (xs: [n]f32) : *[n]f32 = map f32.abs xs"),
        ("def $0f (xs: []u8) = xs", "def f [n] (xs: [n]u8) : [n]u8 = xs"),
        ("def f (a, $0b) = (b, a)", "def f '^c '^d (a: c, b: d) : (d, c) = (b, a)"),
        (
            "def $0f [n] (xs: [n]u8) = filter (> 1) xs",
            "def f [n] (xs: [n]u8) : ?[k].*[k]u8 = filter (> 1) xs",
        ),
        ("def x = let $0g y = y + 1u8 in g 1", "def x = let g (y: u8) : u8 = y + 1u8 in g 1"),
        ("type p = {x: u8} def $0f (a: p) = [a]", "type p = {x: u8} def f (a: p) : *[1]p = [a]"),
        ("def $0f (x: u8) : u8 = x", REFUSED),
    ];
    check(Futhark, InsertType, &cases);
}

#[test]
fn a_name_gets_its_type() {
    let cases = [
        ("def x = let $0a = [1u8] in a", "def x = let a: [1]u8 = [1u8] in a"),
        ("def x = map (\\$0a -> a) [true]", "def x = map (\\(a: bool) -> a) [true]"),
        ("def x = let {$0a} = {a = 1u8} in a", "def x = let {a: u8} = {a = 1u8} in a"),
        (
            "def x = let $0a = filter id [true] in length a",
            "def x = let [k] a: [k]bool = filter id [true] in length a",
        ),
        (
            "def bad = (\ndef x = let $0a = true in a",
            "def bad = (\ndef x = let a: bool = true in a",
        ),
    ];
    check(Futhark, InsertType, &cases);
    let cases = [
        ("{$0a←⟨1.0,2⟩; a}", "{a←⟨1.0,2⟩ :: Vec 2 float; a}"),
        ("{$0a←(√)'⟨1,2⟩; a}", "{a←((√)'⟨1,2⟩) :: Vec 2 float; a}"),
        ("λ$0a.(√a,#t)", "(λa.(√a,#t)) :: float → (float, bool)"),
        ("{$0f⇐[x]; f 1}", REFUSED),
    ];
    check(Apple, InsertType, &cases);
}

#[test]
fn an_extracted_binding_goes_just_ahead() {
    let cases = [
        ("def f (x: u8) = $0(x + 1)$0 * 2", "def f (x: u8) = let value = x + 1 in value * 2"),
        (
            "def f (x: u8) =\n\tlet a = $0x * x$0 + 1\n\tin a",
            "def f (x: u8) =\n\tlet value = x * x\n\tlet a = value + 1\n\tin a",
        ),
        (
            "def f (value: u8) =\n  let a = value\n  in a + $0a * 2$0",
            "def f (value: u8) =\n  let a = value\n  let value2 = a * 2\n  in a + value2",
        ),
        (
            "def f (x: u8) =\n  if $0x > 1$0\n  then 1\n  else x",
            "def f (x: u8) =\n  let value = x > 1\n  in if value\n     then 1\n     else x",
        ),
        (
            "def f (a: *[2]u8) = let i = 0 let a[$0i + 1$0] = 1 in a",
            "def f (a: *[2]u8) = let i = 0 let value = i + 1 let a[value] = 1 in a",
        ),
        ("def x = f32.(1 + $0sqrt 2$0)", "def x = f32.(let value = sqrt 2 in 1 + value)"),
        ("def f (x: u8) = $0x$0 + 1", REFUSED),
        ("def f (x: u8) = let $0a$0 = x in a", REFUSED),
        ("def f (x: u8) = let a = $0x let b$0 = a in b", REFUSED),
    ];
    check(Futhark, ExtractLet, &cases);
    let cases = [
        ("λa.$0√a$0+1", "λa.{value ← √a; value+1}"),
        ("{ a ← 2.0\n; $0√a$0+1\n}", "{ a ← 2.0\n; value ← √a\n; value+1\n}"),
        ("{\n  a ← $0√2$0+1;\n  a\n}", "{\n  value ← √2;\n  a ← value+1;\n  a\n}"),
        ("($0𝔯 0 1$0::float)+1", REFUSED),
    ];
    check(Apple, ExtractLet, &cases);
}

#[test]
fn nothing_is_extracted_out_of_a_branch_a_guard_or_a_function() {
    let header = "def f (a: []bool) (i: i64) =";
    let cases = [
        ("if i > 0 then !$0a[i]$0 else true", "if i > 0 then let value = a[i] in !value else true"),
        ("i > 0 && !$0a[i]$0 || true", "i > 0 && (let value = a[i] in !value) || true"),
        ("assert (i > 0) (!$0a[i]$0)", "assert (i > 0) (let value = a[i] in !value)"),
        ("map (\\x -> x == $0a[i]$0) a", "map (\\x -> let value = a[i] in x == value) a"),
    ];
    for (text, expected) in cases {
        check(
            Futhark,
            ExtractLet,
            &[(&format!("{header} {text}"), &format!("{header} {expected}"))],
        );
    }
}

#[test]
fn an_extracted_function_takes_what_it_uses() {
    let cases = [
        (
            "-- | Doc.\ndef f [n] (xs: [n]f32) (k: f32) =\n  $0f32.sum xs / f32.i64 n$0 + k",
            "def extracted [n] (xs: [n]f32) : f32 =\n  f32.sum xs / f32.i64 n\n\n\
             -- | Doc.\ndef f [n] (xs: [n]f32) (k: f32) =\n  extracted xs + k",
        ),
        (
            "def f 't (xs: []t) = length $0(filter (const true) xs)$0",
            "def extracted [n] 't (xs: [n]t) : []t =\n  filter (const true) xs\n\n\
             def f 't (xs: []t) = length (extracted xs)",
        ),
        (
            "module m = {\n    def f (a: *[2]u8) = $0a with [0] = 1$0\n}",
            "module m = {\n    def extracted (a: *[2]u8) : [2]u8 =\n        a with [0] = 1\n\n    \
             def f (a: *[2]u8) = extracted a\n}",
        ),
        (
            "def f (a: [3]u8) = let g [n] (p: [n]u8) = p in $0g a$0",
            "def extracted (a: [3]u8) (g: (p: [3]u8) -> [3]u8) : [3]u8 =\n  g a\n\n\
             def f (a: [3]u8) = let g [n] (p: [n]u8) = p in extracted a g",
        ),
        (
            "def f (c: bool) = if c then $01 / 0$0 else 1u8",
            "def extracted () : u8 =\n  1 / 0\n\ndef f (c: bool) = if c then extracted () else 1u8",
        ),
    ];
    check(Futhark, ExtractFunction, &cases);
    let cases = [(
        "{ k ← 2.0\n; [$0x*k$0+1]'⟨1,2⟩\n}",
        "{ k ← 2.0\n; extracted ← λx.x*k\n; [extracted x+1]'⟨1,2⟩\n}",
    )];
    check(Apple, ExtractFunction, &cases);
}

#[test]
fn inlining_adds_only_the_parentheses_that_it_needs() {
    let header = "def f (x: u8) =";
    let cases = [
        (" let $0a = x - 1 in a - a * a", " x - 1 - (x - 1) * (x - 1)"),
        (" let a = (x + 1) in [$0a]", " [x + 1]"),
        (" let $0a = -x in 1 -a", " 1 -(-x)"),
        (" let $0a = x + 1 in {a}", " {a = x + 1}"),
        (" let $0a = {b = x} in a.b", " {b = x}.b"),
        ("\n  let $0a = x + 1\n  let b = a\n  in b", "\n  let b = x + 1\n  in b"),
        ("\n  let b = x\n  let $0a = b -- Why.\n  in a", "\n  let b = x\n  -- Why.\n  in b"),
        (
            "\n  let $0a = x > 1\n  in if a\n     then 1\n     else x",
            "\n  if x > 1\n  then 1\n  else x",
        ),
        (" let $0a = 255 in (a + x, a + 1 > 0)", " ((255 : u8) + x, (255 : u8) + 1 > 0)"),
        ("\n  let $0a = x\n  let b = (a +\n  in a", "\n  let b = (x +\n  in x"),
    ];
    for (text, expected) in cases {
        check(Futhark, Inline, &[(&format!("{header}{text}"), &format!("{header}{expected}"))]);
    }
    let cases = [
        ("{$0a←1.0+2; a*a}", "(1.0+2)*(1.0+2)"),
        ("{ a ← 1.0\n; $0b ← √a\n; b+1\n}", "{ a ← 1.0\n; √a+1\n}"),
        ("{$0f⇐[x]; (f 1.0,f #t)}", "([x] 1.0,[x] #t)"),
    ];
    check(Apple, Inline, &cases);
}

#[test]
fn inlining_never_changes_the_meaning() {
    let refused = [
        "def captured (x: u8) = let $0a = x let x = 2 in a + x",
        "def opened (e: f32) = let $0a = e in f32.(a + 1)",
        "def consumed (v: *[2]u8) = let $0a = v[0] let w = v with [0] = 1 in (a, w)",
        "def twice (v: *[2]u8) = let $0a = v with [0] = 1 in (a, a)",
        "def updated (v: [2]u8) = let $0a = copy v let a[0] = 1 in a",
        "def branch (v: []u8) c = let $0a = v[0] in if c then a else 0",
        "def lazy (n: i32) c = let $0a = 1 / n in c && a > 0",
        "def unused = let $0a = 1 in 2",
    ];
    check(Futhark, Inline, &refused.map(|text| (text, REFUSED)));
    let sure = (
        "def f (v: []u8) = let $0a = v[0] in if a > 1 then a else 0",
        "def f (v: []u8) = if v[0] > 1 then v[0] else 0",
    );
    check(Futhark, Inline, &[sure]);
    let refused = ["[{$0a←x; [x+a]}]", "{$0a⟜𝔯 0 1::float; a-a}", "λn.{$0a⟜1/.n; ?n>0,.a,.0}"];
    check(Apple, Inline, &refused.map(|text| (text, REFUSED)));
    check(Apple, Inline, &[("λn.{$0a←1/.n; ?n>0,.a,.0}", "λn.?n>0,.1/.n,.0")]);
}
