//! What a release consists of: an archive of the binary, and the extension around the same binary.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use which::which;
use xshell::{Shell, cmd};

use crate::build;

pub struct Release {
    pub archive: PathBuf,
    pub vsix: PathBuf,
}

pub fn run(sh: &Shell) -> Result<Release> {
    let npm = which("npm").context("packaging the extension needs Node 20 or later, and npm")?;
    let (cargo, target) = (build::cargo(), build::target_directory(sh)?);
    cmd!(sh, "{cargo} build --locked --release").run()?;
    let skald = build::binary(&target, "release");

    let (dist, name) = (target.join("dist"), name());
    sh.remove_path(&dist)?;
    fill(sh, &dist.join(&name), &skald)?;
    let archive = dist.join(format!("{name}.tar.gz"));
    {
        // To GNU tar, a path that starts with a drive names another machine.
        let _inside = sh.push_dir(&dist);
        cmd!(sh, "tar -czf {name}.tar.gz {name}").run()?;
    }
    sh.remove_path(dist.join(&name))?;

    let vsix = dist.join(format!("{name}.vsix"));
    std::fs::rename(build::extension(sh, &npm, &skald)?, &vsix)?;
    println!("{}\n{}", archive.display(), vsix.display());
    Ok(Release { archive, vsix })
}

fn name() -> String {
    format!("skald-{}-{OS}-{ARCH}", env!("CARGO_PKG_VERSION"))
}

fn fill(sh: &Shell, folder: &Path, skald: &Path) -> Result<()> {
    sh.copy_file(skald, sh.create_dir(folder)?)?;
    for file in ["README.md", "LICENSE"] {
        sh.copy_file(file, folder)?;
    }
    for part in ["docs", "examples", "editors/neovim", "editors/helix", "editors/emacs"] {
        let copy = sh.create_dir(folder.join(part))?;
        sh.read_dir(part)?.iter().try_for_each(|file| sh.copy_file(file, &copy))?;
    }
    for (shell, file) in [("bash", "skald.bash"), ("zsh", "_skald"), ("fish", "skald.fish")] {
        let script = cmd!(sh, "{skald} completions {shell}").quiet().read()?;
        sh.write_file(folder.join("completions").join(file), script + "\n")?;
    }
    Ok(())
}

/// Unpacks the archive outside the checkout, and evaluates each language there with an empty home.
pub fn try_archive(sh: &Shell, archive: &Path) -> Result<()> {
    let home = sh.create_temp_dir()?;
    let _outside = sh.push_dir(home.path());
    cmd!(sh, "tar -xzf {archive}").run()?;
    let skald = home.path().join(name()).join(format!("skald{EXE_SUFFIX}"));
    let sums = [
        ("futhark", "i64.sum (iota 5)"),
        ("apple", "(+)/⍳ 0 4 1"),
        ("heh", "reduce (λa.λb. a + b) 0 [4, 6]"),
    ];
    for (language, sum) in sums {
        let evaluate = cmd!(sh, "{skald} eval --json --lang {language} {sum}");
        let answer: serde_json::Value =
            serde_json::from_str(&evaluate.env_clear().env("HOME", home.path()).read()?)?;
        ensure!(answer["value"] == 10, "the installed binary gave {answer} for `{sum}`");
    }
    Ok(())
}
