//! Takes keys through a [`Visit`], for the filters whose storage is not one `Table`.

use alloc::vec::Vec;

use crate::filter::assert_one_answer_each;
use crate::kernel::{Cache, Kernel};
use crate::pipeline::{self, SHORT_BATCH, Visit};
use crate::probe::Probe;
use crate::{Digester, HashStrategy, Key, Shape};

/// The keys that are gathered for one pass of the pipeline: enough to pay for starting it, and few
/// enough to stay in the L1 cache.
pub(crate) const BLOCK: usize = 1024;

impl<S: HashStrategy> Digester<S> {
    /// Says whether all the probes of `key` hit.
    #[inline(always)]
    pub(crate) fn walk<K: Key + ?Sized>(
        &self,
        shape: &Shape,
        visitor: impl Visit,
        key: &K,
    ) -> bool {
        pipeline::visit_one(self.simd, shape, visitor, self.digest(key))
    }

    /// A loop of [`walk`](Self::walk). If the visitor answers, `hits` must be as long as `keys`.
    #[inline]
    #[track_caller]
    pub(crate) fn walk_many<V: Visit, K: Key>(
        &self,
        shape: &Shape,
        mut visitor: V,
        keys: &[K],
        hits: &mut [bool],
    ) {
        if V::ANSWERS {
            assert_one_answer_each(keys, hits);
        }
        if keys.len() > SHORT_BATCH {
            return self.with_source(keys, |source| {
                pipeline::visit_many(self.simd, shape, visitor, source, hits);
            });
        }
        for (index, key) in keys.iter().enumerate() {
            let hit = self.walk(shape, &mut visitor, key);
            if V::ANSWERS {
                hits[index] = hit;
            }
        }
    }

    /// [`walk_many`](Self::walk_many) for inserts, whose answer is that a probe missed.
    #[inline]
    #[track_caller]
    pub(crate) fn walk_many_new<K: Key>(
        &self,
        shape: &Shape,
        visitor: impl Visit,
        keys: &[K],
        was_new: &mut [bool],
    ) {
        self.walk_many(shape, visitor, keys, was_new);
        was_new.iter_mut().for_each(|hit| *hit = !*hit);
    }
}

impl<V: Visit> Visit for &mut V {
    const READS_ONLY: bool = V::READS_ONLY;
    const ANSWERS: bool = V::ANSWERS;
    const IS_BARE: bool = V::IS_BARE;
    const LINES: u64 = V::LINES;

    #[inline(always)]
    fn prefetch(&self, line: u64, into: Cache) {
        V::prefetch(self, line, into);
    }

    #[inline(always)]
    fn visit(&mut self, kernel: impl Kernel, probe: Probe) -> bool {
        V::visit(self, kernel, probe)
    }
}

/// Hands `keys` to `batch` a [`BLOCK`] at a time. If the iterator panics, the keys that it has
/// yielded are still handed over.
pub(crate) fn in_blocks<K>(keys: impl IntoIterator<Item = K>, batch: impl FnMut(&[K])) {
    struct Pending<K, F: FnMut(&[K])>(Vec<K>, F);

    impl<K, F: FnMut(&[K])> Drop for Pending<K, F> {
        fn drop(&mut self) {
            (self.1)(&self.0);
        }
    }

    let (mut keys, mut pending) = (keys.into_iter(), Pending(Vec::new(), batch));
    loop {
        pending.0.extend(keys.by_ref().take(BLOCK));
        if pending.0.len() < BLOCK {
            return;
        }
        // Taken out, so that a panic in `batch` does not lead to a second call.
        let mut block = core::mem::take(&mut pending.0);
        (pending.1)(&block);
        block.clear();
        pending.0 = block;
    }
}
