//! Plans a loop's body for a group of consecutive iterations.
//!
//! Wherever a mask is in force, at least one lane is active. What the others compute is never used, and
//! they read only what an active lane could.

use std::ops::{Deref, DerefMut};

use itertools::{Itertools, izip};
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::Array;
use super::choice::Attempt;
use super::linear::Facts;
use super::survey::adds_outside;
use crate::ir::{self, Atom, BinaryOp, Body, Prim, Stmt, Var};
use crate::machine::{BlockId, Builder, Control, Mark, Type, Value};
use crate::plan::analysis::Scope;
use crate::plan::descriptor::Operand;
use crate::plan::ownership::counted;
use crate::plan::planner::Planner;
use crate::plan::remarks::Reason;

/// What a scalar variable is across the group.
#[derive(Clone, Copy, PartialEq)]
pub enum Lanes {
    /// A vector, or a scalar that is the same in every lane.
    Plain(Value),
    /// An integer that goes up by `step` from each lane to the next.
    Linear { first: Value, step: Value },
}

#[derive(Clone, PartialEq)]
pub enum Item {
    Scalar(Lanes),
    Array(Array),
}

/// Where a group goes when it can't finish.
#[derive(Clone, Copy)]
pub struct Exits {
    /// For a guess that was wrong for this group.
    pub retreat: BlockId,
    /// For a failure, or for what will be as wrong for the next group.
    pub abandon: BlockId,
}

/// What planning a group has shown.
#[derive(Default)]
pub struct Outcome {
    pub carried: Vec<Value>,
    /// If there is one, or if more is found to vary, the code is useless.
    pub refusal: Option<Reason>,
    pub varying: FxHashSet<Var>,
    pub workspace: usize,
    /// Of the private arrays that it makes when it can no longer retreat. They are known from the start.
    pub shapes: Vec<(Vec<Value>, i64)>,
    pub retreats: bool,
    /// Whether it assumes that a quotient is the same in every lane.
    pub divides: bool,
    /// Whether it adds to an accumulator from outside.
    pub accumulates: bool,
}

pub struct Group<'g, 'u, 'p> {
    planner: &'g mut Planner<'u, 'p>,
    pub lanes: usize,
    /// The type of the masks that are kept.
    pub mask_type: Type,
    /// The lanes that are active, unless all are.
    pub mask: Option<Value>,
    pub speculates: bool,
    /// The most elements that an array of its own may have.
    pub capacity: i64,
    /// Whether nothing has been done yet that the scalar loop couldn't do again.
    pub can_retreat: bool,
    /// How many inner loops this code is in.
    pub loop_depth: usize,
    pub facts: Facts,
    pub outcome: Outcome,
    pub exits: Exits,
    pub workspace: Value,
    /// When the group began.
    pub start: Mark,
    /// Additions to accumulators, which wait until no retreat is left.
    pub put_off: Vec<(Array, Lanes)>,
    pub scope: Scope,
    body_depth: usize,
    items: FxHashMap<Var, Item>,
}

impl<'u, 'p> Deref for Group<'_, 'u, 'p> {
    type Target = Planner<'u, 'p>;

    fn deref(&self) -> &Planner<'u, 'p> {
        self.planner
    }
}

impl DerefMut for Group<'_, '_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.planner
    }
}

impl Control for Group<'_, '_, '_> {
    fn builder(&mut self) -> &mut Builder {
        self.planner.builder()
    }
}

impl Lanes {
    pub fn counting_from(first: Value) -> Lanes {
        Lanes::Linear { first, step: first.ty.int(1) }
    }

    pub fn uniform(self) -> Option<Value> {
        match self {
            Lanes::Plain(value) if !value.ty.is_vector() => Some(value),
            _ => None,
        }
    }
}

impl Item {
    pub fn into_scalar(self) -> Lanes {
        match self {
            Item::Scalar(lanes) => lanes,
            Item::Array(_) => unreachable!("verified IR has a scalar here"),
        }
    }

    pub fn into_array(self) -> Array {
        match self {
            Item::Array(array) => array,
            Item::Scalar(_) => unreachable!("verified IR has an array here"),
        }
    }

