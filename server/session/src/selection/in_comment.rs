//! What a command means with the cursor in a `>>>` comment: its expression, or the call that it makes.

use analysis::focus::Example;
use analysis::{Db, Definition, File, Input, Span, TextRange};

use super::commands::{Command, EVALUATE, Offer};
use super::{Question, comments};
use crate::protocol::{Given, OnBehalf};

pub struct InComment {
    /// The comment's expression, or the part of it that is selected.
    pub code: TextRange,
    /// Its call of the definition that takes the selection's place.
    pub call: Option<Example>,
    pub imported: Option<ImportedCall>,
}

/// Its arguments must see the comment's file, so the definition can't take the selection's place.
#[derive(Clone)]
pub struct ImportedCall {
    /// As the comment spells it.
    pub function: String,
    pub arguments: Vec<(Input, String)>,
}

/// The selection and the question to go on with, if the selection is in such a comment.
pub fn interpret(
    db: &dyn Db,
    Span { file, range }: Span,
    question: &Question,
) -> Option<(Span, Question, InComment)> {
    let (text, support) = (file.text(db), analysis::support(file.language(db)));
    if question.given.expression.is_some() || !takes_a_selection(&question.command) {
        return None;
    }
    let comment = comments::at(text, support.comment_marker(), range)?;
    let selected = range.intersect(comment.expression).filter(|it| !it.is_empty());
    let code = selected.unwrap_or(comment.expression);
    let mut found = InComment { code, call: None, imported: None };
    match callee(db, file, &text[code]).filter(|_| !wants_only_the_value(question)) {
        Some(Callee { span, call, .. }) if span.file == file => {
            return Some((span, question.clone(), InComment { call, ..found }));
        }
        Some(callee) => found.imported = callee.imported(db),
        None => {}
    }
    let given = Given { expression: Some(text[code].into()), ..question.given.clone() };
    Some((Span { file, range: comment.range }, Question { given, ..question.clone() }, found))
}

fn takes_a_selection(command: &Command) -> bool {
    match command {
        Command::Fingerprint(_) => true,
        Command::Variable(_) => false,
        _ => !matches!(command.traits().offer, Offer::OnFile | Offer::Internal),
    }
}

fn wants_only_the_value(Question { command, given, .. }: &Question) -> bool {
    let name = match command {
        Command::Fingerprint(OnBehalf { command }) => command.as_deref().unwrap_or(EVALUATE.name()),
        _ => command.name(),
    };
    let Given { bindings, during, condition, visit, .. } = given;
    let is_in_run = during.is_some() || condition.is_some() || visit.is_some();
    name == EVALUATE.name() && bindings.as_ref().is_none_or(|it| it.is_empty()) && !is_in_run
}

struct Callee<'t> {
    /// The start of its name.
    span: Span,
    /// With any modules before it.
    written: &'t str,
    /// There is none if the code is only the name.
    call: Option<Example>,
}

/// The definition of the outermost call, which is the one with the longest arguments.
fn callee<'t>(db: &dyn Db, own: File, code: &'t str) -> Option<Callee<'t>> {
    let (language, support) = (own.language(db), analysis::support(own.language(db)));
    let source = db.scratch_file("<expression>".as_ref(), language, code);
    let last = |name: &str| name.rsplit('.').next().map(String::from);
    let called = |file: File, Definition { name, name_range, .. }| {
        let mut words = code.split(|it: char| !it.is_alphanumeric() && !"_'.".contains(it));
        let written = words.find(|word| last(word) == last(&name))?;
        let span = Span { file, range: TextRange::empty(name_range.start()) };
        let call = support.example(db, span, source);
        (call.is_some() || written == code).then_some(Callee { span, written, call })
    };
    let files = analysis::reachable_files(db, own).into_iter().filter(|it| !it.embedded(db));
    let all = files.flat_map(|file| {
        support.definitions(db, file).into_iter().filter_map(move |it| called(file, it))
    });
    all.max_by_key(|it| {
        let length: usize = it.call.iter().flat_map(|it| &it.arguments).map(String::len).sum();
        // Of two that have one name, the comment's own instance is the one that it names in full.
        let full = support.enclosing(db, it.span.into()).is_some_and(|def| def.name == it.written);
        (length, full, it.span.file == own)
    })
}

impl Callee<'_> {
    fn imported(self, db: &dyn Db) -> Option<ImportedCall> {
        let support = analysis::support(self.span.file.language(db));
        let inputs = support.unit(db, self.span.file, self.span.range).ok()?.inputs;
        let parameters = support.enclosing(db, self.span.into())?.parameters;
        let named = |(position, text): (usize, String)| {
            let own = inputs.iter().zip(&parameters).find(|(_, parameter)| {
                parameter
                    .as_ref()
                    .is_some_and(|it| it.position == position && it.projection.is_none())
            });
            let unnamed = || Input { name: format!("argument{position}"), ty: String::new() };
            (own.map_or_else(unnamed, |(input, _)| input.clone()), text)
        };
        let arguments = self.call?.arguments.into_iter().enumerate().map(named).collect();
        Some(ImportedCall { function: self.written.into(), arguments })
    }
}
