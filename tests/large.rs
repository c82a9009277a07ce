//! Programs that are long, deep or past a limit. The tests and `cargo xtask bench limits` share them.
//!
//! Each is a function of one integer, and is applied to [`ARGUMENT`].

pub const ARGUMENT: &str = "3";

/// A program that must work, at a cost in proportion to its size.
pub struct Large {
    /// A file name, whose ending gives the language.
    pub name: &'static str,
    pub size: usize,
    pub text: fn(usize) -> String,
    pub result: fn(usize) -> usize,
}

fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), middle.into(), close.repeat(depth)].concat()
}

fn futhark(body: String) -> String {
    format!("def main (x: i64) : i64 = {body}")
}

const fn large(
    name: &'static str,
    size: usize,
    text: fn(usize) -> String,
    result: fn(usize) -> usize,
) -> Large {
    Large { name, size, text, result }
}

#[rustfmt::skip]
pub const LARGE: &[Large] = &[
    large("sum.fut", 5000, |n| futhark(format!("0{}", " + x".repeat(n))), |n| 3 * n),
    large("sum.apple", 5000, |n| format!("λx. 0{}", "+x".repeat(n)), |n| 3 * n),
    large("sum.heh", 5000, |n| format!("λx. 0{}", " + x".repeat(n)), |n| 3 * n),

    large("lets.fut", 5000, |n| futhark("let x = x + 1\n".repeat(n) + "in x"), |n| 3 + n),
    large("lets.apple", 5000, |n| format!("λx. {{ a ← x; {} a }}", "a ← a+1;\n".repeat(n)), |n| 3 + n),
    large("lets.heh", 5000, |n| format!("λx0. {} x{n}", each(n, |i| format!("letrec x{} = x{i} + 1 in\n", i + 1))), |n| 3 + n),

    large("literal.fut", 100_000, |n| futhark(format!("i64.sum [{}0] + x", each(n, |i| format!("{},", i % 2 * 2)))), |n| 3 + n),
    large("literal.apple", 100_000, |n| format!("λx. x+(+)/⟨{}0⟩", each(n, |i| format!("{},", i % 2 * 2))), |n| 3 + n),
    large("literal.heh", 100_000, |n| format!("λx. reduce (λa.λb. a + b) x [{}0]", each(n, |i| format!("{},", i % 2 * 2))), |n| 3 + n),

    large("brackets.fut", 200, |n| futhark(nest("(", "x", " + 1)", n)), |n| 3 + n),
    large("brackets.apple", 200, |n| format!("λx. {}", nest("(", "x", "+1)", n)), |n| 3 + n),
    large("brackets.heh", 200, |n| format!("λx. {}", nest("(", "x", " + 1)", n)), |n| 3 + n),

    large("lambdas.fut", 200, |n| futhark(nest("(\\x -> ", "x", ") (x + 1)", n)), |n| 3 + n),
    large("lambdas.apple", 200, |n| format!("λx. {}", nest("(λx. ", "x", ") (x+1)", n)), |n| 3 + n),
    large("lambdas.heh", 200, |n| format!("λx. {}", nest("(λx. ", "x", ") (x + 1)", n)), |n| 3 + n),

    large("branches.fut", 200, |n| futhark(nest("if x > 0 then 1 + (", "x", ") else 0", n)), |n| 3 + n),
    large("branches.apple", 200, |n| format!("λx. {}", nest("?x>0,.1+(", "x", "),.0", n)), |n| 3 + n),
    large("branches.heh", 200, |n| format!("λx. {}", nest("if x > 0 then 1 + (", "x", ") else 0", n)), |n| 3 + n),
];

