//! The points that share their top bits.

use alloc::vec::Vec;

use super::fallible::{reserve, with_capacity};
use super::sort::sort_distinct;
use crate::error::Error;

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
    /// Adds `point` if there is room. If not, [`make_room`](Self::make_room) is due.
    #[inline(always)]
    pub(super) fn try_push(&mut self, point: u64) -> bool {
        let has_room = self.last_page.len() < self.last_page.capacity().min(PAGE);
        if has_room {
            self.last_page.push(point);
        }
        has_room
    }

    pub(super) fn ends_a_page(&self) -> bool {
        self.last_page.len() == PAGE
    }

    /// Makes room for a point. The first page grows by doubling, to keep a small build small.
    pub(super) fn make_room(&mut self) -> Result<(), Error> {
        if !self.ends_a_page() {
            let length = self.last_page.len();
            return reserve(&mut self.last_page, length.max(4).min(PAGE - length));
        }
        let pages = self.full_pages.len();
        if pages == self.full_pages.capacity() {
            reserve(&mut self.full_pages, pages.max(4))?;
        }
        let full = core::mem::replace(&mut self.last_page, with_capacity(PAGE)?);
        self.full_pages.push(full);
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        self.full_pages.len() * PAGE + self.last_page.len()
    }

    pub(super) fn unsorted_len(&self) -> usize {
        self.len() - self.sorted
    }

    pub(super) fn to_vec(&self) -> Result<Vec<u64>, Error> {
        let mut points = with_capacity(self.len())?;
        for page in self.full_pages.iter().chain([&self.last_page]) {
            points.extend_from_slice(page);
        }
        Ok(points)
    }

    /// Sorts the points and drops repeats, in the pages that it has.
    pub(super) fn compact(&mut self) -> Result<(), Error> {
        if self.unsorted_len() == 0 {
            return Ok(());
        }
        let mut points = self.to_vec()?;
        sort_distinct(&mut points, self.sorted)?;
        self.sorted = points.len();

        let (whole, rest) = points.split_at(PAGE * self.full_pages.len().min(points.len() / PAGE));
        self.full_pages.truncate(whole.len() / PAGE);
        for (page, points) in self.full_pages.iter_mut().zip(whole.chunks(PAGE)) {
            page.copy_from_slice(points);
        }
        self.last_page.clear();
        self.last_page.extend_from_slice(rest);
        Ok(())
    }
}
