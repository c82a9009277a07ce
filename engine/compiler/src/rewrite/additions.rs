//! Sums in a loop's state what each step would add at one place of an accumulator, and adds it once.
//! That is how a parameter's adjoint stays in a register through the steps of an integration.

use std::mem;

use indexmap::IndexMap;
use itertools::{Itertools, izip};
use rustc_hash::FxHashSet;

use super::nature::{self, FEW_ELEMENTS};
use crate::ir::{Atom, BinaryOp, Body, Builder, LoopForm, Op, Stmt, Var};

/// An accumulator and indices.
type Place = (Atom, Vec<Atom>);

pub fn gather(builder: &mut Builder, function: &mut Body) -> bool {
    let adds = |op: &Op| matches!(op, Op::Accumulate { .. });
    nature::contains(function, adds)
        && nature::inside_out(function, &mut |body| {
            let mut changed = false;
            builder.begin();
            for mut stmt in mem::take(&mut body.stmts) {
                match take_additions(&mut stmt) {
                    Some(terms) => {
                        sum_in_state(builder, stmt, terms);
                        changed = true;
                    }
                    None => builder.push(stmt),
                }
            }
            body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
            changed
        })
}

/// The scalars that a step adds at each place that doesn't depend on it.
fn take_additions(stmt: &mut Stmt) -> Option<IndexMap<Place, Vec<Atom>>> {
    let (Op::Loop { form: LoopForm::For(_), body, .. } | Op::Reduce { element: body, .. }) =
        &mut stmt.op
    else {
        return None;
    };
    let results = body.stmts.iter().flat_map(|stmt| &stmt.results);
    let local: FxHashSet<Var> = body.params.iter().chain(results).copied().collect();
    let mut terms: IndexMap<Place, Vec<Atom>> = IndexMap::new();
    body.stmts.retain(|inner| {
        let Op::Accumulate { accumulator, indices, value } = &inner.op else { return true };
        let vars = indices.iter().chain([accumulator]).filter_map(|atom| atom.as_var());
        let stays = vars.chain(inner.after.iter().copied()).any(|var| local.contains(&var))
            || value.ty().rank() > 0
            || !value.ty().prim().is_float()
            || terms.len() >= FEW_ELEMENTS;
        if !stays {
            terms.entry((*accumulator, indices.clone())).or_default().push(*value);
            stmt.after.extend(&inner.after);
        }
        stays
    });
    Some(terms).filter(|terms| !terms.is_empty())
}

fn sum_in_state(builder: &mut Builder, mut stmt: Stmt, terms: IndexMap<Place, Vec<Atom>>) {
    builder.site = stmt.site.clone();
    let (count, _) = nature::counted(&stmt.op).expect("the loop is counted");
    let types = terms.values().map(|values| values[0].ty()).collect_vec();
    let [sums, states, items] = [(); 3].map(|()| builder.fresh_all(types.iter().copied()));
    let zeros = types.iter().map(|ty| Atom::number(ty.prim(), -0.0));
    let mut total_in = |body: &mut Body, lists: Vec<Vec<Atom>>| {
        builder.begin();
        let totals =
            lists.into_iter().flat_map(|it| it.into_iter().reduce(|a, b| builder.add(a, b)));
        body.results.splice(..0, totals.collect_vec());
        body.stmts.extend(builder.end(Vec::new(), Vec::new()).stmts);
    };
    match &mut stmt.op {
        Op::Loop { start, body, .. } => {
            let lists =
                izip!(&states, terms.values()).map(|(&sum, it)| [it, &[sum.into()][..]].concat());
            total_in(body, lists.collect());
            body.params.splice(..0, states);
            start.splice(..0, zeros);
        }
        Op::Reduce { element, start, combine, .. } => {
            total_in(element, terms.values().cloned().collect());
            total_in(
                combine,
                izip!(&states, &items).map(|(&a, &b)| vec![a.into(), b.into()]).collect(),
            );
            combine.params.splice(start.len()..start.len(), items);
            combine.params.splice(..0, states);
            start.splice(..0, zeros);
        }
        _ => unreachable!("no other loop gives up its additions"),
    }
    stmt.results.splice(..0, sums.iter().copied());
    let after = stmt.after.clone();
    builder.push(stmt);

    let add_all = |builder: &mut Builder| {
        for ((accumulator, indices), sum) in izip!(terms.into_keys(), sums) {
            builder.emit_after(Op::Accumulate { accumulator, indices, value: sum.into() }, &after);
        }
        Vec::new()
    };
    // With no steps, nothing has shown that the places are in bounds.
    match builder.binary(BinaryOp::Lt, Atom::i64(0), count) {
        condition if condition == Atom::bool(true) => _ = add_all(builder),
        condition => {
            let then = builder.body([], |builder, _| add_all(builder));
            builder.emit(Op::Branch { condition, then, otherwise: Body::default() });
        }
    }
}
