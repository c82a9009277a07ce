//! From a fresh clone to an example that is live in an editor, going as far as the machine allows.

use std::path::Path;

use anyhow::Result;
use which::which;
use xshell::{Shell, cmd};

use crate::build;

const EXAMPLE: &str = "examples/logistic.fut";

pub fn run(sh: &Shell) -> Result<()> {
    let cargo = build::cargo();
    let target = build::target_directory(sh)?;
    let skald = build::binary(&target, "release");
    cmd!(sh, "{cargo} build --release").run()?;
    cmd!(sh, "{skald} annotate {EXAMPLE} --bind w=untrained").run()?;
    println!("\nThe binary is {}.", skald.display());

    let Ok(npm) = which("npm") else {
        println!("Left out: the VS Code extension, which needs Node 20 or later, and npm.");
        return Ok(());
    };
    let vsix = build::extension(sh, &npm, &skald)?;

    let Ok(editor) = which("code").or_else(|_| which("codium")) else {
        println!("Left out: opening the examples, since neither `code` nor `codium` is on PATH.");
        println!("In VS Code, run \"Extensions: Install from VSIX\" on {}.", vsix.display());
        return Ok(());
    };
    open_examples(sh, &editor, &vsix, &target.join("try"))
}

/// The editor keeps its settings and extensions in `profile`, so the user's own stay as they are.
fn open_examples(sh: &Shell, editor: &Path, vsix: &Path, profile: &Path) -> Result<()> {
    let (data, extensions) = (profile.join("data"), profile.join("extensions"));
    let editor = || cmd!(sh, "{editor} --user-data-dir {data} --extensions-dir {extensions}");
    editor().args(["--force", "--install-extension"]).arg(vsix).run()?;
    editor().args(["--new-window", "examples", EXAMPLE]).run()?;
    Ok(())
}
