//! Expressions that give a scalar: arithmetic, reads, branches, loops and calls.

use compiler::ir::Prim;

use crate::writer::{Size, Vector, Writer};

const FLOAT_FUNCTIONS: [&str; 17] = [
    "sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "atan", "abs", "floor", "ceil", "round",
    "trunc", "log2", "erf", "cbrt", "sgn",
];

impl Writer {
    pub fn scalar(&mut self, prim: Prim, depth: usize) -> String {
        if !self.spends(depth) {
            return self.leaf(prim);
        }
        let depth = depth - 1;
        match self.rng.u8(..if depth > 0 && self.affords(4) { 29 } else { 14 }) {
            0..=5 => self.arithmetic(prim, depth),
            6 => {
                let from = self.any_type();
                converted(prim, from, &self.scalar(from, depth))
            }
            7..=9 => self.read(prim, depth),
            10..=12 => self.branch(depth, |w| w.scalar(prim, depth)),
            13 => self.assertion(prim, depth),
            14 => self.scoped(|w| {
                let other = w.any_type();
                let (value, name) = (w.scalar(other, depth), w.bind(other));
                format!("(let {name} = {value} in {})", w.using(&name, other, prim, depth))
            }),
            15 | 16 => self.counted_loop(prim, depth),
            17 => self.search(prim, depth),
            18 => self.call(prim, depth),
            19 => self.through_record(prim, depth),
            20 => self.through_sum(prim, depth),
            21 | 22 => self.with_size(|w, size| w.reduction(prim, size, depth)),
            25 => self.through_matrix(prim, depth),
            23 | 24 => self.through_view(prim, depth),
            _ => self.with_size(|w, size| {
                let other = w.any_type();
                let array = w.vector(other, size, depth);
                w.consume(&array, other, size, prim, depth)
            }),
        }
    }

    /// A scalar that depends on a value.
    pub fn using(&mut self, value: &str, from: Prim, prim: Prim, depth: usize) -> String {
        let op = if prim == Prim::Bool { "!=" } else { self.pick(&["+", "-"]) };
        format!("({} {op} {})", converted(prim, from, value), self.scalar(prim, depth))
    }

    pub fn literal(&mut self, prim: Prim) -> String {
        match prim {
            Prim::Bool => self.rng.bool().to_string(),
            _ if self.one_in(16) => format!("{prim}.{}", self.pick(&["highest", "lowest"])),
            _ if prim.is_float() => format!("({:?}{prim})", f64::from(self.rng.i8(..)) / 20.0),
            _ if prim.is_signed() && self.one_in(4) => format!("(-{}{prim})", self.rng.u8(1..9)),
            _ => format!("{}{prim}", self.pick(&[0, 1, 1, 2, 3, 4, 7, 8, 10, 37, 100])),
        }
    }

    fn leaf(&mut self, prim: Prim) -> String {
        let is_choosy = !self.one_in(3);
        let found = self.recent(|it| &it.scalars, |it| it.1 == prim || !is_choosy);
        match (self.rng.u8(..8), found) {
            (0, _) => self.literal(prim),
            (3.., Some((name, from))) => converted(prim, from, &name),
            _ => self.read(prim, 0),
        }
    }

    pub fn branch(&mut self, depth: usize, mut arm: impl FnMut(&mut Self) -> String) -> String {
        let condition = self.condition(depth.min(2));
        format!("(if {condition} then {} else {})", arm(self), arm(self))
    }

    pub fn condition(&mut self, depth: usize) -> String {
        let op = self.pick(&["<", "<=", ">", ">=", "==", "!=", "<", ">"]);
        match (self.rng.u8(..8), self.recent(|it| &it.counters, |_| true)) {
            (0 | 1, Some((counter, size))) => {
                let edges = ["0".into(), "5".into(), format!("{size} - 1"), format!("{size} / 2")];
                format!("({counter} {op} {})", self.pick(&edges))
            }
            (2 | 3, _) if depth > 0 => {
                let op = self.pick(&["&&", "||"]);
                format!("({} {op} {})", self.condition(depth - 1), self.scalar(Prim::Bool, depth))
            }
            (4, _) => {
                let prim = self.integer_type();
                format!("({} % {} == 0)", self.scalar(prim, depth), self.pick(&[2, 3, 16]))
            }
            _ => {
                let prim = self.number_type();
                format!("({} {op} {})", self.scalar(prim, depth), self.scalar(prim, 0))
            }
        }
    }

