//! Forward mode: each statement is followed by its tangent, and each body takes and gives tangents
//! beside its values.

use rustc_hash::FxHashMap;

use super::activity::{Activity, Mode, linear_operands};
use super::{Derivative, Pass, bind, chosen, opened, slopes};
use crate::ir::{Atom, Body, FunctionId, LoopForm, Op, Order, Stmt, Var};

pub fn jvp(pass: &mut Pass, function: &Body, at: &[Atom], tangents: &[Atom]) -> Vec<Atom> {
    bind(&mut pass.builder, &function.params, at);
    let mut forward = Forward::new(pass, function, &function.params);
    forward.tangents.extend(function.params.iter().copied().zip(tangents.iter().copied()));
    function.stmts.iter().for_each(|stmt| forward.stmt(stmt));
    [function.results.clone(), forward.tangents_of(&function.results)].concat()
}

struct Forward<'a> {
    pass: &'a mut Pass,
    activity: Activity,
    tangents: FxHashMap<Var, Atom>,
}

impl<'a> Forward<'a> {
    fn new(pass: &'a mut Pass, body: &Body, inputs: &[Var]) -> Self {
        Forward {
            pass,
            activity: Activity::new(Mode::Forward, body, inputs),
            tangents: FxHashMap::default(),
        }
    }

    fn tangent(&mut self, atom: Atom) -> Atom {
        let known = atom.as_var().and_then(|var| self.tangents.get(&var).copied());
        known.unwrap_or_else(|| self.pass.builder.zeros_like(atom))
    }

    fn tangents_of(&mut self, atoms: &[Atom]) -> Vec<Atom> {
        atoms.iter().map(|&atom| self.tangent(atom)).collect()
    }

    /// These atoms, and then the tangents of the chosen ones.
    fn paired(&mut self, atoms: &[Atom], mask: &[bool]) -> Vec<Atom> {
        [atoms.to_vec(), self.tangents_of(&chosen(atoms, mask))].concat()
    }

    /// These variables, and then new ones for the tangents of the active ones.
    fn widened(&mut self, vars: &[Var]) -> Vec<Var> {
        let mut all = vars.to_vec();
        for var in chosen(vars, &self.activity.mask(vars)) {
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
        body.stmts.iter().for_each(|stmt| self.stmt(stmt));
        self.pass.builder.site = site;
        let results = self.paired(&body.results, results);
        self.pass.builder.end(params, results)
    }

    fn stmt(&mut self, stmt: &Stmt) {
        self.pass.builder.site = stmt.site.clone();
        let active = self.activity.mask(&stmt.results);
        let mut matters = active.contains(&true);
        stmt.for_each_use(&mut |var| matters |= var.ty.is_accumulator() && self.activity.has(var));
        if !matters {
            return self.pass.builder.push(stmt.clone());
        }
        match &stmt.op {
            Op::Custom { function, at, saved, .. } => {
                opened(stmt, function, at, *saved).iter().for_each(|stmt| self.stmt(stmt));
            }
            op => match self.compound(op, &active) {
                Some(op) => {
                    let results = self.widened(&stmt.results);
                    self.pass.builder.push(Stmt {
                        results,
                        op,
                        after: stmt.after.clone(),
                        site: stmt.site.clone(),
                    });
                }
                None => self.simple(stmt),
            },
        }
    }

    fn simple(&mut self, stmt: &Stmt) {
        let mut linear = stmt.op.clone();
        if let Some(operands) = linear_operands(&mut linear) {
            operands.into_iter().for_each(|operand| *operand = self.tangent(*operand));
            self.pass.builder.push(stmt.clone());
            let tangents = self.pass.builder.emit_after(linear, &stmt.after);
            return self.tangents.extend(stmt.results.iter().copied().zip(tangents));
        }
        self.pass.builder.push(stmt.clone());
        let terms = self.terms(stmt);
        let total = terms.into_iter().reduce(|a, b| slopes::sum(&mut self.pass.builder, a, b));
        self.tangents.extend(total.map(|total| (stmt.results[0], total)));
    }

    /// What each operand that has a tangent adds to the result's.
    fn terms(&mut self, stmt: &Stmt) -> Vec<Atom> {
        let operands = match stmt.op {
            Op::Contract { left, right } => vec![left, right],
            ref op => slopes::sloped_operands(op),
        };
        let mut terms = Vec::new();
        for (position, operand) in operands.into_iter().enumerate() {
            let Some(&tangent) = operand.as_var().and_then(|var| self.tangents.get(&var)) else {
                continue;
            };
            let builder = &mut self.pass.builder;
            terms.push(match stmt.op {
                Op::Contract { right, .. } if position == 0 => {
                    builder.value_after(Op::Contract { left: tangent, right }, &stmt.after)
                }
                Op::Contract { left, .. } => {
                    builder.value_after(Op::Contract { left, right: tangent }, &stmt.after)
                }
                ref op => slopes::scaled(builder, op, position, stmt.results[0].into(), tangent),
            });
        }
        terms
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
                let element =
                    self.body(element, 0, &self.activity.mask(&combine.params[start.len()..]));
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
            Op::Call { function, args } => self.call(*function, args, active),
            _ => return None,
        })
    }

    fn call(&mut self, function: FunctionId, args: &[Atom], results: &[bool]) -> Op {
        let params = self.activity.mask(args);
        let derivative = Derivative::Forward { params: params.clone(), results: results.to_vec() };
        let function = self.pass.derived(function, derivative, |pass, body| {
            Forward::new(pass, body, &chosen(&body.params, &params)).body(body, 0, results)
        });
        Op::Call { function, args: self.paired(args, &params) }
    }
}
