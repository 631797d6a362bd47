//! The memory that all the buckets share, in pages of 4 KiB.
//!
//! One growing array for each bucket would be copied as it grew, and would hold up to twice the
//! memory that it used. Pages from the allocator would each cost a page fault, which is a fifth of
//! a large build's time. So pages are cut from slabs, and large slabs lie on huge pages.

use alloc::vec::Vec;

use super::fallible::push;
use crate::error::Error;
use crate::storage::Memory;

/// The points in a page.
pub(super) const PAGE: usize = 512;
const PAGE_BYTES: usize = PAGE * size_of::<u64>();

const SMALL_SLAB_BYTES: usize = 64 << 10;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Where a page lies among the [`Pages`].
#[derive(Clone, Copy)]
pub(super) struct Page {
    slab: u32,
    index: u32,
}

#[derive(Default)]
pub(super) struct Pages {
    slabs: Vec<Memory>,
    byte_count: usize,
    /// The pages of the last slab that have never been used.
    fresh: u32,
    freed: Vec<Page>,
}

impl Pages {
    /// Copies a whole page of `points` in.
    pub(super) fn store(&mut self, points: &[u64]) -> Result<Page, Error> {
        let page = self.freed.pop().map_or_else(|| self.fresh_page(), Ok)?;
        let slab = &mut self.slabs[page.slab as usize];
        slab.as_chunks_mut::<PAGE_BYTES>().0[page.index as usize]
            .copy_from_slice(bytemuck::cast_slice(points));
        Ok(page)
    }

    pub(super) fn points(&self, page: Page) -> &[u64] {
        let (pages, _) = self.slabs[page.slab as usize].as_chunks::<PAGE_BYTES>();
        bytemuck::cast_slice(&pages[page.index as usize])
    }

    pub(super) fn free(&mut self, page: Page) -> Result<(), Error> {
        push(&mut self.freed, page)
    }

    fn fresh_page(&mut self) -> Result<Page, Error> {
        if self.fresh == 0 {
            // A slab adds at most a sixteenth, so little memory lies unused.
            let bytes = match self.byte_count / 16 {
                ..HUGE_PAGE_BYTES => SMALL_SLAB_BYTES,
                most => (most / 4).next_multiple_of(HUGE_PAGE_BYTES),
            };
            push(&mut self.slabs, Memory::zeroed(bytes as u64)?)?;
            self.byte_count += bytes;
            self.fresh = (bytes / PAGE_BYTES) as u32;
        }
        self.fresh -= 1;
        Ok(Page {
            slab: self.slabs.len() as u32 - 1,
            index: self.fresh,
        })
    }
}
