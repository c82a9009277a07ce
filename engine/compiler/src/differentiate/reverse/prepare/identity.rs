//! Finds which names are the same array, or views of it, so that all add into one accumulator.
//!
//! A branch that chooses between arrays also gives the numbers that describe its choice. If an arm
//! makes a new array instead, the branch gives that once more, as its *own part*, which is empty
//! when another arm is taken. So an adjoint is never larger than what was made.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::buffers::Buffers;
use super::shapes::Shapes;
use crate::differentiate::reverse::branches::stand_ins;
use crate::differentiate::{atoms, deeper, extend, has_axes};
use crate::ir::{Atom, Body, Builder, Op, Stmt, Type, Var};

/// Each read is compiled once for each array that it may reach. With more, the choice has an adjoint
/// of its own.
const MOST_ROOTS: usize = 64;

#[derive(Default)]
pub struct Identities {
    aliases: FxHashMap<Var, Alias>,
    pub own_parts: FxHashMap<Var, Var>,
}

#[derive(Clone)]
pub enum Alias {
    /// A copy, a part or a view.
    Step {
        source: Var,
        op: Op,
        after: Vec<Var>,
    },
    Either {
        condition: Atom,
        arms: [Var; 2],
    },
}

/// Describes an arm's result in terms that hold after the branch.
struct Lifting<'a> {
    builder: &'a mut Builder,
    aliases: &'a mut FxHashMap<Var, Alias>,
    locals: &'a FxHashSet<Var>,
    own_part: Var,
    arm: Lifted,
}

#[derive(Default)]
struct Lifted {
    /// The array that the arm made, if the result may be that.
    made: Option<Var>,
    /// Further results of the branch, with their values in this arm.
    exports: Vec<(Var, Atom)>,
    proofs: Vec<Var>,
    reaches_outside: bool,
}

impl Identities {
    pub fn alias(&self, var: Var) -> Option<&Alias> {
        self.aliases.get(&var)
    }

    /// The first name of an array, behind any copies.
    pub fn original(&self, mut var: Var) -> Var {
        while let Some(Alias::Step { source, op: Op::Copy(_) | Op::Opaque(_), .. }) =
            self.alias(var)
        {
            var = *source;
        }
        var
    }

    /// The arrays with an adjoint of their own that it may be a view of, once for each way.
    pub fn roots(&self, var: Var) -> Vec<Var> {
        let (mut roots, mut pending) = (Vec::new(), vec![var]);
        while let Some(var) = pending.pop() {
            match self.alias(var) {
                Some(Alias::Step { source, .. }) => pending.push(*source),
                Some(Alias::Either { arms, .. }) => pending.extend(arms),
                None => roots.push(var),
            }
        }
        roots
    }

    /// In code that doesn't repeat, a choice can afford an adjoint of its own. One that is handed on
    /// needs it, as its adjoint arrives whole.
    pub fn trace(
        &mut self,
        builder: &mut Builder,
        shapes: &mut Shapes,
        buffers: &Buffers,
        body: &mut Body,
        repeats: bool,
    ) {
        for stmt in body.stmts.iter_mut().filter(|stmt| !matches!(stmt.op, Op::Custom { .. })) {
            let is_branch = matches!(stmt.op, Op::Branch { .. });
            for nested in stmt.op.bodies_mut() {
                deeper(|| self.trace(builder, shapes, buffers, nested, repeats || !is_branch));
            }
            for (position, result) in stmt.results.clone().into_iter().enumerate() {
                match stmt.op {
                    _ if !has_axes(result.ty) => {}
                    Op::Copy(Atom::Var(source))
                    | Op::Opaque(Atom::Var(source))
                    | Op::Index { array: Atom::Var(source), .. }
                    | Op::View { array: Atom::Var(source), .. } => {
                        let step =
                            Alias::Step { source, op: stmt.op.clone(), after: stmt.after.clone() };
                        self.aliases.insert(result, step);
                    }
                    Op::Branch { .. } if repeats && !buffers.is_handed_on(result) => {
                        self.choice(builder, shapes, stmt, position)
                    }
                    _ => {}
                }
            }
        }
    }

