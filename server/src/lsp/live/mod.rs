//! The requests that run the user's code.

pub mod commands;
mod jobs;
pub mod notebooks;
pub mod offers;
mod outdated;
mod progress;
#[cfg(test)]
mod typescript;
mod watches;
mod wire;
