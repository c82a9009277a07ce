//! Who is at fault when a command fails, which decides its exit status.

use std::io;
use std::process::ExitCode;

use analysis::Db;
use engine::Error;
use session::report;
use session::saving::Unsaved;
use session::worker::INTERNAL;

use super::terminal;

#[derive(Debug)]
pub enum Failure {
    /// The program or its input is at fault, and the user has been told how.
    Reported,
    /// The program or its input is at fault.
    Program(String),
    /// The command line is at fault.
    Call(String),
    /// skald is at fault, and the user has been told how.
    Internal,
    /// Whoever was reading our output has stopped, as `head` does.
    OutputClosed,
}

impl Failure {
    /// Tells the user why the engine gave no value.
    pub fn report(db: &dyn Db, error: Error) -> Failure {
        match error.diagnostics() {
            Ok(faults) => {
                terminal::print(db, faults);
                Failure::Reported
            }
            Err(reason) => Failure::internal(reason),
        }
    }

    pub fn internal(reason: &str) -> Failure {
        terminal::print_error(&report::internal(reason));
        Failure::Internal
    }

    /// Says whatever hasn't been said yet.
    pub fn finish(self) -> ExitCode {
        if let Failure::Program(message) | Failure::Call(message) = &self {
            terminal::print_error(message);
        }
        ExitCode::from(match self {
            Failure::OutputClosed => 0,
            Failure::Reported | Failure::Program(_) => 1,
            Failure::Call(_) => 2,
            Failure::Internal => INTERNAL,
        })
    }
}

impl From<Unsaved> for Failure {
    fn from(reason: Unsaved) -> Self {
        match reason {
            Unsaved::Value(message) => Failure::Program(message),
            Unsaved::File(message) => Failure::Call(message),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::OutputClosed,
            _ => Failure::Call(error.to_string()),
        }
    }
}
