//! Checks a function together with its arguments, so that each takes its type from its parameter.
//!
//! The user's texts stand side by side as one expression, and every place in it is shown as the place
//! that it came from. What has a type but no text, such as data, stands there as a typed hole.

mod stand_in;

use super::definition_diagnostics;
use super::hir::{self, DefId, Given, TypedHoles};
use super::ty::{Scheme, Ty};
use crate::{Db, Diagnostic, File, Language, OpenNumbers, Span, TextRange, TextSize};

pub enum Callee<'a> {
    /// A file that holds an expression.
    Written(File),
    /// A function that takes these inputs, by name and type, of the selection at this place.
    Inputs(Vec<(&'a str, &'a Ty)>, Span),
}

pub enum Operand {
    /// A file that holds an expression.
    Written(File),
    Data(Ty),
}

/// An expression `function arguments..` that has no errors.
pub struct Application {
    pub def: DefId,
    /// The function, and then each argument.
    pieces: Pieces,
}

struct Pieces {
    file: File,
    all: Vec<Piece>,
}

struct Piece {
    /// With its parentheses.
    range: TextRange,
    /// The file whose text it is, if there is one.
    source: Option<File>,
    /// What to show for all of it.
    whole: Span,
}

/// The message for an input that is given a value of another type.
pub fn complaint(db: &dyn Db, name: &str, ty: &Ty) -> String {
    format!("`{name}` needs a value of type `{}`", ty.display(db))
}

impl Application {
    /// It sees the definitions of `scope`, and before them those `inside` one of its structures.
    pub fn check(
        db: &dyn Db,
        callee: &Callee<'_>,
        operands: &[Operand],
        (scope, inside): (Option<File>, Option<DefId>),
        numbers: OpenNumbers,
    ) -> Result<Self, Vec<Diagnostic>> {
        let all_of =
            |file: File| Span { file, range: TextRange::up_to(TextSize::of(file.text(db))) };
        let (head, place) = match callee {
            Callee::Written(file) => (Part::Written(*file), all_of(*file)),
            Callee::Inputs(inputs, place) => (Part::Hole(taking(db, inputs, operands)), *place),
        };
        let (mut text, mut all, mut holes) = (String::new(), Vec::new(), Vec::new());
        for part in [head].into_iter().chain(operands.iter().map(Part::of)) {
            let start = TextSize::of(&text);
            let source = match part {
                Part::Written(file) => {
                    text += &parenthesised(db, file)?;
                    Some(file)
                }
                Part::Hole(given) => {
                    holes.push((start.into(), given));
                    text += "???";
                    None
                }
            };
            let range = TextRange::new(start, TextSize::of(&text));
            all.push(Piece { range, source, whole: source.map_or(place, all_of) });
            text.push(' ');
        }
        let file = db.scratch_file(place.file.path(db), Language::Futhark, &text);
        let holes = Some(TypedHoles::new(db, holes));
        let parent = hir::Parent::Expression { file, context: scope, inside, numbers, holes };
        let (def, pieces) = (hir::expression_at(db, parent), Pieces { file, all });
        // A size that nothing decides, such as that of the payload that `#none` lacks, is taken as 0.
        let errors = definition_diagnostics(db, def).into_iter();
        let errors = errors.filter(|error| error.is_error() && error.code != "ambiguous-size");
        let errors: Vec<_> = errors.map(|error| pieces.relocated(error)).collect();
        if errors.is_empty() { Ok(Self { def, pieces }) } else { Err(errors) }
    }

    /// The user's own place for one in this application. Any other stays as it is.
    pub fn origin(&self, span: Span) -> Span {
        self.pieces.origin(span)
    }
}

enum Part {
    Written(File),
    Hole(Given),
}

impl Part {
    fn of(operand: &Operand) -> Self {
        match operand {
            Operand::Written(file) => Self::Written(*file),
            Operand::Data(ty) => {
                Self::Hole(Given { scheme: Scheme::plain(ty.clone()), complaints: Vec::new() })
            }
        }
    }
}

fn taking(db: &dyn Db, inputs: &[(&str, &Ty)], operands: &[Operand]) -> Given {
    let complaints = inputs.iter().zip(operands).map(|(&(name, ty), operand)| match operand {
        Operand::Written(_) => complaint(db, name, ty),
        Operand::Data(found) => {
            format!(
                "{}, but the data has the type `{}`",
                complaint(db, name, ty),
                found.display(db)
            )
        }
    });
    let types: Vec<&Ty> = inputs.iter().map(|input| input.1).collect();
    Given { scheme: stand_in::scheme(&types), complaints: complaints.collect() }
}

impl Pieces {
    fn around(&self, range: TextRange) -> &Piece {
        self.all.iter().find(|piece| piece.range.contains_range(range)).unwrap_or(&self.all[0])
    }

    fn origin(&self, span: Span) -> Span {
        if span.file != self.file {
            return span;
        }
        let piece = self.around(span.range);
        piece.inside(span.range).unwrap_or(piece.whole)
    }

    fn relocated(&self, mut error: Diagnostic) -> Diagnostic {
        let piece = self.around(error.span.range);
        error.span = self.origin(error.span);
        error.related.iter_mut().for_each(|label| label.span = self.origin(label.span));
        error.fixes.retain_mut(|fix| {
            let mut edits = fix.edits.iter_mut();
            edits.all(|edit| piece.inside(edit.range).map(|span| edit.range = span.range).is_some())
        });
        error
    }
}

impl Piece {
    fn inside(&self, range: TextRange) -> Option<Span> {
        let range = range.checked_sub(self.range.start() + TextSize::of('('))?;
        self.source
            .filter(|_| self.whole.range.contains_range(range))
            .map(|file| Span { file, range })
    }
}

fn parenthesised(db: &dyn Db, expression: File) -> Result<String, Vec<Diagnostic>> {
    let text = expression.text(db);
    let errors = syntax::futhark::parse_expression(text).errors;
    if !errors.is_empty() {
        return Err(errors
            .iter()
            .map(|error| Diagnostic::from_syntax(expression, error))
            .collect());
    }
    // A byte order mark is as long as three spaces, and the text may end in a comment.
    Ok(format!(
        "({}\n)",
        text.strip_prefix('\u{feff}').map_or(text.into(), |rest| format!("   {rest}"))
    ))
}
