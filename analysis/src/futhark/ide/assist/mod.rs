//! Futhark's help while writing.

mod completion;
mod hover;
#[cfg(test)]
mod prelude_tests;

use syntax::TextSize;

use super::{Futhark, cursor, implementation};
use crate::assist::Assistance;
use crate::{Completion, Db, Description, File};

impl Assistance for Futhark {
    fn describe(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Description> {
        hover::describe(db, &cursor::at(db, file, offset)?)
    }

    fn completions(&self, db: &dyn Db, file: File, offset: TextSize) -> Vec<Completion> {
        completion::complete(db, file, offset).unwrap_or_default()
    }
}
