//! Zeroed, aligned lines whose pages arrive on first use.
#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use crate::Error;
use crate::shape::LINE_BYTES;

/// One cache line of a filter. Its words are little-endian on every platform, so its bytes are
/// those of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(64))]
pub(crate) struct Line(pub(crate) [u64; 8]);

// SAFETY: a `Line` is 64 bytes of integers with no padding, so all zeros is one.
unsafe impl bytemuck::Zeroable for Line {}
// SAFETY: likewise for any other 64 bytes.
unsafe impl bytemuck::Pod for Line {}

/// An owned `[Line]`.
pub(crate) struct Lines {
    /// The aligned part of `_owner`.
    lines: NonNull<[Line]>,
    _owner: Owner,
}

#[expect(dead_code, reason = "held only to be dropped")]
enum Owner {
    Heap(Vec<u64>),
    #[cfg(all(feature = "std", target_os = "linux", not(miri)))]
    Map(memmap2::MmapMut),
    #[cfg(all(feature = "std", any(unix, windows)))]
    File(alloc::sync::Arc<memmap2::Mmap>),
}

// SAFETY: `Lines` owns its memory alone and lends it by the usual rules, like a `Box<[Line]>`.
unsafe impl Send for Lines {}
// SAFETY: as above.
unsafe impl Sync for Lines {}

impl Lines {
    pub(crate) fn zeroed(count: u64) -> Result<Self, Error> {
        let bytes = count.saturating_mul(LINE_BYTES);
        let lines = isize::try_from(bytes).ok().and_then(|bytes| {
            #[cfg(all(feature = "std", target_os = "linux", not(miri)))]
            if bytes as usize >= HUGE_PAGE {
                return Self::on_huge_pages(bytes as usize);
            }
            Self::on_heap(bytes as usize)
        });
        lines.ok_or(Error::OutOfMemory { bytes })
    }

    /// The whole, aligned lines at `bytes` of a mapped file.
    ///
    /// # Safety
    ///
    /// They must never be borrowed mutably.
    #[cfg(all(feature = "std", any(unix, windows)))]
    pub(crate) unsafe fn read_only(
        map: alloc::sync::Arc<memmap2::Mmap>,
        bytes: core::ops::Range<usize>,
    ) -> Self {
        Self {
            lines: NonNull::from(bytemuck::cast_slice(&map[bytes])),
            _owner: Owner::File(map),
        }
    }

    /// Aligns by hand: asked for 64-byte alignment, the system allocator writes the zeros itself
    /// and so touches every page.
    fn on_heap(bytes: usize) -> Option<Self> {
        let mut words: Vec<u64> = bytemuck::try_zeroed_vec((bytes + size_of::<Line>()) / 8).ok()?;
        let lines = aligned(
            bytemuck::cast_slice_mut(&mut words),
            align_of::<Line>(),
            bytes,
        );
        Some(Self {
            lines,
            _owner: Owner::Heap(words),
        })
    }

    /// On ordinary pages nearly every probe of a large filter also misses the TLB.
    #[cfg(all(feature = "std", target_os = "linux", not(miri)))]
    fn on_huge_pages(bytes: usize) -> Option<Self> {
        let mut map = memmap2::MmapMut::map_anon(bytes + HUGE_PAGE).ok()?;
        let start = map.as_ptr().align_offset(HUGE_PAGE);
        // Only a hint: a kernel without huge pages refuses it, and the memory works all the same.
        let _ = map.advise_range(memmap2::Advice::HugePage, start, bytes);
        let lines = aligned(&mut map, HUGE_PAGE, bytes);
        Some(Self {
            lines,
            _owner: Owner::Map(map),
        })
    }
}

#[cfg(all(feature = "std", target_os = "linux", not(miri)))]
const HUGE_PAGE: usize = 2 << 20;

fn aligned(memory: &mut [u8], alignment: usize, bytes: usize) -> NonNull<[Line]> {
    let start = memory.as_ptr().align_offset(alignment);
    NonNull::from(bytemuck::cast_slice_mut(&mut memory[start..][..bytes]))
}

impl Deref for Lines {
    type Target = [Line];

    #[inline(always)]
    fn deref(&self) -> &[Line] {
        // SAFETY: `_owner` keeps this memory alive and in place, and is never used to reach it.
        unsafe { self.lines.as_ref() }
    }
}

impl DerefMut for Lines {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Line] {
        // SAFETY: as in `deref`, and `&mut self` excludes other borrows.
        unsafe { self.lines.as_mut() }
    }
}
