//! Lowers Apple by staged evaluation: functions, tuples and ranks are worked out here, and the IR
//! is left with scalars and arrays.

mod choice;
mod control;
mod eval;
mod fold;
mod lift;
mod make;
mod marks;
mod notation;
mod observe;
mod outline;
mod random;
mod scalar;
mod scope;
mod sink;
mod structure;
mod template;
#[cfg(test)]
mod tests;
mod thunk;
mod value;

use analysis::apple::hir::{Expr, ExprId, Hir, ShapeTerm, TypeExpr};
use analysis::apple::ty::Printer;
use analysis::apple::{Evaluation, Given, Observation, Supplies, Types};
use analysis::data::Wanted;
use analysis::{Db, Diagnostic, OpenNumbers, Span};
use compiler::ir::{self, Atom, Builder, Prim, Site, Var};
use eval::{Env, Frame};
use indexmap::IndexSet;
use la_arena::Arena;
pub use notation::AppleNotation;
use outline::Outlines;
use random::Stream;
use rustc_hash::{FxHashMap, FxHashSet};
use scope::{Entry, Scopes};
pub use template::templates;
use thunk::{Lazy, Thunk};
use value::{Data, Leaf, Value};

use crate::request::{
    self, Argument, Error, Layout, Lowered, LoweredInput, Measurable, Mention, Part, Probe,
    ProbeKind, Request, Subject, site_at,
};

type Result<T> = std::result::Result<T, Error>;

pub fn lower(db: &dyn Db, request: &Request, numbers: OpenNumbers) -> Result<Lowered> {
    let supplies = supplies(request.arguments.iter().map(Some), &request.mentions);
    let supplies = Supplies { kept: typed(&request.kept), ..supplies };
    let evaluation = checked(db, request.subject, &supplies, numbers);
    if !evaluation.errors.is_empty() {
        return Err(Error::Program(evaluation.errors));
    }
    let marker = request.marking.map(|marking| marks::Marker::new(db, &evaluation.hir, marking));
    Lowerer { marker, ..Lowerer::new(&evaluation, request.seed) }.request(db, &evaluation, request)
}

pub fn wanted(
    db: &dyn Db,
    subject: Subject,
    given: &[Option<Argument>],
    mentions: &[Span],
) -> Vec<Wanted> {
    let mentions = mentions.iter().map(|&span| (span, TypeExpr::Open)).collect();
    let supplies = Supplies { mentions, ..supplies(given.iter().map(Option::as_ref), &[]) };
    checked(db, subject, &supplies, OpenNumbers::Integers).wanted()
}

fn checked(db: &dyn Db, subject: Subject, supplies: &Supplies, numbers: OpenNumbers) -> Evaluation {
    match subject.focus() {
        Some(focus) => Evaluation::of_selection(db, focus, supplies, numbers),
        None => Evaluation::of_expression(db, subject.file(), subject.scope(), supplies, numbers),
    }
}

struct Lowerer<'a> {
    hir: &'a Hir,
    types: &'a Types,
    b: Builder,
    scopes: Scopes,
    frames: Arena<Frame>,
    thunks: Arena<Thunk>,
    outlines: Outlines,
    context: Context,
    /// The expression to blame for a failure.
    current: ExprId,
    /// The loop indices that a random number depends on.
    drawn_from: FxHashSet<Var>,
    wanted: FxHashMap<ExprId, Probe>,
    /// The data that comes from outside, by the expression that stands for it.
    given: FxHashMap<ExprId, Data>,
    /// By key.
    probes: IndexSet<(Probe, Layout)>,
    marker: Option<marks::Marker>,
    measurable: Vec<Measurable>,
}

/// What an expression's evaluation depends on, other than names. A thunk keeps it.
#[derive(Clone)]
struct Context {
    caller: Site,
    stream: Stream,
    /// Only for marks.
    calls: Option<std::rc::Rc<marks::Call>>,
}

