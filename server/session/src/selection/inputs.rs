//! From a selection to a request: which code, in which instance of its module, on which inputs.

use std::collections::BTreeMap;
use std::path::Path;

use analysis::focus::{Applied, ChosenBy, Enclosing, Example, Focus, InstanceSources, Reach};
use analysis::{Input, LanguageSupport, Unit};
use engine::{Argument, Lowered, Mention, Request, Scale, Subject};
use itertools::Itertools;

use super::files::Files;
use super::in_comment::ImportedCall;
use super::{Invocation, examples};
use crate::printing::{Printed, summary};
use crate::protocol::{
    self, Binding, Given, InputSource as Source, Instance, InstanceSource, Refusal,
};

/// In bytes.
const LONGEST_INPUT: usize = 400;

/// A selection that is ready to run.
pub struct Resolved {
    /// It has an argument for each of the inputs.
    pub request: Request,
    pub inputs: Vec<Input>,
}

/// A selection, with the values that have been found for its inputs.
pub(super) struct Found {
    pub focus: Focus,
    pub unit: Unit,
    /// One for each input.
    pub supplies: Vec<Option<Supply>>,
    /// The data that they mention, once it has been read.
    pub mentions: Option<Vec<Mention>>,
}

#[derive(Clone)]
pub(super) struct Supply {
    pub argument: Argument,
    pub source: Source,
    pub text: String,
}

