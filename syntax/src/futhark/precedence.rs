//! How tightly operators bind, which depends on their first characters alone.

/// From loosest to tightest. All associate to the left, except [`Precedence::PipeLeft`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Precedence {
    /// Looser than any operator.
    Lowest,
    Range,
    Backticks,
    With,
    PipeRight,
    PipeLeft,
    Or,
    And,
    Comparison,
    Bitwise,
    Shift,
    Sum,
    Product,
    Power,
    Prefix,
}

impl Precedence {
    /// That of the longest built-in operator that `symbol` starts with.
    pub fn of_symbol(symbol: &str) -> Self {
        match symbol.as_bytes() {
            [b'|', b'>', ..] => Self::PipeRight,
            [b'<', b'|', ..] => Self::PipeLeft,
            [b'|', b'|', ..] => Self::Or,
            [b'&', b'&', ..] => Self::And,
            [b'<', b'<', ..] | [b'>', b'>', ..] => Self::Shift,
            [b'*', b'*', ..] => Self::Power,
            [b'&' | b'^' | b'|', ..] => Self::Bitwise,
            [b'+' | b'-', ..] => Self::Sum,
            [b'*' | b'/' | b'%', ..] => Self::Product,
            _ => Self::Comparison,
        }
    }
}
