//! Reductions, scans, scatters and histograms. Each operator is associative on the elements that it's given,
//! so no grouping changes a result.

use compiler::ir::Prim;

use crate::scalars::converted;
use crate::writer::{Size, Writer};

impl Writer {
    pub fn reduction(&mut self, prim: Prim, size: &Size, depth: usize) -> String {
        if self.one_in(3) {
            let (from, arguments) = self.fold_of_pairs(size, depth);
            return converted(prim, from, &format!("(let r = reduce {arguments} in r.a + r.b)"));
        }
        if prim.is_integer() && self.one_in(6) && self.affords(3 * size.about) {
            let three = Size::new(3, 3);
            let rows = self.tabulate(size, |w| w.vector(prim, &three, depth));
            let at = self.index(&three, 0);
            return format!("(let r = reduce (map2 (+)) (replicate 3 0) {rows} in r[{at}])");
        }
        let name = self.pick(&["reduce", "reduce_comm"]);
        let operator = self.operator(prim, name == "reduce_comm");
        format!("({name} {operator} {})", self.exact_elements(prim, size, depth))
    }

    pub fn scan(&mut self, prim: Prim, size: &Size, depth: usize) -> String {
        if self.one_in(3) {
            let (from, arguments) = self.fold_of_pairs(size, depth);
            let kept = converted(prim, from, self.pick(&["r.b", "(r.a + r.b)"]));
            return format!("(map (\\(r: {{a: {from}, b: {from}}}) -> {kept}) (scan {arguments}))");
        }
        format!("(scan {} {})", self.operator(prim, false), self.exact_elements(prim, size, depth))
    }

    /// A scatter or a histogram. Some of its indices are out of bounds, and some are the same.
    pub fn scatter(&mut self, prim: Prim, size: &Size, depth: usize) -> String {
        let target = self.exact_elements(prim, size, depth / 2);
        self.with_size(|w, count| {
            let indices =
                w.tabulate(count, |w| format!("{} % ({size} + 2) - 1", w.scalar(Prim::I64, depth)));
            let (operator, values) = (w.operator(prim, true), w.exact_elements(prim, count, depth));
            match w.rng.u8(..3) {
                0 => format!("(scatter (copy {target}) {indices} {values})"),
                1 => format!("(hist {operator} {size} {indices} {values})"),
                _ => format!("(reduce_by_index (copy {target}) {operator} {indices} {values})"),
            }
        })
    }

    /// If they are floats, they are small whole numbers, whose sums don't round.
    fn exact_elements(&mut self, prim: Prim, size: &Size, depth: usize) -> String {
        let array = self.vector(prim, size, depth);
        match prim.is_float() {
            true => format!("(map (\\x -> {prim}.i8 (i8.{prim} (x * 8))) {array})"),
            false => array,
        }
    }

    /// With its neutral element.
    fn operator(&mut self, prim: Prim, must_commute: bool) -> String {
        match self.rng.u8(..if prim.is_float() { 6 } else { 10 }) {
            _ if prim == Prim::Bool => self.pick(&["(&&) true", "(||) false", "(!=) false"]).into(),
            0 => format!("{prim}.min {prim}.highest"),
            1 => format!("{prim}.max {prim}.lowest"),
            2 if !must_commute => format!("(\\p q -> if q == 0 then p else q) 0{prim}"),
            6 => format!("(*) 1{prim}"),
            7 => format!("({}) 0{prim}", self.pick(&["^", "|"])),
            8 => format!("(\\p q -> p + q + p * q) 0{prim}"),
            _ => format!("(+) 0{prim}"),
        }
    }

    /// The type of both fields of a record, and the operator, neutral element and array of a fold of those.
    fn fold_of_pairs(&mut self, size: &Size, depth: usize) -> (Prim, String) {
        let prim = self.integer_type();
        let (body, neutral) = self.pick(&[
            // Linear functions, composed.
            ("{a = p.a * q.a, b = p.b * q.a + q.b}", "{a = 1, b = 0}".to_owned()),
            // A segmented sum.
            (
                "{a = p.a | q.a, b = if q.a & 1 == 1 then q.b else p.b + q.b}",
                "{a = 0, b = 0}".to_owned(),
            ),
            ("{a = p.a + q.a, b = p.b ^ q.b}", "{a = 0, b = 0}".to_owned()),
            (
                "if p.a > q.a || (p.a == q.a && p.b >= q.b) then p else q",
                format!("{{a = {prim}.lowest, b = {prim}.lowest}}"),
            ),
        ]);
        let array = self.tabulate(size, |w| {
            format!("{{a = {}, b = {}}}", w.scalar(prim, depth), w.scalar(prim, 0))
        });
        let ty = format!("{{a: {prim}, b: {prim}}}");
        (prim, format!("(\\(p: {ty}) (q: {ty}) : {ty} -> {body}) {neutral} {array}"))
    }
}
