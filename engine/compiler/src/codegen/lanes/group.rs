//! Translates a loop's body for a group of consecutive iterations.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Sink;
use super::facts::Facts;
use super::forms::{Lanes, Packing};
use super::survey::Plan;
use crate::codegen::elementary::{Vectors, elementary};
use crate::codegen::emitter::Emitter;
use crate::codegen::scalar::machine_type;
use crate::codegen::statement::operands;
use crate::ir::{Atom, BinaryOp, Body, LoopForm, Op, Prim, Scalar, Stmt, Var};

pub struct Group<'e, 'f, 'p> {
    pub e: &'e mut Emitter<'f, 'p>,
    pub element: &'e Body,
    pub sink: Sink<'e>,
    /// How many lanes.
    pub count: usize,
    pub packing: Packing,
    pub facts: Facts,
    /// Where to go when an assumption is wrong, if any has been made.
    pub retreat: Option<Block>,
    /// The strides that it assumes to be an element's size, with that size.
    pub unit_strides: IndexMap<Value, i64>,
    lanes: FxHashMap<Var, Lanes>,
    /// The first lanes of linear values that are known not to wrap around within the group.
    unwrapped: FxHashSet<Value>,
}

impl<'e, 'f, 'p> Group<'e, 'f, 'p> {
    pub fn new(
        e: &'e mut Emitter<'f, 'p>,
        element: &'e Body,
        sink: Sink<'e>,
        Plan { count, packing, facts }: Plan,
    ) -> Self {
        let (unit_strides, lanes, unwrapped) = Default::default();
        Group {
            e,
            element,
            sink,
            count,
            packing,
            facts,
            retreat: None,
            unit_strides,
            lanes,
            unwrapped,
        }
    }

    /// Runs the iterations from `index`, and gives any results that are to be folded.
    pub fn element(&mut self, index: Value) -> Vec<Lanes> {
        let body = self.element;
        self.lanes.insert(body.params[0], Lanes::Linear(index));
        self.unwrapped.insert(index);
        let results = self.body(body);
        match self.sink {
            Sink::Store(arrays) => {
                arrays
                    .iter()
                    .zip(&results)
                    .for_each(|(array, lanes)| self.store(array, index, lanes));
                Vec::new()
            }
            Sink::Fold(_) => {
                let fields = results.iter().zip(&body.results);
                fields.map(|(lanes, result)| self.natural(lanes, result.ty().prim())).collect()
            }
        }
    }

    pub fn bind(&mut self, vars: &[Var], values: Vec<Lanes>) {
        self.lanes.extend(vars.iter().copied().zip(values));
    }

    pub fn get(&mut self, atom: Atom) -> Lanes {
        let inner = atom.as_var().and_then(|var| self.lanes.get(&var).cloned());
        inner.unwrap_or_else(|| Lanes::Uniform(self.e.scalar(atom)))
    }

    pub fn all(&mut self, atoms: &[Atom]) -> Vec<Lanes> {
        atoms.iter().map(|&atom| self.get(atom)).collect()
    }

    pub fn body(&mut self, body: &Body) -> Vec<Lanes> {
        let asserted = asserted(body);
        for stmt in &body.stmts {
            let is_asserted = stmt.results.first().is_some_and(|result| asserted.contains(result));
            let results = self.statement(stmt, is_asserted);
            self.bind(&stmt.results, results);
        }
        // Nothing reads an accumulator, so its additions can wait until no retreat is left.
        for stmt in &body.stmts {
            if let Op::Accumulate { accumulator, indices, value } = &stmt.op {
                let (place, indices) = (self.e.place(*accumulator), self.all(indices));
                let value = self.get(*value);
                self.accumulate(&place, &indices, &value);
            }
        }
        self.all(&body.results)
    }

