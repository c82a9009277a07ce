//! Writes out short loops of constant extent inside other loops, such as those over a stencil's
//! window or a point's coordinates. The loop around them becomes innermost, and so can use lanes.
//!
//! A longer one is written out if that makes constants of its places in a small array or a table.

use std::mem;

use itertools::izip;
use rustc_hash::{FxHashMap, FxHashSet};

use super::webs::Webs;
use crate::differentiate::is_product;
use crate::ir::{Atom, Body, Builder, LoopForm, Op, Stmt, Var};
use crate::rewrite::nature::{self, FEW_ELEMENTS, copy, few};
use crate::rewrite::simplify::Invariants;

const LONGEST: usize = 9;
/// The most statements that any short loop may become.
const LARGEST: usize = 160;
/// Likewise for one that dissolves an array. Much of it then folds away.
const LARGEST_DISSOLVING: usize = 1200;
/// Those stop when their function would have this many statements, so that it compiles quickly.
const LARGEST_FUNCTION: usize = 3000;

/// While the program `is_differentiable`, a product stays whole: its rule keeps the slopes in range.
pub fn unroll(
    builder: &mut Builder,
    function: &mut Body,
    invariants: &Invariants,
    is_differentiable: bool,
) -> bool {
    let countable = countable(function);
    let is_countable = |index: Atom| index.as_var().is_none_or(|index| countable.contains(&index));
    let mut unroller = Unroller {
        addressed: Webs::new(function, is_countable).addressed(),
        builder,
        invariants,
        is_differentiable,
        room: LARGEST_FUNCTION.saturating_sub(nature::size(function)),
        small: FxHashSet::default(),
        tables: FxHashSet::default(),
        picked: picked_apart(function),
    };
    unroller.body(function, Around::default())
}

struct Unroller<'a> {
    builder: &'a mut Builder,
    invariants: &'a Invariants,
    is_differentiable: bool,
    room: usize,
    /// The arrays so far that could be held as scalars.
    small: FxHashSet<Var>,
    tables: FxHashSet<Var>,
    /// The arrays that no unrolling would dissolve.
    addressed: FxHashSet<Var>,
    picked: FxHashMap<Var, bool>,
}

/// The loops that surround a body.
#[derive(Clone, Copy, Default)]
struct Around {
    repeats: bool,
    /// Whether one of them could have the lanes.
    maps: bool,
}

/// What writing out a loop would come to.
#[derive(Default)]
struct Forecast {
    /// The variables that would be constants.
    fixed: FxHashSet<Var>,
    dissolves: bool,
    has_loops: bool,
    has_functions: bool,
}

/// For each array that is read, whether all its reads are at constant places.
fn picked_apart(function: &Body) -> FxHashMap<Var, bool> {
    let mut picked = FxHashMap::default();
    function.for_each_stmt(&mut |stmt| {
        if let Op::Index { array: Atom::Var(array), indices } = &stmt.op {
            *picked.entry(*array).or_insert(true) &= indices[0].as_const().is_some();
        }
    });
    picked
}

/// The variables that would be constants, if every short loop were written out.
fn countable(function: &Body) -> FxHashSet<Var> {
    let mut known = FxHashSet::default();
    function.for_each_stmt(&mut |stmt| {
        let is_known = |atom: &Atom| atom.as_var().is_none_or(|var| known.contains(&var));
        let follows =
            stmt.op.is_arithmetic() || matches!(stmt.op, Op::Index { .. } | Op::Constant(_));
        match nature::counted(&stmt.op) {
            Some((count, index)) if count.as_const().is_some() == few(count).is_some() => {
                known.extend(is_known(&count).then_some(index));
            }
            _ if follows && stmt.op.operands().iter().all(is_known) => known.extend(&stmt.results),
            _ => {}
        }
    });
    known
}

