//! What the command line says on standard error: diagnostics, and what a program traces.

use std::io::{BufWriter, Write};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use analysis::{Db, Diagnostic, Language};
use engine::{Data, Probe, ProbeSink};
use indicatif::ProgressBar;
use itertools::Itertools;
use session::dependencies::Event;
use session::printing::Printed;
use session::report::{self, MOST_SHOWN};

/// Writes to standard error, in colour on a terminal. Where some must be left out, errors keep
/// their place before warnings do.
pub fn print(db: &dyn Db, faults: &[Diagnostic]) {
    let shown = (0..faults.len()).sorted_by_key(|&at| faults[at].severity).take(MOST_SHOWN);
    for fault in analysis::with_checked_fixes(db, shown.sorted().map(|at| &faults[at])) {
        write_error(&report::styled(db, &fault), "\n\n");
    }
    if let Some(left @ 1..) = faults.len().checked_sub(MOST_SHOWN) {
        write_error(&format!("and {left} more, which `skald check --json` lists"), "\n");
    }
}

pub fn print_error(message: &str) {
    write_error(&report::styled_error(message), "\n");
}

fn write_error(text: &str, ending: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = anstream::stderr().write_all(format!("{text}{ending}").as_bytes());
}

/// Shows on a terminal how far a long read of a data file has come.
pub struct ReadingBar {
    start: Instant,
    bar: OnceLock<ProgressBar>,
}

impl Default for ReadingBar {
    fn default() -> Self {
        ReadingBar { start: Instant::now(), bar: OnceLock::new() }
    }
}

impl ReadingBar {
    /// A read that ends sooner than this shows nothing.
    const DELAY: Duration = Duration::from_millis(300);

    pub fn hear(&self, event: Event) {
        if let Event::Reading { path, percent } = event
            && self.start.elapsed() > Self::DELAY
        {
            let bar = self.bar.get_or_init(ProgressBar::new_spinner);
            bar.set_message(format!("Reading {}: {percent}%", path.display()));
            bar.tick();
        }
    }

    pub fn clear(&self) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
    }
}

/// Prints what the program's own traces see on standard error, as they see it.
#[derive(Default)]
pub struct Tracer {
    /// What comes before each probe's values.
    labels: Vec<(Language, String)>,
}

impl ProbeSink for Tracer {
    fn enlist(&mut self, db: &dyn Db, Probe { span, name, .. }: &Probe) -> usize {
        let line = analysis::line_index(db, span.file).line_col(span.range.start()).line + 1;
        let tag = if name.is_empty() { "trace" } else { name };
        let label = format!("{}:{line}: {tag}", span.file.path(db).display());
        self.labels.push((span.file.language(db), label));
        self.labels.len() - 1
    }

    fn wants(&mut self, _: usize) -> bool {
        true
    }

    fn see(&mut self, probe: usize, value: Data) {
        let &(language, ref label) = &self.labels[probe];
        let mut out = BufWriter::new(std::io::stderr().lock());
        // With standard error closed there is nobody left to tell.
        let _ = writeln!(out, "{label}: {}", Printed { language, data: &value });
    }
}
