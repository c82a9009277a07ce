//! Turns the parser's events into a green tree, putting the trivia back.

use std::iter::Peekable;
use std::{mem, vec};

use rowan::{GreenNodeBuilder, SyntaxKind, TextRange};

use super::{Kind, NESTING_LIMIT, Parser, Token};
use crate::{Parse, SyntaxError};

#[derive(Clone, Copy)]
pub(super) enum Event<K> {
    /// `kind` is `None` if the node was abandoned. `parent` is a later event that starts first.
    Start {
        kind: Option<K>,
        parent: Option<usize>,
    },
    Token,
    Finish,
}

pub(super) fn too_deep(range: TextRange) -> SyntaxError {
    let message = format!("this is nested more than {NESTING_LIMIT} levels deep");
    SyntaxError::new(range, message).with_code(SyntaxError::TOO_DEEP)
}

impl<K: Kind> Parser<'_, K> {
    /// The tree of the tokens consumed so far, and the trivia after them.
    pub(crate) fn build(mut self, root: K) -> Parse {
        let mut tree = Tree {
            text: self.text,
            tokens: self.lexed.into_iter().peekable(),
            builder: GreenNodeBuilder::new(),
            depth: 0,
            flattened: false,
            errors: self.errors,
        };
        tree.builder.start_node(SyntaxKind(root.number()));
        let mut starting = Vec::new();
        for index in 0..self.events.len() {
            match self.events[index] {
                Event::Start { .. } => {
                    take_starts(&mut self.events, index, &mut starting);
                    starting.drain(..).rev().for_each(|kind| tree.start(kind));
                }
                Event::Token => tree.token(),
                Event::Finish => tree.finish(),
            }
        }
        tree.trivia();
        tree.builder.finish_node();
        tree.errors.sort_by_key(|error| error.range.start());
        // Both the parser and the tree may have met the limit in one construct.
        tree.errors.dedup_by(|a, b| a.code == SyntaxError::TOO_DEEP && a.code == b.code);
        Parse { green: tree.builder.finish(), errors: tree.errors }
    }
}

/// Takes the node that starts at `index`, then each one that was later wrapped around it.
fn take_starts<K>(events: &mut [Event<K>], index: usize, kinds: &mut Vec<K>) {
    let mut next = Some(index);
    while let Some(Event::Start { kind, parent }) = next.map(|index| &mut events[index]) {
        kinds.extend(kind.take());
        next = parent.take();
    }
}

struct Tree<'t, K> {
    text: &'t str,
    tokens: Peekable<vec::IntoIter<Token<K>>>,
    builder: GreenNodeBuilder<'static>,
    /// Wrapping can deepen a tree with no recursion in the parser, so the limit is kept here too.
    depth: usize,
    /// Whether the limit has been reported for the current child of the root.
    flattened: bool,
    errors: Vec<SyntaxError>,
}

impl<K: Kind> Tree<'_, K> {
    fn start(&mut self, kind: K) {
        // Trivia stays outside a node that it comes before.
        self.trivia();
        self.depth += 1;
        if self.depth < NESTING_LIMIT {
            self.builder.start_node(SyntaxKind(kind.number()));
        } else if self.depth == NESTING_LIMIT {
            self.builder.start_node(SyntaxKind(K::ERROR.number()));
            if !mem::replace(&mut self.flattened, true) {
                let range = self.tokens.peek().map(|token| token.range);
                self.errors.push(too_deep(range.unwrap_or_default()));
            }
        }
    }

    fn finish(&mut self) {
        if self.depth <= NESTING_LIMIT {
            self.builder.finish_node();
        }
        self.depth -= 1;
        self.flattened &= self.depth > 0;
    }

    fn token(&mut self) {
        self.trivia();
        let token = self.tokens.next().expect("the parser consumed this token");
        self.builder.token(SyntaxKind(token.kind.number()), &self.text[token.range]);
    }

    fn trivia(&mut self) {
        while let Some(token) = self.tokens.next_if(|token| token.kind.is_trivia()) {
            self.builder.token(SyntaxKind(token.kind.number()), &self.text[token.range]);
        }
    }
}
