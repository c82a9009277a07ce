//! A table's text, part by part. A large file is never in memory whole, as fresh pages cost more than parsing does.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::dialect;

/// Fits a core's cache, together with its numbers. Tests have several parts in a small table.
pub const PART_BYTES: usize = if cfg!(test) { 64 } else { 256 << 10 };

pub trait Text: Sync {
    fn length(&self) -> usize;

    /// The range must start and end with a line.
    fn part<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<u8>) -> &'a [u8];

    /// Just past the next line feed, or else the end.
    fn line_end(&self, from: usize) -> usize;

    fn cut(&self, mut start: usize) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        while start < self.length() {
            let end = self.line_end((start + PART_BYTES).min(self.length()));
            parts.push(std::mem::replace(&mut start, end)..end);
        }
        parts
    }
}

/// A file that is taken to be UTF-8, with no spaces before its quotes.
pub struct PlainFile<'a> {
    path: &'a Path,
    length: usize,
    /// It isn't, or it can't be read. Every part is then empty.
    has_failed: AtomicBool,
}

impl Text for [u8] {
    fn length(&self) -> usize {
        self.len()
    }

    fn part<'a>(&'a self, range: Range<usize>, _: &'a mut Vec<u8>) -> &'a [u8] {
        &self[range]
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self[from..]).map_or(self.len(), |at| from + at + 1)
    }
}

impl<'a> PlainFile<'a> {
    pub fn new(path: &'a Path) -> Option<Self> {
        let length = path.metadata().ok().filter(|it| it.is_file())?.len().try_into().ok()?;
        Some(PlainFile { path, length, has_failed: AtomicBool::new(false) })
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    /// Each thread needs a position of its own.
    fn open_at(&self, offset: usize) -> io::Result<File> {
        let mut file = File::open(self.path)?;
        file.seek(SeekFrom::Start(offset as u64))?;
        Ok(file)
    }
}

impl Text for PlainFile<'_> {
    fn length(&self) -> usize {
        self.length
    }

    fn part<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        if self.has_failed() {
            return &[];
        }
        buffer.resize(range.len(), 0);
        let is_plain = self.open_at(range.start).and_then(|mut it| it.read_exact(buffer)).is_ok()
            && csv_nose::is_utf8(buffer)
            && !dialect::has_space_before_quote(buffer);
        self.has_failed.fetch_or(!is_plain, Relaxed);
        if is_plain { buffer } else { &[] }
    }

    fn line_end(&self, from: usize) -> usize {
        let skip = |file| io::BufRead::skip_until(&mut io::BufReader::new(file), b'\n');
        self.open_at(from)
            .and_then(skip)
            .map_or(self.length, |it| (from + it.max(1)).min(self.length))
    }
}
