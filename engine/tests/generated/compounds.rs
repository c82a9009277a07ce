//! Records and sum types, which are made, passed around and taken apart again.

use compiler::ir::Prim;

use crate::writer::{Size, Writer};

/// Writes a value of some type, at a depth.
type Make<'a> = &'a dyn Fn(&mut Writer, usize) -> String;

impl Writer {
    pub fn through_record(&mut self, prim: Prim, depth: usize) -> String {
        let (ty, [first, second]) = (self.name("record"), [(); 2].map(|()| self.any_type()));
        self.definitions.push(format!("type {ty} = {{a: {first}, b: {second}}}"));
        let record = self.compound(&ty, depth, &|w, depth| {
            format!("{{a = {}, b = {}}}", w.scalar(first, depth), w.scalar(second, depth))
        });
        self.scoped(|w| {
            let name = w.name("r");
            w.scope.scalars.push((format!("{name}.b"), second));
            let changed = w.using(&format!("{name}.a"), first, first, 1);
            let changed =
                format!("if {} then {name} with a = {changed} else {name}", w.condition(0));
            let result = w.using(&format!("{name}.a"), first, prim, depth);
            format!("(let {name}: {ty} = {record} let {name} = {changed} in {result})")
        })
    }

    pub fn through_sum(&mut self, prim: Prim, depth: usize) -> String {
        let (ty, [a, b, c]) = (self.name("sum"), [(); 3].map(|()| self.any_type()));
        let (three, has_array) = (Size::new(3, 3), self.one_in(3));
        let last = if has_array { format!("([3]{c})") } else { c.to_string() };
        self.definitions.push(format!("type {ty} = #none | #one {a} | #two {b} {last}"));
        let sum = self.compound(&ty, depth, &|w, depth| {
            let last = match has_array {
                // A loop's variable has no size of its own until the loop has been checked.
                true => format!("({} :> [3]{c})", w.vector(c, &three, depth)),
                false => w.scalar(c, depth),
            };
            let (one, two) = (w.scalar(a, depth), w.scalar(b, 0));
            let [p, q] = [(); 2].map(|()| w.condition(0));
            format!("(if {p} then #one {one} else if {q} then #two {two} {last} else #none : {ty})")
        });
        let none = self.scalar(prim, 0);
        let one = self.scoped(|w| {
            let name = w.bind(a);
            format!("{name} -> {}", w.using(&name, a, prim, depth))
        });
        let two = self.scoped(|w| {
            let (name, last) =
                (w.bind(b), if has_array { w.bind_vector(c, &three) } else { w.bind(c) });
            let used =
                if has_array { format!("{last}[{}]", w.index(&three, 1)) } else { last.clone() };
            format!("{name} {last} -> {}", w.using(&used, c, prim, depth))
        });
        format!("(match ({sum} : {ty}) case #none -> {none} case #one {one} case #two {two})")
    }

    /// A value that comes out of a branch, an array, a loop or a call.
    fn compound(&mut self, ty: &str, depth: usize, make: Make<'_>) -> String {
        let depth = depth.saturating_sub(1);
        match self.rng.u8(..5) {
            0 => self.branch(depth, |w| make(w, depth)),
            1 => self.with_size(|w, size| {
                let array = w.tabulate(size, |w| make(w, depth));
                format!("(let all = opaque {array} in all[{}])", w.index(size, 1))
            }),
            2 => {
                let start = make(self, 0);
                self.repeated(3, |w| {
                    let (rounds, stops, next) = (w.rounds(), w.condition(1), make(w, depth));
                    format!(
                        "(loop (kept: {ty}) = {start} {rounds} do if {stops} then kept else {next})"
                    )
                })
            }
            3 => {
                let prim = self.number_type();
                let function = self.function(|w| {
                    format!("({}: {prim}) : {ty} = {}", w.bind(prim), make(w, depth))
                });
                format!("({function} {})", self.scalar(prim, 1))
            }
            _ => make(self, depth),
        }
    }
}
