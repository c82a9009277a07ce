//! Where a statement came from, through any calls that were inlined on the way.

use std::sync::Arc;

use analysis::Span;

/// Cheap to clone. The default is nowhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site(Option<Arc<Frame>>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Frame {
    span: Span,
    caller: Site,
}

/// Why a run stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub message: String,
    /// The failed check, and then the calls that led to it.
    pub stack: Vec<Span>,
}

impl Site {
    pub fn new(span: Span, caller: &Site) -> Site {
        Site(Some(Arc::new(Frame { span, caller: caller.clone() })))
    }

    /// The place itself, and then each call that led there.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        std::iter::successors(self.0.as_deref(), |frame| frame.caller.0.as_deref())
            .map(|frame| frame.span)
    }

    /// This site once its function is inlined at `call`.
    pub fn inlined_at(&self, call: &Site) -> Site {
        let spans: Vec<Span> = self.spans().collect();
        spans.into_iter().rev().fold(call.clone(), |caller, span| Site::new(span, &caller))
    }
}

impl Failure {
    pub fn new(message: impl Into<String>, site: &Site) -> Failure {
        Failure { message: message.into(), stack: site.spans().collect() }
    }
}
