//! Pages that ship inside the binary, written out to the user's cache so that an editor can open
//! them: the prelude's files, and the entries of `docs/errors.md`.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use dashmap::DashMap;
use tower_lsp::lsp_types::Url;

const ERRORS: &str = include_str!("../../../docs/errors.md");

static FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| Some(dirs::cache_dir()?.join("skald").join(env!("CARGO_PKG_VERSION"))));

/// The address of a copy of the embedded file at `path`.
pub fn copy(path: &Path, text: &str) -> Option<Url> {
    let inside = path.components().filter(|part| matches!(part, Component::Normal(_)));
    let copy = FOLDER.as_ref()?.join(inside.collect::<PathBuf>());
    if fs::read(&copy).ok().as_deref() != Some(text.as_bytes()) {
        write(&copy, text)
            .inspect_err(|error| tracing::warn!("{}: {error}", copy.display()))
            .ok()?;
    }
    Url::from_file_path(copy).ok()
}

/// The name of the embedded file that `path` is a copy of.
pub fn original(path: &Path) -> Option<String> {
    let inside = path.strip_prefix(FOLDER.as_ref()?).ok()?;
    Some(inside.iter().map(|part| format!("/{}", part.display())).collect())
}

/// The address of a code's entry. It has a page to itself, since editors don't open a local file
/// at a heading.
pub fn explanation(code: &'static str) -> Option<Url> {
    static WRITTEN: LazyLock<DashMap<&str, Option<Url>>> = LazyLock::new(DashMap::new);
    let write = || copy(Path::new(&format!("errors/{code}.md")), &entry(ERRORS, code)?);
    WRITTEN.entry(code).or_insert_with(write).clone()
}

fn entry(page: &str, code: &str) -> Option<String> {
    let is_heading = |line: &str| line.starts_with("##");
    let mut lines = page.lines();
    lines.find(|line| is_heading(line) && line.trim_matches(['#', ' ', '`']) == code)?;
    let body: Vec<&str> = lines.take_while(|line| !is_heading(line)).collect();
    Some(format!("# {code}\n{}\n", body.join("\n").trim_end()))
}

/// Another server may be reading the same copy, so it appears whole or not at all.
fn write(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().expect("a copy is inside the cache");
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    io::Write::write_all(&mut draft, text.as_bytes())?;
    let mut permissions = draft.as_file().metadata()?.permissions();
    permissions.set_readonly(cfg!(unix)); // Elsewhere, a read-only file can't be replaced.
    draft.as_file().set_permissions(permissions)?;
    draft.persist(path)?;
    Ok(())
}
