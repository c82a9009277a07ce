//! From a request to a run of the machine: its inputs, its probes, and what it depends on.

use std::hash::{DefaultHasher, Hash, Hasher};

use analysis::focus::Focus;
use analysis::heh::hir::{Binder, BindingId, Expr, Hir};
use analysis::heh::{Evaluation, Given, Observation, Ordinal, Sample, Watched};
use analysis::{Db, Diagnostic, Span};
use compiler::ir::{self, Prim, Scalar};
use indexmap::IndexSet;
use itertools::Itertools;

use super::Compiling;
use super::machine::Machine;
use super::outcome::{self, Run};
use super::value::{Dense, Value};
use crate::request::{
    Argument, Data, Engine, Error, Evaluator, GENERATED_LENGTH, Outcome, Probe, ProbeKind,
    ProbeSink, Request, Subject,
};

/// Set to `off`, it leaves all work to the lazy evaluator.
const JIT_SWITCH: &str = "SKALD_HEH_JIT";

pub struct Heh(pub Compiling);

impl Evaluator for Heh {
    fn evaluate(
        &self,
        engine: &mut Engine,
        db: &dyn Db,
        request: &Request,
        sink: &mut dyn ProbeSink,
    ) -> Result<Outcome, Error> {
        let whole = request.subject.span(db);
        let evaluation = assembled(db, request)?;
        let data =
            request.data().map(|data| imported(&data, whole)).collect::<Result<Vec<_>, _>>()?;
        let watched = evaluation.watched();
        let probes =
            watched.iter().map(|&it| sink.enlist(db, &probe(&evaluation, it))).collect_vec();
        let is_off = std::env::var_os(JIT_SWITCH).is_some_and(|value| value == "off");
        let compiling = if is_off { Compiling::Never } else { self.0 };
        let mut run = Run { machine: Machine::new(evaluation, &watched, compiling), whole };
        // An editor can scroll through what is too large to print.
        let may_stay_lazy = request.subject.focus().is_some();
        run.machine.jit.cache = std::mem::take(&mut engine.kernels);
        let result = run.result(db, data, may_stay_lazy);
        engine.kernels = std::mem::take(&mut run.machine.jit.cache);
        for (probe, seen) in probes.into_iter().zip(run.machine.seen.clone()) {
            let mut first = seen.first.iter();
            for _ in 0..seen.count {
                if let (true, Some(value)) = (sink.wants(probe), first.next()) {
                    sink.see(probe, run.glimpse(db, value));
                }
            }
        }
        Ok(outcome::of(run, result?))
    }

    fn fingerprint(&self, db: &dyn Db, request: &Request) -> u64 {
        let mut hasher = DefaultHasher::new();
        match assembled(db, request).as_ref().map_err(Error::diagnostics) {
            Ok(evaluation) => hash_code(evaluation, &mut hasher),
            Err(Ok(errors)) => errors.iter().for_each(|it| it.message.hash(&mut hasher)),
            Err(Err(reason)) => reason.hash(&mut hasher),
        }
        hasher.finish()
    }

    fn generate(
        &self,
        db: &dyn Db,
        focus: Focus,
        given: &[Option<Argument>],
        seed: u64,
    ) -> Vec<Option<Argument>> {
        let made = |Sample { name, shape, is_boolean }| {
            let prim = if is_boolean { Prim::Bool } else { Prim::I64 };
            let shape = shape.into_iter().map(|it| it.unwrap_or(GENERATED_LENGTH)).collect();
            let zeros = ir::Value::from_scalars(prim, shape, std::iter::repeat(Scalar::zero(prim)));
            Data::from(zeros).drawn(seed, &name).into()
        };
        let samples = analysis::heh::samples(db, focus);
        given
            .iter()
            .zip(samples)
            .map(|(given, sample)| given.clone().or_else(|| sample.map(made)))
            .collect()
    }
}

