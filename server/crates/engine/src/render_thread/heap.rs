//! Giving memory back. Decoded content passes through the heap on its way to the GPU, and glibc keeps the holes.

/// Trimming makes the next frame fault its pages in again, so it waits until this much has been loaded.
const WORTH_TRIMMING: usize = 4 << 20;

/// Left to itself, glibc comes to keep freed blocks of up to 32 MiB, in each thread's arena.
pub(super) fn configure() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code)]
    // SAFETY: it takes no pointer, and locks the allocator.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
    }
}

#[derive(Default)]
pub(super) struct Heap {
    cached_when_trimmed: usize,
}

impl Heap {
    pub(super) fn tidy(&mut self, cached: usize) {
        if cached.abs_diff(self.cached_when_trimmed) >= WORTH_TRIMMING {
            self.cached_when_trimmed = cached;
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            #[expect(unsafe_code)]
            // SAFETY: it takes no pointer, and may be called from any thread at any time.
            unsafe {
                libc::malloc_trim(0);
            }
        }
    }
}