    fn statement(&mut self, stmt: &Stmt, is_asserted: bool) -> Vec<Lanes> {
        match &stmt.op {
            Op::Accumulate { .. } => Vec::new(),
            Op::Copy(a) | Op::Opaque(a) => vec![self.get(*a)],
            Op::Extent { .. } => vec![Lanes::Uniform(self.e.statement(stmt)[0].scalar())],
            Op::Assert { condition, .. } => {
                let condition = self.get(*condition);
                self.assume_all(&condition);
                Vec::new()
            }
            Op::Index { array, indices } => {
                let (array, indices) = (self.e.place(*array), self.all(indices));
                vec![self.load(&array, &indices)]
            }
            Op::Branch { condition, then, otherwise } => {
                self.branch(stmt, *condition, [then, otherwise])
            }
            Op::Loop { start, form: LoopForm::While(test), body } => {
                self.while_loop(stmt, start, test, body)
            }
            Op::Loop { start, form: LoopForm::For(count), body } => {
                let (state, index) = body.params.split_at(start.len());
                self.counted(*count, (state, start), |group, round| {
                    group.bind(index, vec![round]);
                    group.body(body)
                })
            }
            Op::Reduce { extent, element, start, combine, .. } => {
                let (state, items) = combine.params.split_at(start.len());
                self.e.remark(element).in_outer_lanes = true;
                self.counted(*extent, (state, start), |group, round| {
                    group.bind(&element.params, vec![round]);
                    let values = group.body(element);
                    group.bind(items, values);
                    group.body(combine)
                })
            }
            op => {
                let args = self.all(&operands(op));
                let lanes = self.on_index(op, &args, is_asserted);
                let lanes = lanes.unwrap_or_else(|| self.arithmetic(op, &args));
                vec![if is_asserted { self.assume_all(&lanes) } else { lanes }]
            }
        }
    }

    pub fn arithmetic(&mut self, op: &Op, args: &[Lanes]) -> Lanes {
        if let Some(args) = args.iter().map(Lanes::uniform).collect::<Option<Vec<_>>>() {
            return Lanes::Uniform(self.e.arithmetic(op, &args));
        }
        if let (Op::Select(..), Some(holds)) = (op, self.known(&args[0])) {
            return args[if holds { 1 } else { 2 }].clone();
        }
        let prims: Vec<Prim> = operands(op).iter().map(|atom| atom.ty().prim()).collect();
        match (op, args) {
            (Op::Select(..), &[Lanes::Uniform(holds), Lanes::Linear(a), Lanes::Linear(b)]) => {
                return Lanes::Linear(self.e.ins().select(holds, a, b));
            }
            (&Op::Convert(to, _), [lanes @ Lanes::Linear(_)])
                if self.packing.converts_index_to(to) =>
            {
                return Lanes::Packed(self.convert(to, prims[0], lanes));
            }
            (&Op::Convert(to, _), [lanes]) if self.packing.does(op) => {
                return Lanes::Packed(self.convert(to, prims[0], lanes));
            }
            _ => {}
        }
        let is_shift = matches!(op, Op::Binary(BinaryOp::Shl | BinaryOp::Shr, ..));
        let lane = match op {
            // A mask's true is all ones, which an unsigned comparison finds greater, as it should.
            Op::Unary(..) | Op::Binary(..) | Op::Select(..)
                if prims[prims.len() - 1] == Prim::Bool =>
            {
                let mask = args.iter().find(|arg| matches!(arg, Lanes::Packed(_)));
                mask.map(|mask| self.e.type_of(mask.values()[0]).lane_type())
            }
            _ if is_shift && args[1].uniform().is_none() => None,
            _ => self.packing.does(op).then(|| machine_type(prims[prims.len() - 1])),
        };
        let columns = args.iter().zip(prims).enumerate().map(|(at, (arg, prim))| match lane {
            Some(lane) if !(is_shift && at == 1) => self.packed(arg, prim, lane),
            _ => self.apart(arg, prim),
        });
        let columns: Vec<Vec<Value>> = columns.collect();
        if let Some(function) = elementary(op) {
            return self.elementary(function, &columns[0]);
        }
        let results = (0..columns[0].len()).map(|row| {
            self.e.arithmetic(op, &columns.iter().map(|column| column[row]).collect::<Vec<_>>())
        });
        if lane.is_some() {
            Lanes::Packed(results.collect())
        } else {
            Lanes::Apart(results.collect())
        }
    }

    fn elementary(&mut self, function: kernels::Function, vectors: &[Value]) -> Lanes {
        let ty = self.e.type_of(vectors[0]);
        let are_ordinary =
            vectors.iter().map(|&x| function.is_ordinary(&mut Vectors { e: self.e, ty }, x));
        let are_ordinary = Lanes::Packed(are_ordinary.collect());
        self.assume_all(&are_ordinary);
        let machine = &mut Vectors { e: self.e, ty };
        Lanes::Packed(vectors.iter().map(|&x| function.of_ordinary(machine, x)).collect())
    }

