//! Futhark's help while writing.

mod annotate;
mod calls;
mod code;
mod completion;
mod declare;
mod expected;
mod flow;
mod hints;
mod hover;
mod place;
#[cfg(test)]
mod prelude_tests;

use syntax::{TextRange, TextSize};

use super::{Futhark, cursor, implementation};
use crate::assist::{Assistance, Call, Candidates, Code, Declaration, Extraction, Hint};
use crate::{Db, Description, File, Fix};

impl Assistance for Futhark {
    fn describe(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Description> {
        hover::describe(db, &cursor::at(db, file, offset)?)
    }

    fn candidates<'db>(
        &self,
        db: &'db dyn Db,
        file: File,
        offset: TextSize,
    ) -> Option<Candidates<'db>> {
        completion::candidates(db, file, offset)
    }

    fn selects(&self, db: &dyn Db, file: File, offset: TextSize) -> bool {
        completion::selects(db, file, offset)
    }

    fn call(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Call> {
        calls::at(db, file, offset)
    }

    fn hints(&self, db: &dyn Db, file: File, range: TextRange) -> Vec<Hint> {
        place::values_in(db, file, range).flat_map(|checked| hints::of(&checked)).collect()
    }

    fn code(&self, db: &dyn Db, file: File, range: TextRange) -> Code {
        code::of(place::values_in(db, file, range))
    }

    fn annotations(&self, db: &dyn Db, file: File, offset: TextSize) -> Vec<Fix> {
        let values = place::values_in(db, file, TextRange::empty(offset));
        values.filter_map(|checked| annotate::at(&checked, offset)).flatten().collect()
    }

    fn declarations(&self, db: &dyn Db, extraction: &Extraction) -> Vec<Declaration> {
        let values = place::values_in(db, extraction.file, extraction.range);
        values.filter_map(|checked| declare::function(&checked, extraction)).flatten().collect()
    }
}
