//! Decides what each column holds, now that all its cells are known.

use std::mem::replace;

use itertools::Itertools;
use rayon::prelude::*;

use crate::cells::{Cells, Run};
use crate::heading::{Heading, field_name, shortened};
use crate::numbers::{self, Kind, Mark};
use crate::{Column, Host, MOST_BYTES, Table, Values, too_large};

const TOTALS: [&str; 5] = ["total", "totals", "sum", "grand total", "subtotal"];

/// One column's cells, run by run.
struct Gathered {
    position: usize,
    runs: Vec<Cells>,
    /// Each kind of cell that it has as text, and how many.
    kinds: Vec<(Kind, usize)>,
}

struct Context<'a> {
    heading: &'a Heading,
    runs: &'a [Run],
    rows: usize,
    /// The decimal marks that the table's other numbers show, if any column needs to know.
    shown: Vec<Mark>,
    customary: Mark,
    host: Host<'a>,
}

pub fn assemble(
    heading: &Heading,
    mut runs: Vec<Run>,
    delimiter: u8,
    host: Host<'_>,
) -> Result<Table, String> {
    let mut by_column = heading.needs_text.iter().map(|_| Vec::new()).collect_vec();
    for run in &mut runs {
        by_column.iter_mut().zip(run.columns.drain(..)).for_each(|(all, cells)| all.push(cells));
    }
    let mut all: Vec<Gathered> = by_column.into_par_iter().enumerate().map(Gathered::new).collect();
    // A matrix keeps an empty column between others.
    let is_unused = |it: &Gathered| heading.written(it.position).is_empty() && it.is_blank();
    if heading.header.is_some() {
        all.retain(|it| !is_unused(it));
    }
    while all.pop_if(|it| is_unused(it)).is_some() {}
    all.drain(..all.iter().take_while(|it| is_unused(it)).count());
    if all.is_empty() {
        return Err("it is empty".into());
    }
    let marks = [Mark::Point, Mark::Comma].into_iter();
    let is_needed = marks.clone().any(|mark| all.iter().any(|it| it.has(Kind::Ambiguous(mark))));
    let shown = marks.filter(|&mark| is_needed && all.iter().any(|it| it.shows(mark)));
    let context = Context {
        heading,
        host,
        runs: &runs,
        rows: runs.iter().map(|run| run.rows).sum(),
        shown: shown.collect(),
        customary: if delimiter == b';' { Mark::Comma } else { Mark::Point },
    };
    let names = context.names(&all)?;
    context.require_no_stray_row(&all)?;
    context.require_no_footnote(&all)?;
    let total = all.iter().find_map(Gathered::label_of_totals);
    let column = |(gathered, name): (Gathered, String)| context.column(gathered, name);
    let columns: Vec<_> = all.into_par_iter().zip(names).map(column).collect();
    let columns: Vec<Column> = columns.into_iter().try_collect()?;
    if let Some(label) = total.filter(|_| columns.iter().any(ends_in_its_sum)) {
        let row = context.row_number(context.rows - 1);
        return Err(format!("row {row} (`{label}`) holds the totals of the rows above: remove it"));
    }
    Ok(Table { has_header: heading.header.is_some(), rows: context.rows, columns })
}

fn ends_in_its_sum(column: &Column) -> bool {
    let Values::Floats(all) = &column.values else { return false };
    let mut numbers = all.iter().rev();
    let last = numbers.next().copied().unwrap_or(f64::NAN);
    // A total may be shown with fewer digits.
    (numbers.filter(|it| !it.is_nan()).sum::<f64>() - last).abs() < 0.01 * last.abs()
}

impl Gathered {
    fn new((position, runs): (usize, Vec<Cells>)) -> Gathered {
        fn totals(counts: impl Iterator<Item = (Kind, usize)>) -> Vec<(Kind, usize)> {
            let mut kinds: Vec<(Kind, usize)> = Vec::new();
            for (kind, count) in counts {
                match kinds.iter_mut().find(|it| it.0 == kind) {
                    Some(known) => known.1 += count,
                    None => kinds.push((kind, count)),
                }
            }
            kinds
        }
        let count = |run: &Cells| totals(run.texts().map(|it| (Kind::of(it), 1)));
        let counts: Vec<_> = runs.par_iter().map(count).collect();
        Gathered { position, kinds: totals(counts.into_iter().flatten()), runs }
    }

    fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.runs.iter().flat_map(Cells::texts)
    }

    fn plain(&self) -> impl Iterator<Item = &f64> {
        self.runs.iter().flat_map(|run| match run {
            Cells::Numbers(numbers) => &numbers[..],
            _ => &[],
        })
    }

    fn count(&self, is_counted: impl Fn(Kind) -> bool) -> usize {
        self.kinds.iter().filter(|it| is_counted(it.0)).map(|it| it.1).sum()
    }

    fn has(&self, kind: Kind) -> bool {
        self.kinds.iter().any(|it| it.0 == kind)
    }

    fn is_blank(&self) -> bool {
        self.texts().all(<[u8]>::is_empty) && self.plain().all(|it| it.is_nan())
    }

    fn is_mostly_numbers(&self) -> bool {
        self.count(Kind::is_number) >= self.count(|it| matches!(it, Kind::Text | Kind::Boolean))
    }

    fn has_one_unit(&self) -> bool {
        let mut units = self.texts().filter(|it| !it.is_empty()).map(numbers::unit);
        units.next().flatten().is_some_and(|first| units.all(|unit| unit == Some(first)))
    }

    /// What its first or last cell is.
    fn kind_at_end(&self, is_last: bool) -> Kind {
        let kind = |run: &Cells| match run {
            Cells::Numbers(all) => {
                let number = if is_last { all.last() } else { all.first() };
                Some(if number?.is_nan() { Kind::Missing } else { Kind::Plain })
            }
            _ => (if is_last { run.texts().last() } else { run.texts().next() }).map(Kind::of),
        };
        let found = if is_last {
            self.runs.iter().rev().find_map(kind)
        } else {
            self.runs.iter().find_map(kind)
        };
        found.unwrap_or(Kind::Missing)
    }

    fn shows(&self, mark: Mark) -> bool {
        self.has(Kind::Marked(mark)) && self.is_mostly_numbers()
            || mark == Mark::Point && self.plain().any(|it| it.fract().abs() > 0.0)
    }

    fn label_of_totals(&self) -> Option<String> {
        let last =
            String::from_utf8_lossy(self.runs.iter().rev().find_map(|it| it.texts().last())?);
        let is_label = TOTALS.iter().any(|it| last.trim_end_matches(':').eq_ignore_ascii_case(it));
        is_label.then(|| last.into())
    }
}

