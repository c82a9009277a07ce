//! The inspector's questions about a value that a worker has kept.

mod grid;
mod image;
mod plots;
mod save;
mod tally;

use analysis::{Db, Language};
use engine::{Contents, Data, Layout, Outcome, Part};
use grid::Grid;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::invocation::failed;
use crate::printing::{Printed, summary};
use crate::protocol::{
    Answer, Cells, Child, Description, Envelope, Histogram, HistogramRequest, ImageRequest, Pixels,
    Plain, PlotRequest, Refusal, Reply, SaveRequest, Segment, ValueKind, View, WindowRequest,
    commands,
};

/// How many elements one window may hold.
const MOST_CELLS: u64 = 10_000;
/// In bytes.
const LONGEST_CELL: usize = 200;

commands! {
    /// A command on a kept value, with its request. Its trait is the title of its progress.
    enum Command(&Grid<'_>): &'static str {
        Describe "skald.describe" (Plain) -> Description = describe, "Inspect";
        Window "skald.window" (WindowRequest) -> Cells = window, "Inspect";
        Plot "skald.plot" (PlotRequest) -> Envelope = plots::line, "Plot";
        Histogram "skald.histogram" (HistogramRequest) -> Histogram = plots::histogram, "Plot";
        Image "skald.image" (ImageRequest) -> Pixels = image::run, "Draw";
        Save "skald.save" (SaveRequest) -> Plain = save::run, "Save";
    }
}

#[derive(Serialize, Deserialize)]
pub struct Inspection {
    pub command: Command,
    pub view: View,
    /// In place of the command: the value is to be kept under a name.
    pub keeping: Option<super::Keeping>,
}

/// The part of a value that a question's `path` leads to.
pub enum Viewed<'a> {
    Data(Data),
    Lazy(&'a dyn engine::LazyValue),
}

/// The result that a handle belongs to, and which of its values it is.
pub fn parse_handle(handle: &str) -> Option<(u64, usize)> {
    let (result, position) = handle.split_once('/')?;
    Some((result.parse().ok()?, position.parse().ok()?))
}

/// `values` are those of the result that the question's handle belongs to.
pub fn answer(
    db: &dyn Db,
    language: Language,
    question: &Inspection,
    values: &[Outcome],
) -> Answer {
    run(db, language, question, values).unwrap_or_else(|refusal| failed(db, refusal, |_| None))
}

fn run(
    db: &dyn Db,
    language: Language,
    Inspection { command, view, .. }: &Inspection,
    values: &[Outcome],
) -> Result<Answer, Refusal> {
    let View { handle, path, .. } = view;
    let value = parse_handle(handle).and_then(|(_, position)| values.get(position));
    let no_part = || Refusal::from("the value has no such part");
    let viewed = match value.ok_or("the value is no longer there: evaluate it again")? {
        Outcome::Lazy(_) if !path.is_empty() => return Err(no_part()),
        Outcome::Lazy(lazy) => Viewed::Lazy(&**lazy),
        Outcome::Data(data) => {
            let child = |data: Data, &step: &usize| Some(children(&data).into_iter().nth(step)?.1);
            Viewed::Data(path.iter().try_fold(data.clone(), child).ok_or_else(no_part)?)
        }
    };
    command.run(&Grid::new(db, language, &viewed, view)?)
}

/// Fields, or a payload. Those of an array's elements come as arrays.
fn children(data: &Data) -> Vec<(String, Data)> {
    let (element, rank) = data.layout.element();
    let numbered = |layouts: &[Layout]| -> Vec<(String, Layout)> {
        layouts.iter().enumerate().map(|(at, layout)| (at.to_string(), layout.clone())).collect()
    };
    let (skipped, fields) = match (element, data.part().contents()) {
        (Layout::Sum(constructors), Contents::Sum(chosen, _)) => {
            let at = constructors.iter().position(|(name, _)| name == chosen).unwrap_or_default();
            let earlier = constructors[..at].iter().flat_map(|(_, payload)| payload);
            (1 + earlier.map(Layout::leaf_count).sum::<usize>(), numbered(&constructors[at].1))
        }
        _ => (0, element.named_fields().into_iter().map(|(name, it)| (name, it.clone())).collect()),
    };
    let mut leaves = data.leaves.iter().skip(skipped).cloned();
    let child = |(name, layout): (String, Layout)| {
        let leaves = leaves.by_ref().take(layout.leaf_count()).collect();
        (name, Data { layout: layout.array(rank), leaves })
    };
    fields.into_iter().map(child).collect()
}

fn describe(grid: &Grid<'_>, _: &Plain) -> Reply<Description> {
    let (kind, (ty, text), parts) = match grid.viewed {
        Viewed::Data(data) => (kind(&data.layout), outline(grid.language, data), children(data)),
        Viewed::Lazy(lazy) => {
            let kind = if grid.axes.is_empty() { ValueKind::Scalar } else { ValueKind::Array };
            (kind, (lazy.ty(), summary(&lazy.text(grid.db, LONGEST_CELL)?)), Vec::new())
        }
    };
    let child = |(name, data): (String, Data)| {
        let (ty, summary) = outline(grid.language, &data);
        Child { name, ty, summary }
    };
    let segments = grid.axes.iter().map(|axis| {
        axis.segments
            .iter()
            .map(|it| Segment { base: it.base.clone(), length: it.length })
            .collect()
    });
    let numeric = grid.is_numeric();
    // Reading all of a lazy value may never end, so it's read only when a box is asked for.
    let is_wanted = matches!(grid.viewed, Viewed::Data(_)) || grid.is_bounded;
    let statistics =
        (numeric && is_wanted && kind == ValueKind::Array).then(|| plots::statistics(grid));
    let shape = Some(grid.axes.iter().map(|axis| axis.extent.clone().into()).collect());
    Ok(Answer { ty: Some(ty), summary: text, shape, ..Answer::default() }.with(Description {
        kind,
        numeric,
        element: match grid.viewed {
            Viewed::Data(data) => data.part().as_value().map(|it| it.ty().prim().to_string()),
            Viewed::Lazy(_) => None,
        },
        segments: segments.collect(),
        children: parts.into_iter().map(child).collect(),
        statistics: statistics.transpose()?,
    }))
}

/// The type and the start of the value.
fn outline(language: Language, data: &Data) -> (String, String) {
    let printed = Printed { language, data };
    (printed.ty(), printed.summary())
}

fn kind(layout: &Layout) -> ValueKind {
    match layout {
        Layout::Scalar(_) => ValueKind::Scalar,
        Layout::Array(_) => ValueKind::Array,
        Layout::Tuple(_) => ValueKind::Tuple,
        Layout::Record(_) => ValueKind::Record,
        Layout::Sum(_) => ValueKind::Sum,
        Layout::Function { .. } => ValueKind::Function,
    }
}

fn window(grid: &Grid<'_>, &WindowRequest { wait }: &WindowRequest) -> Reply<Cells> {
    let grid = &if wait == Some(true) { grid.waiting() } else { grid.clone() };
    if grid.count.iter().any(|&count| count > MOST_CELLS) || grid.size() > MOST_CELLS {
        return Err(format!("a window holds at most {MOST_CELLS} elements").into());
    }
    let labels = (0..grid.axes.len())
        .map(|axis| (0..grid.count[axis]).map(|at| grid.label(axis, at)).collect_vec());
    let cells = grid.indices().map(|index| cell(grid, &index)).collect_vec();
    Ok(Answer::default().with(Cells {
        count: grid.count.clone(),
        labels: labels.collect(),
        slow: cells.iter().positions(Option::is_none).collect(),
        cells: cells.into_iter().map(|cell| cell.unwrap_or_else(|| "?".into())).collect(),
    }))
}

/// An element that fails shows its message, and one that takes too long nothing. Either leaves its
/// neighbours to be seen.
fn cell(grid: &Grid<'_>, index: &[u64]) -> Option<String> {
    match grid.viewed {
        Viewed::Data(data) => {
            let absolute = grid.absolute(index).into_iter().map(|at| at as usize);
            let element = absolute.fold(data.part(), Part::item);
            Some(crate::printing::start_of(grid.language, element, LONGEST_CELL))
        }
        Viewed::Lazy(lazy) => match grid.element(*lazy, index) {
            Ok(element) => element.map(|it| it.text),
            Err(error) => {
                Some(error.diagnostics().map_or_else(crate::report::internal, |faults| {
                    format!("✗ {}", faults[0].message)
                }))
            }
        },
    }
}
