//! Futhark's way of writing values and types.

use std::fmt::{self, Write};

use compiler::ir::{Prim, Scalar};
use itertools::Itertools;

use crate::request::{Contents, Layout, Notation, Part};

#[derive(Clone, Copy, PartialEq)]
pub enum FutharkNotation {
    /// For people, who see the type elsewhere.
    Plain,
    /// Each number names its type, as in the textual value format.
    Suffixed,
}

impl Notation for FutharkNotation {
    fn type_text(&self, part: Part<'_>) -> String {
        let mut fields = part.fields().into_iter().map(|field| self.type_text(field));
        match part.layout {
            Layout::Scalar(prim) => prim.to_string(),
            Layout::Array(element) => {
                let length = part.shape().first().unwrap_or(&0);
                format!("[{length}]{}", bracketed(element, self.type_text(part.item(0))))
            }
            Layout::Tuple(_) => format!("({})", fields.join(", ")),
            Layout::Record(names) => {
                format!(
                    "{{{}}}",
                    names
                        .iter()
                        .zip(fields)
                        .map(|((name, _), ty)| format!("{name}: {ty}"))
                        .join(", ")
                )
            }
            Layout::Sum(constructors) => {
                let constructor = |(name, payload): &(_, Vec<Layout>)| {
                    let types =
                        payload.iter().zip(&mut fields).map(|(layout, ty)| bracketed(layout, ty));
                    [format!("#{name}")].into_iter().chain(types).join(" ")
                };
                constructors.iter().map(constructor).join(" | ")
            }
            Layout::Function { ty, .. } => ty.clone(),
        }
    }

    fn write_value(&self, part: Part<'_>, out: &mut dyn Write) -> fmt::Result {
        match part.contents() {
            Contents::Scalar(scalar) => self.write_scalar(scalar, out),
            Contents::Array(_) if part.shape().contains(&0) => {
                write!(out, "empty({})", self.type_text(part))
            }
            Contents::Array(length) => {
                self.write_list("[]", (0..length).map(|index| (None, part.item(index))), out)
            }
            Contents::Tuple(fields) => {
                self.write_list("()", fields.into_iter().map(|field| (None, field)), out)
            }
            Contents::Record(fields) => self.write_list(
                "{}",
                fields.into_iter().map(|(name, field)| (Some(name), field)),
                out,
            ),
            Contents::Sum(name, payload) => {
                write!(out, "#{name}")?;
                payload.into_iter().try_for_each(|part| {
                    out.write_char(' ')?;
                    match part.contents() {
                        Contents::Sum(_, inner) if !inner.is_empty() => {}
                        Contents::Scalar(scalar) if scalar.to_f64() < 0.0 => {}
                        _ => return self.write_value(part, out),
                    }
                    self.write_list("()", [(None, part)].into_iter(), out)
                })
            }
            Contents::Function { text, .. } => out.write_str(text),
        }
    }
}

impl FutharkNotation {
    fn write_scalar(self, scalar: Scalar, out: &mut dyn Write) -> fmt::Result {
        let prim = scalar.prim();
        match scalar.to_f64() {
            number if number.is_nan() => write!(out, "{prim}.nan"),
            f64::INFINITY => write!(out, "{prim}.inf"),
            f64::NEG_INFINITY => write!(out, "-{prim}.inf"),
            _ if self == Self::Plain || prim == Prim::Bool => write!(out, "{scalar}"),
            _ => write!(out, "{scalar}{prim}"),
        }
    }

    fn write_list<'a>(
        &self,
        brackets: &str,
        items: impl Iterator<Item = (Option<&'a str>, Part<'a>)>,
        out: &mut dyn Write,
    ) -> fmt::Result {
        out.write_str(&brackets[..1])?;
        for (position, (name, item)) in items.enumerate() {
            out.write_str(if position > 0 { ", " } else { "" })?;
            name.map_or(Ok(()), |name| write!(out, "{name} = "))?;
            self.write_value(item, out)?;
        }
        out.write_str(&brackets[1..])
    }
}

fn bracketed(layout: &Layout, ty: String) -> String {
    if matches!(layout, Layout::Sum(_) | Layout::Function { .. }) { format!("({ty})") } else { ty }
}
