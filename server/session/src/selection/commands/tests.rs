//! `skald.listTests` and `skald.runTest`: the cases of a Futhark file's test blocks, one at a time.

use analysis::{Language, Span};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

use crate::futhark::test::Verdict;
use crate::futhark::test::editor::{self, Test};
use crate::selection::{Answer, Context, Reply};

pub fn list(cx: &mut Context<'_>) -> Reply {
    let describe = |test: &Test| {
        let range = cx.place(Span { range: test.range, ..cx.span }).map(|it| it.range);
        json!({ "id": test.id, "entry": test.entry, "label": test.label, "range": range })
    };
    Ok(match tests(cx) {
        Ok(tests) => Answer::default().with("tests", tests.iter().map(describe).collect_vec()),
        Err(answer) => *answer,
    })
}

pub fn run(cx: &mut Context<'_>) -> Reply {
    #[derive(Deserialize)]
    struct Options {
        id: String,
    }
    let Options { id } = cx.options()?;
    let test = match tests(cx) {
        Ok(tests) => tests.into_iter().find(|test| test.id == id),
        Err(answer) => return Ok(*answer),
    };
    let test = test.ok_or_else(|| format!("the file no longer has the test `{id}`"))?;
    let started = std::time::Instant::now();
    let (verdict, answer) = match editor::run(cx.db, cx.span.file, &test) {
        Verdict::Passed => ("passed", Answer::saying("passed")),
        Verdict::Skipped(why) => ("skipped", Answer::saying(format!("skipped for {why}"))),
        Verdict::Failed(reason) => ("failed", Answer::saying(reason)),
        Verdict::Differs(reason, how) => ("failed", Answer::saying(reason).with("difference", how)),
        Verdict::Stopped(reason, span) => {
            ("failed", Answer { failure: cx.place(span), ..Answer::saying(reason) })
        }
        Verdict::Broken(reason) => return Ok(Answer { internal: true, ..Answer::error(reason) }),
    };
    cx.started = Some(started);
    Ok(answer.with("verdict", verdict))
}

fn tests(cx: &Context<'_>) -> Result<Vec<Test>, Box<Answer>> {
    if cx.language() != Language::Futhark {
        return Ok(Vec::new());
    }
    editor::list(cx.db, cx.span.file).map_err(|(range, message)| {
        Box::new(Answer { failure: cx.place(Span { range, ..cx.span }), ..Answer::error(message) })
    })
}
