//! What kind of thing comes after a token, and the keywords that can.

use syntax::TextSize;
use syntax::futhark::SyntaxKind::*;
use syntax::futhark::SyntaxToken;
use syntax::futhark::ast::{self, AstNode};

use crate::assist::layout::{indentation, starts_line};
use crate::assist::{Candidate, CompletionKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Declaration,
    Spec,
    Value,
    Pattern,
    /// What follows `with`.
    Field,
    Type,
    Module,
    ModuleType,
    NewName,
}

const DECLARATIONS: &[&str] = &["def", "entry", "type", "module", "open", "import", "local"];
const SPECS: &[&str] = &["val", "type", "module", "include"];
const OPENERS: &[&str] = &["let", "if", "loop", "match", "assert", "true", "false"];
const CONTINUATIONS: &[&str] =
    &["in", "let", "then", "else", "do", "for", "while", "case", "with", "true", "false"];

impl Setting {
    /// For what starts at an offset of the text.
    pub fn after(previous: Option<&SyntaxToken>, text: &str, start: TextSize) -> Self {
        let Some((token, node)) = previous.and_then(|it| Some((it, it.parent()?))) else {
            return Self::Declaration;
        };
        match (token.kind(), node.kind()) {
            _ if ends_phrase(token)
                && let Some(list) = next_entry(token, text, start) =>
            {
                list
            }
            (LocalKw, _) | (LBrace, StructModule) => Self::Declaration,
            (LBrace, SpecsSig) => Self::Spec,
            (
                DefKw | EntryKw | LetKw | ValKw | TypeKw | ModuleKw | LoopKw | ForKw | Backslash
                | Quote,
                _,
            ) => Self::NewName,
            (CaseKw, _) => Self::Pattern,
            (WithKw, Update) => Self::Field,
            (Colon, ModuleDecl | ModuleParam | ModuleSpec | AscribeModule | LambdaModule)
            | (Equals, ModuleTypeDecl)
            | (IncludeKw, _) => Self::ModuleType,
            (Equals, ModuleDecl) | (OpenKw, _) => Self::Module,
            (Colon | ColonGreater, kind) if kind != SliceRange => Self::Type,
            (Equals, TypeDecl | TypeSpec | Refinement) | (RBracket, Size) => Self::Type,
            _ => Self::inside(token),
        }
    }

    fn inside(token: &SyntaxToken) -> Self {
        let mut settings = token.parent_ancestors().filter_map(|node| match node.kind() {
            kind if kind == Size || ast::Expr::can_cast(kind) => Some(Self::Value),
            kind if ast::Type::can_cast(kind) => Some(Self::Type),
            kind if ast::Pat::can_cast(kind) => Some(Self::Pattern),
            kind if ast::Sig::can_cast(kind) => Some(Self::ModuleType),
            kind if ast::ModuleExpr::can_cast(kind) => Some(Self::Module),
            Name | SizeParam | TypeParam => Some(Self::NewName),
            ValueDecl => Some(Self::Value),
            _ => None,
        });
        settings.next().unwrap_or(Self::Declaration)
    }

    pub fn keywords<'db>(
        self,
        previous: Option<&SyntaxToken>,
        text: &str,
        start: TextSize,
    ) -> Vec<Candidate<'db>> {
        let own = match self {
            Self::Value if previous.is_some_and(ends_phrase) => CONTINUATIONS,
            Self::Value => OPENERS,
            Self::Pattern if previous.is_some_and(ends_phrase) => &["for", "while", "in"],
            Self::Module => &["import"],
            Self::ModuleType if previous.is_some_and(ends_phrase) => &["with"],
            _ => self.entries(),
        };
        // The declaration before may have been left unfinished.
        let next =
            previous.and_then(|token| next_entry(token, text, start)).filter(|it| *it != self);
        let all = own.iter().chain(next.map_or(&[][..], Self::entries));
        all.map(|keyword| Candidate::plain(*keyword, CompletionKind::Keyword)).collect()
    }

    fn entries(self) -> &'static [&'static str] {
        match self {
            Self::Declaration => DECLARATIONS,
            Self::Spec => SPECS,
            _ => &[],
        }
    }
}

/// Whether what came before could end here.
fn ends_phrase(token: &SyntaxToken) -> bool {
    let is_size = token.parent().is_some_and(|node| node.kind() == Size);
    let is_closer = matches!(token.kind(), RParen | RBrace | RBracket) && !is_size;
    is_closer
        || matches!(
            token.kind(),
            Ident | Constructor | Int | Float | Char | Str | Hole | TrueKw | FalseKw
        )
}

/// The kind of entry that starts at an offset, if that lines up with the one that holds the token.
fn next_entry(token: &SyntaxToken, text: &str, start: TextSize) -> Option<Setting> {
    let is_entry = |kind| ast::Decl::can_cast(kind) || ast::Spec::can_cast(kind);
    let entry = token.parent_ancestors().find(|node| is_entry(node.kind()))?;
    let margin = indentation(text, entry.text_range().start());
    let lines_up = starts_line(text, start) && indentation(text, start).len() <= margin.len();
    let kind = if ast::Spec::can_cast(entry.kind()) { Setting::Spec } else { Setting::Declaration };
    lines_up.then_some(kind)
}
