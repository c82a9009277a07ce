use std::io::{Cursor, Write};

use itertools::Itertools;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::*;

const CLEAN: &str = "time=[0.5, 1.0, 2.0] conc_mg_l=[1234.5, NaN, -3.0]";

fn shown(table: Result<Table, String>) -> String {
    let column = |Column { name, values, doubt }: Column| match (doubt, values) {
        (Some(doubt), _) => format!("{name}: {doubt}"),
        (_, Values::Floats(all)) => format!("{name}={all:?}"),
        (_, Values::Integers(all)) => format!("{name}={all:?}"),
        (_, Values::Booleans(all)) => format!("{name}={all:?}"),
        (_, Values::Text { width, bytes }) => {
            let texts = bytes.chunks(width).map(|it| String::from_utf8_lossy(it).replace('\0', ""));
            format!("{name}={:?}", texts.collect_vec())
        }
    };
    table.map_or_else(|fault| fault, |table| table.columns.into_iter().map(column).join(" "))
}

fn read(text: impl AsRef<[u8]>) -> String {
    shown(read_delimited(text.as_ref(), Host::SILENT))
}

#[test]
fn an_untidy_table_reads_as_a_clean_one() {
    let clean = "Time,Conc. (mg/L)\n0.5,1234.5\n1,\n2,-3\n";
    for text in [
        clean,
        &format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        &clean.replace('\n', "\r"),
        &clean.replace(',', "\t"),
        &clean.replace(',', " , "),
        &clean.replace("L)\n", "L)\n-,-\n"),
        &clean.replace('\n', ",\n\n , \n"),
        &format!("Trial 3, day 2\n\n{clean}"),
        &format!("Trial 3,\nExported:,2024-01-01\n,\n{clean}"),
        &format!("# Trial 3\n# by hand\n{clean}# The end"),
        &format!("sep=|\n{}", clean.replace(',', "|")),
        "Time;Conc. (mg/L)\n0,5;1234,5\n1;\n2;-3",
        "Trial 3, day 2\nTime;Conc., mg/L\n0,5;1.234,5\n1,0;n/a\n2,0;−3,0",
        "Time\tConc. (mg/L)\n0,5\t1\u{a0}234,5\n1\n2\t-3",
        "\"Time\", \"Conc.,\n(mg/L)\"\n\"0.5\", \"1,234.5\"\n\"1\", \"\"\n\"2\", \"-3e0\"\n",
        ",Time,Conc. (mg/L)\n,\"0,5\",\"1234,5\"\n,1,NA\n,2,-3",
        "time  conc_mg_l\n 0.5 1234.5\n 1.0    nan\n 2.0   -3.0\n",
    ] {
        assert_eq!(read(text), CLEAN, "{text:?}");
    }
    let wide = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    assert_eq!(read(wide), CLEAN);
}

#[test]
fn beside_decimal_commas_a_point_parts_thousands() {
    for text in ["a;b\n0,5;1.500\n2;7", "a\tb\n0,5\t1.500\n2\t7", "a,b\n\"0,5\",1.500\n2,7"] {
        assert_eq!(read(text), "a=[0.5, 2.0] b=[1500.0, 7.0]", "{text:?}");
    }
    let late = format!("a\tb\n{}0,5\t7", "2\t1.000\n".repeat(20_000));
    assert!(read(late).ends_with("1000.0, 7.0]"));
}

#[test]
fn a_table_without_a_header_keeps_its_first_row() {
    for text in ["1,2.5\n3,4", "# x y\n1.0e+00 2.5e+00\n3.0e+00 4.0e+00\n", "Title\n1;2,5\n3;4"] {
        assert_eq!(read(text), "column_1=[1.0, 3.0] column_2=[2.5, 4.0]", "{text:?}");
    }
    assert_eq!(read("1\n2\n"), "column_1=[1.0, 2.0]");
}

