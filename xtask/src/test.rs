//! Runs every test: the crates', the end-to-end ones, and those with whichever real editors and Python packages are here.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use which::which;
use xshell::{Shell, cmd};

use crate::{build, dist};

const REQUIRE_EDITORS: &str = "--require-editors";
const INSTALLED: &str = "--installed";
pub const FLAGS: [&str; 2] = [REQUIRE_EDITORS, INSTALLED];
const VSCODE: &str = "VS Code, which needs `npm`, `code-server` and `chromium` on PATH";

pub fn run(sh: &Shell, flags: &[&str]) -> Result<()> {
    let cargo = build::cargo();
    cmd!(sh, "{cargo} test --no-fail-fast").run()?;
    let skald = build::binary(&build::target_directory(sh)?, "debug");
    let release = flags.contains(&INSTALLED).then(|| dist::run(sh)).transpose()?;
    if let Some(release) = &release {
        dist::try_archive(sh, &release.archive)?;
    }

    let mut skipped = Vec::new();
    match python(sh, "numpy, futhark_server") {
        Some(python) => cmd!(sh, "{python} tests/python/client.py {skald}").run()?,
        None => skipped.push("Python, which needs `numpy` and `futhark-server`"),
    }
    match which("nvim") {
        Ok(nvim) => neovim(sh, &nvim, &skald)?,
        Err(_) => skipped.push("Neovim, which needs `nvim` on PATH"),
    }
    if !vscode(sh, &skald, release.map(|release| release.vsix), &[])? {
        skipped.push(VSCODE);
    } else if let Some(python) = python(sh, "nbformat") {
        // The extension's test has left it there.
        cmd!(sh, "{python} tests/python/notebook.py editors/vscode/out/decay.ipynb").run()?;
    } else {
        skipped.push("Python, which needs `nbformat`");
    }

    match python(sh, "numpy, pandas, openpyxl, PIL") {
        Some(python) => cmd!(sh, "{python} tests/numpy_and_pandas.py {skald}").run()?,
        None => skipped.push("Python, which needs `numpy`, `pandas`, `openpyxl` and `pillow`"),
    }

    for test in &skipped {
        println!("skipped: the test in {test}");
    }
    ensure!(skipped.is_empty() || !flags.contains(&REQUIRE_EDITORS), "a test was skipped");
    Ok(())
}

/// The extension's tests in the files with these names, or in all.
pub fn only_vscode(sh: &Shell, files: &[&str]) -> Result<()> {
    let cargo = build::cargo();
    cmd!(sh, "{cargo} build").run()?;
    let skald = build::binary(&build::target_directory(sh)?, "debug");
    ensure!(vscode(sh, &skald, None, files)?, "can't test in {VSCODE}");
    Ok(())
}

/// Whether the tools are there. Without a `vsix`, it packages one around `skald`.
fn vscode(sh: &Shell, skald: &Path, vsix: Option<PathBuf>, files: &[&str]) -> Result<bool> {
    let (Ok(npm), Ok(code_server), Some(chromium)) =
        (which("npm"), which("code-server"), chromium())
    else {
        return Ok(false);
    };
    let vsix = vsix.map_or_else(|| build::extension(sh, &npm, skald), Ok)?;
    let _inside = sh.push_dir(build::EXTENSION);
    let tools = [("SKALD_VSIX", vsix), ("CODE_SERVER", code_server), ("CHROMIUM", chromium)];
    cmd!(sh, "{npm} test --silent -- {files...}").envs(tools).run()?;
    Ok(true)
}

/// The one that `PYTHON` names, or else the one on the path, if it has these modules.
pub fn python(sh: &Shell, modules: &str) -> Option<PathBuf> {
    let (python, import) = (crate::bench::peer("PYTHON", "python3")?, format!("import {modules}"));
    cmd!(sh, "{python} -c {import}").quiet().ignore_stderr().run().is_ok().then_some(python)
}

fn neovim(sh: &Shell, nvim: &Path, skald: &Path) -> Result<()> {
    Ok(cmd!(sh, "{nvim} --clean --headless -n -l tests/neovim.lua {skald}").run()?)
}

fn chromium() -> Option<PathBuf> {
    ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(|name| which(name).ok())
}
