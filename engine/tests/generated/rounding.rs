//! Results whose last bits depend on how a sum of floats is grouped: such sums themselves, and gradients.
//! Their terms are moderate, so that any grouping comes close to the interpreter's.

use compiler::ir::Prim;

use crate::writer::{Size, Writer};

impl Writer {
    pub fn rounded_sum(&mut self, n: &Size, depth: usize) -> String {
        let prim = self.pick(&[Prim::F32, Prim::F64]);
        let terms = |w: &mut Self, size: &Size| {
            let term = "if x > -4 && x < 4 then x / 3 else 0.1";
            format!("(map (\\(x: {prim}) -> {term}) {})", w.elements(prim, size, depth))
        };
        match self.rng.u8(..5) {
            0 => format!("{prim}.sum {}", terms(self, n)),
            1 => format!("scan (+) 0 {}", terms(self, n)),
            2 => {
                let indices = self.tabulate(n, |w| format!("{} % 6", w.scalar(Prim::I64, 1)));
                format!("hist (+) 0 5 {indices} {}", terms(self, n))
            }
            3 => self
                .tabulate(n, |w| w.with_size(|w, size| format!("{prim}.sum {}", terms(w, size)))),
            _ => self.tabulate(n, |w| {
                let (length, size) = (w.scalar(Prim::I64, 0), Size::new(w.name("k"), 25));
                format!("let {size} = {length} % 50 in {prim}.sum {}", terms(w, &size))
            }),
        }
    }

    /// Of a map, by the array `reals` that it reads from.
    pub fn gradient(&mut self, n: &Size, depth: usize) -> String {
        if self.one_in(3) {
            return self.tabulate(n, |w| w.own_gradient(depth));
        }
        let map = match self.rng.u8(..6) {
            0 => format!("(iterate 2 (\\(v: [{n}]f64) -> {}) v)", self.stencil(n)),
            1 => self.stencil(n),
            2 => format!("(scan (*) 1 (map (\\x -> 1 + x / 50) {}))", self.stencil(n)),
            _ => self.tabulate(n, |w| w.smooth(n, &[], depth)),
        };
        match self.rng.bool() {
            true => format!("vjp (\\(v: [{n}]f64) -> {map}) reals (map f64.cos reals)"),
            false => format!("vjp (\\(v: [{n}]f64) -> f64.sum {map}) reals 1"),
        }
    }

    /// A map of `v` that reads each element's neighbours, with some rule for the ends.
    fn stencil(&mut self, n: &Size) -> String {
        self.tabulate(n, |w| {
            let i = w.scope.counters[w.scope.counters.len() - 1].0.clone();
            let reads = [(); 3].map(|()| {
                let at = format!("({i} + {})", w.pick(&["0", "1", "-1", "2", "m"]));
                match w.rng.u8(..3) {
                    0 => format!("v[{at} % {n}]"),
                    1 => format!("v[i64.max 0 (i64.min ({n} - 1) {at})]"),
                    _ => format!("(if {at} >= 0 && {at} < {n} then v[{at}] else 0.5)"),
                }
            });
            match w.rng.u8(..3) {
                0 => format!("f64.product [{}] / 8", reads.join(", ")),
                1 => format!("f64.sin ({})", reads.join(" - ")),
                _ => format!("({}) / 4", reads.join(" + ")),
            }
        })
    }

    /// One that an iteration takes for itself.
    fn own_gradient(&mut self, depth: usize) -> String {
        let (size, terms) = (Size::new("m", 4), Size::new("w", 25));
        let point = self.tabulate(&size, |w| format!("reals[{} % n]", w.scalar(Prim::I64, 1)));
        let map = self.tabulate(&terms, |w| w.smooth(&size, &[], depth));
        format!("vjp (\\(v: [m]f64) -> f64.sum {map}) {point} 1")
    }

    /// An `f64` that depends on `v` and on `active`. No branch or index does.
    fn smooth(&mut self, n: &Size, active: &[String], depth: usize) -> String {
        if !self.spends(depth) {
            return match active {
                [_, ..] if !self.one_in(3) => self.pick(active),
                _ => format!("v[{}]", self.index(n, 1)),
            };
        }
        let part = |w: &mut Self| w.smooth(n, active, depth - 1);
        let with = |w: &mut Self, name: String| w.smooth(n, &[active, &[name]].concat(), depth - 1);
        match self.rng.u8(..if self.affords(4) { 10 } else { 6 }) {
            0..=2 => format!("({} {} {})", part(self), self.pick(&["+", "-", "*"]), part(self)),
            3 => format!("(f64.{} {})", self.pick(&["sin", "tanh", "atan"]), part(self)),
            4 => format!("({} / (2 + f64.cos {}))", part(self), part(self)),
            5 => self.branch(1, part),
            6 => self
                .with_size(|w, size| format!("(f64.sin (f64.sum {} / 8))", w.tabulate(size, part))),
            7 => self.with_size(|w, size| {
                let (array, name, at) = (w.tabulate(size, part), w.name("own"), w.index(size, 1));
                w.repeated(3, |w| {
                    let (rounds, read, written) = (w.rounds(), w.index(size, 0), w.index(size, 1));
                    let read =
                        w.pick(&[format!("{name}[{read}]"), format!("(f64.sum {name} / 8)")]);
                    let mut change = format!("{name} with [{written}] = new");
                    if w.one_in(3) {
                        change = format!("if {} then {change} else {name}", w.condition(1));
                    }
                    format!(
                        "(let {name} = loop {name} = {array} {rounds} do \
                         (let new = f64.sin {} in {change}) in {name}[{at}])",
                        with(w, read)
                    )
                })
            }),
            _ => {
                let (start, name) = (part(self), self.name("y"));
                self.repeated(3, |w| {
                    let (rounds, slope) = (w.rounds(), with(w, name.clone()));
                    format!("(loop {name} = {start} {rounds} do {name} + 0.1 * f64.sin {slope})")
                })
            }
        }
    }
}
