//! The requests that run the user's code.

pub mod commands;
mod locator;
pub mod offers;
mod progress;
mod recipes;
mod watches;

pub use locator::{Locator, Place};
