//! Estimates what an iteration costs alone and in lanes, in simple operations, by following the
//! form that each value would take.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Sink;
use super::facts::Facts;
use super::forms::Packing;
use super::survey::{is_arithmetic, is_total};
use crate::codegen::elementary::elementary;
use crate::codegen::statement::operands;
use crate::ir::{Atom, BinaryOp, Body, LoopForm, Op, Prim, Stmt, UnaryOp, Var};

/// How much more an operation counts for being in an inner loop.
const ROUNDS: f32 = 8.0;
/// Of moving one lane into a vector, or out of one.
const MOVE: f32 = 1.5;
/// Of counting a scalar loop, and of waiting there for the last sum of floats.
const COUNTING: f32 = 1.0;
const FLOAT_WAIT: f32 = 3.0;
/// Of testing that a mask is all true, beside the one comparison that checks a scalar index.
const VECTOR_CHECK: f32 = 3.0;
/// Of keeping every lane's address at once, which registers run short for.
const SCATTERED: f32 = 1.5;
const ELEMENTARY_SIZE: usize = 30;

#[derive(Default)]
pub struct Estimate {
    pub cost: f32,
    pub scalar_cost: f32,
    /// How many operations differ from lane to lane.
    pub size: usize,
    /// How many lanes fill a register of the narrowest packed type.
    pub least_count: usize,
    /// The bytes of the widest.
    pub widest: usize,
    pub has_packed: bool,
    pub has_apart: bool,
    pub has_while: bool,
}

/// As in `Lanes`.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Uniform,
    Linear,
    Packed,
    Apart,
}

struct Walk<'a> {
    facts: &'a Facts,
    packing: Packing,
    /// The form of each variable, and how often it's made.
    forms: FxHashMap<Var, (Form, f32)>,
    /// Those that are had in another form too.
    moved: FxHashSet<Var>,
    /// How often the statement in hand runs.
    weight: f32,
    estimate: Estimate,
}

pub fn estimate(element: &Body, sink: Sink<'_>, facts: &Facts, packing: Packing) -> Estimate {
    let estimate =
        Estimate { scalar_cost: COUNTING, least_count: 2, widest: 1, ..Estimate::default() };
    let forms = FxHashMap::from_iter([(element.params[0], (Form::Linear, 1.0))]);
    let mut walk =
        Walk { facts, packing, forms, moved: FxHashSet::default(), weight: 1.0, estimate };
    walk.body(element);
    for &result in &element.results {
        let (prim, is_fold) = (result.ty().prim(), matches!(sink, Sink::Fold(_)));
        let form = if is_fold || walk.form(result) != Form::Apart {
            walk.natural(prim)
        } else {
            Form::Apart
        };
        walk.need(result, form);
        walk.operate(form, prim, 1.0);
        walk.estimate.scalar_cost += if is_fold && prim.is_float() { FLOAT_WAIT } else { 0.0 };
    }
    walk.estimate
}

