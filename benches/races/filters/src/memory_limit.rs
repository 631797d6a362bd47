//! How fast one core reads cache lines at random: the floor under any lookup in a huge filter.

use bench_kit::{Samples, keys::integers, rounds, seconds};
use memmap2::MmapMut;
use serde::Serialize;

const LINE: usize = 64;
const PREFETCH_DISTANCE: usize = 64;

/// Nanoseconds per line, by the faster of plain and prefetched reads.
#[derive(Serialize)]
pub(crate) struct MemoryLimit {
    pub(crate) bytes: usize,
    pub(crate) ordinary_pages: Samples,
    pub(crate) huge_pages: Samples,
}

impl MemoryLimit {
    pub(crate) fn measure(bytes: usize, round_count: usize) -> Self {
        let lines = bytes / LINE;
        let offset = |random| random as usize % lines * LINE;
        let offsets: Vec<_> = integers(lines, 1).into_iter().map(offset).collect();
        let [ordinary_pages, huge_pages] = [false, true].map(|huge| {
            let memory = ones(bytes, huge);
            let timings = rounds(round_count, 2, |way| {
                let (time, sum) = seconds(|| [read, read_ahead][way](&memory, &offsets));
                assert_eq!(sum, offsets.len());
                time * 1e9 / offsets.len() as f64
            });
            let faster = timings
                .into_iter()
                .min_by(|a, b| a.median().total_cmp(&b.median()));
            faster.unwrap_or_default()
        });
        Self {
            bytes,
            ordinary_pages,
            huge_pages,
        }
    }
}

fn ones(bytes: usize, huge_pages: bool) -> MmapMut {
    let mut memory = MmapMut::map_anon(bytes).expect("memory for one more filter");
    if huge_pages {
        // A system that refuses this refuses the filters too.
        #[cfg(target_os = "linux")]
        memory.advise(memmap2::Advice::HugePage).ok();
    }
    memory.fill(1);
    memory
}

fn read(memory: &[u8], offsets: &[usize]) -> usize {
    offsets.iter().map(|&at| usize::from(memory[at])).sum()
}

fn read_ahead(memory: &[u8], offsets: &[usize]) -> usize {
    let (early, last) = offsets.split_at(offsets.len() - PREFETCH_DISTANCE);
    let pairs = early.iter().zip(&offsets[PREFETCH_DISTANCE..]);
    let bytes = pairs.map(|(&at, &later)| {
        prefetch(&memory[later]);
        usize::from(memory[at])
    });
    bytes.sum::<usize>() + read(memory, last)
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
fn prefetch(byte: &u8) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
    // SAFETY: every x86-64 CPU has SSE, and a prefetch changes nothing that a program can see.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(byte).cast()) }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch(_: &u8) {}
