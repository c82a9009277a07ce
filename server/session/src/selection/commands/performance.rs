//! `skald.normalForm` and `skald.benchmark`: how a selection or its gradient is compiled, and how long
//! it takes.

use std::time::Duration;

use engine::ir::Site;
use engine::{NormalForm, Scale, Spans};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

use crate::printing;
use crate::selection::{Answer, Context, Reply};

#[derive(Deserialize)]
struct Options {
    #[serde(default)]
    gradient: bool,
}

pub fn normal_form(cx: &mut Context<'_>) -> Reply {
    let (Options { gradient }, request) = (cx.options()?, cx.resolve_at(Scale::Realistic)?.request);
    cx.untimed();
    let NormalForm { text, sites, loops } = NormalForm::of(cx.db, &request, gradient)?;
    // Code from the prelude belongs to the call that reached it.
    let place = |site: &Site| site.spans().find_map(|span| cx.place(span));
    let links = sites
        .iter()
        .filter_map(|(line, site)| Some(json!({ "line": line, "location": place(site)? })));
    let remarks = loops.iter().map(|it| {
        let mut remark = json!({ "line": it.line, "text": it.text });
        place(&it.site).iter().for_each(|place| remark["location"] = json!(place));
        remark
    });
    let summary = match &loops[..] {
        [] => "no loops".into(),
        [only] => format!("1 loop: {}", only.text),
        all => format!("{} loops", all.len()),
    };
    let answer = Answer { text, summary, ..Answer::default() };
    Ok(answer.with("links", links.collect_vec()).with("loops", remarks.collect_vec()))
}

pub fn benchmark(cx: &mut Context<'_>) -> Reply {
    let (Options { gradient }, request) = (cx.options()?, cx.resolve()?.request);
    cx.untimed();
    let times = cx.engine.benchmark(cx.db, &request, gradient)?;
    let [low, median, high] = [1, 2, 3].map(|quarters| times[times.len() * quarters / 4]);
    let [from, typical, to] = [low, median, high].map(duration);
    let runs = if times.len() == 1 { "1 run".into() } else { format!("{} runs", times.len()) };
    let answer = Answer::saying(format!("median {typical} ({from} to {to}), {runs}"));
    let fields = [("median", median), ("low", low), ("high", high)].into_iter();
    Ok(fields.fold(answer.with("runs", times.len()), |answer, (name, time)| {
        answer.with(name, time.as_secs_f64() * 1000.0)
    }))
}

/// A run is often far shorter than anything else that is timed.
fn duration(time: Duration) -> String {
    match time.as_micros() {
        microseconds @ ..1000 => format!("{microseconds} µs"),
        _ => printing::duration(time),
    }
}
