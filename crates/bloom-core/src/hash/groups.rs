//! From many keys to their digests, a few at a time, with the hash inlined into the caller's loop.

use super::batch::{KEYS_AHEAD, bytes_of, mix_all, prefetch_each, run_of};
use super::{HashStrategy, Keys};
use crate::cpu::{Aligned, Cache, Simd};
use crate::key::{Form, Key};

/// The keys whose digests fill two vectors of 256 bits.
pub(crate) const GROUP: usize = 8;

/// The keys that are looked at to choose how a batch is hashed.
const SAMPLE: usize = 16;

/// How many groups are hashed before the first is handed on. A vector load of digests that were
/// stored one by one has to wait until they have left the store buffer.
const LAG: usize = 2;

/// How many groups ahead the bytes of scattered keys are fetched.
const BYTES_AHEAD: usize = 8;

/// How many bytes past each key are fetched, for keys that lie end to end. For others it is in
/// vain, but a branch would cost as much.
const RUN_AHEAD: usize = 2048;

impl<K: Key, S: HashStrategy> Keys<'_, K, S> {
    /// Whether the keys need no rules, and are better hashed in groups than in chunks.
    #[inline(always)]
    pub(crate) fn suit_groups(&self) -> bool {
        let (strategy, simd) = (&self.digester.strategy, self.simd());
        let Some(sample) = self.keys.first_chunk::<SAMPLE>() else {
            return false;
        };
        match sample[0].form() {
            _ if self.digester.has_rules => false,
            Form::Word(_) if self.hashes_eight(simd) => true,
            // The compiler vectorises a hash only in the long loop over a chunk.
            Form::Word(_) => !simd.multiplies_in_vectors() && !strategy.prefers_batches(simd, &[]),
            Form::Bytes(_) | Form::Binary(_) => {
                let sample = sample
                    .each_ref()
                    .map(|key| bytes_of(key).unwrap_or_default());
                !strategy.prefers_batches(simd, &sample)
            }
            Form::Digest(..) | Form::Encoded => false,
        }
    }

    /// Hands `take` the digests of each whole group in order. The keys must
    /// [suit groups](Self::suit_groups).
    #[inline(always)]
    pub(crate) fn for_each_group(&self, simd: Simd, take: impl FnMut(&[u64; GROUP])) {
        let are_words = (self.keys.iter()).all(|key| matches!(key.form(), Form::Word(_)));
        if are_words && self.hashes_eight(simd) {
            self.hash_together(simd, take);
        } else {
            self.hash_singly(take);
        }
    }

    /// The digests of the keys after the last whole group.
    #[inline(always)]
    pub(crate) fn after_groups<'a>(&self, digests: &'a mut [u64; GROUP]) -> &'a [u64] {
        let (_, rest) = self.keys.as_chunks::<GROUP>();
        for (digest, key) in digests.iter_mut().zip(rest) {
            *digest = self.digester.bits(key, false);
        }
        &digests[..rest.len()]
    }

    #[inline(always)]
    fn hashes_eight(&self, simd: Simd) -> bool {
        let strategy = &self.digester.strategy;
        simd.multiplies_in_vectors() && strategy.hash_eight(simd, [0; GROUP]).is_some()
    }

    #[inline(always)]
    fn hash_together(&self, simd: Simd, mut take: impl FnMut(&[u64; GROUP])) {
        let strategy = &self.digester.strategy;
        for keys in self.keys.as_chunks::<GROUP>().0 {
            prefetch_later(keys);
            let mut words = [0; GROUP];
            self.copy_words(simd, keys, &mut words);
            let hashes = strategy.hash_eight(simd, words);
            let mut digests = hashes.expect("`hash_eight` answers for all words or for none");
            mix_all(strategy, simd, &mut digests);
            take(&digests);
        }
    }

    #[inline(always)]
    fn hash_singly(&self, mut take: impl FnMut(&[u64; GROUP])) {
        let (digester, (groups, _)) = (self.digester, self.keys.as_chunks::<GROUP>());
        let are_scattered = run_of(&self.keys[..SAMPLE]).is_none();
        let Aligned(hashed) = &mut Aligned([[0; GROUP]; 2 * LAG]);
        for turn in 0..groups.len() + LAG {
            if are_scattered && let Some(later) = groups.get(turn + BYTES_AHEAD) {
                prefetch_each(later);
            }
            if let Some(keys) = groups.get(turn) {
                prefetch_later(keys);
                for (digest, key) in hashed[turn % (2 * LAG)].iter_mut().zip(keys) {
                    if let Some(bytes) = bytes_of(key) {
                        Cache::L1.prefetch(bytes.as_ptr().wrapping_add(RUN_AHEAD));
                    }
                    *digest = digester.bits(key, false);
                }
            }
            if let Some(earlier) = turn.checked_sub(LAG) {
                take(&hashed[earlier % (2 * LAG)]);
            }
        }
    }
}

/// Starts to fetch a later group of the slice that `keys` lie in.
#[inline(always)]
fn prefetch_later<K>(keys: &[K; GROUP]) {
    let later = keys.as_ptr().wrapping_add(KEYS_AHEAD);
    Cache::L1.prefetch_run(later.cast(), GROUP * size_of::<K>().min(64));
}
