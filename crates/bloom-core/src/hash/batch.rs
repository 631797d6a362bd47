//! From many keys to their digests, a group at a time.

use core::ops::Range;

use super::digest::{Digest, mix};
use super::digester::Digester;
use super::strategy::{GROUP, HashStrategy};
use crate::cpu::{Cache, Simd};
use crate::key::{Form, Key, Slot};

/// A good length for a buffer of digests: several groups, and small enough for the stack.
pub(crate) const CHUNK: usize = 4 * GROUP;

/// How many keys ahead the slice of keys is prefetched. The CPU's own prefetcher is crowded out by
/// the filter's cache misses.
const KEYS_AHEAD: usize = 320;

/// How many keys ahead the bytes of scattered keys are prefetched.
const SCATTERED_AHEAD: usize = 64;

/// How many bytes past each key are prefetched, for keys that lie end to end. Scattered keys gain
/// nothing by it, but a branch would cost as much as the prefetch.
const RUN_AHEAD: usize = 2048;

/// The digests of a batch, as numbers.
pub trait Digests {
    /// The number of digests in the batch.
    fn count(&self) -> usize;

    /// Writes the digests from number `start` on, until `digests` is full.
    fn fill(&mut self, start: usize, digests: &mut [u64]);

    /// [`fill`](Self::fill) for exactly one group.
    fn fill_group(&mut self, start: usize, digests: &mut [u64; GROUP]) {
        self.fill(start, digests);
    }

    #[inline(always)]
    fn inlined(&mut self, start: usize, digests: &mut [u64; GROUP]) {
        self.fill_group(start, digests);
    }

    /// Hands the digests to `take` in blocks as long as `buffer`, each with its place in the batch.
    fn for_each_block<E>(
        &mut self,
        buffer: &mut [u64],
        mut take: impl FnMut(Range<usize>, &[u64]) -> Result<(), E>,
    ) -> Result<(), E>
    where
        Self: Sized,
    {
        for start in (0..self.count()).step_by(buffer.len()) {
            let end = self.count().min(start + buffer.len());
            let block = &mut buffer[..end - start];
            self.fill(start, block);
            take(start..end, block)?;
        }
        Ok(())
    }
}

impl Digests for &[u64] {
    fn count(&self) -> usize {
        self.len()
    }

    #[inline]
    fn fill(&mut self, start: usize, digests: &mut [u64]) {
        digests.copy_from_slice(&self[start..][..digests.len()]);
    }

    fn fill_group(&mut self, start: usize, digests: &mut [u64; GROUP]) {
        digests.copy_from_slice(&self[start..][..GROUP]);
    }
}

impl Digests for &mut dyn Digests {
    fn count(&self) -> usize {
        (**self).count()
    }

    fn fill(&mut self, start: usize, digests: &mut [u64]) {
        (**self).fill(start, digests);
    }
}

/// A batch of keys, with the means to hash them.
pub struct Keys<'a, K, S> {
    digester: &'a Digester<S>,
    keys: &'a [K],
    /// Whether the keys' bytes lie all over the heap, rather than end to end as in a file.
    are_scattered: bool,
    /// Room to encode a group of keys. It is zeroed once for the batch, if any key needs it.
    slots: Option<[Slot; GROUP]>,
}

impl<'a, K: Key, S: HashStrategy> Keys<'a, K, S> {
    #[inline(always)]
    pub(crate) fn new(digester: &'a Digester<S>, keys: &'a [K]) -> Self {
        let address = |index: usize| Some(bytes_of(keys.get(index)?)?.as_ptr().addr());
        let span = address(GROUP).zip(address(0));
        Self {
            digester,
            keys,
            are_scattered: span.is_some_and(|(end, start)| end.wrapping_sub(start) > RUN_AHEAD),
            slots: None,
        }
    }

    #[inline(always)]
    pub(crate) fn simd(&self) -> Simd {
        self.digester.simd
    }

    /// The form of a key is a constant of its type, except for `dyn Key` and some enums. So the
    /// compiler usually keeps just one of these branches.
    #[inline(always)]
    fn digest_group(&mut self, start: usize, digests: &mut [u64; GROUP]) {
        let digester = self.digester;
        let keys: &[K; GROUP] = self.keys[start..].first_chunk().expect("a whole group");
        let later = keys.as_ptr().wrapping_add(KEYS_AHEAD);
        Cache::L1.prefetch_run(later.cast(), GROUP * size_of::<K>().min(64));

        if keys.iter().any(|key| matches!(key.form(), Form::Digest(..))) {
            for (digest, key) in digests.iter_mut().zip(keys) {
                *digest = digester.bits(key);
            }
            return;
        }
        if keys.iter().all(|key| matches!(key.form(), Form::Word(_))) {
            let mut words = [0; GROUP];
            for (word, key) in words.iter_mut().zip(keys) {
                if let Form::Word(bits) = key.form() {
                    *word = bits;
                }
            }
            digester.strategy.hash_words(digester.simd, &mut words);
            *digests = words;
        } else {
            self.prefetch_scattered(start + SCATTERED_AHEAD);
            self.hash_bytes(keys, digests);
        }
        if !digester.strategy.is_well_mixed() {
            for digest in digests {
                *digest = mix(*digest);
            }
        }
    }

