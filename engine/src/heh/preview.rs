//! Values as they are shown: all of a finite one, and the leading corner of any other.

use std::fmt;

use analysis::heh::Ordinal;
use analysis::heh::partition::listed;
use analysis::{Db, line_index, with_stack};
use compiler::ir::Prim;
use itertools::Itertools;

use super::access::Fault;
use super::outcome::{PREVIEW_STEPS, Run};
use super::value::{Ordinals, Value};
use crate::request::{Contents, Count, Layout, Notation, Part, Patience, Previewed};

/// How many positions of each axis are shown, by the rank.
const SHOWN: [u64; 4] = [10, 5, 3, 2];

/// For the results that are plain data.
pub struct HehNotation;

pub(super) struct Preview {
    pub shape: Ordinals,
    /// How many positions of each axis are shown.
    pub corner: Vec<usize>,
    elements: Elements,
}

enum Elements {
    /// Of this value, which is complete.
    All(Value),
    /// In row-major order, with gaps for those that fail or take long; and why the first gap is one.
    First(Vec<Option<Value>>, Option<String>),
}

impl Preview {
    pub fn whole(shape: Ordinals, complete: &Value) -> Preview {
        let corner = shape.iter().map(|extent| extent.finite().unwrap_or(0) as usize).collect();
        Preview { shape, corner, elements: Elements::All(complete.clone()) }
    }

    /// Nobody has asked for these elements in particular, so one that fails or never ends is no error.
    pub fn start(run: &mut Run, db: &dyn Db, shape: Ordinals, array: &Value) -> Preview {
        let most = SHOWN[shape.len().clamp(1, SHOWN.len()) - 1];
        let count = |(axis, extent): (usize, &Ordinal)| {
            let most = if shape.len() - axis > SHOWN.len() { 1 } else { most };
            extent.finite().map_or(most, |extent| extent.min(most)) as usize
        };
        let corner = shape.iter().enumerate().map(count).collect_vec();
        let indices =
            corner.iter().map(|&count| (0..count).map(Ordinal::from)).multi_cartesian_product();
        let (mut reason, patience) = (None, Patience::of_steps(PREVIEW_STEPS));
        let element = |index: Vec<Ordinal>| match run.within(&patience, || array.element(&index)) {
            Ok(element) => Some(element),
            Err(failed) => {
                let is_slow = matches!(failed.fault, Fault::OutOfSteps);
                let fault = run.diagnostic(db, failed);
                let line =
                    line_index(db, fault.span.file).line_col(fault.span.range.start()).line + 1;
                let verdict =
                    if is_slow { "is not shown".into() } else { format!("fails on line {line}") };
                reason.get_or_insert_with(|| {
                    format!("the element at {} {verdict}: {}", listed(&index), fault.message)
                });
                None
            }
        };
        let first = indices.map(element).collect();
        Preview { shape, corner, elements: Elements::First(first, reason) }
    }

    /// The kinds are those of the elements that are shown.
    pub fn ty(&self) -> String {
        let count =
            self.corner.iter().fold(1, |count: usize, &extent| count.saturating_mul(extent));
        let kind = |element: Value| match element {
            Value::Ordinal(_) => 0,
            Value::Boolean(_) => 1,
            _ => 2,
        };
        let kinds =
            (0..count).filter_map(|position| self.get(position)).map(kind).unique().sorted();
        let kinds = match &kinds.map(|kind| ["ord", "bool", "fn"][kind]).collect_vec()[..] {
            [] => "?".into(),
            [only] => (*only).into(),
            several => format!("({})", several.join(" | ")),
        };
        if self.shape.is_empty() { kinds } else { listed(&self.shape) + &kinds }
    }

    pub fn text(&self, most_bytes: usize) -> String {
        let mut text = match self.elements {
            Elements::All(_) => String::new(),
            Elements::First(..) => format!("shape {}: ", listed(&self.shape)),
        };
        self.write(0, 0, &mut text, most_bytes);
        match &self.elements {
            Elements::First(_, Some(reason)) => format!("{text}\n{reason}"),
            _ => text,
        }
    }

    /// The item at a row-major position among the axes before `axis`.
    fn write(&self, axis: usize, position: usize, text: &mut String, most_bytes: usize) {
        let Some(&count) = self.corner.get(axis) else {
            return text.push_str(&self.get(position).map_or("?".into(), |it| scalar_text(&it)));
        };
        text.push('[');
        for index in 0..count {
            if text.len() > most_bytes {
                return;
            }
            text.push_str(if index > 0 { ", " } else { "" });
            with_stack(|| self.write(axis + 1, position * count + index, text, most_bytes));
        }
        text.push_str(if self.shape[axis] > count.into() { ", …]" } else { "]" });
    }

    pub fn is_whole(&self) -> bool {
        matches!(self.elements, Elements::All(_))
    }

    pub fn element(&self, position: usize) -> Option<Previewed> {
        Some(match self.get(position)? {
            Value::Ordinal(ordinal) => Previewed::Ordinal(count(&ordinal)),
            Value::Boolean(truth) => Previewed::Boolean(truth),
            _ => Previewed::Function,
        })
    }

    fn get(&self, position: usize) -> Option<Value> {
        match &self.elements {
            Elements::All(value) => value.nth(position as u64).ok(),
            Elements::First(first, _) => first[position].clone(),
        }
    }
}

pub(super) fn scalar_text(scalar: &Value) -> String {
    if scalar.is_function() { "<function>".into() } else { scalar.described() }
}

pub(super) fn count(ordinal: &Ordinal) -> Count {
    ordinal.finite().map_or_else(|| Count::Infinite(ordinal.to_string()), Count::Finite)
}

impl Notation for HehNotation {
    fn type_text(&self, part: Part<'_>) -> String {
        let kind = match part.layout.element().0 {
            Layout::Scalar(Prim::Bool) => "bool".into(),
            Layout::Function { ty, .. } => ty.clone(),
            Layout::Scalar(_) => "ord".into(),
            _ => {
                format!("({})", part.fields().into_iter().map(|it| self.type_text(it)).format(", "))
            }
        };
        if part.shape().is_empty() { kind } else { listed(part.shape()) + &kind }
    }

    /// Heh has no tuples, but the values of a probe are kept as one.
    fn write_value(&self, part: Part<'_>, out: &mut dyn fmt::Write) -> fmt::Result {
        let mut list = |[open, close]: [char; 2], items: &mut dyn Iterator<Item = Part<'_>>| {
            out.write_char(open)?;
            for (index, item) in items.enumerate() {
                out.write_str(if index > 0 { ", " } else { "" })?;
                self.write_value(item, out)?;
            }
            out.write_char(close)
        };
        match part.contents() {
            Contents::Scalar(scalar) => write!(out, "{scalar}"),
            Contents::Function { text, .. } => out.write_str(text),
            Contents::Array(length) => {
                list(['[', ']'], &mut (0..length).map(|index| part.item(index)))
            }
            _ => list(['(', ')'], &mut part.fields().into_iter()),
        }
    }
}
