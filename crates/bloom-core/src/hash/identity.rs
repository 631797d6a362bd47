//! Telling strategies apart.

use alloc::string::String;

use super::digest::mix;
use super::strategy::HashStrategy;
use crate::error::{Error, ensure_same};

/// Sample lengths on both sides of the points where common hashes change their method.
const SAMPLE_LENGTHS: [usize; 8] = [0, 3, 8, 13, 40, 100, 200, 256];

/// What two strategies must share to put every key in the same place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The strategy's name, parameters included.
    pub name: String,
    /// The strategy's seed.
    pub seed: u64,
    /// A summary of its digests of fixed samples, which exposes a changed algorithm.
    pub check: u64,
}

impl Identity {
    /// The identity of `strategy`.
    pub fn of(strategy: &(impl HashStrategy + ?Sized)) -> Self {
        let counting: [u8; 256] = core::array::from_fn(|index| index as u8);
        let start = u64::from(strategy.is_well_mixed());
        let check = SAMPLE_LENGTHS.iter().fold(start, |check, &length| {
            mix(check).wrapping_add(strategy.hash(&counting[..length]))
        });
        Self {
            name: strategy.name().into(),
            seed: strategy.seed(),
            check,
        }
    }

    /// Checks that the two are equal.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] names the first difference.
    pub fn ensure_same(&self, other: &Self) -> Result<(), Error> {
        ensure_same("strategy", &self.name, &other.name)?;
        ensure_same("seed", self.seed, other.seed)?;
        ensure_same("the strategy's check value", self.check, other.check)
    }
}
