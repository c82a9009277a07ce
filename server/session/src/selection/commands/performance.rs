//! `skald.normalForm`, `skald.benchmark` and `skald.profile`: how a selection or its gradient is compiled,
//! how long it takes, and where that time goes.

use engine::ir::{Prim, Site};
use engine::{Benchmark, Layout, NormalForm, Scale, Spans};
use itertools::Itertools;

use crate::printing::Printed;
use crate::profile;
use crate::protocol::{
    self, Answer, Caller, Link, LoopRemark, PerformanceRequest, ProfiledFunction, ProfiledLine,
    Refusal, Reply, TimedRequest, Timing,
};
use crate::selection::{Invocation, Resolved};
use crate::timing::{self, Change};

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

pub fn benchmark(cx: &mut Invocation<'_>, asked: &TimedRequest) -> Reply<Timing> {
    let Resolved { request, inputs } = resolve(cx, asked)?;
    let Benchmark { times, arguments } = cx.engine.benchmark(cx.db, &request, asked.gradient)?;
    let timing = Timing::of(&times).expect("there is one run at least");
    let [median, from, to] = [timing.median, timing.low, timing.high].map(timing::shown);
    let runs = if times.len() == 1 { "1 run".into() } else { format!("{} runs", times.len()) };
    let sizes = inputs.iter().zip(&arguments).filter_map(|(input, data)| {
        let data = data.as_ref().filter(|data| !data.leaves.is_empty())?;
        let printed = Printed { language: cx.language(), data };
        Some(match data.layout {
            Layout::Scalar(Prim::I64) => format!("{} = {printed}", input.name),
            _ => format!("{}: {}", input.name, printed.ty()),
        })
    });
    let on = sizes
        .zip([" on "].into_iter().chain(std::iter::repeat(", ")))
        .map(|(size, before)| format!("{before}{size}"))
        .join("");
    let change = asked.previous.as_ref().map_or(String::new(), |before| {
        format!(", was {}: {}", timing::shown(before.median), Change::between(before, &timing))
    });
    let text = format!("{}: median {median} ({from} to {to}){change}{on}, {runs}", kind(asked));
    // A time means nothing without its sizes, so the line isn't cut.
    let answer = Answer { inline: text.clone(), summary: text.clone(), text, ..Answer::default() };
    Ok(answer.with(timing))
}

pub fn profile(cx: &mut Invocation<'_>, asked: &TimedRequest) -> Reply<protocol::Profile> {
    let request = resolve(cx, asked)?.request;
    let found = cx.engine.profile(cx.db, &request, asked.gradient)??;
    let lines = found.lines.iter().filter_map(|it| {
        let (location, remarks) = (cx.location(it.span)?, profile::notes(it));
        Some(ProfiledLine {
            location,
            own: it.own,
            total: it.total,
            backward: it.backward,
            remarks,
        })
    });
    let functions = found.functions.iter().filter_map(|it| {
        let callers = it.callers.iter().cloned().map(|(name, total)| Caller { name, total });
        let (name, location) = (it.name.clone(), cx.location(it.span)?);
        Some(ProfiledFunction {
            name,
            location,
            own: it.own,
            total: it.total,
            callers: callers.collect(),
        })
    });
    let hottest = found.lines.first().map_or(String::new(), |line| {
        format!("; {} at {}", profile::percent(line.own), profile::place(cx.db, line))
    });
    let summary = format!("{}: {}{hottest}", kind(asked), profile::heading(&found));
    let answer = Answer {
        text: profile::text(cx.db, &found),
        inline: summary.clone(),
        summary,
        milliseconds: Some(found.time.as_secs_f64() * 1000.0),
        ..Answer::default()
    };
    let (lines, functions) = (lines.collect(), functions.collect());
    Ok(answer.with(protocol::Profile { samples: found.samples, lines, functions }))
}

fn resolve(cx: &mut Invocation<'_>, asked: &TimedRequest) -> Result<Resolved, Refusal> {
    let scale = match asked.size {
        Some(0) => return Err(Refusal::Malformed("`size` is 1 at least".into())),
        Some(size) => Scale::Length(size as usize),
        None => Scale::Realistic,
    };
    let resolved = cx.resolve_at(scale)?;
    cx.untimed();
    Ok(resolved)
}

fn kind(asked: &TimedRequest) -> &'static str {
    if asked.gradient { "gradient" } else { "value" }
}
