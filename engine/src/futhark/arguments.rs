//! Arguments that are given as text take their types from the parameters. So they are checked as one
//! application, of the user's function or of a stand-in with the same parameters. That text is ours,
//! and every place in it is shown as the place in the user's text that it came from.

use analysis::futhark::hir::{self, DefId};
use analysis::futhark::ty::{Size, Ty, is_tuple};
use analysis::{Db, Diagnostic, File, Language, OpenNumbers, Span, TextRange, TextSize};
use indexmap::IndexSet;
use itertools::Itertools;

use super::context::Result;
use super::global::{errors, reject};
use super::inputs::Input;
use super::notation::FutharkNotation;
use crate::request::{Argument, Notation};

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
    /// It sees the definitions of `scope`, and before them those `inside` one of its structures.
    pub fn new(
        db: &dyn Db,
        function: &Function<'_>,
        arguments: &[Argument],
        (scope, inside): (Option<File>, Option<DefId>),
        numbers: OpenNumbers,
    ) -> Result<Self> {
        let all_of =
            |file: File| Span { file, range: TextRange::up_to(TextSize::of(file.text(db))) };
        let (head, place) = match *function {
            Function::Written(file) => ((parenthesised(db, file)?, Some(file)), all_of(file)),
            Function::StandIn(inputs, place) => ((stand_in(inputs), None), place),
        };
        let written = arguments.iter().map(|argument| match argument {
            Argument::Source(file) => Ok((parenthesised(db, *file)?, Some(*file))),
            _ => Ok((format!("(??? : {})", type_of_data(argument).unwrap_or_default()), None)),
        });
        let (mut text, mut pieces) = (String::new(), Vec::new());
        for piece in [Ok(head)].into_iter().chain(written).collect::<Result<Vec<_>>>()? {
            let (range, source) =
                (TextRange::at(TextSize::of(&text), TextSize::of(&piece.0)), piece.1);
            pieces.push(Piece { range, source, whole: source.map_or(place, all_of) });
            text = text + &piece.0 + " ";
        }
        let file = db.scratch_file(place.file.path(db), Language::Futhark, &text);
        let this = Application {
            def: hir::application_in(db, file, scope, inside, numbers),
            file,
            pieces,
        };
        // A size that nothing decides, such as that of the payload that `#none` lacks, is taken as 0.
        let errors =
            errors(db, this.def).into_iter().filter(|error| error.code != "ambiguous-size");
        reject(errors.map(|error| this.reworded(db, error, function, arguments)).collect())?;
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

    fn reworded(
        &self,
        db: &dyn Db,
        mut error: Diagnostic,
        function: &Function<'_>,
        arguments: &[Argument],
    ) -> Diagnostic {
        let position = self.position(error.span.range);
        if let Function::StandIn(inputs, _) = function
            && let Some(input) = position.checked_sub(1).and_then(|position| inputs.get(position))
            && error.message.contains(&format!("`{STAND_IN}`"))
        {
            error.message = input.complaint(db);
            if let Some(found) = type_of_data(&arguments[position - 1]) {
                error.message += &format!(", but the data has the type `{found}`");
            }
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

fn type_of_data(argument: &Argument) -> Option<String> {
    Some(FutharkNotation::Plain.type_text(argument.data()?.part()))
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

/// A function with parameters of these inputs' types.
fn stand_in(inputs: &[Input]) -> String {
    let mut writer = TypeWriter::default();
    inputs.iter().for_each(|input| writer.keep_function_sizes(&input.ty));
    let params = inputs.iter().map(|input| format!("(_: {})", writer.ty(&input.ty))).join(" ");
    let mark = |ty: &Ty| if ty.liftedness() == hir::Liftedness::Unlifted { "'" } else { "'^" };
    let types =
        writer.unnamed.iter().enumerate().map(|(index, ty)| format!("{}t{index}", mark(ty)));
    let generics =
        (0..writer.sizes.len()).map(|index| format!("[n{index}]")).chain(types).join(" ");
    format!("let {STAND_IN} {generics} {params} = () in {STAND_IN}")
}

/// Writes types so that they mean the same at the top level of any file.
#[derive(Default)]
struct TypeWriter {
    /// Type parameters and abstract types, which become type parameters.
    unnamed: IndexSet<Ty>,
    /// These become size parameters. The others are left blank, and checked at run time.
    sizes: IndexSet<Size>,
}

impl TypeWriter {
    /// A function has no shape to check at run time.
    fn keep_function_sizes(&mut self, ty: &Ty) {
        let free = ty.free_sizes();
        let mut pending = vec![(ty, false)];
        while let Some((part, in_function)) = pending.pop() {
            if let Ty::Array(size, _) = part
                && in_function
                && size.as_int().is_none()
                && size.vars().iter().all(|var| free.contains(var))
            {
                self.sizes.insert(size.clone());
            }
            let in_function = in_function || matches!(part, Ty::Function(_));
            pending.extend(part.children().into_iter().map(|child| (child, in_function)));
        }
    }

    fn ty(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Prim(prim) => prim.name().into(),
            Ty::Array(size, element) => format!("[{}]{}", self.size(size), self.ty(element)),
            Ty::Record(fields) if is_tuple(fields.iter().map(|(name, _)| name)) => {
                format!("({})", fields.iter().map(|(_, ty)| self.ty(ty)).join(", "))
            }
            Ty::Record(fields) => {
                let mut fields = fields.iter().map(|(name, ty)| format!("{name}: {}", self.ty(ty)));
                format!("{{{}}}", fields.join(", "))
            }
            Ty::Sum(constructors) => {
                let mut constructors = constructors.iter().map(|(name, payload)| {
                    format!(
                        "#{name} {}",
                        payload.iter().map(|ty| format!("({})", self.ty(ty))).join(" ")
                    )
                });
                format!("({})", constructors.join(" | "))
            }
            Ty::Function(arrow) => {
                format!("({} -> {})", self.ty(&arrow.param), self.ty(&arrow.result))
            }
            _ => format!("t{}", self.unnamed.insert_full(ty.without_sizes()).0),
        }
    }

    fn size(&self, size: &Size) -> String {
        let named = self.sizes.get_index_of(size).map(|index| format!("n{index}"));
        named.or(size.as_int().map(|size| size.to_string())).unwrap_or_default()
    }
}
