//! Stand-ins for a compiled Futhark executable and for `futhark test`.

mod entry;
pub mod test;

pub use entry::{EntryPoint, text_of};
