//! Keeps objects in the user's cache folder, by all that they depend on.
//!
//! An entry is a folder, named by that, with one file in it, named by its own digest. So damage shows.

use std::fs;
use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::Compiler;
use crate::machine::Target;

/// The number is the version of this layout.
const FOLDER: &str = "skald/objects-1";
const MOST_BYTES: u64 = 128 << 20;

/// Lends `load` the path of the object for a text. Without a cache folder, it's built each time.
pub fn object<T>(
    compiler: &Compiler,
    source: &str,
    target: Target,
    load: impl Fn(&Path) -> Result<T>,
) -> Result<T> {
    match dirs::cache_dir().map(|it| it.join(FOLDER)).filter(|it| fs::create_dir_all(it).is_ok()) {
        Some(folder) => {
            Cache { folder, most_bytes: MOST_BYTES }.object(compiler, source, target, load)
        }
        None => compiler.build(source, target, &std::env::temp_dir(), load),
    }
}

struct Cache {
    folder: PathBuf,
    most_bytes: u64,
}

impl Cache {
    fn object<T>(
        &self,
        compiler: &Compiler,
        source: &str,
        target: Target,
        load: impl Fn(&Path) -> Result<T>,
    ) -> Result<T> {
        let entry = self
            .folder
            .join(digest(format!("{}\n{source}", compiler.identity(target)?).as_bytes()));
        if let Ok(loaded) = intact(&entry).and_then(|object| load(&object)) {
            return Ok(loaded);
        }
        compiler.build(source, target, &self.folder, |built| {
            let loaded = load(built)?;
            // Another process may be doing the same, and then either's entry will do.
            _ = self.keep(built, &entry);
            Ok(loaded)
        })
    }

    fn keep(&self, built: &Path, entry: &Path) -> Result<()> {
        let fresh = built.with_file_name("entry");
        fs::create_dir(&fresh)?;
        fs::rename(built, fresh.join(digest(&fs::read(built)?)))?;
        _ = fs::remove_dir_all(entry);
        fs::rename(fresh, entry)?;
        self.trim()
    }

    /// Drops the entries that were used longest ago.
    fn trim(&self) -> Result<()> {
        let entries = fs::read_dir(&self.folder)?.flatten().filter_map(|entry| {
            let object = only_file(&entry.path()).ok()?.metadata().ok()?;
            Some((object.modified().ok()?, object.len(), entry.path()))
        });
        let mut total = 0;
        for (_, bytes, entry) in entries.sorted().rev() {
            total += bytes;
            if total > self.most_bytes {
                fs::remove_dir_all(entry)?;
            }
        }
        Ok(())
    }
}

/// An entry's object, which is marked as just used.
fn intact(entry: &Path) -> Result<PathBuf> {
    let object = only_file(entry)?;
    if !object.ends_with(digest(&fs::read(&object)?)) {
        return Err(Error::other("it's damaged"));
    }
    fs::File::open(&object)?.set_modified(SystemTime::now())?;
    Ok(object)
}

fn only_file(entry: &Path) -> Result<PathBuf> {
    let file = fs::read_dir(entry)?.exactly_one().map_err(|_| Error::other("it isn't an entry"))?;
    Ok(file?.path())
}

fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::time::Duration;

    use super::*;

    /// A cache, and a compiler that is this script. It's given `-o`, the object and the text last.
    fn set_up(script: &str, patience: Duration) -> (tempfile::TempDir, Cache, Compiler) {
        let home = tempfile::tempdir().unwrap();
        let (program, folder) = (home.path().join("cc"), home.path().join("objects"));
        let script =
            format!("#!/bin/sh\nshift $(($# - 2))\ncd '{}'\n{script}\n", home.path().display());
        // A file that this process had open for writing could be busy in another test's child.
        let mut writer = std::process::Command::new("sh");
        assert!(
            writer
                .args(["-c", r#"printf %s "$0" >"$1""#, &script])
                .arg(&program)
                .status()
                .unwrap()
                .success()
        );
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        fs::create_dir(&folder).unwrap();
        (home, Cache { folder, most_bytes: 10 }, Compiler::new(program, patience))
    }

    fn entries(cache: &Cache) -> Vec<PathBuf> {
        fs::read_dir(&cache.folder).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    #[test]
    fn an_object_is_built_once_unless_it_is_damaged_or_crowded_out() {
        let (home, cache, compiler) = set_up(r#"cp "$2" "$1"; printf x >>runs"#, Duration::MAX);
        let runs_after = |source: &str| {
            let object =
                cache.object(&compiler, source, Target::Wide(16), |path| fs::read_to_string(path));
            assert_eq!(object.unwrap(), source);
            fs::read(home.path().join("runs")).unwrap().len()
        };
        assert_eq!([runs_after("first"), runs_after("first")], [1, 1]);
        fs::write(only_file(&entries(&cache)[0]).unwrap(), "fir").unwrap();
        assert_eq!([runs_after("first"), runs_after("first")], [2, 2]);
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1);
        fs::File::open(only_file(&entries(&cache)[0]).unwrap())
            .unwrap()
            .set_modified(long_ago)
            .unwrap();
        assert_eq!(
            [runs_after("the second"), runs_after("the second"), entries(&cache).len()],
            [3, 3, 1]
        );
    }

    #[test]
    fn a_compiler_that_fails_or_hangs_leaves_nothing() {
        for (script, patience, said) in [
            ("echo no such flag >&2; exit 3", Duration::MAX, "no such flag"),
            ("sleep 1000", Duration::from_millis(50), "still running"),
        ] {
            let (_home, cache, compiler) = set_up(script, patience);
            let error = cache.object(&compiler, "", Target::Wide(16), |_| Ok(())).unwrap_err();
            assert!(error.to_string().contains(said), "{error}");
            assert_eq!(entries(&cache), [] as [PathBuf; 0]);
        }
    }
}
