//! Follows a number that isn't finite back to the operation that made it.
//!
//! Each step computes only the operands of one statement, so the whole search costs about as much as
//! the run. A long loop is bisected for the turn after which its state is no longer finite.

use itertools::Itertools;

use super::fragment::Tail;
use super::path::{self, Path, Step, has_places};
use super::{Direction, Found, Replay, Result, Watch};
use crate::differentiate::{is_finite, operation_name};
use crate::ir::{
    Atom, BinaryOp, Body, Builder, Op, Order, Program, Scalar, Stmt, Type, UnaryOp, Value, Var,
};

/// A shorter loop is followed back turn by turn.
const FEWEST_TURNS: i64 = 16;
const MOST_STEPS: usize = 2000;

/// One element of a value, which isn't finite.
struct Clue {
    /// It leads to a body in which the value is in scope.
    at: Path,
    atom: Atom,
    index: Vec<i64>,
    number: f64,
}

enum Lead {
    Clue(Clue),
    Cause(Path),
    /// It's a constant or an argument.
    Given,
    /// It went through an operation that can't be followed.
    Lost,
}

impl Replay {
    /// Takes the run's results. Gives nothing if the trail ends anywhere but in arithmetic.
    pub fn cause_of_nan(&mut self, results: &[Value]) -> Result<Option<Path>> {
        let program = self.program.clone();
        let mut own = program.function(program.main).body.results.iter().zip(results);
        let first = own.find(|(atom, value)| atom.ty() == value.ty() && !value.is_finite());
        let mut lead = first.map_or(Lead::Lost, |(&atom, value)| {
            first_in(Path::new(), atom, value, |number| !number.is_finite())
        });
        // Infinities that were given may still have met in an operation that made a NaN of them.
        let mut maker_of_nan = None;
        for _ in 0..MOST_STEPS {
            lead = match lead {
                Lead::Clue(clue) => self.follow(&program, clue, &mut maker_of_nan)?,
                Lead::Cause(path) => return Ok(Some(path)),
                Lead::Given => return Ok(maker_of_nan),
                Lead::Lost => break,
            };
        }
        Ok(None)
    }

    fn follow(
        &mut self,
        program: &Program,
        mut clue: Clue,
        maker: &mut Option<Path>,
    ) -> Result<Lead> {
        let Some(var) = clue.atom.as_var() else { return Ok(Lead::Given) };
        let position_in = |vars: &[Var]| vars.iter().position(|&it| it == var);
        let bodies = path::bodies(program, &clue.at);
        loop {
            let body = bodies[clue.at.len()];
            let mut stmts = body.stmts.iter().enumerate();
            if let Some(found) = stmts.find_map(|(at, it)| Some((at, position_in(&it.results)?))) {
                return self.through(program, body, found, clue, maker);
            }
            let Some(step) = clue.at.pop() else { return Ok(Lead::Given) };
            match (position_in(&body.params), &bodies[clue.at.len()].stmts[step.stmt].op) {
                (None, _) => {}
                (Some(part), Op::Call { args, .. }) => return Ok(clue.of(args[part])),
                (Some(part), op) => return self.before_turn(op, step, part, clue),
            }
        }
    }

