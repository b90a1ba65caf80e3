//! Giving memory back. Content and scenes pass through the heap, and glibc keeps the holes.

use std::sync::Weak;
use std::time::Duration;

use farglobe_memory::Ledger;

/// Trimming makes the next frame fault its pages in again, so it waits until this much has come or gone.
const WORTH_TRIMMING: usize = 4 << 20;
const QUIET_FOR: Duration = Duration::from_secs(2);

/// Left to itself, glibc comes to keep freed blocks of up to 32 MiB, in each of eight arenas for every core.
fn configure() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code)]
    // SAFETY: it takes no pointer, and locks the allocator.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
        libc::mallopt(
            libc::M_ARENA_MAX,
            std::thread::available_parallelism().map_or(0, |cores| 2 * cores.get() as i32),
        );
    }
}

/// Of the whole process, where trimming does anything.
fn processor_time() -> Duration {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        #[expect(unsafe_code)]
        // SAFETY: it writes to `time` alone.
        unsafe {
            libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time);
        }
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    Duration::ZERO
}

/// Trims whenever work has stopped, for as long as there is a ledger.
pub(crate) fn look_after(ledger: Weak<Ledger>) -> std::io::Result<()> {
    configure();
    let watch = move || {
        let (mut heap, mut earlier) = (Heap::default(), Duration::ZERO);
        while let Some(returned) = ledger.upgrade().map(|ledger| ledger.returned()) {
            let worked = processor_time();
            if worked.saturating_sub(std::mem::replace(&mut earlier, worked)) < QUIET_FOR / 10 {
                heap.tidy(returned);
            }
            std::thread::sleep(QUIET_FOR);
        }
    };
    std::thread::Builder::new().name("heap".into()).spawn(watch).map(drop)
}

#[derive(Default)]
pub(crate) struct Heap {
    bytes_when_trimmed: usize,
}

impl Heap {
    /// `bytes` is any count that changes as memory comes and goes.
    pub(crate) fn tidy(&mut self, bytes: usize) {
        self.tidy_after(WORTH_TRIMMING, bytes);
    }

    pub(crate) fn tidy_after(&mut self, change: usize, bytes: usize) {
        if bytes.abs_diff(self.bytes_when_trimmed) >= change {
            self.bytes_when_trimmed = bytes;
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            #[expect(unsafe_code)]
            // SAFETY: it takes no pointer, and may be called from any thread at any time.
            unsafe {
                libc::malloc_trim(0);
            }
        }
    }
}
