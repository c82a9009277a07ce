//! Fuzzes the parsers, checkers and value readers with cargo-fuzz, starting from the project's files.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::build;

/// Each with the endings of the files that seed it.
const TARGETS: [(&str, &[&str]); 6] = [
    ("futhark", &["fut"]),
    ("apple", &["🍎"]),
    ("heh", &["heh"]),
    ("values", &["fut", "in", "out", "npy", "npz", "png"]),
    ("tables", &["csv", "xlsx"]),
    ("settings", &["toml"]),
];

pub fn run(sh: &Shell, minutes: u64, names: &[&str]) -> Result<()> {
    which::which("cargo-fuzz").context("run `cargo install --locked cargo-fuzz` first")?;
    let is_known = |name: &&str| TARGETS.iter().any(|target| target.0 == *name);
    ensure!(names.iter().all(is_known), "the targets are {:?}", TARGETS.map(|target| target.0));
    // The fuzzer sees the versions that the product is built with.
    sh.copy_file("Cargo.lock", "fuzz")?;
    let (cargo, seconds) = (build::cargo(), (60 * minutes).to_string());
    for (target, endings) in TARGETS {
        if names.is_empty() || names.contains(&target) {
            seed(sh, &Path::new("fuzz/corpus").join(target), endings)?;
            // Sanitizers need a nightly compiler, and none of this code is unsafe.
            cmd!(sh, "{cargo} fuzz run --sanitizer none --codegen-units 16 {target}")
                .args(["--", "-max_len=1500", "-timeout=10", &format!("-max_total_time={seconds}")])
                .run()?;
        }
    }
    Ok(())
}

fn seed(sh: &Shell, corpus: &Path, endings: &[&str]) -> Result<()> {
    let corpus = sh.create_dir(corpus)?;
    for ending in endings {
        let pattern = format!("*.{ending}");
        let files = cmd!(sh, "git ls-files -z {pattern}").quiet().read()?;
        files.split_terminator('\0').try_for_each(|file| sh.copy_file(file, &corpus))?;
    }
    Ok(())
}
