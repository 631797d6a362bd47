//! The one trait that a hash function implements.

use alloc::{boxed::Box, rc::Rc};

use crate::cpu::Simd;

/// A function from bytes to 64 bits.
///
/// A name promises its output forever, on every platform: stored filters depend on it.
///
/// ```
/// use bloom_core::HashStrategy;
///
/// struct Djb2;
///
/// impl HashStrategy for Djb2 {
///     fn name(&self) -> &str {
///         "djb2"
///     }
///
///     fn hash(&self, key: &[u8]) -> u64 {
///         key.iter().fold(5381, |hash, &byte| hash.wrapping_mul(33) ^ u64::from(byte))
///     }
/// }
/// ```
pub trait HashStrategy {
    /// The name that files record. It includes every parameter except the seed.
    fn name(&self) -> &str;

    /// The algorithm's published value for `key`, with no further mixing.
    fn hash(&self, key: &[u8]) -> u64;

    /// The seed, or 0 for an algorithm that takes none.
    fn seed(&self) -> u64 {
        0
    }

    /// Whether every bit of the hash depends on every bit of the key. If not, filters mix it first.
    fn is_well_mixed(&self) -> bool {
        false
    }

    /// The width of the hash, from 1 to 64: it has about `2^hash_bits` values. More keys share a
    /// narrower hash, so filters allow for that in their size, and refuse a rate that is out of reach.
    fn hash_bits(&self) -> u32 {
        u64::BITS
    }

    /// [`hash`](Self::hash), as called for text and bytes, whose lengths vary from key to key.
    /// Integers and single records go to `hash`, where a length known at compile time is best left
    /// to the compiler.
    #[inline(always)]
    fn hash_varied(&self, key: &[u8]) -> u64 {
        self.hash(key)
    }

    /// Whether batches should go through [`hash_many`](Self::hash_many) and
    /// [`hash_words`](Self::hash_words). By default a filter's fastest loops inline the hash
    /// instead. For integers, [`hash_eight`](Self::hash_eight) comes before either.
    ///
    /// `sample` has the first few keys of the batch. It is empty for integers.
    #[inline]
    fn prefers_batches(&self, simd: Simd, sample: &[&[u8]]) -> bool {
        let _ = (simd, sample);
        false
    }

    /// [`hash_words`](Self::hash_words) of eight words, if at this level that is a few vector
    /// instructions. A filter's fastest loop then inlines them. Whether it gives an answer must not
    /// depend on the words.
    #[inline(always)]
    fn hash_eight(&self, simd: Simd, words: [u64; 8]) -> Option<[u64; 8]> {
        let _ = (simd, words);
        None
    }

    /// Sets `hashes[i]` to `hash(keys[i])`. The two slices are equally long.
    ///
    /// Override it where several keys hash faster together, using no more than `simd` allows.
    #[inline]
    fn hash_many(&self, simd: Simd, keys: &[&[u8]], hashes: &mut [u64]) {
        simd.vectorize(
            #[inline(always)]
            || {
                for (hash, key) in hashes.iter_mut().zip(keys) {
                    *hash = self.hash_varied(key);
                }
            },
        );
    }

    /// Replaces each word by the hash of its 8 little-endian bytes.
    ///
    /// The provided loop vectorises when [`hash`](Self::hash) inlines into it.
    #[inline]
    fn hash_words(&self, simd: Simd, words: &mut [u64]) {
        simd.vectorize(
            #[inline(always)]
            || {
                for word in words {
                    *word = self.hash(&word.to_le_bytes());
                }
            },
        );
    }
}

macro_rules! forward_to_pointee {
    ($($pointer:ty),*) => {$(
        impl<S: HashStrategy + ?Sized> HashStrategy for $pointer {
            fn name(&self) -> &str {
                (**self).name()
            }

            #[inline]
            fn hash(&self, key: &[u8]) -> u64 {
                (**self).hash(key)
            }

            #[inline]
            fn hash_varied(&self, key: &[u8]) -> u64 {
                (**self).hash_varied(key)
            }

            fn seed(&self) -> u64 {
                (**self).seed()
            }

            #[inline]
            fn is_well_mixed(&self) -> bool {
                (**self).is_well_mixed()
            }

            fn hash_bits(&self) -> u32 {
                (**self).hash_bits()
            }

            /// The pointee may be a `dyn`, which is best called once for many keys. So it has no
            /// `hash_eight` either.
            #[inline]
            fn prefers_batches(&self, _: Simd, _: &[&[u8]]) -> bool {
                true
            }

            #[inline]
            fn hash_many(&self, simd: Simd, keys: &[&[u8]], hashes: &mut [u64]) {
                (**self).hash_many(simd, keys, hashes);
            }

            #[inline]
            fn hash_words(&self, simd: Simd, words: &mut [u64]) {
                (**self).hash_words(simd, words);
            }
        }
    )*};
}

forward_to_pointee!(&S, Box<S>, Rc<S>);
#[cfg(target_has_atomic = "ptr")]
forward_to_pointee!(alloc::sync::Arc<S>);
