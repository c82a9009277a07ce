//! Turns a reduction over a flattened `build` or view into a reduction of each row and one of those,
//! so that the build can be fused with it, and the view isn't copied.

use std::mem;

use rustc_hash::FxHashMap;

use super::nature;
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
    // The extents of each build, or flattening of one, and the proofs that it needs.
    let mut sources: FxHashMap<Atom, (Vec<Atom>, Vec<Var>)> = FxHashMap::default();
    let products = products(body);
    for stmt in &body.stmts {
        for (field, &array) in stmt.results.iter().enumerate() {
            let (shape, after) = match &stmt.op {
                _ if uses.get(&array) != Some(&1) => continue,
                Op::Build { extent, shapes, .. } => {
                    ([&[*extent], &shapes[field][..]].concat(), stmt.after.clone())
                }
                Op::View { view, .. } => {
                    (view.axes.iter().map(|axis| axis.extent).collect(), stmt.after.clone())
                }
                Op::Flatten(source) if let Some((shape, after)) = sources.get(source) => {
                    let (rows, columns) = (shape[0], shape[1]);
                    let Some(length) = product(rows, columns, &products) else { continue };
                    let after = [&after[..], &stmt.after].concat();
                    flats.insert(
                        array,
                        Flat { source: *source, rows, columns, length, after: after.clone() },
                    );
                    ([&[length], &shape[2..]].concat(), after)
                }
                _ => continue,
            };
            sources.insert(array.into(), (shape, after));
        }
    }
    flats
}

fn products(body: &Body) -> FxHashMap<(Atom, Atom), Var> {
    let products = body.stmts.iter().filter_map(|stmt| match stmt.op {
        Op::Binary(BinaryOp::Mul, a, b) => {
            Some([(a, b), (b, a)].map(|pair| (pair, stmt.results[0])))
        }
        _ => None,
    });
    products.flatten().collect()
}

fn product(a: Atom, b: Atom, products: &FxHashMap<(Atom, Atom), Var>) -> Option<Atom> {
    match (a, b) {
        (Atom::Const(a), Atom::Const(b)) => Some(BinaryOp::Mul.apply(a, b).into()),
        _ => products.get(&(a, b)).map(|&product| product.into()),
    }
}

fn nest(builder: &mut Builder, stmt: &mut Stmt, flats: &FxHashMap<Var, Flat>) -> Option<()> {
    let Op::Reduce { extent, element, combine, order, .. } = &mut stmt.op else { return None };
    let start = nature::identities(combine)?;
    let position = element.params[0];
    let [row, column] = [(); 2].map(|()| builder.fresh(Type::I64));
    // The first flattening that is read in step decides the rows, and those like it follow.
    let mut first: Option<&Flat> = None;
    nature::inside_out(element, &mut |body| {
        for read in &mut body.stmts {
            if let Op::Index { array, indices } = &mut read.op
                && let Some(flat) = array.as_var().and_then(|array| flats.get(&array))
                && (indices[0], flat.length) == (position.into(), *extent)
                && first.get_or_insert(flat).columns == flat.columns
            {
                *array = flat.source;
                indices.splice(..1, [row.into(), column.into()]);
                stmt.after.extend(&flat.after);
            }
        }
        true
    });
    let flat = first?;

    builder.begin();
    builder.begin();
    let first = builder.mul(row.into(), flat.columns);
    let index = builder.add(first, column.into());
    let (results, site) = (vec![position], stmt.site.clone());
    builder.push(Stmt { results, op: Op::Copy(index), after: Vec::new(), site });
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
    Some(())
}
