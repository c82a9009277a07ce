//! `skald eval`, `skald grad`, and `skald run` for a file that is one expression.

use std::io::{BufWriter, Write};

use analysis::{Db, File, Language};
use engine::gradient::Problem;
use engine::{Argument, Data, Engine, Outcome, Request, Subject};
use session::data::Store;
use session::formats::json;
use session::printing::Printed;
use session::protocol::GradientCheck;
use session::selection::Surroundings;
use session::selection::files::{Files, Unread};
use session::{laws, verdicts};

use super::Options;
use super::arguments::{Context, Output, Run};
use super::failure::Failure;
use super::terminal::{self, ReadingBar, Tracer};

pub fn eval(context: &Context, expression: &str, options: Options) -> Result<(), Failure> {
    let db = &*super::database();
    let request = typed_request(db, context, expression, &[], options)?;
    evaluate(db, &request, context.json, &context.output)
}

pub fn grad(
    context: &Context,
    function: &str,
    arguments: &[String],
    options: Options,
) -> Result<(), Failure> {
    let db = &*super::database();
    let request = typed_request(db, context, function, arguments, options)?;
    let gradients = Engine::default()
        .differentiate(db, &request)
        .map_err(|error| Failure::report(db, error))?;
    let parts: Vec<Data> = gradients.into_iter().map(|gradient| gradient.data).collect();
    let data = <[Data; 1]>::try_from(parts).map_or_else(Data::tuple, |[only]| only);
    deliver(request.subject.file().language(db), &data, context.json, &context.output)
}

pub fn check_gradient(
    context: &Context,
    function: &str,
    arguments: &[String],
    options: Options,
) -> Result<(), Failure> {
    let db = &*super::database();
    let request = &typed_request(db, context, function, arguments, options)?;
    let check = Engine::default().check_gradient(Problem { db, request, with: None });
    let check = check.map_err(|error| Failure::report(db, error))?;
    let names: Vec<String> =
        (1..=arguments.len()).map(|number| format!("<argument {number}>")).collect();
    let text = match context.json {
        true => {
            let GradientCheck { agrees, conclusive, worst } =
                verdicts::check_details(&check, &names);
            serde_json::json!({ "agrees": agrees, "conclusive": conclusive, "worst": worst })
                .to_string()
        }
        false => verdicts::of_check(&check, &names),
    };
    writeln!(std::io::stdout(), "{text}")?;
    if check.agrees() { Ok(()) } else { Err(Failure::Reported) }
}

pub fn run(db: &dyn Db, source: File, run: &Run, options: Options) -> Result<(), Failure> {
    let request = request(db, Subject::Expression { source, scope: None }, &run.arguments, options);
    let request = with_files(db, |files| files.for_program(request))?;
    evaluate(db, &request, run.json, &run.output)
}

fn evaluate(db: &dyn Db, request: &Request, json: bool, output: &Output) -> Result<(), Failure> {
    let report = |error| Failure::report(db, error);
    let mut engine = Engine::default();
    let outcome = engine.observe(db, request, &mut Tracer::default());
    let outcome = outcome.map_err(|error| report(engine.first_failure(db, request, error).0))?;
    let broken = engine.last_run.doubtful.map(|taken| engine.broken_laws(db, request, taken));
    terminal::print(
        db,
        &broken.iter().flatten().map(|law| laws::warning(db, law)).collect::<Vec<_>>(),
    );
    let text = match outcome {
        Outcome::Data(data) => {
            return deliver(request.subject.file().language(db), &data, json, output);
        }
        Outcome::Lazy(value) if output.path.is_some() => {
            return Err(Failure::Program(format!(
                "a value of type `{}` has no form in a file",
                value.ty()
            )));
        }
        Outcome::Lazy(value) if json => {
            let mut out = BufWriter::new(std::io::stdout().lock());
            json::write_lazy(&*value, &mut out)?;
            return Ok(out.flush()?);
        }
        Outcome::Lazy(value) => value.text(db, usize::MAX).map_err(report)?,
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

/// The request for an expression and its arguments, with the data files that they mention.
pub fn typed_request(
    db: &dyn Db,
    context: &Context,
    text: &str,
    arguments: &[String],
    options: Options,
) -> Result<Request, Failure> {
    let scope =
        context.file.as_ref().map(|path| super::open(db, path, options.language)).transpose()?;
    let language =
        scope.map(|file| file.language(db)).or(options.language).unwrap_or(Language::Futhark);
    let source = db.scratch_file("<expression>".as_ref(), language, text);
    let request = request(db, Subject::Expression { source, scope }, arguments, options);
    with_files(db, |files| files.for_expression(request))
}

/// Paths start from the current folder.
fn with_files(
    db: &dyn Db,
    read: impl FnOnce(Files<'_>) -> Result<Request, Unread>,
) -> Result<Request, Failure> {
    let (store, bar) = (Store::default(), ReadingBar::default());
    let surroundings =
        &Surroundings { send: &|event| bar.hear(event), ..Surroundings::local(&store) };
    let request = read(Files { db, surroundings, folder: "".as_ref() });
    bar.clear();
    request.map_err(|unread| {
        if unread.is_missing {
            return Failure::Call(unread.diagnostic.message);
        }
        terminal::print(db, &[*unread.diagnostic]);
        Failure::Reported
    })
}

fn request(db: &dyn Db, subject: Subject, arguments: &[String], options: Options) -> Request {
    let language = subject.file().language(db);
    let arguments = arguments.iter().zip(1..).map(|(text, number)| {
        Argument::Source(db.scratch_file(format!("<argument {number}>").as_ref(), language, text))
    });
    Request { arguments: arguments.collect(), seed: options.seed, ..Request::of(subject) }
}

fn deliver(language: Language, data: &Data, json: bool, output: &Output) -> Result<(), Failure> {
    if let Some(path) = &output.path {
        return Ok(session::saving::save(path, data)?);
    }
    let printed = Printed { language, data };
    let mut out = BufWriter::new(std::io::stdout().lock());
    if json {
        json::write_data(printed, &mut out)?
    } else {
        writeln!(out, "{printed}")?
    }
    Ok(out.flush()?)
}
