//! Expressions. Each is aligned with its own first token.

use super::*;

impl Printer<'_> {
    pub(super) fn expression(&mut self, kind: SyntaxKind, parts: &[SyntaxElement], spread: bool) {
        match kind {
            ApplyExpr | ConstructorExpr => self.application(parts),
            BinaryExpr => self.operators(parts),
            LetExpr => self.lets(parts, spread),
            LetValue | LetUpdate => {
                let (head, value) = split(parts, &[Equals]);
                self.part(&head[0]);
                self.space();
                if kind == LetUpdate {
                    self.glued(&head[1..])
                } else {
                    self.spaced(&head[1..])
                }
                self.introduce(value, spread);
            }
            LetFunction => {
                self.part(&parts[0]);
                self.function(kind, &parts[1..], spread);
            }
            IfExpr => self.conditional(parts),
            LoopExpr => self.repetition(parts, spread),
            MatchExpr => {
                let (head, cases) = split(parts, &[Case]);
                self.spaced(head);
                self.gap(spread);
                self.separated(cases, spread);
            }
            Case | LambdaExpr => {
                let (head, body) = split(parts, &[Arrow]);
                self.part(&head[0]);
                if kind == Case {
                    self.then(&head[1..])
                } else {
                    self.spaced(&head[1..])
                }
                self.introduce(body, spread);
            }
            FieldExpr => self.field(parts, spread),
            UpdateExpr => {
                self.part(&parts[0]);
                self.space();
                self.aligned(|p| p.separated(&parts[1..], spread));
            }
            AscribeExpr | CoerceExpr => self.with_break(parts, 1, spread),
            AttributeExpr => self.separated(parts, spread),
            AssertExpr => self.with_break(parts, 2, self.start_on_several_lines(parts)),
            OperatorSection => self.ascribed(parts),
            _ => self.spaced(parts),
        }
    }

    pub(super) fn field(&mut self, parts: &[SyntaxElement], spread: bool) {
        let (name, value) = split(parts, &[Equals]);
        self.glued(name);
        self.introduce(value, spread);
    }

    /// Only the last one's own lines don't count, so a final lambda can hang.
    pub(super) fn start_on_several_lines(&self, parts: &[SyntaxElement]) -> bool {
        let line = |part: &SyntaxElement| self.line_of(part.text_range().start());
        parts.first().map(line) != parts.last().map(line)
    }

    fn with_break(&mut self, parts: &[SyntaxElement], at: usize, spread: bool) {
        let (before, after) = parts.split_at(at.min(parts.len()));
        self.spaced(before);
        self.gap(spread);
        self.spaced(after);
    }

    fn application(&mut self, parts: &[SyntaxElement]) {
        let (function, arguments) = parts.split_at(1);
        self.glued(function);
        if !arguments.is_empty() {
            self.space();
            self.aligned(|p| p.separated(arguments, p.start_on_several_lines(arguments)));
        }
    }

    /// From the first operand that reaches another line, each operator starts one.
    fn operators(&mut self, parts: &[SyntaxElement]) {
        self.part(&parts[0]);
        for step in parts[1..].chunks(2) {
            self.gap(self.spans_lines(parts[0].text_range().cover(range(step))));
            self.spaced(step);
        }
    }

    /// Only the last `let` of a chain needs its `in`.
    fn lets(&mut self, parts: &[SyntaxElement], spread: bool) {
        let (bindings, body) = parts.split_at(parts.len().saturating_sub(2));
        for binding in bindings.iter().filter(|part| part.kind() != InKw) {
            self.part(binding);
            self.gap(spread);
        }
        self.spaced(body);
    }

    /// What follows an `else` may be on one line although what came before isn't.
    fn conditional(&mut self, parts: &[SyntaxElement]) {
        let end = range(parts).end();
        for part in parts {
            let branch = part.as_node().filter(|node| node.kind() == IfBranch);
            let Some(branch) = branch else {
                self.part(part);
                if part.kind() == ElseKw {
                    self.space();
                }
                continue;
            };
            let spread = self.spans_lines(branch.text_range().cover_offset(end));
            self.with_break(&super::parts(branch), 2, spread);
            self.gap(spread);
        }
    }

    fn repetition(&mut self, parts: &[SyntaxElement], spread: bool) {
        let (state, rest) = split(parts, &[ForBelow, ForIn, While]);
        let ((pattern, start), (form, body)) = (split(state, &[Equals]), split(rest, &[DoKw]));
        self.part(&pattern[0]);
        self.space();
        self.aligned(|p| {
            p.spaced(&pattern[1..]);
            p.introduce(start, p.spans_lines(range(state)));
        });
        self.gap(spread && !start.is_empty() || self.spans_lines(range(&parts[..=state.len()])));
        self.spaced(form);
        self.introduce(body, spread);
    }
}
