//! Seeded random programs give the same values before and after. They use only integers, so that
//! the agreement is exact, and they check each read as lowering does.

use itertools::Itertools;

use super::{array, integer, rewrite};
use crate::codegen::tests::{eagerly, tiers};
use crate::ir::{Prim, interpret, parse, verify};

#[test]
fn generated_programs_keep_their_values() {
    let programs = std::env::var("SKALD_GENERATED").map_or(150, |count| count.parse().unwrap());
    let mut compared = 0;
    for seed in 0..programs {
        let before = program(seed);
        verify(&before).unwrap();
        let after = rewrite(before.clone());
        let again = rewrite(after.clone());
        for (n, m, k) in [(0, 2, 0), (3, 0, i64::MIN), (4, 3, 1), (2, 5, i64::MAX)] {
            let args = [array(Prim::I64, &[n], 0), array(Prim::I64, &[n, m], 1), integer(k)];
            // Where the original fails, these may skip the failure, but must break no precondition.
            let outcomes = [&after, &again].map(|program| interpret(program, &args));
            if let expected @ Ok(_) = interpret(&before, &args) {
                assert!(
                    outcomes.iter().all(|outcome| *outcome == expected),
                    "seed {seed}:\n{before}\n{after}"
                );
                compared += 1;
            }
        }
    }
    assert!(compared > programs, "too many programs fail for the test to mean much");
}

/// The vectors are long enough for lanes, and chunks are made small enough for threads.
#[test]
fn generated_programs_keep_their_values_when_compiled() {
    let programs = std::env::var("SKALD_GENERATED").map_or(100, |count| count.parse().unwrap());
    let (mut compared, mut in_lanes, mut in_chunks) = (0, 0, 0);
    for seed in 0..programs {
        let before = program(seed);
        let compiled = eagerly(&rewrite(before.clone()));
        let args = [array(Prim::I64, &[19], 0), array(Prim::I64, &[19, 3], 1), integer(1)];
        let first = compiled.run_on(1, &args).0;
        compiled.hold_to(*tiers(false).last().unwrap()).unwrap();
        let (alone, together) = (compiled.run_on(1, &args), compiled.run_divided(4, &args));
        assert!(first == alone.0, "seed {seed}:\n{before}");
        if let expected @ Ok(_) = interpret(&before, &args) {
            assert!(alone.0 == expected && together.0 == expected, "seed {seed}:\n{before}");
            compared += 1;
            in_lanes +=
                u64::from(compiled.remarks().values().any(|it| matches!(it.lanes, Some(Ok(_)))));
            in_chunks += u64::from(together.1.divided_loops > 0);
        }
    }
    let counts = [compared, in_lanes, in_chunks];
    assert!(counts.iter().all(|count| count * 5 > programs), "{counts:?} are too few to mean much");
}

/// Its `main` takes a vector of `i64`, a matrix with as many rows, and one more `i64`.
pub(crate) fn program(seed: u64) -> crate::ir::Program {
    parse(&Generator::new(seed).program()).unwrap()
}

const FUNCTIONS: &str = "
    fn scalar(x: i64, y: i64) -> (i64) { if (le (and y 3) 0) { x } else { call scalar [(add x y), (sub y 1)] } }
    fn vector(xs: []i64, y: i64) { build (extent xs 0) { i => mul (index xs [i]) y } }
    fn matrix(a: [][]i64, y: i64) { build (extent a 0) of [[(extent a 1)]] { i => call vector [(index a [i]), y] } }";

#[derive(Clone)]
struct Name {
    text: String,
    shape: Vec<String>,
    is_accumulator: bool,
}

struct Generator {
    random: fastrand::Rng,
    scope: Vec<Name>,
    /// The indices of the loops around, with their extents.
    loops: Vec<(String, String)>,
    count: usize,
    depth: usize,
}

impl Generator {
    fn new(seed: u64) -> Self {
        Generator {
            random: fastrand::Rng::with_seed(seed),
            scope: Vec::new(),
            loops: Vec::new(),
            count: 0,
            depth: 0,
        }
    }

