//! From each language's checked source to the IR, by staged evaluation.

mod apple;
pub mod futhark;
mod heh;

use analysis::{Db, Language, OpenNumbers};

use crate::evaluate::{Error, Lowered, Notation, Request};

pub fn lower(db: &dyn Db, request: &Request, numbers: OpenNumbers) -> Result<Lowered, Error> {
    match request.subject.file().language(db) {
        Language::Futhark => futhark::lower(db, request, numbers),
        Language::Apple => apple::lower(db, request, numbers),
        Language::Heh => Err(heh::refusal(db, request)),
    }
}

pub fn notation(language: Language) -> &'static dyn Notation {
    match language {
        Language::Futhark | Language::Heh => &futhark::FutharkNotation::Plain,
        Language::Apple => &apple::AppleNotation,
    }
}