    /// The clue is this `part` of the results of the statement at `position`.
    fn through(
        &mut self,
        program: &Program,
        body: &Body,
        (position, part): (usize, usize),
        mut clue: Clue,
        maker: &mut Option<Path>,
    ) -> Result<Lead> {
        let (stmt, at) = (&body.stmts[position], clue.at.clone());
        let step = |turn| Step { stmt: position, turn };
        let mut integers = |emit: &dyn Fn(&mut Builder) -> Vec<Atom>| -> Result<Vec<i64>> {
            let guarded = |b: &mut Builder| {
                emit(b).into_iter().map(|it| b.guarded(it, &stmt.after)).collect()
            };
            Ok(self.compute(&at, position, guarded)?.iter().map(|it| it.get(0).to_i64()).collect())
        };
        let inside = |turn, clue: Clue| match path::inner(program, &stmt.op, turn) {
            Some(inner) => {
                Clue { at: [&at[..], &[step(turn)]].concat(), ..clue }.of(inner.results[part])
            }
            None => Lead::Lost,
        };
        Ok(match &stmt.op {
            Op::Copy(source) | Op::Opaque(source) => clue.of(*source),
            Op::Constant(_) => Lead::Given,
            Op::Select(condition, then, otherwise) => {
                clue.of(if integers(&|_| vec![*condition])? == [0] { *otherwise } else { *then })
            }
            Op::Index { array, indices } => {
                clue.index.splice(0..0, integers(&|_| indices.clone())?);
                clue.of(*array)
            }
            Op::View { array, view } => {
                clue.index = integers(&|b| {
                    let mut place = view.origin.clone();
                    for (axis, &index) in view.axes.iter().zip(&clue.index) {
                        for &(source, stride) in &axis.steps {
                            let offset = b.mul(stride, Atom::i64(index));
                            place[usize::from(source)] = b.add(place[usize::from(source)], offset);
                        }
                    }
                    place
                })?;
                clue.of(*array)
            }
            Op::Flatten(array) => {
                let (flat, width) = (clue.index[0], integers(&|b| vec![b.extent(*array, 1)])?[0]);
                clue.index.splice(0..1, [flat / width, flat % width]);
                clue.of(*array)
            }
            Op::Literal(items) => {
                let item = items[clue.index.remove(0) as usize];
                clue.of(item)
            }
            Op::Concat(arrays) => {
                let lengths = integers(&|b| arrays.iter().map(|&it| b.extent(it, 0)).collect())?;
                let holder = arrays.iter().zip(lengths).find(|&(_, length)| {
                    let is_later = clue.index[0] >= length;
                    clue.index[0] -= if is_later { length } else { 0 };
                    !is_later
                });
                holder.map_or(Lead::Lost, |(&array, _)| clue.of(array))
            }
            Op::Update { array, indices, value } => {
                match clue.index.strip_prefix(&integers(&|_| indices.clone())?[..]) {
                    Some(rest) => Clue { index: rest.to_vec(), ..clue }.of(*value),
                    None => clue.of(*array),
                }
            }
            Op::Call { .. } => inside(0, clue),
            Op::Branch { condition, .. } => {
                inside((integers(&|_| vec![*condition])? == [0]).into(), clue)
            }
            Op::Build { .. } => inside(clue.index.remove(0), clue),
            op @ Op::Loop { .. } => {
                let end = step(self.turns(&at, position)?);
                self.before_turn(op, end, part, clue)?
            }
            Op::Reduce { .. } | Op::Scan { .. } => self.in_fold(body, (position, part), clue)?,
            Op::Unary(..) | Op::Binary(..) | Op::Fma(..) | Op::Convert(..) => {
                self.in_arithmetic(stmt, [&at[..], &[step(0)]].concat(), clue, maker)?
            }
            _ => Lead::Lost,
        })
    }

    fn in_arithmetic(
        &mut self,
        stmt: &Stmt,
        path: Path,
        clue: Clue,
        maker: &mut Option<Path>,
    ) -> Result<Lead> {
        let (operands, computes) = (stmt.op.operands(), operation_name(&stmt.op).is_some());
        let numbers = self.values(&path, &operands)?.into_iter().map(|it| it.get(0).to_f64());
        let unsound = operands.iter().copied().zip(numbers).filter(|it| !it.1.is_finite());
        let mut unsound = unsound.collect_vec();
        // A constant has no operation of its own, so one that computes with it is to blame.
        let is_overflow = unsound.is_empty();
        unsound.retain(|(atom, number)| !computes || atom.as_var().is_some() || number.is_nan());
        // Of several trails, that of the operand which was computed first.
        unsound.sort_by_key(|(atom, _)| atom.as_var().map(|var| var.id));
        let alike = unsound.iter().find(|it| is_alike(it.1, clue.number));
        if computes && alike.is_none() && clue.number.is_nan() {
            *maker = Some(path.clone());
        }
        Ok(match alike.or(unsound.first()) {
            Some(&(atom, number)) => Lead::Clue(Clue { atom, number, ..clue }),
            None if !is_overflow && maker.is_some() => Lead::Given,
            None if computes => Lead::Cause(path),
            None => Lead::Lost,
        })
    }

    /// The clue is a part of the state that this turn starts from.
    fn before_turn(&mut self, op: &Op, step: Step, part: usize, clue: Clue) -> Result<Lead> {
        let Op::Loop { start, body, .. } = op else { return Ok(Lead::Lost) };
        let during = |turn| [&clue.at[..], &[Step { turn, ..step }]].concat();
        if step.turn == 0 {
            return Ok(clue.of(start[part]));
        }
        let mut state = |turn| Ok(self.state(&clue.at, Step { turn, ..step })?.1.swap_remove(part));
        let first: Option<Value> = (step.turn > FEWEST_TURNS).then(|| state(0)).transpose()?;
        // A state may start with infinities that are meant, as distances do.
        let is_nan_only = clue.number.is_nan() && first.as_ref().is_some_and(|it| !it.is_finite());
        let is_bad = |number: f64| if is_nan_only { number.is_nan() } else { !number.is_finite() };
        let has_bad =
            |value: &Value| !value.is_finite() && value.scalars().any(|it| is_bad(it.to_f64()));
        if first.is_none_or(|first| has_bad(&first)) {
            return Ok(Clue { at: during(step.turn - 1), ..clue }.of(body.results[part]));
        }
        let (mut good, mut bad) = (0, step.turn);
        while bad - good > 1 {
            let middle = good.midpoint(bad);
            *(if has_bad(&state(middle)?) { &mut bad } else { &mut good }) = middle;
        }
        Ok(first_in(during(good), body.results[part], &state(bad)?, is_bad))
    }