#[test]
fn each_column_takes_the_type_of_its_cells() {
    assert_eq!(
        read(",Site,ok,2nd id\n0,\"a, \"\"b\"\"\",TRUE,9007199254740993\n1,'=c,false,1\n"),
        r#"column_1=[0.0, 1.0] site=["a, \"b\"", "=c"] ok=[true, false] x2nd_id=[9007199254740993, 1]"#
    );
    assert_eq!(read("name\nNorth Bay\nSouth Bay"), r#"name=["North Bay", "South Bay"]"#);
    assert_eq!(read("a,b\nx\ny,1\nz,"), r#"a=["x", "y", "z"] b=[NaN, 1.0, NaN]"#);
    assert_eq!(read("a,b\n"), "a=[] b=[]");
}

#[test]
fn what_is_ambiguous_is_named() {
    for (text, message) in [
        ("", "it is empty"),
        ("a,b\r\n1,2\r\n\r\n3,<LOD\r\n4,5", "b: row 4, column 2 (`b`): `<LOD` isn't a number"),
        ("a,b\ns,m\n1,2\n3,4", "row 2, column 1 (`a`): `s` isn't a number, nor is anything"),
        (
            "a,b\n1,2\n3,4\nBy hand",
            "row 4, column 1 (`a`): `By hand` isn't a number, nor is anything",
        ),
        ("a,b\nx,2\ny,4\nSource: me\nMay", "row 4, column 1 (`a`): `Source: me` is alone in its"),
        ("a,b\n1 h,2\n2.5 h,4", "a: row 2, column 1 (`a`): `1 h` isn't a number"),
        ("about 1,2\n3,4\n5,6", "row 1, column 1: `about 1` isn't a number"),
        (
            "a\tb\n1,234\t1\n5,678\t2",
            "row 2, column 1 (`a`): `1,234` may have decimals or thousands",
        ),
        ("a;b\n1.234;1\n5;2", "row 2, column 1 (`a`): `1.234` may have decimals or thousands"),
        ("a,b,c\n\"0,5\",1.000,0.25\n1,7,2", "row 2, column 2 (`b`): `1.000` may have decimals or"),
        ("a;b;c\n0,5;1,500;0.25\n1;7;2", "row 2, column 2 (`b`): `1,500` may have decimals or"),
        ("a;b\n1.5;1\n2,5;2", "row 3, column 1 (`a`): `2,5` has a decimal comma"),
        ("x\n1,5\n2,25", "row 2 may be two columns or one number with a decimal comma"),
        ("a,b\n1,2\n3,4,5", "row 3 has 3 cells, but the header has 2"),
        ("1 2\n3 4\n5\n6 7", "row 3 has 1 cell, but the first row has 2"),
        ("a,b\n1,\"x\n2,y\n", "a quote in row 2 is never closed"),
        ("A b,a-b\n1,2", "column 1 (`A b`) and column 2 (`a-b`) are both named `a_b`"),
        ("1,x\n2,y", "a table with text needs a header"),
        ("k,v\na,1\nb,2\nTotal,3", "row 4 (`Total`) holds the totals"),
        (&"1,".repeat(MOST_COLUMNS + 1), "more than 16384 columns"),
    ] {
        assert!(read(text).contains(message), "{message}: {}", read(text));
    }
}

#[test]
fn runs_join_up_whatever_lies_across_a_cut() {
    let notes = (0..300).map(|row| "line\n".repeat(row % 7 * (row / 250)) + "end").collect_vec();
    let rows = notes.iter().enumerate().map(|(row, note)| format!("{row},\"{note}\"\n")).join("");
    let numbers = (0..300).map(f64::from).collect_vec();
    assert_eq!(read(format!("n,note\n{rows}")), format!("n={numbers:?} note={notes:?}"));
    let late = read(format!("n,note\n{rows}\nx,end"));
    assert!(late.starts_with("row 303, column 1 (`n`): `x` isn't a number"), "{late}");
}

/// Each row is one of these at random, so that some runs are tidy and some aren't.
#[test]
fn a_large_file_reads_as_its_bytes_do_and_tidy_rows_as_untidy_ones() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let rare =
        [",,", "-,-,-", "# note", "1,NA,x", "1,2", "1,2,\"a\nb\"", "1, 2 , \"c\"", "1,2e,é", ""];
    let (path, mut streamed) = (folder.path().join("a.csv"), 0);
    for _ in 0..300 {
        let mut rows = vec!["n,x,note".to_owned()];
        for row in 0..60 {
            let x = (random.f64() - 0.5) * 10_f64.powi(random.i32(-9..22));
            let x = [format!("{x}"), format!("{x:e}"), format!("{x:.3}"), String::new()];
            let note = ["a", "\"b, c\"", "", "none", "\"\""][random.usize(..5)];
            let usual = format!("{row},{},{note}", x[random.usize(..4)]);
            rows.push(
                rare.get(random.usize(..600)).filter(|_| row > 30).map_or(usual, |&it| it.into()),
            );
        }
        let ending = ["\n", "\r\n"][random.usize(..2)];
        std::fs::write(&path, format!("\u{feff}{}", rows.join(ending))).unwrap();
        let expected = read(rows.join(ending));
        if let Some(table) = read_large(&path, Host::SILENT) {
            assert_eq!(shown(table), expected);
            streamed += 1;
        }
        let untidy = rows.iter().map(|row| row.replacen(',', " ,", 1)).join(ending);
        assert_eq!(read(untidy), expected);
    }
    assert!((200..300).contains(&streamed), "{streamed}");
}

#[test]
fn a_decimal_has_the_bits_that_the_standard_parser_gives_it() {
    let (mut random, mut quick) = (fastrand::Rng::with_seed(1), 0);
    let halfway =
        ["1.00000000000000011", "1.00000000000000012", "0.9007199254740993", "-0", "-0.000000000"];
    let some = std::iter::repeat_with(|| {
        let [whole, fraction] =
            [9, 22].map(|most| (0..random.usize(..most)).map(|_| random.digit(10)).join(""));
        let [sign, point, end] =
            [["", "-", ""], [".", ".", ""], ["", "", "e-3"]].map(|it| it[random.usize(..3)]);
        format!("{sign}{whole}{point}{fraction}{end}")
    });
    for text in halfway.map(String::from).into_iter().chain(some.take(300_000)) {
        if let Some((number, length)) = decimal::leading(format!("{text},{:40}", 7).as_bytes()) {
            assert_eq!(
                (number.to_bits(), length),
                (text.parse::<f64>().unwrap().to_bits(), text.len()),
                "{text}"
            );
            quick += 1;
        }
    }
    assert!(quick > 50_000, "{quick}");
}

fn workbook(rows: &str) -> Vec<u8> {
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |kind: &str, target: &str| {
        format!(
            r#"<Relationships><Relationship Id="a" Type="{kinds}/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let sheets = r#"<sheets><sheet name="One" sheetId="1" r:id="a"/></sheets>"#;
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/one.xml")),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{kinds}">{sheets}</workbook>"#)),
        ("xl/worksheets/one.xml", format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_sheet_reads_as_its_csv_would() {
    let cells = "B1=Trial|B3=Time|C3=Conc. (mg/L)|B4=0.5|C4=1234.5|B5=1|B7=2|C7=-3".split('|');
    let cell = |(place, value): (&str, &str)| match value.parse::<f64>() {
        Ok(_) => format!(r#"<c r="{place}"><v>{value}</v></c>"#),
        Err(_) => format!(r#"<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>"#),
    };
    let row = cells.filter_map(|it| it.split_once('=')).map(cell).join("");
    assert_eq!(shown(read_workbook(&workbook(&format!("<row>{row}</row>")), &|_| ())), CLEAN);
}

#[test]
fn an_archive_is_refused_by_the_size_that_it_declares() {
    let mut bytes = workbook("");
    let entry = memchr::memmem::find(&bytes, b"PK\x01\x02").unwrap();
    bytes[entry + 24..][..4].copy_from_slice(&0xf000_0000_u32.to_le_bytes());
    assert_eq!(shown(read_workbook(&bytes, &|_| ())), too_large("it unpacks to"));
}
