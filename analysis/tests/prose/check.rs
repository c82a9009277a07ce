//! Runs one case, and compares what happens with what its comments say.

use std::path::Path;

use analysis::{Database, Diagnostic, File, TextSize};

use crate::document::{Case, Claim, Expectation, Source};

/// What went wrong, each with its line in the document.
pub fn failures(db: &mut Database, folder: &Path, case: &Case) -> Vec<(usize, String)> {
    let sources: Vec<_> = case.others.iter().chain([&case.main]).collect();
    let files: Vec<_> =
        sources.iter().map(|source| load(db, folder, source, &source.text)).collect();
    let reached = analysis::reachable_files(db, files[files.len() - 1]);
    let mut failures = Vec::new();
    for (source, file) in sources.into_iter().zip(files).filter(|(_, file)| reached.contains(file))
    {
        let found = check_file(db, folder, source, file, case.checks_warnings);
        failures.extend(found.into_iter().map(|(line, text)| (source.first_line + line, text)));
    }
    failures
}

fn load(db: &mut Database, folder: &Path, source: &Source, text: &str) -> File {
    db.set_text(&folder.join(&source.path), source.language, text)
}

fn check_file(
    db: &mut Database,
    folder: &Path,
    source: &Source,
    file: File,
    checks_warnings: bool,
) -> Vec<(usize, String)> {
    let line_of = |d: &Diagnostic| source.text[..d.span.range.start().into()].matches('\n').count();
    let all = match source.is_settings() {
        true => analysis::project::faults(db, file).to_vec(),
        false => analysis::diagnostics(db, file),
    };
    let mut unclaimed: Vec<_> = all.iter().filter(|d| d.is_error() || checks_warnings).collect();
    let mut failures = Vec::new();
    for expected in source.expectations() {
        let outcome = match &expected.claim {
            Claim::Diagnostic(severity, code) => {
                let position = unclaimed.iter().position(|d| {
                    (line_of(d), d.severity, d.code) == (expected.line, *severity, code.as_str())
                        && expected.texts.iter().all(|text| wording(d).contains(text))
                });
                let claimed = position.map(|position| _ = unclaimed.remove(position));
                claimed.ok_or_else(|| format!("expected {severity:?} {code} {:?}", expected.texts))
            }
            Claim::Fix => {
                let on_line = all.iter().filter(|d| line_of(d) == expected.line);
                let offered = analysis::with_checked_fixes(db, on_line);
                check_fix(db, folder, source, offered.iter(), &expected.texts[0])
            }
            Claim::Hover => check_hover(db, source, file, &expected),
        };
        failures.extend(outcome.err().map(|failure| (expected.line, failure)));
    }
    let unexpected =
        unclaimed.into_iter().map(|d| (line_of(d), format!("unexpected {}", wording(d))));
    failures.into_iter().chain(unexpected).collect()
}

/// Everything that a diagnostic says.
fn wording(diagnostic: &Diagnostic) -> String {
    let Diagnostic { severity, code, message, label, related, hints, .. } = diagnostic;
    let more = label.iter().chain(related.iter().map(|label| &label.message)).chain(hints);
    more.fold(format!("{severity:?} {code}: {message}"), |all, text| all + " | " + text)
}

fn check_fix<'a>(
    db: &mut Database,
    folder: &Path,
    source: &Source,
    diagnostics: impl Iterator<Item = &'a Diagnostic>,
    title: &str,
) -> Result<(), String> {
    let fixes: Vec<_> = diagnostics.flat_map(|diagnostic| &diagnostic.fixes).collect();
    let fix = fixes.iter().find(|fix| fix.title.contains(title));
    let fixed = fix.ok_or_else(|| format!("no fix {title:?} among {fixes:?}"))?.apply(&source.text);
    let file = load(db, folder, source, &fixed);
    let left = analysis::diagnostics(db, file).into_iter().find(Diagnostic::is_error);
    load(db, folder, source, &source.text);
    left.map_or(Ok(()), |error| Err(format!("the fix leaves {} in\n{fixed}", wording(&error))))
}

fn check_hover(
    db: &Database,
    source: &Source,
    file: File,
    expected: &Expectation,
) -> Result<(), String> {
    let [code, text] = &expected.texts[..] else { return Err("a hover takes two texts".into()) };
    let line_start: usize =
        source.text.split_inclusive('\n').take(expected.line).map(str::len).sum();
    let column = source.text[line_start..].find(code).expect("the comment itself holds the code");
    let offset = TextSize::of(&source.text[..line_start + column]);
    match analysis::support(source.language).describe(db, file, offset) {
        Some(description) if description.signature.contains(text) => Ok(()),
        other => Err(format!("expected {text:?}, found {:?}", other.map(|found| found.signature))),
    }
}
