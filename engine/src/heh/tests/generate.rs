//! Random programs that always end, and mostly give a value.

use fastrand::Rng;
use itertools::Itertools;

const PRELUDE: &str = "letrec sum = λa. reduce (λx.λy. x + y) 0 a in
letrec map = λf.λa. imap |a| {_(i): f a.i in
letrec cat = λa.λb. imap [|a|.[0] + |b|.[0]] {[0] <= i < |a|: a.i, |a| <= i < [|a|.[0] + |b|.[0]]: b.[i.[0] - |a|.[0]] in
letrec repeat = λn.λf.λx. if n = 0 then x else f (repeat (n - 1) f x) in
";

pub struct Generator {
    rng: Rng,
    /// Whether `ω`, filters and recursion may appear, none of which is compiled.
    is_wild: bool,
    numbers: Vec<String>,
    vectors: Vec<String>,
    names: usize,
}

pub fn program(seed: u64, is_wild: bool) -> String {
    let (numbers, vectors) = Default::default();
    let mut generator =
        Generator { rng: Rng::with_seed(seed), is_wild, numbers, vectors, names: 0 };
    let first = generator.vector(2);
    generator.vectors.push("v".into());
    format!("{PRELUDE}letrec v = {first} in\n{}", generator.imap(3))
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    /// A number that may use these others.
    fn number_with(&mut self, names: &[String], depth: usize) -> String {
        let outer = self.numbers.len();
        self.numbers.extend_from_slice(names);
        let text = self.number(depth);
        self.numbers.truncate(outer);
        text
    }

    fn number(&mut self, depth: usize) -> String {
        let Some(d) = depth.checked_sub(1) else {
            return match self.rng.usize(..20) {
                0 if self.is_wild => "ω".into(),
                1..13 if !self.numbers.is_empty() => {
                    self.numbers[self.rng.usize(..self.numbers.len())].clone()
                }
                _ => self.rng.usize(1..9).to_string(),
            };
        };
        let [x, y] = [self.name(), self.name()];
        let text = match self.rng.usize(..if self.is_wild { 13 } else { 11 }) {
            0..3 => format!(
                "{} {} {}",
                self.number(d),
                self.pick(&["+", "+", "*", "*", "%", "%", "/", "-"]),
                self.number(d / 2)
            ),
            3 => format!(
                "if {} then {} else {}",
                self.condition(d / 2),
                self.number(d),
                self.number(d)
            ),
            4 => format!(
                "letrec {x} = {} in {}",
                self.number(d),
                self.number_with(std::slice::from_ref(&x), d)
            ),
            5 | 6 => {
                format!("letrec {x} = {} in {x}.[{} % |{x}|.[0]]", self.vector(d), self.number(d))
            }
            7 => format!("{}.[{}]", self.vector(d), self.number(0)),
            8 => format!("sum {}", self.imap(d)),
            9 => format!(
                "reduce (λ{x}.λ{y}. {} % 99) 1 {}",
                self.number_with(&[x.clone(), y.clone()], d),
                self.vector(d)
            ),
            10 => format!(
                "(reduce (λ{x}.λ{y}. [{x}.[1], {x}.[0] + {y}]) [0, 1] {}).[0]",
                self.vector(d)
            ),
            11 => format!(
                "repeat ({} % 40) (λ{x}. {} % 99) 2",
                self.number(d),
                self.number_with(std::slice::from_ref(&x), d / 2)
            ),
            _ => format!("|{}|.[0]", self.vector(d)),
        };
        format!("({text})")
    }

    fn condition(&mut self, depth: usize) -> String {
        format!(
            "{} {} {}",
            self.number(depth),
            self.pick(&["=", "<>", "<", "<=", ">", ">="]),
            self.number(0)
        )
    }

    fn vector(&mut self, depth: usize) -> String {
        let (x, d) = (self.name(), depth.saturating_sub(1));
        let entry = [format!("{x}.[0]")];
        let text = match self.rng.usize(..if self.is_wild { 11 } else { 8 }) {
            0..3 if !self.vectors.is_empty() => "v".into(),
            _ if depth == 0 => {
                format!("[{}]", (0..self.rng.usize(1..7)).map(|_| self.number(0)).join(", "))
            }
            0..5 => format!(
                "imap [{} % 7 + 3] {{_({x}): {}",
                self.number(0),
                self.number_with(&entry, d)
            ),
            5 => format!(
                "map (λ{x}. {}) {}",
                self.number_with(std::slice::from_ref(&x), d),
                self.vector(d)
            ),
            6 | 7 => format!("cat {} {}", self.vector(d), self.vector(d)),
            8 => format!(
                "filter (λ{x}. {x} % 2 = 0) (imap [{}] {{_({x}): {x}.[0])",
                self.pick(&["5", "ω", "ω + 3"])
            ),
            9 => format!(
                "imap [{}] {{_({x}): {}",
                self.pick(&["ω", "ω * 2 + 1"]),
                self.number_with(&entry, d)
            ),
            _ => {
                let next = self.number_with(&[format!("s{x}.[{x}.[0] - 1]")], d);
                format!(
                    "letrec s{x} = imap [9] {{[0] <= {x} < [1]: 1, [1] <= {x} < [9]: {next} % 99 in s{x}"
                )
            }
        };
        format!("({text})")
    }

    /// A finite array of rank 2.
    fn imap(&mut self, depth: usize) -> String {
        let i = self.name();
        let entries = [format!("{i}.[0]"), format!("{i}.[1]")];
        let text = match self.rng.usize(..4) {
            0 => {
                let [a, b] = [depth, depth / 2].map(|depth| self.number_with(&entries, depth));
                format!("[3, 3] {{[0, 0] <= {i} < [3, 1]: {a}, [0, 1] <= {i} < [3, 3]: {b}")
            }
            1 => format!("[3] | [2] {{_({i}): [{}, 1]", self.number_with(&entries[..1], depth)),
            _ => format!("[2, 3] {{_({i}): {}", self.number_with(&entries, depth)),
        };
        format!("(imap {text})")
    }
}
