//! `skald.listTests` and `skald.runTest`: a file's tests, one at a time.

use analysis::{Language, Span, TextRange};
use itertools::Itertools;

use crate::futhark::test::Verdict;
use crate::futhark::test::editor::{self, Test};
use crate::printing::summary;
use crate::protocol::{self, Answer, Plain, Reply, TestList, TestRequest, TestRun, TestVerdict};
use crate::selection::{Invocation, doctests};

pub fn list(cx: &mut Invocation<'_>, _: &Plain) -> Reply<TestList> {
    let describe = |Test { id, entry, label, range, .. }| protocol::Test {
        id,
        entry,
        label,
        range: range.into(),
    };
    Ok(match tests(cx) {
        Ok(tests) => {
            let comments =
                doctests::list(cx.db, cx.span.file).into_iter().map(|it| protocol::Test {
                    id: it.id,
                    entry: String::new(),
                    label: format!(
                        ">>> {}",
                        summary(&cx.span.file.text(cx.db)[it.comment.expression])
                    ),
                    range: it.comment.range.into(),
                });
            let tests = tests.into_iter().map(describe).chain(comments);
            let tests = tests.sorted_by_key(|it| TextRange::from(it.range).start()).collect();
            Answer::default().with(TestList { tests })
        }
        Err(answer) => (*answer).into(),
    })
}

pub fn run(cx: &mut Invocation<'_>, TestRequest { id }: &TestRequest) -> Reply<TestRun> {
    let (db, file, started) = (cx.db, cx.span.file, std::time::Instant::now());
    let verdict = match (doctests::list(db, file).iter().find(|it| it.id == *id), tests(cx)) {
        (Some(comment), _) => {
            doctests::judge(cx.engine, db, cx.surroundings, (file, file.path(db)), comment).verdict
        }
        (None, Ok(tests)) => {
            let test = tests.iter().find(|test| test.id == *id);
            editor::run(
                db,
                file,
                test.ok_or_else(|| format!("the file no longer has the test `{id}`"))?,
            )
        }
        (None, Err(answer)) => return Ok((*answer).into()),
    };
    let mut difference = None;
    let (verdict, answer) = match verdict {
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
