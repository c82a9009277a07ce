//! Forward mode: each statement is followed by its tangent, and each body takes and gives tangents
//! beside its values.

mod dependence;
mod product;

use std::mem;

pub use dependence::keeping_zeros;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::activity::{Activities, Activity};
use super::blame::{self, Accused, Direction};
use super::flow::{Mode, linear_operands};
use super::products::is_product;
use super::{Pass, bind, chosen, deeper, has_axes, opened, restated, slopes, types};
use crate::ir::{Array, Atom, Axis, Body, FunctionId, LoopForm, Op, Order, Stmt, Type, Var, View};

pub fn jvp(pass: &mut Pass, function: &Body, at: &[Atom], tangents: &[Atom]) -> Option<Vec<Atom>> {
    let mut activities = Activities::new(Mode::Forward, IndexMap::new());
    let activity = activities.of_operand(pass, function)?;
    bind(&mut pass.builder, &function.params, at);
    let mut forward = Forward::new(pass, Carried::Slopes(activities), activity);
    forward.tangents.extend(function.params.iter().copied().zip(tangents.iter().copied()));
    function.stmts.iter().for_each(|stmt| forward.stmt(stmt));
    Some(forward.paired(&function.results, &vec![true; function.results.len()]))
}

/// A body that also gives the taint of each float result: not zero if that isn't finite because of
/// one of the accused.
pub fn tainted(pass: &mut Pass, body: &Body, accused: Accused) -> Body {
    let mut forward = Forward::new(pass, Carried::Taint(accused), Activity::default());
    forward.body(body, 0, &forward.mask(&body.results))
}

/// What travels beside the values.
enum Carried {
    Slopes(Activities),
    /// Beside what a derivative's seeds reach.
    Dependence(Activities),
    /// Beside every float.
    Taint(Accused),
}

struct Forward<'a> {
    pass: &'a mut Pass,
    carried: Carried,
    activity: Activity,
    tangents: FxHashMap<Var, Atom>,
    /// By the parameters and the results that have tangents.
    derived: FxHashMap<(FunctionId, Vec<bool>, Vec<bool>), FunctionId>,
}

impl<'a> Forward<'a> {
    fn new(pass: &'a mut Pass, carried: Carried, activity: Activity) -> Self {
        Forward {
            pass,
            carried,
            activity,
            tangents: Default::default(),
            derived: Default::default(),
        }
    }

    fn mask<A: Into<Atom> + Copy>(&self, atoms: &[A]) -> Vec<bool> {
        match self.carried {
            Carried::Slopes(_) | Carried::Dependence(_) => self.activity.mask(atoms),
            Carried::Taint(_) => {
                atoms.iter().map(|&atom| can_be_tainted(atom.into().ty())).collect()
            }
        }
    }

    fn fields(&self, types: &[Type]) -> Vec<bool> {
        match &self.carried {
            Carried::Slopes(activities) | Carried::Dependence(activities) => {
                activities.fields(types)
            }
            Carried::Taint(_) => types.iter().copied().map(can_be_tainted).collect(),
        }
    }

    fn matters(&self, stmt: &Stmt) -> bool {
        match (&self.carried, &stmt.op) {
            (Carried::Slopes(_) | Carried::Dependence(_), _) => self.activity.involves(stmt),
            (_, Op::Accumulate { value, .. }) => can_be_tainted(value.ty()),
            (_, op) => {
                op.bodies().next().is_some()
                    || matches!(op, Op::Call { .. })
                    || self.mask(&stmt.results).contains(&true)
            }
        }
    }

    fn known_tangent(&self, atom: Atom) -> Option<Atom> {
        self.tangents.get(&atom.as_var()?).copied()
    }

    fn tangent(&mut self, atom: Atom) -> Atom {
        self.known_tangent(atom).unwrap_or_else(|| self.pass.builder.zeros_like(atom))
    }

    /// For an array that is only handed on, which costs nothing, and so must its zeros.
    fn handed_tangent(&mut self, atom: Atom) -> Atom {
        if self.known_tangent(atom).is_some() || !has_axes(atom.ty()) {
            return self.tangent(atom);
        }
        let builder = &mut self.pass.builder;
        let array = builder.value(Op::Constant(Array::zeros(atom.ty().prim(), vec![1])));
        let axes = builder.shape(atom).into_iter().map(Axis::repeat).collect();
        builder.value(Op::View { array, view: View::from_start(1, axes) })
    }

