//! Copies code so that it tells of its events: by adding to a counter, or through probes.
//!
//! An event is a branch that is seldom taken, so a loop that counts keeps its lanes and threads.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fragment::with_stack;
use super::path::{elementwise, index_of};
use super::watch::{Events, renamed};
use crate::differentiate::is_finite;
use crate::ir::{
    Atom, BinaryOp, Body, Builder, FunctionId, LoopForm, Op, Order, Program, Stmt, Type, UnaryOp,
    Var,
};

/// The keys of the probes that a [`Report::Show`] emits. One shows a visit's value, one comes before
/// each loop around a visit, and one shows after it how many turns it sampled.
pub const VISIT: u32 = 0;
pub const OPEN: u32 = 1;
pub const CLOSE: u32 = 2;

#[derive(Clone, Copy)]
pub enum Report<'a> {
    /// Adds one to this accumulator's only element.
    Count(Atom),
    /// Shows so many of a probe's first values. By its index, a loop may show only each nth turn.
    Show { leaves: usize, strides: &'a FxHashMap<Var, i64> },
}

pub struct Instrument<'a> {
    program: &'a Program,
    events: &'a Events,
    /// For each function, its copy that reports.
    twins: FxHashMap<FunctionId, FunctionId>,
}

impl<'a> Instrument<'a> {
    pub fn new(program: &'a Program, events: &'a Events) -> Self {
        Instrument { program, events, twins: FxHashMap::default() }
    }

    /// The copy binds the same names as the original.
    pub fn body(&mut self, b: &mut Builder, body: &Body, report: Report<'_>) -> Body {
        b.begin();
        let mut suspects = Vec::new();
        for stmt in &body.stmts {
            if stmt.op.is_arithmetic() {
                suspects.extend(Some(stmt).filter(|stmt| self.events.is_event(stmt)));
                b.push(stmt.clone());
            } else {
                with_stack(|| self.statement(b, stmt, report));
            }
        }
        self.check_numbers(b, &suspects, report);
        b.end(body.params.clone(), body.results.clone())
    }

    /// Likewise for the body of a sequential loop. If watching could change the grouping of a sum, and
    /// so all later turns, the state comes from the body as it was, and a second copy is watched.
    pub fn turn(&mut self, b: &mut Builder, body: &Body, report: Report<'_>) -> Body {
        let is_apart = self.events.are_in(body) && self.events.kept.regroups(body);
        if is_apart { self.turn_apart(b, body, None, report) } else { self.body(b, body, report) }
    }

    /// `sample` is the loop's index and its stride.
    fn turn_apart(
        &mut self,
        b: &mut Builder,
        body: &Body,
        sample: Option<(Var, i64)>,
        report: Report<'_>,
    ) -> Body {
        let watched = self.body(b, body, report);
        b.begin();
        let is_sampled = sample.map_or(Atom::bool(true), |(index, stride)| {
            let rest = b.binary(BinaryOp::Rem, index.into(), Atom::i64(stride));
            b.binary(BinaryOp::Eq, rest, Atom::i64(0))
        });
        when(b, is_sampled, |b| {
            let hidden = body.params.iter().map(|&param| b.value(Op::Opaque(param.into())));
            let hidden: Vec<Atom> = hidden.collect();
            b.inline(&watched, &hidden);
        });
        body.stmts.iter().for_each(|stmt| push_plain(b, stmt));
        b.end(body.params.clone(), body.results.clone())
    }

    pub fn statement(&mut self, b: &mut Builder, stmt: &Stmt, report: Report<'_>) {
        if !self.events.reach(stmt) {
            return push_plain(b, stmt);
        }
        b.site = stmt.site.clone();
        let op = match (&stmt.op, report) {
            (Op::Branch { condition, then, otherwise }, _) => Op::Branch {
                condition: *condition,
                then: self.body(b, then, report),
                otherwise: self.body(b, otherwise, report),
            },
            (Op::Call { function, args }, _) => {
                let function = self.twin(b, *function, report);
                Op::Call { function, args: args.iter().copied().chain(report.counter()).collect() }
            }
            (Op::Loop { .. }, _) => return self.sequential(b, stmt, report),
            (Op::Build { extent, shapes, element }, Report::Count(_)) => {
                let element = self.body(b, element, report);
                Op::Build { extent: *extent, shapes: shapes.clone(), element }
            }
            (op, _) if elementwise(op).is_some() => {
                self.elements(b, stmt, report);
                return push_plain(b, stmt);
            }
            _ => {
                let happens = self.events.happens(b, stmt);
                when(b, happens, |b| report.emit(b, stmt));
                return push_plain(b, stmt);
            }
        };
        b.push(like(stmt, op));
    }

    fn sequential(&mut self, b: &mut Builder, stmt: &Stmt, report: Report<'_>) {
        let Op::Loop { start, form, body } = &stmt.op else { return };
        let stride = report.stride(&stmt.op);
        let body = match index_of(&stmt.op).filter(|_| stride > 1) {
            Some(index) => self.turn_apart(b, body, Some((index, stride)), report),
            None => self.turn(b, body, report),
        };
        report.open(b);
        b.push(like(stmt, Op::Loop { start: start.clone(), form: form.clone(), body }));
        let turns = match form {
            LoopForm::For(count) => *count,
            LoopForm::While(_) => stmt.results[stmt.results.len() - 2].into(),
        };
        report.close(b, turns, stride);
    }