    fn arithmetic(&mut self, prim: Prim, depth: usize) -> String {
        if prim == Prim::Bool {
            return format!("({}{})", self.pick(&["", "!"]), self.condition(depth));
        }
        let (a, b) = (self.scalar(prim, depth), self.scalar(prim, depth));
        let division = self.pick(&["/", "%", "//", "%%"]);
        match (self.rng.u8(..14), prim.is_float()) {
            (0..=4, _) => format!("({a} {} {b})", self.pick(&["+", "-", "*"])),
            (5, _) => format!("({prim}.{} {a} {b})", self.pick(&["min", "max"])),
            (6 | 7, true) => format!("({a} {} {b})", self.pick(&["/", "/", "**", "%"])),
            (8, true) => format!("({prim}.{} {a} {b})", self.pick(&["atan2", "hypot"])),
            (_, true) => format!("({prim}.{} {a} - {b})", self.pick(&FLOAT_FUNCTIONS)),
            (6, _) => format!("({a} {} {b})", self.pick(&["&", "|", "^"])),
            (7, _) => {
                let op = self.pick(&["<<".into(), ">>".into(), format!("{prim}.>>>")]);
                format!("({a} {op} ({b} & {}))", 8 * prim.bytes() - 1)
            }
            (8, _) => format!("({a} {division} {} + {b})", self.pick(&[1, 2, 3, 7, 8, 10, 100])),
            (9..=11, _) if self.dares() => format!("({a} {division} {b})"),
            (9, _) => format!("({a} {division} ({b} | 1))"),
            (10, _) => {
                let also = self.condition(0);
                format!("(let d = {b} in if {also} && d != 0 then {a} {division} d else d)")
            }
            (11, _) => {
                let count = self.pick(&["popc", "clz", "ctz"]);
                format!("({prim}.i32 ({prim}.{count} {a}) + {prim}.abs {b})")
            }
            (12, _) => format!("({a} ** ({b} & 3))"),
            _ => format!("({prim}.mul_hi {a} {b})"),
        }
    }

    fn assertion(&mut self, prim: Prim, depth: usize) -> String {
        let value = self.scalar(prim, depth);
        if self.may_fail {
            return format!("(assert ({} % 64 != 37) {value})", self.scalar(Prim::I64, 1));
        }
        // It's false only in the lanes that are off.
        let (tested, other) = (self.scalar(Prim::I64, 1), self.leaf(prim));
        format!("(let t = {tested} in if t % 4 == 1 then assert (t & 1 == 1) {value} else {other})")
    }

    pub fn index(&mut self, size: &Size, depth: usize) -> String {
        let own = self.recent(|it| &it.counters, |it| it.1 == *size);
        let offset = self.pick(&["+ 1", "- 1", "+ 2", "- 3", "* 2"]);
        match (self.rng.u8(..10), own) {
            (_, Some((counter, _))) if self.dares() => format!("({counter} {offset})"),
            _ if self.dares() => format!("({} % ({size} + 1))", self.scalar(Prim::I64, depth)),
            (0..=3, Some((counter, _))) => counter,
            (4, Some((counter, _))) => format!("({size} - 1 - {counter})"),
            (5, Some((counter, _))) => format!("(({counter} {offset}) % {size})"),
            (6, Some((counter, _))) => {
                format!("(i64.max 0 (i64.min ({size} - 1) ({counter} {offset})))")
            }
            (0, None) => self.pick(&["0".into(), format!("({size} - 1)")]),
            _ => match self.recent(|it| &it.counters, |_| true).filter(|_| depth == 0) {
                Some((counter, _)) => format!("({counter} % {size})"),
                None if depth == 0 => format!("({size} / 2)"),
                None => format!("({} % {size})", self.scalar(Prim::I64, depth)),
            },
        }
    }

