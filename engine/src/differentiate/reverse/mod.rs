//! Reverse mode. A body's adjoint runs the body again and then walks it backward; the rewriter
//! drops whatever of the second run the backward part doesn't read.

mod adjoints;
mod arrays;
mod loops;
mod nested;
mod reads;
mod sequential;

use adjoints::Adjoints;

use super::activity::{Activity, Mode};
use super::{Pass, bind, slopes};
use crate::ir::{Atom, Body, Builder, Op, Stmt, Var};

pub fn vjp(pass: &mut Pass, function: &Body, at: &[Atom], seeds: &[Atom]) -> Vec<Atom> {
    let function = prepared(&mut pass.builder, function);
    bind(&mut pass.builder, &function.params, at);
    let activity = Activity::new(Mode::Reverse, &function, &function.params);
    let mut reverse = Reverse { pass, activity: &activity, adjoints: Adjoints::default() };
    reverse.body(&function, &seeds.iter().copied().map(Some).collect::<Vec<_>>());
    let adjoints = function.params.iter().map(|&param| reverse.take_or_zero(param));
    function.results.iter().copied().chain(adjoints).collect()
}

fn prepared(builder: &mut Builder, body: &Body) -> Body {
    let body = sequential::simplify(builder, body.clone());
    reads::log_reads(builder, body)
}

/// The walk over one body.
struct Reverse<'a> {
    pass: &'a mut Pass,
    activity: &'a Activity,
    adjoints: Adjoints,
}

impl Reverse<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.pass.builder
    }

    /// Emits a body whose parameters are bound already, and then its backward part.
    fn body(&mut self, body: &Body, seeds: &[Option<Atom>]) {
        let site = self.builder().site.clone();
        for stmt in &body.stmts {
            self.builder().push(stmt.clone());
            self.adjoints.note(stmt);
        }
        self.add_all(&body.results, seeds);
        body.stmts.iter().rev().for_each(|stmt| self.stmt(stmt));
        self.builder().site = site;
    }

    fn stmt(&mut self, stmt: &Stmt) {
        self.builder().site = stmt.site.clone();
        if stmt.results.iter().any(|&result| self.adjoints.is_view(result)) {
            return;
        }
        match &stmt.op {
            Op::Open(_) | Op::Close(_) | Op::Accumulate { .. } => self.accumulation(stmt),
            op if op.bodies().next().is_some() || matches!(op, Op::Call { .. }) => {
                self.compound(stmt)
            }
            _ => {
                if let Some(seed) = self.take(stmt.results[0]) {
                    self.simple(stmt, seed);
                }
            }
        }
    }

    fn simple(&mut self, stmt: &Stmt, seed: Atom) {
        let result = stmt.results[0];
        match stmt.op {
            Op::Copy(source) | Op::Opaque(source) => self.add(source, seed, &[]),
            Op::Convert(_, source) => {
                let seed = self.builder().convert(source.ty().prim(), seed);
                self.add(source, seed, &[]);
            }
            Op::Bitcast(_, source) => {
                let seed = self.builder().value(Op::Bitcast(source.ty().prim(), seed));
                self.add(source, seed, &[]);
            }
            Op::Select(condition, then, otherwise) => {
                let zero = self.builder().zeros_like(seed);
                for (operand, [a, b]) in [(then, [seed, zero]), (otherwise, [zero, seed])] {
                    let share = self.builder().select(condition, a, b);
                    self.add(operand, share, &[]);
                }
            }
            Op::Unary(..) | Op::Binary(..) | Op::Fma(..) => self.scalar(&stmt.op, result, seed),
            _ => self.array(stmt, seed),
        }
    }

    fn scalar(&mut self, op: &Op, result: Var, seed: Atom) {
        for (position, operand) in slopes::sloped_operands(op).into_iter().enumerate() {
            if self.activity.has(operand) {
                let share = slopes::scaled(self.builder(), op, position, result.into(), seed);
                self.add(operand, share, &[]);
            }
        }
    }
}
