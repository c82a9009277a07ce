//! Reductions and scans.
//!
//! In chunks, the first starts from the start value, so that enters once. Each other starts from a
//! neutral element if one is known, and else from its own first element.
//!
//! A scan puts the total of the earlier chunks ahead of each of a chunk's states, up to one that it leaves as
//! it is. By associativity it would leave the rest so too, as it does in a segmented scan after the first flag.

use itertools::{Itertools, izip};

use super::analysis::operator::{fields, keeps_state, rounds};
use super::descriptor::{Descriptor, NO_OWNER, Operand};
use super::lanes::Sink;
use super::parallel::{Chunk, ParallelLoop};
use super::partials::{Field, Partials};
use super::planner::{PAUSED, Planner};
use super::scatter::has_effect_or_loop;
use super::steps::Steps;
use crate::ir::{self, Body, Order, Prim, Stmt};
use crate::machine::{Carried, Control, Op, Range, Routine, Value};
use crate::runtime::array::words;

#[derive(Clone)]
struct Fold<'a> {
    element: &'a Body,
    combine: &'a Body,
    types: Vec<ir::Type>,
    /// What `combine` does to each field, if lanes and chunks may do that in any order.
    fields: Option<Vec<Field>>,
    is_scan: bool,
}

/// One thread's share of a fold.
struct Share<'a> {
    range: Range,
    /// The total of all that came before, which goes ahead of each state that is written. The loop's state then
    /// has one more field, which says whether that still makes a difference.
    before: Option<Vec<Operand>>,
    /// A scan writes each state to these, but for the fields that nothing reads.
    outputs: &'a [Option<Operand>],
}

impl Planner<'_, '_> {
    pub fn fold(&mut self, stmt: &Stmt) -> Vec<Operand> {
        let (ir::Op::Reduce { extent, element, start, combine, order }
        | ir::Op::Scan { extent, element, start, combine, order }) = &stmt.op
        else {
            unreachable!("{:?} is no fold", stmt.op)
        };
        let types = start.iter().map(|atom| atom.ty()).collect_vec();
        let is_scan = matches!(stmt.op, ir::Op::Scan { .. });
        let fold = Fold { element, combine, types, fields: fields(*order, combine), is_scan };
        if *order == Order::Disjoint
            && let Some(arrays) = self.in_disjoint_steps(*extent, element, start, combine)
        {
            return arrays;
        }
        let (extent, start) = (self.scalar(*extent), self.take_all(start));

        let is_in_order = fold.fields.is_none() && *order <= Order::Sequential;
        let shared = match is_in_order {
            true => self.refuse_threads(element, "its steps must run in order"),
            _ if is_scan && fold.types.iter().any(|ty| ty.rank() > 0) => {
                self.refuse_threads(element, "it scans arrays")
            }
            _ => self.parallel_loop(extent, element, Some(combine)),
        };
        // A second pass needs every field.
        let outputs = izip!(&stmt.results, &start).filter(|_| is_scan).map(|(&var, field)| {
            let is_stored = shared.is_some() || self.scope.uses(var);
            is_stored.then(|| self.room_for(var, extent, &field.extents()).into())
        });
        let outputs: Vec<Option<Operand>> = outputs.collect();
        let stored = outputs.iter().flatten().cloned().collect_vec();
        let last = match shared {
            Some(shared) => self.unless_short(
                shared,
                element,
                |p, shared| p.fold_in_chunks(shared, &fold, start.clone(), &stored),
                |p, range| {
                    let share = Share { range, before: None, outputs: &outputs };
                    p.repeat(range, start.clone(), |p, index, state| {
                        let state =
                            p.with_element(element, index, |p, it| p.combine(&fold, state, it));
                        p.write_scanned(&fold, &share, index, state, Vec::new())
                    })
                },
            ),
            None => {
                let bodies = &[element, combine];
                let may_be_kernel = is_in_order || is_scan;
                let steps = Steps { count: Some(extent), bodies, extras: &stored, may_be_kernel };
                self.in_steps(steps, start, |p, range, stored, state| {
                    let mut stored = stored.iter().cloned();
                    let outputs = outputs.iter().map(|it| it.as_ref().and_then(|_| stored.next()));
                    let share = Share { range, before: None, outputs: &outputs.collect_vec() };
                    (p.fold_range(&fold, &share, state), PAUSED)
                })
            }
        };
        if !is_scan {
            return last;
        }
        self.release_all(&last);
        let arrays = izip!(outputs, &fold.types, last).map(|(array, ty, state)| {
            array.unwrap_or_else(|| {
                // Nothing reads its elements.
                let extents = [vec![extent], state.extents()].concat();
                self.dense_array(ty.prim(), NO_OWNER, Value::word(0), &extents).into()
            })
        });
        arrays.collect()
    }

