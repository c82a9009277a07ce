//! Finds the operations that make a number that isn't finite out of numbers that are, or a NaN out
//! of infinities.
//!
//! Each float operation, and each of its slopes, is followed by a probe that fires if it did so.
//! That is often harmless, as in `1 / (1 + exp 1000)`. So a second program carries a taint from some
//! probes, as forward mode carries a tangent, through values for as long as they aren't finite.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::{Pass, copy, emit_as, forward, slopes, sum_over_inner_axis, with_stack};
use crate::ir::{
    Atom, BinaryOp, Body, Builder, Failure, Op, Prim, Program, Scalar, Site, Stmt, Type, UnaryOp,
};

/// A program without derivatives, whose suspects are watched.
pub struct Watched {
    pub program: Program,
    suspects: Suspects,
}

/// By key.
#[derive(Default)]
pub(super) struct Suspects(Vec<Suspect>);

/// Some of the times that suspects gave a number that isn't finite.
#[derive(Clone)]
pub struct Accused {
    pub keys: FxHashSet<u32>,
    /// Those whose operands have one of these hashes.
    pub hashes: RangeInclusive<u64>,
}

/// Its probe shows a hash of the operands, the operands, and last the result. A slope's last operand
/// is its seed.
#[derive(Clone, Debug)]
pub struct Suspect {
    pub site: Site,
    pub operation: &'static str,
    pub direction: Direction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Value,
    Tangent,
    Adjoint,
}

impl Watched {
    /// Takes a program as it was lowered, so that its operations are the source's, and without probes.
    pub fn new(mut program: Program) -> Result<Watched, Failure> {
        let mut suspects = Suspects::default();
        let mut functions = std::mem::take(&mut program.functions);
        let main = program.main;
        let mut builder = Builder::extending(program);
        for function in &mut functions {
            with_stack(|| suspects.watch_values(&mut builder, &mut function.body));
        }
        let program = Program { functions, ..builder.finish(main) };
        let (program, suspects) = Pass::run(program, Some(suspects))?;
        Ok(Watched { program, suspects: suspects.expect("the pass gives them back") })
    }

    pub fn suspect(&self, key: u32) -> &Suspect {
        &self.suspects.0[key as usize]
    }

    /// A program that gives the same results, and then the taint of each that holds floats: not zero
    /// where one of the accused is to blame.
    pub fn tracing(&self, accused: Accused) -> Program {
        with_stack(|| {
            let mut pass = Pass::new(self.program.clone(), None);
            let body = forward::tainted(
                &mut pass,
                &self.program.function(self.program.main).body,
                accused,
            );
            let main = pass.builder.declare("main");
            pass.define(main, &body);
            pass.builder.finish(main)
        })
    }
}

impl Suspects {
    fn watch_values(&mut self, builder: &mut Builder, body: &mut Body) {
        builder.begin();
        for mut stmt in std::mem::take(&mut body.stmts) {
            if let Op::Contract { left, right } = stmt.op {
                builder.site = stmt.site.clone();
                let mut loops = builder.body([], |builder, _| {
                    vec![sum_over_inner_axis(builder, &stmt, &|builder, [row, column]| {
                        let (a, b) = (builder.index(left, &row), builder.index(right, &column));
                        builder.mul(a, b)
                    })]
                });
                self.watch_values(builder, &mut loops);
                loops.stmts.into_iter().for_each(|stmt| builder.push(stmt));
                builder.push(copy(&stmt, stmt.results[0], loops.results[0]));
                continue;
            }
            stmt.op.bodies_mut().for_each(|nested| self.watch_values(builder, nested));
            let (Some(operation), &[result]) = (operation_name(&stmt.op), &stmt.results[..]) else {
                builder.push(stmt);
                continue;
            };
            builder.site = stmt.site.clone();
            let shown = operands(&stmt.op);
            let value = builder.value_after(stmt.op, &stmt.after);
            let suspect = Suspect { site: stmt.site, operation, direction: Direction::Value };
            let watched = self.watch(builder, suspect, shown, value);
            emit_as(builder, vec![result], Op::Copy(watched));
        }
        body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
    }

    /// The same value, after a probe if it [goes wrong](goes_wrong).
    fn watch(
        &mut self,
        builder: &mut Builder,
        suspect: Suspect,
        shown: Vec<Atom>,
        value: Atom,
    ) -> Atom {
        if !value.ty().prim().is_float() {
            return value;
        }
        let key = self.0.len() as u32;
        self.0.push(suspect);
        let condition = goes_wrong(builder, &shown, value);
        let then = builder.body([], |builder, _| {
            let hash = hash(builder, &shown);
            builder.emit(Op::Probe { key, values: [vec![hash], shown, vec![value]].concat() });
            vec![value]
        });
        let otherwise = Body { results: vec![value], ..Body::default() };
        builder.value(Op::Branch { condition, then, otherwise })
    }
}

