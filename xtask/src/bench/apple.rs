//! Apple against Futhark, on the programs in `bench/apple` and their namesakes in `bench/futhark`.

use anyhow::Result;
use xshell::cmd;

use super::Bench;
use crate::build::cargo;

/// It drives the engine itself, since only Futhark has a flag that times the run alone.
pub fn run(bench: &Bench) -> Result<()> {
    let cargo = cargo();
    Ok(cmd!(bench.sh, "{cargo} bench --bench apple").run()?)
}