    fn fold_range(
        &mut self,
        fold: &Fold<'_>,
        share: &Share<'_>,
        state: Vec<Operand>,
    ) -> Vec<Operand> {
        if let Some(fields) = fold.fields.as_ref().filter(|_| !fold.is_scan) {
            return self.fold_in_any_order(fold.element, fields, share.range, state);
        }
        let consume = |p: &mut Planner<'_, '_>, index, element, mut state: Vec<Operand>| {
            let carries = state.split_off(fold.types.len());
            let state = p.combine(fold, state, element);
            p.write_scanned(fold, share, index, state, carries)
        };
        let sink = match !fold.is_scan && fold.combine.only_chooses() {
            true => Sink::Search(fold.combine, &consume),
            false => Sink::InOrder(&consume),
        };
        self.in_lanes(share.range, fold.element, sink, state, |p, index, state| {
            p.with_element(fold.element, index, |p, element| consume(p, index, element, state))
        })
    }

    fn fold_in_any_order(
        &mut self,
        element: &Body,
        fields: &[Field],
        range: Range,
        state: Vec<Operand>,
    ) -> Vec<Operand> {
        let types = state.iter().map(|field| field.scalar().ty).collect_vec();
        let partials = Partials::new(self, range, fields, &types, |p, _, bytes| p.stack(bytes));
        let consume = |p: &mut Planner<'_, '_>,
                       index,
                       element: Vec<Operand>,
                       state: Vec<Operand>| {
            let [state, element] = [state, element].map(|it| Operand::flatten(&it));
            let next = match &partials {
                Some(partials) => partials.add(p, index, &state, &element),
                None => izip!(fields, state, element).map(|(it, a, b)| it.apply(p, a, b)).collect(),
            };
            next.into_iter().map(Operand::Scalar).collect_vec()
        };
        let sink = match &partials {
            None if fields.iter().any(|field| field.prim.is_float()) => Sink::InOrder(&consume),
            partials => Sink::Fold(fields, partials.as_ref()),
        };
        let last = self.in_lanes(range, element, sink, state, |p, index, state| {
            p.with_element(element, index, |p, element| consume(p, index, element, state))
        });
        let Some(partials) = partials else { return last };
        partials.finish(self, &Operand::flatten(&last)).into_iter().map(Operand::Scalar).collect()
    }

    /// Takes a share's first element as the state, in place of one that holds no references.
    fn restart(
        &mut self,
        fold: &Fold<'_>,
        share: &Share<'_>,
        carries: Vec<Operand>,
    ) -> Vec<Operand> {
        let state = self.with_element(fold.element, share.range.0, |p, element| {
            element.into_iter().inspect(|field| p.retain(field)).collect_vec()
        });
        self.write_scanned(fold, share, share.range.0, state, carries)
    }

    /// Gives the loop's next state.
    fn write_scanned(
        &mut self,
        fold: &Fold<'_>,
        share: &Share<'_>,
        index: Value,
        state: Vec<Operand>,
        carries: Vec<Operand>,
    ) -> Vec<Operand> {
        let mut whole = match &share.before {
            None => state.clone(),
            Some(before) => {
                let unchanged = [state.clone(), vec![Operand::Scalar(Value::bool(false))]].concat();
                self.when((carries[0].scalar(), 0.3), &unchanged, |p| {
                    p.carried(fold, before, &state)
                })
            }
        };
        let carries = whole.split_off(state.len());
        let (arrays, whole): (Vec<Operand>, _) = izip!(share.outputs, whole)
            .filter_map(|(array, field)| Some((array.clone()?, field)))
            .unzip();
        let parts = self.parts(&arrays, index);
        self.write_all(parts, whole);
        [state, carries].concat()
    }

