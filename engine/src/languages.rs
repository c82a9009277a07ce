//! Sends a request to its language's folder.

use analysis::focus::Focus;
use analysis::{Db, Language, OpenNumbers};

use crate::heh::{Compiling, Heh, HehNotation};
use crate::request::{Argument, Data, Engine, Error, Evaluator, Lowered, Notation, Request};
use crate::{apple, futhark, heh};

pub fn lower(db: &dyn Db, request: &Request, numbers: OpenNumbers) -> Result<Lowered, Error> {
    match request.subject.file().language(db) {
        Language::Futhark => futhark::lower(db, request, numbers),
        Language::Apple => apple::lower(db, request, numbers),
        Language::Heh => Err(heh::lower::refusal(db, request, numbers)),
    }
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
    length: usize,
) -> Result<Vec<Option<Data>>, Error> {
    match focus.span.file.language(db) {
        Language::Futhark => futhark::templates(engine, db, focus, given, length),
        _ => Ok(apple::templates(db, focus, given, length)),
    }
}

pub fn notation(language: Language) -> &'static dyn Notation {
    match language {
        Language::Futhark => &futhark::FutharkNotation::Plain,
        Language::Apple => &apple::AppleNotation,
        Language::Heh => &HehNotation,
    }
}
