//! `.xlsx`. A sheet is written out as CSV, so that titles, headers and stray cells mean the same in both.

use std::io::{Cursor, Write};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use itertools::Itertools;
use zip::ZipArchive;

use crate::{Host, MOST_BYTES, MOST_COLUMNS, Progress, Table, delimited, too_large};

/// As in a spreadsheet.
const MOST_ROWS: u32 = 1 << 20;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// A zip file that doesn't unpack to too much. `format` says what it should be.
pub fn open_archive<'a>(
    bytes: &'a [u8],
    format: &str,
) -> Result<ZipArchive<Cursor<&'a [u8]>>, String> {
    let refuse = |error| format!("it isn't {format}: {error}");
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(refuse)?;
    let mut unpacked: u64 = 0;
    for index in 0..archive.len() {
        unpacked = unpacked.saturating_add(archive.by_index_raw(index).map_err(refuse)?.size());
    }
    if unpacked > MOST_BYTES { Err(too_large("it unpacks to")) } else { Ok(archive) }
}

/// Reads the first visible sheet that holds numbers, or else the first that holds anything.
pub fn read_workbook(bytes: &[u8], progress: Progress<'_>) -> Result<Table, String> {
    open_archive(bytes, "an Excel workbook without a password")?;
    let mut workbook: Workbook<'_> = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let sheets = workbook.sheets_metadata().iter();
    let sheets =
        sheets.filter(|it| it.visible == SheetVisible::Visible && it.typ == SheetType::WorkSheet);
    let mut first = None;
    for name in sheets.map(|sheet| sheet.name.clone()).collect_vec() {
        let (text, has_numbers) = as_csv(&mut workbook, &name, progress)?;
        if has_numbers {
            first = Some((name, text));
            break;
        }
        first = first.or((!text.is_empty()).then_some((name, text)));
    }
    let (name, text) = first.ok_or("it is empty")?;
    delimited::read(&text, b',', Host::SILENT)
        .map_err(|fault| format!("in the sheet `{name}`, {fault}"))
}

fn damaged(error: XlsxError) -> String {
    format!("the workbook is damaged: {error}")
}

/// Also tells whether it has numbers in several cells, which a cover sheet seldom has.
fn as_csv(
    workbook: &mut Workbook<'_>,
    name: &str,
    progress: Progress<'_>,
) -> Result<(Vec<u8>, bool), String> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let rows = f64::from(cells.dimensions().end.0).max(1.0);
    let (mut text, mut at, mut numbers) = (Vec::new(), (0, 0), 0);
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        let (row, column) = cell.get_position();
        if *cell.get_value() == DataRef::Empty {
            continue;
        }
        let is_ahead = (row, column) > at || text.is_empty();
        if !is_ahead || row >= MOST_ROWS || column as usize >= MOST_COLUMNS {
            return Err(format!("the sheet `{name}` is damaged: a cell is out of place"));
        }
        if row > at.0 {
            text.resize(text.len() + (row - at.0) as usize, b'\n');
            at.1 = 0;
            progress((f64::from(row) / rows).min(1.0));
        }
        text.resize(text.len() + (column - at.1) as usize, b',');
        at = (row, column);
        numbers += usize::from(matches!(cell.get_value(), DataRef::Int(_) | DataRef::Float(_)));
        write_cell(cell.get_value(), &mut text).map_err(|error| error.to_string())?;
        if text.len() as u64 > MOST_BYTES {
            return Err(too_large("its cells hold"));
        }
    }
    Ok((text, numbers > 1))
}

fn write_cell(cell: &DataRef<'_>, out: &mut Vec<u8>) -> std::io::Result<()> {
    let mut quoted = |text: &str| write!(out, "\"{}\"", text.replace('"', "\"\"").trim());
    match cell {
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            quoted(text)
        }
        DataRef::SharedString(text) => quoted(text),
        DataRef::Int(number) => write!(out, "{number}"),
        // With an exponent it can't be taken for thousands, nor for an exact integer.
        DataRef::Float(number) if number.fract() != 0.0 || number.abs() >= 1e15 => {
            write!(out, "{number:e}")
        }
        DataRef::Float(number) => write!(out, "{number}"),
        DataRef::Bool(truth) => write!(out, "{truth}"),
        DataRef::Error(error) => write!(out, "{error}"),
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as i64;
            let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
            write!(out, "{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            write!(out, "{year:04}-{month:02}-{day:02}")?;
            match (hour, minute, second, milli) {
                (0, 0, 0, 0) => Ok(()),
                (.., 0) => write!(out, " {hour:02}:{minute:02}:{second:02}"),
                _ => write!(out, " {hour:02}:{minute:02}:{second:02}.{milli:03}"),
            }
        }
        DataRef::Empty => Ok(()),
    }
}