    /// A scan's state with a total ahead of it, and then whether the next state needs that too.
    fn carried(&mut self, fold: &Fold<'_>, before: &[Operand], state: &[Operand]) -> Vec<Operand> {
        let whole = self.combine(fold, before.to_vec(), state.to_vec());
        let is_absorbed = match fold.fields {
            Some(_) => Value::bool(false),
            None => self.all_equal(izip!(Operand::flatten(&whole), Operand::flatten(state))),
        };
        [whole, vec![Operand::Scalar(self.not(is_absorbed))]].concat()
    }

    /// Takes the state's references, and only borrows the element.
    fn combine(
        &mut self,
        fold: &Fold<'_>,
        state: Vec<Operand>,
        element: Vec<Operand>,
    ) -> Vec<Operand> {
        let (left, right) = fold.combine.params.split_at(state.len());
        self.bind(right, element);
        let references = self.bind_owned(left, state.clone());
        let Some((condition, keeps)) = keeps_state(fold.combine) else {
            return self.evaluate(fold.combine, references);
        };
        // A search seldom finds better. So a branch is foreseen, where a select would wait for the last.
        self.enter(fold.combine, references, |p| {
            let (holds, next) = (p.scalar(condition), p.operands(&fold.combine.results));
            p.foreseen(holds, |_, holds| if holds == keeps { state.clone() } else { next.clone() })
        })
    }

    /// A scan has chunks even on one thread. But there each knows the total before it, and so needs no
    /// second pass.
    fn fold_in_chunks(
        &mut self,
        mut shared: ParallelLoop,
        fold: &Fold<'_>,
        start: Vec<Operand>,
        outputs: &[Operand],
    ) -> Vec<Operand> {
        // An operator of the program's own may not be as associative as it's said to be.
        shared.exact &= fold.fields.is_some() && !rounds(fold.combine);
        let chunks = self.count_chunks(&shared);
        let width = Value::word(fold.types.iter().copied().map(words).sum::<usize>() as i64);
        let states = self.allocate(Prim::U64, &[chunks, width]);
        // Lanes could settle a tie of two zeros otherwise than the scan does.
        let has_floats = fold.types.iter().any(|ty| ty.prim().is_float());
        if fold.is_scan && shared.exact && !has_floats && is_light(fold.element) {
            self.scan_after_totals(&shared, fold, chunks, &states, [&start, outputs]);
            self.release(states.owner);
            return start;
        }
        let in_order = match fold.is_scan {
            true => self.run(Routine::IS_IN_ORDER, &[]).expect("it answers"),
            false => Value::word(0),
        };
        let extras =
            [&[states.clone().into(), Operand::Scalar(in_order)], &start[..], outputs].concat();
        self.in_chunks(&shared, chunks, &extras, |p, chunk| p.fold_chunk(fold, chunk));

        let (first, one) = (self.read_frame(states.data, &fold.types), Value::word(1));
        let chunks = self.select(in_order, one, chunks);
        let last = self.on_one_thread(|p| {
            p.repeat_about(1.0, (one, chunks), first, |p, chunk, before| {
                let frame = p.part(&states, &[chunk]).data;
                let partial = p.read_frame(frame, &fold.types);
                if fold.is_scan {
                    p.write_frame(frame, 0, &before);
                }
                let after = p.combine(fold, before, partial.clone());
                p.release_all(&partial);
                after
            })
        });

        if fold.is_scan {
            let extras = [&[states.clone().into()], outputs].concat();
            let is_divided = self.with(Op::Ne, chunks, 1);
            self.when((is_divided, 0.5), &[], |p| {
                p.in_chunks(&shared.without_targets(), chunks, &extras, |p, it| {
                    p.carry_into(fold, it)
                });
                Vec::<Value>::new()
            });
        }
        self.release(states.owner);
        last
    }

