//! How the statements of one body use each other's results, and how far each may be delayed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::layouts;
use crate::ir::{Atom, BinaryOp, Body, Op, Stmt, Var};
use crate::rewrite::nature::{self, Roots};

/// Statements are known by their positions in the body. Its results come after the last.
pub struct Survey {
    /// For each array operation and each statement that copies, the uses of its results, in order.
    pub uses: Vec<Vec<Use>>,
    /// For each array or accumulator, the statements that may update or end it.
    consumers: FxHashMap<Var, Vec<usize>>,
}

#[derive(Clone, Copy)]
pub struct Use {
    pub position: usize,
    /// Where it takes an element or a row, unless it needs the whole array.
    pub index: Option<Atom>,
    pub is_in_loop: bool,
    /// Whether the statement at `position` is a `for` or `while` loop.
    pub is_sequential: bool,
    /// A read at the index of the array operation at `position`, which has the same extent.
    pub is_aligned: bool,
    /// A read that asks for no element twice.
    pub is_once: bool,
}

/// What must be known of a statement to move it.
#[derive(Clone, Copy)]
pub struct Traits {
    /// The first statement that it must stay ahead of, since that updates something that it reads.
    pub deadline: usize,
    /// Whether each element must be computed, for its checks or its accumulations.
    pub is_strict: bool,
    pub cost: usize,
}

impl Traits {
    pub fn absorb(&mut self, other: Traits) {
        self.deadline = self.deadline.min(other.deadline);
        self.is_strict |= other.is_strict;
        self.cost += other.cost;
    }
}

impl Survey {
    pub fn new(body: &Body, roots: &Roots) -> Survey {
        let mut walk = Walk {
            uses: vec![Vec::new(); body.stmts.len()],
            makers: FxHashMap::default(),
            distinct: FxHashSet::default(),
            varying: FxHashSet::default(),
            position: 0,
            own_loop: None,
            is_sequential: false,
        };
        let mut consumers: FxHashMap<Var, Vec<usize>> = FxHashMap::default();
        for (position, stmt) in body.stmts.iter().enumerate() {
            let own_loop =
                nature::elementwise(&stmt.op).map(|(extent, element)| (extent, element.params[0]));
            (walk.position, walk.own_loop) = (position, own_loop);
            walk.is_sequential = matches!(stmt.op, Op::Loop { .. });
            walk.stmt(stmt, 0);
            if own_loop.is_some() || layouts::copies(&stmt.op, roots) {
                let extent = own_loop.map(|(extent, _)| extent);
                walk.makers.extend(stmt.results.iter().map(|&result| (result, (position, extent))));
            }
            stmt.for_each_stmt(&mut |inner| {
                nature::for_each_consumed(&inner.op, &mut |var| {
                    consumers.entry(roots.of(var)).or_default().push(position)
                });
            });
        }
        walk.position = body.stmts.len();
        body.results.iter().for_each(|&result| walk.note(result, None, 0));
        Survey { uses: walk.uses, consumers }
    }

    pub fn traits(&self, stmt: &Stmt, position: usize, roots: &Roots) -> Traits {
        let free = stmt.free_vars();
        let deadlines = free.iter().filter_map(|&var| {
            let consumers = self.consumers.get(&roots.of(var))?;
            consumers.get(consumers.partition_point(|&at| at <= position)).copied()
        });
        // Delaying a probe would put it out of order.
        let stays = nature::has_probe(&stmt.op).then_some(position);
        Traits {
            deadline: deadlines.chain(stays).min().unwrap_or(usize::MAX),
            is_strict: stays.is_some()
                || nature::can_fail(&stmt.op)
                || free.iter().any(|var| var.ty.is_accumulator()),
            cost: stmt.op.bodies().map(nature::body_cost).sum(),
        }
    }
}

struct Walk {
    uses: Vec<Vec<Use>>,
    /// For each result of an array operation, its position and extent.
    makers: FxHashMap<Var, (usize, Option<Atom>)>,
    /// The integers that differ in every iteration of their loop.
    distinct: FxHashSet<Var>,
    /// The variables that are bound inside a loop.
    varying: FxHashSet<Var>,
    position: usize,
    /// The extent and the index of the statement at `position`.
    own_loop: Option<(Atom, Var)>,
    is_sequential: bool,
}

impl Walk {
    fn note(&mut self, atom: Atom, index: Option<Atom>, loops: usize) {
        let Some(&(maker, extent)) = atom.as_var().and_then(|var| self.makers.get(&var)) else {
            return;
        };
        let varying = index.and_then(Atom::as_var);
        let is_aligned = self.own_loop.is_some() && self.own_loop == extent.zip(varying);
        let is_distinct = varying.is_some_and(|index| self.distinct.contains(&index));
        let is_once = index.is_some() && (loops == 0 || loops == 1 && is_distinct);
        self.uses[maker].push(Use {
            position: self.position,
            index,
            is_in_loop: loops > 0,
            is_sequential: self.is_sequential,
            is_aligned,
            is_once,
        });
    }

    fn stmt(&mut self, stmt: &Stmt, loops: usize) {
        let is_in =
            |set: &FxHashSet<Var>, atom: Atom| atom.as_var().is_some_and(|var| set.contains(&var));
        match stmt.op {
            Op::Index { array, ref indices } => {
                self.note(array, Some(indices[0]), loops);
                indices.iter().for_each(|&index| self.note(index, None, loops));
            }
            _ => stmt.op.for_each_operand(|&atom| self.note(atom, None, loops)),
        }
        if let Op::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) = stmt.op
            && [(a, b), (b, a)]
                .iter()
                .any(|&(x, y)| is_in(&self.distinct, x) && !is_in(&self.varying, y))
        {
            self.distinct.insert(stmt.results[0]);
        }
        self.distinct.extend(nature::counted(&stmt.op).map(|(_, index)| index));
        let inner = loops + usize::from(nature::repeats(&stmt.op));
        for body in stmt.op.bodies() {
            self.varying.extend(&body.params);
            body.stmts.iter().for_each(|stmt| self.stmt(stmt, inner));
            body.results.iter().for_each(|&result| self.note(result, None, inner));
        }
        if loops > 0 {
            self.varying.extend(&stmt.results);
        }
    }
}
