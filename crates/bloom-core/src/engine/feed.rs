//! The two ways in which digests reach a [`Ring`].

use super::Visit;
use super::ring::{Ring, Waiting, Work, suits_ring};
use crate::cpu::{Aligned, Simd};
use crate::hash::{CHUNK, Digests, GROUP, HashStrategy, Keys};
use crate::kernel::{Kernel, Kernels, Usual, WithKernel, WithKernels};
use crate::key::Key;
use crate::sizing::{LINE_WORDS, Layout, SPLIT_WORDS, Shape};

/// A batch that knows neither the key type nor the strategy, so its loops are compiled once.
pub(super) struct Batch<'a, V> {
    pub(super) work: Work<'a, V>,
    pub(super) simd: Simd,
    pub(super) digests: &'a mut dyn Digests,
}

/// Hashes a chunk of keys at a time.
pub(super) struct ByChunks<'a, V>(pub(super) Batch<'a, V>);

impl<V: Visit> WithKernel for ByChunks<'_, V> {
    type Output = ();

    #[inline(always)]
    fn run<const N: usize, K: Kernel<N>>(self, kernel: K) {
        let Self(batch) = self;
        match (K::LAYOUT, batch.work.shape.probes) {
            (Layout::Classic, _) => unreachable!("the classic layout does not suit a ring"),
            (_, 1) => batch.feed::<N, K, 1>(kernel),
            _ => batch.feed::<N, K, 2>(kernel),
        }
    }
}

impl<V: Visit> Batch<'_, V> {
    #[inline(always)]
    fn feed<const N: usize, K: Kernel<N>, const PROBES: usize>(self, kernel: K) {
        let waiting = &mut Waiting::<PROBES>::new();
        let mut ring = Ring::new(kernel, self.simd, self.work, waiting);
        let (Aligned(chunk), count) = (&mut Aligned([0; CHUNK]), self.digests.count());
        for start in (0..count).step_by(CHUNK) {
            let digests = &mut chunk[..CHUNK.min(count - start)];
            self.digests.fill(start, digests);
            for group in digests.as_chunks().0 {
                ring.push(group);
            }
        }
        let (_, last) = chunk[..count % CHUNK].as_chunks::<GROUP>();
        ring.finish(last);
    }
}

/// Acts as [`visit_many`](super::visit_many) if the shape and the keys suit it. Otherwise it does
/// nothing, and says so.
///
/// The hash is inlined into each turn of the ring, so the CPU hashes while it waits for memory.
/// That is compiled for each type of key and each strategy, so it serves only the shapes that
/// `Config::new` gives for rates down to about 1e-4.
#[inline(always)]
pub(crate) fn visit_inlined<V: Visit, K: Key, S: HashStrategy>(
    shape: &Shape,
    visitor: V,
    keys: &Keys<'_, K, S>,
    answers: &mut [bool],
) -> bool {
    let is_common = shape.layout == Layout::Split || shape.probes == 1;
    let suits = is_common && suits_ring(shape) && keys.suit_groups();
    let Some(usual) = Usual::of(keys.simd()).filter(|_| suits) else {
        return false;
    };
    let work = Work {
        shape: *shape,
        visitor,
        answers,
    };
    usual.run(ByGroups { work, usual, keys });
    true
}

struct ByGroups<'a, V, K, S> {
    work: Work<'a, V>,
    usual: Usual,
    keys: &'a Keys<'a, K, S>,
}

impl<V: Visit, K: Key, S: HashStrategy> WithKernels for ByGroups<'_, V, K, S> {
    type Output = ();

    #[inline(always)]
    fn run(self, kernels: impl Kernels) {
        match (self.work.shape.layout, self.work.shape.probes) {
            (Layout::Split, 1) => self.feed::<SPLIT_WORDS, 1>(kernels),
            (Layout::Split, _) => self.feed::<SPLIT_WORDS, 2>(kernels),
            _ => self.feed::<LINE_WORDS, 1>(kernels),
        }
    }
}

impl<V: Visit, K: Key, S: HashStrategy> ByGroups<'_, V, K, S> {
    #[inline(always)]
    fn feed<const N: usize, const PROBES: usize>(self, kernel: impl Kernel<N>) {
        let (simd, waiting) = (self.usual.simd(), &mut Waiting::<PROBES>::new());
        let mut ring = Ring::new(kernel, simd, self.work, waiting);
        self.keys.for_each_group(
            simd,
            #[inline(always)]
            |digests| ring.push(digests),
        );
        ring.finish(self.keys.after_groups(&mut [0; GROUP]));
    }
}
