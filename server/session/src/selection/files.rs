//! An input that comes from a file: NumPy's, Futhark's data in text or binary, or an expression.

use std::path::Path;

use analysis::Input;
use engine::ir::{Prim, Value};
use engine::{Argument, Data};
use itertools::Itertools;
use regex_lite::Regex;

use super::Invocation;
use crate::data::Contents;
use crate::formats::futhark::{BadValue, Reader};
use crate::formats::npy;
use crate::futhark::test::contents;

/// More values than this are a column of numbers, not a tuple.
const MOST_COMPONENTS: usize = 64;

const NO_TABLES: &str =
    "CSV and columns of numbers aren't read: use a .npy file, or write `[1, 2, 3]`";

/// `name` starts from the folder of the selection's file.
pub fn argument(cx: &Invocation<'_>, input: &Input, name: &Path) -> Result<Argument, String> {
    let path = cx.span.file.path(cx.db).parent().unwrap_or(Path::new("")).join(name);
    let wanted = input.element.and_then(Prim::from_name);
    let contents =
        cx.surroundings.data(&path, wanted.map_or("any", Prim::name), || read(&path, wanted));
    let refusal = |reason| format!("can't read `{}` from {}: {reason}", input.name, path.display());
    Ok(match contents.map_err(refusal)? {
        Contents::Values(values) => match <[Value; 1]>::try_from(values) {
            Ok([only]) => Argument::Data(only),
            Err(several) => {
                Argument::Compound(Data::tuple(several.into_iter().map(Data::from).collect()))
            }
        },
        Contents::Expression(text) => {
            Argument::Source(cx.db.scratch_file(&path, cx.language(), &text))
        }
    })
}

/// A number without a suffix is read as one of the type `wanted`.
fn read(path: &Path, wanted: Option<Prim>) -> Result<Contents, String> {
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy")) {
        let value = npy::read(path).map_err(|error| format!("{error:#}"))?;
        return Ok(Contents::Values(vec![value]));
    }
    let bytes = contents(path).map_err(|error| error.to_string())?;
    // Read by its own suffixes, data of the wrong type is named in the message about it.
    let data = values(&bytes, wanted).or_else(|bad| values(&bytes, None).or(Err(bad)));
    let is_table = path
        .extension()
        .is_some_and(|it| ["csv", "tsv"].iter().any(|ending| it.eq_ignore_ascii_case(ending)));
    let is_source = |text: &&str| !text.contains('\u{2}');
    match (data, std::str::from_utf8(&bytes).ok().filter(is_source)) {
        (Ok(values), _) if values.is_empty() => Err("it holds no value".into()),
        (Ok(values), _) if values.len() > 1 && (is_table || values.len() > MOST_COMPONENTS) => {
            Err(format!("it holds {} separate values; {NO_TABLES}", values.len()))
        }
        (Err(_), _) if is_table => Err(NO_TABLES.into()),
        (Ok(values), _) => Ok(Contents::Values(values)),
        (Err(bad), Some(text)) if is_meant_as_data(text, wanted.is_some()) => {
            Err(bad.located(&bytes))
        }
        (Err(_), Some(text)) => {
            Ok(Contents::Expression(text.trim_start_matches('\u{feff}').into()))
        }
        (Err(bad), None) => Err(bad.located(&bytes)),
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
