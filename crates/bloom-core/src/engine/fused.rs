//! A batch of keys in one loop, with the hash inlined into it.
//!
//! This beats [stages](super::batch) wherever hashing is scalar work, as it is for text, since the
//! CPU then hashes one key while it probes for another. The loop is compiled for each type of key
//! and each strategy, so it serves only the commonest shape.

use super::{Visit, cache_for};
use crate::cpu::Cache;
use crate::hash::{HashStrategy, Keys};
use crate::kernel::{Kernels, Usual, WithKernels};
use crate::key::Key;
use crate::sizing::{Layout, Probe, SPLIT_WORDS, Shape, Wide};

/// How many keys wait between their hash and their visit. Even in the cache this pays: an insert's
/// address is then known early, and later loads need not wait to learn it.
const RING: usize = 32;

/// Acts as [`visit_many`](super::visit_many) if the shape and the keys suit this loop. Otherwise it
/// does nothing, and says so.
#[inline(always)]
pub(crate) fn visit_fused<V: Visit, K: Key, S: HashStrategy>(
    shape: &Shape,
    visitor: V,
    keys: &Keys<'_, K, S>,
    answers: &mut [bool],
) -> bool {
    let suits = shape.is_one_split_probe() && keys.suit_inlining();
    let Some(usual) = Usual::of(keys.simd()).filter(|_| suits) else {
        return false;
    };
    usual.run(Fused {
        shape: *shape,
        visitor,
        keys,
        answers,
    });
    true
}

struct Fused<'a, V, K, S> {
    shape: Shape,
    visitor: V,
    keys: &'a Keys<'a, K, S>,
    answers: &'a mut [bool],
}

impl<V: Visit, K: Key, S: HashStrategy> WithKernels for Fused<'_, V, K, S> {
    type Output = ();

    #[inline(always)]
    fn run(self, kernels: impl Kernels) {
        let Self {
            shape,
            mut visitor,
            keys,
            answers,
        } = self;
        let into = cache_for::<V>(&shape).unwrap_or(Cache::L1);
        let (digester, keys) = keys.parts();
        let answers = &mut answers[..if V::ANSWERS { keys.len() } else { 0 }];
        let mut ring = [Probe::default(); RING];
        for (index, key) in keys.iter().enumerate() {
            let waiting = &mut ring[index % RING];
            if let Some(earlier) = index.checked_sub(RING) {
                let answer = visitor.visit::<SPLIT_WORDS>(kernels, core::iter::once(*waiting));
                if V::ANSWERS {
                    answers[earlier] = answer;
                }
            }
            let digest = digester.bits(key, false);
            (*waiting, _) = shape.probe::<Wide>(Layout::Split, 0, digest, digest);
            visitor.prefetch::<SPLIT_WORDS>(waiting.block, into);
        }
        for index in keys.len().saturating_sub(RING)..keys.len() {
            let answer =
                visitor.visit::<SPLIT_WORDS>(kernels, core::iter::once(ring[index % RING]));
            if V::ANSWERS {
                answers[index] = answer;
            }
        }
    }
}
