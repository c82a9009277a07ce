//! The request and the reply of each command, as `docs/protocol.md` describes them. The extension's
//! types are generated from these.
//!
//! A reply that names places takes their types as parameters, `L` for a location and `R` for a range.
//! Here they are paths and bytes, and a front end puts its own in their stead with [`Answer::located`].

mod answer;
mod debugging;
mod details;
mod entries;
mod inspection;
mod performance;
mod requests;
mod table;

pub use answer::*;
pub use debugging::*;
pub use details::*;
pub use entries::*;
pub use inspection::*;
pub use performance::*;
pub use requests::*;
pub use table::Signatures;
pub(crate) use table::commands;