impl<'a> Lowerer<'a> {
    fn new(evaluation: &'a Evaluation, seed: u64) -> Self {
        let Evaluation { hir, types, subject, .. } = evaluation;
        Self {
            hir,
            types,
            b: Builder::default(),
            scopes: Scopes::default(),
            frames: Arena::new(),
            thunks: Arena::new(),
            outlines: Outlines::new(hir.nodes.len()),
            context: Context { caller: Site::default(), stream: Stream::new(seed), calls: None },
            current: *subject,
            drawn_from: FxHashSet::default(),
            wanted: observe::wanted(evaluation),
            given: FxHashMap::default(),
            probes: IndexSet::new(),
            marker: None,
            measurable: Vec::new(),
        }
    }

    fn request(
        mut self,
        db: &dyn Db,
        evaluation: &Evaluation,
        request: &Request,
    ) -> Result<Lowered> {
        self.open(Entry::Uncertain);
        for (&expr, data) in evaluation.data.iter().zip(request.data()) {
            let value = self.accepted(expr, &data)?;
            self.given.insert(expr, value);
        }
        let env = self.frames.alloc(Frame::default());
        for &binding in &evaluation.outer {
            self.define(binding, env);
        }
        let values = evaluation.arguments.iter().map(|&expr| self.eval(expr, env));
        let values = values.collect::<Result<Vec<_>>>()?;

        let (mut inputs, mut params) = (Vec::new(), Vec::new());
        self.open(Entry::Uncertain);
        let env = self.frame_in(env);
        let mut args: Vec<Lazy> =
            values.into_iter().map(|value| self.input(value, &mut inputs, &mut params)).collect();
        if let Observation::Bindings { parameters, .. } = &evaluation.observation {
            for ((name, span), arg) in parameters.iter().zip(&mut args) {
                let probe = Probe { span: *span, kind: ProbeKind::Parameter, name: name.clone() };
                let value = self.force(*arg)?;
                let value = self.probe(probe, value);
                *arg = self.ready(value);
            }
        }
        let (enclosing, applied) = args.split_at(evaluation.params.len());
        self.frames[env]
            .slots
            .extend(evaluation.params.iter().copied().zip(enclosing.iter().copied()));
        for &binding in &evaluation.inner {
            self.define(binding, env);
        }
        let subject = self.eval(evaluation.subject, env)?;

        let (result, atoms) = match self.apply(subject, applied)? {
            _ if let Observation::Part { expr, .. } = evaluation.observation => {
                // Known even if nothing reaches it.
                self.probes.insert((self.wanted[&expr].clone(), Layout::Tuple(Vec::new())));
                (Layout::Tuple(Vec::new()), vec![Atom::bool(false)])
            }
            Value::Data(data) => (data.layout.clone(), data.atoms()),
            _ => {
                let ty = Printer::new(&self.types.table)
                    .qualified(&self.types.of_expr(evaluation.result));
                (
                    Layout::Function { text: format!("{} : {ty}", evaluation.text(db)), ty },
                    Vec::new(),
                )
            }
        };
        let mut function = self.end_body(params, atoms)?;
        self.sink(&mut function);
        let probes = self.probes.into_iter().collect();
        let marks = self.marker.map(|marker| marker.marks).unwrap_or_default();
        Ok(Lowered {
            builder: self.b,
            inputs,
            function,
            result,
            probes,
            marks,
            measurable: self.measurable,
            has_doubtful_fold: false,
        })
    }

    fn accepted(&mut self, expr: ExprId, data: &request::Data) -> Result<Data> {
        let unsigned = data.leaves.iter().filter(|leaf| leaf.ty().prim() == Prim::U64);
        if let Some(found) = unsigned.flat_map(ir::Value::scalars).find(|it| it.to_i64() < 0) {
            let message =
                format!("Apple's integers end at {}, but this input holds {found}", i64::MAX);
            return Err(Diagnostic::error("bad-input", self.hir.span(expr), message).into());
        }
        let leaves = data.leaves.iter().map(|leaf| self.data_input(leaf.ty())).collect();
        Ok(Data { layout: widened_layout(&data.layout), leaves })
    }

