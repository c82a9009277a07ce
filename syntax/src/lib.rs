//! Lossless syntax trees. This crate knows nothing of files or types.
