//! The memory that a build takes. This is a program of its own, since it counts every allocation.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bloom_core::{Builder, Error};
use bloom_xxhash::Xxh3;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            IN_USE.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: the caller makes the same promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The most bytes in use while `builder` takes `distinct` keys `passes` times over, and builds. The
/// filter is included, and has about one bit a key.
fn peak(mut builder: Builder<Xxh3>, distinct: usize, passes: usize) -> Result<usize, Error> {
    let before = IN_USE.load(Relaxed);
    PEAK.store(before, Relaxed);
    builder.extend((0..passes).flat_map(|_| 0..distinct));
    assert_eq!(builder.build_static()?.item_count(), distinct as u64);
    Ok(PEAK.load(Relaxed) - before)
}

#[test]
fn memory_follows_the_distinct_keys_or_the_limit() -> Result<(), Error> {
    let builder = || Builder::new(0.5, Xxh3::default());
    for (distinct, passes) in [(1, 2_000_000), (30_000, 50), (3_000_000, 2)] {
        let peak = peak(builder()?, distinct, passes)?;
        assert!(peak <= 10 * distinct + 2_000_000, "{peak} for {distinct}");
    }
    #[cfg(feature = "spill")]
    {
        let limited = builder()?.with_memory_limit(4 << 20, std::env::temp_dir())?;
        let peak = peak(limited, 2_000_000, 2)?;
        assert!(peak <= 4 << 20, "{peak}");
    }
    Ok(())
}
