//! Runs the tests of the runtime and of generated code, where the unsafe code is, under valgrind.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::build;

/// Those left out take many minutes each, and run if they are named.
const USUAL: &[&str] = &["runtime::", "codegen::", "--skip=generated", "--skip=scalars::"];

pub fn run(sh: &Shell, filters: &[&str]) -> Result<()> {
    let valgrind = which::which("valgrind").context("install valgrind first")?;
    let cargo = build::cargo();
    // Under valgrind, a debug build's checks of each function take minutes.
    let build = cmd!(sh, "{cargo} test --release --package compiler --lib --no-run");
    let built = build.args(["--message-format", "json"]).read()?;
    let mut messages = built.lines().filter_map(|line| line.parse::<serde_json::Value>().ok());
    let tests = messages.find_map(|message| Some(message["executable"].as_str()?.to_owned()));
    let tests = tests.context("cargo named no test binary")?;
    let filters = if filters.is_empty() { USUAL } else { filters };
    // The JIT writes code, and large stacks are switched to as they are needed.
    cmd!(
        sh,
        "{valgrind} --quiet --error-exitcode=1 --smc-check=all-non-file --max-stackframe=1000000"
    )
    .args(["--leak-check=full", "--errors-for-leak-kinds=definite", "--show-leak-kinds=definite"])
    .arg("--suppressions=xtask/valgrind.supp")
    .arg(tests)
    .args(filters)
    .run()?;
    Ok(())
}
