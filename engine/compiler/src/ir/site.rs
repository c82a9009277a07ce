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
}

impl Site {
    pub fn new(location: Location, caller: &Site) -> Site {
        Site(Some(Arc::new(Frame { location, caller: caller.clone() })))
    }

    /// The place itself, and then each call that led there.
    pub fn locations(&self) -> impl Iterator<Item = Location> {
        std::iter::successors(self.0.as_deref(), |frame| frame.caller.0.as_deref())
            .map(|frame| frame.location)
    }

    /// This site once its function is inlined at `call`.
    pub fn inlined_at(&self, call: &Site) -> Site {
        let locations: Vec<Location> = self.locations().collect();
        locations
            .into_iter()
            .rev()
            .fold(call.clone(), |caller, location| Site::new(location, &caller))
    }
}
