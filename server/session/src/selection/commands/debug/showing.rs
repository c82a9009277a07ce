//! A variable as a debugger lists it, and the parts that it expands into.

use analysis::Language;
use engine::{Contents, Listed, Part};
use itertools::Itertools;

use super::message;
use crate::printing;
use crate::protocol::Shown;

/// In bytes, of a value in a list of variables.
pub const LONGEST_SHOWN: usize = 120;

pub fn listed(language: Language, (name, value): (String, Listed)) -> Shown {
    match value {
        Ok(Ok(data)) => shown(language, name, data.part(), LONGEST_SHOWN),
        Ok(Err(shape)) => {
            let text = shape.iter().map(|extent| format!("[{extent}]")).join("") + " …";
            Shown { name, text, ty: None, parts: shape[0], is_array: true }
        }
        Err(error) => Shown { name, text: format!("<{}>", message(&error)), ..Shown::default() },
    }
}

pub fn shown(language: Language, name: String, part: Part<'_>, length: usize) -> Shown {
    let ty = engine::notation(language).type_text(part);
    let text = printing::start_of(language, part, length);
    let (parts, is_array) = match part.contents() {
        Contents::Array(length) => (length, true),
        _ => ((0..).map_while(|at| self::part(part, at)).count(), false),
    };
    let text = if is_array { format!("{ty}  {text}") } else { text };
    Shown { name, text, ty: Some(ty), parts, is_array }
}

pub fn part(whole: Part<'_>, at: usize) -> Option<(String, Part<'_>)> {
    match whole.contents() {
        Contents::Array(length) => (at < length).then(|| (format!("[{at}]"), whole.item(at))),
        Contents::Tuple(parts) | Contents::Sum(_, parts) => Some((at.to_string(), *parts.get(at)?)),
        Contents::Record(fields) => fields.get(at).map(|&(name, part)| (name.into(), part)),
        Contents::Scalar(_) | Contents::Function { .. } => None,
    }
}
