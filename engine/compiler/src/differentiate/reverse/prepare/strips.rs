//! `#[stripmine(k)]`: a loop of n steps becomes k nested loops of about ᵏ√n. The outer ones keep only
//! their state, and the backward part runs each of their iterations again.

use super::normalise::Normaliser;
use crate::differentiate::reverse::has_no_effect;
use crate::differentiate::types;
use crate::ir::{Atom, BinaryOp, Body, LoopForm, Op, Prim, UnaryOp};

/// With this many, strips of 16 cover every count.
const MOST_LEVELS: u8 = 16;

/// Some consecutive iterations.
#[derive(Clone, Copy)]
struct Strip {
    first: Atom,
    length: Atom,
}

impl Normaliser<'_> {
    pub fn in_strips(&mut self, start: &[Atom], form: &LoopForm, body: &Body) -> Option<Vec<Atom>> {
        let (levels, condition) = match form {
            LoopForm::For(count) => (*self.strips.get(&count.as_var()?)?, None),
            LoopForm::While(condition) => {
                let levels = condition.stmts.iter().find_map(|stmt| match stmt.op {
                    Op::Stripmine { levels, .. } => Some(levels),
                    _ => None,
                });
                (levels?, Some(condition))
            }
        };
        if levels < 2
            || ![body].into_iter().chain(condition).all(|body| has_no_effect(self.pass, body))
        {
            return None;
        }
        let length = match form {
            LoopForm::For(count) => self.builder().binary(BinaryOp::Max, *count, Atom::i64(0)),
            LoopForm::While(condition) => self.count(start, condition, body),
        };
        let spans = self.spans(length, levels.min(MOST_LEVELS));
        Some(self.strip(Strip { first: Atom::i64(0), length }, &spans, start, body))
    }

    /// Runs a `while` loop, to learn how often it repeats.
    fn count(&mut self, start: &[Atom], condition: &Body, body: &Body) -> Atom {
        let (builder, width) = (self.builder(), start.len());
        let start = [start, &[Atom::i64(0)]].concat();
        let form = LoopForm::While(
            builder
                .body(types(&start), |builder, state| builder.inline(condition, &state[..width])),
        );
        let body = builder.body(types(&start), |builder, state| {
            let mut next = builder.inline(body, &state[..width]);
            next.push(builder.add(state[width], Atom::i64(1)));
            next
        });
        builder.emit(Op::Loop { start, form, body })[width]
    }

    /// How many iterations one step of each outer loop covers, from the innermost of them outward.
    fn spans(&mut self, length: Atom, levels: u8) -> Vec<Atom> {
        let builder = self.builder();
        let length = builder.convert(Prim::F64, length);
        let root =
            builder.binary(BinaryOp::Pow, length, Atom::number(Prim::F64, 1.0 / f64::from(levels)));
        let root = builder.unary(UnaryOp::Ceil, root);
        let root = builder.convert(Prim::I64, root);
        let root = builder.binary(BinaryOp::Max, root, Atom::i64(1));
        (1..levels)
            .map(|power| builder.binary(BinaryOp::Pow, root, Atom::i64(power.into())))
            .collect()
    }

    fn strip(&mut self, strip: Strip, spans: &[Atom], start: &[Atom], body: &Body) -> Vec<Atom> {
        let Some((&span, inner)) = spans.split_last() else {
            return self.repeat(strip.length, start, |this, state, offset| {
                let index = this.builder().add(strip.first, offset);
                this.apply(body, &[state, &[index]].concat()[..body.params.len()])
            });
        };
        let last = self.builder().sub(strip.length, Atom::i64(1));
        let last = self.builder().binary(BinaryOp::Div, last, span);
        let count = self.builder().add(last, Atom::i64(1));
        self.repeat(count, start, |this, state, index| {
            this.marks.checkpoints.extend(index.as_var());
            let builder = this.builder();
            let done = builder.mul(index, span);
            let left = builder.sub(strip.length, done);
            let part = Strip {
                first: builder.add(strip.first, done),
                length: builder.binary(BinaryOp::Min, left, span),
            };
            this.strip(part, inner, state, body)
        })
    }
}
