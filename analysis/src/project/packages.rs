//! Futhark's packages, which `futhark.pkg` names and `futhark pkg sync` puts in the `lib` folder beside it.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::{Db, Language};

const MANIFEST: &str = "futhark.pkg";

#[derive(Default)]
struct Manifest<'a> {
    /// The package that the project is itself.
    own: Option<&'a str>,
    required: Vec<&'a str>,
}

/// The project that has fetched this file or folder, unless it's in no package or in the project's own.
pub fn holder_of_package(db: &dyn Db, path: &Path) -> Option<PathBuf> {
    let (project, within) = in_library(path)?;
    let own = manifest(db, &project).and_then(|manifest| manifest.own).map(Path::new);
    let is_own = own.is_some_and(|own| within.starts_with(own) || own.starts_with(&within));
    (!is_own).then_some(project)
}

/// What to do about a missing file, if it's missing because all of its package is.
pub(crate) fn how_to_fetch(db: &dyn Db, missing: &Path) -> Option<String> {
    let (project, within) = holder_of_package(db, missing).and_then(|_| in_library(missing))?;
    let required = manifest(db, &project).unwrap_or_default().required;
    let named = required.into_iter().find(|package| within.starts_with(package));
    let likely = || within.parent().into_iter().flatten().take(3).map(|it| it.display()).join("/");
    let package = named.map_or_else(likely, String::from);
    let is_fetched = project.join("lib").join(&package).is_dir();
    let project = project.display();
    (!is_fetched).then(|| match named {
        Some(_) => format!(
            "`{MANIFEST}` requires `{package}`, which hasn't been fetched: \
             run `futhark pkg sync` in {project}"
        ),
        None => format!(
            "to fetch this package, run `futhark pkg add {package}` and `futhark pkg sync` in {project}"
        ),
    })
}

/// The folder that has the innermost `lib` around a path, and the path from that `lib` on. A package's
/// path starts with a host's name, which tells it from the user's own `lib/maths`.
fn in_library(path: &Path) -> Option<(PathBuf, PathBuf)> {
    let path = super::absolute(path);
    let is_host = |folder: &Path| {
        let ending = folder.extension().and_then(|ending| ending.to_str());
        ending.is_some_and(|it| it.chars().all(char::is_alphabetic))
            && Language::from_path(folder).is_none()
    };
    let mut libraries = path.ancestors().filter(|it| is_host(it)).filter_map(Path::parent);
    let library = libraries.find(|folder| folder.ends_with("lib"))?;
    Some((library.parent()?.into(), path.strip_prefix(library).ok()?.into()))
}

fn manifest<'db>(db: &'db dyn Db, project: &Path) -> Option<Manifest<'db>> {
    let file = db.file(&project.join(MANIFEST), Language::Futhark);
    let lines = file.text(db).lines().map(|line| line.split_whitespace());
    let words = lines.flat_map(|words| words.take_while(|word| !word.starts_with("--")));
    let mut words = words.flat_map(|word| word.split(['{', '}'])).peekable();
    let own = words.next_if_eq(&"package").and_then(|_| words.next());
    let required = words.filter(|word| word.contains('/')).collect();
    file.unreadable(db).is_none().then_some(Manifest { own, required })
}
