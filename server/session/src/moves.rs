//! The edits that keep the paths of data in `>>>` comments and test blocks true when files move.

use std::ops::Range;
use std::path::{MAIN_SEPARATOR, Path};

use analysis::navigate::{Move, new_route};
use analysis::{Db, Edit, File, Language, TextRange, TextSize};
use syntax::data::{Mention, spelling};

use crate::futhark::test::data_paths;
use crate::selection::comments;

/// To the file as it is before the moves.
pub fn edits(db: &dyn Db, file: File, moves: &[Move]) -> Vec<Edit> {
    let (text, language, own) = (file.text(db), file.language(db), file.path(db));
    if !text.contains(['@', '$']) {
        return Vec::new();
    }
    let rerouted = |written: &str| {
        let target = own.parent().map(|folder| folder.join(written)).filter(|it| it.exists())?;
        let route = new_route(own, &target, Path::new(written).has_root(), moves)?;
        Some(route.to_str()?.replace(MAIN_SEPARATOR, "/"))
    };
    let edit = |Range { start, end }: Range<usize>, text| Edit {
        range: TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32)),
        text,
    };
    let mut edits = Vec::new();
    for comment in comments::all(text, analysis::support(language).comment_marker()) {
        let code = &text[comment.expression];
        edits.extend(code.match_indices('@').filter_map(|(at, _)| {
            let Mention { path, field, length } = Mention::starting(&code[at..])?;
            let start = usize::from(comment.expression.start()) + at;
            let end = start + length - field.map_or(0, |name| name.len() + 1);
            Some(edit(start + 1..end, spelling(&rerouted(path)?)))
        }));
    }
    if language == Language::Futhark {
        edits.extend(data_paths(text).into_iter().filter_map(|range| {
            // A test block has no way to write a path with a space in it.
            let path =
                rerouted(&text[range.clone()]).filter(|it| !it.contains(char::is_whitespace));
            Some(edit(range, path?))
        }));
        edits.extend(loaded_paths(text).filter_map(|range| {
            let path = rerouted(&text[range.clone()]).filter(|it| !it.contains(['"', '\\']));
            Some(edit(range, path?))
        }));
    }
    edits
}

/// Where a script names a file for a built-in to read, as `$loaddata "a.in"` does.
fn loaded_paths(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("$load").filter_map(|(at, _)| {
        let argument = text[at + 1..].trim_start_matches(char::is_alphabetic).trim_start();
        let quoted = argument.strip_prefix('"')?;
        let start = text.len() - quoted.len();
        Some(start..start + quoted.find('"')?)
    })
}
