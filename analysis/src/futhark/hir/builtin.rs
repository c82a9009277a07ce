//! The names that the language itself defines. A program may shadow any of them.

/// Defines an enum whose variants each have one spelling.
macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, salsa::SalsaValue)]
        pub enum $name { $($variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

spelled! {
    /// A primitive type.
    Prim {
        I8 = "i8", I16 = "i16", I32 = "i32", I64 = "i64",
        U8 = "u8", U16 = "u16", U32 = "u32", U64 = "u64",
        F16 = "f16", F32 = "f32", F64 = "f64", Bool = "bool",
    }
}

spelled! {
    /// An overloaded binary operator.
    Operator {
        Add = "+", Subtract = "-", Multiply = "*", Power = "**",
        Divide = "/", Modulo = "%", Quotient = "//", Remainder = "%%",
        ShiftLeft = "<<", ShiftRight = ">>", BitAnd = "&", BitOr = "|", BitXor = "^",
        And = "&&", Or = "||",
        Equal = "==", NotEqual = "!=", Less = "<", LessEqual = "<=", Greater = ">", GreaterEqual = ">=",
    }
}
