//! `skald.listTests` and `skald.runTest`: the cases of a Futhark file's test blocks, one at a time.

use analysis::{Language, Span};

use crate::futhark::test::Verdict;
use crate::futhark::test::editor::{self, Test};
use crate::protocol::{self, Answer, Plain, Reply, TestList, TestRequest, TestRun, TestVerdict};
use crate::selection::Invocation;

pub fn list(cx: &mut Invocation<'_>, _: &Plain) -> Reply<TestList> {
    let describe = |Test { id, entry, label, range, .. }| protocol::Test {
        id,
        entry,
        label,
        range: range.into(),
    };
    Ok(match tests(cx) {
        Ok(tests) => {
            Answer::default().with(TestList { tests: tests.into_iter().map(describe).collect() })
        }
        Err(answer) => (*answer).into(),
    })
}

pub fn run(cx: &mut Invocation<'_>, TestRequest { id }: &TestRequest) -> Reply<TestRun> {
    let test = match tests(cx) {
        Ok(tests) => tests.into_iter().find(|test| test.id == *id),
        Err(answer) => return Ok((*answer).into()),
    };
    let test = test.ok_or_else(|| format!("the file no longer has the test `{id}`"))?;
    let started = std::time::Instant::now();
    let mut difference = None;
    let (verdict, answer) = match editor::run(cx.db, cx.span.file, &test) {
        Verdict::Passed => (TestVerdict::Passed, Answer::saying("passed")),
        Verdict::Skipped(why) => {
            (TestVerdict::Skipped, Answer::saying(format!("skipped for {why}")))
        }
        Verdict::Failed(reason) => (TestVerdict::Failed, Answer::saying(reason)),
        Verdict::Differs(reason, how) => {
            difference = Some(how);
            (TestVerdict::Failed, Answer::saying(reason))
        }
        Verdict::Stopped(reason, span) => {
            (TestVerdict::Failed, Answer { failure: cx.location(span), ..Answer::saying(reason) })
        }
        Verdict::Broken(reason) => {
            return Ok(Answer { internal: true, ..Answer::error(reason) }.into());
        }
    };
    cx.started = Some(started);
    Ok(answer.with(TestRun { verdict, difference }))
}

fn tests(cx: &Invocation<'_>) -> Result<Vec<Test>, Box<Answer>> {
    if cx.language() != Language::Futhark {
        return Ok(Vec::new());
    }
    editor::list(cx.db, cx.span.file).map_err(|(range, message)| {
        Box::new(Answer {
            failure: cx.location(Span { range, ..cx.span }),
            ..Answer::error(message)
        })
    })
}
