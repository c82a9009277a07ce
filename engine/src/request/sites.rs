//! Spans as the numbers that the compiler keeps for them, and back.

use analysis::Span;
use compiler::ir::{Location, Site};

pub trait Spans {
    /// The place itself, and then each call that led there.
    fn spans(&self) -> impl Iterator<Item = Span>;
}

impl Spans for Site {
    fn spans(&self) -> impl Iterator<Item = Span> {
        self.locations().map(span_at)
    }
}

pub fn site_at(span: Span, caller: &Site) -> Site {
    Site::new(Location(span.to_bits()), caller)
}

pub fn span_at(location: Location) -> Span {
    Span::from_bits(location.0)
}
