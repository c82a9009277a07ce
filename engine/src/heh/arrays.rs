//! The machine's instructions that make arrays, compute their cells, fold them and filter them.

use std::rc::Rc;

use analysis::heh::Ordinal;
use analysis::heh::hir::{self, Expr};
use analysis::heh::partition::{self, Block, listed};
use smallvec::{SmallVec, smallvec};

use super::access::{Fault, Step, fail, holdable};
use super::code::{Address, RoutineId};
use super::machine::{Machine, Program};
use super::value::{Dense, Filter, Held, Imap, Ordinals, Value};

/// Literals.
impl Machine {
    pub(super) fn check_alike(&self, count: usize) -> Step<()> {
        let mut first = None::<Ordinals>;
        for item in &self.stack[self.stack.len() - count..] {
            let shape = item.defined()?.outline();
            if !shape.iter().all(Ordinal::is_finite) {
                let shape = listed(shape);
                return fail(format!("an item of a literal must be finite, but has shape {shape}"));
            }
            let first = first.get_or_insert_with(|| shape.clone());
            if *first != shape {
                let (first, shape) = (listed(&*first), listed(shape));
                return fail(format!(
                    "the items of a literal differ in shape: {first} and {shape}"
                ));
            }
        }
        Ok(())
    }

    pub(super) fn make_array(&mut self, count: usize) -> Step<()> {
        let items = &self.stack[self.stack.len() - count..];
        if let [Value::Ordinal(Ordinal::Finite(n))] = *items {
            self.replace(1, Value::Single(n));
            return Ok(());
        }
        let mut shape = items.first().map(Value::outline).unwrap_or_default();
        shape.insert(0, count.into());
        let mut values = SmallVec::with_capacity(holdable(&shape)? as usize);
        for item in items {
            match item {
                Value::Dense(dense) => values.extend(dense.values()),
                &Value::Single(n) => values.push(Value::natural(n)),
                scalar => values.push(scalar.clone()),
            }
        }
        self.replace(count, Value::Dense(Rc::new(Dense::new(shape, values))));
        Ok(())
    }
}

/// `imap`.
impl Machine {
    pub(super) fn make_imap(&mut self, routine: RoutineId, program: &Program) -> Step<()> {
        let code = &program.code.routines[routine as usize];
        let Expr::Imap(source) = &program.hir[code.expr] else { unreachable!("it is an imap's") };
        let (header, captures) = (source.header().count(), code.captures.len());
        let operands = &self.stack[self.stack.len() - header - captures..][..header];
        let mut shape = operands[0].ordinals("the frame of an imap")?;
        let frame_rank = shape.len();
        if source.cell.is_some() {
            shape.extend(operands[1].ordinals("the cell shape of an imap")?);
        }
        let bounds = &operands[1 + usize::from(source.cell.is_some())..];
        let blocks = match source.parts[..] {
            [hir::Part { bounds: None, .. }] => Vec::new(),
            _ => blocks(source, &shape[..frame_rank], bounds)?,
        };
        let imap = Imap {
            routine,
            captured: self.take(captures),
            shape,
            frame_rank,
            blocks,
            cells: Default::default(),
            gathered: Default::default(),
            whole: Default::default(),
            resists_compiling: false.into(),
            is_knot: false.into(),
        };
        self.replace(header, Value::Imap(Rc::new(imap)));
        Ok(())
    }

    pub(super) fn start_cell(&mut self, imap: Rc<Imap>, vector: Value) -> Step<()> {
        let index = vector.ordinals("an index")?;
        let part = imap.blocks.iter().position(|block| block.contains(&index)).unwrap_or(0);
        let entry = self.program.code.routines[imap.routine as usize].entries[part];
        self.stack.extend([Value::Imap(imap.clone()), vector]);
        self.enter(entry, 1, true)?;
        imap.cells.borrow_mut().start(imap.frame(), &index);
        Ok(())
    }