    pub fn extents(&self) -> Vec<Value> {
        match self {
            Item::Scalar(_) => Vec::new(),
            Item::Array(array) => array.extents(),
        }
    }
}

impl From<Value> for Item {
    fn from(value: Value) -> Item {
        Item::Scalar(Lanes::Plain(value))
    }
}

impl From<Array> for Item {
    fn from(array: Array) -> Item {
        Item::Array(array)
    }
}

impl<'g, 'u, 'p> Group<'g, 'u, 'p> {
    pub fn new(
        planner: &'g mut Planner<'u, 'p>,
        attempt: Attempt,
        exits: Exits,
        workspace: Value,
    ) -> Self {
        Group {
            start: planner.mark(),
            planner,
            lanes: attempt.lanes,
            mask_type: Type::integer(attempt.mask_width).by(attempt.lanes),
            mask: None,
            speculates: attempt.speculates,
            capacity: attempt.capacity,
            can_retreat: true,
            loop_depth: 0,
            facts: Facts::default(),
            outcome: Outcome { varying: attempt.varying, ..Outcome::default() },
            exits,
            workspace,
            put_off: Vec::new(),
            scope: Scope::default(),
            body_depth: 0,
            items: FxHashMap::default(),
        }
    }

    pub fn planner(&mut self) -> &mut Planner<'u, 'p> {
        self.planner
    }

    /// Runs the iterations from `index`.
    pub fn element(&mut self, element: &Body, index: Value) -> Vec<Item> {
        self.facts.note_index(index);
        self.bind(&element.params, vec![Item::Scalar(Lanes::counting_from(index))]);
        self.enter(element, Vec::new(), |group| group.items(&element.results))
    }

    pub fn finish(self, carried: Vec<Value>) -> Outcome {
        Outcome { carried, ..self.outcome }
    }
}

/// Variables.
impl Group<'_, '_, '_> {
    pub fn bind(&mut self, vars: &[Var], items: Vec<Item>) {
        self.items.extend(izip!(vars.iter().copied(), items));
    }

    pub fn item(&mut self, atom: Atom) -> Item {
        if let Some(item) = atom.as_var().and_then(|var| self.items.get(&var)) {
            return item.clone();
        }
        match self.planner.operand(atom) {
            Operand::Scalar(value) => value.into(),
            Operand::Array(array) => self.shared(array).into(),
        }
    }

    pub fn items(&mut self, atoms: &[Atom]) -> Vec<Item> {
        atoms.iter().map(|&atom| self.item(atom)).collect()
    }

    pub fn lanes(&mut self, atom: Atom) -> Lanes {
        self.item(atom).into_scalar()
    }

    pub fn all_lanes(&mut self, atoms: &[Atom]) -> Vec<Lanes> {
        atoms.iter().map(|&atom| self.lanes(atom)).collect()
    }

    /// A vector, unless it's the same in every lane.
    pub fn value(&mut self, atom: Atom) -> Value {
        let lanes = self.lanes(atom);
        self.plain(lanes)
    }

    pub fn plain(&mut self, lanes: Lanes) -> Value {
        let (first, step) = match lanes {
            Lanes::Plain(value) => return value,
            Lanes::Linear { first, step } => (first, step),
        };
        let unit = step.known().unwrap_or(1);
        let counts = (0..self.lanes as i64).map(|lane| first.ty.int(lane.wrapping_mul(unit)));
        let counts = self.planner.pack(&counts.collect_vec());
        let steps = if step.known().is_some() { counts } else { self.mul(counts, step) };
        self.add(first, steps)
    }

    /// In the form that it has wherever paths join.
    pub fn vector(&mut self, prim: Prim, lanes: Lanes) -> Value {
        let (value, ty) = (self.plain(lanes), self.mask_type);
        if prim == Prim::Bool {
            self.planner.mask(value, ty)
        } else {
            self.splat(value, ty.count())
        }
    }
}

