//! Making arrays and selecting from them. An imap's body is inlined where an element is read.

use std::rc::Rc;

use analysis::heh::Ordinal;
use analysis::heh::hir::{self, ExprId, Operator};
use analysis::heh::partition::{self, Block};
use compiler::ir::{Atom, Op};
use itertools::Itertools;

use super::Lowering;
use super::staged::{Imap, Items, Natural, Part, Scope, Staged};
use crate::heh::value::{self, Value};

/// The most elements of an imap that are spelt out, as for an index.
const MAX_ITEMS: u64 = 16;
/// How often a cell that holds a loop may be computed, where the evaluator would compute it once.
const MAX_REPEATS: f64 = 4.0;

impl Staged {
    /// An infinite extent is [`BEYOND`](super::staged::BEYOND).
    pub(super) fn shape(&self) -> Option<Vec<Natural>> {
        Some(match self {
            Staged::Items(items) => {
                items.shape.iter().map(|&n| Natural::constant(n as u64)).collect()
            }
            Staged::Imap(imap) => imap.shape.clone(),
            Staged::Known(Value::Pending(_) | Value::Filter(_)) => return None,
            Staged::Known(value) => value.outline().iter().map(Natural::capped).collect(),
            _ => Vec::new(),
        })
    }
}

impl Lowering<'_> {
    pub(super) fn literal(&mut self, items: &[Staged]) -> Option<Staged> {
        let items = items.iter().map(|item| self.items(item)).collect::<Option<Vec<_>>>()?;
        items.iter().map(|item| &item.shape).all_equal().then_some(())?;
        let inner = items.first().into_iter().flat_map(|item| item.shape.iter().copied());
        let shape = std::iter::once(items.len()).chain(inner).collect();
        let scalars = items.iter().flat_map(|item| item.scalars.iter().cloned()).collect_vec();
        self.expressions += scalars.len();
        Some(Staged::Items(Rc::new(Items { shape, scalars })))
    }

    /// Every element of a short array.
    pub(super) fn items(&mut self, array: &Staged) -> Option<Rc<Items>> {
        if let Staged::Items(items) = array {
            return Some(items.clone());
        }
        let extents =
            array.shape()?.into_iter().map(|extent| extent.exact().filter(|&n| n <= MAX_ITEMS));
        let extents = extents.collect::<Option<Vec<_>>>()?;
        (extents.iter().fold(1, |count: u64, &n| count.saturating_mul(n)) <= MAX_ITEMS)
            .then_some(())?;
        let indices =
            extents.iter().map(|&n| (0..n).map(Natural::constant)).multi_cartesian_product();
        let scalars = indices.map(|index| self.select(array, &index)).collect::<Option<_>>()?;
        Some(Rc::new(Items { shape: extents.iter().map(|&n| n as usize).collect(), scalars }))
    }

    /// The frame may depend on data only if there is one part, for the whole of it.
    pub(super) fn imap(
        &mut self,
        expr: ExprId,
        source: &hir::Imap,
        scope: &Scope,
    ) -> Option<Staged> {
        let mut shape = self.entries(source.frame, scope)?;
        let frame_rank = shape.len();
        if let Some(cell) = source.cell {
            shape.extend(self.entries(cell, scope)?);
        }
        let blocks = match source.parts[..] {
            [hir::Part { bounds: None, .. }] => Vec::new(),
            _ => self.blocks(source, &constants(&shape[..frame_rank])?, scope)?,
        };
        let imap = Imap {
            expr,
            scope: scope.clone(),
            shape,
            frame_rank,
            parts: parts(&blocks),
            trips: self.trips(),
        };
        Some(Staged::Imap(Rc::new(imap)))
    }

    fn blocks(
        &mut self,
        source: &hir::Imap,
        frame: &[Ordinal],
        scope: &Scope,
    ) -> Option<Vec<Block>> {
        let mut bound =
            |id| constants(&self.entries(id, scope)?).filter(|it| it.len() == frame.len());
        let block = |part: &hir::Part| match part.bounds {
            Some([lower, upper]) => Some(Block { lower: bound(lower)?, upper: bound(upper)? }),
            None => Some(Block::whole(frame)),
        };
        let blocks = source.parts.iter().map(block).collect::<Option<Vec<_>>>()?;
        partition::check(frame, &blocks).ok().map(|()| blocks)
    }

    pub(super) fn select(&mut self, array: &Staged, index: &[Natural]) -> Option<Staged> {
        let shape = array.shape().filter(|shape| shape.len() == index.len())?;
        let mut inside = Vec::new();
        for (&entry, &extent) in index.iter().zip(&shape) {
            self.require(Operator::Less, entry, extent)?;
            inside.push(Natural { high: entry.high.min(extent.high - 1), ..entry });
        }
        self.element(array, &inside)
    }

    /// At an index that is in bounds.
    pub(super) fn element(&mut self, array: &Staged, index: &[Natural]) -> Option<Staged> {
        match array {
            Staged::Items(items) => self.item(items, index),
            Staged::Imap(imap) => self.inlined(imap, index),
            Staged::Known(array @ (Value::Dense(_) | Value::Imap(_))) => {
                // The evaluator may have the very element already.
                let known = constants(index).and_then(|index| array.element(&index).ok());
                known.map(Staged::known).or_else(|| self.read(array, index))
            }
            scalar => Some(scalar.clone()),
        }
    }

    fn item(&mut self, items: &Items, index: &[Natural]) -> Option<Staged> {
        let mut position = Atom::i64(0);
        for (entry, &extent) in index.iter().zip(&items.shape) {
            let entry = entry.exact().map_or(entry.atom, |n| Atom::i64(n as i64));
            let row = self.b.mul(position, Atom::i64(extent as i64));
            position = self.b.add(row, entry);
        }
        if let Some(position) = position.as_const() {
            return items.scalars.get(position.to_i64() as usize).cloned();
        }
        let first = items.scalars.first()?;
        items.scalars.iter().all(|scalar| scalar.has_form_of(first)).then_some(())?;
        let (atoms, highs): (_, Vec<_>) = items.scalars.iter().filter_map(Staged::leaf).unzip();
        let (array, position) = (self.b.value(Op::Literal(atoms)), self.checked(position));
        Some(Staged::scalar(self.b.index(array, &[position]), highs.into_iter().max()?))
    }

    /// An imap of the evaluator's, as one to inline.
    pub(super) fn staged(&self, imap: &Rc<value::Imap>) -> Imap {
        Imap {
            expr: self.program.code.routines[imap.routine as usize].expr,
            scope: Scope::of(Value::Imap(imap.clone())),
            shape: imap.shape.iter().map(Natural::capped).collect(),
            frame_rank: imap.frame_rank,
            parts: parts(&imap.blocks),
            trips: 1.0,
        }
    }

    pub(super) fn inlined(&mut self, imap: &Imap, index: &[Natural]) -> Option<Staged> {
        let outer = &index[..imap.frame_rank];
        let possible = imap.parts.iter().filter(|part| {
            part.bounds
                .iter()
                .zip(outer)
                .all(|(&(lower, upper), it)| it.high >= lower && it.low < upper)
        });
        let possible = possible.collect_vec();
        self.nested(|this| this.dispatch(imap, &possible, index))
    }

    /// The parts tile the frame, so the last needs no test.
    fn dispatch(&mut self, imap: &Imap, parts: &[&Part], index: &[Natural]) -> Option<Staged> {
        let (part, others) = parts.split_first()?;
        let mut tests = Vec::new();
        for (&(lower, upper), &entry) in
            part.bounds.iter().zip(index).filter(|_| !others.is_empty())
        {
            tests.push(self.compare(Operator::LessOrEqual, Natural::constant(lower), entry));
            tests.push(self.compare(Operator::Less, entry, Natural::constant(upper)));
        }
        let is_inside = self.b.all(tests);
        self.branch(is_inside, &mut |this, is_inside| match is_inside {
            true => this.cell(imap, part, index),
            false => this.nested(|this| this.dispatch(imap, others, index)),
        })
    }

    fn cell(&mut self, imap: &Imap, part: &Part, index: &[Natural]) -> Option<Staged> {
        let (mut outer, inner) = (index[..imap.frame_rank].to_vec(), &index[imap.frame_rank..]);
        for (entry, &(lower, upper)) in outer.iter_mut().zip(&part.bounds) {
            (entry.low, entry.high) = (entry.low.max(lower), entry.high.min(upper - 1));
        }
        let distinct: f64 = outer.iter().map(|entry| (entry.high - entry.low + 1) as f64).product();
        let source = &imap.source(self.program).parts[part.position];
        let loops = self.loop_count;
        let cell = self.expr(source.body, &imap.scope.with(source.index, Staged::vector(outer)))?;
        let repeats = self.trips() / imap.trips / distinct;
        let wastes = self.loop_count > loops && repeats > MAX_REPEATS * imap.parts.len() as f64;
        if wastes { None } else { self.select(&cell, inner) }
    }
}

fn constants(entries: &[Natural]) -> Option<Vec<Ordinal>> {
    entries.iter().map(|entry| entry.exact().map(Ordinal::Finite)).collect()
}

/// No blocks stand for one part, over the whole frame.
fn parts(blocks: &[Block]) -> Vec<Part> {
    if blocks.is_empty() {
        return vec![Part { position: 0, bounds: Vec::new() }];
    }
    let part = |(position, block): (usize, &Block)| {
        let capped = |bound| Natural::capped(bound).low;
        let bounds =
            block.lower.iter().map(capped).zip(block.upper.iter().map(capped)).collect_vec();
        bounds.iter().all(|(lower, upper)| lower < upper).then_some(Part { position, bounds })
    };
    blocks.iter().enumerate().filter_map(part).collect()
}
