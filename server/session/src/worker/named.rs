//! The results that are kept under names, for each source file. Every job for that file is told of them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use analysis::Language;

use super::{Limits, Recipe, Session};
use crate::kept::Log;
use crate::protocol::{Answer, Details, KeepRequest, Plain, View};
use crate::selection::Keeping;
use crate::selection::inspect::{Command, Inspection, parse_handle};

#[derive(Default)]
pub struct Named {
    logs: Mutex<HashMap<PathBuf, Log>>,
    /// One result is written at a time.
    turn: tokio::sync::Mutex<()>,
}

impl Named {
    pub fn tell(&self, recipe: Recipe) -> Recipe {
        match recipe
            .documents
            .first()
            .and_then(|it| Some(self.logs().get(&it.path)?.entries().to_vec()))
        {
            Some(log) => recipe.after(log),
            None => recipe,
        }
    }

    fn logs(&self) -> MutexGuard<'_, HashMap<PathBuf, Log>> {
        self.logs.lock().expect("nothing panics under this lock")
    }
}

impl Session {
    /// Names the value of a handle, for the inputs and typed expressions of the file that it came from.
    pub async fn keep(&self, KeepRequest { handle, name }: KeepRequest, limits: Limits) -> Answer {
        let recipe = parse_handle(&handle).and_then(|(result, _)| self.recipes.find(result));
        let origin = recipe.as_ref().and_then(|recipe| recipe.documents.first());
        let Some((path, language)) =
            origin.and_then(|it| Some((&it.path, Language::from_name(&it.language)?)))
        else {
            return Answer::error("this result is too old to keep: evaluate it again");
        };
        let _turn = self.named.turn.lock().await;
        let folder = match self.named.logs().entry(path.clone()) {
            Entry::Occupied(known) => known.get().folder().into(),
            Entry::Vacant(place) => match Log::new(language) {
                Ok(log) => place.insert(log).folder().into(),
                Err(error) => return Answer::error(format!("can't keep `{name}`: {error}")),
            },
        };
        let view = View { handle, ..View::default() };
        let (command, keeping) = (Command::Describe(Plain {}), Some(Keeping { name, folder }));
        let mut answer = self.inspect(&Inspection { command, view, keeping }, limits).await;
        if let (Some(Details::Entered(entered)), Some(log)) =
            (answer.details.take(), self.named.logs().get_mut(path))
        {
            log.extend(entered.logged);
        }
        answer
    }
}
