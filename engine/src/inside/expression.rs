//! A user's expression over the variables at a mark: a condition, or a debugger's watch.
//!
//! It's lowered by itself, as a function of the variables that it mentions, and the replay puts that
//! in at the mark. So no language has to check an expression in the middle of a run.

use std::sync::Arc;

use analysis::focus::{Focus, Reach};
use analysis::{Diagnostic, File, OpenNumbers};
use compiler::ir::{Array, Atom, BinaryOp, Builder, FailureKind, Prim, Program, Scalar, Value};
use compiler::replay::{Direction, Expression, Found, Step, Watch};
use itertools::Itertools;

use super::{Result, Run};
use crate::languages::{abstraction, lower};
use crate::request::{
    Argument, Data, Frame, Layout, MarkKind, Request, Subject, Variable, mentions,
};

/// A larger array is never made only to tell the checker its shape.
const MOST_ELEMENTS: usize = 1 << 31;
const RESHAPED: &str = "this expression was checked for the shapes that its arrays had at the \
                        first visit, and here they have others";

impl Run<'_> {
    pub(super) fn condition(&mut self, key: u32, text: &str) -> Result<Expression> {
        let (expression, layout) = self.expression(key, 0, text, None)?;
        if layout != Layout::Scalar(Prim::Bool) {
            let source = self.scratch(text);
            let span = Subject::Expression { source, scope: None }.span(self.db);
            let message = "a condition must be true or false";
            return Err(Diagnostic::error("cannot-evaluate", span, message).into());
        }
        Ok(expression)
    }

    /// It sees the variables of one of a mark's frames, and then those of its callers. `at` is the
    /// visit that it's for, if there is only one.
    pub(super) fn expression(
        &mut self,
        key: u32,
        frame: usize,
        text: &str,
        at: Option<&[Step]>,
    ) -> Result<(Expression, Layout)> {
        let mark = self.mark(key).ok_or_else(|| self.refusal("no variables are known here"))?;
        let it = if let MarkKind::Visit { value, .. } = &mark.kind { Some(value) } else { None };
        let frames = mark.frames.get(frame..).unwrap_or_default();
        let variables = frames.iter().flat_map(|frame| &frame.variables).chain(it);
        let variables = variables.filter(|it| mentions(text, &it.name)).unique_by(|it| &it.name);
        let variables = variables.cloned().collect_vec();
        let named = frames.first().filter(|frame| !frame.name.is_empty()).cloned();
        let scope = named.as_ref();
        let operands = variables.iter().flat_map(|it| it.leaves.clone()).collect_vec();

        // Code that is the same for two sets of sizes, all different, holds for any.
        let [one, other] = [1, 2].map(|least| {
            let shapes = distinct_shapes(&variables, least);
            self.lowered(text, scope, &variables, shapes)
        });
        let (program, layout) = match (one, other) {
            (Ok(one), Ok(other)) if one == other => one,
            (one, _) => match self.shapes_at(key, at, &operands)? {
                None => one?,
                Some(shapes) => {
                    let (program, layout) =
                        self.lowered(text, scope, &variables, shapes.clone())?;
                    (only_for(program, &shapes), layout)
                }
            },
        };
        Ok((Expression { program: Arc::new(program), operands }, layout))
    }

    /// Those of some of a mark's values, at a visit or else the first. Nothing if none is an array.
    fn shapes_at(
        &mut self,
        key: u32,
        at: Option<&[Step]>,
        operands: &[usize],
    ) -> Result<Option<Vec<Vec<usize>>>> {
        let watch = Watch { probes: [(key, None)].into(), ..Watch::default() };
        self.replaying(|replay| {
            let path = match at {
                Some(at) => at.to_vec(),
                None if operands.is_empty() => return Ok(None),
                None => match replay.find(&watch, &[], Direction::Forward, 0)? {
                    Found::At(path) => path,
                    Found::Only(_) => return Ok(None),
                },
            };
            let shown = replay.shown(&path);
            replay.shapes(&path, &operands.iter().map(|&at| shown[at]).collect_vec()).map(Some)
        })
    }

    fn lowered(
        &self,
        text: &str,
        scope: Option<&Frame>,
        variables: &[Variable],
        shapes: Vec<Vec<usize>>,
    ) -> Result<(Program, Layout)> {
        if shapes.iter().any(|shape| compiler::ir::element_count(shape) > MOST_ELEMENTS) {
            return Err(self.refusal("an array here is too large for an expression to use"));
        }
        let mut shapes = shapes.into_iter();
        let argument = |variable: &Variable| {
            let mut leaves = Vec::new();
            for_each_leaf(&variable.layout, &mut Vec::new(), &mut || 0, &mut |prim, _| {
                leaves.push(match shapes.next().unwrap_or_default() {
                    shape if shape.is_empty() => Value::Scalar(Scalar::zero(prim)),
                    shape => Value::Array(Array::zeros(prim, shape)),
                });
            });
            Argument::from(Data { layout: variable.layout.clone(), leaves })
        };
        let names = variables.iter().map(|it| it.name.as_str()).collect_vec();
        let source = self.scratch(&abstraction(self.whole.file.language(self.db), &names, text));
        let arguments = variables.iter().map(argument).collect();
        let request = Request::of(self.subject(source, scope));
        let request = Request {
            arguments,
            variables: names.into_iter().map(String::from).collect(),
            seed: self.seed,
            ..request
        };
        let (program, layout) = lower(self.db, &request, OpenNumbers::Integers)?.into_program();
        Ok((program.without_probes(), layout))
    }

    /// It sees the definitions of the frame's module and file, or else those that the run does.
    fn subject(&self, source: File, frame: Option<&Frame>) -> Subject {
        let support = analysis::support(source.language(self.db));
        match frame {
            Some(&Frame { at, instance: Some(instance), .. })
                if support.is_in_module(self.db, at) =>
            {
                Subject::Focus(Focus {
                    span: at,
                    reach: Reach::Alone,
                    instance,
                    typed: Some(source),
                })
            }
            _ => {
                Subject::Expression { source, scope: frame.map(|it| it.whole.file).or(self.scope) }
            }
        }
    }

    fn scratch(&self, text: &str) -> File {
        self.db.scratch_file("<expression>".as_ref(), self.whole.file.language(self.db), text)
    }
}

