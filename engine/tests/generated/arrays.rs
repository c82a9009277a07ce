//! Expressions that make an array, and those that look into one. The same ones serve for the long arrays of
//! `main`, and for the short ones that an iteration makes for itself.

use compiler::ir::Prim;
use itertools::Itertools;

use crate::scalars::converted;
use crate::writer::{Size, Vector, Writer};

impl Writer {
    pub fn vector(&mut self, prim: Prim, size: &Size, depth: usize) -> String {
        if !self.spends(depth) || !self.affords(size.about) {
            let found = self.recent(|it| &it.vectors, |it| it.prim == prim && it.size == *size);
            return found.map_or_else(|| self.elements(prim, size, 0), |it| it.name);
        }
        let depth = depth - 1;
        match self.rng.u8(..20) {
            0..=2 => self.elements(prim, size, depth + 1),
            3 if let Ok(count @ ..=5) = size.text.parse::<usize>() => {
                format!("([{}])", (0..count).map(|_| self.scalar(prim, depth / 2)).join(", "))
            }
            3 => format!("(replicate {size} {})", self.scalar(prim, depth)),
            4 | 5 => {
                let from = self.any_type();
                let source = self.vector(from, size, depth);
                self.repeated(size.about, |w| {
                    let name = w.bind(from);
                    format!("(map (\\{name} -> {}) {source})", w.using(&name, from, prim, depth))
                })
            }
            6 => self.branch(depth, |w| w.vector(prim, size, depth)),
            7 => format!("(reverse {})", self.vector(prim, size, depth)),
            8 => {
                format!("(rotate {} {})", self.scalar(Prim::I64, 0), self.vector(prim, size, depth))
            }
            9 => {
                let (at, cut) = (self.index(size, 1), self.name("cut"));
                let [a, b] = [depth, 0].map(|depth| self.vector(prim, size, depth));
                format!(
                    "(let {cut}: i64 = {at} in (drop {cut} {a} ++ take {cut} {b}) :> [{size}]{prim})"
                )
            }
            10 | 11 => self.scan(prim, size, depth),
            12 | 13 => self.scatter(prim, size, depth),
            14 => self.array_call(prim, size, depth),
            15 if self.affords(3 * size.about) => self.double_buffer(prim, size, depth),
            16 if self.affords(3 * size.about) => {
                let three = Size::new(3, 3);
                let rows = self.tabulate(size, |w| w.vector(prim, &three, depth));
                format!(
                    "(let columns = transpose (opaque {rows}) in columns[{}])",
                    self.index(&three, 1)
                )
            }
            _ => self.updated(prim, size, depth),
        }
    }

    pub fn elements(&mut self, prim: Prim, size: &Size, depth: usize) -> String {
        self.tabulate(size, |w| w.scalar(prim, depth))
    }

    fn updated(&mut self, prim: Prim, size: &Size, depth: usize) -> String {
        let start = self.vector(prim, size, depth);
        self.repeated(3, |w| {
            let rounds = (!w.one_in(3)).then(|| w.rounds());
            let name = w.bind_vector(prim, size);
            let mut change = w.change(&name, prim, size, depth);
            if w.one_in(3) {
                change = format!("if {} then {change} else {name}", w.condition(1));
            }
            match rounds {
                Some(rounds) => format!("(loop {name} = copy {start} {rounds} do {change})"),
                None => format!("(let {name} = copy {start} in {change})"),
            }
        })
    }

    /// Consumes an array: writes an element or a slice, or swaps two elements.
    fn change(&mut self, name: &str, prim: Prim, size: &Size, depth: usize) -> String {
        let (i, j) = (self.name("at"), self.name("at"));
        let places = format!(
            "let {i}: i64 = {} let {j}: i64 = {}",
            self.index(size, 1),
            self.index(size, 0)
        );
        let change = match self.rng.u8(..5) {
            0 => format!(
                "let (p, q) = ({name}[{i}], {name}[{j}]) let {name}[{i}] = q in {name} with [{j}] = p"
            ),
            1 => {
                let count = Size::new(self.name("k"), 2);
                let part = self.elements(prim, &count, depth);
                format!(
                    "let {count} = i64.min 2 ({size} - {i}) let part = {part} \
                     in {name} with [{i}:{i} + {count}] = part"
                )
            }
            2 => {
                let count = self.name("k");
                format!(
                    "let {count} = i64.min 3 ({size} - i64.max {i} {j}) \
                     let part = copy (take {count} (drop {j} {name})) \
                     in {name} with [{i}:{i} + {count}] = part"
                )
            }
            _ => {
                let value = self.using(&format!("{name}[{j}]"), prim, prim, depth);
                format!("let new = {value} in {name} with [{i}] = new")
            }
        };
        format!("({places} {change})")
    }

