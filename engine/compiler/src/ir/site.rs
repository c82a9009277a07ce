//! Where a statement came from, through any calls that were inlined on the way.

use std::sync::Arc;

/// A place in the source. Only the front end that gave it knows what it stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location(pub u128);

/// Cheap to clone. The default is nowhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site(Option<Arc<Frame>>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Frame {
    location: Location,
    caller: Site,
    is_backward: bool,
}

impl Site {
    pub fn new(location: Location, caller: &Site) -> Site {
        Site(Some(Arc::new(Frame { location, caller: caller.clone(), is_backward: false })))
    }

    /// The same place, for the code that carries its derivatives back.
    pub fn backward(&self) -> Site {
        self.marked(true)
    }

    /// Undoes [`backward`](Self::backward).
    pub fn forward(&self) -> Site {
        self.marked(false)
    }

    fn marked(&self, is_backward: bool) -> Site {
        let marked = |frame: &Frame| Frame { caller: frame.caller.clone(), is_backward, ..*frame };
        Site(self.0.as_deref().map(|frame| Arc::new(marked(frame))))
    }

    pub fn is_backward(&self) -> bool {
        self.frames().any(|frame| frame.is_backward)
    }

    fn frames(&self) -> impl Iterator<Item = &Frame> {
        std::iter::successors(self.0.as_deref(), |frame| frame.caller.0.as_deref())
    }

    /// The place itself, and then each call that led there.
    pub fn locations(&self) -> impl Iterator<Item = Location> {
        self.frames().map(|frame| frame.location)
    }

    /// This site once its function is inlined at `call`.
    pub fn inlined_at(&self, call: &Site) -> Site {
        let frames: Vec<&Frame> = self.frames().collect();
        let within = |caller, frame: &Frame| Site(Some(Arc::new(Frame { caller, ..*frame })));
        frames.into_iter().rev().fold(call.clone(), within)
    }
}
