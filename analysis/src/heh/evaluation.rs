//! A request as one closed expression: the definitions that it reaches, its inputs, and its subject.

use itertools::Itertools;
use smol_str::SmolStr;

use super::hir::{Binder, Binding, BindingId, Expr, ExprId, Hir, Node};
use super::resolve;
use super::selection::Focused;
use crate::focus::{Focus, Reach};
use crate::{Db, Diagnostic, File, Language, Span, data};

#[derive(Clone, Copy)]
pub enum Given {
    /// An expression, which sees the top-level definitions.
    Source(File),
    /// A value that the engine has.
    Data,
}

pub struct Evaluation {
    /// A file's own expressions keep the numbers that they have in its [`shapes`](super::shapes).
    pub hir: Hir,
    /// Holds nothing broken, and its only free names are `data`.
    pub root: ExprId,
    /// A name for each kept value, each mention of a data file, and each [`Given::Data`].
    pub data: Vec<BindingId>,
    pub observation: Observation,
}

/// What is wanted of an evaluation, beside its result.
pub enum Observation {
    Nothing,
    /// Each value of this part of the subject.
    Part {
        expr: ExprId,
        repeats: bool,
    },
    /// Each value of these parameters and `letrec`s.
    Names(Vec<BindingId>),
}

/// A place whose values are wanted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Watched {
    Expr(ExprId),
    Name(BindingId),
}

type Outcome = Result<Evaluation, Vec<Diagnostic>>;

struct Assembly<'db> {
    db: &'db dyn Db,
    hir: Hir,
    /// The file whose top-level definitions are in scope, and those.
    scope: Option<File>,
    definitions: Vec<BindingId>,
    /// The files that must be faultless from end to end.
    wholes: Vec<File>,
    data: Vec<BindingId>,
}

impl Evaluation {
    /// A file's whole expression, applied to some arguments. The engine has the values of the
    /// definitions that are named at the places in `kept`.
    pub fn of_expression(
        db: &dyn Db,
        source: File,
        scope: Option<File>,
        given: &[Given],
        (kept, mentions): (&[Span], &[Span]),
    ) -> Outcome {
        let mut assembly = Assembly::new(db, scope, mentions);
        for (position, &name) in kept.iter().enumerate() {
            let found = assembly.hir.bindings.iter_mut().find(|(_, it)| it.span == name);
            let unknown =
                || vec![Diagnostic::error("cannot-evaluate", name, "this is not in scope")];
            let (id, binding) = found.ok_or_else(unknown)?;
            binding.binder = Binder::Parameter;
            assembly.data.insert(position, id);
        }
        let subject = assembly.source(source);
        assembly.finish(subject, (&[], &[]), given, Observation::Nothing)
    }

    /// There is one of `given` for each input.
    pub fn of_selection(db: &dyn Db, focus: Focus, given: &[Given], mentions: &[Span]) -> Outcome {
        let resolved = resolve(db, focus.span.file);
        let (hir, mut assembly) =
            (&resolved.hir, Assembly::new(db, Some(focus.span.file), mentions));
        let Focused { selected, mut subject, repeats, enclosing, own } =
            resolved.focused(db, focus);
        if given.len() < enclosing.len() {
            let message = format!("this needs a value for `{}`", hir[enclosing[given.len()]].name);
            return Err(vec![Diagnostic::error("cannot-evaluate", focus.span, message)]);
        }
        let range = hir.nodes[subject].outer;
        let observation = if focus.reach == Reach::Call {
            let inside = hir.bindings.iter().filter(|(_, it)| range.contains_range(it.span.range));
            let lets = inside
                .filter(|(_, it)| it.value().is_some_and(|it| !matches!(hir[it], Expr::Lambda(_))));
            Observation::Names(own.iter().copied().chain(lets.map(|(id, _)| id)).collect())
        } else if selected != subject {
            Observation::Part { expr: selected, repeats }
        } else {
            Observation::Nothing
        };
        assembly.wholes.extend((subject == resolved.root).then_some(focus.span.file));
        // A definition that uses itself would otherwise be evaluated twice.
        if let Some((name, _)) = hir.bindings.iter().find(|(_, it)| it.value() == Some(subject)) {
            subject = assembly.add(Expr::Name(name), hir.span(subject));
        }
        assembly.finish(subject, (&enclosing, &own), given, observation)
    }

    pub fn watched(&self) -> Vec<Watched> {
        match &self.observation {
            Observation::Nothing => Vec::new(),
            Observation::Part { expr, .. } => vec![Watched::Expr(*expr)],
            Observation::Names(names) => names.iter().copied().map(Watched::Name).collect(),
        }
    }
}

impl<'db> Assembly<'db> {
    fn new(db: &'db dyn Db, scope: Option<File>, mentions: &[Span]) -> Self {
        let resolved = scope.map(|file| resolve(db, file));
        let (hir, definitions) =
            resolved.map(|it| (it.hir.clone(), it.definitions.clone())).unwrap_or_default();
        let mut this = Self { db, hir, scope, definitions, wholes: Vec::new(), data: Vec::new() };
        this.hir.mentions = mentions.iter().map(|&span| this.declare_data(span)).collect();
        this
    }

    fn add(&mut self, expr: Expr, span: Span) -> ExprId {
        self.hir.nodes.alloc(Node { expr, span, outer: span.range })
    }

