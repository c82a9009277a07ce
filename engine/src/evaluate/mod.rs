//! The engine's front: a request goes in, and a value or located errors come out.

mod data;
mod json;
mod request;

pub use data::{Contents, Data, Layout, Notation, Part};
pub use request::{Argument, Error, Lowered, LoweredInput, Request, Subject};
