//! Holds the tables in `docs/apple.md` to what the parser and hover say. `UPDATE_EXPECT=1` writes them again.

use std::path::Path;

use expect_test::expect_file;
use itertools::Itertools;
use syntax::apple::{Builtin, Fixity, Form};

use super::Apple;
use crate::assist::Assistance;
use crate::{Database, Db, Language, TextSize};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/apple.md");

#[test]
fn the_manual_has_each_operator_and_builtin() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let page = with_rows(&page, "| Level |", precedence());
    let page = with_rows(&page, "| Builtin |", Builtin::ALL.iter().map(|&it| builtin(it)));
    expect_file![PAGE].assert_eq(&page);
}

/// In place of those of the table whose header starts so.
fn with_rows(page: &str, header: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let (before, table) = page.split_at(page.find(header).unwrap());
    let (table, after) = table.split_once("\n\n").unwrap();
    let rows = rows.map(|cells| {
        format!("| {} |", cells.iter().map(|cell| cell.replace('|', "\\|")).format(" | "))
    });
    format!("{before}{}\n\n{after}", table.lines().take(2).map(String::from).chain(rows).join("\n"))
}

fn precedence() -> impl Iterator<Item = Vec<String>> {
    let glyphs = |level, left_associative| {
        let form = Form::Infix(Fixity { level, left_associative });
        Builtin::ALL.iter().filter(|it| it.form() == form).map(|it| code(it.glyph())).join(" ")
    };
    let rows =
        (0..=9).rev().map(move |it| vec![it.to_string(), glyphs(it, true), glyphs(it, false)]);
    rows.filter(|row| row[1..].iter().any(|cell| !cell.is_empty()))
}

fn builtin(builtin: Builtin) -> Vec<String> {
    let (db, usage) = (Database::default(), builtin.usage());
    let file = db.scratch_file(Path::new("usage.apple"), Language::Apple, usage);
    let offset = TextSize::of(&usage[..usage.find(builtin.glyph()).unwrap()]);
    let hover = Apple.describe(&db, file, offset).expect(usage);
    let signature = hover.declared.unwrap_or(hover.signature);
    let ty = signature.split_once(" : ").map_or(&*signature, |(_, ty)| ty);
    let others = builtin.spellings()[1..].iter().map(|it| code(it)).join(" ");
    vec![builtin.name().into(), code(usage), others, code(ty), builtin.description().into()]
}

fn code(text: &str) -> String {
    if text.contains('`') { format!("`` {text} ``") } else { format!("`{text}`") }
}
