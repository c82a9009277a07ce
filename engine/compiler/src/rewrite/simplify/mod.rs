//! One walk from first statement to last, which applies the local rules with all that is known at
//! each: definitions, extents, conditions and ranges. It also shares common subexpressions, and
//! puts arithmetic outside the loops that it doesn't depend on.
//!
//! Guards never hide a value from a rule. A guarded copy stands for its operand together with its
//! proofs, and whatever is computed from it takes them on. They pass through arithmetic, and come to
//! rest on the first statement that has a precondition, or on a result of the body.

mod array;
mod control;
mod range;
mod scalar;
mod small;
mod state;

use std::mem;
use std::rc::Rc;

use array::Formula;
use range::Facts;
use rustc_hash::{FxHashMap, FxHashSet};
pub use state::Invariants;

use super::nature::{self, Roots};
use crate::ir::{Atom, Body, Builder, FailureKind, Op, Site, Stmt, Type, Var};

/// `differentiable` says that a derivative may yet be taken of this code.
pub fn simplify(
    names: &mut Builder,
    body: &mut Body,
    invariants: &mut Invariants,
    differentiable: bool,
) {
    let mut simplifier = Simplifier {
        names,
        invariants,
        differentiable,
        consumed: Roots::new(body).consumed(&body.stmts),
        scopes: Vec::new(),
        known: FxHashMap::default(),
        replacements: FxHashMap::default(),
        available: FxHashMap::default(),
        facts: Facts::default(),
        guards: Vec::new(),
        site: Site::default(),
    };
    simplifier.body(body, ScopeKind::Function, |_| {});
}

/// Gives an atom with the value of an operation, and may emit statements to compute it.
type Rule = fn(&mut Simplifier<'_>, &Op) -> Option<Atom>;

/// More proofs than this on one value are joined into one, so that long chains stay linear.
const MOST_GUARDS: usize = 8;

struct Simplifier<'a> {
    names: &'a mut Builder,
    invariants: &'a mut Invariants,
    differentiable: bool,
    /// The arrays that may be updated in place somewhere.
    consumed: FxHashSet<Var>,
    scopes: Vec<Scope>,
    /// About each variable of the output.
    known: FxHashMap<Var, Known>,
    /// For each variable of the input that is gone, what stands for it.
    replacements: FxHashMap<Var, Guarded>,
    /// The operations whose results are in scope.
    available: FxHashMap<Rc<Op>, Var>,
    facts: Facts,
    /// The proofs that the statement in hand depends on so far.
    guards: Vec<Var>,
    site: Site,
}

#[derive(Clone, Debug)]
struct Guarded {
    atom: Atom,
    proofs: Vec<Var>,
}

#[derive(Default)]
struct Known {
    /// The position of its scope.
    level: usize,
    /// Greater than that of any variable of its level that it's computed from.
    serial: usize,
    /// Only an operation without bodies.
    definition: Option<Rc<Op>>,
    after: Vec<Var>,
    /// Only that of arithmetic.
    site: Site,
    shape: Vec<Guarded>,
    /// Whether it's an array that is certain to be no view of a larger one.
    is_new: bool,
    /// Whether it's a result of a branch.
    is_chosen: bool,
    formula: Option<Formula>,
    /// For a build that only copies part of an array, that array and the part's indices.
    copied_part: Option<(Atom, Vec<Atom>)>,
}

struct Scope {
    kind: ScopeKind,
    stmts: Vec<Stmt>,
    available: Vec<Rc<Op>>,
    /// Variables that stand for themselves, under proofs that hold only here.
    guarded: Vec<Var>,
    /// Proofs from outside. They guard the statement that this body belongs to.
    outer_guards: Vec<Var>,
}

#[derive(Clone, Copy, PartialEq)]
enum ScopeKind {
    /// A function, or the operand of a derivative. Nothing leaves it.
    Function,
    Branch,
    Loop,
}