    /// An operation between a linear value and a uniform one, done once for the whole group.
    fn on_index(&mut self, op: &Op, args: &[Lanes], is_asserted: bool) -> Option<Lanes> {
        use BinaryOp::*;
        let (op, first, other, linear_is_left) = match (op, args) {
            (Op::Binary(op, ..), &[Lanes::Linear(a), Lanes::Uniform(b)]) => (*op, a, b, true),
            (Op::Binary(op, ..), &[Lanes::Uniform(a), Lanes::Linear(b)]) => (*op, b, a, false),
            _ => return None,
        };
        if op == Add || (op == Sub && linear_is_left) {
            let moved = self.e.binary(op, Prim::I64, first, other);
            // No loop lives to count so high that a small step could wrap.
            let is_small = self.e.known(other).is_some_and(|step| step.unsigned_abs() < 1 << 32);
            if is_small && self.unwrapped.contains(&first) {
                self.unwrapped.insert(moved);
            }
            return Some(Lanes::Linear(moved));
        }
        if matches!(op, Eq | Ne) {
            let distance = self.e.ins().isub(other, first);
            let count = self.count as i64;
            let outside =
                self.e.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, distance, count);
            self.assume(outside);
            return Some(self.truth(op == Ne));
        }
        let last = matches!(op, Min | Max | Lt | Le).then(|| self.last_lane(first))?;
        if matches!(op, Min | Max) {
            let (low, high) = if op == Min { (last, other) } else { (other, first) };
            let unclamped = self.e.binary(Le, Prim::I64, low, high);
            self.assume(unclamped);
            return Some(Lanes::Linear(first));
        }
        // If it holds in the lane where it's hardest, it holds in all.
        let pairs = match linear_is_left {
            true => [(last, other), (first, other)],
            false => [(other, first), (other, last)],
        };
        let [hardest, easiest] = pairs.map(|(a, b)| self.e.binary(op, Prim::I64, a, b));
        if !is_asserted {
            let agree = self.e.ins().icmp(IntCC::Equal, hardest, easiest);
            self.assume(agree);
        }
        Some(Lanes::Uniform(hardest))
    }

    fn last_lane(&mut self, first: Value) -> Value {
        let last = self.e.ins().iadd_imm_s(first, self.count as i64 - 1);
        if !self.unwrapped.contains(&first) {
            let in_order = self.e.ins().icmp(IntCC::SignedLessThan, first, last);
            self.assume(in_order);
        }
        last
    }

    /// Whether a condition holds in all lanes, for `And`, or in any, for `Or`.
    pub fn across(&mut self, op: BinaryOp, condition: &Lanes) -> Value {
        let values = condition.values().iter().copied();
        let merged =
            values.reduce(|a, b| self.e.binary(op, Prim::Bool, a, b)).expect("it has lanes");
        match condition {
            Lanes::Packed(_) if op == BinaryOp::And => self.e.ins().vall_true(merged),
            Lanes::Packed(_) => self.e.ins().vany_true(merged),
            _ => merged,
        }
    }

    /// Retreats unless a condition holds in every lane, and gives what it's then known to be.
    fn assume_all(&mut self, condition: &Lanes) -> Lanes {
        match condition {
            _ if self.known(condition) == Some(true) => {}
            Lanes::Apart(values) => values.iter().for_each(|&value| self.assume(value)),
            _ => {
                let all = self.across(BinaryOp::And, condition);
                self.assume(all);
            }
        }
        self.truth(true)
    }

    pub fn assume(&mut self, condition: Value) {
        let retreat = *self.retreat.get_or_insert_with(|| self.e.block_like(&[]));
        self.e.guard(condition, retreat, &[]);
    }

    fn truth(&mut self, holds: bool) -> Lanes {
        Lanes::Uniform(self.e.constant(Scalar::from_bool(holds)))
    }

    pub fn known(&self, condition: &Lanes) -> Option<bool> {
        self.e.known(condition.uniform()?).map(|bits| bits != 0)
    }
}

/// The conditions that must hold if a body's checks are to pass.
fn asserted(body: &Body) -> FxHashSet<Var> {
    let mut asserted = FxHashSet::default();
    for stmt in body.stmts.iter().rev() {
        match stmt.op {
            Op::Assert { condition, .. } => asserted.extend(condition.as_var()),
            Op::Binary(BinaryOp::And, a, b) if asserted.contains(&stmt.results[0]) => {
                asserted.extend([a, b].into_iter().filter_map(Atom::as_var));
            }
            _ => {}
        }
    }
    asserted
}
