//! Stops another thread for a moment, to learn the address that it's at. These are the only system
//! calls that the profiler makes.

pub use system::{Thread, prepare, processor_time};

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod system {
    use std::ffi::{c_int, c_void};
    use std::sync::OnceLock;

    static HANDLER: OnceLock<fn(usize)> = OnceLock::new();

    /// A `pthread_t`, which is a pointer in some C libraries.
    pub struct Thread(usize);

    /// From now on, an interrupted thread calls `handler`, which must be fit for a signal handler.
    /// It's never taken away, as a signal that came late would then end the process.
    pub fn prepare(handler: fn(usize)) -> Result<(), String> {
        HANDLER.get_or_init(|| handler);
        // SAFETY: all zeros is an action with an empty mask, and `on_signal` has the form that the flags say.
        let status = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = (on_signal as *const ()).expose_provenance();
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(libc::SIGPROF, &action, std::ptr::null_mut())
        };
        match status {
            0 => Ok(()),
            _ => Err(format!("can't sample: {}", std::io::Error::last_os_error())),
        }
    }

    extern "C" fn on_signal(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: under `SA_SIGINFO`, that is what the system passes.
        let registers = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext };
        #[cfg(target_arch = "x86_64")]
        let address = registers.gregs[libc::REG_RIP as usize];
        #[cfg(target_arch = "aarch64")]
        let address = registers.pc;
        HANDLER.get().inspect(|handler| handler(address as usize));
    }

    /// How many nanoseconds this thread has run for. A signal handler may ask.
    pub fn processor_time() -> u64 {
        // SAFETY: all zeros is a time, and every thread has this clock.
        let time = unsafe {
            let mut time: libc::timespec = std::mem::zeroed();
            libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time);
            time
        };
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    }

    impl Thread {
        pub fn current() -> Thread {
            // SAFETY: it can't fail.
            Thread(unsafe { libc::pthread_self() } as usize)
        }

        /// # Safety
        /// The thread hasn't ended.
        pub unsafe fn interrupt(&self) {
            // SAFETY: the caller's promise.
            unsafe { libc::pthread_kill(self.0 as libc::pthread_t, libc::SIGPROF) };
        }
    }
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod system {
    pub struct Thread;

    pub fn prepare(_: fn(usize)) -> Result<(), String> {
        Err("the profiler can only sample on Linux, on x86-64 or AArch64".into())
    }

    pub fn processor_time() -> u64 {
        0
    }

    impl Thread {
        pub fn current() -> Thread {
            Thread
        }

        /// # Safety
        /// Nothing is asked.
        pub unsafe fn interrupt(&self) {}
    }
}