    /// Threads first find each chunk's total, which has lanes and writes nothing. Each chunk then goes on from
    /// the total before it, as it does on one thread.
    fn scan_after_totals(
        &mut self,
        shared: &ParallelLoop,
        scan: &Fold<'_>,
        chunks: Value,
        states: &Descriptor,
        [start, outputs]: [&[Operand]; 2],
    ) {
        let extras = |follows: i64, outputs: &[Operand]| {
            [&[states.clone().into(), Operand::Scalar(Value::word(follows))], start, outputs]
                .concat()
        };
        let in_order = self.run(Routine::IS_IN_ORDER, &[]).expect("it answers");
        let at_once = self.select(in_order, Value::word(1), chunks);
        let needs_totals = self.with(Op::Ne, at_once, 1);
        self.when((needs_totals, 0.5), &[], |p| {
            let sum = Fold { is_scan: false, ..scan.clone() };
            p.in_chunks(shared, chunks, &extras(0, &[]), |p, chunk| p.fold_chunk(&sum, chunk));
            let first = p.read_frame(states.data, &sum.types);
            p.repeat_about(1.0, (Value::word(1), chunks), first, |p, chunk, before| {
                let frame = p.part(states, &[chunk]).data;
                let own = p.read_frame(frame, &sum.types);
                let after = p.combine(&sum, before, own);
                p.write_frame(frame, 0, &after);
                after
            });
            Vec::<Value>::new()
        });
        self.in_chunks(shared, chunks, &extras(1, outputs), |p, chunk| p.fold_chunk(scan, chunk));
    }

    fn fold_chunk(&mut self, fold: &Fold<'_>, chunk: Chunk) {
        let [states, in_order, rest @ ..] = &chunk.extras[..] else { unreachable!("as passed") };
        let (states, in_order) = (states.clone().into_array(), in_order.scalar());
        let (start, outputs) = rest.split_at(fold.types.len());
        let is_later = chunk.number;
        let neutrals = fold.fields.as_ref().map(|fields| {
            fields.iter().map(|field| Operand::Scalar(field.neutral())).collect_vec()
        });
        let (follows, previous) =
            (self.binary(Op::UMin, in_order, is_later), self.with(Op::Add, is_later, -1));
        let (follows, previous) =
            (self.with(Op::Ne, follows, 0), self.part(&states, &[previous]).data);
        let so_far = |p: &mut Self, otherwise: &[Operand]| {
            p.when((follows, 0.5), otherwise, |p| p.read_frame(previous, &fold.types))
        };
        // Where nothing rounds, a chunk that knows the total before it just goes on from there.
        let goes_on = fold.fields.is_some() && !rounds(fold.combine);
        let before = (fold.is_scan && !goes_on).then(|| so_far(self, start));
        let carries = before.iter().map(|_| Operand::Scalar(follows)).collect_vec();
        let outputs = outputs.iter().cloned().map(Some).collect_vec();
        let mut share = Share { range: chunk.range, before, outputs: &outputs };
        let state = self.choose(is_later, |p, is_later| match (is_later, &neutrals) {
            (true, Some(neutrals)) if goes_on => so_far(p, neutrals),
            (true, Some(neutrals)) => [&neutrals[..], &carries].concat(),
            (true, None) => p.restart(fold, &share, carries.clone()),
            (false, _) => [start, &carries].concat(),
        });
        if neutrals.is_none() {
            let second = self.with(Op::Add, share.range.0, 1);
            share.range.0 = self.select(is_later, second, share.range.0);
        }
        let mut total = self.fold_range(fold, &share, state);
        total.truncate(fold.types.len());
        if let Some(before) = share.before {
            total = self.when((follows, 0.5), &total, |p| p.combine(fold, before, total.clone()));
        }
        let frame = self.part(&states, &[chunk.number]);
        self.write_frame(frame.data, 0, &total);
    }

    /// A scan's second pass, which puts all that came before a chunk ahead of its states.
    fn carry_into(&mut self, fold: &Fold<'_>, chunk: Chunk) {
        let (start, end) = chunk.range;
        let end_unless_first = self.select(chunk.number, end, start);
        let frame = self.parts(&chunk.extras[..1], chunk.number)[0].data;
        let before = self.read_frame(frame, &fold.types);
        let done = self.block();
        self.for_each_index((start, end_unless_first), |p, index| {
            let parts = p.parts(&chunk.extras[1..], index);
            let local = parts.iter().map(|part| p.read(part.clone())).collect_vec();
            let mut whole = p.carried(fold, &before, &local);
            let carries = whole.split_off(local.len());
            p.write_all(parts, whole);
            p.guard(carries[0].scalar(), done, &[]);
        });
        self.jump(done, &[]);
        self.switch_to(done);
    }
}

/// Whether computing it twice costs less than a second pass over what a scan has written.
fn is_light(element: &Body) -> bool {
    let mut cost = 0;
    element.for_each_stmt(&mut |stmt| cost += stmt.op.cost());
    cost <= ir::COSTLY / 2 && !has_effect_or_loop(element)
}
