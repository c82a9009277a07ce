//! `skald.normalForm` and `skald.benchmark`: how a selection or its gradient is compiled, and how long
//! it takes.

use std::time::Duration;

use engine::ir::Site;
use engine::{Benchmark, NormalForm, Scale, Spans};
use itertools::Itertools;

use crate::printing::{self, Printed};
use crate::protocol::{self, Answer, Link, LoopRemark, PerformanceRequest, Reply, Timing};
use crate::selection::{Invocation, Resolved};

pub fn normal_form(
    cx: &mut Invocation<'_>,
    &PerformanceRequest { gradient }: &PerformanceRequest,
) -> Reply<protocol::NormalForm> {
    let request = cx.resolve_at(Scale::Realistic)?.request;
    cx.untimed();
    let NormalForm { text, sites, loops } = NormalForm::of(cx.db, &request, gradient)?;
    // Code from the prelude belongs to the call that reached it.
    let locate = |site: &Site| site.spans().find_map(|span| cx.location(span));
    let links =
        sites.iter().filter_map(|(line, site)| Some(Link { line: *line, location: locate(site)? }));
    let remarks = loops.iter().map(|it| LoopRemark {
        line: it.line,
        location: locate(&it.site),
        text: it.text.clone(),
    });
    let summary = match &loops[..] {
        [] => "no loops".into(),
        [only] => format!("1 loop: {}", only.text),
        all => format!("{} loops", all.len()),
    };
    let answer = Answer { text, summary, ..Answer::default() };
    Ok(answer.with(protocol::NormalForm { links: links.collect(), loops: remarks.collect() }))
}

pub fn benchmark(
    cx: &mut Invocation<'_>,
    &PerformanceRequest { gradient }: &PerformanceRequest,
) -> Reply<Timing> {
    let Resolved { request, inputs } = cx.resolve_at(Scale::Realistic)?;
    cx.untimed();
    let Benchmark { times, arguments } = cx.engine.benchmark(cx.db, &request, gradient)?;
    let quartiles = [1, 2, 3].map(|quarters| times[times.len() * quarters / 4]);
    let [from, typical, to] = quartiles.map(duration);
    let runs = if times.len() == 1 { "1 run".into() } else { format!("{} runs", times.len()) };
    let sizes = inputs.iter().zip(&arguments).filter_map(|(input, data)| {
        let data = data.as_ref().filter(|data| !data.leaves.is_empty())?;
        Some(format!("{}: {}", input.name, Printed { language: cx.language(), data }.ty()))
    });
    let on = sizes
        .zip([" on "].into_iter().chain(std::iter::repeat(", ")))
        .map(|(size, before)| format!("{before}{size}"))
        .join("");
    let text = format!("median {typical} ({from} to {to}){on}, {runs}");
    // A time means nothing without its sizes, so the line isn't cut.
    let answer = Answer { inline: text.clone(), summary: text.clone(), text, ..Answer::default() };
    let [low, median, high] = quartiles.map(|time| time.as_secs_f64() * 1000.0);
    Ok(answer.with(Timing { runs: times.len(), median, low, high }))
}

/// A run is often far shorter than anything else that is timed.
fn duration(time: Duration) -> String {
    match time.as_micros() {
        microseconds @ ..1000 => format!("{microseconds} µs"),
        _ => printing::duration(time),
    }
}
