//! Looking for digests in tables whose probes are dear: the stages of a scalable filter, or one
//! large table with several probes.
//!
//! A stage's first probe turns away about 99 in 100 of the keys that it lacks, so a search costs
//! one cache miss for each stage, whatever the rate.

use crate::kernel::{self, Kernel, WithKernel};
use crate::pipeline::{self, CHUNK, Source};
use crate::table::{Table, Test};
use crate::walk::BLOCK;
use crate::{Digest, Shape, Simd};

/// Whether any of `stages` has `digest`.
#[inline]
pub(crate) fn find_one(simd: Simd, stages: &[Table], digest: Digest) -> bool {
    kernel::dispatch(simd, FindOne { stages, digest })
}

/// Sets each answer to whether any of `stages` has the next digest.
pub(crate) fn find_many(stages: &[Table], source: Source<'_>, answers: &mut [bool]) {
    let (mut search, mut block) = (Search::new(), [0; BLOCK]);
    for answers in answers.chunks_mut(BLOCK) {
        answers.fill(false);
        search.find(stages, next_block(source, &mut block), answers);
    }
}

struct FindOne<'a> {
    stages: &'a [Table],
    digest: Digest,
}

impl WithKernel for FindOne<'_> {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel) -> bool {
        'stages: for stage in self.stages.iter().rev() {
            for probe in stage.shape.probes(self.digest) {
                if !kernel.test(&stage.lines[probe.line as usize], probe.pattern) {
                    continue 'stages;
                }
            }
            return true;
        }
        false
    }
}

/// Some of a block's digests, each with its place in the block.
pub(crate) struct Selection {
    digests: [u64; BLOCK],
    places: [u16; BLOCK],
    len: usize,
}

impl Selection {
    pub(crate) fn new() -> Self {
        Self {
            digests: [0; BLOCK],
            places: [0; BLOCK],
            len: 0,
        }
    }

    pub(crate) fn digests(&self) -> &[u64] {
        &self.digests[..self.len]
    }

    pub(crate) fn places(&self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator {
        self.places[..self.len].iter().map(|&place| place.into())
    }

    /// Becomes those of `digests` whose mark is `wanted`, in order.
    pub(crate) fn select(&mut self, digests: &[u64], marks: &[bool], wanted: bool) {
        let mut len = 0;
        for (start, marks) in (0..).step_by(64).zip(marks.chunks(64)) {
            let all = u64::MAX >> (64 - marks.len());
            let mut chosen = pack(marks) ^ if wanted { 0 } else { all };
            while chosen != 0 {
                let place = start + chosen.trailing_zeros() as usize;
                (self.digests[len], self.places[len]) = (digests[place], place as u16);
                len += 1;
                chosen &= chosen - 1;
            }
        }
        self.len = len;
    }

    fn select_all(&mut self, digests: &[u64]) {
        self.len = digests.len();
        self.digests[..self.len].copy_from_slice(digests);
        for (slot, place) in self.places[..self.len].iter_mut().zip(0..) {
            *slot = place;
        }
    }

    /// Takes one out, and returns its place in the block. The last one fills the gap.
    fn swap_remove(&mut self, index: usize) -> usize {
        let place = self.places[index];
        self.len -= 1;
        (self.digests[index], self.places[index]) = (self.digests[self.len], self.places[self.len]);
        place.into()
    }
}

/// Up to 64 marks as the bits of a word.
#[inline(always)]
pub(crate) fn pack(marks: &[bool]) -> u64 {
    let (eights, rest) = bytemuck::cast_slice::<bool, u8>(marks).as_chunks::<8>();
    let rest = rest
        .iter()
        .rfold(0, |bits, &mark| bits << 1 | u64::from(mark));
    eights.iter().rfold(rest, |bits, &eight| {
        // The product gathers the low bit of each byte in its top byte.
        bits << 8 | u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}

/// The working space for searching one block after another.
pub(crate) struct Search {
    missing: Selection,
    candidates: Selection,
    hits: [bool; BLOCK],
}

impl Search {
    pub(crate) fn new() -> Self {
        Self {
            missing: Selection::new(),
            candidates: Selection::new(),
            hits: [false; BLOCK],
        }
    }

    /// Sets `found[i]` if any of `stages` has `digests[i]`, and otherwise leaves it alone.
    pub(crate) fn find(&mut self, stages: &[Table], digests: &[u64], found: &mut [bool]) {
        let Self {
            missing,
            candidates,
            hits,
        } = self;
        missing.select_all(digests);
        // The newest stage is the largest, and so the likeliest to end a search.
        for stage in stages.iter().rev() {
            let first_probe = Shape {
                probes: 1,
                ..stage.shape
            };
            let passed = test(stage, &first_probe, missing.digests(), hits);
            candidates.select(missing.digests(), passed, true);
            let confirmed = test(stage, &stage.shape, candidates.digests(), hits);
            for (index, &confirmed) in candidates.places().zip(confirmed).rev() {
                if confirmed {
                    found[missing.swap_remove(index)] = true;
                }
            }
        }
    }
}

fn test<'a>(stage: &Table, shape: &Shape, digests: &[u64], hits: &'a mut [bool]) -> &'a [bool] {
    let hits = &mut hits[..digests.len()];
    let visitor = || Test(&stage.lines);
    if digests.len() <= pipeline::SHORT_BATCH {
        for (hit, &digest) in hits.iter_mut().zip(digests) {
            *hit = pipeline::visit_one(stage.simd, shape, visitor(), Digest::from_bits(digest));
        }
    } else {
        pipeline::visit_many(stage.simd, shape, visitor(), &mut source_of(digests), hits);
    }
    hits
}

/// `digests` as a [`Source`].
pub(crate) fn source_of(mut digests: &[u64]) -> impl FnMut(&mut [u64]) -> usize {
    move |out| {
        let chunk;
        (chunk, digests) = digests.split_at(digests.len().min(out.len()));
        out[..chunk.len()].copy_from_slice(chunk);
        chunk.len()
    }
}

/// The next digests: a whole block, unless they are the last.
pub(crate) fn next_block<'a>(source: Source<'_>, block: &'a mut [u64; BLOCK]) -> &'a [u64] {
    let mut len = 0;
    loop {
        let count = source(&mut block[len..BLOCK.min(len + CHUNK)]);
        len += count;
        if count == 0 || len == BLOCK {
            return &block[..len];
        }
    }
}
