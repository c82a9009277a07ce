//! Reverse mode. Each statement gives a forward part and a backward part. The backward part names
//! the forward part's variables freely, and whatever encloses the two then decides, for each variable
//! so named, whether to keep it on a tape or to compute it again.
//!
//! A backward part binds such a variable under its old name, so names are made unique at the end.

mod adjoints;
mod arrays;
mod branches;
mod calls;
mod loops;
mod maps;
mod prepare;
mod rewind;
mod tape;

use adjoints::Adjoints;
use indexmap::IndexSet;
pub use maps::summed;
use prepare::Facts;
pub use prepare::{Field, field, is_light, reader, renamed};

use super::activity::{Activities, Activity};
use super::blame::Direction;
use super::{Pass, bind, contains, deeper, open_customs, slopes};
use crate::ir::{Atom, Body, Builder, FunctionId, Op, Stmt, Type, Var};

/// Nothing if the pass has failed.
pub fn vjp(pass: &mut Pass, function: &Body, at: &[Atom], seeds: &[Atom]) -> Option<Vec<Atom>> {
    let (function, facts, mut activities) = prepare::prepare(pass, function)?;
    let varying = activities.of_operand(pass, &function)?;
    let mut reverse = Reverse {
        activity: varying.bearing_on(&function, &function.results, &facts.identities.own_parts),
        pass,
        facts,
        activities,
        derived: calls::Derived::default(),
        adjoints: Adjoints::default(),
        position: Position::default(),
    };
    let seeds: Vec<Option<Atom>> = seeds.iter().copied().map(Some).collect();
    reverse.builder().begin();
    let forward = reverse.sweep(&function, &seeds);
    let adjoints = function.params.iter().map(|&param| reverse.take_or_zero(param));
    let results = function.results.iter().copied().chain(adjoints).collect();
    let backward = reverse.builder().end(Vec::new(), results);

    reverse.builder().begin();
    bind(reverse.builder(), &function.params, at);
    forward.stmts.into_iter().chain(backward.stmts).for_each(|stmt| reverse.builder().push(stmt));
    let mut whole = reverse.builder().end(Vec::new(), backward.results);
    reverse.drop_steering(&mut whole);
    Some(reverse.builder().inline(&whole, &[]))
}

struct Reverse<'a> {
    pass: &'a mut Pass,
    facts: Facts,
    activities: Activities,
    derived: calls::Derived,
    /// Of the function in hand.
    activity: Activity,
    /// Of the body in hand.
    adjoints: Adjoints,
    position: Position,
}

#[derive(Clone, Copy, Default)]
struct Position {
    /// None for the operand of the derivative.
    function: Option<FunctionId>,
    is_in_map: bool,
}

/// The forward part of a statement, if that isn't the statement itself.
type Forward = Option<Vec<Stmt>>;

