//! The points that share their top bits.

use alloc::vec::Vec;

use super::sort::sort_distinct;

/// Points are kept in pages of 4 KiB. One growing array would be copied as it grew, and would hold
/// up to twice the memory that it used.
const PAGE: usize = 512;

#[derive(Default)]
pub(super) struct Bucket {
    full_pages: Vec<Vec<u64>>,
    last_page: Vec<u64>,
    /// This many points at the start are sorted and distinct.
    sorted: usize,
}

impl Bucket {
    /// Says whether the page is now full, in which case [`make_room`](Self::make_room) is due.
    #[inline(always)]
    pub(super) fn push(&mut self, point: u64) -> bool {
        self.last_page.push(point);
        self.last_page.len() == PAGE
    }

    pub(super) fn make_room(&mut self) {
        if self.last_page.len() == PAGE {
            let full = core::mem::replace(&mut self.last_page, Vec::with_capacity(PAGE));
            self.full_pages.push(full);
        }
    }

    pub(super) fn len(&self) -> usize {
        self.full_pages.len() * PAGE + self.last_page.len()
    }

    pub(super) fn unsorted_len(&self) -> usize {
        self.len() - self.sorted
    }

    pub(super) fn to_vec(&self) -> Vec<u64> {
        let mut points = Vec::with_capacity(self.len());
        for page in self.full_pages.iter().chain([&self.last_page]) {
            points.extend_from_slice(page);
        }
        points
    }

    /// Sorts the points and drops repeats, in the pages that it has.
    pub(super) fn compact(&mut self) {
        if self.unsorted_len() == 0 {
            return;
        }
        let mut points = self.to_vec();
        sort_distinct(&mut points, self.sorted);
        self.sorted = points.len();

        let (whole, rest) = points.split_at(PAGE * self.full_pages.len().min(points.len() / PAGE));
        self.full_pages.truncate(whole.len() / PAGE);
        for (page, points) in self.full_pages.iter_mut().zip(whole.chunks(PAGE)) {
            page.copy_from_slice(points);
        }
        self.last_page.clear();
        self.last_page.extend_from_slice(rest);
    }
}
