//! Futhark to IR, by staged evaluation.
//!
//! One walk over the typed tree evaluates what is static (modules, type arguments, closures and
//! records) and emits IR for the rest. Futhark forbids functions in arrays, branches and loops, so
//! none survives. Only what the request reaches is lowered.

mod arguments;
mod array;
mod closure;
mod context;
mod control;
mod distrust;
mod expr;
mod global;
mod inputs;
mod intrinsic;
mod kept;
mod laws;
mod lift;
mod marks;
mod notation;
mod operator;
mod outline;
mod ports;
mod request;
mod select;
mod selection;
mod shape;
mod size;
#[cfg(test)]
mod sweep;
mod template;
mod types;
mod value;

pub(crate) use arguments::wanted;
pub(crate) use kept::written_types;
pub use notation::FutharkNotation;
pub use ports::{Parts, Port, PortType, ports};
pub use request::{Entry, entry, lower};
pub(super) use template::templates;

#[cfg(test)]
mod tests;
