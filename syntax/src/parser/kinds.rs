//! Declares a language's kinds of tokens and nodes, and ties them to the parser and to rowan.

/// The tokens must include `EOF`, `WHITESPACE` and `COMMENT`, and the nodes `ERROR`.
macro_rules! kinds {
    (
        language $language:ident
        tokens { $($token:ident $description:literal,)* }
        nodes { $($(#[$doc:meta])* $node:ident,)* }
    ) => {
        #[expect(non_camel_case_types, reason = "kinds are spelt as in every rowan grammar")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum SyntaxKind { $($token,)* $($(#[$doc])* $node,)* }

        impl $crate::parser::Kind for SyntaxKind {
            const EOF: Self = Self::EOF;
            const ERROR: Self = Self::ERROR;

            fn number(self) -> u16 {
                self as u16
            }

            fn is_trivia(self) -> bool {
                matches!(self, Self::WHITESPACE | Self::COMMENT)
            }

            fn describe(self) -> &'static str {
                [$($description,)*].get(self as usize).unwrap_or(&"an expression")
            }
        }

        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $language {}

        impl rowan::Language for $language {
            type Kind = SyntaxKind;

            fn kind_from_raw(raw: rowan::SyntaxKind) -> SyntaxKind {
                const KINDS: &[SyntaxKind] = &[$(SyntaxKind::$token,)* $(SyntaxKind::$node,)*];
                KINDS[usize::from(raw.0)]
            }

            fn kind_to_raw(kind: SyntaxKind) -> rowan::SyntaxKind {
                rowan::SyntaxKind(kind as u16)
            }
        }

        pub type SyntaxNode = rowan::SyntaxNode<$language>;
        pub type SyntaxToken = rowan::SyntaxToken<$language>;
    };
}

pub(crate) use kinds;
