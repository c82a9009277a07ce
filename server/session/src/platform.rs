//! The calls that only some systems have, each beside its counterpart.

use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

/// Whether a process with this number exists.
#[cfg(unix)]
pub fn is_running(process: u32) -> bool {
    let Ok(process @ 1..) = libc::pid_t::try_from(process) else { return false };
    // SAFETY: `kill` takes no pointers, and signal 0 only asks whether the process exists.
    let exists = unsafe { libc::kill(process, 0) } == 0;
    exists || io::Error::last_os_error().raw_os_error() == Some(libc::EPERM)
}

/// Whether a process with this number exists.
#[cfg(windows)]
pub fn is_running(process: u32) -> bool {
    use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};

    const SYNCHRONIZE: u32 = 0x0010_0000;
    const WAIT_TIMEOUT: u32 = 0x102;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn OpenProcess(access: u32, inherit: i32, process: u32) -> RawHandle;
        fn WaitForSingleObject(handle: RawHandle, milliseconds: u32) -> u32;
    }

    let handle = OpenProcess(SYNCHRONIZE, 0, process);
    if handle.is_null() {
        return false;
    }
    // SAFETY: the handle was just opened, and nothing else owns it.
    let handle = unsafe { OwnedHandle::from_raw_handle(handle) };
    // SAFETY: the handle stays open until the end of this function.
    unsafe { WaitForSingleObject(handle.as_raw_handle(), 0) == WAIT_TIMEOUT }
}

/// Lowers this process's priority, so that the editor and the server come first for the processor.
/// Threads that start later have the same.
#[cfg(unix)]
pub fn yield_to_others() {
    // SAFETY: `nice` takes no pointers. If it fails, the priority only stays as it was.
    unsafe { libc::nice(5) };
}

/// Lowers this process's priority, so that the editor and the server come first for the processor.
#[cfg(windows)]
pub fn yield_to_others() {
    use std::os::windows::io::RawHandle;

    const BELOW_NORMAL_PRIORITY_CLASS: u32 = 0x4000;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetCurrentProcess() -> RawHandle;
        fn SetPriorityClass(process: RawHandle, class: u32) -> i32;
    }

    // SAFETY: the current process's handle is always valid.
    unsafe { SetPriorityClass(GetCurrentProcess(), BELOW_NORMAL_PRIORITY_CLASS) };
}

/// Windows would open a console's window for each child of a program that has none.
#[cfg(windows)]
pub fn without_window(command: &mut tokio::process::Command) -> &mut tokio::process::Command {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    command.creation_flags(CREATE_NO_WINDOW)
}

#[cfg(not(windows))]
pub fn without_window(command: &mut tokio::process::Command) -> &mut tokio::process::Command {
    command
}

/// Huge pages speed large arrays up. The allocator turns them off for the process, since for small
/// values they only make the start slower and the process larger.
#[cfg(target_os = "linux")]
pub fn ask_for_huge_pages(addresses: Range<usize>) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = addresses.start / HUGE_PAGE * HUGE_PAGE;
    let (bytes, zero) = (addresses.end.next_multiple_of(HUGE_PAGE) - start, 0 as libc::c_ulong);
    // SAFETY: neither call reads or changes any memory. If one fails, the pages stay as they were.
    unsafe {
        libc::prctl(libc::PR_SET_THP_DISABLE, zero, zero, zero, zero);
        libc::madvise(std::ptr::without_provenance_mut(start), bytes, libc::MADV_HUGEPAGE);
    }
}

/// Elsewhere, they can't be asked for once memory is allocated.
#[cfg(not(target_os = "linux"))]
pub fn ask_for_huge_pages(_: Range<usize>) {}

/// On Linux this is the running program even after an update has replaced its file.
pub fn own_binary() -> io::Result<std::path::PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

/// A new file in `folder` that goes when it's closed, with the mode that any new file gets there.
pub fn unnamed_file(folder: &Path) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    {
        use std::os::unix::fs::OpenOptionsExt;
        let mut options = File::options();
        if let Ok(file) = options.read(true).write(true).custom_flags(libc::O_TMPFILE).open(folder)
        {
            return Ok(file);
        }
    }
    if cfg!(windows) {
        return tempfile::tempfile_in(folder);
    }
    Ok(tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?.into_file())
}

