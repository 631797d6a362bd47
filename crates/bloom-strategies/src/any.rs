//! A strategy whose type is known only at run time.

use std::{fmt, str::FromStr, sync::Arc};

use bloom_core::{HashStrategy, Simd};
use bloom_polynomial::Polynomial;
use bloom_xxhash::Xxh3;

use crate::{ALL, Entry, Error};

pub(crate) type Shared = Arc<dyn HashStrategy + Send + Sync>;

/// A strategy chosen at run time. It is cheap to clone. Any but the default costs a virtual call
/// for each text.
///
/// It has the name, seed and hashes of the strategy inside, so each loads the other's filters.
#[derive(Clone)]
pub struct AnyStrategy {
    inner: Shared,
    weakness: Option<&'static str>,
    /// Kept here, since every digest needs it.
    is_well_mixed: bool,
    /// Set if the strategy is the default one, which is then inlined instead of called.
    xxh3: Option<Xxh3>,
}

impl AnyStrategy {
    /// The strategy with this name, in any case, and this seed. The default seed is 0.
    ///
    /// The name is one from [`ALL`], or `polynomial-BASE-MODULUS` with decimal numbers.
    ///
    /// # Errors
    ///
    /// If there is no such strategy, or it cannot take this seed.
    pub fn new(name: &str, seed: u64) -> Result<Self, Error> {
        let lowercase = name.trim().to_ascii_lowercase();
        if let Some(entry) = find(&lowercase) {
            return entry.with_seed(seed);
        }
        let Some(parameters) = lowercase.strip_prefix("polynomial-") else {
            return Err(Error::UnknownName(name.to_owned()));
        };
        let Some((base, modulus)) = parse_pair(parameters) else {
            return Err(Error::BadParameters(name.to_owned()));
        };
        Self::polynomial(Polynomial::new(base, modulus)?, seed)
    }

    fn polynomial(polynomial: Polynomial, seed: u64) -> Result<Self, Error> {
        if let Some(entry) = find(polynomial.name()) {
            return entry.with_seed(seed);
        }
        Error::check_seed(polynomial.name(), seed, 0)?;
        let weakness = polynomial.weakness();
        Ok(Self::around(Arc::new(polynomial), weakness))
    }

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

fn find(name: &str) -> Option<&'static Entry> {
    ALL.iter().find(|entry| entry.name() == name)
}

fn parse_pair(text: &str) -> Option<(u64, u64)> {
    let (first, second) = text.split_once('-')?;
    Some((first.parse().ok()?, second.parse().ok()?))
}

/// The [recommended strategy](crate::DEFAULT).
impl Default for AnyStrategy {
    fn default() -> Self {
        ALL[0].strategy()
    }
}

/// Reads a name, and gives the strategy the default seed.
impl FromStr for AnyStrategy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::new(name, 0)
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
