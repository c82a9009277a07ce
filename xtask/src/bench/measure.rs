//! The time and memory that a process takes, and summaries of such figures.

use std::io::{Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// A process that has ended.
pub struct Finished {
    pub status: ExitStatus,
    pub output: String,
    pub errors: String,
    /// From its start to its end.
    pub ms: f64,
    /// Its greatest resident size, or NaN where the system doesn't tell.
    pub peak_mib: f64,
}

/// Runs a process that must succeed.
pub fn run(command: &mut Command, input: &str) -> Result<Finished> {
    let finished = attempt(command, input)?;
    let Finished { status, errors, .. } = &finished;
    ensure!(status.success(), "{command:?} ended with {status}: {errors}");
    Ok(finished)
}

/// Runs a process, however it ends.
pub fn attempt(command: &mut Command, input: &str) -> Result<Finished> {
    let start = Instant::now();
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("can't start {command:?}"))?;
    let (Some(mut stdin), Some(stdout), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        unreachable!("all three were piped")
    };
    let (output, errors) = std::thread::scope(|scope| {
        // A process need not read its input.
        scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
        let errors = scope.spawn(|| text_of(stderr));
        (text_of(stdout), errors.join().expect("reading doesn't panic"))
    });
    let (status, peak_mib) = wait(child)?;
    Ok(Finished { status, output: output?, errors: errors?, ms: ms_since(start), peak_mib })
}

fn text_of(mut pipe: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    pipe.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// How a process ended, and its greatest resident size in MiB.
#[cfg(unix)]
pub fn wait(child: Child) -> Result<(ExitStatus, f64)> {
    // SAFETY: it's a plain record of numbers.
    let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
    // SAFETY: both pointers are to locals, and nothing else waits for a child that we own.
    let waited = unsafe { libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) };
    ensure!(waited > 0, std::io::Error::last_os_error());
    let units_in_mib = if cfg!(target_os = "macos") { 1 << 20 } else { 1 << 10 };
    let status = std::os::unix::process::ExitStatusExt::from_raw(status);
    Ok((status, usage.ru_maxrss as f64 / f64::from(units_in_mib)))
}

#[cfg(not(unix))]
pub fn wait(mut child: Child) -> Result<(ExitStatus, f64)> {
    Ok((child.wait()?, f64::NAN))
}

pub fn ms_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}

/// The least of so many measurements.
pub fn best_of(count: usize, mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    (0..count).try_fold(f64::INFINITY, |best, _| Ok(best.min(measure()?)))
}

/// The figure that this fraction of the others are below: 0.5 for the median.
pub fn quantile(figures: &[f64], fraction: f64) -> f64 {
    let mut sorted = figures.to_vec();
    sorted.sort_by(f64::total_cmp);
    let position = (sorted.len().saturating_sub(1) as f64 * fraction).round() as usize;
    sorted.get(position).copied().unwrap_or(f64::NAN)
}

pub fn geometric_mean(figures: &[f64]) -> f64 {
    (figures.iter().map(|figure| figure.ln()).sum::<f64>() / figures.len() as f64).exp()
}

/// Prints a line of a table. A figure that wasn't measured is NaN, and shows as a dash.
pub fn print_row(label: &str, figures: &[f64]) {
    let cells = figures.iter().map(|figure| match figure.abs() {
        size if size.is_nan() => "-".to_owned(),
        ..0.1 => format!("{figure:.3}"),
        ..10.0 => format!("{figure:.2}"),
        _ => format!("{figure:.1}"),
    });
    print_line(label, cells);
}

pub fn print_heading(columns: &[&str]) {
    print_line("", columns.iter().map(|&column| column.to_owned()));
}

fn print_line(label: &str, cells: impl Iterator<Item = String>) {
    println!("{label:<28}{}", cells.map(|cell| format!("{cell:>12}")).collect::<String>());
}
