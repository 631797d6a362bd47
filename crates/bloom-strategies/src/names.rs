//! From a name and a seed to a strategy.

use std::{str::FromStr, sync::Arc};

use bloom_core::HashStrategy;
use bloom_polynomial::Polynomial;

use crate::{ALL, AnyStrategy, Entry, Error};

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
}

impl Entry {
    /// The strategy with this seed.
    ///
    /// # Errors
    ///
    /// If the seed exceeds [`max_seed`](Self::max_seed).
    pub fn with_seed(&self, seed: u64) -> Result<AnyStrategy, Error> {
        Error::check_seed(self.name(), seed, self.max_seed())?;
        Ok(self.construct(seed))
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
