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

    /// Replaces each word by the [`hash`](Self::hash) of its 8 little-endian bytes.
    ///
    /// Filters hash integer keys through this method, one or eight at a time. Override
    /// it only if integers hash faster in registers or in vectors, using no more than `simd` allows,
    /// and mark it `#[inline(always)]`. Making a filter panics if the two methods disagree.
    #[inline(always)]
    fn hash_words(&self, simd: Simd, words: &mut [u64]) {
        let _ = simd;
        for word in words {
            *word = self.hash(&word.to_le_bytes());
        }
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