impl Unroller<'_> {
    fn body(&mut self, body: &mut Body, around: Around) -> bool {
        let mut changed = false;
        self.builder.begin();
        for mut stmt in mem::take(&mut body.stmts) {
            self.note(&stmt, around);
            let inside = Around {
                repeats: around.repeats || nature::repeats(&stmt.op),
                maps: around.maps || nature::elementwise(&stmt.op).is_some(),
            };
            let nested = stmt.op.bodies_mut().map(|body| self.body(body, inside));
            let nested_changed = nested.fold(false, |a, b| a | b);
            // A body that has just grown is measured once it has been simplified.
            match (around.repeats && !nested_changed).then(|| self.count(&stmt, around)).flatten() {
                Some(count) => {
                    write_out(self.builder, stmt, count as i64);
                    changed = true;
                }
                None => self.builder.push(stmt),
            }
            changed |= nested_changed;
        }
        body.stmts = self.builder.end(Vec::new(), Vec::new()).stmts;
        changed
    }

    fn note(&mut self, stmt: &Stmt, around: Around) {
        let is_small = |atom: &Atom| atom.as_var().is_some_and(|var| self.small.contains(&var));
        let gives_small = match &stmt.op {
            Op::Constant(data) => {
                self.tables.extend(&stmt.results);
                data.shape().iter().product::<usize>() <= FEW_ELEMENTS
            }
            Op::Literal(items) => items.len() <= FEW_ELEMENTS,
            Op::Build { .. } => {
                let mut fields = 0..stmt.results.len();
                around.repeats && fields.all(|it| nature::small_build(&stmt.op, it).is_some())
            }
            Op::Concat(pieces) => pieces.iter().all(is_small),
            Op::Copy(array) | Op::Flatten(array) | Op::Update { array, .. } => is_small(array),
            Op::Index { array, .. } => stmt.results[0].ty.rank() > 0 && is_small(array),
            _ => false,
        };
        for (field, &result) in stmt.results.iter().enumerate() {
            let can_dissolve = self.tables.contains(&result) || !self.addressed.contains(&result);
            if can_dissolve && (gives_small || self.invariants.small_shape(result).is_some()) {
                self.small.insert(result);
                if let Op::Loop { body, .. } = &stmt.op {
                    self.small.insert(body.params[field]);
                }
            }
        }
    }

    /// How many times to write it out, if at all.
    fn count(&mut self, stmt: &Stmt, around: Around) -> Option<usize> {
        let count = few(nature::counted(&stmt.op)?.0)?;
        let mut forecast = Forecast::default();
        let size = self.size(stmt, count, &mut forecast)?;
        if count <= LONGEST && size <= LARGEST && !forecast.has_loops {
            return Some(count);
        }
        let is_picked = |it: &Var| self.small.contains(it) && self.picked.get(it) == Some(&true);
        let is_build = matches!(stmt.op, Op::Build { .. });
        let dissolves = forecast.dissolves || is_build && stmt.results.iter().any(is_picked);
        // With no map around it, its own lanes are all that its elementary functions could have.
        let needs_lanes =
            forecast.has_functions && !around.maps && !matches!(stmt.op, Op::Loop { .. });
        (dissolves && !needs_lanes && size <= LARGEST_DISSOLVING).then_some(())?;
        self.room = self.room.checked_sub(size)?;
        Some(count)
    }

    /// The statements that a loop would become, unless a loop would be left among them.
    fn size(&self, stmt: &Stmt, count: usize, forecast: &mut Forecast) -> Option<usize> {
        let is_product = self.is_differentiable && is_product(&stmt.op);
        (!is_product && !matches!(stmt.op, Op::Scatter { .. })).then_some(())?;
        forecast.fixed.insert(nature::counted(&stmt.op)?.1);
        let once = self.size_of_bodies(stmt, count, forecast)?;
        Some(once * count).filter(|&size| size <= LARGEST_DISSOLVING)
    }

    fn size_of_bodies(&self, outer: &Stmt, count: usize, forecast: &mut Forecast) -> Option<usize> {
        let mut size = 0;
        for stmt in outer.op.bodies().flat_map(|body| &body.stmts) {
            let is_fixed =
                |atom: &Atom| atom.as_var().is_none_or(|it| forecast.fixed.contains(&it));
            let mut folds = stmt.op.is_arithmetic() && stmt.op.operands().iter().all(is_fixed);
            if let Op::Index { array: Atom::Var(array), indices }
            | Op::Update { array: Atom::Var(array), indices, .. } = &stmt.op
                && indices.iter().all(is_fixed)
                && indices.iter().any(|index| index.as_var().is_some())
            {
                folds = self.tables.contains(array) && stmt.results[0].ty.rank() == 0;
                forecast.dissolves |= self.small.contains(array);
            }
            size += match nature::counted(&stmt.op) {
                _ if folds => {
                    forecast.fixed.extend(&stmt.results);
                    0
                }
                // The inner loop of a triangle.
                Some((Atom::Var(inner), _))
                    if count <= LONGEST && forecast.fixed.contains(&inner) =>
                {
                    forecast.has_loops = true;
                    self.size(stmt, count.div_ceil(2), forecast)?
                }
                _ if nature::repeats(&stmt.op) => return None,
                _ => {
                    forecast.has_functions |= stmt.op.elementary().is_some();
                    1 + self.size_of_bodies(stmt, count, forecast)?
                }
            };
        }
        Some(size)
    }
}

fn write_out(builder: &mut Builder, mut stmt: Stmt, count: i64) {
    builder.site = stmt.site.clone();
    for inner in stmt.op.bodies_mut().flat_map(|body| &mut body.stmts) {
        inner.after.extend(&stmt.after);
    }
    let indices = (0..count).map(Atom::i64);
    let stacked = |builder: &mut Builder, rows: Vec<Vec<Atom>>| {
        let column = |field| Op::Literal(rows.iter().map(|row| row[field]).collect());
        (0..stmt.results.len())
            .map(|field| builder.value_after(column(field), &stmt.after))
            .collect()
    };
    let values = match &stmt.op {
        Op::Build { element, .. } => {
            let rows = indices.map(|index| builder.inline(element, &[index])).collect();
            stacked(builder, rows)
        }
        Op::Scan { element, start, combine, .. } => {
            let states = indices.scan(start.clone(), |state, index| {
                let elements = builder.inline(element, &[index]);
                *state = builder.inline(combine, &[&state[..], &elements].concat());
                Some(state.clone())
            });
            let rows = states.collect();
            stacked(builder, rows)
        }
        Op::Reduce { element, start, combine, .. } => {
            indices.fold(start.clone(), |state, index| {
                let elements = builder.inline(element, &[index]);
                builder.inline(combine, &[state, elements].concat())
            })
        }
        Op::Loop { start, form: LoopForm::For(_), body } => indices
            .fold(start.clone(), |state, index| {
                builder.inline(body, &[state, vec![index]].concat())
            }),
        _ => unreachable!("no other loop is short"),
    };
    izip!(&stmt.results, values)
        .for_each(|(&result, value)| builder.push(copy(&stmt, result, value)));
}
