//! The one way to write a user's file. It changes only once its new contents are whole, and stays the
//! file that it was: behind the same links, with the same mode, owner and attributes.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::platform;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Writes what `contents` gives. `was` is what the caller has read from the file, if that is what
/// the new contents come from. A file that is read-only, or that changes meanwhile, is refused.
pub fn write(
    path: &Path,
    was: Option<&[u8]>,
    contents: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    if is_stream(path) {
        return fill(&File::options().append(true).open(path)?, contents);
    }
    let path = behind_links(path)?;
    let folder = path.parent().unwrap_or(&path);
    let old = open_existing(&path)?;
    let before = old.as_ref().map(File::metadata).transpose()?;
    // The draft has no name, so even a process that is killed leaves nothing behind.
    let (mut draft, is_beside) = match platform::unnamed_file(folder) {
        Ok(draft) => (draft, true),
        Err(_) if old.is_some() => (tempfile::tempfile()?, false),
        Err(error) => return Err(error),
    };
    fill(&draft, contents)?;
    let can_succeed = is_beside && old.as_ref().is_none_or(|old| platform::take_after(&draft, old));
    draft.sync_all()?;
    require_unchanged(&path, before.as_ref(), was)?;
    match old {
        Some(mut old) if !can_succeed => {
            // SAFETY: `overwrite` only seeks, reads and writes, through buffers on the stack.
            unsafe { platform::to_the_end(|| overwrite(&mut old, &mut draft)) }
        }
        _ => put_in_place(&draft, folder, &path),
    }
}

fn fill(
    file: &File,
    contents: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    contents(&mut out)?;
    out.flush()
}

/// A terminal, a pipe or one of our own descriptors, which can only be written to.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|it| path.starts_with(it))
        || path.metadata().is_ok_and(|it| !it.is_file())
}

/// The file at the end needn't exist yet.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let Ok(target) = path.read_link() else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

fn open_existing(path: &Path) -> io::Result<Option<File>> {
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        // The system would let an administrator write it.
        Ok(old) if old.permissions().readonly() => Err(io::Error::other("it is read-only")),
        _ => File::options().write(true).open(path).map(Some),
    }
}

fn require_unchanged(path: &Path, before: Option<&Metadata>, was: Option<&[u8]>) -> io::Result<()> {
    let stamp = |file: &Metadata| (file.len(), file.modified().ok(), file.created().ok());
    let is_unchanged = was.is_none_or(|was| fs::read(path).is_ok_and(|now| now == was))
        && path.metadata().ok().as_ref().map(stamp) == before.map(stamp);
    match is_unchanged {
        true => Ok(()),
        false => Err(io::Error::other("it has changed meanwhile, so it was left alone")),
    }
}

