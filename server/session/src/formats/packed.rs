//! Files that may be compressed.

use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

/// A file's bytes, unpacked if its name ends in `.gz`, unless they are then more than `most`.
pub fn contents_within(path: &Path, most: u64) -> std::io::Result<Vec<u8>> {
    let bytes = std::fs::read(path)?;
    if path.extension().is_none_or(|ending| ending != "gz") {
        return Ok(bytes);
    }
    let mut unpacked = Vec::new();
    MultiGzDecoder::new(&bytes[..]).take(most.saturating_add(1)).read_to_end(&mut unpacked)?;
    if unpacked.len() as u64 > most {
        return Err(std::io::Error::other(tables::too_large("it unpacks to")));
    }
    Ok(unpacked)
}