/// Masks, and the ways out.
impl Group<'_, '_, '_> {
    /// The active lanes in which a condition holds.
    pub fn active(&mut self, condition: Value) -> Value {
        let (ty, mask) = (self.mask_type, self.mask);
        let condition = self.planner.mask(condition, ty);
        mask.map_or(condition, |mask| self.and(mask, condition))
    }

    pub fn under<T>(&mut self, mask: Value, plan: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.mask.replace(mask);
        let result = plan(self);
        self.mask = outer;
        result
    }

    /// Whether a condition holds in every active lane.
    pub fn holds(&mut self, condition: Value) -> Value {
        if !condition.ty.is_vector() {
            return condition;
        }
        let fails = self.not(condition);
        let fails = self.mask.map_or(fails, |mask| self.and(fails, mask));
        let some_fail = self.any(fails);
        self.not(some_fail)
    }

    /// For what can be false only if the scalar loop fails.
    pub fn check(&mut self, condition: Value) {
        let (holds, abandon) = (self.holds(condition), self.exits.abandon);
        self.guard(holds, abandon, &[]);
    }

    /// Leaves the rest of the loop to the scalar one, unless a condition holds.
    pub fn insist(&mut self, condition: Value, reason: Reason) {
        if condition.known() == Some(0) || (!self.can_retreat && condition.known().is_none()) {
            self.refuse(reason);
        }
        self.check(condition);
    }

    pub fn refuse(&mut self, reason: Reason) {
        self.outcome.refusal.get_or_insert(reason);
    }

    /// A value that must be the same in every lane.
    pub fn uniform(&mut self, value: Value, reason: Reason) -> Value {
        if value.ty.is_vector() {
            self.refuse(reason);
        }
        self.lane(value, 0)
    }
}

