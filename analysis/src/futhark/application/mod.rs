//! Checks a function together with its arguments, so that each takes its type from its parameter.
//!
//! The user's texts stand side by side as one expression, and every place in it is shown as the place
//! that it came from. What has a type but no text, such as data, stands there as a typed hole.
//! An argument that another uses is bound by a `let`, so that both uses have one type.

mod stand_in;

use itertools::Itertools;

use super::hir::{self, DefId, Given, TypedHoles};
use super::ty::{Scheme, Ty};
use super::{definition_diagnostics, infer};
use crate::data::{self, Wanted};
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

/// What is to be checked.
pub struct Call<'a> {
    pub callee: Callee<'a>,
    pub operands: Vec<Operand>,
    /// The data files that their texts mention. `None` is a type that isn't decided yet.
    pub mentions: Vec<(Span, Option<Ty>)>,
    /// It sees the definitions of `scope`, and before them those `inside` one of its structures.
    pub scope: Option<File>,
    pub inside: Option<DefId>,
    pub numbers: OpenNumbers,
}

/// An expression `function arguments..`.
pub struct Application {
    pub def: DefId,
    /// The hole of each mention, unless no text has it, and then that of each operand that is data.
    pub holes: Vec<Option<Span>>,
    pieces: Pieces,
}

struct Pieces {
    file: File,
    all: Vec<Piece>,
    /// The function's, for what lies between the others.
    place: Span,
}

/// The text of an application, as it grows.
#[derive(Default)]
struct Draft {
    text: String,
    pieces: Vec<Piece>,
    holes: Vec<(u32, Given)>,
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

impl Call<'_> {
    /// The application, if it has no errors.
    pub fn check(&self, db: &dyn Db) -> Result<Application, Vec<Diagnostic>> {
        let application = self.assemble(db)?;
        // A size that nothing decides, such as that of the payload that `#none` lacks, is taken as 0.
        let errors = definition_diagnostics(db, application.def).into_iter();
        let errors = errors.filter(|error| error.is_error() && error.code != "ambiguous-size");
        let errors: Vec<_> = errors.map(|error| application.pieces.relocated(error)).collect();
        if errors.is_empty() { Ok(application) } else { Err(errors) }
    }

    /// What is asked of each mention, whatever errors there are.
    pub fn wanted(&self, db: &dyn Db) -> Option<Vec<Wanted>> {
        let Application { def, holes, .. } = self.assemble(db).ok()?;
        let (all, spans) = (infer::wanted(db, def), hir::spans(db, def));
        let of = |hole: &Option<Span>| all.iter().find(|it| Some(spans.expr(it.0)) == *hole);
        let mentions = holes[..self.mentions.len()].iter();
        Some(mentions.map(|hole| of(hole).map(|it| it.1.clone()).unwrap_or_default()).collect())
    }

    fn assemble(&self, db: &dyn Db) -> Result<Application, Vec<Diagnostic>> {
        let (inputs, place) = match &self.callee {
            Callee::Written(file) => (&[][..], all_of(db, *file)),
            Callee::Inputs(inputs, place) => (&inputs[..], *place),
        };
        let named = inputs.iter().zip(&self.operands).map(|(input, it)| (input.0, it.source()));
        let shared = data::shared(db, &named.collect_vec());
        let (mut draft, mut ranges) =
            (Draft::default(), vec![TextRange::default(); self.operands.len()]);
        for &at in &shared {
            draft.text += &format!("let {} = ", inputs[at].0);
            ranges[at] = draft.operand(db, &self.operands[at], place)?;
            draft.text += "in ";
        }
        match self.callee {
            Callee::Written(file) => draft.written(db, file)?,
            Callee::Inputs(..) => draft.hole(taking(db, inputs, &self.operands), place),
        };
        for (at, operand) in self.operands.iter().enumerate() {
            if shared.contains(&at) {
                draft.add(inputs[at].0, None, operand.source().map_or(place, |it| all_of(db, it)));
            } else {
                ranges[at] = draft.operand(db, operand, place)?;
            }
        }
        let mentioned =
            self.mentions.iter().map(|(span, ty)| draft.mention(*span, ty)).collect_vec();
        let given = self.operands.iter().zip(ranges).filter(|it| it.0.source().is_none());
        let file = db.scratch_file(place.file.path(db), Language::Futhark, &draft.text);
        let ranges = mentioned.into_iter().chain(given.map(|it| Some(it.1)));
        let Call { scope: context, inside, numbers, .. } = *self;
        let holes = Some(TypedHoles::new(db, draft.holes));
        Ok(Application {
            def: hir::expression_at(
                db,
                hir::Parent::Expression { file, context, inside, numbers, holes },
            ),
            holes: ranges.map(|range| Some(Span { file, range: range? })).collect(),
            pieces: Pieces { file, all: draft.pieces, place },
        })
    }
}

