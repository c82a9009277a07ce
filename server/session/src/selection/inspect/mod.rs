//! The inspector's questions about a value that a worker has kept.

mod grid;
mod plots;
mod save;

use analysis::{Db, Language};
use engine::{Contents, Data, Layout, Outcome, Part};
use grid::Grid;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Context, Refusal, Reply};
use crate::formats::json::Json;
use crate::printing::{Printed, summary, value_summary};

/// How many elements one window may hold.
const MOST_CELLS: u64 = 10_000;
/// In bytes.
const LONGEST_CELL: usize = 200;

type Run = fn(&Context<'_>, &Viewed<'_>) -> Reply;

pub const COMMANDS: [(&str, Run); 6] = [
    ("skald.describe", describe),
    ("skald.window", window),
    ("skald.plot", plots::line),
    ("skald.histogram", plots::histogram),
    ("skald.image", plots::image),
    ("skald.save", save::run),
];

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
pub(super) fn run(cx: &Context<'_>, values: &[Outcome]) -> Reply {
    #[derive(Deserialize)]
    struct Options {
        handle: String,
        #[serde(default)]
        path: Vec<usize>,
    }
    let Options { handle, path } = cx.options()?;
    let value = parse_handle(&handle).and_then(|(_, position)| values.get(position));
    let no_part = || Refusal::from("the value has no such part");
    let viewed = match value.ok_or("the value is no longer there: evaluate it again")? {
        Outcome::Lazy(_) if !path.is_empty() => return Err(no_part()),
        Outcome::Lazy(lazy) => Viewed::Lazy(&**lazy),
        Outcome::Data(data) => {
            let child = |data: Data, &step: &usize| Some(children(&data).into_iter().nth(step)?.1);
            Viewed::Data(path.iter().try_fold(data.clone(), child).ok_or_else(no_part)?)
        }
    };
    let command = COMMANDS.iter().find(|(name, _)| *name == cx.question.command);
    command.ok_or("there is no such command")?.1(cx, &viewed)
}

/// Fields, or a payload. Those of an array's elements come as arrays.
fn children(data: &Data) -> Vec<(String, Data)> {
    let (element, rank) = data.layout.element();
    let numbered = |layouts: &[Layout]| -> Vec<(String, Layout)> {
        layouts.iter().enumerate().map(|(at, layout)| (at.to_string(), layout.clone())).collect()
    };
    let (skipped, fields) = match (element, data.part().contents()) {
        (Layout::Tuple(fields), _) => (0, numbered(fields)),
        (Layout::Record(fields), _) => {
            (0, fields.iter().map(|(name, layout)| (name.to_string(), layout.clone())).collect())
        }
        (Layout::Sum(constructors), Contents::Sum(chosen, _)) => {
            let at = constructors.iter().position(|(name, _)| name == chosen).unwrap_or_default();
            let earlier = constructors[..at].iter().flat_map(|(_, payload)| payload);
            (1 + earlier.map(Layout::leaf_count).sum::<usize>(), numbered(&constructors[at].1))
        }
        _ => (0, Vec::new()),
    };
    let mut leaves = data.leaves.iter().skip(skipped).cloned();
    let child = |(name, layout): (String, Layout)| {
        let leaves = leaves.by_ref().take(layout.leaf_count()).collect();
        (name, Data { layout: layout.array(rank), leaves })
    };
    fields.into_iter().map(child).collect()
}

fn describe(cx: &Context<'_>, viewed: &Viewed<'_>) -> Reply {
    let (grid, language) = (Grid::new(cx, viewed)?, cx.language());
    let (kind, (ty, text), parts) = match viewed {
        Viewed::Data(data) => (kind(&data.layout), outline(language, data), children(data)),
        Viewed::Lazy(lazy) => {
            let kind = if grid.axes.is_empty() { "scalar" } else { "array" };
            (kind, (lazy.ty(), summary(&lazy.text(cx.db, LONGEST_CELL)?)), Vec::new())
        }
    };
    let child = |(name, data): &(String, Data)| {
        let (ty, summary) = outline(language, data);
        json!({ "name": name, "type": ty, "summary": summary })
    };
    let segments = grid.axes.iter().map(|axis| {
        axis.segments.iter().map(|it| json!({ "base": it.base, "length": it.length })).collect()
    });
    let numeric = grid.is_numeric();
    // Reading all of a lazy value may never end, so it's read only when a box is asked for.
    let is_wanted = matches!(viewed, Viewed::Data(_)) || !cx.question.fields["count"].is_null();
    let statistics = (numeric && is_wanted && kind == "array").then(|| plots::statistics(&grid));
    Ok(Answer { ty: Some(ty), summary: text, ..Answer::default() }
        .with("kind", kind)
        .with("shape", grid.axes.iter().map(|axis| Json(axis.extent.clone())).collect_vec())
        .with("numeric", numeric)
        .with("segments", segments.collect::<Vec<Value>>())
        .with("children", parts.iter().map(child).collect_vec())
        .with("statistics", statistics.transpose()?))
}

/// The type and the start of the value.
fn outline(language: Language, data: &Data) -> (String, String) {
    let printed = Printed { language, data };
    (printed.ty(), value_summary(&printed.start(LONGEST_CELL)))
}

fn kind(layout: &Layout) -> &'static str {
    match layout {
        Layout::Scalar(_) => "scalar",
        Layout::Array(_) => "array",
        Layout::Tuple(_) => "tuple",
        Layout::Record(_) => "record",
        Layout::Sum(_) => "sum",
        Layout::Function { .. } => "function",
    }
}

fn window(cx: &Context<'_>, viewed: &Viewed<'_>) -> Reply {
    let grid = Grid::new(cx, viewed)?;
    if grid.count.iter().any(|&count| count > MOST_CELLS) || grid.size() > MOST_CELLS {
        return Err(format!("a window holds at most {MOST_CELLS} elements").into());
    }
    let labels = (0..grid.axes.len())
        .map(|axis| (0..grid.count[axis]).map(|at| grid.label(axis, at)).collect_vec());
    let cells = grid.indices().map(|index| cell(cx.db, cx.language(), &grid, &index));
    Ok(Answer::default()
        .with("count", &grid.count)
        .with("labels", labels.collect_vec())
        .with("cells", cells.collect_vec()))
}

/// An element that fails shows its message, and leaves its neighbours to be seen.
fn cell(db: &dyn Db, language: Language, grid: &Grid<'_>, index: &[u64]) -> String {
    match grid.viewed {
        Viewed::Data(data) => {
            crate::printing::start_of(language, element(data, grid, index), LONGEST_CELL)
        }
        Viewed::Lazy(lazy) => match lazy.element(db, &grid.positions(index)) {
            Ok(element) => element.text,
            Err(error) => error
                .diagnostics()
                .map_or_else(crate::report::internal, |faults| format!("✗ {}", faults[0].message)),
        },
    }
}

/// `index` counts from the corner of the grid's box.
fn element<'d>(data: &'d Data, grid: &Grid<'_>, index: &[u64]) -> Part<'d> {
    let absolute = grid.start.iter().zip(index).map(|(start, at)| (start + at) as usize);
    absolute.fold(data.part(), Part::item)
}
