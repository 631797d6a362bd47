//! The points that share their top bits.

use alloc::vec::Vec;

use super::fallible::{push, reserve};
use super::pages::{PAGE, Page, Pages};
use super::sort::sort_distinct;
use crate::error::Error;

#[derive(Default)]
pub(super) struct Bucket {
    full_pages: Vec<Page>,
    /// The points after the full pages. There are at most a page of them.
    tail: Vec<u64>,
    /// This many points at the start are sorted and distinct.
    sorted: usize,
}

impl Bucket {
    /// Adds `point` if there is room. If not, [`make_room`](Self::make_room) is due.
    #[inline(always)]
    pub(super) fn try_push(&mut self, point: u64) -> bool {
        let has_room = self.tail.len() < self.tail.capacity().min(PAGE);
        if has_room {
            self.tail.push(point);
        }
        has_room
    }

    pub(super) fn ends_a_page(&self) -> bool {
        self.tail.len() == PAGE
    }

    /// Makes room for a point. The tail grows by doubling, to keep a small build small.
    pub(super) fn make_room(&mut self, pages: &mut Pages) -> Result<(), Error> {
        if !self.ends_a_page() {
            let length = self.tail.len();
            return reserve(&mut self.tail, length.max(4).min(PAGE - length));
        }
        push(&mut self.full_pages, pages.store(&self.tail)?)?;
        self.tail.clear();
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        self.full_pages.len() * PAGE + self.tail.len()
    }

    pub(super) fn unsorted_len(&self) -> usize {
        self.len() - self.sorted
    }

    /// Replaces the contents of `run` with the bucket's points, sorted and distinct.
    pub(super) fn read(&self, pages: &Pages, run: &mut Vec<u64>) -> Result<(), Error> {
        run.clear();
        reserve(run, self.len())?;
        for &page in &self.full_pages {
            run.extend_from_slice(pages.points(page));
        }
        run.extend_from_slice(&self.tail);
        match self.unsorted_len() {
            0 => Ok(()),
            _ => sort_distinct(run, self.sorted),
        }
    }

    /// Replaces the bucket's points with the `run` that was [read](Self::read) from it.
    pub(super) fn write(&mut self, pages: &mut Pages, run: &[u64]) -> Result<(), Error> {
        let (whole, rest) = run.split_at(PAGE * self.full_pages.len().min(run.len() / PAGE));
        (self.full_pages.drain(..)).try_for_each(|page| pages.free(page))?;
        for points in whole.chunks(PAGE) {
            self.full_pages.push(pages.store(points)?);
        }
        self.tail.clear();
        self.tail.extend_from_slice(rest);
        self.sorted = run.len();
        Ok(())
    }
}
