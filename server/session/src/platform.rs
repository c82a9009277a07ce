//! The calls that only some systems have, each beside its counterpart.

use std::ops::Range;

/// Whether a process with this number exists.
#[cfg(unix)]
pub fn is_running(process: u32) -> bool {
    let Ok(process @ 1..) = libc::pid_t::try_from(process) else { return false };
    // SAFETY: `kill` takes no pointers, and signal 0 only asks whether the process exists.
    let exists = unsafe { libc::kill(process, 0) } == 0;
    exists || std::io::Error::last_os_error().raw_os_error() == Some(libc::EPERM)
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
pub fn own_binary() -> std::io::Result<std::path::PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
