//! Stand-ins for a compiled Futhark executable and for `futhark test`.

mod entry;
mod server;
pub mod test;

pub use entry::{EntryPoint, text_of};
pub use server::Server;