    /// A parameter of the program, widened as it's read.
    fn data_input(&mut self, ty: ir::Type) -> Leaf {
        let (input, prim) = (self.b.input(ty), widened(ty.prim()));
        let shape = self.b.shape(input);
        let atom = match ty.prim() == prim {
            true => input,
            false => self.b.tabulate(&shape, &mut |b, index| {
                let element = if index.is_empty() { input } else { b.index(input, index) };
                b.convert(prim, element)
            }),
        };
        Leaf { atom, shape }
    }

    /// Makes an argument a parameter of the request's function, unless it holds a function itself.
    fn input(
        &mut self,
        value: Value,
        inputs: &mut Vec<LoweredInput>,
        params: &mut Vec<Var>,
    ) -> Lazy {
        let Value::Data(data) = value else {
            let layout = Layout::Function { ty: "function".into(), text: "function".into() };
            inputs.push(LoweredInput { layout, atoms: Vec::new() });
            return self.ready(value);
        };
        inputs.push(LoweredInput { layout: data.layout.clone(), atoms: data.atoms() });
        let param = self.parameter_like(&data, params);
        self.ready(param.into())
    }

    /// Gives the statements that follow this expression's place.
    fn blame(&mut self, expr: ExprId) {
        self.current = expr;
        self.b.site = site_at(self.hir.span(expr), &self.context.caller);
    }

    /// For a program that has a type but can't be run.
    fn refusal(&self, message: impl Into<String>) -> Error {
        Diagnostic::error("cannot-evaluate", self.hir.span(self.current), message).into()
    }

    /// For a value that the checker should have ruled out.
    fn ill_typed(&self) -> Error {
        let expr: &Expr = self.hir.expr(self.current);
        Error::Internal(format!("an operand of {expr:?} doesn't have the type that was inferred"))
    }
}

/// An argument that is missing may have any type.
fn supplies<'a>(
    arguments: impl Iterator<Item = Option<&'a Argument>>,
    mentions: &[Mention],
) -> Supplies {
    let given = |argument: Option<&Argument>| match (argument, argument.and_then(Argument::data)) {
        (Some(Argument::Source(file)), _) => Given::Source(*file),
        (_, data) => Given::Data(data.map_or(TypeExpr::Open, |data| written_type(data.part()))),
    };
    let arguments = arguments.map(given).collect();
    Supplies { arguments, mentions: typed(mentions), kept: Vec::new() }
}

fn typed(mentions: &[Mention]) -> Vec<(Span, TypeExpr)> {
    mentions.iter().map(|it| (it.span, written_type(it.data.part()))).collect()
}

fn written_type(part: Part<'_>) -> TypeExpr {
    match part.layout {
        Layout::Array(_) => {
            let axis = ShapeTerm::Axis { constant: part.shape()[0] as u64, names: Vec::new() };
            TypeExpr::Array(vec![axis], Box::new(written_type(part.item(0))))
        }
        Layout::Scalar(Prim::Bool) => TypeExpr::Bool,
        Layout::Scalar(prim) if prim.is_float() => TypeExpr::Float,
        Layout::Scalar(_) => TypeExpr::Int,
        _ => TypeExpr::Tuple(part.fields().into_iter().map(written_type).collect()),
    }
}

fn widened_layout(layout: &Layout) -> Layout {
    match layout {
        Layout::Scalar(prim) => Layout::Scalar(widened(*prim)),
        Layout::Array(element) => widened_layout(element).array(1),
        Layout::Tuple(fields) => Layout::Tuple(fields.iter().map(widened_layout).collect()),
        Layout::Record(fields) => {
            Layout::Tuple(fields.iter().map(|it| widened_layout(&it.1)).collect())
        }
        _ => layout.clone(),
    }
}

/// Apple has one type of each kind.
fn widened(prim: Prim) -> Prim {
    match prim {
        Prim::Bool => Prim::Bool,
        _ if prim.is_float() => Prim::F64,
        _ => Prim::I64,
    }
}
