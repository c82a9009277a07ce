//! Each feature in each language, from marked sources.

mod completion;
mod hints;
mod hover;
mod properties;
mod refactor;
mod signature;
