//! Why a name and a seed give no strategy.

use bloom_polynomial::InvalidModulus;

use crate::{ALL, Entry};

/// Why a name and a seed give no strategy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No strategy has this name.
    #[error("unknown hash strategy {0:?}; the known ones are {known} and polynomial-BASE-MODULUS", known = known_names())]
    UnknownName(String),

    /// The name starts with `polynomial-`, but two numbers do not follow.
    #[error(
        "{0:?} is neither polynomial-java nor polynomial-BASE-MODULUS with two decimal numbers below 2^64, such as polynomial-257-1000000007"
    )]
    BadParameters(String),

    /// A polynomial's modulus is 0 or 1.
    #[error(transparent)]
    InvalidModulus(#[from] InvalidModulus),

    /// A seed other than 0 was given to a strategy that takes none.
    #[error("hash strategy {name} takes no seed, but was given {seed}")]
    TakesNoSeed {
        /// The strategy's name.
        name: String,
        /// The seed given.
        seed: u64,
    },

    /// The seed has more bits than the strategy takes.
    #[error("hash strategy {name} takes seeds up to {max_seed}, but was given {seed}")]
    SeedTooLarge {
        /// The strategy's name.
        name: String,
        /// The seed given.
        seed: u64,
        /// The largest seed that it takes.
        max_seed: u64,
    },
}

impl Error {
    pub(crate) fn check_seed(name: &str, seed: u64, max_seed: u64) -> Result<(), Self> {
        if seed <= max_seed {
            return Ok(());
        }
        let name = name.to_owned();
        Err(match max_seed {
            0 => Self::TakesNoSeed { name, seed },
            _ => Self::SeedTooLarge {
                name,
                seed,
                max_seed,
            },
        })
    }
}

fn known_names() -> String {
    ALL.iter().map(Entry::name).collect::<Vec<_>>().join(", ")
}
