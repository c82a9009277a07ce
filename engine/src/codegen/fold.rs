//! Reductions and scans.
//!
//! In chunks, the first starts from the start value, so that enters once. Each other starts from a
//! neutral element if one is known, and else from its own first element.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::emitter::Emitter;
use super::lanes::Sink;
use super::parallel::{Chunk, Range, Team};
use super::place::{Place, Val};
use crate::ir::{Atom, BinaryOp, Body, Op, Order, Prim, Stmt, Type};
use crate::runtime::array::words;
use crate::runtime::scalar::neutral;

struct Fold<'a> {
    element: &'a Body,
    combine: &'a Body,
    types: Vec<Type>,
    /// What `combine` does to each field, if lanes and chunks may do that in any order.
    ops: Option<Vec<BinaryOp>>,
}

/// The operation for each field, if all that `combine` does is to apply one that is commutative
/// and associative to each pair of fields.
pub fn fieldwise(combine: &Body) -> Option<Vec<BinaryOp>> {
    let fields = combine.results.len();
    if combine.params.len() != 2 * fields || combine.stmts.len() != fields {
        return None;
    }
    let ops = combine.results.iter().enumerate().map(|(field, result)| {
        let pair = [field, fields + field].map(|at| Atom::Var(combine.params[at]));
        match combine.stmts.iter().find(|stmt| stmt.results.first() == result.as_var().as_ref())?.op
        {
            Op::Binary(op, a, b) if pair == [a, b] || pair == [b, a] => {
                op.identity(a.ty().prim()).map(|_| op)
            }
            _ => None,
        }
    });
    ops.collect()
}

/// Likewise, if the order of the elements is free: as it is, whatever is declared, without rounding.
pub fn reordered(order: Order, combine: &Body) -> Option<Vec<BinaryOp>> {
    fieldwise(combine).filter(|_| order != Order::Sequential || !rounds(combine))
}

fn rounds(combine: &Body) -> bool {
    combine.results.iter().any(|result| result.ty().prim().is_float())
}

impl Emitter<'_, '_> {
    pub fn fold(&mut self, stmt: &Stmt) -> Vec<Val> {
        let (Op::Reduce { extent, element, start, combine, order }
        | Op::Scan { extent, element, start, combine, order }) = &stmt.op
        else {
            unreachable!("{:?} is no fold", stmt.op)
        };
        let types: Vec<Type> = start.iter().map(|atom| atom.ty()).collect();
        let ops = reordered(*order, combine);
        let (extent, start) = (self.scalar(*extent), self.take_all(start));

        let is_scan = matches!(stmt.op, Op::Scan { .. });
        let outputs = stmt.results.iter().zip(&start).filter(|_| is_scan);
        let outputs = outputs.map(|(&var, val)| self.room_for(var, extent, &val.extents()).into());
        let outputs: Vec<Val> = outputs.collect();

        let divisible = (ops.is_some() || *order != Order::Sequential)
            && !(is_scan && types.iter().any(|ty| ty.rank() > 0));
        let fold = Fold { element, combine, types, ops };
        let last = match divisible.then(|| self.team(extent, element, Some(combine))).flatten() {
            Some(mut team) => {
                team.state_words = fold.types.iter().copied().map(words).sum();
                team.exact &= fold.ops.is_some() && !rounds(combine);
                self.fold_in_chunks(team, &fold, start, &outputs)
            }
            None => {
                let range = (self.word(0), extent);
                self.fold_range(&fold, range, None, start, &outputs)
            }
        };
        if !is_scan {
            return last;
        }
        self.release_all(&last);
        outputs
    }

