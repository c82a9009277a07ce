//! What a data file holds, by its ending.

use std::path::Path;

use engine::ir::{Prim, Value};
use itertools::Itertools;
use regex_lite::Regex;
use syntax::data::has_ending;
use tables::{Host, MOST_BYTES, Progress, Table};

use super::{Contents, fitting};
use crate::formats::futhark::{BadValue, Reader};
use crate::formats::{npy, npz, png, table};

/// More values than this are a column of numbers, not a tuple.
const MOST_COMPONENTS: usize = 64;

/// The endings of the files that say for themselves what type their numbers have.
const TYPED: [&str; 6] = ["csv", "tsv", "xlsx", "npy", "npz", "png"];

/// The type to read a number without a suffix as, if that makes any difference to this file.
pub fn untyped_as(path: &Path, wanted: Option<Prim>) -> Option<Prim> {
    wanted.filter(|_| !has_ending(inside_gzip(path), &TYPED))
}

pub fn read(
    path: &Path,
    untyped_as: Option<Prim>,
    progress: Progress<'_>,
) -> Result<Contents, String> {
    let metadata = path.metadata().map_err(|error| error.to_string())?;
    if metadata.len() > MOST_BYTES && has_ending(path, &["csv", "tsv", "txt", "xlsx", "npz", "png"])
    {
        return Err(tables::too_large("it has"));
    }
    let is_table = has_ending(path, &["csv", "tsv"]);
    if let Some(table) = is_table.then(|| tables::read_large(path, host(progress))).flatten() {
        return of_table(table?);
    }
    let bytes =
        crate::formats::packed::contents_within(path, MOST_BYTES).map_err(|it| it.to_string())?;
    decode(inside_gzip(path), &bytes, untyped_as, progress)
}

/// Of `name`, only the ending counts.
pub fn decode(
    name: &Path,
    bytes: &[u8],
    untyped_as: Option<Prim>,
    progress: Progress<'_>,
) -> Result<Contents, String> {
    let worded = |error: anyhow::Error| format!("{error:#}");
    let one = |value: anyhow::Result<Value>| Ok(Contents::Values(vec![value.map_err(worded)?]));
    match name.extension().map(|it| it.to_ascii_lowercase()).as_ref().and_then(|it| it.to_str()) {
        Some("npy") => one(npy::parse(bytes)),
        Some("png") => one(png::parse(bytes)),
        Some("npz") => Ok(npz::parse(bytes, progress).map_err(worded)?.into()),
        Some("xlsx") => of_table(tables::read_workbook(bytes, progress)?),
        Some("csv" | "tsv") => of_table(tables::read_delimited(bytes, host(progress))?),
        Some("txt") if tables::is_numbers(bytes) => {
            of_table(tables::read_delimited(bytes, host(progress))?)
        }
        _ => values_or_expression(bytes, untyped_as),
    }
}

fn host(progress: Progress<'_>) -> Host<'_> {
    Host { progress, announce: crate::platform::ask_for_huge_pages }
}

fn inside_gzip(path: &Path) -> &Path {
    path.file_stem()
        .filter(|_| path.extension().is_some_and(|it| it == "gz"))
        .map_or(path, Path::new)
}

fn of_table(table: Table) -> Result<Contents, String> {
    let (has_header, fields) = (table.has_header, table::fields(table));
    if has_header {
        return Ok(fields.into());
    }
    fitting::stacked(&fields.into_iter().map(|it| it.1).collect_vec()).map(Contents::Grid)
}

/// Futhark's data, in text or binary.
fn values_or_expression(bytes: &[u8], wanted: Option<Prim>) -> Result<Contents, String> {
    // Read by its own suffixes, data of the wrong type is named in the message about it.
    let data = values(bytes, wanted).or_else(|bad| values(bytes, None).or(Err(bad)));
    let is_source = |text: &&str| !text.contains('\u{2}');
    match (data, std::str::from_utf8(bytes).ok().filter(is_source)) {
        (Ok(values), _) if values.is_empty() => Err("it holds no value".into()),
        (Ok(values), _) if values.len() > MOST_COMPONENTS => Err(format!(
            "it holds {} separate values; to be read as a table, it must end in .txt or .csv",
            values.len()
        )),
        (Ok(values), _) => Ok(Contents::Values(values)),
        (Err(bad), Some(text)) if is_meant_as_data(text, wanted.is_some()) => {
            Err(bad.located(bytes))
        }
        (Err(_), Some(text)) => {
            Ok(Contents::Expression(text.trim_start_matches('\u{feff}').into()))
        }
        (Err(bad), None) => Err(bad.located(bytes)),
    }
}

/// Whether a text that isn't valid data must not be taken for an expression either, in which the
/// `[1 -2]` that NumPy prints would be a subtraction. Some lists of numbers need the checker: those
/// with tuples in them, and those whose type only the checker can find.
fn is_meant_as_data(text: &str, has_type: bool) -> bool {
    let regex = |pattern| Regex::new(pattern).expect("the pattern is valid");
    let code = text.lines().map(|line| line.split("--").next().unwrap_or_default()).join("\n");
    let mut words = code.split(|it: char| it.is_whitespace() || "\u{feff}[]⟨⟩(),".contains(it));
    let number = regex(r"(?i)^([-+]?(\.?\d[\w.]*|(f\d\d\.)?(nan|inf)))*$");
    let is_numbers = words.all(|word| number.is_match(word) && !word.contains(".."));
    let lacks_comma = || match is_numbers {
        true => regex(r"(?i)([\d.\]]|nan|inf)\s*[-+]").is_match(&code),
        false => regex(r"(^|[^\w.])\d[\w.]*\s+[-+]\.?\d").is_match(&code),
    };
    is_numbers && has_type && !code.contains(['(', '⟨']) || lacks_comma()
}

fn values(bytes: &[u8], wanted: Option<Prim>) -> Result<Vec<Value>, BadValue> {
    let mut reader = Reader::new(bytes);
    std::iter::from_fn(|| (!reader.is_done()).then(|| reader.value(wanted))).collect()
}
