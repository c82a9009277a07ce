//! Indentation as a guide to recovery.
//!
//! Indentation means nothing in a correct program. In a broken one it's the best evidence of where
//! a half-typed construct was meant to end.

use super::{Kind, Parser, Token, TokenSet};
use crate::SyntaxError;

pub(super) struct Layout<K> {
    /// One for each token that the grammar sees.
    places: Vec<Place>,
    heeded: bool,
    fence: Option<Fence<K>>,
    /// The first token of a heading, and what may start a further line of it.
    heading: Option<(usize, TokenSet<K>)>,
}

/// In bytes from the start of the line.
#[derive(Clone, Copy)]
struct Place {
    column: usize,
    /// The column of the line's first token.
    indentation: usize,
}

/// The construct that is being parsed, and what ends it when lined up with it.
#[derive(Clone, Copy)]
struct Fence<K> {
    first_token: usize,
    place: Place,
    siblings: TokenSet<K>,
}

impl<K: Kind> Layout<K> {
    pub(super) fn new(text: &str, tokens: &[Token<K>]) -> Self {
        let (mut seen, mut line_start, mut indentation) = (0, 0, None);
        let places = tokens.iter().map(|token| {
            let start = usize::from(token.range.start());
            if let Some(newline) = text[seen..start].rfind('\n') {
                (line_start, indentation) = (seen + newline + 1, None);
            } else if seen == 0 && text.starts_with('\u{feff}') {
                line_start = '\u{feff}'.len_utf8().min(start);
            }
            seen = token.range.end().into();
            let column = start - line_start;
            Place { column, indentation: *indentation.get_or_insert(column) }
        });
        Self { places: places.collect(), heeded: false, fence: None, heading: None }
    }

    pub(super) fn starts_line(&self, token: usize) -> bool {
        self.places.get(token).is_some_and(|place| place.column == place.indentation)
    }

    pub(super) fn hides(&self, token: usize, kind: K) -> bool {
        if let Some((first, continuations)) = self.heading
            && token > first
            && self.starts_line(token)
            && !continuations.contains(kind)
        {
            return true;
        }
        let Some(fence) = &self.fence else { return false };
        let column = self.places[token].column;
        let lined_up = column == fence.place.indentation || column == fence.place.column;
        token > fence.first_token
            && self.starts_line(token)
            && (column < fence.place.indentation || lined_up && fence.siblings.contains(kind))
    }
}

impl<K: Kind> Parser<'_, K> {
    /// How far the current token's line is indented.
    pub fn indentation(&self) -> usize {
        self.layout.places.get(self.position).map_or(0, |place| place.indentation)
    }

    /// Runs `rule`. If it fails, tries it again with [`Parser::block`] in force, and keeps the
    /// attempt with fewer errors. Calls mustn't nest, or the cost would double at each level.
    pub fn retry_with_layout(&mut self, rule: impl Fn(&mut Self)) {
        let start = (self.position, self.events.len(), self.errors.len(), self.failed_at);
        let attempt = |p: &mut Self, heeded| {
            (p.position, p.failed_at, p.layout.heeded) = (start.0, start.3, heeded);
            p.events.truncate(start.1);
            p.errors.truncate(start.2);
            rule(p);
            p.layout.heeded = false;
            p.errors.len() - start.2
        };
        let plain = attempt(self, false);
        if plain == 0 || self.halted {
            return;
        }
        if !(1..=plain).contains(&attempt(self, true)) {
            self.halted = false;
            attempt(self, false);
        }
        self.keep_one_error_a_line(start.2);
    }

    /// Runs `rule` on a construct that starts here. When layout is heeded, the input seems to end
    /// at a line that is indented less, or that lines up with it and starts with one of `siblings`.
    pub fn block<T>(&mut self, siblings: TokenSet<K>, rule: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.layout.fence;
        if let Some(&place) = self.layout.places.get(self.position).filter(|_| self.layout.heeded) {
            self.layout.fence = Some(Fence { first_token: self.position, place, siblings });
        }
        let result = rule(self);
        self.layout.fence = outer;
        result
    }

    /// Runs `rule` on a heading, such as a function's parameters, whose first token has just been
    /// consumed. When layout is heeded, it goes on only over lines that start with a `continuation`.
    pub fn heading(&mut self, continuations: TokenSet<K>, rule: impl FnOnce(&mut Self)) {
        let heading = self.layout.heeded.then(|| (self.position.saturating_sub(1), continuations));
        let outer = std::mem::replace(&mut self.layout.heading, heading);
        rule(self);
        self.layout.heading = outer;
    }

    /// Once a line has gone wrong, further complaints about it are most likely echoes.
    fn keep_one_error_a_line(&mut self, first: usize) {
        let mut errors = self.errors.split_off(first);
        let mut last = None;
        errors.retain(|error| {
            let start = usize::from(error.range.start());
            let is_echo = last.replace(start).is_some_and(|last: usize| {
                !self.text[last.min(start)..last.max(start)].contains('\n')
            });
            !is_echo || error.code == SyntaxError::TOO_DEEP
        });
        self.errors.append(&mut errors);
    }
}
