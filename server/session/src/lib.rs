//! What every front end shares: the commands, the values that they keep, data files, and the workers
//! that evaluate. It speaks of paths and byte ranges, and knows no editor and no terminal.

pub mod corrections;
pub mod data;
pub mod dependencies;
pub mod formats;
pub mod futhark;
pub mod kept;
pub mod kernel;
pub mod laws;
pub mod moves;
pub mod platform;
pub mod printing;
pub mod profile;
pub mod protocol;
pub mod report;
pub mod saving;
pub mod selection;
pub mod sources;
pub mod stack;
pub mod testing;
pub mod timing;
pub mod verdicts;
pub mod worker;
pub mod writing;
