//! Small matrices of an iteration's own.

use compiler::ir::Prim;

use crate::writer::{Size, Vector, Writer};

impl Writer {
    /// A scalar from a matrix that a loop has updated.
    pub fn through_matrix(&mut self, prim: Prim, depth: usize) -> String {
        let (cell, depth) = (self.any_type(), depth / 2);
        self.with_size(|w, rows| {
            w.repeated(rows.about, |w| {
                w.with_size(|w, columns| w.matrix(prim, cell, [rows, columns], depth))
            })
        })
    }

    fn matrix(
        &mut self,
        prim: Prim,
        cell: Prim,
        [rows, columns]: [&Size; 2],
        depth: usize,
    ) -> String {
        let start = self.tabulate(rows, |w| w.vector(cell, columns, depth));
        let name = self.name("matrix");
        let row = Vector { name: name.clone(), prim: cell, size: columns.clone() };
        let matrix = (row, rows.clone());
        let head = format!("loop ({name}: *[{rows}][{columns}]{cell}) = {start}");
        let changed = self.repeated(3, |w| {
            let rounds = w.rounds();
            w.scope.matrices.push(matrix.clone());
            let [y, other, x] = [rows, rows, columns].map(|size| w.index(size, 1));
            let (new, place) = match w.rng.u8(..4) {
                0 => (format!("copy {name}[{other}]"), "y"),
                1 => (format!("copy {}", w.vector(cell, columns, depth)), "y"),
                2 => (format!("copy {}", w.vector(cell, rows, depth)), ":, x"),
                _ => (w.using(&format!("{name}[{other}, 0]"), cell, cell, depth), "y, x"),
            };
            let places = format!("let (y: i64, x: i64) = ({y}, {x})");
            format!("{head} {rounds} do let new = {new} {places} in {name} with [{place}] = new")
        });
        self.scope.matrices.push(matrix);
        let all = Size::new(format!("({rows} * {columns})"), rows.about * columns.about);
        let (view, size) = match self.rng.u8(..4) {
            0 => (format!("flatten {name}"), &all),
            1 => (format!("(flatten (transpose {name}) :> [{all}]{cell})"), &all),
            2 => (format!("{name}[:, {}]", self.index(columns, 1)), rows),
            _ => (format!("{name}[{}]", self.index(rows, 1)), columns),
        };
        format!("(let {name} = {changed} in {})", self.consume(&view, cell, size, prim, depth))
    }
}
