//! End-to-end tests. They know the `skald` binary as a user or an editor does, and nothing of its inside.
#![cfg(test)]

mod command_line;
mod data_files;
// The manual's examples are for a POSIX shell.
#[cfg(unix)]
mod documentation;
mod editing;
mod evaluating;
mod explained;
mod futhark_commands;
mod hostile;
mod large;
mod project;
mod project_tests;
mod repl;
mod saved_files;
mod server;
mod session;
mod structure;
mod timing;
mod versions;
mod whole_projects;