    /// Hashes text where it lies, unless a rule changes it. The other keys are encoded first.
    #[inline(always)]
    fn hash_bytes(&mut self, keys: &[K; GROUP], hashes: &mut [u64; GROUP]) {
        let digester = self.digester;
        let mut to_encode = 0;
        for (index, (hash, key)) in hashes.iter_mut().zip(keys).enumerate() {
            if let Some(bytes) = bytes_of(key) {
                Cache::L1.prefetch(bytes.as_ptr().wrapping_add(RUN_AHEAD));
                if matches!(key.form(), Form::Binary(_)) || digester.leaves_alone(bytes) {
                    *hash = digester.strategy.hash(bytes);
                    continue;
                }
            }
            to_encode |= 1 << index;
        }
        if to_encode != 0 {
            self.hash_encoded(keys, to_encode, hashes);
        }
    }

    /// Hashes the keys whose bit is set in `chosen`. All are encoded before any is hashed, because a
    /// load that spans several recent stores has to wait until those stores reach the cache.
    #[inline(never)]
    fn hash_encoded(&mut self, keys: &[K; GROUP], chosen: u32, hashes: &mut [u64; GROUP]) {
        let digester = self.digester;
        #[allow(clippy::unnecessary_lazy_evaluations, reason = "the slots are 2 KiB")]
        let slots = self.slots.get_or_insert_with(|| [Slot::EMPTY; GROUP]);
        let (mut encoded, mut count) = ([(0, &[][..]); GROUP], 0);
        for (index, slot) in set_bits(chosen).zip(slots) {
            match slot.bytes_of(&keys[index], digester.rules, digester.simd) {
                Ok(bytes) => (encoded[count], count) = ((index, bytes), count + 1),
                Err(length) => hashes[index] = digester.hash_large(&keys[index], length),
            }
        }
        for &(index, bytes) in &encoded[..count] {
            hashes[index] = digester.strategy.hash(bytes);
        }
    }

    /// Prefetches both ends of each key in the group at `start`, if the keys are scattered.
    #[inline(always)]
    fn prefetch_scattered(&self, start: usize) {
        if self.are_scattered {
            let group = self.keys.get(start..start + GROUP).unwrap_or_default();
            for bytes in group.iter().filter_map(bytes_of) {
                Cache::L2.prefetch(bytes.as_ptr());
                Cache::L2.prefetch(bytes.as_ptr_range().end);
            }
        }
    }
}

impl<K: Key, S: HashStrategy> Digests for Keys<'_, K, S> {
    fn count(&self) -> usize {
        self.keys.len()
    }

    fn fill(&mut self, start: usize, digests: &mut [u64]) {
        let (groups, rest) = digests.as_chunks_mut();
        let rest_keys = &self.keys[start + groups.len() * GROUP..][..rest.len()];
        for (start, group) in (start..).step_by(GROUP).zip(groups) {
            self.fill_group(start, group);
        }
        for (digest, key) in rest.iter_mut().zip(rest_keys) {
            *digest = self.digester.bits(key);
        }
    }

    #[inline(never)]
    fn fill_group(&mut self, start: usize, digests: &mut [u64; GROUP]) {
        self.simd().vectorize_narrow(
            #[inline(always)]
            move || self.digest_group(start, digests),
        );
    }

    #[inline(always)]
    fn inlined(&mut self, start: usize, digests: &mut [u64; GROUP]) {
        self.digest_group(start, digests);
    }
}

impl<S: HashStrategy> Digester<S> {
    /// Sets `digests[i]` to the digest of `keys[i]`.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn digest_many<K: Key>(&self, keys: &[K], digests: &mut [Digest]) {
        assert_eq!(
            keys.len(),
            digests.len(),
            "there must be one digest for each key"
        );
        let (mut keys, mut chunk, origin) = (Keys::new(self, keys), [0; CHUNK], self.origin);
        for (start, digests) in (0..).step_by(CHUNK).zip(digests.chunks_mut(CHUNK)) {
            keys.fill(start, &mut chunk[..digests.len()]);
            for (digest, &bits) in digests.iter_mut().zip(&chunk) {
                *digest = Digest { bits, origin };
            }
        }
    }
}

#[inline(always)]
fn bytes_of(key: &(impl Key + ?Sized)) -> Option<&[u8]> {
    match key.form() {
        Form::Bytes(bytes) | Form::Binary(bytes) => Some(bytes),
        _ => None,
    }
}

/// The places of the bits that are set in a mask of a group's keys, in rising order.
#[inline(always)]
fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize % GROUP)?;
        mask &= mask - 1;
        Some(place)
    })
}
