//! Evaluation runs in child processes, so that an endless loop or a huge allocation costs a child and
//! never the server. This is the child's side: one line of JSON comes in, and one goes out.

mod pool;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::mpsc;

use analysis::{Database, File, Language, Span, TextRange};
use engine::evaluate::Engine;
use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::selection::{self, Answer, Question};
pub use pool::Pool;

/// All that a result depends on, but for files on disk.
#[derive(Serialize, Deserialize)]
pub struct Job {
    /// The open documents, starting with the one that holds the selection.
    pub documents: Vec<Document>,
    /// In bytes.
    pub selection: (u32, u32),
    pub question: Question,
}

#[derive(Serialize, Deserialize)]
pub struct Document {
    pub path: PathBuf,
    pub language: String,
    pub text: String,
}

pub fn serve() -> Result<(), Failure> {
    let (mut engine, mut db) = (Engine::default(), Database::default());
    for line in incoming() {
        let job: Job = serde_json::from_str(&line).map_err(io::Error::from)?;
        let answer =
            serde_json::to_string(&answer(&mut engine, &mut db, &job)?).map_err(io::Error::from)?;
        writeln!(io::stdout(), "{answer}")?;
    }
    Ok(())
}

/// The input closes when the server ends, however it ends, and that ends us even in mid-evaluation.
fn incoming() -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let _ = io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line));
        std::process::exit(0)
    });
    receiver
}

fn answer(engine: &mut Engine, db: &mut Database, job: &Job) -> Result<Answer, Failure> {
    let set =
        |it: &Document| Some(db.set_text(&it.path, Language::from_name(&it.language)?, &it.text));
    let open: Vec<File> = job.documents.iter().filter_map(set).collect();
    for file in db.known_files() {
        if !file.embedded(db) && !open.contains(&file) {
            db.reload(file);
        }
    }
    let &file = open.first().ok_or_else(|| Failure::Call("the job has no document".into()))?;
    let range = TextRange::new(job.selection.0.into(), job.selection.1.into());
    Ok(selection::answer(engine, db, Span { file, range }, &job.question))
}
