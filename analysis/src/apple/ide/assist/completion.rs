//! The names in scope, the glyphs by their English names, and the words of a type.

use std::rc::Rc;

use itertools::Itertools;
use syntax::apple::{Builtin, Form, SyntaxKind, SyntaxToken, ast};
use syntax::{TextRange, TextSize};

use super::calls::Application;
use super::hover::documentation;
use crate::apple::hir::Primitive;
use crate::apple::ty::{Axes, Class, Printer, Table, Ty};
use crate::apple::{Checked, check, infer};
use crate::assist::{Candidate, Candidates, CompletionKind, Details, Docs, Fit};
use crate::{Db, File, Span};

/// The symbols other than builtins that keyboards lack.
const SYMBOLS: &[(&str, &str, &str)] = &[
    ("lambda", "λ", "`λa. e` is a function of `a`."),
    ("bind", "←", "`a ← e` names `e`, which is evaluated only if it is needed."),
    ("bind strictly", "⟜", "`a ⟜ e` evaluates `e` once, on the spot."),
    ("bind polymorphically", "⇐", "`a ⇐ e` lets each use of `a` have a type of its own."),
    ("open block", "⸎", "`⸎ a ← e; body` is a block that needs no closing brace."),
    ("array", "⟨⟩", "`⟨1,2,3⟩` is an array of its items."),
    ("pi", "𝜋", "The ratio of a circle's circumference to its diameter."),
];

/// What an annotation is made of.
const TYPE_WORDS: &[(&str, &str, &str)] = &[
    ("float", "float", "A 64-bit floating-point number."),
    ("int", "int", "A 64-bit integer."),
    ("bool", "bool", "`#t` or `#f`."),
    ("Vec", "Vec", "`Vec n float` has one axis."),
    ("Arr", "Arr", "`Arr sh float` has the axes `sh`."),
    ("M", "M", "`M float` is a matrix of any size."),
    ("Nil", "Nil", "No axes."),
    ("Cons", "`Cons`", "An axis, before the other axes."),
    ("times", "×", "`Arr (2 × 3) float` has two axes."),
    ("arrow", "→", "`int → float` is a function."),
];

/// The type that the place wants, and the table that it lives in.
type Expected = Rc<Option<(Table, Ty)>>;

pub fn candidates(db: &dyn Db, file: File, offset: TextSize) -> Option<Candidates<'_>> {
    let token = ast::root(file.parse(db)).token_at_offset(offset).left_biased();
    let range = match &token {
        Some(token) if token.kind() == SyntaxKind::COMMENT => return None,
        Some(token) if token.parent().is_some_and(|it| it.kind() == SyntaxKind::NAME) => {
            return None;
        }
        Some(token)
            if token.text().chars().all(|c| c.is_ascii_alphabetic())
                || token.kind() == SyntaxKind::IDENT =>
        {
            token.text_range()
        }
        _ => TextRange::empty(offset),
    };
    if token.as_ref().is_some_and(|token| opens_block(token, range) || is_length(token)) {
        return None;
    }
    if token.is_some_and(|token| is_in_type(token, range)) {
        return Some(Candidates { range, items: TYPE_WORDS.iter().map(keyword).collect() });
    }
    let Checked { hir, types, .. } = check(db, file);
    let expected: Expected =
        Rc::new(Application::around(db, file, offset).next().and_then(|it| it.expected()));
    // Where nothing has been typed yet, an open block or lambda ends before the cursor.
    let anchor = TextSize::of(file.text(db)[..offset.into()].trim_end());
    let in_scope = hir
        .bindings
        .iter()
        .filter(|(_, it)| !it.scope.is_empty() && it.scope.contains_inclusive(anchor));
    let names = in_scope.rev().unique_by(|(_, binding)| &binding.name).map(|(id, binding)| {
        let expected = expected.clone();
        Candidate::new(binding.name.clone(), move |_| {
            typed(&types.table, &types.of_binding(id), &expected)
        })
    });
    let builtins = Builtin::ALL.iter().map(|&builtin| {
        let expected = expected.clone();
        Candidate::new(builtin.name(), move |docs| {
            glyph(builtin, Span { file, range }, &expected, docs)
        })
    });
    Some(Candidates {
        range,
        items: names.chain(builtins).chain(SYMBOLS.iter().map(keyword)).collect(),
    })
}

fn code_before(token: SyntaxToken, word: TextRange) -> Option<SyntaxToken> {
    let mut earlier = std::iter::successors(Some(token), SyntaxToken::prev_token);
    earlier.find(|it| {
        !matches!(it.kind(), SyntaxKind::WHITESPACE | SyntaxKind::COMMENT)
            && it.text_range().end() <= word.start()
    })
}

