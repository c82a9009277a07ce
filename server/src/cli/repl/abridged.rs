//! A value that fits on a screen: whole if it's small, and otherwise the ends of each axis, and its type.

use analysis::Language;
use engine::{Contents, Part};
use itertools::Itertools;
use session::printing::{Printed, start_of};

/// A value with no more scalars than this is printed whole.
const MOST_SCALARS: usize = 200;
/// How many items are shown at each end of an array.
const ENDS: usize = 3;
/// In bytes: of a part that isn't taken further apart, and of all.
const LONGEST_PART: usize = 200;
const LONGEST: usize = 4000;

pub fn abridged(printed: Printed<'_>) -> String {
    if printed.data.size() <= MOST_SCALARS {
        return printed.to_string();
    }
    let mut text = String::new();
    write(printed.language, printed.data.part(), 1, &mut text);
    format!("{text}\n: {}", printed.ty())
}

fn write(language: Language, part: Part<'_>, indent: usize, out: &mut String) {
    let (brackets, items): (_, Vec<(String, Option<Part<'_>>)>) = match part.contents() {
        Contents::Array(length) => {
            let is_cut = length > 2 * ENDS + 1;
            let first = (0..if is_cut { ENDS } else { length }).map(Some);
            let last = is_cut.then(|| [None].into_iter().chain((length - ENDS..length).map(Some)));
            let all = first.chain(last.into_iter().flatten());
            (['[', ']'], all.map(|at| (String::new(), at.map(|at| part.item(at)))).collect())
        }
        Contents::Tuple(fields) => {
            (['(', ')'], fields.into_iter().map(|field| (String::new(), Some(field))).collect())
        }
        Contents::Record(fields) => {
            let fields =
                fields.into_iter().map(|(name, field)| (format!("{name} = "), Some(field)));
            (['{', '}'], fields.collect_vec())
        }
        _ => return out.push_str(&start_of(language, part, LONGEST_PART)),
    };
    let is_flat =
        items.iter().flat_map(|it| it.1).all(|it| matches!(it.contents(), Contents::Scalar(_)));
    let separator = if is_flat { ", ".into() } else { format!(",\n{:indent$}", "") };
    out.push(brackets[0]);
    for (at, (label, item)) in items.into_iter().enumerate() {
        out.extend([if at == 0 { "" } else { &separator }, &label]);
        let is_full = out.len() > LONGEST;
        match item.filter(|_| !is_full) {
            Some(item) => write(language, item, indent + label.len() + 1, out),
            None => out.push('…'),
        }
        if is_full {
            break;
        }
    }
    out.push(brackets[1]);
}
