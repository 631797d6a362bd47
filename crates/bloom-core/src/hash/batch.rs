//! From many keys to their digests, a group at a time.

use super::digest::Digest;
use super::digester::Digester;
use super::digests::{CHUNK, Digests, GROUP};
use super::strategy::HashStrategy;
use crate::cpu::{Cache, Simd};
use crate::key::{Form, Key, Slot};

/// How many keys ahead the slice of keys is prefetched. The CPU's own prefetcher is crowded out by
/// the filter's cache misses.
const KEYS_AHEAD: usize = 320;

/// How many keys ahead the bytes of scattered keys are prefetched.
const SCATTERED_AHEAD: usize = 64;

/// How far past each key's start to prefetch, which helps keys that lie end to end. The prefetch is
/// wasted on scattered keys, but a branch to skip it would cost as much.
const RUN_AHEAD: usize = 2048;

/// A batch of keys, with the means to hash them.
pub(crate) struct Keys<'a, K, S> {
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
        let span = address(2 * GROUP).zip(address(0));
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

    /// Starts to fetch keys that come some way after the group at `start`.
    #[inline(always)]
    fn prefetch(&self, start: usize) {
        let later = self.keys.as_ptr().wrapping_add(start + KEYS_AHEAD);
        Cache::L1.prefetch_run(later.cast(), GROUP * size_of::<K>().min(64));
        if self.are_scattered
            && let Some(later) = self.keys.get(start + SCATTERED_AHEAD..)
            && let Some(group) = later.first_chunk::<GROUP>()
        {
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

    #[inline(never)]
    fn fill(&mut self, start: usize, digests: &mut [u64]) {
        let (groups, rest) = digests.as_chunks_mut();
        let rest_keys = &self.keys[start + groups.len() * GROUP..][..rest.len()];
        for (digest, key) in rest.iter_mut().zip(rest_keys) {
            *digest = self.digester.bits(key);
        }
        self.simd().vectorize_narrow(
            #[inline(always)]
            move |simd| {
                for (index, group) in groups.iter_mut().enumerate() {
                    self.fill_group(simd, start + index * GROUP, group);
                }
            },
        );
    }

    /// Most types of key always have the same [`Form`], so the compiler keeps only that form's branch.
    #[inline(always)]
    fn fill_group(&mut self, simd: Simd, start: usize, digests: &mut [u64; GROUP]) {
        self.prefetch(start);
        let digester = self.digester;
        let keys: &[K; GROUP] = self.keys[start..].first_chunk().expect("a whole group");
        if !all(keys, |form| !matches!(form, Form::Digest(..))) {
            for (digest, key) in digests.iter_mut().zip(keys) {
                *digest = digester.bits(key);
            }
        } else if all(keys, |form| matches!(form, Form::Word(_))) {
            digester.digest_words(simd, keys, digests);
        } else if digester.are_hashed_in_place(keys) {
            digester.digest_in_place(keys, digests);
        } else {
            digester.digest_encoded(keys, &mut self.slots, digests);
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
    fn digest_words(&self, simd: Simd, keys: &[impl Key; GROUP], digests: &mut [u64; GROUP]) {
        let mut words = [0; GROUP];
        for (word, key) in words.iter_mut().zip(keys) {
            if let Form::Word(bits) = key.form() {
                *word = bits;
            }
        }
        self.strategy.hash_words(simd, &mut words);
        for (digest, hash) in digests.iter_mut().zip(words) {
            *digest = self.mixed(hash);
        }
    }

    /// Whether all the keys are bytes that no rule changes.
    #[inline(always)]
    fn are_hashed_in_place(&self, keys: &[impl Key; GROUP]) -> bool {
        let is_left_alone = |form: Form<'_>| match form {
            Form::Bytes(text) => self.rules.leaves(text),
            _ => true,
        };
        all(keys, |form| {
            matches!(form, Form::Bytes(_) | Form::Binary(_))
        }) && (!self.rules.any() || all(keys, is_left_alone))
    }

    #[inline(always)]
    fn digest_in_place(&self, keys: &[impl Key; GROUP], digests: &mut [u64; GROUP]) {
        for (digest, key) in digests.iter_mut().zip(keys) {
            let bytes = bytes_of(key).unwrap_or_default();
            Cache::L1.prefetch(bytes.as_ptr().wrapping_add(RUN_AHEAD));
            *digest = self.mixed(self.strategy.hash(bytes));
        }
    }

    /// Encodes the whole group before it hashes any key, because a load that spans several recent
    /// stores has to wait until those stores reach the cache.
    #[inline(never)]
    fn digest_encoded(
        &self,
        keys: &[impl Key; GROUP],
        slots: &mut Option<[Slot; GROUP]>,
        digests: &mut [u64; GROUP],
    ) {
        #[allow(clippy::unnecessary_lazy_evaluations, reason = "the slots are 1 KiB")]
        let slots = slots.get_or_insert_with(|| [Slot::EMPTY; GROUP]);
        let mut encoded = [Err(0); GROUP];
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
fn all(keys: &[impl Key; GROUP], test: impl Fn(Form<'_>) -> bool) -> bool {
    keys.iter().all(|key| test(key.form()))
}

#[inline(always)]
fn bytes_of(key: &(impl Key + ?Sized)) -> Option<&[u8]> {
    match key.form() {
        Form::Bytes(bytes) | Form::Binary(bytes) => Some(bytes),
        _ => None,
    }
}
