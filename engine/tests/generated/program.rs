//! A whole program, and arguments for it.

use compiler::ir::{Prim, Scalar, Value};
use itertools::Itertools;

use crate::writer::{Size, Vector, Writer};

pub struct Generated {
    pub source: String,
    /// For a short run, and for one that fills several groups of lanes.
    pub arguments: [Vec<Value>; 2],
    /// Whether its last result depends on how floats are grouped. No other does.
    pub rounds: bool,
    pub has_floats: bool,
}

pub fn generate(seed: u64) -> Generated {
    let mut w = Writer::new(seed);
    let [n, rows, columns, few] =
        [("n", 90), ("h", 5), ("w", 25), ("m", 4)].map(|(name, about)| Size::new(name, about));
    let inputs = [(w.number_type(), &n), (w.any_type(), &few), (w.integer_type(), &n)];
    let (cell, uniform) = (w.number_type(), w.number_type());
    let mut params = inputs
        .map(|(prim, size)| format!("({}: [{size}]{prim})", w.bind_vector(prim, size)))
        .to_vec();
    params.push(format!("(grid: [h][w]{cell}) (reals: [n]f64) ({}: {uniform})", w.bind(uniform)));
    w.scope
        .matrices
        .push((Vector { name: "grid".into(), prim: cell, size: columns.clone() }, rows.clone()));
    w.scope.sizes = vec![n.clone(), columns.clone(), rows.clone(), few.clone()];

    let rounds = w.has_floats && w.one_in(3);
    let (mut lines, mut results) = (Vec::new(), Vec::new());
    for _ in usize::from(rounds)..w.rng.usize(1..3) {
        w.fuel = w.rng.usize(3..if seed.is_multiple_of(5) { 32 } else { 16 });
        let (name, value) = w.stage(&n, [&rows, &columns]);
        lines.push(format!("  let {name} = {value}\n"));
        results.push(name);
    }
    // What isn't a result may be fused into what is.
    if results.len() > 1 && w.rng.bool() {
        results.remove(0);
    }
    if rounds {
        w.fuel = w.rng.usize(3..12);
        results.push(if w.rng.bool() { w.gradient(&n, 4) } else { w.rounded_sum(&n, 2) });
    }
    let source = format!(
        "{}\ndef main [n] [m] [h] [w] {} =\n{}  in ({})\n",
        w.definitions.join("\n"),
        params.join(" "),
        lines.concat(),
        results.join(", ")
    )
    .replace("=\n  in (", "=\n  (");

    let arguments = [(1..20, 1..6), (64..120, 32..42)].map(|(n, columns)| {
        let (n, few) = (w.rng.usize(n), w.rng.usize(1..7));
        let grid = vec![w.rng.usize(1..6), w.rng.usize(columns)];
        let shapes = [vec![n], vec![few], vec![n], grid];
        let prims = inputs.iter().map(|it| it.0).chain([cell]);
        let mut values =
            prims.zip(shapes).map(|(prim, shape)| w.value(prim, shape, true)).collect_vec();
        values.extend([w.value(Prim::F64, vec![n], false), w.value(uniform, Vec::new(), true)]);
        values
    });
    Generated { source, arguments, rounds, has_floats: w.has_floats }
}

impl Writer {
    /// A name that `main` binds, and its value.
    fn stage(&mut self, n: &Size, [rows, columns]: [&Size; 2]) -> (String, String) {
        let (prim, depth) = (self.any_type(), self.rng.usize(2..6));
        let matrix = match self.rng.u8(..16) {
            0 => {
                let value = self.reduction(prim, n, depth);
                return (self.bind(prim), value);
            }
            1 | 6 => {
                let array = self.vector(prim, n, depth);
                return (self.name("kept"), self.compaction(&array, prim, n));
            }
            7 if prim.is_integer() => {
                let sums = self.tabulate(rows, |w| w.reduction(prim, columns, depth));
                return (self.bind(prim), format!("{prim}.sum {sums}"));
            }
            2 => Some((
                self.tabulate(rows, |w| w.vector(prim, columns, depth)),
                rows,
                columns.clone(),
            )),
            3 => Some((self.flat(prim, [rows, columns], depth), rows, columns.clone())),
            4 | 5 => {
                let size = self.pick(&[Size::new("m", 4), Size::new(3, 3)]);
                Some((self.tabulate(n, |w| w.vector(prim, &size, depth)), n, size))
            }
            _ => None,
        };
        if let Some((value, rows, size)) = matrix {
            let name = self.name("matrix");
            self.scope.matrices.push((Vector { name: name.clone(), prim, size }, rows.clone()));
            return (name, value);
        }
        let value = if self.one_in(3) {
            self.vector(prim, n, depth)
        } else {
            self.elements(prim, n, depth)
        };
        (self.bind_vector(prim, n), value)
    }

    /// A stencil on `grid` by flat indices, with a test for the border.
    fn flat(&mut self, prim: Prim, [rows, columns]: [&Size; 2], depth: usize) -> String {
        let (all, cell) = (Size::new("(h * w)", 120), self.scope.matrices[0].0.prim);
        let flat = self.tabulate(&all, |w| {
            let at = w.scope.counters[0].0.clone();
            let (y, x) = (w.bind_counter(rows), w.bind_counter(columns));
            let neighbour = w.pick(&["- 1", "+ 1", "- w", "+ w"]);
            let inside = w.using(&format!("cells[{at} {neighbour}]"), cell, prim, depth);
            let border = format!("{y} == 0 || {y} == h - 1 || {x} == 0 || {x} == w - 1");
            let edge = w.scalar(prim, 1);
            format!(
                "let ({y}, {x}) = ({at} / w, {at} % w) in if {border} then {edge} else {inside}"
            )
        });
        format!("(let cells = flatten grid in unflatten {flat})")
    }

    fn value(&mut self, prim: Prim, shape: Vec<usize>, has_extremes: bool) -> Value {
        let count = shape.iter().product();
        let scalars = (0..count).map(|_| match has_extremes && self.one_in(12) {
            _ if prim == Prim::Bool => Scalar::from_bits(prim, self.rng.u64(..2)),
            true if prim.is_float() => Scalar::from_f64(
                prim,
                self.pick(&[0.0, -0.0, f64::NAN, f64::INFINITY, -3e9, 1e19, 1e-40]),
            ),
            true => {
                let (lowest, any) = (-1 << (8 * prim.bytes() - 1), self.rng.i64(..));
                Scalar::from_i64(prim, self.pick(&[lowest, !lowest, -1, any]))
            }
            false if prim.is_float() => Scalar::from_f64(prim, 4.0 * self.rng.f64() - 2.0),
            false => Scalar::from_i64(prim, self.rng.i64(-4..40)),
        });
        Value::from_scalars(prim, shape, scalars.collect_vec())
    }
}