impl Reverse<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.pass.builder
    }

    /// Emits a body's backward part, and gives its forward part.
    fn sweep(&mut self, body: &Body, seeds: &[Option<Atom>]) -> Body {
        let site = self.builder().site.clone();
        self.add_all(&body.results, seeds);
        let mut stmts = Vec::with_capacity(body.stmts.len());
        for stmt in body.stmts.iter().rev() {
            self.builder().site = stmt.site.backward();
            match deeper(|| self.stmt(stmt)) {
                Some(forward) => stmts.extend(forward.into_iter().rev()),
                None => stmts.push(stmt.clone()),
            }
        }
        stmts.reverse();
        self.builder().site = site;
        Body { params: body.params.clone(), stmts, results: body.results.clone() }
    }

    /// Collects statements for a forward part, in the middle of a backward one.
    fn forward_part<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt>, T) {
        let backward = self.builder().site.clone();
        self.builder().site = backward.forward();
        self.builder().begin();
        let outcome = emit(self);
        self.builder().site = backward;
        (self.builder().end(Vec::new(), Vec::new()).stmts, outcome)
    }

    fn stmt(&mut self, stmt: &Stmt) -> Forward {
        match &stmt.op {
            Op::Open(_) | Op::Close(_) | Op::Accumulate { .. } => self.accumulation(stmt),
            Op::Unpack { packed, types } => self.unpack(stmt, *packed, types),
            op if op.bodies().next().is_some() || matches!(op, Op::Call { .. }) => {
                return self.compound(stmt);
            }
            _ => {
                let seed = self.take(*stmt.results.first()?)?;
                return self.simple(stmt, seed);
            }
        }
        None
    }

    fn simple(&mut self, stmt: &Stmt, seed: Atom) -> Forward {
        match stmt.op {
            Op::Copy(source) | Op::Opaque(source) => self.add(source, seed, &[]),
            Op::Convert(_, source) => {
                let seed = self.builder().convert(source.ty().prim(), seed);
                self.add(source, seed, &[]);
            }
            Op::Bitcast(_, source) => {
                let seed = self.builder().value(Op::Bitcast(source.ty().prim(), seed));
                self.add(source, seed, &[]);
            }
            Op::Select(condition, then, otherwise) => {
                let zero = self.builder().zeros_like(seed);
                for (operand, [a, b]) in [(then, [seed, zero]), (otherwise, [zero, seed])] {
                    if self.activity.has(operand) {
                        let share = self.builder().select(condition, a, b);
                        self.add(operand, share, &[]);
                    }
                }
            }
            Op::Unary(..) | Op::Binary(..) | Op::Fma(..) => self.scalar(stmt, seed),
            _ => return self.array(stmt, seed),
        }
        None
    }

    fn scalar(&mut self, stmt: &Stmt, seed: Atom) {
        for (position, operand) in slopes::sloped_operands(&stmt.op).into_iter().enumerate() {
            if self.activity.has(operand) {
                let share = self.pass.scaled(stmt, position, seed, Direction::Adjoint);
                self.add(operand, share, &[]);
            }
        }
    }

    fn compound(&mut self, stmt: &Stmt) -> Forward {
        let seeds: Vec<Option<Atom>> =
            stmt.results.iter().map(|&result| self.take(result)).collect();
        let adds_to_active = |var: &Var| var.ty.is_accumulator() && self.activity.has(*var);
        if seeds.iter().all(Option::is_none) && !stmt.free_vars().iter().any(adds_to_active) {
            return None;
        }
        match &stmt.op {
            Op::Build { .. } | Op::Reduce { .. } | Op::Scatter { .. } => self.map(stmt, &seeds),
            Op::Branch { condition, then, otherwise } => {
                self.branch(stmt, *condition, [then, otherwise], &seeds)
            }
            Op::Loop { start, form, body } => self.repetition(stmt, start, form, body, &seeds),
            Op::Call { function, args } => self.call(stmt, *function, args, &seeds),
            Op::Custom { function, at, saved, backward } => {
                let args =
                    [&function.results[..*saved], &self.filled(&stmt.results, &seeds)].concat();
                for (&input, share) in at.iter().zip(self.builder().inline(backward, &args)) {
                    self.add(input, share, &stmt.after);
                }
                None
            }
            op => unreachable!("{op:?} is removed before reverse mode"),
        }
    }

    /// The active variables that some bodies use from outside.
    fn captured<'b>(&self, bodies: impl IntoIterator<Item = &'b Body>) -> IndexSet<Var> {
        bodies.into_iter().flat_map(Body::free_vars).filter(|&var| self.activity.has(var)).collect()
    }

    /// Whether running a body once more has no effect, and keeps no array from being updated in place.
    fn can_replay(&self, body: &Body) -> bool {
        let is_volatile = |var: &Var| self.facts.buffers.is_volatile(*var);
        has_no_effect(self.pass, body) && !body.free_vars().iter().any(is_volatile)
    }

    /// The custom derivatives that only steered this one mustn't steer a derivative of it.
    fn drop_steering(&self, body: &mut Body) {
        let steers = |result: &Var| self.facts.marks.steering.contains(result);
        open_customs(body, &|stmt| stmt.results.first().is_some_and(steers));
    }
}

/// Opening a box counts as an effect, so that each is opened once and has one adjoint.
fn has_no_effect(pass: &Pass, body: &Body) -> bool {
    let is_observed =
        pass.is_observed && contains(body, |op| matches!(op, Op::Probe { .. } | Op::Call { .. }));
    !is_observed
        && !body.free_vars().iter().any(|var| var.ty.is_accumulator() || var.ty == Type::Box)
}