/// A shape for each leaf, in which no two arrays have the same length.
fn distinct_shapes(variables: &[Variable], least: usize) -> Vec<Vec<usize>> {
    let (mut lengths, mut shapes) = (least.., Vec::new());
    for variable in variables {
        let mut length = || lengths.next().unwrap_or(0);
        let mut add = |_, shape: &[usize]| shapes.push(shape.to_vec());
        for_each_leaf(&variable.layout, &mut Vec::new(), &mut length, &mut add);
    }
    shapes
}

/// Visits each leaf with its shape, where `length` gives that of each array in turn.
fn for_each_leaf(
    layout: &Layout,
    shape: &mut Vec<usize>,
    length: &mut dyn FnMut() -> usize,
    visit: &mut dyn FnMut(Prim, &[usize]),
) {
    let parts: Vec<&Layout> = match layout {
        Layout::Scalar(prim) => return visit(*prim, shape),
        Layout::Tuple(fields) if fields.is_empty() => return visit(Prim::Bool, shape),
        Layout::Function { .. } => return,
        Layout::Array(element) => {
            shape.push(length());
            for_each_leaf(element, shape, length, visit);
            shape.pop();
            return;
        }
        Layout::Tuple(fields) => fields.iter().collect(),
        Layout::Record(fields) => fields.iter().map(|(_, field)| field).collect(),
        Layout::Sum(constructors) => {
            visit(Prim::U8, shape);
            constructors.iter().flat_map(|(_, payload)| payload).collect()
        }
    };
    parts.into_iter().for_each(|part| for_each_leaf(part, shape, length, visit));
}

/// The same program, which fails unless its arguments have these shapes.
fn only_for(program: Program, shapes: &[Vec<usize>]) -> Program {
    let (main, inner) = (program.main, program.function(program.main).body.clone());
    let mut b = Builder::extending(program);
    let body = b.body(inner.params.iter().map(|param| param.ty), |b, params| {
        let mut conditions = Vec::new();
        for (&param, shape) in params.iter().zip(shapes) {
            for (extent, &wanted) in b.shape(param).into_iter().zip(shape) {
                conditions.push(b.binary(BinaryOp::Eq, extent, Atom::i64(wanted as i64)));
            }
        }
        let fits = b.all(conditions);
        let proof = [b.check(FailureKind::SizeMismatch, fits, RESHAPED, &[])];
        let args = params.iter().map(|&param| b.guarded(param, &proof)).collect_vec();
        b.inline(&inner, &args).into_iter().map(|it| b.guarded(it, &proof)).collect()
    });
    b.define(main, body);
    b.finish(main)
}
