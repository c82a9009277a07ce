//! Sends a request to its language's folder.

use analysis::data::Wanted;
use analysis::focus::Focus;
use analysis::{Db, Diagnostic, Language, OpenNumbers, Span};

use crate::heh::{Compiling, Heh, HehNotation};
use crate::request::{
    Argument, Data, Engine, Error, Evaluator, Lowered, Mention, Notation, Request, Subject,
};
use crate::{apple, futhark, heh};

pub fn lower(db: &dyn Db, request: &Request, numbers: OpenNumbers) -> Result<Lowered, Error> {
    let lowered = match request.subject.file().language(db) {
        Language::Futhark => futhark::lower(db, request, numbers),
        Language::Apple => apple::lower(db, request, numbers),
        Language::Heh => Err(heh::lower::refusal(db, request, numbers)),
    };
    request.picks.iter().try_fold(lowered?, |lowered, pick| {
        lowered.with_pick(pick).ok_or_else(|| {
            let message = format!("the inputs have no part `{}`", pick.written);
            Diagnostic::error("not-differentiable", request.subject.span(db), message).into()
        })
    })
}

/// For a language that evaluates itself.
pub fn evaluator(language: Language) -> Option<&'static dyn Evaluator> {
    match language {
        Language::Futhark | Language::Apple => None,
        Language::Heh => Some(&Heh(Compiling::WhenWorthwhile)),
    }
}

/// For each input that isn't given and can be generated: zeros of its type and shape, in which each
/// open size is `length`.
pub(crate) fn templates(
    engine: &mut Engine,
    db: &dyn Db,
    focus: Focus,
    given: &[Option<Argument>],
    mentions: &[Mention],
    length: usize,
) -> Result<Vec<Option<Data>>, Error> {
    match focus.span.file.language(db) {
        Language::Futhark => futhark::templates(engine, db, focus, given, mentions, length),
        _ => Ok(apple::templates(db, focus, given, mentions, length)),
    }
}

/// What the code around each of these mentions of a data file asks of its type. A selection's
/// inputs needn't all be given.
pub fn wanted(
    db: &dyn Db,
    subject: Subject,
    given: &[Option<Argument>],
    mentions: &[Span],
) -> Vec<Wanted> {
    let all = |wanted| vec![wanted; mentions.len()];
    match subject.file().language(db) {
        Language::Futhark => {
            futhark::wanted(db, subject, given, mentions).unwrap_or_else(|| all(Wanted::Any))
        }
        Language::Apple => apple::wanted(db, subject, given, mentions),
        Language::Heh => all(Wanted::Elements(Wanted::Scalar(vec!["i64", "bool"]).into())),
    }
}

/// Ways to write the type of a value so that it can be kept, the most exact first. It's the result of
/// `subject`, if it's known to be, or else that `field` of the result.
pub fn written_types(
    db: &dyn Db,
    language: Language,
    subject: Option<Subject>,
    field: Option<usize>,
    value: &Data,
) -> Vec<String> {
    match (language, subject) {
        (Language::Futhark, Some(subject)) => futhark::written_types(db, subject, field, value),
        _ => vec![notation(language).type_text(value.part())],
    }
}

pub fn notation(language: Language) -> &'static dyn Notation {
    match language {
        Language::Futhark => &futhark::FutharkNotation::Plain,
        Language::Apple => &apple::AppleNotation,
        Language::Heh => &HehNotation,
    }
}

/// The source of a function with these parameters. Its body has lines of its own, for messages to quote.
pub fn abstraction(language: Language, parameters: &[&str], body: &str) -> String {
    let lambda = |name: &&str| match language {
        Language::Futhark => format!("\\{name} -> "),
        Language::Apple | Language::Heh => format!("λ{name}. "),
    };
    match parameters {
        [] => body.into(),
        _ => format!("{}(\n{body}\n)", parameters.iter().map(lambda).collect::<String>()),
    }
}
