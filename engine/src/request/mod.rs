//! What can be asked of the engine, and what each language's lowering gives back.

mod data;
mod executable;
mod failure;
mod lazy;
mod lengths;
mod marks;
mod observe;
mod picks;
mod sites;

use analysis::focus::Focus;
use analysis::{Db, Diagnostic, File, Span, TextRange, TextSize};
use compiler::ir::{Atom, Body, Builder, FailureKind, Program, Value};
pub use data::{Contents, Data, Layout, Notation, Part};
pub use executable::{Engine, Executable, LastRun};
pub(crate) use failure::{diagnose, failed_check};
pub use lazy::{
    Count, Dimension, Element, Evaluator, LazyValue, Outcome, Patience, Position, Previewed,
    Segment,
};
pub(crate) use lengths::{Measurable, lengths};
pub(crate) use marks::{FIRST_MARK, Shown, Trial, mentions, unshadowed};
pub use marks::{Frame, Mark, MarkKind, Marking, Variable};
pub use observe::{Probe, ProbeKind, ProbeSink, Recorder, Relay, Samples};
pub use picks::Pick;
pub use sites::Spans;
pub(crate) use sites::site_at;

/// Every length that the types leave open. One length for all suits most code whose signature says
/// less than it needs.
pub(crate) const GENERATED_LENGTH: usize = 4;

/// The message that ends a run whose selection is in a branch that it doesn't take.
pub const NOT_TAKEN: &str = "this is in a branch not taken, with these inputs";

#[derive(Clone, Debug)]
pub struct Request {
    pub subject: Subject,
    /// For a selection, one for each of its unit's inputs, in order. Otherwise the subject is
    /// applied to them; with too few, the result is a function.
    pub arguments: Vec<Argument>,
    /// Parts of the arguments, which the lowered function takes as further inputs.
    pub picks: Vec<Pick>,
    /// For an expression that is typed in a function: the variable there that each argument is the value of.
    pub variables: Vec<String>,
    /// The value of each data file that the subject or the arguments mention.
    pub mentions: Vec<Mention>,
    /// Values that stand in for definitions in the scope of an expression, each where that is named.
    pub kept: Vec<Mention>,
    /// Decides every random number.
    pub seed: u64,
    /// Only for a look inside its run.
    pub marking: Option<Marking>,
}

#[derive(Clone, Debug)]
pub struct Mention {
    /// Where the `@` and the path are written, or a kept value is declared.
    pub span: Span,
    pub data: Data,
}

#[derive(Clone, Copy, Debug)]
pub enum Subject {
    /// A file whose whole text is one expression: a scratch file, or an Apple program. It sees the
    /// top-level definitions of `scope`.
    Expression { source: File, scope: Option<File> },
    /// The unit at this range. Its arguments see the file's top-level definitions.
    Selection(Span),
    /// A selection with more of the code around it in force.
    Focus(Focus),
}

#[derive(Clone, Debug)]
pub enum Argument {
    /// A scratch file that holds an expression, which takes its type from the parameter.
    Source(File),
    Data(Value),
    /// Data with tuples, records or sums in it.
    Compound(Data),
}

#[derive(Clone, Debug)]
pub enum Error {
    /// The program or its inputs are at fault, before any run. Never empty.
    Program(Vec<Diagnostic>),
    /// A run stopped, or passed a limit on its way to one.
    Failed {
        kind: FailureKind,
        /// See [`compiler::ir::Failure::details`].
        details: Vec<String>,
        diagnostic: Box<Diagnostic>,
    },
    /// Skald is at fault.
    Internal(String),
}

/// A request in IR, as a function of its inputs, so that it can be called or differentiated.
pub struct Lowered {
    /// Has exactly one body open, which has computed the inputs and all that `function` captures.
    pub builder: Builder,
    /// One for each argument, and then for each pick. One that holds only a function has no atoms.
    pub inputs: Vec<LoweredInput>,
    /// Takes the inputs' atoms, in order, and gives the leaves of `result`.
    pub function: Body,
    pub result: Layout,
    /// What the key of each probe stands for, and the layout of its values.
    pub probes: Vec<(Probe, Layout)>,
    /// Those that the request asks for, in the order of their keys.
    pub marks: Vec<Mark>,
    /// The program's own arrays and sizes.
    pub(crate) measurable: Vec<Measurable>,
    /// Whether it has a fold that only a run can [judge](Engine::broken_laws).
    pub(crate) has_doubtful_fold: bool,
}

