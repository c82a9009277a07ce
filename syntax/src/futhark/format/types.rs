//! Types, and the patterns and fields that have one.

use super::*;

impl Printer<'_> {
    pub(super) fn type_part(&mut self, kind: SyntaxKind, parts: &[SyntaxElement], spread: bool) {
        match kind {
            FunctionType => self.arrows(parts, spread),
            SumType => {
                let (first, rest) = parts.split_at(1);
                match spread && !rest.is_empty() {
                    // The first constructor lines up with those after a bar.
                    true => self.indented(|p| p.glued(first)),
                    false => self.glued(first),
                }
                for variant in rest.chunks(2) {
                    self.gap(spread);
                    self.spaced(variant);
                }
            }
            _ if parts.iter().any(|part| part.kind() == Equals) => self.field(parts, spread),
            _ => self.ascribed(parts),
        }
    }

    /// Every arrow of a curried type starts a line, or none does.
    fn arrows(&mut self, parts: &[SyntaxElement], spread: bool) {
        let [param, arrow, result] = parts else { return self.spaced(parts) };
        self.part(param);
        self.gap(spread);
        self.part(arrow);
        self.space();
        match result.as_node().filter(|result| result.kind() == FunctionType) {
            Some(rest) => self.arrows(&super::parts(rest), spread),
            None => self.part(result),
        }
    }

    /// Spaced, but for the likes of `(name: type)`.
    pub(super) fn ascribed(&mut self, parts: &[SyntaxElement]) {
        for (position, part) in parts.iter().enumerate() {
            let follows_word = position > 0 && parts[position - 1].kind() != LParen;
            if follows_word && !matches!(part.kind(), Colon | RParen) {
                self.space();
            }
            self.part(part);
        }
    }
}