/// A record of `count` fields, and a loop that updates each. Checking it must cost in proportion.
pub fn wide_record(count: usize) -> String {
    let types = each(count, |i| format!("f{i}: i64, "));
    let values = each(count, |i| format!("f{i} = x + {i}, "));
    let updates = each(count, |i| format!("let r = r with f{i} = r.f{} + i\n", (i + 1) % count));
    let main = futhark(format!("(loop r = make x for i < x do\n{updates}in r).f0"));
    format!("type r = {{{types}}}\ndef make (x: i64) : r = {{{values}}}\n{main}")
}

/// A program that must end with status 1 and a short, located message.
pub struct Refused {
    pub name: &'static str,
    pub text: fn() -> String,
    /// Part of the message.
    pub cause: &'static str,
}

const fn refused(name: &'static str, cause: &'static str, text: fn() -> String) -> Refused {
    Refused { name, text, cause }
}

/// `count` lines, each in terms of the one before.
fn tower(count: usize, line: &str) -> String {
    each(count, |i| line.replace('@', &(i + 1).to_string()).replace('$', &i.to_string()) + "\n")
}

#[rustfmt::skip]
pub const REFUSED: &[Refused] = &[
    refused("nesting.fut", "2000 levels", || futhark(nest("(", "x", ")", 100_000))),
    refused("nesting.apple", "2000 levels", || nest("(", "1", ")", 100_000)),
    refused("nesting.heh", "2000 levels", || nest("(", "1", ")", 100_000)),

    refused("types.fut", "too large", || format!("def f0 x = (x, x)\n{}{}", tower(40, "def f@ x = f$ (f$ x)"), futhark("x".into()))),
    refused("constructors.fut", "at most 255", || format!("type t = #a{}\n{}", each(255, |i| format!(" | #c{i}")), futhark("x".into()))),
    refused("types.apple", "50000 parts", || format!("λx. {{ a ← x; {} 1 }}", "a ← (a,a);".repeat(60))),
    refused("module_types.fut", "10000 modules", || {
        let types = tower(40, "module type s@ = { module a: s$ module b: s$ }");
        format!("module type s0 = {{ type t }}\n{types}module f (m: s40) : s40 = m\n{}", futhark("x".into()))
    }),

    refused("functions.fut", "specialising", || {
        let functions = tower(40, "def f@ g x = f$ (\\y -> g y + 1) (f$ (\\y -> g y * 2) x)");
        format!("def f0 g (x: i64) : i64 = g x\n{functions}{}", futhark("f40 id x".into()))
    }),
    refused("modules.fut", "specialising", || {
        let modules = tower(40, "module f@ (m: s) = f$ (f$ m)");
        let first = "module type s = { val x : i64 }\nmodule f0 (m: s) = { def x = m.x + 1 }";
        format!("{first}\n{modules}module m = f40 {{ def x = 0i64 }}\n{}", futhark("m.x + x".into()))
    }),

    refused("recursion.fut", "too deep", || format!("def f (x: i64) : i64 = 1 + f (x + 1)\n{}", futhark("f x".into()))),
    refused("recursion.heh", "deep", || "letrec f = λx. 1 + f (x + 1) in f".into()),

    refused("allocation.fut", "not enough memory", || futhark("(opaque (iota (x * 10 ** 13)))[0]".into())),
    refused("allocation.apple", "not enough memory", || "λx. ⍳ 0 (x*10000000000000) 1".into()),
    refused("allocation.heh", "too many to compute in full", || "λx. [imap [x * 10000000000000] {_(i): 0]".into()),
    refused("overflow.fut", "not enough memory", || futhark("let n = x << 40 in (opaque (replicate n (iota n)))[0, 0]".into())),
    refused("overflow.heh", "too many to compute in full", || "λx. [imap [x * 10000000000000, 10000000000000] {_(i): 0]".into()),
];

/// The arguments and the standard input that run a file.
pub fn invocation(name: &str) -> (Vec<&str>, &'static str) {
    match name.ends_with(".fut") {
        true => (vec!["run", name], ARGUMENT),
        false => (vec!["run", name, ARGUMENT], ""),
    }
}
