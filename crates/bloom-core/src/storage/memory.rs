//! Zeroed bytes that start on a cache line, and whose pages arrive on first use.
#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use crate::error::Error;
use crate::sizing::LINE_BYTES;

/// The memory that a filter owns.
pub struct Memory {
    /// The aligned part of `_owner`.
    bytes: NonNull<[u8]>,
    _owner: Owner,
}

#[expect(dead_code, reason = "held only to be dropped")]
enum Owner {
    Heap(Vec<u8>),
    #[cfg(all(feature = "std", target_os = "linux"))]
    Map(memmap2::MmapMut),
}

// SAFETY: `Memory` owns its bytes alone and lends them by the usual rules, like a `Box<[u8]>`.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

#[cfg(all(feature = "std", target_os = "linux"))]
const HUGE_PAGE: usize = 2 << 20;

impl Memory {
    /// On Linux, large memory asks for huge pages. On ordinary ones nearly every probe of a large
    /// filter also misses the TLB.
    pub(crate) fn zeroed(bytes: u64) -> Result<Self, Error> {
        Self::allocate(bytes, false)
    }

    /// Memory of which only scattered parts will be written. It may be larger than the machine's.
    #[cfg(all(feature = "std", any(unix, windows)))]
    pub(crate) fn sparse(bytes: u64) -> Result<Self, Error> {
        Self::allocate(bytes, true)
    }

    pub(crate) fn try_clone(&self) -> Result<Self, Error> {
        let mut copy = Self::zeroed(self.len() as u64)?;
        copy.copy_from_slice(self);
        Ok(copy)
    }

    /// Keeps the first `length` bytes. The others stay allocated.
    pub(crate) fn truncate(&mut self, length: usize) {
        self.bytes = NonNull::from(&mut self[..length]);
    }

    fn allocate(bytes: u64, is_sparse: bool) -> Result<Self, Error> {
        let memory = isize::try_from(bytes).ok().and_then(|bytes| {
            #[cfg(all(feature = "std", target_os = "linux"))]
            if bytes as usize >= HUGE_PAGE {
                return Self::mapped(bytes as usize, is_sparse);
            }
            let _ = is_sparse;
            Self::on_heap(bytes as usize)
        });
        memory.ok_or(Error::OutOfMemory { bytes })
    }

    /// Aligns by hand: asked for 64-byte alignment, the system allocator writes the zeros itself
    /// and so touches every page.
    fn on_heap(length: usize) -> Option<Self> {
        let mut heap = bytemuck::try_zeroed_vec(length + LINE_BYTES as usize).ok()?;
        let bytes = aligned(&mut heap, LINE_BYTES as usize, length);
        let _owner = Owner::Heap(heap);
        Some(Self { bytes, _owner })
    }

    #[cfg(all(feature = "std", target_os = "linux"))]
    fn mapped(length: usize, is_sparse: bool) -> Option<Self> {
        let mut options = memmap2::MmapOptions::new();
        if is_sparse {
            options.no_reserve_swap();
        }
        let mut map = options.len(length + HUGE_PAGE).map_anon().ok()?;
        let advice = match is_sparse {
            true => memmap2::Advice::NoHugePage,
            false => memmap2::Advice::HugePage,
        };
        // Only a hint: a kernel without huge pages refuses it, and the memory works all the same.
        let _ = map.advise_range(advice, map.as_ptr().align_offset(HUGE_PAGE), length);
        let bytes = aligned(&mut map, HUGE_PAGE, length);
        let _owner = Owner::Map(map);
        Some(Self { bytes, _owner })
    }
}

fn aligned(memory: &mut [u8], alignment: usize, length: usize) -> NonNull<[u8]> {
    let start = memory.as_ptr().align_offset(alignment);
    NonNull::from(&mut memory[start..][..length])
}

impl Deref for Memory {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: `_owner` keeps this memory alive and in place, and is never used to reach it.
        unsafe { self.bytes.as_ref() }
    }
}

impl DerefMut for Memory {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `deref`, and `&mut self` excludes other borrows.
        unsafe { self.bytes.as_mut() }
    }
}

impl Clone for Memory {
    fn clone(&self) -> Self {
        self.try_clone().unwrap_or_else(|error| panic!("{error}"))
    }
}
