//! From many keys to their digests, a group at a time.

use super::digest::{Digest, mix};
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

/// Room to encode a group of keys. A batch zeroes it only once, and so can afford slots that hold a
/// record of two URLs.
type Slots = [Slot<256>; GROUP];

/// A batch of keys, with the means to hash them.
pub(crate) struct Keys<'a, K, S> {
    digester: &'a Digester<S>,
    keys: &'a [K],
    /// Whether the keys' bytes lie all over the heap, rather than end to end as in a file.
    are_scattered: bool,
    /// Made when a key first needs it.
    slots: Option<Slots>,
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

    /// [`Digests::groups`], counted from the key at `start`. Most types of key always have the same
    /// [`Form`], so the compiler keeps only that form's branch.
    #[inline(always)]
    fn groups_from(&mut self, start: usize, simd: Simd) -> impl FnMut(usize, &mut [u64; GROUP]) {
        let (digester, are_scattered) = (self.digester, self.are_scattered);
        let (groups, slots) = (self.keys[start..].as_chunks::<GROUP>().0, &mut self.slots);
        #[inline(always)]
        move |group, digests| {
            let keys = &groups[group];
            prefetch_after(groups, group, are_scattered);
            if !all(keys, |form| !matches!(form, Form::Digest(..))) {
                for (digest, key) in digests.iter_mut().zip(keys) {
                    *digest = digester.bits(key);
                }
            } else if all(keys, |form| matches!(form, Form::Word(_))) {
                digester.digest_words(simd, keys, digests);
            } else if digester.are_hashed_in_place(keys) {
                digester.digest_in_place(keys, digests);
            } else {
                digester.digest_encoded(keys, slots, digests);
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
                let mut fill_group = self.groups_from(start, simd);
                for (index, group) in groups.iter_mut().enumerate() {
                    fill_group(index, group);
                }
            },
        );
    }

    #[inline(always)]
    fn groups(&mut self, simd: Simd) -> impl FnMut(usize, &mut [u64; GROUP]) {
        self.groups_from(0, simd)
    }
}

/// Starts to fetch keys that come some way after `group`.
#[inline(always)]
fn prefetch_after<K: Key>(groups: &[[K; GROUP]], group: usize, are_scattered: bool) {
    let later = groups.as_ptr().wrapping_add(group + KEYS_AHEAD / GROUP);
    Cache::L1.prefetch_run(later.cast(), GROUP * size_of::<K>().min(64));
    if are_scattered && let Some(later) = groups.get(group + SCATTERED_AHEAD / GROUP) {
        for bytes in later.iter().filter_map(bytes_of) {
            Cache::L2.prefetch(bytes.as_ptr());
            Cache::L2.prefetch(bytes.as_ptr_range().end);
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
        // The copy stores the words at once. A vector load of words that were stored singly stalls.
        let mut hashes = words;
        self.strategy.hash_words(simd, &mut hashes);
        self.mix_group(&mut hashes);
        *digests = hashes;
    }

    /// Whether all the keys are bytes that no rule changes.
    #[inline(always)]
    fn are_hashed_in_place(&self, keys: &[impl Key; GROUP]) -> bool {
        let rules = self.rules;
        let is_left_alone = |form: Form<'_>| match form {
            Form::Bytes(text) => rules.leaves(text),
            _ => true,
        };
        all(keys, |form| {
            matches!(form, Form::Bytes(_) | Form::Binary(_))
        }) && (!rules.any() || all(keys, is_left_alone))
    }

    #[inline(always)]
    fn digest_in_place(&self, keys: &[impl Key; GROUP], digests: &mut [u64; GROUP]) {
        for (digest, key) in digests.iter_mut().zip(keys) {
            let bytes = bytes_of(key).unwrap_or_default();
            Cache::L1.prefetch(bytes.as_ptr().wrapping_add(RUN_AHEAD));
            *digest = self.strategy.hash(bytes);
        }
        self.mix_group(digests);
    }

    /// [`mixed`](Self::mixed) for a group, with one question to a strategy that is chosen at run time.
    #[inline(always)]
    fn mix_group(&self, hashes: &mut [u64; GROUP]) {
        if !self.strategy.is_well_mixed() {
            for hash in hashes {
                *hash = mix(*hash);
            }
        }
    }

    /// Encodes the whole group before it hashes any key, because a load that spans several recent
    /// stores has to wait until those stores reach the cache.
    #[inline(never)]
    fn digest_encoded(
        &self,
        keys: &[impl Key; GROUP],
        slots: &mut Option<Slots>,
        digests: &mut [u64; GROUP],
    ) {
        #[allow(clippy::unnecessary_lazy_evaluations, reason = "the slots are 2 KiB")]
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

/// A plain loop, since the compiler leaves `Iterator::all` out of line for a long test.
#[inline(always)]
fn all(keys: &[impl Key; GROUP], test: impl Fn(Form<'_>) -> bool) -> bool {
    let mut all = true;
    for key in keys {
        all &= test(key.form());
    }
    all
}

#[inline(always)]
fn bytes_of(key: &(impl Key + ?Sized)) -> Option<&[u8]> {
    match key.form() {
        Form::Bytes(bytes) | Form::Binary(bytes) => Some(bytes),
        _ => None,
    }
}
