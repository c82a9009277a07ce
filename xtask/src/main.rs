//! `cargo xtask try` and `cargo xtask test`: all the set-up that a machine with Rust and Node needs.

mod bench;
mod build;
mod test;
mod tryout;

use std::path::Path;

use anyhow::{Result, bail};
use xshell::Shell;

const USAGE: &str = "\
usage: cargo xtask try                       build skald, show an example, open it in VS Code
       cargo xtask test [--require-editors]  run every test
       cargo xtask bench [NAME...]           measure what docs/performance.md states";

fn main() -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(
        Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace"),
    );
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["try"] => tryout::run(&sh),
        ["test"] => test::run(&sh, test::Editors::Optional),
        ["test", "--require-editors"] => test::run(&sh, test::Editors::Required),
        ["bench", ref names @ ..] => bench::run(&sh, names),
        _ => bail!("unknown task\n{USAGE}"),
    }
}
