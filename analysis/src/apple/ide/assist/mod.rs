//! Apple's help while writing.

mod calls;
mod code;
mod completion;
mod hints;
mod hover;

use syntax::{TextRange, TextSize};

use super::Apple;
use crate::apple::check;
use crate::assist::{Assistance, Call, Candidates, Code, Hint};
use crate::{Db, Description, File, Fix};

impl Assistance for Apple {
    fn describe(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Description> {
        hover::describe(db, file, offset)
    }

    fn candidates<'db>(
        &self,
        db: &'db dyn Db,
        file: File,
        offset: TextSize,
    ) -> Option<Candidates<'db>> {
        completion::candidates(db, file, offset)
    }

    fn call(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Call> {
        Some(calls::Application::around(db, file, offset).next()?.display(file.text(db)))
    }

    fn hints(&self, db: &dyn Db, file: File, range: TextRange) -> Vec<Hint> {
        hints::within(check(db, file), file.text(db), range)
    }

    fn code(&self, db: &dyn Db, file: File, _: TextRange) -> Code {
        code::of(db, file)
    }

    fn annotations(&self, db: &dyn Db, file: File, offset: TextSize) -> Vec<Fix> {
        hints::annotations(check(db, file), file.text(db), offset).unwrap_or_default()
    }
}
