//! Futhark's help while writing.

mod completion;
mod hover;
#[cfg(test)]
mod prelude_tests;

use syntax::{TextRange, TextSize};

use super::{Futhark, cursor, implementation};
use crate::assist::{Assistance, Call, Candidates, Code, Hint};
use crate::{Db, Description, File};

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
        completion::complete(db, file, offset)
    }

    fn call(&self, _: &dyn Db, _: File, _: TextSize) -> Option<Call> {
        None
    }

    fn hints(&self, _: &dyn Db, _: File, _: TextRange) -> Vec<Hint> {
        Vec::new()
    }

    fn code(&self, _: &dyn Db, _: File, _: TextRange) -> Code {
        Code::default()
    }
}
