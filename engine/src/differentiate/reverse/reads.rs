//! Spares a loop from taping the arrays that it updates, by logging the elements that it reads.
//!
//! The loop is run once to count its reads and once to log them. What is then differentiated is a
//! third copy, in which each read has its value from the log and its adjoint from the array. Nothing
//! in the backward part needs the array, so the rewriter drops its tape.

use indexmap::IndexSet;

use crate::differentiate::atoms;
use crate::ir::{Atom, BinaryOp, Body, Builder, LoopForm, Op, Stmt, Var};

pub fn log_reads(builder: &mut Builder, body: Body) -> Body {
    builder.begin();
    for mut stmt in body.stmts {
        let reads = changing_reads(&stmt);
        if reads.is_empty() {
            for nested in stmt.op.bodies_mut() {
                *nested = log_reads(builder, std::mem::take(nested));
            }
            builder.push(stmt);
        } else {
            let outer = std::mem::replace(&mut builder.site, stmt.site.clone());
            three_runs(builder, &stmt, &reads);
            builder.site = outer;
        }
    }
    builder.end(body.params, body.results)
}

/// The elements that a loop with an update reads from its own arrays. Those read in an array
/// operation are left out: it costs as much as taping the array does.
fn changing_reads(stmt: &Stmt) -> IndexSet<Var> {
    let mut reads = IndexSet::new();
    if !matches!(stmt.op, Op::Loop { .. }) {
        return reads;
    }
    let mut updates = false;
    stmt.for_each_stmt(&mut |inner| {
        updates |= matches!(inner.op, Op::Update { .. } | Op::UpdateView { .. })
    });
    let free = stmt.free_vars();
    // An accumulation must not be repeated.
    if !updates || free.iter().any(|var| var.ty.is_accumulator()) {
        return reads;
    }
    let mut pending = vec![stmt];
    while let Some(stmt) = pending.pop() {
        match &stmt.op {
            Op::Index { array: Atom::Var(array), .. }
                if !free.contains(array) && stmt.results[0].ty.rank() == 0 =>
            {
                reads.insert(stmt.results[0]);
            }
            Op::Loop { body, .. } => pending.extend(&body.stmts),
            Op::Branch { then, otherwise, .. } => {
                pending.extend(then.stmts.iter().chain(&otherwise.stmts))
            }
            _ => {}
        }
    }
    reads
}

fn three_runs(builder: &mut Builder, stmt: &Stmt, reads: &IndexSet<Var>) {
    let cursors = vec![Atom::i64(0); reads.len()];
    let counts = Run { reads, kind: Kind::Count }.apart(builder, stmt, cursors.clone());
    let blank = |(read, &count): (&Var, &Atom)| {
        let length = builder.add(count, Atom::i64(1));
        builder.zeros(read.ty.prim(), &[length])
    };
    let start = cursors.iter().copied().chain(reads.iter().zip(&counts).map(blank)).collect();
    let logs = Run { reads, kind: Kind::Log { counts: &counts } }
        .apart(builder, stmt, start)
        .split_off(reads.len());
    // With no inputs, a custom derivative is a constant to reverse mode.
    let function = Body { results: logs, ..Body::default() };
    let backward = builder.body(function.result_types(), |_, _| Vec::new());
    let logs = builder.emit(Op::Custom { function, at: Vec::new(), saved: 0, backward });
    Run { reads, kind: Kind::Replay { counts: &counts, logs: &logs } }.stmt(
        builder,
        stmt,
        &mut cursors.clone(),
    );
}

/// A copy of the loop with more state: a cursor for each read and, while logging, then each log.
struct Run<'a> {
    reads: &'a IndexSet<Var>,
    kind: Kind<'a>,
}

enum Kind<'a> {
    Count,
    Log { counts: &'a [Atom] },
    Replay { counts: &'a [Atom], logs: &'a [Atom] },
}

impl Run<'_> {
    /// Emits the copy under new names, and gives its final state.
    fn apart(&self, builder: &mut Builder, stmt: &Stmt, mut state: Vec<Atom>) -> Vec<Atom> {
        builder.begin();
        self.stmt(builder, stmt, &mut state);
        let copy = builder.end(Vec::new(), state);
        builder.inline(&copy, &[])
    }

    fn stmt(&self, builder: &mut Builder, stmt: &Stmt, state: &mut Vec<Atom>) {
        let fresh_state =
            |builder: &mut Builder| builder.fresh_all(state.iter().map(|atom| atom.ty()));
        let op = match &stmt.op {
            Op::Branch { condition, then, otherwise } => {
                let [then, otherwise] =
                    [then, otherwise].map(|arm| self.body(builder, arm, Vec::new(), state.clone()));
                Op::Branch { condition: *condition, then, otherwise }
            }
            Op::Loop { start, form, body } => {
                let mut form = form.clone();
                if let LoopForm::While(condition) = &mut form {
                    condition.params.extend(fresh_state(builder));
                }
                let extra = fresh_state(builder);
                let (own, index) = body.params.split_at(start.len());
                let body = self.body(builder, body, [own, &extra, index].concat(), atoms(&extra));
                Op::Loop { start: [&start[..], state].concat(), form, body }
            }
            _ => {
                return match stmt.results.first().and_then(|result| self.reads.get_index_of(result))
                {
                    Some(read) => self.read(builder, stmt, read, state),
                    None => builder.push(stmt.clone()),
                };
            }
        };
        let last = fresh_state(builder);
        *state = atoms(&last);
        let results = [&stmt.results[..], &last].concat();
        builder.push(Stmt { results, op, after: stmt.after.clone(), site: stmt.site.clone() });
    }

    fn body(
        &self,
        builder: &mut Builder,
        body: &Body,
        params: Vec<Var>,
        mut state: Vec<Atom>,
    ) -> Body {
        builder.begin();
        body.stmts.iter().for_each(|stmt| self.stmt(builder, stmt, &mut state));
        builder.end(params, [&body.results[..], &state].concat())
    }

    fn read(&self, builder: &mut Builder, stmt: &Stmt, read: usize, state: &mut [Atom]) {
        let cursor = state[read];
        state[read] = builder.add(cursor, Atom::i64(1));
        // The copies may round a sum differently and so take other paths; a spare slot keeps that in bounds.
        let mut slot = |counts: &[Atom]| vec![builder.binary(BinaryOp::Min, cursor, counts[read])];
        match self.kind {
            Kind::Count => builder.push(stmt.clone()),
            Kind::Log { counts } => {
                let (indices, log) = (slot(counts), &mut state[self.reads.len() + read]);
                builder.push(stmt.clone());
                *log = builder.value(Op::Update {
                    array: *log,
                    indices,
                    value: stmt.results[0].into(),
                });
            }
            Kind::Replay { counts, logs } => {
                let indices = slot(counts);
                let logged = builder.index(logs[read], &indices);
                let element = builder.value_after(stmt.op.clone(), &stmt.after);
                let function = builder.body([element.ty()], |_, _| vec![logged]);
                let backward = builder.body([element.ty()], |_, adjoint| adjoint.to_vec());
                builder.push(Stmt {
                    op: Op::Custom { function, at: vec![element], saved: 0, backward },
                    ..stmt.clone()
                });
            }
        }
    }
}
