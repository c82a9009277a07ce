//! Runs every test: the crates', the end-to-end ones, and those in whichever real editors are here.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use which::which;
use xshell::{Shell, cmd};

use crate::build;

#[derive(PartialEq)]
pub enum Editors {
    Optional,
    Required,
}

pub fn run(sh: &Shell, editors: Editors) -> Result<()> {
    let cargo = build::cargo();
    cmd!(sh, "{cargo} test --no-fail-fast").run()?;
    let skald = build::binary(&build::target_directory(sh)?, "debug");

    let mut skipped = Vec::new();
    match which("nvim") {
        Ok(nvim) => neovim(sh, &nvim, &skald)?,
        Err(_) => skipped.push("Neovim, which needs `nvim` on PATH"),
    }
    match (which("npm"), which("code-server"), chromium()) {
        (Ok(npm), Ok(code_server), Some(chromium)) => {
            let vsix = build::extension(sh, &npm, &skald)?;
            let _inside = sh.push_dir(build::EXTENSION);
            let tools = [("VSIX", vsix), ("CODE_SERVER", code_server), ("CHROMIUM", chromium)];
            cmd!(sh, "{npm} test --silent").envs(tools).run()?;
        }
        _ => skipped.push("VS Code, which needs `npm`, `code-server` and `chromium` on PATH"),
    }

    for test in &skipped {
        println!("skipped: the test in {test}");
    }
    ensure!(skipped.is_empty() || editors == Editors::Optional, "an editor test was skipped");
    Ok(())
}

fn neovim(sh: &Shell, nvim: &Path, skald: &Path) -> Result<()> {
    Ok(cmd!(sh, "{nvim} --clean --headless -n -l tests/neovim.lua {skald}").run()?)
}

fn chromium() -> Option<PathBuf> {
    ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(|name| which(name).ok())
}
