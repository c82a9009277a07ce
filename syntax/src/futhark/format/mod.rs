//! Lays Futhark out in the style of `futhark fmt`: there is no line width, and a construct is spread
//! over lines if the user broke it anywhere.

mod entries;
mod expressions;
mod printer;
#[cfg(test)]
mod tests;
mod types;

use rowan::{Language, TextRange};

use super::SyntaxKind::{self, *};
use super::{Futhark, SyntaxElement, SyntaxNode, parse};
use crate::Parse;
use crate::format::outline;
use printer::Printer;

/// One pass. Should the result parse differently, as it can beside an error, the text stays.
pub(crate) fn format(text: &str) -> String {
    let before = parse(text);
    let after = lay_out(text, &before);
    if after == text || meaning(&before) == meaning(&parse(&after)) {
        after
    } else {
        text.to_owned()
    }
}

fn lay_out(text: &str, parse: &Parse) -> String {
    let root = SyntaxNode::new_root(parse.green.clone());
    let mut printer = Printer::new(text, &root, &parse.errors);
    printer.entries(&parts(&root), true);
    printer.finish()
}

/// The tree, without the tokens that the layout may drop or respell, all of which its nodes imply.
fn meaning(parse: &Parse) -> String {
    outline(&parse.green, |kind| {
        let kind = Futhark::kind_from_raw(kind);
        !kind.is_trivia() && !matches!(kind, Comma | InKw | LetKw | DefKw)
    })
}

fn parts(node: &SyntaxNode) -> Vec<SyntaxElement> {
    node.children_with_tokens().filter(|part| !part.kind().is_trivia()).collect()
}

/// The parts before the first of one of these kinds, and the rest.
fn split<'a>(
    parts: &'a [SyntaxElement],
    kinds: &[SyntaxKind],
) -> (&'a [SyntaxElement], &'a [SyntaxElement]) {
    parts
        .split_at(parts.iter().position(|part| kinds.contains(&part.kind())).unwrap_or(parts.len()))
}

fn range(parts: &[SyntaxElement]) -> TextRange {
    let ends = parts.first().zip(parts.last());
    ends.map_or_else(TextRange::default, |(first, last)| {
        first.text_range().cover(last.text_range())
    })
}

impl Printer<'_> {
    fn part(&mut self, part: &SyntaxElement) {
        match part {
            SyntaxElement::Token(token) => self.write(token.text_range(), token.text()),
            SyntaxElement::Node(node) => self.node(node),
        }
    }

    fn node(&mut self, node: &SyntaxNode) {
        let (parts, spread) = (&parts(node)[..], self.spans_lines(node.text_range()));
        match node.kind() {
            StructModule | SpecsSig => self.braces(parts, spread),
            // These hang from the declaration, not from where they start.
            ModuleParam | AscribeModule | WithSig | ApplyModule | ParenModule | ParenSig
            | LambdaModule | ImportModule | ArrowSig | Refinement => {
                self.module_part(node.kind(), parts, spread)
            }
            Name | QualName | FieldName | Operator | SizeParam | TypeParam | Size | Path
            | AccessExpr | OpenExpr | ParenExpr | ParenPat | ParenType | PathSection
            | PrefixExpr | RangeExpr | SliceRange | LiteralPat | ArrayType | UniqueType
            | ExistentialType | Attribute => self.aligned(|p| p.glued(parts)),
            TupleExpr | ArrayExpr | RecordExpr | TuplePat | RecordPat | TupleType | RecordType => {
                self.aligned(|p| p.list(parts, spread))
            }
            Slice | AttributeTerm => self.aligned(|p| p.list(parts, false)),
            FunctionType | SumType | NamedParam | FieldType | FieldPat | AscribePat => {
                self.aligned(|p| p.type_part(node.kind(), parts, spread))
            }
            kind => self.aligned(|p| p.expression(kind, parts, spread)),
        }
    }

    fn glued(&mut self, parts: &[SyntaxElement]) {
        parts.iter().for_each(|part| self.part(part));
    }

    /// A space or, if `spread`, a line break between each two.
    fn separated(&mut self, parts: &[SyntaxElement], spread: bool) {
        for (position, part) in parts.iter().enumerate() {
            if position > 0 {
                self.gap(spread);
            }
            self.part(part);
        }
    }

    fn spaced(&mut self, parts: &[SyntaxElement]) {
        self.separated(parts, false);
    }

    /// Goes on along the line, if there are any parts.
    fn then(&mut self, parts: &[SyntaxElement]) {
        for part in parts {
            self.space();
            self.part(part);
        }
    }

    /// A token such as `=`, and then its body: beside it, or indented below.
    fn introduce(&mut self, parts: &[SyntaxElement], spread: bool) {
        let Some((token, body)) = parts.split_first() else { return };
        self.space();
        self.part(token);
        self.indented(|p| {
            p.gap(spread);
            p.spaced(body);
        });
    }

    /// Brackets around items. Spread, it has the commas first, and so none after the last item.
    fn list(&mut self, parts: &[SyntaxElement], spread: bool) {
        let spread = spread && parts.len() > 2;
        for (position, part) in parts.iter().enumerate() {
            match (part.kind(), parts.get(position + 1)) {
                (Comma, Some(next)) if next.as_token().is_some() => {}
                (Comma, next) => {
                    if spread {
                        self.hoist_remark(part.text_range(), next.map(SyntaxElement::text_range));
                        self.line();
                    }
                    self.part(part);
                    self.space();
                }
                (RParen | RBracket | RBrace, _) if spread => {
                    self.line();
                    self.part(part);
                }
                _ if part.as_node().is_some() => self.aligned(|p| p.part(part)),
                _ => {
                    self.part(part);
                    if spread {
                        self.space();
                    }
                }
            }
        }
    }
}