impl Invocation<'_> {
    /// The selection, as far as the command's reach goes, with a value for each input.
    pub fn resolve(&mut self) -> Result<Resolved, Refusal> {
        self.resolve_at(Scale::Small)
    }

    pub fn resolve_at(&mut self, scale: Scale) -> Result<Resolved, Refusal> {
        let Given { expression, ask, .. } = &self.question.given;
        let imported = self.in_comment.as_ref().and_then(|it| it.imported.clone());
        let (request, inputs) = match expression {
            _ if let Some(call) = imported => self.imported_call(call)?,
            Some(text) => {
                let source = self.db.scratch_file("<expression>".as_ref(), self.language(), text);
                let request = match self.with_kept(source)? {
                    Some(request) => request,
                    None => {
                        let request = Request::of(self.typed(source)?);
                        self.files().for_expression(request)?
                    }
                };
                (request, Vec::new())
            }
            None => {
                let mut found = self.find_inputs(self.reach)?;
                self.read_files(&mut found)?;
                if let Some(during) = self.during()? {
                    self.supply_from(&during, &mut found)?;
                }
                if !ask && found.supplies.iter().any(Option::is_none) {
                    self.generate(&mut found, scale)?;
                }
                (found.request()?, found.unit.inputs)
            }
        };
        self.start_clock();
        Ok(Resolved { request: Request { seed: self.question.seed, ..request }, inputs })
    }

    fn imported_call(&mut self, call: ImportedCall) -> Result<(Request, Vec<Input>), Refusal> {
        let (inputs, supplies): (Vec<Input>, Vec<Supply>) = (call.arguments.into_iter())
            .map(|(input, text)| (input.clone(), self.written(&input, &text, Source::Comment)))
            .unzip();
        let arguments = supplies.iter().map(|it| it.argument.clone()).collect();
        self.describe_supplies(&inputs, &supplies.into_iter().map(Some).collect_vec());
        let source = self.db.scratch_file("<expression>".as_ref(), self.language(), &call.function);
        let request = Request { arguments, ..Request::of(self.typed(source)?) };
        Ok((self.files().for_expression(request)?, inputs))
    }

    /// Paths start from the folder of the selection's file.
    pub(super) fn files(&self) -> Files<'_> {
        self.files_of(self.span.file)
    }

    pub(super) fn files_of(&self, file: analysis::File) -> Files<'_> {
        let folder = file.path(self.db).parent().unwrap_or(Path::new(""));
        Files { db: self.db, surroundings: self.surroundings, folder }
    }

    fn read_files(&mut self, found: &mut Found) -> Result<(), Refusal> {
        if found.mentions.is_none() {
            self.supply_kept(found)?;
            let mut given = found.given();
            found.mentions =
                Some(self.files().read(Subject::Focus(found.focus), None, &mut given)?);
            for (supply, argument) in
                found.supplies.iter_mut().flatten().zip(given.into_iter().flatten())
            {
                supply.argument = argument;
            }
        }
        Ok(())
    }

    fn typed(&mut self, source: analysis::File) -> Result<Subject, Refusal> {
        if !self.support().is_in_module(self.db, self.span) {
            return Ok(Subject::Expression { source, scope: Some(self.span.file) });
        }
        let bindings = self.question.given.bindings.clone().unwrap_or_default();
        let focus = self.focus(Reach::Alone, &bindings, None)?;
        self.describe_origin(&[]);
        Ok(Subject::Focus(Focus { typed: Some(source), ..focus }))
    }

    fn support(&self) -> &'static dyn LanguageSupport {
        analysis::support(self.language())
    }

    /// Takes what the bindings, a comment or a test give.
    pub(super) fn find_inputs(&mut self, reach: Reach) -> Result<Found, Refusal> {
        let bindings = self.question.given.bindings.clone().unwrap_or_default();
        let call = self.in_comment.as_ref().and_then(|it| it.call.clone());
        let call = call.or_else(|| examples::commented_call(self.db, self.span));
        let focus = self.focus(reach, &bindings, call.as_ref())?;
        let mut found = self.supplied(focus, &bindings, call.as_ref())?;
        if matches!(reach, Reach::Guarded | Reach::InPlace) && !bindings.is_empty() {
            let alone =
                self.supplied(Focus { reach: Reach::Alone, ..focus }, &bindings, call.as_ref())?;
            if alone.is_meant_rather_than(&found) {
                found = alone;
            }
        }
        self.about.range = Some(found.unit.range.into());
        self.about.function = self.support().enclosing(self.db, found.focus).map(|it| it.name);
        self.describe_inputs(&found);
        Ok(found)
    }

    /// The selection, in an instance of any parametric module around it.
    fn focus(
        &mut self,
        reach: Reach,
        bindings: &BTreeMap<String, Binding>,
        call: Option<&Example>,
    ) -> Result<Focus, String> {
        let db = self.db;
        let named = |name: &str| match bindings.get(name)? {
            Binding::Expression(text) => Some(text.clone()),
            Binding::File { .. } => None,
        };
        let mentioning = |word: &str| self.surroundings.mentioning(db, self.span.file, word);
        let example = call.and_then(|call| call.instance);
        let sources = InstanceSources { named: &named, example, mentioning: &mentioning };
        let mut focus = Focus::new(self.span, reach);
        if let Some(applied) = self.support().instance(db, self.span, &sources)? {
            focus.instance = applied.instance;
            self.depend_on(applied.file);
            self.about.instance = Some(describe_instance(&applied));
        }
        Ok(focus)
    }

    fn supplied(
        &self,
        focus: Focus,
        bindings: &BTreeMap<String, Binding>,
        call: Option<&Example>,
    ) -> Result<Found, Refusal> {
        let unit = self.support().unit_in(self.db, focus)?;
        let bound = |input: &Input| bindings.get(&input.name).map(|it| self.bound(input, it));
        let mut supplies: Vec<Option<Supply>> = unit.inputs.iter().map(bound).collect();
        if let Some(enclosing) = self.support().enclosing(self.db, focus) {
            self.fill_from_examples(&unit, &enclosing, call, &mut supplies)?;
        }
        Ok(Found { focus, unit, supplies, mentions: None })
    }

    fn fill_from_examples(
        &self,
        unit: &Unit,
        enclosing: &Enclosing,
        call: Option<&Example>,
        supplies: &mut [Option<Supply>],
    ) -> Result<(), String> {
        let test = std::cell::LazyCell::new(|| examples::test_input(self, enclosing));
        for ((supply, input), parameter) in
            supplies.iter_mut().zip(&unit.inputs).zip(&enclosing.parameters)
        {
            let (None, Some(parameter)) = (&supply, parameter) else { continue };
            *supply = match call.and_then(|call| call.arguments.get(parameter.position)) {
                Some(text) => {
                    Some(self.written(input, &parameter.in_argument(text), Source::Comment))
                }
                None if call.is_some() || parameter.projection.is_some() => None,
                None => {
                    let value = test.as_ref()?.get(parameter.position).cloned();
                    value.map(|value| self.supply(value.into(), Source::Test))
                }
            };
        }
        Ok(())
    }

    fn bound(&self, input: &Input, binding: &Binding) -> Supply {
        match binding {
            Binding::Expression(text) => self.written(input, text, Source::Binding),
            Binding::File { file } => {
                let text = file.display().to_string();
                let supply = self.written(input, &format!("@{text}"), Source::Binding);
                Supply { text, ..supply }
            }
        }
    }

    fn written(&self, input: &Input, text: &str, source: Source) -> Supply {
        let name = format!("<input {}>", input.name);
        self.supply(
            Argument::Source(self.db.scratch_file(name.as_ref(), self.language(), text)),
            source,
        )
    }

    pub(super) fn supply(&self, argument: Argument, source: Source) -> Supply {
        let text = match (&argument, argument.data()) {
            (Argument::Source(file), _) if file.text(self.db).len() <= LONGEST_INPUT => {
                file.text(self.db).into()
            }
            (Argument::Source(file), _) => summary(file.text(self.db)),
            (_, data) => data
                .map(|data| Printed { language: self.language(), data: &data }.start(LONGEST_INPUT))
                .unwrap_or_default(),
        };
        Supply { argument, source, text }
    }

    /// Fills the gaps that can be filled. On the way it checks the inputs that are there.
    pub(super) fn generate(&mut self, found: &mut Found, scale: Scale) -> Result<(), Refusal> {
        self.read_files(found)?;
        let (given, mentions) = (found.given(), found.mentions.as_deref().unwrap_or_default());
        let seed = self.question.given.seed.unwrap_or_default();
        let all = self.engine.generate(self.db, found.focus, &given, mentions, seed, scale)?;
        for (supply, argument) in found.supplies.iter_mut().zip(all).filter(|it| it.0.is_none()) {
            *supply = argument.map(|argument| self.supply(argument, Source::Generated));
        }
        self.describe_inputs(found);
        Ok(())
    }

    pub(super) fn describe_inputs(&mut self, found: &Found) {
        self.describe_supplies(&found.unit.inputs, &found.supplies);
    }

    fn describe_supplies(&mut self, inputs: &[Input], supplies: &[Option<Supply>]) {
        let describe = |(input, supply): (&Input, &Option<Supply>)| protocol::Input {
            name: input.name.clone(),
            ty: input.ty.clone(),
            source: supply.as_ref().map_or(Source::Missing, |it| it.source),
            text: supply.as_ref().map(|it| it.text.clone()).unwrap_or_default(),
            floats: false,
            paths: Vec::new(),
            sizable: (supply.as_ref().filter(|it| it.source == Source::Generated))
                .is_some_and(|it| engine::is_sizable(self.language(), &it.argument)),
        };
        self.about.inputs = Some(inputs.iter().zip(supplies).map(describe).collect());
        self.describe_origin(supplies);
    }

    /// Says of each input where its floats are.
    pub(super) fn describe_floats(&mut self, lowered: &Lowered) {
        for (entry, input) in self.about.inputs.iter_mut().flatten().zip(&lowered.inputs) {
            entry.floats = input.atoms.iter().any(|atom| atom.ty().prim().is_float());
            entry.paths = input.float_paths().map(|path| entry.name.clone() + &path).collect();
        }
    }

    fn describe_origin(&mut self, supplies: &[Option<Supply>]) {
        let sources = supplies.iter().flatten().map(|it| it.source).unique();
        let instance = self.about.instance.as_ref().map(|it| &it.text);
        let mut phrases =
            sources.map(|it| phrase(it).into()).chain(instance.map(|it| format!("in {it}")));
        let origin = phrases.join(", ");
        self.about.origin = Some(origin).filter(|it| !it.is_empty());
    }
}

