//! What every front end shares: the commands, the values that they keep, data files, and the workers
//! that evaluate. It speaks of paths and byte ranges, and knows no editor and no terminal.

pub mod formats;
pub mod futhark;
pub mod locator;
pub mod platform;
pub mod printing;
pub mod report;
pub mod selection;
pub mod sources;
pub mod stack;
pub mod verdicts;
pub mod worker;
pub mod writing;
