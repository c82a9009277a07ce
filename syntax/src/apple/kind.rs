//! The kinds of Apple's tokens and nodes. Builtins of one form share a kind.

crate::parser::kinds! {
    language Apple
    tokens {
        EOF "the end of the input",
        WHITESPACE "white space",
        COMMENT "a comment",
        UNKNOWN "an unknown character",
        IDENT "a name",
        INTEGER "a whole number",
        FLOAT "a float",
        BOOLEAN "a boolean",
        SUBSCRIPT "a length in subscript digits",
        PREFIX "a function",
        INFIX "an operator",
        SHORTHAND "`ℯ` or `⅟`",
        ADVERB "an operator",
        OUTER "`⊗`",
        FIELD "a field",
        L_PAREN "`(`",
        R_PAREN "`)`",
        L_BRACKET "`[`",
        R_BRACKET "`]`",
        L_BRACE "`{`",
        R_BRACE "`}`",
        L_ANGLE "`⟨`",
        R_ANGLE "`⟩`",
        COMMA "`,`",
        SEMICOLON "`;`",
        DOT "`.`",
        QUESTION "`?`",
        BRANCH "`,.`",
        BACKSLASH "`λ`",
        OPEN_BLOCK "`⸎`",
        LAZY_ARROW "`←`",
        STRICT_ARROW "`⟜`",
        POLYMORPHIC_ARROW "`⇐`",
        HAS_TYPE "`::`",
        HAS_SHAPE "`:~`",
        ARROW "`→`",
        TIMES "`×`",
        CONS "`Cons`",
        RING "`∘`",
        SCALAR_KW "a type",
        ARR_KW "`Arr`",
        VEC_KW "`Vec`",
        MATRIX_KW "`M`",
        NIL_KW "`Nil`",
    }
    nodes {
        PROGRAM,
        ERROR,
        /// A name where it is bound.
        NAME,
        NAME_REF,
        LITERAL,
        /// A builtin, with the window sizes or cells that belong to it.
        BUILTIN,
        CELL,
        /// Operands and infix builtins in source order, however many.
        CHAIN,
        /// Items, annotations and at most one adverb in source order, however many.
        APPLICATION,
        /// An atom and the fields that are picked from it.
        PROJECTION,
        ANNOTATION,
        LAMBDA,
        TUPLE_PATTERN,
        DFN,
        CONDITIONAL,
        BLOCK,
        BINDING,
        PARENS,
        TUPLE,
        ARRAY,
        /// `(+)` or `(a+)`.
        LEFT_SECTION,
        /// `(+b)`: an expression that starts with a `HOLE`.
        RIGHT_SECTION,
        HOLE,
        SCALAR_TYPE,
        ARRAY_TYPE,
        TUPLE_TYPE,
        FUNCTION_TYPE,
        /// A shape or an index: terms with `+`, `×` or `Cons` between them.
        SHAPE,
    }
}
