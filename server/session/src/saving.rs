//! Saves a value in a file, for every front end.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use engine::ir::Value;
use engine::{Data, Layout};
use itertools::Itertools;

use crate::formats::futhark::write_binary;
use crate::formats::png::Picture;
use crate::formats::table::{self, Sheet};
use crate::formats::{npy, npz};
use crate::futhark::text_of;
use crate::protocol::Format;
use crate::writing;

const ENDINGS: [(&str, Format); 10] = [
    ("csv", Format::Csv),
    ("tsv", Format::Tsv),
    ("txt", Format::Text),
    ("npy", Format::Npy),
    ("npz", Format::Npz),
    ("png", Format::Png),
    ("in", Format::Futhark),
    ("out", Format::Futhark),
    ("bin", Format::FutharkBinary),
    ("data", Format::FutharkBinary),
];

/// One array of a value, and the fields that lead to it.
pub type Column = (String, Value);

/// Why nothing was saved. Any file that was there is as it was.
#[derive(Debug)]
pub enum Unsaved {
    /// The format has no form for the value.
    Value(String),
    /// The path is at fault.
    File(String),
}

impl From<Unsaved> for String {
    fn from((Unsaved::Value(message) | Unsaved::File(message)): Unsaved) -> String {
        message
    }
}

/// In the format that the path's ending names.
pub fn save(path: &Path, data: &Data) -> Result<(), Unsaved> {
    save_as(path, format_of(path).map_err(Unsaved::File)?, &columns(data).map_err(Unsaved::Value)?)
}

pub fn format_of(path: &Path) -> Result<Format, String> {
    let found = ENDINGS.iter().find(|(ending, _)| syntax::data::has_ending(path, &[ending]));
    found.map(|it| it.1).ok_or_else(|| {
        format!("{} ends in none of .{}", path.display(), ENDINGS.iter().map(|it| it.0).join(", ."))
    })
}

pub fn save_as(path: &Path, format: Format, columns: &[Column]) -> Result<(), Unsaved> {
    let refuse = |message: &str| Err(Unsaved::Value(message.into()));
    let delimiter = match format {
        Format::Tsv => "\t",
        Format::Text => " ",
        _ => ",",
    };
    match (format, columns) {
        (Format::Npy, [(_, only)]) => write(path, |out| npy::write(only, out)),
        (Format::Npy, _) => {
            refuse("a .npy file holds one array: choose a field to save, or save them as .npz")
        }
        (Format::Npz, _) => {
            let key = |name: &str| match name {
                "" => "arr_0".into(),
                _ if name.starts_with(|it: char| it.is_ascii_digit()) => format!("arr_{name}"),
                _ => name.into(),
            };
            let arrays =
                columns.iter().map(|(name, value)| (key(name), value.clone())).collect_vec();
            write(path, |out| npz::write(&arrays, out))
        }
        (Format::Png, [(_, only)]) => {
            let picture = Picture::of(only).map_err(Unsaved::Value)?;
            write(path, |out| picture.write(out))
        }
        (Format::Png, _) => refuse("a picture is one array: choose a field to save"),
        (Format::Csv | Format::Tsv | Format::Text, [(name, only)]) if name.is_empty() => {
            write(path, |out| table::write_matrix(only, delimiter, out))
        }
        (Format::Csv | Format::Tsv | Format::Text, _) => {
            let sheet = Sheet::of(columns).map_err(Unsaved::Value)?;
            if format == Format::Text && sheet.has_text() {
                return refuse("a text matrix holds only numbers: save it as .csv");
            }
            let comment = if format == Format::Text { "# " } else { "" };
            write(path, |out| {
                writeln!(out, "{comment}{}", sheet.header(delimiter))?;
                sheet.write_rows(delimiter, out)
            })
        }
        (Format::Futhark, _) => write(path, |out| {
            columns.iter().try_for_each(|(_, value)| writeln!(out, "{}", text_of(value)))
        }),
        (Format::FutharkBinary, _) => {
            write(path, |out| columns.iter().try_for_each(|(_, value)| write_binary(value, out)))
        }
    }
}

/// The arrays that a value consists of. A value that is one array has no name.
pub fn columns(data: &Data) -> Result<Vec<Column>, String> {
    fn names(layout: &Layout, path: String) -> Option<Vec<String>> {
        let fields: Vec<(String, &Layout)> = match layout.element().0 {
            Layout::Scalar(_) => return Some(vec![path]),
            Layout::Tuple(fields) if !fields.is_empty() => {
                (0..).map(|at: usize| at.to_string()).zip(fields).collect()
            }
            Layout::Record(fields) => {
                fields.iter().map(|(name, it)| (name.to_string(), it)).collect()
            }
            _ => return None,
        };
        let dot = if path.is_empty() { "" } else { "." };
        let inner =
            fields.into_iter().map(|(name, field)| names(field, format!("{path}{dot}{name}")));
        inner.collect::<Option<Vec<_>>>().map(|all| all.concat())
    }
    let names = names(&data.layout, String::new())
        .ok_or("sums, functions and `()` have no form in these formats")?;
    Ok(names.into_iter().zip(data.leaves.iter().cloned()).collect())
}

fn write(
    path: &Path,
    contents: impl FnOnce(&mut BufWriter<&std::fs::File>) -> io::Result<()>,
) -> Result<(), Unsaved> {
    writing::write(path, None, contents)
        .map_err(|error| Unsaved::File(format!("can't write {}: {error}", path.display())))
}
