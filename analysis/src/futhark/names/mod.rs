//! What the names of a program refer to, across scopes, files and the prelude.

mod causes;
mod files;
mod report;
mod scope;
mod suggest;

#[cfg(test)]
pub use files::prelude_files;
pub use files::{ImportError, import, imports, is_prelude, prelude};
pub use report::{Reporter, path_segments};
pub use scope::{
    PathError, entry_point, find, follow, resolve, resolve_module, top_level_value, visible,
};
pub use suggest::{importable_paths, nearest};
