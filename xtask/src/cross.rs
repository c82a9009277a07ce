//! Other systems, from x86-64 Linux: Windows under Wine, 64-bit Arm under qemu, and a type check of macOS.
//!
//! A target's standard library is rustup's, if that is installed. Otherwise it's built from the
//! source in `RUST_SRC_PATH`, or in rustup's `rust-src`.

use std::path::Path;

use anyhow::{Context, Result};
use which::which;
use xshell::{Cmd, Shell, cmd};

use crate::build;

const WINDOWS: &str = "x86_64-pc-windows-gnu";
const MACOS: &str = "aarch64-apple-darwin";
const ARM: &str = "aarch64-unknown-linux-gnu";

/// Optimising the dependencies would take longer than it saves.
const UNOPTIMISED: &str = r#"profile.dev.package."*".opt-level=0"#;
/// Under qemu, unoptimised compilers would take hours over the tests.
const OPTIMISED: &str = "profile.dev.opt-level=1";

/// The code and its tests. Nothing is linked, so the C in dependencies needs no compiler.
pub fn check(sh: &Shell) -> Result<()> {
    which("x86_64-w64-mingw32-dlltool").context("checking for Windows needs MinGW's binutils")?;
    let stand_ins =
        [WINDOWS, MACOS].map(|it| ["CC", "CXX", "AR"].map(|tool| (format!("{tool}_{it}"), "true")));
    let check = cargo(sh, "check", &[WINDOWS, MACOS], UNOPTIMISED)?.envs(stand_ins.concat());
    Ok(check.arg("--all-targets").run()?)
}

/// The binary's tests, of the command line and of LSP sessions.
pub fn wine(sh: &Shell, filters: &[&str]) -> Result<()> {
    which("x86_64-w64-mingw32-g++").context("building for Windows needs MinGW's C++ compiler")?;
    let wine = which("wine").context("Rust's programs need Wine 9 or later")?;
    let test = cargo(sh, "test", &[WINDOWS], UNOPTIMISED)?
        .env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", wine)
        .env("WINEPREFIX", build::target_directory(sh)?.join("cross/wine"))
        .env("WINEDEBUG", "-all");
    Ok(test.args(["--test", "end_to_end", "--"]).args(filters).run()?)
}

/// The tests of the kernels, the compiler and the engine.
pub fn arm(sh: &Shell, filters: &[&str]) -> Result<()> {
    let linker = which("aarch64-linux-gnu-gcc").context("building for Arm needs its gcc")?;
    which("qemu-aarch64").context("running code for Arm needs qemu's user mode")?;
    let test = cargo(sh, "test", &[ARM], OPTIMISED)?
        .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", linker)
        .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", "qemu-aarch64")
        .env("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu")
        // This machine's C compiler makes code for this machine.
        .env("SKALD_CC", "none");
    let packages = ["kernels", "compiler", "engine"].map(|it| format!("--package={it}"));
    Ok(test.args(packages).args(["--lib", "--no-fail-fast", "--"]).args(filters).run()?)
}

fn cargo<'a>(sh: &'a Shell, task: &str, targets: &[&str], profile: &str) -> Result<Cmd<'a>> {
    let (cargo, folder) = (build::cargo(), build::target_directory(sh)?.join("cross"));
    let mut command = cmd!(sh, "{cargo} {task} --locked --target-dir {folder} --config {profile}");
    let mut has_libraries = true;
    for target in targets {
        let libraries = cmd!(sh, "rustc --print target-libdir --target {target}").quiet().read()?;
        has_libraries &= Path::new(&libraries).exists();
        command = command.args(["--target", target]);
    }
    if has_libraries {
        return Ok(command);
    }
    // Building the standard library is unstable, and this is Cargo's only way to be told where its source is.
    let source = sh.var_os("RUST_SRC_PATH").map(|it| ("__CARGO_TESTS_ONLY_SRC_ROOT", it));
    Ok(command.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1").envs(source))
}