/// Links an [`unnamed_file`] into its folder.
#[cfg(target_os = "linux")]
pub fn give_name(file: &File, name: &Path) -> io::Result<()> {
    use std::ffi::CString;
    use std::os::fd::AsRawFd;

    let from = CString::new(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
    let to = CString::new(name.as_os_str().as_encoded_bytes())?;
    let (here, follow) = (libc::AT_FDCWD, libc::AT_SYMLINK_FOLLOW);
    // SAFETY: both paths end in a zero, and outlive the call.
    match unsafe { libc::linkat(here, from.as_ptr(), here, to.as_ptr(), follow) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Elsewhere, a file that has lost its name can only be copied.
#[cfg(not(target_os = "linux"))]
pub fn give_name(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Gives `new` the owner, mode, extended attributes and list of rights of `old`. Tells whether it can then
/// take the other's place unnoticed, which it can't if `old` has a second name.
#[cfg(unix)]
pub fn take_after(new: &File, old: &File) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};

    // macOS keeps its lists of rights apart from the attributes, so there a file is written in place.
    old.metadata().is_ok_and(|facts| {
        facts.nlink() <= 1
            && fchown(new, Some(facts.uid()), Some(facts.gid())).is_ok()
            && copy_attributes(new, old).is_ok()
            && new.set_permissions(facts.permissions()).is_ok()
            && cfg!(not(target_os = "macos"))
    })
}

/// Linux keeps a file's list of rights among these.
#[cfg(unix)]
fn copy_attributes(new: &File, old: &File) -> io::Result<()> {
    use xattr::FileExt;

    let names = match old.list_xattr() {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => return Ok(()),
        names => names?,
    };
    // The new file may have inherited some from its folder.
    for name in names.chain(new.list_xattr()?).collect::<std::collections::BTreeSet<_>>() {
        match old.get_xattr(&name)? {
            same if same == new.get_xattr(&name)? => {}
            Some(value) => new.set_xattr(&name, &value)?,
            None => new.remove_xattr(&name)?,
        }
    }
    Ok(())
}

/// Windows keeps a file's links and its list of rights only if it's written in place.
#[cfg(windows)]
pub fn take_after(_: &File, _: &File) -> bool {
    false
}

/// Does `work` in a process of its own, which finishes it even if this one is killed meanwhile.
///
/// # Safety
///
/// `work` may not allocate or take a lock, as its process lacks the threads that may hold one.
#[cfg(unix)]
pub unsafe fn to_the_end(work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    use std::os::unix::process::ExitStatusExt;

    // SAFETY: the child makes only system calls, by the caller's promise, and never returns.
    let child = unsafe {
        let child = libc::fork();
        if child == 0 {
            // A terminal sends Ctrl-C to the whole group.
            libc::setsid();
            libc::_exit(work().map_or_else(|it| it.raw_os_error().unwrap_or(libc::EIO), |()| 0));
        }
        child
    };
    let mut status = 0;
    // SAFETY: the pointer is to a local, and nothing else waits for this child.
    while child < 0 || unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
        let error = io::Error::last_os_error();
        if child < 0 || error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    match std::process::ExitStatus::from_raw(status).code() {
        Some(0) => Ok(()),
        Some(code) => Err(io::Error::from_raw_os_error(code)),
        None => Err(io::Error::other("the process that wrote it was killed")),
    }
}

/// Windows can't fork, so there the work ends with this process.
///
/// # Safety
///
/// As on other systems.
#[cfg(windows)]
pub unsafe fn to_the_end(work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    work()
}

/// When anything about a file last changed. No program can set this back, as it can the time of writing.
#[cfg(unix)]
pub fn changed(_: &Path, file: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let (seconds, nanoseconds) =
        (file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(std::time::Duration::new(seconds, nanoseconds))
}

/// Windows keeps this time too, but the standard library doesn't give it.
#[cfg(windows)]
pub fn changed(path: &Path, _: &Metadata) -> Option<SystemTime> {
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::io::{AsRawHandle, RawHandle};

    const FILE_READ_ATTRIBUTES: u32 = 0x80;
    const FILE_BASIC_INFO: u32 = 0;
    /// Times count steps of 100 ns from 1601.
    const STEPS_TO_1970: u64 = 116_444_736_000_000_000;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetFileInformationByHandleEx(
            file: RawHandle,
            class: u32,
            out: *mut u64,
            bytes: u32,
        ) -> i32;
    }

    let file = File::options().access_mode(FILE_READ_ATTRIBUTES).open(path).ok()?;
    let mut facts = [0_u64; 5];
    let (handle, bytes) = (file.as_raw_handle(), size_of_val(&facts) as u32);
    // SAFETY: the handle is open, and the array has the size and alignment of what is asked for.
    let found =
        unsafe { GetFileInformationByHandleEx(handle, FILE_BASIC_INFO, facts.as_mut_ptr(), bytes) };
    let [_created, _read, _written, changed, _attributes] = facts;
    let steps = changed.checked_sub(STEPS_TO_1970).filter(|_| found != 0)?;
    SystemTime::UNIX_EPOCH.checked_add(std::time::Duration::from_nanos(steps.checked_mul(100)?))
}

/// Tells a file from another that has taken its name.
#[cfg(unix)]
pub fn inode(file: &Metadata) -> impl std::hash::Hash + use<> {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

#[cfg(not(unix))]
pub fn inode(file: &Metadata) -> impl std::hash::Hash + use<> {
    file.created().ok()
}

/// Makes a temporary folder one that only its owner can enter.
#[cfg(unix)]
pub fn keep_private(folder: &mut tempfile::Builder<'_, '_>) {
    folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
}

/// Elsewhere, each user has a temporary folder of their own.
#[cfg(not(unix))]
pub fn keep_private(_: &mut tempfile::Builder<'_, '_>) {}
