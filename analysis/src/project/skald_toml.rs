//! `skald.toml`. The nearest one above a file holds all of that file's settings.

use std::ops::Range;
use std::path::Path;

use toml::de::{DeTable, DeValue};

use crate::{Db, Diagnostic, Edit, File, Language, Span, TextRange, TextSize};

const NAME: &str = "skald.toml";

#[derive(Clone, Copy, Debug, Default, PartialEq, salsa::SalsaValue)]
pub struct Settings {
    pub futhark: FutharkVersion,
    /// How far a float may be from what a test expects, as a share of that.
    pub tolerance: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, salsa::SalsaValue)]
pub enum FutharkVersion {
    V0_25,
    #[default]
    V0_27,
}

#[derive(Default, PartialEq, salsa::SalsaValue)]
struct Reading {
    settings: Settings,
    faults: Vec<Diagnostic>,
}

/// A setting that has a [fault](faults) keeps its default.
#[salsa::tracked(returns(copy))]
pub fn settings(db: &dyn Db, file: File) -> Settings {
    nearest(db, file).map(|toml| read(db, toml).settings).unwrap_or_default()
}

/// The errors in the `skald.toml` that applies to a file.
pub fn faults(db: &dyn Db, file: File) -> &[Diagnostic] {
    nearest(db, file).map_or(&[], |toml| &read(db, toml).faults)
}

/// The `skald.toml` that applies to a file, and the edit that makes it select Futhark 0.25. If there
/// is none yet, it belongs beside the project's `lib`, or else in `root`.
pub fn selecting_futhark_0_25(db: &dyn Db, file: File, root: &Path) -> (File, Edit) {
    let folder = || super::holder_of_package(db, file.path(db)).unwrap_or_else(|| root.into());
    let toml =
        nearest(db, file).unwrap_or_else(|| db.file(&folder().join(NAME), Language::Futhark));
    let table = DeTable::parse(toml.text(db)).ok();
    let value =
        table.iter().flat_map(|table| table.get_ref()).find(|(key, _)| key.get_ref() == "futhark");
    let ending = if toml.text(db).contains("\r\n") { "\r\n" } else { "\n" };
    let edit = match value {
        Some((_, value)) => Edit { range: range_of(value.span()), text: "\"0.25\"".into() },
        None => Edit::insertion(0.into(), format!("futhark = \"0.25\"{ending}")),
    };
    (toml, edit)
}

fn range_of(bytes: Range<usize>) -> TextRange {
    TextRange::new(TextSize::new(bytes.start as u32), TextSize::new(bytes.end as u32))
}

#[salsa::tracked(returns(copy))]
pub(crate) fn nearest(db: &dyn Db, file: File) -> Option<File> {
    if file.embedded(db) {
        return None;
    }
    let path = super::absolute(file.path(db));
    let mut candidates =
        path.ancestors().skip(1).map(|it| db.file(&it.join(NAME), Language::Futhark));
    candidates.find(|toml| toml.unreadable(db).is_none() || toml.path(db).is_file())
}

#[salsa::tracked]
fn read(db: &dyn Db, file: File) -> Reading {
    let fault = |bytes: Range<usize>, message: String| {
        Diagnostic::error("bad-settings", Span { file, range: range_of(bytes) }, message)
    };
    let table = match (file.unreadable(db), DeTable::parse(file.text(db))) {
        (Some(reason), _) => Err(fault(0..0, format!("can't read `{NAME}`: {reason}"))),
        (None, parsed) => parsed.map_err(|error| {
            fault(error.span().unwrap_or_default(), format!("this isn't TOML: {}", error.message()))
        }),
    };
    let mut reading = Reading::default();
    for (key, value) in table.iter().flat_map(|table| table.get_ref()) {
        let outcome = match &**key.get_ref() {
            "futhark" => version(value.get_ref()).map(|it| reading.settings.futhark = it),
            "tolerance" => {
                tolerance(value.get_ref()).map(|it| reading.settings.tolerance = Some(it))
            }
            other => {
                let unknown = fault(key.span(), format!("there is no setting `{other}`"));
                reading
                    .faults
                    .push(unknown.with_hint("the settings are `futhark` and `tolerance`"));
                continue;
            }
        };
        reading.faults.extend(outcome.err().map(|message| fault(value.span(), message.into())));
    }
    reading.faults.extend(table.err());
    reading.faults.sort_by_key(|fault| fault.span.range.start());
    reading
}

/// A release of the compiler, such as `0.25.32`, stands for its version of the language.
fn version(value: &DeValue<'_>) -> Result<FutharkVersion, &'static str> {
    let numbers = value.as_str().into_iter().flat_map(|text| text.split('.'));
    match numbers.map(|it| it.parse::<u32>().ok()).collect::<Option<Vec<_>>>().as_deref() {
        Some([0, 25] | [0, 25, _]) => Ok(FutharkVersion::V0_25),
        Some([0, 27] | [0, 27, _]) => Ok(FutharkVersion::V0_27),
        _ => Err("`futhark` is \"0.25\" or \"0.27\", with the quotes"),
    }
}

fn tolerance(value: &DeValue<'_>) -> Result<f64, &'static str> {
    let number = match value {
        DeValue::Float(float) => float.as_str().parse().ok(),
        DeValue::Integer(whole) if whole.radix() == 10 => whole.as_str().parse().ok(),
        _ => None,
    };
    number
        .filter(|it| (0.0..f64::INFINITY).contains(it))
        .ok_or("`tolerance` is a number that isn't negative, such as 1e-9")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Database;

    fn project(files: &[(&str, &str)]) -> (Database, File) {
        let mut db = Database::default();
        for (name, text) in files {
            db.set_text(&super::super::absolute(name.as_ref()), Language::Futhark, text);
        }
        let file = db.set_text("p/src/a.fut".as_ref(), Language::Futhark, "");
        (db, file)
    }

    #[test]
    fn the_nearest_file_holds_all_the_settings_and_may_come_later() {
        let (mut db, file) =
            project(&[("p/skald.toml", "futhark = '0.25.32'\r\ntolerance = 1e-9")]);
        let outer = Settings { futhark: FutharkVersion::V0_25, tolerance: Some(1e-9) };
        assert_eq!((settings(&db, file), faults(&db, file)), (outer, &[][..]));
        let inner = super::super::absolute("p/src/skald.toml".as_ref());
        db.set_text(&inner, Language::Futhark, "tolerance = 0");
        assert_eq!(settings(&db, file), Settings { tolerance: Some(0.0), ..Settings::default() });
    }

    #[test]
    fn a_fault_is_at_the_key_or_the_value() {
        for (text, blamed) in [
            ("tolerence = 1", "tolerence"),
            ("[test]\ntolerance = 1", "test"),
            ("futhark = 0.25", "0.25"),
            ("futhark = \"0.9\"", "\"0.9\""),
            ("tolerance = -1.0", "-1.0"),
            ("tolerance = nan", "nan"),
            ("tolerance = 1\ntolerance = 2", "tolerance"),
        ] {
            let (db, file) = project(&[("p/skald.toml", text)]);
            let places: Vec<_> = faults(&db, file).iter().map(|it| &text[it.span.range]).collect();
            assert_eq!(places, [blamed]);
        }
    }
}
