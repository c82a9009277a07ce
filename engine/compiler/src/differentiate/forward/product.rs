//! The tangent of a product of many floats, or of their running products.

use super::Forward;
use crate::differentiate::products::{
    after_the_start, factors, few_indices, few_slopes, is_moderate, running_tangents,
    unless_overflowed, weighted_slopes,
};
use crate::differentiate::reverse::{is_light, reader, renamed, summed};
use crate::differentiate::{copy, types};
use crate::ir::{Body, Builder, Op, Order, Stmt};

impl Forward<'_> {
    /// By the product rule, unless that comes near either end of the type's range.
    pub(super) fn product(&mut self, stmt: &Stmt) {
        let (Op::Reduce { extent: count, element, start, order, .. }
        | Op::Scan { extent: count, element, start, order, .. }) = &stmt.op
        else {
            unreachable!("a product is a fold")
        };
        let (mut pairs, start) = (self.body(element, 0, &[true]), self.paired(start, &[true]));
        let builder = &mut self.pass.builder;
        let extent = builder.guarded(*count, &stmt.after);
        let stored = |element| Op::Build { extent, shapes: vec![Vec::new(); 2], element };
        if !is_light(&pairs) {
            let arrays = builder.emit_after(stored(pairs), &stmt.after);
            pairs = reader(builder, &arrays);
        }
        let combine = builder.body(types(&start).repeat(2), |builder, params| {
            let &[a, da, b, db] = params else { unreachable!("there are two pairs") };
            let (left, right) = (builder.mul(da, b), builder.mul(db, a));
            vec![builder.mul(a, b), builder.add(left, right)]
        });
        let (element, order) = (renamed(builder, &pairs), Order::Associative.min(*order));
        let all_factors = |builder: &mut Builder| {
            let items = builder.emit_after(stored(pairs.clone()), &stmt.after);
            [0, 1].map(|part| factors(builder, start[part], items[part]))
        };
        let (first, is_scan) = (start.clone(), matches!(stmt.op, Op::Scan { .. }));
        let fold = match is_scan {
            true => Op::Scan { extent, element, start: first, combine, order },
            false => Op::Reduce { extent, element, start: first, combine, order },
        };
        let plain = builder.emit_after(fold, &stmt.after);
        let tangent = if is_scan {
            unless_overflowed(builder, plain[1], |builder| {
                let [values, tangents] = all_factors(builder);
                let tangents = running_tangents(builder, values, tangents);
                after_the_start(builder, tangents, extent)
            })
        } else if let Some(indices) = few_indices(*count) {
            builder.begin();
            let items = indices.map(|index| builder.inline(&pairs, &[index]));
            let (values, tangents): (Vec<_>, Vec<_>) =
                [start.clone()].into_iter().chain(items).map(|pair| (pair[0], pair[1])).unzip();
            for mut read in builder.end(Vec::new(), Vec::new()).stmts {
                read.after.extend(&stmt.after);
                builder.push(read);
            }
            let terms = few_slopes(builder, &values, &tangents);
            terms.into_iter().reduce(|a, b| builder.add(a, b)).expect("there are factors")
        } else {
            let conditions = [plain[0], plain[1]].map(|number| is_moderate(builder, number));
            let condition = builder.all(conditions);
            let then = Body { results: vec![plain[1]], ..Body::default() };
            let otherwise = builder.body([], |builder, _| {
                let [values, tangents] = all_factors(builder);
                let terms =
                    weighted_slopes(builder, values, |builder, i| builder.index(tangents, &[i]));
                let (count, term) = (builder.extent(terms, 0), reader(builder, &[terms]));
                let sum = summed(builder, count, term);
                builder.emit(sum)
            });
            builder.value(Op::Branch { condition, then, otherwise })
        };
        builder.push(copy(stmt, stmt.results[0], plain[0]));
        self.tangents.insert(stmt.results[0], tangent);
    }
}
