//! `skald test --update`: writes what the failing tests found in place of what they expected.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use analysis::{Db, File, TextRange};
use itertools::Itertools;

use crate::writing;

const DISPUTED: &str = "other cases expect this same output, and they don't all give one result; \
                        choose an entry point with -e";

/// What one test says of the place that holds its expected result.
pub struct Expectation {
    pub place: Place,
    /// What would make the test pass, or why there is no such thing. Nothing if it passes already.
    pub correction: Option<Result<Vec<u8>, String>>,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// Without links, so that two ways to one file are one place.
    path: PathBuf,
    /// Some bytes of a source file, or else all of a data file.
    part: Option<Part>,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Part {
    start: usize,
    end: usize,
    /// Of the text that was tested.
    digest: u64,
}

impl Place {
    pub fn file(path: PathBuf) -> Place {
        Place { path: path.canonicalize().unwrap_or(path), part: None }
    }

    pub fn in_source(db: &dyn Db, file: File, range: TextRange) -> Place {
        let Range { start, end } = range.into();
        let part = Part { start, end, digest: digest(file.text(db)) };
        Place { part: Some(part), ..Place::file(file.path(db).into()) }
    }
}

/// Tells for each expectation whether it was corrected, or why it couldn't be. One that several
/// tests share changes only if all of them ask for the same.
pub fn apply(all: &[&Expectation]) -> Vec<Option<Result<(), String>>> {
    let mut outcomes = BTreeMap::new();
    let mut agreed = Vec::new();
    for (place, sharers) in all.iter().into_group_map_by(|it| &it.place) {
        match sharers.iter().map(|it| &it.correction).all_equal_value() {
            Ok(Some(Ok(bytes))) => agreed.push((place, &bytes[..])),
            Ok(Some(Err(reason))) => _ = outcomes.insert(place, Err(reason.clone())),
            Ok(None) => {}
            Err(_) => _ = outcomes.insert(place, Err(DISPUTED.into())),
        }
    }
    agreed.sort();
    for corrections in agreed.chunk_by(|a, b| a.0.path == b.0.path) {
        let outcome = write(corrections)
            .map_err(|error| format!("can't write {}: {error}", corrections[0].0.path.display()));
        outcomes.extend(corrections.iter().map(|(place, _)| (*place, outcome.clone())));
    }
    all.iter().map(|it| it.correction.as_ref().and(outcomes.get(&it.place).cloned())).collect()
}

/// Takes those of one file, in order.
fn write(corrections: &[(&Place, &[u8])]) -> std::io::Result<()> {
    let (Place { path, part }, bytes) = corrections[0];
    let Some(part) = part else { return writing::write(path, None, |out| out.write_all(bytes)) };
    let saved = std::fs::read_to_string(path)?;
    let text = saved.strip_prefix(File::BYTE_ORDER_MARK).unwrap_or(&saved);
    if digest(text) != part.digest {
        return Err(std::io::Error::other("it has changed since it was tested"));
    }
    let (mut new, mark) = (saved.clone().into_bytes(), saved.len() - text.len());
    for (part, bytes) in corrections.iter().rev().filter_map(|it| Some((it.0.part.as_ref()?, it.1)))
    {
        new.splice(mark + part.start..mark + part.end, bytes.iter().copied());
    }
    writing::write(path, Some(saved.as_bytes()), |out| out.write_all(&new))
}

fn digest(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}
