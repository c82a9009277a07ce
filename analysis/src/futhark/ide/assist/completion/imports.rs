//! The paths that an `import` can name.

use std::path::Path;

use itertools::Itertools;
use syntax::futhark::{SyntaxKind, SyntaxToken};
use syntax::{TextRange, TextSize};

use crate::assist::{Candidate, Candidates, CompletionKind};
use crate::futhark::names;
use crate::{Db, File};

/// How many entries of a folder are read.
const MAX_ENTRIES: usize = 2000;

/// What is in the folder typed so far. Before any `/`, the packages under `lib` too.
pub fn candidates<'db>(
    db: &'db dyn Db,
    file: File,
    string: &SyntaxToken,
    offset: TextSize,
) -> Option<Candidates<'db>> {
    string.parent().filter(|node| node.kind() == SyntaxKind::ImportModule)?;
    let start = string.text_range().start() + TextSize::of('"');
    let closed = string.text()[1..].strip_suffix('"');
    let typed = string.text()[1..].get(..(offset - start).into()).filter(|it| !it.contains('"'))?;
    let folder = &typed[..typed.rfind('/').map_or(0, |at| at + 1)];
    let end = closed.map_or(offset, |path| start + TextSize::of(path));
    let mut paths = entries(file.path(db), folder);
    if folder.is_empty() {
        paths.extend(
            names::importable_paths(db, file)
                .into_iter()
                .filter(|it| it.contains('/'))
                .map(String::from),
        );
    }
    let items = paths.into_iter().map(|path| Candidate::plain(path, CompletionKind::File));
    Some(Candidates {
        range: TextRange::new(start + TextSize::of(folder), end),
        items: items.collect(),
    })
}

/// The other Futhark files in a folder, without their ending, and then its folders.
fn entries(importer: &Path, folder: &str) -> Vec<String> {
    let listing =
        std::fs::read_dir(importer.with_file_name(".").join(folder)).into_iter().flatten();
    let entries = listing.take(MAX_ENTRIES).flatten().filter_map(|entry| {
        let name = entry.file_name();
        let is_itself = folder.is_empty() && Some(&*name) == importer.file_name();
        let name = name
            .to_str()
            .filter(|it| !is_itself && !it.starts_with('.') && !it.contains(['"', '\\']))?;
        match entry.path().is_dir() {
            true => Some((true, format!("{name}/"))),
            false => Some((false, name.strip_suffix(".fut")?.to_owned())),
        }
    });
    entries.sorted().map(|(_, path)| path).collect()
}
