//! Declarations, specifications and modules. One with a syntax error is copied as it is.

use super::*;
use crate::futhark::grammar::ANCHORS;

impl Printer<'_> {
    /// A blank line sets apart any entry that has several lines or a comment.
    pub(super) fn entries(&mut self, entries: &[SyntaxElement], spread: bool) {
        let mut last_was_long = None;
        for (entries, is_broken) in self.runs(entries) {
            let range = self.trimmed(range(entries));
            let is_long = self.spans_lines(range) || spread && has_attributes(&entries[0]);
            match last_was_long.replace(is_long) {
                Some(was_long) if was_long || is_long || self.is_set_apart(range.start()) => {
                    self.blank_line()
                }
                Some(_) => self.gap(spread),
                None => {}
            }
            match is_broken {
                true => self.copy(range),
                false => self.attributed(&entries[0], spread),
            }
        }
    }

    /// Each sound entry alone, and each broken one with all that is indented under it: recovery
    /// may have taken the rest of its body for declarations.
    fn runs<'e>(&self, mut entries: &'e [SyntaxElement]) -> Vec<(&'e [SyntaxElement], bool)> {
        let margin = |entry: &SyntaxElement| self.margin(entry.text_range().start()).map(str::len);
        let mut runs = Vec::new();
        while let Some(first) = entries.first() {
            let top = margin(first).unwrap_or(0);
            let under = entries[1..].iter().take_while(|entry| {
                margin(entry).is_none_or(|margin| margin > top && !starts_with_anchor(entry))
            });
            let group;
            (group, entries) = entries.split_at(1 + under.count());
            match group.iter().any(|entry| self.is_broken(entry)) {
                true => runs.push((group, true)),
                false => runs.extend(group.chunks(1).map(|entry| (entry, false))),
            }
        }
        runs
    }

    /// What is missing at an entry's end may be reported at the next token. An error between a
    /// module's braces is its entries' concern.
    fn is_broken(&self, entry: &SyntaxElement) -> bool {
        let following =
            std::iter::successors(entry.next_sibling_or_token(), |it| it.next_sibling_or_token());
        let trivia = following.take_while(|it| it.kind().is_trivia()).last();
        let reach = entry.text_range().cover(trivia.as_ref().unwrap_or(entry).text_range());
        let errors = self.errors_in(reach);
        let Some(node) = entry.as_node().filter(|node| node.kind() != Error) else { return true };
        let is_nested = |&error: &rowan::TextSize| {
            let token = node.text_range().contains(error).then(|| node.token_at_offset(error));
            let around = token.and_then(|token| token.right_biased()?.parent());
            let mut around =
                around.iter().flat_map(SyntaxNode::ancestors).take_while(|it| it != node);
            around.any(|it| {
                matches!(it.kind(), StructModule | SpecsSig)
                    && it.text_range().start() < error
                    && it.children().next().is_some()
                    && it.last_child_or_token().is_some_and(|last| last.kind() == RBrace)
            })
        };
        !errors.iter().all(is_nested)
    }

    fn attributed(&mut self, entry: &SyntaxElement, spread: bool) {
        let Some(node) = entry.as_node() else { return };
        let parts = parts(node);
        let count =
            parts.iter().take_while(|part| matches!(part.kind(), Attribute | LocalKw)).count();
        for part in &parts[..count] {
            self.part(part);
            self.gap(spread && (part.kind() == Attribute || self.spans_lines(node.text_range())));
        }
        self.entry(node.kind(), &parts[count..]);
    }

    fn entry(&mut self, kind: SyntaxKind, parts: &[SyntaxElement]) {
        let spread = self.spans_lines(range(parts));
        let (head, body) = split(parts, &[if kind == ValueSpec { Colon } else { Equals }]);
        match kind {
            ValueDecl => {
                let keyword = if parts[0].kind() == EntryKw { "entry" } else { "def" };
                self.write(parts[0].text_range(), keyword);
                self.function(kind, &parts[1..], spread);
            }
            TypeDecl | TypeSpec | ValueSpec => {
                let (keyword, rest) = split(head, &[Name]);
                self.glued(keyword);
                self.then(rest);
                self.introduce(body, spread);
            }
            ModuleDecl | ModuleTypeDecl => {
                self.module_head(head);
                let hangs = body.last().is_some_and(opens_with_brace);
                match hangs || !self.spans_lines(range(body)) {
                    true => self.then(body),
                    false => self.introduce(body, true),
                }
            }
            ModuleSpec => self.ascribed(parts),
            _ => self.spaced(parts),
        }
    }

    /// What follows the keyword of a definition or a local function.
    pub(super) fn function(&mut self, kind: SyntaxKind, parts: &[SyntaxElement], spread: bool) {
        let (head, rest) = split(parts, &[Colon, Equals]);
        let (result, body) = split(rest, &[Equals]);
        match head {
            [name, params @ ..] if name.kind() == Name => {
                self.then(&head[..1]);
                self.params(params);
            }
            _ => self.then(head),
        }
        if kind == LetFunction {
            self.spaced(result)
        } else {
            self.then(result)
        }
        self.introduce(body, spread);
    }

    /// One a line if they were on several, but for size and type parameters, which share the first.
    fn params(&mut self, params: &[SyntaxElement]) {
        let spread = self.start_on_several_lines(params);
        let generics = params.iter().take_while(|it| matches!(it.kind(), SizeParam | TypeParam));
        let (first, rest) = params.split_at(generics.count().max(1).min(params.len()));
        self.space();
        self.aligned(|p| {
            p.spaced(first);
            for param in rest {
                p.gap(spread);
                p.part(param);
            }
        });
    }

    fn module_head(&mut self, head: &[SyntaxElement]) {
        let (name, rest) = split(head, &[ModuleParam, Colon]);
        let (params, signature) = split(rest, &[Colon]);
        self.spaced(name);
        if !self.start_on_several_lines(&rest[..rest.len().min(params.len() + 1)]) {
            return self.then(rest);
        }
        self.indented(|p| {
            for param in params {
                p.gap(p.start_on_several_lines(params));
                p.part(param);
            }
            if let [colon, signature] = signature {
                p.line();
                p.part(colon);
                p.space();
                p.aligned(|p| p.part(signature));
            }
        });
    }

    pub(super) fn braces(&mut self, parts: &[SyntaxElement], spread: bool) {
        let [open, entries @ .., close] = parts else { return self.glued(parts) };
        self.part(open);
        self.indented(|p| {
            if spread {
                p.line();
            }
            p.entries(entries, spread);
            if spread {
                p.line();
                p.comments_before(close.text_range().start());
            }
        });
        self.part(close);
    }

    pub(super) fn module_part(&mut self, kind: SyntaxKind, parts: &[SyntaxElement], spread: bool) {
        match kind {
            ModuleParam | AscribeModule => self.ascribed(parts),
            ParenModule | ParenSig => self.glued(parts),
            LambdaModule => {
                self.part(&parts[0]);
                self.ascribed(&parts[1..]);
            }
            WithSig if self.start_on_several_lines(&parts[1..]) => {
                self.part(&parts[0]);
                self.indented(|p| {
                    p.line();
                    p.separated(&parts[1..], spread);
                });
            }
            _ => self.spaced(parts),
        }
    }
}

/// Whether it starts with a keyword that no expression has.
fn starts_with_anchor(entry: &SyntaxElement) -> bool {
    let first = entry.as_node().and_then(SyntaxNode::first_token);
    first.is_some_and(|token| ANCHORS.contains(token.kind()))
}

fn has_attributes(entry: &SyntaxElement) -> bool {
    entry.as_node().is_some_and(|node| node.children().any(|child| child.kind() == Attribute))
}

/// Whether its first line ends in a brace, which had better stay beside the `=`.
fn opens_with_brace(module: &SyntaxElement) -> bool {
    let mut nodes = module.as_node().into_iter().flat_map(SyntaxNode::descendants);
    nodes.any(|node| matches!(node.kind(), StructModule | SpecsSig))
}