    fn read(&mut self, prim: Prim, depth: usize) -> String {
        let Some(Vector { name, prim: from, size }) = self.recent(|it| &it.vectors, |_| true)
        else {
            return self.literal(prim);
        };
        let counter = self.recent(|it| &it.counters, |_| true);
        match (self.rng.u8(..8), counter, self.recent(|it| &it.matrices, |_| true)) {
            (0, Some((counter, _)), _) => {
                let at = format!("{counter} {}", self.pick(&["+ 1", "- 1", "- 9", "* 3"]));
                let (inside, border) = (format!("{name}[{at}]"), self.literal(from));
                let test = format!("{at} >= 0 && {at} < {size}");
                converted(prim, from, &format!("(if {test} then {inside} else {border})"))
            }
            (1, _, Some((row, rows))) => {
                let (y, x) = (self.index(&rows, depth), self.index(&row.size, depth));
                converted(prim, row.prim, &format!("{}[{y}, {x}]", row.name))
            }
            _ => converted(prim, from, &format!("{name}[{}]", self.index(&size, depth))),
        }
    }

    /// The head of a `for` loop, whose counter it binds. Its length may differ from lane to lane, or be zero.
    pub fn rounds(&mut self) -> String {
        let count = match self.rng.u8(..3) {
            0 => self.rng.u8(1..6).to_string(),
            1 => format!("({} % 6)", self.scalar(Prim::I64, 1)),
            _ => {
                let size =
                    self.recent(|it| &it.sizes, |it| it.about < 7).unwrap_or(Size::new(3, 3));
                return format!("for {} < {size}", self.bind_counter(&size));
            }
        };
        format!("for {} < ({count} : i64)", self.bind(Prim::I64))
    }

    fn counted_loop(&mut self, prim: Prim, depth: usize) -> String {
        let other = self.any_type();
        let starts = [prim, other].map(|it| self.scalar(it, 0)).join(", ");
        self.repeated(3, |w| {
            let (rounds, a, b) = (w.rounds(), w.bind(prim), w.bind(other));
            let next = [w.using(&b, other, prim, depth), w.using(&a, prim, other, depth / 2)];
            format!("(loop ({a}, {b}) = ({starts}) {rounds} do ({})).0", next.join(", "))
        })
    }

    /// A `while` loop that walks along an array, and leaves early.
    fn search(&mut self, prim: Prim, depth: usize) -> String {
        let Some(Vector { name, prim: from, size }) = self.recent(|it| &it.vectors, |_| true)
        else {
            return self.counted_loop(prim, depth);
        };
        let (first, start) = (self.index(&size, 1), self.scalar(prim, 0));
        self.repeated(4, |w| {
            let (at, state) = (w.bind(Prim::I64), w.bind(prim));
            let test = format!("{name}[{at}] != {} && {}", w.literal(from), w.condition(1));
            let next = w.using(&format!("{name}[{at}]"), from, prim, depth);
            let (stride, left) = (w.pick(&["1", "2"]), w.name("left"));
            let step = format!("({at} + {stride}, {left} - 1, {next})");
            let step = if w.rng.bool() {
                format!("if {} then ({at}, 0, {state}) else {step}", w.condition(0))
            } else {
                step
            };
            format!(
                "(loop ({at}, {left}, {state}) = ({first} : i64, 6i32, {start}) \
                 while {left} > 0 && {at} < {size} && {test} do {step}).2"
            )
        })
    }

    fn call(&mut self, prim: Prim, depth: usize) -> String {
        let Some(array) = self.recent(|it| &it.vectors, |_| true) else {
            return self.arithmetic(prim, depth);
        };
        let other = self.any_type();
        let function = self.function(|w| {
            let size = Size::new(w.name("k"), array.size.about);
            let (a, x) = (w.bind_vector(array.prim, &size), w.bind(other));
            let body = w.using(&x, other, prim, depth);
            format!("[{size}] ({a}: [{size}]{}) ({x}: {other}) : {prim} = {body}", array.prim)
        });
        let [first, second] = [0, 1].map(|depth| self.scalar(other, depth));
        let [first, second] = [first, second].map(|it| format!("({function} {} {it})", array.name));
        if self.rng.bool() {
            first
        } else {
            format!("(if {} then {first} else {second})", self.condition(0))
        }
    }
}

pub fn converted(to: Prim, from: Prim, value: &str) -> String {
    match to {
        _ if to == from => value.to_owned(),
        Prim::Bool => format!("({value} > 1)"),
        _ => format!("({to}.{from} {value})"),
    }
}