    fn source(&mut self, file: File) -> ExprId {
        self.wholes.push(file);
        self.hir.add_file(self.db, file, &self.definitions)
    }

    fn declare(&mut self, name: SmolStr, span: Span, binder: Binder) -> BindingId {
        self.hir.bindings.alloc(Binding { name, span, binder, scope: span.range, uses: Vec::new() })
    }

    fn declare_data(&mut self, span: Span) -> BindingId {
        let binding = self.declare(SmolStr::default(), span, Binder::Parameter);
        self.data.push(binding);
        binding
    }

    /// One that another uses by its parameter's name becomes a definition. Data stands at `span`.
    fn arguments(&mut self, given: &[Given], parameters: &[BindingId], span: Span) -> Vec<ExprId> {
        let source =
            |given: &Given| if let Given::Source(file) = given { Some(*file) } else { None };
        let named =
            parameters.iter().map(|&it| self.hir[it].name.as_str()).zip(given.iter().map(source));
        let shared = data::shared(self.db, &named.collect_vec());
        let mut declared = |given: &Given| source(given).ok_or_else(|| self.declare_data(span));
        let inputs = given.iter().map(&mut declared).collect_vec();
        let others = (0..given.len()).filter(|at| !shared.contains(at));
        let argument = |at: usize| {
            let value = match inputs[at] {
                Ok(file) => self.source(file),
                Err(data) => self.add(Expr::Name(data), span),
            };
            if !shared.contains(&at) {
                return (at, value);
            }
            let (name, place) = (self.hir[parameters[at]].name.clone(), self.hir.span(value));
            // Nothing may take it for a name that is bound inside an expression.
            let nowhere = Span {
                file: self.db.scratch_file("".as_ref(), Language::Heh, ""),
                range: Default::default(),
            };
            let binding = self.declare(name, nowhere, Binder::Letrec { value, range: place.range });
            self.definitions.push(binding);
            (at, self.add(Expr::Name(binding), place))
        };
        shared
            .iter()
            .copied()
            .chain(others)
            .map(argument)
            .sorted_by_key(|it| it.0)
            .map(|it| it.1)
            .collect()
    }

    /// The first of `given` are for the `enclosing` names, and the rest for the subject's `own` parameters.
    fn finish(
        mut self,
        subject: ExprId,
        (enclosing, own): (&[BindingId], &[BindingId]),
        given: &[Given],
        observation: Observation,
    ) -> Outcome {
        let span = self.hir.span(subject);
        let inputs = self.arguments(given, &[enclosing, own].concat(), span);
        let (bound, arguments) = inputs.split_at(enclosing.len());
        let roots = [&[subject], &inputs[..]].concat();
        let needed = self.hir.needs(&roots).into_iter();
        let needed = needed.filter_map(|name| Some((name, self.hir[name].value()?)));
        let (outer, inner): (Vec<_>, Vec<_>) =
            needed.partition(|(name, _)| self.definitions.binary_search(name).is_ok());
        self.check(roots.into_iter().chain(outer.iter().chain(&inner).map(|(_, value)| *value)))?;
        let applied = match arguments {
            [] => subject,
            _ => self.add(Expr::Apply { function: subject, arguments: arguments.to_vec() }, span),
        };
        let lets = outer
            .into_iter()
            .chain(enclosing.iter().copied().zip(bound.iter().copied()))
            .chain(inner);
        let root = lets.collect_vec().into_iter().rfold(applied, |body, (binding, value)| {
            self.add(Expr::Letrec { binding, value, body }, span)
        });
        Ok(Evaluation { hir: self.hir, root, data: self.data, observation })
    }

    /// An error elsewhere in the scope's file doesn't stop an evaluation.
    fn check(&self, reached: impl Iterator<Item = ExprId>) -> Result<(), Vec<Diagnostic>> {
        let (db, hir, reached) = (self.db, &self.hir, reached.collect_vec());
        let files = self.scope.iter().chain(&self.wholes).unique();
        let syntax = files.flat_map(|&file| {
            file.parse(db).errors.iter().map(move |it| Diagnostic::from_syntax(file, it))
        });
        let all = syntax.chain(hir.diagnostics.iter().cloned());
        let is_reached = |error: &Diagnostic| {
            let mut spans = reached.iter().map(|&id| &hir.nodes[id]);
            self.wholes.contains(&error.span.file)
                || spans.any(|it| {
                    it.span.file == error.span.file
                        && it.outer.intersect(error.span.range).is_some()
                })
        };
        let (errors, others): (Vec<_>, Vec<_>) = all.partition(is_reached);
        let mut exprs = reached.iter().flat_map(|&root| hir.descendants(root));
        match exprs.find(|&id| matches!(hir[id], Expr::Broken(_))) {
            _ if !errors.is_empty() => Err(errors),
            // The message about something missing stands beside it, on the token before.
            Some(id) => {
                let start = u32::from(hir.span(id).range.start());
                let nearest =
                    others.into_iter().min_by_key(|it| start.abs_diff(it.span.range.end().into()));
                Err(vec![nearest.unwrap_or_else(|| {
                    Diagnostic::error("syntax", hir.span(id), "expected an expression")
                })])
            }
            None => Ok(()),
        }
    }
}