/// Bodies and statements.
impl Group<'_, '_, '_> {
    /// Plans a body whose parameters are bound. It may overwrite the private arrays in `references`.
    pub fn enter<T>(
        &mut self,
        body: &Body,
        references: Vec<Var>,
        finish: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let scope = Scope::new(body, &self.unit.analysis.roots, &references);
        let (outer, site) = (std::mem::replace(&mut self.scope, scope), self.site);
        self.scope.adopt(references);
        self.facts.note_checks(body);
        self.body_depth += 1;
        for stmt in &body.stmts {
            self.site = self.unit.analysis.number(stmt);
            self.note_additions(stmt);
            let results = self.statement(stmt);
            self.bind(&stmt.results, results);
            self.scope.advance(&stmt.results, &self.planner.unit.analysis.roots);
        }
        self.body_depth -= 1;
        self.site = site;
        let result = finish(self);
        self.scope = outer;
        result
    }

    /// Plans a body that owns these parameters, and takes its results.
    pub fn evaluate(&mut self, body: &Body, owned: &[Var]) -> Vec<Item> {
        self.enter(body, counted(owned), |group| group.take_all(&body.results))
    }

    /// An addition of a scalar in the group's own body can be put off. After any other, there is no retreat.
    fn note_additions(&mut self, stmt: &Stmt) {
        let is_private =
            |var| matches!(self.items.get(&var), Some(Item::Array(it)) if it.is_private());
        let only_finds =
            matches!(stmt.op, ir::Op::Index { .. } | ir::Op::View { .. } | ir::Op::Copy(_));
        if self.body_depth == 1 && !only_finds && adds_outside(stmt, is_private) {
            self.outcome.accumulates = true;
            self.can_retreat &=
                matches!(stmt.op, ir::Op::Accumulate { value, .. } if value.ty().rank() == 0);
        }
    }

    fn statement(&mut self, stmt: &Stmt) -> Vec<Item> {
        use ir::Op::*;
        let one = match &stmt.op {
            Copy(a) | Opaque(a) | Close(a) => self.item(*a),
            Unary(..) | Binary(..) | Fma(..) | Convert(..) | Bitcast(..) | Select(..) => {
                let args = self.all_lanes(&stmt.op.operands());
                let linear = self.on_linear(&stmt.op, stmt.results[0], &args);
                Item::Scalar(
                    linear.unwrap_or_else(|| Lanes::Plain(self.on_vectors(&stmt.op, &args))),
                )
            }
            Assert { condition, .. } => {
                let condition = self.value(*condition);
                self.assert(condition);
                return Vec::new();
            }
            Extent { array, axis } => self.item(*array).extents()[usize::from(*axis)].into(),
            Index { array, indices } => {
                let (array, indices) = (self.item(*array).into_array(), self.all_lanes(indices));
                self.index(&array, &indices)
            }
            View { array, view } => {
                let array = self.item(*array).into_array();
                self.view(&array, view).into()
            }
            Flatten(array) => self.flatten(*array).into(),
            Constant(array) => {
                let array = self.constant_array(array);
                self.shared(array).into()
            }
            Literal(items) => self.literal(items).into(),
            Concat(arrays) => self.concat(arrays).into(),
            Update { array, indices, value } => {
                let indices = self.all_lanes(indices);
                self.update(*array, *value, |group, array| group.part(array, &indices)).into()
            }
            UpdateView { array, view, value } => {
                self.update(*array, *value, |group, array| group.view(array, view)).into()
            }
            Build { extent, shapes, element } => return self.build(*extent, shapes, element),
            Reduce { .. } | Scan { .. } => return self.fold(stmt),
            Scatter { targets, extent, element, combine } => {
                return self.scatter(targets, *extent, element, combine.as_ref());
            }
            Branch { condition, then, otherwise } => {
                return self.branch(*condition, [then, otherwise]);
            }
            Loop { start, form, body } => {
                return self.sequential_loop(&stmt.results, start, form, body);
            }
            Call { function, args } => return self.inline(*function, args),
            Open(array) => self.take_private(*array).into(),
            Accumulate { accumulator, indices, value } => {
                let (array, indices) =
                    (self.item(*accumulator).into_array(), self.all_lanes(indices));
                match (self.part(&array, &indices), self.item(*value)) {
                    (part, Item::Scalar(value)) if self.body_depth == 1 && !part.is_private() => {
                        self.put_off.push((part, value));
                    }
                    (part, value) => self.accumulate(&part, value),
                }
                return Vec::new();
            }
            op => unreachable!("the survey refuses {op:?}"),
        };
        vec![one]
    }

    /// An inactive lane gets operands that take no slow path.
    fn on_vectors(&mut self, op: &ir::Op, args: &[Lanes]) -> Value {
        let mut values = args.iter().map(|&arg| self.plain(arg)).collect_vec();
        let harmless = |at: usize, ty: Type| match op {
            _ if let Some(function) = op.elementary() => Some(ty.float(function.harmless())),
            ir::Op::Binary(BinaryOp::Div | BinaryOp::Mod | BinaryOp::Quot | BinaryOp::Rem, ..) => {
                (!ty.is_float()
                    && (at == 1 || args[1].uniform().is_none_or(|it| it.known().is_none())))
                .then(|| ty.int(1))
            }
            _ => None,
        };
        if let Some(mask) = self.mask {
            for (at, value) in values.iter_mut().enumerate().filter(|(_, it)| it.ty.is_vector()) {
                *value = harmless(at, value.ty).map_or(*value, |it| self.select(mask, *value, it));
            }
        }
        let result = self.arithmetic(op, &values);
        if let ir::Op::Binary(BinaryOp::And, a, _) = op
            && a.ty() == ir::Type::BOOL
        {
            self.note_conjunction(result, &values);
        }
        result
    }

    fn assert(&mut self, condition: Value) {
        let Some(enough) = self.facts.sufficient_for(condition) else {
            return self.check(condition);
        };
        if self.mask.is_none() && self.can_retreat {
            return self.check(enough);
        }
        self.unless(enough, &[], |group| {
            group.check(condition);
            Vec::<Value>::new()
        });
    }

    /// A call is planned as its function's body.
    fn inline(&mut self, function: ir::FunctionId, args: &[Atom]) -> Vec<Item> {
        let (body, items) = (&self.unit.program.function(function).body, self.items(args));
        let owned = izip!(&body.params, args).filter(|&(_, &arg)| self.hand_over(arg));
        let owned = owned.map(|(&param, _)| param).collect_vec();
        self.bind(&body.params, items);
        self.evaluate(body, &owned)
    }

    pub fn hand_over_whole(&mut self, array: Atom, part: Atom) -> bool {
        self.scope.hand_over_whole(array, part, &self.planner.unit.analysis.roots)
    }

    pub fn hand_over(&mut self, atom: Atom) -> bool {
        self.scope.hand_over(atom, &self.planner.unit.analysis.roots)
    }
}
