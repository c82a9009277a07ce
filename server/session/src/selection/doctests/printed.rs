//! Values as text, in any of the languages: how one is told from prose, and how two are compared.

use std::sync::LazyLock;

use itertools::Itertools;
use regex_lite::Regex;

use crate::futhark::test::Worst;
use crate::protocol::Difference;

const OPENERS: [&str; 4] = ["[", "(", "{", "⟨"];
const CLOSERS: [&str; 4] = ["]", ")", "}", "⟩"];
/// They start a value that says its shape.
const HEADS: [&str; 4] = ["Vec", "Arr", "shape", "empty"];

#[derive(Clone, Copy)]
struct Token<'a> {
    kind: Kind,
    /// A number's is without its suffix.
    text: &'a str,
    suffix: Option<&'a str>,
    /// How many brackets are open after it.
    depth: isize,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    /// Any other whole value, such as `true`, a string or a constructor.
    Atom,
    Word,
    Sign,
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"(0[xb][0-9a-fA-F_]+|[-_]?\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?|-?(?:f\d\d\.(?:nan|inf)|NaN|Infinity)\b)([iuf]\d+)?";
        let atom = r#"((?:true|false)\b|ω|#[A-Za-z][\w']*|"(?:[^"\\]|\\.)*"|'\\?.')"#;
        Regex::new(&format!(r"{number}|{atom}|([A-Za-z][\w']*)|\S")).expect("the pattern is valid")
    });
    let mut depth = 0;
    let tokens = TOKEN.captures_iter(text).map(|found| {
        let group = |number| found.get(number).map(|it| it.as_str());
        let kinds = [(1, Kind::Number), (3, Kind::Atom), (4, Kind::Word), (0, Kind::Sign)];
        let (text, kind) =
            kinds.into_iter().find_map(|it| Some((group(it.0)?, it.1))).expect("one matches");
        depth += isize::from(OPENERS.contains(&text)) - isize::from(CLOSERS.contains(&text));
        Token { kind, text, suffix: group(2), depth }
    });
    tokens.collect()
}

pub fn is_value(text: &str) -> bool {
    let tokens = tokens(text);
    let has = |text: &str| tokens.iter().any(|it| it.text == text);
    let has_head = tokens.iter().any(|it| HEADS.contains(&it.text) || it.text.starts_with('#'));
    let fits = |(at, token): (usize, &Token<'_>)| {
        let (next, is_inside) = (tokens.get(at + 1), token.depth > 0);
        match (token.kind, token.text) {
            (Kind::Number | Kind::Atom, _) => {
                has_head || next.is_none_or(|next| next.kind == Kind::Sign)
            }
            (Kind::Word, word) if HEADS.contains(&word) => true,
            (Kind::Word, word) => {
                let is_type = engine::ir::Prim::from_name(word).is_some();
                is_inside && (is_type || next.is_some_and(|next| next.text == "="))
            }
            (_, "," | "=" | "×" | "…") => is_inside,
            (_, "*" | "+" | "^") => is_inside && has_head || has("ω"),
            (_, ":") => has_head,
            (_, sign) => OPENERS.contains(&sign) || CLOSERS.contains(&sign) && token.depth >= 0,
        }
    };
    let is_something =
        |it: &Token<'_>| matches!(it.kind, Kind::Number | Kind::Atom) || it.depth > 0;
    tokens.iter().any(is_something) && tokens.iter().enumerate().all(fits)
}

/// How many of these lines, from the first on, make a value. None do if they are prose.
pub fn lines_of_value(lines: &mut dyn Iterator<Item = &str>) -> usize {
    let mut depth = 0;
    let own = lines.take_while_inclusive(|line| {
        depth += tokens(line).last().map_or(0, |last| last.depth);
        depth > 0
    });
    let own = own.collect_vec();
    // A bracket that is never closed makes a wrong value, which must not pass for prose.
    [own.len(), own.len().min(1)]
        .into_iter()
        .find(|&count| is_value(&own[..count].join(" ")))
        .unwrap_or(0)
}

/// With `[]` for each of Futhark's empty arrays, as people write them.
pub fn untyped(text: &str) -> String {
    static EMPTY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"empty\(\[0\](?:[^()]|\([^()]*\))*\)").expect("the pattern is valid")
    });
    EMPTY.replace_all(text, "[]").into()
}

/// The types that its numbers name.
pub fn suffixes(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).into_iter().filter_map(|token| token.suffix)
}

