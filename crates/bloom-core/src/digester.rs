//! From keys to digests, one at a time or in chunks.

use alloc::vec;

use crate::kernel::Cache;
use crate::key::{Form, Slot};
use crate::pipeline::{CHUNK, Source};
use crate::{Digest, Encoder, Error, HashStrategy, Identity, Key, KeyRules, Simd, mix};

/// Keys that outgrow a slot are encoded on the stack up to this length, and on the heap past it.
const LARGE_KEY: usize = 2048;

/// How far ahead a slice of keys is fetched. The filter's own misses crowd out the CPU's prefetcher.
const KEYS_AHEAD: usize = 5 * CHUNK;

/// Keys longer than this on average are hashed half a chunk at a time, which saves URLs that come
/// from main memory an eighth of their time or more.
const LONG_KEY: usize = 48;

type Slots = [Slot; CHUNK];

/// No vector load or store of it spans two cache lines.
#[repr(align(64))]
struct Aligned<T>(T);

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
            Form::Bytes(bytes) if !self.has_rules => self.strategy.hash_varied(bytes),
            Form::Bytes(bytes) => self.hash_text(bytes),
            Form::Encoded => self.hash_in_slot(key),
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

    /// The digests of `keys`, as a [`Source`].
    #[inline]
    pub(crate) fn source<K: Key>(&self, mut keys: &[K]) -> impl FnMut(&mut [u64]) -> usize {
        // Cleared once for the batch, and only if some key needs one.
        let mut slots = None;
        move |digests| {
            let chunk;
            (chunk, keys) = keys.split_at(keys.len().min(digests.len()));
            prefetch_keys(keys);
            let upcoming = keys.chunks(CHUNK).nth(1).unwrap_or_default();
            self.digest_chunk(chunk, upcoming, &mut slots, &mut digests[..chunk.len()]);
            chunk.len()
        }
    }

    /// Runs `batch` on the [`source`](Self::source) of `keys`. Out of line, so that callers that
    /// loop over short batches themselves do not set up its large stack frame.
    #[inline(never)]
    pub(crate) fn with_source<K: Key>(&self, keys: &[K], batch: impl FnOnce(Source<'_>)) {
        batch(&mut self.source(keys));
    }

    #[inline(never)]
    fn hash_text(&self, text: &[u8]) -> u64 {
        self.hash_in_slot(text)
    }

    #[inline(always)]
    fn hash_in_slot<K: Key + ?Sized>(&self, key: &K) -> u64 {
        let mut slot = Slot::EMPTY;
        match slot.bytes_of(key, self.rules, self.simd) {
            Ok(bytes) if bytes_of(key).is_some() => self.strategy.hash_varied(bytes),
            Ok(bytes) => self.strategy.hash(bytes),
            Err(length) => self.hash_large(key, length),
        }
    }

    #[inline(never)]
    fn hash_large<K: Key + ?Sized>(&self, key: &K, length: usize) -> u64 {
        let buffer: &mut [u8] = if length <= LARGE_KEY {
            &mut [0; LARGE_KEY]
        } else {
            &mut vec![0; length]
        };
        let bytes = Encoder::write(key, self.rules, buffer);
        self.strategy
            .hash(bytes.expect("a key encodes the same way every time"))
    }

    /// Digests at most [`CHUNK`] keys, and starts to fetch the bytes of the `upcoming` ones.
    #[inline]
    fn digest_chunk<K: Key>(
        &self,
        keys: &[K],
        upcoming: &[K],
        slots: &mut Option<Slots>,
        out: &mut [u64],
    ) {
        let all = |wanted: fn(Form<'_>) -> bool| keys.iter().all(|key| wanted(key.form()));
        if all(|form| matches!(form, Form::Digest(_))) {
            return self.copy_words(keys, out);
        }
        if all(|form| matches!(form, Form::Word(_))) {
            self.copy_words(keys, out);
            self.strategy.hash_words(self.simd, out);
        } else if all(|form| matches!(form, Form::Bytes(_) | Form::Encoded)) {
            match keys.first_chunk() {
                Some(chunk) if !self.has_rules && all(|form| matches!(form, Form::Bytes(_))) => {
                    self.simd.vectorize(
                        #[inline(always)]
                        || self.hash_in_place(chunk, upcoming, out),
                    );
                }
                _ => {
                    let slots = slots.get_or_insert_with(|| [Slot::EMPTY; CHUNK]);
                    prefetch_bytes(upcoming);
                    self.simd.vectorize(
                        #[inline(always)]
                        || self.hash_prepared(keys, slots, out),
                    );
                }
            }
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
    fn hash_in_place<K: Key>(&self, keys: &[K; CHUNK], upcoming: &[K], hashes: &mut [u64]) {
        let Aligned(slices) = &Aligned::<[_; CHUNK]>(core::array::from_fn(
            #[inline(always)]
            |index| bytes_of(&keys[index]).unwrap_or_default(),
        ));
        // A CPU fetches only so many lines at once, and stalls when asked for more. So long keys go
        // in groups, each hashed while the lines of a later one are on their way.
        let sample_bytes: usize = slices[..8].iter().map(|bytes| bytes.len()).sum();
        let group = if sample_bytes > 8 * LONG_KEY {
            CHUNK / 2
        } else {
            CHUNK
        };
        let mut upcoming = upcoming.chunks(group);
        for (slices, hashes) in slices.chunks(group).zip(hashes.chunks_mut(group)) {
            prefetch_bytes(upcoming.next().unwrap_or_default());
            self.strategy.hash_many(self.simd, slices, hashes);
        }
    }

    /// Prepares all the keys' bytes before it hashes any, so that no load waits on a fresh store.
    #[inline(always)]
    fn hash_prepared<K: Key>(&self, keys: &[K], slots: &mut Slots, hashes: &mut [u64]) {
        let (rules, simd) = (self.rules, self.simd);
        let mut slices: [&[u8]; CHUNK] = [&[]; CHUNK];
        let mut large_lengths = [0; CHUNK];
        let mut has_large = false;
        for (index, (key, slot)) in keys.iter().zip(slots).enumerate() {
            match slot.bytes_of(key, rules, simd) {
                Ok(bytes) => slices[index] = bytes,
                Err(length) => (large_lengths[index], has_large) = (length, true),
            }
        }
        self.strategy.hash_many(simd, &slices[..keys.len()], hashes);
        if has_large {
            for index in (0..keys.len()).filter(|&index| large_lengths[index] > 0) {
                hashes[index] = self.hash_large(&keys[index], large_lengths[index]);
            }
        }
    }
}

#[inline(always)]
fn bytes_of(key: &(impl Key + ?Sized)) -> Option<&[u8]> {
    match key.form() {
        Form::Bytes(bytes) => Some(bytes),
        _ => None,
    }
}

/// Starts to fetch a later chunk of `keys`. Only keys of one word are few enough lines to go
/// straight to L1: fetched that way from main memory, text takes half as long again.
#[inline(always)]
fn prefetch_keys<K>(keys: &[K]) {
    let start = keys.as_ptr().wrapping_add(KEYS_AHEAD).cast();
    let into = if size_of::<K>() <= 8 {
        Cache::L1
    } else {
        Cache::L2
    };
    prefetch_run(start, CHUNK * size_of::<K>().min(64), into);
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
        prefetch_run(first.as_ptr(), run, Cache::L2);
    } else {
        for bytes in keys.iter().filter_map(bytes_of) {
            Cache::L2.prefetch(bytes.as_ptr());
            Cache::L2.prefetch(bytes.as_ptr_range().end);
        }
    }
}

#[inline(always)]
fn prefetch_run(start: *const u8, length: usize, into: Cache) {
    (0..length)
        .step_by(64)
        .for_each(|offset| into.prefetch(start.wrapping_add(offset)));
}

fn mix_all(simd: Simd, hashes: &mut [u64]) {
    simd.vectorize(
        #[inline(always)]
        || hashes.iter_mut().for_each(|hash| *hash = mix(*hash)),
    );
}