/// Whether a result isn't finite though its operands are, or is the first NaN. A constant has no
/// operation of its own, so those that use it are suspects too.
pub(crate) fn goes_wrong(builder: &mut Builder, shown: &[Atom], value: Atom) -> Atom {
    let is_float = |atom: &&Atom| atom.as_var().is_some() && atom.ty().prim().is_float();
    let inputs = shown.iter().filter(is_float);
    let mut conditions: Vec<Atom> = inputs.map(|&atom| is_finite(builder, atom)).collect();
    let is_sound = is_finite(builder, value);
    conditions.push(builder.unary(UnaryOp::Not, is_sound));
    let leaves_range = builder.all(conditions);
    let mut conditions: Vec<Atom> =
        shown.iter().map(|&atom| builder.binary(BinaryOp::Eq, atom, atom)).collect();
    conditions.push(builder.binary(BinaryOp::Ne, value, value));
    let makes_nan = builder.all(conditions);
    builder.binary(BinaryOp::Or, leaves_range, makes_nan)
}

impl Pass {
    /// `seed` times the slope of a scalar statement in one of its sloped operands.
    pub(super) fn scaled(
        &mut self,
        stmt: &Stmt,
        operand: usize,
        seed: Atom,
        direction: Direction,
    ) -> Atom {
        let result = stmt.results[0].into();
        let share = slopes::scaled(&mut self.builder, &stmt.op, operand, result, seed);
        match (&mut self.suspects, operation_name(&stmt.op)) {
            (Some(suspects), Some(operation)) if share != seed => {
                let suspect = Suspect { site: stmt.site.clone(), operation, direction };
                let shown = [operands(&stmt.op), vec![seed]].concat();
                suspects.watch(&mut self.builder, suspect, shown, share)
            }
            _ => share,
        }
    }
}

/// The taint of an arm's first result, if the arm is there to fire the probe of one of the accused.
pub(super) fn source(builder: &mut Builder, arm: &Body, accused: &Accused) -> Option<Atom> {
    let hash = arm.stmts.iter().find_map(|stmt| match &stmt.op {
        Op::Probe { key, values } if accused.keys.contains(key) => Some(values[0]),
        _ => None,
    })?;
    let [low, high] = [accused.hashes.start(), accused.hashes.end()].map(|&bits| word(bits));
    let bounds = [(low, hash), (hash, high)].map(|(a, b)| builder.binary(BinaryOp::Le, a, b));
    let is_accused = builder.all(bounds);
    Some(builder.convert(arm.results[0].ty().prim(), is_accused))
}

/// Tells apart the times that one probe fires, in a way that a later run can repeat.
fn hash(builder: &mut Builder, numbers: &[Atom]) -> Atom {
    numbers.iter().fold(word(0), |hash, &number| {
        let number = builder.convert(Prim::F64, number);
        let bits = builder.value(Op::Bitcast(Prim::U64, number));
        let spread = builder.mul(hash, word(0x9e37_79b9_7f4a_7c15));
        // A round number's bits are all near the top, where a product doesn't mix them.
        let high = builder.binary(BinaryOp::Shr, spread, word(32));
        let mixed = builder.binary(BinaryOp::Xor, spread, high);
        builder.binary(BinaryOp::Xor, mixed, bits)
    })
}

fn word(bits: u64) -> Atom {
    Scalar::from_bits(Prim::U64, bits).into()
}

/// A value that is finite is clean, whatever it was made of.
pub(super) fn unless_finite(builder: &mut Builder, value: Atom, taint: Atom) -> Atom {
    let is_clean = is_finite(builder, value);
    builder.select(is_clean, Scalar::zero(taint.ty().prim()).into(), taint)
}

pub(crate) fn is_finite(builder: &mut Builder, value: Atom) -> Atom {
    let size = builder.unary(UnaryOp::Abs, value);
    builder.binary(BinaryOp::Lt, size, Scalar::highest(value.ty().prim()).into())
}

fn operands(op: &Op) -> Vec<Atom> {
    let mut operands = Vec::new();
    op.for_each_operand(|&operand| operands.push(operand));
    operands
}

/// For an operation that computes a float, and doesn't merely choose one.
pub fn operation_name(op: &Op) -> Option<&'static str> {
    let name = match *op {
        Op::Binary(BinaryOp::Min | BinaryOp::Max, ..) => return None,
        Op::Binary(BinaryOp::Add, ..) => "+",
        Op::Binary(BinaryOp::Sub, ..) | Op::Unary(UnaryOp::Neg, _) => "-",
        Op::Binary(BinaryOp::Mul, ..) => "*",
        Op::Binary(BinaryOp::Div, ..) => "/",
        Op::Binary(op, ..) => op.name(),
        Op::Unary(op, _) => op.name(),
        Op::Fma(..) => "fma",
        Op::Convert(prim, _) => prim.name(),
        _ => return None,
    };
    matches!(op.result_types()?[..], [Type::Scalar(prim)] if prim.is_float()).then_some(name)
}
