//! The rules for operations with bodies: what holds inside each body, and what follows from it.

use std::rc::Rc;

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use super::{Guarded, ScopeKind, Simplifier};
use crate::ir::{Atom, BinaryOp, Body, LoopForm, Op, Order, Site, Stmt, Var};
use crate::rewrite::nature;

/// The most that both arms of a branch may cost together, for both to be computed.
const SPECULATION: usize = 12;
/// A branch that chooses more scalars than this costs less than a select for each.
const FEW_SELECTS: usize = 6;
/// The most statements in a loop that is compared with earlier ones.
const COMPARED: usize = 48;

impl Simplifier<'_> {
    pub(super) fn call(&mut self, results: Vec<Var>, op: Op) {
        self.place(results.clone(), op);
        results.into_iter().for_each(|result| self.complete_shape(result, |_| None));
    }

    /// The contents of a known box need no unpacking.
    pub(super) fn unpack(&mut self, results: Vec<Var>, packed: Atom, op: Op) {
        match self.definition(packed) {
            Some(Op::Pack(values))
                if values.iter().map(|value| value.ty()).eq(results.iter().map(|var| var.ty)) =>
            {
                let values = values.clone();
                self.inherit_guards(packed);
                izip!(results, values).for_each(|(result, value)| self.replace(result, value));
            }
            _ => self.call(results, op),
        }
    }

    pub(super) fn compound(&mut self, results: Vec<Var>, op: Op) {
        match op {
            Op::Branch { condition, then, otherwise } => {
                self.branch(results, condition, [then, otherwise])
            }
            Op::Build { extent, shapes, element } => self.build(results, extent, shapes, element),
            Op::Reduce { extent: count, start, .. }
            | Op::Loop { form: LoopForm::For(count), start, .. }
                if self.holds(&[(count, Atom::i64(0), 0)]) =>
            {
                izip!(results, start).for_each(|(result, start)| self.replace(result, start));
            }
            Op::Loop { start, form, body } => self.repetition(results, start, form, body),
            Op::Reduce { .. } | Op::Scan { .. } => self.fold(results, op),
            Op::Scatter { .. } => self.scatter(results, op),
            _ => self.derivative(results, op),
        }
    }

    /// Emits a statement whose bodies are done, and gives its results these leading extents.
    fn finish(&mut self, results: &[Var], op: Op, shapes: Vec<Vec<Option<Guarded>>>) {
        let is_new = matches!(op, Op::Build { .. } | Op::Scan { .. });
        self.place(results.to_vec(), op);
        results.iter().for_each(|&result| self.known_mut(result).is_new = is_new);
        for (&result, shape) in izip!(results, shapes.iter().chain(std::iter::repeat(&Vec::new())))
        {
            self.complete_shape(result, |axis| shape.get(axis).cloned().flatten());
        }
    }

    fn shapes_of(&self, atoms: &[Atom]) -> Vec<Vec<Option<Guarded>>> {
        atoms.iter().map(|&atom| self.shape(atom).iter().cloned().map(Some).collect()).collect()
    }

    fn is_outer(&self, atom: Atom) -> bool {
        self.level(atom) <= self.depth()
    }

    /// A body that runs for each index below `count`, which is its last parameter.
    fn counted_body(&mut self, body: &mut Body, count: Atom, enter: impl FnOnce(&mut Self)) {
        let index = Atom::Var(*body.params.last().expect("the body has an index"));
        self.body(body, ScopeKind::Loop, |s| {
            for (low, high, gap) in
                [(Atom::i64(0), index, 0), (index, count, 1), (Atom::i64(0), count, 1)]
            {
                s.assume_gap(low, high, gap, &[]);
            }
            enter(s);
        });
    }

    /// Emits a body's statements here, after the guards in hand, and gives its results.
    fn splice(&mut self, body: Body) -> Vec<Guarded> {
        let (guards, site) = (self.guarded(Atom::bool(true)).proofs, self.site.clone());
        body.stmts.into_iter().for_each(|stmt| self.stmt(stmt, &guards));
        let results = body.results.iter().map(|&result| {
            self.guards.clone_from(&guards);
            let result = self.resolve(result);
            self.guarded(result)
        });
        let results = results.collect();
        (self.guards, self.site) = (guards, site);
        results
    }

    fn branch(&mut self, results: Vec<Var>, condition: Atom, mut arms: [Body; 2]) {
        if let Atom::Const(taken) = condition {
            let values = self.splice(std::mem::take(&mut arms[usize::from(!taken.to_bool())]));
            return self.replacements.extend(izip!(results, values));
        }
        for (arm, taken) in izip!(&mut arms, [true, false]) {
            self.body(arm, ScopeKind::Branch, |s| s.assume(condition, taken, &[]));
        }
        let differing = izip!(&arms[0].results, &arms[1].results).filter(|(a, b)| a != b);
        let is_wide = differing.count() > FEW_SELECTS;
        if !(is_wide && self.tests_a_tag(condition)) && self.may_speculate(&results, &arms) {
            let [then, otherwise] = arms.map(|arm| self.splice(arm));
            for (result, a, b) in izip!(results, then, otherwise) {
                let value = self.choose(condition, &a, &b);
                self.replacements.insert(result, value);
            }
            return;
        }
        // A result or an extent that both arms take from outside needs no branch.
        let guards = self.guards.clone();
        let mut shapes = Vec::new();
        for (&result, &a, &b) in izip!(&results, &arms[0].results, &arms[1].results) {
            let extents = izip!(self.shape(a).to_vec(), self.shape(b).to_vec());
            shapes.push(
                extents
                    .map(|(a, b)| self.choose_outer(condition, a.atom, b.atom, &guards))
                    .collect(),
            );
            if a == b || !is_wide {
                let value = self.choose_outer(condition, a, b, &guards);
                self.replacements.extend(value.map(|value| (result, value)));
            }
        }
        self.note_small(&results, &[&arms[0].results, &arms[1].results]);
        let [then, otherwise] = arms;
        self.finish(&results, Op::Branch { condition, then, otherwise }, shapes);
        results.iter().for_each(|&result| self.known_mut(result).is_chosen = true);
    }

    /// Whether it asks which arm of an earlier branch was taken. The two may then be joined.
    fn tests_a_tag(&self, condition: Atom) -> bool {
        let tag = match self.definition(condition) {
            Some(&Op::Binary(BinaryOp::Eq | BinaryOp::Ne, tag, Atom::Const(_))) => tag,
            _ => condition,
        };
        tag.as_var().is_some_and(|tag| self.known[&tag].is_chosen)
    }

    /// Cheap arithmetic may run whether or not it's wanted, and so may a read that is in bounds either
    /// way. But the derivative of an unwanted float would be multiplied by zero, and an infinite one
    /// would make a NaN of that.
    fn may_speculate(&mut self, results: &[Var], arms: &[Body; 2]) -> bool {
        let has_float = |vars: &[Var]| vars.iter().any(|var| var.ty.prim().is_float());
        let needs_slopes = self.differentiable && has_float(results);
        let mut bounds = Vec::new();
        let mut is_harmless = |stmt: &Stmt| match &stmt.op {
            _ if needs_slopes && has_float(&stmt.results) => false,
            Op::Index { array, indices } if stmt.results[0].ty.rank() == 0 => {
                let pairs = izip!(indices, self.shape(*array));
                bounds.extend(pairs.flat_map(|(&at, n)| [(Atom::i64(0), at, 0), (at, n.atom, 1)]));
                stmt.after.is_empty() && indices.iter().chain([array]).all(|&it| self.is_outer(it))
            }
            op => op.is_arithmetic(),
        };
        results.iter().all(|result| result.ty.rank() == 0)
            && arms.iter().flat_map(|arm| &arm.stmts).all(&mut is_harmless)
            && arms.iter().map(nature::body_cost).sum::<usize>() <= SPECULATION
            && self.holds(&bounds)
    }

    fn choose(&mut self, condition: Atom, a: &Guarded, b: &Guarded) -> Guarded {
        self.apart(|s| {
            let (a, b) = (s.unguard(a), s.unguard(b));
            if a == b { a } else { s.emit(Op::Select(condition, a, b)) }
        })
    }

    fn choose_outer(
        &mut self,
        condition: Atom,
        a: Atom,
        b: Atom,
        guards: &[Var],
    ) -> Option<Guarded> {
        let possible = self.is_outer(a) && self.is_outer(b) && (a == b || a.ty().rank() == 0);
        let [a, b] = [a, b].map(|atom| Guarded { atom, proofs: guards.to_vec() });
        possible.then(|| self.choose(condition, &a, &b))
    }

    fn build(
        &mut self,
        results: Vec<Var>,
        extent: Atom,
        shapes: Vec<Vec<Atom>>,
        mut element: Body,
    ) {
        let Guarded { proofs, .. } = self.guarded(extent);
        self.counted_body(&mut element, extent, |_| {});
        let mut earlier = FxHashMap::default();
        let mut contents = Vec::new();
        for (&result, &item) in izip!(&results, &element.results) {
            let first = *earlier.entry(item).or_insert(result);
            let same = Some(first)
                .filter(|&first| first != result && item.ty().rank() == 0)
                .map(Atom::Var);
            let part = self.copied_part(extent, element.params[0], item);
            if let Some(same) = same.or_else(|| self.original(part.as_ref()?)) {
                self.replace(result, same);
            }
            contents.push((self.formula(&element, item), part));
        }
        let known = |&atom: &Atom| Some(Guarded { atom, proofs: proofs.clone() });
        let extents = shapes
            .iter()
            .map(|shape| [&extent].into_iter().chain(shape).map(known).collect())
            .collect();
        self.finish(&results, Op::Build { extent, shapes, element }, extents);
        for (result, contents) in izip!(results, contents) {
            let known = self.known_mut(result);
            (known.formula, known.copied_part) = contents;
        }
        self.assume_gap(Atom::i64(0), extent, 0, &proofs);
    }

    /// The array and the indices of the part that a build only copies.
    fn copied_part(&self, extent: Atom, index: Var, item: Atom) -> Option<(Atom, Vec<Atom>)> {
        let known = Some(&self.known[&item.as_var()?]).filter(|known| known.after.is_empty())?;
        let (array, mut indices) = match known.definition.as_deref() {
            Some(Op::Index { array, indices }) => (*array, indices.clone()),
            _ => known.copied_part.clone()?,
        };
        let is_whole =
            indices.pop() == Some(index.into()) && self.shape(array)[indices.len()].atom == extent;
        (is_whole && self.is_outer(array) && indices.iter().all(|&at| self.is_outer(at)))
            .then_some((array, indices))
    }

    /// A copy of a part or a view is worth keeping: it lets go of the source, to be updated in place.
    fn original(&self, (array, indices): &(Atom, Vec<Atom>)) -> Option<Atom> {
        (indices.is_empty() && self.is_new(*array)).then_some(*array)
    }

    fn repetition(
        &mut self,
        results: Vec<Var>,
        start: Vec<Atom>,
        mut form: LoopForm,
        mut body: Body,
    ) {
        let params = body.params.clone();
        match &mut form {
            LoopForm::For(count) => {
                self.counted_body(&mut body, *count, |s| s.enter_state(&params, &results, &start))
            }
            LoopForm::While(condition) => {
                let tested = condition.params.clone();
                self.body(condition, ScopeKind::Loop, |s| s.enter_state(&tested, &results, &start));
                self.body(&mut body, ScopeKind::Loop, |s| s.enter_state(&params, &results, &start));
            }
        }
        self.drop_unchanged(&results, &start, &body);
        self.note_small(&results, &[&start, &body.results]);
        let shapes = self.invariant_shapes(&results, &start, &body);
        self.finish(&results, Op::Loop { start, form, body }, shapes);
    }

    fn fold(&mut self, results: Vec<Var>, mut op: Op) {
        let is_scan = matches!(op, Op::Scan { .. });
        let (Op::Reduce { extent, element, start, combine, order }
        | Op::Scan { extent, element, start, combine, order }) = &mut op
        else {
            unreachable!("the caller matched a fold")
        };
        let length = self.guarded(*extent);
        self.counted_body(element, *extent, |_| {});
        let params = combine.params.clone();
        self.body(combine, ScopeKind::Loop, |s| s.enter_state(&params, &results, start));
        let mut shapes = self.invariant_shapes(&results, start, combine);
        if element.result_types() == combine.result_types() {
            self.note_small(&results, &[start, &element.results, &combine.results]);
        }
        if is_scan {
            shapes = self.shapes_of(start);
            shapes.iter_mut().for_each(|shape| shape.insert(0, Some(length.clone())));
        }
        if nature::field_operations(combine).is_some() {
            *order = Order::Commutative;
        }
        match (&results[..], self.comparable(&op)) {
            (&[result], Some(key)) if result.ty.rank() == 0 => match self.available.get(&key) {
                Some(&earlier) => self.replace(result, earlier.into()),
                None => {
                    let level = self.place(results, op);
                    self.make_available(Rc::new(key), result, level);
                }
            },
            _ => self.finish(&results, op, shapes),
        }
    }

    /// A small pure operation, without its sites and with its own variables named by their order.
    fn comparable(&self, op: &Op) -> Option<Op> {
        let is_distinct = |op: &Op| {
            matches!(op, Op::Accumulate { .. } | Op::Call { .. } | Op::Opaque(_) | Op::Probe { .. })
        };
        if op
            .bodies()
            .any(|body| nature::size(body) > COMPARED || nature::contains(body, is_distinct))
        {
            return None;
        }
        let mut stmt =
            Stmt { results: Vec::new(), op: op.clone(), after: Vec::new(), site: Site::default() };
        nature::builder_from(u32::MAX / 2).rename(&mut stmt, &mut FxHashMap::default());
        for body in stmt.op.bodies_mut() {
            nature::inside_out(body, &mut |body| {
                body.stmts.iter_mut().for_each(|stmt| stmt.site = Site::default());
                true
            });
        }
        Some(stmt.op)
    }

    fn scatter(&mut self, results: Vec<Var>, mut op: Op) {
        let Op::Scatter { targets, extent, element, combine } = &mut op else {
            unreachable!("the caller matched a scatter")
        };
        self.counted_body(element, *extent, |_| {});
        combine.iter_mut().for_each(|combine| self.body(combine, ScopeKind::Loop, |_| {}));
        let shapes = self.shapes_of(targets);
        self.finish(&results, op, shapes);
    }

    /// The function sees its point's extents, and each derivative has the shape of its value.
    fn derivative(&mut self, results: Vec<Var>, mut op: Op) {
        let (Op::Jvp { function, at, .. }
        | Op::Vjp { function, at, .. }
        | Op::Custom { function, at, .. }) = &mut op
        else {
            unreachable!("the caller matched every other operation")
        };
        let (params, point) = (function.params.clone(), self.shapes_of(at));
        self.body(function, ScopeKind::Function, |s| {
            izip!(params, &point)
                .for_each(|(param, shape)| s.complete_shape(param, |axis| shape[axis].clone()));
        });
        let guards = self.guards.clone();
        let outer = |extent: &Guarded| {
            self.is_outer(extent.atom)
                .then(|| Guarded { atom: extent.atom, proofs: guards.clone() })
        };
        let values =
            function.results.iter().map(|&result| self.shape(result).iter().map(outer).collect());
        let values = values.collect_vec();
        let shapes = match &mut op {
            Op::Custom { backward, saved, .. } => {
                self.body(backward, ScopeKind::Function, |_| {});
                values[*saved..].to_vec()
            }
            Op::Vjp { .. } => [values, point].concat(),
            _ => [values.clone(), values].concat(),
        };
        self.finish(&results, op, shapes);
    }
}
