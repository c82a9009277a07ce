//! The run that a selection is evaluated in: the user's own, or a comment or a test that reaches it.

use analysis::focus::{Focus, Reach};
use analysis::{File, OpenNumbers};
use engine::{Argument, Marking, Request, Run, Subject, Visit, evaluator};
use itertools::Itertools;

use super::inputs::Found;
use super::{Invocation, comments, examples};
use crate::futhark::test::editor;
use crate::protocol::{Given, InputSource, Refusal};

/// How many of one file's comments and entry points are tried, and how many files' importers.
const MOST_TRIED: usize = 32;

pub const NEVER: &str = "this run never reaches the selection";

/// A run, and the selection in it.
#[derive(Clone)]
pub struct During {
    pub request: Request,
    pub marking: Marking,
    pub source: InputSource,
    /// The expression, or the test's id. A run of the selection's own definition has neither.
    pub text: Option<String>,
}

impl Invocation<'_> {
    /// There is none if the selection is to be evaluated by itself.
    pub(super) fn during(&mut self) -> Result<Option<During>, Refusal> {
        if self.during.is_none() {
            // Finding it may resolve the definition, which is then in no run itself.
            self.during = Some(None);
            self.during = Some(self.find_run()?);
        }
        Ok(self.during.clone().flatten())
    }

    fn find_run(&mut self) -> Result<Option<During>, Refusal> {
        let Given { expression, during, condition, visit, ask, .. } = &self.question.given;
        let is_asked = during.is_some() || condition.is_some() || visit.is_some();
        if expression.is_some() || !is_asked && (*ask || evaluator(self.language()).is_some()) {
            return Ok(None);
        }
        let found = self.find_inputs(self.reach)?;
        let reach =
            if found.focus.reach == Reach::InPlace { Reach::Alone } else { found.focus.reach };
        let focus = Focus { reach, ..found.focus };
        let condition = condition.as_deref().map(|text| self.scratch(text));
        let marking = Marking::Selection { focus, condition };
        let run = |(request, source, text)| During { request, marking, source, text };
        if let Some(text) = during {
            return Ok(Some(run((self.typed_run(text)?, InputSource::Run, Some(text.clone())))));
        }
        if found.supplies.iter().any(Option::is_none)
            && found.supplies.iter().flatten().all(|it| it.source != InputSource::Binding)
            && let Some(reaching) = self.run_that_reaches(focus)
        {
            return Ok(Some(run(reaching)));
        }
        let own = is_asked.then(|| self.whole_definition()).transpose()?;
        Ok(own.map(|request| run((request, InputSource::Run, None))))
    }

    /// The definition around the selection, on its own inputs.
    pub(super) fn whole_definition(&mut self) -> Result<Request, Refusal> {
        let around = analysis::support(self.language()).definition_around(self.db, self.span);
        let (span, reach, range) = (self.span, self.reach, self.about.range);
        (self.span.range, self.reach) = (around.unwrap_or(span.range), Reach::Alone);
        let resolved = self.resolve();
        (self.span, self.reach, self.about.range) = (span, reach, range);
        Ok(resolved?.request)
    }

    /// It sees the selection's file or, if that lacks its names, a file that imports it.
    fn typed_run(&mut self, text: &str) -> Result<Request, Refusal> {
        let checked = |this: &Self, scope| -> Result<Request, Refusal> {
            let request = this.run_of(text, scope)?;
            if evaluator(this.language()).is_none() {
                engine::lower(this.db, &request, OpenNumbers::Integers)?;
            }
            Ok(request)
        };
        checked(self, self.span.file).or_else(|refusal| {
            let mut others = self.importers().into_iter();
            let (file, request) =
                others.find_map(|file| Some((file, checked(self, file).ok()?))).ok_or(refusal)?;
            self.depend_on(file);
            Ok(request)
        })
    }

    fn run_that_reaches(&mut self, focus: Focus) -> Option<(Request, InputSource, Option<String>)> {
        let own = self.span.file;
        self.run_in(own, focus).or_else(|| {
            let mut importers = self.importers().into_iter();
            let (file, run) = importers.find_map(|file| Some((file, self.run_in(file, focus)?)))?;
            self.depend_on(file);
            Some(run)
        })
    }

    /// The nearest of a file's comments that reaches the selection, or else the first such test.
    fn run_in(
        &mut self,
        file: File,
        focus: Focus,
    ) -> Option<(Request, InputSource, Option<String>)> {
        let (text, here) = (file.text(self.db), u32::from(self.span.range.start()));
        let comments = comments::all(text, analysis::support(self.language()).comment_marker());
        let comments = comments.iter().sorted_by_key(|it| here.abs_diff(it.range.start().into()));
        for written in comments.take(MOST_TRIED).map(|comment| &text[comment.expression]) {
            if let Some(request) =
                self.run_of(written, file).ok().filter(|it| self.reaches(it, focus))
            {
                return Some((request, InputSource::Comment, Some(written.into())));
            }
        }
        let is_futhark = self.language() == analysis::Language::Futhark;
        let tests = is_futhark.then(|| editor::list(self.db, file).ok()).flatten()?.into_iter();
        let runnable =
            tests.filter(editor::Test::has_input).sorted_by_key(editor::Test::is_meant_to_fail);
        let runnable = runnable.unique_by(|it| it.entry.clone());
        runnable.take(MOST_TRIED).find_map(|test| {
            let request =
                self.run_of_test(file, &test).ok().filter(|it| self.reaches(it, focus))?;
            Some((request, InputSource::Test, Some(test.id)))
        })
    }

    fn reaches(&mut self, request: &Request, focus: Focus) -> bool {
        let run =
            self.engine.inside(self.db, request, Marking::Selection { focus, condition: None });
        let run = run.ok().flatten().filter(Run::selects_data);
        run.is_some_and(|mut run| matches!(run.visit(0), Ok(Visit::At(_))))
    }

    /// The files that import the selection's, directly or not. The nearest come first.
    fn importers(&self) -> Vec<File> {
        let (db, mut files, mut searched) = (self.db, vec![self.span.file], 0);
        while let Some(&imported) = files.get(searched).filter(|_| searched < MOST_TRIED)
            && let Some(name) = imported.path(db).file_stem()
            && self.language() == analysis::Language::Futhark
        {
            let word = format!("{}\"", name.display());
            for file in self.surroundings.mentioning(db, imported, &word) {
                if !files.contains(&file) && analysis::reachable_files(db, file).contains(&imported)
                {
                    files.push(file);
                }
            }
            searched += 1;
        }
        files.split_off(1)
    }

    pub(super) fn run_of(&self, text: &str, scope: File) -> Result<Request, Refusal> {
        let (source, arguments) = self.over_kept(self.scratch(text))?;
        let subject = Subject::Expression { source, scope: Some(scope) };
        let request = Request { arguments, seed: self.question.seed, ..Request::of(subject) };
        Ok(self.files_of(scope).for_expression(request)?)
    }

    pub(super) fn run_of_test(&self, file: File, test: &editor::Test) -> Result<Request, Refusal> {
        let arguments = examples::input_of(self, file, test)?.into_iter().map(Argument::from);
        Ok(Request { arguments: arguments.collect(), ..self.run_of(&test.entry, file)? })
    }

    fn scratch(&self, text: &str) -> File {
        self.db.scratch_file("<expression>".as_ref(), self.language(), text)
    }

    /// Gives the selection's inputs the values that they have at the visit that is asked for.
    pub(super) fn supply_from(
        &mut self,
        during: &During,
        found: &mut Found,
    ) -> Result<(), Refusal> {
        let number = self.question.given.visit.unwrap_or(0);
        let mut run = self.engine.inside(self.db, &during.request, during.marking)?.ok_or(NEVER)?;
        let moment = match run.visit(number)? {
            Visit::At(moment) => moment,
            Visit::Only(count) => return Err(too_few(count, &self.question.given).into()),
        };
        let inputs = run.inputs(&moment)?;
        for (supply, data) in found.supplies.iter_mut().zip(inputs) {
            if let Some(data) = data {
                *supply = Some(self.supply(data.into(), during.source));
            }
        }
        self.describe_inputs(found);
        self.describe_run(during);
        self.describe_moment(&moment);
        Ok(())
    }
}

/// Why the visit that is asked for doesn't exist.
pub fn too_few(count: u64, given: &Given) -> String {
    match (count, given.condition.is_some()) {
        (0, false) => NEVER.into(),
        (0, true) => "the condition holds at no visit in this run".into(),
        (1, _) => "this run has only one such visit, which is visit 0".into(),
        _ => format!("this run has only {count} such visits, which count from 0"),
    }
}