    fn program(&mut self) -> String {
        for (text, shape) in
            [("xs", &["n"][..]), ("a", &["n", "m"]), ("k", &[]), ("n", &[]), ("m", &[])]
        {
            let shape = shape.iter().map(|size| size.to_string()).collect();
            self.scope.push(Name { text: text.into(), shape, is_accumulator: false });
        }
        let stmts = (0..6).map(|_| self.stmt()).join("\n");
        let last = self.scope.len() - 1;
        let results = [last, self.random.usize(5..=last)]
            .map(|at| &self.scope[at].text)
            .into_iter()
            .join(", ");
        format!(
            "{FUNCTIONS} fn main(xs: []i64, a: [][]i64, k: i64) {{
             n = extent xs 0; m = extent a 1; less = max 0 (sub n 1); {stmts}; {results} }}"
        )
    }

    fn choose<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    fn declare(&mut self, shape: &[String], is_accumulator: bool) -> String {
        self.count += 1;
        let text = format!("v{}", self.count);
        self.scope.push(Name { text: text.clone(), shape: shape.to_vec(), is_accumulator });
        text
    }

    /// One of the newest names that fit.
    fn pick(&mut self, fits: impl Fn(&Name) -> bool) -> Option<Name> {
        let found =
            self.scope.iter().rev().filter(|name| fits(name)).take(4).cloned().collect_vec();
        (!found.is_empty()).then(|| self.choose(&found))
    }

    fn size(&mut self) -> String {
        self.choose(&["n", "n", "n", "m", "m", "less", "2"]).to_owned()
    }

    fn stmt(&mut self) -> String {
        if self.random.u8(..4) > 0
            && let Some(target) = self.pick(|name| name.is_accumulator)
        {
            let given = self.choose(&[0, 1, 1, 2, 2]).min(target.shape.len());
            let (indices, value) =
                (self.indices(&target.shape[..given]), self.value(&target.shape[given..]));
            return format!("accumulate {} {} {value} {}", target.text, indices.0, indices.1);
        }
        let rank = self.choose(&[0, 0, 1, 1, 1, 2]);
        let shape = (0..rank).map(|_| self.size()).collect_vec();
        if rank == 1 && self.random.u8(..4) == 0 {
            self.depth += 1;
            let element = self.body(&[], Some(&shape[0]), &[&[], &[]]);
            self.depth -= 1;
            let names = [(); 2].map(|()| self.declare(&shape, false));
            return format!("{} = build {} {element}", names.join(", "), shape[0]);
        }
        let value = self.computed(&shape);
        format!("{} = copy {value}", self.declare(&shape, false))
    }

    /// Indices, and the guard that they need.
    fn indices(&mut self, shape: &[String]) -> (String, String) {
        let indices = shape.iter().map(|size| self.index(size)).collect_vec();
        let checks = indices
            .iter()
            .zip(shape)
            .map(|(at, size)| format!("(and (le 0 {at}) (lt {at} {size}))"));
        let condition = checks.fold("true".to_owned(), |all, check| format!("(and {all} {check})"));
        (format!("[{}]", indices.join(", ")), format!("after (assert {condition} [])"))
    }

    fn index(&mut self, size: &str) -> String {
        let own =
            self.loops.iter().rev().find(|(_, extent)| extent == size).map(|found| found.0.clone());
        let any = self.leaf();
        match (own, self.random.u8(..16)) {
            (Some(index), 0..12) => index,
            (Some(index), 12) => format!("(sub (sub {size} 1) {index})"),
            (Some(index), 13) => format!("(max 0 (sub {index} 1))"),
            (_, 15) => format!("(min {any} (sub {size} 1))"),
            _ => format!("(mod {any} {size})"),
        }
    }

    fn leaf(&mut self) -> String {
        match self.pick(|name| name.shape.is_empty()).filter(|_| self.random.u8(..3) > 0) {
            Some(name) => name.text,
            None => {
                self.choose(&["0", "1", "-1", "2", "3", "k", "n", "9223372036854775807"]).to_owned()
            }
        }
    }

    fn condition(&mut self) -> String {
        format!("({} {} {})", self.choose(&["lt", "le", "eq", "ne"]), self.value(&[]), self.leaf())
    }

    fn value(&mut self, shape: &[String]) -> String {
        let named = self.pick(|name| name.shape == shape && !name.is_accumulator);
        match named.filter(|_| self.depth > 3 || self.random.u8(..3) == 0) {
            Some(_) if shape.is_empty() => self.leaf(),
            Some(name) => name.text,
            None => self.computed(shape),
        }
    }

    /// Takes parameters of these shapes, and an index if there's an extent.
    fn body(
        &mut self,
        params: &[&[String]],
        extent: Option<&str>,
        results: &[&[String]],
    ) -> String {
        let (scope, loops) = (self.scope.len(), self.loops.len());
        let mut names = params.iter().map(|shape| self.declare(shape, false)).collect_vec();
        if let Some(extent) = extent {
            names.push(self.declare(&[], false));
            self.loops.push((names[params.len()].clone(), extent.to_owned()));
        }
        let stmts = (0..self.random.usize(..=3_usize.saturating_sub(self.depth)))
            .map(|_| self.stmt())
            .join("\n");
        let results = results.iter().map(|shape| self.value(shape)).join(", ");
        self.scope.truncate(scope);
        self.loops.truncate(loops);
        format!(
            "{{ {} {} {stmts}; {results} }}",
            names.join(", "),
            if names.is_empty() { "" } else { "=>" }
        )
    }

    fn computed(&mut self, shape: &[String]) -> String {
        self.depth += 1;
        let size = self.size();
        let op = match self.random.u8(..if self.depth > 4 { 1 } else { 20 }) {
            0..=9 if shape.is_empty() => self.scalar(),
            0..=5 => self.build(shape),
            6..=9 => self.array(shape),
            10 => format!(
                "if {} {} else {}",
                self.condition(),
                self.body(&[], None, &[shape]),
                self.body(&[], None, &[shape])
            ),
            11 => format!(
                "for {size} [{}] {}",
                self.value(shape),
                self.body(&[shape], Some(&size), &[shape])
            ),
            12 => format!("copy {} after (assert (ne {} 3) [])", self.value(shape), self.leaf()),
            13..=16 => self.rarity(shape, &size),
            _ if shape.is_empty() => format!("reduce {}", self.fold(&size)),
            _ => self.accumulation(shape),
        };
        self.depth -= 1;
        format!("({op})")
    }

    fn rarity(&mut self, shape: &[String], size: &str) -> String {
        let other = self.size();
        let plus =
            |n| format!("{{ s, r => build {n} {{ j => add (index s [j]) (index r [j]) }} }}");
        match (shape, self.random.u8(..4)) {
            (_, 0) => {
                let (start, step) = (self.value(shape), self.body(&[shape], None, &[shape]));
                let step = step.replacen("=>", ", left => next = if true {", 1);
                let spare = format!("else {{ {start} }} next, (sub left 1) }}");
                format!(
                    "if true {{ s, left = while [{start}, {size}] {{ s, left => lt 0 left }} {step} {spare} s }} else {{ {start} }}"
                )
            }
            (_, 1) => format!(
                "index (literal [{}, {}]) [{}]",
                self.value(shape),
                self.value(shape),
                self.random.u8(..2)
            ),
            ([], 2) => {
                let flat = format!("(flatten {})", self.value(&[size.to_owned(), other.clone()]));
                let sum = format!(
                    "reduce (mul {size} {other}) [k] {{ p => xor p (index flat [p]) }} {{ s, y => add s y }}"
                );
                format!("if true {{ flat = copy {flat}; {sum} }} else {{ 0 }}")
            }
            ([n], 2) => format!(
                "reduce {size} [{}] {} {}",
                self.value(shape),
                self.body(&[], Some(size), &[shape]),
                plus(n)
            ),
            ([_, n], 2) => {
                let (target, element) =
                    (self.value(shape), self.body(&[], Some(size), &[&[], &shape[1..]]));
                format!("histogram {size} [{target}] {element} {}", plus(n))
            }
            _ => format!(
                "call {} [{}, {}]",
                ["scalar", "vector", "matrix"][shape.len()],
                self.value(shape),
                self.leaf()
            ),
        }
    }

    fn scalar(&mut self) -> String {
        let source = self
            .pick(|name| !name.shape.is_empty() && !name.is_accumulator)
            .expect("there are inputs");
        let is_in_reach =
            source.shape.iter().all(|size| self.loops.iter().any(|(_, extent)| extent == size));
        match self.random.u8(..10) {
            0 => format!("extent {} 0", source.text),
            1 => format!("convert i64 {}", self.condition()),
            roll if roll == 2 || roll < 7 && is_in_reach => {
                let (indices, guard) = self.indices(&source.shape);
                format!("index {} {indices} {guard}", source.text)
            }
            _ => {
                let op = self.choose(&[
                    "add", "add", "sub", "sub", "mul", "min", "max", "div", "mod", "quot", "rem",
                    "and", "shr",
                ]);
                format!("{op} {} {}", self.value(&[]), self.value(&[]))
            }
        }
    }

    fn build(&mut self, shape: &[String]) -> String {
        format!(
            "build {} of [[{}]] {}",
            shape[0],
            shape[1..].join(", "),
            self.body(&[], Some(&shape[0]), &[&shape[1..]])
        )
    }

    fn fold(&mut self, size: &str) -> String {
        let op = self.choose(&["add", "max", "sub"]);
        format!(
            "{size} [{}] {} {{ s, y => {op} s y }}",
            self.leaf(),
            self.body(&[], Some(size), &[&[]])
        )
    }

    fn array(&mut self, shape: &[String]) -> String {
        let size = self.size();
        match (shape, self.random.u8(..5)) {
            (_, 0) => {
                let (indices, guard) = self.indices(&shape[..1]);
                format!(
                    "update {} {indices} {} {guard}",
                    self.value(shape),
                    self.value(&shape[1..])
                )
            }
            (_, 1) => format!(
                "scatter {size} [{}] {}",
                self.value(shape),
                self.body(&[], Some(&size), &[&[], &shape[1..]])
            ),
            ([n], 2) => format!("scan {}", self.fold(n)),
            ([n], 3) => format!("view {} [(sub {n} 1)] [{n} along 0 by -1]", self.value(shape)),
            ([n], _) => {
                let (indices, guard) = self.indices(std::slice::from_ref(&size));
                format!("index {} {indices} {guard}", self.value(&[size, n.clone()]))
            }
            _ => {
                let (rows, columns) = (shape[0].clone(), shape[1].clone());
                let axes = format!("[{rows} along 1, {columns} along 0]");
                format!("view {} [0, 0] {axes}", self.value(&[columns, rows]))
            }
        }
    }

    fn accumulation(&mut self, shape: &[String]) -> String {
        let zeros = (0..shape.len()).rev().fold("0".to_owned(), |item, axis| {
            format!(
                "(build {} of [[{}]] {{ i => {item} }})",
                shape[axis],
                shape[axis + 1..].join(", ")
            )
        });
        let start = if self.random.u8(..4) > 0 { zeros } else { self.value(shape) };
        let sum = self.declare(shape, true);
        let loops = (0..self.random.usize(1..3)).map(|_| self.body(&[], Some(&shape[0]), &[]));
        let loops = loops.map(|body| format!("reduce {} [] {body} {{ }}", shape[0])).join("\n");
        self.scope.pop();
        format!("if true {{ {sum} = open {start}; {loops}; close {sum} }} else {{ {start} }}")
    }
}