fn put_in_place(mut draft: &File, folder: &Path, path: &Path) -> io::Result<()> {
    let names = tempfile::Builder::new();
    let named = names.make_in(folder, |name| platform::give_name(draft, name));
    let named = named.map(|it| it.into_temp_path()).or_else(|_| {
        let mut copy = names.tempfile_in(folder)?;
        draft.rewind()?;
        io::copy(&mut draft, &mut copy)?;
        platform::take_after(copy.as_file(), draft);
        copy.as_file().sync_all().map(|()| copy.into_temp_path())
    })?;
    named.persist(path)?;
    // Not every system can sync a folder, and the file is written either way.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// The file grows first, so that a full disk leaves the old contents whole.
fn overwrite(old: &mut File, draft: &mut File) -> io::Result<()> {
    let (old_length, length) = (old.seek(SeekFrom::End(0))?, draft.metadata()?.len());
    draft.seek(SeekFrom::Start(old_length))?;
    if let Err(error) = io::copy(draft, old) {
        old.set_len(old_length)?;
        return Err(error);
    }
    draft.rewind()?;
    old.rewind()?;
    io::copy(&mut draft.take(old_length), old)?;
    old.set_len(length)?;
    old.sync_all()
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

    use super::*;

    fn put(path: &Path, text: &str) -> io::Result<()> {
        write(path, None, |out| out.write_all(text.as_bytes()))
    }

    fn folder_with_a_file() -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        fs::write(&file, "old").unwrap();
        (folder, file)
    }

    #[test]
    fn a_file_keeps_its_mode_and_owner() {
        let (_folder, file) = folder_with_a_file();
        // Only an administrator can give it away.
        let _ = chown(&file, Some(12345), Some(12345));
        fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
        let traits = || file.metadata().map(|it| (it.mode(), it.uid(), it.gid())).unwrap();
        let before = traits();
        put(&file, "new").unwrap();
        assert_eq!((traits(), fs::read(&file).unwrap()), (before, b"new".into()));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_file_keeps_its_attributes_and_its_list_of_rights() {
        let (_folder, file) = folder_with_a_file();
        // The version, and then the owner, user 12345, the group, the mask and the others.
        let rights = [(1_u16, 6_u16, !0_u32), (2, 4, 12345), (4, 0, !0), (16, 4, !0), (32, 0, !0)];
        let entry = |(tag, bits, id): (u16, u16, u32)| {
            [&tag.to_le_bytes()[..], &bits.to_le_bytes(), &id.to_le_bytes()].concat()
        };
        let list = [vec![2, 0, 0, 0], rights.map(entry).concat()].concat();
        for (name, value) in [("user.origin", &b"lab"[..]), ("system.posix_acl_access", &list)] {
            match xattr::set(&file, name, value) {
                Err(error) if error.kind() == io::ErrorKind::Unsupported => continue,
                outcome => outcome.unwrap(),
            }
            put(&file, "new").unwrap();
            assert_eq!(xattr::get(&file, name).unwrap().unwrap(), value, "{name}");
        }
    }

    #[test]
    fn a_copy_in_place_outlives_the_process_that_began_it() {
        let ((mut heard, mut told), own) = (io::pipe().unwrap(), std::process::id());
        // SAFETY: both closures only make system calls. The inner one ends the outer one's process.
        let ended = unsafe {
            platform::to_the_end(|| {
                let outer = libc::getpid();
                assert_ne!(outer.cast_unsigned(), own);
                platform::to_the_end(|| {
                    libc::kill(outer, libc::SIGKILL);
                    told.write_all(b"whole")
                })
            })
        };
        let mut word = [0; 5];
        drop(told);
        heard.read_exact(&mut word).unwrap();
        assert!(ended.is_err() && word == *b"whole");
    }

    #[test]
    fn every_link_shows_the_new_contents() {
        let (folder, file) = folder_with_a_file();
        let [hard, soft, dangling, new] =
            ["hard", "soft", "dangling", "new"].map(|it| folder.path().join(it));
        fs::hard_link(&file, &hard).unwrap();
        symlink("file", &soft).unwrap();
        for text in ["a longer text", "short"] {
            put(&soft, text).unwrap();
            assert_eq!([&file, &hard].map(|it| fs::read_to_string(it).unwrap()), [text; 2]);
        }
        symlink("new", &dangling).unwrap();
        put(&dangling, "made").unwrap();
        assert_eq!(fs::read(&new).unwrap(), b"made");
        assert_eq!(new.metadata().unwrap().mode(), file.metadata().unwrap().mode());
    }

    #[test]
    fn a_file_that_is_read_only_or_has_changed_is_left_alone() {
        let (_folder, file) = folder_with_a_file();
        let stale = write(&file, Some(b"odd"), |out| out.write_all(b"new"));
        let overtaken = write(&file, None, |_| fs::write(&file, "theirs"));
        for refusal in [stale, overtaken] {
            assert!(refusal.unwrap_err().to_string().contains("changed meanwhile"));
        }
        fs::set_permissions(&file, PermissionsExt::from_mode(0o444)).unwrap();
        assert_eq!(put(&file, "new").unwrap_err().to_string(), "it is read-only");
        assert_eq!(fs::read(&file).unwrap(), b"theirs");
    }

    #[test]
    fn the_folder_holds_no_draft_while_it_is_written() {
        let (folder, file) = folder_with_a_file();
        let count = || fs::read_dir(&folder).unwrap().count();
        let failed = write(&file, None, |out| {
            out.write_all(&[0; 1 << 16])?;
            Err(io::Error::other(count().to_string()))
        });
        assert_eq!((failed.unwrap_err().to_string(), count()), ("1".into(), 1));
        assert_eq!(fs::read(&file).unwrap(), b"old");
    }
}
