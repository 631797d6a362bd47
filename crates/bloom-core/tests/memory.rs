//! The memory that a build takes. This is a program of its own, since it counts every allocation.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bloom_core::{Builder, Error};
use bloom_xxhash::Xxh3;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// The tests share the counts, so they take turns.
static TURN: Mutex<()> = Mutex::new(());

thread_local! {
    /// This thread is refused its allocation of this number, counted from 1. None is if it is 0.
    static REFUSAL: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is refused, or goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if REFUSAL.replace(REFUSAL.get().saturating_sub(1)) == 1 {
            return std::ptr::null_mut();
        }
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
    let _turn = TURN.lock();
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

/// Refuses one allocation after another of `build`, which must fail each time.
fn refuse_in_turn<F: std::fmt::Debug>(build: impl Fn() -> Result<F, Error> + Send) {
    let test = move || {
        // The first build may also set up what later ones share.
        assert!(build().is_ok());
        REFUSAL.set(usize::MAX);
        assert!(build().is_ok());
        let allocations = usize::MAX - REFUSAL.replace(0);
        // Most kinds of allocation recur for each bucket. The others are among the last.
        let last = allocations.saturating_sub(40).max(1);
        for number in (1..last)
            .step_by((allocations / 60) | 1)
            .chain(last..=allocations)
        {
            REFUSAL.set(number);
            let outcome = build();
            REFUSAL.set(0);
            assert!(
                matches!(outcome, Err(Error::OutOfMemory { .. })),
                "{number}: {outcome:?}"
            );
        }
    };
    // In a pool of one, all the work is this thread's.
    #[cfg(feature = "rayon")]
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap()
        .install(test);
    #[cfg(not(feature = "rayon"))]
    test();
}

#[test]
fn a_refusal_of_memory_is_an_error() {
    let _turn = TURN.lock();
    let keys: Vec<u64> = (0..150_000).chain(0..20_000).collect();
    let builder = || {
        let mut builder = Builder::new(0.01, Xxh3::default())?;
        builder.insert_many(&keys);
        Ok::<_, Error>(builder)
    };
    refuse_in_turn(|| builder()?.build());
    refuse_in_turn(|| builder()?.build_static());
}
