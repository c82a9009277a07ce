//! Walks over operands and nested bodies, so that no pass has to list every operation to find them.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Atom, Body, LoopForm, MessagePart, Op, Stmt, Var, View};

/// What to put for each variable.
pub type Substitution = FxHashMap<Var, Atom>;

/// One listing of each operation's parts serves shared and exclusive borrows.
macro_rules! parts {
    ($operands:ident, $view_operands:ident, $bodies:ident $(, $mut:tt)?) => {
        impl View {
            fn $view_operands(&$($mut)? self, visit: &mut impl FnMut(&$($mut)? Atom)) {
                let View { origin, axes } = self;
                origin.into_iter().for_each(&mut *visit);
                for axis in axes {
                    visit(&$($mut)? axis.extent);
                    for (_, step) in &$($mut)? axis.steps {
                        visit(step);
                    }
                }
            }
        }

        impl Op {
            /// Visits the operation's own operands, and not those inside its bodies.
            pub fn $operands(&$($mut)? self, mut visit: impl FnMut(&$($mut)? Atom)) {
                match self {
                    Op::Constant(_) => {}
                    Op::Stripmine { control: a, .. } => visit(a),
                    Op::Copy(a) | Op::Opaque(a) | Op::Unary(_, a) | Op::Convert(_, a)
                    | Op::Bitcast(_, a) | Op::Flatten(a) | Op::Open(a) | Op::Close(a)
                    | Op::Unpack { packed: a, .. }
                    | Op::Extent { array: a, .. } | Op::Branch { condition: a, .. } => visit(a),
                    Op::Binary(_, a, b) | Op::Contract { left: a, right: b } => {
                        [a, b].into_iter().for_each(visit)
                    }
                    Op::Fma(a, b, c) | Op::Select(a, b, c) => [a, b, c].into_iter().for_each(visit),
                    Op::Literal(atoms) | Op::Concat(atoms) | Op::Call { args: atoms, .. }
                    | Op::Custom { at: atoms, .. } | Op::Pack(atoms) | Op::Probe { values: atoms, .. }
                    | Op::Loop { start: atoms, form: LoopForm::While(_), .. } => {
                        atoms.into_iter().for_each(visit)
                    }
                    Op::Index { array: a, indices: atoms }
                    | Op::Reduce { extent: a, start: atoms, .. }
                    | Op::Scan { extent: a, start: atoms, .. }
                    | Op::Scatter { extent: a, targets: atoms, .. }
                    | Op::Loop { form: LoopForm::For(a), start: atoms, .. } => {
                        [a].into_iter().chain(atoms).for_each(visit)
                    }
                    Op::Update { array, indices, value }
                    | Op::Accumulate { accumulator: array, indices, value } => {
                        [array, value].into_iter().chain(indices).for_each(visit)
                    }
                    Op::Jvp { at, tangents: seeds, .. } | Op::Vjp { at, adjoints: seeds, .. } => {
                        at.into_iter().chain(seeds).for_each(visit)
                    }
                    Op::Build { extent, shapes, .. } => {
                        [extent].into_iter().chain(shapes.into_iter().flatten()).for_each(visit)
                    }
                    Op::View { array, view } => {
                        visit(array);
                        view.$view_operands(&mut visit);
                    }
                    Op::UpdateView { array, view, value } => {
                        visit(array);
                        visit(value);
                        view.$view_operands(&mut visit);
                    }
                    Op::Assert { condition, message, .. } => {
                        visit(condition);
                        for part in message {
                            if let MessagePart::Value(atom) = part {
                                visit(atom);
                            }
                        }
                    }
                }
            }

            pub fn $bodies(&$($mut)? self) -> impl Iterator<Item = &$($mut)? Body> {
                let bodies = match self {
                    Op::Reduce { element: a, combine: b, .. }
                    | Op::Scan { element: a, combine: b, .. }
                    | Op::Scatter { element: a, combine: Some(b), .. }
                    | Op::Branch { then: a, otherwise: b, .. }
                    | Op::Loop { form: LoopForm::While(a), body: b, .. }
                    | Op::Custom { function: a, backward: b, .. } => [Some(a), Some(b)],
                    Op::Build { element: body, .. }
                    | Op::Scatter { element: body, combine: None, .. }
                    | Op::Loop { form: LoopForm::For(_), body, .. }
                    | Op::Jvp { function: body, .. }
                    | Op::Vjp { function: body, .. } => [Some(body), None],
                    _ => [None, None],
                };
                bodies.into_iter().flatten()
            }
        }
    };
}

parts!(for_each_operand, for_each_operand, bodies);
parts!(for_each_operand_mut, for_each_operand_mut, bodies_mut, mut);

impl Stmt {
    /// Visits every mention of a variable, in guards and nested bodies too, even of those bound there.
    pub fn for_each_use(&self, visit: &mut impl FnMut(Var)) {
        self.after.iter().copied().for_each(&mut *visit);
        self.op.for_each_operand(|atom| atom.as_var().into_iter().for_each(&mut *visit));
        self.op.bodies().for_each(|body| body.for_each_use(visit));
    }

    /// Visits this statement and then all that are nested in it.
    pub fn for_each_stmt<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        self.op.bodies().for_each(|body| body.for_each_stmt(visit));
    }

    /// The variables from outside that it needs, in order of first use.
    pub fn free_vars(&self) -> IndexSet<Var> {
        let mut bound = FxHashSet::default();
        self.for_each_stmt(&mut |stmt| stmt.add_bound(&mut bound));
        let mut free = IndexSet::new();
        self.for_each_use(&mut |var| free.extend(Some(var).filter(|var| !bound.contains(var))));
        free
    }

    fn add_bound(&self, bound: &mut FxHashSet<Var>) {
        bound.extend(self.results.iter().chain(self.op.bodies().flat_map(|body| &body.params)));
    }
}

impl Body {
    pub fn for_each_use(&self, visit: &mut impl FnMut(Var)) {
        self.stmts.iter().for_each(|stmt| stmt.for_each_use(visit));
        self.results.iter().filter_map(|atom| atom.as_var()).for_each(visit);
    }

    pub fn for_each_stmt<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        self.stmts.iter().for_each(|stmt| stmt.for_each_stmt(visit));
    }

    pub fn for_each_stmt_mut(&mut self, visit: &mut impl FnMut(&mut Stmt)) {
        for stmt in &mut self.stmts {
            visit(stmt);
            stmt.op.bodies_mut().for_each(|body| body.for_each_stmt_mut(visit));
        }
    }

    pub fn free_vars(&self) -> IndexSet<Var> {
        let mut bound: FxHashSet<Var> = self.params.iter().copied().collect();
        self.for_each_stmt(&mut |stmt| stmt.add_bound(&mut bound));
        let mut free = IndexSet::new();
        self.for_each_use(&mut |var| free.extend(Some(var).filter(|var| !bound.contains(var))));
        free
    }
}

impl Atom {
    pub fn substituted(self, substitution: &Substitution) -> Atom {
        self.as_var().and_then(|var| substitution.get(&var).copied()).unwrap_or(self)
    }
}
