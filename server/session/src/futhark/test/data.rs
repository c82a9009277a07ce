//! A test case's values: written out, in a file, random or from a script.

use std::path::PathBuf;

use engine::ir::{Prim, Value};
use engine::{Data, Distribution, Layout, RandomValues};

use super::blocks::{Case, Source};
use super::judge::Suite;
use super::script;
use super::verdict::Verdict;
use crate::formats::futhark::{BadValue, Reader};
use crate::formats::packed::contents_within;

/// Of random input, in elements.
const MAX_RANDOM: usize = 1 << 31;

impl Suite<'_> {
    /// One for each parameter of the case's entry point, if the case is right.
    pub(super) fn arguments(&self, case: &Case) -> Result<Vec<Data>, Verdict> {
        let entry = self.entry(&case.entry)?;
        if !case.has_tag("script") {
            let parameters: Vec<Layout> = entry.parameter_layouts().cloned().collect();
            return Ok(grouped(&parameters, self.listed(case, &element_types(&parameters))?));
        }
        match &case.input {
            Source::Inline(range) => {
                script::arguments(self, ("", &self.plain[..range.end], range.start), &entry)
            }
            Source::File(name) => {
                let path = self.beside(name);
                let text = std::fs::read_to_string(&path)
                    .map_err(|error| format!("can't read {}: {error}", path.display()))?;
                script::arguments(self, (&format!("{}, ", path.display()), &text, 0), &entry)
            }
        }
    }

    /// The values of an input that is no script. As under the reference, a number without a suffix
    /// takes its parameter's type only in a file.
    pub(super) fn listed(&self, case: &Case, types: &[Prim]) -> Result<Vec<Value>, String> {
        self.values(&case.input, |mut reader| match case.input {
            _ if case.has_tag("random") => random(reader),
            Source::Inline(_) => reader.values(),
            Source::File(_) => {
                let mut wanted = types.iter().copied();
                std::iter::from_fn(|| (!reader.is_done()).then(|| reader.value(wanted.next())))
                    .collect()
            }
        })
    }

    pub(super) fn beside(&self, name: &str) -> PathBuf {
        self.path.with_file_name(name)
    }

    /// Reads a source's values with `read`, and locates any fault in them.
    pub(super) fn values(
        &self,
        source: &Source,
        read: impl FnOnce(Reader<'_>) -> Result<Vec<Value>, BadValue>,
    ) -> Result<Vec<Value>, String> {
        match source {
            Source::Inline(range) => read(Reader::for_tests(self.plain[range.clone()].as_bytes()))
                .map_err(|bad| {
                    BadValue { position: range.start + bad.position, ..bad }
                        .located(self.plain.as_bytes())
                }),
            Source::File(name) => {
                let path = self.beside(name);
                let bytes = contents_within(&path, u64::MAX)
                    .map_err(|error| format!("can't read {}: {error}", path.display()))?;
                read(Reader::for_tests(&bytes))
                    .map_err(|bad| format!("{}, {}", path.display(), bad.located(&bytes)))
            }
        }
    }
}

/// A value for each type, the same in every run: floats in [0, 1), and integers from their whole
/// range. A constant stands for itself.
fn random(mut reader: Reader<'_>) -> Result<Vec<Value>, BadValue> {
    let mut random = RandomValues::new(1, Distribution::Uniform);
    let mut values = Vec::new();
    while !reader.is_done() {
        let position = reader.position();
        let Some((prim, shape)) = reader.shaped_type() else {
            values.push(reader.value(None)?);
            continue;
        };
        if shape.iter().fold(1, |count: usize, &extent| count.saturating_mul(extent)) > MAX_RANDOM {
            return Err(BadValue {
                position,
                message: format!("random input has at most {MAX_RANDOM} elements"),
            });
        }
        values.push(random.value(prim, shape));
    }
    Ok(values)
}

/// Those of the values that an input lists, as far as they are primitives or arrays of them.
pub fn element_types(parameters: &[Layout]) -> Vec<Prim> {
    let prim = |layout: &Layout| match layout.element().0 {
        Layout::Scalar(prim) => Some(*prim),
        _ => None,
    };
    parameters.iter().flat_map(listed_as).map_while(prim).collect()
}

/// A tuple is listed as its components. Values that can't be the parameters stay as they are.
pub fn grouped(parameters: &[Layout], values: Vec<Value>) -> Vec<Data> {
    let apart: Vec<Data> = values.iter().cloned().map(Data::from).collect();
    if !parameters.iter().flat_map(listed_as).eq(apart.iter().map(|it| &it.layout)) {
        return apart;
    }
    let mut values = values.into_iter();
    let argument = |layout: &Layout| Data {
        layout: layout.clone(),
        leaves: values.by_ref().take(layout.leaf_count()).collect(),
    };
    parameters.iter().map(argument).collect()
}

fn listed_as(layout: &Layout) -> Vec<&Layout> {
    match layout {
        Layout::Tuple(all) if !all.is_empty() => all.iter().flat_map(listed_as).collect(),
        _ => vec![layout],
    }
}
