//! Where a batch gets its digests.

use core::ops::Range;

use crate::cpu::Simd;

/// The number of keys that a batch hashes, locates and probes together. Their digests fill two
/// vectors of 256 bits.
pub(crate) const GROUP: usize = 8;

/// A good length for a buffer of digests: enough to repay a call, and small enough for the stack.
pub(crate) const CHUNK: usize = 8 * GROUP;

/// The digests of a batch, as numbers.
pub trait Digests {
    /// The number of digests in the batch.
    fn count(&self) -> usize;

    /// Writes the digests from number `start` on, until `digests` is full.
    fn fill(&mut self, start: usize, digests: &mut [u64]);

    /// A function that writes the digests of the group with a given number. Groups are asked for in
    /// order, from the first, by code that is compiled for the level `simd`.
    ///
    /// The function holds copies of the fields that it reads. They can then stay in registers, where
    /// the fields themselves would be read again after each write to the table.
    #[inline(always)]
    fn groups(&mut self, simd: Simd) -> impl FnMut(usize, &mut [u64; GROUP])
    where
        Self: Sized,
    {
        let _ = simd;
        |group, digests| self.fill(group * GROUP, digests)
    }

    /// Hands the digests to `take` in blocks as long as `buffer`, each with its place in the batch.
    ///
    /// # Errors
    ///
    /// The first error of `take`, which ends the batch.
    fn for_each_block<E>(
        &mut self,
        buffer: &mut [u64],
        mut take: impl FnMut(Range<usize>, &[u64]) -> Result<(), E>,
    ) -> Result<(), E>
    where
        Self: Sized,
    {
        for start in (0..self.count()).step_by(buffer.len()) {
            let end = self.count().min(start + buffer.len());
            let block = &mut buffer[..end - start];
            self.fill(start, block);
            take(start..end, block)?;
        }
        Ok(())
    }
}

impl Digests for &[u64] {
    #[inline]
    fn count(&self) -> usize {
        self.len()
    }

    #[inline]
    fn fill(&mut self, start: usize, digests: &mut [u64]) {
        digests.copy_from_slice(&self[start..][..digests.len()]);
    }
}

impl Digests for &mut dyn Digests {
    #[inline]
    fn count(&self) -> usize {
        (**self).count()
    }

    #[inline]
    fn fill(&mut self, start: usize, digests: &mut [u64]) {
        (**self).fill(start, digests);
    }
}

/// Wraps a `dyn Digests`, and fetches several groups at a time to save virtual calls.
pub(crate) struct Buffered<'a> {
    source: &'a mut dyn Digests,
    count: usize,
    groups: [[u64; GROUP]; 4],
}

impl<'a> Buffered<'a> {
    #[inline]
    pub(crate) fn new(source: &'a mut dyn Digests) -> Self {
        Self {
            count: source.count(),
            source,
            groups: Default::default(),
        }
    }
}

impl Digests for Buffered<'_> {
    #[inline]
    fn count(&self) -> usize {
        self.count
    }

    #[inline]
    fn fill(&mut self, start: usize, digests: &mut [u64]) {
        self.source.fill(start, digests);
    }

    #[inline(always)]
    fn groups(&mut self, _: Simd) -> impl FnMut(usize, &mut [u64; GROUP]) {
        #[inline(always)]
        |group, digests| {
            let index = group % self.groups.len();
            if index == 0 {
                let wanted = self.groups.len().min(self.count / GROUP - group);
                (self.source).fill(group * GROUP, self.groups[..wanted].as_flattened_mut());
            }
            *digests = self.groups[index];
        }
    }
}
