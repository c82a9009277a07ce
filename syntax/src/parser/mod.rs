//! The parser core that every grammar shares.
//!
//! A grammar looks at tokens, never at trivia, and records events through [`Marker`]s.
//! [`Parser::finish`] turns them into a tree, in which a node runs from its first token to its last.

mod kinds;
mod layout;
mod token_set;
mod tree;

use std::cell::Cell;

use rowan::{TextRange, TextSize};

use crate::{Parse, SyntaxError};
pub(crate) use kinds::kinds;
use layout::Layout;
pub use token_set::TokenSet;
use tree::Event;

/// No tree is deeper than this, so later passes may recurse. Chains are flat, and don't count.
pub const NESTING_LIMIT: usize = 2000;

/// Enough looks at one token to leave [`NESTING_LIMIT`] rules. More means that a rule is looping.
const LOOKS_PER_TOKEN: u32 = 1_000_000;

/// A language's kinds of tokens and nodes.
pub trait Kind: Copy + Eq + std::fmt::Debug {
    /// What the parser sees past the last token. It never enters a tree.
    const EOF: Self;
    /// The node around tokens that no rule could use.
    const ERROR: Self;

    fn number(self) -> u16;
    fn is_trivia(self) -> bool;
    /// How a message names a token of this kind: "`then`", "a name".
    fn describe(self) -> &'static str;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<K> {
    pub kind: K,
    pub range: TextRange,
}

impl<K> Token<K> {
    /// From a lexer's byte span. Texts are shorter than 4 GiB, as rowan requires.
    pub fn new(kind: K, span: std::ops::Range<usize>) -> Self {
        let offset = |at| TextSize::try_from(at).expect("a text is shorter than 4 GiB");
        Self { kind, range: TextRange::new(offset(span.start), offset(span.end)) }
    }
}

pub struct Parser<'t, K> {
    text: &'t str,
    /// Every token, trivia included.
    lexed: Vec<Token<K>>,
    /// The tokens that the grammar sees.
    tokens: Vec<Token<K>>,
    position: usize,
    events: Vec<Event<K>>,
    errors: Vec<SyntaxError>,
    /// Where the last error was found or skipped to. Another one there would be its echo.
    failed_at: Option<usize>,
    depth: usize,
    /// Set on passing the nesting limit: rules then see the end of the input, and return.
    halted: bool,
    looks: Cell<u32>,
    layout: Layout<K>,
}

/// A node that has been started.
#[must_use = "a marker must be completed or abandoned"]
pub struct Marker {
    event: usize,
}

/// A finished node, which a later one may still wrap.
#[derive(Clone, Copy)]
pub struct Completed<K> {
    event: usize,
    kind: K,
}

impl<'t, K: Kind> Parser<'t, K> {
    /// `lexed` must run to the end of `text`, without gaps.
    pub fn new(text: &'t str, lexed: Vec<Token<K>>) -> Self {
        let tokens: Vec<_> =
            lexed.iter().copied().filter(|token| !token.kind.is_trivia()).collect();
        Self {
            layout: Layout::new(text, &tokens),
            text,
            lexed,
            tokens,
            position: 0,
            events: Vec::new(),
            errors: Vec::new(),
            failed_at: None,
            depth: 0,
            halted: false,
            looks: Cell::new(0),
        }
    }

    /// Builds the tree under a `root` node. Tokens that are left over go into an error node.
    pub fn finish(mut self, root: K) -> Parse {
        self.resume(|_| false);
        if !self.at_end() {
            self.error_expected("the end of the input");
            self.skip_until(|_| false);
        }
        self.build(root)
    }

    pub fn current(&self) -> K {
        self.nth(0)
    }

    pub fn nth(&self, n: usize) -> K {
        self.looks.set(self.looks.get() + u32::from(n == 0));
        assert!(self.looks.get() < LOOKS_PER_TOKEN, "the parser is standing still");
        match self.tokens.get(self.position + n) {
            Some(token) if !self.halted && !self.layout.hides(self.position + n, token.kind) => {
                token.kind
            }
            _ => K::EOF,
        }
    }

    pub fn at(&self, kind: K) -> bool {
        self.current() == kind
    }

    pub fn at_any(&self, kinds: TokenSet<K>) -> bool {
        kinds.contains(self.current())
    }

    pub fn at_end(&self) -> bool {
        self.at(K::EOF)
    }

    /// How many tokens have been consumed: compare two to see whether a rule made progress.
    pub fn position(&self) -> usize {
        self.position
    }

    pub fn range(&self) -> TextRange {
        self.nth_range(0)
    }

    pub fn nth_range(&self, n: usize) -> TextRange {
        let end = TextRange::empty(TextSize::of(self.text));
        self.tokens.get(self.position + n).map_or(end, |token| token.range)
    }

    /// The range of the last token consumed.
    pub fn previous_range(&self) -> TextRange {
        self.position.checked_sub(1).map(|last| self.tokens[last].range).unwrap_or_default()
    }

