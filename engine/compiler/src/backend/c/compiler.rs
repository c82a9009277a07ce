//! Finds the system's C compiler, and runs it so that nothing is left behind however this process ends.

use std::ffi::OsString;
use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::machine::Target;

/// One that takes longer than this, and so much more for each line, is taken to hang.
const PATIENCE: Duration = Duration::from_secs(8);
const PATIENCE_FOR_A_LINE: Duration = Duration::from_millis(4);
const OFF: &str = "none";
/// When its input closes, as it does even if we are killed, this ends its process group and removes a folder.
const WATCHDOG: &str = r#"trap '' TERM; read _; kill 0; rm -rf -- "$1"; kill -s KILL 0"#;

static CHOSEN: OnceLock<OsString> = OnceLock::new();
static FOUND: OnceLock<Option<Compiler>> = OnceLock::new();

pub struct Compiler {
    program: PathBuf,
    patience: Duration,
    has_failed: AtomicBool,
}

/// Names the compiler, or says `none`, unless `SKALD_CC` does. It counts only before the first long run.
pub fn choose_compiler(name: OsString) {
    CHOSEN.get_or_init(|| name);
}

/// For telling another process of ours.
pub fn chosen_compiler() -> Option<&'static OsString> {
    CHOSEN.get()
}

impl Compiler {
    /// Nothing if there is none, or if it has failed once.
    pub fn of_the_system() -> Option<&'static Compiler> {
        FOUND
            .get_or_init(Compiler::find)
            .as_ref()
            .filter(|it| !it.has_failed.load(Ordering::Relaxed))
    }

    fn find() -> Option<Compiler> {
        let named = std::env::var_os("SKALD_CC")
            .or_else(|| CHOSEN.get().cloned())
            .filter(|it| !it.is_empty());
        if !cfg!(unix) || named.as_ref().is_some_and(|name| name == OFF) {
            return None;
        }
        let names =
            named.map_or(["cc", "gcc", "clang"].map(OsString::from).to_vec(), |name| vec![name]);
        let found = names
            .iter()
            .find_map(|name| which::which_global(name).ok().filter(|it| it.is_absolute()));
        if found.is_none() {
            tracing::info!("long runs stay on Cranelift, as no C compiler was found: {names:?}");
        }
        found.map(|program| Compiler::new(program, PATIENCE))
    }

    pub fn new(program: PathBuf, patience: Duration) -> Compiler {
        Compiler { program, patience, has_failed: AtomicBool::new(false) }
    }

    /// Logs the first failure. The compiler isn't used after it.
    pub fn give_up(&self, reason: &str) {
        if !self.has_failed.swap(true, Ordering::Relaxed) {
            tracing::info!(
                "long runs stay on Cranelift, as {} failed: {reason}",
                self.program.display()
            );
        }
    }

    /// All that an object depends on, besides its text.
    pub(super) fn identity(&self, target: Target) -> Result<String> {
        let (path, metadata) = (self.program.canonicalize()?, self.program.metadata()?);
        let processor = cranelift_native::builder()
            .map(|it| it.finish(default_flags()).map(|it| it.isa_flags()));
        let features = processor.ok().and_then(|it| it.ok()).unwrap_or_default();
        let features: Vec<String> = features.iter().map(ToString::to_string).collect();
        Ok(format!(
            "{path:?} {} {:?} {:?} {features:?}",
            metadata.len(),
            metadata.modified()?,
            flags(target)
        ))
    }

    /// Compiles in a folder of its own inside `parent`, and lends `keep` the object's path.
    pub(super) fn build<T>(
        &self,
        source: &str,
        target: Target,
        parent: &Path,
        keep: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        let folder = tempfile::Builder::new().prefix("building-").tempdir_in(parent)?;
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG, "sh"]).arg(folder.path()).stdin(Stdio::piped());
        let mut watchdog = spawn_in_group(watchdog.stderr(Stdio::null()), 0)?;
        let kept =
            self.run(source, target, folder.path(), watchdog.id()).and_then(|object| keep(&object));
        watchdog.wait()?;
        kept
    }

    fn run(&self, source: &str, target: Target, folder: &Path, group: u32) -> Result<PathBuf> {
        let [text, object, log] = ["kernel.c", "kernel.so", "log"].map(|name| folder.join(name));
        std::fs::write(&text, source)?;
        let mut command = Command::new(&self.program);
        command
            .args(flags(target))
            .arg("-o")
            .arg(&object)
            .arg(&text)
            .current_dir(folder)
            .env("TMPDIR", folder);
        let mut child = spawn_in_group(
            command.stdin(Stdio::null()).stderr(std::fs::File::create(&log)?),
            group,
        )?;
        let patience =
            self.patience.saturating_add(PATIENCE_FOR_A_LINE * source.lines().count() as u32);
        let started = Instant::now();
        while started.elapsed() < patience {
            match child.try_wait()? {
                Some(status) if status.success() => return Ok(object),
                Some(status) => {
                    let said = String::from_utf8_lossy(&std::fs::read(&log)?).into_owned();
                    return Err(Error::other(format!("{status}: {said:.2000}")));
                }
                None => std::thread::sleep(Duration::from_millis(2)),
            }
        }
        child.kill().and_then(|()| child.wait())?;
        Err(Error::other(format!("it was still running after {patience:?}")))
    }
}

fn default_flags() -> cranelift_codegen::settings::Flags {
    cranelift_codegen::settings::Flags::new(cranelift_codegen::settings::builder())
}

/// A group of 0 is a new one.
fn spawn_in_group(command: &mut Command, group: u32) -> Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, group as i32);
    #[cfg(not(unix))]
    let _ = group;
    command.stdout(Stdio::null()).spawn()
}

/// Nothing here lets the compiler change a result's bits.
fn flags(target: Target) -> Vec<&'static str> {
    let mut flags = vec![
        "-O2",
        "-shared",
        "-fPIC",
        "-pipe",
        "-w",
        "-fno-tree-vectorize",
        "-fno-stack-protector",
    ];
    flags.extend([
        "-ffp-contract=off",
        "-fno-math-errno",
        "-fno-trapping-math",
        "-fwrapv",
        "-fno-strict-aliasing",
    ]);
    if cfg!(target_os = "linux") {
        // The line table is for the profiler, and changes no instruction.
        flags.extend(["-nostdlib", "-g1"]);
    }
    flags.extend(match target.vector_bytes() {
        _ if !cfg!(target_arch = "x86_64") => &[][..],
        64 => &["-march=x86-64-v4", "-mprefer-vector-width=512"],
        32 => &["-march=x86-64-v3"],
        _ => &[],
    });
    flags
}
