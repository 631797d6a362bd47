//! Memory that many threads read and write at once.
#![allow(unsafe_code)]

use core::ops::Deref;
use core::sync::atomic::Ordering::Relaxed;

use super::Memory;

/// Relaxed order is enough. Bits are only ever set, and whatever tells one thread that another's
/// insert has finished also keeps it from reading an older word than that insert read or wrote.
#[cfg(not(loom))]
pub(crate) type SharedWord = core::sync::atomic::AtomicU64;
#[cfg(loom)]
pub(crate) type SharedWord = loom::sync::atomic::AtomicU64;

/// [`Memory`] that is reached only as atomic words until it is given back.
pub(crate) struct Shared {
    #[cfg(not(loom))]
    words: core::ptr::NonNull<[SharedWord]>,
    /// Loom's atomics are no plain words, so it gets a copy.
    #[cfg(loom)]
    words: alloc::vec::Vec<SharedWord>,
    owner: Memory,
}

// SAFETY: `words` points into `owner`, which may move between threads.
unsafe impl Send for Shared {}
// SAFETY: a shared reference gives nothing but atomics.
unsafe impl Sync for Shared {}

impl Shared {
    pub(crate) fn new(mut owner: Memory) -> Self {
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut owner);
        #[cfg(not(loom))]
        let words = {
            let words = core::ptr::NonNull::from(words);
            core::ptr::NonNull::slice_from_raw_parts(words.cast(), words.len())
        };
        #[cfg(loom)]
        let words = words.iter().map(|&word| SharedWord::new(word)).collect();
        Self { words, owner }
    }

    pub(crate) fn into_inner(self) -> Memory {
        #[cfg(loom)]
        {
            let mut copy = self.owner.clone();
            Self::copy(&self, &mut copy);
            return copy;
        }
        #[cfg(not(loom))]
        self.owner
    }

    /// Copies `words` to the start of `bytes`, and returns that part.
    pub(crate) fn copy<'a>(words: &[SharedWord], bytes: &'a mut [u8]) -> &'a [u8] {
        let bytes = &mut bytes[..8 * words.len()];
        for (bytes, word) in bytes.as_chunks_mut().0.iter_mut().zip(words) {
            *bytes = word.load(Relaxed).to_ne_bytes();
        }
        bytes
    }
}

impl Deref for Shared {
    type Target = [SharedWord];

    #[inline(always)]
    fn deref(&self) -> &[SharedWord] {
        #[cfg(loom)]
        return &self.words;
        #[cfg(not(loom))]
        // SAFETY: an `AtomicU64` has the layout of an aligned `u64`. The pointer came from a unique
        // borrow of `owner`, which keeps the memory in place and is not used while `self` lives.
        unsafe {
            self.words.as_ref()
        }
    }
}
