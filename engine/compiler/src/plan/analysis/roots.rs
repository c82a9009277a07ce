//! Which array each view keeps alive, and where each is used. One walk serves every body, however
//! deeply they nest.

use rustc_hash::FxHashMap;

use crate::ir::{Atom, Body, Op, Program, Stmt, Var};

/// Uses of arrays are numbered in the order of the program's text.
#[derive(Default)]
pub struct Roots {
    of_views: FxHashMap<Var, Var>,
    /// For each root, its own uses and those of its views.
    uses: FxHashMap<Var, Vec<usize>>,
    /// For each body, the first use in each statement, in its results, and after it.
    starts: FxHashMap<*const Body, Vec<usize>>,
    count: usize,
}

impl Roots {
    pub fn of(program: &Program) -> Roots {
        let mut roots = Roots::default();
        program.functions.iter().for_each(|function| roots.body(&function.body));
        roots
    }

    pub fn root(&self, var: Var) -> Var {
        self.of_views.get(&var).copied().unwrap_or(var)
    }

    pub fn is_root(&self, var: Var) -> bool {
        var.ty.rank() > 0 && !self.of_views.contains_key(&var)
    }

    /// The position of the last statement to use a root, and how often it does. The results come
    /// after the last statement.
    pub fn last_use(&self, root: Var, body: &Body) -> Option<(usize, usize)> {
        let (uses, starts) = (self.uses.get(&root)?, &self.starts[&std::ptr::from_ref(body)]);
        let uses = &uses[..uses.partition_point(|&at| at < starts[starts.len() - 1])];
        let last = uses.last()?;
        let position = starts.partition_point(|start| start <= last).checked_sub(1)?;
        Some((position, uses.len() - uses.partition_point(|&at| at < starts[position])))
    }

    fn body(&mut self, body: &Body) {
        let mut starts = vec![self.count];
        for stmt in &body.stmts {
            stacker::maybe_grow(1 << 20, 16 << 20, || self.statement(stmt));
            starts.push(self.count);
        }
        body.results.iter().for_each(|&result| self.note(result));
        starts.push(self.count);
        self.starts.insert(body, starts);
    }

    fn statement(&mut self, stmt: &Stmt) {
        match stmt.op {
            // Extents are in registers, and outlive the buffer.
            Op::Extent { .. } => return,
            Op::Copy(Atom::Var(source))
            | Op::Opaque(Atom::Var(source))
            | Op::Close(Atom::Var(source))
            | Op::Index { array: Atom::Var(source), .. }
            | Op::View { array: Atom::Var(source), .. }
                if stmt.results[0].ty.rank() > 0 =>
            {
                self.of_views.insert(stmt.results[0], self.root(source));
            }
            _ => {}
        }
        stmt.op.for_each_operand(|&operand| self.note(operand));
        stmt.op.bodies().for_each(|body| self.body(body));
    }

    fn note(&mut self, atom: Atom) {
        if let Some(var) = atom.as_var().filter(|var| var.ty.rank() > 0) {
            self.uses.entry(self.root(var)).or_default().push(self.count);
            self.count += 1;
        }
    }
}
