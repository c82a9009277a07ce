//! Writes several array operations of one extent as one loop, whose state is all of theirs.

use itertools::{Itertools, izip};

use super::take_items;
use crate::ir::{Atom, Body, Builder, LoopForm, Op, Order, Scalar, Stmt, Substitution, Type, Var};
use crate::rewrite::nature;

pub struct Link {
    pub stmt: Stmt,
    /// Whether only later links read its arrays, so that they aren't stored.
    pub is_inner: bool,
    /// For a scan, the results of an earlier reduction that gives its last state.
    pub totals: Option<Vec<Var>>,
}

/// Either all links that aren't inner give an element at each index, or none does.
pub fn join(builder: &mut Builder, links: Vec<Link>) -> Stmt {
    let last = &links[links.len() - 1].stmt;
    let (extent, _) = nature::counted(&last.op).expect("a link is a loop");
    let (site, stores) = (last.site.clone(), matches!(last.op, Op::Build { .. } | Op::Scan { .. }));
    let scatters = links.iter().any(|link| matches!(link.stmt.op, Op::Scatter { .. }));
    let index = builder.fresh(Type::I64);
    let (mut start, mut state, mut next) = (Vec::new(), Vec::new(), Vec::new());
    let (mut results, mut after, mut items) = (Vec::new(), Vec::new(), Substitution::default());

    builder.site = site.clone();
    builder.begin();
    for Link { mut stmt, is_inner, .. } in links {
        let element = nature::first_body(&mut stmt.op);
        take_items(element, &items);
        let values = builder.inline(element, &[index.into()]);
        // A map's state is its last element.
        let first = match &stmt.op {
            Op::Reduce { start, .. } | Op::Scan { start, .. } => start.clone(),
            Op::Scatter { targets, .. } => targets.clone(),
            _ => values.iter().map(|value| Scalar::zero(value.ty().prim()).into()).collect(),
        };
        let own = builder.fresh_all(first.iter().map(|first| first.ty()));
        let old = own.iter().map(|&field| Atom::Var(field)).collect_vec();
        let new = match &stmt.op {
            Op::Reduce { combine, .. } | Op::Scan { combine, .. } => {
                builder.inline(combine, &[old, values].concat())
            }
            Op::Scatter { .. } => write(builder, old, &values),
            _ => values,
        };
        if matches!(stmt.op, Op::Build { .. } | Op::Scan { .. }) {
            items.extend(izip!(stmt.results.iter().copied(), new.iter().copied()));
        }
        results.extend(match is_inner && !stores {
            true => builder.fresh_all(own.iter().map(|field| field.ty)),
            false => stmt.results,
        });
        start.extend(first);
        state.extend(own);
        next.extend(new);
        after.extend(stmt.after);
    }
    let combine = builder.end([state, vec![index]].concat(), next);
    let (element, order) = (builder.body([Type::I64], |_, it| it.to_vec()), Order::Sequential);
    let op = match (stores, scatters) {
        (true, _) => Op::Scan { extent, element, start, combine, order },
        (_, true) => Op::Loop { start, form: LoopForm::For(extent), body: combine },
        _ => Op::Reduce { extent, element, start, combine, order },
    };
    Stmt { results, op, after, site }
}

/// One step of a scatter, whose element is the indices and then a value for each target.
fn write(builder: &mut Builder, targets: Vec<Atom>, element: &[Atom]) -> Vec<Atom> {
    let (indices, values) = element.split_at(element.len() - targets.len());
    let bounds = targets.iter().flat_map(|&it| izip!(indices, builder.shape(it))).collect_vec();
    let tests = bounds.into_iter().map(|(&at, extent)| builder.in_bounds(at, extent)).collect_vec();
    let condition = builder.all(tests);
    let then = builder.body([], |builder, _| {
        let update = |(&array, &value)| Op::Update { array, indices: indices.to_vec(), value };
        izip!(&targets, values).map(update).map(|op| builder.value(op)).collect()
    });
    let otherwise = Body { results: targets, ..Body::default() };
    builder.emit(Op::Branch { condition, then, otherwise })
}
