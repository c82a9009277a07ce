//! A profile in words: the hottest lines, and a table by function.

use std::fmt::Write;

use analysis::Db;
use engine::{Profile, ProfiledLine};
use itertools::Itertools;

use crate::printing;

const MOST_ROWS: usize = 12;
/// A line or function with less than this in all is left out of the text.
const LEAST_SHARE: f64 = 0.005;
/// A line with this much of its own is hot, and says what holds it back.
const HOT: f64 = 0.02;
/// With fewer, a share may be out by five points or more.
const ENOUGH_SAMPLES: usize = 300;
/// In characters.
const LONGEST_CODE: usize = 70;

/// The hottest lines with their code, and then the functions with their callers.
pub fn text(db: &dyn Db, profile: &Profile) -> String {
    let mut text = heading(profile);
    let lines = profile.lines.iter().filter(|it| it.total >= LEAST_SHARE).take(MOST_ROWS);
    let lines = lines.map(|it| (it, place(db, it))).collect_vec();
    let width = lines.iter().map(|(_, place)| place.chars().count()).max().unwrap_or(0);
    text += if lines.is_empty() { "" } else { "\n\n   own  total  line" };
    for (line, place) in lines {
        let code = printable(&line.span.file.text(db)[line.span.range]);
        _ = write!(text, "\n{}  {place:width$}  {code}", shares(line.own, line.total));
        notes(line).iter().for_each(|note| _ = write!(text, "\n{:17}{note}", ""));
    }
    let functions = profile.functions.iter().filter(|it| it.total >= LEAST_SHARE).take(MOST_ROWS);
    let width = functions.clone().map(|it| it.name.chars().count()).max().unwrap_or(0);
    text += if width == 0 { "" } else { "\n\n   own  total  function" };
    for function in functions {
        let mut row = format!("{}  {:width$}", shares(function.own, function.total), function.name);
        let callers = function.callers.iter().filter(|(_, share)| *share >= LEAST_SHARE);
        let callers = callers.map(|(name, share)| format!("{name} {}", percent(*share))).join(", ");
        if !callers.is_empty() {
            _ = write!(row, "  called by {callers}");
        }
        _ = write!(text, "\n{}", row.trim_end());
    }
    text
}

/// How long it took, and what the shares rest on.
pub fn heading(Profile { runs, time, samples, .. }: &Profile) -> String {
    let time = printing::short_duration(*time);
    let over = if *runs == 1 { String::new() } else { format!(" over {runs} runs") };
    let rough = if *samples < ENOUGH_SAMPLES { ", so the shares are rough" } else { "" };
    format!("{time}, {samples} samples{over}{rough}")
}

/// What there is to say of a hot line, besides its share.
pub fn notes(line: &ProfiledLine) -> Vec<String> {
    if line.own < HOT {
        return Vec::new();
    }
    let backward =
        (line.backward > 0.0).then(|| format!("{} is its backward pass", percent(line.backward)));
    let allocated = match (line.allocated.buffers, bytes(line.allocated.bytes)) {
        (0, _) => None,
        (1, size) => Some(format!("allocates an array of {size}")),
        (count, size) => Some(format!("allocates {count} arrays, {size} in all")),
    };
    backward.into_iter().chain(allocated).chain(line.hindrances.iter().cloned()).collect()
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// As in `wave.fut:11`.
pub fn place(db: &dyn Db, line: &ProfiledLine) -> String {
    let name = line.span.file.path(db).file_name().unwrap_or_default();
    format!("{}:{}", printable(&name.to_string_lossy()), line.number(db))
}

fn shares(own: f64, total: f64) -> String {
    format!("{:>6} {:>6}", percent(own), percent(total))
}

fn bytes(count: u64) -> String {
    match count.max(1).ilog(1024).min(4) {
        0 => format!("{count} bytes"),
        power => {
            let unit = ["KiB", "MiB", "GiB", "TiB"][power as usize - 1];
            format!("{:.1} {unit}", count as f64 / 1024f64.powi(power as i32))
        }
    }
}

/// Cut short, and with nothing that a terminal would obey.
fn printable(code: &str) -> String {
    let plain = code.chars().map(|it| if it.is_control() { ' ' } else { it });
    plain.take(LONGEST_CODE).chain(code.chars().nth(LONGEST_CODE).map(|_| '…')).collect()
}