impl Walk<'_> {
    fn body(&mut self, body: &Body) {
        body.stmts.iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: &Stmt) {
        let varies = stmt.results.iter().any(|&result| self.facts.varies(result.into()));
        let form = match &stmt.op {
            Op::Accumulate { accumulator, indices, value } => {
                let form = self.access(*accumulator, indices);
                self.operate(form, value.ty().prim(), 2.0);
                return self.need(*value, form);
            }
            op if op.bodies().next().is_some() => return self.compound(stmt),
            Op::Assert { condition, .. } if self.form(*condition) == Form::Packed => {
                return self.estimate.cost += self.weight * VECTOR_CHECK;
            }
            _ if !varies => return,
            Op::Copy(a) | Op::Opaque(a) => self.form(*a),
            Op::Index { array, indices } => self.access(*array, indices),
            op if is_arithmetic(op) => self.arithmetic(op, stmt.results[0].ty.prim()),
            _ => return,
        };
        self.forms.insert(stmt.results[0], (form, self.weight));
    }

    /// Wherever paths join, values are in their natural forms.
    fn compound(&mut self, stmt: &Stmt) {
        let params = stmt.op.bodies().flat_map(|body| &body.params);
        // Such a value fills a register even if it's made of ones that are the same in all lanes.
        for joined in params.chain(&stmt.results).filter(|&&var| self.facts.varies(var.into())) {
            self.note(self.natural(joined.ty.prim()), joined.ty.prim());
        }
        let weight = self.weight;
        self.weight *= if matches!(stmt.op, Op::Branch { .. }) { 1.0 } else { ROUNDS };
        self.estimate.has_while |= matches!(stmt.op, Op::Loop { form: LoopForm::While(_), .. });
        let selects = matches!(stmt.op, Op::Branch { .. }) && stmt.op.bodies().all(is_total);
        for body in stmt.op.bodies() {
            self.body(body);
            for &result in &body.results {
                if self.facts.varies(result) && result.ty().prim() != Prim::Bool {
                    let form = self.natural(result.ty().prim());
                    self.need(result, form);
                    self.operate(form, result.ty().prim(), f32::from(selects));
                }
            }
        }
        self.weight = weight;
    }

    fn arithmetic(&mut self, op: &Op, result: Prim) -> Form {
        use BinaryOp::*;
        use Form::*;
        let atoms = operands(op);
        let forms: Vec<Form> = atoms.iter().map(|&atom| self.form(atom)).collect();
        let once = match (op, &forms[..]) {
            _ if forms.iter().all(|&form| form == Uniform) => Some(Uniform),
            (Op::Binary(Add | Min | Max, ..), [Linear, Uniform] | [Uniform, Linear])
            | (Op::Binary(Sub, ..), [Linear, Uniform])
            | (Op::Select(..), [Uniform, Linear, Linear]) => Some(Linear),
            (Op::Binary(Eq | Ne | Lt | Le, ..), [Linear, Uniform] | [Uniform, Linear]) => {
                Some(Uniform)
            }
            _ => None,
        };
        if let Some(form) = once {
            self.estimate.scalar_cost += self.weight;
            return form;
        }
        if let (Op::Convert(..), [Linear]) = (op, &forms[..])
            && self.packing.converts_index_to(result)
        {
            self.operate(Packed, result, 1.0);
            return Packed;
        }
        let is_logic =
            atoms.iter().all(|atom| atom.ty().prim() == Prim::Bool) && result == Prim::Bool;
        let shifts_unevenly = matches!(op, Op::Binary(Shl | Shr, ..)) && forms[1] != Uniform;
        let is_packed = if is_logic { forms.contains(&Packed) } else { self.packing.does(op) };
        let form = if is_packed && !shifts_unevenly { Packed } else { Apart };
        atoms.iter().for_each(|&atom| self.need(atom, form));
        let prims = atoms.iter().map(|atom| atom.ty().prim()).chain([result]);
        let prims: Vec<Prim> = prims.filter(|&prim| prim != Prim::Bool).collect();
        prims.iter().for_each(|&prim| self.note(form, prim));
        let widest = prims.into_iter().max_by_key(|prim| prim.bytes());
        match widest {
            Some(prim) => self.operate(form, prim, price(op)),
            None => self.spend(1.0, if form == Packed { 0.25 } else { 1.0 }),
        }
        if let (Packed, Op::Binary(Mul | Min | Max, ..), Some(Prim::I64 | Prim::U64)) =
            (form, op, widest)
        {
            self.estimate.cost += self.weight;
        }
        self.estimate.size += if elementary(op).is_some() { ELEMENTARY_SIZE } else { 0 };
        form
    }

    fn access(&mut self, array: Atom, indices: &[Atom]) -> Form {
        let (&last, leading) = indices.split_last().expect("a scalar is found by indices");
        let is_regular = leading.iter().all(|&index| self.form(index) == Form::Uniform)
            && matches!(self.form(last), Form::Linear | Form::Uniform);
        let form = if is_regular { self.natural(array.ty().prim()) } else { Form::Apart };
        if !is_regular {
            indices.iter().for_each(|&index| self.need(index, Form::Apart));
            self.estimate.cost += self.weight * SCATTERED;
        }
        self.operate(form, array.ty().prim(), 1.0);
        form
    }

    fn form(&self, atom: Atom) -> Form {
        match atom.as_var().filter(|_| self.facts.varies(atom)) {
            Some(var) => self.forms.get(&var).map_or(self.natural(var.ty.prim()), |made| made.0),
            None => Form::Uniform,
        }
    }

    fn natural(&self, prim: Prim) -> Form {
        if self.packing.packs(prim) { Form::Packed } else { Form::Apart }
    }

    /// A value changes its form once, where it's made.
    fn need(&mut self, atom: Atom, form: Form) {
        let price = match self.form(atom) {
            Form::Uniform => return,
            Form::Linear => 0.5,
            own if own == form => return,
            _ => MOVE,
        };
        if let Some(var) = atom.as_var().filter(|&var| self.moved.insert(var)) {
            self.estimate.cost += price * self.forms.get(&var).map_or(self.weight, |made| made.1);
        }
    }

    fn operate(&mut self, form: Form, prim: Prim, price: f32) {
        self.note(form, prim);
        self.spend(price, if form == Form::Packed { prim.bytes() as f32 / 16.0 } else { 1.0 });
    }

    fn spend(&mut self, price: f32, share: f32) {
        self.estimate.size += usize::from(price > 0.0);
        self.estimate.scalar_cost += self.weight * price;
        self.estimate.cost += self.weight * price * share;
    }

    fn note(&mut self, form: Form, prim: Prim) {
        let Estimate { least_count, widest, has_packed, has_apart, .. } = &mut self.estimate;
        *has_packed |= form == Form::Packed;
        *has_apart |= form == Form::Apart;
        // A group may find a better form than this walk does.
        if self.packing.packs(prim) {
            *least_count = (16 / prim.bytes()).max(*least_count);
        }
        if form == Form::Packed {
            *widest = prim.bytes().max(*widest);
        }
    }
}

fn price(op: &Op) -> f32 {
    match op {
        _ if elementary(op).is_some() => ELEMENTARY_SIZE as f32,
        Op::Unary(UnaryOp::Sqrt, _) | Op::Binary(BinaryOp::Div, ..) => 8.0,
        _ => 1.0,
    }
}
