//! A request's arguments and the data files that it mentions, as the checker takes them.

use analysis::data::Wanted;
use analysis::futhark::application::{Application, Call, Callee, Operand};
use analysis::futhark::hir::{self, DefId, DefKind};
use analysis::futhark::modules::Env;
use analysis::futhark::ty::{Size, Ty};
use analysis::futhark::{ide, infer};
use analysis::{Db, File, OpenNumbers, Span};

use super::context::{Code, Result};
use super::global::require_whole_types;
use super::inputs::Input;
use super::selection::{Start, start};
use crate::request::{Argument, Error, Layout, Part, Request, Subject};

pub fn checked(db: &dyn Db, call: &Call<'_>) -> Result<Application> {
    let application = call.check(db).map_err(Error::Program)?;
    require_whole_types(db, application.def)?;
    Ok(application)
}

/// A function and the request's arguments, which see the definitions of its file.
pub fn call<'a>(callee: Callee<'a>, request: &Request, numbers: OpenNumbers) -> Call<'a> {
    let mentions = request.mentions.iter().map(|it| (it.span, Some(type_of(it.data.part()))));
    Call {
        callee,
        operands: request.arguments.iter().map(operand).collect(),
        mentions: mentions.collect(),
        scope: request.subject.scope(),
        inside: None,
        numbers,
    }
}

/// An expression that is typed inside a module, and the instance of that module.
pub fn call_in_module(db: &dyn Db, source: File, request: &Request) -> (Call<'static>, Env) {
    let around = request.subject.focus().and_then(|focus| ide::structure_around(db, focus));
    let (inside, env) = around.unzip();
    let call = call(Callee::Written(source), request, OpenNumbers::Integers);
    (Call { inside, ..call }, env.unwrap_or(Env::ROOT))
}

/// Gives the operands that are variables at this place the types that a parametric module's own code
/// sees, such as `R.t` for `f32`.
pub fn as_declared<'a>(
    db: &dyn Db,
    mut call: Call<'a>,
    place: Span,
    variables: &[String],
) -> Call<'a> {
    let mut values =
        hir::definitions(db, place.file).iter().filter(|it| it.kind(db) == DefKind::Value);
    let Some(&def) = values.rfind(|it| it.span(db).range.contains_range(place.range)) else {
        return call;
    };
    let (body, types) = (hir::body(db, def), infer::infer(db, def));
    for binding in hir::spans(db, def).bindings_at(place.range.start()) {
        let ty = types.binding(binding);
        let has = |test: fn(&Ty) -> bool| ty.any(&mut |part| test(part));
        if let Some(at) = variables.iter().position(|name| body[binding].name == *name)
            && has(|it| matches!(it, Ty::Abstract(..)))
            && !has(|it| matches!(it, Ty::Param(..)))
        {
            call.operands[at] = Operand::Data(ty.without_sizes());
        }
    }
    call
}

/// The ways to read the arguments of a selection in `code`, the likeliest first. In a parametric module,
/// an argument is written either for this instance or for any.
pub fn calls_for<'a>(
    db: &dyn Db,
    code: Code<'_>,
    (inputs, place): (&'a [Input], Span),
    request: &Request,
    numbers: OpenNumbers,
) -> (Call<'a>, Option<Call<'a>>) {
    let inside = code.def.ancestors(db).find(|it| it.kind(db) == DefKind::Structure);
    let taking = |ty: fn(&Input) -> &Ty, inside: Option<DefId>| {
        let inputs = inputs.iter().map(|input| (input.name.as_str(), ty(input))).collect();
        Call { inside, ..call(Callee::Inputs(inputs, place), request, numbers) }
    };
    match code.env {
        Env::ROOT => (taking(|it| &it.ty, inside), None),
        _ => (taking(|it| &it.ty, None), Some(taking(|it| &it.generic_ty, inside))),
    }
}

/// The inputs that are given, and their arguments.
pub fn known(inputs: &[Input], given: &[Option<Argument>]) -> (Vec<Input>, Vec<Argument>) {
    inputs.iter().zip(given).filter_map(|(input, it)| Some((input.clone(), it.clone()?))).unzip()
}

pub fn wanted(
    db: &dyn Db,
    subject: Subject,
    given: &[Option<Argument>],
    mentions: &[Span],
) -> Option<Vec<Wanted>> {
    let (numbers, open) =
        (OpenNumbers::Integers, mentions.iter().map(|&span| (span, None)).collect());
    let request =
        &Request { arguments: given.iter().flatten().cloned().collect(), ..Request::of(subject) };
    let ask = |call: Call<'_>| Call { mentions: open, ..call }.wanted(db);
    let Some(focus) = subject.focus() else {
        return ask(call(Callee::Written(subject.file()), request, numbers));
    };
    if let Some(source) = focus.typed {
        return ask(call_in_module(db, source, request).0);
    }
    let Start { lowerer, inputs, .. } = start(db, focus).ok()?;
    ask(calls_for(db, lowerer.code(), (&known(&inputs, given).0, focus.span), request, numbers).0)
}

fn operand(argument: &Argument) -> Operand {
    match argument {
        Argument::Source(file) => Operand::Written(*file),
        _ => Operand::Data(argument.data().map_or(Ty::Error, |data| type_of(data.part()))),
    }
}

pub fn type_of(part: Part<'_>) -> Ty {
    let mut fields = part.fields().into_iter().map(type_of);
    match part.layout {
        Layout::Scalar(prim) => hir::Prim::from_name(prim.name()).map_or(Ty::Error, Ty::Prim),
        Layout::Array(_) => Ty::array(Size::int(part.shape()[0] as i128), type_of(part.item(0))),
        Layout::Tuple(_) => Ty::tuple(fields),
        Layout::Record(names) => Ty::record(names.iter().map(|it| it.0.clone()).zip(fields)),
        Layout::Sum(constructors) => {
            Ty::sum(constructors.iter().map(|(name, payload)| {
                (name.clone(), fields.by_ref().take(payload.len()).collect())
            }))
        }
        Layout::Function { .. } => Ty::Error,
    }
}