    /// A fold hands on what one of its elements has, or else its own operator overflowed.
    fn in_fold(
        &mut self,
        body: &Body,
        (position, part): (usize, usize),
        mut clue: Clue,
    ) -> Result<Lead> {
        let stmt = &body.stmts[position];
        let (Op::Reduce { extent, element, combine, start, .. }
        | Op::Scan { extent, element, combine, start, .. }) = &stmt.op
        else {
            return Ok(Lead::Lost);
        };
        let count = match stmt.op {
            Op::Scan { .. } => clue.index.remove(0) + 1,
            _ => self.operand(&clue.at, position, *extent)?.to_i64(),
        };
        if has_places(combine) {
            let in_order = Step { stmt: position - 1, turn: count };
            return self.before_turn(&body.stmts[in_order.stmt].op, in_order, part, clue);
        }
        let Some(&atom) = element.results.get(part).filter(|it| it.ty() == start[part].ty()) else {
            return Ok(Lead::Lost);
        };
        let [alike, any] = self.first_elements(stmt, position, (element, part), count, &clue)?;
        let turn = if alike < count { alike } else { any };
        if turn < count {
            let at = [&clue.at[..], &[Step { stmt: position, turn }]].concat();
            let index = clue.index.iter().map(|&it| Atom::i64(it)).collect_vec();
            let number = self.compute(&at, element.stmts.len(), |b| vec![b.index(atom, &index)])?;
            return Ok(Lead::Clue(Clue {
                at,
                atom,
                index: clue.index,
                number: number[0].get(0).to_f64(),
            }));
        }
        let in_order =
            body.stmts[position..].iter().position(|it| matches!(it.op, Op::Branch { .. }));
        let (Some(offset), []) = (in_order, &clue.index[..]) else { return Ok(Lead::Lost) };
        let from = [&clue.at[..], &[Step { stmt: position + offset, turn: 0 }]].concat();
        let suspect = combine.stmts.last().and_then(|it| it.site.locations().next());
        let watch = Watch { nans: true, suspect, ..Watch::default() };
        Ok(match self.find(&watch, &from, Direction::Forward, 0)? {
            Found::At(path) if path.starts_with(&from) => Lead::Cause(path),
            _ => Lead::Lost,
        })
    }

    /// Among the first `count` elements of a fold: the first that is like the clue, and the first that
    /// isn't finite. Each is `count` if there is none.
    fn first_elements(
        &mut self,
        fold: &Stmt,
        position: usize,
        (element, part): (&Body, usize),
        count: i64,
        clue: &Clue,
    ) -> Result<[i64; 2]> {
        let (mut builder, mut plain, none) = (self.builder(), element.clone(), Atom::i64(count));
        plain.strip_probes();
        let body = builder.body([], |b, _| {
            let element = b.body([Type::I64], |b, turn| {
                let own = b.inline(&plain, turn)[part];
                let own = b.index(own, &clue.index.iter().map(|&it| Atom::i64(it)).collect_vec());
                let is_sound = is_finite(b, own);
                let is_alike = match Scalar::from_f64(own.ty().prim(), clue.number) {
                    _ if clue.number.is_nan() => b.binary(BinaryOp::Ne, own, own),
                    infinity => b.binary(BinaryOp::Eq, own, infinity.into()),
                };
                let is_unsound = b.unary(UnaryOp::Not, is_sound);
                [is_alike, is_unsound].map(|it| b.select(it, turn[0], none)).into()
            });
            let combine = b.body([Type::I64; 4], |b, all| {
                [0, 1].map(|at| b.binary(BinaryOp::Min, all[at], all[at + 2])).into()
            });
            let (start, order) = (vec![none; 2], Order::Commutative);
            b.emit_after(Op::Reduce { extent: none, element, start, combine, order }, &fold.after)
        });
        let found =
            self.run(&clue.at, position, Tail { builder, body, args: Vec::new(), fuses: true })?;
        Ok([0, 1].map(|at| found[at].get(0).to_i64()))
    }
}

impl Clue {
    /// The same element is in another value.
    fn of(self, atom: Atom) -> Lead {
        Lead::Clue(Clue { atom, ..self })
    }
}

fn first_in(at: Path, atom: Atom, value: &Value, is_bad: impl Fn(f64) -> bool) -> Lead {
    let found = value.scalars().map(Scalar::to_f64).find_position(|&number| is_bad(number));
    let Some((position, number)) = found else { return Lead::Lost };
    let shape = value.shape();
    let along = |axis: usize| position / shape[axis + 1..].iter().product::<usize>() % shape[axis];
    Lead::Clue(Clue {
        at,
        atom,
        index: (0..shape.len()).map(|it| along(it) as i64).collect(),
        number,
    })
}

fn is_alike(a: f64, b: f64) -> bool {
    a == b || a.is_nan() && b.is_nan()
}
