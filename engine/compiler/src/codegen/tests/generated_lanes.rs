//! Seeded loop bodies of scalars, checks, branches and inner loops, which is what lanes must handle.

use fastrand::Rng;
use itertools::Itertools;

use super::check;
use crate::ir::Prim;

const NUMBERS: [Prim; 6] = [Prim::I8, Prim::I16, Prim::I64, Prim::I32, Prim::F32, Prim::F64];

/// There's an array of `n` elements for each type, named after it. No float can become NaN.
struct Generator {
    rng: Rng,
    count: usize,
    scope: Vec<(String, Prim)>,
}

impl Generator {
    fn prim(&mut self) -> Prim {
        NUMBERS[self.rng.usize(..NUMBERS.len())]
    }

    fn atom(&mut self, prim: Prim) -> String {
        let names = self.scope.iter().filter(|(_, other)| *other == prim).map(|(name, _)| name);
        match self.rng.choice(names.collect_vec()) {
            Some(name) if self.rng.u8(..5) > 0 => name.clone(),
            _ => format!("{}{prim}", self.rng.i8(1..20)),
        }
    }

    fn condition(&mut self) -> String {
        let (prim, op) = (self.prim(), self.rng.choice(["lt", "le", "eq", "ne"]).unwrap());
        let test = format!("({op} {} {})", self.atom(prim), self.atom(prim));
        match self.rng.u8(..8) {
            0 => format!("(and {test} {})", self.condition()),
            1 => format!("(or (not {test}) {})", self.condition()),
            _ => test,
        }
    }

    fn bind(&mut self, prim: Prim) -> String {
        self.count += 1;
        self.scope.push((format!("v{}", self.count), prim));
        format!("v{}", self.count)
    }

    /// A `total` one reads no array, and has no loop.
    fn body(
        &mut self,
        depth: usize,
        total: bool,
        params: &[Prim],
        results: &[Prim],
    ) -> (Vec<String>, String) {
        let outer = self.scope.len();
        let params = params.iter().map(|&prim| self.bind(prim)).collect();
        let stmts = (0..self.rng.usize(1..7)).map(|_| self.statement(depth, total)).join("\n");
        let results = results.iter().map(|&prim| self.atom(prim)).join(", ");
        self.scope.truncate(outer);
        (params, format!("{stmts}\n{results}"))
    }

    fn statement(&mut self, depth: usize, total: bool) -> String {
        let (prim, other, inner) = (self.prim(), self.prim(), depth.saturating_sub(1));
        let (a, b, at) = (self.atom(prim), self.atom(prim), self.atom(Prim::I64));
        let op = match self.rng.u8(..13) {
            0 => format!("select {} {a} {b}", self.condition()),
            1 => format!("convert {prim} {}", self.atom(other)),
            2 | 3 if !total => format!("index {prim}s [(max 0 (min {at} (sub n 1)))]"),
            4 if !total => {
                let inside = format!("(and (le 0 {at}) (lt {at} n))");
                format!("if {inside} {{ index {prim}s [{at}] }} else {{ {a} }}")
            }
            5 if !total => {
                format!("copy {a} after (assert (or (lt i 30) {}) [i])", self.condition())
            }
            6 | 7 if depth > 0 => {
                let [yes, no] = [(); 2].map(|()| self.body(inner, total, &[], &[prim]).1);
                format!("if {} {{ {yes} }} else {{ {no} }}", self.condition())
            }
            8 if depth > 0 && !total => {
                let (params, body) = self.body(inner, false, &[prim, Prim::I64], &[prim]);
                format!("for (mod n 3) [{a}] {{ {} => {body} }}", params.join(", "))
            }
            9 if depth > 0 && !total => {
                let (params, body) = self.body(inner, true, &[prim, Prim::I32], &[prim]);
                let (params, round, limit) = (params.join(", "), &params[1], self.atom(prim));
                let test = format!("{{ x, k => and (lt k 5i32) (le x {limit}) }}");
                let op = format!(
                    "while [{a}, 0i32] {test} {{ {params} => {body}, (add {round} 1i32) }}"
                );
                return format!("{}, {} = {op}", self.bind(prim), self.bind(Prim::I32));
            }
            _ if prim.is_float() => {
                format!("max -1000{prim} (min 1000{prim} (add {a} (mul {b} 0.75{prim})))")
            }
            _ => format!("{} {a} {b}", self.rng.choice(["add", "sub", "min", "max"]).unwrap()),
        };
        format!("{} = {op}", self.bind(prim))
    }
}

#[test]
fn generated_bodies_agree_with_the_interpreter() {
    let array =
        |prim| format!("{prim}s = build n {{ j => convert {prim} (sub (mod (mul j 7) 23) 5) }}");
    let arrays = NUMBERS.map(array).join("\n");
    let mut in_lanes = 0;
    for seed in 0..150 {
        let scope = vec![("i".into(), Prim::I64), ("n".into(), Prim::I64)];
        let mut generator = Generator { rng: Rng::with_seed(seed), count: 0, scope };
        let first = (0..4).map(|_| generator.statement(0, false)).join("\n");
        let body = generator.body(2, false, &[], &NUMBERS).1;
        let worth_lanes = "slow = for 40 [(convert f32 i)] { x, j => sqrt x }";
        let text = format!(
            "fn main(n: i64) {{ {arrays}\nbuild n {{ i => {worth_lanes}\n{first}\n{body}, slow }} }}"
        );
        let compiled = check(&text, &[29, 70]);
        let (_, last) = compiled.remarks().iter().max_by_key(|(index, _)| index.id).unwrap();
        in_lanes += usize::from(matches!(last.lanes, Some(Ok(_))));
    }
    assert!(in_lanes > 75, "only {in_lanes} ran in lanes");
}
