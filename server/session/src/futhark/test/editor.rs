//! A file's tests one at a time, for an editor, and their inputs for evaluating a selection.

use std::collections::HashMap;
use std::path::Path;

use analysis::{Db, File, TextRange, TextSize};
use engine::ir::{Prim, Value};

use super::blocks::{self, Case, Expected, Source, Spec};
use super::data::Origin;
use super::judge::{self, Verdict};
use crate::printing::summary;

pub struct Test {
    /// Stays the same while the cases of its entry point keep their order.
    pub id: String,
    pub entry: String,
    pub label: String,
    /// Its first line.
    pub range: TextRange,
    /// The file's specification, cut down to this test.
    spec: Spec,
}

impl Test {
    pub fn has_input(&self) -> bool {
        self.spec.cases.iter().any(|case| !case.tags.iter().any(|tag| tag == "script"))
    }

    pub fn is_meant_to_fail(&self) -> bool {
        self.spec.cases.iter().any(|case| matches!(case.expected, Expected::Failure(_)))
    }
}

/// The error is that of a block that can't be read.
pub fn list(db: &dyn Db, file: File) -> Result<Vec<Test>, (TextRange, String)> {
    let (text, plain) = (file.text(db), blocks::uncommented(file.text(db)));
    let line = |start: usize| {
        let start = text.floor_char_boundary(start);
        let rest = text[start..].lines().next().unwrap_or_default();
        TextRange::at(TextSize::new(start as u32), TextSize::of(rest))
    };
    let Spec { tags, rejected, cases, .. } =
        blocks::parse(text, &plain).map_err(|bad| (line(bad.position), bad.message))?;
    let only = |cases| Spec {
        tags: tags.clone(),
        rejected: rejected.clone(),
        cases,
        unjudged: Vec::new(),
    };
    if rejected.is_some() {
        let (id, label) = ("error".into(), "is refused by the checker".into());
        let range = line(plain.find("error:").unwrap_or_default());
        return Ok(vec![Test { id, entry: String::new(), label, range, spec: only(Vec::new()) }]);
    }
    let mut counts = HashMap::<String, usize>::new();
    let test = |case: Case| {
        let count = counts.entry(case.entry.clone()).and_modify(|count| *count += 1).or_insert(1);
        let input = match &case.input {
            Source::Inline(range) => summary(&plain[range.clone()]),
            Source::File(name) => format!("@ {name}"),
        };
        Test {
            id: format!("{}/{count}", case.entry),
            entry: case.entry.clone(),
            label: case
                .name
                .clone()
                .unwrap_or_else(|| format!("{} {input}", case.entry).trim_end().into()),
            range: line(case.position),
            spec: only(vec![case]),
        }
    };
    Ok(cases.into_iter().map(test).collect())
}

pub fn run(db: &dyn Db, file: File, test: &Test) -> Verdict {
    let plain = blocks::uncommented(file.text(db));
    let origin = Origin { path: file.path(db), plain: &plain };
    judge::verdicts(db, file, &origin, &test.spec, &[]).swap_remove(0)
}

/// Those of the entry point's parameters, if it is one.
fn element_types(db: &dyn Db, file: File, entry: &str) -> Vec<Prim> {
    let parameters = engine::futhark::entry(db, file, entry).map(|it| it.parameters);
    crate::futhark::entry::element_types(&parameters.unwrap_or_default())
}

/// An input in a file is left to `from_file`, which is given the types of its numbers and the way to
/// read it.
pub fn input(
    db: &dyn Db,
    file: File,
    test: &Test,
    from_file: impl FnOnce(
        &Path,
        &[Prim],
        &dyn Fn() -> Result<Vec<Value>, String>,
    ) -> Result<Vec<Value>, String>,
) -> Result<Vec<Value>, String> {
    let plain = blocks::uncommented(file.text(db));
    let case = test.spec.cases.first().filter(|_| test.has_input());
    let (case, entry) = (case.ok_or("this test has no input of its own")?, &test.entry);
    let origin = Origin { path: file.path(db), plain: &plain };
    let input = match &case.input {
        Source::File(name) => {
            let types = element_types(db, file, entry);
            let read = || judge::arguments(&origin, case, || types.clone());
            from_file(&origin.path.with_file_name(name), &types, &read)
        }
        _ => judge::arguments(&origin, case, || element_types(db, file, entry)),
    };
    input.map_err(|reason| format!("can't read the input of the test block: {reason}"))
}
