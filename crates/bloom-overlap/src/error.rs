//! Why overlap cannot be measured as asked.

use crate::MAX_RUN_LENGTH;

/// Why overlap cannot be measured as asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The run length is out of range.
    #[error("a run must have from 1 to {MAX_RUN_LENGTH} words, not {0}")]
    Length(u32),
    /// The share of runs is out of range.
    #[error("the overlap must be at least 0 and under 1, not {0}")]
    Share(f64),
    /// The rate is out of range.
    #[error("the rate must be between 0 and 1, not {0}")]
    Rate(f64),
    /// The filter was not made for runs of words.
    #[error("the filter holds whole keys, not runs of words")]
    NoRuns,
    /// A later release split the filter's words.
    #[error("the filter's words were split in a way that only a later release knows")]
    UnknownSplitter,
    /// The filter's runs have another length, or another extent.
    #[error("the filter holds {stored}, not {asked}")]
    OtherRuns {
        /// The runs that the filter holds.
        stored: String,
        /// The runs that were asked for.
        asked: String,
    },
    /// The filter's false positives could carry a text over so small a share.
    #[error("the filter keeps its rate only for an overlap of {stored} or more, not {asked}")]
    LowerShare {
        /// The share that the filter was sized for.
        stored: f64,
        /// The share that was asked for.
        asked: f64,
    },
    /// The filter could not grow, or could not be made.
    #[error(transparent)]
    Filter(#[from] bloom_core::Error),
    /// The filter's storage could not be read.
    #[error(transparent)]
    Lookup(Box<dyn std::error::Error + Send + Sync>),
}
