//! Tells of a program's own traces while it runs, so that they outlast a cancel or a limit.

use std::sync::{Mutex, mpsc};
use std::time::Duration;

use analysis::{Db, Language};
use engine::{Contents, Data, Error, Outcome, Probe, ProbeKind, ProbeSink, Recorder, Request};
use itertools::Itertools;

use super::Invocation;
use crate::dependencies::Event;
use crate::printing::Printed;
use crate::protocol::{Location, Note, NoteKind};

const INTERVAL: Duration = Duration::from_millis(200);
/// Of a trace of numbers, between this many and twice as many are plotted.
const FEWEST_POINTS: usize = 16;
/// In bytes.
const LONGEST_VALUE: usize = 1000;

/// What is known of one trace so far.
struct Live {
    location: Location,
    name: String,
    language: Language,
    latest: Option<Data>,
    count: u64,
    /// One in `stride` of its values, if they are numbers.
    points: Vec<f64>,
    stride: u64,
}

struct Streaming<'a> {
    recorder: &'a mut Recorder,
    /// By the recorder's number for their probes.
    traces: &'a Mutex<Vec<Option<Live>>>,
    /// Dropping it ends the thread that reports.
    _running: mpsc::Sender<()>,
}

impl Invocation<'_> {
    pub(super) fn observe(
        &mut self,
        request: &Request,
        recorder: &mut Recorder,
    ) -> Result<Outcome, Error> {
        let (traces, send) = (&Mutex::<Vec<Option<Live>>>::default(), self.surroundings.send);
        let (running, signals) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let mut told = 0;
                while signals.recv_timeout(INTERVAL) != Err(mpsc::RecvTimeoutError::Disconnected) {
                    let notes = lock(traces).iter().flatten().filter_map(Live::note).collect_vec();
                    let count = notes.iter().map(|note| note.count).sum();
                    if std::mem::replace(&mut told, count) < count {
                        send(Event::Traces(notes));
                    }
                }
            });
            self.engine.observe(
                self.db,
                request,
                &mut Streaming { recorder, traces, _running: running },
            )
        })
    }
}

impl ProbeSink for Streaming<'_> {
    fn enlist(&mut self, db: &dyn Db, probe: &Probe) -> usize {
        let (number, mut traces) = (self.recorder.enlist(db, probe), lock(self.traces));
        if number == traces.len() {
            let file = probe.span.file;
            traces.push((probe.kind == ProbeKind::Trace).then(|| Live {
                location: Location { path: file.path(db).into(), range: probe.span.range.into() },
                name: if probe.name.is_empty() { "trace".into() } else { probe.name.clone() },
                language: file.language(db),
                latest: None,
                count: 0,
                points: Vec::new(),
                stride: 1,
            }));
        }
        number
    }

    fn wants(&mut self, probe: usize) -> bool {
        self.recorder.wants(probe)
    }

    fn see(&mut self, probe: usize, value: Data) {
        if let Some(Some(live)) = lock(self.traces).get_mut(probe) {
            live.add(&value, self.recorder.samples[probe].count);
        }
        self.recorder.see(probe, value);
    }
}

impl Live {
    fn add(&mut self, value: &Data, count: u64) {
        (self.latest, self.count) = (Some(value.clone()), count);
        if let Contents::Scalar(number) = value.part().contents()
            && (count - 1).is_multiple_of(self.stride)
        {
            self.points.push(number.to_f64());
        }
        if self.points.len() == 2 * FEWEST_POINTS {
            self.points = self.points.iter().step_by(2).copied().collect();
            self.stride *= 2;
        }
    }

    fn note(&self) -> Option<Note> {
        let Live { location, name, count, .. } = self;
        let printed = Printed { language: self.language, data: self.latest.as_ref()? };
        let text = printed.start(LONGEST_VALUE);
        let (latest, plot) = (printed.inline(""), sparkline(&self.points));
        Some(Note {
            kind: NoteKind::Trace,
            location: location.clone(),
            name: name.clone(),
            inline: format!("{name} = {latest}, step {} {plot}", count - 1).trim_end().into(),
            text,
            count: *count,
            ty: Some(printed.ty()),
            value: None,
            handle: None,
        })
    }
}

/// A plot that fits in a line of text. What isn't finite is a cross.
fn sparkline(points: &[f64]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let finite = points.iter().copied().filter(|point| point.is_finite());
    let (low, high) = finite.minmax().into_option().unwrap_or_default();
    let bar = |&point: &f64| match point.is_finite() {
        true => BARS[((point - low) / (high - low) * 7.0).round() as usize % BARS.len()],
        false => '×',
    };
    points.iter().filter(|_| points.len() > 1).map(bar).collect()
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}