impl Found {
    /// Whether the bindings are meant for the selection alone: they name a variable that the code
    /// around it would bind, or are all that it needs and less than that code does.
    fn is_meant_rather_than(&self, wider: &Found) -> bool {
        let is_bound = |supply: &Option<Supply>| {
            supply.as_ref().is_some_and(|it| it.source == Source::Binding)
        };
        let is_inner = |input: &Input| wider.unit.inputs.iter().all(|it| it.name != input.name);
        let mut inputs = self.unit.inputs.iter().zip(&self.supplies);
        let is_whole = !self.supplies.is_empty() && self.supplies.iter().all(is_bound);
        inputs.any(|(input, supply)| is_bound(supply) && is_inner(input))
            || is_whole && wider.supplies.iter().any(Option::is_none)
    }

    fn given(&self) -> Vec<Option<Argument>> {
        self.supplies.iter().map(|it| Some(it.as_ref()?.argument.clone())).collect()
    }

    pub(super) fn request(&self) -> Result<Request, Refusal> {
        let arguments = self.given().into_iter().collect::<Option<_>>().ok_or_else(|| {
            let gaps = self.unit.inputs.iter().zip(&self.supplies).filter(|it| it.1.is_none());
            Refusal::Missing(gaps.map(|it| it.0.clone()).collect())
        })?;
        let mentions = self.mentions.clone().unwrap_or_default();
        Ok(Request { arguments, mentions, ..Request::of(Subject::Focus(self.focus)) })
    }
}

fn phrase(source: Source) -> &'static str {
    match source {
        Source::Binding => "your inputs",
        Source::Comment => "inputs from the comment",
        Source::Test => "inputs from the test block",
        Source::Run => "inputs from the run",
        Source::Generated => "generated inputs",
        Source::Missing => "missing inputs",
    }
}

fn describe_instance(applied: &Applied) -> Instance {
    let source = match applied.chosen_by {
        ChosenBy::Binding => InstanceSource::Binding,
        ChosenBy::Comment => InstanceSource::Comment,
        ChosenBy::Workspace => InstanceSource::Workspace,
        ChosenBy::Default => InstanceSource::Generated,
    };
    Instance { name: applied.name.clone(), text: applied.text.clone(), source }
}
