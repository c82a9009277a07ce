//! NumPy's `.npz` files: a zip archive with a `.npy` for each named array.

use std::io::{self, Read, Write};

use anyhow::{Context, Result, anyhow, ensure};
use engine::ir::{Value, element_count};
use itertools::Itertools;
use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::{Field, npy};

/// An array that can't be read doesn't keep the others from being used.
pub fn parse(bytes: &[u8], progress: tables::Progress<'_>) -> Result<Vec<(Field, Value)>> {
    let mut archive =
        tables::open_archive(bytes, "in NumPy's .npz format").map_err(|it| anyhow!(it))?;
    let (count, mut fields) = (archive.len(), Vec::new());
    for index in 0..count {
        let mut entry = archive.by_index(index)?;
        let Some(key) =
            String::from_utf8_lossy(entry.name_raw()).strip_suffix(".npy").map(String::from)
        else {
            continue;
        };
        let (size, mut unpacked) = (entry.size(), Vec::new());
        // One byte more lets the reader reach the end, where it compares the checksum.
        entry.by_ref().take(size + 1).read_to_end(&mut unpacked).context("it is damaged")?;
        let is_name = key.starts_with(|it: char| it.is_ascii_alphabetic())
            && key.chars().all(syntax::data::is_in_name);
        let name = if is_name { key.clone() } else { tables::field_name(&key, index) };
        fields.push(match npy::parse(&unpacked) {
            Ok(value) => (Field { name, doubt: None }, value),
            Err(error) => {
                let doubt = Some(format!("the array `{}`: {error:#}", key.escape_debug()));
                (Field { name, doubt }, Value::Scalar(engine::ir::Scalar::from_bool(false)))
            }
        });
        progress((index + 1) as f64 / count as f64);
    }
    ensure!(!fields.is_empty(), "it holds no array");
    match fields.iter().map(|it| &it.0.name).duplicates().next() {
        Some(name) => Err(anyhow!("two of its arrays would both be named `{name}`")),
        None => Ok(fields),
    }
}

/// Uncompressed, as `numpy.savez` writes it.
pub fn write(arrays: &[(String, Value)], out: impl Write) -> io::Result<()> {
    let mut zip = ZipWriter::new_stream(out);
    for (name, value) in arrays {
        let is_large = element_count(value.shape()) * value.ty().prim().bytes() > i32::MAX as usize;
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        zip.start_file(format!("{name}.npy"), options.large_file(is_large))?;
        npy::write(value, &mut zip)?;
    }
    Ok(zip.finish().map(drop)?)
}