    /// These atoms, and then the tangents of the chosen ones.
    fn paired(&mut self, atoms: &[Atom], mask: &[bool]) -> Vec<Atom> {
        let tangents = chosen(atoms, mask).into_iter().map(|atom| self.handed_tangent(atom));
        atoms.iter().copied().chain(tangents).collect()
    }

    /// These variables, and then new ones for the tangents of the active ones.
    fn widened(&mut self, vars: &[Var]) -> Vec<Var> {
        let mut all = vars.to_vec();
        for var in chosen(vars, &self.mask(vars)) {
            let tangent = self.pass.builder.fresh(var.ty);
            self.tangents.insert(var, tangent.into());
            all.push(tangent);
        }
        all
    }

    /// The first `group` parameters get their tangents right after them, as do the rest.
    fn body(&mut self, body: &Body, group: usize, results: &[bool]) -> Body {
        let (first, rest) = body.params.split_at(group);
        let params = [self.widened(first), self.widened(rest)].concat();
        let site = self.pass.builder.site.clone();
        self.pass.builder.begin();
        deeper(|| body.stmts.iter().for_each(|stmt| self.stmt(stmt)));
        self.pass.builder.site = site;
        let mut results = self.paired(&body.results, results);
        if let Carried::Taint(accused) = &self.carried
            && let Some(taint) = blame::source(&mut self.pass.builder, body, accused)
        {
            results[body.results.len()] = taint;
        }
        self.pass.builder.end(params, results)
    }

    fn stmt(&mut self, stmt: &Stmt) {
        self.pass.builder.site = stmt.site.clone();
        if !self.matters(stmt) {
            return self.pass.builder.push(stmt.clone());
        }
        if let Op::Custom { function, at, saved, .. } = &stmt.op {
            return opened(stmt, function, at, *saved).iter().for_each(|stmt| self.stmt(stmt));
        }
        if matches!(self.carried, Carried::Slopes(_)) && is_product(&stmt.op) {
            return self.product(stmt);
        }
        if matches!(self.carried, Carried::Dependence(_)) && self.keep_zeros(stmt).is_some() {
            return;
        }
        match self.compound(&stmt.op, &self.mask(&stmt.results)) {
            Some(op) => {
                let results = self.widened(&stmt.results);
                self.pass.builder.push(restated(stmt, results, op));
            }
            None => self.simple(stmt),
        }
    }

    fn simple(&mut self, stmt: &Stmt) {
        let (mut op, mut results) = (stmt.op.clone(), stmt.results.clone());
        match &mut op {
            Op::Pack(values) => {
                let varying = chosen(values, &self.fields(&types(values)));
                *values = varying.into_iter().map(|value| self.handed_tangent(value)).collect();
            }
            Op::Unpack { packed, types } => {
                let fields = self.fields(types);
                results = chosen(&results, &fields);
                (*packed, *types) = (self.tangent(*packed), chosen(types, &fields));
            }
            op => match linear_operands(op) {
                Some(operands) => operands.into_iter().for_each(|atom| *atom = self.tangent(*atom)),
                None => return self.arithmetic(stmt),
            },
        }
        self.pass.builder.push(stmt.clone());
        let tangents = self.pass.builder.emit_after(op, &stmt.after);
        self.tangents.extend(results.into_iter().zip(tangents));
    }

    fn arithmetic(&mut self, stmt: &Stmt) {
        self.pass.builder.push(stmt.clone());
        let terms = self.terms(stmt);
        let builder = &mut self.pass.builder;
        let Some(mut total) = terms.into_iter().reduce(|a, b| slopes::sum(builder, a, b)) else {
            return;
        };
        let result = stmt.results[0];
        if matches!(self.carried, Carried::Taint(_)) && result.ty.rank() == 0 {
            total = blame::unless_finite(builder, result.into(), total);
        }
        self.tangents.insert(result, total);
    }

