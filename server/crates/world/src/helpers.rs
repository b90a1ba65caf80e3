//! Threads that help with a few milliseconds of work.

use std::sync::LazyLock;

static MOST: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(8));

/// Runs `work` on up to so many threads at once, of which this is one. They are no shared pool, where one view could wait
/// behind another.
pub(crate) fn with_helpers(threads: usize, work: impl Fn() + Sync) {
    let core = Core::current();
    std::thread::scope(|scope| {
        for _ in 1..threads.min(*MOST) {
            scope.spawn(|| {
                core.leave();
                work();
            });
        }
        std::thread::yield_now();
        work();
    });
}

/// In a virtual machine Linux often starts a thread on its parent's core, and moves it only when the work is done.
struct Core(#[cfg(target_os = "linux")] Option<usize>);

#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
impl Core {
    fn current() -> Self {
        // SAFETY: it takes no pointer.
        Self(usize::try_from(unsafe { libc::sched_getcpu() }).ok().filter(|&core| core < libc::CPU_SETSIZE as usize))
    }

    fn leave(&self) {
        let Some(core) = self.0 else { return };
        // SAFETY: the set is plain bits of the size given, and `core` is within it. An empty one is refused.
        unsafe {
            let mut allowed = std::mem::zeroed();
            libc::sched_getaffinity(0, size_of::<libc::cpu_set_t>(), &raw mut allowed);
            libc::CPU_CLR(core, &mut allowed);
            libc::sched_setaffinity(0, size_of::<libc::cpu_set_t>(), &raw const allowed);
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Core {
    fn current() -> Self {
        Self()
    }

    fn leave(&self) {}
}
