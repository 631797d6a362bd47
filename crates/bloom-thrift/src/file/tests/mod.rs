//! The store over storage that loses whatever was not synced. A kill cannot show a missing sync.

mod commits;
mod crashes;
mod format;
mod volatile;

use std::ops::Range;

use bloom_core::{Digest, mix};

use super::journal::Policy;

/// Folds after a few adds.
const EAGER: Policy = Policy {
    accepts_loss: false,
    min_fold_bytes: 256,
};

fn digests(keys: Range<u64>) -> Vec<Digest> {
    keys.map(|key| Digest::from_bits(mix(key + 1))).collect()
}
