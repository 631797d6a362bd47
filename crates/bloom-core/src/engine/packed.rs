//! A batch of keys in the commonest shape, one probe of a split block, on AVX2.
//!
//! It departs from the [general batch](super::batch) in two ways. A probe is packed into eight
//! bytes. And keys are located eight at a time between the visits, so that memory is on its way all
//! the time, which on Zen 3 saves a filter outside the cache a fifth of its time.

use core::iter::once;

use super::{Visit, cache_for};
use crate::cpu::{Avx2, Cache};
use crate::hash::{CHUNK, Digests};
use crate::kernel::locate_split;
use crate::sizing::{Probe, SPLIT_WORDS, Shape};

const GROUP: usize = 8;
const GROUPS: usize = CHUNK / GROUP;

/// The top half of a probe's pattern, and its block.
type Packed = [u32; 2];

/// [`visit_many`](super::visit_many) for a shape that has one split probe and is narrow.
pub(super) fn visit_packed<V: Visit>(
    avx2: Avx2,
    shape: &Shape,
    visitor: V,
    digests: &mut dyn Digests,
    answers: &mut [bool],
) {
    let blocks = 2 * shape.lines as u32;
    avx2.enable(
        #[inline(always)]
        || match cache_for::<V>(shape) {
            None => in_ring(avx2, blocks, visitor, digests, answers, None),
            Some(Cache::L1) => in_ring(avx2, blocks, visitor, digests, answers, Some(Cache::L1)),
            Some(Cache::L2) => in_ring(avx2, blocks, visitor, digests, answers, Some(Cache::L2)),
        },
    );
}

/// Each group of a chunk takes the place of one from the chunk before, which is visited first.
#[inline(always)]
fn in_ring<V: Visit>(
    avx2: Avx2,
    blocks: u32,
    mut visitor: V,
    source: &mut dyn Digests,
    answers: &mut [bool],
    prefetch: Option<Cache>,
) {
    #[repr(align(64))]
    struct Buffers([u64; CHUNK], [[Packed; GROUP]; GROUPS], [bool; CHUNK]);

    let Buffers(digests, ring, unwanted) =
        &mut Buffers([0; CHUNK], [[[0; 2]; GROUP]; GROUPS], [false; CHUNK]);
    let (count, mut waiting) = (source.count(), 0..0);
    loop {
        let chunk = waiting.end..count.min(waiting.end + CHUNK);
        let answers = match answers.get_mut(waiting.clone()) {
            Some(answers) if V::ANSWERS => answers,
            _ => &mut unwanted[..waiting.len()],
        };
        // Only the last chunk can be short. Its stale digests are located too, but never visited.
        if chunk.is_empty() {
            return visit(avx2, &mut visitor, ring.as_flattened(), answers);
        }
        source.fill(chunk.start, &mut digests[..chunk.len()]);
        let (answers, _) = answers.as_chunks_mut::<GROUP>();
        for group in 0..GROUPS {
            if let Some(into) = prefetch {
                for [_, block] in ring[(group + GROUPS - 1) % GROUPS] {
                    visitor.prefetch::<SPLIT_WORDS>(block.into(), into);
                }
            }
            if let Some(answers) = answers.get_mut(group) {
                visit(avx2, &mut visitor, &ring[group], answers);
            }
            let halves = ring[group].as_chunks_mut().0.iter_mut();
            for (located, digests) in halves.zip(digests[group * GROUP..].as_chunks().0) {
                *located = locate_split(avx2, digests, blocks);
            }
            // Scalar loads of the probes are cheaper than what the compiler would extract from the vectors.
            core::hint::black_box(&mut *ring);
        }
        waiting = chunk;
    }
}

#[inline(always)]
fn visit<V: Visit>(avx2: Avx2, visitor: &mut V, probes: &[Packed], answers: &mut [bool]) {
    for (&[pattern, block], slot) in probes.iter().zip(answers) {
        let (block, pattern) = (block.into(), u64::from(pattern) << 32);
        let answer = visitor.visit::<SPLIT_WORDS>(avx2, once(Probe { block, pattern }));
        if V::ANSWERS {
            *slot = answer;
        }
    }
}
