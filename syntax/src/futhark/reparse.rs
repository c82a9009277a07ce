//! Reparses only the declarations around an edit.
//!
//! Declarations have no terminator, so an edit can change the one before it, and any number after.
//! Parsing starts at an earlier one, and goes on until it reaches the start of an old one.

use rowan::ast::AstNode;
use rowan::{GreenNode, GreenNodeData, TextRange, TextSize};

use super::ast::Decl;
use super::grammar::declarations::declarations;
use super::grammar::{ANCHORS, Parser};
use super::{SyntaxKind, SyntaxNode, doc_comments, lexer};
use crate::parser::NESTING_LIMIT;
use crate::{Parse, SyntaxError};

/// How many bytes after an edit are lexed at first.
const FIRST_WINDOW: usize = 64;

/// What [`super::parse`] gives for `old`'s text with `inserted` in the place of `deleted`.
/// Declarations away from the edit are shared with `old`.
pub fn reparse(old: &Parse, deleted: TextRange, inserted: &str) -> Parse {
    reparse_to(old, deleted, &old.edited_text(deleted, inserted))
}

/// As [`reparse`], given the whole of the new text.
pub(crate) fn reparse_to(old: &Parse, deleted: TextRange, text: &str) -> Parse {
    let new_end = TextSize::of(text) - (old.green.text_len() - deleted.end());
    let edit = Edit { old, text, deleted, new_end };
    if old.errors.iter().any(|error| error.code == SyntaxError::TOO_DEEP) {
        return super::parse(text);
    }
    let root = SyntaxNode::new_root(old.green.clone());
    let lists = root.covering_element(deleted).ancestors().filter(is_declaration_list);
    // The innermost module nearly always serves. Trying each would cost a parse for each.
    let innermost = lists.take(1).filter(|list| *list != root);
    let reparsed = innermost.chain([root.clone()]).find_map(|list| edit.reparse_in(&list));
    reparsed.unwrap_or_else(|| super::parse(text))
}

fn is_declaration_list(node: &SyntaxNode) -> bool {
    let is_closed = || node.last_child_or_token().is_some_and(|e| e.kind() == SyntaxKind::RBrace);
    node.kind() == SyntaxKind::SourceFile || node.kind() == SyntaxKind::StructModule && is_closed()
}

struct Edit<'a> {
    old: &'a Parse,
    /// The new text.
    text: &'a str,
    deleted: TextRange,
    /// Where `deleted`'s end is in the new text.
    new_end: TextSize,
}

