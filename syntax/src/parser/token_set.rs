//! Sets of token kinds, for lookahead and recovery.

use std::marker::PhantomData;

use super::Kind;

/// Built with [`token_set!`](crate::token_set). Token kinds must be numbered below 256.
#[derive(Clone, Copy, Debug)]
pub struct TokenSet<K> {
    words: [u128; 2],
    kind: PhantomData<K>,
}

/// A constant [`TokenSet`] of the given kinds.
#[macro_export]
macro_rules! token_set {
    ($($kind:expr),* $(,)?) => {
        $crate::parser::TokenSet::EMPTY$(.with_numbered($kind, $kind as u16))*
    };
}

impl<K: Kind> TokenSet<K> {
    pub const EMPTY: Self = Self { words: [0; 2], kind: PhantomData };

    /// A constant function can't ask a trait for a kind's number, so the macro passes both.
    #[doc(hidden)]
    pub const fn with_numbered(mut self, _: K, number: u16) -> Self {
        self.words[number as usize / 128] |= 1 << (number % 128);
        self
    }

    pub fn with(self, kind: K) -> Self {
        self.with_numbered(kind, kind.number())
    }

    pub const fn union(mut self, other: Self) -> Self {
        self.words[0] |= other.words[0];
        self.words[1] |= other.words[1];
        self
    }

    pub fn contains(self, kind: K) -> bool {
        let number = usize::from(kind.number());
        self.words.get(number / 128).is_some_and(|word| word >> (number % 128) & 1 == 1)
    }
}
