//! A file's tests one at a time, for an editor, and their inputs for evaluating a selection.

use std::collections::HashMap;
use std::path::Path;

use analysis::{Db, File, TextRange, TextSize};
use engine::Data;
use engine::ir::{Prim, Value};
use itertools::Itertools;

use super::blocks::{self, Case, Expected, Property, Source, Spec};
use super::data::{element_types, grouped};
use super::judge::{Choice, Suite};
use super::verdict::Verdict;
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
    /// Whether it has one that can be had without running any code.
    pub fn has_input(&self) -> bool {
        self.spec.cases.iter().any(|case| !case.has_tag("script"))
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
    let Spec { tags, rejected, cases, properties, .. } =
        blocks::parse(text, &plain).map_err(|bad| (line(bad.position), bad.message))?;
    let only =
        |cases| Spec { tags: tags.clone(), rejected: rejected.clone(), cases, ..Spec::default() };
    if rejected.is_some() {
        let (id, label) = ("error".into(), "is refused by the checker".into());
        let range = line(plain.find("error:").unwrap_or_default());
        return Ok(vec![Test { id, entry: String::new(), label, range, spec: only(Vec::new()) }]);
    }
    let mut counts = HashMap::<String, usize>::new();
    let test = |case: Case| {
        let count = counts.entry(case.entry.clone()).and_modify(|count| *count += 1).or_insert(1);
        let input = input_text(&case, &plain);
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
    let property = |property: Property| Test {
        id: format!("{}/property", property.entry),
        entry: property.entry.clone(),
        label: format!("property {}", property.entry),
        range: line(property.position),
        spec: Spec { properties: vec![property], ..only(Vec::new()) },
    };
    let properties = properties.into_iter().map(property).unique_by(|it| it.id.clone());
    Ok(cases.into_iter().map(test).chain(properties).sorted_by_key(|it| it.range.start()).collect())
}

/// A failure's first line has its cause, and the case's input.
pub fn run(db: &dyn Db, file: File, test: &Test) -> Verdict {
    let suite = Suite::stating(db, file, test.spec.clone());
    let verdict = suite.judge(&Choice::default(), true, std::iter::empty()).swap_remove(0).verdict;
    let input = test.spec.cases.first().map(|case| input_text(case, &suite.plain));
    let Some(input) = input.filter(|it| !it.is_empty()) else { return verdict };
    verdict.titled(|reason| {
        let (cause, rest) = reason.split_at(reason.find('\n').unwrap_or(reason.len()));
        format!("{cause} (input {input}){rest}")
    })
}

fn input_text(case: &Case, plain: &str) -> String {
    match &case.input {
        Source::Inline(range) => summary(&plain[range.clone()]),
        Source::File(name) => format!("@ {name}"),
    }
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
) -> Result<Vec<Data>, String> {
    let suite = Suite::stating(db, file, Spec::default());
    let case = test.spec.cases.first().ok_or("this test has no input of its own")?;
    let input = if case.has_tag("script") {
        suite.arguments(case).map_err(|verdict| verdict.reason().unwrap_or_default().to_owned())
    } else {
        let entry = engine::futhark::entry(db, file, &test.entry).map(|it| it.parameters);
        let parameters = entry.unwrap_or_default().into_iter().map(|it| it.1).collect_vec();
        let types = element_types(&parameters);
        let read = || suite.listed(case, &types);
        let values = match &case.input {
            Source::File(name) => from_file(&suite.beside(name), &types, &read),
            Source::Inline(_) => read(),
        };
        values.map(|values| grouped(&parameters, values))
    };
    input.map_err(|reason| format!("can't read the input of the test block: {reason}"))
}
