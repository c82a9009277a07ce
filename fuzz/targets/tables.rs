//! The readers of CSV and of workbooks. Whatever they accept has columns of one length, with distinct names.
#![no_main]

use itertools::Itertools;
use tables::{Table, Values};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tables::is_numbers(bytes);
    let read = [
        tables::read_delimited(bytes, tables::Host::SILENT),
        tables::read_workbook(bytes, &|_| ()),
    ];
    for Table { columns, rows, .. } in read.into_iter().flatten() {
        assert!(!columns.is_empty() && columns.iter().map(|column| &column.name).all_unique());
        for column in columns {
            match column.values {
                Values::Floats(all) => assert_eq!(all.len(), rows),
                Values::Integers(all) => assert_eq!(all.len(), rows),
                Values::Booleans(all) => assert_eq!(all.len(), rows),
                Values::Text { width, bytes } => assert_eq!(bytes.len(), rows * width),
            }
        }
    }
});
