//! Builds the binary, and the VS Code extension that holds it.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

pub const EXTENSION: &str = "editors/vscode";

/// The cargo that is running this task.
pub fn cargo() -> String {
    std::env::var("CARGO").unwrap_or_else(|_| "cargo".into())
}

pub fn target_directory(sh: &Shell) -> Result<PathBuf> {
    let cargo = cargo();
    let metadata = cmd!(sh, "{cargo} metadata --no-deps --format-version 1").read()?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    Ok(metadata["target_directory"].as_str().context("cargo named no target directory")?.into())
}

/// Where cargo leaves the binary. `profile` is `debug` or `release`.
pub fn binary(target: &Path, profile: &str) -> PathBuf {
    target.join(profile).join(format!("skald{EXE_SUFFIX}"))
}

/// Packages the extension around `binary`, into `skald.vsix` beside it.
pub fn extension(sh: &Shell, npm: &Path, binary: &Path) -> Result<PathBuf> {
    let _inside = sh.push_dir(EXTENSION);
    if !dependencies_are_current(&sh.current_dir()) {
        cmd!(sh, "{npm} ci --no-audit --no-fund --loglevel=error").run()?;
    }
    sh.remove_path("bin")?;
    sh.copy_file(binary, sh.create_dir("bin")?)?;
    let vsix = binary.with_file_name("skald.vsix");
    cmd!(sh, "{npm} run --silent package -- --out {vsix}").run()?;
    Ok(vsix)
}

fn dependencies_are_current(extension: &Path) -> bool {
    let modified = |name| extension.join(name).metadata().and_then(|file| file.modified()).ok();
    modified("node_modules/.package-lock.json") >= modified("package-lock.json")
}
