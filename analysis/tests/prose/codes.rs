//! Every code in the sources has an entry in `docs/errors.md`, and every entry has both programs.

use std::collections::BTreeSet;

use crate::document::{self, Case, Claim};
use crate::{ERRORS, files_under, project, read};

/// What stands just before a code, where a diagnostic is made.
const MAKERS: [&str; 4] = ["error(", "warning(", "note(", "with_code("];

/// Each string in the product's source that could be a code, and whether it must be one.
fn candidates() -> Vec<(String, bool)> {
    let mut found = Vec::new();
    for folder in ["syntax", "analysis", "engine", "server"] {
        let paths = files_under(&format!("{folder}/src"), "rs").into_iter();
        for path in
            paths.filter(|path| !path.iter().any(|part| part == "tests" || part == "tests.rs"))
        {
            let text = read(&path);
            let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
            let pieces: Vec<_> = product.split('"').collect();
            for pair in pieces.windows(2).filter(|pair| is_kebab_case(pair[1])) {
                // The front end also passes codes around, and has no other use for such words.
                let is_passed = matches!(folder, "syntax" | "analysis") && pair[1].contains('-');
                let is_made = MAKERS.iter().any(|maker| pair[0].trim_end().ends_with(maker));
                found.push((pair[1].to_owned(), is_passed || is_made));
            }
        }
    }
    found
}

fn is_kebab_case(text: &str) -> bool {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase());
    text.len() > 3 && text.split('-').all(is_word)
}

fn entries(page: &str) -> BTreeSet<&str> {
    page.lines().filter_map(|line| line.strip_prefix("### ")).collect()
}

/// Whether the program is said to have the fault that its entry explains.
pub fn shows_fault(case: &Case) -> bool {
    let mut claims = case.main.expectations().into_iter().map(|expectation| expectation.claim);
    claims.any(|claim| matches!(claim, Claim::Diagnostic(_, code) if code == case.heading))
        || case.main.text.contains(&format!(" gives {}\n", case.heading))
}

#[test]
fn codes_and_entries_agree() {
    let (page, candidates) = (read(&project().join(ERRORS)), candidates());
    let entries = entries(&page);
    let codes = candidates.iter().filter(|(_, is_code)| *is_code).map(|(code, _)| code.as_str());
    let unexplained: BTreeSet<_> = codes.filter(|code| !entries.contains(code)).collect();
    assert!(unexplained.is_empty(), "{ERRORS} has no entry for {unexplained:?}");
    let stale = entries.iter().filter(|&entry| candidates.iter().all(|(code, _)| code != entry));
    assert_eq!(stale.collect::<Vec<_>>(), [&""; 0], "nothing reports these codes");
}

#[test]
fn each_entry_has_a_failing_and_a_mended_program() {
    let page = read(&project().join(ERRORS));
    let cases = document::cases(&page);
    for entry in entries(&page) {
        let own = cases.iter().filter(|case| case.heading == entry);
        let (failing, mended): (Vec<_>, Vec<_>) = own.partition(|case| shows_fault(case));
        assert!(!failing.is_empty(), "`{entry}` has no failing program");
        assert!(mended.len() >= failing.len(), "`{entry}` lacks a mended program");
        assert!(
            mended.iter().all(|case| case.main.expectations().is_empty()),
            "`{entry}` isn't mended"
        );
    }
}