/// A block's first word is a new name, though no arrow shows it yet. After a `;` the word may also
/// start the block's result, so it's taken for a new name only while it's as short as most are.
fn opens_block(token: &SyntaxToken, word: TextRange) -> bool {
    const LONGEST_NEW_NAME: u32 = 2;
    let is_short = (1..=LONGEST_NEW_NAME).contains(&word.len().into());
    code_before(token.clone(), word).is_some_and(|it| {
        matches!(it.text(), "{" | "⸎") || it.kind() == SyntaxKind::SEMICOLON && is_short
    })
}

/// An annotation declares its lengths by using them. A capital may be the start of `Nil`.
fn is_length(token: &SyntaxToken) -> bool {
    token.kind() == SyntaxKind::IDENT
        && token.parent().is_some_and(|it| it.kind() == SyntaxKind::SHAPE)
        && !token.text().starts_with(char::is_uppercase)
}

/// Whether a word continues an annotation that isn't yet whole.
fn is_in_type(token: SyntaxToken, word: TextRange) -> bool {
    code_before(token, word).is_some_and(|previous| {
        let mut around = previous.parent_ancestors();
        previous.kind() != SyntaxKind::SCALAR_KW
            && around.any(|node| node.kind() == SyntaxKind::ANNOTATION)
    })
}

fn keyword<'db>(
    &(label, text, documentation): &(&'static str, &'static str, &'static str),
) -> Candidate<'db> {
    Candidate::new(label, move |docs| Details {
        kind: CompletionKind::Keyword,
        text: Some(text.into()),
        documentation: docs.then(|| Some(documentation.into())),
        ..Details::default()
    })
}

fn glyph(builtin: Builtin, span: Span, expected: &Expected, docs: Docs) -> Details {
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
    let mut details = typed(&table, &table.resolve(&ty), expected);
    if builtin.form() != Form::Prefix {
        (details.kind, details.fit) = (CompletionKind::Operator, Fit::Unknown);
    }
    Details {
        text: Some(format!("{}{suffix}", builtin.glyph())),
        documentation: docs.then(|| Some(documentation(builtin, builtin.glyph()))),
        ..details
    }
}

fn typed(table: &Table, ty: &Ty, expected: &Expected) -> Details {
    let (params, result) = ty.uncurried();
    let fit = match &**expected {
        Some((theirs, wanted)) if !is_anything(theirs, wanted) && *ty != Ty::Error => {
            let gives_it = !is_anything(table, result)
                && agreement((table, result), (theirs, wanted)) != Fit::Unknown;
            agreement((table, ty), (theirs, wanted)).min(if gives_it {
                Fit::Result
            } else {
                Fit::Unknown
            })
        }
        _ => Fit::Unknown,
    };
    let kind = if params.is_empty() { CompletionKind::Variable } else { CompletionKind::Function };
    Details { kind, ty: Printer::new(table).qualified(ty), fit, ..Details::default() }
}

fn is_anything(table: &Table, ty: &Ty) -> bool {
    matches!(ty, Ty::Var(var) if table[*var].classes.is_empty() && table[*var].fields.is_empty())
}

/// How well two types agree in form. Each has its own table, so they can't be unified.
fn agreement(a: (&Table, &Ty), b: (&Table, &Ty)) -> Fit {
    let own = match (a.1, b.1) {
        (Ty::Var(_), Ty::Var(_)) | (Ty::Error, _) | (_, Ty::Error) => return Fit::Exact,
        (_, Ty::Var(_)) => return agreement(b, a),
        (Ty::Var(var), ty) => {
            let admits = a.0[*var].classes.iter().all(|class| is_in_class(ty, *class));
            return if admits { Fit::Exact } else { Fit::Unknown };
        }
        (Ty::Int | Ty::Count(_), Ty::Int | Ty::Count(_)) | (Ty::Function(..), Ty::Function(..)) => {
            Fit::Exact
        }
        (Ty::Array(left, _), Ty::Array(right, _)) => {
            let fixed = |axes: &Axes| axes.length().is_some_and(|it| it.vars().next().is_none());
            let differs = left.iter().zip(right).any(|(a, b)| fixed(a) && fixed(b) && a != b);
            if differs { Fit::Form } else { Fit::Exact }
        }
        (Ty::Tuple(left), Ty::Tuple(right)) if left.len() == right.len() => Fit::Exact,
        (left, right) if left == right => Fit::Exact,
        _ => return Fit::Unknown,
    };
    a.1.parts().zip(b.1.parts()).fold(own, |fit, (x, y)| fit.max(agreement((a.0, x), (b.0, y))))
}

fn is_in_class(ty: &Ty, class: Class) -> bool {
    match class {
        Class::Num | Class::Ord => matches!(ty, Ty::Int | Ty::Count(_) | Ty::Float),
        Class::Bits => matches!(ty, Ty::Int | Ty::Count(_) | Ty::Bool),
        Class::Eq => !matches!(ty, Ty::Function(..)),
        Class::Element => !matches!(ty, Ty::Array(..)),
    }
}
