//! Runs the benchmark of Apple against Futhark, whose programs are in `bench/`.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::build::cargo;

pub fn run(sh: &Shell) -> Result<()> {
    let cargo = cargo();
    Ok(cmd!(sh, "{cargo} bench --bench apple").run()?)
}
