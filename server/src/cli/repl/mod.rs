//! `skald repl`: reads entries from a terminal or a pipe, and gives them to a kernel.

mod abridged;
mod commands;
mod editor;
mod highlight;
mod output;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use analysis::{Database, Db, Language, entries};
use clap::Args;
use editor::Editor;
use session::dependencies::Event;
use session::kernel::{Kernel, Outcome, Source};
use session::protocol::Action;
use session::worker::{Limits, Session};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{Failure, Options, terminal};

/// The user is there to interrupt, and a worker that the system ends takes no value with it.
const UNLIMITED: Limits =
    Limits { time: Duration::MAX, memory: f64::INFINITY, is_background: false };

#[derive(Args)]
pub struct Flags {
    /// Bring this file's top-level definitions into scope, and follow it as it's saved
    file: Option<PathBuf>,
    /// Print one JSON object for each entry
    #[arg(long)]
    json: bool,
}

struct Repl {
    session: Session,
    kernel: Rc<Kernel>,
    /// Holds the loaded file as it was last checked.
    db: Database,
    json: bool,
    is_interactive: bool,
    /// How many entries have been run.
    count: usize,
    /// The values that the user has been told are stale.
    stale: Vec<String>,
    /// Decides the exit status, off a terminal.
    failure: Option<Failure>,
    has_quit: bool,
}

pub fn run(flags: &Flags, options: Options, threads: Option<usize>) -> Result<(), Failure> {
    let db = Database::default();
    let file = flags.file.as_ref().map(|path| super::open(&db, path, options.language));
    let language = file.transpose()?.map(|file| file.language(&db)).or(options.language);
    let language = language.unwrap_or(Language::Futhark);
    let mut repl = Repl {
        session: Session::new(threads),
        // With paths as the user wrote them, messages have no more of them.
        kernel: Rc::new(Kernel::new(language, PathBuf::new(), options.seed)?),
        db,
        json: flags.json,
        is_interactive: io::stdin().is_terminal(),
        count: 0,
        stale: Vec::new(),
        failure: None,
        has_quit: false,
    };
    if let Some(path) = &flags.file {
        repl.kernel.load(path);
        repl.check_loaded();
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let ended = runtime.block_on(async move {
        match repl.is_interactive {
            true => repl.converse().await,
            false => repl.read_input().await.and_then(|()| repl.failure.map_or(Ok(()), Err)),
        }
    });
    // A thread may still be waiting for input.
    runtime.shutdown_background();
    ended
}

impl Repl {
    async fn converse(&mut self) -> Result<(), Failure> {
        let (mut editor, language) =
            (Editor::new(Rc::clone(&self.kernel))?, self.kernel.language());
        let version = env!("CARGO_PKG_VERSION");
        output::note(&format!("skald {version}, {}. Type :help for help.", language.name()));
        while !self.has_quit
            && let Some(text) = editor.read()?
        {
            // What is pasted may be several entries.
            for range in entries::split(language, &text) {
                self.enter(&text[range]).await?;
                if self.failure.take().is_some() {
                    break;
                }
            }
        }
        Ok(())
    }

    async fn read_input(&mut self) -> Result<(), Failure> {
        let (mut lines, mut entry) =
            (BufReader::new(tokio::io::stdin()).split(b'\n'), String::new());
        while !self.has_quit {
            let line = tokio::select! {
                line = lines.next_segment() => line?,
                _ = tokio::signal::ctrl_c() => return Err(Failure::Program("interrupted".into())),
            };
            let Some(line) = line else { return self.enter(&entry).await };
            let line = String::from_utf8_lossy(&line);
            let line = line.trim_start_matches(analysis::File::BYTE_ORDER_MARK).trim_end();
            if !entries::continues(self.kernel.language(), line) {
                self.enter(&std::mem::take(&mut entry)).await?;
            }
            entry.extend([line, "\n"]);
        }
        Ok(())
    }

    async fn enter(&mut self, text: &str) -> Result<(), Failure> {
        let Some(first) = entries::tokens(self.kernel.language(), text).first().copied() else {
            return Ok(());
        };
        let text = text[first.start().into()..].trim_end();
        self.count += 1;
        self.follow_loaded();
        match text.strip_prefix(':') {
            Some(command) => self.command(command).await?,
            None => {
                let outcome = self.act(Action::Run, text).await;
                self.print_outcome(&outcome)?
            }
        }
        self.tell_of_stale_values();
        Ok(())
    }

    async fn act(&self, action: Action, text: &str) -> Outcome {
        let source = Source::new(format!("<entry {}>", self.count), text);
        let bar = terminal::ReadingBar::default();
        let mut listener = |event: &Event| match event {
            Event::Trace(line) => output::note(line),
            Event::Reading { path, percent } => {
                bar.hear(Event::Reading { path: path.clone(), percent: *percent })
            }
            _ => {}
        };
        let interrupt = async {
            while tokio::signal::ctrl_c().await.is_ok() {
                self.kernel.interrupt();
            }
            std::future::pending().await
        };
        let outcome = tokio::select! {
            biased;
            outcome = interrupt => outcome,
            outcome = self.kernel.run(&self.session, (action, source), UNLIMITED, &mut listener) => outcome,
        };
        bar.clear();
        outcome
    }

    fn follow_loaded(&mut self) {
        let files = self.db.known_files().into_iter();
        let files: Vec<_> = files.collect();
        if files.into_iter().filter(|&file| self.db.reload(file)).count() > 0 {
            self.check_loaded();
        }
    }

    /// Its errors stop only the entries that reach them.
    fn check_loaded(&self) {
        let Some(path) = self.kernel.loaded() else { return };
        let file = self.db.file(&path, self.kernel.language());
        match file.unreadable(&self.db) {
            Some(reason) => {
                terminal::print_error(&format!("can't read {}: {reason}", path.display()))
            }
            None => terminal::print(&self.db, &analysis::reachable_errors(&self.db, file)),
        }
    }

    fn tell_of_stale_values(&mut self) {
        let values = self.kernel.values().into_iter().filter(|value| value.stale);
        let stale: Vec<String> = values.map(|value| value.name).collect();
        for name in
            stale.iter().filter(|it| *it != entries::LAST_RESULT && !self.stale.contains(it))
        {
            output::note(&format!("note: `{name}` is stale: the code that made it has changed"));
        }
        self.stale = stale;
    }
}