    pub fn text(&self) -> &'t str {
        self.nth_text(0)
    }

    pub fn nth_text(&self, n: usize) -> &'t str {
        &self.text[self.nth_range(n)]
    }

    /// Whether the `n`th token from here follows its predecessor with nothing between.
    pub fn touches(&self, n: usize) -> bool {
        let previous = if n == 0 { self.previous_range() } else { self.nth_range(n - 1) };
        previous.end() == self.nth_range(n).start()
    }

    pub fn at_line_start(&self) -> bool {
        self.layout.starts_line(self.position)
    }

    /// Consumes the current token, if there is one.
    pub fn bump(&mut self) {
        if !self.at_end() {
            self.events.push(Event::Token);
            self.position += 1;
            self.looks.set(0);
        }
    }

    pub fn eat(&mut self, kind: K) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    /// Consumes a token of this kind, or reports that it's missing and consumes nothing.
    pub fn expect(&mut self, kind: K) -> bool {
        let found = self.eat(kind);
        if !found {
            self.error_expected(kind.describe());
        }
        found
    }

    /// Reports that `what` should come next. If the line has ended, the mark goes on its last token.
    pub fn error_expected(&mut self, what: &str) {
        let error = if self.position > 0 && (self.at_end() || self.at_line_start()) {
            let last = self.previous_range();
            SyntaxError::new(last, format!("expected {what} after `{}`", &self.text[last]))
        } else if self.at_end() {
            SyntaxError::new(self.range(), format!("expected {what}"))
        } else {
            SyntaxError::new(self.range(), format!("expected {what}, found `{}`", self.text()))
        };
        self.fail(error);
    }

    /// Reports an error at the current token.
    pub fn error(&mut self, message: impl Into<String>) {
        self.fail(SyntaxError::new(self.range(), message));
    }

    /// Reports that the parser can't go on from here, unless that has just been reported.
    pub fn fail(&mut self, error: SyntaxError) {
        if self.failed_at != Some(self.position) {
            self.report(error);
        }
        self.failed_at = Some(self.position);
    }

    /// Reports an error that doesn't disturb parsing, such as a malformed literal.
    pub fn report(&mut self, error: SyntaxError) {
        if !self.halted {
            self.errors.push(error);
        }
    }

    /// How many errors have been reported: compare two to see whether a rule parsed cleanly.
    pub fn error_count(&self) -> usize {
        self.errors.len()
    }

    /// Reports that `what` is missing, and skips one token unless it's in `follow`.
    pub fn recover(&mut self, what: &str, follow: TokenSet<K>) {
        self.error_expected(what);
        let start = self.position;
        self.skip_until(|p| p.position > start || p.at_any(follow));
    }

    /// Puts tokens into an error node until `stop` holds. The caller has reported why.
    pub fn skip_until(&mut self, mut stop: impl FnMut(&Self) -> bool) {
        if self.at_end() || stop(self) {
            return;
        }
        let m = self.start();
        self.bump();
        while !self.at_end() && !stop(self) {
            self.bump();
        }
        m.complete(self, K::ERROR);
        self.failed_at = Some(self.position);
    }

    /// Runs a rule that may recurse. Past [`NESTING_LIMIT`] it reports that instead, and halts the
    /// parser: every rule sees the end of the input until [`Parser::resume`] or the finish.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == NESTING_LIMIT {
            self.report(tree::too_deep(self.range()));
            self.halted = true;
            return None;
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// If the parser has halted, skips what is left of the construct, until `stop` holds.
    pub fn resume(&mut self, stop: impl FnMut(&Self) -> bool) {
        if std::mem::take(&mut self.halted) {
            self.skip_until(stop);
        }
    }

    pub fn start(&mut self) -> Marker {
        self.events.push(Event::Start { kind: None, parent: None });
        Marker { event: self.events.len() - 1 }
    }

    /// Makes a node of the current token alone.
    pub fn leaf(&mut self, kind: K) -> Completed<K> {
        let m = self.start();
        self.bump();
        m.complete(self, kind)
    }
}

impl Marker {
    pub fn complete<K: Kind>(self, p: &mut Parser<'_, K>, kind: K) -> Completed<K> {
        if let Event::Start { kind: slot, .. } = &mut p.events[self.event] {
            *slot = Some(kind);
        }
        p.events.push(Event::Finish);
        Completed { event: self.event, kind }
    }

    /// Makes no node: whatever was parsed since the start belongs to the enclosing one.
    pub fn abandon(self) {}
}

impl<K: Kind> Completed<K> {
    pub fn kind(self) -> K {
        self.kind
    }

    /// Starts a node whose first child is this one.
    pub fn precede(self, p: &mut Parser<'_, K>) -> Marker {
        let m = p.start();
        if let Event::Start { parent, .. } = &mut p.events[self.event] {
            *parent = Some(m.event);
        }
        m
    }
}
