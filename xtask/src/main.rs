//! `cargo xtask`: all the set-up that a machine with Rust and Node needs.

mod bench;
mod build;
mod cross;
mod dist;
mod fuzz;
mod test;
mod tryout;
mod valgrind;

use std::path::Path;

use anyhow::{Result, bail};
use xshell::Shell;

const USAGE: &str = "\
usage: cargo xtask try                       build skald, show an example, open it in VS Code
       cargo xtask test [--require-editors]  run every test
                        [--installed]        and give the editors what `dist` makes
       cargo xtask vscode [FILE...]          run the extension's tests, such as `typing`
       cargo xtask dist                      make an archive and a VSIX in target/dist
       cargo xtask bench [NAME...]           measure what docs/performance.md states
       cargo xtask fuzz [MINUTES [TARGET...]]  fuzz each target, for ten minutes by default
       cargo xtask valgrind [TEST...]        run the runtime's tests under valgrind
       cargo xtask systems                   type-check for Windows and macOS
       cargo xtask wine [TEST...]            build for Windows, and test the binary under Wine
       cargo xtask arm [TEST...]             build for 64-bit Arm, and test the engine under qemu";

fn main() -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(
        Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace"),
    );
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["try"] => tryout::run(&sh),
        ["test", ref flags @ ..] if flags.iter().all(|flag| test::FLAGS.contains(flag)) => {
            test::run(&sh, flags)
        }
        ["vscode", ref files @ ..] => test::only_vscode(&sh, files),
        ["dist"] => dist::run(&sh).map(drop),
        ["bench", ref names @ ..] => bench::run(&sh, names),
        ["fuzz"] => fuzz::run(&sh, 10, &[]),
        ["fuzz", minutes, ref targets @ ..] if let Ok(minutes) = minutes.parse() => {
            fuzz::run(&sh, minutes, targets)
        }
        ["valgrind", ref filters @ ..] => valgrind::run(&sh, filters),
        ["systems"] => cross::check(&sh),
        ["wine", ref filters @ ..] => cross::wine(&sh, filters),
        ["arm", ref filters @ ..] => cross::arm(&sh, filters),
        _ => bail!("unknown task\n{USAGE}"),
    }
}
