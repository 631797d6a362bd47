//! Finds texts that share runs of words with others, to de-duplicate or decontaminate a corpus.
//!
//! A text's keys are its runs of `N` words, or n-grams. Case, spacing and punctuation do not matter.
//! In a script without spaces, each letter is a word. A text of fewer than `N` words is one key.
//!
//! ```
//! use bloom_core::ScalableFilter;
//! use bloom_overlap::{Overlap, Verdict};
//! use bloom_xxhash::Xxh3;
//!
//! // A text is a repeat if more than 80% of its runs of three words were seen.
//! let overlap = Overlap::new(3, 0.8)?;
//! let mut seen = ScalableFilter::with_config(overlap.config(1_000_000, 1e-6)?, Xxh3::default())?;
//!
//! let texts = ["To be, or not to be", "to BE or not", "To be, or else"];
//! let verdicts = overlap.dedup(&mut seen, &texts)?;
//! assert_eq!(verdicts, [Verdict::Keep, Verdict::Drop, Verdict::Keep]);
//! assert_eq!(overlap.check(&seen, &["or not to", "not to go"])?, [true, false]);
//! # Ok::<(), bloom_overlap::Error>(())
//! ```
//!
//! To split texts on other threads, or to keep the runs in another kind of filter, use [`Runs`].

mod characters;
mod error;
mod overlap;
mod runs;
mod words;

pub use error::Error;
pub use overlap::Overlap;
pub use runs::{Runs, Verdict};

/// The most words in a run.
pub const MAX_RUN_LENGTH: u32 = 128;