    /// What each operand that has a tangent adds to the result's.
    fn terms(&mut self, stmt: &Stmt) -> Vec<Atom> {
        let mut operands = Vec::new();
        match (&stmt.op, &self.carried) {
            (Op::Contract { .. }, _) | (_, Carried::Taint(_)) => {
                stmt.op.for_each_operand(|&operand| operands.push(operand))
            }
            (op, _) => operands = slopes::sloped_operands(op),
        }
        let terms = operands.into_iter().enumerate().filter_map(|(position, operand)| {
            let tangent = self.known_tangent(operand)?;
            let op = match (&stmt.op, &self.carried) {
                (&Op::Contract { right, .. }, _) if position == 0 => {
                    Op::Contract { left: tangent, right }
                }
                (&Op::Contract { left, .. }, _) => Op::Contract { left, right: tangent },
                (_, Carried::Taint(_) | Carried::Dependence(_)) => return Some(tangent),
                _ => return Some(self.pass.scaled(stmt, position, tangent, Direction::Tangent)),
            };
            Some(self.pass.builder.value_after(op, &stmt.after))
        });
        terms.collect()
    }

    /// An operation with bodies, or a call, that also gives the tangents of its active results.
    fn compound(&mut self, op: &Op, active: &[bool]) -> Option<Op> {
        Some(match op {
            Op::Build { extent, shapes, element } => Op::Build {
                extent: *extent,
                shapes: [shapes.clone(), chosen(shapes, active)].concat(),
                element: self.body(element, 0, active),
            },
            Op::Reduce { extent, element, start, combine, order }
            | Op::Scan { extent, element, start, combine, order } => {
                let extent = *extent;
                let element = self.body(element, 0, &self.mask(&combine.params[start.len()..]));
                let combine = self.body(combine, start.len(), active);
                let start = self.paired(start, active);
                // A tie in a minimum follows the first element, so lanes may not reorder them.
                let order =
                    if active.contains(&true) { Order::Associative.min(*order) } else { *order };
                match op {
                    Op::Reduce { .. } => Op::Reduce { extent, element, start, combine, order },
                    _ => Op::Scan { extent, element, start, combine, order },
                }
            }
            Op::Scatter { targets, extent, element, combine } => {
                let indices = vec![false; element.results.len() - targets.len()];
                Op::Scatter {
                    extent: *extent,
                    element: self.body(element, 0, &[&indices, active].concat()),
                    combine: combine
                        .as_ref()
                        .map(|combine| self.body(combine, targets.len(), active)),
                    targets: self.paired(targets, active),
                }
            }
            Op::Branch { condition, then, otherwise } => Op::Branch {
                condition: *condition,
                then: self.body(then, 0, active),
                otherwise: self.body(otherwise, 0, active),
            },
            Op::Loop { start, form, body } => Op::Loop {
                form: match form {
                    LoopForm::For(count) => LoopForm::For(*count),
                    LoopForm::While(condition) => LoopForm::While(self.body(condition, 0, &[])),
                },
                body: self.body(body, start.len(), active),
                start: self.paired(start, active),
            },
            Op::Call { function, args } => {
                let params = self.mask(args);
                Op::Call {
                    function: self.function(*function, &params, active),
                    args: self.paired(args, &params),
                }
            }
            _ => return None,
        })
    }

    fn function(&mut self, function: FunctionId, params: &[bool], results: &[bool]) -> FunctionId {
        let key = (function, params.to_vec(), results.to_vec());
        if let Some(&known) = self.derived.get(&key) {
            return known;
        }
        let derived = self.pass.declare_derived("d", function);
        self.derived.insert(key, derived);
        let activity = match &mut self.carried {
            Carried::Slopes(activities) | Carried::Dependence(activities) => {
                activities.of_call(self.pass, function, params)
            }
            Carried::Taint(_) => Activity::default(),
        };
        let body = self.pass.builder.function(function).body.clone();
        let caller = (mem::replace(&mut self.activity, activity), mem::take(&mut self.tangents));
        let body = self.body(&body, 0, results);
        (self.activity, self.tangents) = caller;
        self.pass.define(derived, &body);
        derived
    }
}

fn can_be_tainted(ty: Type) -> bool {
    ty == Type::Box || ty.prim().is_float()
}
