//! Arguments that are given as text take their types from the parameters. So they are checked as one
//! application, of the user's function or of a stand-in with the same parameters. That text is ours,
//! and every place in it is shown as the place in the user's text that it came from.

use analysis::futhark::hir::{self, DefId};
use analysis::futhark::ty::{Ty, is_tuple};
use analysis::{Db, Diagnostic, File, Language, Span, TextRange, TextSize};
use indexmap::IndexSet;
use itertools::Itertools;

use super::context::Result;
use super::global::{errors, reject};
use super::inputs::Input;
use crate::evaluate::Argument;

const STAND_IN: &str = "inputs";

pub enum Function<'a> {
    /// A file that holds an expression.
    Written(File),
    /// One that takes these inputs of the selection at this place.
    StandIn(&'a [Input], Span),
}

/// An expression `function arguments..` that has no errors.
pub struct Application {
    pub def: DefId,
    file: File,
    /// The function, and then each argument.
    pieces: Vec<Piece>,
}

struct Piece {
    /// With its parentheses.
    range: TextRange,
    /// The file whose text it is, if there is one.
    source: Option<File>,
    /// What to show for all of it.
    whole: Span,
}

impl Application {
    /// It sees the definitions of `scope`.
    pub fn new(
        db: &dyn Db,
        function: &Function<'_>,
        arguments: &[Argument],
        scope: Option<File>,
    ) -> Result<Self> {
        let all_of =
            |file: File| Span { file, range: TextRange::up_to(TextSize::of(file.text(db))) };
        let (head, place) = match *function {
            Function::Written(file) => ((parenthesised(db, file)?, Some(file)), all_of(file)),
            Function::StandIn(inputs, place) => ((stand_in(inputs), None), place),
        };
        let arguments = arguments.iter().map(|argument| match argument {
            Argument::Source(file) => Ok((parenthesised(db, *file)?, Some(*file))),
            Argument::Data(data) => {
                let shape = data.shape().iter().map(|extent| format!("[{extent}]")).join("");
                Ok((format!("(??? : {shape}{})", data.ty().prim()), None))
            }
        });
        let (mut text, mut pieces) = (String::new(), Vec::new());
        for piece in [Ok(head)].into_iter().chain(arguments).collect::<Result<Vec<_>>>()? {
            let (range, source) =
                (TextRange::at(TextSize::of(&text), TextSize::of(&piece.0)), piece.1);
            pieces.push(Piece { range, source, whole: source.map_or(place, all_of) });
            text = text + &piece.0 + " ";
        }
        let file = db.scratch_file(place.file.path(db), Language::Futhark, &text);
        let this = Application { def: hir::expression(db, file, scope), file, pieces };
        reject(
            errors(db, this.def)
                .into_iter()
                .map(|error| this.reworded(db, error, function))
                .collect(),
        )?;
        Ok(this)
    }

    /// The user's own place for one in this application. Any other stays as it is.
    pub fn origin(&self, span: Span) -> Span {
        if span.file != self.file {
            return span;
        }
        let piece = &self.pieces[self.position(span.range)];
        piece.inside(span.range).unwrap_or(piece.whole)
    }

    fn position(&self, range: TextRange) -> usize {
        self.pieces.iter().position(|piece| piece.range.contains_range(range)).unwrap_or(0)
    }

    fn reworded(&self, db: &dyn Db, mut error: Diagnostic, function: &Function<'_>) -> Diagnostic {
        let position = self.position(error.span.range);
        if let Function::StandIn(inputs, _) = function
            && let Some(input) = position.checked_sub(1).and_then(|position| inputs.get(position))
            && error.message.contains(&format!("`{STAND_IN}`"))
        {
            error.message = input.complaint(db);
            error.related.clear();
        }
        error.span = self.origin(error.span);
        error.related.iter_mut().for_each(|label| label.span = self.origin(label.span));
        error.fixes.retain_mut(|fix| {
            fix.edits.iter_mut().all(|edit| {
                self.pieces[position]
                    .inside(edit.range)
                    .map(|span| edit.range = span.range)
                    .is_some()
            })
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

fn parenthesised(db: &dyn Db, expression: File) -> Result<String> {
    let text = expression.text(db);
    let errors = syntax::futhark::parse_expression(text).errors;
    reject(errors.iter().map(|error| Diagnostic::from_syntax(expression, error)).collect())?;
    // A byte order mark is as long as three spaces, and the text may end in a comment.
    Ok(format!(
        "({}\n)",
        text.strip_prefix('\u{feff}').map_or(text.into(), |rest| format!("   {rest}"))
    ))
}

/// A function with parameters of these inputs' types. Sizes are left to a check at run time, and a
/// type that may have no name at the top level becomes a type parameter.
fn stand_in(inputs: &[Input]) -> String {
    let mut unnamed = IndexSet::new();
    let params =
        inputs.iter().map(|input| format!("(_: {})", written(&input.ty, &mut unnamed))).join(" ");
    let mark = |ty: &Ty| if ty.liftedness() == hir::Liftedness::Unlifted { "'" } else { "'^" };
    let generics =
        unnamed.iter().enumerate().map(|(index, ty)| format!("{}t{index} ", mark(ty))).join("");
    format!("let {STAND_IN} {generics}{params} = () in {STAND_IN}")
}

fn written(ty: &Ty, unnamed: &mut IndexSet<Ty>) -> String {
    let mut atom = |ty: &Ty| match ty {
        Ty::Sum(_) | Ty::Function(_) => format!("({})", written(ty, unnamed)),
        _ => written(ty, unnamed),
    };
    match ty {
        Ty::Prim(prim) => prim.name().into(),
        Ty::Array(_, element) => format!("[]{}", atom(element)),
        Ty::Record(fields) if is_tuple(fields.iter().map(|(name, _)| name)) => {
            format!("({})", fields.iter().map(|(_, ty)| atom(ty)).join(", "))
        }
        Ty::Record(fields) => {
            format!(
                "{{{}}}",
                fields.iter().map(|(name, ty)| format!("{name}: {}", atom(ty))).join(", ")
            )
        }
        Ty::Sum(constructors) => {
            let constructor = |(name, payload): &(hir::Name, Vec<Ty>)| {
                format!("#{name} {}", payload.iter().map(&mut atom).join(" "))
            };
            constructors.iter().map(constructor).join(" | ")
        }
        Ty::Function(arrow) => format!("{} -> {}", atom(&arrow.param), atom(&arrow.result)),
        _ => format!("t{}", unnamed.insert_full(ty.without_sizes()).0),
    }
}
