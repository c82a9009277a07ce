//! Stand-ins for a compiled Futhark executable and for `futhark test`.

mod entry;
pub mod run;
pub mod test;
pub mod values;

pub use entry::text_of;
