//! A strategy whose type is known only at run time.

use std::{fmt, sync::Arc};

use bloom_core::{HashStrategy, Simd};
use bloom_xxhash::Xxh3;

pub(crate) type Shared = Arc<dyn HashStrategy + Send + Sync>;

/// A strategy chosen at run time. It is cheap to clone. Any but the default costs a virtual call
/// for each text.
///
/// It has the name, seed and hashes of the strategy inside, so each loads the other's filters.
#[derive(Clone)]
pub struct AnyStrategy {
    inner: Shared,
    weakness: Option<&'static str>,
    /// A copy of the inner strategy's answer, which saves a virtual call for each digest.
    is_well_mixed: bool,
    /// Set if the strategy is the default one, which is then inlined instead of called.
    xxh3: Option<Xxh3>,
}

impl AnyStrategy {
    pub(crate) fn around(inner: Shared, weakness: Option<&'static str>) -> Self {
        let is_default = inner.name() == Xxh3::default().name();
        Self {
            is_well_mixed: inner.is_well_mixed(),
            xxh3: is_default.then(|| Xxh3::with_seed(inner.seed())),
            inner,
            weakness,
        }
    }

    /// Why the strategy is only a baseline, as a clause to follow "because". `None` if it is sound.
    pub fn weakness(&self) -> Option<&'static str> {
        self.weakness
    }

    /// Whether the strategy is here only for comparison: filters that use it miss their rate.
    pub fn is_baseline(&self) -> bool {
        self.weakness.is_some()
    }
}

impl fmt::Debug for AnyStrategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyStrategy")
            .field("name", &self.name())
            .field("seed", &self.seed())
            .finish()
    }
}

impl HashStrategy for AnyStrategy {
    fn name(&self) -> &str {
        self.inner.name()
    }

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> u64 {
        match &self.xxh3 {
            Some(xxh3) => xxh3.hash(key),
            None => self.inner.hash(key),
        }
    }

    fn seed(&self) -> u64 {
        self.inner.seed()
    }

    #[inline]
    fn is_well_mixed(&self) -> bool {
        self.is_well_mixed
    }

    fn hash_bits(&self) -> u32 {
        self.inner.hash_bits()
    }

    #[inline(always)]
    fn hash_words(&self, simd: Simd, words: &mut [u64]) {
        match &self.xxh3 {
            Some(xxh3) => xxh3.hash_words(simd, words),
            None => self.inner.hash_words(simd, words),
        }
    }
}