    fn choice(
        &mut self,
        builder: &mut Builder,
        shapes: &mut Shapes,
        stmt: &mut Stmt,
        position: usize,
    ) {
        let result = stmt.results[position];
        let (own_part, condition) = (builder.fresh(result.ty), builder.fresh(Type::BOOL));
        let lifted = stmt.op.bodies().map(|arm| self.lift(builder, arm, position, own_part));
        let ((then, mut first), (otherwise, mut second)) =
            lifted.collect_tuple().expect("there are two arms");
        let ways = self.roots(then).len() + self.roots(otherwise).len();
        if ways > MOST_ROOTS || !(first.reaches_outside || second.reaches_outside) {
            return;
        }
        self.aliases
            .insert(result, Alias::Either { condition: condition.into(), arms: [then, otherwise] });
        let mut added = [&first, &second]
            .iter()
            .flat_map(|arm| &arm.exports)
            .map(|export| export.0)
            .collect_vec();
        if first.made.is_some() || second.made.is_some() {
            let extents = builder.fresh_all(vec![Type::I64; result.ty.rank()]);
            shapes.note(own_part, atoms(&extents));
            self.own_parts.insert(result, own_part);
            for arm in [&mut first, &mut second] {
                let Some(made) = arm.made else { continue };
                let shape = shapes.of(made.into());
                arm.exports.push((own_part, made.into()));
                arm.exports.extend(extents.iter().copied().zip(shape.extents));
                arm.proofs.extend(shape.after);
            }
            added.extend([own_part].into_iter().chain(extents));
        }
        added.push(condition);
        for (body, mut arm, is_first) in
            itertools::izip!(stmt.op.bodies_mut(), [first, second], [true, false])
        {
            arm.exports.push((condition, Atom::bool(is_first)));
            extend(builder, body, |builder| arm.values(builder, &added));
        }
        stmt.results.extend(added);
    }

    /// What an arm's result is outside it. If that can't be said, it's all its own.
    fn lift(
        &mut self,
        builder: &mut Builder,
        arm: &Body,
        position: usize,
        own_part: Var,
    ) -> (Var, Lifted) {
        let result = arm.results[position].as_var().expect("an array is a variable");
        let locals = arm.stmts.iter().flat_map(|stmt| stmt.results.iter().copied()).collect();
        let mut lifting = Lifting {
            builder,
            aliases: &mut self.aliases,
            locals: &locals,
            own_part,
            arm: Lifted::default(),
        };
        match lifting.array(result) {
            Some(outside) => (outside, lifting.arm),
            None => (own_part, Lifted { made: Some(result), ..Lifted::default() }),
        }
    }
}

impl Lifted {
    /// This arm's value for each of the branch's further results. Its checks guard every number.
    fn values(&self, builder: &mut Builder, results: &[Var]) -> Vec<Atom> {
        let value = |&result: &Var| match self.exports.iter().find(|export| export.0 == result) {
            Some(&(_, array)) if has_axes(result.ty) => array,
            Some(&(_, number)) => builder.guarded(number, &self.proofs),
            None => stand_ins(builder, &[result])[0],
        };
        results.iter().map(value).collect()
    }
}

impl Lifting<'_> {
    fn array(&mut self, var: Var) -> Option<Var> {
        let alias = self.aliases.get(&var).cloned();
        // A name that an inner branch's choice made up belongs to no statement.
        if !self.locals.contains(&var) && !self.mentions_locals(var) {
            self.arm.reaches_outside = true;
            return Some(var);
        }
        let lifted = match alias {
            None if var.ty == self.own_part.ty && *self.arm.made.get_or_insert(var) == var => {
                return Some(self.own_part);
            }
            None => return None,
            Some(Alias::Step { source, mut op, after }) => {
                let source = self.array(source)?;
                op.for_each_operand_mut(|operand| *operand = self.number(*operand));
                self.arm.proofs.extend(after);
                Alias::Step { source, op, after: Vec::new() }
            }
            Some(Alias::Either { condition, arms: [then, otherwise] }) => Alias::Either {
                condition: self.number(condition),
                arms: [self.array(then)?, self.array(otherwise)?],
            },
        };
        let name = self.builder.fresh(var.ty);
        self.aliases.insert(name, lifted);
        Some(name)
    }

    fn mentions_locals(&self, var: Var) -> bool {
        let is_local = |atom: Atom| atom.as_var().is_some_and(|var| self.locals.contains(&var));
        is_local(var.into())
            || match self.aliases.get(&var) {
                None => false,
                Some(Alias::Step { source, op, .. }) => {
                    let mut found = false;
                    op.for_each_operand(|&operand| found |= is_local(operand));
                    found || self.mentions_locals(*source)
                }
                Some(Alias::Either { condition, arms }) => {
                    is_local(*condition) || arms.iter().any(|&arm| self.mentions_locals(arm))
                }
            }
    }

    fn number(&mut self, atom: Atom) -> Atom {
        if atom.ty().rank() > 0 || atom.as_var().is_none_or(|var| !self.locals.contains(&var)) {
            return atom;
        }
        let export = self.builder.fresh(atom.ty());
        self.arm.exports.push((export, atom));
        export.into()
    }
}
