//! The distinct digests of a stream, in memory that follows their number and not the repeats.
//!
//! Digests are appended to buckets, which is far cheaper than keeping a hash set, and a bucket is
//! sorted and cleared of repeats when it reaches a limit. Every bucket gets about the same number
//! of distinct digests, so what one compaction finds sets the limit for all. A stream without
//! repeats therefore has only one bucket sorted now and then.

mod bucket;
pub(super) mod fallible;
mod pages;
mod point;
mod sort;
#[cfg(feature = "spill")]
mod spill;
mod threads;

use alloc::vec::Vec;
use core::ops::Range;

use crate::error::Error;
use bucket::Bucket;
use pages::Pages;
use point::{BUCKET_BITS, BUCKETS};
pub(super) use point::{digest_of, point_of};
#[cfg(feature = "spill")]
use spill::Spill;
pub(super) use threads::work_on_all;

/// Buckets are worked on in waves, one thread to each. Larger waves would need more memory.
const WAVE_BUCKETS: usize = 8;

/// A wave of small buckets takes as many of them as hold about this many points.
const WAVE_POINTS: usize = 1 << 15;

/// A set of digests, held as their points.
pub(super) struct Distinct {
    /// One bucket for each value of a point's top bits.
    buckets: Vec<Bucket>,
    pages: Pages,
    /// The length at which a bucket is compacted.
    bucket_limit: usize,
    /// Why digests were lost, if some were. No filter may then be built.
    failure: Option<Error>,
    #[cfg(feature = "spill")]
    spill: Option<Spill>,
}

impl Distinct {
    pub(super) fn new() -> Result<Self, Error> {
        Ok(Self {
            buckets: fallible::collect((0..BUCKETS).map(|_| Bucket::default()))?,
            pages: Pages::default(),
            bucket_limit: 0,
            failure: None,
            #[cfg(feature = "spill")]
            spill: None,
        })
    }

    /// From now on, points that do not fit in `bytes` go to a temporary file in `folder`.
    #[cfg(feature = "spill")]
    pub(super) fn limit(&mut self, bytes: u64, folder: &std::path::Path) -> Result<(), Error> {
        if self.spill.is_some() {
            let reason = "a builder's memory limit can be set only once";
            return Err(Error::Unsupported { reason });
        }
        self.spill = Some(Spill::new(bytes, folder)?);
        Ok(())
    }

    pub(super) fn ensure_ok(&self) -> Result<(), Error> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    pub(super) fn insert_many(&mut self, digests: &[u64]) {
        digests.iter().for_each(|&digest| self.insert(digest));
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, digest: u64) {
        let point = point_of(digest);
        let index = (point >> (u64::BITS - BUCKET_BITS)) as usize;
        if !self.buckets[index].try_push(point) {
            self.insert_after_making_room(index, point);
        }
    }

    #[cold]
    fn insert_after_making_room(&mut self, index: usize, point: u64) {
        while self.failure.is_none() && !self.buckets[index].try_push(point) {
            if let Err(failure) = self.make_room(index) {
                // No filter can be built now, so free the points. Reporting the failure needs
                // memory too.
                self.clear();
                self.failure = Some(failure);
            }
        }
    }

    fn make_room(&mut self, index: usize) -> Result<(), Error> {
        let (bucket, pages) = (&mut self.buckets[index], &mut self.pages);
        if !bucket.ends_a_page() {
            return bucket.make_room(pages);
        }
        if bucket.len() >= self.bucket_limit {
            let mut run = Vec::new();
            bucket.read(pages, &mut run)?;
            bucket.write(pages, &run)?;
            // A bucket may grow by an eighth before it is compacted again. A key then takes at most
            // 9 of the 10 bytes that `Builder` promises, which leaves one for sorting.
            self.bucket_limit = self.bucket_limit.max(bucket.len() + bucket.len() / 8);
        }
        bucket.make_room(pages)?;
        #[cfg(feature = "spill")]
        if let Some(spill) = &self.spill
            && spill.is_due(self.buckets.iter().map(Bucket::len).sum())
        {
            let mut runs = Vec::new();
            for wave in self.waves() {
                let runs = self.read(wave.clone(), &mut runs)?;
                (self.spill.iter_mut()).try_for_each(|spill| spill.append(wave.start, runs))?;
            }
            self.clear();
        }
        Ok(())
    }

    fn clear(&mut self) {
        self.buckets.fill_with(Bucket::default);
        (self.pages, self.bucket_limit) = (Pages::default(), 0);
    }

    /// The number of distinct digests. The buckets are left sorted, so a second pass is quick.
    pub(super) fn count(&mut self) -> Result<u64, Error> {
        self.ensure_ok()?;
        let (mut count, mut runs) = (0, Vec::new());
        for wave in self.waves() {
            let runs = self.read(wave.clone(), &mut runs)?;
            for (bucket, run) in self.buckets[wave.clone()].iter_mut().zip(&*runs) {
                if bucket.unsorted_len() > 0 {
                    (bucket.write(&mut self.pages, run))
                        .inspect_err(|failure| self.failure = Some(failure.clone()))?;
                }
            }
            self.add_spilled(wave, runs)?;
            count += runs.iter().map(|run| run.len() as u64).sum::<u64>();
        }
        Ok(count)
    }

    /// Gives `take` every distinct point in rising order, a few runs at a time.
    pub(super) fn drain(
        self,
        mut take: impl FnMut(&mut [Vec<u64>]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.ensure_ok()?;
        let mut runs = Vec::new();
        for wave in self.waves() {
            let runs = self.read(wave.clone(), &mut runs)?;
            self.add_spilled(wave, runs)?;
            take(runs)?;
        }
        Ok(())
    }

    /// The sorted, distinct points that each bucket of `wave` has in memory. Callers pass the same
    /// `runs` for every wave, since fresh memory would cost page faults.
    fn read<'a>(
        &self,
        wave: Range<usize>,
        runs: &'a mut Vec<Vec<u64>>,
    ) -> Result<&'a mut [Vec<u64>], Error> {
        let buckets = &self.buckets[wave];
        fallible::reserve(runs, buckets.len().saturating_sub(runs.len()))?;
        runs.resize_with(buckets.len(), Vec::new);
        let jobs = &mut fallible::collect(buckets.iter().zip(&mut *runs))?;
        let points = buckets.iter().map(Bucket::unsorted_len).sum();
        work_on_all(jobs, points, |(bucket, run)| bucket.read(&self.pages, run))?;
        Ok(runs)
    }

    /// Merges into `runs` the points that the buckets of `wave` have in the temporary file.
    #[cfg_attr(not(feature = "spill"), expect(unused_variables))]
    fn add_spilled(&self, wave: Range<usize>, runs: &mut [Vec<u64>]) -> Result<(), Error> {
        #[cfg(feature = "spill")]
        if let Some(spill) = self.spill.as_ref().filter(|spill| spill.is_used()) {
            let jobs = &mut fallible::collect(wave.zip(runs))?;
            work_on_all(jobs, usize::MAX, |(index, run)| {
                spill.merge_into(*index, run)
            })?;
        }
        Ok(())
    }

    fn waves(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let longest = self.buckets.iter().map(Bucket::len).max().unwrap_or(0);
        let size = WAVE_BUCKETS.max(WAVE_POINTS / longest.max(1));
        #[cfg(feature = "spill")]
        let size = (self.spill.as_ref()).map_or(size, |spill| size.min(spill.widest_wave(longest)));
        (0..BUCKETS)
            .step_by(size)
            .map(move |start| start..BUCKETS.min(start + size))
    }
}
