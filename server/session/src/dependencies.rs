//! What an evaluation reads. A worker tells of each file as it reads it, so they are known even of a run
//! that never ends.

use std::path::PathBuf;

use analysis::{Db, File};
use serde::{Deserialize, Serialize};

use crate::data::{DataVersion, FileVersion};
use crate::protocol::{Answer, ByteRange, Note, Position};

/// What a worker sends before its reply.
#[derive(Serialize, Deserialize)]
pub enum Event {
    /// The answer to give if a limit ends the work that would have bettered it.
    SoFar(Box<Answer>),
    /// What the program's own traces have shown so far.
    Traces(Vec<Note>),
    /// A line for a debugger's console. A trace's says where it was, so as not to be sent again.
    Output {
        line: String,
        traced: Option<Position>,
    },
    /// The selection's file, or one that it imports.
    Source(PathBuf),
    /// The text of a source that didn't come with the job.
    Document(Document),
    /// A file on disk, of any kind, even if it then can't be read.
    File(FileVersion),
    Data(DataVersion),
    /// It has looked through the workspace for an instance of a module.
    Searched,
    /// This much of a data file has been read.
    Reading {
        path: PathBuf,
        percent: u8,
    },
    /// A line from the `trace` of an entry.
    Trace(String),
    Measured(Measurements),
}

/// The shapes of one file's arrays in a run, each with the expression or name that has it.
#[derive(Serialize, Deserialize)]
pub struct Measurements {
    pub path: PathBuf,
    pub lengths: Vec<(ByteRange, Vec<u64>)>,
}

/// The events of one run, by kind.
#[derive(Default)]
pub struct Dependencies {
    pub so_far: Option<Box<Answer>>,
    pub traces: Vec<Note>,
    pub sources: Vec<PathBuf>,
    pub documents: Vec<Document>,
    pub files: Vec<FileVersion>,
    pub data: Vec<DataVersion>,
    pub has_searched: bool,
    pub measurements: Vec<Measurements>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Document {
    pub path: PathBuf,
    pub language: String,
    pub text: String,
}

impl Dependencies {
    /// Takes the answer that tells of a limit, and gives it what the run had found by then.
    pub fn salvaged(&mut self, answer: Answer) -> Answer {
        let best = self.so_far.take().map_or(answer, |so_far| *so_far);
        Answer { notes: std::mem::take(&mut self.traces), ..best }
    }

    pub fn add(&mut self, event: Event) {
        match event {
            Event::SoFar(answer) => self.so_far = Some(answer),
            Event::Traces(notes) => self.traces = notes,
            Event::Output { .. } => {}
            Event::Source(path) => self.sources.push(path),
            Event::Document(document) => self.documents.push(document),
            Event::File(file) => self.files.push(file),
            Event::Data(data) => self.data.push(data),
            Event::Measured(found) => self.measurements.push(found),
            Event::Searched => self.has_searched = true,
            Event::Reading { .. } | Event::Trace(_) => {}
        }
    }
}

impl Document {
    pub fn of(db: &dyn Db, file: File) -> Self {
        let (path, text) = (file.path(db).into(), file.text(db).into());
        Document { path, language: file.language(db).name().into(), text }
    }
}