impl Application {
    /// The user's own place for one in this application. Any other stays as it is.
    pub fn origin(&self, span: Span) -> Span {
        self.pieces.origin(span)
    }
}

impl Operand {
    fn source(&self) -> Option<File> {
        match self {
            Operand::Written(file) => Some(*file),
            Operand::Data(_) => None,
        }
    }
}

impl Draft {
    fn operand(
        &mut self,
        db: &dyn Db,
        operand: &Operand,
        place: Span,
    ) -> Result<TextRange, Vec<Diagnostic>> {
        match operand {
            Operand::Written(file) => self.written(db, *file),
            Operand::Data(ty) => Ok(self.hole(given(Scheme::plain(ty.clone())), place)),
        }
    }

    fn written(&mut self, db: &dyn Db, file: File) -> Result<TextRange, Vec<Diagnostic>> {
        Ok(self.add(&parenthesised(db, file)?, Some(file), all_of(db, file)))
    }

    fn hole(&mut self, given: Given, place: Span) -> TextRange {
        self.holes.push((TextSize::of(&self.text).into(), given));
        self.add("???", None, place)
    }

    fn add(&mut self, text: &str, source: Option<File>, whole: Span) -> TextRange {
        let range = TextRange::at(TextSize::of(&self.text), TextSize::of(text));
        self.text.extend([text, " "]);
        self.pieces.push(Piece { range, source, whole });
        range
    }

    /// Gives a type to the hole that a mention is.
    fn mention(&mut self, span: Span, ty: &Option<Ty>) -> Option<TextRange> {
        let piece = self.pieces.iter().find(|piece| piece.source == Some(span.file))?;
        let range = span.range + piece.range.start() + TextSize::of('(');
        let scheme = ty.clone().map_or_else(stand_in::any_data, Scheme::plain);
        self.holes.push((range.start().into(), given(scheme)));
        Some(range)
    }
}

fn all_of(db: &dyn Db, file: File) -> Span {
    Span { file, range: TextRange::up_to(TextSize::of(file.text(db))) }
}

fn given(scheme: Scheme) -> Given {
    Given { scheme, complaints: Vec::new() }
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
    fn around(&self, range: TextRange) -> Option<&Piece> {
        self.all.iter().find(|piece| piece.range.contains_range(range))
    }

    fn origin(&self, span: Span) -> Span {
        if span.file != self.file {
            return span;
        }
        self.around(span.range).map_or(self.place, |it| it.inside(span.range).unwrap_or(it.whole))
    }

    fn relocated(&self, mut error: Diagnostic) -> Diagnostic {
        let piece = self.around(error.span.range);
        error.span = self.origin(error.span);
        error.related.iter_mut().for_each(|label| label.span = self.origin(label.span));
        error.fixes.retain_mut(|fix| {
            let mut edits = fix.edits.iter_mut();
            let inside = |range| piece?.inside(range);
            edits.all(|edit| inside(edit.range).map(|span| edit.range = span.range).is_some())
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
