//! `imap`: its shape, the checks of its parts, and its elements, all together or one at a time.

use itertools::Itertools;

use super::calls::MAX_ROUNDS;
use super::number::{Number, Term};
use super::uses::Entries;
use super::value::{Delayed, Detail, Imap, Scalar, Shape, Shared, Value, exact};
use super::{Interpreter, Outcome, Printer, Scope};
use crate::heh::Ordinal;
use crate::heh::hir::{self, BindingId, Expr, ExprId};
use crate::heh::partition::{self, Block, Flaw};

/// A vector this short may be a shape or an index, so each entry is looked at.
const MAX_LISTED: usize = 6;
/// How many imaps deep a single element is followed.
const MAX_FOLLOWED: usize = 3;
/// Of how many parts the corners are tried.
const MAX_TRIED_PARTS: usize = 16;

/// What an imap's frame, cell shape and bounds come to.
struct Header {
    frame: Entries,
    cell: Entries,
    /// For each part, the range of each entry of its index, if the rank is known.
    indices: Vec<Option<Vec<Number>>>,
    /// If they are all constant.
    blocks: Option<Vec<Block>>,
}

impl Interpreter<'_> {
    pub(super) fn imap(&mut self, id: ExprId, imap: &hir::Imap, scope: &mut Scope) -> Outcome {
        let operands = self.all(&imap.header().collect_vec(), scope)?;
        let header = match self.header(imap, &operands) {
            failed @ Err(_) if !self.is_trial => {
                self.reported(failed, id).unwrap_or_else(|| Header::unknown(imap))
            }
            outcome => outcome?,
        };
        let mut array = Value { shape: header.shape(), is_lazy: true, ..Scalar::default().into() };
        let own = imap.captures.iter().copied().find(|&name| self.hir[name].value() == Some(id));
        if let Some(own) = own {
            array.element = self.trial(|this| this.recurrence(own, &array, imap, &header, scope));
            scope.insert(own, array.clone());
        }
        if own.is_none() || !self.is_trial {
            array.element = self.cells(imap, &header, scope);
        }
        if let Some(blocks) = header.blocks.filter(|_| array.axes().is_some()) {
            let code = Delayed::new(id, &imap.captures, scope, None);
            array.detail = Detail::Imap(Shared::new(Imap { code, blocks }));
        }
        Ok(self.listed(&array).unwrap_or(array))
    }

    fn header(&mut self, imap: &hir::Imap, operands: &[Value]) -> Outcome<Header> {
        let mut operands = operands.iter();
        let mut next = |this: &mut Self, what| match operands.next() {
            Some(operand) => this.entries(operand, what),
            None => Ok(Entries::Unlisted(None)),
        };
        let frame = next(self, "the frame of an imap")?;
        let cell = match imap.cell {
            Some(_) => next(self, "the cell shape of an imap")?,
            None => Entries::Listed(Vec::new()),
        };
        let (mut indices, mut blocks) = (Vec::new(), Vec::new());
        for part in &imap.parts {
            let bounds = match part.bounds {
                Some(_) => [next(self, "a bound")?, next(self, "a bound")?]
                    .map(|it| it.listed().map(<[_]>::to_vec)),
                None => [None, frame.listed().map(<[_]>::to_vec)],
            };
            let Some(axes) = frame.listed() else {
                indices.push(
                    bounds.iter().flatten().next().map(|bound| vec![Number::ANY; bound.len()]),
                );
                continue;
            };
            self.check_lengths(part, &bounds, axes)?;
            let lower =
                if part.bounds.is_some() { Number::ANY } else { Number::exactly(Ordinal::ZERO) };
            let [lower, upper] = bounds
                .into_iter()
                .zip([lower, Number::ANY])
                .map(|(bound, default)| bound.unwrap_or_else(|| vec![default; axes.len()]))
                .collect_array()
                .expect("there are two bounds");
            indices.push(Some(itertools::izip!(&lower, &upper, axes).map(entry_range).collect()));
            blocks.push(
                exact(&lower).zip(exact(&upper)).map(|(lower, upper)| Block { lower, upper }),
            );
        }
        let constant =
            frame.listed().and_then(exact).zip(blocks.into_iter().collect::<Option<Vec<_>>>());
        if let Some((axes, blocks)) = &constant {
            partition::check(axes, blocks)
                .or_else(|flaw| self.flawed(imap, &flaw, flaw.message(axes, blocks)))?;
        }
        Ok(Header { frame, cell, indices, blocks: constant.map(|(_, blocks)| blocks) })
    }

    fn check_lengths(
        &self,
        part: &hir::Part,
        bounds: &[Option<Vec<Number>>],
        frame: &[Number],
    ) -> Outcome<()> {
        let Some(bound) = bounds.iter().flatten().find(|bound| bound.len() != frame.len()) else {
            return Ok(());
        };
        let printer = Printer::new(self.hir, &self.found);
        let (bound, frame) = (printer.numbers(bound), printer.numbers(frame));
        self.fail_at(
            part.generator,
            "wrong-rank",
            format!("the bound {bound} has the wrong length for the frame {frame}"),
        )
    }

    fn flawed(&self, imap: &hir::Imap, flaw: &Flaw, message: String) -> Outcome<()> {
        let code = match flaw {
            Flaw::Outside(_) => "out-of-bounds",
            Flaw::Gap(_) => "partition-gap",
            Flaw::Overlap(..) => "partition-overlap",
        };
        self.fail_at(
            flaw.part().map_or(imap.heading, |part| imap.parts[part].generator),
            code,
            message,
        )
    }

    /// The elements of an imap that reads itself: the least guess that bears itself out.
    fn recurrence(
        &mut self,
        own: BindingId,
        array: &Value,
        imap: &hir::Imap,
        header: &Header,
        scope: &mut Scope,
    ) -> Scalar {
        let mut element = Scalar::default();
        for _ in 0..MAX_ROUNDS {
            scope.insert(own, Value { element: element.clone(), ..array.clone() });
            let next = element.join(&self.cells(imap, header, scope), true);
            if next == element {
                return element;
            }
            element = next;
        }
        Scalar::any()
    }

    /// What the elements may be, from one look at each part.
    fn cells(&mut self, imap: &hir::Imap, header: &Header, scope: &mut Scope) -> Scalar {
        let mut all = Scalar::default();
        for (part, ranges) in imap.parts.iter().zip(&header.indices) {
            let is_empty =
                |range: &Number| range.below.as_ref().is_some_and(|below| *below <= range.low);
            if ranges.iter().flatten().any(is_empty) {
                self.bind(
                    scope,
                    part.index,
                    self.index(part, &ranges.as_ref().map(|it| vec![Number::ANY; it.len()])),
                );
                self.unreached(part.body, scope);
                continue;
            }
            self.bind(scope, part.index, self.index(part, ranges));
            let outer = std::mem::replace(&mut self.at, part.body);
            let cell = self
                .doubting(|this| this.expr(part.body, scope))
                .and_then(|cell| self.fitted(cell, &header.cell));
            self.at = outer;
            let failed = if self.is_trial { Scalar::default() } else { Scalar::any() };
            all = all.join(
                &self.reported(cell, part.body).map_or(failed, |cell| cell.element.generalised()),
                false,
            );
        }
        all
    }

    fn index(&self, part: &hir::Part, ranges: &Option<Vec<Number>>) -> Value {
        let Some(ranges) = ranges else {
            return Value::array(vec![Number::any_finite()], Scalar::ordinal(Number::ANY));
        };
        let entry = |(axis, range): (usize, &Number)| match self.is_trial {
            true => range.clone(),
            false => range.clone().called(Term::Entry(part.index, axis)),
        };
        Value::vector(ranges.iter().enumerate().map(entry).collect())
    }

    /// A cell of the wrong rank fails at every index.
    fn fitted(&mut self, cell: Value, shape: &Entries) -> Outcome {
        let Some(wanted) = shape.listed() else { return Ok(cell) };
        self.note_rank(&cell, wanted.len());
        if cell.axes().is_none_or(|axes| axes.len() == wanted.len()) {
            return Ok(cell);
        }
        let (shape, found) =
            (Printer::new(self.hir, &self.found).numbers(wanted), self.described(&cell));
        self.fail(
            "wrong-rank",
            format!("a cell of this imap must have shape {shape}, but is {found}"),
        )
    }

    /// A short vector with each of its entries.
    fn listed(&mut self, array: &Value) -> Option<Value> {
        let (Detail::Imap(imap), [length]) = (&array.detail, array.axes()?) else { return None };
        let positions = 0..length.count().filter(|&count| count <= MAX_LISTED)?;
        let items = self.trial(|this| {
            positions.map(|at| this.imap_element(imap, &[at.into()]).ok()?).collect::<Option<_>>()
        })?;
        Some(Value { is_lazy: true, ..Value::of_items(vec![length.clone()], items) })
    }

    /// The element at an index that may be in bounds, unless that takes too long to tell.
    pub(super) fn imap_element(
        &mut self,
        imap: &Imap,
        index: &[Ordinal],
    ) -> Outcome<Option<Scalar>> {
        let hir = self.hir;
        let owner = imap.blocks.iter().position(|block| block.contains(index));
        let (Expr::Imap(source), Some(owner)) = (&hir[imap.code.expr], owner) else {
            return Ok(None);
        };
        if self.elements == MAX_FOLLOWED || self.is_short_of_steps() {
            return Ok(None);
        }
        let part = &source.parts[owner];
        let mut outer = index.iter().cloned().map(Number::exactly).collect_vec();
        let inner = outer.split_off(imap.blocks[owner].lower.len());
        let mut scope = imap.code.scope();
        scope.insert(part.index, Value::vector(outer));
        self.elements += 1;
        let at = std::mem::replace(&mut self.at, part.body);
        let element = self.trial(|this| {
            let cell = this.doubting(|this| this.expr(part.body, &mut scope))?;
            let element = this.element(&cell, &inner, "imap's cell")?;
            Ok((!this.is_exhausted()).then_some(element))
        });
        (self.elements, self.at) = (self.elements - 1, at);
        element
    }

    /// For an array that is computed in full. Most faults show at the first or last index of a part.
    pub(super) fn force(&mut self, array: &Value) -> Outcome<()> {
        let (Detail::Imap(imap), Some(shape)) = (&array.detail, array.exact_shape()) else {
            return Ok(());
        };
        if shape.iter().any(|extent| extent.is_zero() || !extent.is_finite()) {
            return Ok(());
        }
        for block in imap.blocks.iter().filter(|block| !block.is_empty()).take(MAX_TRIED_PARTS) {
            let cell = &shape[block.lower.len()..];
            let first = block.lower.iter().cloned().chain(cell.iter().map(|_| Ordinal::ZERO));
            let last = block.upper.iter().chain(cell).filter_map(Ordinal::predecessor);
            self.imap_element(imap, &first.collect_vec())?;
            self.imap_element(imap, &last.collect_vec())?;
        }
        Ok(())
    }
}

impl Header {
    fn unknown(imap: &hir::Imap) -> Self {
        let indices = vec![None; imap.parts.len()];
        Self {
            frame: Entries::Unlisted(None),
            cell: Entries::Unlisted(None),
            indices,
            blocks: None,
        }
    }

    fn shape(&self) -> Shape {
        match (&self.frame, &self.cell) {
            (Entries::Listed(frame), Entries::Listed(cell)) => {
                Shape::Axes([&frame[..], cell].concat())
            }
            (&Entries::Unlisted(name), Entries::Listed(none))
            | (Entries::Listed(none), &Entries::Unlisted(name))
                if none.is_empty() =>
            {
                Shape::Unknown(name)
            }
            _ => Shape::Unknown(None),
        }
    }
}

/// Where one entry of a part's index lies.
fn entry_range((lower, upper, extent): (&Number, &Number, &Number)) -> Number {
    Number::between(
        lower.low.clone(),
        [upper.ceiling(), extent.ceiling()].into_iter().flatten().min(),
    )
}
