//! Values and their types as Apple's own REPL writes them.

use std::fmt::{self, Write};

use compiler::ir::{Prim, Scalar};
use itertools::Itertools;

use crate::request::{Contents, Layout, Notation, Part};

/// A list that would pass this column gets one element a line.
const WIDTH: usize = 80;

pub struct AppleNotation;

impl Notation for AppleNotation {
    fn type_text(&self, part: Part<'_>) -> String {
        let element = first_element(part);
        let text = match element.layout {
            Layout::Scalar(Prim::Bool) => "bool".into(),
            Layout::Scalar(prim) => if prim.is_float() { "float" } else { "int" }.into(),
            Layout::Function { ty, .. } => ty.clone(),
            _ => format!(
                "({})",
                element.fields().into_iter().map(|field| self.type_text(field)).join(" * ")
            ),
        };
        match part.shape() {
            [] => text,
            [length] => format!("Vec {length} {text}"),
            shape => format!("Arr ({}) {text}", shape.iter().join(" × ")),
        }
    }

    fn write_value(&self, part: Part<'_>, out: &mut dyn Write) -> fmt::Result {
        Printer { out, column: 0, wraps: true }.value(part, ", ")
    }
}

struct Printer<'o> {
    out: &'o mut dyn Write,
    column: usize,
    /// Off while a list is being measured.
    wraps: bool,
}

impl Write for Printer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.column += text.chars().count();
        if !self.wraps && self.column > WIDTH { Err(fmt::Error) } else { self.out.write_str(text) }
    }
}

impl Printer<'_> {
    /// `separator` goes between the fields of a tuple.
    fn value(&mut self, part: Part<'_>, separator: &str) -> fmt::Result {
        match part.contents() {
            Contents::Scalar(scalar) => self.write_str(&scalar_text(scalar)),
            Contents::Function { text, .. } => self.write_str(text),
            Contents::Array(length) => self.array(part, length),
            _ => {
                for (position, field) in part.fields().into_iter().enumerate() {
                    self.write_str(if position == 0 { "(" } else { separator })?;
                    self.value(field, separator)?;
                }
                self.write_str(")")
            }
        }
    }

    fn array(&mut self, part: Part<'_>, length: usize) -> fmt::Result {
        match part.shape() {
            [_] => write!(self, "Vec {length} ")?,
            shape => write!(self, "Arr ({}) ", shape.iter().join("×"))?,
        }
        match part.shape().len() {
            2 if length > 0 => self.lines(length, |this, row| this.elements(part.item(row))),
            _ => self.elements(part),
        }
    }

    /// All of an array's elements as one list, row after row.
    fn elements(&mut self, array: Part<'_>) -> fmt::Result {
        let count = compiler::ir::element_count(array.shape());
        let element =
            |this: &mut Printer<'_>, position| this.value(element_at(array, position, count), "*");
        let on_one_line = |this: &mut Printer<'_>| {
            this.write_str("[")?;
            for position in 0..count {
                this.write_str(if position == 0 { "" } else { ", " })?;
                element(this, position)?;
            }
            this.write_str("]")
        };
        let mut trial = Printer { out: &mut String::new(), column: self.column, wraps: false };
        if count == 0 || !self.wraps || on_one_line(&mut trial).is_ok() {
            on_one_line(self)
        } else {
            self.lines(count, element)
        }
    }

    /// A list with one item a line, and each comma under the opening bracket.
    fn lines(
        &mut self,
        count: usize,
        item: impl Fn(&mut Printer<'_>, usize) -> fmt::Result,
    ) -> fmt::Result {
        let indent = self.column;
        for position in 0..count {
            if position > 0 {
                write!(self.out, "\n{:indent$}", "")?;
                self.column = indent;
            }
            self.write_str(if position == 0 { "[ " } else { ", " })?;
            item(self, position)?;
        }
        self.write_str(" ]")
    }
}

fn first_element(part: Part<'_>) -> Part<'_> {
    part.shape().iter().fold(part, |part, _| part.item(0))
}

fn element_at(array: Part<'_>, position: usize, mut stride: usize) -> Part<'_> {
    array.shape().iter().fold(array, |part, extent| {
        stride /= extent;
        part.item(position / stride % extent)
    })
}

fn scalar_text(scalar: Scalar) -> String {
    match scalar.prim() {
        Prim::Bool => if scalar.to_bool() { "#t" } else { "#f" }.into(),
        prim if prim.is_float() => float_text(scalar.to_f64()),
        _ => scalar.to_string(),
    }
}

fn float_text(value: f64) -> String {
    if value.is_infinite() {
        return if value > 0.0 { "Infinity" } else { "-Infinity" }.into();
    }
    if value == 0.0 || value.is_nan() || (0.1..1e7).contains(&value.abs()) {
        return format!("{value:?}");
    }
    let text = format!("{value:e}");
    if text.contains('.') { text } else { text.replace('e', ".0e") }
}