    pub(super) fn remember(&mut self) -> Step<()> {
        let cell = self.top(0).defined()?.into_owned();
        let Value::Imap(imap) = self.local(0).clone() else { unreachable!("a part is an imap's") };
        let is_plain = matches!(cell, Value::Ordinal(_) | Value::Boolean(_) | Value::Single(_));
        if !is_plain && !imap.is_knot.replace(true) {
            self.knots.add(&imap);
        }
        let index = self.local(1).ordinals("an index")?;
        imap.cells.borrow_mut().finish(imap.frame(), &index, Some(cell));
        self.leave();
        Ok(())
    }

    /// Forgets that the running routine has started, so that it can be asked for again.
    pub(super) fn abandon(&mut self) {
        match (self.local(0), self.stack.get(self.frame.base as usize + 1)) {
            (Value::Imap(imap), Some(index)) if let Ok(index) = index.ordinals("an index") => {
                imap.cells.borrow_mut().finish(imap.frame(), &index, None);
            }
            (Value::Filter(filter), Some(Value::Ordinal(start))) => {
                filter.stretches.borrow_mut().entry(start.clone()).or_default().is_testing = false;
            }
            _ => {}
        }
    }
}

/// The blocks of these parts, if they tile the frame.
fn blocks(
    hir::Imap { parts, heading, .. }: &hir::Imap,
    frame: &[Ordinal],
    bounds: &[Value],
) -> Step<Vec<Block>> {
    let mut bounds = bounds.iter();
    let mut next = |part: &hir::Part| {
        let bound = bounds.next().expect("each bound is on the stack").ordinals("a bound")?;
        if bound.len() == frame.len() {
            return Step::Ok(bound.into_vec());
        }
        let (bound, frame) = (listed(bound), listed(frame));
        let message = format!("the bound {bound} has the wrong length for the frame {frame}");
        Err(Fault::Check(message, Some(part.generator)).into())
    };
    let block = |part: &hir::Part| match part.bounds {
        Some(_) => Ok(Block { lower: next(part)?, upper: next(part)? }),
        None => Ok(Block::whole(frame)),
    };
    let blocks = parts.iter().map(block).collect::<Step<Vec<_>>>()?;
    partition::check(frame, &blocks).map_err(|flaw| {
        Fault::Check(
            flaw.message(frame, &blocks),
            Some(flaw.part().map_or(*heading, |part| parts[part].generator)),
        )
    })?;
    Ok(blocks)
}

/// `reduce`, whose state on the stack is the function, the accumulator, the array and a position.
impl Machine {
    pub(super) fn start_fold(&mut self) -> Step<()> {
        let function = self.top(2).function("the first argument of `reduce`")?;
        let array = self.top(0).defined()?.into_owned();
        let Some(count) = array.count() else {
            return fail(format!("`reduce` would never end on {}", array.described()));
        };
        let site = self.program.code.origins[self.frame.next as usize];
        let start = self.top(1).clone();
        let state = match self.jit.fold(&self.program, site, count, [&function, &start, &array]) {
            Some(result) => [function, result, array, Value::natural(count)],
            None => [function, start, array, Value::natural(0)],
        };
        self.stack.truncate(self.stack.len() - 3);
        self.stack.extend(state);
        Ok(())
    }

    pub(super) fn next_element(&mut self, exit: Address) -> Step<()> {
        let &Value::Ordinal(Ordinal::Finite(position)) = self.top(0) else {
            unreachable!("a position is a number")
        };
        if Some(position) == self.top(1).count() {
            self.replace(4, self.top(2).clone());
            self.frame.next = exit;
            return Ok(());
        }
        let operands = [self.top(1).nth(position)?, self.top(3).clone(), self.top(2).clone()];
        self.replace(1, Value::natural(position + 1));
        self.stack.extend(operands);
        Ok(())
    }

