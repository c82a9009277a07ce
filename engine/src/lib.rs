//! Requests and their reports: checked source goes in, and a value or located errors come out.
//!
//! Each language has a folder that lowers it for [`compiler`]. No other folder knows a language, and
//! none knows of LSP.

mod apple;
mod evaluate;
pub mod futhark;
pub mod heh;
mod inside;
mod languages;
mod request;

pub use compiler::codegen::{choose_compiler, chosen_compiler};
pub use compiler::runtime::{set_threads, threads};
pub use compiler::{ir, on_large_buffer, optimise};
pub use evaluate::*;
pub use inside::*;
pub use languages::{abstraction, evaluator, lower, notation, wanted, written_types};
pub use request::*;