impl Simplifier<'_> {
    /// `enter` records what holds inside. The body's guards from outside join those in hand.
    fn body(&mut self, body: &mut Body, kind: ScopeKind, enter: impl FnOnce(&mut Self)) {
        let (guards, site, facts) =
            (mem::take(&mut self.guards), self.site.clone(), self.facts.mark());
        let stmts = Vec::with_capacity(body.stmts.len());
        let (available, guarded, outer_guards) = Default::default();
        self.scopes.push(Scope { kind, stmts, available, guarded, outer_guards });
        body.params.iter().for_each(|&param| self.declare(param, self.depth()));
        enter(self);
        body.params.iter().for_each(|&param| self.complete_shape(param, |_| None));
        mem::take(&mut body.stmts).into_iter().for_each(|stmt| self.stmt(stmt, &[]));
        body.results.iter_mut().for_each(|result| *result = self.result(*result));

        let scope = self.scopes.pop().expect("the scope was pushed above");
        for op in &scope.available {
            self.available.remove(op);
        }
        // Arithmetic that has left the body may be shared by an arm, which is read again if it's spliced.
        for var in &scope.guarded {
            self.replacements.remove(var);
        }
        self.facts.forget_since(facts);
        (body.stmts, self.guards, self.site) = (scope.stmts, guards, site);
        self.depend_on(&scope.outer_guards);
    }

    fn result(&mut self, atom: Atom) -> Atom {
        self.guards.clear();
        let atom = self.resolve(atom);
        let after = self.local_guards();
        if after.is_empty() {
            return atom;
        }
        let copy = self.names.fresh(atom.ty());
        self.place(vec![copy], Op::Copy(atom));
        self.complete_shape(copy, |_| None);
        copy.into()
    }

    /// Simplifies a statement of the input, with `guards` beside its own.
    fn stmt(&mut self, stmt: Stmt, guards: &[Var]) {
        let Stmt { results, mut op, after, site } = stmt;
        self.site = site;
        self.guards.clear();
        self.depend_on(guards);
        for proof in after {
            // A check that is gone stands for `true`, under the proofs that made it so.
            let remaining = self.resolve(proof.into()).as_var();
            self.depend_on(remaining.as_slice());
        }
        op.for_each_operand_mut(|atom| *atom = self.resolve(*atom));
        match results[..] {
            _ if op.bodies().next().is_some() => self.compound(results, op),
            _ if matches!(op, Op::Call { .. } | Op::Probe { .. }) => self.call(results, op),
            _ if let Op::Unpack { packed, .. } = op => self.unpack(results, packed, op),
            [result] => {
                let value = self.evaluate(op, Some(result));
                if value != result.into() || !self.guards.is_empty() {
                    self.replace(result, value);
                }
            }
            _ => array::accumulate(self, op),
        }
    }

    /// What stands for an atom of the input. Its proofs join the guards.
    fn resolve(&mut self, atom: Atom) -> Atom {
        let replacement = atom.as_var().and_then(|var| self.replacements.get(&var)).cloned();
        let atom = replacement.map_or(atom, |replacement| self.unguard(&replacement));
        let atom = self.settled_choice(atom).unwrap_or(atom);
        self.facts.condition(atom).cloned().map_or(atom, |value| self.unguard(&value))
    }

    /// What a `select` gave, where its condition has become known.
    fn settled_choice(&mut self, atom: Atom) -> Option<Atom> {
        let known = self.known.get(&atom.as_var()?)?;
        let &Op::Select(condition, a, b) = known.definition.as_deref()? else { return None };
        let holds = self.facts.condition(condition)?.clone();
        Some(if self.unguard(&holds) == Atom::bool(true) { a } else { b })
    }

    fn replace(&mut self, var: Var, value: Atom) {
        if value == var.into() {
            let depth = self.depth();
            self.scopes[depth].guarded.push(var);
        }
        let value = self.guarded(value);
        self.replacements.insert(var, value);
    }

    fn unguard(&mut self, value: &Guarded) -> Atom {
        self.depend_on(&value.proofs);
        value.atom
    }

    /// The atom, with the guards in hand.
    fn guarded(&mut self, atom: Atom) -> Guarded {
        self.join_guards();
        Guarded { atom, proofs: self.guards.clone() }
    }

    /// A check that always passes stands for many proofs.
    fn join_guards(&mut self) {
        if self.guards.len() > MOST_GUARDS {
            let joint = self.names.fresh(Type::Proof);
            self.place(
                vec![joint],
                Op::Assert {
                    kind: FailureKind::Other,
                    condition: Atom::bool(true),
                    message: Vec::new(),
                },
            );
            self.guards = vec![joint];
        }
    }

    /// Computes a value that depends on none of the guards in hand, and adds none to them.
    fn apart(&mut self, compute: impl FnOnce(&mut Self) -> Atom) -> Guarded {
        let guards = mem::take(&mut self.guards);
        let atom = compute(self);
        let value = self.guarded(atom);
        self.guards = guards;
        value
    }

    fn depend_on(&mut self, proofs: &[Var]) {
        add_proofs(&mut self.guards, proofs);
    }

    /// The guards in hand that are for a statement of this body to list. It hands on the others.
    fn local_guards(&mut self) -> Vec<Var> {
        let depth = self.depth();
        if self.scopes[depth].kind == ScopeKind::Function {
            return self.guards.clone();
        }
        let (local, outer): (_, Vec<_>) =
            self.guards.iter().partition(|&proof| self.known[proof].level == depth);
        add_proofs(&mut self.scopes[depth].outer_guards, &outer);
        local
    }

    /// The value of an operation with one result, on atoms of the output.
    fn emit(&mut self, op: Op) -> Atom {
        self.evaluate(op, None)
    }

    /// `name` is for the result, if the operation has to be emitted as it is.
    fn evaluate(&mut self, op: Op, name: Option<Var>) -> Atom {
        let is_arithmetic = op.is_arithmetic();
        let rules = if is_arithmetic { [scalar::RULES, &[]] } else { [array::RULES, small::RULES] };
        if let Some(value) = rules.into_iter().flatten().find_map(|rule| rule(self, &op)) {
            return value;
        }
        // Each of the others gives a buffer that may be updated, or is there to be distinct.
        let is_shared = is_arithmetic
            || matches!(
                op,
                Op::Index { .. } | Op::View { .. } | Op::Flatten(_) | Op::Contract { .. }
            );
        if is_shared && let Some(&earlier) = self.available.get(&op) {
            return self
                .facts
                .condition(earlier.into())
                .cloned()
                .map_or(earlier.into(), |value| self.unguard(&value));
        }
        let var =
            name.unwrap_or_else(|| self.names.fresh(op.result_types().expect("it's no call")[0]));
        let definition = Rc::new(op.clone());
        self.join_guards();
        let level =
            if is_arithmetic { self.place_arithmetic(var, op) } else { self.place(vec![var], op) };
        self.known_mut(var).definition = Some(definition.clone());
        if is_shared {
            self.make_available(definition.clone(), var, level);
        }
        if !is_arithmetic {
            self.guards.clear();
            self.describe(var, &definition);
        }
        var.into()
    }

    fn make_available(&mut self, op: Rc<Op>, var: Var, level: usize) {
        self.available.insert(op.clone(), var);
        self.scopes[level].available.push(op);
    }

    /// Records what follows from a statement that has just been emitted.
    fn describe(&mut self, var: Var, op: &Op) {
        match *op {
            Op::Assert { condition, .. } => self.assume(condition, true, &[var]),
            _ => self.known_mut(var).shape = array::shape(self, var, op),
        }
        self.complete_shape(var, |_| None);
        self.known_mut(var).is_new =
            matches!(op, Op::Contract { .. } | Op::Concat(_) | Op::Literal(_) | Op::Constant(_));
    }

    /// Emits a statement here, after the guards in hand, and gives its level.
    fn place(&mut self, results: Vec<Var>, op: Op) -> usize {
        let (after, level) = (self.local_guards(), self.depth());
        for &result in &results {
            self.declare(result, level);
            self.known_mut(result).after.clone_from(&after);
        }
        self.scopes[level].stmts.push(Stmt { results, op, after, site: self.site.clone() });
        level
    }

    /// Arithmetic is total, so it may leave any loop. It leaves a branch on the way only if it's
    /// cheap and has no derivative, which might be infinite where the branch isn't taken.
    fn place_arithmetic(&mut self, var: Var, op: Op) -> usize {
        let mut highest = 0;
        op.for_each_operand(|&atom| highest = highest.max(self.level(atom)));
        let leaves_branches =
            nature::cost(&op) == 1 && !(self.differentiable && var.ty.prim().is_float());
        let mut level = self.depth();
        for inner in (highest + 1..=self.depth()).rev().take(MOST_LEVELS) {
            match self.scopes[inner].kind {
                ScopeKind::Loop => level = inner - 1,
                ScopeKind::Branch if leaves_branches => {}
                _ => break,
            }
        }
        self.declare(var, level);
        self.known_mut(var).site = self.site.clone();
        let stmt = Stmt { results: vec![var], op, after: Vec::new(), site: self.site.clone() };
        self.scopes[level].stmts.push(stmt);
        level
    }

    fn declare(&mut self, var: Var, level: usize) {
        let serial = self.known.get(&var).map_or(self.known.len(), |known| known.serial);
        self.known.insert(var, Known { level, serial, ..Known::default() });
    }

    /// Gives an array that has no shape yet the extents that `inferred` knows, and reads the rest at
    /// once. A later read could keep the array alive past an update, and so force a copy.
    fn complete_shape(&mut self, array: Var, inferred: impl Fn(usize) -> Option<Guarded>) {
        for axis in self.known[&array].shape.len()..array.ty.rank() {
            let extent = inferred(axis).unwrap_or_else(|| {
                self.apart(|s| {
                    let (var, op) = (
                        s.names.fresh(Type::I64),
                        Op::Extent { array: array.into(), axis: axis as u8 },
                    );
                    s.place(vec![var], op.clone());
                    s.known_mut(var).definition = Some(Rc::new(op));
                    var.into()
                })
            });
            self.known_mut(array).shape.push(extent);
        }
    }

    fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    fn level(&self, atom: Atom) -> usize {
        atom.as_var().map_or(0, |var| self.known[&var].level)
    }

    /// Whether the statement in hand may run many times for each time that this is bound.
    fn is_in_loop_since(&self, atom: Atom) -> bool {
        self.scopes[self.level(atom) + 1..].iter().any(|scope| scope.kind != ScopeKind::Branch)
    }

    fn known_mut(&mut self, var: Var) -> &mut Known {
        self.known.get_mut(&var).expect("a variable is declared before it's used")
    }

    fn definition(&self, atom: Atom) -> Option<&Op> {
        self.known[&atom.as_var()?].definition.as_deref()
    }

    fn is_new(&self, array: Atom) -> bool {
        array.as_var().is_some_and(|var| self.known[&var].is_new)
    }

    /// Whether a value may be read in place of a copy of it. If its buffer is updated meanwhile, the
    /// update has to copy that, which mustn't cost more than was saved.
    fn may_outlive_its_copy(&self, value: Atom) -> bool {
        let is_view = matches!(
            self.definition(value),
            Some(Op::Index { .. } | Op::View { .. } | Op::Flatten(_))
        );
        value.ty().rank() == 0 || !is_view || !self.is_updated(value)
    }

    fn is_updated(&self, array: Atom) -> bool {
        match self.definition(array) {
            Some(&(Op::Index { array, .. } | Op::View { array, .. } | Op::Flatten(array))) => {
                self.is_updated(array)
            }
            _ => array.as_var().is_some_and(|var| self.consumed.contains(&var)),
        }
    }

    fn shape(&self, atom: Atom) -> &[Guarded] {
        atom.as_var().map_or(&[], |var| &self.known[&var].shape)
    }

    fn extent(&mut self, array: Atom, axis: usize) -> Atom {
        let extent = self.shape(array)[axis].clone();
        self.unguard(&extent)
    }

    /// For a rule that uses an array's definition in place of the array.
    fn inherit_guards(&mut self, array: Atom) {
        if let Atom::Var(var) = array {
            add_proofs(&mut self.guards, &self.known[&var].after);
        }
    }
}

/// How many bodies one step of hoisting crosses, so that a long `else if` chain stays linear.
const MOST_LEVELS: usize = 32;

fn add_proofs(proofs: &mut Vec<Var>, more: &[Var]) {
    for proof in more {
        // A repeat does no harm, so a long list is searched only at its end.
        if !proofs.iter().rev().take(4 * MOST_GUARDS).any(|other| other == proof) {
            proofs.push(*proof);
        }
    }
}
