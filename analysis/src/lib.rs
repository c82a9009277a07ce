//! Names, types, shapes and diagnostics.
