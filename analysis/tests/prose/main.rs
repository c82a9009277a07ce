//! Runs the cases in this folder's Markdown files, and those in `docs/errors.md`.

mod check;
mod codes;
mod document;
mod repeats;

use std::path::{Path, PathBuf};

use analysis::Database;

const ERRORS: &str = "docs/errors.md";
/// Restricts a run to the files or headings whose names hold its value.
const FILTER: &str = "PROSE";

fn project() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is in a workspace").into()
}

fn files_under(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(project().join(folder)).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.expect("the project is readable").into_path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).expect("the project is readable")
}

#[test]
fn every_case_holds() {
    let filter = std::env::var(FILTER).unwrap_or_default();
    // One database, so that the prelude is checked once. Each case has a folder of its own.
    let mut db = Database::default();
    let (mut count, mut report) = (0, Vec::new());
    for path in files_under("analysis/tests", "md").into_iter().chain([project().join(ERRORS)]) {
        let name = path.strip_prefix(project()).unwrap().display();
        for mut case in document::cases(&read(&path)) {
            if !format!("{name} {}", case.heading).contains(&filter) {
                continue;
            }
            count += 1;
            // A mended program is held up as a model, so it has no warning either.
            case.checks_warnings |= path.ends_with(ERRORS) && !codes::shows_fault(&case);
            let folder = path.with_extension(case.main.first_line.to_string());
            let failures = check::failures(&mut db, &folder, &case).into_iter();
            report.extend(failures.map(|(line, failure)| format!("{name}:{line}: {failure}")));
        }
    }
    assert!(count > 0, "no case matches `{filter}`");
    assert!(report.is_empty(), "{} failures in {count} cases\n{}", report.len(), report.join("\n"));
}
