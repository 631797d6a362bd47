//! Bytes whose owner is shared, so that a filter can hold several slices of them.
#![allow(unsafe_code)]

use std::ops::{Deref, Range};
use std::ptr::NonNull;
use std::sync::Arc;

/// A slice that keeps its owner alive. It remembers the address, to spare each lookup a virtual call.
#[derive(Clone)]
pub(super) struct SharedBytes {
    bytes: NonNull<[u8]>,
    _owner: Arc<dyn Send + Sync>,
}

// SAFETY: the bytes are only read, and their owner is `Send` and `Sync`.
unsafe impl Send for SharedBytes {}
// SAFETY: as above.
unsafe impl Sync for SharedBytes {}

// Nothing is changed through these bytes, so a panic cannot leave them half changed.
impl std::panic::RefUnwindSafe for SharedBytes {}
impl std::panic::UnwindSafe for SharedBytes {}

impl SharedBytes {
    pub(super) fn new(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        let owner = Arc::new(owner);
        Self {
            bytes: NonNull::from((*owner).as_ref()),
            _owner: owner,
        }
    }

    pub(super) fn slice(&self, range: Range<u64>) -> Self {
        Self {
            bytes: NonNull::from(self.at(range)),
            ..self.clone()
        }
    }

    pub(super) fn at(&self, range: Range<u64>) -> &[u8] {
        &self[range.start as usize..range.end as usize]
    }
}

impl Deref for SharedBytes {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes were borrowed from the owner, which the `Arc` keeps alive and in place
        // and which is never borrowed mutably.
        unsafe { self.bytes.as_ref() }
    }
}
