//! From many keys to their digests.
//!
//! A chunk of keys is hashed with one call to the strategy, so the loops that take the digests need
//! not know the type of the key or of the strategy.

use core::ops::Range;

use super::{Digester, HashStrategy, mix};
use crate::cpu::{Aligned, Cache, Simd};
use crate::key::{Form, Key, Slot};

/// The keys that are hashed together.
pub(crate) const CHUNK: usize = 64;

/// How far ahead a slice of keys is fetched. The filter's own misses crowd out the CPU's prefetcher.
pub(super) const KEYS_AHEAD: usize = 5 * CHUNK;

/// Keys longer than this on average are hashed half a chunk at a time, which saves URLs that come
/// from main memory an eighth of their time or more.
const LONG_KEY: usize = 48;

/// The digests of a batch, as bits.
pub trait Digests {
    fn count(&self) -> usize;

    /// Fills `digests`, which is at most [`CHUNK`] long, with those from number `start` on.
    fn fill(&mut self, start: usize, digests: &mut [u64]);

    /// [`fill`](Self::fill) for any length.
    fn fill_all(&mut self, start: usize, digests: &mut [u64]) {
        for (start, chunk) in (start..).step_by(CHUNK).zip(digests.chunks_mut(CHUNK)) {
            self.fill(start, chunk);
        }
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
            self.fill_all(start, block);
            take(start..end, block)?;
        }
        Ok(())
    }
}

impl Digests for &[u64] {
    fn count(&self) -> usize {
        self.len()
    }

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
}

/// A batch of keys, with the means to hash them.
pub struct Keys<'a, K, S> {
    pub(super) digester: &'a Digester<S>,
    pub(super) keys: &'a [K],
    /// Cleared once for the batch, and only if some key needs one.
    slots: Option<[Slot; CHUNK]>,
}

impl<'a, K: Key, S: HashStrategy> Keys<'a, K, S> {
    #[inline(always)]
    pub(crate) fn new(digester: &'a Digester<S>, keys: &'a [K]) -> Self {
        let slots = None;
        Self {
            digester,
            keys,
            slots,
        }
    }

    #[inline(always)]
    pub(crate) fn simd(&self) -> Simd {
        self.digester.simd
    }

