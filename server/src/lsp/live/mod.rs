//! The requests that run the user's code.

pub mod commands;
pub mod offers;
mod progress;
mod recipes;
mod watches;
