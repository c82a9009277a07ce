//! The kinds of Heh's tokens and nodes.

crate::parser::kinds! {
    language Heh
    tokens {
        EOF "the end of the input",
        WHITESPACE "white space",
        COMMENT "a comment",
        UNKNOWN "an unknown character",
        IDENT "a name",
        DATA "a data file",
        NUMERAL "a number",
        OMEGA "`ω`",
        TRUE_KW "`true`",
        FALSE_KW "`false`",
        IF_KW "`if`",
        THEN_KW "`then`",
        ELSE_KW "`else`",
        LETREC_KW "`letrec`",
        IN_KW "`in`",
        IMAP_KW "`imap`",
        ISLIM_KW "`islim`",
        BACKSLASH "`λ`",
        UNDERSCORE "`_`",
        PLUS "`+`",
        MINUS "`-`",
        STAR "`*`",
        SLASH "`/`",
        PERCENT "`%`",
        EQUAL "`=`",
        UNEQUAL "`<>`",
        LESS "`<`",
        LESS_EQUAL "`<=`",
        GREATER "`>`",
        GREATER_EQUAL "`>=`",
        DOT "`.`",
        COMMA "`,`",
        COLON "`:`",
        BAR "`|`",
        L_PAREN "`(`",
        R_PAREN "`)`",
        L_BRACKET "`[`",
        R_BRACKET "`]`",
        L_BRACE "`{`",
    }
    nodes {
        PROGRAM,
        ERROR,
        /// Stands, with no text, where an expression should have been.
        MISSING,
        /// A name where it is bound.
        NAME,
        NAME_REF,
        LITERAL,
        PARENS,
        ARRAY,
        /// `|e|`.
        SHAPE,
        ISLIM,
        /// Operands and binary operators in source order, however many.
        CHAIN,
        /// A function and its arguments, however many.
        APPLICATION,
        /// An array and its indices, however many.
        SELECTION,
        LAMBDA,
        /// A condition and a branch for each `if` of an `else if` chain, and then the last branch.
        CONDITIONAL,
        /// A `BINDING` for each `letrec` of a chain, and then the body.
        BLOCK,
        /// `letrec x = e in`.
        BINDING,
        /// The frame, perhaps the cell shape, and the `PART`s.
        IMAP,
        /// Both bounds or neither, and then the body.
        PART,
    }
}
