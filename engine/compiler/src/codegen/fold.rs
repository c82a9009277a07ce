//! Reductions and scans.
//!
//! In chunks, the first starts from the start value, so that enters once. Each other starts from a
//! neutral element if one is known, and else from its own first element.

use cranelift_codegen::ir::{InstBuilder, Value};
use itertools::izip;

use super::emitter::Emitter;
use super::lanes::Sink;
use super::operator::{keeps_state, reordered, rounds};
use super::parallel::{Chunk, Range, Team};
use super::place::{Place, Val};
use crate::ir::{BinaryOp, Body, Op, Order, Prim, Stmt, Type};
use crate::runtime::array::words;
use crate::runtime::region;
use crate::runtime::scalar::neutral;

struct Fold<'a> {
    element: &'a Body,
    combine: &'a Body,
    types: Vec<Type>,
    /// What `combine` does to each field, if lanes and chunks may do that in any order.
    ops: Option<Vec<BinaryOp>>,
}

/// One thread's share of a fold.
struct Share<'a> {
    range: Range,
    /// If the condition holds, these go ahead of each state that is written. Otherwise they are
    /// neutral, where that is known.
    carry: Option<(Value, Vec<Val>)>,
    /// A scan writes each state to these, but for the fields that nothing reads.
    outputs: &'a [Option<Val>],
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
        let team = match &ops {
            None if *order == Order::Sequential => {
                self.refuse_threads(element, "its steps must run in order")
            }
            _ if is_scan && types.iter().any(|ty| ty.rank() > 0) => {
                self.refuse_threads(element, "it scans arrays")
            }
            _ => self.team(extent, element, Some(combine)),
        };
        // A second pass needs every field.
        let outputs = stmt.results.iter().zip(&start).filter(|_| is_scan).map(|(&var, val)| {
            let is_stored = team.is_some() || self.scope.uses(var);
            is_stored.then(|| self.room_for(var, extent, &val.extents()).into())
        });
        let outputs: Vec<Option<Val>> = outputs.collect();
        let fold = Fold { element, combine, types, ops };
        let last = match team {
            Some(team) => {
                let outputs: Vec<Val> = outputs.iter().flatten().cloned().collect();
                self.fold_in_chunks(team, &fold, start, &outputs)
            }
            None => {
                let range = (self.word(0), extent);
                let whole = Share { range, carry: None, outputs: &outputs };
                self.fold_range(&fold, &whole, start)
            }
        };
        if !is_scan {
            return last;
        }
        self.release_all(&last);
        let arrays = izip!(outputs, &fold.types, last).map(|(array, ty, state)| {
            array.unwrap_or_else(|| self.shape_only(ty.prim(), extent, &state.extents()))
        });
        arrays.collect()
    }

    /// In place of an array whose elements nothing reads.
    fn shape_only(&mut self, prim: Prim, extent: Value, inner: &[Value]) -> Val {
        let (owner, data) = (self.no_owner(), self.word(0));
        Place { prim, owner, data, axes: self.dense_axes(prim, &[&[extent], inner].concat()) }
            .into()
    }

    fn fold_range(&mut self, fold: &Fold<'_>, share: &Share<'_>, state: Vec<Val>) -> Vec<Val> {
        self.in_stages(share.range, fold.element, state, |e, range, element, state| {
            let one_by_one = |e: &mut Self, range, state| {
                e.repeat(range, state, |e, index, state| {
                    e.fold_one(fold, share, element, index, state)
                })
            };
            let reason = match &fold.ops {
                _ if !share.outputs.is_empty() => "each step of a scan waits for the last",
                Some(ops) => return e.in_lanes(range, element, Sink::Fold(ops), state, one_by_one),
                None => "it isn't a sum, a product, an extremum or a bitwise fold in any order",
            };
            e.remark(element).lanes = Some(Err(reason));
            one_by_one(e, range, state)
        })
    }

    fn fold_one(
        &mut self,
        fold: &Fold<'_>,
        share: &Share<'_>,
        element: &Body,
        index: Value,
        state: Vec<Val>,
    ) -> Vec<Val> {
        let state = self.with_element(element, index, |e, element| e.combine(fold, state, element));
        self.write_state(fold, share, index, &state);
        state
    }

    /// Takes a share's first element as the state, in place of one that holds no references.
    fn restart(&mut self, fold: &Fold<'_>, share: &Share<'_>) -> Vec<Val> {
        let state = self.with_element(fold.element, share.range.0, |e, element| {
            element.into_iter().inspect(|val| e.retain(val)).collect::<Vec<_>>()
        });
        self.write_state(fold, share, share.range.0, &state);
        state
    }

    fn write_state(&mut self, fold: &Fold<'_>, share: &Share<'_>, index: Value, state: &[Val]) {
        let fields = share.outputs.iter().cloned().zip(self.carried(fold, share, state));
        let (arrays, whole): (Vec<Val>, _) =
            fields.filter_map(|(array, field)| Some((array?, field))).unzip();
        let places = self.parts(&arrays, index);
        self.write_all(places, whole);
    }

    fn carried(&mut self, fold: &Fold<'_>, share: &Share<'_>, state: &[Val]) -> Vec<Val> {
        let Some((applies, before)) = &share.carry else { return state.to_vec() };
        if fold.ops.is_some() {
            return self.combine(fold, before.clone(), state.to_vec());
        }
        self.choose(*applies, |e, applies| match applies {
            true => e.combine(fold, before.clone(), state.to_vec()),
            false => state.to_vec(),
        })
    }

    /// Takes the state's references, and only borrows the element.
    fn combine(&mut self, fold: &Fold<'_>, state: Vec<Val>, element: Vec<Val>) -> Vec<Val> {
        let (left, right) = fold.combine.params.split_at(state.len());
        self.bind(right, element);
        let references = self.bind_owned(left, state.clone());
        let Some((condition, keeps)) = keeps_state(fold.combine) else {
            return self.evaluate(fold.combine, references);
        };
        // A search seldom finds better. So a branch is foreseen, where a select would wait for the last.
        self.enter(fold.combine, references, |e| {
            let (holds, next) = (e.scalar(condition), e.vals(&fold.combine.results));
            e.choose(holds, |_, holds| if holds == keeps { state.clone() } else { next.clone() })
        })
    }

    /// A scan whose grouping may matter has chunks even on one thread. But there each knows the total
    /// before it, and so needs no second pass.
    fn fold_in_chunks(
        &mut self,
        mut team: Team,
        fold: &Fold<'_>,
        start: Vec<Val>,
        outputs: &[Val],
    ) -> Vec<Val> {
        // An operator of the program's own may not be associative, though it should be.
        team.exact &= fold.ops.is_some() && !rounds(fold.combine);
        let chunks = self.count_chunks(&team);
        let width = self.word(fold.types.iter().copied().map(words).sum::<usize>() as i64);
        let states = self.allocate(Prim::U64, &[chunks, width]);
        let in_order = match outputs.is_empty() || team.exact {
            true => self.word(0),
            false => self.call(region::is_in_order as _, &[self.context]),
        };
        let extras =
            [&[states.clone().into(), Val::Scalar(in_order)], &start[..], outputs].concat();
        self.in_chunks(&team, chunks, &extras, |e, chunk| e.fold_chunk(fold, chunk));

        let (first, one) = (self.read_frame(states.data, fold.types.clone()), self.word(1));
        let chunks = self.ins().select(in_order, one, chunks);
        let was_in_region = std::mem::replace(&mut self.in_region, true);
        let last = self.repeat((one, chunks), first, |e, chunk, before| {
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
            let extras = [&[states.clone().into()], outputs].concat();
            self.in_chunks(&team.without_targets(), chunks, &extras, |e, chunk| {
                e.carry_into(fold, chunk);
            });
        }
        self.release(states.owner);
        last
    }

    fn fold_chunk(&mut self, fold: &Fold<'_>, chunk: Chunk) {
        let [states, in_order, rest @ ..] = &chunk.extras[..] else { unreachable!("as passed") };
        let (states, in_order) = (states.clone().into_place(), in_order.scalar());
        let (start, outputs) = rest.split_at(fold.types.len());
        let is_later = chunk.number;
        let carry = self.known(in_order).is_none().then(|| {
            let applies = self.ins().umin(in_order, is_later);
            let before = self.choose(applies, |e, applies| {
                let previous = e.ins().iadd_imm_s(chunk.number, -1);
                let frame = e.part(&states, &[previous]).data;
                match applies {
                    true => e.read_frame(frame, fold.types.clone()),
                    false => e.neutrals(fold).unwrap_or_else(|| start.to_vec()),
                }
            });
            (applies, before)
        });
        let outputs: Vec<Option<Val>> = outputs.iter().cloned().map(Some).collect();
        let mut share = Share { range: chunk.range, carry, outputs: &outputs };
        let state = match self.neutrals(fold) {
            Some(neutrals) => {
                let fields = start.iter().zip(neutrals).map(|(start, neutral)| {
                    Val::Scalar(self.ins().select(is_later, neutral.scalar(), start.scalar()))
                });
                fields.collect()
            }
            None => {
                let state = self.choose(is_later, |e, is_later| match is_later {
                    true => e.restart(fold, &share),
                    false => start.to_vec(),
                });
                let second = self.ins().iadd_imm_s(share.range.0, 1);
                share.range.0 = self.ins().select(is_later, second, share.range.0);
                state
            }
        };
        let state = self.fold_range(fold, &share, state);
        let (total, frame) =
            (self.carried(fold, &share, &state), self.part(&states, &[chunk.number]));
        self.write_frame(frame.data, &total);
    }

    fn neutrals(&mut self, fold: &Fold<'_>) -> Option<Vec<Val>> {
        let fields = fold.ops.as_ref()?.iter().zip(&fold.types);
        let neutrals = fields.map(|(&op, ty)| neutral(op, ty.prim()).expect("it's fieldwise"));
        Some(neutrals.map(|neutral| Val::Scalar(self.constant(neutral))).collect())
    }

    /// A scan's second pass, which puts all that came before a chunk ahead of each of its states.
    fn carry_into(&mut self, fold: &Fold<'_>, chunk: Chunk) {
        let (start, end) = chunk.range;
        let end_unless_first = self.ins().select(chunk.number, end, start);
        let frame = self.parts(&chunk.extras[..1], chunk.number)[0].data;
        let before = self.read_frame(frame, fold.types.clone());
        self.repeat((start, end_unless_first), Vec::new(), |e, index, nothing| {
            let places = e.parts(&chunk.extras[1..], index);
            let local = places.iter().map(|place| e.read(place.clone())).collect();
            let whole = e.combine(fold, before, local);
            e.write_all(places, whole);
            nothing
        });
    }

    pub fn parts(&mut self, arrays: &[Val], index: Value) -> Vec<Place> {
        arrays.iter().map(|array| self.part(&array.clone().into_place(), &[index])).collect()
    }

    pub fn release_all(&mut self, vals: &[Val]) {
        for val in vals {
            if let Val::Array(place) = val {
                self.release(place.owner);
            }
        }
    }
}
