//! The module language: what each module provides, and whether it has the type that it's given.
//!
//! A parametric module is checked once, against the type of its parameter. An application only
//! substitutes, and its new abstract types are named after the application itself.

mod evaluate;
mod global;
mod instances;
mod lookup;
mod matching;
mod refine;
mod report;

pub use evaluate::{Module, ModuleType, module_of, module_type_of};
pub use global::{Env, Global, link, mismatch_behind};
pub use instances::{first_instance, type_definition, type_in, value_scheme};
pub use lookup::{
    Lookup, Members, find_before, find_in_block, hidden_member, list_block, member, members,
    members_of,
};
pub use matching::{answers, implementations};
pub use report::{diagnostics, display_spec};
