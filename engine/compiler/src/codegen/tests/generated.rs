//! Seeded programs that mix sharing, views, updates and control, which is where counting goes wrong.

use fastrand::Rng;

use super::check;

/// Every array has `n` elements, so any index below `n` is safe.
struct Generator {
    rng: Rng,
    names: usize,
    integers: Vec<String>,
    arrays: Vec<String>,
    accumulators: Vec<String>,
}

impl Generator {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// Mostly a recent one, so that chains form and references die.
    fn pick(rng: &mut Rng, names: &[String]) -> String {
        let oldest = if rng.bool() { names.len().saturating_sub(2) } else { 0 };
        names[rng.usize(oldest..names.len())].clone()
    }

    fn integer(&mut self) -> String {
        Self::pick(&mut self.rng, &self.integers)
    }

    fn array(&mut self) -> String {
        Self::pick(&mut self.rng, &self.arrays)
    }

    fn index(&mut self) -> String {
        let i = self.integer();
        match self.rng.bool() {
            true => format!("(mod {i} n)"),
            false => format!("(max 0 (min (sub n 1) {i}))"),
        }
    }

    /// `params` and `results` have an `a` for each array, and an `i` for each integer.
    fn body(&mut self, depth: usize, params: &str, results: &str) -> String {
        let outer = (self.integers.len(), self.arrays.len());
        let params: Vec<String> = params.chars().map(|kind| self.bind(kind)).collect();
        let stmts: String =
            (0..self.rng.usize(1..6)).map(|_| self.statement(depth) + "\n").collect();
        let pick = |kind| if kind == 'a' { self.array() } else { self.integer() };
        let results: Vec<String> = results.chars().map(pick).collect();
        self.integers.truncate(outer.0);
        self.arrays.truncate(outer.1);
        let arrow = if params.is_empty() { "" } else { "=>" };
        format!("{{ {} {arrow} {stmts} {} }}", params.join(", "), results.join(", "))
    }

    fn bind(&mut self, kind: char) -> String {
        let name = self.name();
        if kind == 'a' { &mut self.arrays } else { &mut self.integers }.push(name.clone());
        name
    }

    fn statement(&mut self, depth: usize) -> String {
        let (a, b, x, at) = (self.array(), self.array(), self.integer(), self.index());
        let (y, inner) = (self.integer(), depth.saturating_sub(1));
        let (kinds, op) = match self.rng.usize(..if depth == 0 { 5 } else { 24 }) {
            0 | 1 => ("i", format!("convert i64 (mul 3i32 (index {a} [{at}]))")),
            2 => {
                ("i", format!("{} {x} {y}", self.rng.choice(["add", "sub", "xor", "min"]).unwrap()))
            }
            3 => ("i", format!("select (lt {x} {y}) {x} 2")),
            4 if self.accumulators.is_empty() => ("i", format!("add {x} 1")),
            4 => {
                let accumulator = Self::pick(&mut self.rng, &self.accumulators);
                return format!("accumulate {accumulator} [{at}] (convert i32 {x})");
            }
            5..=7 => ("a", format!("update {a} [{at}] (convert i32 {x})")),
            8 => ("a", format!("view {a} [(sub n 1)] [n along 0 by -1]")),
            9 => ("a", format!("view {a} [{at}] [n]")),
            10 => ("a", format!("update_view {a} [0] [n along 0] {b}")),
            11 => ("a", format!("view (flatten (literal [{a}, {b}])) [{at}] [n along 0]")),
            12 | 13 => ("a", format!("build n {}", narrowed(&self.body(0, "i", "i")))),
            14 => ("a", format!("index (build 2 of [[n]] {}) [1]", self.body(inner, "i", "a"))),
            15 | 16 => {
                let [yes, no] = [(); 2].map(|()| self.body(inner, "", "aia"));
                ("aia", format!("if (lt {x} {y}) {yes} else {no}"))
            }
            17 => ("aai", format!("for 3 [{a}, {b}, {x}] {}", self.body(inner, "aaii", "aai"))),
            18 => {
                let (element, combine) = (self.body(inner, "i", "a"), self.body(inner, "aa", "a"));
                ("a", format!("reduce 3 [{a}] {element} {combine}"))
            }
            19 => ("i", format!("reduce n [{x}] {} {{ s, t => add s t }}", self.body(0, "i", "i"))),
            20 => ("a", format!("scatter n [{a}] {}", narrowed(&self.body(0, "i", "ii")))),
            21 => ("ai", format!("call mix [{a}, {b}, {at}]")),
            22 => ("i", format!("call peek [{a}, {at}]")),
            _ => {
                let name = self.name();
                self.accumulators.push(name.clone());
                let body = self.body(inner.min(1), "i", "");
                self.accumulators.pop();
                return format!(
                    "{name} = open {a}; reduce n [] {body} {{ }}; {} = close {name}",
                    self.bind('a')
                );
            }
        };
        let names: Vec<String> = kinds.chars().map(|kind| self.bind(kind)).collect();
        format!("{} = {op}", names.join(", "))
    }
}

/// The same body, with its last result as an array's element.
fn narrowed(body: &str) -> String {
    let (rest, last) = body.trim_end_matches([' ', '}']).rsplit_once(' ').unwrap();
    format!("{rest} (convert i32 {last}) }}")
}

#[test]
fn generated_programs_agree_with_the_interpreter() {
    for seed in 0..150 {
        let mut generator = Generator {
            rng: Rng::with_seed(seed),
            names: 0,
            integers: vec!["n".into(), "3".into()],
            arrays: vec!["xs".into()],
            accumulators: Vec::new(),
        };
        let statements: String = (0..6).map(|_| generator.statement(2) + "\n").collect();
        let results = [generator.array(), generator.array(), generator.integer()].join(", ");
        let text = format!(
            "fn mix(a: []i32, b: []i32, i: i64) {{ (if (lt i 2) {{ update a [i] 1i32 }} else {{ b }}), i }}
             fn peek(a: []i32, i: i64) {{ convert i64 (index (update a [0] 9i32) [i]) }}
             fn main(n: i64) {{ xs = build n {{ i => convert i32 (mul i i) }}\n{statements} {results} }}"
        );
        check(&text, &[1, 19]);
    }
}
