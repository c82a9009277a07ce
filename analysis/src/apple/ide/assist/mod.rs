//! Apple's help while writing.

use itertools::Itertools;
use syntax::apple::{Builtin, SyntaxKind, ast};
use syntax::{TextRange, TextSize};

use super::{Apple, Target};
use crate::apple::hir::{Expr, Primitive};
use crate::apple::ty::{Printer, Table, Ty};
use crate::apple::{Checked, check, infer};
use crate::assist::{Assistance, Call, Candidate, Candidates, Code, Details, Hint};
use crate::{Db, Description, File, Shape, Span};

impl Assistance for Apple {
    fn describe(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Description> {
        let checked @ Checked { hir, types, .. } = check(db, file);
        let (range, ty, expr) = match checked.target(db, file, offset)? {
            Target::Binding(id) => (hir.bindings[id].span.range, types.of_binding(id), None),
            Target::Expr(id) => (hir.span(id).range, types.of_expr(id), Some(id)),
        };
        if ty == Ty::Error {
            return None;
        }
        let mut printer = Printer::new(&types.table);
        let text = &file.text(db)[range];
        let signature = match (expr.map(|id| hir.expr(id)), printer.qualified(&ty)) {
            (None | Some(Expr::Local(_)), ty) => format!("{text}: {ty}"),
            (Some(Expr::Primitive(_)), ty) => format!("{text} : {ty}"),
            (_, ty) => ty,
        };
        let documentation =
            expr.and_then(|id| hir.builtin(id)).map(|builtin| documentation(builtin, text));
        Some(Description {
            range,
            signature,
            shape: shape(&mut printer, &ty),
            documentation,
            ..Description::default()
        })
    }

    fn candidates<'db>(
        &self,
        db: &'db dyn Db,
        file: File,
        offset: TextSize,
    ) -> Option<Candidates<'db>> {
        let Checked { hir, types, .. } = check(db, file);
        let range = match ast::root(file.parse(db)).token_at_offset(offset).left_biased() {
            Some(token) if token.kind() == SyntaxKind::COMMENT => return None,
            Some(token) if token.kind() == SyntaxKind::IDENT => token.text_range(),
            _ => TextRange::empty(offset),
        };
        let in_scope = hir.bindings.iter().filter(|(_, binding)| {
            !binding.scope.is_empty()
                && binding.scope.contains_inclusive(offset)
                && binding.span.range != range
        });
        let names = in_scope.rev().unique_by(|(_, binding)| &binding.name).map(|(id, binding)| {
            Candidate::new(binding.name.clone(), move |_| Details {
                ty: Printer::new(&types.table).qualified(&types.of_binding(id)),
                ..Details::default()
            })
        });
        let builtins = Builtin::ALL.iter().map(|&builtin| {
            Candidate::new(builtin.name(), move |_| complete_builtin(builtin, Span { file, range }))
        });
        let symbols = SYMBOLS.iter().map(|&(label, text, documentation)| {
            Candidate::new(label, move |_| Details {
                text: Some(text.into()),
                documentation: Some(documentation.into()),
                ..Details::default()
            })
        });
        Some(Candidates { range, items: names.chain(builtins).chain(symbols).collect() })
    }

    fn call(&self, _: &dyn Db, _: File, _: TextSize) -> Option<Call> {
        None
    }

    fn hints(&self, _: &dyn Db, _: File, _: TextRange) -> Vec<Hint> {
        Vec::new()
    }

    fn code(&self, _: &dyn Db, _: File, _: TextRange) -> Code {
        Code::default()
    }
}

/// The symbols other than builtins that keyboards lack.
const SYMBOLS: &[(&str, &str, &str)] = &[
    ("lambda", "λ", "`λa. e` is a function of `a`."),
    ("bind", "←", "`a ← e` names `e`, which is evaluated only if it is needed."),
    ("bind strictly", "⟜", "`a ⟜ e` evaluates `e` once, on the spot."),
    ("bind polymorphically", "⇐", "`a ⇐ e` lets each use of `a` have a type of its own."),
    ("open block", "⸎", "`⸎ a ← e; body` is a block that needs no closing brace."),
    ("array", "⟨⟩", "`⟨1,2,3⟩` is an array of its items."),
    ("pi", "𝜋", "The ratio of a circle's circumference to its diameter."),
    ("times", "×", "`Arr (2 × 3) float` has two axes."),
];

fn shape(printer: &mut Printer<'_>, ty: &Ty) -> Option<Shape> {
    let Ty::Array(axes, _) = ty else { return None };
    let extents: Vec<String> =
        axes.iter().map_while(|axes| Some(printer.length(axes.length()?))).collect();
    let rest = &axes[extents.len()..];
    Some(Shape { extents, rest: (!rest.is_empty()).then(|| printer.shape(rest)) })
}

fn documentation(builtin: Builtin, written: &str) -> String {
    let others = builtin.spellings().iter().filter(|&&spelling| !written.starts_with(spelling));
    let also: String = others.map(|spelling| format!(", also written `` {spelling} ``")).collect();
    format!("**{}**{also}\n\n`` {} ``: {}", builtin.name(), builtin.usage(), builtin.description())
}

fn complete_builtin(builtin: Builtin, span: Span) -> Details {
    // Those that carry numbers are offered, and typed, with some in place.
    let (suffix, numbers, cells) = match builtin {
        Builtin::Field => ("1", vec![1], vec![]),
        Builtin::Windows => ("3", vec![3], vec![]),
        Builtin::Convolve => ("{3,3}", vec![3, 3], vec![]),
        Builtin::Rank => ("0}", vec![], vec![vec![]]),
        _ => ("", vec![], vec![]),
    };
    let mut table = Table::default();
    let ty = infer::signature::of(&mut table, &Primitive { builtin, numbers, cells }, span);
    Details {
        text: Some(format!("{}{suffix}", builtin.glyph())),
        ty: Printer::new(&table).qualified(&ty),
        documentation: Some(documentation(builtin, builtin.glyph())),
        ..Details::default()
    }
}
