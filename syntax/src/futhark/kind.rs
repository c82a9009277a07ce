//! The kinds of Futhark's tokens and nodes.

use crate::parser::{Kind, TokenSet};
use crate::token_set;

macro_rules! kinds {
    (
        keywords { $($keyword:ident $word:literal,)* }
        symbols { $($symbol:ident $spelling:literal,)* }
        tokens { $($token:ident $description:literal,)* }
        nodes { $($node:ident)* }
    ) => {
        /// Each node kind has a view of the same name in [`super::ast`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum SyntaxKind { $($keyword,)* $($symbol,)* $($token,)* $($node,)* }

        impl SyntaxKind {
            const ALL: &[Self] =
                &[$(Self::$keyword,)* $(Self::$symbol,)* $(Self::$token,)* $(Self::$node,)*];

            /// The keyword or symbol that is spelt `text`.
            pub(super) fn from_spelling(text: &str) -> Option<Self> {
                match text {
                    $($word => Some(Self::$keyword),)*
                    $($spelling => Some(Self::$symbol),)*
                    _ => None,
                }
            }

            fn description(self) -> &'static str {
                match self {
                    $(Self::$keyword => concat!("`", $word, "`"),)*
                    $(Self::$symbol => concat!("`", $spelling, "`"),)*
                    $(Self::$token => $description,)*
                    $(Self::$node => stringify!($node),)*
                }
            }
        }
    };
}

kinds! {
    keywords {
        AssertKw "assert", CaseKw "case", DefKw "def", DoKw "do", ElseKw "else", EntryKw "entry",
        FalseKw "false", ForKw "for", IfKw "if", ImportKw "import", InKw "in", IncludeKw "include",
        LetKw "let", LocalKw "local", LoopKw "loop", MatchKw "match", ModuleKw "module",
        OpenKw "open", ThenKw "then", TrueKw "true", TypeKw "type", ValKw "val", WhileKw "while",
        WithKw "with",
    }
    symbols {
        LParen "(", RParen ")", LBracket "[", RBracket "]", LBrace "{", RBrace "}", HashBracket "#[",
        Comma ",", Colon ":", ColonGreater ":>", Equals "=", Arrow "->", Backslash "\\",
        Backtick "`", Underscore "_", Question "?", Hole "???", Quote "'", Tilde "~",
        Dot ".", DotDot "..", DotDotDot "...", DotDotLess "..<", DotDotGreater "..>",
        Minus "-", Star "*", Pipe "|", Less "<", Caret "^", Bang "!",
    }
    tokens {
        Op "an operator", Ident "a name", Constructor "a constructor", Int "an integer",
        Float "a number", Char "a character", Str "a string", Whitespace "white space",
        Comment "a comment", DocComment "a documentation comment", Unknown "an unknown character",
        Data "a data file", Eof "the end of the file",
    }
    nodes {
        SourceFile ExprRoot Error Name QualName FieldName Attribute AttributeTerm

        ValueDecl TypeDecl ModuleDecl ModuleTypeDecl OpenDecl ImportDecl
        SizeParam TypeParam ModuleParam
        ValueSpec TypeSpec ModuleSpec IncludeSpec
        NameModule ParenModule StructModule ImportModule ApplyModule AscribeModule LambdaModule
        NameSig ParenSig SpecsSig WithSig Refinement ArrowSig

        NameType ParenType TupleType RecordType FieldType ArrayType Size UniqueType ApplyType
        SumType Variant FunctionType NamedParam ExistentialType

        NamePat WildcardPat LiteralPat ParenPat TuplePat RecordPat FieldPat ConstructorPat
        AscribePat AttributePat

        LiteralExpr HoleExpr NameExpr ParenExpr TupleExpr ArrayExpr RecordExpr FieldExpr OpenExpr
        AccessExpr Path Slice Index SliceRange OperatorSection PathSection ConstructorExpr
        ApplyExpr PrefixExpr BinaryExpr Operator RangeExpr UpdateExpr Update AscribeExpr CoerceExpr
        IfExpr IfBranch LetExpr LetValue LetFunction LetUpdate LambdaExpr LoopExpr ForBelow ForIn
        While MatchExpr Case AssertExpr AttributeExpr
    }
}

impl SyntaxKind {
    /// The tokens that may stand between two operands. `!` is a prefix only.
    pub(super) const OPERATORS: TokenSet<Self> =
        token_set![Self::Op, Self::Minus, Self::Star, Self::Pipe, Self::Less, Self::Caret];

    pub fn is_operator(self) -> bool {
        Self::OPERATORS.contains(self)
    }

    pub fn is_trivia(self) -> bool {
        matches!(self, Self::Whitespace | Self::Comment | Self::DocComment)
    }
}

impl Kind for SyntaxKind {
    const EOF: Self = Self::Eof;
    const ERROR: Self = Self::Error;

    fn number(self) -> u16 {
        self as u16
    }

    fn is_trivia(self) -> bool {
        SyntaxKind::is_trivia(self)
    }

    fn describe(self) -> &'static str {
        self.description()
    }
}

/// Ties [`SyntaxKind`] to rowan's trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Futhark {}

impl rowan::Language for Futhark {
    type Kind = SyntaxKind;

    fn kind_from_raw(raw: rowan::SyntaxKind) -> SyntaxKind {
        SyntaxKind::ALL[usize::from(raw.0)]
    }

    fn kind_to_raw(kind: SyntaxKind) -> rowan::SyntaxKind {
        rowan::SyntaxKind(kind as u16)
    }
}