#[derive(Clone)]
pub struct LoweredInput {
    pub layout: Layout,
    /// The leaves of `layout`.
    pub atoms: Vec<Atom>,
}

impl Subject {
    pub fn span(self, db: &dyn Db) -> Span {
        match self {
            Subject::Expression { source: file, .. } => {
                Span { file, range: TextRange::up_to(TextSize::of(file.text(db).trim_end())) }
            }
            Subject::Selection(span) | Subject::Focus(Focus { span, .. }) => span,
        }
    }

    pub fn file(self) -> File {
        match self {
            Subject::Expression { source, .. } => source,
            Subject::Selection(span) | Subject::Focus(Focus { span, .. }) => span.file,
        }
    }

    /// The file whose definitions it sees.
    pub fn scope(self) -> Option<File> {
        match self {
            Subject::Expression { scope, .. } => scope,
            _ => Some(self.file()),
        }
    }

    /// For either kind of selection.
    pub fn focus(self) -> Option<Focus> {
        match self {
            Subject::Expression { .. } => None,
            Subject::Selection(span) => Some(span.into()),
            Subject::Focus(focus) => Some(focus),
        }
    }
}

impl Lowered {
    /// The program that applies the function to its inputs, and the layout of its result. Its `main`
    /// takes the leaves of the arguments that are data.
    pub fn into_program(self) -> (Program, Layout) {
        let (program, layout, _) = self.into_measurable_program();
        (program, layout)
    }

    pub(crate) fn into_measurable_program(mut self) -> (Program, Layout, Vec<Measurable>) {
        let mut names = self.function.params.iter().copied().zip(self.arguments()).collect();
        let results = self.builder.inline_with(&self.function, &mut names);
        for atom in self.measurable.iter_mut().flat_map(|(_, atoms)| atoms) {
            *atom = atom.substituted(&names);
        }
        (self.builder.into_program(Vec::new(), results), self.result, self.measurable)
    }

    fn arguments(&self) -> Vec<Atom> {
        self.inputs.iter().flat_map(|input| input.atoms.clone()).collect()
    }
}

impl Request {
    /// One that has no arguments and mentions no data.
    pub fn of(subject: Subject) -> Request {
        Request {
            subject,
            arguments: Vec::new(),
            picks: Vec::new(),
            variables: Vec::new(),
            mentions: Vec::new(),
            kept: Vec::new(),
            seed: 0,
            marking: None,
        }
    }

    /// The kept values, that of the mentions, and then that of the arguments.
    pub(crate) fn data(&self) -> impl Iterator<Item = Data> {
        let mentioned = self.kept.iter().chain(&self.mentions).map(|mention| mention.data.clone());
        mentioned.chain(self.arguments.iter().filter_map(Argument::data))
    }

    /// The last parameters of a lowered program. Only their types are in the program itself, so that other
    /// data of those types needs no other code.
    pub(crate) fn data_leaves(&self) -> Vec<Value> {
        self.data().flat_map(|data| data.leaves).collect()
    }
}

impl Argument {
    /// Unless it's source.
    pub fn data(&self) -> Option<Data> {
        match self {
            Argument::Source(_) => None,
            Argument::Data(value) => Some(value.clone().into()),
            Argument::Compound(data) => Some(data.clone()),
        }
    }
}

impl From<Data> for Argument {
    fn from(data: Data) -> Self {
        let plain = data.part().as_value().cloned();
        plain.map_or(Argument::Compound(data), Argument::Data)
    }
}

impl Error {
    pub fn is_not_taken(&self) -> bool {
        matches!(self, Error::Failed { kind: FailureKind::BranchNotTaken, .. })
    }

    /// What the program did wrong, which is never nothing, or else what skald did.
    pub fn diagnostics(&self) -> Result<&[Diagnostic], &str> {
        match self {
            Error::Program(faults) => Ok(faults),
            Error::Failed { diagnostic, .. } => Ok(std::slice::from_ref(diagnostic)),
            Error::Internal(reason) => Err(reason),
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Error::Program(vec![diagnostic])
    }
}