    /// Runs the elements of an array operation only for their events.
    fn elements(&mut self, b: &mut Builder, stmt: &Stmt, report: Report<'_>) {
        let Some((extent, element)) = elementwise(&stmt.op) else { return };
        let (watched, stride) = (self.body(b, element, report), report.stride(&stmt.op));
        let count = sampled(b, extent, stride);
        let body = b.body([Type::I64], |b, turn| {
            let index = b.mul(turn[0], Atom::i64(stride));
            b.inline(&watched, &[index]);
            Vec::new()
        });
        // Probes in a sequential loop leave the rest of the run its threads. But a sum in it would be
        // cut into chunks, which one in an array operation isn't.
        let op = match report {
            Report::Show { .. } if !self.events.kept.regroups(element) => {
                Op::Loop { start: Vec::new(), form: LoopForm::For(count), body }
            }
            _ => for_each(count, body),
        };
        report.open(b);
        b.emit_after(op, &stmt.after);
        report.close(b, extent, stride);
    }

    fn twin(&mut self, b: &mut Builder, function: FunctionId, report: Report<'_>) -> FunctionId {
        if let Some(&twin) = self.twins.get(&function) {
            return twin;
        }
        let original = self.program.function(function);
        let twin = b.declare(original.name.clone());
        self.twins.insert(function, twin);
        let counter = report.counter().map(|counter| b.fresh(counter.ty()));
        let report = counter.map_or(report, |counter| Report::Count(counter.into()));
        let mut body = self.body(b, &original.body, report);
        body.params.extend(counter);
        let body = renamed(b, &body);
        b.define(twin, body);
        twin
    }

    /// A sum or a product hands on what isn't finite. So it's enough to test the results that no
    /// such operation takes, and only then to ask each suspect.
    fn check_numbers(&self, b: &mut Builder, suspects: &[&Stmt], report: Report<'_>) {
        use BinaryOp::{Add, Mul, Sub};
        let handing_on =
            suspects.iter().filter(|it| matches!(it.op, Op::Binary(Add | Sub | Mul, ..)));
        let taken: FxHashSet<Atom> = handing_on.flat_map(|stmt| stmt.op.operands()).collect();
        let last = suspects.iter().map(|stmt| Atom::from(stmt.results[0]));
        let finite = last.filter(|it| !taken.contains(it)).map(|it| is_finite(b, it));
        let finite: Vec<Atom> = finite.collect();
        let finite = b.all(finite);
        let is_unsound = b.unary(UnaryOp::Not, finite);
        when(b, is_unsound, |b| {
            for stmt in suspects {
                let happens = self.events.happens(b, stmt);
                when(b, happens, |b| report.emit(b, stmt));
            }
        });
    }
}

impl Report<'_> {
    fn counter(self) -> Option<Atom> {
        match self {
            Report::Count(counter) => Some(counter),
            Report::Show { .. } => None,
        }
    }

    fn stride(self, op: &Op) -> i64 {
        match (self, index_of(op)) {
            (Report::Show { strides, .. }, Some(index)) => *strides.get(&index).unwrap_or(&1),
            _ => 1,
        }
    }

    fn emit(self, b: &mut Builder, event: &Stmt) {
        b.emit(match self {
            Report::Count(accumulator) => {
                Op::Accumulate { accumulator, indices: vec![Atom::i64(0)], value: Atom::i64(1) }
            }
            Report::Show { leaves, .. } => {
                Op::Probe { key: VISIT, values: event.op.operands()[..leaves].to_vec() }
            }
        });
    }

    fn open(self, b: &mut Builder) {
        if let Report::Show { .. } = self {
            b.emit(Op::Probe { key: OPEN, values: Vec::new() });
        }
    }

    fn close(self, b: &mut Builder, turns: Atom, stride: i64) {
        if let Report::Show { .. } = self {
            let values = vec![sampled(b, turns, stride)];
            b.emit(Op::Probe { key: CLOSE, values });
        }
    }
}

/// How many of these turns are a multiple of the stride.
fn sampled(b: &mut Builder, turns: Atom, stride: i64) -> Atom {
    if stride == 1 {
        return turns;
    }
    let last = b.add(turns, Atom::i64(stride - 1));
    b.binary(BinaryOp::Quot, last, Atom::i64(stride))
}

pub fn for_each(extent: Atom, element: Body) -> Op {
    let element = Body { results: Vec::new(), ..element };
    let (start, combine) = Default::default();
    Op::Reduce { extent, element, start, combine, order: Order::Commutative }
}

fn when(b: &mut Builder, condition: Atom, emit: impl FnOnce(&mut Builder)) {
    match condition.as_const() {
        Some(known) if known.to_bool() => emit(b),
        Some(_) => {}
        None => {
            b.begin();
            emit(b);
            let then = b.end(Vec::new(), Vec::new());
            b.emit(Op::Branch { condition, then, otherwise: Body::default() });
        }
    }
}

fn like(stmt: &Stmt, op: Op) -> Stmt {
    Stmt { results: stmt.results.clone(), op, after: stmt.after.clone(), site: stmt.site.clone() }
}

pub fn push_plain(b: &mut Builder, stmt: &Stmt) {
    if !matches!(stmt.op, Op::Probe { .. }) {
        let mut plain = stmt.clone();
        plain.strip_probes();
        b.push(plain);
    }
}
