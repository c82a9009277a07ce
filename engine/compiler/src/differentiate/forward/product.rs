//! The tangent of a product of many floats.

use super::Forward;
use crate::differentiate::products::{factors, is_moderate, weighted_slopes};
use crate::differentiate::reverse::{is_light, reader, renamed, summed};
use crate::differentiate::{copy, types};
use crate::ir::{Body, Op, Order, Stmt};

impl Forward<'_> {
    /// By the product rule, unless that comes near either end of the type's range.
    pub(super) fn product(&mut self, stmt: &Stmt) {
        let Op::Reduce { extent, element, start, order, .. } = &stmt.op else {
            unreachable!("a product is a reduction")
        };
        let (mut pairs, start) = (self.body(element, 0, &[true]), self.paired(start, &[true]));
        let builder = &mut self.pass.builder;
        let extent = builder.guarded(*extent, &stmt.after);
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
        let fold = Op::Reduce { extent, element, start: start.clone(), combine, order };
        let plain = builder.emit_after(fold, &stmt.after);
        let conditions = [plain[0], plain[1]].map(|number| is_moderate(builder, number));
        let condition = builder.all(conditions);
        let then = Body { results: vec![plain[1]], ..Body::default() };
        let otherwise = builder.body([], |builder, _| {
            let items = builder.emit_after(stored(pairs), &stmt.after);
            let [values, tangents] = [0, 1].map(|part| factors(builder, start[part], items[part]));
            let terms =
                weighted_slopes(builder, values, |builder, i| builder.index(tangents, &[i]));
            let (count, term) = (builder.extent(terms, 0), reader(builder, &[terms]));
            let sum = summed(builder, count, term);
            builder.emit(sum)
        });
        let tangent = builder.value(Op::Branch { condition, then, otherwise });
        builder.push(copy(stmt, stmt.results[0], plain[0]));
        self.tangents.insert(stmt.results[0], tangent);
    }
}
