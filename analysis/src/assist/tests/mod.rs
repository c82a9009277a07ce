//! Each feature in each language, from marked sources.

mod completion;
mod fixes;
mod hints;
mod hover;
mod properties;
mod refactor;
mod signature;
mod typing;
