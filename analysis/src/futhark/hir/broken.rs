//! Where a definition's text is broken. The parser has reported that, and whatever the half-typed
//! part seems to mean is an accident, so no later pass should build on it.

use syntax::TextRange;
use syntax::futhark::{SyntaxKind, SyntaxNode};

use super::DefId;
use super::source::{Source, source};
use crate::Db;

/// Ranges are from the start of the definition, and in order.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Damage {
    /// The lines with a syntax error, and the whole of any function whose heading has one, since
    /// its body may use parameters that aren't written yet.
    regions: Vec<TextRange>,
    /// The innermost `let` around each error.
    lets: Vec<TextRange>,
    /// Whether there is an error outside any body, as in a parameter or a type.
    pub in_heading: bool,
}

#[salsa::tracked]
pub fn damage(db: &dyn Db, def: DefId) -> Damage {
    let mut damage = Damage::default();
    let Source { green, errors } = source(db, def);
    if errors.is_empty() {
        return damage;
    }
    let (root, text) = (SyntaxNode::new_root(green.clone()), green.to_string());
    errors.iter().for_each(|&error| damage.add(&root, &text, error));
    damage.regions.sort_by_key(|range| range.start());
    damage
        .regions
        .dedup_by(|next, kept| kept.intersect(*next).map(|_| *kept = kept.cover(*next)).is_some());
    damage.lets.sort_by_key(|range| range.start());
    damage
}

impl Damage {
    pub fn any(&self) -> bool {
        !self.regions.is_empty()
    }

    pub fn touches(&self, range: TextRange) -> bool {
        let next = self.regions.partition_point(|region| region.end() <= range.start());
        self.regions.get(next).is_some_and(|region| region.start() < range.end())
    }

    pub(super) fn is_in_let(&self, binding: &SyntaxNode) -> bool {
        let start = binding.text_range().start();
        self.lets.binary_search_by_key(&start, |range| range.start()).is_ok()
    }

    fn add(&mut self, root: &SyntaxNode, text: &str, error: TextRange) {
        use SyntaxKind::{Equals, LetFunction, LetUpdate, LetValue};
        let is_let = |node: &SyntaxNode| matches!(node.kind(), LetValue | LetFunction | LetUpdate);
        let binding = root.covering_element(error).ancestors().find(is_let);
        self.lets.extend(binding.as_ref().map(SyntaxNode::text_range));
        let owner = binding.as_ref().unwrap_or(root);
        let equals = owner.children_with_tokens().find(|child| child.kind() == Equals);
        let in_body =
            matches!(owner.kind(), SyntaxKind::ValueDecl | LetValue | LetFunction | LetUpdate)
                && equals.is_some_and(|equals| equals.text_range().start() <= error.start());
        self.in_heading |= !in_body && binding.is_none();
        self.regions.push(if in_body { line_around(text, error) } else { owner.text_range() });
    }
}

fn line_around(text: &str, range: TextRange) -> TextRange {
    let (before, after) = (&text[..range.start().into()], &text[range.end().into()..]);
    let rest = |line: Option<&str>| syntax::TextSize::of(line.unwrap_or_default());
    TextRange::new(
        range.start() - rest(before.rsplit('\n').next()),
        range.end() + rest(after.split('\n').next()),
    )
}