impl Context<'_> {
    fn names(&self, all: &[Gathered]) -> Result<Vec<String>, String> {
        let name = |(at, it): (usize, &Gathered)| field_name(self.heading.written(it.position), at);
        let names = all.iter().enumerate().map(name).collect_vec();
        let Some(repeated) = names.iter().duplicates().next() else { return Ok(names) };
        let positions = names.iter().positions(|name| name == repeated).take(2);
        let both = positions.map(|at| self.heading.describe(all[at].position)).join(" and ");
        Err(format!(
            "in row {}, {both} are both named `{repeated}`: rename one",
            self.heading.rows_before
        ))
    }

    /// Units below the header, or a note below the data, would add an empty cell even to the columns that
    /// have nothing in that row.
    fn require_no_stray_row(&self, all: &[Gathered]) -> Result<(), String> {
        for is_last in [false, true] {
            let is_out_of_place =
                |it: &&Gathered| it.is_mostly_numbers() && it.kind_at_end(is_last) == Kind::Text;
            if let Some(column) = all.iter().find(is_out_of_place)
                && !all.iter().any(|it| it.kind_at_end(is_last).is_number())
            {
                let row = if is_last { self.rows - 1 } else { 0 };
                let place = self.describe(column, row, column.texts().nth(row).unwrap_or_default());
                return Err(format!(
                    "{place} isn't a number, nor is anything else in that row: remove the row"
                ));
            }
        }
        Ok(())
    }

    /// Below a first column of text, a note would pass for a row whose numbers are all missing.
    fn require_no_footnote(&self, all: &[Gathered]) -> Result<(), String> {
        let starts = self.runs.iter().scan(0, |next, run| Some(replace(next, *next + run.rows)));
        let mut lone =
            self.runs.iter().zip(starts).flat_map(|(run, start)| {
                run.lone_rows.iter().map(move |&row| start + row as usize)
            });
        let (Some(row), [first, others @ ..]) = (lone.next(), all) else { return Ok(()) };
        let is_footnote = row + 1 + lone.count() == self.rows
            && !first.is_mostly_numbers()
            && others.iter().any(|it| it.is_mostly_numbers() && !it.is_blank());
        match first.texts().nth(row).filter(|_| is_footnote) {
            Some(cell) => Err(format!(
                "{} is alone in its row: remove it if it's a note, or else write NA beside it",
                self.describe(first, row, cell)
            )),
            None => Ok(()),
        }
    }

    fn describe(&self, column: &Gathered, row: usize, cell: &[u8]) -> String {
        let (row, cell) = (self.row_number(row), shortened(&String::from_utf8_lossy(cell)));
        format!("row {row}, {}: `{cell}`", self.heading.describe(column.position))
    }

    fn column(&self, gathered: Gathered, name: String) -> Result<Column, String> {
        if !self.heading.needs_text[gathered.position] {
            let all = match gathered.runs.into_iter().next() {
                Some(Cells::Numbers(all)) => all,
                _ => Vec::new(),
            };
            return Ok(Column { name, values: Values::Floats(all), doubt: None });
        }
        if gathered.kinds.iter().map(|it| it.0).eq([Kind::Boolean]) {
            let values = Values::Booleans(gathered.texts().filter_map(numbers::boolean).collect());
            return Ok(Column { name, values, doubt: None });
        }
        match (self.mark(&gathered), gathered.is_mostly_numbers() || gathered.has_one_unit()) {
            (Ok(mark), _) => Ok(Column { name, values: parsed(&gathered, mark), doubt: None }),
            (Err(doubt), false) if self.heading.header.is_none() => Err(format!(
                "{doubt}; a table with text needs a header with a name, not a number, for each column"
            )),
            (Err(doubt), _) if self.heading.header.is_none() => Err(doubt),
            (Err(doubt), is_meant) => Ok(Column {
                name,
                values: self.padded(&gathered)?,
                doubt: is_meant.then_some(doubt),
            }),
        }
    }

    /// The decimal mark with which every cell is a number, or else the reason why there is none.
    fn mark(&self, column: &Gathered) -> Result<Mark, String> {
        let refuse = |kinds: &[Kind], cause: &str| {
            let found = column.texts().find_position(|cell| kinds.contains(&Kind::of(cell)));
            let (row, cell) = found.unwrap_or_default();
            Err(format!("{} {cause}", self.describe(column, row, cell)))
        };
        let [point, comma] = [Mark::Point, Mark::Comma].map(Kind::Marked);
        let is_doubtful = |mark: &Mark| *mark != self.customary || self.shown.len() > 1;
        let doubtful = [Mark::Point, Mark::Comma].into_iter().filter(is_doubtful);
        let doubtful = doubtful.map(Kind::Ambiguous).collect_vec();
        match (column.has(point), column.has(comma), &self.shown[..]) {
            _ if column.has(Kind::Text) || column.has(Kind::Boolean) => {
                refuse(&[Kind::Text, Kind::Boolean], "isn't a number")
            }
            (true, true, _) => refuse(&[comma], "has a decimal comma, but others have a point"),
            (true, false, _) => Ok(Mark::Point),
            (false, true, _) => Ok(Mark::Comma),
            (_, _, &[mark]) => Ok(mark),
            _ if doubtful.iter().any(|&kind| column.has(kind)) => refuse(
                &doubtful,
                "may have decimals or thousands: save it with commas between the cells, a decimal \
                 point, and no mark for thousands",
            ),
            _ => Ok(self.customary),
        }
    }

    fn padded(&self, column: &Gathered) -> Result<Values, String> {
        let widest = |run: &Cells| run.texts().map(|it| unguarded(it).len()).max();
        let width = column.runs.par_iter().filter_map(widest).max().unwrap_or(0);
        if width.saturating_mul(self.rows) as u64 > MOST_BYTES {
            let column = self.heading.describe(column.position);
            return Err(too_large(&format!("padded to its longest text, {column} takes")));
        }
        let mut bytes = vec![0; width * self.rows];
        self.host.announce_room(&bytes);
        let mut rest = &mut bytes[..];
        let rooms = self.runs.iter().map_while(|run| rest.split_off_mut(..run.rows * width));
        rooms.collect_vec().into_par_iter().zip(&column.runs).for_each(|(room, run)| {
            for (row, text) in room.chunks_mut(width.max(1)).zip(run.texts().map(unguarded)) {
                row[..text.len()].copy_from_slice(text);
            }
        });
        Ok(Values::Text { width, bytes })
    }

    /// In the file, of a row of data.
    fn row_number(&self, mut row: usize) -> usize {
        let mut before = self.heading.rows_before;
        for run in self.runs {
            if row < run.rows {
                return before + run.number_of(row);
            }
            (row, before) = (row - run.rows, before + run.length);
        }
        before
    }
}

fn parsed(column: &Gathered, mark: Mark) -> Values {
    let number = |cell| numbers::number(cell, mark).unwrap_or(f64::NAN);
    let runs: Vec<Vec<f64>> =
        column.runs.par_iter().map(|it| it.texts().map(number).collect()).collect();
    let is_large = runs.iter().flatten().any(|it| it.abs() >= numbers::EXACT);
    let integers =
        is_large.then(|| column.texts().map(numbers::integer).collect::<Option<Vec<_>>>());
    match integers.flatten() {
        Some(all) if all.iter().any(|&it| it as f64 as i128 != it.into()) => Values::Integers(all),
        _ => Values::Floats(runs.concat()),
    }
}

/// Without the apostrophe that keeps a spreadsheet from taking text for a formula.
fn unguarded(cell: &[u8]) -> &[u8] {
    match cell {
        [b'\'', b'=' | b'+' | b'-' | b'@', ..] => &cell[1..],
        _ => cell,
    }
}
