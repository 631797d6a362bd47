//! From keys to digests, one at a time or in chunks.

use core::ops::Range;

use crate::kernel::prefetch;
use crate::key::{Form, Scratch, Slot};
use crate::pipeline::CHUNK;
use crate::{Digest, Encoder, Error, HashStrategy, Identity, Key, KeyRules, Simd, mix};

/// A strategy with key rules: all that is needed to turn keys into [`Digest`]s.
///
/// Every filter has one. Make your own to hash keys before the filter's size is known.
#[derive(Clone, Debug)]
pub struct Digester<S> {
    strategy: S,
    rules: KeyRules,
    /// `rules.any()`, as one byte to test on the path of every key.
    has_rules: bool,
    pub(crate) simd: Simd,
}

impl<S: HashStrategy> Digester<S> {
    /// A digester that hashes with `strategy` under `rules`.
    pub fn new(strategy: S, rules: KeyRules) -> Self {
        Self {
            strategy,
            rules,
            has_rules: rules.any(),
            simd: Simd::detect(),
        }
    }

    /// The hash strategy.
    pub fn strategy(&self) -> &S {
        &self.strategy
    }

    /// The key rules.
    pub fn rules(&self) -> KeyRules {
        self.rules
    }

    /// The digest of `key`.
    #[inline(always)]
    pub fn digest<K: Key + ?Sized>(&self, key: &K) -> Digest {
        let hash = match key.form() {
            Form::Digest(digest) => return digest,
            Form::Word(word) => self.strategy.hash(&word.to_le_bytes()),
            Form::Bytes(bytes) if !self.has_rules => self.strategy.hash(bytes),
            Form::Bytes(bytes) => self.hash_text(bytes),
            Form::Encoded => self.hash_encoded(key),
        };
        Digest::from_bits(if self.strategy.is_well_mixed() {
            hash
        } else {
            mix(hash)
        })
    }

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
        let (mut source, mut chunk) = (self.source(keys), [0; CHUNK]);
        for digests in digests.chunks_mut(CHUNK) {
            source(&mut chunk);
            for (digest, &bits) in digests.iter_mut().zip(&chunk) {
                *digest = Digest::from_bits(bits);
            }
        }
    }

    /// Fails with the first difference that would give one key two digests.
    pub(crate) fn ensure_same(&self, other: &Digester<impl HashStrategy>) -> Result<(), Error> {
        Identity::of(&self.strategy).ensure_same(&Identity::of(&other.strategy))?;
        self.rules.ensure_same(other.rules)
    }

    /// The digests of `keys`, as a [`Source`](crate::pipeline::Source).
    #[inline]
    pub(crate) fn source<K: Key>(&self, mut keys: &[K]) -> impl FnMut(&mut [u64]) -> usize {
        move |digests| {
            let chunk;
            (chunk, keys) = keys.split_at(keys.len().min(digests.len()));
            let upcoming = &keys[..keys.len().min(chunk.len())];
            self.digest_chunk(chunk, upcoming, &mut digests[..chunk.len()]);
            chunk.len()
        }
    }

    /// The digests of what `keys` yields, as a [`Source`](crate::pipeline::Source).
    #[inline]
    pub(crate) fn iter_source<K: Key>(
        &self,
        keys: impl Iterator<Item = K>,
    ) -> impl FnMut(&mut [u64]) -> usize {
        let (mut keys, mut chunk) = (keys.fuse(), alloc::vec::Vec::new());
        move |digests| {
            chunk.clear();
            chunk.extend(keys.by_ref().take(digests.len()));
            self.source(&chunk)(digests)
        }
    }

    #[inline(never)]
    fn hash_text(&self, text: &[u8]) -> u64 {
        let mut slot = Slot::EMPTY;
        match self.rules.apply_quickly(self.simd, text, &mut slot) {
            Some(bytes) => self.strategy.hash(bytes),
            None => self.hash_encoded(text),
        }
    }

    #[inline(never)]
    fn hash_encoded<K: Key + ?Sized>(&self, key: &K) -> u64 {
        let mut scratch = Scratch::new();
        let encoding = Encoder::append(key, self.rules, &mut scratch);
        self.strategy.hash(&scratch[encoding])
    }

    /// Digests at most [`CHUNK`] keys, and starts to fetch the bytes of the `upcoming` ones.
    #[inline]
    fn digest_chunk<K: Key>(&self, keys: &[K], upcoming: &[K], out: &mut [u64]) {
        let all = |wanted: fn(Form<'_>) -> bool| keys.iter().all(|key| wanted(key.form()));
        if all(|form| matches!(form, Form::Digest(_))) {
            return self.copy_words(keys, out);
        }
        if all(|form| matches!(form, Form::Word(_))) {
            self.copy_words(keys, out);
            self.strategy.hash_words(self.simd, out);
        } else if all(|form| matches!(form, Form::Bytes(_) | Form::Encoded)) {
            prefetch_bytes(upcoming);
            self.simd.vectorize(
                #[inline(always)]
                || match keys.first_chunk() {
                    Some(chunk)
                        if !self.has_rules && all(|form| matches!(form, Form::Bytes(_))) =>
                    {
                        self.hash_in_place(chunk, out);
                    }
                    _ => self.hash_prepared(keys, out),
                },
            );
        } else {
            // Only `dyn Key` can mix forms.
            for (out, key) in out.iter_mut().zip(keys) {
                *out = self.digest(key).to_bits();
            }
            return;
        }
        if !self.strategy.is_well_mixed() {
            mix_all(self.simd, out);
        }
    }

    #[inline(always)]
    fn copy_words<K: Key>(&self, keys: &[K], out: &mut [u64]) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                for (out, key) in out.iter_mut().zip(keys) {
                    match key.form() {
                        Form::Word(word) => *out = word,
                        Form::Digest(digest) => *out = digest.to_bits(),
                        Form::Bytes(_) | Form::Encoded => {}
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn hash_in_place<K: Key>(&self, keys: &[K; CHUNK], hashes: &mut [u64]) {
        let slices: [_; CHUNK] = core::array::from_fn(
            #[inline(always)]
            |index| bytes_of(&keys[index]).unwrap_or_default(),
        );
        self.strategy.hash_many(self.simd, &slices, hashes);
    }

    /// Prepares all the keys' bytes before it hashes any, so that no load waits on a fresh store.
    #[inline(always)]
    fn hash_prepared<K: Key>(&self, keys: &[K], hashes: &mut [u64]) {
        let (rules, simd) = (self.rules, self.simd);
        let mut slots = [Slot::EMPTY; CHUNK];
        let mut slices: [&[u8]; CHUNK] = [&[]; CHUNK];
        let mut to_encode = 0u64;
        for (index, (key, slot)) in keys.iter().zip(&mut slots).enumerate() {
            let Some(text) = bytes_of(key) else {
                to_encode |= 1 << index;
                continue;
            };
            match rules.apply_quickly(simd, text, slot) {
                Some(bytes) => slices[index] = bytes,
                None => to_encode |= 1 << index,
            }
        }

        let mut scratch = Scratch::new();
        if to_encode != 0 {
            let mut encodings: [Range<usize>; CHUNK] = [const { 0..0 }; CHUNK];
            for index in set_bits(to_encode) {
                encodings[index] = Encoder::append(&keys[index], self.rules, &mut scratch);
            }
            for index in set_bits(to_encode) {
                slices[index] = &scratch[encodings[index].clone()];
            }
        }
        self.strategy
            .hash_many(self.simd, &slices[..keys.len()], hashes);
    }
}

#[inline(always)]
fn bytes_of(key: &impl Key) -> Option<&[u8]> {
    match key.form() {
        Form::Bytes(bytes) => Some(bytes),
        _ => None,
    }
}

/// Starts to fetch the keys' bytes: as one run if they seem to lie end to end, like lines of a file.
#[inline]
fn prefetch_bytes<K: Key>(keys: &[K]) {
    let (Some(first), Some(last)) = (
        keys.first().and_then(bytes_of),
        keys.last().and_then(bytes_of),
    ) else {
        return;
    };
    let run = last
        .as_ptr_range()
        .end
        .addr()
        .wrapping_sub(first.as_ptr().addr());
    if run <= 2 * 64 * keys.len() {
        (0..run)
            .step_by(64)
            .for_each(|offset| prefetch(first.as_ptr().wrapping_add(offset)));
    } else {
        for bytes in keys.iter().filter_map(bytes_of) {
            prefetch(bytes.as_ptr());
            prefetch(bytes.as_ptr_range().end);
        }
    }
}

fn mix_all(simd: Simd, hashes: &mut [u64]) {
    simd.vectorize(
        #[inline(always)]
        || hashes.iter_mut().for_each(|hash| *hash = mix(*hash)),
    );
}

#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let index = bits.trailing_zeros() as usize;
        bits &= bits.checked_sub(1)?;
        Some(index)
    })
}
