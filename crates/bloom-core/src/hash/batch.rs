//! From many keys to their digests, a group at a time.

use core::ops::Range;

use super::digest::Digest;
use super::digester::Digester;
use super::strategy::HashStrategy;
use crate::cpu::{Cache, Simd};
use crate::key::{Form, Key, Slot};

/// The number of keys that a batch locates and probes together.
pub(crate) const GROUP: usize = 8;

/// The number of integers that are hashed with one call. Fewer would not repay the call.
pub(crate) const CHUNK: usize = 8 * GROUP;

/// The number of other keys that are hashed with one call.
const TEXTS: usize = 2 * GROUP;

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

    /// How many digests are best made at a time: whole groups that divide a [`CHUNK`]. Keys that
    /// are slow to hash go a few at a time, so that the filter's memory is fetched while they are hashed.
    fn step(&self) -> usize {
        CHUNK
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
}

impl Digests for &mut dyn Digests {
    fn count(&self) -> usize {
        (**self).count()
    }

    fn fill(&mut self, start: usize, digests: &mut [u64]) {
        (**self).fill(start, digests);
    }

    fn step(&self) -> usize {
        (**self).step()
    }
}

/// A batch of keys, with the means to hash them.
pub(crate) struct Keys<'a, K, S> {
    digester: &'a Digester<S>,
    keys: &'a [K],
    /// Whether the keys' bytes lie all over the heap, rather than end to end as in a file.
    are_scattered: bool,
    /// Room to encode a group of keys. It is zeroed once for the batch, if any key needs it.
    slots: Option<[Slot; TEXTS]>,
}

impl<'a, K: Key, S: HashStrategy> Keys<'a, K, S> {
    #[inline(always)]
    pub(crate) fn new(digester: &'a Digester<S>, keys: &'a [K]) -> Self {
        let address = |index: usize| Some(bytes_of(keys.get(index)?)?.as_ptr().addr());
        let span = address(TEXTS).zip(address(0));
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

    /// Starts to fetch the keys that come some way after the `count` at `start`.
    #[inline(always)]
    fn prefetch(&self, start: usize, count: usize) {
        let later = self.keys.as_ptr().wrapping_add(start + KEYS_AHEAD);
        Cache::L1.prefetch_run(later.cast(), count * size_of::<K>().min(64));
        if self.are_scattered {
            let later = self.keys.iter().skip(start + SCATTERED_AHEAD).take(count);
            for bytes in later.filter_map(bytes_of) {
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

    fn step(&self) -> usize {
        match self.keys.first().map(Key::form) {
            Some(Form::Word(_) | Form::Digest(..)) => CHUNK,
            _ => TEXTS,
        }
    }

    /// Most types of key have one form, so the compiler keeps just the branches for that form.
    fn fill(&mut self, start: usize, digests: &mut [u64]) {
        let (digester, step) = (self.digester, self.step());
        for (start, digests) in (start..).step_by(step).zip(digests.chunks_mut(step)) {
            self.prefetch(start, step);
            let keys = &self.keys[start..][..digests.len()];
            let mut forms = keys.iter().map(Key::form);
            if forms.clone().any(|form| matches!(form, Form::Digest(..))) {
                for (digest, key) in digests.iter_mut().zip(keys) {
                    *digest = digester.bits(key);
                }
            } else if forms.clone().all(|form| matches!(form, Form::Word(_))) {
                digester.digest_words(keys, digests);
            } else if forms.all(|form| digester.is_hashed_in_place(form)) {
                digester.digest_in_place(keys, digests);
            } else {
                #[allow(clippy::unnecessary_lazy_evaluations, reason = "the slots are 2 KiB")]
                let slots = self.slots.get_or_insert_with(|| [Slot::EMPTY; TEXTS]);
                for (keys, digests) in keys.chunks(TEXTS).zip(digests.chunks_mut(TEXTS)) {
                    digester.digest_encoded(keys, slots, digests);
                }
            }
        }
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

    #[inline(always)]
    fn digest_words(&self, keys: &[impl Key], digests: &mut [u64]) {
        self.simd.vectorize_narrow(
            #[inline(always)]
            move || {
                for (word, key) in digests.iter_mut().zip(keys) {
                    if let Form::Word(bits) = key.form() {
                        *word = bits;
                    }
                }
                self.strategy.hash_words(self.simd, digests);
                for digest in digests {
                    *digest = self.mixed(*digest);
                }
            },
        );
    }

    #[inline(always)]
    fn is_hashed_in_place(&self, form: Form<'_>) -> bool {
        match form {
            Form::Bytes(text) => self.leaves_alone(text),
            _ => matches!(form, Form::Binary(_)),
        }
    }

    /// As a function of its own, this loop can keep the strategy's constants in registers.
    #[inline(never)]
    fn digest_in_place(&self, keys: &[impl Key], digests: &mut [u64]) {
        for (digest, key) in digests.iter_mut().zip(keys) {
            let bytes = bytes_of(key).unwrap_or_default();
            Cache::L1.prefetch(bytes.as_ptr().wrapping_add(RUN_AHEAD));
            *digest = self.mixed(self.strategy.hash(bytes));
        }
    }

    /// Encodes a whole group before it hashes any key, because a load that spans several recent
    /// stores has to wait until those stores reach the cache.
    #[inline(never)]
    fn digest_encoded(&self, keys: &[impl Key], slots: &mut [Slot; TEXTS], digests: &mut [u64]) {
        let mut encoded = [Err(0); TEXTS];
        for ((bytes, slot), key) in encoded.iter_mut().zip(slots).zip(keys) {
            if let Some(text) = bytes_of(key) {
                Cache::L1.prefetch(text.as_ptr().wrapping_add(RUN_AHEAD));
            }
            *bytes = slot.bytes_of(key, self.rules, self.simd);
        }
        for ((digest, bytes), key) in digests.iter_mut().zip(&encoded).zip(keys) {
            *digest = self.mixed(match *bytes {
                Ok(bytes) => self.strategy.hash(bytes),
                Err(length) => self.hash_large(key, length),
            });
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
