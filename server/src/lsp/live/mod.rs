//! The requests that run the user's code.

pub mod commands;
mod progress;