    pub(super) fn accumulate(&mut self, next: Address) {
        let accumulator = self.pop();
        self.pop();
        let place = self.stack.len() - 3;
        self.stack[place] = accumulator;
        self.frame.next = next;
    }
}

/// `filter`. A finite one is a filter that has only its last stretch.
impl Machine {
    pub(super) fn make_filter(&mut self) -> Step<()> {
        let predicate = self.top(1).function("the first argument of `filter`")?;
        let vector = self.top(0).defined()?.into_owned();
        let [length] = &vector.outline()[..] else {
            return fail(format!("`filter` needs a vector, but was given {}", vector.described()));
        };
        let filter = Rc::new(Filter {
            // Past the jump that follows this instruction.
            scan: self.frame.next + 1,
            operands: Held(vec![predicate, vector]),
            limit: length.split().0,
            length: Default::default(),
            stretches: Default::default(),
        });
        if !length.is_finite() {
            self.knots.add(&filter);
        }
        self.replace(2, Value::Filter(filter));
        Ok(())
    }

    pub(super) fn settle(&mut self) -> Step<()> {
        if let Value::Filter(filter) = self.top(0)
            && filter.limit.is_zero()
        {
            let shape = self.top(0).shape()?;
            let kept =
                filter.stretches.borrow_mut().remove(&Ordinal::ZERO).unwrap_or_default().kept;
            self.replace(1, Value::Dense(Rc::new(Dense::new(shape, kept.into()))));
        }
        Ok(())
    }

    pub(super) fn start_test(&mut self, filter: Rc<Filter>, start: Ordinal) -> Step<()> {
        let mut stretches = filter.stretches.borrow_mut();
        let stretch = stretches.entry(start.clone()).or_default();
        if stretch.is_testing {
            let index = listed([offset(&start, stretch.tested)?]);
            return fail(format!(
                "a cycle: the filter's test of the element at {index} needs itself"
            ));
        }
        self.stack.extend([Value::Filter(filter.clone()), Value::Ordinal(start)]);
        self.enter(filter.scan, 1, true)?;
        stretch.is_testing = true;
        Ok(())
    }

    pub(super) fn candidate(&mut self) -> Step<()> {
        let (filter, start) = self.stretch();
        let (predicate, vector) = (&filter.operands[0], &filter.operands[1]);
        let progress = filter.stretches.borrow().get(&start).map(|it| (it.tested, it.kept.len()));
        let (tested, kept) = progress.unwrap_or_default();
        let index: Ordinals = smallvec![offset(&start, tested)?];
        if index == vector.shape()? {
            let length = offset(&start, kept as u64)?;
            filter.length.get_or_init(|| length);
            self.abandon();
            self.leave();
            return Ok(());
        }
        let element = vector.element(&index)?;
        self.stack.extend([element.clone(), predicate.clone(), element]);
        Ok(())
    }

    pub(super) fn record(&mut self) -> Step<()> {
        let keeps = self.top(0).boolean("the verdict of a filter's function")?;
        let (filter, start) = self.stretch();
        let mut stretches = filter.stretches.borrow_mut();
        let stretch = stretches.entry(start).or_default();
        stretch.kept.extend(keeps.then(|| self.top(1).clone()));
        stretch.tested += 1;
        stretch.is_testing = false;
        self.leave();
        Ok(())
    }

    /// What the running test is part of.
    fn stretch(&self) -> (Rc<Filter>, Ordinal) {
        match (self.local(0), self.local(1)) {
            (Value::Filter(filter), Value::Ordinal(start)) => (filter.clone(), start.clone()),
            _ => unreachable!("a test is running"),
        }
    }
}

pub(super) fn offset(start: &Ordinal, steps: u64) -> Step<Ordinal> {
    let steps = Ordinal::Finite(steps);
    start.plus(&steps).or_else(|undefined| {
        fail(undefined.message(start.as_operand(), hir::Operator::Add, steps.as_operand()))
    })
}