    /// A loop whose two arrays change places in each round.
    fn double_buffer(&mut self, prim: Prim, size: &Size, depth: usize) -> String {
        let starts = [depth / 2, 0].map(|depth| self.vector(prim, size, depth)).join(", ");
        self.repeated(3, |w| {
            let (rounds, [a, b]) = (w.rounds(), [(); 2].map(|()| w.bind_vector(prim, size)));
            format!(
                "(loop ({a}: [{size}]{prim}, {b}: [{size}]{prim}) = ({starts}) {rounds} do ({b}, {})).1",
                w.vector(prim, size, depth)
            )
        })
    }

    fn array_call(&mut self, prim: Prim, size: &Size, depth: usize) -> String {
        let consumes = self.rng.bool();
        let function = self.function(|w| {
            let size = Size::new(w.name("k"), size.about);
            let (a, x) = (w.bind_vector(prim, &size), w.bind(Prim::I64));
            let (star, body) = match consumes {
                true => ("*", w.change(&a, prim, &size, depth)),
                false => ("", w.vector(prim, &size, depth)),
            };
            format!("[{size}] ({a}: {star}[{size}]{prim}) ({x}: i64) : [{size}]{prim} = {body}")
        });
        let (array, scalar) = (self.vector(prim, size, depth / 2), self.scalar(Prim::I64, 0));
        format!("({function} ({}{array}) {scalar})", if consumes { "copy " } else { "" })
    }

    /// A scalar from a row, a column or a slice of an array in scope, or from what a filter keeps of it.
    pub fn through_view(&mut self, prim: Prim, depth: usize) -> String {
        let matrix = self.recent(|it| &it.matrices, |_| true);
        if let Some((row, rows)) = matrix.filter(|_| self.rng.bool()) {
            let (view, size) = match self.one_in(3) {
                true => (format!("{}[:, {}]", row.name, self.index(&row.size, 1)), rows),
                false => (format!("{}[{}]", row.name, self.index(&rows, 1)), row.size),
            };
            return self.consume(&view, row.prim, &size, prim, depth);
        }
        let Some(Vector { name, prim: from, size }) = self.recent(|it| &it.vectors, |_| true)
        else {
            return self.scalar(prim, depth);
        };
        let (start, first) = (self.index(&size, 1), self.name("at"));
        let view = match self.rng.u8(..5) {
            0 => format!("{name}[{first}:i64.max (-1) ({first} - 4):-1]"),
            1 => format!("{name}[{first}:i64.min {size} ({first} + 7):2]"),
            2 if self.affords(size.about) => self.filter(&name, from, &size),
            3 => format!(
                "(if {first} + 3 <= {size} then take 3 (drop {first} {name}) else replicate 3 {name}[0])"
            ),
            _ => format!(
                "{name}[{first}:i64.min {size} ({first} + 1 + {} % 5)]",
                self.scalar(Prim::I64, 0)
            ),
        };
        let length = Size::new(self.name("k"), 4);
        let used = self.consume(&format!("(view :> [{length}]{from})"), from, &length, prim, depth);
        format!(
            "(let {first}: i64 = {start} let view = {view} let {length} = length view \
             in if {length} > 0 then {used} else {})",
            self.literal(prim)
        )
    }

    pub fn filter(&mut self, array: &str, prim: Prim, size: &Size) -> String {
        self.repeated(size.about, |w| {
            let name = w.bind(prim);
            format!("(filter (\\{name} -> {}) {array})", w.using(&name, prim, Prim::Bool, 1))
        })
    }

    /// A filter, a partition, or the same by a scan and a scatter whose places may meet.
    pub fn compaction(&mut self, array: &str, prim: Prim, size: &Size) -> String {
        let [test, other] = [(); 2].map(|()| {
            self.repeated(size.about, |w| {
                let name = w.bind(prim);
                format!("(\\{name} -> {})", w.using(&name, prim, Prim::Bool, 1))
            })
        });
        match self.rng.u8(..5) {
            0 => format!("(let (a, b) = partition {test} {array} in b ++ a)"),
            1 => format!("(let (a, b, c) = partition2 {test} {other} {array} in c ++ a ++ b)"),
            2 => format!(
                "(let items = {array} let flags = map {test} items \
                 let seen = scan (+) 0 (map i64.bool flags) let total = last seen \
                 let places = map3 (\\i flag c -> if flag then c - 1 else {}) (indices items) flags seen \
                 in take total (scatter (copy items) places items))",
                self.pick(&["-1", "total + i - c", "3 + i - c", "c", "i"])
            ),
            _ => self.filter(array, prim, size),
        }
    }

    /// A scalar that depends on some or all of an array's elements.
    pub fn consume(
        &mut self,
        array: &str,
        from: Prim,
        size: &Size,
        prim: Prim,
        depth: usize,
    ) -> String {
        self.scoped(|w| {
            let name = w.bind_vector(from, size);
            let used = if w.affords(size.about) && w.rng.bool() {
                let item = converted(Prim::I32, from, "item");
                converted(
                    prim,
                    Prim::I32,
                    &format!("(loop hash = 0i32 for item in {name} do hash * 3 + {item})"),
                )
            } else {
                let element = format!("{name}[{}]", w.index(size, 1));
                w.using(&element, from, prim, depth)
            };
            format!("(let {name} = {array} in {used})")
        })
    }
}
