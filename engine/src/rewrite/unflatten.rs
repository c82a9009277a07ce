//! Turns a reduction over a flattened `build` into a reduction of each row and one of those, so that
//! the build can be fused with it.

use std::mem;

use rustc_hash::FxHashMap;

use super::nature::{self, copy};
use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Stmt, Type, Var};

pub fn unflatten(builder: &mut Builder, function: &mut Body) -> bool {
    nature::inside_out(function, &mut |body| {
        let flats = flattened_builds(body);
        if flats.is_empty() {
            return false;
        }
        let mut changed = false;
        builder.begin();
        for mut stmt in mem::take(&mut body.stmts) {
            builder.site = stmt.site.clone();
            changed |= nest(builder, &mut stmt, &flats).is_some();
            builder.push(stmt);
        }
        body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
        changed
    })
}

struct Flat {
    source: Atom,
    rows: Atom,
    columns: Atom,
    /// The product of those.
    length: Atom,
    after: Vec<Var>,
}

/// Those that are used just once.
fn flattened_builds(body: &Body) -> FxHashMap<Var, Flat> {
    let mut flats = FxHashMap::default();
    if !body.stmts.iter().any(|stmt| matches!(stmt.op, Op::Flatten(_))) {
        return flats;
    }
    let mut uses: FxHashMap<Var, usize> = FxHashMap::default();
    body.for_each_use(&mut |var| *uses.entry(var).or_default() += 1);
    let (mut builds, mut products) = (FxHashMap::default(), FxHashMap::default());
    for stmt in &body.stmts {
        match (&stmt.op, &stmt.results[..]) {
            (Op::Build { extent, shapes, .. }, [array]) if uses.get(array) == Some(&1) => {
                builds.extend(
                    shapes[0].first().map(|&columns| (Atom::Var(*array), (*extent, columns, stmt))),
                );
            }
            (&Op::Binary(BinaryOp::Mul, a, b), &[product]) => {
                products.extend([((a, b), product), ((b, a), product)])
            }
            _ => {}
        }
    }
    flats.extend(body.stmts.iter().filter_map(|stmt| {
        let Op::Flatten(source) = stmt.op else { return None };
        let &(rows, columns, build) =
            builds.get(&source).filter(|_| uses.get(&stmt.results[0]) == Some(&1))?;
        let length = match (rows, columns) {
            (Atom::Const(a), Atom::Const(b)) => BinaryOp::Mul.apply(a, b).into(),
            _ => (*products.get(&(rows, columns))?).into(),
        };
        let after = [&build.after[..], &stmt.after].concat();
        Some((stmt.results[0], Flat { source, rows, columns, length, after }))
    }));
    flats
}

fn nest(builder: &mut Builder, stmt: &mut Stmt, flats: &FxHashMap<Var, Flat>) -> Option<()> {
    let Op::Reduce { extent, element, combine, order, .. } = &mut stmt.op else { return None };
    let start = nature::identities(combine)?;
    let position = element.params[0];
    let (flat, read) = element.stmts.iter_mut().find_map(|read| {
        let Op::Index { array, indices } = &read.op else { return None };
        let flat = flats.get(&array.as_var()?)?;
        (indices[0] == position.into() && flat.length == *extent).then_some((flat, read))
    })?;
    let [row, column] = [(); 2].map(|()| builder.fresh(Type::I64));
    if let Op::Index { array, indices } = &mut read.op {
        *array = flat.source;
        indices.splice(..1, [row.into(), column.into()]);
    }
    let like = Stmt { after: Vec::new(), ..read.clone() };

    builder.begin();
    builder.begin();
    let first = builder.mul(row.into(), flat.columns);
    let index = builder.add(first, column.into());
    builder.push(copy(&like, position, index));
    element.stmts.drain(..).for_each(|stmt| builder.push(stmt));
    let inner = builder.end(vec![column], mem::take(&mut element.results));
    let types = combine.params.iter().map(|param| param.ty);
    let again = builder.body(types, |builder, params| builder.inline(combine, params));
    let totals = builder.emit(Op::Reduce {
        extent: flat.columns,
        element: inner,
        start,
        combine: again,
        order: *order,
    });
    (*extent, *element) = (flat.rows, builder.end(vec![row], totals));
    stmt.after.extend(&flat.after);
    Some(())
}