    /// Writes each state to `outputs`, if there are any. At the index `restart`, the state is
    /// replaced by the element, and holds no references until then.
    fn fold_range(
        &mut self,
        fold: &Fold<'_>,
        range: Range,
        restart: Option<Value>,
        state: Vec<Val>,
        outputs: &[Val],
    ) -> Vec<Val> {
        let one_by_one = |e: &mut Self, range, state| {
            e.repeat(range, state, |e, index, state| {
                let state = e.with_element(fold.element, index, |e, element| {
                    let Some(restart) = restart else { return e.combine(fold, state, element) };
                    let usual = e.ins().icmp(IntCC::NotEqual, index, restart);
                    e.choose(usual, |e, usual| match usual {
                        true => e.combine(fold, state.clone(), element.clone()),
                        false => element.iter().inspect(|val| e.retain(val)).cloned().collect(),
                    })
                });
                let places = e.parts(outputs, index);
                e.write_all(places, state.clone());
                state
            })
        };
        match &fold.ops {
            Some(ops) if outputs.is_empty() => {
                self.in_lanes(range, fold.element, Sink::Fold(ops), state, one_by_one)
            }
            _ => one_by_one(self, range, state),
        }
    }

    /// Takes the state's references, and only borrows the element.
    fn combine(&mut self, fold: &Fold<'_>, state: Vec<Val>, element: Vec<Val>) -> Vec<Val> {
        let (left, right) = fold.combine.params.split_at(state.len());
        self.bind(right, element);
        let references = self.bind_owned(left, state);
        self.evaluate(fold.combine, references)
    }

    fn fold_in_chunks(
        &mut self,
        team: Team,
        fold: &Fold<'_>,
        start: Vec<Val>,
        outputs: &[Val],
    ) -> Vec<Val> {
        let chunks = self.count_chunks(&team);
        let width = self.word(team.state_words as i64);
        let states = self.allocate(Prim::U64, &[chunks, width]);
        let extras = [&start, outputs].concat();
        self.in_chunks(&team, chunks, states.data, &extras, |e, chunk| e.fold_chunk(fold, chunk));

        let (first, second) = (self.read_frame(states.data, fold.types.clone()), self.word(1));
        let was_in_region = std::mem::replace(&mut self.in_region, true);
        let last = self.repeat((second, chunks), first, |e, chunk, before| {
            let frame = e.part(&states, &[chunk]).data;
            let partial = e.read_frame(frame, fold.types.clone());
            if !outputs.is_empty() {
                e.write_frame(frame, &before);
            }
            let after = e.combine(fold, before, partial.clone());
            e.release_all(&partial);
            after
        });
        self.in_region = was_in_region;

        if !outputs.is_empty() {
            self.in_chunks(&team.without_targets(), chunks, states.data, outputs, |e, chunk| {
                e.carry_into(fold, chunk);
            });
        }
        self.release(states.owner);
        last
    }

    fn fold_chunk(&mut self, fold: &Fold<'_>, chunk: Chunk) {
        let (start, outputs) = chunk.extras.split_at(fold.types.len());
        let is_later = chunk.range.0;
        let (state, restart) = match &fold.ops {
            Some(ops) => {
                let fields = start.iter().zip(ops).zip(&fold.types).map(|((start, &op), ty)| {
                    let neutral = self.constant(neutral(op, ty.prim()).expect("it's fieldwise"));
                    Val::Scalar(self.ins().select(is_later, neutral, start.scalar()))
                });
                (fields.collect(), None)
            }
            None => {
                let never = self.word(-1);
                (start.to_vec(), Some(self.ins().select(is_later, chunk.range.0, never)))
            }
        };
        let state = self.fold_range(fold, chunk.range, restart, state, outputs);
        self.write_frame(chunk.state, &state);
    }

    /// A scan's second pass, which puts all that came before a chunk ahead of each of its states.
    fn carry_into(&mut self, fold: &Fold<'_>, chunk: Chunk) {
        let (start, end) = chunk.range;
        let end_unless_first = self.ins().select(start, end, start);
        let before = self.read_frame(chunk.state, fold.types.clone());
        self.repeat((start, end_unless_first), Vec::new(), |e, index, nothing| {
            let places = e.parts(&chunk.extras, index);
            let local = places.iter().map(|place| e.read(place.clone())).collect();
            let whole = e.combine(fold, before, local);
            e.write_all(places, whole);
            nothing
        });
    }

    fn parts(&mut self, arrays: &[Val], index: Value) -> Vec<Place> {
        arrays.iter().map(|array| self.part(&array.clone().into_place(), &[index])).collect()
    }

    fn release_all(&mut self, vals: &[Val]) {
        for val in vals {
            if let Val::Array(place) = val {
                self.release(place.owner);
            }
        }
    }
}