pub(super) fn assembled(db: &dyn Db, request: &Request) -> Result<Evaluation, Error> {
    let given = request.arguments.iter().map(|argument| match argument {
        Argument::Source(file) => Given::Source(*file),
        _ => Given::Data,
    });
    let given = given.collect_vec();
    let [kept, mentions] =
        [&request.kept, &request.mentions].map(|all| all.iter().map(|it| it.span).collect_vec());
    let evaluation = match (request.subject, request.subject.focus()) {
        (_, Some(focus)) => Evaluation::of_selection(db, focus, &given, &mentions),
        (subject, None) => Evaluation::of_expression(
            db,
            subject.file(),
            Subject::scope(subject),
            &given,
            (&kept, &mentions),
        ),
    };
    evaluation.map_err(Error::Program)
}

fn imported(data: &Data, whole: Span) -> Result<Value, Error> {
    let refuse = |found: String| {
        let message = format!(
            "Heh's inputs are booleans and whole numbers from 0 to {}, but this one holds {found}",
            Ordinal::MAX_COEFFICIENT
        );
        Error::from(Diagnostic::error("bad-input", whole, message))
    };
    let value = data.part().as_value().ok_or_else(|| refuse("several values".into()))?;
    let prim = value.ty().prim();
    if let ir::Value::Array(array) = value
        && matches!(prim, Prim::I64 | Prim::Bool)
    {
        // It needs no copy, and its greatest element vouches for the rest.
        let dense = Dense::from_packed(array.clone());
        if dense.packed().is_some_and(|packed| packed.greatest <= Ordinal::MAX_COEFFICIENT) {
            return Ok(Value::Dense(dense.into()));
        }
    }
    let fits = |scalar: &Scalar| {
        !prim.is_float() && (0..=Ordinal::MAX_COEFFICIENT.into()).contains(&scalar.to_i128())
    };
    if let Some(scalar) = value.scalars().find(|scalar| !fits(scalar)) {
        return Err(refuse(format!("the {prim} {scalar}")));
    }
    let wide = if prim == Prim::Bool { prim } else { Prim::I64 };
    let scalars = value.scalars().map(|scalar| scalar.convert(wide));
    Ok(match ir::Value::from_scalars(wide, value.shape().to_vec(), scalars) {
        ir::Value::Scalar(scalar) => Value::from_scalar(scalar),
        ir::Value::Array(array) => Value::Dense(Dense::from_packed(array).into()),
    })
}

fn probe(Evaluation { hir, observation, .. }: &Evaluation, watched: Watched) -> Probe {
    match watched {
        Watched::Expr(expr) => {
            let repeats = matches!(observation, Observation::Part { repeats: true, .. });
            Probe {
                span: hir.span(expr),
                kind: ProbeKind::Selection { repeats },
                name: String::new(),
            }
        }
        Watched::Name(name) => {
            let kind = if hir[name].binder == Binder::Parameter {
                ProbeKind::Parameter
            } else {
                ProbeKind::Let
            };
            Probe { span: hir[name].span, kind, name: hir[name].name.to_string() }
        }
    }
}

/// The form of the code, with each name numbered by its first appearance, and without its places.
fn hash_code(evaluation: &Evaluation, hasher: &mut DefaultHasher) {
    let (hir, watched): (&Hir, _) = (&evaluation.hir, evaluation.watched());
    let mut names = IndexSet::new();
    let mut number = |name: BindingId| (names.insert_full(name).0, &hir[name].name);
    for id in hir.descendants(evaluation.root) {
        let is_watched = watched.first() == Some(&Watched::Expr(id));
        (std::mem::discriminant(&hir[id]), hir.children(id).len(), is_watched).hash(hasher);
        match &hir[id] {
            Expr::Ordinal(ordinal) => ordinal.hash(hasher),
            Expr::Boolean(truth) => truth.hash(hasher),
            Expr::Binary { operator, .. } => operator.hash(hasher),
            &Expr::Name(name) | &Expr::Letrec { binding: name, .. } => number(name).hash(hasher),
            Expr::Lambda(lambda) => number(lambda.parameter).hash(hasher),
            Expr::Imap(imap) => {
                imap.parts
                    .iter()
                    .for_each(|it| (it.bounds.is_some(), number(it.index)).hash(hasher));
            }
            _ => {}
        }
    }
}
