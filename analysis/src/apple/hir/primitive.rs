//! Reads and checks the numbers that are written as part of a builtin: fields, windows and cells.

use itertools::Itertools;
use syntax::TextRange;
use syntax::apple::SyntaxKind::{CELL, INTEGER};
use syntax::apple::{Builtin, Number, SyntaxNode, SyntaxToken, ast, number};

use super::build::Builder;
use super::{MAX_RANK, Primitive};

const CODE: &str = "invalid-number";

impl Builder<'_> {
    /// `None` once a fault has been reported.
    pub(super) fn primitive(&mut self, node: &SyntaxNode) -> Option<Primitive> {
        let builtin = ast::builtin(node)?;
        let (mut numbers, mut cells) = (Vec::new(), Vec::new());
        match builtin {
            Builtin::Field => numbers.push(self.field(node)?),
            Builtin::Windows | Builtin::Convolve | Builtin::Rank
                if self.has_fault(node.text_range()) =>
            {
                return None;
            }
            Builtin::Windows | Builtin::Convolve => numbers = self.counts(node)?,
            Builtin::Rank => {
                cells =
                    ast::children(node, CELL).map(|cell| self.cell(&cell)).collect::<Option<_>>()?
            }
            _ => {}
        }
        self.require(numbers.len().max(cells.len()) <= MAX_RANK, node.text_range(), || {
            format!("this lists more than {MAX_RANK} numbers")
        })?;
        Some(Primitive { builtin, numbers, cells })
    }

    pub(super) fn count(&mut self, token: &SyntaxToken) -> Option<u32> {
        let count = match number(token.text()) {
            Some(Number::Integer(count)) => u32::try_from(count).ok(),
            _ => None,
        };
        let message = || format!("this must be a whole number from 0 to {}", u32::MAX);
        self.require(count.is_some(), token.text_range(), message).and(count)
    }

    fn counts(&mut self, node: &SyntaxNode) -> Option<Vec<u32>> {
        ast::tokens(node, INTEGER).map(|token| self.count(&token)).collect()
    }

    fn field(&mut self, node: &SyntaxNode) -> Option<u32> {
        let field =
            node.to_string().trim_start_matches("->").parse().ok().filter(|&field| field > 0);
        let message = || format!("no tuple has `{node}`: fields are counted from 1");
        self.require(field.is_some(), node.text_range(), message).and(field)
    }

    fn cell(&mut self, node: &SyntaxNode) -> Option<Vec<usize>> {
        let numbers: Vec<usize> =
            self.counts(node)?.into_iter().map(|count| count as usize).collect();
        let (&rank, listed) = numbers.split_first()?;
        let range = node.text_range();
        self.require(numbers.iter().all(|&number| number <= MAX_RANK), range, || {
            format!("no array has more than {MAX_RANK} axes")
        })?;
        if listed.is_empty() {
            return Some((0..rank).collect());
        }
        let valid = listed.len() == rank && listed.iter().all_unique() && !listed.contains(&0);
        self.require(valid, range, || {
            format!("a cell of rank {rank} needs a list of {rank} different axes, counted from 1")
        })?;
        Some(listed.iter().map(|axis| axis - 1).sorted().collect())
    }

    fn require(
        &mut self,
        holds: bool,
        range: TextRange,
        message: impl FnOnce() -> String,
    ) -> Option<()> {
        if !holds {
            self.error(CODE, range, message());
        }
        holds.then_some(())
    }
}
