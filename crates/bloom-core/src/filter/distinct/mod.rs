//! The distinct digests of a stream, in memory that follows their number and not the repeats.
//!
//! Digests are appended to buckets, which is far cheaper than keeping a hash set, and a bucket is
//! sorted and cleared of repeats when it reaches a limit. Every bucket gets about the same number
//! of distinct digests, so what one compaction finds sets the limit for all. A stream without
//! repeats therefore has only one bucket sorted now and then.

mod bucket;
pub(super) mod fallible;
mod sort;
#[cfg(feature = "spill")]
mod spill;
mod threads;

use alloc::vec::Vec;
use core::ops::Range;

use crate::error::Error;
use crate::sizing::PLACE_MULTIPLIER;
use bucket::Bucket;
#[cfg(feature = "spill")]
use spill::Spill;
pub(super) use threads::work_on_all;

const BUCKET_BITS: u32 = 8;
const BUCKETS: usize = 1 << BUCKET_BITS;

/// Buckets are worked on in waves, one thread to each. Larger waves would need more memory.
const WAVE_BUCKETS: usize = 8;

/// Small buckets go in waves of this many points instead.
const WAVE_POINTS: usize = 1 << 15;

/// The inverse of the multiplier that spreads a digest, modulo 2⁶⁴.
const UNSPREAD: u64 = 0xf1de_83e1_9937_733d;
const _: () = assert!(PLACE_MULTIPLIER.wrapping_mul(UNSPREAD) == 1);

/// A digest's *point*, by Fibonacci hashing. The top bits of points are even also when the digests
/// have some bits in common, as they do when a caller shards its keys by the same hash.
#[inline(always)]
pub(super) fn point_of(digest: u64) -> u64 {
    digest.wrapping_mul(PLACE_MULTIPLIER)
}

/// The inverse of [`point_of`].
#[inline(always)]
pub(super) fn digest_of(point: u64) -> u64 {
    point.wrapping_mul(UNSPREAD)
}

/// A set of digests, held as their points.
pub(super) struct Distinct {
    /// One for each value of a point's top bits.
    buckets: Vec<Bucket>,
    /// The length at which a bucket is compacted.
    bucket_limit: usize,
    /// Why digests were lost. No filter may then be built.
    failure: Option<Error>,
    #[cfg(feature = "spill")]
    spill: Option<Spill>,
}

impl Distinct {
    pub(super) fn new() -> Result<Self, Error> {
        Ok(Self {
            buckets: fallible::collect((0..BUCKETS).map(|_| Bucket::default()))?,
            bucket_limit: 0,
            failure: None,
            #[cfg(feature = "spill")]
            spill: None,
        })
    }

    /// From now on, keeps what would pass `bytes` of memory in a temporary file in `folder`.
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
                // The points are of no more use, and reporting the failure takes memory.
                self.buckets.fill_with(Bucket::default);
                self.failure = Some(failure);
            }
        }
    }

    fn make_room(&mut self, index: usize) -> Result<(), Error> {
        let bucket = &mut self.buckets[index];
        if !bucket.ends_a_page() {
            return bucket.make_room();
        }
        if bucket.len() >= self.bucket_limit {
            bucket.compact()?;
            // A sixth more than 8 bytes a key leaves room, within 10, for a wave of work.
            self.bucket_limit = self.bucket_limit.max(bucket.len() + bucket.len() / 6);
        }
        bucket.make_room()?;
        #[cfg(feature = "spill")]
        if let Some(spill) = &self.spill
            && spill.is_due(self.buckets.iter().map(Bucket::len).sum())
        {
            self.compact()?;
            if let Some(spill) = &mut self.spill {
                spill.take(&mut self.buckets)?;
            }
            self.bucket_limit = 0;
        }
        Ok(())
    }

    /// The number of distinct digests.
    pub(super) fn count(&mut self) -> Result<u64, Error> {
        self.compact()?;
        #[cfg(feature = "spill")]
        if self.spill.as_ref().is_some_and(Spill::is_used) {
            let count = |wave| Ok(self.read(wave)?.iter().map(Vec::len).sum::<usize>() as u64);
            return self.waves().map(count).sum();
        }
        Ok(self.buckets.iter().map(|bucket| bucket.len() as u64).sum())
    }

    /// Gives `take` every distinct point in rising order, a few runs at a time, and frees them.
    pub(super) fn drain(
        mut self,
        mut take: impl FnMut(Vec<Vec<u64>>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.compact()?;
        for wave in self.waves() {
            let runs = self.read(wave.clone())?;
            self.buckets[wave].fill_with(Bucket::default);
            take(runs)?;
        }
        Ok(())
    }

    fn compact(&mut self) -> Result<(), Error> {
        self.ensure_ok()?;
        self.waves().try_for_each(|wave| {
            let buckets = &mut self.buckets[wave];
            let points = buckets.iter().map(Bucket::unsorted_len).sum();
            work_on_all(buckets, points, Bucket::compact)
        })
    }

    /// The distinct points of each bucket in `wave`, which must have been compacted.
    fn read(&self, wave: Range<usize>) -> Result<Vec<Vec<u64>>, Error> {
        let mut runs = fallible::with_capacity(wave.len())?;
        for bucket in &self.buckets[wave.clone()] {
            runs.push(bucket.to_vec()?);
        }
        #[cfg(feature = "spill")]
        if let Some(spill) = self.spill.as_ref().filter(|spill| spill.is_used()) {
            let jobs = &mut fallible::collect(wave.zip(&mut runs))?;
            work_on_all(jobs, usize::MAX, |(index, run)| {
                spill.merge_into(*index, run)
            })?;
        }
        Ok(runs)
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
