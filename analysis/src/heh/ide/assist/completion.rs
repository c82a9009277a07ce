//! What could be written at the cursor: names in scope, built-ins, keywords, and `ω` and `λ` by name.

use itertools::Itertools;
use syntax::heh::SyntaxKind::{self, *};
use syntax::heh::SyntaxToken;
use syntax::parser::Kind as _;
use syntax::{TextRange, TextSize};

use super::{hover, token_before};
use crate::assist::{Candidate, Candidates, CompletionKind, Details, Fit};
use crate::heh::hir::BindingId;
use crate::heh::infer::{Kind, Printer, Shapes};
use crate::heh::{Builtin, resolve, shapes};
use crate::{Db, File};

/// Each with what it's found by, what is written, and what it means.
const KEYWORDS: [(SyntaxKind, &str, &str, &str); 11] = [
    (
        OMEGA,
        "omega",
        "ω",
        "`ω` is the first infinite ordinal. `1 + ω` is `ω`, but `ω + 1` is greater.",
    ),
    (BACKSLASH, "lambda", "λ", "`λx. e` is a function of `x`."),
    (
        IMAP_KW,
        "imap",
        "imap",
        "`imap frame | cell {lower <= i < upper: e, …` is an array whose cells are computed when they are first read. `_(i)` stands for the whole frame.",
    ),
    (LETREC_KW, "letrec", "letrec", "`letrec x = e in body` binds `x` in both `e` and `body`."),
    (
        ISLIM_KW,
        "islim",
        "islim",
        "`islim n` tells whether `n` is a limit: not 0, and with no finite term.",
    ),
    (IF_KW, "if", "if", ""),
    (THEN_KW, "then", "then", ""),
    (ELSE_KW, "else", "else", ""),
    (IN_KW, "in", "in", ""),
    (TRUE_KW, "true", "true", ""),
    (FALSE_KW, "false", "false", ""),
];

/// What the tokens before the cursor call for.
#[derive(Clone, Copy)]
enum Wanted {
    Scalar(Kind),
    Vector,
}

pub(super) fn candidates(db: &dyn Db, file: File, offset: TextSize) -> Option<Candidates<'_>> {
    let token = token_before(db, file, offset);
    let is_word =
        |it: &&SyntaxToken| it.text().starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let range =
        token.as_ref().filter(is_word).map_or(TextRange::empty(offset), SyntaxToken::text_range);
    let mut earlier = std::iter::successors(token.clone(), previous);
    let before =
        earlier.find(|it| !it.kind().is_trivia() && it.text_range().end() <= range.start());
    let is_new_name = before.as_ref().is_some_and(|it| matches!(it.kind(), LETREC_KW | BACKSLASH))
        || token.as_ref().and_then(SyntaxToken::parent).is_some_and(|it| it.kind() == NAME);
    if is_new_name || token.is_some_and(|it| matches!(it.kind(), COMMENT | NUMERAL)) {
        return None;
    }
    // A scope ends with its last token, and white space after that still belongs to it.
    let place = before.as_ref().map_or(range.start(), |it| it.text_range().end());
    let wanted = before.as_ref().and_then(wanted_after);
    let bindings = resolve(db, file).hir.bindings.iter().rev();
    let visible = bindings.filter(|(_, it)| it.scope.start() < place && place <= it.scope.end());
    let visible =
        visible.filter(|(_, it)| !it.name.is_empty() && Builtin::named(&it.name).is_none());
    let names = visible.unique_by(|(_, it)| &it.name).map(|(id, _)| name(db, file, id, wanted));
    let items = names.chain(Builtin::ALL.map(builtin)).chain(KEYWORDS.map(keyword)).collect();
    Some(Candidates { range, items })
}

pub(super) fn keyword_documentation(kind: SyntaxKind) -> Option<String> {
    KEYWORDS.iter().find(|it| it.0 == kind && !it.3.is_empty()).map(|it| it.3.into())
}

/// Unlike rowan's own, it steps over nodes without text.
pub(super) fn previous(token: &SyntaxToken) -> Option<SyntaxToken> {
    let start = token.text_range().start();
    let root = token.parent_ancestors().last().filter(|_| start > 0.into())?;
    root.token_at_offset(start).left_biased()
}

fn wanted_after(token: &SyntaxToken) -> Option<Wanted> {
    match (token.kind(), token.parent()?.kind()) {
        (_, CHAIN) | (ISLIM_KW, _) => Some(Wanted::Scalar(Kind::Ordinal)),
        (IF_KW, _) => Some(Wanted::Scalar(Kind::Boolean)),
        (IDENT, NAME_REF) if Builtin::named(token.text()).is_some() => {
            Some(Wanted::Scalar(Kind::Function))
        }
        (DOT, SELECTION) | (IMAP_KW | BAR, IMAP) | (LESS, PART) => Some(Wanted::Vector),
        _ => None,
    }
}

fn name(db: &dyn Db, file: File, id: BindingId, wanted: Option<Wanted>) -> Candidate<'_> {
    let hir = &resolve(db, file).hir;
    Candidate::new(hir[id].name.clone(), move |docs| {
        let shapes = shapes(db, file);
        let is_function = shapes.kind_of(id) == Some(Kind::Function);
        Details {
            kind: if is_function { CompletionKind::Function } else { CompletionKind::Variable },
            ty: Printer::new(hir, shapes).binding(id),
            fit: if wanted.is_some_and(|it| fits(shapes, id, it)) {
                Fit::Exact
            } else {
                Fit::Unknown
            },
            documentation: docs.then(|| hover::documentation(db, file, id)),
            text: None,
        }
    })
}

fn fits(shapes: &Shapes, id: BindingId, wanted: Wanted) -> bool {
    match wanted {
        Wanted::Scalar(kind) => shapes.kind_of(id) == Some(kind),
        Wanted::Vector => {
            matches!(shapes.bindings[id].axes(), Some([length]) if length.is_finite())
        }
    }
}

fn builtin<'db>(builtin: Builtin) -> Candidate<'db> {
    Candidate::new(builtin.name(), move |docs| Details {
        kind: CompletionKind::Function,
        ty: builtin.usage(),
        documentation: docs.then(|| Some(builtin.documentation())),
        ..Details::default()
    })
}

fn keyword<'db>(
    (kind, label, text, _): (SyntaxKind, &'static str, &'static str, &str),
) -> Candidate<'db> {
    Candidate::new(label, move |docs| Details {
        kind: CompletionKind::Keyword,
        text: Some(text.into()),
        documentation: docs.then(|| keyword_documentation(kind)),
        ..Details::default()
    })
}