impl Edit<'_> {
    /// `None` if the edit reaches beyond this list.
    fn reparse_in(&self, list: &SyntaxNode) -> Option<Parse> {
        let in_module = list.parent().is_some();
        let (first, start) = self.starting_point(list)?;
        let (p, mut comments) = self.parse_from(start, list);
        let end = p.range().start();
        let last = match self.old_boundary(list, &p) {
            Some(index) => index,
            None if in_module => return None,
            None => list.green().children().len(),
        };

        let Parse { green: fragment, mut errors } = p.build(list.kind());
        // Near the nesting limit, the outcome depends on how deep the list itself is.
        if list.ancestors().count() + height(&fragment) > NESTING_LIMIT / 4 {
            return None;
        }
        let children = fragment.children().map(|child| child.to_owned());
        let green: GreenNode =
            list.replace_with(list.green().splice_children(first..last, children));
        comments.retain(|comment| comment.start() < end);
        errors.extend(doc_comments::check(&green, &comments));
        Some(Parse { green, errors: self.merge_errors(errors, TextRange::new(start, end)) })
    }

    /// Parses up to an old boundary, and gives the doc comments that it lexed. No rule looks past a
    /// keyword such as `def`, so the text beyond the next of those need not be lexed.
    fn parse_from(&self, start: TextSize, list: &SyntaxNode) -> (Parser<'_>, Vec<TextRange>) {
        let mut window = FIRST_WINDOW;
        loop {
            let least = self.text.ceil_char_boundary(usize::from(self.new_end) + window);
            let end = self.text[least..].find('\n').map_or(self.text.len(), |rest| least + rest);
            let tokens = lexer::lex(&self.text[..end], start.into());
            let anchors = tokens.iter().filter(|token| ANCHORS.contains(token.kind));
            let last_anchor = anchors.map(|token| token.range.start()).next_back();
            let comments = doc_comments::ranges(&tokens);
            let mut p = Parser::new(&self.text[..end], tokens);
            declarations(&mut p, list.parent().is_some(), |p| self.old_boundary(list, p).is_some());
            if end == self.text.len() || last_anchor > Some(p.range().start()) {
                return (p, comments);
            }
            window = (end - usize::from(self.new_end)) * 4;
        }
    }

    /// The index and offset of a child of `list` such that the edit can't affect what precedes it.
    fn starting_point(&self, list: &SyntaxNode) -> Option<(usize, TextSize)> {
        let at = self.deleted.start().checked_sub(1.into()).map(|it| TextRange::at(it, 1.into()));
        let nearest = at.and_then(|range| list.child_or_token_at_range(range));
        let earlier = std::iter::successors(nearest, |child| child.prev_sibling_or_token());
        let mut before = earlier.filter_map(|child| child.into_node());
        let declaration = before
            .find(|node| node.text_range().end() < self.deleted.start() && self.is_firm(node));
        match declaration {
            Some(node) => Some((node.index(), node.text_range().start())),
            None if list.parent().is_none() => Some((0, TextSize::new(0))),
            None => {
                let brace = list.text_range().start() + TextSize::of("{");
                let rest = self.text.get(usize::from(brace)..usize::from(self.deleted.start()))?;
                rest.starts_with(['\r', '\n']).then_some((1, brace))
            }
        }
    }

    /// Whether a declaration starts here whatever follows. A broken one may have tried to take a
    /// later `let` or attribute for its own, but never looks past a keyword such as `def`.
    fn is_firm(&self, node: &SyntaxNode) -> bool {
        let start = node.text_range().start();
        let is_sound_before = self.old.errors.first().is_none_or(|e| e.range.start() > start);
        let has_anchor = node.first_token().is_some_and(|token| ANCHORS.contains(token.kind()));
        let line = self.text[..usize::from(start)].trim_end_matches([' ', '\t']);
        Decl::can_cast(node.kind()) && line.ends_with('\n') && (has_anchor || is_sound_before)
    }

    /// The index of the old declaration or `}` that the parser has come to, on a line after the edit.
    fn old_boundary(&self, list: &SyntaxNode, p: &Parser<'_>) -> Option<usize> {
        let start = p.range().start();
        let line_start = start.checked_sub(TextSize::try_from(p.indentation()).ok()?)?;
        if p.at_end() || !p.at_line_start() || line_start <= self.new_end {
            return None;
        }
        let old_start = start + self.deleted.end() - self.new_end;
        let child = list.child_or_token_at_range(TextRange::at(old_start, p.range().len()))?;
        let is_boundary = Decl::can_cast(child.kind()) || child.kind() == SyntaxKind::RBrace;
        (is_boundary && child.text_range().start() == old_start).then(|| child.index())
    }

    /// The old errors outside `reparsed`, which is a range of the new text, around the new ones.
    fn merge_errors(&self, mut new: Vec<SyntaxError>, reparsed: TextRange) -> Vec<SyntaxError> {
        let old_end = reparsed.end() + self.deleted.end() - self.new_end;
        let old = self.old.errors.iter().cloned();
        let before = old.clone().take_while(|error| error.range.start() < reparsed.start());
        let after = old.filter(|error| error.range.start() >= old_end);
        new.sort_by_key(|error| error.range.start());
        before.chain(new).chain(after.map(|error| error.moved(old_end, reparsed.end()))).collect()
    }
}

fn height(node: &GreenNodeData) -> usize {
    1 + node.children().filter_map(|child| child.into_node()).map(height).max().unwrap_or(0)
}