    #[inline(always)]
    pub(super) fn copy_words(&self, simd: Simd, keys: &[K], words: &mut [u64]) {
        let ours = self.digester.origin;
        simd.vectorize(
            #[inline(always)]
            || {
                for (word, key) in words.iter_mut().zip(keys) {
                    match key.form() {
                        Form::Word(bits) => *word = bits,
                        Form::Digest(bits, origin) => {
                            origin.assert_is(ours);
                            *word = bits;
                        }
                        Form::Bytes(_) | Form::Binary(_) | Form::Encoded => {}
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn hash_in_place(&self, keys: &[K; CHUNK], upcoming: &[K], hashes: &mut [u64]) {
        let Aligned(slices) = &Aligned::<[_; CHUNK]>(core::array::from_fn(
            #[inline(always)]
            |index| bytes_of(&keys[index]).unwrap_or_default(),
        ));
        // A CPU fetches only so many cache lines at once, and stalls when asked for more. So long
        // keys go in groups, each hashed while the bytes of a later one are on their way.
        let sample_bytes: usize = slices[..8].iter().map(|bytes| bytes.len()).sum();
        let group = if sample_bytes > 8 * LONG_KEY {
            CHUNK / 2
        } else {
            CHUNK
        };
        let mut upcoming = upcoming.chunks(group);
        for (slices, hashes) in slices.chunks(group).zip(hashes.chunks_mut(group)) {
            prefetch_bytes(upcoming.next().unwrap_or_default());
            (self.digester.strategy).hash_many(self.simd(), slices, hashes);
        }
    }

    /// Prepares all the keys' bytes before it hashes any, so that no load waits on a fresh store.
    #[inline(always)]
    fn hash_prepared(&mut self, keys: &[K], hashes: &mut [u64]) {
        let digester = self.digester;
        #[allow(clippy::unnecessary_lazy_evaluations, reason = "the slots are 8 KiB")]
        let slots = self.slots.get_or_insert_with(|| [Slot::EMPTY; CHUNK]);
        let mut slices: [&[u8]; CHUNK] = [&[]; CHUNK];
        let mut large_lengths = [0; CHUNK];
        let mut has_large = false;
        for (index, (key, slot)) in keys.iter().zip(slots).enumerate() {
            match slot.bytes_of(key, digester.rules, digester.simd) {
                Ok(bytes) => slices[index] = bytes,
                Err(length) => (large_lengths[index], has_large) = (length, true),
            }
        }
        (digester.strategy).hash_many(digester.simd, &slices[..keys.len()], hashes);
        if has_large {
            for index in (0..keys.len()).filter(|&index| large_lengths[index] > 0) {
                hashes[index] = digester.hash_large(&keys[index], large_lengths[index]);
            }
        }
    }
}

impl<K: Key, S: HashStrategy> Digests for Keys<'_, K, S> {
    fn count(&self) -> usize {
        self.keys.len()
    }

    fn fill(&mut self, start: usize, digests: &mut [u64]) {
        let (digester, simd) = (self.digester, self.simd());
        let (keys, later) = self.keys[start..].split_at(digests.len());
        prefetch_keys(later);
        let upcoming = later.chunks(CHUNK).nth(1).unwrap_or_default();

        let all = |wanted: fn(Form<'_>) -> bool| keys.iter().all(|key| wanted(key.form()));
        if all(|form| matches!(form, Form::Digest(..))) {
            return self.copy_words(simd, keys, digests);
        }
        if all(|form| matches!(form, Form::Word(_))) {
            self.copy_words(simd, keys, digests);
            digester.strategy.hash_words(simd, digests);
        } else if let Some(chunk) = keys.first_chunk()
            && !digester.has_rules
            && all(|form| matches!(form, Form::Bytes(_) | Form::Binary(_)))
        {
            simd.vectorize(
                #[inline(always)]
                || self.hash_in_place(chunk, upcoming, digests),
            );
        } else if all(|form| matches!(form, Form::Bytes(_) | Form::Binary(_) | Form::Encoded)) {
            prefetch_bytes(upcoming);
            simd.vectorize(
                #[inline(always)]
                || self.hash_prepared(keys, digests),
            );
        } else {
            // Only `dyn Key` can mix forms.
            for (digest, key) in digests.iter_mut().zip(keys) {
                *digest = digester.digest(key).to_bits();
            }
            return;
        }
        mix_all(&digester.strategy, simd, digests);
    }
}

#[inline(always)]
pub(super) fn bytes_of(key: &(impl Key + ?Sized)) -> Option<&[u8]> {
    match key.form() {
        Form::Bytes(bytes) | Form::Binary(bytes) => Some(bytes),
        _ => None,
    }
}

/// Starts to fetch a later chunk of `keys`. Only keys of one word are few enough cache lines to go
/// straight to L1: fetched that way from main memory, text takes half as long again.
#[inline(always)]
fn prefetch_keys<K>(keys: &[K]) {
    let start = keys.as_ptr().wrapping_add(KEYS_AHEAD).cast();
    let into = if size_of::<K>() <= 8 {
        Cache::L1
    } else {
        Cache::L2
    };
    into.prefetch_run(start, CHUNK * size_of::<K>().min(64));
}

/// Starts to fetch the keys' bytes.
#[inline]
fn prefetch_bytes<K: Key>(keys: &[K]) {
    match run_of(keys) {
        Some((start, length)) => Cache::L2.prefetch_run(start, length),
        None => prefetch_each(keys),
    }
}

/// The start and length of the keys' bytes, if they seem to lie end to end, as in a file.
#[inline(always)]
pub(super) fn run_of<K: Key>(keys: &[K]) -> Option<(*const u8, usize)> {
    let start = bytes_of(keys.first()?)?.as_ptr();
    let end = bytes_of(keys.last()?)?.as_ptr_range().end;
    let length = end.addr().wrapping_sub(start.addr());
    (length <= 2 * 64 * keys.len()).then_some((start, length))
}

#[inline(always)]
pub(super) fn prefetch_each<K: Key>(keys: &[K]) {
    for bytes in keys.iter().filter_map(bytes_of) {
        Cache::L2.prefetch(bytes.as_ptr());
        Cache::L2.prefetch(bytes.as_ptr_range().end);
    }
}

/// Turns the hashes of `strategy` into digests.
#[inline(always)]
pub(super) fn mix_all(strategy: &impl HashStrategy, simd: Simd, hashes: &mut [u64]) {
    if !strategy.is_well_mixed() {
        simd.vectorize(
            #[inline(always)]
            || hashes.iter_mut().for_each(|hash| *hash = mix(*hash)),
        );
    }
}