/// Gives nothing if they differ in more than their elements. A float may be off by `tolerance` times
/// the expected one or, if that is 0, by `tolerance`.
pub fn compare(found: &str, expected: &str, tolerance: f64) -> Option<Option<Difference>> {
    let (found, expected) = (tokens(found), tokens(expected));
    let (mut worst, mut index) = (Worst::default(), Vec::new());
    // The shape that follows a head is no element.
    let mut shape_depth = None;
    for (a, b) in found.iter().zip(&expected) {
        if HEADS.contains(&a.text) && a.text != "empty" {
            shape_depth = Some(a.depth);
        }
        match (a.kind, a.text) {
            (Kind::Number | Kind::Atom, _) if a.kind == b.kind && shape_depth.is_none() => {
                worst.add(error(a.text, b.text, tolerance), || {
                    (index.clone(), b.text.into(), a.text.into())
                });
            }
            _ if a.text != b.text => return None,
            (_, opener) if OPENERS.contains(&opener) => index.push(0),
            (_, closer) if CLOSERS.contains(&closer) => _ = index.pop(),
            (_, ",") => index.last_mut().into_iter().for_each(|last| *last += 1),
            _ => {}
        }
        shape_depth.take_if(|depth| *depth == a.depth && a.kind != Kind::Word);
    }
    (found.len() == expected.len()).then(|| worst.finish(0))
}

/// How far off a number is, unless it's near enough.
fn error(found: &str, expected: &str, tolerance: f64) -> Option<f64> {
    // Apple's minus sign is `_`.
    let [found, expected] = [found, expected].map(|it| match it.strip_prefix('_') {
        Some(size) => format!("-{size}"),
        None => it.replace('_', ""),
    });
    let whole = |text: &str| match text.split_at_checked(2) {
        Some(("0x", digits)) => i128::from_str_radix(digits, 16).ok(),
        Some(("0b", digits)) => i128::from_str_radix(digits, 2).ok(),
        _ => text.parse().ok(),
    };
    if let (Some(a), Some(b)) = (whole(&found), whole(&expected)) {
        return (a != b).then_some(a.abs_diff(b) as f64);
    }
    let finite = |text: &str| text.parse::<f64>().ok().filter(|it| it.is_finite());
    let (Some(a), Some(b)) = (finite(&found), finite(&expected)) else {
        return (found != expected).then_some(f64::INFINITY);
    };
    let slack = if whole(&found).is_some() { 0.0 } else { tolerance };
    Some((a - b).abs()).filter(|&off| off > if b == 0.0 { slack } else { slack * b.abs() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_told_from_prose() {
        for value in [
            "4",
            "-1.5e3f32",
            "true",
            "[]",
            "(1, [2.0, f64.nan])",
            "{x = 1, y' = #some 2}",
            "\"text\"",
            "empty([0]i64)",
            "Arr (2×1) [ [1.0] , [2.0] ]",
            "⟨_1, 2⟩",
            "Vec 1 [(1*2)]",
            "#t",
            "ω*2+1",
            "shape [ω]: [0, 1, …]",
            "[1, 2",
        ] {
            assert!(is_value(value), "{value}");
        }
        for prose in [
            "",
            "==",
            "-----",
            "2 is even",
            "Doubles it.",
            "1.",
            "2 + 2",
            "2024-01-31",
            "(see below)",
            "input { 2 }",
            "x = 1",
            "| Doc",
            "shape",
            ">>> 1",
            "true, I think",
            "1)",
            "[n]f32",
        ] {
            assert!(!is_value(prose), "{prose}");
        }
    }

    #[test]
    fn floats_may_be_near_and_all_else_must_be_equal() {
        let outcome = |found, expected| compare(found, expected, 0.01).map(|it| it.is_none());
        assert_eq!(outcome("[3.14159, 2.0, 1e-17]", "[3.14,2, 0]"), Some(true));
        assert_eq!(outcome("(255, -1000)", "(0xff, -1_000i32)"), Some(true));
        for (found, expected) in [
            ("0.0001", "0.0002"),
            ("9007199254740993", "9007199254740992"),
            ("1000", "1000.5"),
            ("f32.nan", "1.0"),
            ("true", "false"),
        ] {
            assert_eq!(outcome(found, expected), Some(false), "{found}");
        }
        assert_eq!(outcome("[1, 2]", "[1, 2, 3]"), None);
        assert_eq!(outcome("Vec 2 [1, 2]", "Vec 3 [1, 2]"), None);
        let found = compare("Arr (2×2) [[1, 5], [9, 4]]", "Arr (2×2) [[1, 2], [3, 4]]", 0.0);
        let worst = found.flatten().unwrap();
        assert_eq!((worst.index, worst.differing, worst.elements), (vec![1, 0], 2, 4));
    }
}
